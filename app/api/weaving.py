"""Columns as rows of JSON, with no Python object for each cell. A curve has a quarter of a million."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import orjson
from numpy.typing import NDArray

from nptot_core.arrays import Integers
from nptot_core.jit import bare_kernel

# Indented, a list has a line for each item, and no item holds a line break.
_ONE_A_LINE = orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_INDENT_2
_OPENING, _INDENT = len("[\n  "), len("  ")
_LINE_BREAK = ord("\n")


def json_rows(columns: Mapping[str, NDArray[Any]]) -> bytes:
    """Without the list's brackets. There is at least one row, and cells are numbers, text or None."""
    keys = [b"," + orjson.dumps(name) + b":" for name in columns]
    keys[0] = b"},{" + keys[0][1:]
    # With a comma after its last item too, every line ends alike.
    lists = [
        orjson.dumps(_encodable(cells), option=_ONE_A_LINE)[_OPENING:-2] + b",\n"
        for cells in columns.values()
    ]
    starts = np.cumsum([0, *map(len, keys + lists)])
    source, n_rows = np.frombuffer(b"".join(keys + lists), np.uint8), len(next(iter(columns.values())))
    woven = np.empty(len(source) + n_rows * starts[len(keys)], np.uint8)
    size = _weave(source, starts[: len(keys) + 1], starts[len(keys) : -1].copy(), n_rows, woven)
    return b"".join([woven[2:size].data, b"}"])


def warm_up() -> None:
    """Compile or load the kernel."""
    json_rows({"one": np.ones(1)})


def _encodable(cells: NDArray[Any]) -> Any:
    if cells.dtype.kind not in "biuf":
        return cells.tolist()
    return np.ascontiguousarray(cells, float if cells.dtype.kind == "f" else None)


@bare_kernel
def _weave(source: Integers, key_bounds: Integers, next_cells: Integers, n_rows: int, woven: Integers) -> int:
    # Unsigned places spare each byte the check for a negative index.
    size, one = np.uint64(0), np.uint64(1)
    for _ in range(n_rows):
        for column in range(len(next_cells)):
            for place in range(np.uint64(key_bounds[column]), np.uint64(key_bounds[column + 1])):
                woven[size] = source[place]
                size += one
            cell = np.uint64(next_cells[column])
            while source[cell] != _LINE_BREAK:
                woven[size] = source[cell]
                size, cell = size + one, cell + one
            size -= one
            next_cells[column] = int(cell) + 1 + _INDENT
    return int(size)
