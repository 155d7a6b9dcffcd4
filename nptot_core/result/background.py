"""Background topics: those of manner or of an era's common words, as opposed to subjects."""

import numpy as np
from scipy import sparse, special

from nptot_core.arrays import Booleans, Floats, Integers
from nptot_core.result.documents import FittedDocuments

_ERAS = 16
_MOST_DOCUMENTS = 100_000
# Set by reading the topics of speeches, tweets, and English, German and Chinese news:
# `python -m benchmarks.background` lists the measures beside each topic's words.
_MOST_LIFT = 0.72  # as a part of the median topic's
_LEAST_SPREAD = 0.67  # as a part of that relative lift
_OWN_WORDS = 3
# As a part of the median topic's. Set on speeches; Chinese news stories and papers only check it.
_MOST_SUBSTANCE = 0.8


def is_background(lift: Floats, spread: Floats, substance: Floats) -> Booleans:
    """A subject that fills its era has a low lift too, but has words of its own, which texts repeat."""
    relative = lift / max(float(np.median(lift)), 1e-9)
    return (relative < _MOST_LIFT) & ((spread > _LEAST_SPREAD * relative) | (substance < _MOST_SUBSTANCE))


def topic_substance(topic_word: Floats, tops: Integers, word_substance: Floats | None) -> Floats:
    """How readily texts repeat each topic's top words, over how readily they do the median topic's."""
    if word_substance is None:
        return np.ones(len(tops))
    weights = np.take_along_axis(topic_word, tops, axis=1) + 1e-30
    logs = np.average(np.log(word_substance[tops]), axis=1, weights=weights)
    relative: Floats = np.exp(logs - np.median(logs))
    return relative


def lift_and_spread(topic_word: Floats, tops: Integers, documents: FittedDocuments) -> tuple[Floats, Floats]:
    """Two measures of each topic's top words, both within the topic's own times.

    The lift is the mean log of how much likelier they are in the topic than in all text. A word's spread is
    the entropy of the topics that it is found in, from 0 if it has one to 1 if it is spread as all words
    are. A topic's spread is that of its few least spread words.
    """
    sample = np.arange(0, len(documents), len(documents) // _MOST_DOCUMENTS + 1)
    moments = documents.times[sample].middle
    eras = np.searchsorted(np.sort(moments), moments) * _ERAS // len(sample)
    picker = sparse.csr_array((documents.counted[sample].astype(np.float32), (eras, np.arange(len(sample)))))
    tokens = (picker @ documents.counts[sample]).toarray() + 1e-9
    # Row k is the mix of topics in the times of topic k.
    mixes = (tokens / tokens.sum(axis=0)).T @ (tokens / tokens.sum(axis=1, keepdims=True))
    lift, spread = np.empty((2, len(topic_word)))
    for row, (top, mix) in enumerate(zip(tops, mixes, strict=True)):
        uses = mix[:, None] * topic_word[:, top] + 1e-30
        own, usual = topic_word[row, top] + 1e-30, uses.sum(axis=0)
        lift[row] = np.average(np.log(own / usual), weights=own)
        entropies = special.entr(uses / usual).sum(axis=0)
        spread[row] = np.sort(entropies)[:_OWN_WORDS].mean() / max(special.entr(mix).sum(), 1e-9)
    return lift, spread
