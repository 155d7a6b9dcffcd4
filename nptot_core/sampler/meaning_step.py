"""The meaning step: each topic's direction among the documents' vectors, and the prior that this gives them.

    pseudo_dk = strength * softmax_k( log prior[t_d, k] + sharpness * cos(e_d, mu_k) )
    mu_k      = the sum over the other documents of e_d n_dk / n_d

The softmax runs over a document's few likeliest topics, so memory does not grow with the number of topics.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse

from nptot_core.arrays import Floats, Integers
from nptot_core.jit import kernel
from nptot_core.sampler.directions import UNIT, as_directions, keep_largest, over_cosines
from nptot_core.sampler.past import Past
from nptot_core.sampler.pseudo_counts import GRAIN, PseudoCounts

LIKELIEST = 8


class Pull(NamedTuple):
    """How vectors pull on their documents."""

    sharpness: float  # kappa, of each topic's von Mises-Fisher density
    strength: float  # the sum of a document's pseudo-counts


@dataclass(frozen=True, eq=False)
class Placed:
    """The training documents that have a vector, in the order of the layout."""

    documents: Integers  # (n,) their places in the layout
    directions: Integers  # (n, dimensions) int16
    pull: Pull


class Compass(NamedTuple):
    """What places a document that was not fitted among the topics."""

    directions: Integers  # (K, dimensions) of the topics
    pull: Pull


def topic_directions(directions: Integers, n_dk: sparse.csr_array, past: Past | None = None) -> Integers:
    """(K, dimensions), from the same documents' directions and topic counts; zero for an empty topic."""
    return as_directions(_with_past(_sum_by_topic(directions, *_fractions(n_dk), n_dk.shape[1]), past))


def _with_past(sums: Floats, past: Past | None) -> Floats:
    if past is not None:
        sums[: past.n_topics] += past.direction_sums
    return sums


def meaning_pseudo_counts(
    placed: Placed,
    n_dk: sparse.csr_array,
    prior: Floats,
    bins: Integers,
    threads: int,
    past: Past | None = None,
) -> PseudoCounts:
    """For a layout with these time `bins`. `n_dk` has a row a placed document, and `prior` a row a bin."""
    n_topics, fractions = n_dk.shape[1], _fractions(n_dk)
    sums = _with_past(_sum_by_topic(placed.directions, *fractions, n_topics), past)
    lengths = np.sqrt(np.square(sums, dtype=np.float64).sum(axis=1))
    log_prior, their_bins = _logarithm(prior[:, :n_topics]), bins[placed.documents].astype(np.int64)
    topics, counts = _room(len(placed.documents), n_topics)

    def use(part: slice, cosines: Floats) -> None:
        _leave_out(cosines, fractions[0][part.start :], *fractions[1:], lengths)
        _share_out(cosines, log_prior, their_bins[part], placed.pull, topics[part], counts[part])

    over_cosines(placed.directions, as_directions(sums), use, threads)
    row_lengths = np.zeros(len(bins) + 1, np.int64)
    row_lengths[placed.documents + 1] = np.count_nonzero(counts, axis=1)
    return PseudoCounts(np.cumsum(row_lengths), topics[counts > 0], counts[counts > 0])


def pseudo_counts_of_new(cosines: Floats, prior: Floats, pull: Pull) -> Floats:
    """(n, K) for documents that had no part in the topics' directions. Both arguments are (n, K)."""
    topics, counts = _room(*cosines.shape)
    _share_out(cosines, _logarithm(prior), np.arange(len(prior)), pull, topics, counts)
    pseudo = np.zeros(cosines.shape, np.float32)
    np.put_along_axis(pseudo, topics, counts, axis=1)
    return pseudo


def _logarithm(prior: Floats) -> Floats:
    logs: Floats = np.log(np.maximum(prior, 1e-30), dtype=np.float32, order="C")
    return logs


def _room(n_documents: int, n_topics: int) -> tuple[Integers, Floats]:
    shape = n_documents, min(LIKELIEST, n_topics)
    return np.empty(shape, np.uint16), np.empty(shape, np.float32)


def _fractions(n_dk: sparse.csr_array) -> tuple[Integers, Integers, Floats]:
    """The rows scaled to a sum of one, as offsets, topics and values of the types that the kernels take."""
    values = n_dk.data / np.repeat(n_dk.sum(axis=1), np.diff(n_dk.indptr))
    return n_dk.indptr.astype(np.int64), n_dk.indices.astype(np.int32), values.astype(np.float32)


@kernel
def _sum_by_topic(
    directions: Integers, offsets: Integers, topics: Integers, fractions: Floats, n_topics: int
) -> Floats:
    sums = np.zeros((n_topics, directions.shape[1]), np.float32)
    for d in range(len(directions)):
        direction = directions[d]
        for j in range(offsets[d], offsets[d + 1]):
            total, weight = sums[topics[j]], fractions[j] / np.float32(UNIT)
            for i in range(len(direction)):
                total[i] += weight * np.float32(direction[i])
    return sums


@kernel
def _leave_out(
    cosines: Floats, offsets: Integers, topics: Integers, fractions: Floats, lengths: Floats
) -> None:
    """From cosines with sums of these `lengths` to cosines with the sums less the document's own part."""
    for d in range(len(cosines)):
        for j in range(offsets[d], offsets[d + 1]):
            k, own = topics[j], np.float64(fractions[j])
            along = cosines[d, k] * lengths[k]
            rest = math.sqrt(max(lengths[k] ** 2 - 2 * own * along + own**2, 0.0))
            # What is left of a topic that only this document holds is rounding error.
            cosines[d, k] = min(max((along - own) / rest, -1.0), 1.0) if rest > 0.1 * own else 0.0


@kernel
def _share_out(
    cosines: Floats, log_prior: Floats, rows: Integers, pull: Pull, topics: Integers, counts: Floats
) -> None:
    """Fill each document's `topics` and `counts`. `rows` gives its row of `log_prior`."""
    scores, sharpness = np.empty(cosines.shape[1], np.float32), np.float32(pull.sharpness)
    for d in range(len(cosines)):
        own, logs, shares = cosines[d], log_prior[rows[d]], counts[d]
        for k in range(len(scores)):
            scores[k] = logs[k] + sharpness * own[k]
        keep_largest(scores, topics[d], shares)
        best, total = shares[0], 0.0
        for j in range(len(shares)):
            shares[j] = math.exp(shares[j] - best)
            total += shares[j]
        for j in range(len(shares)):
            shares[j] = np.rint(shares[j] * pull.strength / (total * GRAIN)) * GRAIN
