"""Topics that say the same in other words, as a subject's topics do in two languages."""

import numpy as np

from nptot_core.arrays import Floats, Integers
from nptot_core.prediction.coherence import top_words
from nptot_core.result.result import Result

_LEAST_COSINE = 0.6  # about one pair of topics in thirty is as close
_TOP_WORDS = 200
# Of a topic's own use of its top words. Near topics of one language use them a fifth as much, or more.
_MOST_USE = 0.12


def counterparts(result: Result, row: int) -> tuple[Integers, Floats]:
    """Their rows and the cosines of their directions, closest first. There are none with words alone."""
    if result.meaning is None:
        return np.zeros(0, np.int64), np.zeros(0)
    cosines = np.minimum(result.meaning.topic_cosines()[row], 1.0).astype(float)
    cosines[row] = -1
    rows = np.argsort(-cosines, kind="stable")[: np.count_nonzero(cosines >= _LEAST_COSINE)]
    words = result.topic_word[np.append(row, rows)]
    uses = np.array([words[:, top].sum(axis=1) for top in top_words(words, _TOP_WORDS)])
    uses /= uses.diagonal()[:, None].copy()
    rows = rows[np.minimum(uses[0, 1:], uses[1:, 0]) < _MOST_USE]
    return rows, cosines[rows]
