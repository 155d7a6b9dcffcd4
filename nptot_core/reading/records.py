"""Nested and untidy values made flat and safe to store."""

import json
import math
from collections.abc import Iterator, Mapping, Sequence
from datetime import date, datetime, time
from decimal import Decimal
from typing import Any

import numpy as np

from nptot_core.reading.documents import Skipped
from nptot_core.reading.json_cursor import DAMAGED
from nptot_core.reading.options import Limits
from nptot_core.reading.source import Record, Row, Source

_TEXT_KEYS = ("text", "value", "content", "body")


def too_deep(limits: Limits, row: int) -> Exception:
    return limits.exceeded("max_json_depth", f"the nesting of row {row}", "flatten it")


def as_row(value: Any, row: int, limits: Limits) -> Row:
    """A decoded JSON value as a flat record."""
    if type(value) is not dict:
        if isinstance(value, str):
            return row, {"text": value}
        if value is DAMAGED:
            return Skipped(row, "a damaged byte has broken its JSON", "malformed")
        return Skipped(row, f"it is {_kind(value)}, not an object with a text", "malformed")
    for cell in value.values():
        if type(cell) is dict:
            flat: Record = {}
            _flatten(value, "", flat, limits, row, 1)
            value = flat
            break
    if len(value) > limits.max_columns:
        raise limits.exceeded("max_columns", f"the number of fields in row {row}", "leave some out")
    return row, value


def _kind(value: Any) -> str:
    return "null" if value is None else "a list" if isinstance(value, list) else "a single value"


def _flatten(nested: Record, prefix: str, flat: Record, limits: Limits, row: int, depth: int) -> None:
    if depth > limits.max_json_depth:
        raise too_deep(limits, row)
    for key, cell in nested.items():
        name = f"{prefix}{key}"
        if type(cell) is not dict:
            flat[name] = cell
        elif name.endswith("_inverted_index"):
            flat[name] = _from_inverted_index(cell)
        else:
            _flatten(cell, f"{name}.", flat, limits, row, depth + 1)


def _from_inverted_index(index: Record) -> str:
    """OpenAlex gives an abstract as each word's positions."""
    places = ((at, word) for word, ats in index.items() if isinstance(ats, list) for at in ats)
    return " ".join(word for _, word in sorted(place for place in places if isinstance(place[0], int)))


def clean_text(text: str) -> str:
    """Without NUL and half characters, which databases refuse. A tweet cut inside an emoji has one."""
    if "\0" in text:
        text = text.replace("\0", " ")
    if not text.isascii():
        try:
            text.encode()
        except UnicodeEncodeError:
            return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return text


def clean_value(value: Any, depth: int) -> Any:
    """A JSON-ready copy. Raises RecursionError past `depth` levels."""
    if isinstance(value, str):
        return clean_text(str(value))
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, int):
        return int(value) if abs(value) < 1 << 63 else str(value)
    if isinstance(value, float):
        if value.is_integer() and abs(value) < 1 << 53:
            return int(value)
        return float(value) if math.isfinite(value) else None
    if isinstance(value, list | tuple | Mapping):
        if depth <= 0:
            raise RecursionError
        if isinstance(value, Mapping):
            return {clean_text(str(key)): clean_value(item, depth - 1) for key, item in value.items()}
        return [clean_value(item, depth - 1) for item in value]
    return _clean_rare_value(value, depth)


def _clean_rare_value(value: Any, depth: int) -> Any:
    if str(value) in ("NaT", "<NA>"):
        return None
    if isinstance(value, datetime) and value.tzinfo is None and value.time() == time():
        return value.date().isoformat()
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, np.generic | np.ndarray) and value.dtype.kind in "biufOU":
        return clean_value(value.tolist(), depth)
    if isinstance(value, Decimal) and value.is_finite():
        return int(value) if value == int(value) and abs(value) < 1 << 63 else str(value)
    return clean_text(value.decode(errors="replace") if isinstance(value, bytes) else str(value))


def as_text(value: Any) -> str:
    """The text in a cleaned cell: itself, its paragraphs, or the pieces of a formatted message."""
    if isinstance(value, str):
        return value
    if isinstance(value, list):
        in_pieces = any(isinstance(item, dict) for item in value) and any(
            isinstance(item, str) for item in value
        )
        return ("" if in_pieces else "\n\n").join(filter(None, map(as_text, value)))
    if isinstance(value, dict):
        return next((as_text(value[key]) for key in _TEXT_KEYS if key in value), "")
    return "" if value is None else json.dumps(value)


class RecordSource(Source):
    """Records that are already in memory."""

    def __init__(self, records: Sequence[Any], limits: Limits) -> None:
        super().__init__(format="records")
        self.canonical = True
        self._records = records
        self._limits = limits
        self._position = 0

    def rows(self) -> Iterator[Row]:
        for row, record in enumerate(self._records, 1):
            self._position = row
            if isinstance(record, Mapping) and not (type(record) is dict and set(map(type, record)) <= {str}):
                record = {str(key): value for key, value in record.items()}
            yield as_row(record, row, self._limits)

    @property
    def fraction(self) -> float:
        return self._position / max(1, len(self._records))
