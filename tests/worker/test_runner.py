"""Which job a worker takes, and when it counts as able to work."""

import pytest
from sqlalchemy import exc

from app.store import fits, jobs, leases
from nptot_core import FitSettings
from tests.support.jobs import json_lines, queue_upload, run_queued
from tests.support.samples import records
from worker import runner
from worker.runner import Runner


def test_an_upload_does_not_wait_for_a_line_of_fits(db, monkeypatch):
    queue_upload(db, json_lines(records()[:20]), "sample")
    run_queued(db)
    for _ in range(3):
        fits.create_model(db, "sample", None, FitSettings())
    queue_upload(db, b"x")
    order = []

    def task(attempt):
        order.append(attempt.lease.kind)
        jobs.cancel_job(db, attempt.lease.job_id)

    monkeypatch.setattr(runner, "task_of", lambda _: task)
    Runner(db, "test", ["fit", "ingest"]).work()
    assert order == ["fit", "ingest", "fit", "fit"]


def test_a_worker_that_can_read_but_not_claim_is_not_able(db, monkeypatch):
    def refuse(*_):
        raise exc.OperationalError("", {}, OSError())

    queue_upload(db, b"x")
    worker = Runner(db, "test")
    with monkeypatch.context() as patch, pytest.raises(exc.OperationalError):
        patch.setattr(leases, "claim", refuse)
        worker.work()
    assert not worker.was_able_within(3600)
    worker.work()
    assert worker.was_able_within(3600)
