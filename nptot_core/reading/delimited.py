"""CSV and its relatives: the delimiter, and rows of the wrong width."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import compress, islice

from nptot_core.errors import InputError, LimitError
from nptot_core.reading.encodings import is_damaged
from nptot_core.reading.header import (
    HEAD_ROWS,
    Cells,
    GridRow,
    describe_header,
    find_header,
    grid_records,
    is_blank,
    is_typed,
)
from nptot_core.reading.names import is_familiar
from nptot_core.reading.options import MIB
from nptot_core.reading.source import Row, Text, TextSource
from nptot_core.reading.splitter import Delimited, Splitter

_DELIMITERS = "\t;|,\x1f"
_NO_DELIMITER = "\x1e"
_LEAST_SCORE = 1.24
_DECLARED = re.compile(r'"?sep=(.)"?[,;]*\r?$', re.IGNORECASE | re.MULTILINE)

_RARELY = 0.2


def _first_rows(table: Delimited) -> Iterator[GridRow]:
    size = 0
    rows = (row for row in Splitter(table) if not is_blank(row[1]))
    for count, (number, cells) in enumerate(islice(rows, HEAD_ROWS)):
        yield number, [cell[:1000] for cell in cells]
        size += sum(map(len, cells))
        if size > MIB and count >= 10:
            return


def _find_delimiter(text: Text) -> Delimited:
    head = text.head()
    if declared := _DECLARED.match(head):
        return Delimited(text, declared[1])
    scores = {Delimited(text, _NO_DELIMITER): _LEAST_SCORE}
    for delimiter in filter(head.__contains__, _DELIMITERS):
        table, rows = Delimited(text, delimiter), []
        # Under the wrong delimiter, a quote mark can seem to stay open for ever.
        with suppress(LimitError):
            for _, cells in _first_rows(table):
                rows.append(cells)
        scores[table] = _score(rows)
    return max(scores, key=scores.__getitem__)


def _score(rows: list[Cells]) -> float:
    """Rows of one width, under familiar headings, with a column of numbers or dates."""
    familiar = [
        min(2, sum(map(is_familiar, filter(None, cells)))) if len(cells) > 1 else 0 for cells in rows[:100]
    ]
    top = familiar.index(2) if 2 in familiar else len(rows) // 3
    body = rows[top + 1 :] if 2 in familiar and rows[top + 1 :] else rows[top:]
    split = [cells for cells in body if len(cells) > 1]
    if not split:
        return 0
    agreeing = max(Counter(map(len, split)).values())
    headed = max(familiar) / 2 if 2 * len(split) >= len(body) else 0
    checked = split[:20]
    places = [-1, *range(min(30, *map(len, checked)))]
    typed = any(2 * sum(is_typed(cells[at]) for cells in checked) > len(checked) for at in places)
    # The commas of prose are followed by a space.
    prose = sum(cells[1][:1] == " " for cells in split) > len(split) / 2
    return agreeing / len(body) + 0.5 * len(split) / len(body) + headed + 0.5 * typed - 0.4 * prose


class DelimitedSource(TextSource):
    def __init__(self, text: Text, delimiter: str | None) -> None:
        self._table = Delimited(text, delimiter) if delimiter else _find_delimiter(text)
        self._delimiter = self._table.delimiter
        super().__init__(
            text,
            format={"\t": "tsv", _NO_DELIMITER: "lines"}.get(self._delimiter, "csv"),
            delimiter=None if self._delimiter == _NO_DELIMITER else self._delimiter,
        )
        head = list(_first_rows(self._table))
        if head and _DECLARED.match(self._delimiter.join(head[0][1])):
            del head[0]
        self._header = header = find_header(head, text.limits)
        body = [cells for number, cells in head if number >= header.first_data_row]
        if is_damaged(list(header.cells)) and body and all(len(cells) != len(header.cells) for cells in body):
            raise InputError(
                f"a damaged byte has joined two cells of the header, row {header.row}: correct it"
            )
        if header.row is None and body:
            self._header = replace(header, names=header.names[: _usual_width(body)])
        describe_header(self, self._header, head)
        self._text_at, self._typed = self._find_open_column(body)

    def _find_open_column(self, body: list[Cells]) -> tuple[int | None, list[int]]:
        """The column that a row's spare cells must be pieces of, and the typed ones that can confirm it."""
        width = len(self._header.names)
        words = [0] * max(1, width)
        for cells in body:
            for position, cell in compress(enumerate(cells), cells):
                words[min(position, width - 1)] += len(cell.split())
        if width and all(count <= 6 * len(body) and count < words[-1] for count in words[:-1]):
            return width - 1, []
        whole = [cells for cells in body if len(cells) == width][:20]
        if not whole:
            return None, []
        words = [sum(len(cells[at].split()) + len(cells[at]) // 20 for cells in whole) for at in range(width)]
        typed = [at for at in range(min(width, 100)) if all(is_typed(cells[at]) for cells in whole)]
        longest = max(range(width), key=lambda at: (at not in typed, words[at]))
        # Names and places hold commas as well, but only running text holds tabs or bars.
        is_sure = self._delimiter in "\t|" or len(typed) == width - 1
        return (longest, typed) if is_sure else (None, [])

    def rows(self) -> Iterator[Row]:
        return grid_records(self._cells(), self._header)

    def _cells(self) -> Iterator[GridRow]:
        width = len(self._header.names)
        splitter = Splitter(self._table, width)
        for row in splitter:
            yield row if len(row[1]) == width else self._uneven(row, width)
        if splitter.first_mended and self._delimiter not in ("\t", _NO_DELIMITER):
            self.notice(
                "stray_quotes",
                f"Stray quote marks, first in row {splitter.first_mended}, were read as text.",
            )
        if splitter.first_swallowing:
            self.notice(
                "rows_in_quotes",
                f"Lines that look like rows stand between quote marks, first in row "
                f"{splitter.first_swallowing}, and were read as one cell.",
            )

    def _uneven(self, row: GridRow, width: int) -> GridRow:
        number, cells = row
        if number < self._header.first_data_row or is_blank(cells):
            return row
        if len(cells) < width:
            self.notice("short_rows", f"Some rows, first row {number}, have fewer cells than the others.")
        elif self._text_at is not None and not is_blank(cells[width:]):
            start, end = self._text_at, self._text_at + len(cells) - width + 1
            joined = [*cells[:start], self._delimiter.join(cells[start:end]), *cells[end:]]
            if all(is_typed(joined[at]) for at in self._typed):
                self.notice(
                    "unquoted_delimiters",
                    f"Some rows, first row {number}, have more cells than the others; "
                    f"these were read as part of '{self._header.names[start]}'.",
                )
                return number, joined
        return row


def _usual_width(rows: list[Cells]) -> int:
    """Of a table without a header. A few wider rows, or any cut at a comma of prose, do not count."""
    uncut = [1 + sum(cell[:1] != " " for cell in cells[1:]) for cells in rows]
    widths = sorted(uncut if min(uncut) > 1 else map(len, rows))
    usual = widths[int((1 - _RARELY) * (len(widths) - 1))]
    return usual if usual >= min(map(len, rows)) else max(map(len, rows))
