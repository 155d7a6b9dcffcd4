"""What a model remembers of its documents: dates, topic counts and categories, but no text."""

from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from typing import Any

import numpy as np
from scipy import sparse

from nptot_core.arrays import Booleans, Integers
from nptot_core.corpus.columns import Column, find_column, spell
from nptot_core.errors import InputError, NotFoundError
from nptot_core.memo import deferrable
from nptot_core.times import Times

Where = Mapping[str, Any] | str | Sequence[str] | None
# Columns that must all hold, each with the codes that satisfy it. Hashable, so that it can key a cache.
Conditions = tuple[tuple[str, tuple[int, ...]], ...]

BLANK = -1
BLANK_GROUP = "(blank)"
_VALUES_NAMED = 10
_VALUES_COMPARED = 2000


@deferrable("ids", "times", "counts", "counted", "held_out", "clusters")
@dataclass(frozen=True, eq=False)
class FittedDocuments:
    """All D documents of the corpus, in its order."""

    ids: Sequence[str]
    times: Times
    counts: sparse.csr_array  # (D, K) float32 mean tokens in each topic
    lengths: Integers  # (D,) tokens that the vocabulary kept
    counted: Booleans  # False for dropped duplicates, which no curve includes
    held_out: Booleans
    clusters: Integers
    columns: dict[str, Column]
    left_out: dict[str, str] = field(default_factory=dict)  # the other metadata columns, each with the cause

    def __len__(self) -> int:
        return len(self.lengths)

    def column(self, name: str, parameter: str) -> Column:
        """The column that a query's parameter names."""
        return find_column(self.columns, name, parameter, self.left_out)

    def conditions(self, where: Where) -> Conditions:
        """Check a filter: {column: value or values}, "column:value", or a list of those strings."""
        codes: dict[str, set[int]] = {}
        for name, value in _pairs(where, {*self.columns, *self.left_out}):
            column = self.column(name, "where")
            codes.setdefault(name, set()).add(code_of(column, name, value, "where"))
        return tuple(sorted((name, tuple(sorted(found))) for name, found in codes.items()))

    def matching(self, conditions: Conditions) -> Booleans:
        """Which documents are counted and meet the conditions."""
        matches = self.counted.copy()
        for name, codes in conditions:
            column = self.columns[name]
            if len(codes) == 1:
                matches &= column.codes == codes[0]
                continue
            wanted = np.zeros(len(column.values) + 1, dtype=bool)
            wanted[list(codes)] = True
            matches &= wanted[column.codes]
        return matches

    def metadata(self, name: str, positions: Integers) -> list[str | None]:
        column = self.columns[name]
        return [None if code == BLANK else column.values[code] for code in column.codes[positions].tolist()]


def _pairs(where: Where, names: Container[str]) -> list[tuple[str, Any]]:
    if isinstance(where, Mapping):
        listed = {
            name: list(values) if isinstance(values, list | tuple | set | np.ndarray) else [values]
            for name, values in where.items()
        }
        if not all(listed.values()):
            raise InputError("where: give at least one value for each column")
        return [(name, value) for name, values in listed.items() for value in values]
    conditions = [where] if isinstance(where, str) else list(where or ())
    if not all(isinstance(condition, str) and ":" in condition for condition in conditions):
        raise InputError("where: write a condition as column:value, such as source:BBC")
    return [_parted(condition, names) for condition in conditions]


def _parted(condition: str, names: Container[str]) -> tuple[str, str]:
    """Both a column's name and its values may hold colons, so the longest name that there is decides."""
    colons = [place for place, character in enumerate(condition) if character == ":"]
    place = next((place for place in reversed(colons) if condition[:place] in names), colons[0])
    return condition[:place], condition[place + 1 :]


def code_of(column: Column, name: str, value: Any, parameter: str) -> int:
    """The code of a value that a query's parameter names."""
    value = spell(value)
    if value in column.values:
        return column.values.index(value)
    if value in ("", BLANK_GROUP):
        return BLANK
    close = get_close_matches(value[:100], column.values[:_VALUES_COMPARED], _VALUES_NAMED)
    examples = ", ".join(f"'{other}'" for other in close or column.values[:_VALUES_NAMED])
    raise NotFoundError(
        f"{parameter}: no document has '{value[:100]}' in column '{name}'. It holds {examples}."
    )


def value_of(column: Column, code: int) -> str:
    """What an answer calls a group."""
    return BLANK_GROUP if code == BLANK else column.values[code]
