"""Each fault strikes real processes on PostgreSQL and Redis, and must end in one undisturbed result.

Only the workers that are frozen have a short lease, so a busy machine causes no takeover.
"""

import signal
import socket

import pytest

from app.store import corpora, documents, jobs, models
from tests.support.jobs import json_lines
from tests.support.processes import wait_until
from tests.support.rows import count
from tests.support.samples import records

SPRUNG = "trap sprung"
SHORT = 2  # seconds


@pytest.mark.parametrize("point", ["fit", "checkpoint", "commit"])
def test_a_killed_worker_is_taken_over_from_its_checkpoint(cluster, point):
    fit = cluster.fit()
    cluster.kill_at(point)
    assert models.get_model(cluster.db, fit.resource_id).status == "running"
    assert count(cluster.db, "topics") == 0
    had_checkpoint = cluster.job(fit).checkpoint_blob is not None
    assert had_checkpoint or point == "commit"

    heir = cluster.worker()
    job = cluster.assert_one_undisturbed_result(fit)
    assert (job.attempts, job.crashes) == (2, 1)
    assert ("resumed from a checkpoint" in heir.log) == had_checkpoint


def test_a_worker_killed_in_mid_ingest_leaves_nothing_half_stored(cluster):
    upload = cluster.upload()
    cluster.kill_at("ingest")
    assert 0 < count(cluster.db, "documents") < len(records())
    assert documents.list_documents(cluster.db, upload.resource_id, 10).items == []

    cluster.worker()
    assert cluster.finished(upload).attempts == 2
    stored = documents.list_documents(cluster.db, upload.resource_id, 1000).items
    assert [document.id for document in stored] == [record["id"] for record in records()]
    cluster.assert_one_undisturbed_result(cluster.fit(upload=False))


@pytest.mark.parametrize("point", ["fit", "commit"])
def test_a_worker_frozen_past_its_lease_changes_nothing_when_woken(cluster, point):
    """At `commit` it freezes inside the result's transaction, with its locks held."""
    fit = cluster.fit()
    frozen = cluster.trapped(point, "SIGSTOP", lease_seconds=SHORT)
    frozen.wait_for_log(SPRUNG)
    cluster.worker()
    assert cluster.finished(fit).attempts == 2
    before = models.get_model(cluster.db, fit.resource_id)

    frozen.signal(signal.SIGCONT)
    frozen.wait_for_log("job stopped")
    cluster.assert_one_undisturbed_result(fit)
    assert models.get_model(cluster.db, fit.resource_id) == before


def test_sigterm_hands_the_job_back_with_a_checkpoint(cluster):
    fit = cluster.fit()
    stopped = cluster.trapped("fit", "hold")
    stopped.wait_for_log(SPRUNG)
    assert stopped.stop() == 0
    job = cluster.job(fit)
    assert (job.status, job.crashes) == ("queued", 0)
    assert job.checkpoint_sweep >= 20

    heir = cluster.worker()
    cluster.assert_one_undisturbed_result(fit)
    assert "resumed from a checkpoint" in heir.log


def test_a_flush_of_redis_loses_no_job(cluster, redis_server):
    fit = cluster.fit()
    with redis_server.client() as client:
        assert client.llen("nptot:fit") == 1
        client.flushall()
    cluster.worker()
    assert cluster.assert_one_undisturbed_result(fit).attempts == 1


def test_a_fit_outlasts_a_restart_of_postgresql(cluster, postgres):
    fit = cluster.fit()
    worker = cluster.trapped("fit", "hold")
    worker.wait_for_log(SPRUNG)
    postgres.stop()
    try:
        worker.wait_for_log("going on without a checkpoint")
        worker.signal(signal.SIGUSR1)
        worker.wait_for_log("waiting for the database")
    finally:
        postgres.start()
    assert cluster.assert_one_undisturbed_result(fit).attempts == 1


def test_an_api_killed_in_mid_upload_leaves_nothing(cluster):
    doomed, other = cluster.api(wait=False), cluster.api(wait=False)
    cluster.worker()
    doomed.wait_until_ready()
    head = (
        "POST /v1/corpora HTTP/1.1\r\nHost: localhost\r\n"
        "Idempotency-Key: once\r\nContent-Length: 99999999\r\n\r\n"
    )
    with socket.create_connection(("127.0.0.1", doomed.port)) as connection:
        connection.sendall(head.encode() + b'{"text": "never finished"}\n' * 500_000)
        wait_until(lambda: count(cluster.db, "chunks"), "the first chunk")
        doomed.kill()
    assert (count(cluster.db, "corpora"), count(cluster.db, "jobs")) == (0, 0)
    cluster.assert_only_left(chunks=0)

    again = {"content": json_lines(records()), "headers": {"Idempotency-Key": "once"}}
    assert (
        other.wait_until_ready().client.post("/v1/corpora?name=sample&wait=120", **again).status_code == 201
    )
    cluster.assert_one_undisturbed_result(cluster.fit(upload=False))


def test_a_message_delivered_twice_runs_once(cluster, redis_server):
    fit = cluster.fit()
    first = cluster.trapped("fit", "hold")
    first.wait_for_log(SPRUNG)
    second = cluster.worker()
    with redis_server.client() as client:

        def deliver_again():
            cluster.queue.publish(fit)
            wait_until(lambda: not client.llen("nptot:fit") and not client.hlen("nptot:unacked"))

        deliver_again()
        first.signal(signal.SIGUSR1)
        cluster.finished(fit)
        deliver_again()
    assert cluster.assert_one_undisturbed_result(fit).attempts == 1
    assert "job started" not in second.log


def test_cancel_frees_the_worker_and_resume_goes_on(cluster):
    fit = cluster.fit()
    worker = cluster.trapped("fit", "hold")
    worker.wait_for_log(SPRUNG)
    jobs.cancel_job(cluster.db, fit.job_id)
    worker.wait_for_log("job stopped")
    assert cluster.job(fit).status == "cancelled"

    worker.signal(signal.SIGUSR1)
    cluster.queue.publish(jobs.resume_job(cluster.db, fit.job_id))
    cluster.assert_one_undisturbed_result(fit)
    assert "resumed from a checkpoint" in worker.log


def test_a_job_that_keeps_killing_its_worker_fails_with_a_reason(cluster):
    cluster.settings["max_crashes"] = 2
    fit = cluster.fit()
    for _ in range(2):
        cluster.kill_at("start")
    cluster.worker()
    job = cluster.finished(fit)
    assert (job.status, job.attempts) == ("failed", 2)
    assert "worker died or stopped answering 2 times" in job.error

    cluster.queue.publish(jobs.resume_job(cluster.db, fit.job_id))
    cluster.assert_one_undisturbed_result(fit)


@pytest.mark.parametrize("what", ["corpus", "model"])
def test_deleting_what_a_running_fit_uses_is_safe(cluster, what):
    doomed = cluster.fit()
    worker = cluster.trapped("fit", "hold")
    worker.wait_for_log(SPRUNG)
    if what == "corpus":
        corpora.delete_corpus(cluster.db, "sample")
    else:
        models.delete_model(cluster.db, doomed.resource_id)
    worker.wait_for_log("job stopped")
    job = cluster.job(doomed)
    assert (job.status, job.error) == ("cancelled", f"its {what} was deleted")

    if what == "corpus":
        cluster.assert_only_left(chunks=0, documents=0, batches=0)
        models.delete_model(cluster.db, doomed.resource_id)
        cluster.finished(cluster.upload())
    worker.signal(signal.SIGUSR1)
    cluster.assert_one_undisturbed_result(cluster.fit(upload=False))
    assert "Traceback" not in worker.log
