"""No state of Redis stops work, and only the Redis that was named is trusted."""

import signal
import subprocess
from contextlib import closing

import pytest

from app import queue
from app.queue import JobQueue
from app.settings import Settings
from app.store import corpora
from app.store.errors import StartupError
from app.store.submissions import Submission
from tests.support.jobs import json_lines, queue_upload
from tests.support.processes import free_port, wait_until
from tests.support.samples import records
from tests.support.servers import Redis


def is_reachable(url):
    with closing(JobQueue(Settings(broker_url=url))) as jobs:
        return jobs.is_reachable()


def test_work_goes_on_without_redis_and_messages_are_taken_when_it_is_back(cluster, redis_server):
    api = cluster.api(wait=False)
    worker = cluster.trapped("fit", "hold")
    worker.wait_for_log("listening to the broker")
    fit = cluster.fit()
    worker.wait_for_log("trap sprung")
    redis_server.stop()
    worker.signal(signal.SIGUSR1)
    cluster.assert_one_undisturbed_result(fit)

    client = api.wait_until_ready().client
    assert client.get("/readyz").json()["status"] == "degraded"
    assert client.post("/v1/corpora?wait=120", content=json_lines(records())).status_code == 201

    redis_server.start()
    with redis_server.client() as redis:
        cluster.queue.publish(fit)
        assert "cmdstat_lpush" in redis.info("commandstats")
        wait_until(lambda: not redis.llen("nptot:fit"), "the message to be taken")
    assert client.get("/readyz").json()["status"] == "ok"


def test_a_broker_that_refuses_every_command_stops_no_work(cluster, redis_server):
    with redis_server.client() as redis:
        redis.set("nptot:ingest", "not a list")
        redis.set("nptot:_kombu.binding.ingest", "not a set")
    worker = cluster.worker("--queue", "ingest")
    worker.wait_for_log("ResponseError")
    assert cluster.finished(cluster.upload()).status == "succeeded"
    assert worker.stop() == 0


def test_the_messages_of_deleted_jobs_hold_up_no_other(cluster, redis_server):
    deleted = queue_upload(cluster.db, b"x")
    corpora.delete_corpus(cluster.db, deleted.resource_id)
    cluster.queue.publish(deleted)
    with redis_server.client() as redis:
        redis.lpush("nptot:ingest", *[redis.lindex("nptot:ingest", 0)] * 20_000)
        upload = cluster.upload()
        cluster.worker("--queue", "ingest")
        assert cluster.finished(upload).status == "succeeded"
        assert redis.llen("nptot:ingest") > 10_000


def test_another_programs_celery_variables_are_ignored(redis_server, monkeypatch):
    for name in ("BROKER_URL", "BROKER_READ_URL", "BROKER_WRITE_URL", "RESULT_BACKEND"):
        monkeypatch.setenv(f"CELERY_{name}", f"redis://127.0.0.1:{free_port()}")
    for name in ("LOADER", "CONFIG_MODULE"):
        monkeypatch.setenv(f"CELERY_{name}", "another_program")
    with closing(JobQueue(Settings(broker_url=redis_server.url))) as jobs, redis_server.client() as redis:
        jobs.publish(Submission("model", ["job"]))
        assert redis.llen("nptot:fit") == 1


def test_only_an_old_redis_is_refused_at_start(redis_server, monkeypatch):
    with closing(JobQueue(Settings(broker_url=redis_server.url))) as jobs, redis_server.client() as redis:
        jobs.require_supported()
        monkeypatch.setattr(queue, "OLDEST_REDIS", (99, 0))
        with pytest.raises(StartupError, match=r"the broker is Redis \d.*99\.0 or newer"):
            jobs.require_supported()
        redis.execute_command("ACL SETUSER default -info")
        jobs.require_supported()
        assert jobs.is_reachable()
        redis_server.stop()
        jobs.require_supported()


def test_tls_checks_the_certificate_and_its_name(tmp_path):
    request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout tls.key -out tls.crt"
    names = ["-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1"]
    subprocess.run(["openssl", *request.split(), *names], cwd=tmp_path, check=True, capture_output=True)
    with closing(Redis(tmp_path, tls=True)) as server:
        trusting = f"{server.url}?ssl_ca_certs={tmp_path}/tls.crt"
        assert is_reachable(trusting)
        assert not is_reachable(server.url)
        assert not is_reachable(trusting.replace("@127.0.0.1", "@localhost"))
        assert is_reachable(f"{server.url}?ssl_cert_reqs=none")
