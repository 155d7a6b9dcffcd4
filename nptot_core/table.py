"""Tabular answers: rows for JSON, a data frame for a notebook, CSV for a spreadsheet."""

import csv
import html
import io
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import repeat
from os import PathLike
from pathlib import Path
from typing import Any, Self, overload

import numpy as np
from numpy.typing import NDArray

Row = dict[str, Any]
Cells = Sequence[Any] | NDArray[Any]

_FORMULA_SIGNS = tuple("=+-@＝＋－＠")
# Files bring numbers as text. With nothing after its digits, a sign starts no formula.
_SIGNED_NUMBER = re.compile(r" *[+-](?:\d+(?:[.,]\d+)*\.?|[.,]\d+)(?:[eE][+-]?\d+)?%? *", re.ASCII)
_TIME_COLUMNS = frozenset({"time", "time_end", "timeEnd", "peak", "mean"})
_CELLS_A_CHUNK = 50_000
_ROWS_SHOWN = 10
_CHARACTERS_SHOWN = 32
_NOTEBOOK_ROWS = 30
_NOTEBOOK_CHARACTERS = 120


class Table:
    """Rows held by column. `table[3]` is a row, `table["share"]` a column, `table[:5]` a table.

    `meta` holds what is true of the whole answer. A NaN in an array comes out as None.
    """

    def __init__(self, columns: Mapping[str, Cells], meta: Mapping[str, Any] | None = None) -> None:
        self.columns = dict(columns)
        self.meta = dict(meta or {})

    @classmethod
    def from_rows(
        cls, names: Iterable[str], rows: Sequence[Row], meta: Mapping[str, Any] | None = None
    ) -> Self:
        return cls({name: [row.get(name) for row in rows] for name in names}, meta)

    def __len__(self) -> int:
        return len(next(iter(self.columns.values()), ()))

    def __iter__(self) -> Iterator[Row]:
        return iter(self.rows())

    @overload
    def __getitem__(self, key: int) -> Row: ...
    @overload
    def __getitem__(self, key: str) -> list[Any]: ...
    @overload
    def __getitem__(self, key: slice) -> Self: ...

    def __getitem__(self, key: int | str | slice) -> Any:
        if isinstance(key, str):
            return _plain(self.columns[key])
        if isinstance(key, slice):
            return type(self)({name: cells[key] for name, cells in self.columns.items()}, self.meta)
        position = range(len(self))[key]
        return self[position : position + 1].rows()[0]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Table) and (self.meta, self.rows()) == (other.meta, other.rows())

    def rows(self) -> list[Row]:
        """Plain Python values, ready for JSON."""
        # Filling copies of one dictionary is quicker than growing each.
        rows: list[Row] = list(map(dict.copy, repeat(dict.fromkeys(self.columns), len(self))))
        for name, cells in self.columns.items():
            for row, value in zip(rows, _plain(cells), strict=True):
                row[name] = value
        return rows

    def to_pandas(self) -> Any:
        """A data frame, with dates as UTC timestamps and `meta` in its `attrs`."""
        try:
            import pandas as pd
        except ImportError:
            raise ImportError("to_pandas needs pandas: pip install pandas") from None

        frame = pd.DataFrame(self.columns)
        for name in _TIME_COLUMNS.intersection(self.columns):
            cells = self[name]
            if any(cells) and all(cell is None or str(cell).endswith("Z") for cell in cells):
                # Whole seconds, since nanoseconds cannot hold a year before 1677.
                moments = np.array([cell and cell[:-1] for cell in cells], dtype="datetime64[s]")
                frame[name] = pd.Series(moments).dt.tz_localize("UTC")
        if "topic_id" in frame:
            frame["topic_id"] = frame["topic_id"].astype("Int64")
        frame.attrs.update(self.meta)
        return frame

    def csv_chunks(self, header: bool = True) -> Iterator[str]:
        """CSV, a piece at a time. Text that a spreadsheet would run as a formula gets an apostrophe."""
        if header:
            yield _csv_lines([map(_csv_cell, self.columns)])
        step = max(_CELLS_A_CHUNK // max(len(self.columns), 1), 1)
        for low in range(0, len(self), step):
            columns = [_csv_column(cells[low : low + step]) for cells in self.columns.values()]
            yield _csv_lines(zip(*columns, strict=True))

    def to_csv(self, path: str | PathLike[str]) -> None:
        """Write a file with the byte-order mark by which Excel knows UTF-8."""
        with Path(path).open("w", encoding="utf-8-sig", newline="") as file:
            file.writelines(self.csv_chunks())

    def __repr__(self) -> str:
        shown = self[:_ROWS_SHOWN]
        columns = [[name, *map(_shown_cell, shown[name])] for name in self.columns]
        padded = [[cell.ljust(max(map(len, cells))) for cell in cells] for cells in columns]
        lines = ["  ".join(line).rstrip() for line in zip(*padded, strict=True)]
        return "\n".join([*lines, f"[{len(self):,} rows]"])

    def _repr_html_(self) -> str:
        shown = self[:_NOTEBOOK_ROWS]
        columns = [[_shown_cell(cell, _NOTEBOOK_CHARACTERS) for cell in shown[name]] for name in self.columns]
        rows = [_html_row("th", self.columns), *(_html_row("td", row) for row in zip(*columns, strict=True))]
        # The classes keep a notebook from reading two dollar signs as mathematics.
        return (
            f'<table class="tex2jax_ignore mathjax_ignore">{"".join(rows)}</table><p>{len(self):,} rows</p>'
        )


def _html_row(tag: str, cells: Iterable[str]) -> str:
    return "<tr>" + "".join(f'<{tag} dir="auto">{html.escape(cell)}</{tag}>' for cell in cells) + "</tr>"


def _plain(cells: Cells) -> list[Any]:
    if not isinstance(cells, np.ndarray):
        return list(cells)
    if cells.dtype.kind == "f" and (missing := ~np.isfinite(cells)).any():
        cells = cells.astype(object)
        cells[missing] = None
    values: list[Any] = cells.tolist()
    return values


def _flat_text(value: Any) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{key}={_flat_text(inner)}" for key, inner in value.items())
    if isinstance(value, list | tuple):
        items = (item.values() if isinstance(item, dict) else [item] for item in value)
        return "; ".join(" ".join(map(_flat_text, parts)) for parts in items)
    return f"{value:.6g}" if isinstance(value, float) else str(value)


def _csv_cell(value: Any) -> Any:
    if isinstance(value, bool):
        return "true" if value else "false"
    if value is None or isinstance(value, int | float):
        return value
    # Readers of CSV stop at a NUL, or skip it and so uncover a formula.
    text = (value if isinstance(value, str) else _flat_text(value)).replace("\0", "")
    is_formula = text.startswith(("\t", "\r")) or text.lstrip().startswith(_FORMULA_SIGNS)
    return f"'{text}" if is_formula and not _SIGNED_NUMBER.fullmatch(text) else text


def _csv_column(cells: Cells) -> Iterable[Any]:
    values = _plain(cells)
    if isinstance(cells, np.ndarray) and cells.dtype.kind in "iuf":
        return values
    if set(map(type, values)) in ({str}, {bool}):
        # Curves repeat a few times and labels over many rows.
        return map({value: _csv_cell(value) for value in set(values)}.__getitem__, values)
    return map(_csv_cell, values)


def _csv_lines(rows: Iterable[Iterable[Any]]) -> str:
    buffer = io.StringIO()
    csv.writer(buffer).writerows(rows)
    return buffer.getvalue()


def _shown_item(item: Row) -> Any:
    """A word or a peak's time alone; a topic with its weight."""
    if item.keys() >= {"topic_id", "weight"}:
        return f"{item['topic_id']}: {item['weight']:.0%}"
    return next(iter(item.values()), "")


def _shown_cell(value: Any, most: int = _CHARACTERS_SHOWN) -> str:
    if isinstance(value, float):
        return f"{value:.4g}"
    if isinstance(value, list):
        value = [_shown_item(item) if isinstance(item, dict) else item for item in value]
    text = "" if value is None else " ".join(_flat_text(value).split()).replace("T00:00:00Z", "")
    return text if len(text) <= most else f"{text[: most - 1]}…"
