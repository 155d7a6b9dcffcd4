from app.store import fits, jobs
from nptot_core import FitSettings
from tests.support.jobs import json_lines, queue_upload, run_queued
from tests.support.samples import records


def test_a_misspelt_source_column_fails_before_any_sampling(db):
    run_queued(db, queue_upload(db, json_lines(records()), "sample"))
    submission = fits.create_model(db, "sample", None, FitSettings(source_column="outlte"))
    run_queued(db)

    job = jobs.get_job(db, submission.job_id)
    assert job.input_at_fault and job.error.startswith("source_column: 'outlte'")
    assert job.full_progress["sweep"] is None
