"""Reading an upload into a new corpus, or onto the end of an existing one."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any, cast

from app.store import blobs, corpora
from app.store.batches import BatchWriter, record_detected
from app.store.submissions import check_name
from nptot_core.corpus import UNCHANGED, Corpus, CorpusBuilder
from nptot_core.errors import InputError
from nptot_core.reading import Document, ReadOptions, open_documents
from nptot_core.settings import validated
from worker.attempt import Attempt

_ROWS_A_REPORT = 64
_OPEN_FILES = Path("/proc/self/fd")


def run_ingest(attempt: Attempt) -> None:
    try:
        _ingest(attempt)
    except InputError as error:
        if detected := getattr(error, "detected", None):
            record_detected(attempt.db, attempt.lease, detected)
        raise


def _ingest(attempt: Attempt) -> None:
    db, lease = attempt.db, attempt.lease
    attempt.report("reading", fraction=0.0)
    stored = corpora.get_corpus(db, lease.corpus_id)
    base = None
    if lease.kind == "append":
        with blobs.open_blob(db, corpora.require_read(stored)) as file:
            base = Corpus.open(file)
    options = validated(ReadOptions, stored.options | lease.options)
    limits = db.settings.limits
    batch = BatchWriter(db, lease, stored)
    n_unchanged = 0
    with (
        _spooled(attempt) as path,
        open_documents(path, options, limits, base.layout if base else None) as reading,
    ):
        builder = CorpusBuilder(reading.layout, options, base, limits)
        for count, item in enumerate(reading):
            verdict = builder.add(item)
            if verdict is None:
                batch.add_document(cast(Document, item))
            elif verdict.code == UNCHANGED:
                n_unchanged += 1
            else:
                batch.add_skipped(verdict)
            if count % _ROWS_A_REPORT == 0:
                attempt.report("reading", fraction=0.95 * reading.fraction, n_documents=batch.n_documents)
    batch.flush()
    attempt.report("saving", fraction=0.95, n_documents=batch.n_documents)
    if base is not None and batch.n_documents == 0:
        attempt.persist(lambda: batch.commit(None, stored.summary, None, n_unchanged))
        return
    corpus = builder.finish(reading.layout, reading.warnings)
    name = check_name(reading.name) if base is None and stored.name is None else None

    def commit(blob_id: str) -> None:
        batch.commit(blob_id, _summary(corpus), name, n_unchanged)

    attempt.persist(lambda: attempt.store(corpus.save, commit))


@contextmanager
def _spooled(attempt: Attempt) -> Iterator[Path]:
    """The upload on this worker's disk. On Linux the file is nameless, so kill -9 leaves nothing."""
    nameless = _OPEN_FILES.is_dir()
    with tempfile.TemporaryFile() if nameless else tempfile.NamedTemporaryFile() as file:
        for piece in blobs.iter_blob(attempt.db, attempt.lease.input_blob):
            file.write(piece)
            attempt.report("reading")
        file.flush()
        yield _OPEN_FILES / str(file.fileno()) if nameless else Path(file.name)


def _summary(corpus: Corpus) -> dict[str, Any]:
    return {
        "n_documents": corpus.n_documents,
        "n_undated": corpus.n_undated,
        "n_duplicates": corpus.n_duplicates,
        "n_tokens": corpus.n_tokens,
        "time_range": corpus.time_range,
        "detected": corpus.detected,
        "warnings": [asdict(warning) for warning in corpus.warnings],
    }
