"""Chosen documents in order of time."""

import numpy as np

from nptot_core.arrays import Booleans, Integers
from nptot_core.estimation.timeline import Timeline


def in_order(timeline: Timeline, window: tuple[float, float] | None, chosen: Booleans) -> Integers:
    """The positions of the chosen documents of a window. With no window, the undated come last."""
    if window is None:
        found = np.concatenate([timeline.chronological, np.flatnonzero(chosen & ~timeline.times.dated)])
    else:
        found = timeline.members(*window)[0]
    positions: Integers = found[chosen[found]]
    return positions
