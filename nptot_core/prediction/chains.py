"""A kernel that samples the topics of documents the fit never saw, with the topics held fixed.

A token of word w takes topic k with weight (counts[k] + prior[k]) * tilt[k] * word_topic[w, k]. The part
from `prior` is summed once a token, so a draw usually visits only the topics that the document uses.

Each document's random stream is seeded by its own words: its result does not depend on its batch.
"""

import math

import numpy as np

from nptot_core.arrays import Floats, Integers
from nptot_core.jit import inner_kernel, summing_kernel

_MULTIPLIER = np.uint64(6364136223846793005)
_INCREMENT = np.uint64(1442695040888963407)
_UNUSED_BITS = np.uint64(11)
_HALF_BITS = np.uint64(32)


@inner_kernel
def _redraw(
    weights: Floats,
    opening: float,
    old: int,
    prior: Floats,
    tilt: Floats,
    counts: Floats,
    used: Integers,
    masses: Floats,
    credit: Floats,
    uniform: float,
) -> tuple[int, float]:
    """Move one token from topic `old` (-1 if it has none). Gives its new topic and the total weight.

    `weights` is the token's row of word_topic, and `opening` its total weight from the prior. `used` lists
    the topics with counts, and its last entry is their number. `credit` gains the probability that
    `counts` gives to each topic.
    """
    n_used = used[-1]
    if old >= 0:
        counts[old] -= 1
        if counts[old] == 0:
            slot = 0
            while used[slot] != old:
                slot += 1
            n_used -= 1
            used[slot] = used[n_used]
    seated = 0.0
    for slot in range(n_used):
        k = np.uint32(used[slot])
        masses[slot] = counts[k] * tilt[k] * weights[k]
        seated += masses[slot]
    total = seated + opening
    scale = 1 / total
    for slot in range(n_used):
        credit[np.uint32(used[slot])] += masses[slot] * scale

    point = uniform * total
    if point < seated:
        slot = 0
        while slot < n_used - 1 and point >= masses[slot]:
            point -= masses[slot]
            slot += 1
        new = int(used[slot])
    else:
        point -= seated
        new = 0
        while new < len(prior) - 1 and point >= prior[new] * tilt[new] * weights[new]:
            point -= prior[new] * tilt[new] * weights[new]
            new += 1
    if counts[new] == 0:
        used[n_used] = new
        n_used += 1
    counts[new] += 1
    used[-1] = n_used
    return new, total


@summing_kernel
def gibbs(
    words: Integers,
    offsets: Integers,
    word_topic: Floats,
    priors: Floats,
    tilts: Floats,
    kept_sweeps: Integers,
    means: Floats,
    log_likelihoods: Floats,
) -> None:
    """Run one chain a document: a quarter of `kept_sweeps` (n,) to settle, then all of them to average.

    Fills `means` (n, K) with expected tokens. It adds each draw's probabilities and not its outcome, which
    removes most of the noise. `log_likelihoods` (n, L), zero on entry, gets log P(words | topics) of the
    last L sweeps; L may be 0. A document with no `kept_sweeps` is skipped.
    """
    n_topics = word_topic.shape[1]
    assigned, used = np.empty(len(words), np.int32), np.empty(n_topics + 1, np.int32)
    openings, inverses = np.empty(len(words), np.float32), np.empty(len(words), np.float32)
    counts, masses = np.empty(n_topics, np.float32), np.empty(n_topics, np.float32)
    for d in range(len(offsets) - 1):
        first, last, kept = offsets[d], offsets[d + 1], kept_sweeps[d]
        if not kept:
            continue
        prior, tilt, credit = priors[d], tilts[d], means[d]
        stream, used[-1] = _INCREMENT, 0
        for k in range(n_topics):
            counts[k] = 0
        for i in range(first, last):
            stream = (stream ^ (stream >> _HALF_BITS) ^ np.uint64(words[i])) * _MULTIPLIER
            weights, opening = word_topic[words[i]], np.float32(0)
            for k in range(n_topics):
                opening += prior[k] * tilt[k] * weights[k]
            assigned[i], openings[i], inverses[i] = -1, opening, 0

        for sweep in range(-(kept // 4), kept):
            if sweep == 0:
                for k in range(n_topics):
                    credit[k] = 0
            for i in range(first, last):
                stream = stream * _MULTIPLIER + _INCREMENT
                weights, uniform = word_topic[words[i]], np.int64(stream >> _UNUSED_BITS) * 2.0**-53
                assigned[i], total = _redraw(
                    weights, openings[i], assigned[i], prior, tilt, counts, used, masses, credit, uniform
                )
                inverses[i] += (sweep >= 0) / total
                if kept - sweep <= log_likelihoods.shape[1]:
                    log_likelihoods[d, sweep - kept] += math.log(weights[assigned[i]])

        for i in range(first, last):
            weights = word_topic[words[i]]
            for k in range(n_topics):
                credit[k] += inverses[i] * prior[k] * tilt[k] * weights[k]
        for k in range(n_topics):
            credit[k] /= kept
