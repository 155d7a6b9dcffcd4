"""What reading gives: documents, and the rows that were left out."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray


@dataclass(slots=True)
class Document:
    """`start` and `end` are as in Times. Metadata is JSON-ready: no NaN, NUL or lone surrogate."""

    id: str
    start: float
    end: float
    text: str | None = None
    tokens: list[str] | None = None
    metadata: dict[str, Any] = field(default_factory=dict)
    parent: str | None = None
    row: int = 0
    vector: NDArray[np.float32] | None = field(default=None, compare=False)
    """The user's own sentence vector: finite, and as long as the others of its upload."""
    alias: str | None = None
    """The other id that a corpus may hold this document under, since different texts can share an id."""


@dataclass(slots=True)
class Skipped:
    """A row that gave no document. Rows count from 1, as a spreadsheet or an editor shows them."""

    row: int
    reason: str
    code: str = "skipped"
    id: str | None = None
