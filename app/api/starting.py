"""Requests that start jobs: idempotency keys, `wait`, and the status that tells how it went."""

import hashlib
from collections.abc import Callable
from typing import Annotated, Any

from fastapi import Header, Request, Response
from pydantic import BaseModel
from starlette.concurrency import run_in_threadpool

from app.api.encoding import json_response, to_json
from app.api.problems import ProblemError
from app.api.service import service_of
from app.store import jobs
from app.store.submissions import Idempotency, Submission
from nptot_core.errors import NotFoundError

IdempotencyKey = Annotated[
    str | None,
    Header(
        alias="Idempotency-Key",
        max_length=255,
        description="Any unique text. Sending the same request with it again starts nothing new.",
    ),
]


def started_responses(shape: type[BaseModel]) -> dict[int | str, dict[str, Any]]:
    return {
        201: {"model": shape, "description": "With `wait`: the job has succeeded."},
        202: {"model": shape, "description": "The job is queued or running."},
    }


def idempotency(request: Request, key: str | None, *content: Any) -> Idempotency | None:
    """`content` is all that the request asks for beside its path. `wait` is no part of it."""
    if not key:
        return None
    return Idempotency(key, hashlib.sha256(to_json([request.scope["path"], content])).hexdigest())


async def start(
    request: Request,
    collection: str,
    submit: Callable[[], Submission],
    describe: Callable[[Submission], dict[str, Any]],
    wait: float,
) -> Response:
    """Submit, publish and perhaps wait. `submit` and `describe` block, so they run on a thread."""
    service = service_of(request)

    def submit_and_publish() -> Submission:
        submission = submit()
        service.queue.publish(submission)
        return submission

    def conclude() -> Response:
        found = list(jobs.get_jobs(service.db, submission.job_ids).values())
        ended = all(job.finished for job in found)
        try:
            resource = describe(submission)
        except NotFoundError:
            detail = f"{submission.resource_id} has been deleted since it was asked for: send a new request"
            raise ProblemError(409, detail, job_id=submission.job_id) from None
        if ended and submission.outcome == "unchanged":
            return json_response(resource, 200, headers)
        if not (ended and wait):
            return json_response(resource, 202, headers)
        # A comparison is worth having if any of its fits is; its rows say which failed.
        if found and all(job.status != "succeeded" for job in found):
            raise _failure(found[0], resource, headers)
        return json_response(resource, 201, headers)

    submission = await run_in_threadpool(submit_and_publish)
    request.scope["job_id"] = submission.job_id
    headers = {"Location": f"/v1/{collection}/{submission.resource_id}"}
    if submission.outcome == "replayed":
        headers["Idempotent-Replayed"] = "true"
    if wait:
        await service.watcher.wait(request, submission.job_ids, wait)
    return await run_in_threadpool(conclude)


def _failure(job: jobs.Job, resource: dict[str, Any], headers: dict[str, str]) -> ProblemError:
    if job.status == "cancelled":
        status, detail = 409, job.error or f"the job was cancelled: go on with POST /v1/jobs/{job.id}/resume"
    else:
        status, detail = 422 if job.input_at_fault else 500, job.error or "the job failed"
    return ProblemError(
        status,
        detail,
        headers=headers,
        job_id=job.id,
        corpus_id=job.corpus_id,
        model_id=job.model_id,
        detected=resource.get("detected"),
    )
