"""Every topic's share of words in any period: the one source of all answers about time."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from nptot_core.arrays import Booleans, Floats, Integers
from nptot_core.estimation.calibration import calibrate, normalised, outlier_pull
from nptot_core.estimation.noise import Noise, measure_noise, surprise
from nptot_core.estimation.timeline import Timeline, in_time_order, running_sum
from nptot_core.memo import bytes_of
from nptot_core.result.documents import Conditions, FittedDocuments
from nptot_core.sampler.posterior import TopicCurves

SUPPORTS = np.array(["data", "gap", "outside"], dtype=object)
DATA, GAP, OUTSIDE = range(3)

_FEWEST_KNOTS = 256
_MOST_KNOTS = 1024
_KNOT_CELLS = 80_000
_NARROWED_KNOT_CELLS = 20_000
# A curve holds for this many local spacings of the dates, or this part of the span, past a document.
_REACH_SPACINGS = 1.5
_REACH_SPAN = 0.01
_NEIGHBOURS = 5
# A period with few documents cannot confirm that the curve holds there, so its spread is larger.
_THIN_SPREAD = 0.5
_THIN_DOCUMENTS = 10
# A period moves towards its own words once the curve's spread is this part of theirs.
_OWN_WORDS = 0.6


@dataclass(frozen=True, eq=False)
class Estimate:
    """Of n periods. Spreads are as `noise` defines them."""

    share: Floats  # (n, K)
    spread: Floats  # (n, K)
    observed: Floats  # (n, K); NaN without words
    sampling: Floats  # (n, K) the spread of `observed`
    independent: Floats  # (n,) how many independent documents the period is worth
    n_documents: Integers  # (n,)
    support: Integers  # (n,) index into SUPPORTS


@dataclass(frozen=True, eq=False)
class Calibrated:
    """What calibration found. A model's file holds it, so that later software serves the same curves."""

    bounds: Integers  # (G + 1,) the knots, as ranks in time
    curve: Floats  # (G, K)
    spread: Floats  # (G, K)
    noise: Noise


class Shares:
    """The calibrated curves of all counted documents, or of those that meet some conditions."""

    def __init__(self, timeline: Timeline, calibrated: Calibrated, totals: Floats) -> None:
        self.timeline, self.calibrated, self.overall = timeline, calibrated, normalised(totals)
        self.curve, self.spread, self.noise = calibrated.curve, calibrated.spread, calibrated.noise
        words = timeline.knot_words[:, None]
        self._curve_before, self._spread_before = (
            running_sum(self.curve * words),
            running_sum(self.spread * words),
        )
        swing = (words * (self.curve - self.overall) ** 2).sum(axis=0) / max(words.sum(), 1)
        self._spread_over_time = swing / np.maximum(self.overall * (1 - self.overall), 1e-9)

    @classmethod
    def of_all(cls, documents: FittedDocuments, curves: TopicCurves, stored: Calibrated | None) -> Self:
        dated = in_time_order(
            documents.times.middle, np.flatnonzero(documents.counted & documents.times.dated)
        )
        clusters = documents.clusters[documents.counted]
        clustered = not (np.diff(clusters) > 0).all() and len(np.unique(clusters)) < len(clusters)
        knots = stored.bounds if stored else _most_knots(documents, _KNOT_CELLS)
        timeline = Timeline(documents, dated, knots, clustered)
        calibrated = stored or _calibrated(
            timeline, measure_noise(documents, timeline.order, clustered), curves
        )
        return cls(timeline, calibrated, _totals(timeline, documents.counted))

    def narrowed(self, conditions: Conditions, curves: TopicCurves) -> Self:
        """The curves of some of the documents. Only the detail that their own words bear out is borrowed."""
        documents, dated = self.timeline.documents, self.timeline.dated
        members = documents.matching(conditions)
        knots = _most_knots(documents, _NARROWED_KNOT_CELLS)
        timeline = Timeline(documents, dated[members[dated]], knots, self.timeline.clustered)
        totals = _totals(timeline, members)
        return type(self)(
            timeline, _calibrated(timeline, self.noise, curves), totals if totals.any() else self.overall
        )

    def own_bytes(self) -> int:
        return bytes_of(self, {id(self.timeline.documents)})

    def estimate(self, start: Floats, end: Floats) -> Estimate:
        """A period's numbers depend on that period alone, whatever else is asked with it."""
        timeline = self.timeline
        low, high = timeline.ranks(start, end)
        sizes, filled = timeline.sizes(low, high), high > low
        sampling, independent = self.noise.spread(sizes), self.noise.independent_documents(sizes)
        n_documents = timeline.n_documents(start, end)
        observed = np.full(sampling.shape, np.nan)
        support = np.where(n_documents > 0, DATA, OUTSIDE)
        if not len(timeline.order):
            share = np.tile(self.overall, (len(start), 1))
            return Estimate(share, np.ones_like(share), observed, sampling, independent, n_documents, support)

        share, spread = self._average(start, end, low, high)
        spread *= 1 + _THIN_SPREAD / (1 + independent[:, None] / _THIN_DOCUMENTS)
        if filled.any():
            counts = timeline.counts(low[filled], high[filled])
            observed[filled] = seen = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1e-30)
            own = sampling[filled]
            pull = outlier_pull(surprise(seen, share[filled], own), own)
            # A single date has had its say as a knot; pulling it further would make a comb of yearly dates.
            several = timeline.moments[high[filled] - 1] > timeline.moments[low[filled]]
            pull = np.maximum(pull, several[:, None] * (1 - _OWN_WORDS * own / spread[filled]))
            share[filled] += pull * (seen - share[filled])
            # A period longer than the curve's detail is known as well as its own words tell, and no better.
            spread[filled] = np.minimum(np.maximum(spread[filled], pull * own), own)
        if not filled.all():
            empty = ~filled
            fade, place = self._emptiness(start[empty], end[empty], low[empty])
            share[empty] += fade[:, None] * (self.overall - share[empty])
            spread[empty] += fade[:, None] * self._spread_over_time
            support[empty] = np.where(n_documents[empty] > 0, DATA, place)
        return Estimate(normalised(share), spread, observed, sampling, independent, n_documents, support)

    def _average(self, start: Floats, end: Floats, low: Integers, high: Integers) -> tuple[Floats, Floats]:
        """The curve and its spread averaged over the periods' words, or interpolated within one knot."""
        timeline, last = self.timeline, len(self.timeline.order) - 1
        own = (timeline.moments[np.minimum(low, last)] + timeline.moments[high - 1]) / 2
        moments = np.where(high > low, own, (start + end) / 2)
        place = np.interp(moments, timeline.knot_moments, np.arange(len(self.curve)))
        below, above, weight = np.floor(place).astype(int), np.ceil(place).astype(int), place[:, None] % 1
        first, final = timeline.knot_of(low), timeline.knot_of(high - 1)
        wide = np.flatnonzero((high > low) & (final > first))
        first, final, before = first[wide], final[wide], timeline.words_before
        head = (before[timeline.bounds[first + 1]] - before[low[wide]])[:, None]
        tail = (before[high[wide]] - before[timeline.bounds[final]])[:, None]
        words = (before[high[wide]] - before[low[wide]])[:, None]

        averages = []
        for values, sums in ((self.curve, self._curve_before), (self.spread, self._spread_before)):
            average = values[below] * (1 - weight) + values[above] * weight
            average[wide] = (
                head * values[first] + sums[final] - sums[first + 1] + tail * values[final]
            ) / words
            averages.append(average)
        return averages[0], averages[1]

    def _emptiness(self, start: Floats, end: Floats, rank: Integers) -> tuple[Floats, Integers]:
        """For periods without words: how far shares have faded to the overall ones, and their support."""
        timeline, times, middle = self.timeline, self.timeline.documents.times, (start + end) / 2
        neighbours = np.clip(np.stack([rank - 1, rank]), 0, len(timeline.order) - 1)
        starts, ends = times.start[timeline.order[neighbours]], times.end[timeline.order[neighbours]]
        distance = np.maximum(np.maximum(starts - middle, middle - ends), 0).min(axis=0)

        dates = timeline.date_ranks
        width = min(2 * _NEIGHBOURS + 2, len(dates))
        firsts = np.clip(np.searchsorted(dates, rank.astype(dates.dtype)) - width // 2, 0, len(dates) - width)
        steps = np.diff(timeline.moments[dates[firsts[:, None] + np.arange(width)]])
        spacing = np.sort(steps)[:, 3 * (width - 2) // 4] if width > 1 else np.zeros(len(rank))
        first, last = timeline.span(*timeline.core)
        reach = np.maximum(_REACH_SPACINGS * spacing, max(_REACH_SPAN * (last - first), 1e-30))
        fade = -np.expm1(-(np.clip(distance / reach - 1, 0, 10) ** 2))

        inside = (rank > 0) & (rank < len(timeline.order))
        covered: Booleans = ((starts <= middle) & (middle < ends)).any(axis=0)
        # Hardly any instant has a document of its own, so one is judged by the documents around it.
        instant = end - start <= (1 if (ends > starts).any() else 0)
        return fade, np.where(
            covered | (inside & instant & (fade == 0)), DATA, np.where(inside, GAP, OUTSIDE)
        )


def _most_knots(documents: FittedDocuments, cells: int) -> int:
    return min(max(cells // int(documents.counts.shape[1]), _FEWEST_KNOTS), _MOST_KNOTS)


def _totals(timeline: Timeline, members: Booleans) -> Floats:
    documents = timeline.documents
    undated = documents.counts[np.flatnonzero(members & ~documents.times.dated)]
    totals: Floats = timeline.counts_before[-1] + np.bincount(undated.indices, undated.data, undated.shape[1])
    return totals


def _calibrated(timeline: Timeline, noise: Noise, curves: TopicCurves) -> Calibrated:
    times, bounds = timeline.documents.times, timeline.bounds
    if not len(timeline.order):
        return Calibrated(bounds, timeline.knot_counts, timeline.knot_counts, noise)
    pilot = curves.share(times.start[timeline.order[bounds[:-1]]], times.end[timeline.order[bounds[1:] - 1]])
    curve, spread = calibrate(timeline, noise, pilot)
    return Calibrated(bounds, curve, spread, noise)
