"""Metadata as categories: what a fit can split, filter and cluster by."""

import json
from array import array
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nptot_core.errors import NotFoundError

MAX_COLUMNS = 100
MAX_VALUE_CHARACTERS = 300
MAX_VALUES = 1_000_000  # over all columns; past it, the most varied column is let go
_FEW_VALUES = 30
_LABEL_CHARACTERS = 40


@dataclass(frozen=True, eq=False)
class Column:
    """Document d has the value `values[codes[d]]`, or none where its code is -1."""

    codes: NDArray[np.int32]
    values: list[str]

    def is_categorical(self) -> bool:
        """False for titles, links and keys, which differ in nearly every document."""
        if len(self.values) <= _FEW_VALUES and all(len(value) <= _LABEL_CHARACTERS for value in self.values):
            return True
        return 2 * len(self.values) <= int(np.count_nonzero(self.codes >= 0))


def find_column(columns: dict[str, Column], name: str, setting: str) -> Column:
    if name not in columns:
        known = ", ".join(f"'{other}'" for other in columns)
        remedy = f"Choose one of {known}." if known else "This corpus has none."
        raise NotFoundError(f"{setting}: '{name}' is not a metadata column of short values. {remedy}")
    return columns[name]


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

    def __init__(self, columns: dict[str, Column], free_text: list[str]) -> None:
        self.free_text = set(free_text)
        self._codes = {name: array("i", column.codes.tobytes()) for name, column in columns.items()}
        self._values = {
            name: {value: code for code, value in enumerate(column.values)}
            for name, column in columns.items()
        }
        self._n_values = sum(map(len, self._values.values()))

    def add(self, position: int, name: str, value: str) -> None:
        if name not in self._codes:
            if name in self.free_text or len(self._codes) >= MAX_COLUMNS:
                return
            self._codes[name], self._values[name] = array("i"), {}
        codes, values = self._codes[name], self._values[name]
        if len(codes) < position:
            codes.extend(array("i", [-1]) * (position - len(codes)))
        n_known = len(values)
        codes.append(values.setdefault(value, n_known))
        if len(values) > n_known:
            self._n_values += 1
            if len(value) > MAX_VALUE_CHARACTERS:
                self._let_go(name)
            elif self._n_values > MAX_VALUES:
                self._let_go(max(self._values, key=lambda other: len(self._values[other])))

    def _let_go(self, name: str) -> None:
        self.free_text.add(name)
        self._n_values -= len(self._values.pop(name))
        del self._codes[name]

    def finish(self, n_documents: int) -> dict[str, Column]:
        columns = {}
        for name, codes in self._codes.items():
            padded = np.full(n_documents, -1, np.int32)
            padded[: len(codes)] = codes
            columns[name] = Column(padded, list(self._values[name]))
        return columns
