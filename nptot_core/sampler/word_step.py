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
from nptot_core.sampler.vector_draw import (
    AT_ONCE,
    LANES,
    SUMS_HEADER,
    SUMS_TOTAL,
    accumulate,
    locate,
    onwards,
    prefetch,
)

MOST_DENSE_TOPICS = 320  # beyond this the sparse step is the faster

_ONE = np.float32(1)
_index = np.uint64  # an unsigned index spares Numba's check for a negative one

# A thread keeps a desk for each document in hand, all in one array, so that one register addresses them.
_ROW = MOST_DENSE_TOPICS + SUMS_HEADER + LANES
_WEIGHT = 0  # all of p(z = k) but (n_wk + eta)
_N_DK = _ROW  # with the pseudo-counts
_OTHERS = 2 * _ROW  # n_k + V eta, less that
_SUMS = 3 * _ROW
_DESK = 4 * _ROW


class Terms(NamedTuple):
    """What the word step holds fixed. Rows are padded to W topics, with a prior of zero in the padding."""

    prior: Floats  # (bins, W) float32
    tilt: Floats  # (bins, W) float32, or one row of ones
    eta: np.float32
    eta_sum: float
    n_topics: int
    pseudo: PseudoCounts


class Scratch(NamedTuple):
    """One thread's working space. The last six have a value for each document in hand."""

    desks: Floats
    size: Floats  # (W,) n_k + V eta when the round began
    inverse_size: Floats
    words: Integers
    next_words: Integers
    old_topics: Integers
    old_weights: Floats
    fractions: Floats
    drawn: Integers


def new_scratch(width: int) -> Scratch:
    sizes: list[tuple[int, type]] = [(ABREAST * _DESK, np.float32), (width, np.float32), (width, np.float32)]
    sizes += [
        (ABREAST, kind) for kind in (np.uint32, np.uint32, np.uint64, np.float32, np.float32, np.uint64)
    ]
    return Scratch(*(aligned_zeros((size,), kind) for size, kind in sizes))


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

    Returns the number of changes and the sum of the draws' log normalisers. Each stage runs over all the
    documents in hand, so that none waits for its own result from the stage before.
    """
    desks, eta, pseudo, n_blocks = scratch.desks, terms.eta, terms.pseudo, n_wk.shape[1] // LANES
    n_changes, log_likelihood, likelihood = 0, 0.0, 1.0
    end = layout.task_offsets[task + 1]
    for first in range(layout.task_offsets[task], end, ABREAST):
        n_active, position = min(ABREAST, end - first), 0
        starts, bins = layout.offsets[first:], layout.bins[first:]
        for g in range(n_active):
            _open_document(terms, scratch, g * _DESK, bins[g], z[starts[g] : starts[g + 1]])
            _add_pseudo_counts(terms, desks, g * _DESK, bins[g], first + g)

        following = starts[n_active]
        while n_active:
            # The processor cannot foresee eight streams, so the next documents are fetched meanwhile.
            prefetch(layout.words, following + ABREAST * position)
            prefetch(z, following + ABREAST * position)
            for g in range(n_active):
                i = _index(starts[g] + position)
                w, old = layout.words[i], z[i]
                scratch.words[g], scratch.next_words[g], scratch.old_topics[g] = (
                    w,
                    layout.words[i + _index(1)],
                    old,
                )
                weight = scratch.old_weights[g] = _add_token(terms, desks, g * _DESK, bins[g], old, -_ONE)
                # The row of n_wk still counts this token; the weight makes up for that.
                own = np.float32(n_wk[w, old])
                desks[_index(g * _DESK + _WEIGHT + old)] = weight * ((own - _ONE + eta) / (own + eta))
                random, scratch.fractions[g] = uniform(random)
            for g in range(0, n_active, AT_ONCE):
                words, next_words = onwards(scratch.words, g), onwards(scratch.next_words, g)
                weights, sums = onwards(desks, g * _DESK + _WEIGHT), onwards(desks, g * _DESK + _SUMS)
                accumulate(weights, _DESK, n_wk, eta, words, next_words, n_blocks, sums, _DESK)
            for g in range(0, n_active, AT_ONCE):
                sums = onwards(desks, g * _DESK + _SUMS)
                locate(sums, _DESK, n_blocks, onwards(scratch.fractions, g), onwards(scratch.drawn, g))
            for g in range(n_active):
                old, new = scratch.old_topics[g], scratch.drawn[g]
                new = new if new < _index(terms.n_topics) else old
                z[_index(starts[g] + position)] = new
                desks[_index(g * _DESK + _WEIGHT) + old] = scratch.old_weights[g]
                desks[_index(g * _DESK + _WEIGHT) + new] = _add_token(
                    terms, desks, g * _DESK, bins[g], new, _ONE
                )
                changes[_index(n_changes)] = packed_change(scratch.words[g], old, new)
                n_changes += new != old
                likelihood *= desks[_index(g * _DESK + _SUMS + SUMS_TOTAL)]

            if not 1e-100 < likelihood < 1e100:
                log_likelihood, likelihood = log_likelihood + math.log(likelihood), 1.0
            position += 1
            while n_active and starts[n_active - 1] + position == starts[n_active]:
                n_active -= 1
                for k in z[starts[n_active] : starts[n_active + 1]]:
                    desks[_index(n_active * _DESK + _N_DK + k)] = 0
                for k in pseudo.topics[
                    pseudo.offsets[first + n_active] : pseudo.offsets[first + n_active + 1]
                ]:
                    desks[_index(n_active * _DESK + _N_DK + k)] = 0
    return n_changes, log_likelihood + math.log(likelihood)


@inner_kernel
def _open_document(terms: Terms, scratch: Scratch, desk: int, t: int, topics: Integers) -> None:
    desks, size, inverse_size = scratch.desks, scratch.size, scratch.inverse_size
    prior, tilt = terms.prior[t], terms.tilt[min(t, len(terms.tilt) - 1)]
    for k in range(len(prior)):
        desks[_index(desk + _WEIGHT + k)] = prior[k] * tilt[k] * inverse_size[k]
        desks[_index(desk + _OTHERS + k)] = size[k]
    for k in topics:
        n_dk = desks[_index(desk + _N_DK + k)] = desks[_index(desk + _N_DK + k)] + _ONE
        desks[_index(desk + _OTHERS + k)] = size[k] - n_dk
        desks[_index(desk + _WEIGHT + k)] = (n_dk + prior[k]) * tilt[k] * inverse_size[k]


@inner_kernel
def _add_pseudo_counts(terms: Terms, desks: Floats, desk: int, t: int, d: int) -> None:
    pseudo = terms.pseudo
    for j in range(pseudo.offsets[d], pseudo.offsets[d + 1]):
        k, count = pseudo.topics[j], pseudo.counts[j]
        desks[_index(desk + _OTHERS + k)] -= count
        desks[_index(desk + _WEIGHT + k)] = _add_token(terms, desks, desk, t, k, count)


@inner_kernel
def _add_token(terms: Terms, desks: Floats, desk: int, t: int, k: int, step: np.float32) -> np.float32:
    """Change the document's count of topic k, and return the topic's new weight."""
    at = _index(desk) + _index(k)
    n_dk = desks[at + _index(_N_DK)] = desks[at + _index(_N_DK)] + step
    weight: np.float32 = (n_dk + terms.prior[t, k]) / (n_dk + desks[at + _index(_OTHERS)])
    return weight * terms.tilt[t, k] if len(terms.tilt) > 1 else weight
