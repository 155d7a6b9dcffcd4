"""What every route shares: bounded bodies, and JSON that is read whatever the content type says."""

import codecs
from collections.abc import AsyncGenerator, Callable, Coroutine
from typing import Any

import orjson
from fastapi import APIRouter, Request, Response
from fastapi.routing import APIRoute
from starlette.concurrency import run_in_threadpool
from starlette.convertors import PathConvertor, register_url_convertor
from starlette.datastructures import MutableHeaders

from app.api.json_size import check_counts
from app.api.problems import ProblemError
from app.api.schemas.bodies import MAX_DOCUMENTS, Documents
from app.api.service import service_of

# Keys, objects and lists. Settings have few, while each document may bring all the fields of its source.
_MOST_PARTS = 20_000
_MOST_PARTS_OF_DOCUMENTS = 200 * MAX_DOCUMENTS


class _TextConvertor(PathConvertor):
    """`{name:text}` is the rest of the path. Unlike `{name:path}`, it may hold line breaks."""

    regex = "(?s:.*)"


register_url_convertor("text", _TextConvertor())


def check_declared_size(request: Request, limit: int, setting: str) -> None:
    """Refuse before the body is asked for, so that curl does not even send it."""
    if int(request.headers.get("content-length", 0)) > limit:
        raise _too_large(limit, setting)


async def bounded_body(request: Request, limit: int, setting: str) -> AsyncGenerator[bytes, None]:
    """The body's chunks, stopping at the first byte past the limit."""
    check_declared_size(request, limit, setting)
    size = 0
    async for chunk in request.stream():
        size += len(chunk)
        if size > limit:
            raise _too_large(limit, setting)
        yield chunk


def _too_large(limit: int, setting: str) -> ProblemError:
    return ProblemError(
        413, f"the request is larger than the limit of {limit:,} bytes: send it in parts, or raise {setting}"
    )


class _JsonRequest(Request):
    """A request whose body has been read and parsed already."""

    def __init__(self, request: Request, body: bytes) -> None:
        # `curl -d` calls JSON a form. The guard, not the content type, is what stops other sites' forms.
        MutableHeaders(scope=request.scope)["content-type"] = "application/json"
        super().__init__(request.scope, request.receive)
        self._body = body
        try:
            # Unlike the standard parser, orjson refuses NaN, lone surrogates and endless nesting.
            self._json = orjson.loads(body.removeprefix(codecs.BOM_UTF8))
        except orjson.JSONDecodeError as error:
            cause = f"is not valid JSON ({error})" if body else "is empty"
            raise ProblemError(422, f"the body {cause}: send a JSON object, as /docs shows") from None


class _Route(APIRoute):
    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()
        if self.body_field is None:
            return handle
        has_documents = self.body_field.field_info.annotation is Documents
        most_parts = _MOST_PARTS_OF_DOCUMENTS if has_documents else _MOST_PARTS

        async def handle_json(request: Request) -> Response:
            limit = service_of(request).settings.max_request_bytes
            body = b"".join(
                [chunk async for chunk in bounded_body(request, limit, "NPTOT_MAX_REQUEST_BYTES")]
            )
            if len(body) > MAX_DOCUMENTS:
                await run_in_threadpool(check_counts, body, MAX_DOCUMENTS, most_parts)
            return await handle(_JsonRequest(request, body))

        return handle_json


def new_router(prefix: str, tag: str) -> APIRouter:
    return APIRouter(
        prefix=prefix, tags=[tag], route_class=_Route, generate_unique_id_function=lambda route: route.name
    )
