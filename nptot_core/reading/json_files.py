"""JSON in the shapes that programs export: lines, an array, an array inside an object, or a data frame."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import chain, islice
from typing import Any

from nptot_core.errors import InputError
from nptot_core.reading.encodings import DAMAGE
from nptot_core.reading.header import (
    HEAD_ROWS,
    GridRow,
    describe_header,
    find_header,
    grid_records,
    is_blank,
)
from nptot_core.reading.json_cursor import Cursor, after_gap, decode_at
from nptot_core.reading.json_lines import JsonLinesSource
from nptot_core.reading.json_outline import (
    KEYS_OUTLINED,
    WRAPPERS,
    DocumentsFoundError,
    Path,
    collections,
    has_like_siblings,
    has_own_text,
    inner_list,
    is_table,
    outline_of,
)
from nptot_core.reading.names import BODY, DATE, TITLE, is_familiar
from nptot_core.reading.records import as_row, clean_text
from nptot_core.reading.source import Row, Source, Text, TextSource

# Twitter's archive is JSON assigned to a variable.
_ASSIGNMENT = r"(?:window\.[\w.]+|(?:var|let|const) \w+)\s*=\s*"
_BETWEEN_VALUES = re.compile(rf"[;,]|{_ASSIGNMENT}")
_OPENING = re.compile(
    rf"""\s*(?:{_ASSIGNMENT})?\x1e?(?:\{{\s*(?:["'}}]|\w+\s*:|/[/*]|$)|\[\s*(?:[\[{{\]"]|null|/[/*]|$))"""
)
_DAMAGED_OPENING = re.compile(rf'[\[{{\s]*{DAMAGE.pattern}[{{\s]*"?\w+"\s*:')
_RECORDS_OUTLINED = 20


def json_source(text: Text, head: str) -> Source | None:
    """The source for a text that begins as JSON does."""
    head = after_gap(head)
    first_lines = re.split(r"[\r\n]+", head, maxsplit=20)[:20]
    lines = [line.rstrip(" \t,") for line in first_lines if after_gap(f"{line}\n")]
    objects = [line for line in map(str.lstrip, lines) if line[:1] == "{" and line[-1:] == "}"]
    opens = _OPENING.match(head)
    if not opens and len(objects) <= max(1, len(lines) / 2):
        return JsonSource(text) if _DAMAGED_OPENING.match(head) else None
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
    lists = (item for key, item in value.items() if key in WRAPPERS and isinstance(item, list))
    return any(item and isinstance(item[0], dict) for item in lists) and not has_own_text(value, BODY | TITLE)


class JsonSource(TextSource):
    def __init__(self, text: Text) -> None:
        super().__init__(text, format="json")
        self._limits = text.limits
        self._path: Path = ()
        self._is_table = self._grouped = False
        with self._cursor() as cursor:
            if cursor.peek() == "{":
                try:
                    self._choose_records(outline_of(cursor, 0), alone=not cursor.peek())
                except DocumentsFoundError:
                    self._path, self.canonical = ("documents",), True
        self._inner: str | None = None
        if not (self.canonical or self._is_table or self._grouped):
            self._inner = self._find_inner_list()
        path = ".".join(self._path) + (f"[].{self._inner}" if self._inner else "")
        self.facts["records_path"] = clean_text(path) or None

    def _find_inner_list(self) -> str | None:
        # Whatever is wrong with a record is reported when it is read.
        with self._cursor() as cursor, suppress(InputError):
            for key in self._path:
                for field in cursor.fields():
                    if field == key:
                        break
                    outline_of(cursor, 1)
            for _ in islice(cursor.items() if cursor.peek() == "[" else (), _RECORDS_OUTLINED):
                outline = outline_of(cursor, 1)
                if not isinstance(outline, dict) or has_own_text(outline, BODY | TITLE):
                    break
                if inner := inner_list(outline):
                    return inner
        return None

    @contextmanager
    def _cursor(self) -> Iterator[Cursor]:
        with self.text.open() as stream:
            cursor = Cursor(stream, self._limits)
            cursor.skip(_BETWEEN_VALUES)
            yield cursor

    def _choose_records(self, outline: dict[str, Any], alone: bool) -> None:
        if has_own_text(outline, BODY - {"comment", "message", "response"}) and WRAPPERS.isdisjoint(outline):
            return
        if alone and is_table(outline):
            self._is_table = True
            return
        found = sorted(collections(outline, ()), key=lambda entry: -entry[1])
        # Beside the records, a response can hold a longer list of their authors.
        named = [entry for entry in found if entry[0][-1] in WRAPPERS and 10 * entry[1] >= found[0][1]]
        if not found or (
            not named and (not alone or (has_own_text(outline, BODY | TITLE) and has_own_text(outline, DATE)))
        ):
            return
        self._path, size, self._is_table = (named or found)[0]
        if not self._is_table and has_like_siblings(outline, self._path):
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
                    outline_of(cursor, 1)
                    if self.canonical:
                        self.notice(
                            "unknown_field", f"The field {key[:60]!r} beside 'documents' was ignored."
                        )
        elif cursor.peek() == "[":
            for _ in cursor.items():
                if self._inner and cursor.peek() == "{":
                    yield from self._inner_records(cursor)
                else:
                    yield cursor.item()
        elif self._grouped and cursor.peek() == "{":
            for key in cursor.fields():
                if cursor.peek() != "[":
                    outline_of(cursor, 1)
                    continue
                for record in self._descend(cursor, ()):
                    yield {"group": key} | record if isinstance(record, dict) else record
        elif self._is_table:
            yield from _table_records(cursor.value(self._limits.max_workbook_bytes))
        else:
            yield cursor.value()

    def _inner_records(self, cursor: Cursor) -> Iterator[Any]:
        """Each with the plain fields that come before it in the record around it."""
        group: dict[str, Any] = {}
        for key in cursor.fields():
            if key == self._inner and cursor.peek() == "[":
                for _ in cursor.items():
                    record = cursor.item()
                    yield {"group": group} | record if isinstance(record, dict) else record
            elif isinstance(value := outline_of(cursor, 1), str | int):
                group[key] = value

    def _take_name(self, name: Any) -> None:
        if name is not None and not isinstance(name, str):
            raise InputError("'name' must be a string")
        self.name = clean_text(name) if name else None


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
    elif any(map(is_familiar, islice(table, KEYS_OUTLINED))) and not any(
        key[-1:].isdigit() for key in islice(table, 1)
    ):
        columns = {name: column for name, column in table.items() if isinstance(column, dict)}
        for key in dict.fromkeys(chain.from_iterable(columns.values())):
            yield {name: column.get(key) for name, column in columns.items()}
    else:
        counted = next(iter(table), "0") == "0"
        for key, record in table.items():
            yield record if counted or not isinstance(record, dict) else {"id": key} | record
