"""The word step for many topics. It draws from the same distribution, at a cost that does not grow with them.

The few topics that a document holds, by tokens or pseudo-counts, are weighed one by one. The others are below
`bound * (n_wk + eta)`, so a topic is proposed from the word's counts, and kept with the ratio of its weight
to that. A proposal that is not kept starts the draw again, which makes it exact.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from nptot_core.arrays import Floats, Integers
from nptot_core.jit import inner_kernel, kernel
from nptot_core.sampler.draws import uniform
from nptot_core.sampler.layout import Layout
from nptot_core.sampler.vector_draw import LANES, prefetch
from nptot_core.sampler.word_step import Scratch, Terms, packed_change

GROUP = LANES  # topics whose counts of a word are also kept as one sum

_LOOK_AHEAD = 6  # tokens; across the end of a document too
_ONE = np.float32(1)
_index = np.uint64


class Envelope(NamedTuple):
    """What proposals are drawn from. It has no words when the dense step is in use."""

    group_counts: Integers  # (V, groups) uint32
    word_counts: Integers  # (V,)
    bounds: Floats  # (bins,) the most that prior * tilt / size is at `sizes`
    sizes: Floats  # (W,)


class Hand(NamedTuple):
    """The topics of the document in hand, in no order."""

    places: Integers  # (W,) each topic's place in the rest, or -1
    topics: Integers
    n_dk: Floats  # with the pseudo-counts
    others: Floats  # n_k + V eta, less that
    weights: Floats  # all of p(z = k) but (n_wk + eta)
    running: Floats


def new_envelope(n_wk: Integers, n_k: Integers, terms: Terms, in_use: bool) -> Envelope:
    sizes, n_rows = (n_k + terms.eta_sum).astype(np.float32), None if in_use else 0
    group_counts = _sum_groups(n_wk[:n_rows])
    bounds = (terms.prior[:n_rows] * (terms.tilt[:n_rows] / sizes)).max(axis=1)
    return Envelope(group_counts, group_counts.sum(axis=1, dtype=np.uint32), bounds, sizes)


@kernel
def _sum_groups(n_wk: Integers) -> Integers:
    sums = np.zeros((len(n_wk), n_wk.shape[1] // GROUP), np.uint32)
    for w in range(len(n_wk)):
        for group in range(sums.shape[1]):
            counts, total = n_wk[w, group * GROUP :], np.uint32(0)
            for k in range(GROUP):
                total = np.uint32(total + counts[k])
            sums[w, group] = total
    return sums


def new_hand(width: int) -> Hand:
    return Hand(np.full(width, -1, np.int32), np.zeros(width, np.uint32), *np.zeros((4, width), np.float32))


@inner_kernel
def draw_task_sparsely(
    layout: Layout,
    terms: Terms,
    z: Integers,
    n_wk: Integers,
    envelope: Envelope,
    scratch: Scratch,
    hand: Hand,
    task: int,
    random: np.uint64,
    changes: Integers,
) -> tuple[int, float]:
    """As `word_step.draw_task`. The normalisers are estimated from the proposals that each draw took."""
    words, eta, width = layout.words, terms.eta, n_wk.shape[1]
    n_changes, log_likelihood, likelihood = 0, 0.0, 1.0
    shrinkage = _ONE
    for k in range(width):
        shrinkage = max(shrinkage, envelope.sizes[k] * scratch.inverse_size[k])

    for d in range(layout.task_offsets[task], layout.task_offsets[task + 1]):
        t, n_held = layout.bins[d], 0
        prior, tilt = terms.prior[t], terms.tilt[min(t, len(terms.tilt) - 1)]
        bound = envelope.bounds[t] * shrinkage
        for k in z[layout.offsets[d] : layout.offsets[d + 1]]:
            n_held = _take_up(hand, n_held, k, scratch.size)
            hand.others[_index(hand.places[k])] -= _ONE
            _add_token(hand, _index(hand.places[k]), _ONE, prior, tilt)
        for j in range(terms.pseudo.offsets[d], terms.pseudo.offsets[d + 1]):
            k, count = terms.pseudo.topics[j], terms.pseudo.counts[j]
            n_held = _take_up(hand, n_held, k, scratch.size)
            hand.others[_index(hand.places[k])] -= count
            _add_token(hand, _index(hand.places[k]), count, prior, tilt)

        for i in range(layout.offsets[d], layout.offsets[d + 1]):
            w, following, old = words[_index(i)], words[_index(i + 1)], z[_index(i)]
            ahead = _index(min(i + _LOOK_AHEAD, len(z) - 1))
            prefetch(n_wk, words[ahead] * width + z[ahead])
            prefetch(envelope.word_counts, words[ahead])
            own_place, own = _index(hand.places[old]), np.float32(n_wk[w, old])
            own_weight = hand.weights[own_place]
            staying = _weight(hand, own_place, -_ONE, prior, tilt) * (own - _ONE + eta)
            held_mass = np.float32(0)
            hand.weights[own_place] = 0
            for j in range(n_held):
                held_mass += hand.weights[j] * (np.float32(n_wk[w, hand.topics[j]]) + eta)
                hand.running[j] = held_mass
                prefetch(n_wk, following * width + hand.topics[j])
            hand.weights[own_place] = own_weight

            held_mass += staying
            total = held_mass + bound * (
                np.float32(envelope.word_counts[w]) + eta * np.float32(terms.n_topics)
            )
            new, n_tries = np.int64(-1), 0
            while new < 0:
                n_tries += 1
                random, fraction = uniform(random)
                point = fraction * total
                if point < staying:
                    new = np.int64(old)
                elif point < held_mass:
                    place = 0
                    for j in range(n_held - 1):
                        place += hand.running[j] <= point - staying
                    new = hand.topics[_index(place)]
                else:
                    random, topic = _propose(
                        n_wk[w], envelope.group_counts[w], envelope.word_counts[w], terms, random
                    )
                    random, fraction = uniform(random)
                    is_kept = fraction * bound < prior[topic] * tilt[topic] * scratch.inverse_size[topic]
                    new = np.int64(topic) if is_kept and hand.places[topic] < 0 else np.int64(-1)

            # The tries are geometric, and their harmonic number is unbiased for log(total / normaliser).
            for earlier in range(1, n_tries):
                log_likelihood -= 1 / earlier
            likelihood *= total
            if not 1e-100 < likelihood < 1e100:
                log_likelihood, likelihood = log_likelihood + math.log(likelihood), 1.0

            if new != old:
                _add_token(hand, own_place, -_ONE, prior, tilt)
                if hand.n_dk[own_place] == 0 and hand.others[own_place] == scratch.size[old]:
                    n_held = _put_down(hand, n_held, own_place)
                n_held = _take_up(hand, n_held, _index(new), scratch.size)
                _add_token(hand, _index(hand.places[_index(new)]), _ONE, prior, tilt)
                z[_index(i)], changes[_index(n_changes)] = new, packed_change(w, old, _index(new))
                n_changes += 1
        for k in hand.topics[:n_held]:
            hand.places[k] = -1
    return n_changes, log_likelihood + math.log(likelihood)


@inner_kernel
def _take_up(hand: Hand, n_held: int, k: Any, sizes: Floats) -> int:
    """Make sure that topic k is in hand. Returns the number in hand."""
    if hand.places[k] >= 0:
        return n_held
    place = _index(n_held)
    hand.places[k], hand.topics[place], hand.n_dk[place], hand.others[place] = n_held, k, 0, sizes[k]
    return n_held + 1


@inner_kernel
def _put_down(hand: Hand, n_held: int, place: np.uint64) -> int:
    """Fill the place with the last topic in hand. Returns the number in hand."""
    last, k = _index(n_held - 1), hand.topics[place]
    hand.topics[place], hand.weights[place] = hand.topics[last], hand.weights[last]
    hand.n_dk[place], hand.others[place] = hand.n_dk[last], hand.others[last]
    hand.places[hand.topics[place]], hand.places[k] = place, -1
    return n_held - 1


@inner_kernel
def _weight(hand: Hand, place: np.uint64, step: np.float32, prior: Floats, tilt: Floats) -> np.float32:
    """The weight of a topic in hand, if the document had `step` more tokens of it."""
    k, n_dk = hand.topics[place], hand.n_dk[place] + step
    weight: np.float32 = (n_dk + prior[k]) * tilt[k] / (n_dk + hand.others[place])
    return weight


@inner_kernel
def _add_token(hand: Hand, place: np.uint64, step: np.float32, prior: Floats, tilt: Floats) -> None:
    hand.weights[place] = _weight(hand, place, step, prior, tilt)
    hand.n_dk[place] += step


@inner_kernel
def _propose(
    counts: Integers, group_counts: Integers, word_count: int, terms: Terms, random: np.uint64
) -> tuple[np.uint64, np.uint64]:
    """A topic with a chance in proportion to `counts + eta`."""
    random, fraction = uniform(random)
    point = np.float64(fraction) * (word_count + np.float64(terms.eta) * terms.n_topics)
    if point >= word_count:
        random, fraction = uniform(random)
        return random, _index(np.float64(fraction) * terms.n_topics)
    left, group = np.int64(point), 0
    while left >= group_counts[_index(group)]:
        left -= group_counts[_index(group)]
        group += 1
    k = group * GROUP
    while left >= counts[_index(k)]:
        left -= counts[_index(k)]
        k += 1
    return random, _index(k)
