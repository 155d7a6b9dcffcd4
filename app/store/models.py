"""Models: names, loading, lists and deletes."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeVar

from sqlalchemy import Connection, Select, bindparam, delete, func, or_, select

from app.store import blobs, edits, lineage
from app.store.database import Database
from app.store.errors import AmbiguousNameError, ConflictError
from app.store.jobs import UNFINISHED, Status, abandon
from app.store.paging import Page, newest_first
from app.store.tables import jobs, models
from nptot_core.errors import NotFoundError

if TYPE_CHECKING:
    from nptot_core.model import Model

Answer = TypeVar("Answer")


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
    number: int


_STATUS = func.coalesce(jobs.c.status, "succeeded")
MODELS: Select[*tuple[Any, ...]] = select(
    *models.c["id", "name"],
    _STATUS,
    models.c.job_id,
    jobs.c.error,
    *models.c["corpus_id", "corpus_version", "parent_id", "comparison_id", "settings", "summary"],
    *models.c["revision", "created_at", "finished_at", "blob", "number"],
).join_from(models, jobs, isouter=True)
_HAS_ID = models.c.id == bindparam("reference")
# Sorting only the numbers spares every request the settings and summaries of the name's older models.
_BY_REFERENCE = MODELS.where(
    models.c.number
    == select(models.c.number)
    .where(or_(_HAS_ID, models.c.name == bindparam("reference")))
    .order_by(_HAS_ID.desc(), models.c.blob.is_(None), models.c.number.desc())
    .limit(1)
    .correlate(None)
    .scalar_subquery()
)


def get_model(db: Database, reference: str) -> StoredModel:
    """By id, or by name: the finished model of that name that was asked for last, or else the newest."""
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
    """The library's model, with its present edits. It reads the rest of its blob as its answers need it."""
    from nptot_core.model import load_lazily

    model = load_lazily(blobs.open_blob(db, require_finished(stored)), db.settings.encoder)
    return with_present_edits(db, stored.id, model)


def read_model(db: Database, blob_id: str) -> "Model":
    from nptot_core.model import load

    with blobs.open_blob(db, blob_id) as file:
        return load(file, encoder=db.settings.encoder)


def with_present_edits(db: Database, model_id: str, model: "Model") -> "Model":
    """A cheap copy: for a cached model whose `revision` has changed."""
    with db.read() as connection:
        return model.with_edits(edits.read(connection, model_id))


def edit_model(
    db: Database, model_id: str, model: "Model", change: Callable[["Model"], Answer]
) -> tuple[StoredModel, "Model", Answer]:
    """Make a change, such as a merge, on a copy of the loaded model, and store the edits that it leaves.

    The change is worked out before the transaction, and again if another process has stored one meanwhile.
    """
    while True:
        edited = with_present_edits(db, model_id, model)
        before = edited.edits
        answer = change(edited)
        with db.write() as connection:
            if edits.read(connection, model_id) == before:
                edits.write_onwards(connection, model_id, before, edited.edits)
                return find_model(connection, model_id), edited, answer


def delete_model(db: Database, reference: str) -> str:
    """Cancels its fit and returns its id. By name it deletes one: the name falls back to the one before."""
    with db.write() as connection:
        stored = find_model(connection, reference)
        if stored.id != reference:
            named = (
                select(models.c.id, _STATUS)
                .join_from(models, jobs, isouter=True)
                .where(models.c.name == reference)
            )
            statuses = {row[0]: row[1] for row in connection.execute(named.order_by(models.c.number.desc()))}
            # The name means a finished model, but the user may have the latest request in mind.
            is_plain = next(iter(statuses)) == stored.id and stored.status == "succeeded"
            if len(statuses) > 1 and (not is_plain or set(statuses.values()) & set(UNFINISHED)):
                raise AmbiguousNameError(reference, "models", statuses)
        remove_model(connection, stored)
    return stored.id


def remove_model(connection: Connection, stored: StoredModel) -> None:
    abandon(connection, jobs.c.id == stored.job_id, "its model was deleted")
    if stored.name is not None:
        lineage.reserve_ids(connection, stored.name)
    if stored.blob is not None:
        lineage.bequeath(connection, stored.id)
    connection.execute(delete(models).where(models.c.id == stored.id))


def keep_newest(connection: Connection, stored: StoredModel, keep: int) -> None:
    """Delete the finished models of its name but the newest `keep`, if it is the newest."""
    finished = MODELS.where(models.c.name == stored.name, models.c.blob.is_not(None))
    line = [StoredModel(*row) for row in connection.execute(finished.order_by(models.c.number.desc()))]
    if line[0].id == stored.id:
        for old in line[keep:]:
            remove_model(connection, old)


def find_model(connection: Connection, reference: str) -> StoredModel:
    row = connection.execute(_BY_REFERENCE, {"reference": reference}).first()
    if row is None:
        raise NotFoundError(f"no model has the id or name {reference!r}: GET /v1/models lists them")
    return StoredModel(*row)
