"""Topics as a person reads them: words, peaks and companions."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from nptot_core.arrays import Floats, Integers
from nptot_core.errors import InputError
from nptot_core.estimation.timeline import running_sum
from nptot_core.prediction.coherence import top_words
from nptot_core.table import Row, Table
from nptot_core.times import format_time, periods

if TYPE_CHECKING:
    from nptot_core.model import Model

_COLUMNS = ("topic_id", "label", "share", "words", "distinctive_words", "coherence", "peaks", "new")
_CANDIDATES = 50
_MOST_PEAKS = 6
_LEAST_PROMINENCE = 0.25
_DRIFT_REACH = 0.1
_MOST_RELATED = 6
_LEAST_RELATION = 0.2


def topics(model: "Model", n_words: int, matches: Integers | None) -> Table:
    rows = np.argsort(-model.shares().overall, kind="stable") if matches is None else matches
    return Table.from_rows(_COLUMNS, _describe(model, rows, n_words))


def topic(model: "Model", row: int, start: Any, end: Any, n_words: int, timezone: str | None) -> Row:
    description = _describe(model, np.array([row]), n_words)[0] | {"related": _related(model, row)}
    if start is None and end is None:
        return description
    low, high = periods.window(start, end, model.axis, timezone)
    shares = model.shares()
    timeline = shares.timeline
    first, last = timeline.span(0, len(timeline.order)) if len(timeline.order) else (0.0, 0.0)
    edges = (
        np.array([low if math.isfinite(low) else min(first, high - 1)]),
        np.array([high if math.isfinite(high) else math.nextafter(max(last, low), math.inf)]),
    )
    estimate = shares.estimate(*edges)
    description["window"] = {
        "time": format_time(edges[0][0], model.axis),
        "time_end": format_time(edges[1][0], model.axis),
        "share": float(estimate.share[0, row]),
        "n_documents": int(estimate.n_documents[0]),
    }

    ranks, lengths = timeline.ranks(*edges), np.diff(timeline.words_before)
    inside = lengths * (np.arange(len(lengths)) >= ranks[0]) * (np.arange(len(lengths)) < ranks[1])
    used = model.result.summaries().usage.within(timeline.moments, lengths, inside)
    # Each use of a word is divided between the topics as the period's own shares suggest.
    mixture = np.nan_to_num(estimate.observed[0]).astype(model.topic_word.dtype)
    tokens = used * mixture[row] * model.topic_word[row] / np.maximum(mixture @ model.topic_word, 1e-30)
    top = top_words(tokens[None], max(n_words, _CANDIDATES))[0]
    top = top[tokens[top] >= max(0.1, tokens[top[0]] * 1e-6)]
    return description | _words(model, top, tokens[top].astype(float) / max(tokens.sum(), 1e-30), n_words)


def vocabulary_report(model: "Model", page: slice) -> Table:
    """A kept word's count is the model's own: its expected number of tokens."""
    n_words, frequency = len(model.vocabulary), model.wording.frequency
    places = range(n_words + len(model.result.removed))[page]
    kept = np.argsort(-frequency, kind="stable")[places.start : places.stop]
    counts = np.rint(frequency[kept] * model.topic_sizes.sum()).astype(int).tolist()
    rows = [
        {"word": model.vocabulary[word], "kept": True, "count": count}
        for word, count in zip(kept.tolist(), counts, strict=True)
    ]
    removed = model.result.removed[max(places.start - n_words, 0) : max(places.stop - n_words, 0)]
    rows += [entry | {"kept": False} for entry in removed]
    meta = {
        "total": n_words + len(model.result.removed),
        "n_kept": n_words,
        "removed_totals": model.result.removed_totals,
    }
    return Table.from_rows(("word", "kept", "reason", "count"), rows, meta)


def _describe(model: "Model", rows: Integers, n_words: int) -> list[Row]:
    if n_words < 1:
        raise InputError(f"words is how many words to show, at least 1, not {n_words}")
    tops = model.wording.likeliest(rows, max(n_words, _CANDIDATES))
    overall, new_ids = model.shares().overall, set(model.result.identity.new_ids)
    return [
        {
            "topic_id": topic_id,
            "label": label,
            "share": float(overall[row]),
            **_words(model, top, model.topic_word[row, top], n_words),
            "coherence": float(model.coherence[row]) if math.isfinite(model.coherence[row]) else None,
            "peaks": _peaks(model, row),
            "new": topic_id in new_ids,
        }
        for row, top, topic_id, label in zip(rows.tolist(), tops, *model.names.of(rows), strict=True)
    ]


def _words(model: "Model", top: Integers, weights: Floats, n_words: int) -> Row:
    shown, vocabulary = zip(top[:n_words].tolist(), weights[:n_words].tolist(), strict=True), model.vocabulary
    return {
        "words": [{"word": vocabulary[word], "weight": weight} for word, weight in shown],
        "distinctive_words": model.wording.relevant(top, weights)[:n_words],
    }


def _peaks(model: "Model", row: int) -> list[Row]:
    peaks, timeline = model.peaks, model.shares().timeline
    own = range(*peaks.rows.searchsorted([row, row + 1]))
    clear = [peak for peak in own if peaks.prominences[peak] >= _LEAST_PROMINENCE * peaks.prominences[own[0]]]
    return [
        {
            "time": format_time(timeline.knot_time(peaks.knots[peak]), model.axis),
            "share": float(peaks.heights[peak]),
        }
        for peak in clear[:_MOST_PEAKS]
    ]


def _related(model: "Model", row: int) -> list[Row]:
    """The topics that share this one's peaks: their curves correlate once the slow drift is taken out."""
    shares = model.shares()
    words, knots = shares.timeline.knot_words[:, None], np.arange(len(shares.curve))
    reach = max(round(_DRIFT_REACH * len(knots)), 2)
    low, high = np.maximum(knots - reach, 0), np.minimum(knots + reach + 1, len(knots))
    sums, totals = running_sum(shares.curve * words), running_sum(words)
    swings = (shares.curve - (sums[high] - sums[low]) / (totals[high] - totals[low])) * np.sqrt(words)
    # A swing of no more than rounding has no direction.
    sizes = np.linalg.norm(swings, axis=0) + 1e-6 * np.sqrt(totals[-1] + 1)
    correlations = swings[:, row] @ swings / (sizes * sizes[row])
    correlations[row] = 0
    rows = np.argsort(-correlations, kind="stable")[:_MOST_RELATED]
    rows = rows[correlations[rows] >= _LEAST_RELATION]
    return [
        {"topic_id": topic_id, "label": label, "weight": float(correlations[other])}
        for other, topic_id, label in zip(rows, *model.names.of(rows), strict=True)
    ]
