"""Requests, errors and paging: all that the client knows of HTTP."""

import csv
import io
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from datetime import date
from itertools import chain
from typing import Any
from urllib.parse import quote

import httpx
import orjson

from nptot_client.errors import ServiceError, UnreachableError
from nptot_core.table import Row, Table

Query = Mapping[str, Any]

_PAGE = 1000
_LOOPBACK = ("127.0.0.1", "::1", "localhost")


def address(*parts: str | int) -> str:
    """A path under /v1. Names and document ids may hold any character."""
    segments = (quote(str(part), safe="") for part in parts)
    # As they stand, "." and ".." would be read as steps through the path.
    return "/v1/" + "/".join(each if each.strip(".") else each.replace(".", "%2E") for each in segments)


def to_json(value: Any) -> bytes:
    """JSON of what notebooks hold: arrays and series become lists, and timestamps text."""
    return orjson.dumps(value, default=_plain, option=orjson.OPT_NON_STR_KEYS)


def _plain(value: Any) -> Any:
    dtype = getattr(value, "dtype", None)
    if getattr(dtype, "kind", None) == "M" and getattr(value, "ndim", 0) == 0:
        return None if value != value else str(value)
    if dtype is not None:
        return value.tolist()
    if isinstance(value, date) and value != value:  # pandas' missing date
        return None
    return list(value) if isinstance(value, Iterable) else str(value)


def _parameters(query: Query) -> list[tuple[str, Any]]:
    pairs = []
    for name, given in query.items():
        several = isinstance(given, Iterable) and not isinstance(given, str)
        for value in given if several else [given]:
            if value is not None:
                pairs.append((name, value.isoformat() if isinstance(value, date) else value))
    return pairs


class Transport:
    def __init__(self, url: str, api_key: str | None, timeout: float) -> None:
        base = httpx.URL(url if "://" in url else f"http://{url}")
        self.url = str(base.copy_with(userinfo=b"")).rstrip("/").removesuffix("/v1")
        self._http = httpx.Client(
            base_url=self.url,
            auth=(base.username, base.password) if base.userinfo else None,
            headers={"Authorization": f"Bearer {api_key.strip()}"} if api_key else None,
            timeout=httpx.Timeout(timeout, connect=10),
            # A proxy cannot reach this machine's loopback, and should not be shown the key.
            trust_env=base.host not in _LOOPBACK,
        )

    def close(self) -> None:
        self._http.close()

    @contextmanager
    def stream(
        self, method: str, path: str, query: Query | None = None, **sent: Any
    ) -> Iterator[httpx.Response]:
        try:
            with self._http.stream(method, path, params=_parameters(query or {}), **sent) as response:
                if not response.is_success:
                    raise self._refusal(response)
                yield response
        except httpx.TransportError as error:
            cause = str(error) or type(error).__name__
            raise UnreachableError(f"no answer from {self.url} ({cause}): is nptot running there?") from error

    def _refusal(self, response: httpx.Response) -> ServiceError:
        if response.headers.get("content-type", "").startswith("application/problem+json"):
            problem = orjson.loads(response.read())
            return ServiceError(problem["detail"], response.status_code, problem)
        detail = f"{self.url} answered {response.status_code} {response.reason_phrase}: check the address"
        return ServiceError(detail, response.status_code)

    def call(
        self, method: str, path: str, query: Query | None = None, *, body: Any = None, content: Any = None
    ) -> Row:
        """Send `body` as JSON or `content` as raw bytes, and return the JSON answer."""
        media_type = "application/octet-stream" if body is None else "application/json"
        content = content if body is None else to_json(body)
        headers = {} if content is None else {"Content-Type": media_type}
        with self.stream(method, path, query, content=content, headers=headers) as response:
            answer = response.read()
        try:
            return dict(orjson.loads(answer)) if answer else {}
        except orjson.JSONDecodeError:
            raise ServiceError(f"{self.url} did not answer with JSON: check the address") from None

    def table(self, method: str, path: str, query: Query | None = None, *, body: Any = None) -> Table:
        """An answer that is never paged."""
        answer = self.call(method, path, query, body=body)
        return self._table(path, query, answer["items"], answer)

    def pages(self, path: str, query: Query | None = None, limit: int | None = None) -> Table:
        """Follow a list's cursors to its end, or to `limit` rows."""
        query = {**(query or {}), "limit": _PAGE if limit is None else max(min(limit, _PAGE), 1)}
        answer = self.call("GET", path, query)
        rows = answer["items"]
        while answer["next"] is not None and (limit is None or len(rows) < limit):
            answer = self.call("GET", path, {**query, "cursor": answer["next"]})
            rows += answer["items"]
        return self._table(path, query, rows[:limit], answer)

    def _table(self, path: str, query: Query | None, rows: list[Row], answer: Row) -> Table:
        names = list(dict.fromkeys(chain.from_iterable(rows)))
        if not rows:
            # Only the CSV form names the columns of an empty answer, and `table["id"]` must still work.
            with self.stream("GET", path, {**(query or {}), "format": "csv"}) as response:
                names = next(csv.reader(io.StringIO(response.read().decode("utf-8-sig"))), [])
        meta = {key: value for key, value in answer.items() if key not in ("items", "next")}
        return Table.from_rows(names, rows, meta)
