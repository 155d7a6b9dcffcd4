"""The words that set each story's documents apart, and how well each document tells the story."""

import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy import sparse

from nptot_core.arrays import Floats, Integers
from nptot_core.events.postings import Postings
from nptot_core.jit import kernel
from nptot_core.threads import in_any_order

N_WORDS = 10


class Profiles(NamedTuple):
    """Rows are stories, and columns their words, best first. An unused place has no weight."""

    words: Integers
    weights: Floats  # m log(m / expected), for a word that m of the story's documents hold
    shares: Floats  # the word's part of the distinct words of those documents
    telling: Floats  # for each entry of `members`


def profile(
    members: sparse.csr_array,
    documents: Integers,
    words: Integers,
    offsets: Integers,
    postings: Postings,
    threads: int = 1,
) -> Profiles:
    """`members` is (stories, ranks), and `documents` gives each rank's position in the corpus."""
    spread = np.diff(postings.offsets[: postings.n_words + 1])
    bounds, positions = members.indptr.astype(np.int64), documents[members.indices].astype(np.int64)
    words, offsets = words.astype(np.int32, copy=False), offsets.astype(np.int64, copy=False)
    spelling, rates = postings.forms[:, 0].copy(), spread / max(spread.sum(), 1)
    cuts = np.searchsorted(bounds[:-1], np.arange(1, threads) * len(positions) / threads)
    stories = list(pairwise([0, *cuts.tolist(), members.shape[0]]))

    def of_some(task: int) -> tuple[Integers, Floats, Floats, Floats]:
        own = bounds[stories[task][0] : stories[task][1] + 1]
        return _profile(own - own[0], positions[own[0] : own[-1]], words, offsets, spelling, rates)

    return Profiles(*map(np.concatenate, zip(*in_any_order(threads, len(stories), of_some), strict=True)))


@kernel
def _profile(
    bounds: Integers, members: Integers, words: Integers, offsets: Integers, spelling: Integers, rates: Floats
) -> tuple[Integers, Floats, Floats, Floats]:
    shape = (len(bounds) - 1, N_WORDS)
    tops, weights, shares = np.zeros(shape, np.int64), np.zeros(shape), np.zeros(shape)
    telling = np.zeros(len(members))
    counts, seen, met = np.zeros(len(rates)), np.full(len(rates), -1), np.empty(len(rates), np.int64)
    for story in range(shape[0]):
        n_met, total = 0, 0
        for member in range(bounds[story], bounds[story + 1]):
            for term in words[offsets[members[member]] : offsets[members[member] + 1]]:
                word = spelling[term]
                if seen[word] != member and rates[word] > 0:
                    if counts[word] == 0:
                        met[n_met] = word
                        n_met += 1
                    seen[word] = member
                    counts[word] += 1
                    total += 1
        top, weight, share = tops[story], weights[story], shares[story]
        for word in met[:n_met]:
            # One document's words are not the story's.
            merit = (counts[word] - 1) * math.log(counts[word] / (total * rates[word]))
            place = N_WORDS
            while place > 0 and weight[place - 1] < merit:
                place -= 1
                if place + 1 < N_WORDS:
                    top[place + 1], weight[place + 1], share[place + 1] = (
                        top[place],
                        weight[place],
                        share[place],
                    )
                top[place], weight[place], share[place] = word, merit, counts[word] / total
            counts[word] = 0

        for place in range(N_WORDS):
            counts[top[place]] += math.sqrt(weight[place])
        for member in range(bounds[story], bounds[story + 1]):
            own = words[offsets[members[member]] : offsets[members[member] + 1]]
            for term in own:
                word = spelling[term]
                telling[member] += counts[word] if seen[word] != -2 - member else 0.0
                seen[word] = -2 - member
            telling[member] /= math.sqrt(len(own) + total / (bounds[story + 1] - bounds[story]) + 1)
        for word in top:
            counts[word] = 0
    return tops, weights, shares, telling
