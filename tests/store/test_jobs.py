"""Submitting jobs and leasing them, with no worker behind."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from app.store import corpora, jobs, leases, sweeping
from app.store.errors import ConflictError, LeaseLostError, QueueFullError
from app.store.submissions import Idempotency
from nptot_core.errors import InputError, NotFoundError
from tests.support.jobs import queue_upload, store_blob
from tests.support.rows import count, set_all


def at_once(action, times=6):
    with ThreadPoolExecutor(times) as pool:
        return list(pool.map(action, range(times)))


def succeed(db, lease):
    with db.write() as connection:
        leases.succeed(connection, lease, {})


def expire(db):
    set_all(db, "jobs", lease_until=1)
    return leases.reclaim_expired(db)


def test_one_of_many_claims_wins(db):
    job_id = queue_upload(db, b"x").job_id
    claims = at_once(lambda number: leases.claim(db, job_id, f"worker {number}"))
    assert sum(lease is not None for lease in claims) == 1
    assert jobs.get_job(db, job_id).attempts == 1


def test_a_worker_that_lost_its_lease_can_write_nothing(db):
    job_id = queue_upload(db, b"x").job_id
    old = leases.claim(db, job_id, "old")
    assert leases.reclaim_expired(db) == []
    assert expire(db) == [job_id]
    new = leases.claim(db, job_id, "new")

    assert not leases.renew(db, old)
    with pytest.raises(LeaseLostError):
        leases.save_checkpoint(db, old, store_blob(db, b"stale"), 3)
    with pytest.raises(LeaseLostError):
        succeed(db, old)
    leases.fail(db, old, "input", "stale")
    leases.release(db, old)
    assert leases.renew(db, new, {"fraction": 0.5})
    job = jobs.get_job(db, job_id)
    assert (job.status, job.checkpoint_sweep, job.full_progress["fraction"]) == ("running", None, 0.5)


def test_crashes_count_against_a_job_and_orderly_stops_do_not(db):
    job_id = queue_upload(db, b"x").job_id
    for _ in range(db.settings.max_crashes):
        leases.release(db, leases.claim(db, job_id, "stopped"))
        assert leases.claim(db, job_id, "killed")
        expire(db)
    job = jobs.get_job(db, job_id)
    assert (job.status, job.error_code) == ("failed", "crashed")
    assert "5 times" in job.error

    jobs.resume_job(db, job_id)
    leases.claim(db, job_id, "killed")
    expire(db)
    assert jobs.get_job(db, job_id).status == "queued"


def test_a_cancelled_job_keeps_its_last_checkpoint_but_gives_no_result(db):
    job_id = queue_upload(db, b"x").job_id
    lease = leases.claim(db, job_id, "worker")
    assert jobs.cancel_job(db, job_id).status == "cancelled"
    assert not leases.renew(db, lease)
    leases.save_checkpoint(db, lease, store_blob(db, b"state"), 7)
    with pytest.raises(LeaseLostError):
        succeed(db, lease)

    assert jobs.resume_job(db, job_id).outcome == "created"
    assert jobs.resume_job(db, job_id).outcome == "unchanged"
    assert jobs.get_job(db, job_id).checkpoint_sweep == 7
    succeed(db, leases.claim(db, job_id, "worker"))
    for change in (jobs.cancel_job, jobs.resume_job):
        with pytest.raises(ConflictError, match="already succeeded"):
            change(db, job_id)


def test_the_uploads_of_a_corpus_take_turns(db):
    first = queue_upload(db, b"1")
    second, third = (corpora.append_to_corpus(db, first.resource_id, store_blob(db, b"2")) for _ in range(2))
    assert leases.claim(db, second.job_id, "early") is None
    lease = leases.claim(db, first.job_id, "worker")
    assert leases.next_job(db, ["ingest"]) is None
    succeed(db, lease)
    assert leases.next_job(db, ["ingest"]) == second.job_id

    jobs.cancel_job(db, second.job_id)
    assert leases.claim(db, third.job_id, "worker")
    jobs.resume_job(db, second.job_id)
    assert leases.claim(db, second.job_id, "while the third runs") is None


def test_the_next_job_is_the_oldest_of_the_preferred_queue(db):
    fit, first, _ = (queue_upload(db, b"x").job_id for _ in range(3))
    assert leases.next_job(db, ["fit"]) is None
    with db.write() as connection:
        connection.exec_driver_sql(f"UPDATE jobs SET queue = 'fit' WHERE id = '{fit}'")
    assert leases.next_job(db, ["ingest", "fit"]) == first
    assert leases.next_job(db, ["fit", "ingest"]) == fit
    leases.claim(db, fit, "worker")
    assert leases.next_job(db, ["fit", "ingest"]) == first


def test_an_idempotency_key_makes_one_job_however_often_it_comes(db):
    key = Idempotency("k\0" * 5000, "the request")
    answers = at_once(lambda _: corpora.create_corpus(db, store_blob(db, b"x"), None, {}, key))
    assert sorted(answer.outcome for answer in answers) == ["created"] + ["replayed"] * 5
    assert len({(answer.resource_id, answer.job_id) for answer in answers}) == 1
    with pytest.raises(InputError, match="different request"):
        corpora.create_corpus(db, store_blob(db, b"y"), None, {}, Idempotency(key.key, "another"))
    sweeping.clear_garbage(db)
    assert (count(db, "jobs"), count(db, "chunks")) == (1, 1)

    set_all(db, "idempotency_keys", created_at=1)
    sweeping.clear_expired(db)
    assert corpora.create_corpus(db, store_blob(db, b"x"), None, {}, key).outcome == "created"


def test_the_queue_has_a_limit(db):
    db.settings = db.settings.model_copy(update={"max_queued_jobs": 2})
    first, _ = queue_upload(db, b"1"), queue_upload(db, b"2")
    with pytest.raises(QueueFullError, match="NPTOT_MAX_QUEUED_JOBS"):
        queue_upload(db, b"3")
    leases.renew(db, leases.claim(db, first.job_id, "worker"), {"tokens_per_second": 1000})
    queue_upload(db, b"4")
    sweeping.clear_garbage(db)
    assert (count(db, "corpora"), count(db, "chunks")) == (3, 3)
    figures = jobs.figures(db)
    assert figures.jobs == {("ingest", "queued"): 2, ("ingest", "running"): 1}
    assert (figures.queued, figures.tokens_per_second) == ({"ingest": 2, "fit": 0}, 1000)
    assert 0 <= figures.oldest_queued_seconds["ingest"] < 600


def test_pages_neither_skip_nor_repeat_while_rows_come_and_go(db):
    made = [queue_upload(db, b"x").resource_id for _ in range(5)]
    first = corpora.list_corpora(db, 2)
    queue_upload(db, b"x")
    corpora.delete_corpus(db, made[3])
    rest = corpora.list_corpora(db, 3, first.next)
    assert [corpus.id for corpus in first.items + rest.items] == made[::-1]
    assert rest.next is None
    for cursor in ("", "-1", "x", "9" * 10, "9" * 5000, "٣"):
        with pytest.raises(InputError, match="cursor"):
            corpora.list_corpora(db, 2, cursor)


def test_odd_names_are_refused_or_not_found(db):
    for name in ("", " ", "a/b", "..", "nul\0", "x" * 201):
        with pytest.raises(InputError, match="a name has"):
            queue_upload(db, b"x", name)
    for reference in ("nul\0", "\ud800", "' OR 1=1 --"):
        for find in (corpora.get_corpus, jobs.get_job):
            with pytest.raises(NotFoundError):
                find(db, reference)
    made = queue_upload(db, b"x", "新闻 2024; DROP")
    assert corpora.get_corpus(db, "新闻 2024; DROP").id == made.resource_id
    assert count(db, "jobs") == 1


def test_old_checkpoints_and_ownerless_jobs_expire(db):
    cancelled, deleted, waiting = (queue_upload(db, b"x") for _ in range(3))
    leases.save_checkpoint(db, leases.claim(db, cancelled.job_id, "worker"), store_blob(db, b"state"), 7)
    jobs.cancel_job(db, cancelled.job_id)
    corpora.delete_corpus(db, deleted.resource_id)
    sweeping.clear_expired(db)
    sweeping.clear_garbage(db)
    assert (count(db, "jobs"), count(db, "blobs")) == (3, 3)

    set_all(db, "jobs", finished_at=1)
    sweeping.clear_expired(db)
    sweeping.clear_garbage(db)
    assert {job.id for job in jobs.list_jobs(db, 10).items} == {cancelled.job_id, waiting.job_id}
    assert count(db, "blobs") == 1
    with pytest.raises(ConflictError, match="NPTOT_RETENTION_SECONDS"):
        jobs.resume_job(db, cancelled.job_id)
