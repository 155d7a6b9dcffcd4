"""Models: names, labels, loading, imports, lists and deletes."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from sqlalchemy import Connection, Select, bindparam, delete, func, insert, or_, select, update

from app.store import blobs
from app.store.database import Database, Now
from app.store.errors import ConflictError
from app.store.jobs import UNFINISHED, Status, abandon
from app.store.paging import LARGEST_INTEGER, Page, newest_first
from app.store.submissions import Idempotency, Submission, check_name, new_id, submit
from app.store.tables import jobs, models, topics
from nptot_core.errors import NotFoundError

if TYPE_CHECKING:
    from nptot_core.model import Model


@dataclass(frozen=True)
class StoredModel:
    """`summary` is empty until the fit has finished. An imported model has no job and no corpus."""

    id: str
    name: str | None
    status: Status
    job_id: str | None
    error: str | None
    corpus_id: str | None
    corpus_version: int | None
    parent_id: str | None
    comparison_id: str | None
    settings: dict[str, Any]
    summary: dict[str, Any]
    revision: int
    created_at: float
    finished_at: float | None
    blob: str | None


_STATUS = func.coalesce(jobs.c.status, "succeeded")
MODELS: Select[*tuple[Any, ...]] = select(
    *models.c["id", "name"],
    _STATUS,
    models.c.job_id,
    jobs.c.error,
    *models.c["corpus_id", "corpus_version", "parent_id", "comparison_id", "settings", "summary"],
    *models.c["revision", "created_at", "finished_at", "blob"],
).join_from(models, jobs, isouter=True)
_NEWEST = (models.c.finished_at.desc().nulls_last(), models.c.number.desc())
_HAS_ID = models.c.id == bindparam("reference")
# Sorting only the numbers spares every request the settings and summaries of the name's older models.
_BY_REFERENCE = MODELS.where(
    models.c.number
    == select(models.c.number)
    .where(or_(_HAS_ID, models.c.name == bindparam("reference")))
    .order_by(_HAS_ID.desc(), *_NEWEST)
    .limit(1)
    .correlate(None)
    .scalar_subquery()
)


def get_model(db: Database, reference: str) -> StoredModel:
    """By id, or by name: the newest finished model of that name, or else the newest. One quick query."""
    with db.read() as connection:
        return find_model(connection, reference)


def list_models(
    db: Database,
    limit: int,
    cursor: str | None = None,
    *,
    name: str | None = None,
    corpus_id: str | None = None,
    status: str | None = None,
) -> Page[StoredModel]:
    filters = ((models.c.name, name), (models.c.corpus_id, corpus_id), (_STATUS, status))
    query = MODELS.where(*(column == value for column, value in filters if value is not None))
    return newest_first(db, models, query, StoredModel, limit, cursor)


def require_finished(stored: StoredModel) -> str:
    """The blob of a finished model; ConflictError for any other."""
    if stored.blob is not None:
        return stored.blob
    if stored.status in UNFINISHED:
        remedy = f"wait for it with GET /v1/jobs/{stored.job_id}?wait=60"
    else:
        remedy = stored.error or f"go on with POST /v1/jobs/{stored.job_id}/resume"
    raise ConflictError(f"model {stored.id} has no results, as its status is {stored.status}: {remedy}")


def load_model(db: Database, stored: StoredModel) -> "Model":
    """The library's model, with its present labels."""
    return relabel(db, stored.id, read_model(db, require_finished(stored)))


def read_model(db: Database, blob_id: str) -> "Model":
    from nptot_core.model import load

    with blobs.open_blob(db, blob_id) as file:
        return load(file)


def relabel(db: Database, model_id: str, model: "Model") -> "Model":
    """A cheap copy with the present labels: for a cached model whose `revision` has changed."""
    with db.read() as connection:
        return model.with_labels(given_labels(connection, model_id))


def given_labels(connection: Connection, model_id: str) -> dict[int, str | None]:
    """Each topic's label if a person gave it one, and otherwise None."""
    rows = connection.execute(select(topics).where(topics.c.model_id == model_id))
    return {row.topic_id: row.label if row.renamed else None for row in rows}


def set_label(db: Database, reference: str, topic_id: int, label: str | None) -> StoredModel:
    """None or a blank restores the automatic label. Returns the model at its new revision."""
    from nptot_core.result.edits import checked_label

    # A stored label that the library refused would keep the model from loading.
    label = checked_label(label)
    with db.write() as connection:
        stored = find_model(connection, reference)
        require_finished(stored)
        rename = (
            update(topics)
            .where(topics.c.model_id == stored.id, topics.c.topic_id == topic_id)
            .values(label=topics.c.automatic_label if label is None else label, renamed=label is not None)
        )
        if abs(topic_id) > LARGEST_INTEGER or not connection.execute(rename).rowcount:
            raise NotFoundError(
                f"model {stored.id} has no topic {topic_id}: GET /v1/models/{stored.id}/topics lists them"
            )
        connection.execute(
            update(models).where(models.c.id == stored.id).values(revision=stored.revision + 1)
        )
        return find_model(connection, stored.id)


def import_model(
    db: Database, upload: str, name: str | None, idempotency: Idempotency | None = None
) -> Submission:
    """Check an uploaded model file and store it at once, with no job. A bad file raises InputError."""
    from app.store.results import describe_model, store_rows

    try:
        model = read_model(db, upload)
        description = describe_model(model)
    except BaseException:
        blobs.discard(db, upload)
        raise

    def create(connection: Connection) -> Submission:
        if check_name(name) and connection.scalar(select(models.c.id).where(models.c.name == name).limit(1)):
            raise ConflictError(
                f"the name {name!r} is in use, and its topic ids would change their meaning: "
                "import under another name, or delete the models of that name first"
            )
        model_id = new_id("model")
        connection.execute(
            insert(models).values(
                id=model_id,
                created_at=Now(),
                name=name,
                corpus_version=model.corpus_version,
                settings={},
                summary={},
                revision=0,
            )
        )
        store_rows(connection, model_id, upload, description)
        return Submission(model_id)

    return submit(db, idempotency, create, upload)


def delete_model(db: Database, reference: str) -> None:
    """Cancels its fit. By name it deletes one model, and the name falls back to the one before."""
    with db.write() as connection:
        remove_model(connection, find_model(connection, reference))


def remove_model(connection: Connection, stored: StoredModel) -> None:
    abandon(connection, jobs.c.id == stored.job_id, "its model was deleted")
    if stored.name is not None:
        used = next_topic_id(connection, stored.name)
        connection.execute(update(models).where(models.c.name == stored.name).values(next_topic_id=used))
    connection.execute(delete(models).where(models.c.id == stored.id))


def find_model(connection: Connection, reference: str) -> StoredModel:
    row = connection.execute(_BY_REFERENCE, {"reference": reference}).first()
    if row is None:
        raise NotFoundError(f"no model has the id or name {reference!r}: GET /v1/models lists them")
    return StoredModel(*row)


def next_topic_id(connection: Connection, name: str) -> int:
    return connection.scalar(select(func.max(models.c.next_topic_id)).where(models.c.name == name)) or 0


def newest_finished(connection: Connection, name: str) -> StoredModel | None:
    query = MODELS.where(models.c.name == name, models.c.blob.is_not(None)).order_by(*_NEWEST).limit(1)
    row = connection.execute(query).first()
    return None if row is None else StoredModel(*row)
