"""Random numbers for kernels, and rows that suit the vector draw.

Each piece of work has a stream of its own, so its numbers do not depend on which thread runs it, or when.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nptot_core.jit import inner_kernel
from nptot_core.sampler.vector_draw import LANES

_CACHE_LINE = 64


def padded(count: int) -> int:
    """The width of a row that holds `count` values in whole blocks."""
    return -(-count // LANES) * LANES


def aligned_zeros(shape: tuple[int, ...], dtype: Any) -> NDArray[Any]:
    """Zeros that start on a cache line, so that no block straddles two."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    raw = np.zeros(size + _CACHE_LINE, np.uint8)
    skip = -raw.__array_interface__["data"][0] % _CACHE_LINE
    zeros: NDArray[Any] = raw[skip : skip + size].view(dtype).reshape(shape)
    return zeros


def aligned_copy(array: NDArray[Any]) -> NDArray[Any]:
    copy = aligned_zeros(array.shape, array.dtype)
    copy[:] = array
    return copy


def new_key(random: np.random.Generator) -> int:
    """A key for `stream`."""
    return int(random.integers(1 << 62))


@inner_kernel
def stream(key: int, number: int) -> np.uint64:
    """The first state of a stream: the SplitMix64 hash of a key and the number of a piece of work."""
    bits = np.uint64(key) + np.uint64(number) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@inner_kernel
def uniform(state: np.uint64) -> tuple[np.uint64, np.float32]:
    """The next state of Knuth's 64-bit congruential generator, and its top 24 bits as a number in [0, 1)."""
    state = state * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
    return state, np.float32(np.int32(state >> np.uint64(40))) * np.float32(2.0**-24)
