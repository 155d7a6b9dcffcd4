"""Jobs as workers see them. A lease says who should work; its token says who may write."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from sqlalchemy import ColumnElement, Connection, Select, and_, case, exists, or_, select, update

from app.store import blobs
from app.store.database import Database, Now
from app.store.errors import LeaseLostError
from app.store.jobs import NO_BLOBS, UNFINISHED, ErrorCode, settle_chains
from app.store.submissions import Kind, queued
from app.store.tables import jobs

_other = jobs.alias("other")
_HAS_TURN = ~exists().where(
    _other.c.status.in_(UNFINISHED),
    _other.c.lane == jobs.c.lane,
    or_(_other.c.status == "running", _other.c.number < jobs.c.number),
)
_CLAIMABLE = and_(jobs.c.status == "queued", _HAS_TURN)


@dataclass(frozen=True)
class Lease:
    job_id: str
    token: int
    kind: Kind
    lane: str
    corpus_id: str
    model_id: str | None
    options: dict[str, Any]
    input_blob: str
    attempts: int

    @property
    def is_current(self) -> ColumnElement[bool]:
        return and_(jobs.c.id == self.job_id, jobs.c.token == self.token)

    @property
    def is_held(self) -> ColumnElement[bool]:
        return and_(self.is_current, jobs.c.status == "running")


def next_job(db: Database, queues: Sequence[str]) -> str | None:
    """The oldest job that can be claimed, from the first of the queues that has one."""
    with db.read() as connection:
        job_id: str | None = connection.scalar(_next_in(tuple(queues)))
    return job_id


@cache
def _next_in(queues: tuple[str, ...]) -> Select[str]:
    """Idle workers ask many times a second, and building the query costs more than running it."""
    preference = case({queue: place for place, queue in enumerate(queues)}, value=jobs.c.queue)
    waiting = select(jobs.c.id).where(_CLAIMABLE, jobs.c.queue.in_(queues))
    return waiting.order_by(preference, jobs.c.number).limit(1)


def claim(db: Database, job_id: str, worker: str) -> Lease | None:
    """None if the job is not queued, as when another worker was quicker, or must wait for its turn."""
    with db.write() as connection:
        return take(db, connection, job_id, worker)


def take(db: Database, connection: Connection, job_id: str, worker: str) -> Lease | None:
    """`claim`, within a transaction."""
    statement = (
        update(jobs)
        .where(jobs.c.id == job_id, _CLAIMABLE)
        .values(
            status="running",
            token=jobs.c.token + 1,
            attempts=jobs.c.attempts + 1,
            worker=worker,
            lease_until=Now() + db.settings.lease_seconds,
            started_at=Now(),
        )
        .returning(
            *jobs.c[
                "id", "token", "kind", "lane", "corpus_id", "model_id", "options", "input_blob", "attempts"
            ]
        )
    )
    row = connection.execute(statement).first()
    return None if row is None else Lease(*row)


def renew(db: Database, lease: Lease, progress: dict[str, Any] | None = None) -> bool:
    """False once the job is cancelled, deleted or another's."""
    values = {"lease_until": Now() + db.settings.lease_seconds} | ({"progress": progress} if progress else {})
    return bool(db.write_at_once(update(jobs).where(lease.is_held).values(values)))


def save_checkpoint(db: Database, lease: Lease, blob_id: str, sweep: int) -> None:
    """Allowed after a cancel too, until the next claim."""
    with db.write() as connection:
        values = {"checkpoint_blob": blobs.adopt(connection, blob_id), "checkpoint_sweep": sweep}
        fence = and_(lease.is_current, jobs.c.status.not_in(("succeeded", "failed")))
        if not connection.execute(update(jobs).where(fence).values(values)).rowcount:
            raise LeaseLostError


def require_held(connection: Connection, lease: Lease) -> None:
    if connection.scalar(select(jobs.c.id).where(lease.is_held)) is None:
        raise LeaseLostError


def succeed(
    connection: Connection, lease: Lease, progress: dict[str, Any], result: dict[str, Any] | None = None
) -> None:
    """The fence of the transaction that stores a job's result."""
    values = {"status": "succeeded", "progress": progress, "result": result, "finished_at": Now(), **NO_BLOBS}
    if not connection.execute(update(jobs).where(lease.is_held).values(values)).rowcount:
        raise LeaseLostError
    settle_chains(connection)


def fail(db: Database, lease: Lease, code: ErrorCode, reason: str) -> None:
    """Input that is at fault is let go. After any other failure it is kept for a resume."""
    values = {"status": "failed", "error": reason, "error_code": code, "finished_at": Now()}
    with db.write() as connection:
        kept = NO_BLOBS if code in ("input", "limit") else {}
        connection.execute(update(jobs).where(lease.is_held).values(**values, **kept))
        settle_chains(connection)


def release(db: Database, lease: Lease) -> None:
    """An orderly stop: the job is queued again, and it does not count as a crash."""
    with db.write() as connection:
        connection.execute(update(jobs).where(lease.is_held).values(queued()))


def reclaim_expired(db: Database) -> list[str]:
    return _reclaim(db, jobs.c.lease_until < Now())


def reclaim_from(db: Database, worker: str | None, cause: str | None = None) -> list[str]:
    """Take jobs back at once from a worker that is known to be dead, or from all of them."""
    return _reclaim(db, jobs.c.worker.is_not(None) if worker is None else jobs.c.worker == worker, cause)


def _reclaim(db: Database, lost: ColumnElement[bool], cause: str | None = None) -> list[str]:
    lost = and_(jobs.c.status == "running", lost)
    with db.read() as connection:
        if connection.scalar(select(jobs.c.id).where(lost).limit(1)) is None:
            return []
    limit = db.settings.max_crashes
    reason = (
        f"its worker died or stopped answering {limit} times{f' (the last time, {cause})' if cause else ''}, "
        "most likely for lack of memory: give the workers more, or make the job smaller, then resume it"
    )
    crashed = update(jobs).where(lost).values(crashes=jobs.c.crashes + 1, token=jobs.c.token + 1)
    give_up = crashed.where(jobs.c.crashes + 1 >= limit).values(
        status="failed", error=reason, error_code="crashed", finished_at=Now()
    )
    retry = crashed.values(queued())
    with db.write() as connection:
        job_ids = [
            job_id
            for change in (give_up, retry)
            for job_id in connection.scalars(change.returning(jobs.c.id)).all()
        ]
        settle_chains(connection)
        return job_ids
