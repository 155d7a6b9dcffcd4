"""A fit's further chains as jobs, through the worker's code, on both databases."""

import threading
from contextlib import closing

import numpy as np
import pytest

import nptot_core
from app.store import chains, corpora, fits, jobs, leases, models, sweeping
from app.store.database import Database
from app.store.errors import ConflictError, QueueFullError
from nptot_core import FitSettings, fitting
from tests.support.jobs import json_lines, queue_upload, run_queued, store_blob
from tests.support.processes import wait_until
from tests.support.rows import count, job_row, set_all
from tests.support.samples import assert_same_model, records, undisturbed
from worker.runner import Runner

SETTINGS = {"sweeps": 30, "chains": 3}


@pytest.fixture(autouse=True)
def _corpus(db, monkeypatch):
    monkeypatch.setattr("worker.attempt.HEARTBEAT_SECONDS", 0.02)
    monkeypatch.setattr("worker.chains.HEARTBEAT_SECONDS", 0.02)
    queue_upload(db, json_lines(records()), "sample")
    run_queued(db)


@pytest.fixture
def fit(db, _corpus):
    return fits.create_model(db, "sample", "themes", FitSettings(**SETTINGS))


@pytest.fixture
def steps(monkeypatch):
    """The chain and sweep of each step. `steps.at[chain, sweep]` is called once, on reaching them."""

    class Steps(list):
        at = {}  # noqa: RUF012

    taken, step = Steps(), fitting.step

    def watched(job, state):
        chain = job.problem.chain
        taken.append((chain, state.sweep))
        step(job, state)
        for key in [key for key in taken.at if key[0] == chain and key[1] <= state.sweep]:
            taken.at.pop(key)()

    undisturbed(**SETTINGS)
    monkeypatch.setattr(fitting, "step", watched)
    return taken


def chain_jobs(db, fit):
    return jobs.list_jobs(db, 10, parent_id=fit.job_id).items[::-1]


def statuses(db, fit):
    return [job.status for job in (jobs.get_job(db, fit.job_id), *chain_jobs(db, fit))]


def loaded(db):
    return models.load_model(db, models.get_model(db, "themes"))


def assert_undisturbed(db, fit):
    assert statuses(db, fit) == ["succeeded"] * 3
    expected = undisturbed(**SETTINGS)
    assert_same_model(loaded(db), expected)
    assert loaded(db).topics()["stability"] == expected.topics()["stability"]
    assert None not in expected.topics()["stability"]
    sweeping.clear_garbage(db)
    assert count(db, "blobs") == 2  # the corpus and the model


def await_heartbeats():
    """Until every attempt has noticed that its lease is gone."""
    wait_until(lambda: all(thread.name != "heartbeat" for thread in threading.enumerate()), pause=0.005)


def test_one_worker_runs_them_all_behind_one_job_whose_progress_never_falls(db, fit, monkeypatch):
    fractions, report = [], fitting.Reporter.report

    def recorded(reporter, stage, fraction, *others):
        fractions.append((id(reporter), fraction))
        report(reporter, stage, fraction, *others)

    monkeypatch.setattr(fitting.Reporter, "report", recorded)
    Runner(db, "alone").work()
    own = [fraction for reporter, fraction in fractions if reporter == fractions[0][0]]
    assert own == sorted(own)
    assert pytest.approx(1 / 3) in own
    assert_undisturbed(db, fit)
    assert [job.kind for job in jobs.list_jobs(db, 10).items] == ["fit", "ingest"]
    assert jobs.get_job(db, fit.job_id).full_progress["n_chains_done"] == 3


def test_a_chain_that_another_worker_ran_is_not_sampled_again(db, fit, steps):
    steps.at[0, 10] = lambda: Runner(db, "other").run(chain_jobs(db, fit)[1].id)
    Runner(db, "first").work()
    assert [job_row(db, job.id).worker for job in chain_jobs(db, fit)] == ["first", "other"]
    assert len(set(steps)) == len(steps)
    assert_undisturbed(db, fit)


def test_the_fit_waits_for_a_chain_elsewhere_and_takes_it_over_when_that_worker_dies(db, fit, steps):
    steps.at[0, 10] = lambda: leases.claim(db, chain_jobs(db, fit)[0].id, "doomed")
    worker = threading.Thread(target=Runner(db, "first").work)
    worker.start()
    wait_until(lambda: jobs.get_job(db, fit.job_id).full_progress["n_chains_done"] == 2)
    assert statuses(db, fit) == ["running", "running", "succeeded"]
    leases.reclaim_from(db, "doomed")
    worker.join()
    assert_undisturbed(db, fit)


@pytest.mark.parametrize(
    ("chain", "stopped"), [(0, ["cancelled"] * 3), (2, ["cancelled", "succeeded", "cancelled"])]
)
def test_a_cancel_stops_every_chain_and_a_resume_repeats_no_sweep(db, fit, steps, chain, stopped):
    steps.at[chain, 10] = lambda: (jobs.cancel_job(db, fit.job_id), await_heartbeats())
    Runner(db, "first").work()
    assert statuses(db, fit) == stopped
    sweeping.clear_garbage(db)
    jobs.resume_job(db, fit.job_id)
    Runner(db, "second").work()
    assert len(set(steps)) == len(steps)
    assert_undisturbed(db, fit)


def test_a_chain_is_not_cancelled_or_resumed_alone_and_takes_no_place_in_the_queue(db, settings, fit):
    first, _ = chains.queue_chains(db, leases.claim(db, fit.job_id, "first"), 3, {})
    for action in (jobs.cancel_job, jobs.resume_job):
        with pytest.raises(ConflictError, match=fit.job_id):
            action(db, first)
    with closing(Database(settings.model_copy(update={"max_queued_jobs": 1}))) as narrow:
        fits.create_model(narrow, "sample", None, FitSettings(chains=10))
        with pytest.raises(QueueFullError):
            fits.create_model(narrow, "sample", None, FitSettings())


@pytest.mark.parametrize(("delete", "n_blobs"), [(models.delete_model, 1), (corpora.delete_corpus, 0)])
def test_a_delete_stops_every_chain_and_leaves_no_blob(db, fit, steps, delete, n_blobs):
    name = "themes" if n_blobs else "sample"
    steps.at[2, 10] = lambda: (delete(db, name), await_heartbeats())
    Runner(db, "first").work()
    assert statuses(db, fit) == ["cancelled", "succeeded", "cancelled"]
    sweeping.clear_garbage(db)
    assert count(db, "blobs") == n_blobs


def run_out_of_memory():
    raise MemoryError


def test_a_chain_that_fails_elsewhere_is_run_by_the_fit(db, fit, steps):
    def fail_elsewhere():
        steps.at[1, 10] = run_out_of_memory
        Runner(db, "small").run(chain_jobs(db, fit)[0].id)
        assert statuses(db, fit) == ["running", "failed", "queued"]

    steps.at[0, 10] = fail_elsewhere
    Runner(db, "first").work()
    assert_undisturbed(db, fit)


def test_a_chain_that_fails_there_too_fails_the_fit_until_it_is_resumed(db, fit, steps):
    steps.at[1, 10] = run_out_of_memory
    Runner(db, "first").work()
    assert statuses(db, fit) == ["failed", "cancelled", "cancelled"]
    assert "ran out of memory" in models.get_model(db, "themes").error
    jobs.resume_job(db, fit.job_id)
    Runner(db, "second").work()
    assert steps.count((0, 0)) == 1
    assert_undisturbed(db, fit)


def test_a_fit_that_crashes_too_often_stops_its_chains(db, fit):
    chains.queue_chains(db, leases.claim(db, fit.job_id, "doomed"), 3, {})
    set_all(db, "jobs", crashes=db.settings.max_crashes - 1)
    leases.reclaim_from(db, "doomed")
    assert statuses(db, fit) == ["failed", "cancelled", "cancelled"]


def test_chains_expire_with_their_fit_and_not_before(db, fit, steps):
    def expire():
        set_all(db, "jobs", finished_at=1)
        sweeping.clear_expired(db)
        sweeping.clear_garbage(db)

    steps.at[0, 10] = lambda: (Runner(db, "other").run(chain_jobs(db, fit)[0].id), expire())
    Runner(db, "first").work()
    assert len(set(steps)) == len(steps)
    assert_undisturbed(db, fit)
    expire()
    assert statuses(db, fit) == ["succeeded"]


def test_an_update_runs_its_chains_as_jobs_and_equals_the_librarys(db, fit, steps):
    run_queued(db)
    more = [record | {"id": f"more-{record['id']}"} for record in records(60)]
    run_queued(db, corpora.append_to_corpus(db, "sample", store_blob(db, json_lines(more))))
    update = fits.create_update(db, "themes")
    steps.at[0, 1] = lambda: Runner(db, "other").run(chain_jobs(db, update)[1].id)
    Runner(db, "first").work()
    assert [job_row(db, job.id).worker for job in chain_jobs(db, update)] == ["first", "other"]

    corpus = nptot_core.Corpus.from_records(records()).append(more)
    assert_same_model(loaded(db), fitting.update(undisturbed(**SETTINGS), corpus))


def test_chains_start_again_when_their_name_has_moved_on(db, fit, steps):
    steps.at[2, 10] = lambda: (jobs.cancel_job(db, fit.job_id), await_heartbeats())
    run_queued(db)
    before = {job.id for job in chain_jobs(db, fit)}
    fits.create_model(db, "sample", "themes", FitSettings(sweeps=5))
    run_queued(db)
    jobs.resume_job(db, fit.job_id)
    run_queued(db)
    assert statuses(db, fit) == ["succeeded"] * 3
    assert before.isdisjoint(job.id for job in chain_jobs(db, fit))


def test_a_chain_that_was_sampled_with_other_vectors_is_sampled_again(db, steps, monkeypatch):
    vectors = np.random.default_rng(0).normal(size=(len(records()), 8)).round(2).tolist()
    with_vectors = [record | {"vector": vector} for record, vector in zip(records(), vectors, strict=True)]
    run_queued(db, queue_upload(db, json_lines(with_vectors), "sample"))
    fit = fits.create_model(db, "sample", "themes", FitSettings(meaning=True, **SETTINGS))

    def run_on_words_alone():
        with monkeypatch.context() as patch:
            patch.setattr(fitting, "_smoothed", lambda *_: (None, []))
            Runner(db, "odd").run(chain_jobs(db, fit)[0].id)

    steps.at[0, 10] = lambda: (run_on_words_alone(), Runner(db, "other").run(chain_jobs(db, fit)[1].id))
    Runner(db, "first").work()
    assert [job_row(db, job.id).worker for job in chain_jobs(db, fit)] == ["first", "other"]
    expected = nptot_core.fit(nptot_core.Corpus.from_records(with_vectors), meaning=True, **SETTINGS)
    assert_same_model(loaded(db), expected)
