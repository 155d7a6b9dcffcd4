"""Running jobs inside the test's own process, through the worker's real code."""

import orjson

from app.store import blobs, corpora, jobs
from worker.runner import Runner


def run_queued(db, submission=None):
    """Run every queued job, or only a submission's, oldest first, as a worker would."""
    runner = Runner(db, "test")
    for job in reversed(jobs.list_jobs(db, 1000, status="queued").items):
        if submission is None or job.id in submission.job_ids:
            runner.run(job.id)


def json_lines(records):
    return b"".join(orjson.dumps(record) + b"\n" for record in records)


def store_blob(db, content):
    writer = blobs.BlobWriter(db)
    writer.write(content)
    return writer.finish()


def queue_upload(db, content, name=None, **options):
    return corpora.create_corpus(db, store_blob(db, content), name, options)
