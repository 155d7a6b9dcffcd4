"""Metadata as categories: what a fit can split, filter and cluster by."""

import json
from array import array
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from statistics import median_low
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nptot_core.errors import NotFoundError

MAX_COLUMNS = 100
# Two budgets over all columns. Past either, the column that takes most of it is let go.
MAX_VALUES = 1_000_000
MAX_LONG_CHARACTERS = 5_000_000
_LONG_VALUE = 300
_FEW_VALUES = 30
_LABEL_CHARACTERS = 40
_EXCESS_NAMED = 2000

_CAUSES = {
    "excess": f"comes after the first {MAX_COLUMNS} metadata columns, which are all that can be used: "
    "move it forward in the file, or remove columns that you do not need, and upload again",
    "free_text": "holds running text or too many different values to group documents by",
    "varied": "differs in most documents or holds running text, and so is kept only by a fit that names it "
    "in cluster_by",
}


@dataclass(frozen=True, eq=False)
class Column:
    """Document d has the value `values[codes[d]]`, or none where its code is -1."""

    codes: NDArray[np.int32]
    values: list[str]

    def is_categorical(self) -> bool:
        """False for running text, and for titles, links and keys, which differ in nearly every document."""
        usual_length = median_low(map(len, self.values)) if self.values else 0
        if len(self.values) <= _FEW_VALUES and usual_length <= _LABEL_CHARACTERS:
            return True
        return usual_length <= _LONG_VALUE and 2 * len(self.values) <= int(np.count_nonzero(self.codes >= 0))


def find_column(
    columns: dict[str, Column], name: str, setting: str, left_out: Mapping[str, str] | None = None
) -> Column:
    """`left_out` has the other columns of the file, each with its cause: excess, free_text or varied."""
    if name in columns:
        return columns[name]
    if cause := _CAUSES.get((left_out or {}).get(name, "")):
        raise NotFoundError(f"{setting}: the column '{name}' {cause}.")
    known = ", ".join(f"'{other}'" for other in columns)
    remedy = f"Choose one of {known}." if known else "This corpus has none."
    raise NotFoundError(f"{setting}: '{name}' is not a metadata column that groups documents. {remedy}")


def spell(value: Any) -> str:
    """A value as a query would spell it, whichever file format carried it. Blank is the empty string."""
    if isinstance(value, str):
        return value.strip()
    if value is None or value != value:
        return ""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, bool | list | dict):
        return json.dumps(value, ensure_ascii=False, sort_keys=True, default=str)
    return str(value)


class ColumnsBuilder:
    """Codes metadata as it streams by, in bounded memory."""

    def __init__(self) -> None:
        self.left_out: dict[str, str] = {}
        self._codes: dict[str, array[int]] = {}
        self._values: dict[str, dict[str, int]] = {}
        self._n_values = 0
        self._long_characters: Counter[str] = Counter()
        # Once one column is turned away none is admitted, as its earlier values may have been too.
        self._is_full = False

    def add(self, position: int, name: str, value: str) -> None:
        if name not in self._codes:
            if name in self.left_out:
                return
            if self._is_full or len(self._codes) >= MAX_COLUMNS:
                if not self._is_full or len(self.left_out) < _EXCESS_NAMED:
                    self.left_out[name] = "excess"
                self._is_full = True
                return
            self._codes[name], self._values[name] = array("i"), {}
        codes, values = self._codes[name], self._values[name]
        if len(codes) < position:
            codes.extend(array("i", [-1]) * (position - len(codes)))
        n_known = len(values)
        codes.append(values.setdefault(value, n_known))
        if len(values) > n_known:
            self._n_values += 1
            if len(value) > _LONG_VALUE:
                self._long_characters[name] += len(value)
                if self._long_characters.total() > MAX_LONG_CHARACTERS:
                    self._let_go(self._long_characters.most_common(1)[0][0])
            if self._n_values > MAX_VALUES:
                self._let_go(max(self._values, key=lambda other: len(self._values[other])))

    def _let_go(self, name: str) -> None:
        self.left_out[name] = "free_text"
        self._n_values -= len(self._values.pop(name))
        del self._codes[name], self._long_characters[name]

    def finish(self, n_documents: int) -> dict[str, Column]:
        columns = {}
        for name, codes in self._codes.items():
            padded = np.full(n_documents, -1, np.int32)
            padded[: len(codes)] = codes
            columns[name] = Column(padded, list(self._values[name]))
        return columns
