"""The corpus that a fit reads."""

from app.store import pieces
from app.store.database import Database
from app.store.leases import Lease
from app.store.segments import read_corpus, read_pieces
from nptot_core.corpus import Corpus


def read_pinned_corpus(db: Database, lease: Lease) -> Corpus:
    """The version of the corpus that a fit pinned when it was queued."""
    return read_corpus(db, lease.input_blob, read_pieces(db, pieces.pinned_pieces(db, lease, pieces.APPENDS)))
