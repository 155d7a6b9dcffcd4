"""Rows to documents."""

import gzip
import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import Any, Self

from nptot_core.errors import Notice
from nptot_core.reading.documents import Document, Skipped
from nptot_core.reading.options import Layout, Limits, ReadOptions
from nptot_core.times import read_times


class Reading:
    def __init__(self, records: list[Any], layout: Layout | None) -> None:
        self._records = records
        self._times, axis = read_times([r.get("timestamp") for r in records], layout.axis if layout else None)
        self.layout = Layout(text_columns=["text"], time_column="timestamp", axis=axis)
        self.warnings: list[Notice] = []
        self.name: str | None = None
        self.fraction = 0.0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        pass

    def __iter__(self) -> Iterator[Document | Skipped]:
        for n, r in enumerate(self._records):
            rest = {k: v for k, v in r.items() if k not in ("id", "timestamp", "text", "tokens")}
            start, end = float(self._times.start[n]), float(self._times.end[n])
            yield Document(str(r.get("id", n)), start, end, r.get("text"), r.get("tokens"), rest, None, n + 1)


@contextmanager
def open_documents(
    path: str | PathLike[str],
    options: ReadOptions | None = None,
    limits: Limits | None = None,
    layout: Layout | None = None,
) -> Iterator[Reading]:
    data = Path(path).read_bytes()
    data = gzip.decompress(data) if data[:2] == b"\x1f\x8b" else data
    yield Reading([json.loads(line) for line in data.splitlines()], layout)


def read_records(
    records: Iterable[Mapping[str, Any]],
    options: ReadOptions | None = None,
    limits: Limits | None = None,
    layout: Layout | None = None,
) -> Reading:
    return Reading(list(records), layout)
