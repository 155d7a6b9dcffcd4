"""The two ends of a fit: what it starts from, and storing the model that it gives."""

from dataclasses import asdict, dataclass, replace
from typing import TYPE_CHECKING, Any

from sqlalchemy import Connection, insert, select, update

from app.store import blobs, edits, leases, lineage
from app.store.database import Database, Now
from app.store.leases import Lease
from app.store.models import find_model, keep_newest
from app.store.tables import jobs, models, time_components, topics

if TYPE_CHECKING:
    from nptot_core.model import Model
    from nptot_core.result.edits import Edits

_WORDS_A_TOPIC = 20


@dataclass(frozen=True)
class FitInputs:
    """The previous model passes on ids and labels. With `is_update` the chain starts from it too."""

    previous_blob: str | None
    previous_labels: dict[int, str | None]
    next_ids: tuple[int, int]  # of topics and of events
    is_update: bool
    checkpoint_blob: str | None
    corpus_version: int


@dataclass(frozen=True)
class Description:
    """What SQL holds of a model beside its file. Made before the transaction, which has to be brief."""

    settings: dict[str, Any]
    summary: dict[str, Any]
    next_topic_id: int
    next_event_id: int
    edits: "Edits"  # those in its file
    retired_topics: dict[int, str]
    topics: list[dict[str, Any]]
    time_components: list[dict[str, Any]]


def begin_fit(db: Database, lease: Lease) -> FitInputs:
    """Pin the previous model of the fit's name. If the name has moved on since, the fit follows it afresh."""
    with db.write() as connection:
        leases.require_held(connection, lease)
        stored = find_model(connection, str(lease.model_id))
        lineage.follow_name(connection, stored.id)
        job = connection.execute(select(jobs).where(jobs.c.id == lease.job_id)).one()
        labels = edits.inherited_labels(connection, stored.id)
        return FitInputs(
            job.previous_blob,
            labels,
            lineage.next_ids(connection, stored.name),
            job.kind == "update",
            job.checkpoint_blob,
            stored.corpus_version or 0,
        )


def finish_fit(
    db: Database, lease: Lease, blob_id: str, description: Description, progress: dict[str, Any]
) -> None:
    with db.write() as connection:
        leases.succeed(connection, lease, progress)
        stored = find_model(connection, str(lease.model_id))
        # Read now, since topics may have been edited while the fit ran.
        inherited = edits.inherited(connection, stored.id, description.edits)
        store_rows(connection, stored.id, blob_id, replace(description, edits=inherited))
        if keep := connection.scalar(select(models.c.keep).where(models.c.id == stored.id)):
            keep_newest(connection, stored, keep)


def describe_model(model: "Model") -> Description:
    from nptot_core.result.edits import Edits, retired_topics

    given, model = model.edits, model.with_edits(Edits())
    model.result.complete()
    evaluation, events = model.evaluation(), model.result.events
    return Description(
        settings=model.settings.model_dump(mode="json"),
        summary={
            "software_version": model.software_version,
            "n_topics": model.n_topics,
            "n_time_components": model.n_time_components,
            "time_range": model.time_range,
            "sweeps": model.sweeps,
            "converged": model.converged,
            "meaning": model.meaning,
            "warnings": [asdict(warning) for warning in model.warnings],
            "scores": {name: score for name, score in evaluation.items() if name != "trace"},
        },
        next_topic_id=model.result.identity.next_id,
        next_event_id=events().lineage.now.next_event_id if events else 0,
        edits=given,
        retired_topics=retired_topics(model.result),
        topics=[
            {name: row[name] for name in ("topic_id", "label", "share", "coherence", "words", "peaks")}
            | {"automatic_label": row["label"]}
            for row in model.topics(words=_WORDS_A_TOPIC)
        ],
        time_components=[
            {name: row[name] for name in ("component_id", "sd", "unit", "weight", "topics")}
            | {"mean": str(row["mean"])}
            for row in model.time_components()
        ],
    )


def store_rows(connection: Connection, model_id: str, blob_id: str, description: Description) -> None:
    present = [topic["topic_id"] for topic in description.topics]
    left_behind = description.edits.left_behind(description.retired_topics, present)
    warnings = [*description.summary["warnings"], *map(asdict, left_behind)]
    connection.execute(
        update(models)
        .where(models.c.id == model_id)
        .values(
            blob=blobs.adopt(connection, blob_id),
            settings=description.settings,
            summary=description.summary | {"warnings": warnings},
            next_topic_id=description.next_topic_id,
            next_event_id=description.next_event_id,
            finished_at=Now(),
        )
    )
    for table, rows in ((topics, description.topics), (time_components, description.time_components)):
        if rows:
            connection.execute(insert(table), [row | {"model_id": model_id} for row in rows])
    edits.write(connection, model_id, description.edits)
