"""Jobs as clients see them."""

from collections.abc import Collection
from dataclasses import dataclass, fields
from typing import Any, Literal

from sqlalchemy import ColumnElement, Connection, exists, func, select, update

from app.store.database import Database, Now
from app.store.errors import ConflictError
from app.store.paging import Page, newest_first
from app.store.submissions import QUEUES, Kind, Submission, require_room, resumed
from app.store.tables import jobs
from nptot_core.errors import NotFoundError

Status = Literal["queued", "running", "succeeded", "failed", "cancelled"]
ErrorCode = Literal["input", "limit", "memory", "encoder", "crashed", "internal", "deleted"]
UNFINISHED = ("queued", "running")
NO_BLOBS = {"input_blob": None, "previous_blob": None, "checkpoint_blob": None}


@dataclass(frozen=True)
class Job:
    id: str
    kind: Kind
    queue: str
    status: Status
    corpus_id: str | None
    model_id: str | None
    parent_id: str | None
    attempts: int
    error: str | None
    error_code: ErrorCode | None
    progress: dict[str, Any] | None
    checkpoint_sweep: int | None
    result: dict[str, Any] | None
    created_at: float
    started_at: float | None
    finished_at: float | None

    @property
    def finished(self) -> bool:
        return self.status not in UNFINISHED

    @property
    def input_at_fault(self) -> bool:
        return self.error_code in ("input", "limit", "memory", "encoder")

    @property
    def full_progress(self) -> dict[str, Any]:
        """Every field of progress, with None for what is not known."""
        progress = {"fraction": 0.0, "stage": None, "sweep": None, "n_topics": None, "n_documents": None}
        progress |= {
            "eta_seconds": None,
            "tokens_per_second": None,
            "n_to_encode": None,
            "n_chains_done": None,
            **(self.progress or {}),
        }
        if self.status != "running":
            progress |= {"stage": None, "eta_seconds": None}
        if self.status == "succeeded":
            progress |= {"fraction": 1.0, "eta_seconds": 0.0}
        return progress | {"checkpoint_sweep": self.checkpoint_sweep}


@dataclass(frozen=True)
class Figures:
    """The state of the queue, for metrics."""

    jobs: dict[tuple[str, str], int]  # by kind and status
    queued: dict[str, int]  # by queue
    oldest_queued_seconds: dict[str, float]
    tokens_per_second: float


_JOBS = select(*(jobs.c[field.name] for field in fields(Job)))


def get_job(db: Database, job_id: str) -> Job:
    with db.read() as connection:
        return _find(connection, job_id)


def get_jobs(db: Database, job_ids: Collection[str]) -> dict[str, Job]:
    """One query serves every waiting client. Unknown ids are left out."""
    with db.read() as connection:
        return {row.id: Job(*row) for row in connection.execute(_JOBS.where(jobs.c.id.in_(job_ids)))}


def list_jobs(
    db: Database,
    limit: int,
    cursor: str | None = None,
    *,
    status: str | None = None,
    corpus_id: str | None = None,
    model_id: str | None = None,
    parent_id: str | None = None,
) -> Page[Job]:
    """The jobs of further chains are listed only under their fit's, as `parent_id`."""
    filters = {"status": status, "corpus_id": corpus_id, "model_id": model_id}
    query = _JOBS.where(*(jobs.c[name] == value for name, value in filters.items() if value is not None))
    return newest_first(db, jobs, query.where(jobs.c.parent_id == parent_id), Job, limit, cursor)


def cancel_job(db: Database, job_id: str) -> Job:
    """The worker notices at its next heartbeat. Its token stays good for one last checkpoint."""
    with db.write() as connection:
        job = _find_whole(connection, job_id, "cancel")
        if job.status in ("succeeded", "failed"):
            raise ConflictError(f"job {job.id} has already {job.status}, so there is nothing to cancel")
        if job.status != "cancelled":
            connection.execute(
                update(jobs).where(jobs.c.id == job.id).values(status="cancelled", finished_at=Now())
            )
            settle_chains(connection)
        return _find(connection, job_id)


def resume_job(db: Database, job_id: str) -> Submission:
    """Queue a cancelled or failed job again. A job that is still under way is left as it is."""
    with db.write() as connection:
        job = _find_whole(connection, job_id, "resume")
        if not job.finished:
            return Submission(job.id, [job.id], job.queue, "unchanged")
        if job.status == "succeeded":
            raise ConflictError(f"job {job.id} has already succeeded, so there is nothing to resume")
        if connection.scalar(select(jobs.c.input_blob).where(jobs.c.id == job.id)) is None:
            reason = job.error or "its input was cleared after NPTOT_RETENTION_SECONDS"
            raise ConflictError(f"job {job.id} cannot be resumed, so send a new request: {reason}")
        require_room(db, connection)
        connection.execute(update(jobs).where(jobs.c.id == job.id).values(resumed()))
        return Submission(job.id, [job.id], job.queue)


def abandon(connection: Connection, which: ColumnElement[bool], reason: str) -> None:
    """End for good the jobs of something that is being deleted, and fence out their workers."""
    gone = {"token": jobs.c.token + 1, **NO_BLOBS}
    connection.execute(update(jobs).where(which, jobs.c.status == "failed").values(gone))
    connection.execute(
        update(jobs)
        .where(which, jobs.c.status.in_((*UNFINISHED, "cancelled")))
        .values(status="cancelled", error=reason, error_code="deleted", finished_at=Now(), **gone)
    )
    settle_chains(connection)


def settle_chains(connection: Connection) -> None:
    """After a job has ended: chains stop with their fit, and keep their blobs only while it can resume."""
    fit = jobs.alias("fit")

    def of_fits(which: ColumnElement[bool]) -> ColumnElement[bool]:
        return jobs.c.parent_id.is_not(None) & exists().where(fit.c.id == jobs.c.parent_id, which)

    stopped = update(jobs).where(jobs.c.status.in_(UNFINISHED), of_fits(fit.c.status.not_in(UNFINISHED)))
    connection.execute(stopped.values(status="cancelled", finished_at=Now()))
    # A chain that failed on its input has let go of its own.
    spent = update(jobs).where(jobs.c.input_blob.is_not(None), of_fits(fit.c.input_blob.is_(None)))
    connection.execute(spent.values(token=jobs.c.token + 1, **NO_BLOBS))


def figures(db: Database) -> Figures:
    counts = select(jobs.c.kind, jobs.c.status, func.count()).group_by(jobs.c.kind, jobs.c.status)
    waiting = (
        select(jobs.c.queue, func.count(), Now() - func.min(jobs.c.created_at))
        .where(jobs.c.status == "queued")
        .group_by(jobs.c.queue)
    )
    with db.read() as connection:
        by_status = {(kind, status): count for kind, status, count in connection.execute(counts)}
        queues = connection.execute(waiting).all()
        running = connection.scalars(select(jobs.c.progress).where(jobs.c.status == "running")).all()
    return Figures(
        jobs=by_status,
        queued=dict.fromkeys(QUEUES, 0) | {queue: count for queue, count, _ in queues},
        oldest_queued_seconds=dict.fromkeys(QUEUES, 0.0) | {queue: age for queue, _, age in queues},
        tokens_per_second=float(sum((progress or {}).get("tokens_per_second") or 0 for progress in running)),
    )


def _find_whole(connection: Connection, job_id: str, action: str) -> Job:
    job = _find(connection, job_id)
    if job.parent_id is not None:
        raise ConflictError(f"job {job.id} is one chain of a fit: {action} the fit's job, {job.parent_id}")
    return job


def _find(connection: Connection, job_id: str) -> Job:
    row = connection.execute(_JOBS.where(jobs.c.id == job_id)).first()
    if row is None:
        raise NotFoundError(f"there is no job {job_id!r}: GET /v1/jobs lists them")
    return Job(*row)
