"""The outline of a JSON text, and where in it the records are."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from nptot_core.errors import LimitError
from nptot_core.reading.header import is_typed
from nptot_core.reading.json_cursor import DAMAGED, Cursor
from nptot_core.reading.names import BODY, CREATED, DATE, PUBLISHED, SUMMARY, TITLE, is_familiar, parse_name

Path = tuple[str, ...]

WRAPPERS = frozenset({"documents", "data", "items", "results", "records", "rows", "hits", "children", "docs"})
KEYS_OUTLINED = 200
_LEVELS_OUTLINED = 6


@dataclass
class _Array:
    """An array in an outline."""

    first: Any = None
    length: int = 0
    size: int = 0


class DocumentsFoundError(Exception):
    """The outline can stop: this is the body that the API documents."""


def outline_of(cursor: Cursor, depth: int) -> Any:
    """The next value with its arrays and long objects cut short."""
    opening, start = cursor.peek(), cursor.offset
    if opening == "[" and depth < _LEVELS_OUTLINED:
        array = _Array()
        for _ in cursor.items():
            try:
                item = cursor.item()
            except LimitError:
                # Too long for a document, but it may be a chat that holds many.
                item = outline_of(cursor, depth + 1)
            array.first = item if array.first is None or array.first is DAMAGED else array.first
            array.length += 1
        array.size = cursor.offset - start
        return array
    if opening != "{" or depth >= _LEVELS_OUTLINED:
        value = cursor.value()
        return value[:100] if isinstance(value, str) else value
    outline: dict[str, Any] = {}
    for key in cursor.fields():
        if depth == 0 and key == "documents" and cursor.peek() == "[":
            raise DocumentsFoundError
        if len(outline) < KEYS_OUTLINED:
            outline[key] = outline_of(cursor, depth + 1)
        else:
            cursor.value()
    return outline


def has_own_text(value: dict[str, Any], names: frozenset[str]) -> bool:
    return any(isinstance(item, str) and parse_name(key[:100]).is_only(names) for key, item in value.items())


def inner_list(outline: dict[str, Any]) -> str | None:
    """The field of a record with no text that lists dated texts, as a chat does its messages."""
    if has_own_text(outline, BODY | TITLE | SUMMARY):
        return None
    for key, value in outline.items():
        if isinstance(value, _Array) and isinstance(value.first, dict):
            names = [parse_name(name[:100]) for name in value.first]
            dated = any(name.has(DATE | CREATED | PUBLISHED) for name in names)
            if dated and any(name.is_only(BODY | TITLE) for name in names):
                return key
    return None


def is_table(outline: dict[str, Any]) -> bool:
    """Whether an object is a whole table: by column, by id, or with the column names beside the rows."""
    values = list(outline.values())
    columns, data = outline.get("columns"), outline.get("data")
    if isinstance(columns, _Array) and isinstance(data, _Array):
        return isinstance(columns.first, str) and isinstance(data.first, list)
    if values and all(isinstance(value, _Array) and not isinstance(value.first, dict) for value in values):
        return len({value.length for value in values}) == 1 and any(map(is_familiar, outline))
    if values and all(isinstance(value, str) for value in values):
        return all(map(is_typed, outline))
    if len(values) < 2 or not all(isinstance(value, dict) and value for value in values):
        return False
    return all(
        2 * len(value.keys() & values[0].keys()) >= min(len(value), len(values[0])) for value in values
    )


def has_like_siblings(outline: dict[str, Any], path: Path) -> bool:
    """Whether the records are spread over several lists, such as one an account."""
    for key in path[:-1]:
        outline = outline[key]
    firsts = [value.first for value in outline.values() if isinstance(value, _Array) and value.length]
    if len(firsts) < 2 or not all(isinstance(first, dict) for first in firsts):
        return False
    return all(
        3 * len(first.keys() & firsts[0].keys()) >= 2 * len(first.keys() | firsts[0].keys())
        for first in firsts
    )


def collections(outline: dict[str, Any], path: Path) -> Iterator[tuple[Path, int, bool]]:
    """Each place that could hold the records, with its size and whether it is a table."""
    for key, value in outline.items():
        if isinstance(value, _Array):
            is_texts = isinstance(value.first, str) and parse_name(key[:100]).is_only(BODY | TITLE | WRAPPERS)
            if isinstance(value.first, dict | list) or is_texts or (key in WRAPPERS and not value.length):
                yield (*path, key), value.size, False
        elif isinstance(value, dict) and is_table(value):
            yield (*path, key), len(str(value)), True
        elif isinstance(value, dict):
            yield from collections(value, (*path, key))
