"""Names for the array types that cross module boundaries, and a few operations that NumPy lacks."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Integers = NDArray[np.integer[Any]]
Booleans = NDArray[np.bool_]


def ranges(low: Integers, high: Integers) -> tuple[Integers, Integers]:
    """Every `range(low[i], high[i])` laid end to end, and the offsets where they begin."""
    offsets = np.concatenate([[0], np.cumsum(high - low)])
    return np.arange(offsets[-1]) + np.repeat(low - offsets[:-1], high - low), offsets


def running_sum(values: Floats) -> Floats:
    """Sums down the first axis, starting from zero."""
    sums = np.zeros((len(values) + 1, *values.shape[1:]))
    np.cumsum(values, axis=0, out=sums[1:])
    return sums


def evenly(positions: Integers, count: int) -> Integers:
    """At most `count` of the positions, spread over all of them."""
    if len(positions) <= count:
        return positions
    # Jittered, so that a corpus whose rows repeat a pattern is not met at the same phase each time.
    steps = np.arange(count + 1) * len(positions) // count
    return positions[np.random.default_rng(0).integers(steps[:-1], steps[1:])]
