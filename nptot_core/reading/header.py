"""Finding the header of a grid of cells, and naming its columns."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date, time
from typing import Any

from nptot_core.reading.documents import Skipped
from nptot_core.reading.names import is_familiar
from nptot_core.reading.options import Limits
from nptot_core.reading.source import Row, Source
from nptot_core.times.column import Survey
from nptot_core.times.numbers import as_number

Cells = Sequence[Any]
GridRow = tuple[int, Cells]

HEAD_ROWS = 150
_LAST_HEADER_ROW = 100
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


def find_header(head: list[GridRow], limits: Limits) -> Header:
    """`head` is the first rows that are not blank."""
    widest = max((len(cells) for _, cells in head), default=0)
    if widest > limits.max_columns:
        raise limits.exceeded("max_columns", f"a row of {widest:,} cells", "leave some columns out")
    filled = [{at for at, cell in enumerate(cells) if _filled(cell)} for _, cells in head]
    typed = [
        {at for at in places if is_typed(cells[at])} for (_, cells), places in zip(head, filled, strict=True)
    ]
    lower_half = slice(len(head) // 2, None)
    usual, usually_typed = _in_most(filled[lower_half]), _in_most(typed[lower_half])
    best: tuple[tuple[float, ...], int] | None = None
    n_data_rows, first_data = 0, 0
    for position, (_, cells) in enumerate(head[:_LAST_HEADER_ROW]):
        labels = filled[position] - typed[position]
        covered = len(usual & filled[position]) / max(1, len(usual))
        familiar = sum(is_familiar(cells[at]) for at in labels if isinstance(cells[at], str))
        if usually_typed and covered > 0.5 and 2 * len(usually_typed & typed[position]) > len(usually_typed):
            first_data = first_data if n_data_rows else position
            n_data_rows += 1
        elif covered >= 0.5 and labels and (n_data_rows < 2 or familiar >= 2):
            wordy = any(len(str(cells[at]).split()) > 4 and "?" not in str(cells[at]) for at in labels)
            plausible = 2 * len(usually_typed & labels) >= len(usually_typed) if usually_typed else not wordy
            if familiar or (plausible and not n_data_rows and (usually_typed or position < 5)):
                follows = position + 1 < len(head) and bool(typed[position + 1] & usually_typed)
                rank = (min(familiar, 2), covered, follows and not familiar, not wordy)
                # Among rows of plain words, only a familiar name can tell a header from a short text.
                if (familiar or usually_typed or position == 0) and (best is None or rank > best[0]):
                    best = rank, position
    if best is None:
        width = max((max(places) + 1 for places in filled[first_data:] if places), default=0)
        return Header(None, head[first_data][0] if head else 1, _unique_names([""] * width))
    number, cells = head[best[1]]
    return Header(number, number + 1, _unique_names(_headings(cells, head[best[1] + 1 :])), cells)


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
        base = name = (
            " ".join(heading.replace("\0", " ").strip("\ufeff\u200b").split()) or f"column_{position}"
        )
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


def grid_records(rows: Iterable[GridRow | Skipped], header: Header) -> Iterator[Row]:
    names, width = header.names, len(header.names)
    for row in rows:
        if isinstance(row, Skipped):
            if row.row >= header.first_data_row:
                yield row
            continue
        number, cells = row
        if number < header.first_data_row or is_blank(cells):
            continue
        if cells == header.cells:
            yield Skipped(number, "it repeats the header", "repeated_header")
        elif (
            width > 1
            and type(cells[0]) is str
            and cells[0][:1] in _FURNITURE_OPENINGS
            and _is_furniture(cells)
        ):
            yield Skipped(number, "it is a total or a remark, not a document", "not_a_document")
        elif len(cells) > width and not is_blank(cells[width:]):
            reason = (
                f"it has {len(cells)} cells where the header has {width}: quote cells that hold the delimiter"
            )
            yield Skipped(number, reason, "malformed")
        else:
            yield number, dict(zip(names, cells, strict=False))
