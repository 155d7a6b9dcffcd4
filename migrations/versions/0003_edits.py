"""One column for all of users' edits of a model. Labels move there from the rows of its topics."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

_models = sa.table(
    "models",
    *map(sa.column, ("id", "name", "number", "parent_id", "blob")),
    sa.column("inherited_labels", sa.JSON()),
    sa.column("edits", sa.JSON()),
)
_topics = sa.table("topics", *map(sa.column, ("model_id", "topic_id", "label", "renamed")))


def upgrade() -> None:
    op.add_column("models", sa.Column("edits", sa.JSON()))
    connection = op.get_bind()
    # A label waits in later models of its name for a topic that they lack.
    of_names: dict[str, dict[int, str | None]] = {}
    for model in connection.execute(sa.select(_models).order_by(_models.c.number)).all():
        topics = connection.execute(sa.select(_topics).where(_topics.c.model_id == model.id))
        labels = of_names.get(model.name, {}) if model.parent_id else {}
        labels = labels | dict(model.inherited_labels or ())
        labels |= {topic.topic_id: topic.label if topic.renamed else None for topic in topics}
        if model.name is not None and model.blob is not None:
            of_names[model.name] = labels
        edits = {"labels": {str(topic_id): label for topic_id, label in labels.items() if label}}
        connection.execute(sa.update(_models).where(_models.c.id == model.id).values(edits=edits))
    op.drop_column("models", "inherited_labels")
    op.drop_column("topics", "renamed")
