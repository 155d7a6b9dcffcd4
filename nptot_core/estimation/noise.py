"""How far an observed share strays from the true one, given the documents and clusters behind it.

A share p has variance p (1 - p) * spread, so 1 / spread is the number of independent words that its
documents are worth. Two words of one document, or of one cluster, are correlated.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse, special

from nptot_core.arrays import Floats, Integers
from nptot_core.errors import InputError
from nptot_core.result.documents import FittedDocuments

_MAX_PAIRS = 10_000
_MAX_CLUSTER_PAIRS = 2000
# Pairs' worth of belief that a correlation is at its worst, and that a topic's is the corpus's.
_CAUTION = 1.0
_POOLING = 10.0
# Documents that were declared dependent keep at least this part of a document's own correlation.
_LEAST_DEPENDENCE = 0.05


class Sizes(NamedTuple):
    """Of n weighted sets of documents: their words, and the ordered pairs of words that covary."""

    words: Floats
    same_word: Floats
    same_document: Floats
    same_cluster: Floats

    def parts(self) -> Floats:
        """(n, 3): what each kind of pair adds to the spread if its correlation is 1."""
        parts: Floats = np.stack(self[1:], axis=1) / np.maximum(self.words, 1e-100)[:, None] ** 2
        return parts


@dataclass(frozen=True, eq=False)
class Noise:
    correlations: Floats  # (3, K) of a word with itself, within a document and within a cluster

    def spread(self, sizes: Sizes) -> Floats:
        """(n, K); infinite for a set without words."""
        parts = sizes.parts()[:, :, None]
        # Not a matrix product, whose rounding would depend on how many periods are asked for.
        spread: Floats = parts[:, 0] + parts[:, 1] * self.correlations[1] + parts[:, 2] * self.correlations[2]
        spread[sizes.words <= 0] = np.inf
        return spread

    def independent_documents(self, sizes: Sizes) -> Floats:
        """(n,): how many independent documents of equal length each set is worth."""
        within_document, within_cluster = self.correlations[1:].mean(axis=1)
        dependence = min(within_cluster / max(within_document, 1e-9), 1.0)
        pairs = sizes.same_word + sizes.same_document + dependence * sizes.same_cluster
        worth: Floats = sizes.words**2 / np.maximum(pairs, 1e-100)
        return worth


def measure_noise(documents: FittedDocuments, order: Integers, clustered: bool) -> Noise:
    """Estimate the correlations from neighbours in time, which needs no fitted curve.

    `order` holds documents with words, earliest first.
    """
    correlations = np.ones((3, documents.counts.shape[1]))
    random = np.random.default_rng(0)
    moments = np.nan_to_num(documents.times.middle[order])
    unit_of, members = np.arange(len(order)), order
    if clustered:
        _, firsts, codes = np.unique(documents.clusters[order], return_index=True, return_inverse=True)
        unit_of = np.argsort(np.argsort(firsts))[codes]
        members, moments = order[np.argsort(unit_of, kind="stable")], moments[np.sort(firsts)]
    if len(moments) < 2:
        return Noise(correlations)
    offsets = np.concatenate([[0], np.cumsum(np.bincount(unit_of))])

    chosen = _evenly(len(order), _MAX_PAIRS)
    partners = _neighbours(random, moments, unit_of[chosen])
    pair = order[chosen], members[random.integers(offsets[partners], offsets[partners + 1])]
    alone = [(positions, np.arange(len(positions) + 1)) for positions in pair]
    n_pairs = min(len(chosen), len(moments) - 1)
    correlations[1] = _correlation(documents, alone, correlations[:1], 1.0, n_pairs)

    if clustered:
        large = np.flatnonzero(np.diff(offsets) > 1)
        units = large[_evenly(len(large), _MAX_CLUSTER_PAIRS)]
        sides = [units, _neighbours(random, moments, units)]
        grouped = [gather(members, offsets[side], offsets[side + 1]) for side in sides]
        found = _correlation(documents, grouped, correlations[:2], correlations[1].mean(), len(units))
        correlations[2] = np.maximum(found, _LEAST_DEPENDENCE * correlations[1])
    return Noise(correlations)


def ranges(low: Integers, high: Integers) -> tuple[Integers, Integers]:
    """Every `range(low[i], high[i])` laid end to end, and the offsets where they begin."""
    offsets = np.concatenate([[0], np.cumsum(high - low)])
    return np.arange(offsets[-1]) + np.repeat(low - offsets[:-1], high - low), offsets


def gather(order: Integers, low: Integers, high: Integers) -> tuple[Integers, Integers]:
    places, offsets = ranges(low, high)
    return order[places], offsets


def selection(order: Integers, low: Integers, high: Integers, n_documents: int) -> sparse.csr_array:
    """(n, D) ones: row i picks the documents `order[low[i]:high[i]]`."""
    return _picker(*gather(order, low, high), n_documents)


def interval(share: Floats, spread: Floats, level: float) -> tuple[Floats, Floats]:
    """Wilson's interval, which stays within 0 and 1 and leans away from them."""
    if not 0 < level < 1:
        raise InputError(f"level is a probability between 0 and 1, such as 0.9, not {level}")
    pull = special.ndtri(min((1 + level) / 2, 1 - 1e-15)) ** 2 * spread
    centre = share + pull / 2
    half = np.sqrt(pull * (np.maximum(share * (1 - share), 0) + pull / 4))
    return _within((centre - half) / (1 + pull), 0, share), _within((centre + half) / (1 + pull), share, 1)


def surprise(share: Floats, expected: Floats, spread: Floats) -> Floats:
    """A z score on the arcsine scale, where a few long documents on a rare topic do not look like many."""
    angles = [np.arcsin(np.sqrt(_within(values, 0, 1))) for values in (share, expected)]
    scores: Floats = 2 * (angles[0] - angles[1]) / np.sqrt(spread)
    return scores


def _within(values: Floats, low: Floats | float, high: Floats | float) -> Floats:
    """As `np.clip`, which takes several times as long on the small arrays of one period."""
    return np.minimum(np.maximum(values, low), high)


def _evenly(n: int, most: int) -> Integers:
    return np.arange(min(n, most)) * n // max(min(n, most), 1)


def _neighbours(random: np.random.Generator, moments: Floats, units: Integers) -> Integers:
    """Another unit of the same date, at random since a file may be sorted by subject; or else the next."""
    low, high = (np.searchsorted(moments, moments[units], side) for side in ("left", "right"))
    tied = low + (units - low + random.integers(1, np.maximum(high - low, 2))) % (high - low)
    return np.where(high - low > 1, tied, np.where(units + 1 < len(moments), units + 1, units - 1))


def _picker(positions: Integers, offsets: Integers, n_documents: int) -> sparse.csr_array:
    # The same types as the counts, or SciPy would convert all of those for each product.
    parts = np.ones(len(positions), np.float32), positions.astype(np.int32), offsets.astype(np.int32)
    return sparse.csr_array(parts, shape=(len(offsets) - 1, n_documents))


def _correlation(
    documents: FittedDocuments,
    sides: Sequence[tuple[Integers, Integers]],
    known: Floats,
    worst: float,
    n_pairs: int,
) -> Floats:
    """The next correlation after the `known` ones, by moments of the differences between paired sets."""
    shares, parts, words = [], [], []
    for positions, offsets in sides:
        lengths = documents.lengths[positions].astype(float)
        total, squares = (np.add.reduceat(values, offsets[:-1]) for values in (lengths, lengths**2))
        counts = _picker(positions, offsets, len(documents)) @ documents.counts
        counts.data = counts.data / np.repeat(total, np.diff(counts.indptr))
        shares.append(counts)
        parts.append(Sizes(total, total, squares - total, total**2 - squares).parts())
        words.append(total)
    both = parts[0] + parts[1]
    lever = both[:, len(known)]
    weights = np.sqrt(words[0] * words[1]) * lever
    if not weights.any():
        return np.full(known.shape[1], worst)
    weights *= n_pairs / weights.sum()

    # For independent x and y of mean p, (x + y) / 2 - x y has mean p (1 - p).
    product = shares[0].multiply(shares[1])
    variance = (weights[:, None] * both).T @ ((shares[0] + shares[1]) / 2 - product)
    squared = weights @ (shares[0].power(2) + shares[1].power(2) - 2 * product)
    excess = squared - (variance[: len(known)] * known).sum(axis=0)
    evidence = np.maximum(variance[len(known)], 0)
    pooled = (excess.sum() + _CAUTION * worst) / (evidence.sum() + _CAUTION)
    estimates: Floats = np.clip((excess + _POOLING * pooled) / (evidence + _POOLING), 0, 1)
    return estimates
