"""A fit's further chains are jobs of their own, which name the fit's job."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.add_column("jobs", sa.Column("parent_id", sa.Text()))
    op.create_index("jobs_parent_id_index", "jobs", ["parent_id"])
