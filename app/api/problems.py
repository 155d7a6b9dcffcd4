"""Errors as RFC 9457 problems, and the status that each kind of error has."""

import logging
from collections.abc import Mapping
from difflib import get_close_matches
from http import HTTPStatus
from typing import Any

import orjson
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from app import logs
from app.store.database import is_disk_full
from app.store.errors import UNAVAILABLE, AmbiguousNameError, ConflictError, QueueFullError
from nptot_core.errors import InputError, NotFoundError
from nptot_core.settings import FitSettings, describe_mistake

MEDIA_TYPE = "application/problem+json"
_MISTAKES_SHOWN = 5
_LONGEST_DETAIL = 4000
_RETRY = {"Retry-After": "5"}

log = logging.getLogger("nptot.api")


class ProblemError(Exception):
    """An answer other than success. `members` are added to its body."""

    def __init__(
        self, status: int, detail: str, *, headers: Mapping[str, str] | None = None, **members: Any
    ) -> None:
        super().__init__(detail)
        self.status = status
        self._headers = headers
        self._members = members

    def response(self) -> Response:
        body = {
            "type": "about:blank",
            "title": HTTPStatus(self.status).phrase,
            "status": self.status,
            "detail": str(self)[:_LONGEST_DETAIL].encode(errors="replace").decode(),
            "request_id": logs.current().get("request_id"),
            **{name: value for name, value in self._members.items() if value is not None},
        }
        return Response(orjson.dumps(body), self.status, self._headers, MEDIA_TYPE)


def describe_mistakes(mistakes: list[Any]) -> str:
    """Word pydantic's errors, whose locations start with 'body', 'query' or the like."""
    lines = list(dict.fromkeys(_describe(mistake) for mistake in mistakes[:100]))
    more = ["and more"] if len(lines) > _MISTAKES_SHOWN else []
    return "; ".join(lines[:_MISTAKES_SHOWN] + more)


def _describe(mistake: Any) -> str:
    source, *place = mistake["loc"]
    if mistake["type"] == "missing":
        return (
            f"the {source} lacks '{'.'.join(map(str, place))}', which is required" if place else "send a body"
        )
    if not place and source == "body" and mistake["type"] != "value_error":
        return "the body must be a JSON object, as /docs shows"
    line = describe_mistake({**mistake, "loc": place})
    if mistake["type"] != "extra_forbidden":
        return line
    close = get_close_matches(str(place[-1])[:100], [*FitSettings.model_fields, "corpus_id", "name"], n=1)
    return (
        f"{line}: did you mean '{close[0]}'?"
        if close and close != place[-1:]
        else f"{line}: /docs lists them"
    )


def _as_problem(request: Request, error: Exception) -> ProblemError:
    match error:
        case ProblemError():
            return error
        case RequestValidationError():
            return ProblemError(422, describe_mistakes(list(error.errors())))
        case NotFoundError():
            return ProblemError(404, str(error))
        case AmbiguousNameError():
            return ProblemError(409, str(error), ids=error.ids)
        case ConflictError():
            return ProblemError(409, str(error))
        case QueueFullError():
            return ProblemError(429, str(error), headers=_RETRY)
        case InputError():
            return ProblemError(422, str(error))
        case ClientDisconnect():
            return ProblemError(400, "the connection closed before the body ended: send it again")
        case HTTPException(status_code=404 | 405):
            detail = f"there is no route {request.method} {request.scope['path'][:200]}: /docs lists them"
            return ProblemError(error.status_code, detail, headers=error.headers)
        case HTTPException():
            return ProblemError(error.status_code, error.detail, headers=error.headers)
    log.warning("the database is unavailable: %s", getattr(error, "orig", error))
    if is_disk_full(error):
        return ProblemError(507, "the database's disk is full: delete corpora or models, or free some space")
    return ProblemError(503, "the database is not answering: try again shortly", headers=_RETRY)


async def _handle(request: Request, error: Exception) -> Response:
    return _as_problem(request, error).response()


def add_handlers(app: FastAPI) -> None:
    """Anything not named here is a fault of the service, which the observer logs and answers with a 500."""
    expected = (ProblemError, RequestValidationError, InputError, ClientDisconnect, HTTPException)
    for kind in (*expected, *UNAVAILABLE):
        app.add_exception_handler(kind, _handle)
