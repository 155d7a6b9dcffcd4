"""The first tables."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "blobs",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("size", sa.BigInteger(), nullable=False),
        sa.Column("expires_at", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="blobs_pkey"),
    )
    op.create_table(
        "chunks",
        sa.Column("blob_id", sa.Text(), nullable=False),
        sa.Column("start", sa.BigInteger(), nullable=False),
        sa.Column("data", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("blob_id", "start", name="chunks_pkey"),
    )
    op.create_table(
        "documents",
        sa.Column("batch_id", sa.Integer(), nullable=False),
        sa.Column("position", sa.BigInteger(), nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("time_start", sa.Double()),
        sa.Column("time_end", sa.Double()),
        sa.Column("text", sa.Text()),
        sa.Column("tokens", sa.JSON()),
        sa.Column("metadata", sa.JSON()),
        sa.Column("parent", sa.Text()),
        sa.PrimaryKeyConstraint("batch_id", "position", name="documents_pkey"),
    )
    op.create_table(
        "idempotency_keys",
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("fingerprint", sa.Text(), nullable=False),
        sa.Column("submission", sa.JSON(), nullable=False),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("key", name="idempotency_keys_pkey"),
    )
    op.create_index("idempotency_keys_created_at_index", "idempotency_keys", ["created_at"])
    op.create_table(
        "skipped_rows",
        sa.Column("batch_id", sa.Integer(), nullable=False),
        sa.Column("position", sa.BigInteger(), nullable=False),
        sa.Column("row_number", sa.BigInteger(), nullable=False),
        sa.Column("code", sa.Text(), nullable=False),
        sa.Column("reason", sa.Text(), nullable=False),
        sa.Column("id", sa.Text()),
        sa.PrimaryKeyConstraint("batch_id", "position", name="skipped_rows_pkey"),
    )
    op.create_table(
        "jobs",
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("queue", sa.Text(), nullable=False),
        sa.Column("lane", sa.Text(), nullable=False),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("corpus_id", sa.Text()),
        sa.Column("model_id", sa.Text()),
        sa.Column("options", sa.JSON()),
        sa.Column("input_blob", sa.Text()),
        sa.Column("previous_blob", sa.Text()),
        sa.Column("checkpoint_blob", sa.Text()),
        sa.Column("checkpoint_sweep", sa.Integer()),
        sa.Column("token", sa.Integer(), nullable=False),
        sa.Column("worker", sa.Text()),
        sa.Column("lease_until", sa.Double()),
        sa.Column("attempts", sa.Integer(), nullable=False),
        sa.Column("crashes", sa.Integer(), nullable=False),
        sa.Column("publish_at", sa.Double(), nullable=False),
        sa.Column("publications", sa.Integer(), nullable=False),
        sa.Column("progress", sa.JSON()),
        sa.Column("result", sa.JSON()),
        sa.Column("error", sa.Text()),
        sa.Column("error_code", sa.Text()),
        sa.Column("started_at", sa.Double()),
        sa.Column("finished_at", sa.Double()),
        sa.ForeignKeyConstraint(["checkpoint_blob"], ["blobs.id"], name="jobs_checkpoint_blob_fkey"),
        sa.ForeignKeyConstraint(["input_blob"], ["blobs.id"], name="jobs_input_blob_fkey"),
        sa.ForeignKeyConstraint(["previous_blob"], ["blobs.id"], name="jobs_previous_blob_fkey"),
        sa.PrimaryKeyConstraint("number", name="jobs_pkey"),
        sa.UniqueConstraint("id", name="jobs_id_key"),
        sqlite_autoincrement=True,
    )
    op.create_index("jobs_checkpoint_blob_index", "jobs", ["checkpoint_blob"])
    op.create_index("jobs_input_blob_index", "jobs", ["input_blob"])
    op.create_index("jobs_previous_blob_index", "jobs", ["previous_blob"])
    op.create_index("jobs_status_lane_index", "jobs", ["status", "lane"])
    op.create_table(
        "corpora",
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.Column("name", sa.Text()),
        sa.Column("job_id", sa.Text(), nullable=False),
        sa.Column("version", sa.Integer(), nullable=False),
        sa.Column("summary", sa.JSON(), nullable=False),
        sa.Column("blob", sa.Text()),
        sa.ForeignKeyConstraint(["blob"], ["blobs.id"], name="corpora_blob_fkey"),
        sa.ForeignKeyConstraint(["job_id"], ["jobs.id"], name="corpora_job_id_fkey"),
        sa.PrimaryKeyConstraint("number", name="corpora_pkey"),
        sa.UniqueConstraint("id", name="corpora_id_key"),
        sqlite_autoincrement=True,
    )
    op.create_index("corpora_blob_index", "corpora", ["blob"])
    op.create_index("corpora_job_id_index", "corpora", ["job_id"])
    op.create_index("corpora_name_index", "corpora", ["name"])
    op.create_table(
        "batches",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("corpus_id", sa.Text()),
        sa.Column("job_id", sa.Text(), nullable=False),
        sa.Column("token", sa.Integer(), nullable=False),
        sa.Column("version", sa.Integer()),
        sa.Column("first_document", sa.BigInteger(), nullable=False),
        sa.Column("n_documents", sa.BigInteger(), nullable=False),
        sa.Column("first_skipped", sa.BigInteger(), nullable=False),
        sa.Column("n_skipped", sa.BigInteger(), nullable=False),
        sa.Column("skipped_digest", sa.Text()),
        sa.Column("id_hashes", sa.LargeBinary()),
        sa.ForeignKeyConstraint(
            ["corpus_id"], ["corpora.id"], name="batches_corpus_id_fkey", ondelete="SET NULL"
        ),
        sa.PrimaryKeyConstraint("id", name="batches_pkey"),
        sqlite_autoincrement=True,
    )
    op.create_index("batches_corpus_id_index", "batches", ["corpus_id"])
    op.create_table(
        "comparisons",
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.Column("name", sa.Text()),
        sa.Column("corpus_id", sa.Text()),
        sa.Column("corpus_version", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(
            ["corpus_id"], ["corpora.id"], name="comparisons_corpus_id_fkey", ondelete="SET NULL"
        ),
        sa.PrimaryKeyConstraint("number", name="comparisons_pkey"),
        sa.UniqueConstraint("id", name="comparisons_id_key"),
        sqlite_autoincrement=True,
    )
    op.create_index("comparisons_name_index", "comparisons", ["name"])
    op.create_table(
        "models",
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.Column("name", sa.Text()),
        sa.Column("job_id", sa.Text()),
        sa.Column("corpus_id", sa.Text()),
        sa.Column("corpus_version", sa.Integer()),
        sa.Column("parent_id", sa.Text()),
        sa.Column("comparison_id", sa.Text()),
        sa.Column("settings", sa.JSON(), nullable=False),
        sa.Column("summary", sa.JSON(), nullable=False),
        sa.Column("revision", sa.Integer(), nullable=False),
        sa.Column("next_topic_id", sa.Integer()),
        sa.Column("finished_at", sa.Double()),
        sa.Column("blob", sa.Text()),
        sa.ForeignKeyConstraint(["blob"], ["blobs.id"], name="models_blob_fkey"),
        sa.ForeignKeyConstraint(
            ["comparison_id"], ["comparisons.id"], name="models_comparison_id_fkey", ondelete="SET NULL"
        ),
        sa.ForeignKeyConstraint(
            ["corpus_id"], ["corpora.id"], name="models_corpus_id_fkey", ondelete="SET NULL"
        ),
        sa.ForeignKeyConstraint(["job_id"], ["jobs.id"], name="models_job_id_fkey"),
        sa.PrimaryKeyConstraint("number", name="models_pkey"),
        sa.UniqueConstraint("id", name="models_id_key"),
        sqlite_autoincrement=True,
    )
    op.create_index("models_blob_index", "models", ["blob"])
    op.create_index("models_comparison_id_index", "models", ["comparison_id"])
    op.create_index("models_corpus_id_index", "models", ["corpus_id"])
    op.create_index("models_job_id_index", "models", ["job_id"])
    op.create_index("models_name_index", "models", ["name"])
    op.create_table(
        "time_components",
        sa.Column("model_id", sa.Text(), nullable=False),
        sa.Column("component_id", sa.Integer(), nullable=False),
        sa.Column("mean", sa.Text(), nullable=False),
        sa.Column("sd", sa.Double(), nullable=False),
        sa.Column("unit", sa.Text()),
        sa.Column("weight", sa.Double(), nullable=False),
        sa.Column("topics", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(
            ["model_id"], ["models.id"], name="time_components_model_id_fkey", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("model_id", "component_id", name="time_components_pkey"),
    )
    op.create_table(
        "topics",
        sa.Column("model_id", sa.Text(), nullable=False),
        sa.Column("topic_id", sa.Integer(), nullable=False),
        sa.Column("label", sa.Text(), nullable=False),
        sa.Column("renamed", sa.Boolean(), nullable=False),
        sa.Column("automatic_label", sa.Text(), nullable=False),
        sa.Column("share", sa.Double(), nullable=False),
        sa.Column("coherence", sa.Double()),
        sa.Column("words", sa.JSON(), nullable=False),
        sa.Column("peaks", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(["model_id"], ["models.id"], name="topics_model_id_fkey", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("model_id", "topic_id", name="topics_pkey"),
    )

    if op.get_bind().dialect.name == "postgresql":
        # Compressing chunks costs more time than a checkpoint has.
        op.execute("ALTER TABLE chunks ALTER COLUMN data SET STORAGE EXTERNAL")
        # The default, pglz, slows the upload of long texts. Not every server is built with lz4.
        has_lz4 = "SELECT 'lz4' = ANY(enumvals) FROM pg_settings WHERE name = 'default_toast_compression'"
        if op.get_bind().exec_driver_sql(has_lz4).scalar():
            op.execute("ALTER TABLE documents ALTER COLUMN text SET COMPRESSION lz4")
