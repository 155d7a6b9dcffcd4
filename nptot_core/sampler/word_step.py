"""The word step: draw the topics of one task's tokens.

    p(z = k) ~ (n_dk + pseudo_dk + prior[t_d, k]) * tilt[t_d, k] * (n_wk + eta) / (n_k + V eta)

Counts leave out the token itself. `n_wk` is read-only here, and `n_k` follows only the token's own document;
`rounds` applies the changes.
"""

import math
from typing import NamedTuple

import numpy as np

from nptot_core.arrays import Floats, Integers
from nptot_core.jit import inner_kernel
from nptot_core.sampler.draws import aligned_zeros, uniform
from nptot_core.sampler.layout import ABREAST, Layout
from nptot_core.sampler.pseudo_counts import PseudoCounts
from nptot_core.sampler.vector_draw import AT_ONCE, LANES, accumulate, locate, onwards, prefetch

MOST_DENSE_TOPICS = 448  # beyond this the sparse step is the faster

_ONE = np.float32(1)
_index = np.uint64  # an unsigned index spares Numba's check for a negative one

# A thread keeps a desk for each document in hand, all in one array, so that one register addresses them.
_ROW = MOST_DENSE_TOPICS + LANES
_WEIGHT = 0  # all of p(z = k) but (n_wk + eta)
_N_DK = _ROW  # with the pseudo-counts
_OTHERS = 2 * _ROW  # n_k + V eta, less that
_SUMS = 3 * _ROW
_DESK = 4 * _ROW + LANES

# Rows of `Scratch.integers` and `Scratch.floats`, which have a value for each document in hand.
_WORD, _NEXT_WORD, _OLD, _BIN, _MOVER, _NEW = range(0, 6 * ABREAST, ABREAST)
_OLD_WEIGHT, _STAYING, _FRACTION, _ELSEWHERE, _POINT = range(0, 5 * ABREAST, ABREAST)


class Terms(NamedTuple):
    """What the word step holds fixed. Rows are padded to W topics, with a prior of zero in the padding."""

    prior: Floats  # (bins, W) float32
    tilt: Floats  # (bins, W) float32, or one row of ones
    eta: np.float32
    eta_sum: float
    n_topics: int
    pseudo: PseudoCounts


class Scratch(NamedTuple):
    """One thread's working space."""

    desks: Floats
    size: Floats  # (W,) n_k + V eta when the round began
    inverse_size: Floats
    integers: Integers
    floats: Floats


def new_scratch(width: int) -> Scratch:
    desks, size, inverse_size = (aligned_zeros((n,), np.float32) for n in (ABREAST * _DESK, width, width))
    in_hand = (aligned_zeros((6 * ABREAST,), kind) for kind in (np.uint32, np.float32))
    return Scratch(desks, size, inverse_size, *in_hand)


@inner_kernel
def packed_change(word: int, old: int, new: np.uint64) -> np.uint64:
    return _index(word) << _index(32) | _index(old) << _index(16) | _index(new)


@inner_kernel
def draw_task(
    layout: Layout,
    terms: Terms,
    z: Integers,
    n_wk: Integers,
    scratch: Scratch,
    task: int,
    random: np.uint64,
    changes: Integers,
) -> tuple[int, float]:
    """Update `z`, and list each change with `packed_change`.

    Returns the number of changes and the sum of the draws' log normalisers. Most tokens keep their topic,
    which the total weight of the others is enough to decide; only the rest search for a new one. Each stage
    runs over all the documents in hand, so that none waits for its own result from the stage before.
    """
    desks, integers, floats = scratch.desks, scratch.integers, scratch.floats
    eta, width = terms.eta, n_wk.shape[1]
    n_changes, log_likelihood, likelihood = 0, 0.0, 1.0
    end = layout.task_offsets[task + 1]
    for first in range(layout.task_offsets[task], end, ABREAST):
        n_active, position, starts = min(ABREAST, end - first), 0, onwards(layout.offsets, first)
        _open_documents(layout, terms, z, scratch, first, n_active)
        following = starts[n_active]
        while n_active:
            # The processor cannot foresee eight streams, so the next documents are fetched meanwhile.
            prefetch(layout.words, following + ABREAST * position)
            prefetch(z, following + ABREAST * position)
            for g in range(n_active):
                i = _index(starts[g] + position)
                w, old = layout.words[i], z[i]
                integers[_WORD + g], integers[_NEXT_WORD + g] = w, layout.words[i + _index(1)]
                integers[_OLD + g] = old
                at = _index(g * _DESK + old)
                weight = _weight(terms, scratch, g, old, desks[at + _index(_N_DK)] - _ONE)
                floats[_STAYING + g] = weight * (np.float32(n_wk[w, old]) - _ONE + eta)
                floats[_OLD_WEIGHT + g], desks[at + _index(_WEIGHT)] = desks[at + _index(_WEIGHT)], 0
                random, floats[_FRACTION + g] = uniform(random)
            for g in range(0, n_active, AT_ONCE):
                words, next_words = onwards(integers, _WORD + g), onwards(integers, _NEXT_WORD + g)
                weights, sums = onwards(desks, g * _DESK + _WEIGHT), onwards(desks, g * _DESK + _SUMS)
                totals = onwards(floats, _ELSEWHERE + g)
                accumulate(weights, _DESK, n_wk, eta, words, next_words, width // LANES, sums, _DESK, totals)

            n_movers = 0
            for g in range(n_active):
                total = floats[_ELSEWHERE + g] + floats[_STAYING + g]
                point = floats[_POINT + g] = floats[_FRACTION + g] * total
                integers[_index(_MOVER + n_movers)] = g
                n_movers += point < floats[_ELSEWHERE + g]
                desks[_index(g * _DESK + _WEIGHT + integers[_OLD + g])] = floats[_OLD_WEIGHT + g]
                likelihood *= total
            for j in range(n_movers):
                mover = integers[_MOVER + j]
                sums = onwards(desks, mover * _DESK + _SUMS)
                integers[_NEW + j] = locate(sums, width // LANES, floats[_index(_POINT + mover)])
            for j in range(n_movers):
                mover, new = integers[_MOVER + j], integers[_NEW + j]
                w, old = integers[_index(_WORD + mover)], integers[_index(_OLD + mover)]
                if new < terms.n_topics:
                    _add_token(terms, scratch, mover, old, -_ONE)
                    _add_token(terms, scratch, mover, new, _ONE)
                    z[_index(starts[mover] + position)] = new
                    changes[_index(n_changes)] = packed_change(w, old, new)
                    n_changes += 1

            if not 1e-100 < likelihood < 1e100:
                log_likelihood, likelihood = log_likelihood + math.log(likelihood), 1.0
            position += 1
            while n_active and starts[_index(n_active - 1)] + position == starts[_index(n_active)]:
                n_active -= 1
    return n_changes, log_likelihood + math.log(likelihood)


@inner_kernel
def _open_documents(
    layout: Layout, terms: Terms, z: Integers, scratch: Scratch, first: int, count: int
) -> None:
    desks, pseudo, width = scratch.desks, terms.pseudo, terms.prior.shape[1]
    for g in range(count):
        n_dk, d = onwards(desks, g * _DESK + _N_DK), _index(first + g)
        for k in range(width):
            n_dk[k] = 0
        for i in range(layout.offsets[d], layout.offsets[d + _index(1)]):
            n_dk[z[_index(i)]] += _ONE
        for j in range(pseudo.offsets[d], pseudo.offsets[d + _index(1)]):
            n_dk[pseudo.topics[_index(j)]] += pseudo.counts[_index(j)]
    for g in range(count):
        desk, t = onwards(desks, g * _DESK), layout.bins[_index(first + g)]
        scratch.integers[_BIN + g] = t
        prior, tilt = terms.prior[t], terms.tilt[min(t, len(terms.tilt) - 1)]
        for k in range(width):
            desk[_WEIGHT + k] = (desk[_N_DK + k] + prior[k]) * tilt[k] * scratch.inverse_size[k]
            desk[_OTHERS + k] = scratch.size[k] - desk[_N_DK + k]


@inner_kernel
def _weight(terms: Terms, scratch: Scratch, g: int, k: int, n_dk: np.float32) -> np.float32:
    """The weight of topic k in document g, if the document had `n_dk` tokens of it."""
    t, others = scratch.integers[_index(_BIN + g)], scratch.desks[_index(g * _DESK + _OTHERS + k)]
    weight: np.float32 = (n_dk + terms.prior[t, k]) / (n_dk + others)
    return weight * terms.tilt[t, k] if len(terms.tilt) > 1 else weight


@inner_kernel
def _add_token(terms: Terms, scratch: Scratch, g: int, k: int, step: np.float32) -> None:
    desks, at = scratch.desks, _index(g * _DESK + k)
    n_dk = desks[at + _index(_N_DK)] = desks[at + _index(_N_DK)] + step
    desks[at + _index(_WEIGHT)] = _weight(terms, scratch, g, k, n_dk)
