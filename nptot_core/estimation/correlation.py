"""Intraclass correlations: how much two words of one document, or of one cluster, tend to share a topic.

They are estimated from the differences between neighbours in time, which needs no fitted curve.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from nptot_core.arrays import Floats, Integers, ranges
from nptot_core.estimation.clusters import numbered_in_order

_MOST_DOCUMENT_PAIRS = 10_000
_MOST_CLUSTER_PAIRS = 2000
# The weights, in pairs, of two priors: that a correlation is at its highest, and that topics are alike.
_CAUTION, _POOLING = 1.0, 10.0
# Documents that were declared dependent keep at least this part of a document's own correlation.
_LEAST_DEPENDENCE = 0.05

Sets = tuple[
    Integers, Integers
]  # documents' positions laid end to end, and the offsets where each set begins


class Correlations(NamedTuple):
    document: Floats  # (K,)
    cluster: Floats  # (K,)


def estimate_correlations(
    counts: sparse.csr_array, lengths: Integers, order: Integers, moments: Floats, clusters: Integers | None
) -> Correlations:
    """`order` holds the positions of the documents with words, earliest first, and `moments` their times."""
    known = np.ones((1, counts.shape[1]))
    random = np.random.default_rng(0)
    # A unit is a cluster, or a document where there are none. Units are numbered in order of time.
    unit_of, members = np.arange(len(order)), order
    if clusters is not None:
        unit_of = numbered_in_order(clusters, order)[0].astype(np.int64)
        firsts = np.flatnonzero(np.diff(np.maximum.accumulate(unit_of), prepend=-1))
        members, moments = order[np.argsort(unit_of, kind="stable")], moments[firsts]
    if len(moments) < 2:
        return Correlations(known[0], known[0])
    offsets = np.concatenate([[0], np.cumsum(np.bincount(unit_of))])

    chosen = _evenly(len(order), _MOST_DOCUMENT_PAIRS)
    partners = _neighbours(random, moments, unit_of[chosen])
    pair = order[chosen], members[random.integers(offsets[partners], offsets[partners + 1])]
    alone = [(positions, np.arange(len(positions) + 1)) for positions in pair]
    document = _next_correlation(counts, lengths, alone, known, min(len(chosen), len(moments) - 1))
    if clusters is None:
        return Correlations(document, 0 * document)

    large = np.flatnonzero(np.diff(offsets) > 1)
    units = large[_evenly(len(large), _MOST_CLUSTER_PAIRS)]
    sides = [
        ranges(offsets[side], offsets[side + 1]) for side in (units, _neighbours(random, moments, units))
    ]
    sets = [(members[places], begins) for places, begins in sides]
    cluster = _next_correlation(counts, lengths, sets, np.vstack([known, document]), len(units))
    return Correlations(document, np.maximum(cluster, _LEAST_DEPENDENCE * document))


def _evenly(n: int, most: int) -> Integers:
    return np.arange(min(n, most)) * n // max(min(n, most), 1)


def _neighbours(random: np.random.Generator, moments: Floats, units: Integers) -> Integers:
    """Another unit of the same date, at random since a file may be sorted by subject; or else the next."""
    low, high = (np.searchsorted(moments, moments[units], side) for side in ("left", "right"))
    tied = low + (units - low + random.integers(1, np.maximum(high - low, 2))) % (high - low)
    return np.where(high - low > 1, tied, np.where(units + 1 < len(moments), units + 1, units - 1))


def _next_correlation(
    counts: sparse.csr_array, lengths: Integers, sides: Sequence[Sets], known: Floats, n_pairs: int
) -> Floats:
    """The correlation at the level after the `known` ones (word, document, cluster), by moments.

    A set's share has variance p (1 - p) times the sum over levels of correlation times the fraction of its
    pairs of words that meet at that level. The squared difference of two sets estimates both variances.
    """
    shares, fractions, words = [], [], []
    for positions, offsets in sides:
        own = lengths[positions].astype(float)
        total, squares = (np.add.reduceat(values, offsets[:-1]) for values in (own, own**2))
        # The same types as the counts, or SciPy would convert all of those for the product.
        parts = (1 / np.repeat(total, np.diff(offsets))).astype(np.float32), positions.astype(np.int32)
        shares.append(
            sparse.csr_array((*parts, offsets.astype(np.int32)), (len(total), len(lengths))) @ counts
        )
        fractions.append(np.column_stack([total, squares - total, total**2 - squares]) / total[:, None] ** 2)
        words.append(total)
    both, level, highest = fractions[0] + fractions[1], len(known), known[-1].mean()
    weights = np.sqrt(words[0] * words[1]) * both[:, level]
    if not weights.any():
        return np.full(known.shape[1], highest)
    weights *= n_pairs / weights.sum()

    # For independent x and y of mean p, (x + y) / 2 - x y has mean p (1 - p).
    product = shares[0].multiply(shares[1])
    variance = (weights[:, None] * both).T @ ((shares[0] + shares[1]) / 2 - product)
    squared = weights @ (shares[0].power(2) + shares[1].power(2) - 2 * product)
    excess, evidence = squared - (variance[:level] * known).sum(axis=0), np.maximum(variance[level], 0)
    pooled = (excess.sum() + _CAUTION * highest) / (evidence.sum() + _CAUTION)
    estimates: Floats = np.clip((excess + _POOLING * pooled) / (evidence + _POOLING), 0, 1)
    return estimates
