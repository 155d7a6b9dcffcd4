"""Uploads and appends, through the worker's code, on both databases."""

import itertools
import json

import pytest
from sqlalchemy import event

from app.store import batches, corpora, documents, jobs, sweeping
from app.store.errors import ConflictError
from tests.support.jobs import json_lines, queue_upload, run_queued, store_blob
from tests.support.rows import count
from tests.support.samples import records


@pytest.fixture(autouse=True)
def _small_writes(monkeypatch):
    monkeypatch.setattr(batches, "_ROWS_A_WRITE", 7)


def upload(db, rows, **options):
    submission = queue_upload(db, json_lines(rows), "sample", **options)
    run_queued(db)
    return corpora.get_corpus(db, submission.resource_id)


def append(db, rows):
    submission = corpora.append_to_corpus(db, "sample", store_blob(db, json_lines(rows)))
    run_queued(db)
    return jobs.get_job(db, submission.job_id)


def every(listing, db, corpus):
    items, cursor = [], None
    while True:
        page = listing(db, corpus.id, 9, cursor)
        items += page.items
        if (cursor := page.next) is None:
            return items


def test_texts_and_metadata_come_back_as_they_were_sent(db):
    awkward = 'tab\there\nline \\N back\\slash "quoted" 新闻 مرحبا 🙂 \\.'
    rows = [
        {
            "id": "é" * 400,
            "timestamp": "1500-01-02",
            "text": awkward,
            "note": awkward,
            "tags": ["a", {"b": 1.5}],
        },
        {"id": "undated", "timestamp": None, "text": "tariffs and revenue"},
    ]
    corpus = upload(db, rows, id_column="id", text_column="text")
    first, second = every(documents.list_documents, db, corpus)
    assert (first.id, first.text, first.end - first.start) == (rows[0]["id"], awkward, 86400)
    assert first.metadata == {"note": awkward, "tags": ["a", {"b": 1.5}]}
    assert (second.position, second.start, second.end) == (1, None, None)
    assert (corpus.summary["n_documents"], corpus.summary["n_undated"], corpus.version) == (2, 1, 1)


@pytest.mark.parametrize("in_array", [False, True])
def test_values_that_databases_refuse_do_not_fail_an_upload(db, in_array):
    odd = {"count": 10**30, "score": float("nan"), "nul\0": ["\0", "\ud800"]}
    rows = [
        json.dumps(row | odd | {"id": f"\0{row['id']}", "text": "a \0 \udc00 tariff"})
        for row in records()[:3]
    ]
    queue_upload(db, (f"[{','.join(rows)}]" if in_array else "\n".join(rows)).encode(), "sample")
    run_queued(db)
    corpus = corpora.get_corpus(db, "sample")
    assert corpus.status == "succeeded", corpus.error
    stored = every(documents.list_documents, db, corpus)
    assert [float(document.metadata["count"]) for document in stored] == [1e30] * 3


def test_given_tokens_are_kept(db):
    corpus = upload(db, [{"id": "a", "timestamp": "2001", "tokens": ["New York", "the"]}])
    assert documents.documents_at(db, corpus.id, [0])[0].tokens == ["New York", "the"]


def test_documents_keep_their_positions_across_appends(db):
    rows = records()[:50]
    corpus = upload(db, rows[:20])
    assert append(db, rows[10:35]).result == {"n_added": 15, "n_unchanged": 10, "n_skipped": 0, "version": 2}
    append(db, rows[35:])
    stored = every(documents.list_documents, db, corpus)
    assert [(document.position, document.id) for document in stored] == list(
        enumerate(row["id"] for row in rows)
    )
    assert documents.documents_at(db, corpus.id, [49, 0, 20, 19, 50]) == {
        n: stored[n] for n in (0, 19, 20, 49)
    }
    assert documents.metadata_between(db, corpus.id, 18, 37) == [
        document.metadata for document in stored[18:37]
    ]


def test_sending_the_same_rows_again_changes_nothing(db):
    rows = [*records()[:20], {"id": "blank", "timestamp": "2001-01-01", "text": ""}]
    corpus = upload(db, rows)
    assert append(db, rows).result == {"n_added": 0, "n_unchanged": 20, "n_skipped": 1, "version": 1}
    assert corpora.get_corpus(db, "sample") == corpus
    assert [skipped.row for skipped in every(documents.list_skipped, db, corpus)] == [21]


def test_a_known_id_with_other_content_is_reported(db):
    corpus = upload(db, records()[:20])
    job = append(db, [records()[3] | {"text": "rewritten"}])
    (skipped,) = every(documents.list_skipped, db, corpus)
    assert (skipped.row, skipped.id, skipped.job_id) == (1, records()[3]["id"], job.id)
    after = corpora.get_corpus(db, "sample")
    assert (after.version, after.summary["n_skipped"]) == (1, 1)
    assert documents.documents_at(db, corpus.id, [3])[3].text == records()[3]["text"]


def test_a_failed_upload_or_append_leaves_nothing_half_stored(db):
    db.settings = db.settings.model_copy(update={"max_vocabulary": 500})
    coined = " ".join(map("".join, itertools.product("bcdfghjklm", repeat=3)))
    spoilt = [*records()[20:], records()[0] | {"id": "wordy", "text": coined}]
    corpus = upload(db, records()[:20])
    job, failed = append(db, spoilt), upload(db, spoilt)
    assert (job.status, job.error_code, failed.status) == ("failed", "limit", "failed")
    assert "max_vocabulary" in failed.error
    assert count(db, "documents") > 20, "the failures came too early to test anything"

    assert corpora.get_corpus(db, "sample") == corpus
    assert len(every(documents.list_documents, db, corpus)) == 20
    assert every(documents.list_documents, db, failed) == []
    with pytest.raises(ConflictError, match="upload it again"):
        corpora.append_to_corpus(db, failed.id, store_blob(db, b"x"))
    sweeping.clear_garbage(db)
    assert (count(db, "documents"), count(db, "blobs")) == (20, 1)
    assert append(db, records()[20:30]).result["n_added"] == 10


def test_an_empty_file_fails_with_its_cause(db):
    corpus = upload(db, [])
    assert corpus.status == "failed" and "empty" in corpus.error
    assert jobs.get_job(db, corpus.job_id).input_at_fault


def test_a_json_body_may_name_its_corpus(db):
    submission = queue_upload(db, json_lines([{"name": "from the body", "documents": records()[:3]}]))
    run_queued(db)
    assert corpora.get_corpus(db, "from the body").id == submission.resource_id


@pytest.mark.parametrize("settings", ["sqlite"], indirect=True)
def test_a_full_disk_fails_the_job_with_that_cause(db):
    submission = queue_upload(db, json_lines(records()), "sample")
    with db.read() as connection:
        pages = connection.exec_driver_sql("PRAGMA page_count").scalar()

    def cap(driver, _):
        driver.execute(f"PRAGMA max_page_count={pages + 5}")

    event.listen(db.engine, "connect", cap)
    db.close()
    run_queued(db)
    assert "disk is full" in jobs.get_job(db, submission.job_id).error

    event.remove(db.engine, "connect", cap)
    db.close()
    jobs.resume_job(db, submission.job_id)
    run_queued(db)
    assert corpora.get_corpus(db, "sample").summary["n_documents"] == len(records())


def test_a_fault_of_ours_shows_no_detail_and_can_be_resumed(db):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(batches.BatchWriter, "commit", lambda *_: {}["a private word"])
        corpus = upload(db, records()[:20])
    job = jobs.get_job(db, corpus.job_id)
    assert (job.error_code, job.input_at_fault) == ("internal", False)
    assert "KeyError" in job.error and "private" not in job.error
    jobs.resume_job(db, job.id)
    run_queued(db)
    assert len(every(documents.list_documents, db, corpus)) == 20
