"""Telling the words of a subject from those of a manner of speaking, which rise and fall just as sharply.

A text that has named its subject tends to name it again. Words such as "glad" do not (Church 2000).
"""

import numpy as np

from nptot_core.arrays import Floats, Integers, evenly
from nptot_core.jit import bare_kernel

# A subject's words are repeated this many times as readily as the usual word. Set by reading the events of
# English speeches; Chinese news stories and papers only check it.
_OF_A_SUBJECT = 2.5
# The distinct words of a typical document with which repeats tell nothing, and with which they tell all.
_ROOM_TO_REPEAT = (20, 45)
_PRIOR_DOCUMENTS = 10
_LEAST_USUAL = 0.02  # below this rate, words are repeated only by chance
_MOST_DOCUMENTS = 100_000


def word_substance(words: Integers, offsets: Integers, positions: Integers, n_words: int) -> Floats | None:
    """(V,): how readily the documents at `positions` repeat each word, where 1 is as a subject's word.

    None if they are too short, or repeat too little, to tell.
    """
    positions = evenly(positions, _MOST_DOCUMENTS).astype(np.int64)
    (holding, repeating, last_seen), distinct = np.zeros((3, n_words), np.int64), np.zeros(len(positions))
    bags = np.require(words, np.int32, ["C", "W"]), np.require(offsets, np.int64, ["C", "W"])
    _count(*bags, positions, holding, repeating, last_seen, distinct)
    if not (total := distinct.sum()):
        return None
    beyond_chance = repeating - holding * np.minimum(holding * (distinct**2).sum() / total**2 / 2, 1)
    usual, trust = beyond_chance.sum() / total, np.interp(np.median(distinct), _ROOM_TO_REPEAT, (0, 1))
    if usual < _LEAST_USUAL or not trust:
        return None
    readiness = (np.maximum(beyond_chance, 0) / usual + _PRIOR_DOCUMENTS) / (holding + _PRIOR_DOCUMENTS)
    substance: Floats = (1 + trust * (readiness / _OF_A_SUBJECT - 1)).astype(np.float32)
    return substance


@bare_kernel
def _count(
    words: Integers,
    offsets: Integers,
    positions: Integers,
    holding: Integers,
    repeating: Integers,
    last_seen: Integers,
    distinct: Floats,
) -> None:
    """The documents that hold each word and that repeat it, and each document's distinct words."""
    for place, document in enumerate(positions):
        once, twice, n_distinct = 2 * place + 1, 2 * place + 2, 0
        for token in range(offsets[document], offsets[document + 1]):
            word = np.uint32(words[token])
            is_first = last_seen[word] < once
            holding[word] += is_first
            repeating[word] += last_seen[word] == once
            last_seen[word], n_distinct = once if is_first else twice, n_distinct + is_first
        distinct[place] = n_distinct
