"""A sample of a file's rows, by column: the evidence for choosing the text, the date and the id."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from nptot_core.reading.documents import Skipped
from nptot_core.reading.options import Limits
from nptot_core.reading.records import clean_text
from nptot_core.reading.source import Record, Row

_FIRST_ROWS = 200
_SPREAD_ROWS = 400
_ROWS_SEEN = 50_000
_CELL_LENGTH = 2000
_LIST_LENGTH = 50
_CELLS_KEPT = 200_000


@dataclass
class Sample:
    columns: list[str]
    records: list[Record]
    complete: bool
    """It holds every row of the file."""
    first_skipped: Skipped | None

    def cells(self, column: str) -> list[Any]:
        return [record.get(column) for record in self.records]

    @cached_property
    def filled_columns(self) -> set[str]:
        return {
            name
            for record in self.records
            for name, cell in record.items()
            if cell is not None and not (isinstance(cell, str) and not cell)
        }


def take_sample(rows: Iterator[Row], declared: list[str], limits: Limits) -> Sample:
    """The first rows, which show repeats, and an even spread, since sorted files change as they go."""
    first: list[Record] = []
    spread: list[Record] = []
    columns = dict.fromkeys(declared)
    first_skipped = None
    stride, seen, room = 1, 0, _SPREAD_ROWS
    for seen, row in enumerate(rows, 1):
        if isinstance(row, Skipped):
            first_skipped = first_skipped or row
        elif len(first) < min(_FIRST_ROWS, room):
            first.append(_clipped(row[1]))
            room = min(room, max(10, _CELLS_KEPT // max(1, len(row[1]))))
        elif seen % stride == 0:
            spread.append(_clipped(row[1]))
            if len(spread) >= 2 * room:
                spread, stride = spread[1::2], 2 * stride
        if seen >= _ROWS_SEEN:
            break
    for record in first + spread:
        columns.update(dict.fromkeys(record))
    if len(columns) > limits.max_columns:
        raise limits.exceeded("max_columns", "the number of different fields", "leave some out")
    usable = [name for name in columns if clean_text(name) == name]
    return Sample(usable, first + spread, stride == 1 and seen < _ROWS_SEEN, first_skipped)


def _clipped(record: Record) -> Record:
    return {name: _clipped_cell(cell) for name, cell in record.items()}


def _clipped_cell(cell: Any) -> Any:
    if isinstance(cell, str):
        return cell[:_CELL_LENGTH]
    if isinstance(cell, np.ndarray) and cell.ndim:
        return cell[:_LIST_LENGTH].tolist()
    return cell[:_LIST_LENGTH] if isinstance(cell, list) else cell
