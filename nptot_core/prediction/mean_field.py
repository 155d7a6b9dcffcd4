"""Kernels that fold documents in without sampling: each token holds a probability for every topic.

A token of word w gives topic k the weight (others[k] + prior[k]) * tilt[k] * word_topic[w, k], where `others`
sums the probabilities of the document's other tokens (zero-order collapsed variational Bayes).
"""

import math

import numpy as np

from nptot_core.arrays import Floats, Integers
from nptot_core.jit import inner_kernel, summing_kernel

_GOLDEN = (math.sqrt(5) - 1) / 2
# Early in a document one word can change the reading of all before it.
_EARLY_TOKENS, _EARLY_REVISITS, _REVISITS = 32, 8, 2


@inner_kernel
def _reassign(
    weights: Floats, prior: Floats, tilt: Floats, own: Floats, repeats: float, counts: Floats, scratch: Floats
) -> float:
    """Update `own`, the probabilities of a word that occurs `repeats` times. Gives its total weight."""
    total = np.float32(0)
    for k in range(len(own)):
        scratch[k] = (abs(counts[k] - own[k]) + prior[k]) * tilt[k] * weights[k]
        total += scratch[k]
    scale = np.float32(1) / total
    for k in range(len(own)):
        probability = scratch[k] * scale
        counts[k] += np.float32(repeats) * (probability - own[k])
        own[k] = probability
    return float(total)


@summing_kernel
def settle(
    words: Integers,
    offsets: Integers,
    word_topic: Floats,
    priors: Floats,
    tilts: Floats,
    n_passes: Integers,
    room: Floats,
    counts: Floats,
) -> None:
    """Fill `counts` (n, K), zero on entry, with expected tokens. `room` has a row for each distinct word.

    A document with no `n_passes` is skipped.
    """
    slots = np.empty(len(word_topic), np.int32)
    distinct, repeats = np.empty(len(room), np.int32), np.empty(len(room), np.int32)
    scratch, flat = np.empty(room.shape[1], np.float32), np.empty(room.shape[1], np.float32)
    for d in range(len(offsets) - 1):
        if not n_passes[d]:
            continue
        for i in range(offsets[d], offsets[d + 1]):
            slots[words[i]] = -1
        n_distinct = 0
        for i in range(offsets[d], offsets[d + 1]):
            if slots[words[i]] < 0:
                slots[words[i]], distinct[n_distinct], repeats[n_distinct] = n_distinct, words[i], 0
                for k in range(len(flat)):
                    room[n_distinct, k] = 0
                n_distinct += 1
            repeats[slots[words[i]]] += 1
        # The first pass lets the words speak for themselves, so that the opening lines bind nothing.
        for k in range(len(flat)):
            flat[k] = offsets[d + 1] - offsets[d]
        own_counts, tilt = counts[d], tilts[d]
        for step in range(n_passes[d]):
            prior = priors[d] if step else flat
            for slot in range(n_distinct):
                weights = word_topic[distinct[slot]]
                _reassign(weights, prior, tilt, room[slot], repeats[slot], own_counts, scratch)


@summing_kernel
def left_to_right(
    words: Integers,
    offsets: Integers,
    word_topic: Floats,
    priors: Floats,
    tilts: Floats,
    room: Floats,
    log_likelihoods: Floats,
) -> None:
    """Add to `log_likelihoods` (n,) the log probability of each word given the words before it.

    Before each word, a few earlier tokens are reconsidered. `room` has a row for each token.
    """
    scratch, counts = np.empty(room.shape[1], np.float32), np.empty(room.shape[1], np.float32)
    for d in range(len(offsets) - 1):
        prior, tilt, phase = priors[d], tilts[d], 0.0
        for k in range(len(counts)):
            counts[k] = 0
        for n in range(offsets[d + 1] - offsets[d]):
            normaliser, total = np.float32(0), 0.0
            for left in range(min(n, _EARLY_REVISITS if n < _EARLY_TOKENS else _REVISITS), -1, -1):
                phase = (phase + _GOLDEN) % 1
                i = int(phase * n) if left else n
                own = room[i]
                if not left:
                    for k in range(len(counts)):
                        own[k] = 0
                        normaliser += (abs(counts[k]) + prior[k]) * tilt[k]
                total = _reassign(word_topic[words[offsets[d] + i]], prior, tilt, own, 1, counts, scratch)
            log_likelihoods[d] += math.log(total / normaliser)
