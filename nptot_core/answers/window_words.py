"""Topics' words as they were used within a window of time."""

import numpy as np

from nptot_core.arrays import Floats, Integers
from nptot_core.estimation.timeline import Timeline
from nptot_core.jit import summing_kernel
from nptot_core.result.result import Result

_STRIDE = 64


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
    scale = (used / np.maximum(mixture @ result.topic_word, 1e-30)).astype(np.float32)
    tops = np.zeros((len(rows), min(count, len(scale))), np.int64)
    leading, totals = np.full(tops.shape, -1.0), np.empty((len(rows), 1))
    topic_word = np.require(result.topic_word, np.float32, ["C", "W"])
    _find_leading(topic_word, rows.astype(np.int64), scale, tops, leading, totals)
    kept = leading * mixture[rows, None] >= np.maximum(0.1, leading[:, :1] * mixture[rows, None] * 1e-6)
    parts = leading / np.maximum(totals, 1e-30)
    return [(top[own], part[own]) for top, part, own in zip(tops, parts, kept, strict=True)]


def warm_up() -> None:
    """Compile or load the kernel."""
    one, first = np.ones((1, 1), np.float32), np.zeros((1, 1), np.int64)
    _find_leading(one, first[0], one[0], first, np.ones((1, 1)), np.ones((1, 1)))


@summing_kernel
def _find_leading(
    topic_word: Floats, rows: Integers, scale: Floats, tops: Integers, leading: Floats, totals: Floats
) -> None:
    """The largest of each row times `scale`, by insertion, and the row's total. Ties go to the lower id."""
    for own in range(len(rows)):
        words, values, total = tops[own], leading[own], 0.0
        for first in range(0, len(scale), _STRIDE):
            weights, factors = topic_word[rows[own], first : first + _STRIDE], scale[first : first + _STRIDE]
            least, subtotal, any_larger = np.float32(values[-1]), np.float32(0), np.int32(0)
            # Most strides hold no leading word, which a loop without a branch finds out sooner.
            for word in range(len(factors)):
                subtotal += weights[word] * factors[word]
                any_larger |= np.int32(weights[word] * factors[word] > least)
            total += float(subtotal)
            for word in range(len(factors) if any_larger else 0):
                value, place = weights[word] * factors[word], len(values)
                while place > 0 and value > values[place - 1]:
                    place -= 1
                    if place + 1 < len(values):
                        words[place + 1], values[place + 1] = words[place], values[place]
                if place < len(values):
                    words[place], values[place] = first + word, value
        totals[own, 0] = total
