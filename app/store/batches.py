"""Storing an upload's rows. They are written unseen, and join the corpus in one fenced transaction."""

import hashlib
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import Connection, Table, exc, func, insert, select, update

from app.store import blobs, leases, pieces
from app.store.corpora import StoredCorpus
from app.store.counters import Numbers, packed
from app.store.database import Database, to_json
from app.store.documents import count_skipped
from app.store.errors import LeaseLostError
from app.store.leases import Lease
from app.store.pieces import Piece
from app.store.tables import batches, corpora, counters, documents, pool_rows, skipped_rows, storable
from nptot_core.reading import Document, Skipped

_ROWS_A_WRITE = 10_000
_CHARACTERS_A_WRITE = 4_000_000
_Content = tuple[str | None, str | None, str | None]  # text, and tokens and metadata as JSON


@dataclass(frozen=True)
class Growth:
    """What a corpus becomes with an upload. `merged` are the pieces that the upload's blob holds too."""

    summary: dict[str, Any]
    tally: dict[str, Any]
    name: str | None = None
    merged: list[Piece] = field(default_factory=list)


class BatchWriter:
    """One attempt at one upload. If it is never committed, the sweeper clears what it wrote."""

    def __init__(self, db: Database, lease: Lease, corpus: StoredCorpus) -> None:
        self._db = db
        self._lease = lease
        self._corpus = corpus
        self._first_document: int = corpus.summary.get("n_documents", 0)
        self._pending: dict[Table, list[tuple[Any, ...]]] = defaultdict(list)
        self._n_pending = self._characters = 0
        self._skipped_digest = hashlib.sha256()
        self._n_pool_rows = 0
        self.n_added = 0  # rows, which under `pool_by` are more than the documents
        self.n_documents = 0
        self.n_unchanged = 0
        self.n_skipped = 0
        with db.write() as connection:
            leases.require_held(connection, lease)
            self._first_skipped = count_skipped(connection, corpus.id)
            self._id: int = connection.execute(
                insert(batches)
                .values(
                    corpus_id=corpus.id,
                    job_id=lease.job_id,
                    token=lease.token,
                    first_document=self._first_document,
                    first_skipped=self._first_skipped,
                    n_documents=0,
                    n_skipped=0,
                )
                .returning(batches.c.id)
            ).scalar_one()

    def add_document(self, document: Document) -> None:
        start, end = (document.start, document.end) if document.start == document.start else (None, None)
        content = _content(document)
        self._add_document(document.id, start, end, content, document.parent)
        self.n_added += 1

    def add_pool(self, pool_id: str, start: float, end: float) -> int:
        """Returns its position."""
        return self._add_document(pool_id, start, end, (None, None, None), None)

    def _add_document(
        self, name: str, start: float | None, end: float | None, content: _Content, parent: str | None
    ) -> int:
        position = self._first_document + self.n_documents
        self.n_documents += 1
        self._add(documents, (self._id, position, name, start, end, *content, parent), _length(content))
        return position

    def add_to_pool(self, position: int, row: Document) -> None:
        content = _content(row)
        place = (self._id, self._n_pool_rows, self._corpus.number, position)
        self._n_pool_rows += 1
        self.n_added += 1
        self._add(pool_rows, (*place, row.id, row.start, *content), _length(content))

    def add_skipped(self, skipped: Skipped) -> None:
        row = (skipped.row, skipped.code, storable(skipped.reason), skipped.id and storable(skipped.id))
        position = self._first_skipped + self.n_skipped
        self._skipped_digest.update(repr(row).encode())
        self.n_skipped += 1
        self._add(skipped_rows, (self._id, position, *row), len(skipped.reason))

    def add_to_counters(self, keys: Numbers, increments: Numbers) -> None:
        """Once for a batch."""
        for bucket, entries in packed(keys, increments):
            self._add(counters, (self._id, bucket, self._corpus.number, entries), len(entries))

    def _add(self, table: Table, row: tuple[Any, ...], characters: int) -> None:
        self._pending[table].append(row)
        self._n_pending += 1
        self._characters += characters
        if self._characters > _CHARACTERS_A_WRITE or self._n_pending >= _ROWS_A_WRITE:
            self.flush()

    def flush(self) -> None:
        counts = {
            "n_documents": self.n_documents,
            "n_skipped": self.n_skipped,
            "n_pool_rows": self._n_pool_rows,
        }
        alive = update(batches).where(batches.c.id == self._id, batches.c.corpus_id.is_not(None))
        with self._db.write(serial=False) as connection:
            if not connection.execute(alive.values(counts)).rowcount:
                raise LeaseLostError
            for table, rows in self._pending.items():
                _insert_rows(connection, table, rows)
        self._pending.clear()
        self._n_pending = self._characters = 0

    def commit(self, blob_id: str, growth: Growth) -> None:
        """Follows the last `flush`. `blob_id` holds the rows that were added."""
        corpus, version = self._corpus, self._corpus.version + 1
        columns = {"name": func.coalesce(corpora.c.name, growth.name), "tally": growth.tally}
        with self._db.write() as connection:
            self._succeed(connection, version)
            if corpus.blob is None:
                columns["blob"] = blobs.adopt(connection, blob_id)
            else:
                pieces.add_piece(connection, corpus.id, pieces.APPENDS, version, blob_id, growth.merged)
            self._reveal(connection, version, growth.summary, **columns)

    def commit_nothing_added(self) -> None:
        with self._db.write() as connection:
            self._succeed(connection, self._corpus.version)
            if self.n_skipped and not self._was_reported(connection):
                self._reveal(connection, self._corpus.version, self._corpus.summary)

    def commit_counters(self, tally: dict[str, Any]) -> None:
        """For a corpus that was stored without any. The job goes on."""
        with self._db.write() as connection:
            leases.require_held(connection, self._lease)
            self._reveal(connection, self._corpus.version, self._corpus.summary, tally=tally)

    def _succeed(self, connection: Connection, version: int) -> None:
        result = {"n_added": self.n_added, "n_unchanged": self.n_unchanged, "n_skipped": self.n_skipped}
        leases.succeed(
            connection, self._lease, {"n_documents": self.n_documents}, result | {"version": version}
        )

    def _reveal(self, connection: Connection, version: int, summary: dict[str, Any], **columns: Any) -> None:
        batch = {"version": version, "skipped_digest": self._skipped_digest.hexdigest()}
        connection.execute(update(batches).where(batches.c.id == self._id).values(batch))
        summary = summary | {"n_skipped": self._first_skipped + self.n_skipped}
        connection.execute(
            update(corpora)
            .where(corpora.c.id == self._corpus.id)
            .values(version=version, summary=summary, **columns)
        )

    def _was_reported(self, connection: Connection) -> bool:
        """Sending a file again must not list its skipped rows again."""
        same = select(batches.c.id).where(
            batches.c.corpus_id == self._corpus.id,
            batches.c.skipped_digest == self._skipped_digest.hexdigest(),
        )
        return connection.scalar(same.limit(1)) is not None


def _content(row: Document) -> _Content:
    tokens = None if row.tokens is None else to_json(row.tokens)
    return row.text, tokens, to_json(row.metadata) if row.metadata else None


def _length(content: _Content) -> int:
    return len(content[0] or "") + len(content[1] or "") + len(content[2] or "")


def record_detected(db: Database, lease: Lease, detected: dict[str, Any]) -> None:
    """What was known of a refused file, from which a user can correct the options."""
    with db.write() as connection:
        leases.require_held(connection, lease)
        unread = update(corpora).where(corpora.c.id == lease.corpus_id, corpora.c.blob.is_(None))
        connection.execute(unread.values(summary={"detected": detected}))


def _insert_rows(connection: Connection, table: Table, rows: list[tuple[Any, ...]]) -> None:
    """Straight to the driver, which is several times quicker than SQLAlchemy's handling of each value."""
    columns = ", ".join(f'"{column.name}"' for column in table.c)
    if connection.dialect.name == "sqlite":
        marks = ", ".join("?" * len(table.c))
        connection.exec_driver_sql(f"INSERT INTO {table.name} ({columns}) VALUES ({marks})", rows)
        return
    statement = f"COPY {table.name} ({columns}) FROM STDIN"
    driver: Any = connection.connection.driver_connection
    psycopg: Any = connection.dialect.loaded_dbapi
    try:
        with driver.cursor() as cursor, cursor.copy(statement) as copy:
            for row in rows:
                copy.write_row(row)
    except psycopg.Error as error:
        raise exc.DBAPIError.instance(statement, None, error, psycopg.Error) from error
