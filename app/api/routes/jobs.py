"""Following, cancelling and resuming jobs."""

from collections.abc import AsyncIterator
from typing import Annotated, Any

from fastapi import Header, Path, Query, Request, Response
from fastapi.responses import StreamingResponse
from fastapi.sse import KEEPALIVE_COMMENT, format_sse_event
from starlette.concurrency import run_in_threadpool

from app.api.encoding import json_response, moment, page_response, to_json
from app.api.routing import new_router
from app.api.schemas import queries
from app.api.schemas.bodies import Reference
from app.api.schemas.common import Page
from app.api.schemas.resources import Job
from app.api.service import service_of
from app.api.starting import start, started_responses
from app.api.watching import JobWatcher
from app.store import corpora, jobs

router = new_router("/v1/jobs", "jobs")

JobId = Annotated[Reference, Path(description="The job's id.", examples=["job_3a7c9e51d2b8f064"])]
LastEventId = Annotated[
    str | None, Header(alias="Last-Event-ID", description="`EventSource` sends it when it connects again.")
]
_EVENT_STREAM = "text/event-stream"
_KEEPALIVE_SECONDS = 15


def describe(job: jobs.Job) -> dict[str, Any]:
    return {
        "id": job.id,
        "kind": job.kind,
        "status": job.status,
        "attempts": job.attempts,
        "error": job.error,
        "progress": job.full_progress,
        "result": job.result,
        "corpus_id": job.corpus_id,
        "model_id": job.model_id,
        "parent_id": job.parent_id,
        "created_at": moment(job.created_at),
        "started_at": moment(job.started_at),
        "finished_at": moment(job.finished_at),
    }


@router.get("", response_model=Page[Job])
def list_jobs(request: Request, query: Annotated[queries.JobListing, Query()]) -> Response:
    """Newest first.

    curl 'localhost:8000/v1/jobs?status=running'
    """
    db = service_of(request).db
    corpus_id = corpora.get_corpus(db, query.corpus_id).id if query.corpus_id else None
    page = jobs.list_jobs(
        db, query.limit, query.cursor, status=query.status, corpus_id=corpus_id, parent_id=query.parent_id
    )
    return page_response(request, query, Job, [describe(job) for job in page.items], page.next)


@router.get("/{id}", response_model=Job)
async def get_job(request: Request, id: JobId, query: Annotated[queries.Waiting, Query()]) -> Response:
    """With `wait`, answers when the job ends or the time is up. Either way it is a 200: read `status`.

    curl "localhost:8000/v1/jobs/$JOB?wait=60"
    """
    service = service_of(request)
    job = await run_in_threadpool(jobs.get_job, service.db, id)
    request.scope["job_id"] = job.id
    if query.wait and not job.finished:
        await service.watcher.wait(request, [job.id], query.wait)
        job = await run_in_threadpool(jobs.get_job, service.db, id)
    return json_response(describe(job))


@router.get(
    "/{id}/stream",
    response_class=StreamingResponse,
    responses={
        200: {"content": {_EVENT_STREAM: {"example": 'data: {"id": "job_3a7c9e51d2b8f064", ...}\n\n'}}},
        204: {"description": "The job has ended, and `Last-Event-ID` shows that the client has been told."},
    },
)
async def stream_job(request: Request, id: JobId, last_event_id: LastEventId = None) -> Response:
    """Server-sent events: the job as it is now, then at each change. The stream closes when the job ends.

    curl -N localhost:8000/v1/jobs/$JOB/stream
    """
    service = service_of(request)
    job = await run_in_threadpool(jobs.get_job, service.db, id)
    request.scope["job_id"] = job.id
    if job.finished and last_event_id == _ending_id(job):
        # EventSource connects again whenever a stream closes, until it gets this status.
        return Response(status_code=204, headers={"Cache-Control": "no-store"})
    # X-Accel-Buffering stops nginx from holding events back.
    headers = {"Cache-Control": "no-cache", "X-Accel-Buffering": "no"}
    return StreamingResponse(_events(service.watcher, job), headers=headers, media_type=_EVENT_STREAM)


async def _events(watcher: JobWatcher, job: jobs.Job) -> AsyncIterator[bytes]:
    yield _event(job)
    if job.finished:
        return
    with watcher.watch([job.id]) as watch:
        while not job.finished and not watch.released and watch.jobs != []:
            if not await watch.change(_KEEPALIVE_SECONDS):
                yield KEEPALIVE_COMMENT
            elif watch.jobs and watch.jobs[0] != job:
                job = watch.jobs[0]
                yield _event(job)


def _event(job: jobs.Job) -> bytes:
    return format_sse_event(data_str=to_json(describe(job)).decode(), id=_ending_id(job))


def _ending_id(job: jobs.Job) -> str | None:
    """With the time in it, since a job that is resumed ends again."""
    return f"{job.status}-{job.finished_at}" if job.finished else None


@router.post("/{id}/cancel", response_model=Job)
def cancel_job(request: Request, id: JobId) -> Response:
    """Stop a job. A fit keeps its checkpoint.

    curl -X POST localhost:8000/v1/jobs/$JOB/cancel
    """
    job = jobs.cancel_job(service_of(request).db, id)
    request.scope["job_id"] = job.id
    return json_response(describe(job))


@router.post(
    "/{id}/resume",
    status_code=202,
    responses=started_responses(Job)
    | {200: {"model": Job, "description": "It was under way, and has ended."}},
)
async def resume_job(request: Request, id: JobId, query: Annotated[queries.Waiting, Query()]) -> Response:
    """Queue a cancelled or failed job again. A fit goes on from its checkpoint.

    curl -X POST localhost:8000/v1/jobs/$JOB/resume
    """
    db = service_of(request).db
    return await start(
        request, "jobs", lambda: jobs.resume_job(db, id), lambda _: describe(jobs.get_job(db, id)), query.wait
    )
