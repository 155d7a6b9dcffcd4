"""The jobs of a fit's further chains. Each leaves its last state as its checkpoint, for the fit to gather.

The fit's own job stays running until it has them all, and runs any that no other worker has. So one worker
is enough, and a chain that failed elsewhere is tried once more where the fit is.
"""

from dataclasses import dataclass
from typing import Any

from sqlalchemy import and_, select, update

from app.store import leases
from app.store.database import Database, Now
from app.store.errors import LeaseLostError
from app.store.jobs import Status
from app.store.leases import Lease
from app.store.results import FitInputs
from app.store.submissions import insert_job, resumed
from app.store.tables import jobs, models


@dataclass(frozen=True)
class ChainJob:
    id: str
    number: int
    status: Status
    fraction: float
    checkpoint_blob: str | None


def queue_chains(db: Database, lease: Lease, n_chains: int, settings: dict[str, Any]) -> list[str]:
    """Make the jobs that a fit lacks, and queue again those that were stopped. Returns the ids of both."""
    with db.write() as connection:
        leases.require_held(connection, lease)
        rows = connection.execute(select(jobs).where(jobs.c.parent_id == lease.job_id))
        known, job_ids = {row.options["chain"]: row for row in rows}, []
        for number in range(1, n_chains):
            inputs = {"options": {"chain": number, "settings": settings}, "input_blob": lease.input_blob}
            if number not in known:
                owners = {"parent_id": lease.job_id, "corpus_id": lease.corpus_id, "model_id": lease.model_id}
                job_ids.append(
                    insert_job(connection, "chain", f"{lease.job_id}/{number}", **owners, **inputs)
                )
            elif known[number].status in ("cancelled", "failed"):
                job_ids.append(known[number].id)
                connection.execute(update(jobs).where(jobs.c.id == job_ids[-1]).values(resumed() | inputs))
        return job_ids


def list_chains(db: Database, lease: Lease) -> list[ChainJob]:
    """Those of the fit that holds the lease."""
    query = select(*jobs.c["id", "options", "status", "progress", "checkpoint_blob"])
    with db.read() as connection:
        rows = connection.execute(query.where(jobs.c.parent_id == lease.job_id).order_by(jobs.c.number)).all()
    return [
        ChainJob(job_id, options["chain"], status, _fraction(status, progress), checkpoint)
        for job_id, options, status, progress, checkpoint in rows
    ]


def _fraction(status: Status, progress: dict[str, Any] | None) -> float:
    return 1.0 if status == "succeeded" else float((progress or {}).get("fraction", 0.0))


def claim_for_fit(db: Database, lease: Lease, chain: ChainJob) -> Lease | None:
    """For the worker that holds the fit's lease. None if the chain's job has moved on since it was listed."""
    with db.write() as connection:
        leases.require_held(connection, lease)
        worker = connection.execute(select(jobs.c.worker).where(jobs.c.id == lease.job_id)).scalar_one()
        as_listed = and_(jobs.c.id == chain.id, jobs.c.status == chain.status)
        afresh = resumed() | {"input_blob": lease.input_blob}
        connection.execute(update(jobs).where(as_listed, jobs.c.status != "queued").values(afresh))
        return leases.take(db, connection, chain.id, worker)


def begin_chain(db: Database, lease: Lease) -> FitInputs:
    """What its fit has pinned. Only an update's chains need the model before."""
    fit = jobs.alias("fit")
    query = (
        select(fit.c.kind, fit.c.previous_blob, jobs.c.checkpoint_blob, models.c.corpus_version)
        .join_from(jobs, fit, fit.c.id == jobs.c.parent_id)
        .join(models, models.c.job_id == fit.c.id)
        .where(lease.is_held)
    )
    with db.read() as connection:
        row = connection.execute(query).first()
    if row is None:
        raise LeaseLostError
    is_update = row.kind == "update"
    previous = row.previous_blob if is_update else None
    return FitInputs(previous, {}, (0, 0), is_update, row.checkpoint_blob, row.corpus_version or 0)


def end_chain(db: Database, lease: Lease, progress: dict[str, Any]) -> None:
    """Its checkpoint stays for as long as its fit may need it."""
    ended = update(jobs).where(lease.is_held).values(status="succeeded", progress=progress, finished_at=Now())
    with db.write() as connection:
        if not connection.execute(ended).rowcount:
            raise LeaseLostError
