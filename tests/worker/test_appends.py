"""Appends in the service: they give what one upload gives, and cost what they add."""

import pytest

from app.store import blobs, corpora, documents, fits, jobs, leases, models, pieces, sweeping
from nptot_core.corpus import Corpus
from nptot_core.settings import FitSettings
from tests.support.feeds import ARRIVALS, facts, once_each, posts
from tests.support.jobs import json_lines, queue_upload, run_queued, store_blob
from tests.support.rows import count
from tests.support.samples import records
from worker.corpora import read_pinned_corpus

POOLING = {"pool_by": "author", "timezone": "Europe/Berlin"}


@pytest.fixture(autouse=True)
def _early_merges(monkeypatch):
    monkeypatch.setattr(pieces, "_MERGED_AT_ONCE", 3)


def upload(db, rows, name="feed", **options):
    run_queued(db, queue_upload(db, json_lines(rows), name, **options))
    return corpora.get_corpus(db, name)


def append(db, rows):
    submission = corpora.append_to_corpus(db, "feed", store_blob(db, json_lines(rows)))
    run_queued(db, submission)
    return jobs.get_job(db, submission.job_id)


def queue_fit(db):
    return fits.create_model(db, "feed", None, FitSettings(sweeps=6))


def seen_by(db, fit):
    return read_pinned_corpus(db, leases.claim(db, fit.job_id, "test"))


def listed(db, corpus):
    return documents.list_documents(db, corpus.id, 1000).items


@pytest.mark.parametrize(("seed", "arrival"), list(enumerate(ARRIVALS)))
def test_appends_to_pools_give_what_one_upload_gives(db, arrival, seed):
    uploads = arrival(posts(seed, ids=seed % 2), seed)
    first = upload(db, uploads[0], **POOLING)
    at_first = listed(db, first)
    results = [append(db, rows).result for rows in uploads[1:]]
    rows = once_each(uploads)
    assert len(uploads[0]) + sum(result["n_added"] for result in results) == len(rows)

    grown, whole = corpora.get_corpus(db, "feed"), upload(db, rows, "whole", **POOLING)
    expected = Corpus.from_records(rows, **POOLING)
    assert facts(seen_by(db, queue_fit(db))) == facts(expected)
    assert listed(db, grown) == listed(db, whole)
    assert [(each.id, each.text, each.metadata) for each in listed(db, grown)] == list(
        zip(expected.ids, expected.texts, expected.metadata, strict=True)
    )
    for name in ("n_documents", "n_undated", "n_duplicates", "n_tokens", "n_skipped", "time_range"):
        assert grown.summary[name] == whole.summary[name] == getattr(expected, name), name

    assert list(documents.documents_at(db, first.id, range(len(at_first)), 1).values()) == at_first
    assert documents.metadata_between(db, first.id, 0, len(at_first), 1) == [
        each.metadata for each in at_first
    ]
    for corpus in (grown, whole):
        corpora.delete_corpus(db, corpus.id)
    sweeping.clear_garbage(db)
    assert [count(db, table) for table in ("pool_rows", "counters", "pieces", "blobs")] == [0] * 4


def test_an_update_takes_in_pools_that_only_grew(db):
    rows = [
        row | {"author": f"a{n % 50}", "timestamp": f"2020-01-0{n % 5 + 1}"}
        for n, row in enumerate(records())
    ]
    upload(db, rows[:200], pool_by="author")
    fits.create_model(db, "feed", "themes", FitSettings(sweeps=6))
    run_queued(db)
    before = models.load_model(db, models.get_model(db, "themes"))
    append(db, rows)
    fits.create_update(db, "themes")
    run_queued(db)
    after = models.load_model(db, models.get_model(db, "themes"))
    assert (after.corpus_version, after.n_documents) == (2, 50)
    assert after.result.documents.lengths.sum() > 1.8 * before.result.documents.lengths.sum()


def test_a_small_append_neither_reads_nor_writes_the_corpus(db, monkeypatch):
    first = upload(db, records()[:390])
    opened, open_blob = [], blobs.open_blob
    monkeypatch.setattr(
        blobs, "open_blob", lambda db, blob_id: opened.append(blob_id) or open_blob(db, blob_id)
    )
    copy = records()[0] | {"id": "copy"}
    assert append(db, [*records()[385:], copy]).result["n_added"] == 11
    after = corpora.get_corpus(db, "feed")
    assert opened and first.blob not in opened and after.blob == first.blob
    assert (after.summary["n_documents"], after.summary["n_duplicates"]) == (401, 1)
    (piece,) = pieces.list_pieces(db, first.id, pieces.APPENDS, 2)
    assert piece.size < blobs.size_of(db, first.blob) / 5


def test_pieces_are_merged_but_a_pinned_version_stays_as_it_was(db):
    rows = records()[:48]
    corpus, pinned = upload(db, rows[:30]), {}
    for end in range(31, 49):
        append(db, rows[end - 1 : end])
        if end in (32, 38):
            pinned[end] = queue_fit(db)
    sweeping.clear_garbage(db)
    assert [piece.level for piece in pieces.list_pieces(db, corpus.id, pieces.APPENDS, 19)] == [2, 2]
    for end, fit in (pinned | {48: queue_fit(db)}).items():
        seen = seen_by(db, fit)
        assert (facts(seen), seen.sizes) == (facts(Corpus.from_records(rows[:end])), list(range(30, end + 1)))
        models.delete_model(db, fit.resource_id)
    append(db, records()[48:49])
    sweeping.clear_garbage(db)
    assert (count(db, "pieces"), count(db, "blobs")) == (3, 4)


def test_the_summary_follows_what_appends_bring(db):
    upload(db, [{"id": "a", "timestamp": None, "text": "the wheat and the rail of the north is in it"}])
    german = "der Weizen und die Bahn sind nicht mit dem Zug auf den Markt gekommen"
    append(db, [{"id": f"g{n}", "timestamp": "25.03.2021", "text": german} for n in range(9)])
    append(db, [{"id": "late", "timestamp": "01.04.2021", "text": "Weizen"}])
    summary = corpora.get_corpus(db, "feed").summary
    assert summary["time_range"]["last"][:10] == "2021-04-01" and "de" in summary["detected"]["languages"]


def test_limits_and_dimensions_hold_across_appends(db):
    db.settings = db.settings.model_copy(update={"max_vocabulary": 4})
    upload(db, [{"id": "a", "text": "wheat rail comet " * 50, "vector": [1, 2]}])
    assert append(db, [{"id": "b", "text": "wheat rail bank"}]).status == "succeeded"
    assert "max_vocabulary" in append(db, [{"id": "c", "text": "flood"}]).error
    assert "the corpus's have 2" in append(db, [{"id": "c", "text": "rail", "vector": [1, 2, 3]}]).error
    assert append(db, [{"id": "c", "text": "rail"}]).result["n_added"] == 1
