"""A stored corpus's data."""

from app.store import blobs
from app.store.database import Database
from app.store.leases import Lease


def pinned_blobs(db: Database, lease: Lease) -> list[str]:
    """The blobs of the version of the corpus that a fit has pinned, oldest first."""
    return [lease.input_blob]


def pinned_size(db: Database, lease: Lease) -> int:
    return sum(blobs.size_of(db, blob_id) for blob_id in pinned_blobs(db, lease))
