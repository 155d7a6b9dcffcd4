"""Topics as a person reads them: words, peaks and companions."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from nptot_core.answers.calendar import Calendar, Range
from nptot_core.answers.counterparts import counterparts
from nptot_core.answers.curves import most_periods
from nptot_core.answers.documents import strongest_of_each
from nptot_core.answers.examples import CANDIDATE_DOCUMENTS, topic_examples
from nptot_core.answers.names import TopicNames
from nptot_core.answers.view import TopicView
from nptot_core.answers.window_words import window_words
from nptot_core.answers.wording import Wording, search_index
from nptot_core.arrays import Floats, Integers, running_sum
from nptot_core.errors import InputError
from nptot_core.estimation.chains import ChainedEstimators
from nptot_core.estimation.estimator import ShareEstimator
from nptot_core.estimation.peaks import find_peaks
from nptot_core.estimation.timeline import Periods
from nptot_core.memo import bytes_of
from nptot_core.result.merged import mean_by_size, membership
from nptot_core.table import Row, Table
from nptot_core.times import format_time, format_times
from nptot_core.times.periods import Interval

_COLUMNS = (
    *("topic_id", "label", "share", "words", "distinctive_words"),
    *(
        "coherence",
        "stability",
        "peaks",
        "peak_interval",
        "new",
        "parent_id",
        "background",
        "seeds",
        "example",
        "members",
        "hidden",
    ),
)
_CANDIDATES = 50
_DRIFT_REACH = 0.1
_MOST_RELATED = 6
_LEAST_RELATION = 0.2
_WEAK_MATCH = 0.25


# From documents' positions to their texts.
TextReader = Callable[[list[int]], Sequence[str | None]]


class _Peaks(NamedTuple):
    interval: Interval
    of_topics: list[list[Row]]


class TopicDescriber:
    """Describes a view's topics. What that takes is kept with the view. Safe to share between threads."""

    def __init__(self, view: TopicView, names: TopicNames, read_texts: TextReader | None) -> None:
        self._view, self._names, self._read_texts = view, names, read_texts
        self._result, self._estimators, self._memo = view.result, view.estimators, view.memo

    def listed(self, query: str | None, include_hidden: bool, n_words: int, curves: Range) -> Table:
        """Largest first; or those that hold the query's words, best match first, with its strength."""
        names, wording = self._names, self._view.wording
        listable = ~names.is_hidden | include_hidden
        if query is None or not query.strip():
            by_size = np.argsort(-self._result.topic_sizes, kind="stable")
            return self.describe(by_size[listable[by_size]], n_words, curves)
        index = self._view.fitted.memo.lasting("index", lambda: search_index(wording.vocabulary))
        rows, strengths = wording.search(query, names.labels, names.is_renamed, index)
        rows, strengths = rows[listable[rows]], strengths[listable[rows]]
        match = {"match_strength": strengths.round(4), "weak_match": strengths < _WEAK_MATCH}
        return Table(self.describe(rows, n_words, curves).columns | match)

    def one(self, row: int, n_words: int, curves: Range, window: tuple[float, float] | None) -> Row:
        topic = self.describe(np.array([row]), n_words, curves)[0]
        topic |= {"related": self._related(row), "member_topics": self._member_topics(row)}
        if window:
            topic |= in_window(self._view, self._names.groups[row].rows, window, n_words)
        return topic

    def describe(self, rows: Integers, n_words: int, curves: Range) -> Table:
        """Peaks are those of the curves of this range."""
        if n_words < 1:
            raise InputError(f"words is how many words to show, at least 1, not {n_words}")
        result, names, wording, peaks = self._result, self._names, self._view.wording, self._peaks(curves)
        tops, new_ids = wording.likeliest(rows, max(n_words, _CANDIDATES)), set(result.identity.new_ids)
        examples = self._read_texts and self._examples(self._read_texts)
        stability = self._stability()
        described = [
            {
                "topic_id": topic_id,
                "label": label,
                "share": float(self._estimators.overall[row]),
                **_words(wording, top, result.topic_word[row, top], n_words),
                "coherence": float(result.coherence[row]) if math.isfinite(result.coherence[row]) else None,
                "stability": stability[row],
                "peaks": [dict(peak) for peak in peaks.of_topics[row]],
                "peak_interval": peaks.interval,
                "new": topic_id in new_ids,
                "parent_id": result.identity.themes[row].parent_id,
                "background": bool(result.background[row]),
                "seeds": list(result.identity.themes[row].seeds),
                "example": examples[row] if examples else None,
                "members": names.members(row),
                "hidden": bool(names.is_hidden[row]),
            }
            for row, top, topic_id, label in zip(rows.tolist(), tops, *names.of(rows), strict=True)
        ]
        return Table.from_rows(_COLUMNS, described)

    def _stability(self) -> Sequence[float | None]:
        if isinstance(self._estimators, ChainedEstimators):
            return list(map(float, self._estimators.stability.round(4)))
        return [None] * len(self._names)

    def _member_topics(self, row: int) -> list[Row]:
        """Largest first, each with its part of the merged topic's words."""
        names = self._names
        sizes = self._view.fitted.result.topic_sizes[list(names.groups[row].rows)] + 1e-9
        weights = zip((sizes / sizes.sum()).tolist(), names.members(row), strict=False)
        return [
            {"topic_id": member, "label": names.label_of[member], "weight": weight}
            for weight, member in sorted(weights, reverse=True)
        ]

    def _related(self, row: int) -> list[Row]:
        """The topics that say the same in another language, and then those that share this one's peaks."""
        names, (alike, cosines) = self._names, counterparts(self._result, row)
        kept = np.flatnonzero(~names.is_hidden[alike])[: _MOST_RELATED // 2]
        alike, cosines = alike[kept], cosines[kept]
        swings = self._memo.lasting("swings", lambda: _swings(self._estimators.default))
        correlations = swings[:, row] @ swings * ~names.is_hidden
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
        """A topic that is in no merge keeps the example that it had."""
        view, fitted, groups = self._view, self._view.fitted, self._names.groups
        examples = fitted.memo.lasting("examples", lambda: _examples_of(fitted, None, read_texts))
        if not (merged := [row for row, group in enumerate(groups) if len(group.rows) > 1]):
            return examples
        found = iter(view.memo.lasting("examples", lambda: _examples_of(view, merged, read_texts)))
        return [next(found) if len(group.rows) > 1 else examples[group.rows[0]] for group in groups]


def _examples_of(view: TopicView, rows: list[int] | None, read_texts: TextReader) -> list[str | None]:
    result = view.result
    if rows is not None:
        documents = replace(result.documents, counts=result.documents.counts[:, rows])
        result = replace(result, documents=documents, topic_word=result.topic_word[rows])
    candidates = strongest_of_each(result, CANDIDATE_DOCUMENTS)
    texts = iter(read_texts([position for own in candidates for position in own]))
    offered = [[next(texts) for _ in own] for own in candidates]
    found = topic_examples(offered, result.topic_word, view.wording.frequency, result.encoder)
    return [example.text if example else None for example in found]


def in_window(view: TopicView, fitted_rows: Sequence[int], window: tuple[float, float], n_words: int) -> Row:
    """A topic's share of a window, and its words as they were used there. An open end is the corpus's."""
    # From the fitted topics, since a merged one may be all one member in this window.
    result, estimator, rows = view.fitted.result, view.fitted.estimators.default, list(fitted_rows)
    (low, high), timeline = window, estimator.timeline
    first, last = timeline.span(0, len(timeline)) if len(timeline) else (0.0, 0.0)
    start = low if math.isfinite(low) else min(first, high - 1)
    end = high if math.isfinite(high) else math.nextafter(max(last, low), math.inf)
    estimate = estimator.estimate(Periods.between(start, end))
    period = {
        "time": format_time(start, result.axis),
        "time_end": format_time(end, result.axis),
        "share": float(estimate.share[0, rows].sum()),
        "n_documents": round(estimate.observed.n_documents[0]),
    }

    mixture, groups = estimate.observed.share[0], [rows, *zip(set(range(len(result.topic_word))) - set(rows))]
    joined = replace(result, topic_word=mean_by_size(result.topic_word, mixture, groups))
    ((top, weights),) = window_words(
        joined, timeline, (start, end), mixture @ membership(groups), np.array([0]), max(n_words, _CANDIDATES)
    )
    return {"window": period} | _words(view.wording, top, weights, n_words)


def _words(wording: Wording, top: Integers, weights: Floats, n_words: int) -> Row:
    shown = zip(top[:n_words].tolist(), weights[:n_words].tolist(), strict=True)
    return {
        "words": [{"word": wording.vocabulary[word], "weight": weight} for word, weight in shown],
        "distinctive_words": wording.relevant(top, weights)[:n_words],
    }


def _swings(estimator: ShareEstimator) -> Floats:
    """(cells, K) rises above the slow drift, scaled so that the product of two is their correlation."""
    curves, weights = estimator.estimate(estimator.sample.cells).share, estimator.cells.weight[:, None]
    cells, reach = np.arange(len(curves)), max(round(_DRIFT_REACH * len(curves)), 2)
    low, high = np.maximum(cells - reach, 0), np.minimum(cells + reach + 1, len(cells))
    sums, totals = running_sum(curves * weights), running_sum(weights)
    drift = (sums[high] - sums[low]) / np.maximum(totals[high] - totals[low], 1e-30)
    # Shares sum to one, so every topic falls in another's burst. Only rises tell which go together.
    rises = np.maximum(curves - drift, 0)
    moves = (rises - (rises * weights).sum(axis=0) / np.maximum(totals[-1], 1e-30)) * np.sqrt(weights)
    # A swing of no more than rounding has no direction.
    scaled: Floats = moves / (np.linalg.norm(moves, axis=0) + 1e-6 * np.sqrt(totals[-1] + 1))
    return scaled
