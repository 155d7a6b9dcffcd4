"""Kernels that hash, group and count. Import this where it is used: the service starts without Numba."""

import numpy as np
from numpy.typing import NDArray

from nptot_core.arrays import Booleans, Integers
from nptot_core.jit import inner_kernel, kernel

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


@inner_kernel
def _mixed(key: np.uint64, word: int) -> np.uint64:
    return (key ^ (key >> np.uint64(32)) ^ np.uint64(word + 1)) * _GOLDEN


@kernel
def context_keys(ids: Integers, offsets: Integers, stopped: Booleans, reach: int) -> NDArray[np.uint64]:
    """A hash of each token that is not `stopped`, with the words within `reach` of it in its document."""
    keys, n_keys = np.empty(len(ids) + 1, np.uint64), 0
    for document in range(len(offsets) - 1):
        first, last = offsets[document], offsets[document + 1] - 1
        for place in range(first, last + 1):
            key = np.uint64(0)
            for near in range(place - reach, place + reach + 1):
                key = _mixed(key, ids[min(max(near, first), last)])
            keys[n_keys] = key
            n_keys += not stopped[place]
    return keys[:n_keys]


@kernel
def span_keys(ids: Integers, bounds: Integers) -> NDArray[np.uint64]:
    """A hash of the words between each two bounds."""
    keys = np.empty(len(bounds) - 1, np.uint64)
    for span in range(len(keys)):
        key = np.uint64(0)
        for place in range(bounds[span], bounds[span + 1]):
            key = _mixed(key, ids[place])
        keys[span] = key
    return keys


@kernel
def count_where(ids: Integers, chosen: Booleans, size: int) -> NDArray[np.int64]:
    """`np.bincount(ids[chosen], minlength=size)`, without its copies."""
    counts = np.zeros(size, np.int64)
    for place in range(len(ids)):
        counts[ids[place]] += chosen[place]
    return counts


@kernel
def group_keys(keys: NDArray[np.uint64]) -> tuple[Integers, Integers, Integers]:
    """`tokens.grouped`, by a hash table with linear probing."""
    bits = 2
    while 1 << bits < 1.5 * len(keys):
        bits += 1
    slots, shift = np.zeros(1 << bits, np.int32), np.uint64(64 - bits)
    groups, firsts = np.empty(len(keys), np.int64), np.empty(len(keys), np.int64)
    sizes = np.empty(len(keys), np.int64)
    n_groups = 0
    for place in range(len(keys)):
        slot = np.int64((keys[place] * _GOLDEN) >> shift)
        while slots[slot] and keys[firsts[slots[slot] - 1]] != keys[place]:
            slot = (slot + 1) & (len(slots) - 1)
        if not slots[slot]:
            firsts[n_groups], sizes[n_groups] = place, 0
            n_groups += 1
            slots[slot] = n_groups
        groups[place] = slots[slot] - 1
        sizes[groups[place]] += 1
    return groups, firsts[:n_groups], sizes[:n_groups]
