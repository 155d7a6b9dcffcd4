"""Whether vectors say anything about the texts. Vectors that belong to other rows do not."""

import numpy as np
from scipy import sparse

from nptot_core.arrays import Floats, Integers

_FEWEST_PAIRS = 100  # with fewer, the test would miss good vectors
_LEAST_Z = 3.0
_TELLING_SURPLUS = 2.0  # times what chance gives


def neighbours_share_words(pairs: Integers, words: Integers, offsets: Integers) -> bool:
    """Whether the documents of these (n, 2) pairs share more words than when they are paired by chance.

    It is a paired z-test on the cosines of their words, each weighted by its inverse document frequency.
    Where words are so sparse that it cannot rule out a large surplus, the answer is yes.
    """
    if len(pairs) < _FEWEST_PAIRS:
        return True
    documents, places = np.unique(pairs, return_inverse=True)
    first, second = places.reshape(pairs.shape).T
    bags = [np.unique(words[offsets[document] : offsets[document + 1]]) for document in documents]
    held, lengths = np.concatenate(bags), np.array([len(bag) for bag in bags])
    weights = np.log1p(len(bags) / np.bincount(held)[held])
    starts = np.append(0, np.cumsum(lengths))
    weights /= np.repeat(np.sqrt(np.add.reduceat(weights**2, starts[:-1])), lengths)
    rows = sparse.csr_array((weights, held, starts))

    def cosines(others: Integers) -> Floats:
        products: Floats = rows[first].multiply(rows[others]).sum(axis=1) * (first != others)
        return products

    by_chance = cosines(np.random.default_rng(0).permutation(second))
    surplus = cosines(second) - by_chance
    margin = _LEAST_Z * surplus.std() / np.sqrt(len(surplus))
    return bool(surplus.mean() >= margin or surplus.mean() + margin >= _TELLING_SURPLUS * by_chance.mean())
