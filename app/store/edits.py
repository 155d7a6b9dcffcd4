"""Users' edits of a model. They live in `models.edits`, and pass along the model's line."""

from typing import TYPE_CHECKING, Any

from sqlalchemy import Connection, bindparam, select, update

from app.store.lineage import onwards_from
from app.store.tables import models, topics
from nptot_core.errors import NotFoundError

if TYPE_CHECKING:
    from nptot_core.result.edits import Edits


def read(connection: Connection, model_id: str) -> "Edits":
    return _parsed(_row(connection, model_id).edits)


def write(connection: Connection, model_id: str, edits: "Edits") -> None:
    """Also brings up to date what is derived from them: the labels in `topics`, and the number of topics."""
    own = topics.c.model_id == model_id
    rows = connection.execute(select(*topics.c["topic_id", "label", "automatic_label"]).where(own)).all()
    changed = [
        {"changed_id": topic_id, "label": wanted}
        for topic_id, label, automatic in rows
        if (wanted := edits.labels.get(topic_id, automatic)) != label
    ]
    if changed:
        connection.execute(update(topics).where(own, topics.c.topic_id == bindparam("changed_id")), changed)
    merged_into = edits.merged_into()
    n_topics = len({merged_into.get(row.topic_id, row.topic_id) for row in rows})
    summary = _row(connection, model_id).summary | {"n_topics": n_topics, "n_fitted_topics": len(rows)}
    values = {"edits": edits.model_dump(mode="json"), "summary": summary, "revision": models.c.revision + 1}
    connection.execute(update(models).where(models.c.id == model_id).values(values))


def write_onwards(connection: Connection, model_id: str, before: "Edits", after: "Edits") -> None:
    """Change a model's edits, and those of the later ones of its line that have none of their own there.

    A page that was opened before an update still shows the older model, and an edit there must not be lost.
    """
    line = select(models.c.id).where(onwards_from(_row(connection, model_id)), models.c.blob.is_not(None))
    for later_id in connection.scalars(line.order_by(models.c.number)).all():
        own = read(connection, later_id)
        before, after = own, after if later_id == model_id else own.following(before, after)
        if before == after:
            return
        write(connection, later_id, after)


def inherited(connection: Connection, model_id: str, in_file: "Edits") -> "Edits":
    """Those of a fit's parent, as they are now or as they were when it was deleted.

    The first release kept a retired topic's label in its files alone, so `in_file` adds those.
    """
    edits, known = _of_parent(connection, model_id), inherited_labels(connection, model_id)
    fitted = in_file.labels.keys() - in_file.merges.keys()
    return edits.with_labels({topic_id: in_file.labels[topic_id] for topic_id in fitted - known.keys()})


def inherited_labels(connection: Connection, model_id: str) -> dict[int, str | None]:
    """The labels that a fit inherits, and None for each topic of its line that has none."""
    heir = _row(connection, model_id)
    line = models.c.id == heir.parent_id if heir.name is None else models.c.name == heir.name
    known = connection.scalars(select(topics.c.topic_id).join_from(topics, models).where(line).distinct())
    return dict.fromkeys(known) | _of_parent(connection, model_id).labels


def _of_parent(connection: Connection, model_id: str) -> "Edits":
    heir = _row(connection, model_id)
    parent = connection.execute(select(models.c.edits).where(models.c.id == heir.parent_id)).first()
    return _parsed((parent or heir).edits)


def _parsed(stored: dict[str, Any] | None) -> "Edits":
    from nptot_core.result.edits import Edits

    return Edits.model_validate(stored or {})


def _row(connection: Connection, model_id: str) -> Any:
    if (row := connection.execute(select(models).where(models.c.id == model_id)).first()) is None:
        raise NotFoundError(f"model {model_id} was deleted meanwhile: GET /v1/models lists the others")
    return row
