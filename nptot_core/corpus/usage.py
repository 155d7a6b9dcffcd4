"""Where each word stands in its sentences: the evidence that it is, or is not, a noun.

No grammar is built in. Articles and prepositions show themselves as the grammar words that other grammar
words seldom follow, and a noun comes after them about as often as any unlisted word does.
"""

import numpy as np
from numpy.typing import NDArray

from nptot_core.arrays import Booleans, Floats
from nptot_core.corpus.tokens import CAPITAL, UPPER, Tokens, count_where, grouped
from nptot_core.threads import side_by_side


class Side:
    """How often each word has, on one side, a neighbour of the kind that content words have there."""

    def __init__(
        self,
        words: NDArray[np.int32],
        neighbours: NDArray[np.int32],
        adjoin: Booleans,
        counts: Floats,
        grammar: Booleans,
        listed: Booleans,
    ) -> None:
        """Only the places where the word and its neighbour `adjoin` count."""
        size = len(counts)
        usual = counts[grammar].sum() / max(counts.sum(), 1)
        beside_grammar = count_where(neighbours, adjoin & grammar.take(words), size) + usual
        signals = grammar & (beside_grammar < 0.5 * usual * (count_where(neighbours, adjoin, size) + 1))
        self.observed = count_where(words, adjoin & signals.take(neighbours), size).astype(float)
        self.expected = _expected(self.observed, counts, listed)
        self.ratio = self.observed / self.expected

        places = np.flatnonzero(adjoin & listed.take(words))
        pairs = words[places].astype(np.int64) * size + neighbours[places]
        _, firsts, repeats = grouped(pairs)
        pairs = pairs[firsts]
        shares = np.where(repeats > 1, repeats / np.maximum(counts[pairs // size], 1), 0)
        self.in_a_term, self.in_a_formula = np.zeros(size, bool), np.zeros(size, bool)
        # A word that mostly has one neighbour ("quantum computer") has little chance to show others.
        self.in_a_term[pairs[(shares >= 0.25) & ~listed[pairs % size]] // size] = True
        self.in_a_formula[pairs[shares >= 0.7] // size] = True


class Usage:
    def __init__(
        self, sample: Tokens, words: list[str], trusted: Booleans, listed: Booleans, threads: int = 1
    ) -> None:
        size, ids = len(words), sample.ids
        # "US" and "WHO" say nothing of "us" and "who", unless everything is in capitals.
        upper = sample.marks & UPPER > 0
        plain = ~upper if 2 * np.count_nonzero(upper) < len(upper) else np.ones_like(upper)
        self.counts = count_where(ids, plain, size).astype(float)
        firsts, seconds, joined = ids[:-1], ids[1:], sample.joined[1:]
        later, earlier = joined & plain[1:], joined & plain[:-1]
        # A heading's first word has nothing before it, whatever its part of speech.
        preceded = count_where(ids, plain & ~sample.stops[:-1], size).astype(float)
        particles = trusted & (np.fromiter(map(len, words), int, size) <= 5)
        sides: list[Side] = side_by_side(
            threads,
            lambda: Side(seconds, firsts, later, preceded, particles, listed),
            lambda: Side(firsts, seconds, earlier, self.counts, particles, listed),
        )
        self.before, self.after = sides

        endings = self.after.observed + self.counts - count_where(firsts, earlier, size)
        self.expected_endings = _expected(endings, self.counts, listed)
        self.ending_ratio = endings / self.expected_endings
        """How readily the word ends a phrase, which a determiner or a modal verb cannot."""

        numbers = np.fromiter(map(str.isdecimal, words), bool, size)
        self.is_counted = count_where(seconds, later & numbers.take(firsts), size) > 0.2 * self.counts
        capitals = count_where(seconds, later & (sample.marks[1:] & CAPITAL > 0), size)
        inside = count_where(seconds, later, size)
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
