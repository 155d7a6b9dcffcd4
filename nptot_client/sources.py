"""What can be uploaded, as the bytes of a request."""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, TypeAlias

from nptot_client.transport import to_json

if TYPE_CHECKING:
    import pandas

Rows: TypeAlias = "Iterable[Mapping[str, Any] | str] | pandas.DataFrame"
Source: TypeAlias = "str | os.PathLike[str] | bytes | BinaryIO | Rows"

_ROWS_A_CHUNK = 1000


def records(rows: Any) -> Iterator[Mapping[str, Any]]:
    """The rows of a data frame, or of any iterable of dicts or plain texts."""
    if isinstance(rows, str | Mapping):
        rows = [rows]
    elif hasattr(rows, "itertuples"):
        # An index with a name or with dates is data; a plain row number is not.
        is_data = any(rows.index.names) or rows.index.dtype.kind == "M"
        frame = rows.reset_index(drop=not is_data or rows.index.name in rows.columns)
        cells = frame.astype(object).where(frame.notna(), None).itertuples(index=False, name=None)
        rows = (dict(zip(frame.columns, row, strict=True)) for row in cells)
    return ({"text": row} if isinstance(row, str) else row for row in rows)


def _json_lines(rows: Iterator[Mapping[str, Any]]) -> Iterator[bytes]:
    while chunk := list(islice(rows, _ROWS_A_CHUNK)):
        yield b"".join(to_json(dict(row)) + b"\n" for row in chunk)


@contextmanager
def opened(source: Source) -> Iterator[Any]:
    """Content for httpx. Files and generators are streamed, not read into memory."""
    if isinstance(source, str | os.PathLike):
        with Path(source).expanduser().open("rb") as file:
            yield file
    elif isinstance(source, bytes):
        yield source
    elif hasattr(type(source), "read") or hasattr(source, "fileno"):
        # As chunks: given a file, httpx sends its size on disk, which is wrong for one that is part read.
        yield _chunks(source)
    else:
        yield _json_lines(records(source))


def _chunks(file: Any) -> Iterator[bytes]:
    while chunk := file.read(1 << 20):
        yield chunk.encode() if isinstance(chunk, str) else chunk
