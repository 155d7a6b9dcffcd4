"""Large values, stored in chunks. A blob is written unseen, then made visible by one pointer."""

import io
import uuid
from collections.abc import Iterator
from typing import TYPE_CHECKING, BinaryIO, cast

from sqlalchemy import Connection, insert, select, update

from app.store.database import Database, Now
from app.store.errors import ConflictError
from app.store.tables import blobs, chunks
from nptot_core.errors import NotFoundError

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer, WriteableBuffer

CHUNK_BYTES = 4 * 2**20
_STALLED = "the upload stalled for so long that it was cleared: send it again"
_DELETED = "the data was deleted while it was being read"


class BlobWriter(io.RawIOBase):
    """An unseekable file that holds a database connection only while it stores a chunk.

    Call `finish`, and pass its id to a query that points at the blob. Call `discard` after a failure;
    if the process dies instead, the sweeper clears the chunks.
    """

    def __init__(self, db: Database) -> None:
        self.id = uuid.uuid4().hex
        self.size = 0
        self._db = db
        self._pending = bytearray()

    def writable(self) -> bool:
        return True

    def write(self, data: "ReadableBuffer") -> int:
        view = memoryview(data).cast("B")
        for offset in range(0, len(view), CHUNK_BYTES):
            piece = view[offset : offset + CHUNK_BYTES]
            self._pending += piece
            self.size += len(piece)
            if len(self._pending) > CHUNK_BYTES:
                self._store(CHUNK_BYTES)
        return len(view)

    def finish(self) -> str:
        self._store(len(self._pending))
        return self.id

    def discard(self) -> None:
        """Let the sweeper have the chunks now. Harmless once something points at the blob."""
        self._pending.clear()
        discard(self._db, self.id)

    def _store(self, length: int) -> None:
        start = self.size - len(self._pending)
        state = {"size": start + length, "expires_at": Now() + self._db.settings.orphan_seconds}
        with self._db.write(serial=False) as connection:
            if start == 0:
                connection.execute(insert(blobs).values(id=self.id, **state))
            elif not connection.execute(update(blobs).where(blobs.c.id == self.id).values(state)).rowcount:
                raise ConflictError(_STALLED)
            data = memoryview(self._pending)[:length].tobytes()
            connection.execute(insert(chunks), {"blob_id": self.id, "start": start, "data": data})
        del self._pending[:length]


class _BlobReader(io.RawIOBase):
    def __init__(self, db: Database, blob_id: str) -> None:
        self._db = db
        self._id = blob_id
        self._size = size_of(db, blob_id)
        self._position = 0
        self._chunk_start = 0
        self._chunk = memoryview(b"")

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        position = offset + (0, self._position, self._size)[whence]
        if position < 0:
            raise OSError("seek before the start of the file")
        self._position = position
        return position

    def readinto(self, buffer: "WriteableBuffer") -> int:
        if self._position >= self._size:
            return 0
        if not 0 <= self._position - self._chunk_start < len(self._chunk):
            self._fetch()
        target = memoryview(buffer).cast("B")
        piece = self._chunk[self._position - self._chunk_start :][: len(target)]
        target[: len(piece)] = piece
        self._position += len(piece)
        return len(piece)

    def _fetch(self) -> None:
        query = (
            select(chunks.c.start, chunks.c.data)
            .where(chunks.c.blob_id == self._id, chunks.c.start <= self._position)
            .order_by(chunks.c.start.desc())
            .limit(1)
            .execution_options(binary=True)
        )
        with self._db.read() as connection:
            row = connection.execute(query).first()
        if row is None or row.start + len(row.data) <= self._position:
            raise NotFoundError(_DELETED)
        self._chunk_start, self._chunk = row.start, memoryview(row.data)


def open_blob(db: Database, blob_id: str) -> BinaryIO:
    """A seekable file that keeps one chunk in memory."""
    return cast(BinaryIO, io.BufferedReader(_BlobReader(db, blob_id)))


def iter_blob(db: Database, blob_id: str) -> Iterator[bytes]:
    with open_blob(db, blob_id) as file:
        while piece := file.read(CHUNK_BYTES):
            yield piece


def size_of(db: Database, blob_id: str) -> int:
    with db.read() as connection:
        size: int | None = connection.scalar(select(blobs.c.size).where(blobs.c.id == blob_id))
    if size is None:
        raise NotFoundError(_DELETED)
    return size


def discard(db: Database, blob_id: str) -> None:
    with db.write(serial=False) as connection:
        connection.execute(update(blobs).where(blobs.c.id == blob_id).values(expires_at=0))


def adopt(connection: Connection, blob_id: str) -> str:
    """From this commit on, the blob lives only as long as something points at it."""
    if not connection.execute(update(blobs).where(blobs.c.id == blob_id).values(expires_at=0)).rowcount:
        raise ConflictError(_STALLED)
    return blob_id
