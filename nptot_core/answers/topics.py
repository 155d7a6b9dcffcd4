"""Topics as a person reads them: words, peaks and companions."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from nptot_core.answers.calendar import Calendar, Range
from nptot_core.answers.counterparts import counterparts
from nptot_core.answers.curves import most_periods
from nptot_core.answers.documents import strongest_of_each
from nptot_core.answers.examples import CANDIDATE_DOCUMENTS, topic_examples
from nptot_core.answers.names import TopicNames
from nptot_core.answers.wording import Wording, search_index
from nptot_core.arrays import Floats, Integers, running_sum
from nptot_core.errors import InputError
from nptot_core.estimation.designs import Estimators
from nptot_core.estimation.estimator import ShareEstimator
from nptot_core.estimation.peaks import find_peaks
from nptot_core.estimation.timeline import Periods
from nptot_core.memo import Memo, bytes_of
from nptot_core.prediction.coherence import top_words
from nptot_core.result.result import Result
from nptot_core.table import Row, Table
from nptot_core.times import format_time, format_times
from nptot_core.times.periods import Interval

_COLUMNS = (
    *("topic_id", "label", "share", "words", "distinctive_words"),
    *("coherence", "peaks", "peak_interval", "new", "background", "example"),
)
_CANDIDATES = 50
_DRIFT_REACH = 0.1
_MOST_RELATED = 6
_LEAST_RELATION = 0.2


# From documents' positions to their texts.
TextReader = Callable[[list[int]], Sequence[str | None]]


class _Peaks(NamedTuple):
    interval: Interval
    of_topics: list[list[Row]]


class TopicDescriber:
    """Describes a result's topics, and remembers what that takes. Safe to share between threads."""

    def __init__(self, result: Result, estimators: Estimators, memo: Memo) -> None:
        self._result, self._estimators, self._memo = result, estimators, memo

    @property
    def wording(self) -> Wording:
        result = self._result
        arrays = result.topic_word, result.topic_sizes, result.encoder.vocabulary
        return self._memo.lasting("wording", lambda: Wording(*arrays))

    def matching(self, names: TopicNames, query: str | None) -> Integers:
        """The rows that hold the query's words, best match first; without a query all, largest first."""
        if query is None or not query.strip():
            return np.argsort(-self._result.topic_sizes, kind="stable")
        index = self._memo.lasting("index", lambda: search_index(self.wording.vocabulary))
        return self.wording.search(query, names.labels, index)

    def describe(
        self, names: TopicNames, rows: Integers, n_words: int, curves: Range, read_texts: TextReader | None
    ) -> Table:
        """Peaks are those of the curves of this range."""
        if n_words < 1:
            raise InputError(f"words is how many words to show, at least 1, not {n_words}")
        result, peaks = self._result, self._peaks(curves)
        tops, new_ids = self.wording.likeliest(rows, max(n_words, _CANDIDATES)), set(result.identity.new_ids)
        examples = read_texts and self._memo.lasting("examples", lambda: self._examples(read_texts))
        described = [
            {
                "topic_id": topic_id,
                "label": label,
                "share": float(self._estimators.overall[row]),
                **_words(self.wording, top, result.topic_word[row, top], n_words),
                "coherence": float(result.coherence[row]) if math.isfinite(result.coherence[row]) else None,
                "peaks": [dict(peak) for peak in peaks.of_topics[row]],
                "peak_interval": peaks.interval,
                "new": topic_id in new_ids,
                "background": bool(result.background[row]),
                "example": examples[row] if examples else None,
            }
            for row, top, topic_id, label in zip(rows.tolist(), tops, *names.of(rows), strict=True)
        ]
        return Table.from_rows(_COLUMNS, described)

    def related(self, names: TopicNames, row: int) -> list[Row]:
        """The topics that say the same in another language, and then those that share this one's peaks."""
        alike, cosines = (each[: _MOST_RELATED // 2] for each in counterparts(self._result, row))
        swings = self._memo.lasting("swings", lambda: _swings(self._estimators.default))
        correlations = swings[:, row] @ swings
        correlations[[row, *alike]] = 0
        rising = np.argsort(-correlations, kind="stable")[: _MOST_RELATED - len(alike)]
        rising = rising[correlations[rising] >= _LEAST_RELATION]
        return [
            {"topic_id": topic_id, "label": label, "weight": weight, "relation": relation}
            for relation, rows, weights in (
                ("meaning", alike, cosines),
                ("time", rising, correlations[rising]),
            )
            for topic_id, label, weight in zip(*names.of(rows), weights.tolist(), strict=True)
        ]

    def _peaks(self, asked: Range) -> _Peaks:
        def find() -> _Peaks:
            estimator, axis, n_topics = (
                self._estimators.default,
                self._result.axis,
                len(self._result.topic_word),
            )
            calendar = Calendar(estimator.timeline, axis, asked, most_periods(n_topics, n_topics))
            estimate, found = find_peaks(estimator, calendar.periods())
            times = format_times(calendar.edges, axis)
            listed = [
                [{"time": times[period], "share": float(estimate.share[period, row])} for period in own]
                for row, own in enumerate(found)
            ]
            return _Peaks(calendar.interval, listed)

        return (
            self._memo.lasting("peaks", find)
            if asked == Range()
            else self._memo.passing(asked, find, bytes_of)
        )

    def _examples(self, read_texts: TextReader) -> list[str | None]:
        result, candidates = self._result, strongest_of_each(self._result, CANDIDATE_DOCUMENTS)
        texts = iter(read_texts([position for own in candidates for position in own]))
        offered = [[next(texts) for _ in own] for own in candidates]
        found = topic_examples(offered, result.topic_word, self.wording.frequency, result.encoder)
        return [example.text if example else None for example in found]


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


def _swings(estimator: ShareEstimator) -> Floats:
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
