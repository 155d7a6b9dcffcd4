"""Vectors for some of a corpus's documents."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from nptot_core.arrays import Integers


@dataclass(frozen=True, eq=False)
class PartialVectors:
    """A vector for some of n documents. Copies of a text share a row."""

    rows: Integers  # (n,) each document's row of `values`, or -1
    values: NDArray[Any]

    @classmethod
    def of_some(cls, n_documents: int, positions: Integers, values: NDArray[Any]) -> Self:
        rows = np.full(n_documents, -1, np.int32)
        rows[positions] = np.arange(len(positions))
        return cls(rows, values)

    def __getitem__(self, documents: Integers | slice) -> Self:
        return type(self)(self.rows[documents], self.values)

    @property
    def positions(self) -> Integers:
        """The documents that have a vector."""
        return np.flatnonzero(self.rows >= 0)

    def present(self) -> NDArray[Any]:
        """The vectors of `positions`, in that order."""
        return self.values[self.rows[self.rows >= 0]]
