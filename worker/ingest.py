"""Reading an upload into a new corpus, or onto the end of an existing one."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any, cast

from app.store import blobs, corpora, pieces
from app.store.batches import BatchWriter, Growth, record_detected
from app.store.corpora import StoredCorpus
from app.store.segments import read_corpus, read_pieces
from app.store.submissions import check_name
from nptot_core.corpus import UNCHANGED, Corpus, SegmentBuilder
from nptot_core.corpus.corpus import check_vocabulary, describe_layout
from nptot_core.corpus.joining import join, with_axis_of
from nptot_core.corpus.pools import Pool, pooled
from nptot_core.corpus.segment import Segment
from nptot_core.corpus.segment_file import write_segment
from nptot_core.errors import InputError
from nptot_core.reading import Document, Layout, ReadOptions, open_documents, stored_options
from nptot_core.settings import validated
from worker.attempt import Attempt
from worker.ledger import Ledger, Tally

_ROWS_A_REPORT = 64
# The whole corpus is read only when it has grown this much, so the cost stays in proportion to the appends.
_GROWTH_BEFORE_A_SURVEY = 1.25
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
    is_append = lease.kind == "append"
    if is_append and stored.tally is None:
        stored = _open_ledger(attempt, stored)
    ledger, batch = Ledger(db, stored), BatchWriter(db, lease, stored)
    options = validated(ReadOptions, stored_options(stored.options | lease.options))
    limits = db.settings.limits
    with (
        _spooled(attempt) as path,
        open_documents(path, options, limits, _layout(stored) if is_append else None) as reading,
    ):
        first_options = validated(ReadOptions, stored_options(stored.options))
        builder = SegmentBuilder(reading.layout, first_options, ledger if is_append else None, limits)
        positions: dict[str, int] = {}
        for count, row in enumerate(reading):
            verdict = builder.add(row)
            if verdict is None:
                batch.add_document(cast(Document, row))
            elif isinstance(verdict, Pool):
                if verdict.id not in positions:
                    known = ledger.position_of(verdict.id)
                    positions[verdict.id] = batch.add_pool(*verdict) if known is None else known
                batch.add_to_pool(positions[verdict.id], cast(Document, row))
            elif verdict.code == UNCHANGED:
                batch.n_unchanged += 1
            else:
                batch.add_skipped(verdict)
            if count % _ROWS_A_REPORT == 0:
                attempt.report("reading", fraction=0.95 * reading.fraction, n_documents=batch.n_documents)
    attempt.report("saving", fraction=0.95, n_documents=batch.n_documents)
    rows = builder.finish(reading.layout, reading.warnings)
    if not is_append:
        _store_first(attempt, batch, ledger, rows, check_name(reading.name) if stored.name is None else None)
    elif rows.ids:
        _store_append(attempt, batch, ledger, rows, stored)
    else:
        batch.flush()
        attempt.persist(batch.commit_nothing_added)


def _store_first(
    attempt: Attempt, batch: BatchWriter, ledger: Ledger, rows: Segment, name: str | None
) -> None:
    corpus = Corpus.from_segments([rows])
    tally = _surveyed(_count(batch, ledger, rows, corpus), corpus)
    summary = _summary(tally, corpus.layout, corpus.languages, list(map(asdict, rows.warnings)))
    growth = Growth(summary, asdict(tally), name)
    attempt.persist(lambda: attempt.store(corpus.save, lambda blob_id: batch.commit(blob_id, growth)))


def _store_append(
    attempt: Attempt, batch: BatchWriter, ledger: Ledger, rows: Segment, stored: StoredCorpus
) -> None:
    db, limits = attempt.db, attempt.db.settings.limits
    tally = _count(batch, ledger, rows, pooled(rows))
    series = pieces.list_pieces(db, stored.id, pieces.APPENDS, stored.version)
    layout, languages = _layout(stored), stored.summary["detected"]["languages"]
    if tally.periods and not ledger.tally.periods:
        layout = with_axis_of(layout, rows.layout)
    if (
        tally.n_tokens > _GROWTH_BEFORE_A_SURVEY * tally.surveyed_tokens
        or tally.most_words > limits.max_vocabulary
    ):
        corpus = read_corpus(db, corpora.require_read(stored), [*read_pieces(db, series), rows])
        check_vocabulary(corpus, limits)
        tally, languages = _surveyed(tally, corpus), corpus.languages
    warnings = stored.summary["warnings"]
    warnings = warnings + [notice for notice in map(asdict, rows.warnings) if notice not in warnings]

    merged = pieces.due_for_merging(series)
    save = partial(write_segment, segment=join([*read_pieces(db, merged), rows]))
    growth = Growth(_summary(tally, layout, languages, warnings), asdict(tally), merged=merged)
    attempt.persist(lambda: attempt.store(save, lambda blob_id: batch.commit(blob_id, growth)))


def _open_ledger(attempt: Attempt, stored: StoredCorpus) -> StoredCorpus:
    """A corpus that was stored before there were ledgers is read whole, this once."""
    db = attempt.db
    corpus = read_corpus(db, corpora.require_read(stored), [])
    batch = BatchWriter(db, attempt.lease, stored)
    batch.commit_counters(asdict(_surveyed(_count(batch, Ledger(db, stored), corpus.rows, corpus), corpus)))
    return corpora.get_corpus(db, stored.id)


def _count(batch: BatchWriter, ledger: Ledger, rows: Segment, documents: Segment) -> Tally:
    """Ends the batch with what its rows add to the counters."""
    tally, keys, increments = ledger.after(rows, documents)
    batch.add_to_counters(keys, increments)
    batch.flush()
    return tally


def _surveyed(tally: Tally, corpus: Corpus) -> Tally:
    return replace(tally, most_words=len(corpus.words), surveyed_tokens=corpus.n_tokens)


def _layout(stored: StoredCorpus) -> Layout:
    detected = stored.summary["detected"]
    return Layout.model_validate({name: detected[name] for name in Layout.model_fields if name in detected})


def _summary(tally: Tally, layout: Layout, languages: list[str], warnings: list[Any]) -> dict[str, Any]:
    return tally.summary(layout.axis) | {"detected": describe_layout(layout, languages), "warnings": warnings}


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
