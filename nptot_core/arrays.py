"""Names for the array types that cross module boundaries, and a few operations that NumPy lacks."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

Floats = NDArray[np.floating[Any]]
Integers = NDArray[np.integer[Any]]
Booleans = NDArray[np.bool_]


def ranges(low: Integers, high: Integers) -> tuple[Integers, Integers]:
    """Every `range(low[i], high[i])` laid end to end, and the offsets where they begin."""
    offsets = np.concatenate([[0], np.cumsum(high - low)])
    return np.arange(offsets[-1]) + np.repeat(low - offsets[:-1], high - low), offsets


def running_sum(values: Floats) -> Floats:
    """Sums down the first axis, starting from zero."""
    sums = np.zeros((len(values) + 1, *values.shape[1:]))
    np.cumsum(values, axis=0, out=sums[1:])
    return sums


def scaled_rows(matrix: sparse.csr_array, totals: Floats | Integers) -> sparse.csr_array:
    """In float32, with each row scaled to its total. An empty row stays empty."""
    sums = matrix.sum(axis=1)
    factors = (totals / np.where(sums > 0, sums, 1)).astype(np.float32)
    values = (matrix.data * np.repeat(factors, np.diff(matrix.indptr))).astype(np.float32, copy=False)
    return sparse.csr_array((values, matrix.indices.copy(), matrix.indptr.copy()), matrix.shape)
