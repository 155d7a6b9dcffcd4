"""Where each word stands in its sentences: the evidence that it is, or is not, a noun.

No grammar is built in. Articles and prepositions show themselves as the grammar words that other grammar
words seldom follow, and a noun comes after them about as often as any unlisted word does.
"""

import numpy as np

from nptot_core.arrays import Booleans, Floats, Integers
from nptot_core.corpus.tokens import CAPITAL, UPPER, Tokens


class Side:
    """How often each word has, on one side, a neighbour of the kind that content words have there."""

    def __init__(
        self, words: Integers, neighbours: Integers, counts: Floats, grammar: Booleans, listed: Booleans
    ) -> None:
        size = len(counts)
        usual = counts[grammar].sum() / max(counts.sum(), 1)
        beside_grammar = np.bincount(neighbours, grammar[words], size) + usual
        signals = grammar & (beside_grammar < 0.5 * usual * (np.bincount(neighbours, minlength=size) + 1))
        self.observed = np.bincount(words, signals[neighbours], size).astype(float)
        self.expected = _expected(self.observed, counts, listed)
        self.ratio = self.observed / self.expected

        pairs = words[listed[words]].astype(np.int64) * size + neighbours[listed[words]]
        pairs, repeats = np.unique(pairs, return_counts=True)
        shares = np.where(repeats > 1, repeats / np.maximum(counts[pairs // size], 1), 0)
        self.in_a_term, self.in_a_formula = np.zeros(size, bool), np.zeros(size, bool)
        # A word that mostly has one neighbour ("quantum computer") has little chance to show others.
        self.in_a_term[pairs[(shares >= 0.25) & ~listed[pairs % size]] // size] = True
        self.in_a_formula[pairs[shares >= 0.7] // size] = True


class Usage:
    def __init__(self, sample: Tokens, words: list[str], trusted: Booleans, listed: Booleans) -> None:
        size, ids = len(words), sample.ids
        # "US" and "WHO" say nothing of "us" and "who", unless everything is in capitals.
        upper = sample.marks & UPPER > 0
        plain = ~upper if 2 * np.count_nonzero(upper) < len(upper) else np.ones_like(upper)
        self.counts = np.bincount(ids[plain], minlength=size).astype(float)
        seconds = np.flatnonzero(sample.joined[1:]) + 1
        later, earlier = seconds[plain[seconds]], seconds[plain[seconds - 1]] - 1
        # A heading's first word has nothing before it, whatever its part of speech.
        preceded = np.bincount(ids[plain & ~sample.stops[:-1]], minlength=size).astype(float)
        particles = trusted & np.array([len(word) <= 5 for word in words])
        self.before = Side(ids[later], ids[later - 1], preceded, particles, listed)
        self.after = Side(ids[earlier], ids[earlier + 1], self.counts, particles, listed)

        endings = self.after.observed + self.counts - np.bincount(ids[earlier], minlength=size)
        self.expected_endings = _expected(endings, self.counts, listed)
        self.ending_ratio = endings / self.expected_endings
        """How readily the word ends a phrase, which a determiner or a modal verb cannot."""

        numbers = np.fromiter(map(str.isdecimal, words), bool, size)
        self.is_counted = np.bincount(ids[later], numbers[ids[later - 1]], size) > 0.2 * self.counts
        capitals = np.bincount(ids[later], sample.marks[later] & CAPITAL > 0, size)
        inside = np.bincount(ids[later], minlength=size)
        rates = capitals / np.maximum(inside, 1)
        self.small_among_capitals: Booleans = (
            (rates < 0.15) & (inside >= 3) & (capitals[~listed].sum() > 0.4 * inside[~listed].sum())
        )
        """Written small where most content words are not, which in German rules out a noun."""
        # In Title Case even the longer grammar words have capitals.
        common = trusted & (self.counts >= 5)
        self.capitalised: Booleans = rates >= 0.3 + (np.quantile(rates[common], 0.8) if common.any() else 0)


def _expected(observed: Floats, counts: Floats, listed: Booleans) -> Floats:
    expected: Floats = np.maximum(counts * observed[~listed].sum() / max(counts[~listed].sum(), 1), 1e-9)
    return expected
