"""Shares over calendar periods, at one time, and at many."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from nptot_core.arrays import Floats, Integers
from nptot_core.corpus.columns import find_column
from nptot_core.errors import InputError, LimitError
from nptot_core.estimation.noise import interval as confidence_interval
from nptot_core.estimation.shares import SUPPORTS, Estimate, Shares
from nptot_core.result.documents import BLANK, Conditions, Where
from nptot_core.table import Table
from nptot_core.times import Times, find_zone, format_time, format_times, parse_period, periods
from nptot_core.times.periods import core_ranks

if TYPE_CHECKING:
    from nptot_core.model import Model

MAX_ROWS = 500_000
MAX_GROUPS = 200
OTHER = "other"
BLANK_GROUP = "(blank)"

# Shares sum to 1, so all topics are worked out even if one is asked for.
_MAX_CELLS = 20_000_000
_CELLS_AT_ONCE = 250_000
# Stray dates are left out of the default range once they would stretch it this many times.
_STRAY_STRETCH = 4
_WIDEST_ZONE = 14 * 3600
_VALUES = ("share", "lower", "upper", "observed")


def share_at(model: "Model", times: Times) -> Floats:
    """(n, K) shares of words; an undated time has the overall shares."""
    shares, dated = model.shares(), times.dated
    distinct, places = np.unique(times.start[dated] + 1j * times.end[dated], return_inverse=True)
    values = np.empty((len(distinct) + 1, model.n_topics))
    values[-1] = shares.overall
    for rows in _batches(len(distinct), model.n_topics):
        values[rows] = shares.estimate(distinct.real[rows], distinct.imag[rows]).share
    everywhere = np.full(len(times), -1)
    everywhere[dated] = places
    spread_out: Floats = values[everywhere]
    return spread_out


def popularity(model: "Model", at: Any, level: float, timezone: str | None, where: Where) -> Table:
    start, end = parse_period(at, model.axis, timezone)
    estimate = model.shares(model.result.documents.conditions(where)).estimate(
        np.array([start]), np.array([end])
    )
    order = np.argsort(-estimate.share[0], kind="stable")
    columns = {name: values[0] for name, values in zip(_VALUES, _values(estimate, order, level), strict=True)}
    meta = {
        "time": format_time(start, model.axis),
        "time_end": format_time(end, model.axis),
        "support": SUPPORTS[estimate.support[0]],
        "n_documents": int(estimate.n_documents[0]),
        "level": level,
    }
    ids, labels = model.names.of(order)
    return Table({"topic_id": ids, "label": labels, **columns}, meta)


def curves(
    model: "Model",
    start: Any,
    end: Any,
    interval: Any,
    timezone: str | None,
    topic_ids: Sequence[int] | None,
    top: int | None,
    level: float,
    where: Where,
    group_by: str | None,
) -> Table:
    timezone = timezone or model.axis.timezone
    conditions = model.result.documents.conditions(where)
    groups = _groups(model, conditions, group_by)
    rows = np.arange(model.n_topics)
    if topic_ids is not None and len(topic_ids):
        rows = np.array(list(dict.fromkeys(model.row_of(topic_id) for topic_id in topic_ids)))
    if top is not None and top < 1:
        raise InputError(f"top is a number of topics, at least 1, not {top}")
    n_series = len(rows) if top is None else min(top, len(rows)) + 1
    most = min(MAX_ROWS // n_series, _MAX_CELLS // model.n_topics) // len(groups)
    window = periods.window(start, end, model.axis, timezone)
    interval, edges = _periods(model, window, periods.read_interval(interval, model.axis), timezone, most)

    if top is not None and len(edges):
        overall = model.shares(conditions).estimate(edges[:1], edges[-1:])
        sizes = (overall.share if np.isnan(overall.observed).any() else overall.observed)[0]
        rows = rows[np.argsort(-sizes[rows], kind="stable")]
    rows = rows[:top]
    ids, labels = model.names.of(rows)
    with_other = top is not None and len(rows) < model.n_topics
    series = {
        "topic_id": [*ids, None][: len(rows) + with_other],
        "label": [*labels, OTHER][: len(rows) + with_other],
    }

    shape = max(len(edges) - 1, 0), len(groups), len(rows) + with_other
    values = np.empty((len(_VALUES), *shape))
    n_documents, support = np.empty((2, *shape[:2], 1), dtype=np.int64)
    for group, (_, narrowed) in enumerate(groups):
        shares = model.shares(narrowed)
        for batch in _batches(shape[0], model.n_topics):
            estimate = shares.estimate(edges[:-1][batch], edges[1:][batch])
            values[:, batch, group] = _values(estimate, rows, level, with_other)
            n_documents[batch, group, 0], support[batch, group, 0] = estimate.n_documents, estimate.support

    def spread_out(cells: Any, axis: int) -> Any:
        shaped = np.array(cells, dtype=object).reshape([-1 if other == axis else 1 for other in range(3)])
        return np.broadcast_to(shaped, shape).ravel()

    spelt = format_times(edges, model.axis)
    columns = {"time": spread_out(spelt[:-1], 0), "time_end": spread_out(spelt[1:], 0)}
    if group_by is not None:
        columns["group"] = spread_out([name for name, _ in groups], 1)
    columns |= {name: spread_out(cells, 2) for name, cells in series.items()}
    columns |= {name: cells.ravel() for name, cells in zip(_VALUES, values, strict=True)}
    columns["n_documents"] = np.broadcast_to(n_documents, shape).ravel()
    columns["support"] = np.broadcast_to(SUPPORTS[support], shape).ravel()
    columns["partial"] = np.broadcast_to(_partial(model.shares(), edges)[:, None, None], shape).ravel()
    meta = {"interval": interval, "timezone": timezone, "level": level}
    return Table(columns, meta | {"n_stray_documents": _n_strays(model.shares(), window, edges)})


def _batches(n_periods: int, n_topics: int) -> list[slice]:
    step = max(_CELLS_AT_ONCE // n_topics, 1)
    return [slice(low, min(low + step, n_periods)) for low in range(0, n_periods, step)]


def _values(estimate: Estimate, rows: Integers, level: float, with_other: bool = False) -> list[Floats]:
    """Share, lower, upper and observed of some topics, and of the rest together."""
    share, spread, observed = estimate.share[:, rows], estimate.spread[:, rows], estimate.observed[:, rows]
    if with_other:
        rest = np.setdiff1d(np.arange(estimate.share.shape[1]), rows)
        other = np.minimum(estimate.share[:, rest].sum(axis=1), 1)
        share = np.column_stack([share, other])
        # The rest errs by exactly as much as the chosen topics do together.
        spread = np.column_stack([spread, np.average(spread, axis=1, weights=share[:, :-1])])
        observed = np.column_stack([observed, np.minimum(estimate.observed[:, rest].sum(axis=1), 1)])
    return [share, *confidence_interval(share, spread, level), observed]


def _groups(
    model: "Model", conditions: Conditions, group_by: str | None
) -> list[tuple[str | None, Conditions]]:
    """The values of a column among the chosen documents, commonest first."""
    if group_by is None:
        return [(None, conditions)]
    column = find_column(model.result.documents.columns, group_by, "group_by")
    sizes = np.bincount(column.codes[model.result.documents.matching(conditions)] - BLANK, minlength=1)
    codes = (np.argsort(-sizes, kind="stable")[: max(np.count_nonzero(sizes), 1)] + BLANK).tolist()
    if len(codes) > MAX_GROUPS:
        raise LimitError(
            f"group_by: '{group_by}' has {len(codes):,} values, over the limit of {MAX_GROUPS}. "
            f"Choose some with where={group_by}:VALUE."
        )
    others = [condition for condition in conditions if condition[0] != group_by]
    return [
        (BLANK_GROUP if code == BLANK else column.values[code], tuple(sorted([*others, (group_by, (code,))])))
        for code in codes
    ]


def _periods(
    model: "Model", window: tuple[float, float], interval: periods.Interval, timezone: str, most: int
) -> tuple[periods.Interval, Floats]:
    """The interval, and the edges of its periods over a window that defaults to the corpus's dates."""
    zone, timeline, (low, high) = find_zone(timezone), model.shares().timeline, window
    moments = timeline.dated_moments
    first, last = low, math.nextafter(high, -math.inf)
    if math.isinf(low) or math.isinf(high):
        if not len(moments):
            return interval, np.zeros(0)
        whole, core = (0, len(moments)), core_ranks(moments)
        span, core_span = moments[-1] - moments[0], moments[core[1] - 1] - moments[core[0]]
        too_many = interval != "auto" and span / periods.length_of(interval) + 2 > most
        flattening = span > _STRAY_STRETCH * core_span and (interval == "auto" or too_many)
        earliest, latest = _extent(model.shares(), *(core if flattening else whole))
        first = min(earliest, last if math.isfinite(high) else math.inf) if math.isinf(low) else first
        last = max(latest, first) if math.isinf(high) else last

    if interval == "auto":
        precision, spacing = timeline.grain()
        if model.axis.numeric:
            precision = max(0 if last > first else spacing or 1, 1e-12 * max(abs(first), abs(last)))
        interval = periods.readable_interval(last - first, precision, spacing, most, model.axis)
    estimated = (last - first) / periods.length_of(interval)
    edges = periods.period_edges(first, last, interval, zone) if estimated <= most + 2 else None
    if edges is None or len(edges) - 1 > most:
        n_periods = math.ceil(estimated) if edges is None else len(edges) - 1
        fitting = periods.finest_interval(last - first, most, model.axis)
        remedy = "Ask for" if fitting is None else f"Use interval={fitting}, or ask for"
        raise LimitError(
            f"interval={interval} gives {n_periods:,} periods, and {most:,} fit in one answer with these "
            f"topics and groups (at most {MAX_ROWS:,} rows). {remedy} a shorter range or fewer topics."
        )
    return interval, edges


def _extent(shares: Shares, low: int, high: int) -> tuple[float, float]:
    """The first and last moments of a run of documents, drawn in so that no time zone adds a period."""
    ends = shares.timeline.documents.times[shares.timeline.dated[[low, high - 1]]]
    inset = np.minimum((ends.end - ends.start) / 2, _WIDEST_ZONE + 1)
    return float(ends.start[0] + inset[0]), float(ends.end[1] - inset[1])


def _n_strays(shares: Shares, window: tuple[float, float], edges: Floats) -> int:
    """The documents of the window that the periods leave out."""
    if not len(edges):
        return 0
    low, high, first, last = np.searchsorted(shares.timeline.dated_moments, [*window, edges[0], edges[-1]])
    return int(max(first - low, 0) + max(high - last, 0))


def _partial(shares: Shares, edges: Floats) -> Any:
    """Whether the corpus ends inside each period, with or without its stray dates."""
    timeline = shares.timeline
    partial = np.zeros(max(len(edges) - 1, 0), dtype=bool)
    if len(timeline.dated):
        for high in (core_ranks(timeline.dated_moments)[1], len(timeline.dated)):
            last = timeline.documents.times[timeline.dated[high - 1]]
            inside = _extent(shares, high - 1, high)[1]
            # On a numeric axis a value stands for the step that it begins.
            reach = last.end[0] + (timeline.grain()[1] if last.end[0] == last.start[0] else 0)
            slack = last.end[0] - inside + 1e-9 * np.diff(edges)
            partial |= (edges[:-1] <= inside) & (reach + slack < edges[1:])
    return partial
