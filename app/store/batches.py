"""Storing an upload's rows. They are written unseen, and join the corpus in one fenced transaction."""

import hashlib
from array import array
from typing import Any

import numpy as np
from sqlalchemy import Connection, Table, exc, func, insert, select, update

from app.store import blobs, leases
from app.store.corpora import StoredCorpus
from app.store.database import Database, to_json
from app.store.documents import count_skipped, hash_id
from app.store.errors import LeaseLostError
from app.store.leases import Lease
from app.store.tables import batches, corpora, documents, skipped_rows, storable
from nptot_core.reading import Document, Skipped

_ROWS_A_WRITE = 10_000
_CHARACTERS_A_WRITE = 4_000_000


class BatchWriter:
    """One attempt at one upload. If it is never committed, the sweeper clears what it wrote."""

    def __init__(self, db: Database, lease: Lease, corpus: StoredCorpus) -> None:
        self._db = db
        self._lease = lease
        self._corpus = corpus
        self._first_document: int = corpus.summary.get("n_documents", 0)
        self._documents: list[tuple[Any, ...]] = []
        self._skipped: list[tuple[Any, ...]] = []
        self._characters = 0
        self._id_hashes = array("I")
        self._skipped_digest = hashlib.sha256()
        self.n_documents = 0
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
        tokens = None if document.tokens is None else to_json(document.tokens)
        metadata = to_json(document.metadata) if document.metadata else None
        position = self._first_document + self.n_documents
        self._documents.append(
            (self._id, position, document.id, start, end, document.text, tokens, metadata, document.parent)
        )
        self._id_hashes.append(hash_id(document.id))
        self.n_documents += 1
        self._grown(len(document.text or "") + len(tokens or "") + len(metadata or ""))

    def add_skipped(self, skipped: Skipped) -> None:
        row = (skipped.row, skipped.code, storable(skipped.reason), skipped.id and storable(skipped.id))
        self._skipped.append((self._id, self._first_skipped + self.n_skipped, *row))
        self._skipped_digest.update(repr(row).encode())
        self.n_skipped += 1
        self._grown(len(skipped.reason))

    def _grown(self, characters: int) -> None:
        self._characters += characters
        if (
            self._characters > _CHARACTERS_A_WRITE
            or len(self._documents) + len(self._skipped) >= _ROWS_A_WRITE
        ):
            self.flush()

    def flush(self) -> None:
        counts = {"n_documents": self.n_documents, "n_skipped": self.n_skipped}
        alive = update(batches).where(batches.c.id == self._id, batches.c.corpus_id.is_not(None))
        with self._db.write(serial=False) as connection:
            if not connection.execute(alive.values(counts)).rowcount:
                raise LeaseLostError
            _insert_rows(connection, documents, self._documents)
            _insert_rows(connection, skipped_rows, self._skipped)
        self._documents, self._skipped, self._characters = [], [], 0

    def commit(
        self, blob_id: str | None, summary: dict[str, Any], name: str | None, n_unchanged: int
    ) -> None:
        """Follows the last `flush`. `blob_id` is the new corpus, or None if nothing was added."""
        corpus = self._corpus
        version = corpus.version + (blob_id is not None)
        result = {"n_added": self.n_documents, "n_unchanged": n_unchanged, "n_skipped": self.n_skipped}
        digest = self._skipped_digest.hexdigest()
        with self._db.write() as connection:
            leases.succeed(
                connection, self._lease, {"n_documents": self.n_documents}, result | {"version": version}
            )
            if blob_id is None and (self.n_skipped == 0 or self._was_reported(connection, digest)):
                return
            hashes = np.asarray(self._id_hashes, dtype="<u4").tobytes()
            connection.execute(
                update(batches)
                .where(batches.c.id == self._id)
                .values(version=version, skipped_digest=digest, id_hashes=hashes)
            )
            connection.execute(
                update(corpora)
                .where(corpora.c.id == corpus.id)
                .values(
                    name=func.coalesce(corpora.c.name, name),
                    version=version,
                    summary=summary | {"n_skipped": self._first_skipped + self.n_skipped},
                    blob=corpus.blob if blob_id is None else blobs.adopt(connection, blob_id),
                )
            )

    def _was_reported(self, connection: Connection, digest: str) -> bool:
        """Sending a file again must not list its skipped rows again."""
        same = select(batches.c.id).where(
            batches.c.corpus_id == self._corpus.id, batches.c.skipped_digest == digest
        )
        return connection.scalar(same.limit(1)) is not None


def record_detected(db: Database, lease: Lease, detected: dict[str, Any]) -> None:
    """What was known of a refused file, from which a user can correct the options."""
    with db.write() as connection:
        leases.require_held(connection, lease)
        unread = update(corpora).where(corpora.c.id == lease.corpus_id, corpora.c.blob.is_(None))
        connection.execute(unread.values(summary={"detected": detected}))


def _insert_rows(connection: Connection, table: Table, rows: list[tuple[Any, ...]]) -> None:
    """Straight to the driver, which is several times quicker than SQLAlchemy's handling of each value."""
    if not rows:
        return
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
