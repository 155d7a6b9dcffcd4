"""Which documents hold each feature. A feature is a word or a topic, and both are searched in one way."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from nptot_core.arrays import Booleans, Floats, Integers
from nptot_core.corpus.hashing import scramble
from nptot_core.corpus.tokens import grouped
from nptot_core.jit import bare_kernel, kernel
from nptot_core.threads import in_any_order

WHOLE = 255
# Smaller parts of a document are mostly the sampler's uncertainty.
_LEAST_PART = 0.1
_FEWEST_COPIED_WORDS = 2
_MOST_FORMS = 4
_TOKENS_A_THREAD = 100_000
_BETWEEN_WORDS = re.compile(r"[ -]")


class Postings(NamedTuple):
    """Features are the words and then the topics. Each has a run of entries, in order of time."""

    n_words: int
    forms: NDArray[np.int32]  # (V, _MOST_FORMS) the words that each term counts as, and then -1
    offsets: NDArray[np.int64]  # (F + 1,)
    ranks: NDArray[np.int32]
    values: NDArray[np.uint8]  # WHOLE for a word, however often it is used; for a topic, its part of that
    # (2, n) each document's chances to hold a feature: its distinct words for a word, and 1 for a topic
    exposure: Floats


class _Held(NamedTuple):
    """The words and topics of the corpus's documents, and which of both to index."""

    words: Integers
    offsets: Integers
    forms: Integers
    topic_offsets: Integers
    topics: Integers
    tokens: Floats
    searched: Booleans
    documents: Integers


def index_features(
    words: Integers,
    offsets: Integers,
    vocabulary: Sequence[str],
    counts: sparse.csr_array,
    searched: Booleans,
    documents: Integers,
    threads: int = 1,
) -> Postings:
    """Index `documents` by the features that are `searched`."""
    forms = _forms(vocabulary)
    held = _Held(
        words.astype(np.int32, copy=False),
        offsets.astype(np.int64, copy=False),
        forms,
        counts.indptr,
        counts.indices,
        counts.data,
        searched,
        documents.astype(np.int64, copy=False),
    )
    # A counting sort: each thread counts the entries of a run of ranks, and then writes them.
    n_parts = min(threads, len(words) // _TOKENS_A_THREAD + 1)
    bounds = np.arange(n_parts + 1) * len(documents) // n_parts
    cursors, exposure = np.zeros((n_parts, len(searched)), np.int64), np.ones((2, len(documents)))

    def invert(ranks: NDArray[np.int32], values: NDArray[np.uint8]) -> None:
        in_any_order(
            threads,
            n_parts,
            lambda part: _invert(
                held, bounds[part], bounds[part + 1], cursors[part], ranks, values, exposure[0]
            ),
        )

    invert(np.empty(0, np.int32), np.empty(0, np.uint8))
    starts = np.append(0, np.cumsum(cursors.sum(axis=0)))
    cursors[:] = starts[:-1] + np.cumsum(cursors, axis=0) - cursors
    ranks, values = np.empty(starts[-1], np.int32), np.full(starts[-1], WHOLE, np.uint8)
    invert(ranks, values)
    return Postings(len(forms), forms, starts, ranks, values, exposure)


def _forms(vocabulary: Sequence[str]) -> NDArray[np.int32]:
    """A hashtag counts as its word; a phrase as its spelling in one word, and as each of its words."""
    spellings = [term.removeprefix("#").replace("-", "").replace(" ", "") for term in vocabulary]
    altered = [word for word, term in enumerate(vocabulary) if term != spellings[word]]
    # Of the terms with one spelling, the first that is no hashtag stands for all.
    tags = [word for word in altered if vocabulary[word].startswith("#")]
    last_first = np.append(np.delete(np.arange(len(vocabulary)), tags), tags).astype(int)[::-1].tolist()
    spelt = dict(zip(map(spellings.__getitem__, last_first), last_first, strict=True))
    forms = np.full((len(vocabulary), _MOST_FORMS), -1, np.int32)
    forms[:, 0] = list(map(spelt.__getitem__, spellings))
    for word in altered:
        if len(parts := _BETWEEN_WORDS.split(vocabulary[word].removeprefix("#"))) > 1:
            known = [spelt[part] for part in parts if part in spelt][: _MOST_FORMS - 1]
            forms[word, 1 : 1 + len(known)] = known
    return forms


def originals(words: Integers, offsets: Integers, documents: Integers) -> Integers:
    """`documents` less the copies: those with the same words as an earlier one in the list, in any order.

    Only the vocabulary's words are compared, so a repost is a copy whatever link or handle it adds.
    """
    keys = scramble(np.arange(1, words.max(initial=0) + 2, dtype=np.uint64))
    sums = _sum_keys(words.astype(np.int32, copy=False), offsets.astype(np.int64, copy=False), keys)
    kept = np.diff(offsets)[documents] < _FEWEST_COPIED_WORDS
    kept[grouped(sums[documents])[1]] = True
    return documents[kept]


@kernel
def _sum_keys(words: Integers, offsets: Integers, keys: NDArray[np.uint64]) -> NDArray[np.uint64]:
    sums = np.zeros(len(offsets) - 1, np.uint64)
    for document in range(len(sums)):
        for token in range(offsets[document], offsets[document + 1]):
            sums[document] += keys[words[token]]
    return sums


@bare_kernel
def first_at(values: Integers, least: int) -> int:
    """The first place in sorted values that holds `least` or more."""
    low, size = 0, len(values)
    while size:  # without a branch on the values, which no processor could predict
        half = (size + 1) >> 1
        low += half * (values[np.uint64(low + half - 1)] < least)
        size -= half
    return low


@bare_kernel
def entries(postings: Postings, feature: int, low: int, high: int) -> tuple[int, int]:
    """The run of a feature's entries for the ranks from `low` up to `high`."""
    start = postings.offsets[feature]
    ranks = postings.ranks[start : postings.offsets[feature + 1]]
    return start + first_at(ranks, low), start + first_at(ranks, high)


@kernel
def _invert(
    held: _Held,
    low: int,
    high: int,
    cursors: Integers,
    ranks: Integers,
    values: Integers,
    distinct: Floats,
) -> None:
    """Move each feature's cursor past its entries in these ranks, and write them if `ranks` has room."""
    words, offsets, forms, topic_offsets, topics, tokens, searched, documents = held
    n_words, writing = len(forms), len(ranks) > 0
    last_seen = np.full(n_words, -1, np.int32)
    for rank in range(low, high):
        document, n_distinct = documents[rank], 0
        for token in range(offsets[document], offsets[document + 1]):
            for form in range(_MOST_FORMS):
                word = forms[np.uint32(words[token]), form]
                if word < 0:
                    break
                if last_seen[word] < rank:
                    if writing and searched[word]:
                        ranks[np.uint64(cursors[word])] = rank
                    # Every word counts, or an era of much background would seem rich in all others.
                    last_seen[word], n_distinct = rank, n_distinct + 1
                    cursors[word] += searched[word]
        distinct[rank], length = n_distinct, 1e-9
        for entry in range(topic_offsets[document], topic_offsets[document + 1]):
            length += tokens[entry]
        for entry in range(topic_offsets[document], topic_offsets[document + 1]):
            feature = n_words + topics[entry]
            if tokens[entry] >= _LEAST_PART * length and searched[feature]:
                if writing:
                    ranks[cursors[feature]] = rank
                    values[cursors[feature]] = int(WHOLE * tokens[entry] / length + 0.5)
                cursors[feature] += 1
