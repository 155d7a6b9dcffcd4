"""Encoding in the worker: stored once, resumed, shared between fits, and the same as the library's."""

import threading
import tracemalloc
from contextlib import closing
from functools import cache

import numpy as np
import pytest

import nptot_core
from app.store import corpora, fits, jobs, leases, models, sweeping, vectors
from app.store.database import Database
from nptot_core import Corpus, FitSettings, fitting
from nptot_core.vectors import encoding
from nptot_core.vectors.sentence_encoder import SentenceEncoder
from tests.support.encoders import headlines, write_encoder
from tests.support.jobs import json_lines, queue_upload, run_queued, store_blob
from tests.support.processes import wait_until
from tests.support.rows import count
from tests.support.samples import assert_same_model
from worker import vectors as worker_vectors
from worker.attempt import Attempt
from worker.chains import FurtherChains
from worker.runner import Runner

RECORDS = [record | {"id": str(number)} for number, record in enumerate(headlines(340))]
FIRST, LATER = RECORDS[:300], RECORDS[300:]
SETTINGS = {"sweeps": 12, "seed": 3}


def texts(records):
    return [record["text"] for record in records]


@pytest.fixture(scope="module")
def encoder(tmp_path_factory):
    return str(write_encoder(tmp_path_factory.mktemp("encoders") / "tiny"))


@pytest.fixture(autouse=True)
def _small_pieces(monkeypatch):
    """Under `auto`, and about 25 pieces for the corpus, so that some are merged."""
    monkeypatch.setattr(encoding, "FEWEST_TEXTS", 100)
    monkeypatch.setattr(encoding, "_SUBWORDS_A_THREAD", 100)


@pytest.fixture
def db(settings, encoder):
    with closing(Database(settings.model_copy(update={"encoder": encoder, "worker_threads": 1}))) as db:
        queue_upload(db, json_lines(FIRST), "sample")
        run_queued(db)
        yield db


class Encoded(list):
    """The texts given to any encoder. `after` is called with each batch."""

    def after(self):
        pass


@pytest.fixture
def encoded(monkeypatch):
    seen, embed = Encoded(), SentenceEncoder.embed

    def watched(self, some, threads=1):
        seen.extend(some)
        seen.after()
        return embed(self, some, threads)

    monkeypatch.setattr(SentenceEncoder, "embed", watched)
    return seen


@cache
def of_the_library(encoder):
    return nptot_core.fit(Corpus.from_records(FIRST), encoder=encoder, **SETTINGS)


def queue_fit(db, name="themes", **settings):
    return fits.create_model(db, "sample", name, FitSettings(**SETTINGS | settings))


def outcome(db, submission):
    run_queued(db)
    stored = models.get_model(db, submission.resource_id)
    assert stored.status == "succeeded", stored.error
    return models.load_model(db, stored)


def append(db, records):
    run_queued(db, corpora.append_to_corpus(db, "sample", store_blob(db, json_lines(records))))


def test_chains_share_one_encoding_and_a_worker_without_the_encoder_leaves_its_chain(
    db, settings, encoder, encoded, monkeypatch
):
    submission, offer = queue_fit(db, chains=3), FurtherChains.offer

    def offer_to_others(further):
        offer(further)
        second, first = jobs.list_jobs(db, 2, parent_id=submission.job_id).items
        Runner(db, "able").run(first.id)
        with closing(Database(settings.model_copy(update={"encoder": "none"}))) as lacking:
            Runner(lacking, "lacking").run(second.id)
        assert [jobs.get_job(db, job.id).status for job in (first, second)] == ["succeeded", "failed"]

    monkeypatch.setattr(FurtherChains, "offer", offer_to_others)
    model = outcome(db, submission)
    assert sorted(encoded) == sorted(set(texts(FIRST)))
    assert_same_model(
        model, nptot_core.fit(Corpus.from_records(FIRST), encoder=encoder, chains=3, **SETTINGS)
    )


def test_each_text_is_encoded_once_for_a_fit_a_refit_and_an_update(db, encoder, encoded):
    first = outcome(db, queue_fit(db))
    outcome(db, queue_fit(db, "other", seed=4))
    assert encoded == texts(FIRST)
    append(db, LATER)
    updated = outcome(db, fits.create_update(db, "themes"))
    assert encoded == texts(RECORDS)

    expected = of_the_library(encoder)
    assert first.meaning == expected.meaning is not None
    assert_same_model(first, expected)
    assert_same_model(updated, fitting.update(expected, expected.corpus.append(LATER)))
    fingerprint = first.result.meaning.facts.source.fingerprint
    assert len(vectors.list_vectors(db, corpora.get_corpus(db, "sample").id, fingerprint)) < 16

    corpora.delete_corpus(db, "sample")
    sweeping.clear_garbage(db)
    assert (count(db, "pieces"), count(db, "blobs")) == (0, count(db, "models"))


def test_a_cancelled_fit_goes_on_from_what_it_had_stored(db, encoder, encoded, monkeypatch):
    reports, report = [], Attempt.report
    monkeypatch.setattr(
        Attempt,
        "report",
        lambda self, *given, **more: report(self, *given, **more) or reports.append(self.progress),
    )
    submission = queue_fit(db)
    encoded.after = lambda: 100 <= len(encoded) < 112 and jobs.cancel_job(db, submission.job_id)
    run_queued(db)
    assert jobs.get_job(db, submission.job_id).status == "cancelled"
    n_left = reports[-1]["n_to_encode"]
    assert 200 < n_left < 220

    encoded.clear(), reports.clear()
    del encoded.after
    jobs.resume_job(db, submission.job_id)
    model = outcome(db, submission)

    assert encoded == texts(FIRST[-n_left:])
    assert_same_model(model, of_the_library(encoder))
    stages = list(dict.fromkeys(each["stage"] for each in reports))
    assert stages == ["preparing", "encoding", "sampling", "saving"]
    fractions = [each["fraction"] for each in reports if "fraction" in each]
    assert fractions == sorted(fractions) and 0.2 < fractions[0] < 0.3


def test_a_later_fit_waits_for_an_earlier_one_to_encode(db, encoder, encoded):
    earlier, later = queue_fit(db, "earlier"), queue_fit(db, "later")
    follower = threading.Thread(target=Runner(db, "follower").run, args=(later.job_id,))

    def start_the_follower():
        del encoded.after
        follower.start()
        wait_until(lambda: jobs.get_job(db, later.job_id).full_progress["stage"] == "encoding", "its wait")

    encoded.after = start_the_follower
    Runner(db, "leader").run(earlier.job_id)
    follower.join()

    assert encoded == texts(FIRST)
    assert_same_model(outcome(db, later), of_the_library(encoder))


def test_a_dead_fit_is_not_waited_for(db):
    dead, later = queue_fit(db, "dead"), queue_fit(db, "later")
    with closing(Database(db.settings.model_copy(update={"lease_seconds": 0.5}))) as brief:
        assert leases.claim(brief, dead.job_id, "dead")
    assert outcome(db, later).meaning["n_documents"] == len(FIRST)


def test_pools_are_encoded_as_they_stood_when_the_fit_was_queued(db, encoder):
    rows = [record | {"author": f"author{number % 40}"} for number, record in enumerate(RECORDS)]
    run_queued(db, queue_upload(db, json_lines(rows[:300]), "sample", pool_by="author"))
    submission = queue_fit(db)
    append(db, rows[300:])
    expected = nptot_core.fit(Corpus.from_records(rows[:300], pool_by="author"), encoder=encoder, **SETTINGS)

    assert expected.meaning is not None
    assert_same_model(outcome(db, submission), expected)


def test_deleting_the_corpus_stops_the_encoding_and_leaves_no_vector(db, encoded):
    submission = queue_fit(db)
    encoded.after = lambda: len(encoded) > 50 and corpora.delete_corpus(db, "sample")
    run_queued(db)
    sweeping.clear_garbage(db)
    assert jobs.get_job(db, submission.job_id).status == "cancelled"
    assert (count(db, "pieces"), count(db, "blobs")) == (0, 0)


def test_an_encoder_too_large_for_the_worker_is_not_loaded(db, encoded, monkeypatch):
    monkeypatch.setattr(worker_vectors, "_loaded", set())
    monkeypatch.setattr(worker_vectors, "memory_limit", lambda _: worker_vectors.memory_in_use() + 10**7)
    model, insisting = outcome(db, queue_fit(db)), queue_fit(db, meaning=True)
    run_queued(db)

    (warning,) = [warning for warning in model.warnings if warning.code == "no_encoder"]
    assert model.meaning is None and encoded == []
    assert "NPTOT_WORKER_MEMORY_BYTES" in warning.detail
    assert "NPTOT_WORKER_MEMORY_BYTES" in jobs.get_job(db, insisting.job_id).error


def test_a_neighbour_search_too_large_is_refused_before_any_encoding(db, encoded, monkeypatch):
    monkeypatch.setattr("worker.fit.neighbour_search_bytes", lambda *_: 2**50)
    submission = queue_fit(db)
    run_queued(db)
    assert jobs.get_job(db, submission.job_id).error_code == "memory"
    assert encoded == []


def test_the_estimate_covers_the_neighbour_search():
    def prepare(n_documents):
        own = np.random.default_rng(0).normal(size=(n_documents, 384))
        corpus = Corpus.from_texts(texts(headlines(n_documents)), vectors=own)
        settings = FitSettings(threads=1, meaning=True)
        planned = fitting.plan_vectors(corpus, settings)
        tracemalloc.start()
        try:
            fitting.prepare(corpus, settings, encoding=planned)
            return tracemalloc.get_traced_memory()[1], worker_vectors.neighbour_search_bytes(planned, 1)
        finally:
            tracemalloc.stop()

    nptot_core.fit(Corpus.from_texts(texts(FIRST), vectors=np.eye(300)), meaning=True, sweeps=6)  # compiles
    peak, estimate = prepare(4000)
    assert peak < estimate < 3 * peak
