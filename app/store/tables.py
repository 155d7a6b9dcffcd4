"""The tables. Times of day are seconds since 1970 on the database's clock."""

from typing import Any

from sqlalchemy import (
    JSON,
    BigInteger,
    Column,
    ColumnElement,
    Dialect,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    TypeDecorator,
    literal,
)

# The newest migration. Naming it here spares an ordinary start the import of Alembic.
REVISION = "0005"


def storable(text: str) -> str:
    """PostgreSQL refuses NUL, and both databases refuse lone surrogates."""
    if not text.isascii():
        text = text.encode(errors="replace").decode()
    return text.replace("\0", "\ufffd")


class UserText(TypeDecorator[str]):
    """Text that may come from a request."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Dialect) -> str | None:
        return None if value is None else storable(value)


metadata = MetaData(
    naming_convention={
        "pk": "%(table_name)s_pkey",
        "fk": "%(table_name)s_%(column_0_name)s_fkey",
        "uq": "%(table_name)s_%(column_0_name)s_key",
        "ix": "%(table_name)s_%(column_0_N_name)s_index",
    }
)
_Json = JSON(none_as_null=True)


def _resource(name: str, *columns: Any) -> Table:
    """A table whose rows have a public id, and a number that orders them for lists."""
    return Table(
        name,
        metadata,
        Column("number", Integer, primary_key=True),
        Column("id", UserText, nullable=False, unique=True),
        Column("created_at", Double, nullable=False),
        *columns,
        sqlite_autoincrement=True,
    )


def _blob(name: str) -> Column[str]:
    return Column(name, Text, ForeignKey("blobs.id"), index=True)


# A blob lives while a row points at it, or until it expires while it is still being written.
blobs = Table(
    "blobs",
    metadata,
    Column("id", Text, primary_key=True),
    Column("size", BigInteger, nullable=False),
    Column("expires_at", Double, nullable=False),
)

# No foreign key: a cascade over gigabytes would hold the write lock. The sweeper deletes them piecemeal.
chunks = Table(
    "chunks",
    metadata,
    Column("blob_id", Text, primary_key=True),
    Column("start", BigInteger, primary_key=True),
    Column("data", LargeBinary, nullable=False),
)

jobs = _resource(
    "jobs",
    Column("kind", Text, nullable=False),
    Column("queue", Text, nullable=False),
    Column("lane", UserText, nullable=False),  # the jobs of one lane run one at a time, in order
    Column("status", UserText, nullable=False),
    Column("corpus_id", UserText),
    Column("model_id", UserText),
    Column("parent_id", UserText, index=True),  # of a further chain: the job of its fit
    Column("options", _Json),
    _blob("input_blob"),  # the upload, or the version of the corpus that a fit has pinned
    _blob("previous_blob"),
    _blob("checkpoint_blob"),
    Column("checkpoint_sweep", Integer),
    Column("token", Integer, nullable=False),  # the fence: each claim raises it
    Column("worker", Text),
    Column("lease_until", Double),
    Column("attempts", Integer, nullable=False),
    Column("crashes", Integer, nullable=False),
    Column("progress", _Json),
    Column("result", _Json),
    Column("error", UserText),
    Column("error_code", Text),
    Column("started_at", Double),
    Column("finished_at", Double),
    Index(None, "status", "lane"),
)

corpora = _resource(
    "corpora",
    Column("name", UserText, index=True),
    Column("job_id", Text, ForeignKey("jobs.id"), nullable=False, index=True),
    Column("version", Integer, nullable=False),
    Column("summary", _Json, nullable=False),
    Column("tally", _Json),  # totals that an append adds to; none while the corpus has no counters
    _blob("blob"),  # the first upload
)

pieces = Table(
    "pieces",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("corpus_id", UserText, ForeignKey("corpora.id", ondelete="CASCADE"), nullable=False, index=True),
    Column("kind", Text, nullable=False),
    Column("version", Integer, nullable=False),  # the first version of the corpus that it belongs to
    Column("level", Integer, nullable=False),
    Column("merged_at", Integer),  # the version from which a larger piece holds its content
    _blob("blob"),
    sqlite_autoincrement=True,
)

# The rows that one attempt at an upload wrote. They belong to the corpus once `version` is set.
batches = Table(
    "batches",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("corpus_id", UserText, ForeignKey("corpora.id", ondelete="SET NULL"), index=True),
    Column("job_id", Text, nullable=False),
    Column("token", Integer, nullable=False),
    Column("version", Integer),
    Column("first_document", BigInteger, nullable=False),
    Column("n_documents", BigInteger, nullable=False),
    Column("first_skipped", BigInteger, nullable=False),
    Column("n_skipped", BigInteger, nullable=False),
    Column("skipped_digest", Text),
    Column("n_pool_rows", BigInteger, nullable=False, server_default="0"),
    sqlite_autoincrement=True,
)

documents = Table(
    "documents",
    metadata,
    Column("batch_id", Integer, primary_key=True),
    Column("position", BigInteger, primary_key=True),
    Column("id", Text, nullable=False),
    Column("time_start", Double),
    Column("time_end", Double),
    Column("text", Text),
    Column("tokens", _Json),
    Column("metadata", _Json),
    Column("parent", Text),
)

# A pool's row in `documents` has only its id and day. Its text is joined from these, as of any version.
pool_rows = Table(
    "pool_rows",
    metadata,
    Column("batch_id", Integer, primary_key=True),
    Column("position", BigInteger, primary_key=True),  # within the batch
    Column("corpus_number", Integer, nullable=False),
    Column("document", BigInteger, nullable=False),  # the pool's position in the corpus
    Column("id", Text, nullable=False),
    Column("time_start", Double, nullable=False),
    Column("text", Text),
    Column("tokens", _Json),
    Column("metadata", _Json),
    Index(None, "corpus_number", "document"),
)

COUNTER_BUCKETS = 1024
counters = Table(
    "counters",
    metadata,
    Column("batch_id", Integer, primary_key=True),
    Column("position", Integer, primary_key=True),  # the bucket: its keys modulo COUNTER_BUCKETS
    Column("corpus_number", Integer, nullable=False),
    Column("entries", LargeBinary, nullable=False),  # pairs of a key and an increment, little-endian uint64
    Index(None, "corpus_number", "position"),
)

skipped_rows = Table(
    "skipped_rows",
    metadata,
    Column("batch_id", Integer, primary_key=True),
    Column("position", BigInteger, primary_key=True),
    Column("row_number", BigInteger, nullable=False),
    Column("code", Text, nullable=False),
    Column("reason", Text, nullable=False),
    Column("id", Text),
)

comparisons = _resource(
    "comparisons",
    Column("name", UserText, index=True),
    Column("corpus_id", UserText, ForeignKey("corpora.id", ondelete="SET NULL")),
    Column("corpus_version", Integer, nullable=False),
)

models = _resource(
    "models",
    Column("name", UserText, index=True),
    Column("job_id", Text, ForeignKey("jobs.id"), index=True),  # none for an imported model
    Column("corpus_id", UserText, ForeignKey("corpora.id", ondelete="SET NULL"), index=True),
    Column("corpus_version", Integer),
    Column("parent_id", Text),
    Column("parent_number", Integer),
    # What users changed, as `result.edits.Edits`. Until a fit finishes, those of a parent that was deleted.
    Column("edits", _Json),
    Column("keep", Integer),  # how many models of its name are to remain once it has finished
    Column("comparison_id", UserText, ForeignKey("comparisons.id", ondelete="SET NULL"), index=True),
    Column("settings", _Json, nullable=False),
    Column("summary", _Json, nullable=False),
    Column("revision", Integer, nullable=False),  # raised by each edit, so that caches notice
    Column("next_topic_id", Integer),  # above every id that its name has used, in deleted models too
    Column("next_event_id", Integer),  # likewise
    Column("finished_at", Double),
    _blob("blob"),
)


def _model_id() -> Column[str]:
    return Column("model_id", UserText, ForeignKey("models.id", ondelete="CASCADE"), primary_key=True)


topics = Table(
    "topics",
    metadata,
    _model_id(),
    Column("topic_id", Integer, primary_key=True),
    Column("label", UserText, nullable=False),  # follows `models.edits`, for those who query with SQL
    Column("automatic_label", UserText, nullable=False),
    Column("share", Double, nullable=False),
    Column("coherence", Double),
    Column("words", _Json, nullable=False),
    Column("peaks", _Json, nullable=False),
)

time_components = Table(
    "time_components",
    metadata,
    _model_id(),
    Column("component_id", Integer, primary_key=True),
    Column("mean", Text, nullable=False),
    Column("sd", Double, nullable=False),
    Column("unit", Text),
    Column("weight", Double, nullable=False),
    Column("topics", _Json, nullable=False),
)

idempotency_keys = Table(
    "idempotency_keys",
    metadata,
    Column("key", Text, primary_key=True),  # a digest, so that a key of any length fits the index
    Column("fingerprint", Text, nullable=False),
    Column("submission", _Json, nullable=False),
    Column("created_at", Double, nullable=False, index=True),
)

BLOB_POINTERS = [
    key.parent for table in metadata.tables.values() for key in table.foreign_keys if key.references(blobs)
]

# The tables of a batch's rows, each with the first `position` that the batch uses and how many follow.
BATCH_ROWS: list[tuple[Table, ColumnElement[int], ColumnElement[int]]] = [
    (documents, batches.c.first_document, batches.c.n_documents),
    (skipped_rows, batches.c.first_skipped, batches.c.n_skipped),
    (pool_rows, literal(0), batches.c.n_pool_rows),
    (counters, literal(0), literal(COUNTER_BUCKETS)),
]
