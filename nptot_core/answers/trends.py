"""Which topics rose or fell between two windows."""

import math
from datetime import tzinfo
from typing import Any

import numpy as np

from nptot_core.answers.names import TopicNames
from nptot_core.answers.window_words import window_words
from nptot_core.errors import InputError
from nptot_core.estimation.designs import Design, Estimators
from nptot_core.estimation.differences import compare
from nptot_core.estimation.timeline import Periods, Timeline
from nptot_core.result.result import Result
from nptot_core.table import Table
from nptot_core.times import TimeAxis, find_zone, format_times, periods

Window = tuple[float, float]

_FALSE_DISCOVERY_RATE = 0.05
_RECENT_PART = 0.1
_FEWEST_UNITS = 4
_WORDS = 10


def trends(
    result: Result,
    estimators: Estimators,
    names: TopicNames,
    design: Design,
    *,
    window: tuple[Any, Any],
    baseline: tuple[Any, Any],
    level: float,
    timezone: str | None,
) -> Table:
    axis = result.axis
    timezone = timezone or axis.timezone
    asked, compared = (periods.window(*ends, axis, timezone) for ends in (window, baseline))
    after, before = _windows(estimators.timeline, asked, compared, axis, find_zone(timezone))
    estimate = estimators.of(design).estimate(Periods.between(*np.array([before, after]).T))
    difference = compare(estimate, level)
    called = difference.q_value <= _FALSE_DISCOVERY_RATE
    direction = np.where(np.isnan(difference.q_value), "unknown", "steady").astype(object)
    direction[called & (difference.score > 0) & (difference.lower > 0)] = "rising"
    direction[called & (difference.score < 0) & (difference.upper < 0)] = "falling"

    order = np.argsort(-difference.change, kind="stable")
    ids, labels = names.of(order)
    columns: dict[str, Any] = {
        "share_before": estimate.share[0],
        "share_after": estimate.share[1],
        "change": difference.change,
        "lower": difference.lower,
        "upper": difference.upper,
        "direction": direction,
        "q_value": difference.q_value,
    }
    edges = format_times([*after, *before] if len(estimators.timeline) else [np.nan] * 4, axis)
    meta = dict(zip(("time", "time_end", "baseline_time", "baseline_time_end"), edges, strict=True))
    n_before, n_after = map(round, estimate.observed.n_documents.tolist())
    meta |= {"n_documents": n_after, "baseline_n_documents": n_before, "level": level}
    ordered = {name: cells[order] for name, cells in columns.items()}
    # A label may describe another time, so each row has the topic's words in the window too.
    recent = window_words(result, estimators.timeline, after, estimate.observed.share[1], order, _WORDS)
    words = [[result.encoder.vocabulary[word] for word in top.tolist()] for top, _ in recent]
    return Table({"topic_id": ids, "label": labels, **ordered, "words": words}, meta)


def _windows(
    timeline: Timeline, window: Window, baseline: Window, axis: TimeAxis, zone: tzinfo
) -> tuple[Window, Window]:
    """Fill in the ends that were not given."""
    (start, end), (baseline_start, baseline_end) = window, baseline
    first, last = timeline.core_span
    length = _RECENT_PART * (last - first)
    unit = None if axis.numeric else _calendar_unit(length, timeline.grain[0])
    if math.isinf(end):
        end = math.nextafter(last, math.inf) if axis.numeric else last
        if unit and math.isinf(start) and len(timeline):
            final = timeline.moments[timeline.core[1] - 1]
            end = float(periods.period_edges(final, final, unit, zone)[-1])
        end = end if end > start else start + (math.ulp(start) if axis.numeric else 1)
    if math.isinf(start) and unit:
        step = periods.SECONDS[unit]
        inside = end - (max(round(length / step), 1) - 0.5) * step
        start = float(periods.period_edges(inside, inside, unit, zone)[0])
    elif math.isinf(start) and axis.numeric:
        start = min(end - length, math.nextafter(end, -math.inf))
        low, high = np.searchsorted(timeline.moments, [start, end])
        start = float(timeline.moments[low]) if high > low else start
    elif math.isinf(start):
        start = end - math.ceil(length)

    if math.isinf(baseline_end):
        baseline_end = start if baseline_start < start else baseline_start + (end - start)
    if math.isinf(baseline_start):
        # A numeric window holds both its ends, and so one step more than its length.
        baseline_start = baseline_end - (end - start) - timeline.grain[1]
        if not axis.numeric:
            baseline_start = periods.as_long_before(baseline_end, (start, end), zone)
    if max(start, baseline_start) < min(end, baseline_end):
        raise InputError("the window and its baseline overlap: choose two that share no time")
    return (start, end), (baseline_start, baseline_end)


def _calendar_unit(length: float, precision: float) -> str | None:
    """What a default window is a whole number of: never finer than the dates are written."""
    units = [
        name for name, seconds in periods.SECONDS.items() if seconds >= 0.9 * precision and name != "week"
    ]
    fitting = [name for name in units if periods.SECONDS[name] * _FEWEST_UNITS <= length]
    return fitting[-1] if fitting else units[0] if units and precision >= periods.SECONDS["minute"] else None
