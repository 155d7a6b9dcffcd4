"""Users' own sentence vectors: a row for each document, which is NaN where the document has none."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nptot_core.errors import InputError
from nptot_core.reading.vectors import VectorReader

Vectors = NDArray[np.floating[Any]]


def listed_vectors(vectors: Any) -> list[Any]:
    """The rows of a matrix, a data frame or a list."""
    if hasattr(vectors, "toarray") or isinstance(vectors, str | bytes) or not isinstance(vectors, Iterable):
        raise InputError("vectors must be a dense matrix, or a list, with a row for each document")
    return list(np.asarray(vectors) if hasattr(vectors, "__array__") else vectors)


def _is_blank(values: Any) -> bool:
    """NaN is how a matrix or a data frame says that it has no vector, and zeros have no direction."""
    try:
        numbers = np.asarray(values)
    except ValueError:
        return False
    is_numeric = numbers.ndim <= 1 and numbers.dtype.kind in "iuf"
    return is_numeric and bool(np.isnan(numbers).all() or (numbers.ndim == 1 and not numbers.any()))


class VectorsBuilder:
    """Collects the vectors of rows as they stream by, in half precision for as long as all come so."""

    def __init__(self, n_dimensions: int | None) -> None:
        self._n_dimensions = n_dimensions
        self._reader = VectorReader()
        self._positions: list[int] = []
        self._values = bytearray()
        self._dtype: type[np.floating[Any]] = np.float16

    def add(self, position: int, values: Any, row: int) -> None:
        if _is_blank(values):
            return
        vector = self._reader.read(values, row)
        if self._n_dimensions not in (None, len(vector)):
            raise InputError(
                f"the vector of row {row} has {len(vector):,} numbers, but the corpus's have "
                f"{self._n_dimensions:,}: make all vectors with one encoder"
            )
        if self._dtype is np.float16 and getattr(values, "dtype", None) != np.float16:
            self._values = bytearray(np.frombuffer(self._values, np.float16).astype(np.float32))
            self._dtype = np.float32
        self._positions.append(position)
        self._values += vector.astype(self._dtype, copy=False).tobytes()

    def finish(self, n_rows: int) -> Vectors | None:
        if not self._positions:
            return None
        given = np.frombuffer(self._values, self._dtype).reshape(len(self._positions), -1)
        if len(given) == n_rows:
            return given
        vectors = np.full((n_rows, given.shape[1]), np.nan, self._dtype)
        vectors[self._positions] = given
        return vectors


def join_vectors(parts: Sequence[Vectors | None], lengths: Sequence[int]) -> Vectors | None:
    """The parts end to end. One that is None stands for its length in rows without a vector."""
    width = next((part.shape[1] for part in parts if part is not None), None)
    if width is None:
        return None
    filled = [
        np.broadcast_to(np.float16("nan"), (length, width)) if part is None else part
        for part, length in zip(parts, lengths, strict=True)
    ]
    return np.ascontiguousarray(np.concatenate(filled))


def mean_vectors(vectors: Vectors, starts: NDArray[np.int64]) -> Vectors:
    """The mean of each run of rows, over those that have a vector."""
    present = ~np.isnan(vectors[:, :1])
    sums = np.add.reduceat(np.where(present, vectors, 0), starts, dtype=np.float32)
    with np.errstate(invalid="ignore"):
        means: Vectors = (sums / np.add.reduceat(present, starts, dtype=np.float32)).astype(vectors.dtype)
    means[~means.any(axis=1)] = np.nan
    return means
