"""Appends stored as pieces, pools stored as rows, and what a queued fit keeps of the model before it.

A corpus from before keeps its one blob, and gains its counters and tally with its next append.
"""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.create_table(
        "pieces",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("corpus_id", sa.Text(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("version", sa.Integer(), nullable=False),
        sa.Column("level", sa.Integer(), nullable=False),
        sa.Column("merged_at", sa.Integer()),
        sa.Column("blob", sa.Text()),
        sa.PrimaryKeyConstraint("id", name="pieces_pkey"),
        sa.ForeignKeyConstraint(
            ["corpus_id"], ["corpora.id"], name="pieces_corpus_id_fkey", ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(["blob"], ["blobs.id"], name="pieces_blob_fkey"),
        sqlite_autoincrement=True,
    )
    op.create_index("pieces_corpus_id_index", "pieces", ["corpus_id"])
    op.create_index("pieces_blob_index", "pieces", ["blob"])
    op.create_table(
        "pool_rows",
        sa.Column("batch_id", sa.Integer(), nullable=False),
        sa.Column("position", sa.BigInteger(), nullable=False),
        sa.Column("corpus_number", sa.Integer(), nullable=False),
        sa.Column("document", sa.BigInteger(), nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("time_start", sa.Double(), nullable=False),
        sa.Column("text", sa.Text()),
        sa.Column("tokens", sa.JSON()),
        sa.Column("metadata", sa.JSON()),
        sa.PrimaryKeyConstraint("batch_id", "position", name="pool_rows_pkey"),
    )
    op.create_index("pool_rows_corpus_number_document_index", "pool_rows", ["corpus_number", "document"])
    op.create_table(
        "counters",
        sa.Column("batch_id", sa.Integer(), nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("corpus_number", sa.Integer(), nullable=False),
        sa.Column("entries", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("batch_id", "position", name="counters_pkey"),
    )
    op.create_index("counters_corpus_number_position_index", "counters", ["corpus_number", "position"])

    op.drop_column("jobs", "publish_at")
    op.drop_column("jobs", "publications")
    op.add_column("corpora", sa.Column("tally", sa.JSON()))
    op.add_column("batches", sa.Column("n_pool_rows", sa.BigInteger(), nullable=False, server_default="0"))
    op.drop_column("batches", "id_hashes")
    op.add_column("models", sa.Column("parent_number", sa.Integer()))
    op.add_column("models", sa.Column("inherited_labels", sa.JSON()))
    op.add_column("models", sa.Column("keep", sa.Integer()))
    # A parent that has been deleted came just before its update, as far as anyone can tell.
    op.execute(
        "UPDATE models SET parent_number = coalesce("
        "(SELECT parent.number FROM models AS parent WHERE parent.id = models.parent_id), number - 1"
        ") WHERE parent_id IS NOT NULL"
    )
