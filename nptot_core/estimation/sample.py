"""Direct estimates: what a period's own documents say, and how many independent words that is worth."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import sparse

from nptot_core.arrays import Floats, Integers
from nptot_core.estimation.clusters import ClusterSums
from nptot_core.estimation.correlation import Correlations
from nptot_core.estimation.standardisation import SourceEffects
from nptot_core.estimation.sums import Blocks, RunningSums
from nptot_core.estimation.timeline import Periods, Runs, Timeline
from nptot_core.jit import bare_kernel

_NEARBY_DOCUMENTS = 32
# One long document must not pass for many.
_MOST_RELATIVE_LENGTH = 1.5
_TINY = 1e-100


@dataclass(frozen=True, eq=False)
class Observed:
    """Of n periods and K series. A share p has variance p (1 - p) (1 / size + the two errors)."""

    share: Floats  # (n, K); 0 without words
    size: Floats  # (n, K) the effective sample size (Kish 1965); 0 without words
    # Errors that neighbouring periods have too, so that borrowing from them does not help.
    cluster_error: Floats  # (n, K) of the clusters that reach beyond the period; it is part of 1 / size
    adjustment_error: Floats  # (n, K) of the estimated effects of sources
    weight: Floats  # (n,)
    relative_length: Floats  # (n,) of its documents, against that of the documents around them
    independent: Floats  # (n,) how many independent documents the period is worth
    n_documents: Floats  # (n,) with or without words; a date that is cut counts in part
    time: Floats  # (n,) the weighted mean time, or the middle of an empty period

    @property
    def trials(self) -> Floats:
        """(n, K): what the period is worth when it is pooled with its neighbours.

        Pooling by `size` alone would favour periods of short documents, and so bias a share of words.
        """
        return self.size * np.minimum(self.relative_length, _MOST_RELATIVE_LENGTH)[:, None]

    def __getitem__(self, rows: slice) -> Self:
        return type(self)(**{name: values[rows] for name, values in vars(self).items()})

    def summed(self, sums: Sequence[Integers], overall: Floats) -> Self:
        """A series for each sum of others. Errors are averaged by the series' `overall` shares."""

        def totals(values: Floats) -> Floats:
            return np.column_stack([values[:, columns].sum(axis=1) for columns in sums])

        def means(values: Floats) -> Floats:
            return totals(values * overall) / totals(overall[None])

        return replace(
            self,
            share=np.minimum(totals(self.share), 1),
            size=(self.weight > 0)[:, None] / means(1 / np.maximum(self.size, _TINY)),
            cluster_error=means(self.cluster_error),
            adjustment_error=means(self.adjustment_error),
        )

    def beside(self, other: Self) -> Self:
        """These series and then the other's, of the same periods."""
        both = {
            name: (values, getattr(other, name)) for name, values in vars(self).items() if values.ndim == 2
        }
        return replace(self, **{name: np.hstack(pair) for name, pair in both.items()})


class Sample:
    """Weighted documents. Document d has the value `counts()[d, k] / lengths[d]` in series k."""

    def __init__(
        self,
        timeline: Timeline,
        counts: Callable[[], sparse.csr_array],
        lengths: Integers,
        weights: Floats,
        correlations: Correlations,
        clusters: Integers | None = None,
        sources: Integers | None = None,
        most_cells: int = 256,
        blocks: Blocks | Sequence[Periods] = (),
    ) -> None:
        """Arrays go by position in the corpus. With `sources`, shares are those of a fixed mix of them.

        `blocks` are sums that are known already, or periods whose sums are to be stored whole.
        """
        self.timeline, self._counts, self.correlations = timeline, counts, correlations
        self.cell_edges = timeline.cell_edges(most_cells)
        self.cells = Periods.between(self.cell_edges[:-1], self.cell_edges[1:])
        order = timeline.order
        self._origin = timeline.core_span[0]
        self._weights, self._word_weights = np.empty((2, len(order)))
        self._before = np.empty((len(order) + 1, 4))
        _accumulate(
            order, np.require(weights, float, ["C", "W"]), np.require(lengths, np.int32, ["C", "W"]),
            timeline.middles, self._origin, self._weights, self._word_weights, self._before,
        )  # fmt: skip
        self.sums = RunningSums(
            counts, order, self._word_weights, blocks if isinstance(blocks, Blocks) else self._ends_of(blocks)
        )
        self._clusters = None if clusters is None else ClusterSums(timeline, clusters, self._weights)
        self._effects: SourceEffects | None = None
        if sources is not None and self._weights.any():
            self._hold_fixed(sources)

    def _ends_of(self, usual: Sequence[Periods]) -> Integers | None:
        """The ranks at which the runs of these periods, and of the cells, begin and end."""
        if not usual:
            return None
        found = map(self.timeline.runs, [self.cells, *usual])
        ranks: Integers = np.concatenate([ends for runs in found for ends in (runs.low, runs.high)])
        return ranks

    def _hold_fixed(self, sources: Integers) -> None:
        order, n_sources = self.timeline.order, sources.max() + 1
        members = sparse.csr_array((np.ones(len(sources), np.float32), sources, np.arange(len(sources) + 1)))
        self._source_sums = RunningSums(lambda: members, order, self._weights)
        picker = sparse.csr_array((self._word_weights, (sources[order], order)), (n_sources, len(sources)))
        cells = self.observe(self.cells)
        self._effects = SourceEffects(
            self._source_sums.of(self.timeline.runs(self.cells), len(cells.weight)),
            cells.share,
            (picker @ self._counts()).toarray(),
            cells.size.sum(axis=0) / cells.weight.sum(),
        )

    def observe(self, periods: Periods) -> Observed:
        runs, n_periods = self.timeline.runs(periods), len(periods.start)
        of_runs = runs.fraction * (self._before[runs.high] - self._before[runs.low]).T

        def totals(values: Floats) -> Floats:
            return np.bincount(runs.period, values, n_periods).astype(float)

        weight, same_word, same_document = map(totals, of_runs[:3])
        same_cluster, shared = same_document, np.zeros(n_periods)
        if self._clusters is not None:
            same_cluster, shared = self._clusters.of(runs, n_periods)
        document, cluster = self.correlations
        in_document, in_cluster = same_document - same_word, np.maximum(same_cluster - same_document, 0)
        covariance = same_word[:, None] + in_document[:, None] * document + in_cluster[:, None] * cluster
        dependence = min(cluster.sum() / max(document.sum(), 1e-9 * len(document)), 1.0)

        divisor = np.maximum(weight, _TINY)[:, None]
        share, size = self.sums.of(runs, n_periods) / divisor, weight[:, None] ** 2 / (covariance + _TINY)
        adjustment_error: Floats = np.zeros_like(share)
        if self._effects is not None:
            exposure, adjustment_error = self._effects.of_mix(self._source_sums.of(runs, n_periods) / divisor)
            share, size = share / exposure, size * exposure
            share /= np.maximum(share.sum(axis=1, keepdims=True), _TINY)
        mean_time = self._origin + totals(self._weighted_times(runs, periods, of_runs)) / divisor[:, 0]
        middle = periods.start / 2 + periods.end / 2
        return Observed(
            share=np.minimum(np.maximum(share, 0), 1),
            size=size,
            cluster_error=shared[:, None] * cluster / divisor**2,
            adjustment_error=adjustment_error,
            weight=weight,
            relative_length=same_document / (totals(of_runs[0] * self._nearby_length(runs)) + _TINY),
            independent=weight**2 / (same_document + dependence * in_cluster + _TINY),
            n_documents=totals(runs.fraction * (runs.high - runs.low)),
            time=np.where(weight > 0, np.minimum(np.maximum(mean_time, periods.start), periods.end), middle),
        )

    def _nearby_length(self, runs: Runs) -> Floats:
        """For each run, the weighted mean weight of the documents in and around it."""
        low = np.maximum(runs.low - _NEARBY_DOCUMENTS, 0)
        high = np.minimum(runs.high + _NEARBY_DOCUMENTS, len(self.timeline))
        weights, _, squares, _ = (self._before[high] - self._before[low]).T
        lengths: Floats = squares / (weights + _TINY)
        return lengths

    def _weighted_times(self, runs: Runs, periods: Periods, of_runs: Floats) -> Floats:
        """For each run, its weight times its time. A date that is cut stands at the middle of its piece."""
        dates = self.timeline.times[self.timeline.order[runs.low]]
        piece = np.maximum(dates.start, periods.start[runs.period]) / 2
        piece += np.minimum(dates.end, periods.end[runs.period]) / 2
        times: Floats = np.where(runs.fraction < 1, of_runs[0] * (piece - self._origin), of_runs[3])
        return times

    def contributions(self, periods: Periods) -> tuple[Floats, Floats]:
        """Each (n, K): the sums of documents' weighted values, and of their squares."""
        runs, n_periods = self.timeline.runs(periods), len(periods.start)
        counts = self._counts()
        squared = sparse.csr_array((counts.data**2, counts.indices, counts.indptr), counts.shape)
        squares = RunningSums(lambda: squared, self.timeline.order, self._word_weights**2)
        return self.sums.of(runs, n_periods), squares.of(runs._replace(fraction=runs.fraction**2), n_periods)


@bare_kernel
def _accumulate(
    order: Integers,
    weights: Floats,
    lengths: Integers,
    middles: Floats,
    origin: float,
    own_weights: Floats,
    word_weights: Floats,
    before: Floats,
) -> None:
    """Fills the last three, by rank. `before` has running sums of the weight and of three products.

    They are the weight times that of one of its words, times itself, and times its time.
    """
    for rank in range(len(order)):
        own_weights[rank], word_weights[rank] = (
            weights[np.uint32(order[rank])],
            lengths[np.uint32(order[rank])],
        )
    total = same_word = same_document = timed = 0.0
    before[0] = 0
    for rank in range(len(order)):
        weight = own_weights[rank]
        word_weights[rank] = weight / max(word_weights[rank], 1)
        total += weight
        same_word += weight * word_weights[rank]
        same_document += weight * weight
        timed += weight * (middles[rank] - origin)
        before[rank + 1] = total, same_word, same_document, timed
