"""Dates as the sampler sees them: a few hundred intervals of standard time."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from nptot_core.arrays import Floats, Integers

_STRAY_FRACTION = 0.02
_QUANTILE_PART = 0.7  # of the bins follow the documents; the rest keep thin periods resolved
_FLOOR_OF_SPACING = 0.6  # Gaussians this wide at every date add up to a flat line, not a comb
_FLOOR_OF_WIDTH = 0.3


@dataclass(frozen=True)
class TimeBins:
    """Standard time runs from 0 to 1 over the corpus's dates, strays apart. Bins are in order of time."""

    origin: float
    scale: float
    starts: Floats  # (T,)
    ends: Floats  # (T,)
    floors: Floats  # (T,) the least standard deviation of a component centred there

    def __len__(self) -> int:
        return len(self.starts)

    @property
    def middles(self) -> Floats:
        return 0.5 * (self.starts + self.ends)

    def floor_at(self, means: Floats) -> Floats:
        return np.interp(means, self.middles, self.floors)


def bin_times(starts: Floats, ends: Floats, most_bins: int) -> tuple[TimeBins, Integers]:
    """The bins, and each document's bin; an undated document's is T."""
    dated = ~np.isnan(starts)
    if not dated.any():
        return TimeBins(0.0, 1.0, np.empty(0), np.empty(0), np.empty(0)), np.zeros(len(starts), np.int64)
    origin, scale = _core_range(starts[dated], ends[dated])
    low, high = (starts[dated] - origin) / scale, (ends[dated] - origin) / scale
    order = np.argsort(low + high, kind="stable")
    low, high = low[order], high[order]

    _, groups = np.unique(_group_keys(low, high, most_bins), return_inverse=True)
    bin_starts, bin_ends = np.full(groups.max() + 1, np.inf), np.full(groups.max() + 1, -np.inf)
    np.minimum.at(bin_starts, groups, low)
    np.maximum.at(bin_ends, groups, high)
    by_middle = np.argsort(bin_starts + bin_ends, kind="stable")
    bin_starts, bin_ends = bin_starts[by_middle], bin_ends[by_middle]

    document_bins = np.full(len(starts), len(by_middle))
    document_bins[np.flatnonzero(dated)[order]] = np.argsort(by_middle)[groups]
    return TimeBins(origin, scale, bin_starts, bin_ends, _floors(bin_starts, bin_ends)), document_bins


def _core_range(starts: Floats, ends: Floats) -> tuple[float, float]:
    """The start and length of the dates' range, without the few that lie far outside the rest."""
    first = np.quantile(starts, _STRAY_FRACTION, method="higher")
    last = np.quantile(starts, 1 - _STRAY_FRACTION, method="lower")
    reach = 2 * (last - first) if last > first else np.inf
    core = (starts >= first - reach) & (starts <= last + reach)
    origin = float(starts[core].min())
    return origin, float(ends[core].max() - origin) or 1.0


def _group_keys(low: Floats, high: Floats, most_bins: int) -> Integers:
    """Equal keys for the intervals that share a bin. They come sorted by their middles."""
    is_new = np.concatenate([[True], (np.diff(low) != 0) | (np.diff(high) != 0)])
    if is_new.sum() <= most_bins:
        return np.cumsum(is_new)
    middles = 0.5 * (low + high)
    rank = np.searchsorted(middles, middles) / len(middles)
    position = _QUANTILE_PART * rank + (1 - _QUANTILE_PART) * middles.clip(0, 1)
    place = np.where(middles < 0, 0, np.where(middles > 1, most_bins + 2, 1 + position * most_bins))
    # A date known only to the year must not widen the bin of the exact dates at its middle.
    coarseness = np.ceil(np.log2(np.maximum((high - low) * most_bins, 1))).astype(np.int64)
    keys: Integers = place.astype(np.int64) + (most_bins + 3) * coarseness
    return keys


def _floors(starts: Floats, ends: Floats) -> Floats:
    if len(starts) == 1:
        return np.array([_FLOOR_OF_WIDTH])
    gaps = np.diff(0.5 * (starts + ends))
    # The median of the nearest gaps ignores both a lull and a near tie.
    spacing = np.median(sliding_window_view(np.pad(gaps, 3, mode="symmetric"), 6), axis=1)
    width = np.median(sliding_window_view(np.pad(ends - starts, 2, mode="symmetric"), 5), axis=1)
    floors: Floats = np.maximum(_FLOOR_OF_SPACING * spacing, _FLOOR_OF_WIDTH * width).clip(1e-6, 1.0)
    return floors
