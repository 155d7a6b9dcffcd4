"""The sentence vectors that users bring in a `vector` field."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from nptot_core.errors import InputError

VECTOR = "vector"


def is_vector(cell: Any) -> bool:
    """A list with a number in it. A field of that name may also hold words, as in a table of diseases."""
    if isinstance(cell, np.ndarray) and cell.dtype.kind in "iuf":
        return cell.ndim > 0 and cell.size > 0
    return isinstance(cell, list | tuple | np.ndarray) and any(
        is_vector(item) if isinstance(item, list | tuple | np.ndarray) else _is_number(item) for item in cell
    )


def _is_number(item: Any) -> bool:
    return isinstance(item, int | float | np.number) and not isinstance(item, bool)


class VectorReader:
    """Checks that the vectors of one upload are finite and of one length."""

    def __init__(self) -> None:
        self._first: tuple[int, int] | None = None

    def read(self, cell: Any, row: int) -> NDArray[np.float32]:
        try:
            given = np.asarray(cell)
        except ValueError:
            given = np.empty((0, 0))
        if given.ndim != 1 or given.dtype.kind not in "iuf":
            raise InputError(f"the vector of row {row} is not a flat list of numbers: give one such list")
        with np.errstate(over="ignore"):
            vector = given.astype(np.float32)
        if not np.isfinite(vector).all():
            raise InputError(
                f"the vector of row {row} holds NaN, an infinity or a number past 3e38: compute it again"
            )
        first_row, length = self._first = self._first or (row, len(vector))
        if len(vector) != length:
            raise InputError(
                f"the vector of row {row} has {len(vector):,} numbers, but that of row {first_row} has "
                f"{length:,}: make all vectors with one encoder"
            )
        return vector
