"""Which documents count, which depend on one another, and which are held out."""

from bisect import bisect_right
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from nptot_core.arrays import Booleans
from nptot_core.corpus.columns import find_column
from nptot_core.corpus.corpus import Corpus
from nptot_core.corpus.hashing import Hashes, hash_texts, scramble
from nptot_core.corpus.tokens import grouped
from nptot_core.errors import Notice
from nptot_core.settings import FitSettings

MIN_TEXTS = 20
_LARGEST_FAMILY = 0.05


@dataclass(frozen=True, eq=False)
class Split:
    held_out: Booleans
    counted: Booleans
    clusters: NDArray[np.int32]
    warnings: list[Notice]


def split(corpus: Corpus, settings: FitSettings, n_trained: int = 0) -> Split:
    """The first `n_trained` documents have all been trained on already, and so cannot be held out."""
    positions = np.arange(corpus.n_documents, dtype=np.int32)
    counted = (
        corpus.originals == positions if settings.duplicates == "drop" else np.ones(len(positions), bool)
    )
    keys = _cluster_keys(corpus, settings.cluster_by)
    leaders = clusters = positions
    if keys.any():
        groups, firsts, _ = grouped(keys)
        leaders = np.where(keys > 0, firsts[groups], positions).astype(np.int32)
        clusters = (np.cumsum(leaders == positions) - 1)[leaders].astype(np.int32)
    nobody = np.zeros(len(positions), bool)
    if settings.holdout == 0:
        return Split(nobody, counted, clusters, [])

    deciders = _families(leaders, corpus.originals, corpus.sizes) if keys.any() else corpus.originals
    draws = scramble(np.where(keys > 0, keys, corpus.fingerprints)[deciders]) >> 11
    held_out = (draws < settings.holdout * 2.0**53) & (deciders >= n_trained) & (corpus.fingerprints > 0)
    lengths = corpus.tokens.lengths * counted
    too_few = np.count_nonzero(corpus.originals == positions) < MIN_TEXTS
    too_much = lengths[~held_out].sum() < lengths.sum() * (1 - settings.holdout) / 2
    if too_few or too_much or not held_out.any():
        detail = (
            "There are too few independent texts to hold any out, so all were used to fit and there is no "
            "held-out perplexity. Add documents, raise holdout, or score other texts with evaluate."
        )
        return Split(nobody, counted, clusters, [Notice("no_holdout", detail)])
    return Split(held_out, counted, clusters, [])


def _cluster_keys(corpus: Corpus, name: str | None) -> Hashes:
    """A hash of each document's cluster, or 0 if it stands alone."""
    if name is None:
        return corpus.parents
    if name == corpus.layout.id_column and name not in corpus.columns:
        return corpus.parents
    column = find_column(corpus.columns, name, "cluster_by", corpus.left_out)
    return np.where(column.codes >= 0, hash_texts(column.values)[column.codes], corpus.parents)


def _families(
    leaders: NDArray[np.int32], originals: NDArray[np.int32], sizes: list[int]
) -> NDArray[np.int32]:
    """For each document, the one whose hash decides its side.

    Clusters that share a text are joined, unless that would move documents of an earlier version, or chain
    much of the corpus together through a stock sentence. There the copy alone follows its original.
    """
    heads = np.arange(len(leaders), dtype=np.int32)
    members = np.bincount(leaders, minlength=len(leaders))
    joined: dict[int, int] = {}

    def head_of(document: int) -> int:
        while document in joined:
            document = joined[document]
        return document

    version = 0
    for copy in np.flatnonzero(leaders != leaders[originals]).tolist():
        if (now := bisect_right(sizes, copy)) + 1 != version:
            # Sizes as they stood at that version, so that a later append changes no decision.
            version = now + 1
            members = np.bincount(leaders[: sizes[now]], minlength=len(leaders))
            for cluster in joined:
                members[head_of(cluster)] += members[cluster]
        older, newer = sorted((head_of(int(leaders[copy])), head_of(int(leaders[originals[copy]]))))
        is_new = bisect_right(sizes, newer) == now
        size = members[older] + members[newer]
        fits = size <= max(_LARGEST_FAMILY * sizes[now], 3 * members[leaders[copy]])
        if older != newer and is_new and fits:
            joined[newer] = older
            members[older] = size
    heads[list(joined)] = [head_of(cluster) for cluster in joined]
    return heads[leaders[originals]]
