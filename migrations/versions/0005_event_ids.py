"""A name remembers which event ids it has used, as it does topic ids."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.add_column("models", sa.Column("next_event_id", sa.Integer()))
