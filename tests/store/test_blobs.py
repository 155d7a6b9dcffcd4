import io
import random

import pytest

from app.store import blobs, corpora, sweeping
from app.store.errors import ConflictError
from nptot_core.errors import NotFoundError
from tests.support.jobs import store_blob
from tests.support.rows import count, set_all


@pytest.fixture(autouse=True)
def _small_chunks(monkeypatch):
    monkeypatch.setattr(blobs, "CHUNK_BYTES", 100)


def test_a_blob_reads_as_the_file_that_was_written(db):
    rng = random.Random(0)
    for size in (0, 1, 99, 100, 101, 200, 1234):
        content = rng.randbytes(size)
        writer, source = blobs.BlobWriter(db), io.BytesIO(content)
        while piece := source.read(rng.randint(1, 350)):
            writer.write(piece)
        assert b"".join(blobs.iter_blob(db, writer.finish())) == content
        with blobs.open_blob(db, writer.id) as file:
            for _ in range(5):
                back, length = rng.randint(0, size), rng.randint(0, 300)
                file.seek(-back, io.SEEK_END)
                assert file.read(length) == content[size - back :][:length]


def test_the_sweeper_clears_only_what_nothing_needs(db):
    used = store_blob(db, b"u" * 250)
    corpora.create_corpus(db, used, None, {})
    discarded, stalled = blobs.BlobWriter(db), blobs.BlobWriter(db)
    discarded.write(b"d" * 250)
    stalled.write(b"s" * 250)
    discarded.discard()
    sweeping.clear_garbage(db)
    assert (count(db, "blobs"), count(db, "chunks")) == (2, 3 + 2)

    set_all(db, "blobs", expires_at=1)
    sweeping.clear_garbage(db)
    assert (count(db, "blobs"), count(db, "chunks")) == (1, 3)
    assert b"".join(blobs.iter_blob(db, used)) == b"u" * 250
    with pytest.raises(ConflictError, match="send it again"):
        stalled.finish()


def test_a_blob_cleared_under_its_reader_is_an_error_not_a_short_file(db):
    blob = store_blob(db, b"x" * 250)
    with blobs.open_blob(db, blob) as file:
        file.read(10)
        blobs.discard(db, blob)
        sweeping.clear_garbage(db)
        with pytest.raises(NotFoundError):
            file.read()


def test_a_failed_transaction_leaves_nothing(db):
    blob = store_blob(db, b"x")
    with pytest.raises(ZeroDivisionError), db.write() as connection:
        connection.exec_driver_sql("DELETE FROM chunks")
        raise ZeroDivisionError
    assert b"".join(blobs.iter_blob(db, blob)) == b"x"
