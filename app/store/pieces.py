"""What is stored beside a corpus's first blob: series of blobs that only grow, each of one kind.

The appends are one series. Small pieces are merged in tiers, so that a series stays short however often it
is added to, and each byte is rewritten only a few times.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import Connection, delete, exists, insert, or_, select, update

from app.store import leases
from app.store.blobs import adopt, size_of
from app.store.database import Database
from app.store.leases import Lease
from app.store.tables import blobs, jobs, models, pieces

APPENDS = "appends"
_MERGED_AT_ONCE = 16
_SMALL_BYTES = 2**20


@dataclass(frozen=True)
class Piece:
    id: int
    level: int
    """How many merges made it."""
    blob: str
    size: int


def list_pieces(db: Database, corpus_id: str, kind: str, version: int) -> list[Piece]:
    """The series as it stood at a version, oldest first: the present one, or one that a fit has pinned."""
    query = (
        select(*pieces.c["id", "level", "blob"], blobs.c.size)
        .join_from(pieces, blobs)
        .where(pieces.c.corpus_id == corpus_id, pieces.c.kind == kind, pieces.c.version <= version)
        .where(or_(pieces.c.merged_at.is_(None), pieces.c.merged_at > version))
        .order_by(pieces.c.id)
    )
    with db.read() as connection:
        return [Piece(**row._mapping) for row in connection.execute(query)]


def due_for_merging(series: Sequence[Piece]) -> list[Piece]:
    """The newest pieces, if the next one should hold their content as well as its own."""
    start, level = len(series), 0
    while (low := start - _MERGED_AT_ONCE + 1) >= 0 and all(
        piece.level == level and piece.size < _SMALL_BYTES for piece in series[low:start]
    ):
        start, level = low, level + 1
    return list(series[start:])


def add_piece(
    connection: Connection,
    corpus_id: str,
    kind: str,
    version: int,
    blob_id: str,
    merged: Sequence[Piece] = (),
) -> None:
    """The pieces that it has `merged` stay for as long as a fit has pinned a version that needs them."""
    level = max((piece.level + 1 for piece in merged), default=0)
    columns = {"corpus_id": corpus_id, "kind": kind, "version": version, "level": level}
    connection.execute(insert(pieces).values(blob=adopt(connection, blob_id), **columns))
    if merged:
        replaced = pieces.c.id.in_([piece.id for piece in merged])
        connection.execute(update(pieces).where(replaced).values(merged_at=version))
    needed = exists().where(
        models.c.corpus_id == corpus_id,
        models.c.corpus_version >= pieces.c.version,
        models.c.corpus_version < pieces.c.merged_at,
        jobs.c.id == models.c.job_id,
        jobs.c.input_blob.is_not(None),
    )
    connection.execute(
        delete(pieces).where(pieces.c.corpus_id == corpus_id, pieces.c.merged_at.is_not(None), ~needed)
    )


def pinned_pieces(db: Database, lease: Lease, kind: str) -> list[Piece]:
    """The series at the version of the corpus that a fit pinned when it was queued."""
    with db.read() as connection:
        version = connection.scalar(select(models.c.corpus_version).where(models.c.id == lease.model_id))
    series = list_pieces(db, lease.corpus_id, kind, version or 0)
    # Checked last, since a corpus that was deleted meanwhile would seem to have no pieces.
    with db.read() as connection:
        leases.require_held(connection, lease)
    return series


def pinned_size(db: Database, lease: Lease) -> int:
    """The bytes of the corpus that a fit reads."""
    return size_of(db, lease.input_blob) + sum(piece.size for piece in pinned_pieces(db, lease, APPENDS))
