"""Shared time components, and the bursts of share that they make."""

from dataclasses import dataclass, replace
from itertools import chain, pairwise
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy import special

from nptot_core.arrays import Floats, Integers
from nptot_core.estimation.noise import surprise
from nptot_core.estimation.peaks import Peaks
from nptot_core.estimation.shares import Shares
from nptot_core.sampler.posterior import TimeComponents
from nptot_core.table import Table
from nptot_core.times import format_time, format_times, periods

if TYPE_CHECKING:
    from nptot_core.model import Model

_EVENT_COLUMNS = (
    *("time", "timeEnd", "text", "tags", "peak", "strength", "topic_ids"),
    *("component_ids", "share", "baseline_share", "n_documents"),
)
# The chance of any false event in a corpus whose dates mean nothing.
_FALSE_ALARM = 0.05
_FALSE_COMPANION = 0.005
_WINDOWS_A_KNOT = 4
_FEWEST_WINDOWS = 10_000
_FLANK_SCORE = 0.6
_LEAST_ODDS_RATIO = 1.5
# A rise that lasts more than this part of the corpus is an era, not a burst.
_LONGEST_BURST = 0.25
_FEWEST_DOCUMENTS = 5
_FLANK_WINDOWS = 4
_LEAST_FLANK_DOCUMENTS = 50
_LEAST_OVERLAP = 0.65
_RELATED_OVERLAP = 0.35
_TOPICS_NAMED = 3
_LEAST_COMPONENT_PART = 0.01


@dataclass(frozen=True)
class Burst:
    """One topic's rise, over the knots from `low` up to `high`."""

    row: int
    peak: int
    low: int
    high: int
    score: float
    component: int


@dataclass(frozen=True)
class Event:
    """The bursts of one time, strongest first. The first sets the window."""

    bursts: list[Burst]
    start: float
    peak: float
    end: float
    share: float
    baseline_share: float
    n_documents: int


def time_components(model: "Model") -> Table:
    """In order of time. A topic's weight is its part of the component."""
    components = model.result.topic_curves.components
    joint = components.topic_weights * model.result.topic_curves.weights[:, None]
    parts = joint / np.maximum(joint.sum(axis=0), 1e-300)
    unit, size = "number", 1.0
    if not model.axis.numeric:
        typical = np.median(components.sds) if len(components.sds) else 0
        fitting = [name for name in ("year", "day", "hour", "minute") if periods.SECONDS[name] <= 2 * typical]
        unit, size = (f"{fitting[0]}s", periods.SECONDS[fitting[0]]) if fitting else ("seconds", 1.0)
    order = np.argsort(components.means, kind="stable")
    topics = []
    for weights in parts.T[order]:
        rows = np.argsort(-weights, kind="stable")[
            : max(np.count_nonzero(weights >= _LEAST_COMPONENT_PART), 1)
        ]
        named = zip(*model.names.of(rows), weights[rows].tolist(), strict=True)
        topics.append(
            [{"topic_id": topic_id, "weight": weight, "label": label} for topic_id, label, weight in named]
        )
    return Table(
        {
            "component_id": order,
            "mean": format_times(components.means[order], model.axis),
            "sd": components.sds[order] / size,
            "unit": [unit] * len(order),
            "weight": components.weights[order],
            "topics": topics,
        }
    )


def events(model: "Model", found: list[Event], start: Any, end: Any, timezone: str | None) -> Table:
    low, high = periods.window(start, end, model.axis, timezone)
    rows = []
    for event in found:
        if event.start >= high or event.end < low or (event.end == low and not model.axis.numeric):
            continue
        ids, labels = model.names.of([burst.row for burst in event.bursts])
        more = f" (and {len(labels) - _TOPICS_NAMED} more)" if len(labels) > _TOPICS_NAMED else ""
        values = (
            *(format_time(moment, model.axis) for moment in (event.start, event.end)),
            "; ".join(labels[:_TOPICS_NAMED]) + more,
            labels,
            format_time(event.peak, model.axis),
            float(np.linalg.norm([burst.score for burst in event.bursts])),
            ids,
            sorted({burst.component for burst in event.bursts} - {-1}),
            *(event.share, event.baseline_share, event.n_documents),
        )
        rows.append(dict(zip(_EVENT_COLUMNS, values, strict=True)))
    return Table.from_rows(_EVENT_COLUMNS, rows)


def find_events(shares: Shares, peaks: Peaks, components: TimeComponents) -> list[Event]:
    """Join the topics' bursts that share a time component or a window; earliest first."""
    groups: list[list[Burst]] = []
    leads = np.zeros((len(peaks.rows), 4), dtype=int)
    for burst in _bursts(shares, peaks, components):
        fit = _likeness(burst, *leads[: len(groups)].T)
        fit[[any(other.row == burst.row for other in group) for group in groups]] = 0
        if fit.any():
            groups[int(fit.argmax())].append(burst)
        else:
            leads[len(groups)] = burst.low, burst.high, burst.peak, burst.component
            groups.append([burst])
    _add_companions(shares, groups, components)
    return sorted((_event(shares, group) for group in groups), key=lambda event: (event.start, event.end))


def _likeness(burst: Burst, low: Integers, high: Integers, peak: Integers, component: Integers) -> Floats:
    """The part of their joint extent that a burst shares with each event; 0 if they are not one event."""
    overlap = np.minimum(high, burst.high) - np.maximum(low, burst.low)
    likeness = overlap / (np.maximum(high, burst.high) - np.minimum(low, burst.low))
    shortest = np.minimum(high - low, burst.high - burst.low)
    one_peak = np.abs(peak - burst.peak) <= np.maximum(shortest / 2, 1)
    one_component = (component == burst.component) & (component >= 0)
    return np.where(
        likeness >= np.where(one_peak | one_component, _RELATED_OVERLAP, _LEAST_OVERLAP), likeness, 0
    )


def _add_companions(shares: Shares, groups: list[list[Burst]], components: TimeComponents) -> None:
    """Once an event's window is known, a topic needs less evidence to have risen in it."""
    n_topics = shares.curve.shape[1]
    if not groups:
        return
    threshold = -special.ndtri(_FALSE_COMPANION / n_topics)
    edges = _with_flanks(shares, *np.array([(group[0].low, group[0].high) for group in groups]).T)
    scores = _rise(shares, np.tile(np.arange(n_topics), (len(groups), 1)), edges, threshold)
    taken = np.zeros(shares.curve.T.shape, dtype=bool)
    for burst in chain.from_iterable(groups):
        taken[burst.row, burst.low : burst.high] = True
    for group, own in zip(groups, scores, strict=True):
        lead = group[0]
        rising = (own >= threshold) & ~taken[:, lead.low : lead.high].any(axis=1)
        for row in sorted(np.flatnonzero(rising).tolist(), key=own.__getitem__, reverse=True):
            component = _component_at(components, row, shares.timeline.knot_moments[lead.peak])
            group.append(replace(lead, row=row, score=float(own[row]), component=component))


def _event(shares: Shares, bursts: list[Burst]) -> Event:
    timeline, lead, rows = shares.timeline, bursts[0], [burst.row for burst in bursts]
    edges = timeline.bounds[_with_flanks(shares, np.array([lead.low]), np.array([lead.high]))][:, 0]
    counts = timeline.counts(edges[:-1], edges[1:])
    inside, around = counts[1], counts[0] + counts[2]
    start, end = timeline.span(edges[1], edges[2])
    first, last = timeline.moments[edges[1]], timeline.moments[edges[2] - 1]
    n_documents = timeline.n_documents(np.array([first]), np.nextafter([last], np.inf))[0]
    share, baseline = (min(float(part[rows].sum() / part.sum()), 1.0) for part in (inside, around))
    return Event(bursts, start, timeline.knot_time(lead.peak), end, share, baseline, int(n_documents))


def _with_flanks(shares: Shares, low: Integers, high: Integers) -> Integers:
    """(4, n) knots: where the flank before starts, the window's two ends, and where the flank after ends."""
    timeline = shares.timeline
    first, last = np.searchsorted(timeline.bounds, timeline.core)
    before = timeline.words_before[timeline.bounds]
    least = _LEAST_FLANK_DOCUMENTS * before[-1] / len(timeline.order)
    reach = np.maximum(_FLANK_WINDOWS * (before[high] - before[low]), least)
    earlier = np.minimum(np.searchsorted(before, before[low] - reach, "right") - 1, 2 * low - high)
    later = np.maximum(np.searchsorted(before, before[high] + reach), 2 * high - low)
    return np.stack([np.maximum(earlier, first), low, high, np.minimum(later, last)])


def _bursts(shares: Shares, peaks: Peaks, components: TimeComponents) -> list[Burst]:
    """Peaks whose own words show a rise over the times around them, strongest first.

    Shares are compared, so more documents alone are no burst. The threshold allows for having looked at
    every topic at every knot, in windows of several widths.
    """
    timeline = shares.timeline
    if not len(peaks.rows):
        return []
    threshold = -special.ndtri(_FALSE_ALARM / max(_WINDOWS_A_KNOT * shares.curve.size, _FEWEST_WINDOWS))
    rows = np.repeat(peaks.rows, peaks.lows.shape[1])[:, None]
    edges = _with_flanks(shares, peaks.lows.ravel(), peaks.highs.ravel())
    scores = _rise(shares, rows, edges, threshold).reshape(peaks.lows.shape)
    first, last = timeline.core
    durations = timeline.knot_moments[peaks.highs - 1] - timeline.knot_moments[peaks.lows]
    scores[durations > _LONGEST_BURST * (timeline.moments[last - 1] - timeline.moments[first])] = 0
    # A curve can be smoother than its burst. Then the narrowest window, which is the last, scores best.
    narrowest = scores[:, -1] > scores[:, :-1].max(axis=1)
    chosen = np.arange(len(scores)), np.where(narrowest, -1, (scores >= threshold).argmax(axis=1))
    scores, low, high = scores[chosen], peaks.lows[chosen], peaks.highs[chosen]

    bursts = []
    taken = np.zeros(shares.curve.T.shape, dtype=bool)
    for peak in np.argsort(-scores, kind="stable")[: np.count_nonzero(scores >= threshold)].tolist():
        row, top = int(peaks.rows[peak]), int(peaks.knots[peak])
        knots = slice(int(low[peak]), int(high[peak]))
        if not taken[row, knots].any():
            taken[row, knots] = True
            component = _component_at(components, row, timeline.knot_moments[top])
            bursts.append(Burst(row, top, knots.start, knots.stop, float(scores[peak]), component))
    return bursts


def _rise(shares: Shares, rows: Integers, edges: Integers, threshold: float) -> Floats:
    """(n, m) z scores of m topics in each window against its flanks; 0 for a small rise, or a mere step."""
    timeline, correlations = shares.timeline, shares.noise.correlations[:, rows]
    tokens = np.diff(timeline.counts_before[edges[:, :, None], rows], axis=0)
    sizes = [timeline.sizes(low, high) for low, high in pairwise(timeline.bounds[edges])]
    words = np.stack([size.words for size in sizes])[:, :, None]
    spread = np.stack([np.einsum("np,pnm->nm", size.parts(), correlations) for size in sizes])
    share, flanks = np.clip(tokens / np.maximum(words, 1), 0, 1), [0, 2]

    weights = words[flanks] / np.maximum(words[flanks].sum(axis=0), 1)
    around, around_spread = (weights * share[flanks]).sum(axis=0), (weights**2 * spread[flanks]).sum(axis=0)
    # The arcsine overrates a few documents that are wholly on one topic, and the G test a few long ones.
    scores = np.minimum(
        surprise(share[1], around, spread[1] + around_spread),
        _g_score(np.stack([share[1], around]), np.stack([spread[1], around_spread])),
    )
    scores[shares.noise.independent_documents(sizes[1]) < _FEWEST_DOCUMENTS - 0.5] = 0
    above = surprise(share[1], share[flanks], spread[1] + spread[flanks]) >= _FLANK_SCORE * threshold
    large = share[1] * (1 - share[flanks]) >= _LEAST_ODDS_RATIO * share[flanks] * (1 - share[1])
    # A flank that the end of the corpus cuts short cannot speak against a burst.
    short = weights < 0.2
    return np.where(((above & large) | short).all(axis=0) & ~short.all(axis=0), scores, 0)


def _g_score(share: Floats, spread: Floats) -> Floats:
    """The root of the likelihood-ratio statistic for two shares being one; arrays are (2, ...)."""
    worth = 1 / np.maximum(spread, 1e-12)
    pooled = np.clip(np.average(share, axis=0, weights=worth), 1e-12, 1 - 1e-12)
    deviance = worth * (
        special.rel_entr(share, pooled) + special.rel_entr(np.maximum(1 - share, 0), 1 - pooled)
    )
    scores: Floats = np.sqrt(2 * np.maximum(deviance.sum(axis=0), 0))
    return scores


def _component_at(components: TimeComponents, row: int, moment: float) -> int:
    """The component that gives a topic most of its density at a moment, or -1 if there is none."""
    if not len(components.means):
        return -1
    closeness = -0.5 * ((moment - components.means) / components.sds) ** 2 - np.log(components.sds)
    return int(np.argmax(closeness + np.log(components.topic_weights[row] + 1e-300)))
