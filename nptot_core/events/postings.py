"""Which documents hold each feature. A feature is a word or a topic, and both are searched in one way."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from nptot_core.arrays import Booleans, Floats, Integers
from nptot_core.corpus.hashing import scramble
from nptot_core.jit import bare_kernel, kernel

WHOLE = 255
# Smaller parts of a document are mostly the sampler's uncertainty.
_LEAST_PART = 0.1
_FEWEST_COPIED_WORDS = 2
_MOST_FORMS = 4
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


def index_features(
    words: Integers,
    offsets: Integers,
    vocabulary: Sequence[str],
    counts: sparse.csr_array,
    searched: Booleans,
    documents: Integers,
) -> Postings:
    """Index `documents` by the features that are `searched`."""
    forms = _forms(vocabulary)
    starts, ranks, values, distinct = _invert(
        words.astype(np.int32, copy=False),
        offsets.astype(np.int64, copy=False),
        forms,
        counts.indptr,
        counts.indices,
        counts.data,
        searched,
        documents.astype(np.int64, copy=False),
    )
    return Postings(len(forms), forms, starts, ranks, values, np.stack([distinct, np.ones(len(documents))]))


def _forms(vocabulary: Sequence[str]) -> NDArray[np.int32]:
    """A hashtag counts as its word; a phrase as its spelling in one word, and as each of its words."""
    parts = [_BETWEEN_WORDS.split(term.removeprefix("#")) for term in vocabulary]
    spelt: dict[str, int] = {}
    for word in sorted(range(len(vocabulary)), key=lambda word: vocabulary[word].startswith("#")):
        spelt.setdefault("".join(parts[word]), word)
    forms = np.full((len(vocabulary), _MOST_FORMS), -1, np.int32)
    forms[:, 0] = [spelt["".join(own)] for own in parts]
    for word, own in enumerate(parts):
        if len(own) > 1:
            known = [spelt[part] for part in own if part in spelt][: _MOST_FORMS - 1]
            forms[word, 1 : 1 + len(known)] = known
    return forms


def originals(words: Integers, offsets: Integers, documents: Integers) -> Integers:
    """`documents` less the copies: those with the same words as an earlier one in the list, in any order.

    Only the vocabulary's words are compared, so a repost is a copy whatever link or handle it adds.
    """
    keys = scramble(np.arange(1, words.max(initial=0) + 2, dtype=np.uint64))
    sums = _sum_keys(words.astype(np.int32, copy=False), offsets.astype(np.int64, copy=False), keys)
    kept = np.diff(offsets)[documents] < _FEWEST_COPIED_WORDS
    kept[np.unique(sums[documents], return_index=True)[1]] = True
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
    low, high = 0, len(values)
    while low < high:
        middle = (low + high) >> 1
        if values[middle] < least:
            low = middle + 1
        else:
            high = middle
    return low


@bare_kernel
def entries(postings: Postings, feature: int, low: int, high: int) -> tuple[int, int]:
    """The run of a feature's entries for the ranks from `low` up to `high`."""
    start = postings.offsets[feature]
    ranks = postings.ranks[start : postings.offsets[feature + 1]]
    return start + first_at(ranks, low), start + first_at(ranks, high)


@kernel
def _invert(
    words: Integers,
    offsets: Integers,
    forms: Integers,
    topic_offsets: Integers,
    topics: Integers,
    tokens: Floats,
    searched: Booleans,
    documents: Integers,
) -> tuple[NDArray[np.int64], NDArray[np.int32], NDArray[np.uint8], Floats]:
    """A counting sort: the first pass counts each feature's entries, and the second writes them."""
    n_words, n_features = len(forms), len(searched)
    starts, ends = np.zeros(n_features + 1, np.int64), np.zeros(n_features, np.int64)
    ranks, values = np.empty(0, np.int32), np.empty(0, np.uint8)
    distinct = np.zeros(len(documents))
    for writing in range(2):
        last_seen = np.zeros(n_words, np.int64)
        for rank, document in enumerate(documents):
            for token in range(offsets[document], offsets[document + 1]):
                for word in forms[words[token]]:
                    if word < 0:
                        break
                    if last_seen[word] <= rank and searched[word]:
                        last_seen[word] = rank + 1
                        if writing:
                            ranks[ends[word]], values[ends[word]] = rank, WHOLE
                            distinct[rank] += 1
                        ends[word] += 1
            length = 1e-9
            for entry in range(topic_offsets[document], topic_offsets[document + 1]):
                length += tokens[entry]
            for entry in range(topic_offsets[document], topic_offsets[document + 1]):
                feature = n_words + topics[entry]
                if tokens[entry] >= _LEAST_PART * length and searched[feature]:
                    if writing:
                        ranks[ends[feature]] = rank
                        values[ends[feature]] = int(WHOLE * tokens[entry] / length + 0.5)
                    ends[feature] += 1
        if not writing:
            for feature in range(n_features):
                starts[feature + 1] = starts[feature] + ends[feature]
                ends[feature] = starts[feature]
            ranks, values = np.empty(starts[-1], np.int32), np.empty(starts[-1], np.uint8)
    return starts, ranks, values, distinct
