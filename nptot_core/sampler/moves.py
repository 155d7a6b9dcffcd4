"""Splits and merges of whole topics, which single tokens would take very many sweeps to bring about."""

import numpy as np
from scipy import sparse

from nptot_core.arrays import Booleans, Floats, Integers
from nptot_core.sampler.counts import count_documents
from nptot_core.sampler.layout import Layout
from nptot_core.sampler.pair_evidence import move_second_sides, weigh_groups
from nptot_core.sampler.word_step import Terms

_SMALLEST_HALF = 10  # tokens
_PARTNERS = 3  # nearest topics that each topic may be paired with
_LEAST_LIKENESS = 0.1


def split_topics(
    layout: Layout,
    z: Integers,
    terms: Terms,
    candidates: Integers,
    alphas: Floats,
    room: int,
    key: int,
    threads: int,
) -> Integers:
    """Split up to `room` of the candidates, in `z`. Returns the topics split, in the order of their new halves.

    The smaller half of each is numbered from `terms.n_topics` on.
    """
    group_of = np.full(terms.n_topics, -1)
    group_of[candidates] = np.arange(len(candidates))
    evidence, sides, offsets = weigh_groups(
        layout, z, terms, group_of, None, alphas[candidates], key, threads
    )
    for group in np.flatnonzero(evidence > 0):
        own = sides[offsets[group] : offsets[group + 1]]
        if 2 * np.count_nonzero(own) > len(own):
            own ^= 1
        if np.count_nonzero(own) < _SMALLEST_HALF:
            evidence[group] = 0
    best = np.argsort(-evidence, kind="stable")[: min(room, np.count_nonzero(evidence > 0))]
    targets = np.full(len(candidates), -1)
    targets[best] = terms.n_topics + np.arange(len(best))
    move_second_sides(z, group_of, offsets, sides, targets)
    return candidates[best]


def find_merges(
    layout: Layout,
    z: Integers,
    n_wk: Integers,
    terms: Terms,
    mergeable: Booleans,
    alphas: Floats,
    key: int,
    threads: int,
) -> Integers:
    """(n, 2) disjoint pairs of topics that are better as one. One of each pair is `mergeable`.

    A theme cut in two shows either as topics with the same words or as topics in the same documents.
    """
    n_topics = terms.n_topics
    free = np.ones(n_topics, bool)
    untried = np.triu(mergeable[:, None] | mergeable[None, :], 1)
    by_words = _likeness(sparse.csr_array(n_wk[:, :n_topics]))
    by_documents = _likeness(count_documents(layout, z, n_topics))
    merges = [np.empty((0, 2), np.int64)]
    for attempt, likeness in enumerate((by_words, by_documents)):
        pairs = _pair_off(likeness * (untried & free[:, None] & free[None, :]))
        group_of, side_of = np.full(n_topics, -1), np.zeros(n_topics, np.int64)
        group_of[pairs], side_of[pairs[:, 1]] = np.arange(len(pairs))[:, None], 1
        pair_key = key + attempt * n_topics
        evidence, _, _ = weigh_groups(
            layout, z, terms, group_of, side_of, alphas[pairs].sum(axis=1), pair_key, threads
        )
        merges.append(pairs[evidence < 0])
        free[merges[-1]] = False
        untried[pairs[:, 0], pairs[:, 1]] = False
    return np.concatenate(merges)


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
