"""Fits, names, updates, comparisons and imports, through the worker's code, on both databases."""

import io
import re

import pytest
from sqlalchemy import select

from app.store import blobs, comparisons, corpora, fits, imports, jobs, leases, models, sweeping, tables
from app.store.errors import ConflictError
from nptot_core import FitSettings
from nptot_core.errors import InputError, NotFoundError
from tests.support.jobs import json_lines, queue_upload, run_queued, store_blob
from tests.support.rows import count
from tests.support.samples import assert_same_model, records, undisturbed
from tests.support.stories import chatter, day, story

SWEEPS = 60


@pytest.fixture(autouse=True)
def _corpus(db):
    queue_upload(db, json_lines(records()), "sample")
    run_queued(db)


def queue_fit(db, name="themes", **settings):
    return fits.create_model(db, "sample", name, FitSettings(sweeps=SWEEPS, **settings))


def finished(db, submission):
    run_queued(db)
    stored = models.get_model(db, submission.resource_id)
    assert stored.status == "succeeded", stored.error
    return stored


def loaded(db, reference):
    return models.load_model(db, models.get_model(db, reference))


def rename(db, reference, topic_id, label):
    model_id = models.get_model(db, reference).id
    return models.edit_model(db, model_id, loaded(db, model_id), lambda model: model.rename(topic_id, label))[
        0
    ]


def labels(db, reference):
    model = loaded(db, reference)
    return dict(zip(model.topic_ids, model.labels, strict=True))


def queue_append(db, tag):
    more = [record | {"id": f"{tag}-{record['id']}"} for record in records()[:20]]
    return corpora.append_to_corpus(db, "sample", store_blob(db, json_lines(more)))


def append(db, tag):
    """Leaves queued fits as they are."""
    run_queued(db, queue_append(db, tag))


def test_topics_and_time_components_are_rows(db):
    stored, expected = finished(db, queue_fit(db)), undisturbed(sweeps=SWEEPS)
    assert_same_model(loaded(db, "themes"), expected)
    assert stored.summary["scores"]["perplexity"] == expected.evaluation()["perplexity"]
    with db.read() as connection:
        rows = connection.execute(select(tables.topics).order_by(tables.topics.c.share.desc())).all()
    assert [(row.topic_id, row.label, row.words) for row in rows] == [
        (topic["topic_id"], topic["label"], topic["words"]) for topic in expected.topics(words=20)
    ]
    assert count(db, "time_components") == len(expected.time_components()) > 0


def test_a_fit_pins_the_version_it_was_queued_with(db):
    submission = queue_fit(db)
    append(db, "later")
    sweeping.clear_garbage(db)
    assert finished(db, submission).corpus_version == 1
    assert_same_model(loaded(db, "themes"), undisturbed(sweeps=SWEEPS))
    sweeping.clear_garbage(db)
    assert count(db, "blobs") == 3  # the upload, the append and the model


def test_a_name_means_its_newest_finished_model(db):
    first = queue_fit(db)
    with pytest.raises(ConflictError, match="queued"):
        loaded(db, "themes")
    run_queued(db)
    second = queue_fit(db, seed=5)
    assert models.get_model(db, "themes").id == first.resource_id
    run_queued(db)
    assert models.get_model(db, "themes").id == second.resource_id
    models.delete_model(db, "themes")
    assert models.get_model(db, "themes").id == first.resource_id


def test_a_rename_raises_the_revision_and_can_be_undone(db):
    stored = finished(db, queue_fit(db))
    cached, automatic = loaded(db, "themes"), labels(db, "themes")
    topic_id = cached.topic_ids[0]
    assert rename(db, "themes", topic_id, "Trade").revision == stored.revision + 1
    cached = models.with_present_edits(db, stored.id, cached)
    assert cached.labels[0] == "Trade"
    rename(db, "themes", topic_id, None)
    assert models.with_present_edits(db, stored.id, cached).labels[0] == automatic[topic_id]
    with pytest.raises(InputError, match="control characters"):
        rename(db, "themes", topic_id, "bell\a")
    assert labels(db, "themes") == automatic
    for absent in (999, 2**70):
        with pytest.raises(NotFoundError):
            rename(db, "themes", absent, "Trade")


def test_a_refit_takes_over_ids_and_labels_even_those_given_while_it_runs(db, monkeypatch):
    first = finished(db, queue_fit(db))
    old = loaded(db, "themes")
    early, late = (topic["topic_id"] for topic in list(old.topics())[:2])
    rename(db, "themes", early, "Before")
    finish = blobs.BlobWriter.finish

    def rename_then_finish(writer):
        rename(db, first.id, late, "During")
        return finish(writer)

    monkeypatch.setattr(blobs.BlobWriter, "finish", rename_then_finish)
    assert finished(db, queue_fit(db, seed=5)).parent_id == first.id
    assert labels(db, "themes").items() >= {early: "Before", late: "During"}.items()


def test_the_ids_of_a_deleted_model_are_not_given_to_other_themes(db):
    def fit_other_words(prefix):
        rows = [row | {"text": re.sub(r"\b(?=\w)", prefix, row["text"])} for row in records()]
        run_queued(db, queue_upload(db, json_lines(rows), "sample"))
        return set(loaded(db, finished(db, queue_fit(db)).id).topic_ids)

    fit_other_words("")
    deleted = fit_other_words("xq")
    models.delete_model(db, "themes")
    assert deleted.isdisjoint(fit_other_words("zk"))


def test_the_ids_of_a_deleted_models_events_are_not_given_to_other_stories(db):
    def fit_with(*documents):
        rows = [
            {"timestamp": day(when), "text": " ".join(words)}
            for when, _, words in [*chatter(100, 600), *documents]
        ]
        run_queued(db, queue_upload(db, json_lines(rows), "sample"))
        return set(loaded(db, finished(db, queue_fit(db)).id).events()["event_id"])

    fit_with()
    deleted = fit_with(*story("quake rubble rescuers", 30))
    models.delete_model(db, "themes")
    later = fit_with(*story("strike union picket", 70))
    assert deleted and later and deleted.isdisjoint(later)


def test_fits_of_one_name_form_one_line(db):
    first, second, third = (queue_fit(db, seed=seed) for seed in range(3))
    assert leases.claim(db, second.job_id, "early") is None
    assert finished(db, third).parent_id == second.resource_id
    assert finished(db, second).parent_id == first.resource_id


def test_an_update_moves_the_name_and_leaves_the_old_model_as_it_was(db):
    first = finished(db, queue_fit(db))
    topic_id = loaded(db, "themes").topics()[0]["topic_id"]
    rename(db, "themes", topic_id, "Trade")
    nothing = fits.create_update(db, "themes")
    assert (nothing.outcome, nothing.resource_id) == ("unchanged", first.id)

    queue_append(db, "a")
    with pytest.raises(ConflictError, match="still being appended"):
        fits.create_update(db, "themes")
    run_queued(db)
    update = fits.create_update(db, "themes")
    assert fits.create_update(db, "themes").resource_id == update.resource_id
    append(db, "b")
    following = fits.create_update(db, "themes")
    newest = finished(db, following)

    assert (newest.parent_id, newest.corpus_version) == (update.resource_id, 3)
    assert jobs.get_job(db, following.job_id).kind == "update"
    assert fits.create_update(db, first.id).resource_id == newest.id
    assert (loaded(db, "themes").n_documents, labels(db, "themes")[topic_id]) == (440, "Trade")
    assert_same_model(loaded(db, first.id).with_labels({topic_id: None}), undisturbed(sweeps=SWEEPS))


def test_an_update_outlives_its_parent(db):
    first = finished(db, queue_fit(db, name=None))
    append(db, "a")
    update = fits.create_update(db, first.id)
    models.delete_model(db, first.id)
    sweeping.clear_garbage(db)
    assert loaded(db, finished(db, update).id).n_documents == 420


def test_a_model_outlives_its_corpus(db):
    finished(db, queue_fit(db))
    corpora.delete_corpus(db, "sample")
    sweeping.clear_garbage(db)
    assert (count(db, "documents"), count(db, "blobs")) == (0, 1)
    assert_same_model(loaded(db, "themes"), undisturbed(sweeps=SWEEPS))
    with pytest.raises(ConflictError, match="corpus was deleted"):
        fits.create_update(db, "themes")


def test_a_comparison_has_one_split_and_one_vocabulary(db):
    asked = [FitSettings(sweeps=20), FitSettings(kind="lda-unimodal", n_topics=3, sweeps=20, seed=9)]
    with pytest.raises(InputError, match="same holdout"):
        comparisons.create_comparison(db, "sample", None, [*asked, FitSettings(holdout=0.3)])
    submission = comparisons.create_comparison(db, "sample", "both", asked)
    assert (len(submission.job_ids), comparisons.get_comparison(db, "both").status) == (2, "queued")
    append(db, "later")
    run_queued(db)

    (comparison,) = comparisons.list_comparisons(db, 10).items
    assert comparison.status == "succeeded"
    one, other = (loaded(db, stored.id) for stored in comparison.models)
    assert (one.settings.kind, other.settings.kind, other.n_documents) == ("nptot", "lda-unimodal", 400)
    assert one.vocabulary == other.vocabulary
    assert (
        one.result.documents.held_out.any()
        and (one.result.documents.held_out == other.result.documents.held_out).all()
    )
    comparisons.delete_comparison(db, submission.resource_id)
    assert (count(db, "models"), count(db, "topics")) == (0, 0)


def test_a_comparison_is_queued_whole_or_not_at_all(db):
    db.settings = db.settings.model_copy(update={"max_queued_jobs": 2})
    with pytest.raises(InputError, match="queue holds"):
        comparisons.create_comparison(db, "sample", None, [FitSettings(seed=seed) for seed in range(3)])
    assert (count(db, "comparisons"), count(db, "models")) == (0, 0)


def test_an_import_keeps_labels_and_a_bad_one_leaves_nothing(db):
    expected = undisturbed(sweeps=SWEEPS)
    expected = expected.with_labels({expected.topic_ids[0]: "Trade"})
    expected.save(file := io.BytesIO())
    imports.import_model(db, store_blob(db, file.getvalue()), "copy")
    assert_same_model(loaded(db, "copy"), expected)
    with pytest.raises(ConflictError, match="in use"):
        imports.import_model(db, store_blob(db, file.getvalue()), "copy")
    for spoilt in (file.getvalue()[:-100], b"", b"not a model"):
        with pytest.raises(InputError):
            imports.import_model(db, store_blob(db, spoilt), None)
    sweeping.clear_garbage(db)
    assert (count(db, "models"), count(db, "blobs")) == (1, 2)


def test_a_fit_too_large_for_memory_is_refused_before_it_starts(db, monkeypatch):
    roomy = db.settings
    db.settings = roomy.model_copy(update={"worker_memory_bytes": 2**20})
    submission = queue_fit(db)
    with monkeypatch.context() as patch:
        patch.setattr("nptot_core.fitting.start", lambda job: pytest.fail("the fit started"))
        run_queued(db)
    job = jobs.get_job(db, submission.job_id)
    assert (job.status, job.error_code, job.input_at_fault) == ("failed", "memory", True)
    assert "needs an estimated" in job.error and "the worker has 1 MiB" in job.error

    db.settings = roomy
    jobs.resume_job(db, job.id)
    finished(db, submission)


def test_settings_that_the_corpus_cannot_meet_fail_the_job_with_their_cause(db):
    submission = queue_fit(db, cluster_by="no\0such column")
    run_queued(db)
    job = jobs.get_job(db, submission.job_id)
    assert (job.status, job.input_at_fault) == ("failed", True)
    with pytest.raises(ConflictError, match="cluster_by"):
        loaded(db, "themes")


def test_a_checkpoint_that_cannot_be_read_only_costs_time(db):
    submission = queue_fit(db)
    lease = leases.claim(db, submission.job_id, "an older version")
    leases.save_checkpoint(db, lease, store_blob(db, b"another format"), 30)
    leases.release(db, lease)
    finished(db, submission)
    assert_same_model(loaded(db, "themes"), undisturbed(sweeps=SWEEPS))
