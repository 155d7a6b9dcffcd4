"""Finding the header of a grid of cells, and naming its columns."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date, time
from itertools import compress, repeat
from operator import ne
from typing import Any

from nptot_core.reading.documents import Skipped
from nptot_core.reading.names import is_familiar
from nptot_core.reading.options import Limits
from nptot_core.reading.records import clean_text
from nptot_core.reading.source import Row, Source
from nptot_core.times.column import Survey
from nptot_core.times.numbers import as_number
from nptot_core.times.values import simplify

Cells = Sequence[Any]
GridRow = tuple[int, Cells]

HEAD_ROWS = 150
_LAST_HEADER_ROW = 100
_FURTHER_HEADINGS = 3
_WIDE = 300
"""Tables with more columns are mostly empty cells, which are dropped at once."""
_TOTALS = frozenset({"total", "totals", "grand total", "sum", "summe", "gesamt", "totale", "итого", "合计"})
_FURNITURE_OPENINGS = frozenset("`#TtGgSsИи合")
_DIGIT = re.compile(r"\d")


def is_blank(cells: Cells) -> bool:
    return not any(map(_filled, cells))


def _filled(cell: Any) -> bool:
    return bool(cell.strip(" \t\r\n\u00a0\x1a")) if isinstance(cell, str) else cell is not None


def _is_furniture(cells: Cells) -> bool:
    """A line of totals, a comment or a code fence."""
    if cells[0].startswith(("```", "# ")):
        return len(cells) == 1
    totals = (cell for cell in cells[1:] if _filled(cell))
    return cells[0].strip(" :").lower() in _TOTALS and all(as_number(cell) is not None for cell in totals)


def is_typed(cell: Any) -> bool:
    """A number, a date or a link: what data rows hold and headers do not."""
    if not isinstance(cell, str):
        return isinstance(cell, int | float | date | time)
    if cell.startswith(("http://", "https://")):
        return True
    if len(cell) > 60 or not _DIGIT.search(cell):
        return False
    survey = Survey([cell])
    return bool(survey.n_dates or len(survey.numbers))


@dataclass(frozen=True)
class Header:
    row: int | None
    first_data_row: int
    names: list[str]
    cells: Cells = ()
    further_rows: tuple[Cells, ...] = ()
    """Headings under the first, as the exports of surveys have."""


class _Head:
    """The first rows of a grid: which cells are filled and typed, and which of them usually are."""

    def __init__(self, rows: list[GridRow]) -> None:
        self.cells = [cells for _, cells in rows]
        self.filled = [
            {at for at, cell in enumerate(cells) if cell != "" and _filled(cell)} for cells in self.cells
        ]
        self.typed = [
            {at for at in places if is_typed(cells[at])}
            for cells, places in zip(self.cells, self.filled, strict=True)
        ]
        self.usual = _in_most(self.filled[len(rows) // 2 :])
        self.usually_typed = _in_most(self.typed[len(rows) // 2 :])

    def coverage(self, position: int) -> float:
        return len(self.usual & self.filled[position]) / max(1, len(self.usual))

    def is_data(self, position: int) -> bool:
        typed = len(self.usually_typed & self.typed[position])
        return self.coverage(position) > 0.5 and 2 * typed > len(self.usually_typed)

    def rank_as_header(self, position: int, data_rows_above: int) -> tuple[float, ...] | None:
        places = self.filled[position] - self.typed[position]
        labels = [str(self.cells[position][at]) for at in places]
        if not labels or self.coverage(position) < 0.5:
            return None
        familiar = min(2, sum(map(is_familiar, labels)))
        wordy = _are_wordy(labels)
        if self.usually_typed:
            # One or two rows such as "Exported, 2021-05-01" can pass for data above the header.
            heads_the_typed = 2 * len(self.usually_typed & places) >= len(self.usually_typed)
            possible = familiar > min(1, data_rows_above // 2) or (heads_the_typed and not data_rows_above)
        else:
            # Among rows of plain words, a header is the first of full width.
            first = all(len(above) < len(places) for above in self.filled[:position])
            possible = first and (familiar > 0 or not wordy)
        data_follows = position + 1 < len(self.cells) and self.is_data(position + 1)
        return (
            (familiar, self.coverage(position), data_follows and not familiar, not wordy)
            if possible
            else None
        )

    def further_headings(self, header: int) -> tuple[Cells, ...]:
        """The rows right under the header that have no date or number, where every later row has several."""
        last = header + 1
        while last < min(header + 1 + _FURTHER_HEADINGS, len(self.cells)) and not self.typed[last]:
            last += 1
        below = self.typed[last:]
        counts = Counter(at for places in below for at in places)
        always = {at for at, count in counts.items() if count >= 0.9 * len(below)}
        rows = []
        for position in range(header + 1, last):
            cells, filled = self.cells[position], self.filled[position]
            labels = [str(cells[at]) for at in always & filled if simplify(cells[at]) is not None]
            if labels:
                is_heading = len(labels) > 1 or is_familiar(labels[0]) or labels[0].startswith("{")
            else:
                is_heading = len(always) > 1 and not _are_wordy([str(cells[at]) for at in filled])
            if not is_heading:
                break
            rows.append(cells)
        return tuple(rows)


def _are_wordy(labels: list[str]) -> bool:
    return any(len(label.split()) > 4 and "?" not in label for label in labels)


def find_header(rows: list[GridRow], limits: Limits) -> Header:
    """`rows` are the first that are not blank."""
    widest = max((len(cells) for _, cells in rows), default=0)
    if widest > limits.max_columns:
        raise limits.exceeded("max_columns", f"a row of {widest:,} cells", "leave some columns out")
    head = _Head(rows)
    data: list[int] = []
    ranks: dict[int, tuple[float, ...]] = {}
    for position in range(min(len(rows), _LAST_HEADER_ROW)):
        if head.is_data(position):
            data.append(position)
        elif rank := head.rank_as_header(position, len(data)):
            ranks[position] = rank
    if not ranks:
        first = data[0] if data else 0
        width = max((max(places) + 1 for places in head.filled[first:] if places), default=0)
        return Header(None, rows[first][0] if rows else 1, _unique_names([""] * width))
    best = max(ranks, key=ranks.__getitem__)
    number, cells = rows[best]
    names = _unique_names(_headings(cells, rows[best + 1 :]))
    return Header(number, number + 1, names, cells, head.further_headings(best))


def _in_most(rows: list[set[int]]) -> set[int]:
    counts = Counter(at for places in rows for at in places)
    return {at for at, count in counts.items() if 2 * count >= len(rows)}


def _headings(cells: Cells, body: list[GridRow]) -> list[str]:
    headings = ["" if cell is None else str(cell) for cell in cells]
    # R leaves the column of row names out of the header.
    if body and all(len(row) == len(cells) + 1 and str(row[0]).isdigit() and row[-1] for _, row in body):
        counter = [int(row[0]) for _, row in body]
        if counter == list(range(1, len(body) + 1)) and "id" not in headings[0].lower():
            return ["", *headings]
    return headings


def _unique_names(headings: list[str]) -> list[str]:
    names: dict[str, None] = {}
    uses: Counter[str] = Counter()
    for position, heading in enumerate(headings, 1):
        base = name = " ".join(clean_text(heading).strip("\ufeff\u200b").split()) or f"column_{position}"
        while name in names:
            uses[base] += 1
            name = f"{base}_{uses[base] + 1}"
        names[name] = None
    return list(names)


def describe_header(source: Source, header: Header, head: list[GridRow]) -> None:
    source.facts |= {"header_row": header.row, "columns": header.names}
    top = header.row or header.first_data_row
    if above := sum(number < top for number, _ in head):
        source.notice("title_rows", f"{above} row(s) above row {top} were read as a title, not as documents.")
    if header.row is None and head:
        source.notice("no_header", "No row looks like a header, so the columns are named column_1 and so on.")


def grid_records(rows: Iterable[GridRow], header: Header) -> Iterator[Row]:
    names, width, first_row = header.names, len(header.names), header.first_data_row
    headings = {cells[0] for cells in (header.cells, *header.further_rows) if cells and type(cells[0]) is str}
    for number, cells in rows:
        if number < first_row:
            continue
        # The first cell shows most rows to be none of the odd ones.
        first = cells[0] if len(cells) == width > 0 else None
        if (
            type(first) is not str
            or not first[:1].isalnum()
            or first[0] in _FURNITURE_OPENINGS
            or first in headings
        ):
            if is_blank(cells):
                continue
            if skipped := _odd_row(number, cells, header):
                yield skipped
                continue
        pairs = zip(names, cells)  # noqa: B905 (a keyword makes the call several times slower)
        yield number, dict(pairs if width <= _WIDE else compress(pairs, map(ne, cells, repeat(""))))


def _odd_row(number: int, cells: Cells, header: Header) -> Skipped | None:
    width = len(header.names)
    if cells == header.cells:
        return Skipped(number, "it repeats the header", "repeated_header")
    if cells in header.further_rows:
        return Skipped(number, "it is a further row of headings", "repeated_header")
    if width > 1 and type(cells[0]) is str and cells[0][:1] in _FURNITURE_OPENINGS and _is_furniture(cells):
        return Skipped(number, "it is a total or a remark, not a document", "not_a_document")
    if len(cells) > width and not is_blank(cells[width:]):
        reason = (
            f"it has {len(cells)} cells where the header has {width}: quote cells that hold the delimiter"
        )
        return Skipped(number, reason, "malformed")
    return None
