"""What every route shares: bounded bodies, and JSON that is read whatever the content type says."""

import codecs
from collections.abc import AsyncGenerator, Callable, Coroutine
from typing import Any

import orjson
from fastapi import APIRouter, Request, Response
from fastapi.routing import APIRoute
from starlette.datastructures import MutableHeaders

from app.api.problems import ProblemError
from app.api.service import service_of


def check_declared_size(request: Request, limit: int, setting: str) -> None:
    """Refuse before the body is asked for, so that curl does not even send it."""
    if int(request.headers.get("content-length", 0)) > limit:
        raise _too_large(limit, setting)


async def bounded_body(request: Request, limit: int, setting: str) -> AsyncGenerator[bytes, None]:
    """the body's chunks, stopping at the first byte past the limit."""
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

        async def handle_json(request: Request) -> Response:
            limit = service_of(request).settings.max_request_bytes
            chunks = [chunk async for chunk in bounded_body(request, limit, "NPTOT_MAX_REQUEST_BYTES")]
            return await handle(_JsonRequest(request, b"".join(chunks)))

        return handle_json


def new_router(prefix: str, tag: str) -> APIRouter:
    return APIRouter(
        prefix=prefix, tags=[tag], route_class=_Route, generate_unique_id_function=lambda route: route.name
    )
