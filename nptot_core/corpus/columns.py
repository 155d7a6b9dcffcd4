"""Metadata as categories: what a fit can split, filter and cluster by."""

import json
from array import array
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import median_low
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nptot_core.errors import NotFoundError
from nptot_core.memo import deferrable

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


@deferrable("codes", "values")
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


def join_columns(
    parts: Sequence[dict[str, Column]], firsts: Sequence[int], left_out: dict[str, str]
) -> tuple[dict[str, Column], dict[str, str]]:
    """The columns of uploads put end to end, within the same limits, and all that are left out.

    `firsts` has the position at which each part starts, and then the number of documents.
    """
    names = list(dict.fromkeys(name for part in parts for name in part if name not in left_out))
    left_out = left_out | dict.fromkeys(names[MAX_COLUMNS:], "excess")
    columns = {}
    for name in names[:MAX_COLUMNS]:
        known: dict[str, int] = {}
        codes = np.full(firsts[-1], -1, np.int32)
        for first, part in zip(firsts, parts, strict=False):
            if column := part.get(name):
                recoded = np.array([*(known.setdefault(value, len(known)) for value in column.values), -1])
                codes[first : first + len(column.codes)] = recoded[column.codes]
        columns[name] = Column(codes, list(known))
    for cost_of, budget in ((_long_characters, MAX_LONG_CHARACTERS), (len, MAX_VALUES)):
        costs = Counter({name: cost_of(column.values) for name, column in columns.items()})
        while costs.total() > budget:
            costliest = costs.most_common(1)[0][0]
            left_out[costliest] = "free_text"
            del columns[costliest], costs[costliest]
    return columns, left_out


def _long_characters(values: list[str]) -> int:
    return sum(length for length in map(len, values) if length > _LONG_VALUE)
