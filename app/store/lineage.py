"""The line of models of one name, along which topic ids and users' edits are passed."""

from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, and_, delete, func, select, update

from app.store.tables import jobs, models


def newest_finished(connection: Connection, name: str | None) -> Row[Any] | None:
    """The one that was asked for last, so that an old job which is resumed cannot take the name back."""
    if name is None:
        return None
    finished = select(models).where(models.c.name == name, models.c.blob.is_not(None))
    return connection.execute(finished.order_by(models.c.number.desc()).limit(1)).first()


def next_ids(connection: Connection, name: str | None) -> tuple[int, int]:
    """The lowest topic id, and event id, above all that the name has used."""
    if name is None:
        return 0, 0
    highest = (
        func.coalesce(func.max(column), 0) for column in (models.c.next_topic_id, models.c.next_event_id)
    )
    topic_id, event_id = connection.execute(select(*highest).where(models.c.name == name)).one()
    return topic_id, event_id


def update_settings(connection: Connection, parent_job_id: str | None) -> dict[str, Any]:
    """The parent's settings as they were asked for, except that an update stops when it has settled."""
    asked = connection.execute(select(jobs.c.options).where(jobs.c.id == parent_job_id)).scalar_one()
    return {**asked, "sweeps": None}


def follow_name(connection: Connection, model_id: str, **job_columns: Any) -> None:
    """If a fit's name has moved on since it pinned its parent, pin the newer model and start afresh."""
    heir = _row(connection, model_id)
    head = newest_finished(connection, heir.name)
    if head is None or head.number <= (heir.parent_number or 0):
        return
    job = connection.execute(select(jobs).where(jobs.c.id == heir.job_id)).one()
    is_update = (
        job.kind == "update"
        and head.corpus_id == heir.corpus_id
        and (head.corpus_version or 0) <= (heir.corpus_version or 0)
        and update_settings(connection, head.job_id) == job.options
    )
    parent = {"parent_id": head.id, "parent_number": head.number}
    connection.execute(update(models).where(models.c.id == heir.id).values(parent))
    start = {"kind": "update" if is_update else "fit", "previous_blob": head.blob}
    afresh = {"checkpoint_blob": None, "checkpoint_sweep": None}
    connection.execute(update(jobs).where(jobs.c.id == job.id).values(start | afresh | job_columns))
    # Its further chains may have started from the older model.
    connection.execute(delete(jobs).where(jobs.c.parent_id == job.id))


def reserve_ids(connection: Connection, name: str) -> None:
    """Before a model is deleted: the others of its name remember which ids are used."""
    for column, used in zip(
        (models.c.next_topic_id, models.c.next_event_id), next_ids(connection, name), strict=True
    ):
        behind = func.coalesce(column, 0) < used
        connection.execute(update(models).where(models.c.name == name, behind).values({column: used}))


def bequeath(connection: Connection, model_id: str) -> None:
    """Before a finished model is deleted: the fits that have yet to follow it keep its edits."""
    leaving = _row(connection, model_id)
    head = newest_finished(connection, leaving.name)
    if head is not None and head.id == leaving.id:
        queued = select(models.c.id).join_from(models, jobs).where(jobs.c.status == "queued")
        for heir_id in connection.scalars(queued.where(models.c.name == leaving.name)).all():
            # A worker that held the job before may still be about to store a checkpoint.
            follow_name(connection, heir_id, token=jobs.c.token + 1)
    heirs = update(models).where(models.c.parent_id == leaving.id, models.c.blob.is_(None))
    connection.execute(heirs.values(edits=leaving.edits))


def onwards_from(model: Row[Any]) -> ColumnElement[bool]:
    """A model and those that follow it: by name, or without a name by descent."""
    if model.name is not None:
        return and_(models.c.name == model.name, models.c.number >= model.number)
    line = select(models.c.id).where(models.c.id == model.id).cte("line", recursive=True)
    line = line.union_all(select(models.c.id).join(line, models.c.parent_id == line.c.id))
    return models.c.id.in_(select(line.c.id))


def _row(connection: Connection, model_id: str) -> Row[Any]:
    return connection.execute(select(models).where(models.c.id == model_id)).one()
