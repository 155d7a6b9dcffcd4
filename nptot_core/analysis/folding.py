"""Folding in: the topics and the probability of documents that the fit never saw."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Self, TypeVar

import numpy as np
from scipy import sparse

from nptot_core.analysis import chains
from nptot_core.arrays import Floats, Integers
from nptot_core.sampler.posterior import TopicCurves
from nptot_core.times import Times

Result = TypeVar("Result")

# Scores and calibration read no further into a document, which bounds the cost of a book.
MOST_DOCUMENT_TOKENS = 10_000

_BATCH_DOCUMENTS = 512
_BATCH_TOKENS = 16_384
_SMALLEST_COUNT = 0.02
# Floors that keep every product of a kernel a positive, normal float32.
_SMALLEST_WORD_WEIGHT = 1e-20
_SMALLEST_TOPIC_WEIGHT = 1e-12


@dataclass(frozen=True, eq=False)
class Bags:
    """Documents as word ids laid end to end, with their dates."""

    words: Integers  # (N,)
    offsets: Integers  # (n + 1,)
    times: Times

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @property
    def lengths(self) -> Integers:
        return np.diff(self.offsets)

    def take(self, positions: Integers) -> Self:
        """The documents at these positions."""
        return self._spans(self.offsets[positions], self.offsets[positions + 1], self.times[positions])

    def cut(self, first: Integers | int, last: Integers | int) -> Self:
        """Tokens `first` up to `last` of each document."""
        starts = self.offsets[:-1]
        return self._spans(starts + first, np.minimum(starts + last, self.offsets[1:]), self.times)

    def undated(self) -> Self:
        blank = np.full(len(self), np.nan)
        return type(self)(self.words, self.offsets, Times(blank, blank))

    def batches(self) -> Iterator[Self]:
        """Runs of documents few enough for dense documents-by-topics arrays."""
        block = self.offsets[:-1] // _BATCH_TOKENS + np.arange(len(self)) // _BATCH_DOCUMENTS
        for first, last in pairwise([0, *np.flatnonzero(np.diff(block)) + 1, len(self)]):
            offsets = self.offsets[first : last + 1]
            yield type(self)(
                self.words[offsets[0] : offsets[-1]], offsets - offsets[0], self.times[first:last]
            )

    def map(self, work: Callable[[Self], Result], threads: int = 1) -> list[Result]:
        """Do the work on each batch; there is always at least one."""
        batches = list(self.batches())
        if min(threads, len(batches)) == 1:
            return [work(batch) for batch in batches]
        with ThreadPoolExecutor(threads) as pool:
            return list(pool.map(work, batches))

    def _spans(self, starts: Integers, ends: Integers, times: Times) -> Self:
        lengths = ends - starts
        offsets = np.concatenate([[0], np.cumsum(lengths)])
        picks = np.arange(offsets[-1]) + np.repeat(starts - offsets[:-1], lengths)
        return type(self)(self.words[picks], offsets, times)


@dataclass(frozen=True)
class Effort:
    """How many sweeps to average. Short documents get more: they are cheap, and their draws are noisy."""

    draws: int
    fewest: int
    most: int

    def sweeps(self, lengths: Integers) -> Integers:
        return np.clip(self.draws // np.maximum(lengths, 1), self.fewest, self.most).astype(np.int64)


BULK = Effort(draws=600, fewest=12, most=32)
CAREFUL = Effort(draws=3000, fewest=16, most=400)


@dataclass(frozen=True, eq=False)
class Folded:
    """What the chains of one batch found."""

    counts: Floats  # (n, K) expected tokens in each topic
    prior: Floats  # (n, K)
    tilt: Floats  # (n, K)
    samples: Floats  # (n, S, K) tokens in each topic, in a few states of the chain
    log_likelihoods: Floats  # (n, L) log P(words | their topics), in the last states

    @property
    def next_topic(self) -> Floats:
        """(n, K): the probability of each topic for one more word of the same date."""
        weights = (self.counts + self.prior) * self.tilt
        normalised: Floats = weights / weights.sum(axis=1, keepdims=True)
        return normalised

    def sparse_counts(self, lengths: Integers) -> sparse.csr_array:
        """`counts` without their traces of a token. Rows still sum to the documents' lengths."""
        floor = np.minimum(_SMALLEST_COUNT, self.counts.max(axis=1, keepdims=True) / 4)
        kept = np.where(self.counts >= floor, self.counts, np.float32(0))
        kept *= (lengths / np.maximum(kept.sum(axis=1), _SMALLEST_COUNT))[:, None]
        return sparse.csr_array(kept)


class Predictor:
    """A model's topics and curves, laid out for the kernels. Safe to share between threads."""

    def __init__(self, topic_word: Floats, curves: TopicCurves) -> None:
        self.curves = curves
        self.word_topic = np.maximum(topic_word.T, _SMALLEST_WORD_WEIGHT, dtype=np.float32, order="C")

    def fold(self, batch: Bags, effort: Effort, n_samples: int = 0, n_likelihoods: int = 0) -> Folded:
        """Sample one batch's topics, given its dates."""
        prior, tilt = self.curves.date_terms(batch.times.start, batch.times.end)
        n_documents, n_topics = prior.shape
        counts = np.zeros((n_documents, n_topics), np.float32)
        samples = np.zeros((n_documents, n_samples, n_topics), np.float32)
        log_likelihoods = np.zeros((n_documents, n_likelihoods))
        sweeps = np.maximum(effort.sweeps(batch.lengths), max(n_samples, n_likelihoods))
        chains.gibbs(*self._arguments(batch, prior, tilt), sweeps, counts, samples, log_likelihoods)
        return Folded(counts, prior, tilt, samples, log_likelihoods)

    def counts(self, documents: Bags, threads: int = 1) -> sparse.csr_array:
        """(n, K) float32 expected tokens in each topic, for any number of documents."""
        parts = documents.map(lambda batch: self.fold(batch, BULK).sparse_counts(batch.lengths), threads)
        return sparse.csr_array(sparse.vstack(parts, format="csr"))

    def completion(self, batch: Bags, effort: Effort = BULK) -> Floats:
        """(n,): log probability of each document's second half, given its first half and its date."""
        half = batch.lengths // 2
        mixtures = self.fold(batch.cut(0, half), effort).next_topic.astype(np.float32)
        scored = batch.cut(half, batch.lengths)
        owners = np.repeat(np.arange(len(batch)), scored.lengths)
        chances = np.einsum("nk,nk->n", self.word_topic[scored.words], mixtures[owners])
        return np.bincount(owners, np.log(chances, dtype=np.float64), len(batch))

    def left_to_right(self, batch: Bags, n_particles: int, revisits: int) -> Floats:
        """(n,): log P(words | date), by the left-to-right estimator of Wallach et al. (2009)."""
        prior, tilt = self.curves.date_terms(batch.times.start, batch.times.end)
        log_likelihoods = np.zeros(len(batch))
        chains.left_to_right(*self._arguments(batch, prior, tilt), n_particles, revisits, log_likelihoods)
        return log_likelihoods

    def harmonic_mean(self, batch: Bags, n_samples: int) -> Floats:
        """(n,): log P(words | date) by the harmonic mean of P(words | topics), which overestimates it."""
        logs = self.fold(batch, BULK, n_likelihoods=n_samples).log_likelihoods
        estimates: Floats = np.log(n_samples) - np.logaddexp.reduce(-logs, axis=1)
        return estimates

    def _arguments(self, batch: Bags, prior: Floats, tilt: Floats) -> tuple[Any, Any, Any, Any, Any]:
        """Inputs of one type and layout, so that each kernel is compiled once."""
        words = np.array(batch.words, dtype=np.int32)
        if len(words) and not 0 <= words.min() <= words.max() < len(self.word_topic):
            raise ValueError("a word id lies outside the model's vocabulary")
        base, tilt = (
            np.maximum(weights, _SMALLEST_TOPIC_WEIGHT, dtype=np.float32, order="C")
            for weights in (prior * tilt, tilt)
        )
        return words, np.array(batch.offsets, dtype=np.int64), self.word_topic, base, tilt


def evenly(positions: Integers, count: int) -> Integers:
    """At most `count` of the positions, spread over all of them."""
    if len(positions) <= count:
        return positions
    # Jittered, so that a corpus whose rows repeat a pattern is not met at the same phase each time.
    steps = np.arange(count + 1) * len(positions) // count
    return positions[np.random.default_rng(0).integers(steps[:-1], steps[1:])]


def within_budget(positions: Integers, lengths: Integers, most_tokens: int) -> Integers:
    """Those of the positions whose documents have words: all, or a sample of about `most_tokens` tokens."""
    positions = positions[lengths[positions] > 0]
    n_tokens = np.minimum(lengths[positions], MOST_DOCUMENT_TOKENS).sum()
    return evenly(positions, int(len(positions) * most_tokens // max(n_tokens, 1)) + 1)
