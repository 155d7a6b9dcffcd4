"""Sums over the documents of any periods, in a time that does not grow with the documents."""

import numpy as np
from scipy import sparse

from nptot_core.arrays import Floats, Integers
from nptot_core.estimation.timeline import Runs
from nptot_core.jit import bare_kernel, inner_kernel

_FEWEST_BLOCK_DOCUMENTS = 32
_MOST_STORED_SUMS = 1_500_000


class RunningSums:
    """Sums of `scale[rank] * values[order[rank]]`: those of whole blocks of ranks are stored."""

    def __init__(self, values: sparse.csr_array, order: Integers, scale: Floats) -> None:
        self._rows = (
            np.require(values.indptr, np.int32, ["C", "W"]),
            np.require(values.indices, np.int32, ["C", "W"]),
            np.require(values.data, np.float32, ["C", "W"]),
            order,
            scale,
        )
        self._block = max(_FEWEST_BLOCK_DOCUMENTS, len(order) * values.shape[1] // _MOST_STORED_SUMS)
        self._before = np.zeros((len(order) // self._block + 1, values.shape[1]))
        _sum_blocks(*self._rows, self._block, self._before)
        np.cumsum(self._before, axis=0, out=self._before)

    def of(self, runs: Runs, n_periods: int) -> Floats:
        """(n_periods, K)"""
        sums = np.zeros((n_periods, self._before.shape[1]))
        _sum_runs(*self._rows, self._block, self._before, *runs, sums)
        return sums


def cluster_sums(
    clusters: Integers, weights: Floats, cluster_weights: Floats, runs: Runs, n_periods: int
) -> Floats:
    """(2, n_periods): the sum of clusters' squared weights, and the part of it shared with other times.

    `clusters` and `weights` go by rank. A cluster shares the fraction of its weight that lies elsewhere.
    """
    sums = np.zeros((2, n_periods))
    _sum_clusters(clusters, weights, cluster_weights, *runs, np.zeros((len(cluster_weights), 2)), sums)
    return sums


@inner_kernel
def _add_rows(
    offsets: Integers,
    columns: Integers,
    values: Floats,
    order: Integers,
    scale: Floats,
    factor: float,
    sums: Floats,
) -> None:
    for rank in range(len(order)):
        for entry in range(offsets[order[rank]], offsets[order[rank] + 1]):
            sums[columns[entry]] += factor * scale[rank] * values[entry]


@bare_kernel
def _sum_blocks(
    offsets: Integers,
    columns: Integers,
    values: Floats,
    order: Integers,
    scale: Floats,
    block: int,
    sums: Floats,
) -> None:
    for number in range(1, len(sums)):
        low, high = (number - 1) * block, number * block
        _add_rows(offsets, columns, values, order[low:high], scale[low:high], 1.0, sums[number])


@bare_kernel
def _sum_runs(
    offsets: Integers,
    columns: Integers,
    values: Floats,
    order: Integers,
    scale: Floats,
    block: int,
    before: Floats,
    periods: Integers,
    lows: Integers,
    highs: Integers,
    fractions: Floats,
    sums: Floats,
) -> None:
    for run in range(len(periods)):
        low, high, fraction, into = lows[run], highs[run], fractions[run], sums[periods[run]]
        first, last = (low + block - 1) // block, high // block
        head = tail = high
        if first < last:
            head, tail = first * block, last * block
            for k in range(len(into)):
                into[k] += fraction * (before[last, k] - before[first, k])
        for begin, end in ((low, head), (tail, high)):
            _add_rows(offsets, columns, values, order[begin:end], scale[begin:end], fraction, into)


@bare_kernel
def _sum_clusters(
    clusters: Integers,
    weights: Floats,
    cluster_weights: Floats,
    periods: Integers,
    lows: Integers,
    highs: Integers,
    fractions: Floats,
    tally: Floats,
    sums: Floats,
) -> None:
    first = 0
    for run in range(len(periods)):
        for rank in range(lows[run], highs[run]):
            tally[clusters[rank], 0] += fractions[run] * weights[rank]
            tally[clusters[rank], 1] += weights[rank]
        if run + 1 < len(periods) and periods[run + 1] == periods[run]:
            continue
        for done in range(first, run + 1):
            for cluster in clusters[lows[done] : highs[done]]:
                counted, whole = tally[cluster, 0], tally[cluster, 1]
                if whole > 0:
                    sums[0, periods[run]] += counted * whole
                    sums[1, periods[run]] += counted**2 * max(1 - whole / cluster_weights[cluster], 0.0)
                    tally[cluster, 0] = tally[cluster, 1] = 0.0
        first = run + 1
