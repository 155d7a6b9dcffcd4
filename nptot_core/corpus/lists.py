"""Documents from parallel lists, arrays or data frame columns."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from nptot_core.corpus.vectors import listed_vectors
from nptot_core.errors import InputError
from nptot_core.reading import Document, Layout, ReadOptions, content_id
from nptot_core.reading.regroup import split_document
from nptot_core.times import TimeAxis, read_times
from nptot_core.times.column import as_cells


def listed_documents(
    bodies: Any,
    times: Any,
    ids: Any,
    metadata: Any,
    vectors: Any,
    options: ReadOptions,
    as_tokens: bool,
    axis: TimeAxis | None = None,
    appending: bool = False,
) -> tuple[Iterable[Document], Layout]:
    """`axis` is that of the corpus to be extended, if it has one."""
    kind = "tokens" if as_tokens else "text"
    if (
        isinstance(bodies, str | bytes | Mapping)
        or hasattr(bodies, "columns")
        or not isinstance(bodies, Iterable)
    ):
        raise InputError(f"give a list or one column, with the {kind} of each document")
    bodies = [(_tokens if as_tokens else _text)(body, row) for row, body in enumerate(bodies, 1)]
    if times is None:
        times = [None] * len(bodies)
    asked = options.axis()
    periods, axis = read_times(times, axis or (asked if asked != TimeAxis() else None))
    _check_length("times", len(periods), len(bodies))
    rows = _metadata_rows(metadata, len(bodies))
    names = [""] * len(bodies) if ids is None else _given_ids(ids, len(bodies))
    vectors = [None] * len(bodies) if vectors is None else listed_vectors(vectors)
    _check_length("vectors", len(vectors), len(bodies))

    def documents() -> Iterator[Document]:
        known: set[str] = set()
        copies: dict[str, int] = {}
        columns = zip(names, periods.start.tolist(), periods.end.tolist(), bodies, rows, vectors, strict=True)
        for number, (name, start, end, body, row, vector) in enumerate(columns, 1):
            text, tokens = (None, body) if as_tokens else (body, None)
            document = Document(name, start, end, text, tokens, row, None, number, vector=vector)
            if ids is None:
                document.id = content_id(document, known, copies)
                known.add(document.id)
            if options.split_paragraphs and text:
                text = text.replace("\r\n", "\n").replace("\r", "\n")
                yield from split_document(document, [text], options.split_paragraphs)
            else:
                yield document

    return documents(), Layout(
        text_columns=[] if as_tokens else ["text"],
        tokens_column="tokens" if as_tokens else None,
        time_column="timestamp",
        time_columns=["timestamp"],
        axis=axis,
        split_paragraphs=options.split_paragraphs,
        pool_by=options.pool_by and _pooled_column(options.pool_by, rows, required=not appending),
    )


def _pooled_column(wanted: str, rows: list[dict[str, Any]], required: bool) -> str:
    names = dict.fromkeys(name for row in rows for name in row)
    found = (
        wanted if wanted in names else next((name for name in names if name.lower() == wanted.lower()), None)
    )
    if found is None and required:
        raise InputError(
            f"pool_by: metadata has no column {wanted!r}: give that column, or leave out pool_by"
        )
    return found or wanted


def _is_missing(value: Any) -> bool:
    # The missing values of NumPy and pandas, without importing pandas.
    return value is None or (not isinstance(value, str) and str(value) in ("nan", "NaT", "<NA>"))


def _text(body: Any, row: int) -> str:
    if isinstance(body, str):
        return str(body)
    if _is_missing(body):
        return ""
    if isinstance(body, int | float | np.number):
        return str(body)
    remedy = "use from_tokens for lists of words" if isinstance(body, list | tuple) else "give strings"
    raise InputError(f"text {row} is of type {type(body).__name__}, not a string: {remedy}")


def _tokens(body: Any, row: int) -> list[str]:
    if isinstance(body, list):
        return body
    if isinstance(body, str | bytes):
        raise InputError(f"document {row} is a string, not a list of tokens: use from_texts for running text")
    if isinstance(body, Iterable):
        return as_cells(body)
    if _is_missing(body):
        return []
    raise InputError(f"document {row} is of type {type(body).__name__}: give a list of tokens")


def _check_length(name: str, found: int, wanted: int) -> None:
    if found != wanted:
        raise InputError(f"there are {wanted:,} documents but {found:,} {name}: give one for each document")


def _given_ids(ids: Any, n_documents: int) -> list[str]:
    names = [str(name) for name in as_cells(ids)]
    _check_length("ids", len(names), n_documents)
    if len(set(names)) < len(names):
        repeated = Counter(names).most_common(1)[0][0]
        raise InputError(
            f"the id '{repeated[:100]}' is repeated: give each document its own, or leave ids out"
        )
    return names


def _metadata_rows(metadata: Any, n_documents: int) -> list[dict[str, Any]]:
    if metadata is None:
        return [{} for _ in range(n_documents)]
    if isinstance(metadata, Mapping) or (hasattr(metadata, "iloc") and hasattr(metadata, "columns")):
        columns = {name: as_cells(metadata[name]) for name in metadata}
        for name, cells in columns.items():
            _check_length(f"values of '{name}'", len(cells), n_documents)
        metadata = [{name: cells[row] for name, cells in columns.items()} for row in range(n_documents)]
    rows = list(metadata)
    if not all(isinstance(row, Mapping) for row in rows):
        raise InputError("metadata must be a data frame, a dictionary of columns, or a list of dictionaries")
    _check_length("rows of metadata", len(rows), n_documents)
    return [
        {str(name): _plain(value) for name, value in row.items() if not _is_missing(value)} for row in rows
    ]


def _plain(value: Any) -> Any:
    value = value.item() if isinstance(value, np.number | np.bool_ | np.str_) else value
    return value if isinstance(value, str | int | float | list | dict) else str(value)
