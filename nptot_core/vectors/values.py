"""Some documents' vectors, and where they came from."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field

from nptot_core.arrays import Integers

Name = Annotated[str, Field(max_length=300)]


class VectorSource(BaseModel):
    """Vectors can be compared only if they have one source."""

    model_config = ConfigDict(frozen=True)

    source: Literal["encoder", "vectors"]
    dimensions: Annotated[int, Field(ge=1, le=1 << 20)]
    encoder: Name | None = None
    revision: Name | None = None
    fingerprint: Name | None = None


@dataclass(frozen=True, eq=False)
class Vectors:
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
