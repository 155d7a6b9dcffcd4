"""Sums over the documents of any periods, in a time that does not grow with the documents."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from scipy import sparse

from nptot_core.arrays import Floats, Integers
from nptot_core.estimation.timeline import Runs
from nptot_core.jit import bare_kernel, inner_kernel
from nptot_core.memo import Deferred

FEWEST_BLOCK_DOCUMENTS = 32
MOST_STORED_SUMS = 1_500_000
_ROWS_AHEAD = 8


class Blocks(NamedTuple):
    cuts: Integers  # (B,) ranks, ascending from 0
    before: Floats  # (B, K) the sums before each


class RunningSums:
    """Sums of `scale[rank] * values()[order[rank]]`: those of whole blocks of ranks are stored.

    Given its `blocks`, it calls `values` only for a run that ends inside one.
    """

    def __init__(
        self,
        values: Callable[[], sparse.csr_array],
        order: Integers,
        scale: Floats,
        blocks: Blocks | Integers | None = None,
    ) -> None:
        """In place of `blocks`, ranks at which runs will often end."""
        self._rows, self._order, self._scale = Deferred(_rows_of, values), order, scale
        if not isinstance(blocks, Blocks):
            n_series = values().shape[1]
            cuts = _cuts(len(order), n_series, blocks)
            blocks = Blocks(cuts, np.zeros((len(cuts), n_series)))
            self._add(
                Runs(np.arange(1, len(cuts)), cuts[:-1], cuts[1:], np.ones(len(cuts) - 1)), blocks.before
            )
            np.cumsum(blocks.before, axis=0, out=blocks.before)
        self.blocks = blocks

    def of(self, runs: Runs, n_periods: int) -> Floats:
        """(n_periods, K)"""
        cuts, before = self.blocks
        sums, ends = np.zeros((n_periods, before.shape[1])), np.empty((2, 2 * len(runs.low)), np.int64)
        _sum_blocks(
            cuts,
            before,
            cuts.searchsorted(runs.low),
            cuts.searchsorted(runs.high, "right") - 1,
            *runs,
            sums,
            ends,
        )
        if (ends[0] < ends[1]).any():
            self._add(Runs(runs.period.repeat(2), ends[0], ends[1], runs.fraction.repeat(2)), sums)
        return sums

    def _add(self, runs: Runs, sums: Floats) -> None:
        offsets, columns, values = self._rows()
        _sum_rows(offsets, columns, values, self._order, self._scale, *runs, sums)


def _rows_of(values: Callable[[], sparse.csr_array]) -> tuple[Integers, Integers, Floats]:
    rows = values()
    offsets, columns = (np.require(each, np.int32, ["C", "W"]) for each in (rows.indptr, rows.indices))
    return offsets, columns, np.require(rows.data, np.float32, ["C", "W"])


def _cuts(n_documents: int, n_series: int, wanted: Integers | None) -> Integers:
    """Evenly spaced; or the wanted ones, and evenly spaced wherever they are far apart."""
    block = max(FEWEST_BLOCK_DOCUMENTS, n_documents * n_series // MOST_STORED_SUMS)
    if wanted is None:
        return np.arange(0, n_documents + 1, block)
    wanted, even = np.union1d(wanted, [0, n_documents]), np.arange(0, n_documents, 2 * block)
    return np.union1d(wanted, even[np.diff(wanted)[wanted.searchsorted(even, "right") - 1] > 4 * block])


@intrinsic  # type: ignore[untyped-decorator]
def _prefetch(_: Any, array: Any, at: Any) -> Any:
    """Start bringing `array[at]` into the cache. A place outside the array does no harm."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        first = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(first, [arguments[1]]), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, *map(cgutils.int32_t, (0, 3, 1))])

    return types.void(array, types.int64), generate


@inner_kernel
def _fetch_ahead(offsets: Integers, columns: Integers, values: Floats, order: Integers, rank: int) -> None:
    """Rows in order of time lie scattered in memory, and waiting for each is most of a sum's time."""
    last = len(order) - 1
    _prefetch(offsets, order[min(rank + 2 * _ROWS_AHEAD, last)])
    row = order[min(rank + _ROWS_AHEAD, last)]
    for entry in (offsets[row], offsets[row + 1]):
        _prefetch(columns, entry)
        _prefetch(values, entry)


@bare_kernel
def _sum_rows(
    offsets: Integers,
    columns: Integers,
    values: Floats,
    order: Integers,
    scale: Floats,
    periods: Integers,
    lows: Integers,
    highs: Integers,
    fractions: Floats,
    sums: Floats,
) -> None:
    for run in range(len(periods)):
        into = sums[periods[run]]
        for rank in range(lows[run], highs[run]):
            _fetch_ahead(offsets, columns, values, order, rank)
            row, factor = order[rank], fractions[run] * scale[rank]
            for entry in range(np.uint32(offsets[row]), np.uint32(offsets[row + 1])):
                into[np.uint32(columns[entry])] += factor * values[entry]


@bare_kernel
def _sum_blocks(
    cuts: Integers,
    before: Floats,
    firsts: Integers,
    lasts: Integers,
    periods: Integers,
    lows: Integers,
    highs: Integers,
    fractions: Floats,
    sums: Floats,
    ends: Integers,
) -> None:
    """Add each run's blocks, between its first and last cuts. `ends` gets the two stretches that remain."""
    for run in range(len(periods)):
        first, last, into = firsts[run], lasts[run], sums[periods[run]]
        head = tail = highs[run]
        if first < last:
            head, tail = cuts[first], cuts[last]
            for k in range(len(into)):
                into[k] += fractions[run] * (before[last, k] - before[first, k])
        ends[0, 2 * run], ends[1, 2 * run] = lows[run], head
        ends[0, 2 * run + 1], ends[1, 2 * run + 1] = tail, highs[run]
