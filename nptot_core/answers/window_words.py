"""Topics' words as they were used within a window of time."""

import numpy as np

from nptot_core.arrays import Floats, Integers
from nptot_core.estimation.timeline import Timeline
from nptot_core.prediction.coherence import top_words
from nptot_core.result.result import Result


def window_words(
    result: Result,
    timeline: Timeline,
    window: tuple[float, float],
    mixture: Floats,
    rows: Integers,
    count: int,
) -> list[tuple[Integers, Floats]]:
    """For each topic, up to `count` word ids, commonest first, with their parts of its words in the window.

    Each use of a word is divided between the topics as `mixture`, the window's own shares, suggests.
    """
    (members, fractions), documents = timeline.members(*window), result.documents
    used = result.summaries().usage.of(
        documents.times[members].middle, fractions * documents.lengths[members]
    )
    mixture = mixture.astype(result.topic_word.dtype)
    tokens = result.topic_word[rows] * (used / np.maximum(mixture @ result.topic_word, 1e-30))
    tops = top_words(tokens, count)
    leading = np.take_along_axis(tokens, tops, axis=1).astype(float)
    kept = leading * mixture[rows, None] >= np.maximum(0.1, leading[:, :1] * mixture[rows, None] * 1e-6)
    parts = leading / np.maximum(tokens.sum(axis=1, keepdims=True), 1e-30)
    return [(top[own], part[own]) for top, part, own in zip(tops, parts, kept, strict=True)]
