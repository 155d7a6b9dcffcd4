"""Every topic's share of words in any period: the one source of all answers about time."""

from dataclasses import dataclass

import numpy as np

from nptot_core.analysis.calibration import calibrate, normalised, outlier_pull
from nptot_core.analysis.documents import Conditions, FittedDocuments
from nptot_core.analysis.memo import bytes_of
from nptot_core.analysis.noise import Noise, measure_noise, surprise
from nptot_core.analysis.timeline import Timeline, running_sum
from nptot_core.arrays import Booleans, Floats, Integers
from nptot_core.sampler.posterior import TopicCurves

SUPPORTS = np.array(["data", "gap", "outside"], dtype=object)
DATA, GAP, OUTSIDE = range(3)

_MAX_KNOTS = 1024
_KNOT_CELLS = 80_000
# A curve holds for this many local spacings of the dates, or this part of the span, past a document.
_REACH_SPACINGS = 1.5
_REACH_SPAN = 0.01
_NEIGHBOURS = 5
# A period with few documents cannot confirm that the curve holds there, so its spread is larger.
_THIN_SPREAD = 0.5
_THIN_DOCUMENTS = 10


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


class Shares:
    """The calibrated curves of all counted documents, or of those that meet some conditions."""

    def __init__(
        self,
        documents: FittedDocuments,
        topic_curves: TopicCurves,
        conditions: Conditions = (),
        whole: "Shares | None" = None,
    ) -> None:
        members = documents.matching(conditions)
        self.noise: Noise
        if whole is None:
            dated = np.flatnonzero(members & documents.times.dated).astype(np.int32)
            dated = dated[np.argsort(documents.times.middle[dated], kind="stable")]
            self.clustered = _has_repeats(documents.clusters[members])
        else:
            dated = whole.timeline.dated[members[whole.timeline.dated]]
            self.clustered = whole.clustered
        n_topics = documents.counts.shape[1]
        max_knots = int(np.clip(_KNOT_CELLS // n_topics, 256, _MAX_KNOTS))
        self.timeline = timeline = Timeline(documents, dated, max_knots, self.clustered)
        self.noise = (
            measure_noise(documents, timeline.order, self.clustered) if whole is None else whole.noise
        )

        undated = np.flatnonzero(members & ~documents.times.dated)
        totals = timeline.knot_counts.sum(axis=0) + documents.counts[undated].astype(float).sum(axis=0)
        self.overall = normalised(totals) if whole is None or totals.any() else whole.overall
        self.curve = self.spread = np.zeros((0, n_topics))  # (G, K) at the knots
        if len(timeline.order):
            times, bounds = documents.times, timeline.bounds
            edges = times.start[timeline.order[bounds[:-1]]], times.end[timeline.order[bounds[1:] - 1]]
            self.curve, self.spread = calibrate(timeline, self.noise, topic_curves.share(*edges))
        words = timeline.knot_words[:, None]
        self._curve_before, self._spread_before = (
            running_sum(self.curve * words),
            running_sum(self.spread * words),
        )
        swing = (words * (self.curve - self.overall) ** 2).sum(axis=0) / max(words.sum(), 1)
        self._spread_over_time = swing / np.maximum(self.overall * (1 - self.overall), 1e-9)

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
            pull = outlier_pull(surprise(seen, share[filled], own))
            share[filled] += pull * (seen - share[filled])
            # A period longer than the curve's detail is known as well as its own words tell, and no better.
            spread[filled] = np.clip(spread[filled], pull * own, own)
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


def _has_repeats(codes: Integers) -> bool:
    return not (np.diff(codes) > 0).all() and len(np.unique(codes)) < len(codes)
