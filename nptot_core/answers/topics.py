"""Topics as a person reads them: words, peaks and companions."""

import math
from typing import NamedTuple

import numpy as np

from nptot_core.answers.calendar import Calendar, Range
from nptot_core.answers.curves import most_periods
from nptot_core.answers.names import TopicNames
from nptot_core.answers.wording import Wording
from nptot_core.arrays import Floats, Integers, running_sum
from nptot_core.errors import InputError
from nptot_core.estimation.estimator import ShareEstimator
from nptot_core.estimation.peaks import find_peaks
from nptot_core.estimation.timeline import Periods
from nptot_core.prediction.coherence import top_words
from nptot_core.result.result import Result
from nptot_core.table import Row, Table
from nptot_core.times import TimeAxis, format_time, format_times
from nptot_core.times.periods import Interval

_COLUMNS = (
    *("topic_id", "label", "share", "words", "distinctive_words"),
    *("coherence", "peaks", "peak_interval", "new"),
)
_CANDIDATES = 50
_DRIFT_REACH = 0.1
_MOST_RELATED = 6
_LEAST_RELATION = 0.2


class Peaks(NamedTuple):
    interval: Interval
    of_topics: list[list[Row]]


def peaks(estimator: ShareEstimator, axis: TimeAxis, asked: Range) -> Peaks:
    """Every topic's peaks, in the curves that the same range gives."""
    n_topics = len(estimator.overall)
    calendar = Calendar(estimator.timeline, axis, asked, most_periods(n_topics, n_topics))
    estimate, found = find_peaks(estimator, calendar.periods())
    times = format_times(calendar.edges, axis)
    listed = [
        [{"time": times[period], "share": float(estimate.share[period, row])} for period in own.tolist()]
        for row, own in enumerate(found)
    ]
    return Peaks(calendar.interval, listed)


def topics(
    result: Result, names: TopicNames, wording: Wording, peaks: Peaks, rows: Integers, n_words: int
) -> Table:
    if n_words < 1:
        raise InputError(f"words is how many words to show, at least 1, not {n_words}")
    tops = wording.likeliest(rows, max(n_words, _CANDIDATES))
    shares, new_ids = result.topic_sizes / result.topic_sizes.sum(), set(result.identity.new_ids)
    described = [
        {
            "topic_id": topic_id,
            "label": label,
            "share": float(shares[row]),
            **_words(wording, top, result.topic_word[row, top], n_words),
            "coherence": float(result.coherence[row]) if math.isfinite(result.coherence[row]) else None,
            "peaks": [dict(peak) for peak in peaks.of_topics[row]],
            "peak_interval": peaks.interval,
            "new": topic_id in new_ids,
        }
        for row, top, topic_id, label in zip(rows.tolist(), tops, *names.of(rows), strict=True)
    ]
    return Table.from_rows(_COLUMNS, described)


def in_window(
    result: Result,
    estimator: ShareEstimator,
    wording: Wording,
    row: int,
    window: tuple[float, float],
    n_words: int,
) -> Row:
    """A topic's share of a window, and its words as they were used there. An open end is the corpus's."""
    (low, high), timeline, documents = window, estimator.timeline, result.documents
    first, last = timeline.span(0, len(timeline)) if len(timeline) else (0.0, 0.0)
    start = low if math.isfinite(low) else min(first, high - 1)
    end = high if math.isfinite(high) else math.nextafter(max(last, low), math.inf)
    estimate = estimator.estimate(Periods.between(start, end))
    period = {
        "time": format_time(start, result.axis),
        "time_end": format_time(end, result.axis),
        "share": float(estimate.share[0, row]),
        "n_documents": round(estimate.observed.n_documents[0]),
    }

    members, fractions = timeline.members(start, end)
    used = result.summaries().usage.of(
        documents.times[members].middle, fractions * documents.lengths[members]
    )
    # Each use of a word is divided between the topics as the period's own shares suggest.
    mixture = estimate.observed.share[0].astype(result.topic_word.dtype)
    tokens = used * mixture[row] * result.topic_word[row] / np.maximum(mixture @ result.topic_word, 1e-30)
    top = top_words(tokens[None], max(n_words, _CANDIDATES))[0]
    top = top[tokens[top] >= max(0.1, tokens[top[0]] * 1e-6)]
    return {"window": period} | _words(
        wording, top, tokens[top].astype(float) / max(tokens.sum(), 1e-30), n_words
    )


def _words(wording: Wording, top: Integers, weights: Floats, n_words: int) -> Row:
    shown = zip(top[:n_words].tolist(), weights[:n_words].tolist(), strict=True)
    return {
        "words": [{"word": wording.vocabulary[word], "weight": weight} for word, weight in shown],
        "distinctive_words": wording.relevant(top, weights)[:n_words],
    }


def swings(estimator: ShareEstimator) -> Floats:
    """(cells, K) curves without their slow drift, scaled so that the product of two is their correlation."""
    curves, weights = estimator.estimate(estimator.sample.cells).share, estimator.cells.weight[:, None]
    cells, reach = np.arange(len(curves)), max(round(_DRIFT_REACH * len(curves)), 2)
    low, high = np.maximum(cells - reach, 0), np.minimum(cells + reach + 1, len(cells))
    sums, totals = running_sum(curves * weights), running_sum(weights)
    moves = (curves - (sums[high] - sums[low]) / np.maximum(totals[high] - totals[low], 1e-30)) * np.sqrt(
        weights
    )
    # A swing of no more than rounding has no direction.
    scaled: Floats = moves / (np.linalg.norm(moves, axis=0) + 1e-6 * np.sqrt(totals[-1] + 1))
    return scaled


def related(swings: Floats, names: TopicNames, row: int) -> list[Row]:
    """The topics that share this one's peaks."""
    correlations = swings[:, row] @ swings
    correlations[row] = 0
    rows = np.argsort(-correlations, kind="stable")[:_MOST_RELATED]
    rows = rows[correlations[rows] >= _LEAST_RELATION]
    return [
        {"topic_id": topic_id, "label": label, "weight": float(correlations[other])}
        for other, topic_id, label in zip(rows, *names.of(rows), strict=True)
    ]
