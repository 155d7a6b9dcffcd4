"""The peaks of all topics' curves, by topographic prominence."""

from dataclasses import dataclass

import numpy as np

from nptot_core.arrays import Floats, Integers
from nptot_core.estimation.shares import Shares

_MOST_PEAKS = 24
# A peak stands this many standard errors above its col, and at least this part of its own height.
_LEAST_SCORE = 2.0
_LEAST_RISE = 0.2
# Where a peak's windows are cut, as parts of its prominence below the top. In order of preference.
_DEPTHS = (0.6, 0.85, 0.3)


@dataclass(frozen=True, eq=False)
class Peaks:
    """P peaks, by topic and then highest first. Every topic has its highest point among them."""

    rows: Integers  # (P,) the topic
    knots: Integers  # (P,)
    heights: Floats  # (P,)
    prominences: Floats  # (P,)
    lows: Integers  # (P, depths) the first knot of each window
    highs: Integers  # (P, depths) the knot after its last


def find_peaks(shares: Shares) -> Peaks:
    """Stray dates are left out. A curve that is highest at either end has a peak there."""
    first, last = np.searchsorted(shares.timeline.bounds, shares.timeline.core)
    curves, spread = shares.curve[first:last].T, shares.spread[first:last].T
    if not curves.size:
        nothing, windows = np.zeros(0, dtype=int), np.zeros((0, len(_DEPTHS)), dtype=int)
        return Peaks(nothing, nothing, np.zeros(0), np.zeros(0), windows, windows)
    floor = curves.min(axis=1, keepdims=True)
    padded = np.hstack([floor - 1e-12, curves, floor - 1e-12])
    rows, knots = np.nonzero((curves > padded[:, :-2]) & (curves >= padded[:, 2:]))
    heights = curves[rows, knots]

    terrain = _Terrain(padded)
    cols = np.maximum(*(terrain.walk(rows, knots + 1, step, -np.inf, heights)[1] for step in (-1, 1)))
    prominences = heights - cols
    error = np.sqrt(heights * (1 - heights) * spread[rows, knots])
    clear = prominences >= np.maximum(_LEAST_SCORE * error, _LEAST_RISE * heights)
    kept = np.flatnonzero(clear | (knots == curves.argmax(axis=1)[rows]))
    kept = kept[np.lexsort((-prominences[kept], rows[kept]))]
    kept = kept[np.arange(len(kept)) - np.searchsorted(rows[kept], rows[kept]) < _MOST_PEAKS]
    kept = kept[np.lexsort((-heights[kept], rows[kept]))]

    rows, knots, heights, prominences = rows[kept], knots[kept], heights[kept], prominences[kept]
    cuts = [heights - depth * prominences for depth in _DEPTHS]
    lows, highs = (
        np.column_stack([terrain.walk(rows, knots + 1, step, cut, np.inf)[0] for cut in cuts])
        for step in (-1, 1)
    )
    lows, highs = np.maximum(lows - 1, 0), np.minimum(highs, last - first)
    return Peaks(rows, first + knots, heights, prominences, first + lows, first + highs)


class _Terrain:
    """The least and greatest of every run of 1, 2, 4... values, so that many walks take log time together."""

    def __init__(self, values: Floats) -> None:
        self.length = values.shape[1]
        self.least, self.greatest = [values], [values]
        while (run := 2 ** (len(self.least) - 1)) * 2 <= self.length:
            self.least.append(np.minimum(self.least[-1][:, :-run], self.least[-1][:, run:]))
            self.greatest.append(np.maximum(self.greatest[-1][:, :-run], self.greatest[-1][:, run:]))

    def walk(
        self, rows: Integers, places: Integers, step: int, low: Floats | float, high: Floats | float
    ) -> tuple[Integers, Floats]:
        """Go left (-1) or right (1) while within `low` and `high`: the last place, and the least seen."""
        lowest = self.least[0][rows, places]
        for level in reversed(range(len(self.least))):
            run = 2**level
            begin = places + 1 if step > 0 else places - run
            within = (begin >= 0) & (begin + run <= self.length)
            begin = np.where(within, begin, 0)
            least = self.least[level][rows, begin]
            onward = within & (least >= low) & (self.greatest[level][rows, begin] <= high)
            places = places + step * run * onward
            lowest = np.where(onward, np.minimum(lowest, least), lowest)
        return places, lowest
