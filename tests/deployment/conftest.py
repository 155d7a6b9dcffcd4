import signal
import sys
from contextlib import closing
from pathlib import Path

import pytest

from app.queue import JobQueue
from app.settings import Settings
from app.store import fits, jobs, models, sweeping
from app.store.database import Database
from app.store.migrate import migrate
from nptot_core import FitSettings
from tests.support.jobs import json_lines, queue_upload, run_queued
from tests.support.processes import wait_until
from tests.support.rows import count, job_row, set_all
from tests.support.samples import assert_same_model, records, undisturbed
from tests.support.service import Launcher

SWEEPS = 60
TRAPPED_WORKER = Path(__file__).parents[1] / "support" / "trapped_worker.py"


class Cluster(Launcher):
    """PostgreSQL, Redis and worker processes that share no folder. The test itself submits the jobs."""

    def __init__(self, folder, database_url, broker_url):
        shared = {"database_url": database_url, "broker_url": broker_url}
        super().__init__(folder, lease_seconds=120, checkpoint_seconds=0.05, **shared)
        settings = Settings(**self.settings)
        migrate(settings)
        self.db = Database(settings)
        self.queue = JobQueue(settings)
        self.expected = undisturbed(sweeps=SWEEPS)  # first, so that the workers find the kernels compiled

    def trapped(self, point, action, **options):
        return self.worker(
            program=(sys.executable, "-P", TRAPPED_WORKER, point, action), wait=False, **options
        )

    def kill_at(self, point):
        """Start a worker that dies there, and move time on to the end of its lease."""
        assert self.trapped(point, "SIGKILL").wait() == -signal.SIGKILL
        set_all(self.db, "jobs", lease_until=1)

    def upload(self):
        submission = queue_upload(self.db, json_lines(records()), "sample")
        self.queue.publish(submission)
        return submission

    def fit(self, *, upload=True, chains=1):
        self.expected = undisturbed(sweeps=SWEEPS, chains=chains) if chains > 1 else self.expected
        if upload:
            queue_upload(self.db, json_lines(records()), "sample")
            run_queued(self.db)
        submission = fits.create_model(self.db, "sample", None, FitSettings(sweeps=SWEEPS, chains=chains))
        self.queue.publish(submission)
        return submission

    def job(self, submission):
        return job_row(self.db, submission.job_id)

    def finished(self, submission):
        wait_until(lambda: jobs.get_job(self.db, submission.job_id).finished, "the job to end")
        return self.job(submission)

    def assert_one_undisturbed_result(self, submission):
        job = self.finished(submission)
        assert job.status == "succeeded", job.error
        (stored,) = models.list_models(self.db, 10).items
        assert_same_model(models.load_model(self.db, stored), self.expected)
        assert count(self.db, "topics") == self.expected.n_topics
        self.assert_only_left(hurry=True, blobs=2, documents=len(records()))  # one corpus and one model
        return job

    def assert_only_left(self, *, hurry=False, **counts):
        """The workers' sweepers clear the rest, once what a dead worker was writing has expired.

        With `hurry` this process sweeps too, rather than wait for their next round.
        """
        with self.db.write() as connection:
            connection.exec_driver_sql("UPDATE blobs SET expires_at = 0")

        def is_clear():
            if hurry:
                sweeping.clear_garbage(self.db)
            return all(count(self.db, table) == n for table, n in counts.items())

        wait_until(is_clear, f"only {counts}")

    def close(self):
        super().close()
        self.queue.close()
        self.db.close()


@pytest.fixture
def cluster(tmp_path, postgres, redis_server):
    with closing(Cluster(tmp_path, postgres.create_database(), redis_server.url)) as cluster:
        yield cluster
    assert not (tmp_path / "data").exists(), "production must not need a data folder"
