"""The sentence vectors that fits have made: a series of pieces for each corpus and encoder."""

from collections.abc import Sequence

from sqlalchemy import func, select

from app.store import leases, pieces
from app.store.database import Database, Now
from app.store.leases import Lease
from app.store.pieces import Piece
from app.store.tables import jobs

# Vectors are filed under their texts' fingerprints, so they serve every version of the corpus.
_EVERY_VERSION = 0
_STAGES_UNTIL_ENCODED = ("preparing", "fetching", "encoding")


def list_vectors(db: Database, corpus_id: str, encoder: str) -> list[Piece]:
    """`encoder` is its fingerprint. A piece may be merged away before it is read: then list them again."""
    return pieces.list_pieces(db, corpus_id, _kind(encoder), _EVERY_VERSION)


def add_vectors(db: Database, lease: Lease, encoder: str, blob_id: str, merged: Sequence[Piece]) -> None:
    with db.write() as connection:
        leases.require_held(connection, lease)
        pieces.add_piece(connection, lease.corpus_id, _kind(encoder), _EVERY_VERSION, blob_id, merged)


def earlier_fit_is_encoding(db: Database, lease: Lease) -> bool:
    """Whether a fit of the same corpus, queued before this one, is encoding or about to."""
    own_number = select(jobs.c.number).where(jobs.c.id == lease.job_id).correlate(None).scalar_subquery()
    earlier = select(jobs.c.id).where(
        jobs.c.status == "running",
        jobs.c.lease_until > Now(),
        jobs.c.queue == "fit",
        jobs.c.corpus_id == lease.corpus_id,
        jobs.c.number < own_number,
        func.coalesce(jobs.c.progress["stage"].as_string(), "preparing").in_(_STAGES_UNTIL_ENCODED),
    )
    with db.read() as connection:
        return connection.scalar(earlier.limit(1)) is not None


def _kind(encoder: str) -> str:
    return f"vectors:{encoder}"
