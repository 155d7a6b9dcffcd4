"""Topics that say the same in other words, as a subject's topics do in two languages."""

import numpy as np

from nptot_core.arrays import Floats, Integers
from nptot_core.prediction.coherence import top_words
from nptot_core.result.result import Result

_LEAST_COSINE = 0.55  # about one pair of topics in twenty is as close
_TOP_WORDS, _MOST_SHARED = 20, 2  # two languages share a few names


def counterparts(result: Result, row: int) -> tuple[Integers, Floats]:
    """Their rows and the cosines of their directions, closest first. There are none with words alone."""
    if result.meaning is None:
        return np.zeros(0, np.int64), np.zeros(0)
    cosines = np.minimum(result.meaning.topic_cosines()[row], 1.0).astype(float)
    cosines[row] = -1
    rows = np.argsort(-cosines, kind="stable")[: np.count_nonzero(cosines >= _LEAST_COSINE)]
    tops = top_words(result.topic_word[np.append(row, rows)], _TOP_WORDS)
    rows = rows[np.isin(tops[1:], tops[0]).sum(axis=1) <= _MOST_SHARED]
    return rows, cosines[rows]
