"""Seeded topics: pseudo-tokens that stay in the word-topic counts, and the text around the seed words.

    p(z = k) ~ (n_dk + h_dk + ...) (n_wk + s_wk + eta) / (n_k + s_k + V eta)

As in seeded LDA, s_wk is a multiple of a seed word's count. That alone lets a topic hold its seeds and drift
to another subject, so the words that keep company with the seeds get pseudo-tokens too.
h_dk is a pseudo-count for the documents that hold a seed.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse

from nptot_core.arrays import Booleans, Floats, Integers
from nptot_core.corpus import TrainingSet
from nptot_core.corpus.tokens import distinct, positions_of
from nptot_core.jit import kernel
from nptot_core.sampler.pseudo_counts import PseudoCounts

# Tuned by benchmarks/seeds.py on headlines with editors' categories, and on concepts in speeches.
WEIGHT = 3.0  # pseudo-tokens for each real one; with more, a topic shrinks to the texts that hold its seeds
REACH = 16  # words on either side of a seed word
LEAST_LIFT = 2.0  # of a word near the seeds, over the rest of the text of that time
DOCUMENT_COUNT = 1.0  # for a seeded topic, in the prior of each document that holds one of its seeds
_STANDARD_ERRORS = 2.0
_ERAS = 16


class Contexts(NamedTuple):
    """Stretches of tokens, in order. None overlaps another or spans two documents."""

    starts: Integers
    ends: Integers
    documents: Integers

    def only(self, chosen: Booleans) -> "Contexts":
        return Contexts(*(part[chosen] for part in self))

    def positions(self) -> Integers:
        return positions_of(self.starts, self.ends - self.starts)

    def counts(self, values: Integers, n_values: int) -> Integers:
        """(2, n_values): the tokens with each value, and the stretches with any."""
        return _count_within(values, self.starts, self.ends, n_values)


@dataclass(frozen=True, eq=False)
class Seeding:
    """The seeded topics. They keep their slots throughout a chain, and never die."""

    labels: list[str]
    slots: Integers  # (S,)
    words: list[Integers]  # each topic's seed words
    n_documents: list[int]  # the training documents that hold any
    pseudo_tokens: sparse.coo_array  # (S, V)
    contexts: list[Contexts]  # in the layout, around all of a topic's seed words
    own_contexts: list[Contexts]  # around those that no other topic has

    def add_words(self, n_wk: Integers, times: int = 1) -> None:
        rows, words = self.pseudo_tokens.coords
        cells = words, self.slots[rows]
        n_wk[cells] = n_wk[cells] + times * self.pseudo_tokens.data

    def with_documents(self, pseudo: PseudoCounts, width: int) -> PseudoCounts:
        """With a count for each seeded topic in the documents that hold its seeds.

        Otherwise a document's vector or its other words would pull even the seed words out of a small topic.
        """
        documents = [distinct(own.documents) for own in self.contexts]
        cells = np.concatenate(documents), np.repeat(self.slots, list(map(len, documents)))
        shape = len(pseudo.offsets) - 1, width
        both = sparse.csr_array((pseudo.counts, pseudo.topics, pseudo.offsets), shape)
        both = both + sparse.csr_array((np.full(len(cells[0]), DOCUMENT_COUNT, np.float32), cells), shape)
        return PseudoCounts(both.indptr.astype(np.int64), both.indices.astype(np.uint16), both.data)

    def start_in_contexts(self, z: Integers, chosen: Booleans) -> None:
        """Of the `chosen` documents. Where contexts overlap, the rarer topic has them."""
        for row in np.argsort([-len(own.starts) for own in self.own_contexts], kind="stable"):
            contexts = self.own_contexts[row]
            z[contexts.only(chosen[contexts.documents]).positions()] = self.slots[row]


def plan_seeding(training: TrainingSet, words: Integers, offsets: Integers, slots: Integers) -> Seeding:
    """For a layout of these `words` and `offsets`. The pseudo-tokens are from all the training documents."""
    seeds, n_words = [seed.words for seed in training.seeds], len(training.vocabulary)
    n_owners = np.bincount(np.concatenate(seeds), minlength=n_words)
    unshared = [own[n_owners[own] == 1] if (n_owners[own] == 1).any() else own for own in seeds]
    in_layout = _contexts([*seeds, *unshared], words, offsets, n_words)
    in_corpus = _contexts([*seeds, *unshared], training.words, training.offsets, n_words)

    trained, moments = training.counted & ~training.held_out, training.times.middle
    eras = np.where(trained, np.searchsorted(np.sort(moments), moments) * _ERAS // len(moments), -1)
    everything = Contexts(training.offsets[:-1], training.offsets[1:], np.arange(len(eras)))
    usual = _by_era(everything, eras, training.words, n_words)[0]
    uses, rows = usual.sum(axis=0), []
    for own, contexts in zip(seeds, in_corpus[len(seeds) :], strict=True):
        tokens = _surplus(_by_era(contexts, eras, training.words, n_words), usual) * (n_owners == 0)
        tokens[own] = uses[own] / n_owners[own]
        rows.append(sparse.csr_array(np.ceil(WEIGHT * tokens[None]).astype(np.int64)))
    return Seeding(
        labels=[seed.label for seed in training.seeds],
        slots=slots,
        words=seeds,
        n_documents=[int(trained[distinct(own.documents)].sum()) for own in in_corpus[: len(seeds)]],
        pseudo_tokens=sparse.coo_array(sparse.vstack(rows)),
        contexts=in_layout[: len(seeds)],
        own_contexts=in_layout[len(seeds) :],
    )


def _contexts(seeds: Sequence[Integers], words: Integers, offsets: Integers, n_words: int) -> list[Contexts]:
    """Around each list of words."""
    places = np.flatnonzero((np.bincount(np.concatenate(seeds), minlength=n_words) > 0)[words])
    by_word = sparse.csr_array((np.ones(len(places), bool), (words[places], places)), (n_words, len(words)))
    found = []
    for own in seeds:
        places = np.sort(by_word[own].indices).astype(np.int64)
        documents = np.searchsorted(offsets, places, "right") - 1
        starts = np.maximum(places - REACH, offsets[documents])
        ends = np.minimum(places + REACH + 1, offsets[documents + 1])
        opens = starts >= np.roll(ends, 1)
        opens[:1] = True
        found.append(Contexts(starts[opens], ends[np.roll(opens, -1)], documents[opens]))
    return found


def _by_era(contexts: Contexts, eras: Integers, words: Integers, n_words: int) -> Integers:
    """(2, eras, V), as `Contexts.counts`."""
    own = eras[contexts.documents]
    return np.stack([contexts.only(own == era).counts(words, n_words) for era in range(_ERAS)], axis=1)


def _surplus(counts: Integers, usual: Integers) -> Floats:
    """(V,) the uses near the seeds beyond those expected, for words that have clearly more there.

    The expected rate is that of each era's other text, so that a concept does not take up its era's idiom.
    """
    near, n_contexts = counts
    rest, seen = usual - near, near.sum(axis=0)
    expected = ((near.sum(axis=1) / np.maximum(rest.sum(axis=1), 1))[:, None] * rest).sum(axis=0)
    is_clear = seen > LEAST_LIFT * expected + _STANDARD_ERRORS * np.sqrt(expected)
    return np.where(is_clear & (n_contexts.sum(axis=0) > 1), seen - expected, 0.0)


@kernel
def _count_within(values: Integers, starts: Integers, ends: Integers, n_values: int) -> Integers:
    counts, latest = np.zeros((2, n_values), np.int64), np.full(n_values, -1)
    for stretch in range(len(starts)):
        for value in values[starts[stretch] : ends[stretch]]:
            counts[0, value] += 1
            counts[1, value] += latest[value] != stretch
            latest[value] = stretch
    return counts
