"""Which topics rose or fell between two windows."""

import math
from datetime import tzinfo
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy import special

from nptot_core.arrays import Floats
from nptot_core.errors import InputError
from nptot_core.estimation.noise import interval, surprise
from nptot_core.estimation.timeline import Timeline
from nptot_core.result.documents import Where
from nptot_core.table import Table
from nptot_core.times import TimeAxis, find_zone, format_times, periods

if TYPE_CHECKING:
    from nptot_core.model import Model

Window = tuple[float, float]

_FALSE_DISCOVERY_RATE = 0.05
_FEWEST_DOCUMENTS = 3
_RECENT_PART = 0.1
_FEWEST_UNITS = 4


def trends(
    model: "Model",
    window: tuple[Any, Any],
    baseline: tuple[Any, Any],
    level: float,
    where: Where,
    timezone: str | None,
) -> Table:
    """Directions come from the windows' own words, so that a smooth curve cannot invent a trend."""
    timezone = timezone or model.axis.timezone
    asked, compared = (periods.window(*ends, model.axis, timezone) for ends in (window, baseline))
    after, before = _windows(model.shares().timeline, asked, compared, model.axis, find_zone(timezone))
    starts, ends = np.array([before, after]).T
    estimate = model.shares(model.result.documents.conditions(where)).estimate(starts, ends)

    share, (lows, highs) = estimate.share, interval(estimate.share, estimate.spread, level)
    change = share[1] - share[0]
    # Newcombe's interval for a difference.
    lower = change - np.hypot(share[1] - lows[1], highs[0] - share[0])
    upper = change + np.hypot(highs[1] - share[1], share[0] - lows[0])
    direction = np.full(model.n_topics, "unknown", dtype=object)
    q_values = np.full(model.n_topics, np.nan)
    if estimate.independent.min() >= _FEWEST_DOCUMENTS - 0.5:
        scores = surprise(estimate.observed[1], estimate.observed[0], estimate.sampling.sum(axis=0))
        # Student's t, since with few documents or clusters the noise is itself poorly known.
        q_values = _benjamini_hochberg(2 * special.stdtr(2 * estimate.independent.sum(), -np.abs(scores)))
        called = q_values <= _FALSE_DISCOVERY_RATE
        direction[:] = "steady"
        direction[called & (scores > 0) & (lower > 0)] = "rising"
        direction[called & (scores < 0) & (upper < 0)] = "falling"

    order = np.argsort(-change, kind="stable")
    ids, labels = model.names.of(order)
    columns = {
        "share_before": share[0],
        "share_after": share[1],
        "change": change,
        "lower": lower,
        "upper": upper,
        "direction": direction,
        "q_value": q_values,
    }
    edges = format_times(
        [*after, *before] if len(model.shares().timeline.order) else [np.nan] * 4, model.axis
    )
    meta = dict(zip(("time", "time_end", "baseline_time", "baseline_time_end"), edges, strict=True))
    meta |= {
        "n_documents": int(estimate.n_documents[1]),
        "baseline_n_documents": int(estimate.n_documents[0]),
    }
    ordered = {name: values[order] for name, values in columns.items()}
    return Table({"topic_id": ids, "label": labels, **ordered}, meta | {"level": level})


def _benjamini_hochberg(p_values: Floats) -> Floats:
    """For each test, the least false discovery rate at which it would be called."""
    order = np.argsort(-p_values)
    q_values = np.empty_like(p_values)
    q_values[order] = np.minimum.accumulate(p_values[order] * len(order) / np.arange(len(order), 0, -1))
    return q_values


def _windows(
    timeline: Timeline, window: Window, baseline: Window, axis: TimeAxis, zone: tzinfo
) -> tuple[Window, Window]:
    """Fill in the ends that were not given."""
    (start, end), (baseline_start, baseline_end) = window, baseline
    first, last = timeline.span(*timeline.core) if len(timeline.order) else (0.0, 1.0)
    length = _RECENT_PART * (last - first)
    unit = None if axis.numeric else _calendar_unit(length, timeline.grain()[0])
    if math.isinf(end):
        end = math.nextafter(last, math.inf) if axis.numeric else last
        if unit and math.isinf(start) and len(timeline.order):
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
        baseline_start = baseline_end - (end - start) - timeline.grain()[1]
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
