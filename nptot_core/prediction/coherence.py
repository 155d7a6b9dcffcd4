"""How often a topic's top words occur in the same documents: normalised pointwise mutual information."""

import numpy as np

from nptot_core.arrays import Floats, Integers, evenly
from nptot_core.jit import kernel

TOP_WORDS = 10
MOST_DOCUMENTS = 100_000
SMALLEST_TOPIC = 0.001
# The customary stand-in for a pair that never occurs together.
_EPSILON = 1e-12


def top_words(topic_word: Floats, count: int) -> Integers:
    """(K, count or fewer): each topic's likeliest words, likeliest first; ties go to the lower id."""
    count = min(count, topic_word.shape[1])
    if not count or not len(topic_word):
        return np.zeros((len(topic_word), count), np.int64)
    # The best words of `count` disjoint groups bound the answer from below, far faster than a partition.
    n_groups = min(4 * count, topic_word.shape[1])
    grouped = topic_word[:, : topic_word.shape[1] // n_groups * n_groups].reshape(
        len(topic_word), -1, n_groups
    )
    floors = np.sort(grouped.max(axis=1))[:, -count]
    tops = np.empty((len(topic_word), count), np.int64)
    for top, weights, floor in zip(tops, topic_word, floors, strict=True):
        candidates = np.flatnonzero(weights >= floor)
        top[:] = candidates[np.argsort(-weights[candidates], kind="stable")[:count]]
    return tops


def topic_coherence(tops: Integers, words: Integers, offsets: Integers, positions: Integers) -> Floats:
    """(K,): mean NPMI of each topic's top words, over the documents at `positions`.

    Pairs on which the documents say nothing, such as those with an absent word, are left out; a topic
    with no other pair gets NaN.
    """
    positions = evenly(positions, MOST_DOCUMENTS).astype(np.int64)
    watched, rows = np.unique(tops[:, :TOP_WORDS], return_inverse=True)
    # Row 0 takes every word that is not watched, which spares the kernel a branch.
    row_of_word = np.zeros(max(watched[-1], words.max(initial=0)) + 1, np.int64)
    row_of_word[watched] = np.arange(len(watched)) + 1
    present = np.zeros((-(-len(positions) // 64), len(watched) + 1), np.uint64)
    _mark(
        np.require(words, np.int32, ["C", "W"]),
        np.require(offsets, np.int64, ["C", "W"]),
        positions,
        row_of_word,
        present,
    )
    present = np.ascontiguousarray(present.T[1:])

    rows = rows.reshape(len(tops), -1)
    first, second = (rows[:, side] for side in np.triu_indices(rows.shape[1], 1))
    alone = np.bitwise_count(present).sum(axis=1)
    together = np.array(
        [np.bitwise_count(present[a] & present[b]).sum(axis=1) for a, b in zip(first, second, strict=True)]
    )
    telling = (alone[first] > 0) & (alone[second] > 0) & (together < len(positions))
    with np.errstate(divide="ignore", invalid="ignore"):
        log_alone, log_together = np.log(alone / len(positions)), np.log(together / len(positions) + _EPSILON)
        npmi = (log_alone[first] + log_alone[second] - log_together) / log_together
        means: Floats = np.where(telling, npmi, 0).sum(axis=1) / telling.sum(axis=1)
    return means


def mean_coherence(coherence: Floats, topic_sizes: Floats) -> float | None:
    """The mean over topics that are more than a trace of the corpus."""
    counted = (topic_sizes >= min(SMALLEST_TOPIC * topic_sizes.sum(), topic_sizes.max())) & ~np.isnan(
        coherence
    )
    return float(coherence[counted].mean()) if counted.any() else None


@kernel
def _mark(
    words: Integers, offsets: Integers, positions: Integers, row_of_word: Integers, present: Integers
) -> None:
    """Set one bit of `present` (documents / 64, rows) for each word of each document."""
    for place in range(len(positions)):
        bit = np.uint64(1) << np.uint64(place % 64)
        for i in range(offsets[positions[place]], offsets[positions[place] + 1]):
            present[place // 64, row_of_word[words[i]]] |= bit
