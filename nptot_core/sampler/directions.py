"""Unit vectors in fixed point, and their cosines.

A direction is a row of int16 whose length is `UNIT`. Every partial sum of the product of two is then a whole
number below 2^24, which float32 holds exactly. So BLAS gives the same cosine in any batch, on any processor.
"""

from collections.abc import Callable

import numpy as np

from nptot_core.arrays import Floats, Integers
from nptot_core.jit import inner_kernel
from nptot_core.threads import in_parallel, one_blas_thread

UNIT = 2048

_MOST_ROWS, _MOST_CELLS = 1024, 1 << 22  # of one block of cosines


def as_directions(vectors: Floats | Integers, origin: Floats | float = 0.0) -> Integers:
    """The direction of each row, seen from `origin`. A row that lies there gives zeros."""
    directions = np.empty(vectors.shape, np.int16)
    for first in range(0, len(vectors), _MOST_ROWS):
        rows = vectors[first : first + _MOST_ROWS].astype(np.float64) - origin
        lengths = np.sqrt(np.einsum("di,di->d", rows, rows))[:, None]
        directions[first : first + _MOST_ROWS] = np.rint(rows * (UNIT / np.where(lengths > 0, lengths, 1)))
    return directions


def cosines_between(rows: Integers, columns: Integers) -> Floats:
    """(len(rows), len(columns)) float32."""
    cosines = np.empty((len(rows), len(columns)), np.float32)
    over_cosines(rows, columns, cosines.__setitem__, 1)
    return cosines


def over_cosines(
    rows: Integers, columns: Integers, use: Callable[[slice, Floats], object], threads: int
) -> None:
    """Call `use(part, cosines)` with the cosines between each part of `rows` and all the `columns`."""
    right = columns.T.astype(np.float32) / np.float32(UNIT**2)
    size = min(_MOST_ROWS, max(_MOST_CELLS // len(columns), 1))
    # Threads share one iterator; taking its next item is atomic.
    waiting = iter([slice(first, first + size) for first in range(0, len(rows), size)])

    def work(_: int) -> None:
        for part in waiting:
            use(part, rows[part].astype(np.float32) @ right)

    with one_blas_thread():
        in_parallel(min(threads, len(rows) // size + 1), work)


@inner_kernel
def keep_largest(values: Floats, places: Integers, largest: Floats) -> None:
    """Fill `largest` with the largest values, falling, and `places` with theirs. Ties go to the first."""
    last = len(largest) - 1
    for j in range(len(largest)):
        places[j], largest[j] = 0, -np.inf
    for place in range(len(values)):
        if values[place] > largest[last]:
            j = last
            while j and values[place] > largest[j - 1]:
                places[j], largest[j] = places[j - 1], largest[j - 1]
                j -= 1
            places[j], largest[j] = place, values[place]
