"""Whether a set of tokens is better explained by one topic or by two.

Each document in turn is left out, scored under the two topics and the one that the other documents give, and
put back with new sides. A division that fits only the documents it was made from therefore gains nothing.
A document mixes the two topics in one of a few proportions, whose frequencies are learned along the way.
"""

import math
from typing import NamedTuple

import numpy as np

from nptot_core.arrays import Floats, Integers
from nptot_core.jit import inner_kernel, kernel
from nptot_core.sampler.draws import stream, uniform
from nptot_core.sampler.layout import Layout
from nptot_core.sampler.threads import in_parallel
from nptot_core.sampler.word_step import Terms

_SEARCHING_SCANS = 10
# Two copies of a topic drift into sharing out its rare words. A larger word prior for a few scans melts that.
_WARM_SCANS, _WARMTH = 4, 2.0
_MIXES = np.array([0.001, 0.08, 0.23, 0.41, 0.59, 0.77, 0.92, 0.999])


class Weighing(NamedTuple):
    gains: Floats  # (G,) nats by which two topics predict each group's documents better than one
    n_words: Integers  # (G,) distinct words that occur more than once
    sizes: Integers  # (G, 2) tokens on each side
    sides: Integers  # of all groups' tokens, in order
    offsets: Integers  # (G + 1,) into `sides`


def weigh_groups(
    layout: Layout,
    z: Integers,
    terms: Terms,
    group_of: Integers,
    side_of: Integers | None,
    key: int,
    threads: int,
) -> Weighing:
    """Weigh each group of topics. `group_of` gives each topic's group, or -1.

    `side_of` gives each topic's side of its group; without it, a division of each group is searched for.
    """
    searching, n_groups = side_of is None, int(group_of.max()) + 1
    offsets, marked, sides = _group_tokens(
        layout, z, group_of, group_of * 0 if side_of is None else side_of, n_groups
    )
    gains, seconds = np.zeros(n_groups), np.zeros(n_groups, np.int64)
    n_words = np.zeros(n_groups, np.int64)
    # Threads share one iterator, largest group first; taking its next item is atomic.
    waiting = iter(np.argsort(-np.diff(offsets)).tolist())

    def work(_: int) -> None:
        n_ws = np.zeros((round(terms.eta_sum / terms.eta), 2), np.float32)
        for group in waiting:
            part = slice(offsets[group], offsets[group + 1])
            gains[group], n_words[group] = _weigh(
                marked[part], sides[part], n_ws, terms.eta, terms.eta_sum, searching, key + group
            )
            seconds[group] = np.count_nonzero(sides[part])

    in_parallel(threads, work)
    return Weighing(gains, n_words, np.column_stack([np.diff(offsets) - seconds, seconds]), sides, offsets)


@kernel
def _group_tokens(
    layout: Layout, z: Integers, group_of: Integers, side_of: Integers, n_groups: int
) -> tuple[Integers, Integers, Integers]:
    """Each group's tokens in order, as twice the word, plus one where a document begins."""
    offsets = np.zeros(n_groups + 2, np.int64)
    for k in z:
        offsets[group_of[k] + 1] += 1
    offsets[0] = 0
    cursors = np.zeros(n_groups + 1, np.int64)
    for group in range(n_groups):
        cursors[group + 1] = cursors[group] + offsets[group + 1]
    offsets = cursors.copy()
    marked, sides = np.empty(offsets[-1], np.uint32), np.empty(offsets[-1], np.uint8)
    last_document = np.full(n_groups, -1)
    for d in range(len(layout.bins)):
        for i in range(layout.offsets[d], layout.offsets[d + 1]):
            group = group_of[z[i]]
            if group >= 0:
                marked[cursors[group]] = 2 * layout.words[i] + (last_document[group] != d)
                sides[cursors[group]] = side_of[z[i]]
                cursors[group] += 1
                last_document[group] = d
    return offsets, marked, sides


@kernel
def move_second_sides(
    z: Integers, group_of: Integers, offsets: Integers, sides: Integers, targets: Integers
) -> None:
    """Give the tokens on each group's second side the group's target topic, where it has one."""
    cursors = offsets.copy()
    for i in range(len(z)):
        group = group_of[z[i]]
        if group >= 0 and targets[group] >= 0:
            z[i] = targets[group] if sides[cursors[group]] else z[i]
            cursors[group] += 1


@kernel
def _weigh(
    marked: Integers,
    sides: Integers,
    n_ws: Floats,
    eta: np.float32,
    eta_sum: float,
    searching: bool,
    key: int,
) -> tuple[float, int]:
    """`n_ws`, the count of each word on each side, is zero before and after."""
    words, starts = np.empty(len(marked), np.uint32), np.empty(len(marked) + 1, np.int64)
    random, size, side = stream(key, 0), np.zeros(2), 0
    n_documents = n_seen = 0
    for i in range(len(marked)):
        words[i], starts[n_documents] = marked[i] >> 1, i
        if marked[i] & 1:
            random, fraction = uniform(random)
            n_documents, side = n_documents + 1, 1 if fraction < 0.5 else 0
        sides[i] = side if searching else sides[i]
        n_seen += n_ws[words[i], 0] + n_ws[words[i], 1] == 0
        n_ws[words[i], sides[i]] += 1
        size[sides[i]] += 1
    starts[n_documents] = len(marked)

    gain, n_mixes = 0.0, len(_MIXES)
    chosen, mix_prior, likelihood = np.zeros(n_mixes), np.zeros(n_mixes), np.zeros(n_mixes)
    for m in range(n_mixes):
        chosen[m] = 1 if m in (0, n_mixes - 1) else 0.05
    cold_sum = eta_sum
    for scan in range(_SEARCHING_SCANS if searching else _WARM_SCANS + 2):
        warmth = np.float32(0.0 if searching or scan >= _WARM_SCANS else _WARMTH)
        smoothing = eta + warmth
        eta_sum = cold_sum + np.float64(warmth) * n_seen
        gain, total = 0.0, chosen.sum()
        for m in range(n_mixes):
            mix_prior[m], chosen[m] = chosen[m] / total, 0.01
        for d in range(n_documents):
            tokens, their_sides = words[starts[d] : starts[d + 1]], sides[starts[d] : starts[d + 1]]
            for i, w in enumerate(tokens):
                n_ws[w, their_sides[i]] -= 1
                size[their_sides[i]] -= 1
            scales = 1 / (size[0] + eta_sum), 1 / (size[1] + eta_sum), size[0] + size[1] + eta_sum
            for m in range(n_mixes):
                likelihood[m] = mix_prior[m]
            for i, w in enumerate(tokens):
                as_one = scales[2] / (n_ws[w, 0] + n_ws[w, 1] + smoothing)
                first, second = (
                    (n_ws[w, 0] + smoothing) * scales[0] * as_one,
                    (n_ws[w, 1] + smoothing) * scales[1] * as_one,
                )
                for m in range(n_mixes):
                    likelihood[m] *= first + _MIXES[m] * (second - first)
                if i % 16 == 15:
                    gain += _normalise(likelihood)
            gain += _normalise(likelihood)
            random, fraction = uniform(random)
            mix, passed = 0, 0.0
            for m in range(n_mixes - 1):
                passed += likelihood[m]
                mix += passed <= fraction
            chosen[mix] += 1
            odds = (1 - _MIXES[mix]) * scales[0], _MIXES[mix] * scales[1]
            for i, w in enumerate(tokens):
                first, second = (
                    (n_ws[w, 0] + smoothing) * odds[0],
                    (n_ws[w, 1] + smoothing) * odds[1],
                )
                random, fraction = uniform(random)
                their_sides[i] = fraction * (first + second) < second
            for i, w in enumerate(tokens):
                n_ws[w, their_sides[i]] += 1
                size[their_sides[i]] += 1
    n_distinct = 0
    for w in words:
        n_distinct += n_ws[w, 0] + n_ws[w, 1] > 1
        n_ws[w, 0] = n_ws[w, 1] = 0
    return gain, n_distinct


@inner_kernel
def _normalise(values: Floats) -> float:
    """Scale to a sum of one, and return the logarithm of the former sum."""
    total = 0.0
    for m in range(len(_MIXES)):
        total += values[m]
    for m in range(len(_MIXES)):
        values[m] *= 1 / total
    return math.log(total)
