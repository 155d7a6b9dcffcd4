"""Uploading, appending to and reading back corpora."""

import re
from contextlib import suppress
from dataclasses import asdict
from typing import Annotated, Any

import orjson
from fastapi import Path, Query, Request, Response
from starlette.concurrency import run_in_threadpool

from app.api import uploads
from app.api.encoding import json_response, moment, page_response, table_response
from app.api.routing import new_router
from app.api.schemas import queries
from app.api.schemas.answers import FoundDocuments
from app.api.schemas.bodies import Reference
from app.api.schemas.common import Page
from app.api.schemas.resources import Appended, Corpus, Document, SkippedRow
from app.api.service import service_of
from app.api.starting import IdempotencyKey, idempotency, start, started_responses
from app.store import corpora, documents, jobs
from app.store.database import Database
from app.store.errors import ConflictError
from app.store.submissions import Submission
from nptot_core.reading import stored_options
from nptot_core.table import Table
from nptot_core.times import TimeAxis, format_time, portable_zone

router = new_router("/v1/corpora", "corpora")

CorpusReference = Annotated[Reference, Path(description="The corpus's id or name.", examples=["speeches"])]
_COUNTS = ("n_documents", "n_undated", "n_skipped", "n_duplicates", "n_tokens", "time_range")
_LEADING_NAME = re.compile(rb'\s*\{\s*"name"\s*:\s*("(?:[^"\\]|\\.)*")\s*,\s*"documents"\s*:\s*\[')
_DOCUMENTS_BODY = {
    "schema": {
        "type": "object",
        "properties": {
            "name": {"type": "string"},
            "documents": {"type": "array", "items": {"type": "object"}},
        },
        "required": ["documents"],
    },
    "example": {
        "documents": [{"id": "1847-1", "timestamp": "1847-12-07", "text": "The war with Mexico goes on."}]
    },
}
_BODY = {
    "requestBody": {"required": True, "content": uploads.FILE_BODY | {"application/json": _DOCUMENTS_BODY}}
}


def describe(corpus: corpora.StoredCorpus) -> dict[str, Any]:
    return {
        "id": corpus.id,
        "name": corpus.name,
        "status": corpus.status,
        "job_id": corpus.job_id,
        "error": corpus.error,
        "created_at": moment(corpus.created_at),
        "version": corpus.version,
        **{name: corpus.summary.get(name) for name in _COUNTS},
        "detected": _detected(corpus),
        "options": stored_options(corpus.options),
        "warnings": corpus.summary.get("warnings", []),
    }


def _detected(corpus: corpora.StoredCorpus) -> dict[str, Any] | None:
    """An old corpus may name a zone that only its server knows, and that a browser would refuse."""
    detected: dict[str, Any] | None = corpus.summary.get("detected")
    if not detected or "axis" not in detected:
        return detected
    zone = {"timezone": portable_zone(detected["axis"]["timezone"])}
    return detected | zone | {"axis": detected["axis"] | zone}


def describe_document(document: documents.StoredDocument, axis: TimeAxis) -> dict[str, Any]:
    return {
        "id": document.id,
        "time": None if document.start is None else format_time(document.start, axis),
        "time_end": None if document.end is None else format_time(document.end, axis),
        "text": document.text,
        "tokens": document.tokens,
        "metadata": document.metadata,
        "parent": document.parent,
    }


def _name_in(opening: bytes) -> str | None:
    """The worker finds a body's name wherever it stands, but the 202 should have it when it comes first."""
    if match := _LEADING_NAME.match(opening):
        with suppress(orjson.JSONDecodeError):
            return str(orjson.loads(match[1])) or None
    return None


@router.post("", status_code=202, responses=started_responses(Corpus), openapi_extra=_BODY)
async def upload_corpus(
    request: Request, query: Annotated[queries.UploadQuery, Query()], key: IdempotencyKey = None
) -> Response:
    """Send a file's bytes under any content type, a multipart `file`, or JSON `{"name", "documents"}`.

    The format, encoding, columns and dates are found from the file; the options override what is found.

        curl --data-binary @speeches.csv 'localhost:8000/v1/corpora?name=speeches&wait=60'
    """
    db = service_of(request).db
    async with uploads.receive(request, query, digest=bool(key)) as upload:
        name, options = upload.options.name or _name_in(upload.opening), upload.options.read_options()
        once = idempotency(request, key, name, options, upload.digest)
    return await start(
        request,
        "corpora",
        lambda: corpora.create_corpus(db, upload.blob, name, options, once),
        lambda submission: describe(corpora.get_corpus(db, submission.resource_id)),
        upload.options.wait,
    )


@router.get("", response_model=Page[Corpus])
def list_corpora(request: Request, query: Annotated[queries.Listing, Query()]) -> Response:
    """Newest first.

    curl 'localhost:8000/v1/corpora?limit=10'
    """
    db = service_of(request).db
    page = corpora.list_corpora(db, query.limit, query.cursor, name=query.name, status=query.status)
    return page_response(request, query, Corpus, [describe(corpus) for corpus in page.items], page.next)


@router.get("/{id}", response_model=Corpus)
async def get_corpus(
    request: Request, id: CorpusReference, query: Annotated[queries.Waiting, Query()]
) -> Response:
    """What was read, and how. A failed corpus has its `error`, and in `detected` the columns to choose from.

    `wait` covers appends too.

        curl localhost:8000/v1/corpora/speeches
    """
    service = service_of(request)
    corpus = await run_in_threadpool(corpora.get_corpus, service.db, id)
    if query.wait and (reading := await run_in_threadpool(_reading_jobs, service.db, corpus.id)):
        await service.watcher.wait(request, reading, query.wait)
        corpus = await run_in_threadpool(corpora.get_corpus, service.db, corpus.id)
    return json_response(describe(corpus))


def _reading_jobs(db: Database, corpus_id: str) -> set[str]:
    limit = db.settings.max_queued_jobs
    pages = (jobs.list_jobs(db, limit, status=status, corpus_id=corpus_id) for status in jobs.UNFINISHED)
    return {job.id for page in pages for job in page.items if job.queue == "ingest"}


@router.delete("/{id}", status_code=204)
def delete_corpus(request: Request, id: CorpusReference) -> None:
    """Deletes the texts and cancels the corpus's jobs. Finished models stay, without their texts.

    If several corpora have the name, the answer is a 409 that lists their ids.

        curl -X DELETE localhost:8000/v1/corpora/speeches
    """
    service = service_of(request)
    stored = corpora.get_corpus(service.db, id)
    corpora.delete_corpus(service.db, id)
    service.corpora.forget(stored.id)


@router.post("/{id}/documents", status_code=202, responses=started_responses(Appended), openapi_extra=_BODY)
async def append_documents(
    request: Request,
    id: CorpusReference,
    query: Annotated[queries.AppendQuery, Query()],
    key: IdempotencyKey = None,
) -> Response:
    """Add documents, read as the first upload was. The answer's `status` and `job_id` are the append's.

    A known id with the same content changes nothing; with other content it is listed under `skipped`.

        curl --data-binary @more.csv 'localhost:8000/v1/corpora/speeches/documents?wait=60'
    """
    db = service_of(request).db
    corpus = await run_in_threadpool(corpora.get_corpus, db, id)
    async with uploads.receive(request, query, digest=bool(key)) as upload:
        options = upload.options.read_options()
        once = idempotency(request, key, options, upload.digest)

    def describe_append(submission: Submission) -> dict[str, Any]:
        job = jobs.get_job(db, submission.job_ids[0])
        append = {"status": job.status, "job_id": job.id, "error": job.error, "appended": job.result}
        return describe(corpora.get_corpus(db, submission.resource_id)) | append

    return await start(
        request,
        "corpora",
        lambda: corpora.append_to_corpus(db, corpus.id, upload.blob, options, once),
        describe_append,
        upload.options.wait,
    )


@router.get("/{id}/documents", response_model=FoundDocuments)
def list_documents(
    request: Request, id: CorpusReference, query: Annotated[queries.SearchQuery, Query()]
) -> Response:
    """The documents as they were read, in the order they came.

    `q`, `from`, `to` and `where` choose among them, and the earliest then comes first.

        curl 'localhost:8000/v1/corpora/speeches/documents?q=immigra*&limit=3'
    """
    service = service_of(request)
    db, corpus = service.db, corpora.get_corpus(service.db, id)
    corpora.require_read(corpus)
    axis = TimeAxis(**corpus.summary["detected"]["axis"])
    if query.q or query.start or query.end or query.where:
        with service.corpora.using(corpus) as held:
            found = held.search(
                *(query.q or None, query.start, query.end, query.conditions),
                *(query.limit, query.offset, query.timezone),
            )
        stored = documents.documents_at(db, corpus.id, found["position"], held.version)
        if len(stored) < len(found):
            raise ConflictError(f"corpus {corpus.id} was deleted meanwhile")
        items = [stored[position] for position in found["position"]]
        head = found.meta | {"next": query.following(found.meta["total"])}
    else:
        page = documents.list_documents(db, corpus.id, query.limit, query.cursor)
        items, head = page.items, {"total": corpus.summary["n_documents"], "next": page.next}
    rows = [describe_document(document, axis) for document in items]
    return table_response(request, query, Table.from_rows(Document.model_fields, rows), head)


@router.get("/{id}/skipped", response_model=Page[SkippedRow])
def list_skipped_rows(
    request: Request, id: CorpusReference, query: Annotated[queries.Paged, Query()]
) -> Response:
    """Every row that did not become a document, with its number and the reason.

    curl localhost:8000/v1/corpora/speeches/skipped
    """
    db = service_of(request).db
    corpus = corpora.get_corpus(db, id)
    corpora.require_read(corpus)
    page = documents.list_skipped(db, corpus.id, query.limit, query.cursor)
    return page_response(request, query, SkippedRow, [asdict(row) for row in page.items], page.next)
