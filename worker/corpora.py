"""Reading a stored corpus back."""

from app.store import blobs
from app.store.database import Database
from app.store.leases import Lease
from nptot_core.corpus import Corpus


def read_pinned_corpus(db: Database, lease: Lease) -> Corpus:
    """The version of the corpus that a fit pinned when it was queued."""
    with blobs.open_blob(db, lease.input_blob) as file:
        return Corpus.open(file)
