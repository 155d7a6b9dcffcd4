"""Corpora: uploads, appends, lists and deletes."""

from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, Select, bindparam, delete, insert, or_, select

from app.store import blobs
from app.store.database import Database, Now
from app.store.errors import AmbiguousNameError, ConflictError
from app.store.jobs import UNFINISHED, Status, abandon
from app.store.paging import Page, newest_first
from app.store.submissions import Idempotency, Submission, check_name, enqueue, new_id, submit
from app.store.tables import corpora, jobs
from nptot_core.errors import NotFoundError


@dataclass(frozen=True)
class StoredCorpus:
    """Until the first upload has been read, `version` is 0 and `summary` holds at most `detected`."""

    id: str
    name: str | None
    status: Status
    job_id: str
    error: str | None
    options: dict[str, Any]
    version: int
    summary: dict[str, Any]
    created_at: float
    blob: str | None
    number: int
    tally: dict[str, Any] | None


_CORPORA: Select[*tuple[Any, ...]] = select(
    corpora.c.id,
    corpora.c.name,
    jobs.c.status,
    corpora.c.job_id,
    jobs.c.error,
    jobs.c.options,
    corpora.c.version,
    corpora.c.summary,
    corpora.c.created_at,
    corpora.c.blob,
    corpora.c.number,
    corpora.c.tally,
).join_from(corpora, jobs)
_HAS_ID = corpora.c.id == bindparam("reference")
_BY_REFERENCE = (
    _CORPORA.where(or_(_HAS_ID, corpora.c.name == bindparam("reference")))
    .order_by(_HAS_ID.desc(), jobs.c.status.in_(("failed", "cancelled")), corpora.c.number.desc())
    .limit(1)
)


def create_corpus(
    db: Database,
    upload: str,
    name: str | None,
    options: dict[str, Any],
    idempotency: Idempotency | None = None,
) -> Submission:
    """Queue the reading of a finished blob. `options` are ReadOptions as JSON."""

    def create(connection: Connection) -> Submission:
        corpus_id = new_id("corpus")
        columns = {"corpus_id": corpus_id, "options": options, "input_blob": blobs.adopt(connection, upload)}
        job_id = enqueue(db, connection, "ingest", corpus_id, **columns)
        connection.execute(
            insert(corpora).values(
                id=corpus_id, created_at=Now(), name=check_name(name), job_id=job_id, version=0, summary={}
            )
        )
        return Submission(corpus_id, [job_id], "ingest")

    return submit(db, idempotency, create, upload)


def append_to_corpus(
    db: Database,
    reference: str,
    upload: str,
    options: dict[str, Any] | None = None,
    idempotency: Idempotency | None = None,
) -> Submission:
    """Appends take their turn after the corpus's earlier uploads. `options` override the first upload's."""

    def create(connection: Connection) -> Submission:
        corpus = find_corpus(connection, reference)
        if corpus.status not in UNFINISHED:
            require_read(corpus)
        columns = {"corpus_id": corpus.id, "options": options or {}}
        job_id = enqueue(
            db, connection, "append", corpus.id, input_blob=blobs.adopt(connection, upload), **columns
        )
        return Submission(corpus.id, [job_id], "ingest")

    return submit(db, idempotency, create, upload)


def get_corpus(db: Database, reference: str) -> StoredCorpus:
    """By id, or by name: the newest of that name, even if it is still being read, but for refused uploads."""
    with db.read() as connection:
        return find_corpus(connection, reference)


def list_corpora(
    db: Database, limit: int, cursor: str | None = None, *, name: str | None = None, status: str | None = None
) -> Page[StoredCorpus]:
    filters = ((corpora.c.name, name), (jobs.c.status, status))
    query = _CORPORA.where(*(column == value for column, value in filters if value is not None))
    return newest_first(db, corpora, query, StoredCorpus, limit, cursor)


def delete_corpus(db: Database, reference: str) -> None:
    """Cancels its jobs. Finished models stay, without texts. The sweeper clears the rows within seconds."""
    with db.write() as connection:
        corpus = find_corpus(connection, reference)
        if corpus.id != reference:
            named = connection.execute(
                _CORPORA.where(corpora.c.name == reference).order_by(corpora.c.number.desc())
            )
            if len(statuses := {row.id: row.status for row in named}) > 1:
                raise AmbiguousNameError(reference, "corpora", statuses)
        abandon(connection, jobs.c.corpus_id == corpus.id, "its corpus was deleted")
        connection.execute(delete(corpora).where(corpora.c.id == corpus.id))


def find_corpus(connection: Connection, reference: str) -> StoredCorpus:
    row = connection.execute(_BY_REFERENCE, {"reference": reference}).first()
    if row is None:
        raise NotFoundError(f"no corpus has the id or name {reference!r}: GET /v1/corpora lists them")
    return StoredCorpus(*row)


def require_read(corpus: StoredCorpus) -> str:
    """The blob of a corpus whose first upload has been read; ConflictError for any other."""
    if corpus.blob is not None:
        return corpus.blob
    if corpus.status in UNFINISHED:
        remedy = f"wait for it with GET /v1/jobs/{corpus.job_id}?wait=60"
        raise ConflictError(f"corpus {corpus.id} is still being read: {remedy}")
    raise ConflictError(f"corpus {corpus.id} was not read ({corpus.error or 'cancelled'}): upload it again")
