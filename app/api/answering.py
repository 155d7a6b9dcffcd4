"""Asking a finished model a question, with ETags, compression and a cache of the answers."""

import asyncio
import hashlib
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

from fastapi import Request, Response
from fastapi.responses import StreamingResponse
from isal import igzip
from starlette.concurrency import run_in_threadpool

from app.api.encoding import CSV, JSON, csv_pieces, json_pieces, to_json
from app.api.service import Service, service_of
from app.store import documents, models
from nptot_core import __version__
from nptot_core.table import Table

if TYPE_CHECKING:
    from nptot_core.model import Model

SMALLEST_COMPRESSED = 16_384
# Rows repeat so much that higher levels gain little, at several times the cost.
COMPRESSION_LEVEL = 1
# Longer answers are streamed, so that many at once cannot exhaust the memory.
_MOST_ROWS_HELD = 100_000

Question = Callable[["Model"], Table | dict[str, Any]]


def finished_model(request: Request, reference: str) -> tuple[models.StoredModel, "Model"]:
    stored = _finished_row(request, reference)
    return stored, served_model(service_of(request), stored)


def served_model(service: Service, stored: models.StoredModel) -> "Model":
    """With the texts of its corpus, while it has one."""
    return service.models.get(stored).with_texts(
        documents.text_reader(service.db, stored.corpus_id, stored.corpus_version)
    )


def model_headers(stored: models.StoredModel) -> dict[str, str]:
    """For CSV and files, which have no member to say where they came from."""
    return {"X-Model-Id": stored.id}


def answer(request: Request, reference: str, question: Question, format: str = "json") -> Response:
    """The question must depend on the model and on the request's address alone."""
    return _answer(request, _finished_row(request, reference), question, format)


async def answer_quickly(request: Request, reference: str, question: Question, format: str) -> Response:
    """As `answer`, for a question that a warm model answers in about a millisecond.

    That is done on the event loop, where it costs less than threads lose in passing the GIL around.
    """
    stored = await _shared_row(request, reference)
    if service_of(request).models.is_warm(stored):
        return _answer(request, stored, question, format)
    return await run_in_threadpool(_answer, request, stored, question, format)


async def _shared_row(request: Request, reference: str) -> models.StoredModel:
    """Requests that wait together share one read. It starts after all of them came, so it is never stale."""
    unstarted, key = service_of(request).unstarted_reads, (asyncio.get_running_loop(), reference)

    async def read() -> models.StoredModel:
        await asyncio.sleep(0)
        del unstarted[key]
        return await run_in_threadpool(_finished_row, request, reference)

    if key not in unstarted:
        unstarted[key] = asyncio.create_task(read())
    return await asyncio.shield(unstarted[key])


def _answer(request: Request, stored: models.StoredModel, question: Question, format: str) -> Response:
    service = service_of(request)
    asked = (
        __version__,
        stored.id,
        stored.revision,
        stored.corpus_id,
        request.scope["path"],
        request.scope["query_string"],
    )
    tag = f'"{hashlib.blake2b(ascii(asked).encode(), digest_size=16).hexdigest()}"'
    # Weak, since it stands for the compressed body too. no-cache makes a browser ask whether it still holds.
    headers = {"ETag": f"W/{tag}", "Cache-Control": "private, no-cache", **model_headers(stored)}
    if tag in request.headers.get("if-none-match", ""):
        return Response(status_code=304, headers=headers)

    media_type = CSV if format == "csv" else JSON
    takes_gzip = "gzip" in request.headers.get("accept-encoding", "")
    key = f"{tag}{takes_gzip}"
    if cached := service.answers.get(key):
        body, compressed = cached
    else:
        result = question(served_model(service, stored))
        pieces = _encode(stored, result, format)
        if len(result) > _MOST_ROWS_HELD:
            return StreamingResponse(pieces, headers=headers, media_type=media_type)
        body = b"".join(pieces)
        if compressed := takes_gzip and len(body) >= SMALLEST_COMPRESSED:
            body = igzip.compress(body, COMPRESSION_LEVEL, mtime=0)
        service.answers.put(key, body, compressed)
    if compressed:
        headers |= {"Content-Encoding": "gzip", "Vary": "Accept-Encoding"}
    return Response(body, headers=headers, media_type=media_type)


def _finished_row(request: Request, reference: str) -> models.StoredModel:
    stored = models.get_model(service_of(request).db, reference)
    models.require_finished(stored)
    return stored


def _encode(stored: models.StoredModel, result: Table | dict[str, Any], format: str) -> Iterable[bytes]:
    if not isinstance(result, Table):
        return [to_json({"model_id": stored.id, **result})]
    if format == "csv":
        return csv_pieces(result)
    return json_pieces({"model_id": stored.id, **result.meta, "next": None}, [result])
