"""Splits and merges of whole topics, which single tokens would take very many sweeps to bring about."""

import numpy as np
from scipy import sparse, special

from nptot_core.arrays import Booleans, Floats, Integers
from nptot_core.sampler.counts import count_documents
from nptot_core.sampler.directions import cosines_between
from nptot_core.sampler.grouping import move_second_sides
from nptot_core.sampler.layout import Layout
from nptot_core.sampler.meaning_step import topic_directions
from nptot_core.sampler.pair_evidence import Weighing, weigh_groups
from nptot_core.sampler.pair_meaning import VectorEvidence
from nptot_core.sampler.past import Past
from nptot_core.sampler.word_step import Terms
from nptot_core.threads import side_by_side

# Gains, in nats a token of an even division. Halves of one theme gain about 0.01, and two themes over 0.1.
# A division that was just found has yet to sharpen, so less is asked of it.
_GAIN_TO_SPLIT, _GAIN_TO_STAY_APART = 0.03, 0.04
_PRICE_TO_STAY_APART = 0.5  # of the price of a new direction, so that a merge does not undo a split
_GAIN_BY_CHANCE = 10.0  # nats
_GAIN_A_WORD = 1.2  # what copies of a topic, long sampled side by side, gain by chance; times their likeness
# Texts that share a rare word also have like vectors, so any division by vectors gains on the repeated words.
GAIN_A_WORD_WITH_VECTORS = 0.3  # tuned by benchmarks/meaning.py
_MOST_COMPARED = 100_000  # documents
_PARTNERS = 3  # nearest topics that each topic may be paired with
_LEAST_LIKENESS = 0.1


def split_topics(
    layout: Layout,
    z: Integers,
    terms: Terms,
    vectors: VectorEvidence,
    candidates: Integers,
    least_gain: float,
    room: int,
    key: int,
    threads: int,
    past: Past | None = None,
) -> Integers:
    """Split up to `room` of the candidates, in `z`, and return them.

    Each must add `least_gain` nats a token of the whole corpus. Their smaller halves are numbered in that
    order, from `terms.n_topics` on. A topic of the `past` keeps the half that is more like its past.
    """
    group_of = np.full(terms.n_topics, -1)
    group_of[candidates] = np.arange(len(candidates))
    weighing = weigh_groups(layout, z, terms, vectors, group_of, None, key, threads, past)
    margins = _margins(weighing, _GAIN_TO_SPLIT, vectors) * weighing.sizes.sum(axis=1) / weighing.n_tokens
    margins -= max(least_gain * len(z), vectors.price)
    best = np.argsort(-margins, kind="stable")[: min(room, np.count_nonzero(margins > 0))]
    is_free = candidates[best] >= (past.n_topics if past else 0)
    for group in best[is_free & (weighing.sizes[best, 1] > weighing.sizes[best, 0])]:
        weighing.grouped.of(group)[1][:] ^= 1
    targets = np.full(len(candidates), -1)
    targets[best] = terms.n_topics + np.arange(len(best))
    move_second_sides(layout, z, weighing.grouped, targets, threads)
    return candidates[best]


def find_merges(
    layout: Layout,
    z: Integers,
    n_wk: Integers,
    terms: Terms,
    vectors: VectorEvidence,
    mergeable: Booleans,
    key: int,
    threads: int,
    past: Past | None = None,
) -> Integers:
    """(n, 2) disjoint pairs of topics that are better as one. One of each pair is `mergeable`.

    A theme cut in two shows as topics with the same words, in the same documents, or in the same direction.
    """
    n_topics = terms.n_topics
    free = np.ones(n_topics, bool)
    untried = np.triu(mergeable[:, None] | mergeable[None, :], 1)
    by_documents, by_words = side_by_side(
        threads,
        lambda: _likeness(count_documents(layout, z, n_topics, np.arange(len(layout.bins))[:_MOST_COMPARED])),
        lambda: _likeness(sparse.csr_array(n_wk[:, :n_topics])),
    )
    likenesses = [by_words, by_documents]
    if len(vectors.rows):
        n_dk = count_documents(layout, z, n_topics, np.flatnonzero(vectors.rows >= 0))
        centres = topic_directions(vectors.directions, n_dk, past)
        likenesses.append(cosines_between(centres, centres))
    merges: list[Integers] = []
    for attempt, likeness in enumerate(likenesses):
        pairs = _pair_off(likeness * (untried & free[:, None] & free[None, :]))
        group_of, side_of = np.full(n_topics, -1), np.zeros(n_topics, np.int64)
        group_of[pairs], side_of[pairs[:, 1]] = np.arange(len(pairs))[:, None], 1
        weighing = weigh_groups(
            layout, z, terms, vectors, group_of, side_of, key + attempt * n_topics, threads, past
        )
        by_chance = _GAIN_A_WORD * weighing.n_words * by_words[pairs[:, 0], pairs[:, 1]]
        by_chance += _PRICE_TO_STAY_APART * vectors.price
        merges.append(pairs[_margins(weighing, _GAIN_TO_STAY_APART, vectors) < by_chance])
        free[merges[-1]] = False
        untried[pairs[:, 0], pairs[:, 1]] = False
    return np.concatenate(merges)


def _margins(weighing: Weighing, gain_a_token: float, vectors: VectorEvidence) -> Floats:
    """Each group's gain beyond what is asked, which shrinks with the entropy of an uneven division."""
    n_tokens = weighing.sizes.sum(axis=1)
    bits = special.entr(weighing.sizes / np.maximum(n_tokens, 1)[:, None]).sum(axis=1) / np.log(2)
    asked = gain_a_token * weighing.n_tokens + (
        GAIN_A_WORD_WITH_VECTORS * weighing.n_words if len(vectors.rows) else 0
    )
    margins: Floats = weighing.gains - bits * asked - _GAIN_BY_CHANCE
    return margins


def _likeness(counts: sparse.csr_array) -> Floats:
    """The Bhattacharyya coefficient of every two columns."""
    roots = sparse.csr_array(
        (np.sqrt(counts.data, dtype=np.float32), counts.indices, counts.indptr), counts.shape
    )
    overlap = (roots.T @ roots).toarray()
    norms = np.sqrt(np.maximum(np.diag(overlap), 1))
    likeness: Floats = overlap / np.outer(norms, norms)
    return likeness


def _pair_off(likeness: Floats) -> Integers:
    """Disjoint pairs, the most alike first, from an upper triangle."""
    n_topics = len(likeness)
    alike = np.flatnonzero(likeness > _LEAST_LIKENESS)
    taken: set[int] = set()
    pairs = []
    for index in alike[np.argsort(-likeness.flat[alike], kind="stable")][: _PARTNERS * n_topics].tolist():
        pair = divmod(index, n_topics)
        if taken.isdisjoint(pair):
            taken.update(pair)
            pairs.append(pair)
    return np.array(pairs, np.int64).reshape(-1, 2)
