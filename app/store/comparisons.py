"""Comparisons: several fits of one version of a corpus, on one split and one vocabulary."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from sqlalchemy import Connection, delete, insert, or_, select

from app.store.corpora import find_corpus
from app.store.database import Database, Now
from app.store.errors import AmbiguousNameError
from app.store.fits import queue_fit
from app.store.jobs import Status
from app.store.models import MODELS, StoredModel, remove_model
from app.store.paging import Page, newest_first
from app.store.submissions import Idempotency, Submission, check_name, new_id, submit
from app.store.tables import comparisons, models
from nptot_core.errors import InputError, NotFoundError
from nptot_core.settings import FitSettings

# These decide which documents are held out and which words are kept.
SHARED_SETTINGS = ("holdout", "cluster_by", "duplicates", "vocabulary", "seeds")


@dataclass(frozen=True)
class Comparison:
    id: str
    name: str | None
    corpus_id: str | None
    corpus_version: int
    created_at: float
    models: list[StoredModel] = field(default_factory=list)

    @property
    def status(self) -> Status:
        statuses = {model.status for model in self.models}
        if "queued" in statuses:
            return "queued" if len(statuses) == 1 else "running"
        ranked: tuple[Status, ...] = ("running", "failed", "cancelled", "succeeded")
        return next((status for status in ranked if status in statuses), "cancelled")


_COMPARISONS = select(*comparisons.c["id", "name", "corpus_id", "corpus_version", "created_at"])


def create_comparison(
    db: Database,
    corpus_reference: str,
    name: str | None,
    fits: Sequence[FitSettings],
    idempotency: Idempotency | None = None,
) -> Submission:
    """Queue one unnamed model for each of `fits`, all or none."""
    if not fits:
        raise InputError("a comparison needs the settings of at least one fit")
    for setting in SHARED_SETTINGS:
        if any(getattr(fit, setting) != getattr(fits[0], setting) for fit in fits):
            raise InputError(
                f"a comparison has one split and one vocabulary: give every fit the same {setting}"
            )

    def create(connection: Connection) -> Submission:
        corpus = find_corpus(connection, corpus_reference)
        comparison_id = new_id("comparison")
        connection.execute(
            insert(comparisons).values(
                id=comparison_id,
                created_at=Now(),
                name=check_name(name),
                corpus_id=corpus.id,
                corpus_version=corpus.version,
            )
        )
        queued = [
            queue_fit(
                db, connection, "fit", corpus, None, fit.model_dump(mode="json"), comparison_id=comparison_id
            )
            for fit in fits
        ]
        return Submission(comparison_id, [job_id for fit in queued for job_id in fit.job_ids])

    return submit(db, idempotency, create)


def get_comparison(db: Database, reference: str) -> Comparison:
    """By id, or the newest of a name. Its models are in the order asked for."""
    with db.read() as connection:
        return _find(connection, reference)


def list_comparisons(db: Database, limit: int, cursor: str | None = None) -> Page[Comparison]:
    page = newest_first(db, comparisons, _COMPARISONS, Comparison, limit, cursor)
    with db.read() as connection:
        return Page([_with_models(connection, comparison) for comparison in page.items], page.next)


def delete_comparison(db: Database, reference: str) -> None:
    """Deletes its models too."""
    with db.write() as connection:
        comparison = _find(connection, reference)
        if comparison.id != reference:
            named = _COMPARISONS.where(comparisons.c.name == reference).order_by(comparisons.c.number.desc())
            if len(rows := connection.execute(named).all()) > 1:
                statuses = {row.id: _with_models(connection, Comparison(*row)).status for row in rows}
                raise AmbiguousNameError(reference, "comparisons", statuses)
        for model in comparison.models:
            remove_model(connection, model)
        connection.execute(delete(comparisons).where(comparisons.c.id == comparison.id))


def _find(connection: Connection, reference: str) -> Comparison:
    has_id = comparisons.c.id == reference
    query = _COMPARISONS.where(or_(has_id, comparisons.c.name == reference))
    row = connection.execute(query.order_by(has_id.desc(), comparisons.c.number.desc()).limit(1)).first()
    if row is None:
        raise NotFoundError(f"no comparison has the id or name {reference!r}: GET /v1/comparisons lists them")
    return _with_models(connection, Comparison(*row))


def _with_models(connection: Connection, comparison: Comparison) -> Comparison:
    rows = connection.execute(MODELS.where(models.c.comparison_id == comparison.id).order_by(models.c.number))
    return replace(comparison, models=[StoredModel(*row) for row in rows])
