"""JSON in the shapes that programs export: lines, an array, an array inside an object, or a data frame."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any

from nptot_core.errors import InputError
from nptot_core.reading.documents import Skipped
from nptot_core.reading.header import (
    HEAD_ROWS,
    GridRow,
    describe_header,
    find_header,
    grid_records,
    is_blank,
    is_typed,
)
from nptot_core.reading.json_cursor import GAP, Cursor, decode_at
from nptot_core.reading.names import BODY, DATE, TITLE, is_familiar, parse_name
from nptot_core.reading.records import as_row, clean_text, too_deep
from nptot_core.reading.source import Row, Source, Text

Path = tuple[str, ...]

# Twitter's archive is JSON assigned to a variable.
_ASSIGNMENT = r"(?:window\.[\w.]+|(?:var|let|const) \w+)\s*=\s*"
_BETWEEN_VALUES = re.compile(rf"[;,]|{_ASSIGNMENT}")
_OPENING = re.compile(
    rf"""\s*(?:{_ASSIGNMENT})?\x1e?(?:\{{\s*(?:["'}}]|\w+\s*:|/[/*]|$)|\[\s*(?:[\[{{\]"]|null|/[/*]|$))"""
)
_WRAPPERS = frozenset(
    {"documents", "data", "items", "results", "records", "rows", "hits", "children", "docs"}
)
_KEYS_OUTLINED = 200
_LEVELS_OUTLINED = 5


def _after_gap(text: str) -> str:
    gap = GAP.match(text)
    return text[gap.end() :] if gap else text


def json_source(text: Text, head: str) -> Source | None:
    """The source for a text that begins as JSON does."""
    head = _after_gap(head)
    lines = [line.rstrip(" \t,") for line in re.split(r"[\r\n]+", head, maxsplit=20)[:20] if line.strip()]
    objects = [line for line in map(str.lstrip, lines) if line[:1] == "{" and line[-1:] == "}"]
    opens = _OPENING.match(head)
    if not opens and len(objects) <= max(1, len(lines) / 2):
        return None
    # Lines are read one by one where possible, so that a broken one costs only itself.
    if len(lines) < 2 or not objects or (opens and (head[0] != "{" or _goes_on(lines[0]))):
        return JsonSource(text)
    try:
        paged = _is_page(decode_at(objects[0])[0])
    except (ValueError, RecursionError):
        paged = False
    return JsonSource(text) if paged else JsonLinesSource(text)


def _goes_on(line: str) -> bool:
    """Whether a line is sound as far as it goes, but leaves its object open."""
    try:
        decode_at(line)
    except json.JSONDecodeError as error:
        return error.pos >= len(line)
    except (ValueError, RecursionError):
        pass
    return False


def _is_page(value: dict[str, Any]) -> bool:
    """One response of an API, holding many records."""
    lists = (item for key, item in value.items() if key in _WRAPPERS and isinstance(item, list))
    return any(item and isinstance(item[0], dict) for item in lists) and not _has_own_text(
        value, BODY | TITLE
    )


def _has_own_text(value: dict[str, Any], names: frozenset[str]) -> bool:
    return any(isinstance(item, str) and parse_name(key[:100]).is_only(names) for key, item in value.items())


def _decode_line(line: str) -> tuple[Any, int]:
    try:
        return decode_at(line)
    except json.JSONDecodeError:
        # A comma before the last brace can mean nothing else.
        body = line.rstrip().removesuffix("}").rstrip()
        if not (line.rstrip().endswith("}") and body.endswith(",")):
            raise
        return json.loads(body[:-1] + "}", strict=False), len(line)


class JsonLinesSource(Source):
    def __init__(self, text: Text) -> None:
        super().__init__(format="jsonl", encoding=text.encoding)
        self._text = text

    def rows(self) -> Iterator[Row]:
        limits = self._text.limits
        for number, line in enumerate(self._text.lines(), 1):
            if line[:1] != "{":
                line = _after_gap(f"{line}\n")
            # Files joined end to end can put two records on one line.
            while line:
                try:
                    value, end = _decode_line(line)
                except RecursionError:
                    raise too_deep(limits, number) from None
                except ValueError as error:
                    problem = (
                        f"{error.msg} at column {error.colno}"
                        if isinstance(error, json.JSONDecodeError)
                        else ""
                    )
                    yield Skipped(
                        number, f"it is not valid JSON ({problem or 'a number is too long'})", "malformed"
                    )
                    break
                yield as_row(value, number, limits)
                line = line[end:].lstrip(" \t\r\n,\ufeff\x1a")

    @property
    def fraction(self) -> float:
        return self._text.blob.fraction()


@dataclass
class _Array:
    """An array in an outline."""

    first: Any = None
    length: int = 0
    size: int = 0


class _DocumentsFoundError(Exception):
    """The outline can stop: this is the body that the API documents."""


class JsonSource(Source):
    def __init__(self, text: Text) -> None:
        super().__init__(format="json", encoding=text.encoding)
        self._text, self._limits = text, text.limits
        self._path: Path = ()
        self._is_table = self._grouped = False
        with self._cursor() as cursor:
            if cursor.peek() == "{":
                try:
                    self._choose_records(self._outline(cursor, 0), alone=not cursor.peek())
                except _DocumentsFoundError:
                    self._path, self.canonical = ("documents",), True
        self.facts["records_path"] = clean_text(".".join(self._path)) or None

    @contextmanager
    def _cursor(self) -> Iterator[Cursor]:
        with self._text.open() as stream:
            cursor = Cursor(stream, self._limits)
            cursor.skip(_BETWEEN_VALUES)
            yield cursor

    def _outline(self, cursor: Cursor, depth: int) -> Any:
        """The next value with its arrays and long objects cut short."""
        opening, start = cursor.peek(), cursor.offset
        if opening == "[":
            array = _Array()
            for _ in cursor.items():
                item = cursor.value()
                array.first = item if array.first is None else array.first
                array.length += 1
            array.size = cursor.offset - start
            return array
        if opening != "{" or depth == _LEVELS_OUTLINED:
            value = cursor.value()
            return value[:100] if isinstance(value, str) else value
        outline: dict[str, Any] = {}
        for key in cursor.fields():
            if depth == 0 and key == "documents" and cursor.peek() == "[":
                raise _DocumentsFoundError
            if len(outline) < _KEYS_OUTLINED:
                outline[key] = self._outline(cursor, depth + 1)
            else:
                cursor.value()
        return outline

    def _choose_records(self, outline: dict[str, Any], alone: bool) -> None:
        if _has_own_text(outline, BODY - {"comment", "message", "response"}) and _WRAPPERS.isdisjoint(
            outline
        ):
            return
        if alone and _is_table(outline):
            self._is_table = True
            return
        found = sorted(_collections(outline, ()), key=lambda entry: -entry[1])
        # Beside the records, a response can hold a longer list of their authors.
        named = [entry for entry in found if entry[0][-1] in _WRAPPERS and 10 * entry[1] >= found[0][1]]
        if not found or (
            not named
            and (not alone or (_has_own_text(outline, BODY | TITLE) and _has_own_text(outline, DATE)))
        ):
            return
        self._path, size, self._is_table = (named or found)[0]
        if not self._is_table and _has_like_siblings(outline, self._path):
            self._path, self._grouped = self._path[:-1], True
        elif others := [
            ".".join(path) for path, other, _ in found if path != self._path and 10 * other >= size
        ]:
            chosen = ".".join(self._path)
            detail = f"The documents were read from {chosen!r}; the list {others[0]!r} was not read."
            self.notice("other_lists", detail)

    def rows(self) -> Iterator[Row]:
        values = self._values()
        for first in values:
            values = chain([first], values)
            if isinstance(first, list):
                yield from self._grid(values)
            else:
                for number, value in enumerate(values, 1):
                    yield as_row(value, number, self._limits)

    def _grid(self, values: Iterator[Any]) -> Iterator[Row]:
        rows = ((number, row if isinstance(row, list) else [row]) for number, row in enumerate(values, 1))
        head: list[GridRow] = list(islice((row for row in rows if not is_blank(row[1])), HEAD_ROWS))
        header = find_header(head, self._limits)
        describe_header(self, header, head)
        return grid_records(chain(head, rows), header)

    def _values(self) -> Iterator[Any]:
        with self._cursor() as cursor:
            while cursor.peek():
                yield from self._descend(cursor, self._path)
                cursor.skip(_BETWEEN_VALUES)

    def _descend(self, cursor: Cursor, path: Path) -> Iterator[Any]:
        if path and cursor.peek() == "{":
            for key in cursor.fields():
                if key == path[0]:
                    yield from self._descend(cursor, path[1:])
                elif self.canonical and key == "name":
                    self._take_name(cursor.value())
                else:
                    self._outline(cursor, 1)
                    if self.canonical:
                        self.notice(
                            "unknown_field", f"The field {key[:60]!r} beside 'documents' was ignored."
                        )
        elif cursor.peek() == "[":
            for _ in cursor.items():
                yield cursor.value()
        elif self._grouped and cursor.peek() == "{":
            for key in cursor.fields():
                if cursor.peek() != "[":
                    self._outline(cursor, 1)
                    continue
                for record in self._descend(cursor, ()):
                    yield {"group": key} | record if isinstance(record, dict) else record
        elif self._is_table:
            yield from _table_records(cursor.value(self._limits.max_workbook_bytes))
        else:
            yield cursor.value()

    def _take_name(self, name: Any) -> None:
        if name is not None and not isinstance(name, str):
            raise InputError("'name' must be a string")
        self.name = clean_text(name) if name else None

    @property
    def fraction(self) -> float:
        return self._text.blob.fraction()


def _is_table(outline: dict[str, Any]) -> bool:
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


def _has_like_siblings(outline: dict[str, Any], path: Path) -> bool:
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


def _collections(outline: dict[str, Any], path: Path) -> Iterator[tuple[Path, int, bool]]:
    """Each place that could hold the records, with its size and whether it is a table."""
    for key, value in outline.items():
        if isinstance(value, _Array):
            is_texts = isinstance(value.first, str) and parse_name(key[:100]).is_only(
                BODY | TITLE | _WRAPPERS
            )
            if isinstance(value.first, dict | list) or is_texts or (key in _WRAPPERS and not value.length):
                yield (*path, key), value.size, False
        elif isinstance(value, dict) and _is_table(value):
            yield (*path, key), len(str(value)), True
        elif isinstance(value, dict):
            yield from _collections(value, (*path, key))


def _table_records(table: Any) -> Iterator[Any]:
    if not isinstance(table, dict):
        yield table
    elif isinstance(table.get("columns"), list) and isinstance(table.get("data"), list):
        names = [str(name) for name in table["columns"]]
        for row in table["data"]:
            yield dict(zip(names, row, strict=False)) if isinstance(row, list) else row
    elif all(isinstance(text, str) for text in table.values()):
        for key, text in table.items():
            yield {"key": key, "text": text}
    elif all(isinstance(column, list) for column in table.values()):
        for position in range(max(map(len, table.values()), default=0)):
            yield {name: column[position] for name, column in table.items() if position < len(column)}
    elif any(map(is_familiar, islice(table, _KEYS_OUTLINED))) and not any(
        key[-1:].isdigit() for key in islice(table, 1)
    ):
        columns = {name: column for name, column in table.items() if isinstance(column, dict)}
        for key in dict.fromkeys(chain.from_iterable(columns.values())):
            yield {name: column.get(key) for name, column in columns.items()}
    else:
        counted = next(iter(table), "0") == "0"
        for key, record in table.items():
            yield record if counted or not isinstance(record, dict) else {"id": key} | record
