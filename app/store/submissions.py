"""What every request that makes something shares: ids, idempotency keys and the bounded queue."""

import hashlib
import secrets
from collections.abc import Callable
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Literal

from sqlalchemy import Connection, func, insert, select

from app.store import blobs
from app.store.database import Database, Now
from app.store.errors import QueueFullError
from app.store.tables import idempotency_keys, jobs
from nptot_core.errors import InputError

Kind = Literal["ingest", "append", "fit", "update", "chain"]
QUEUES = ("ingest", "fit")
QUEUE_OF = {"ingest": "ingest", "append": "ingest", "fit": "fit", "update": "fit", "chain": "fit"}
MAX_NAME_LENGTH = 200


@dataclass(frozen=True)
class Idempotency:
    """A client's Idempotency-Key, and a digest of the whole request that carried it."""

    key: str
    fingerprint: str


@dataclass(frozen=True)
class Submission:
    """The corpus, model or comparison that answers a request, and the jobs to wait for.

    `outcome` is "replayed" for a repeated idempotency key, and "unchanged" for an update with nothing new.
    """

    resource_id: str
    job_ids: list[str] = field(default_factory=list)
    queue: str = "fit"
    outcome: Literal["created", "replayed", "unchanged"] = "created"

    @property
    def job_id(self) -> str | None:
        return self.job_ids[0] if self.job_ids else None


def new_id(prefix: str) -> str:
    return f"{prefix}_{secrets.token_hex(8)}"


def check_name(name: str | None) -> str | None:
    """A name stands where an id does, so it has to fit in one segment of a path."""
    if name is not None and (
        not 0 < len(name.strip()) <= len(name) <= MAX_NAME_LENGTH
        or name in (".", "..")
        or any(character in "/\x7f" or character < " " for character in name)
    ):
        raise InputError(
            f"a name has 1 to {MAX_NAME_LENGTH} characters, with no '/' or control character, "
            "and is not '.' or '..': choose another"
        )
    return name


def submit(
    db: Database,
    idempotency: Idempotency | None,
    create: Callable[[Connection], Submission],
    upload: str | None = None,
) -> Submission:
    """Run `create` in a transaction, once for each idempotency key. An upload left unused is cleared."""
    try:
        with db.write() as connection:
            if idempotency is None:
                return create(connection)
            key = hashlib.sha256(idempotency.key.encode(errors="replace")).hexdigest()
            earlier = connection.execute(
                select(idempotency_keys).where(idempotency_keys.c.key == key)
            ).first()
            if earlier is None:
                submission = create(connection)
                connection.execute(
                    insert(idempotency_keys).values(
                        key=key,
                        fingerprint=idempotency.fingerprint,
                        submission=asdict(submission),
                        created_at=Now(),
                    )
                )
                return submission
            if earlier.fingerprint != idempotency.fingerprint:
                raise InputError("this Idempotency-Key came with a different request before: use a new key")
            return replace(Submission(**earlier.submission), outcome="replayed")
    finally:
        if upload is not None:
            blobs.discard(db, upload)


def check_queue(db: Database) -> None:
    """Lets a route refuse an upload before it reads the body."""
    with db.read() as connection:
        require_room(db, connection)


def require_room(db: Database, connection: Connection) -> None:
    """A fit counts once, whatever its chains."""
    limit = db.settings.max_queued_jobs
    waiting = select(func.count()).where(jobs.c.status == "queued", jobs.c.parent_id.is_(None))
    if connection.execute(waiting).scalar_one() >= limit:
        raise QueueFullError(
            f"the queue holds at most {limit} jobs (NPTOT_MAX_QUEUED_JOBS): "
            "try again when some have finished, or cancel some"
        )


def queued() -> dict[str, Any]:
    """The columns of a job that enters the queue."""
    return {"status": "queued"}


def resumed() -> dict[str, Any]:
    """The columns of a job that has ended and enters the queue again."""
    return {"crashes": 0, "error": None, "error_code": None, "finished_at": None, **queued()}


def enqueue(db: Database, connection: Connection, kind: Kind, lane: str, **columns: Any) -> str:
    require_room(db, connection)
    return insert_job(connection, kind, lane, **columns)


def insert_job(connection: Connection, kind: Kind, lane: str, **columns: Any) -> str:
    job_id = new_id("job")
    connection.execute(
        insert(jobs).values(
            id=job_id,
            created_at=Now(),
            kind=kind,
            queue=QUEUE_OF[kind],
            lane=lane,
            token=0,
            attempts=0,
            crashes=0,
            **queued(),
            **columns,
        )
    )
    return job_id
