"""The problem of an update: some documents to sample, and all the others as fixed counts.

A model keeps no token's topic. So the fixed counts are the parent's, less what the documents that are sampled
again are expected to have put there.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse, special

from nptot_core.arrays import Booleans, Floats, Integers
from nptot_core.corpus.bags import Bags
from nptot_core.sampler.directions import UNIT
from nptot_core.sampler.layout import word_tokens
from nptot_core.sampler.meaning_step import Compass
from nptot_core.sampler.past import Past
from nptot_core.sampler.posterior import TopicCurves
from nptot_core.sampler.problem import Problem, bin_documents, pose
from nptot_core.settings import FitSettings

_TRACE = 0.01  # of a token; less than this is the error of going back from probabilities to counts
_TOKENS_AT_ONCE = 100_000
# A new topic is judged against the corpus, but a corpus far larger than the sample would admit none.
_LARGE_CORPUS, _MOST_SCALE = 2_000_000, 20


@dataclass(frozen=True)
class Parent:
    """A fitted model whose words and documents are the first of the problem's."""

    topic_word: Floats  # (K, V')
    document_counts: sparse.csr_array  # (D', K)
    trained: Booleans  # (D',)
    curves: TopicCurves
    hyperparameters: dict[str, float]
    compass: Compass | None  # with the pull for the directions that this update is given
    direction_length: float  # what a document adds, on average, to the length of its topics' direction sums


def pose_update(
    documents: Bags,
    n_words: int,
    trained: Booleans,
    reopened: Booleans,
    parent: Parent,
    settings: FitSettings,
) -> Problem:
    """Only the `reopened` documents are sampled. The time model still spans the whole corpus."""
    times, lengths = documents.times, documents.lengths
    problem = pose(
        documents.words,
        documents.offsets,
        n_words,
        times.start,
        times.end,
        trained & reopened,
        settings,
        directions=documents.directions,
    )
    chosen = np.flatnonzero(trained & (lengths > 0))
    bins, chosen_bins = bin_documents(times.start[chosen], times.end[chosen], lengths[chosen])
    bin_of = np.zeros(len(documents), np.uint32)
    bin_of[chosen] = chosen_bins
    fixed = chosen[~reopened[chosen]]
    counts = parent.document_counts[fixed]
    mixtures = scaled_rows(counts, np.ones(len(fixed)))

    random, n_tokens = problem.random(-1), int(lengths[chosen].sum())
    words = _fixed_words(documents, n_words, trained & ~reopened, reopened, parent, problem.eta)
    whole_words = _whole_words(words, parent.topic_word, random)
    tables = _expected_tables(counts, lengths[fixed], parent.curves)
    seen = counts if settings.time_coupling == "token" else tables
    in_bins = sparse.csr_array(
        (np.ones(len(fixed), np.float32), (bin_of[fixed], np.arange(len(fixed)))), (len(bins) + 1, len(fixed))
    )
    past = Past(
        words=words,
        whole_words=whole_words,
        tables=np.maximum(np.rint(tables.sum(axis=0)), 1).astype(np.int64),
        cells=_rounded((in_bins @ seen).toarray(), random),
        direction_sums=_direction_sums(mixtures, parent),
        scale=min(n_tokens, max(_LARGE_CORPUS, _MOST_SCALE * problem.n_tokens)) / problem.n_tokens,
    )
    distinct_lengths, length_counts = np.unique(lengths[chosen], return_counts=True)
    placed = problem.placed
    return replace(
        problem,
        layout=problem.layout._replace(bins=bin_of[problem.documents]),
        bins=bins,
        volume=np.bincount(chosen_bins, lengths[chosen], len(bins) + 1).astype(np.int64),
        lengths=distinct_lengths,
        length_counts=length_counts,
        commonest_word_tokens=problem.commonest_word_tokens + int(whole_words.sum(axis=0).max()),
        placed=replace(placed, pull=parent.compass.pull) if placed and parent.compass else None,
        past=past,
    )


def _fixed_words(
    documents: Bags, n_words: int, fixed: Booleans, reopened: Booleans, parent: Parent, eta: float
) -> sparse.csr_array:
    """(K, V) the tokens of the `fixed` documents. Each word's add up to its true count in them."""
    counts = _word_counts(parent, eta)
    n_known, (n_before, n_topics) = len(parent.topic_word.T), parent.document_counts.shape
    again = np.flatnonzero(reopened[:n_before] & parent.trained)
    kept = counts - _expected_words(documents.take(again), parent.document_counts[again], counts)
    # With a trace of each count left, a word that the subtraction has emptied still knows its topics.
    kept = kept.maximum(np.float32(1e-4) * counts)
    kept.resize((n_words, n_topics))

    is_fixed = np.repeat(fixed, documents.lengths)
    uses = word_tokens(documents.words[is_fixed].view(np.uint32), n_words)
    # A word that has just joined the vocabulary was rare before. It goes by its old documents' mixtures.
    is_lacking = (np.diff(kept.indptr) == 0) | (np.arange(n_words) >= n_known)
    places = np.flatnonzero(is_lacking[documents.words] & is_fixed)
    owners = np.searchsorted(documents.offsets, places, "right") - 1
    kept += _by_word(documents.words[places], parent.document_counts[owners], n_words)
    words = scaled_rows(kept, uses)
    words.data[words.data < _TRACE] = 0
    words.eliminate_zeros()
    return sparse.csr_array(words.T)


def _word_counts(parent: Parent, eta: float) -> sparse.csr_array:
    """(V', K) the parent's mean counts, from its probabilities (n_wk + eta) / (n_k + V eta)."""
    n_topics, n_words = parent.topic_word.shape
    sizes = parent.trained[: parent.document_counts.shape[0]].astype(np.float64) @ parent.document_counts
    totals = (sizes + n_words * eta).astype(np.float32)
    topics, words = np.nonzero(parent.topic_word > (np.float32(eta + _TRACE) / totals)[:, None])
    counts = parent.topic_word[topics, words] * totals[topics] - np.float32(eta)
    return sparse.csr_array((counts, (words, topics)), (n_words, n_topics))


def _expected_words(documents: Bags, n_dk: sparse.csr_array, n_wk: sparse.csr_array) -> sparse.csr_array:
    """(V', K) what these documents, with the topic counts `n_dk`, are expected to have added to `n_wk`."""
    n_words, sizes = n_wk.shape[0], np.maximum(n_wk.sum(axis=0), np.float32(_TRACE))
    known = np.flatnonzero(documents.words < n_words)
    owners = np.searchsorted(documents.offsets, known, "right") - 1
    # A pool that has grown had only a part of the words that it has now.
    parts = np.minimum(n_dk.sum(axis=1) / np.maximum(np.bincount(owners, minlength=len(documents)), 1), 1)
    weights = sparse.csr_array(n_dk.multiply(1 / sizes))
    expected: sparse.csr_array = n_wk * np.float32(0)
    for first in range(0, len(known), _TOKENS_AT_ONCE):
        some = slice(first, first + _TOKENS_AT_ONCE)
        words = documents.words[known[some]]
        expected = expected + _by_word(
            words, weights[owners[some]].multiply(n_wk[words]), n_words, parts[owners[some]]
        )
    return expected


def _by_word(
    words: Integers, weights: sparse.csr_array, n_words: int, amounts: Floats | None = None
) -> sparse.csr_array:
    """(V, K): each token shared among the topics in proportion to its row of `weights`."""
    tokens = sparse.csr_array(
        (np.ones(len(words), np.float32), (words, np.arange(len(words)))), (n_words, len(words))
    )
    return sparse.csr_array(
        tokens @ scaled_rows(weights, np.ones(len(words)) if amounts is None else amounts)
    )


def _whole_words(
    words: sparse.csr_array, topic_word: Floats, random: np.random.Generator
) -> sparse.coo_array:
    """Each topic has one token at least, so that it cannot die."""
    whole = sparse.csr_array((_rounded(words.data, random), words.indices, words.indptr), words.shape)
    empty = np.flatnonzero(whole.sum(axis=1) == 0)
    ones = np.ones(len(empty), np.int32), (empty, topic_word[empty].argmax(axis=1))
    return sparse.coo_array(whole + sparse.csr_array(ones, words.shape))


def _expected_tables(counts: sparse.csr_array, lengths: Integers, curves: TopicCurves) -> sparse.csr_array:
    """The tables of each document and topic.

    The counts are means, in which a topic that one sample gave many tokens looks like one that all gave a
    few. So they only share out the tables that a document of that length has on average.
    """
    alpha, n_dk = curves.concentration, counts.data
    prior = (alpha * curves.weights).astype(np.float32)[counts.indices]
    seated = np.minimum(n_dk, 1) + prior * np.log((prior + np.maximum(n_dk, 1) - 0.5) / (prior + 0.5))
    totals = alpha * (special.digamma(alpha + lengths) - special.digamma(alpha))
    return scaled_rows(sparse.csr_array((seated, counts.indices, counts.indptr), counts.shape), totals)


def _direction_sums(mixtures: sparse.csr_array, parent: Parent) -> Floats:
    if parent.compass is None:
        return np.zeros((mixtures.shape[1], 0), np.float32)
    lengths = parent.direction_length * mixtures.sum(axis=0) + _TRACE
    sums: Floats = (parent.compass.directions * (lengths / UNIT)[:, None]).astype(np.float32)
    return sums


def _rounded(values: Floats, random: np.random.Generator) -> Integers:
    """Up or down at random, so that many small fractions keep their sum."""
    return (values + random.random(values.shape)).astype(np.int32)


def scaled_rows(matrix: sparse.csr_array, totals: Floats | Integers) -> sparse.csr_array:
    """In float32, with each row scaled to its total. An empty row stays empty."""
    sums = matrix.sum(axis=1)
    factors = (totals / np.where(sums > 0, sums, 1)).astype(np.float32)
    values = (matrix.data * np.repeat(factors, np.diff(matrix.indptr))).astype(np.float32, copy=False)
    return sparse.csr_array((values, matrix.indices.copy(), matrix.indptr.copy()), matrix.shape)
