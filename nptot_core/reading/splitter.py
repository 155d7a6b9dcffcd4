"""Lines to rows of cells, whether they are quoted well, quoted badly or not quoted at all."""

import csv
import re
from collections import deque
from collections.abc import Iterator
from functools import cached_property

from nptot_core.reading.header import GridRow, is_typed
from nptot_core.reading.source import Text, too_long

# The csv module's own limit is one for the whole process, and below a long article. Ours applies instead.
csv.field_size_limit(2**31 - 1)


class Delimited:
    """A text with its delimiter."""

    def __init__(self, text: Text, delimiter: str) -> None:
        self.text, self.delimiter = text, delimiter

    @cached_property
    def is_well_quoted(self) -> bool:
        """Whether every quote mark stands where a CSV writer puts it, and none where an author would."""
        delimiter = re.escape(self.delimiter)
        quoted, plain = r'"(?:[^"]++|"")*+', rf'[^"{delimiter}]*+'
        row = re.compile(rf'(?:(?:{quoted}"|{plain}){delimiter})*+(?:{quoted}"?|{plain})')
        is_open = False
        for line in self.text.lines():
            if '"' in line:
                line = '"' * is_open + line.rstrip("\r\n")
                if not row.fullmatch(line):
                    return False
                is_open = line.count('"') % 2 == 1
        return not is_open


class Splitter:
    """A row that is valid CSV is read as such; any other is mended by itself."""

    def __init__(self, table: Delimited, width: int | None = None) -> None:
        self.first_mended: int | None = None
        self.first_swallowing: int | None = None
        """A row with a quoted cell whose lines look like rows."""
        self._table = table
        self._lines = table.text.lines()
        self._returned: deque[str] = deque()
        self._delimiter = delimiter = table.delimiter
        self._limits = table.text.limits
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
            # Tab and bar files are often written without quoting, so that a text's own mark stays open.
            if len(taken) == 1 and self._delimiter in "\t|" and self._are_two_rows(first, line):
                if not self._table.is_well_quoted:
                    return
                self.first_swallowing = self.first_swallowing or number
            size += len(line)
            if size > self._limits.max_document_bytes:
                raise too_long(self._limits, f"row {number}, if its quote mark is ever closed,")
            yield line

    def _are_two_rows(self, first: str, second: str) -> bool:
        """As wide as the table, with dates or numbers in the same places."""
        if not self._is_whole_row(first, second):
            return False
        cells = zip(*(line.strip("\r\n").split(self._delimiter) for line in (first, second)), strict=True)
        agreeing = [is_typed(below) for above, below in cells if below.strip() and is_typed(above)]
        return any(agreeing) or not agreeing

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
