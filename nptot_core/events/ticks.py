"""Time cut into ticks: the smallest steps that the search for events tells apart."""

from dataclasses import dataclass

import numpy as np

from nptot_core.arrays import Floats, Integers
from nptot_core.corpus.hashing import scramble
from nptot_core.times import TimeAxis, Times, find_zone, periods

_PARTS_OF_A_DAY = (1, 10, 60, 600, 3600, 6 * 3600)
_FEWEST_TICKS = 100
_MOST_TICKS = 4000
# Ticks under a day may number this many times the root of the number of documents.
_TICKS_A_ROOT = 5
# Over longer spans, days are those of UTC: asking a time zone about each would take seconds.
_MOST_LOCAL_DAYS = 40_000


@dataclass(frozen=True, eq=False)
class Ticks:
    """Documents in order of time. Only ticks that hold a document are counted."""

    documents: Integers  # (n,) positions in the corpus; a place in this array is a "rank"
    of_rank: Integers  # (n,) each document's tick
    bounds: Integers  # (T + 1,) the first rank of each tick
    moments: Floats  # (T,) when each tick starts
    length: float

    def __len__(self) -> int:
        return len(self.moments)


def tick_length(times: Times, axis: TimeAxis) -> float:
    """A day, or less where documents come thick enough to fill shorter ticks. `times` are all dated."""
    moments = np.sort(times.start)
    first, last = periods.core_ranks(moments)
    span = moments[last - 1] - moments[first]
    if axis.numeric:
        return periods.length_of(periods.finest_interval(span, _MOST_TICKS, axis) or 1.0)
    precision = np.median(times.end - times.start)
    for length in _PARTS_OF_A_DAY:
        if length >= precision and span / length <= _MOST_TICKS:
            n_ticks = np.count_nonzero(np.diff(moments // length)) + 1
            if n_ticks <= max(_TICKS_A_ROOT * np.sqrt(len(moments)), _FEWEST_TICKS):
                return length
    return periods.DAY


def cut_into_ticks(
    documents: Integers, times: Times, clusters: Integers, axis: TimeAxis, length: float
) -> Ticks:
    """Order dated documents by tick, with the members of a cluster side by side in each."""
    moments = _placed(times[documents], clusters[documents], length)
    starts: Floats
    if axis.numeric or length < periods.DAY:
        starts = np.floor(moments / length + 1e-9) * length
    else:
        days = _days(moments, axis)
        starts = days[np.maximum(np.searchsorted(days, moments, "right") - 1, 0)]
    order = np.lexsort((clusters[documents], starts))
    starts, bounds, of_rank = np.unique(starts[order], return_index=True, return_inverse=True)
    return Ticks(documents[order], of_rank.astype(np.int32), np.append(bounds, len(order)), starts, length)


def _days(moments: Floats, axis: TimeAxis) -> Floats:
    """The starts of days, among them those of all these moments, in the corpus's own time zone."""
    first, last = moments.min(), moments.max()
    if last - first > _MOST_LOCAL_DAYS * periods.DAY:
        return np.unique(moments // periods.DAY) * periods.DAY
    return periods.period_edges(first, last, "day", find_zone(axis.timezone))


def _placed(times: Times, clusters: Integers, length: float) -> Floats:
    """A moment for each document. A coarse date counts across its whole interval.

    Such a document takes the moment of one with a finer date inside its interval, drawn by a hash. So those
    dated by year alone follow the volume of the others, and make no peak on 1 January.
    """
    moments = times.start.copy()
    coarseness = np.round(np.log2(np.maximum((times.end - times.start) / length, 1)))
    for level in np.unique(coarseness)[1:]:
        finer, own = np.sort(moments[coarseness < level]), np.flatnonzero(coarseness == level)
        low, high = np.searchsorted(finer, [times.start[own], times.end[own]])
        own, low, high = own[high > low], low[high > low], high[high > low]
        draws = scramble(clusters[own].astype(np.uint64) + np.uint64(1)) >> np.uint64(1)
        moments[own] = finer[low + draws.astype(np.int64) % (high - low)]
    return moments
