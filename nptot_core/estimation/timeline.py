"""Dated documents in order of time, and which of them count in a period."""

import math
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np

from nptot_core.arrays import Booleans, Floats, Integers, ranges
from nptot_core.jit import bare_kernel, inner_kernel
from nptot_core.times import Times
from nptot_core.times.periods import DAY, core_ranks

SUPPORTS = np.array(["data", "gap", "outside"], dtype=object)
DATA, GAP, OUTSIDE = range(3)

_FEWEST_CELL_DOCUMENTS = 4
_SAMPLED_DATES = 500
# An instant has data if a document is within this many usual spacings of dates, or this part of the span.
_NEAR_SPACINGS, _NEAR_SPAN = 1.5, 0.01


class Periods(NamedTuple):
    """Stretches of time, end exclusive. An edge within `slack` of a date's own edge is moved to it.

    The slack keeps a time zone from moving some hours of "1990" into 1989.
    """

    start: Floats
    end: Floats
    slack: Floats

    @classmethod
    def between(cls, start: Floats | float, end: Floats | float) -> Self:
        """A period of no length, on a numeric axis, holds the times that equal it."""
        start, end = np.atleast_1d(start).astype(float), np.atleast_1d(end).astype(float)
        end = np.maximum(end, np.nextafter(start, np.inf))
        # Just over half of the period, so that a day is never divided between two days.
        return cls(start, end, np.minimum(0.55 * (end - start), 0.95 * DAY))


class Runs(NamedTuple):
    """Documents `order[low:high]` count in a period with `fraction` of their weight."""

    period: Integers  # ascending
    low: Integers
    high: Integers
    fraction: Floats


class Timeline:
    """A date counts across its whole interval: "1990" gives a twelfth of its document to each month.

    `order` holds documents' positions, by the precision of their dates and then by time. A rank is a place
    in it. So the documents of any period are a few runs of ranks.
    """

    def __init__(self, times: Times, order: Integers) -> None:
        self.times, self.order = times, order
        self.middles, lengths = np.empty(len(order)), np.empty(len(order))
        self._start, self._end = (np.require(each, float, ["C", "W"]) for each in (times.start, times.end))
        ranks = np.empty(len(order) + 1, np.int64)
        n_dates = _find_dates(self._start, self._end, order, self.middles, ranks, lengths)
        self.date_ranks, lengths = ranks[: n_dates + 1].copy(), lengths[:n_dates]
        self._date_middles = self.middles if n_dates == len(order) else self.middles[self.date_ranks[:-1]]
        is_even = len(set(_precisions(lengths[[0, -1]]))) == 1 if n_dates else False
        firsts = [0] if is_even else np.flatnonzero(np.diff(_precisions(lengths), prepend=-1)).tolist()
        self._precisions = [
            (low, high, lengths[low:high].max() / 2) for low, high in pairwise([*firsts, n_dates])
        ]
        in_order = len(self._precisions) <= 1
        chronological = slice(None) if in_order else np.lexsort((order, self.middles))
        self.chronological: Integers = order[chronological]
        self.moments: Floats = self.middles[chronological]
        self.core = core_ranks(self.moments)

    @classmethod
    def of(cls, times: Times, members: Booleans) -> Self:
        return cls(times, order_of(times, members))

    def narrowed(self, members: Booleans) -> Self:
        kept = np.empty_like(self.order)
        return type(self)(self.times, kept[: _keep(self.order, members, kept)].copy())

    def __len__(self) -> int:
        return len(self.order)

    def runs(self, periods: Periods) -> Runs:
        """One run for the dates well inside each period, and one for each date at its edges."""
        start, end, slack = (np.require(each, float, ["C", "W"]) for each in periods)
        # For each period and precision, the dates that may be cut by its start, and by its end.
        bounds = np.empty((len(start), len(self._precisions), 4), np.int64)
        for place, (first, last, half) in enumerate(self._precisions):
            edges = [start - half, start + half, end - half, end + half]
            bounds[:, place] = first + self._date_middles[first:last].searchsorted(edges).T
        most = bounds.size + (bounds[..., 1::2] - bounds[..., ::2]).sum()
        found, fractions = np.empty((3, most), np.int64), np.empty(most)
        count = _find_runs(
            self._start, self._end, self.order, self.date_ranks, start, end, slack, bounds, found, fractions
        )
        return Runs(found[0, :count], found[1, :count], found[2, :count], fractions[:count])

    def members(self, start: float, end: float) -> tuple[Integers, Floats]:
        """The positions of a window's documents in order of time, and the fraction of each that counts."""
        runs = self.runs(Periods.between(start, end))
        ranks, offsets = ranges(runs.low, runs.high)
        by_time = np.argsort(self.middles[ranks], kind="stable")
        return self.order[ranks[by_time]], np.repeat(runs.fraction, np.diff(offsets))[by_time]

    def support(self, periods: Periods, n_documents: Floats) -> Integers:
        """For each period, an index into SUPPORTS."""
        if not len(self) or n_documents.all():
            return np.where(n_documents > 0, DATA, OUTSIDE)
        start, end, _ = periods
        after = np.searchsorted(self.moments, start)
        neighbours = self.moments[np.clip([after - 1, after], 0, len(self) - 1)]
        first, last = self.core_span
        reach = max(_NEAR_SPACINGS * self.grain[1], _NEAR_SPAN * (last - first))
        # Hardly any instant has a document of its own, so one is judged by the documents around it.
        instant = end <= np.nextafter(start + min(self.grain[0], 1), np.inf)
        near = instant & (np.abs(neighbours - start).min(axis=0) <= reach)
        inside = (after > 0) & (after < len(self))
        return np.where((n_documents > 0) | (inside & near), DATA, np.where(inside, GAP, OUTSIDE))

    def outermost(self, low: int, high: int) -> Times:
        """The first and last dates of each precision, among those of `chronological[low:high]`."""
        ranks: list[int] = []
        for first, last, _ in self._precisions:
            middles = self._date_middles[first:last]
            begin, end = (
                middles.searchsorted(self.moments[low]),
                middles.searchsorted(self.moments[high - 1], "right"),
            )
            ranks += self.date_ranks[[first + begin, first + end - 1]].tolist() if end > begin else []
        return self.times[self.order[ranks]]

    def span(self, low: int, high: int) -> tuple[float, float]:
        """The earliest start and the latest end of `chronological[low:high]`."""
        dates = self.outermost(low, high)
        return float(dates.start.min()), float(dates.end.max())

    @cached_property
    def core_span(self) -> tuple[float, float]:
        """Without the stray dates."""
        return self.span(*self.core) if len(self) else (0.0, 1.0)

    @cached_property
    def grain(self) -> tuple[float, float]:
        """How finely dates are typically written, and how far apart distinct dates typically are."""
        if not len(self):
            return 0, 0
        sample = self.times[self.chronological[:: max(len(self) // _SAMPLED_DATES, 1)]]
        steps = np.diff(self.moments)
        steps = steps[steps > 0]
        precision = np.sort(sample.end - sample.start)[len(sample) * 3 // 4]
        spacing = np.median(steps[:: max(len(steps) // _SAMPLED_DATES, 1)]) if len(steps) else 0
        return float(precision), float(spacing)

    def cell_edges(self, most: int) -> Floats:
        """About `most` cells over all dates: half of them equally full, and half equally long."""
        if not len(self):
            return np.array([0.0, 1.0])
        most = max(min(most, len(self) // _FEWEST_CELL_DOCUMENTS), 16)
        firsts = self.order[self.date_ranks[:-1][:most]]
        if len(self._date_middles) > most:
            low, high = self.core
            grid = np.linspace(self.moments[low], self.moments[high - 1], most // 2, endpoint=False)
            places = [np.searchsorted(self.moments, grid), np.arange(most // 2) * len(self) // (most // 2)]
            firsts = self.chronological[np.concatenate([*places, [high % len(self)]])]
        earliest, latest = self.span(0, len(self))
        outer = [earliest, math.nextafter(latest, math.inf)]
        return np.unique(np.append(self.times.start[firsts], outer))


def order_of(times: Times, members: Booleans) -> Integers:
    """The `order` of a timeline of these documents."""
    positions, middles = np.flatnonzero(members & times.dated), times.middle
    # Two unstable sorts beat one stable one. Many files need only the second.
    is_sorted = (np.diff(dated := middles[positions]) >= 0).all()
    rough = positions if is_sorted else positions[np.argsort(dated)]
    dates = np.cumsum(np.diff(middles[rough], prepend=-np.inf) > 0)
    keys = _precisions((times.end - times.start)[rough]) * (len(times) + 1) + dates
    order: Integers = (np.sort(keys * len(times) + rough) % len(times)).astype(np.int32)
    return order


@bare_kernel
def _find_dates(
    start: Floats, end: Floats, order: Integers, middles: Floats, ranks: Integers, lengths: Floats
) -> int:
    """Each document's middle, and each distinct date's first rank and length. Counts the dates."""
    count, middle, length = 0, np.nan, np.nan
    for rank in range(len(order)):
        before, position = (middle, length), np.uint32(order[rank])
        middle, length = (start[position] + end[position]) / 2, end[position] - start[position]
        middles[rank], ranks[count], lengths[count] = middle, rank, length
        count += (middle != before[0]) | (length != before[1])
    ranks[count] = len(order)
    return count


@bare_kernel
def _keep(order: Integers, members: Booleans, kept: Integers) -> int:
    count = 0
    for position in order:
        kept[count] = position
        count += members[np.uint32(position)]
    return count


def _precisions(lengths: Floats) -> Integers:
    """Small whole numbers that are equal for dates of about the same length."""
    classes: Integers = np.clip(np.frexp(lengths)[1] + 1, 0, 62).astype(np.int64) // 2
    return classes


@inner_kernel
def _part_before(moment: float, start: float, end: float, slack: float) -> float:
    """Of a date."""
    length = end - start
    part = min(max((moment - start) / max(length, 1e-30), 0.0), 1.0) if length > 0 else 1.0 * (moment > start)
    return 1.0 * (part > 0.5) if min(part, 1 - part) * length <= slack else part


@bare_kernel
def _find_runs(
    starts: Floats,
    ends: Floats,
    order: Integers,
    date_ranks: Integers,
    period_starts: Floats,
    period_ends: Floats,
    slack: Floats,
    bounds: Integers,
    found: Integers,
    fractions: Floats,
) -> int:
    """`found` gets each run's period and its two ranks. Counts the runs."""

    def add(count: int, period: int, first_date: int, end_date: int, fraction: float) -> int:
        found[0, count], found[1, count], found[2, count] = (
            period,
            date_ranks[first_date],
            date_ranks[end_date],
        )
        fractions[count] = fraction
        return count + ((end_date > first_date) & (fraction > 0))

    count = 0
    for period in range(len(bounds)):
        for early, low, high, late in bounds[period]:
            count = add(count, period, low, max(low, high), 1.0)
            for first, last in ((early, low), (max(low, high), late)):
                for date in range(first, last):
                    start, end = starts[order[date_ranks[date]]], ends[order[date_ranks[date]]]
                    through = _part_before(period_ends[period], start, end, slack[period])
                    before = _part_before(period_starts[period], start, end, slack[period])
                    count = add(count, period, date, date + 1, through - before)
    return count
