"""Answers as bytes: JSON, and CSV of the same rows."""

import codecs
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from datetime import UTC, datetime
from typing import Any

import numpy as np
import orjson
from fastapi import Request, Response
from pydantic import BaseModel

from app.api.schemas.queries import Rows
from nptot_core.table import Table

JSON = "application/json"
CSV = "text/csv; charset=utf-8"
_CELLS_A_PIECE = 20_000
_MANY_ROWS = 30
_COLUMNS_HOWEVER_RARE = 100
_RARE_SHARE = 0.01


def to_json(value: Any) -> bytes:
    """NaN and infinities become null."""
    return orjson.dumps(value, option=orjson.OPT_SERIALIZE_NUMPY)


def moment(seconds: float | None) -> str | None:
    """A time on the service's own clock."""
    if seconds is None:
        return None
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def json_response(value: Any, status: int = 200, headers: Mapping[str, str] | None = None) -> Response:
    return Response(to_json(value), status, headers, JSON)


def json_pieces(head: Mapping[str, Any], tables: Iterable[Table]) -> Iterator[bytes]:
    """`head` with the tables' rows as its `items`. Only a few rows are Python objects at any time."""
    yield to_json(head)[:-1] + b',"items":['
    separator = b""
    for table in tables:
        step = _CELLS_A_PIECE // max(len(table.columns), 1) + 1
        for low in range(0, len(table), step):
            yield separator + _json_rows(table[low : low + step])
            separator = b","
    yield b"]}"


def _json_rows(table: Table) -> bytes:
    """Rows without the list's brackets. Many rows of arrays, as in curves, are quicker by column."""
    arrays = {name: cells for name, cells in table.columns.items() if isinstance(cells, np.ndarray)}
    if len(arrays) < len(table.columns) or len(table) < _MANY_ROWS:
        return to_json(table.rows())[1:-1]
    # It brings Numba, which the service does not need in order to start.
    from app.api.weaving import json_rows

    return json_rows(arrays)


def csv_pieces(table: Table) -> Iterator[bytes]:
    yield csv_opening(all(to_json([name, table[name]]).isascii() for name in table.columns))
    yield from (chunk.encode() for chunk in table.csv_chunks())


def csv_opening(is_ascii: bool) -> bytes:
    """Excel needs a byte-order mark to read UTF-8. Other readers may trip on it, so plain ASCII has none."""
    return b"" if is_ascii else codecs.BOM_UTF8


class MetadataColumns:
    """Documents' metadata as columns of a table, so that a spreadsheet can filter on them.

    Where documents have keys of their own, a column for each would make the table grow with the square of
    their number. So the rarest share one column of JSON.
    """

    def __init__(self, uses: Counter[str], n_documents: int, taken: Collection[str]) -> None:
        """`uses` counts the documents that have each key; `taken` are the table's other headings."""
        commonest = {name for name, _ in uses.most_common(_COLUMNS_HOWEVER_RARE)}
        self._headings: dict[str, str] = {}
        used = set(taken)
        for name, count in uses.items():
            if name in commonest or count >= _RARE_SHARE * n_documents:
                self._headings[name] = _free_heading(name, used)
        self._rare = uses.keys() - self._headings.keys()
        self._rare_heading = _free_heading("other_metadata", used)

    def __len__(self) -> int:
        return len(self._headings) + bool(self._rare)

    def cells(self, rows: Sequence[Mapping[str, Any]]) -> dict[str, list[Any]]:
        columns = {heading: [row.get(name) for row in rows] for name, heading in self._headings.items()}
        if self._rare:
            others = ({name: value for name, value in row.items() if name in self._rare} for row in rows)
            columns[self._rare_heading] = [to_json(row).decode() if row else None for row in others]
        return columns


def _free_heading(name: str, used: set[str]) -> str:
    while name in used:
        name = f"metadata_{name}"
    used.add(name)
    return name


def _spread_metadata(table: Table) -> Table:
    if "metadata" not in table.columns or not len(table):
        return table
    columns = dict(table.columns)
    rows = list(columns.pop("metadata"))
    if not any(columns["tokens"]):
        del columns["tokens"]
    uses = Counter(name for row in rows for name in row)
    return Table(columns | MetadataColumns(uses, len(rows), columns).cells(rows))


def download_headers(filename: str) -> dict[str, str]:
    """The filename is made of ids and route names, never of users' text."""
    return {"Content-Disposition": f'attachment; filename="{filename}"'}


def table_response(
    request: Request,
    query: Rows,
    table: Table,
    head: Mapping[str, Any],
    headers: Mapping[str, str] | None = None,
) -> Response:
    """A table as JSON or CSV. CSV has no place for `next`, so a Link header carries it in both."""
    headers = dict(headers or {})
    if head.get("next"):
        following = request.url.include_query_params(cursor=head["next"])
        headers["Link"] = f'<?{following.query}>; rel="next"'
    if query.format == "csv":
        return Response(b"".join(csv_pieces(_spread_metadata(table))), headers=headers, media_type=CSV)
    return Response(b"".join(json_pieces(head, [table])), headers=headers, media_type=JSON)


def page_response(
    request: Request,
    query: Rows,
    shape: type[BaseModel],
    rows: Sequence[dict[str, Any]],
    following: str | None,
) -> Response:
    """One page of a list. `shape` names the columns, which an empty CSV has too."""
    return table_response(request, query, Table.from_rows(shape.model_fields, rows), {"next": following})
