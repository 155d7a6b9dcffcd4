"""Whether a set of tokens is better explained by one topic or by two.

The evidence for two is log p(words, sides | two topics) - log p(words | one topic) plus the entropy of the
sides: the log Metropolis-Hastings ratio of Jain and Neal's split (2004), with the proposal's expected value.
"""

import math

import numpy as np

from nptot_core.arrays import Floats, Integers
from nptot_core.jit import inner_kernel, kernel
from nptot_core.sampler.draws import stream, uniform
from nptot_core.sampler.layout import Layout
from nptot_core.sampler.threads import in_parallel
from nptot_core.sampler.word_step import Terms

_DOCUMENT_SCANS, _TOKEN_SCANS = 5, 4


def weigh_groups(
    layout: Layout,
    z: Integers,
    terms: Terms,
    group_of: Integers,
    side_of: Integers | None,
    alphas: Floats,
    key: int,
    threads: int,
) -> tuple[Floats, Integers, Integers]:
    """Weigh each group of topics. `group_of` gives each topic's group, or -1; `alphas` each group's prior.

    `side_of` gives each topic's side of its group; without it, a division of each group is searched for.
    Returns the evidence for two topics, and the sides of all groups' tokens with each group's offset there.
    """
    searching = side_of is None
    offsets, marked, sides = _group_tokens(
        layout, z, group_of, group_of * 0 if side_of is None else side_of, len(alphas)
    )
    evidence = np.zeros(len(alphas))
    # Threads share one iterator, largest group first; taking its next item is atomic.
    waiting = iter(np.argsort(-np.diff(offsets)).tolist())

    def work(_: int) -> None:
        n_ws = np.zeros((len(terms.eta), 2), np.float32)
        for group in waiting:
            part = slice(offsets[group], offsets[group + 1])
            evidence[group] = _weigh(
                marked[part],
                sides[part],
                n_ws,
                terms.eta,
                terms.eta_sum,
                alphas[group],
                searching,
                key + group,
            )

    in_parallel(threads, work)
    return evidence, sides, offsets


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
    eta: Floats,
    eta_sum: float,
    alpha: float,
    searching: bool,
    key: int,
) -> float:
    """`n_ws`, the count of each word on each side, is zero before and after."""
    words, starts = np.empty(len(marked), np.uint32), np.empty(len(marked) + 1, np.int64)
    n_documents = 0
    for i in range(len(marked)):
        words[i], starts[n_documents] = marked[i] >> 1, i
        n_documents += marked[i] & 1
    starts[n_documents] = len(marked)
    starts = starts[: n_documents + 1]

    random, size = stream(key, 0), np.zeros(2)
    size[0] = size[1] = eta_sum
    for d in range(n_documents):
        random, fraction = uniform(random)
        for i in range(starts[d], starts[d + 1]):
            sides[i] = fraction < 0.5 if searching else sides[i]
            n_ws[words[i], sides[i]] += 1
            size[sides[i]] += 1

    for _ in range(_DOCUMENT_SCANS if searching else 0):
        random = _scan_documents(words, starts, sides, n_ws, size, eta, random)
    entropy = second = 0.0
    for scan in range(_TOKEN_SCANS):
        second = (size[1] - eta_sum + 1) / (len(words) + 2)
        alphas = alpha * (1 - second), alpha * second
        random, entropy = _scan_tokens(
            words, starts, sides, n_ws, size, eta, alphas, random, scan == _TOKEN_SCANS - 1
        )
    log_ratio = _unwind(
        words, starts, sides, n_ws, size, eta, eta_sum, (alpha * (1 - second), alpha * second)
    )
    return log_ratio + entropy - math.log(1 + n_documents)


@inner_kernel
def _scan_documents(
    words: Integers,
    starts: Integers,
    sides: Integers,
    n_ws: Floats,
    size: Floats,
    eta: Floats,
    random: np.uint64,
) -> np.uint64:
    """Move all of a document's tokens at once, which finds a division far sooner than single tokens do."""
    for d in range(len(starts) - 1):
        tokens, side = words[starts[d] : starts[d + 1]], sides[starts[d]]
        for w in tokens:
            n_ws[w, side] -= 1
        size[side] -= len(tokens)
        odds, ratio = 1.0, size[0] / size[1]
        for w in tokens:
            odds = min(max(odds * (ratio * (n_ws[w, 1] + eta[w]) / (n_ws[w, 0] + eta[w])), 1e-200), 1e200)
        random, fraction = uniform(random)
        side = np.uint8(fraction * (1 + odds) < odds)
        for i in range(len(tokens)):
            n_ws[tokens[i], side] += 1
            sides[np.uint64(starts[d] + i)] = side
        size[side] += len(tokens)
    return random


@inner_kernel
def _scan_tokens(
    words: Integers,
    starts: Integers,
    sides: Integers,
    n_ws: Floats,
    size: Floats,
    eta: Floats,
    alphas: tuple[float, float],
    random: np.uint64,
    measuring: bool,
) -> tuple[np.uint64, float]:
    """A Gibbs scan restricted to the two sides. When measuring, adds up the entropies of its draws."""
    entropy = 0.0
    for d in range(len(starts) - 1):
        tokens, their_sides = words[starts[d] : starts[d + 1]], sides[starts[d] : starts[d + 1]]
        at_start = 0
        for side in their_sides:
            at_start += side
        n_second, others = at_start, len(tokens) - 1
        for i, w in enumerate(tokens):
            old = np.int64(their_sides[i])
            n_second -= old
            n_first_w, n_second_w = n_ws[w, 0] - (1 - old), n_ws[w, 1] - old
            first = (others - n_second + alphas[0]) * ((n_first_w + eta[w]) * (size[1] - old))
            second = (n_second + alphas[1]) * ((n_second_w + eta[w]) * (size[0] - (1 - old)))
            random, fraction = uniform(random)
            new = np.int64(fraction * (first + second) < second)
            n_ws[w, 0], n_ws[w, 1], their_sides[i] = n_first_w + (1 - new), n_second_w + new, new
            n_second += new
            if measuring:
                chance = second / (first + second)
                entropy -= chance * math.log(chance + 1e-300) + (1 - chance) * math.log(1 - chance + 1e-300)
        size[0] -= n_second - at_start
        size[1] += n_second - at_start
    return random, entropy


@inner_kernel
def _unwind(
    words: Integers,
    starts: Integers,
    sides: Integers,
    n_ws: Floats,
    size: Floats,
    eta: Floats,
    eta_sum: float,
    alphas: tuple[float, float],
) -> float:
    """Take the tokens away one by one, multiplying up their probabilities under two topics over one."""
    log_ratio, ratio = 0.0, 1.0
    for d in range(len(starts) - 1):
        n_second = 0
        for seen in range(starts[d + 1] - starts[d]):
            w, side = words[starts[d] + seen], sides[starts[d] + seen]
            n_ws[w, side] -= 1
            size[side] -= 1
            in_document = n_second + alphas[1] if side else seen - n_second + alphas[0]
            two = in_document * (n_ws[w, side] + eta[w]) * (size[0] + size[1] - eta_sum)
            one = (seen + alphas[0] + alphas[1]) * (n_ws[w, 0] + n_ws[w, 1] + eta[w]) * size[side]
            ratio *= two / one
            n_second += side
            if not 1e-200 < ratio < 1e200:
                log_ratio, ratio = log_ratio + math.log(ratio), 1.0
    return log_ratio + math.log(ratio)
