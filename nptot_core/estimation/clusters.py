"""The weights of clusters of documents within any periods."""

import numpy as np

from nptot_core.arrays import Booleans, Floats, Integers
from nptot_core.estimation.timeline import Runs, Timeline
from nptot_core.jit import bare_kernel


def numbered_in_order(clusters: Integers, order: Integers) -> tuple[Integers, int]:
    """`clusters[order]`, numbered from 0 in order of first appearance, and how many there are."""
    numbers = np.zeros(clusters.max(initial=0) + 1, np.int32)
    clusters, order = (np.require(each, np.int32, ["C", "W"]) for each in (clusters, order))
    numbered = np.empty(len(order), np.int32)
    return numbered, _number(clusters, order, numbers, numbered)


class ClusterSums:
    """Clusters of one date, such as a text's paragraphs, are never divided, so a running sum serves.

    The documents of lasting clusters are tallied period by period.
    """

    def __init__(self, timeline: Timeline, clusters: Integers, weights: Floats) -> None:
        """`clusters` goes by position in the corpus, and `weights` by rank."""
        numbered, n_clusters = numbered_in_order(clusters, timeline.order)
        totals, lasts = np.zeros(n_clusters), np.zeros(n_clusters, bool)
        self._date_ranks, self._before = timeline.date_ranks, np.zeros(len(timeline.date_ranks))
        _sum_dates(numbered, weights, self._date_ranks, totals, lasts, self._before)
        self._ranks = np.flatnonzero(lasts.take(numbered)) if lasts.any() else np.arange(0)
        self._clusters = (np.cumsum(lasts, dtype=np.int32) - 1)[numbered[self._ranks]]
        self._weights, self._totals = weights[self._ranks], totals[lasts]

    def of(self, runs: Runs, n_periods: int) -> Floats:
        """(2, n_periods): the sum of clusters' squared weights, and the part of it shared with other times.

        A cluster shares the fraction of its weight that lies elsewhere.
        """
        sums, tally = np.zeros((2, n_periods)), np.zeros((len(self._totals), 2))
        met = np.empty(len(self._totals) + 1, np.int32)
        lasting = runs._replace(
            low=self._ranks.searchsorted(runs.low), high=self._ranks.searchsorted(runs.high)
        )
        _sum_lasting(self._clusters, self._weights, self._totals, *lasting, tally, met, sums)
        low, high = self._before[self._date_ranks.searchsorted([runs.low, runs.high])]
        sums[0] += np.bincount(runs.period, runs.fraction * (high - low), n_periods)
        return sums


@bare_kernel
def _number(clusters: Integers, order: Integers, numbers: Integers, numbered: Integers) -> int:
    for rank in range(len(order)):
        numbered[rank] = clusters[np.uint32(order[rank])]
    count = 0
    for rank in range(len(order)):
        cluster = np.uint32(numbered[rank])
        if not numbers[cluster]:
            count += 1
            numbers[cluster] = count
        numbered[rank] = numbers[cluster] - 1
    return count


@bare_kernel
def _sum_dates(
    clusters: Integers, weights: Floats, date_ranks: Integers, totals: Floats, lasts: Booleans, before: Floats
) -> None:
    """Each cluster's weight and whether it outlasts a date, and a running sum of the others' squares."""
    n_met = 0
    for date in range(len(date_ranks) - 1):
        n_earlier = n_met
        for rank in range(date_ranks[date], date_ranks[date + 1]):
            cluster = clusters[rank]
            totals[cluster] += weights[rank]
            lasts[cluster] |= cluster < n_earlier
            n_met = max(n_met, cluster + 1)
        before[date + 1] = n_met
    # Until it is replaced, `before` has the number of clusters that began before each date.
    first = 0
    for date in range(1, len(before)):
        last, before[date] = int(before[date]), before[date - 1]
        for cluster in range(first, last):
            before[date] += 0.0 if lasts[cluster] else totals[cluster] ** 2
        first = last


@bare_kernel
def _sum_lasting(
    clusters: Integers,
    weights: Floats,
    totals: Floats,
    periods: Integers,
    lows: Integers,
    highs: Integers,
    fractions: Floats,
    tally: Floats,
    met: Integers,
    sums: Floats,
) -> None:
    n_met = 0
    for run in range(len(periods)):
        for rank in range(np.uint64(lows[run]), np.uint64(highs[run])):
            cluster, weight = np.uint32(clusters[rank]), weights[rank]
            met[n_met] = cluster
            n_met += (tally[cluster, 1] == 0) & (weight > 0)
            tally[cluster, 0] += fractions[run] * weight
            tally[cluster, 1] += weight
        if run + 1 < len(periods) and periods[run + 1] == periods[run]:
            continue
        squares = shared = 0.0
        for place in range(n_met):
            cluster = np.uint32(met[place])
            counted, whole = tally[cluster, 0], tally[cluster, 1]
            squares += counted * whole
            shared += counted**2 * max(1 - whole / totals[cluster], 0.0)
            tally[cluster, 0] = tally[cluster, 1] = 0.0
        sums[0, periods[run]], sums[1, periods[run]], n_met = squares, shared, 0
