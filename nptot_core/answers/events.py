"""Bursts of topics' shares, joined into events."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special

from nptot_core.answers.names import TopicNames
from nptot_core.arrays import Floats, running_sum
from nptot_core.estimation.differences import arcsine_score
from nptot_core.estimation.estimator import ShareEstimator
from nptot_core.sampler.posterior import TimeComponents
from nptot_core.table import Table
from nptot_core.times import TimeAxis, format_time, periods

_EVENT_COLUMNS = (
    *("time", "timeEnd", "text", "tags", "peak", "strength", "topic_ids"),
    *("component_ids", "share", "baseline_share", "n_documents"),
)
# The chance of any false event in a corpus whose dates mean nothing.
_FALSE_ALARM = 0.05
_FEWEST_WINDOWS = 10_000
_FLANK_SCORE = 0.6
_LEAST_ODDS_RATIO = 1.5
# A rise that lasts more than this part of the corpus is an era, not a burst.
_LONGEST_BURST = 0.25
_FEWEST_DOCUMENTS = 4.5
_FLANK_WINDOWS = 2
_LEAST_OVERLAP = 0.5
_TOPICS_NAMED = 3


@dataclass(frozen=True)
class Event:
    rows: list[int]  # the topics that rose, strongest first; the first sets the window
    start: float
    peak: float
    end: float
    strength: float
    share: float
    baseline_share: float
    n_documents: int
    components: list[int]


def events(
    found: list[Event], names: TopicNames, axis: TimeAxis, start: Any, end: Any, timezone: str | None
) -> Table:
    low, high = periods.window(start, end, axis, timezone)
    rows = []
    for event in found:
        if event.start >= high or event.end <= low:
            continue
        ids, labels = names.of(event.rows)
        more = f" (and {len(labels) - _TOPICS_NAMED} more)" if len(labels) > _TOPICS_NAMED else ""
        values = (
            *(format_time(moment, axis) for moment in (event.start, event.end)),
            *(
                "; ".join(labels[:_TOPICS_NAMED]) + more,
                labels,
                format_time(event.peak, axis),
                event.strength,
            ),
            *(ids, event.components, event.share, event.baseline_share, event.n_documents),
        )
        rows.append(dict(zip(_EVENT_COLUMNS, values, strict=True)))
    return Table.from_rows(_EVENT_COLUMNS, rows)


def find_events(estimator: ShareEstimator, components: TimeComponents) -> list[Event]:
    """Windows of cells in which topics stand above the cells on both sides; earliest first."""
    cells, edges = estimator.cells, estimator.sample.cell_edges
    n_cells, (first, last) = len(cells.time), estimator.timeline.core_span
    widths = np.unique(np.rint(1.5 ** np.arange(np.log(n_cells) / np.log(1.5))).astype(int))
    lows = [np.arange(0, n_cells - width + 1, max(width // 3, 1)) for width in widths]
    low = np.concatenate([np.zeros(0, int), *lows])
    high = low + np.repeat(widths, list(map(len, lows)))
    reach = _FLANK_WINDOWS * (high - low) + 4
    bounds = np.stack([np.maximum(low - reach, 0), low, high, np.minimum(high + reach, n_cells)])
    size, hits, independent, n_documents = (
        np.diff(running_sum(values)[bounds], axis=0)
        for values in (cells.size, cells.size * cells.share, cells.independent, cells.n_documents)
    )
    threshold = -special.ndtri(_FALSE_ALARM / max(size[1].size, _FEWEST_WINDOWS))
    scores, baseline = _rise(hits, size + 1e-30, threshold)
    scores[
        (independent[1] < _FEWEST_DOCUMENTS) | (edges[high] - edges[low] > _LONGEST_BURST * (last - first))
    ] = 0

    groups: list[tuple[int, list[int], list[float]]] = []
    taken = np.zeros(cells.size.shape, dtype=bool)
    candidates = np.argwhere(scores >= threshold)
    for window, row in candidates[np.argsort(-scores[scores >= threshold], kind="stable")].tolist():
        if taken[low[window] : high[window], row].any():
            continue
        margin = high[window] - low[window]
        taken[max(low[window] - margin, 0) : high[window] + margin, row] = True
        for lead, rows, strengths in groups:
            common = min(high[lead], high[window]) - max(low[lead], low[window])
            if common >= _LEAST_OVERLAP * (max(high[lead], high[window]) - min(low[lead], low[window])):
                rows.append(row)
                strengths.append(scores[window, row])
                break
        else:
            groups.append((window, [row], [scores[window, row]]))

    curve, found = estimator.estimate(estimator.sample.cells).share, []
    for lead, rows, strengths in groups:
        peak = cells.time[low[lead] + curve[low[lead] : high[lead], rows[0]].argmax()]
        event = Event(
            *(rows, edges[low[lead]], peak, edges[high[lead]], float(np.linalg.norm(strengths))),
            min(float((hits[1, lead, rows] / size[1, lead, rows]).sum()), 1.0),
            min(float(baseline[lead, rows].sum()), 1.0),
            round(n_documents[1, lead]),
            sorted({_component_at(components, row, peak) for row in rows}),
        )
        found.append(event)
    return sorted(found, key=lambda event: (event.start, event.end))


def _rise(hits: Floats, size: Floats, threshold: float) -> tuple[Floats, Floats]:
    """Windows' z scores against their flanks, 0 for a small rise or a mere step; and the flanks' shares."""
    share, flanks = np.clip(hits / size, 0, 1), [0, 2]
    around_size = size[flanks].sum(axis=0)
    around = np.clip(hits[flanks].sum(axis=0) / around_size, 0, 1)
    pooled = np.clip(hits.sum(axis=0) / size.sum(axis=0), 1e-12, 1 - 1e-12)
    deviance = sum(
        n * (special.rel_entr(p, pooled) + special.rel_entr(1 - p, 1 - pooled))
        for n, p in ((size[1], share[1]), (around_size, around))
    )
    # The arcsine overrates a few documents that are wholly on one topic, and the G test a few long ones.
    scores = np.minimum(
        arcsine_score(share[1], around, 1 / size[1] + 1 / around_size), np.sqrt(2 * np.abs(deviance))
    )
    above = arcsine_score(share[1], share[flanks], 1 / size[1] + 1 / size[flanks]) >= _FLANK_SCORE * threshold
    large = share[1] * (1 - share[flanks]) >= _LEAST_ODDS_RATIO * share[flanks] * (1 - share[1])
    # A flank that the end of the corpus cuts short cannot speak against a burst.
    short = size[flanks] < 0.1 * around_size
    return np.where(((above & large) | short).all(axis=0), scores, 0), around


def _component_at(components: TimeComponents, row: int, moment: float) -> int:
    """The component that gives a topic most of its density at a moment."""
    closeness = -0.5 * ((moment - components.means) / components.sds) ** 2 - np.log(components.sds)
    return int(np.argmax(closeness + np.log(components.topic_weights[row] + 1e-300)))
