"""Clearing what nothing needs any more, in small transactions. Any number of workers may do it at once."""

import time

from sqlalchemy import ColumnElement, Delete, Table, and_, delete, exists, or_, select, update

from app.store.database import Database, Now, is_disk_full
from app.store.errors import UNAVAILABLE
from app.store.jobs import NO_BLOBS, UNFINISHED
from app.store.tables import (
    BATCH_ROWS,
    BLOB_POINTERS,
    batches,
    blobs,
    chunks,
    corpora,
    idempotency_keys,
    jobs,
    models,
)

IDEMPOTENCY_SECONDS = 86_400
_ROWS_A_DELETE = 5000


def clear_garbage(db: Database) -> None:
    """Replaced checkpoints, and the chunks and rows of whatever was deleted or never finished."""
    _clear_blobs(db)
    _clear_batches(db)
    db.erase_deleted()


def clear_expired(db: Database) -> None:
    """Idempotency keys, and what is kept of jobs that ended longer ago than the retention."""
    old = and_(jobs.c.status.not_in(UNFINISHED), jobs.c.finished_at < Now() - db.settings.retention_seconds)
    old &= jobs.c.parent_id.is_(None)
    is_fit = jobs.c.queue == "fit"
    with db.write() as connection:
        connection.execute(
            delete(idempotency_keys).where(idempotency_keys.c.created_at < Now() - IDEMPOTENCY_SECONDS)
        )
        old_ids = select(jobs.c.id).where(old).correlate(None)
        connection.execute(delete(jobs).where(jobs.c.parent_id.in_(old_ids)))
        connection.execute(
            update(jobs)
            .where(old, jobs.c.input_blob.is_not(None))
            .values(token=jobs.c.token + 1, checkpoint_sweep=None, **NO_BLOBS)
        )
        # A job stays as long as its corpus or model does, since it holds their status.
        owned = or_(
            and_(is_fit, exists().where(models.c.job_id == jobs.c.id)),
            and_(~is_fit, exists().where(corpora.c.id == jobs.c.corpus_id)),
        )
        connection.execute(delete(jobs).where(old, ~owned))


def _clear_blobs(db: Database) -> None:
    unused = and_(
        blobs.c.expires_at < Now(), *(~exists().where(column == blobs.c.id) for column in BLOB_POINTERS)
    )
    if _any(db, unused):
        with db.write() as connection:
            # A writer that is frozen in mid-chunk holds its blob's row.
            free = select(blobs.c.id).where(unused).with_for_update(skip_locked=True).correlate(None)
            connection.execute(delete(blobs).where(blobs.c.id.in_(free)))
    with db.read() as connection:
        orphaned = select(*chunks.c["blob_id", "start"]).where(
            ~exists().where(blobs.c.id == chunks.c.blob_id)
        )
        orphans = connection.execute(orphaned).all()
    for blob_id, start in orphans:
        _delete(db, delete(chunks).where(chunks.c.blob_id == blob_id, chunks.c.start == start))


def _clear_batches(db: Database) -> None:
    in_progress = exists().where(
        jobs.c.id == batches.c.job_id, jobs.c.token == batches.c.token, jobs.c.status == "running"
    )
    abandoned = and_(batches.c.version.is_(None), batches.c.corpus_id.is_not(None), ~in_progress)
    if _any(db, abandoned):
        with db.write() as connection:
            free = select(batches.c.id).where(abandoned).with_for_update(skip_locked=True).correlate(None)
            connection.execute(update(batches).where(batches.c.id.in_(free)).values(corpus_id=None))
    with db.read() as connection:
        doomed = connection.scalars(select(batches.c.id).where(batches.c.corpus_id.is_(None))).all()
    for batch_id in doomed:
        for table, first_column, count_column in BATCH_ROWS:
            span = select(first_column, count_column).where(batches.c.id == batch_id)
            with db.read() as connection:
                found = connection.execute(span).first()
            first, count = found or (0, 0)
            for start in range(first, first + count, _ROWS_A_DELETE):
                _delete_rows(db, table, batch_id, range(start, start + _ROWS_A_DELETE))
        _delete(db, delete(batches).where(batches.c.id == batch_id))


def _delete_rows(db: Database, table: Table, batch_id: int, positions: range) -> None:
    """The log needs as much room as the rows take, so on a full disk fewer are deleted at a time."""
    some = table.c.position.between(positions[0], positions[-1])
    try:
        _delete(db, delete(table).where(table.c.batch_id == batch_id, some))
    except UNAVAILABLE as error:
        if not is_disk_full(error) or len(positions) == 1:
            raise
        middle = len(positions) // 2
        _delete_rows(db, table, batch_id, positions[:middle])
        _delete_rows(db, table, batch_id, positions[middle:])


def _delete(db: Database, statement: Delete) -> None:
    started = time.monotonic()
    with db.write(serial=False) as connection:
        connection.execute(statement)
    if db.is_sqlite:
        # SQLite keeps no queue for its write lock, so without a rest other writers would starve.
        time.sleep(min(time.monotonic() - started, 0.1))


def _any(db: Database, condition: ColumnElement[bool]) -> bool:
    """Looking first keeps an idle service from taking the write lock."""
    with db.read() as connection:
        return connection.execute(select(1).where(condition).limit(1)).first() is not None
