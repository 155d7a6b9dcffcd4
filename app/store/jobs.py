"""Jobs as clients see them."""

from collections.abc import Collection
from dataclasses import dataclass, fields
from typing import Any, Literal

from sqlalchemy import ColumnElement, Connection, func, select, update

from app.store.database import Database, Now
from app.store.errors import ConflictError
from app.store.paging import Page, newest_first
from app.store.submissions import QUEUES, Kind, Submission, queued, require_room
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
) -> Page[Job]:
    filters = {"status": status, "corpus_id": corpus_id, "model_id": model_id}
    query = _JOBS.where(*(jobs.c[name] == value for name, value in filters.items() if value is not None))
    return newest_first(db, jobs, query, Job, limit, cursor)


def cancel_job(db: Database, job_id: str) -> Job:
    """The worker notices at its next heartbeat. Its token stays good for one last checkpoint."""
    with db.write() as connection:
        job = _find(connection, job_id)
        if job.status in ("succeeded", "failed"):
            raise ConflictError(f"job {job.id} has already {job.status}, so there is nothing to cancel")
        if job.status != "cancelled":
            connection.execute(
                update(jobs).where(jobs.c.id == job.id).values(status="cancelled", finished_at=Now())
            )
        return _find(connection, job_id)


def resume_job(db: Database, job_id: str) -> Submission:
    """Queue a cancelled or failed job again. A job that is still under way is left as it is."""
    with db.write() as connection:
        job = _find(connection, job_id)
        if not job.finished:
            return Submission(job.id, [job.id], job.queue, "unchanged")
        if job.status == "succeeded":
            raise ConflictError(f"job {job.id} has already succeeded, so there is nothing to resume")
        if connection.scalar(select(jobs.c.input_blob).where(jobs.c.id == job.id)) is None:
            reason = job.error or "its input was cleared after NPTOT_RETENTION_SECONDS"
            raise ConflictError(f"job {job.id} cannot be resumed, so send a new request: {reason}")
        require_room(db, connection)
        connection.execute(
            update(jobs)
            .where(jobs.c.id == job.id)
            .values(crashes=0, error=None, error_code=None, finished_at=None, **queued())
        )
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


def _find(connection: Connection, job_id: str) -> Job:
    row = connection.execute(_JOBS.where(jobs.c.id == job_id)).first()
    if row is None:
        raise NotFoundError(f"there is no job {job_id!r}: GET /v1/jobs lists them")
    return Job(*row)
