"""The periods that a curve is drawn over: what `from`, `to` and `interval` mean when they are left out."""

import math
from typing import Any, NamedTuple

import numpy as np

from nptot_core.arrays import Booleans, Floats
from nptot_core.errors import LimitError
from nptot_core.estimation.timeline import Periods, Timeline
from nptot_core.times import TimeAxis, find_zone, periods

# Stray dates are left out of the default range once they would stretch it this many times.
_STRAY_STRETCH = 4
_WIDEST_ZONE = 14 * 3600


class Range(NamedTuple):
    """As a query spells it."""

    start: Any = None
    end: Any = None
    interval: Any = "auto"
    timezone: str | None = None


class Calendar:
    """Whole, consecutive periods over a range, which defaults to the corpus's dates."""

    def __init__(self, timeline: Timeline, axis: TimeAxis, asked: Range, most: int) -> None:
        """More than `most` periods are refused."""
        self._timeline, self._axis = timeline, axis
        self.timezone = asked.timezone or axis.timezone
        self._window = periods.window(asked.start, asked.end, axis, self.timezone)
        self.interval = periods.read_interval(asked.interval, axis)
        self.edges: Floats = np.zeros(0)
        zone = find_zone(self.timezone)
        if not len(timeline) and not np.isfinite(self._window).all():
            return
        first, last = self._first_and_last(most)
        if self.interval == "auto":
            precision, spacing = timeline.grain
            if axis.numeric:
                precision = max(0 if last > first else spacing or 1, 1e-12 * max(abs(first), abs(last)))
            self.interval = periods.readable_interval(last - first, precision, spacing, most, axis)
        n_periods = math.ceil((last - first) / periods.length_of(self.interval))
        if n_periods <= most + 2:
            self.edges = periods.period_edges(first, last, self.interval, zone)
            n_periods = len(self)
        if n_periods > most:
            fitting = periods.finest_interval(last - first, most, axis)
            remedy = "Ask for" if fitting is None else f"Use interval={fitting}, or ask for"
            raise LimitError(
                f"interval={self.interval} gives {n_periods:,} periods, and {most:,} fit in one answer with "
                f"these topics and groups. {remedy} a shorter range or fewer topics."
            )

    def __len__(self) -> int:
        return max(len(self.edges) - 1, 0)

    def periods(self, rows: slice = slice(None)) -> Periods:
        return Periods.between(self.edges[:-1][rows], self.edges[1:][rows])

    def n_strays(self) -> int:
        """The documents of the window that the periods leave out."""
        if not len(self):
            return 0
        bounds = [*self._window, self.edges[0], self.edges[-1]]
        low, high, first, last = np.searchsorted(self._timeline.moments, bounds)
        return int(max(first - low, 0) + max(high - last, 0))

    def partial(self) -> Booleans:
        """Whether the corpus ends inside each period, with or without its stray dates."""
        timeline, edges = self._timeline, self.edges
        partial = np.zeros(len(self), dtype=bool)
        for high in {timeline.core[1], len(timeline)} - {0}:
            (start, end), inside = timeline.span(high - 1, high), self._extent(high - 1, high)[1]
            # On a numeric axis a value stands for the step that it begins.
            reach = end + (timeline.grain[1] if end == start else 0)
            slack = end - inside + 1e-9 * np.diff(edges)
            partial |= (edges[:-1] <= inside) & (reach + slack < edges[1:])
        return partial

    def _first_and_last(self, most: int) -> tuple[float, float]:
        (low, high), moments, core = self._window, self._timeline.moments, self._timeline.core
        first, last = low, math.nextafter(high, -math.inf)
        if math.isfinite(low) and math.isfinite(high):
            return first, last
        span, core_span = moments[-1] - moments[0], moments[core[1] - 1] - moments[core[0]]
        crowded = self.interval == "auto" or span / periods.length_of(self.interval) + 2 > most
        earliest, latest = self._extent(
            *(core if span > _STRAY_STRETCH * core_span and crowded else (0, len(moments)))
        )
        first = first if math.isfinite(low) else min(earliest, last)
        return first, last if math.isfinite(high) else max(latest, first)

    def _extent(self, low: int, high: int) -> tuple[float, float]:
        """The first and last moments of a run of documents, drawn in so that no time zone adds a period."""
        dates = self._timeline.outermost(low, high)
        inset = np.minimum((dates.end - dates.start) / 2, _WIDEST_ZONE + 1)
        return float((dates.start + inset).min()), float((dates.end - inset).max())
