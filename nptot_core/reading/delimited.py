"""CSV and its relatives, quoted well, quoted badly or not quoted at all."""

import csv
import re
from collections import Counter, deque
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from nptot_core.errors import LimitError
from nptot_core.reading.documents import Skipped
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
from nptot_core.reading.options import MIB, Limits
from nptot_core.reading.source import Row, Source, Text, too_long

_DELIMITERS = "\t;|,\x1f"
_NO_DELIMITER = "\x1e"
_LEAST_SCORE = 1.24
_DECLARED = re.compile(r'"?sep=(.)"?[,;]*\r?$', re.IGNORECASE | re.MULTILINE)

# The csv module's own limit is one for the whole process, and below a long article. Ours applies instead.
csv.field_size_limit(2**31 - 1)


class Splitter:
    """Lines to rows of cells. A row that is valid CSV is read as such; any other is mended by itself."""

    def __init__(
        self, lines: Iterator[str], delimiter: str, limits: Limits, width: int | None = None
    ) -> None:
        self.first_mended: int | None = None
        self._lines = lines
        self._returned: deque[str] = deque()
        self._delimiter = delimiter
        self._limits = limits
        self._width = width
        self._dialect = csv.reader((), delimiter=delimiter, strict=True).dialect
        self._spaced_quote = f'{delimiter} "'

    def __iter__(self) -> Iterator[GridRow]:
        number, delimiter, returned = 0, self._delimiter, self._returned
        while line := returned.popleft() if returned else next(self._lines, ""):
            number += 1
            yield number, self._quoted(line, number) if '"' in line else line.rstrip("\r\n").split(delimiter)

    def _quoted(self, line: str, number: int) -> list[str]:
        if not line.count('"') % 2 and self._spaced_quote not in line:
            # Most quoted rows end with their line, and need no look at the next.
            try:
                if len(whole := next(csv.reader((line,), self._dialect))) == self._width:
                    return whole
            except csv.Error:
                pass
        cells = self._parse(line, number, None)
        if cells is None and '\\"' in line:
            cells = self._parse(line, number, "\\")
        if cells is None:
            self.first_mended = self.first_mended or number
            cells = self._mend(line.rstrip("\r\n"))
        return cells

    def _fits(self, cells: list[str]) -> bool:
        # In a file without quoting, a text's own quote marks can close around a delimiter.
        return self._delimiter != "\t" or self._width is None or len(cells) >= self._width

    def _parse(self, line: str, number: int, escape: str | None) -> list[str] | None:
        taken: list[str] = []
        lines = self._continue(line, number, taken)
        if escape or self._spaced_quote in line:
            reader = csv.reader(
                lines, self._dialect, escapechar=escape, skipinitialspace=self._delimiter != " "
            )
        else:
            reader = csv.reader(lines, self._dialect)
        try:
            cells = next(reader)
            if self._fits(cells) or not self._is_whole_row(line):
                return cells
        except csv.Error:
            pass
        self._returned.extendleft(reversed(taken))
        return None

    def _continue(self, first: str, number: int, taken: list[str]) -> Iterator[str]:
        yield first
        size = len(first)
        while line := self._returned.popleft() if self._returned else next(self._lines, ""):
            taken.append(line)
            # Texts hardly ever hold tabs or bars, so two whole rows are not one cell with a line break.
            if len(taken) == 1 and self._delimiter in "\t|" and self._is_whole_row(first, line):
                return
            size += len(line)
            if size > self._limits.max_document_bytes:
                raise too_long(self._limits, f"row {number}, if its quote mark is ever closed,")
            yield line

    def _is_whole_row(self, *lines: str) -> bool:
        width = self._width or lines[0].count(self._delimiter) + 1
        return width > 1 and all(line.count(self._delimiter) + 1 == width for line in lines)

    def _mend(self, line: str) -> list[str]:
        """Quote marks count only where they wrap a whole cell."""
        plain = line.split(self._delimiter)
        if len(plain) == self._width or (self._width is None and self._delimiter == "\t"):
            return [_unwrap(cell) for cell in plain]
        cells: list[str] = []
        opened, marks = None, 0
        for position, piece in enumerate(plain):
            bare = piece.strip(" ")
            marks = bare.count('"') + (0 if opened is None else marks)
            if opened is None and bare[:1] == '"' and marks % 2:
                opened = position
            elif opened is None:
                cells.append(_unwrap(piece))
            elif bare[-1:] == '"' and marks % 2 == 0:
                cells.append(_unwrap(self._delimiter.join(plain[opened : position + 1])))
                opened = None
        return cells if opened is None else cells + plain[opened:]


def _unwrap(cell: str) -> str:
    bare = cell.strip(" ")
    return bare[1:-1].replace('""', '"') if len(bare) > 1 and bare[0] == bare[-1] == '"' else cell


def _first_rows(text: Text, delimiter: str) -> Iterator[GridRow]:
    size = 0
    rows = (row for row in Splitter(text.lines(), delimiter, text.limits) if not is_blank(row[1]))
    for count, (number, cells) in enumerate(islice(rows, HEAD_ROWS)):
        yield number, [cell[:1000] for cell in cells]
        size += sum(map(len, cells))
        if size > MIB and count >= 10:
            return


def _find_delimiter(text: Text) -> str:
    head = text.head()
    if declared := _DECLARED.match(head):
        return declared[1]
    scores = {_NO_DELIMITER: _LEAST_SCORE}
    for delimiter in filter(head.__contains__, _DELIMITERS):
        rows = []
        # Under the wrong delimiter, a quote mark can seem to stay open for ever.
        with suppress(LimitError):
            for _, cells in _first_rows(text, delimiter):
                rows.append(cells)
        scores[delimiter] = _score(rows)
    return max(scores, key=scores.__getitem__)


def _score(rows: list[Cells]) -> float:
    """Rows of one width, under familiar headings, with a column of numbers or dates."""
    familiar = [min(2, sum(map(is_familiar, cells))) if len(cells) > 1 else 0 for cells in rows[:100]]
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


class DelimitedSource(Source):
    def __init__(self, text: Text, delimiter: str | None) -> None:
        self._text = text
        self._delimiter = delimiter or _find_delimiter(text)
        super().__init__(
            format={"\t": "tsv", _NO_DELIMITER: "lines"}.get(self._delimiter, "csv"),
            encoding=text.encoding,
            delimiter=None if self._delimiter == _NO_DELIMITER else self._delimiter,
        )
        head = list(_first_rows(text, self._delimiter))
        if head and _DECLARED.match(self._delimiter.join(head[0][1])):
            del head[0]
        self._header = find_header(head, text.limits)
        describe_header(self, self._header, head)
        self._text_is_last = self._ends_in_text(
            [row for row in head if row[0] >= self._header.first_data_row]
        )

    def _ends_in_text(self, body: list[GridRow]) -> bool:
        """Whether only the last column holds running text, so that spare cells must be its own."""
        last = len(self._header.names) - 1
        words = [0] * (last + 1)
        for _, cells in body:
            for position, cell in enumerate(cells):
                words[min(position, last)] += len(cell.split())
        return last >= 0 and all(count <= 6 * len(body) and count < words[last] for count in words[:last])

    def rows(self) -> Iterator[Row]:
        return grid_records(self._cells(), self._header)

    def _cells(self) -> Iterator[GridRow | Skipped]:
        width = len(self._header.names)
        splitter = Splitter(self._text.lines(), self._delimiter, self._text.limits, width)
        for row in splitter:
            yield row if len(row[1]) == width else self._uneven(row, width)
        if splitter.first_mended and self._delimiter not in ("\t", _NO_DELIMITER):
            self.notice(
                "stray_quotes",
                f"Stray quote marks, first in row {splitter.first_mended}, were read as text.",
            )

    def _uneven(self, row: GridRow, width: int) -> GridRow:
        number, cells = row
        if number < self._header.first_data_row or is_blank(cells):
            return row
        if len(cells) < width:
            self.notice(
                "short_rows",
                f"Some rows, first row {number}, have fewer cells than the header.",
            )
        elif self._text_is_last and not is_blank(cells[width:]):
            self.notice(
                "unquoted_delimiters",
                f"Some rows, first row {number}, have more cells than the header; "
                f"these were read as part of '{self._header.names[-1]}'.",
            )
            return number, [*cells[: width - 1], self._delimiter.join(cells[width - 1 :])]
        return row

    @property
    def fraction(self) -> float:
        return self._text.blob.fraction()
