"""What the documents' vectors say about one topic or two: the part of `pair_evidence` that reads them.

A document's vector e has a density in proportion to exp(sharpness * cos(e, direction)) under each side and
under the two as one. It counts in proportion to the part of the document's tokens that the pair holds.
"""

import math
from typing import NamedTuple

import numpy as np

from nptot_core.arrays import Floats, Integers
from nptot_core.jit import summing_kernel
from nptot_core.sampler.directions import UNIT


class VectorEvidence(NamedTuple):
    """The vectors that weigh on splits and merges. With words alone, `rows` is empty."""

    rows: Integers  # (D,) int32: the row in `directions` of each document of the layout, or -1
    directions: Integers  # int16
    sharpness: float
    price: float  # nats that one more direction must gain


NO_VECTORS = VectorEvidence(np.zeros(0, np.int32), np.zeros((0, 0), np.int16), 0.0, 0.0)


@summing_kernel
def add_direction(direction: Integers, sides: Integers, weight: float, sums: Floats) -> None:
    """Add a document's direction to the (2, dimensions) sums, with `weight` for each of its tokens there."""
    n_second = 0
    for side in sides:
        n_second += side
    for side, n_tokens in enumerate((len(sides) - n_second, n_second)):
        if n_tokens:
            total, factor = sums[side], np.float32(weight * n_tokens / UNIT)
            for i in range(len(direction)):
                total[i] += factor * np.float32(direction[i])


@summing_kernel
def side_odds(direction: Integers, sums: Floats, sharpness: float) -> tuple[float, float]:
    """The density of a direction under each side, over its density under the two as one."""
    first, second = sums[0], sums[1]
    along_first = along_second = first_square = second_square = between = np.float32(0)
    for i in range(len(direction)):
        along_first += np.float32(direction[i]) * first[i]
        along_second += np.float32(direction[i]) * second[i]
        first_square += first[i] * first[i]
        second_square += second[i] * second[i]
        between += first[i] * second[i]
    # The small addend leaves an empty side, whose sum is rounding error, without a direction.
    scale, small = sharpness / UNIT, 1e-3
    as_one = (along_first + along_second) / math.sqrt(abs(first_square + second_square + 2 * between) + small)
    return (
        math.exp(scale * (along_first / math.sqrt(first_square + small) - as_one)),
        math.exp(scale * (along_second / math.sqrt(second_square + small) - as_one)),
    )
