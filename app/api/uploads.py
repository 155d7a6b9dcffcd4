"""Receiving a file, raw under any content type or as a multipart form, in bounded memory."""

import hashlib
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from anyio import CancelScope
from fastapi import Request
from pydantic import ValidationError
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import FormData, UploadFile
from starlette.formparsers import MultiPartException, MultiPartParser

from app.api.problems import ProblemError, describe_mistakes
from app.api.routing import bounded_body, check_declared_size
from app.api.schemas.queries import Query
from app.api.service import service_of
from app.store import blobs, submissions
from app.store.errors import UNAVAILABLE

Options = TypeVar("Options", bound=Query)

_SETTING = "NPTOT_MAX_UPLOAD_BYTES"
_BATCH_BYTES = 2**20
_OPENING_BYTES = 2048
_MOST_FIELDS = 200
_LONGEST_FIELD = 10_000
_SEND_A_FILE = "send it with curl --data-binary @FILE, or curl -F file=@FILE"

_FILE = {"type": "string", "format": "binary"}
FILE_BODY: dict[str, Any] = {
    "application/octet-stream": {"schema": _FILE},
    "multipart/form-data": {
        "schema": {"type": "object", "properties": {"file": _FILE}, "required": ["file"]}
    },
}


@dataclass(frozen=True)
class Upload(Generic[Options]):
    """A stored file. `options` are the query's, with any that came as fields of a form."""

    blob: str
    options: Options
    opening: bytes
    digest: str | None


@asynccontextmanager
async def receive(
    request: Request, options: Options, *, digest: bool, queued: bool = True
) -> AsyncIterator[Upload[Options]]:
    """Store the request's file. Whatever can be refused without reading it is refused first."""
    service = service_of(request)
    limit = service.settings.max_upload_bytes
    check_declared_size(request, limit, _SETTING)
    # A request with an idempotency key may be a repeat, which needs no room in the queue.
    if queued and not digest:
        await run_in_threadpool(submissions.check_queue, service.db)
    chunks = bounded_body(request, limit, _SETTING)
    writer = blobs.BlobWriter(service.db)
    form = FormData()
    try:
        if request.headers.get("content-type", "").lower().startswith("multipart/form-data"):
            form = await _parse_form(request, chunks)
            options, chunks = _with_fields(options, form), _file_chunks(form)
        yield await _store(chunks, writer, options, digest)
    except BaseException:
        with CancelScope(shield=True), suppress(*UNAVAILABLE):
            await run_in_threadpool(writer.discard)
        raise
    finally:
        await form.close()


async def _store(
    chunks: AsyncIterator[bytes], writer: blobs.BlobWriter, options: Options, digest: bool
) -> Upload[Options]:
    hashed = hashlib.sha256() if digest else None
    opening, batch = b"", bytearray()

    def write_batch() -> None:
        if hashed is not None:
            hashed.update(batch)
        writer.write(batch)

    async for chunk in chunks:
        opening += chunk[: _OPENING_BYTES - len(opening)]
        batch += chunk
        if len(batch) >= _BATCH_BYTES:
            await run_in_threadpool(write_batch)
            batch = bytearray()
    if not opening:
        raise ProblemError(422, f"the file is empty: check its path, and {_SEND_A_FILE}")
    await run_in_threadpool(write_batch)
    blob = await run_in_threadpool(writer.finish)
    return Upload(blob, options, opening, hashed.hexdigest() if hashed else None)


async def _parse_form(request: Request, chunks: AsyncGenerator[bytes, None]) -> FormData:
    parser = MultiPartParser(
        request.headers, chunks, max_files=1, max_fields=_MOST_FIELDS, max_part_size=_LONGEST_FIELD
    )
    try:
        return await parser.parse()
    except MultiPartException as error:
        cause = error.message.rstrip(".")
        raise ProblemError(
            422, f"the form is not one file and its options ({cause}): {_SEND_A_FILE}"
        ) from None


async def _file_chunks(form: FormData) -> AsyncGenerator[bytes, None]:
    file = next(value for _, value in form.multi_items() if isinstance(value, UploadFile))
    while chunk := await file.read(_BATCH_BYTES):
        yield chunk


def _with_fields(options: Options, form: FormData) -> Options:
    fields: dict[str, Any] = {}
    for name in form:
        if values := [value for value in form.getlist(name) if isinstance(value, str)]:
            fields[name] = values if len(values) > 1 else values[0]
    if not any(isinstance(value, UploadFile) for _, value in form.multi_items()):
        raise ProblemError(422, f"the form has no file, or was cut off: {_SEND_A_FILE}")
    try:
        return options.model_validate(fields | options.model_dump(exclude_unset=True, exclude_none=True))
    except ValidationError as error:
        mistakes = [{**mistake, "loc": ("form", *mistake["loc"])} for mistake in error.errors()]
        raise ProblemError(422, describe_mistakes(mistakes)) from None
