"""Folding in: the topics and the probability of documents that the fit never saw."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from nptot_core.arrays import Booleans, Floats, Integers, evenly
from nptot_core.corpus.bags import Bags
from nptot_core.jit import summing_kernel
from nptot_core.prediction import chains, mean_field, partitions
from nptot_core.sampler.directions import cosines_between
from nptot_core.sampler.meaning_step import Compass, pseudo_counts_of_new
from nptot_core.sampler.posterior import TopicCurves

# Scores read no further into a document, which bounds the cost of a book.
MOST_DOCUMENT_TOKENS = 10_000

_SHORT_DOCUMENT_TOKENS = 24
# The exact sum is taken where it costs no more than sampling. A draw takes as long as so many of its steps.
_MOST_EXACT_TOKENS, _STEPS_A_DRAW, _STEPS_A_TABLE = 10, 120, 40
_STRIP_WORDS = 512  # a transpose in strips stays in the cache
_SMALLEST_COUNT = 0.02
_SMALLEST_SHARE = 0.01  # of a wordless document's largest
# Bounds that keep every product of a kernel a positive, normal float32.
_SMALLEST_WORD_WEIGHT = 1e-15
_TOPIC_WEIGHT_RANGE = 1e10

DateTerms = tuple[Floats, Floats]  # `TopicCurves.date_terms`, as kernels take them


@dataclass(frozen=True)
class Effort:
    """How hard to work on each document."""

    draws: int  # for a short one, over all the sweeps that are averaged
    passes: int  # for a long one


BULK = Effort(draws=300, passes=8)
SCORING = Effort(draws=600, passes=8)
CAREFUL = Effort(draws=3000, passes=12)


@dataclass(frozen=True, eq=False)
class FoldedIn:
    """The topics of one batch."""

    counts: Floats  # (n, K) expected tokens in each topic
    prior: Floats  # (n, K)
    tilt: Floats  # (n, K)

    @property
    def next_topic(self) -> Floats:
        """(n, K): the probability of each topic for one more word of the same date."""
        weights = (self.counts + self.prior) * self.tilt
        normalised: Floats = weights / weights.sum(axis=1, keepdims=True)
        return normalised

    def sparse_counts(self, lengths: Integers) -> sparse.csr_array:
        """`counts` without their traces of a token. Rows still sum to the documents' lengths."""
        return sparse.csr_array(_without_traces(self.counts, lengths.astype(np.int64)), self.counts.shape)


@summing_kernel
def _without_traces(counts: Floats, lengths: Integers) -> tuple[Floats, Integers, Integers]:
    values, topics = np.empty(counts.size + 1, np.float32), np.empty(counts.size + 1, np.int32)
    offsets, end = np.zeros(len(counts) + 1, np.int32), 0
    for d in range(len(counts)):
        largest, total = np.float32(0), np.float32(0)
        for k in range(counts.shape[1]):
            largest = max(largest, counts[d, k])
        floor = min(_SMALLEST_COUNT, largest / 4)
        for k in range(counts.shape[1] if largest else 0):
            values[end], topics[end] = counts[d, k], k
            end += counts[d, k] >= floor
        for entry in range(offsets[d], end):
            total += values[entry]
        for entry in range(offsets[d], end):
            values[entry] *= lengths[d] / total
        offsets[d + 1] = end
    return values[:end].copy(), topics[:end].copy(), offsets


class Predictor:
    """A model's topics, curves and directions, laid out for the kernels. Safe to share between threads."""

    def __init__(self, topic_word: Floats, curves: TopicCurves, compass: Compass | None = None) -> None:
        self.curves, self.compass = curves, compass
        self.word_topic = np.empty(topic_word.shape[::-1], np.float32)
        for first in range(0, len(self.word_topic), _STRIP_WORDS):
            strip = slice(first, first + _STRIP_WORDS)
            np.maximum(topic_word[:, strip].T, _SMALLEST_WORD_WEIGHT, out=self.word_topic[strip])

    def fold_in(self, batch: Bags, effort: Effort, terms: DateTerms | None = None) -> FoldedIn:
        """The topics of one batch, given its dates and directions. `terms` are its `date_terms`, if known.

        A few words leave several readings open, which an exact sum or sampling averages, and mean field would
        choose between. On longer documents mean field is the closer to the exact answer for the same work.
        """
        prior, tilt = terms or self.date_terms(batch)
        if (pseudo := self.pseudo_counts(batch, prior)) is not None:
            prior = prior + pseudo
        inputs, lengths = (*self._words(batch), prior, tilt), batch.lengths
        affordable = effort.draws * _STEPS_A_DRAW // (prior.shape[1] + _STEPS_A_TABLE)
        exact = min(max(affordable.bit_length() - 1, 1), _MOST_EXACT_TOKENS)
        is_long = lengths >= _SHORT_DOCUMENT_TOKENS
        counts = np.zeros(prior.shape, np.float32)
        if (lengths <= exact).any():
            partitions.seat(*inputs, exact, counts)
        if (sweeps := effort.draws // np.maximum(lengths, 1) * ((lengths > exact) & ~is_long)).any():
            chains.gibbs(*inputs, sweeps, counts, np.zeros((len(batch), 0)))
        if is_long.any():
            room = self._room(min(lengths.max(), len(self.word_topic)))
            mean_field.settle(*inputs, effort.passes * is_long, room, counts)
        return FoldedIn(np.maximum(counts, 0, out=counts), prior, tilt)

    def pseudo_counts(self, batch: Bags, prior: Floats) -> Floats | None:
        """(n, K): what the documents' directions add to their dates' `prior`; None without directions."""
        if self.compass is None or batch.directions is None:
            return None
        pseudo, placed = np.zeros_like(prior), batch.directions.positions
        cosines = cosines_between(batch.directions.present(), self.compass.directions)
        pseudo[placed] = pseudo_counts_of_new(cosines, prior[placed], self.compass.pull)
        return pseudo

    def wordless_mixtures(self, documents: Bags) -> sparse.csr_array:
        """(n, K): the mixtures of documents with a direction but no known word. Other rows are empty."""
        wanted = np.zeros(len(documents), bool)
        if documents.directions is not None:
            wanted = (documents.lengths == 0) & (documents.directions.rows >= 0)

        def mixtures(batch: Bags) -> sparse.csr_array:
            prior, tilt = self.date_terms(batch)
            pseudo = self.pseudo_counts(batch, prior)
            weights = tilt * (0 if pseudo is None else pseudo)
            weights[weights < _SMALLEST_SHARE * weights.max(axis=1, keepdims=True)] = 0
            return sparse.csr_array(weights / weights.sum(axis=1, keepdims=True))

        return spread_rows(_stacked(documents.take(np.flatnonzero(wanted)).map(mixtures)), wanted)

    def counts(self, documents: Bags, threads: int = 1) -> sparse.csr_array:
        """(n, K) float32 expected tokens in each topic, for any number of documents."""
        parts = documents.map(lambda batch: self.fold_in(batch, BULK).sparse_counts(batch.lengths), threads)
        return _stacked(parts)

    def completion(self, batch: Bags, effort: Effort = SCORING, terms: DateTerms | None = None) -> Floats:
        """(n,): log probability of each document's second half, given its first half and its date."""
        half = batch.lengths // 2
        mixtures = self.fold_in(batch.cut(0, half), effort, terms).next_topic
        scored = batch.cut(half, batch.lengths)
        owners = np.repeat(np.arange(len(batch)), scored.lengths)
        chances = np.einsum("nk,nk->n", self.word_topic[scored.words], mixtures[owners])
        return np.bincount(owners, np.log(chances), len(batch)).astype(np.float64)

    def left_to_right(self, batch: Bags, terms: DateTerms | None = None) -> Floats:
        """(n,): log P(words | date), each word predicted from those before it."""
        room, logs = self._room(batch.lengths.max(initial=0)), np.zeros(len(batch))
        mean_field.left_to_right(*self._words(batch), *(terms or self.date_terms(batch)), room, logs)
        return logs

    def harmonic_mean(self, batch: Bags, n_samples: int) -> Floats:
        """(n,): log P(words | date) by the harmonic mean of P(words | topics), which overestimates it."""
        prior, tilt = self.date_terms(batch)
        sweeps, logs = np.full(len(batch), n_samples), np.zeros((len(batch), n_samples))
        chains.gibbs(*self._words(batch), prior, tilt, sweeps, np.zeros_like(prior), logs)
        estimates: Floats = np.log(n_samples) - np.logaddexp.reduce(-logs, axis=1)
        return estimates

    # Inputs always have one type and layout, so that each kernel is compiled once.

    def _words(self, batch: Bags) -> tuple[Integers, Integers, Floats]:
        words = np.array(batch.words, dtype=np.int32)
        if len(words) and not 0 <= words.min() <= words.max() < len(self.word_topic):
            raise ValueError("a word id lies outside the model's vocabulary")
        return words, np.array(batch.offsets, dtype=np.int64), self.word_topic

    def date_terms(self, batch: Bags) -> DateTerms:
        prior, tilt = (
            np.clip(term, 1 / _TOPIC_WEIGHT_RANGE, _TOPIC_WEIGHT_RANGE).astype(np.float32, order="C")
            for term in self.curves.date_terms(batch.times.start, batch.times.end)
        )
        return prior, tilt

    def _room(self, n_rows: int) -> Floats:
        return np.empty((n_rows, len(self.curves.weights)), np.float32)


def _stacked(parts: list[sparse.csr_array]) -> sparse.csr_array:
    return sparse.csr_array(sparse.vstack(parts, format="csr"))


def spread_rows(rows: sparse.csr_array, wanted: Booleans) -> sparse.csr_array:
    """A row for each of `wanted`: the next of `rows` where it is true, and an empty one elsewhere."""
    offsets = rows.indptr[np.append(0, np.cumsum(wanted))]
    return sparse.csr_array((rows.data, rows.indices, offsets), (len(wanted), rows.shape[1]))


def within_budget(positions: Integers, lengths: Integers, most_tokens: int) -> Integers:
    """Those of the positions whose documents have words: all, or a sample of about `most_tokens` tokens."""
    positions = positions[lengths[positions] > 0]
    n_tokens = np.minimum(lengths[positions], MOST_DOCUMENT_TOKENS).sum()
    return evenly(positions, int(len(positions) * most_tokens // max(n_tokens, 1)) + 1)
