"""Structured logs: one line an event, carrying the ids of the request or job it belongs to."""

import json
import logging
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import UTC, datetime
from types import MappingProxyType
from typing import Any

_bound: ContextVar[Mapping[str, str]] = ContextVar("log_ids", default=MappingProxyType({}))
_STANDARD_FIELDS = {*vars(logging.makeLogRecord({})), "message", "asctime", "color_message"}


def current() -> Mapping[str, str]:
    """The ids bound around the caller."""
    return _bound.get()


@contextmanager
def bound(**ids: str | None) -> Iterator[None]:
    """Add ids, such as `job_id`, to every line logged inside the block by this thread or task."""
    token = _bound.set({**_bound.get(), **{name: value for name, value in ids.items() if value}})
    try:
        yield
    finally:
        _bound.reset(token)


def _fields(record: logging.LogRecord) -> dict[str, Any]:
    return {**_bound.get(), **{k: v for k, v in vars(record).items() if k not in _STANDARD_FIELDS}}


class JsonFormatter(logging.Formatter):
    """One JSON object a line; `extra=` fields become its members."""

    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat().replace("+00:00", "Z"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage(),
            **_fields(record),
        }
        if record.exc_info:
            line["exception"] = self.formatException(record.exc_info)
        return json.dumps(line, default=repr, separators=(",", ":"))


class TextFormatter(logging.Formatter):
    """The same fields, for a person at a terminal."""

    def format(self, record: logging.LogRecord) -> str:
        fields = "".join(f" {name}={value}" for name, value in _fields(record).items())
        line = f"{self.formatTime(record, '%H:%M:%S')} {record.levelname:<7} {record.getMessage()}{fields}"
        # Users' text must not be able to forge a line or drive the terminal.
        line = "".join(c if c.isprintable() else ascii(c)[1:-1] for c in line)
        return f"{line}\n{self.formatException(record.exc_info)}" if record.exc_info else line


def configure(level: str = "info", format: str = "json") -> None:
    """Send this process's logs to standard error, as `json` or `text`."""
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(JsonFormatter() if format == "json" else TextFormatter())
    logging.basicConfig(level=level.upper(), handlers=[handler], force=True)
    logging.captureWarnings(True)
    # These narrate their own start-up, and Numba every step of a compilation.
    for library in ("alembic", "celery", "httpx", "kombu", "numba", "uvicorn"):
        logging.getLogger(library).setLevel(logging.WARNING)
