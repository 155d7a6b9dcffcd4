"""The one estimator behind every share over time. docs/estimates.md has the equations.

A period's share is the posterior under a state-space model, given its own documents and all those before and
after it. Its numbers depend on that period alone, whatever else is asked with it.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from nptot_core.arrays import Floats, Integers, running_sum
from nptot_core.errors import InputError
from nptot_core.estimation import filtering
from nptot_core.estimation.mixtures import Shape
from nptot_core.estimation.pooling import AskOthers, widened_shares
from nptot_core.estimation.sample import Observed, Sample
from nptot_core.estimation.timeline import Periods

# (start, end) to (n, K) shares from another model of the same documents.
Pilot = Callable[[Floats, Floats], Floats]

# A volatility is about twice the expected number of jumps over the corpus.
_VOLATILITIES = np.array([0.005, 0.2, 1.5, 6, 24, 100])
# In series: the weight of an even prior over the volatilities, beside the one that all series suggest.
_EVEN_PRIOR = 3
# The chance that a period has a burst of its own, at a mean volatility of 1 or more.
BURST_CHANCE = 0.1
# The pilot has at most this weight, and half of it when it is this many standard errors away.
PILOT_WEIGHT, PILOT_ERRORS = 0.5, 2.0
# The part of the variance that the pilot would remove at a weight of 1. It has seen the same documents.
PILOT_GAIN = 0.45
_LEAST_BORROWED = 0.1
_ANSCOMBE, _FEW_WORDS = 3 / 8, 2.0
_LEAST_SHARE = 1e-9


@dataclass(frozen=True, eq=False)
class Estimate:
    """Of n periods and K series. A share p has variance p (1 - p) / size."""

    share: Floats  # (n, K)
    size: Floats  # (n, K)
    shape: Shape
    observed: Observed
    support: Integers  # (n,) index into SUPPORTS
    others: AskOthers | None = None  # None with one chain

    def interval(self, level: float, columns: Integers | slice = slice(None)) -> tuple[Floats, Floats]:
        """The posterior's quantiles, on Anscombe's (1948) arcsine scale."""
        if not 0 < level < 1:
            raise InputError(f"level is a probability between 0 and 1, such as 0.9, not {level}")
        share, size = self.share[..., columns], self.size[..., columns]
        shape, words = Shape._make(each[..., columns] for each in self.shape), share * size
        # Anscombe's constant is for counts. On a fraction of a word it would outweigh the estimate.
        shift = _ANSCOMBE * words / (words + _FEW_WORDS)
        angle = np.arcsin(np.sqrt((words + shift) / (size + 2 * shift)))
        reaches = (shape.quantile(tail) / (2 * np.sqrt(size)) for tail in ((1 - level) / 2, (1 + level) / 2))
        lower, upper = (np.sin(np.minimum(np.maximum(angle + reach, 0), np.pi / 2)) for reach in reaches)
        bounds = np.minimum(lower**2, share), np.maximum(upper**2, share)
        return (
            widened_shares(share, bounds, self.others().share[..., columns], level) if self.others else bounds
        )


class _Smoother:
    """A forward and a backward filter over cells of time, with each series' volatility learned."""

    def __init__(
        self, cells: Observed, times: Floats, overall: Floats, like: "_Smoother | None" = None
    ) -> None:
        """A smoother of sums of series is `like` theirs: it takes over what they have learned together."""
        overall = np.clip(overall, _LEAST_SHARE, 1 - _LEAST_SHARE)
        likelihoods = _volatility_likelihoods(cells, times, overall)
        self._prior: Floats = like._prior if like else _shared_prior(likelihoods)
        # The posterior root mean square, which leans to the high side where the data leave room for doubt.
        volatilities = np.sqrt(_VOLATILITIES**2 @ _posterior(likelihoods, self._prior))
        self._series = np.stack([overall, volatilities])
        # Where some series have bursts, any may.
        self._burst: float = like._burst if like else BURST_CHANCE * min(float(volatilities.mean()), 1.0)
        self._times = np.array([times, times[::-1]])
        self._beliefs = np.stack(
            [
                _filter(cells.share, cells.trials, times, self._series)[0],
                _filter(cells.share[::-1], cells.trials[::-1], times[::-1], self._series)[0],
            ]
        )

    def posterior(self, pieces: Observed, times: Floats, n_cells: Integers) -> Floats:
        """As `filtering.smooth` describes, with the pieces laid end to end."""
        n_periods, n_series = n_cells.shape[1], self._series.shape[1]
        shape = 3, n_periods, n_series
        shares, sizes = (np.ascontiguousarray(each).reshape(shape) for each in (pieces.share, pieces.trials))
        scratch, posterior = np.empty((3, 2, n_series)), np.empty((n_periods, 5, n_series))
        filtering.smooth(
            self._beliefs, self._times, n_cells, shares, sizes, times.reshape(3, -1),
            self._series, self._burst, scratch, posterior,
        )  # fmt: skip
        return posterior


def _filter(shares: Floats, trials: Floats, times: Floats, series: Floats) -> tuple[Floats, Floats]:
    """The beliefs before each cell, and each series' log likelihood."""
    beliefs, fits = np.empty((len(times) + 1, *series.shape)), np.empty(shares.shape)
    shares, trials, times = map(np.ascontiguousarray, (shares, trials, times))
    filtering.run_filter(shares, trials, times, series, beliefs, fits)
    return beliefs, fits.sum(axis=0)


def _volatility_likelihoods(cells: Observed, times: Floats, overall: Floats) -> Floats:
    """(candidates, K), each series' greatest being 1."""
    shares, trials = (np.tile(each, len(_VOLATILITIES)) for each in (cells.share, cells.trials))
    candidates = np.stack([np.tile(overall, len(_VOLATILITIES)), np.repeat(_VOLATILITIES, len(overall))])
    fits = _filter(shares, trials, times, candidates)[1].reshape(len(_VOLATILITIES), -1)
    likelihoods: Floats = np.exp(fits - fits.max(axis=0))
    return likelihoods


def _shared_prior(likelihoods: Floats) -> Floats:
    """Empirical Bayes: the prior over the candidates that suits all series, by EM."""
    prior: Floats = np.ones((len(likelihoods), 1))
    for _ in range(20):
        prior = _posterior(likelihoods, prior).sum(axis=1, keepdims=True) + _EVEN_PRIOR / len(likelihoods)
    return prior


def _posterior(likelihoods: Floats, prior: Floats) -> Floats:
    chances: Floats = likelihoods * prior / (likelihoods * prior).sum(axis=0)
    return chances


class ShareEstimator:
    """Shares of series that sum to 1, such as a model's topics. Safe to share between threads."""

    def __init__(self, sample: Sample, pilot: Pilot | None, fallback: Floats) -> None:
        """`fallback` are the shares to give if the sample has no words at all."""
        self.sample, self.timeline = sample, sample.timeline
        self.cells = cells = sample.observe(sample.cells)
        self.overall = _normalised(cells.weight @ cells.share if cells.weight.any() else fallback)
        self._cell_times = self._scaled(cells.time)
        self._smoother = _Smoother(cells, self._cell_times, self.overall)
        self._pilot = None
        if pilot is not None and cells.weight.any():
            shares = _normalised(pilot(sample.cells.start, sample.cells.end))
            # A pilot gives the shape alone: the sampler's counts word tables, and a corpus is not its group.
            self._pilot = _normalised(shares * self.overall / (cells.weight @ shares))
            self._pilot_before = running_sum(cells.weight[:, None] * self._pilot)
            self._weight_before = running_sum(cells.weight)
            self._pilot_reach = 3 * np.median(np.diff(self._cell_times)) if len(cells.time) > 1 else 1.0

    def estimate(self, periods: Periods, sums: Sequence[Integers] = ()) -> Estimate:
        """Each of `sums` lists some series, and adds a column for their sum after those of the series."""
        start, end, slack = periods
        edges, n_periods = self.sample.cell_edges, len(start)
        # A period cuts the cells at its two ends, whose outer pieces are observed afresh.
        first = np.maximum(edges.searchsorted(start, "right") - 1, 0)
        last = np.minimum(edges.searchsorted(end), len(edges) - 1)
        starts, ends = (
            (np.minimum(edges[first], start), end, start),
            (start, np.maximum(edges[last], end), end),
        )
        pieces = self.sample.observe(
            Periods(np.concatenate(starts), np.concatenate(ends), np.concatenate([slack] * 3))
        )
        n_cells, times = np.array([first, len(edges) - 1 - last]), self._scaled(pieces.time)
        own = pieces[2 * n_periods :]

        share, size, shape = Shape.of(self._smoother.posterior(pieces, times, n_cells))
        borrowed = np.maximum(1 - own.trials / size, _LEAST_BORROWED)
        share = _benchmarked(share, borrowed)
        pilot, closeness = self._pilot_of(periods, times[2 * n_periods :], share)
        squared_errors = size * (pilot - share) ** 2 / _variance(share)
        trust = PILOT_WEIGHT * closeness / (1 + squared_errors / PILOT_ERRORS**2)
        share, size = _benchmarked(share + trust * (pilot - share), borrowed), size / (1 - PILOT_GAIN * trust)
        if len(sums):
            # A sum has its own ups and downs, and so its own volatility and precision.
            overall = np.array([self.overall[columns].sum() for columns in sums])
            smoother = _Smoother(
                self.cells.summed(sums, self.overall), self._cell_times, overall, self._smoother
            )
            summed = pieces.summed(sums, self.overall)
            share = np.column_stack([share, *(np.minimum(share[:, each].sum(axis=1), 1) for each in sums)])
            _, own_size, own_shape = Shape.of(smoother.posterior(summed, times, n_cells))
            size = np.hstack([size, own_size])
            shape = Shape._make(map(np.hstack, zip(shape, own_shape, strict=True)))
            own = own.beside(summed[2 * n_periods :])
        kept = 1 / (1 + size * (own.cluster_error + own.adjustment_error))
        support = self.timeline.support(periods, own.n_documents)
        return Estimate(share, size * kept, shape.diluted(kept), own, support)

    def _scaled(self, times: Floats) -> Floats:
        first, last = self.timeline.core_span
        return np.minimum(np.maximum((times - first) / (last - first or 1), -1e6), 1e6)

    def _pilot_of(self, periods: Periods, times: Floats, otherwise: Floats) -> tuple[Floats, Floats | float]:
        """The pilot's (n, K) shares, and a weight from 1 down to 0 as a period lies farther from any cell."""
        if self._pilot is None:
            return otherwise, 0.0
        place = np.interp(times, self._cell_times, np.arange(len(self._pilot)))
        below, above, part = np.floor(place).astype(int), np.ceil(place).astype(int), place[:, None] % 1
        shares = self._pilot[below] * (1 - part) + self._pilot[above] * part
        low, high = self.cells.time.searchsorted(periods[:2])
        weight = self._weight_before[high] - self._weight_before[low]
        wide = (high - low > 2) & (weight > 0)
        shares[wide] = (self._pilot_before[high[wide]] - self._pilot_before[low[wide]]) / weight[wide, None]
        distance = np.abs(times - self._cell_times[np.array([below, above])]).min(axis=0) * ~wide
        return shares, 1 / (1 + (distance[:, None] / (self._pilot_reach + 1e-30)) ** 2)


def _benchmarked(share: Floats, borrowed: Floats) -> Floats:
    """Rows that sum to 1, each share scaled in its log by the part of it that is borrowed from other times.

    A burst of one series lowers all the others. Scaling all alike would take that out of the burst.
    """
    for _ in range(2):
        total = share.sum(axis=1, keepdims=True)
        step = np.log(total) * total / (share * borrowed).sum(axis=1, keepdims=True)
        share = share * np.exp(-step * borrowed)
    return _normalised(share)


def _normalised(weights: Floats) -> Floats:
    """Rows that sum to 1 and hold no zero."""
    shares: Floats = np.maximum(weights, _LEAST_SHARE * 1e-3)
    shares /= shares.sum(axis=-1, keepdims=True)
    return shares


def _variance(share: Floats) -> Floats:
    return np.maximum(share * (1 - share), _LEAST_SHARE)
