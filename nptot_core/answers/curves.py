"""Shares over calendar periods, at one time, and at many."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from nptot_core.answers.calendar import Calendar, Range
from nptot_core.answers.names import TopicNames
from nptot_core.arrays import Floats, Integers
from nptot_core.errors import InputError, LimitError
from nptot_core.estimation.designs import Design, Estimators
from nptot_core.estimation.estimator import Estimate
from nptot_core.estimation.timeline import SUPPORTS, Periods
from nptot_core.result.documents import BLANK, FittedDocuments, value_of
from nptot_core.table import Table
from nptot_core.threads import in_any_order, usable_cores
from nptot_core.times import TimeAxis, Times, format_time, format_times, parse_period

MAX_ROWS = 500_000
MAX_GROUPS = 200
OTHER = "other"

# Shares sum to 1, so all topics are worked out even if one is asked for.
_MAX_CELLS = 20_000_000
_CELLS_AT_ONCE = 250_000
_VALUES = ("share", "lower", "upper", "observed")

# Each with its name, which is None for the documents as a whole.
Groups = list[tuple[str | None, Design]]


def share_at(estimators: Estimators, times: Times) -> Floats:
    """(n, K) shares of words; an undated time has the overall shares."""
    dated, n_topics = times.dated, len(estimators.overall)
    distinct, places = np.unique(times.start[dated] + 1j * times.end[dated], return_inverse=True)
    values = np.tile(estimators.overall, (len(distinct) + 1, 1))
    for rows in _batches(len(distinct), n_topics):
        values[rows] = estimators.default.estimate(
            Periods.between(distinct.real[rows], distinct.imag[rows])
        ).share
    rows_of_times = np.full(len(times), -1)
    rows_of_times[dated] = places
    shares: Floats = values[rows_of_times]
    return shares


def popularity(
    estimators: Estimators,
    names: TopicNames,
    axis: TimeAxis,
    design: Design,
    at: Any,
    level: float,
    timezone: str | None,
) -> Table:
    design = estimators.clustered(design)
    start, end = parse_period(at, axis, timezone)
    hidden = [np.flatnonzero(names.is_hidden)] if names.hidden_ids else []
    estimate = estimators.of(design).estimate(Periods.between(start, end), hidden)
    order = names.shown[np.argsort(-estimate.share[0, names.shown], kind="stable")]
    meta = {
        "time": format_time(start, axis),
        "time_end": format_time(end, axis),
        "support": SUPPORTS[estimate.support[0]],
        "n_documents": round(estimate.observed.n_documents[0]),
        "level": level,
        "cluster_by": design.cluster_by,
    }
    ids, labels = names.of(order.tolist())
    series: dict[str, Any] = {
        "topic_id": [*ids, *[None] * len(hidden)],
        "label": labels + [OTHER] * len(hidden),
    }
    values = _values(estimate, level)[:, 0, order.tolist() + [-1] * len(hidden)]
    return Table(series | dict(zip(_VALUES, values, strict=True)), meta)


def most_periods(n_topics: int, n_series: int, n_groups: int = 1) -> int:
    return min(MAX_ROWS // n_series, _MAX_CELLS // n_topics) // n_groups


def curves(
    estimators: Estimators,
    names: TopicNames,
    axis: TimeAxis,
    asked: Range,
    design: Design,
    *,
    topic_ids: Sequence[int] | None,
    top: int | None,
    level: float,
    group_by: str | None,
) -> Table:
    design = estimators.clustered(design, group_by)
    groups = groups_of(estimators.documents, design, group_by)
    rows = np.arange(len(names))
    if topic_ids is not None and len(topic_ids):
        rows = np.array(list(dict.fromkeys(map(names.row_of, topic_ids))))
    if top is not None and top < 1:
        raise InputError(f"top is a number of topics, at least 1, not {top}")
    n_series = len(rows) if top is None else min(top, len(rows)) + 1
    calendar = Calendar(estimators.timeline, axis, asked, most_periods(len(names), n_series, len(groups)))
    if top is not None and len(calendar):
        whole = estimators.of(design).estimate(Periods.between(calendar.edges[0], calendar.edges[-1]))
        sizes = (whole.observed.share if whole.observed.weight[0] else whole.share)[0]
        rows = rows[np.argsort(-sizes[rows], kind="stable")]
    rows = rows[:top]
    rest = np.setdiff1d(np.arange(len(names)), rows) if top is not None else rows[:0]
    ids, labels = names.of(rows)
    series: dict[str, list[Any]] = {"topic_id": ids, "label": labels}
    if len(rest):
        series = {"topic_id": [*ids, None], "label": [*labels, OTHER]}
    return curve_rows(estimators, axis, calendar, groups, series, rows, rest, level)


def curve_rows(
    estimators: Estimators,
    axis: TimeAxis,
    calendar: Calendar,
    groups: Groups,
    series: dict[str, list[Any]],
    rows: Integers,
    rest: Integers,
    level: float,
) -> Table:
    """By period, group and series: those of `rows`, and the sum of any `rest`. `series` names them."""
    n_all = len(estimators.overall)
    shape = len(calendar), len(groups), len(rows) + bool(len(rest))
    values = np.empty((len(_VALUES), *shape))
    n_documents, support = np.empty((2, *shape[:2], 1), dtype=np.int64)

    def fill(place: int) -> None:
        estimator = estimators.of(groups[place][1])
        for batch in _batches(len(calendar), n_all):
            estimate = estimator.estimate(calendar.periods(batch), [rest] if len(rest) else [])
            values[:, batch, place] = _values(estimate, level, np.append(rows, n_all)[: shape[2]])
            n_documents[batch, place, 0] = np.rint(estimate.observed.n_documents)
            support[batch, place, 0] = estimate.support

    in_any_order(usable_cores() if len(groups) > 1 else 1, len(groups), fill)

    def along(axis: int, cells: Any) -> Any:
        shaped = np.array(cells, dtype=object).reshape([-1 if other == axis else 1 for other in range(3)])
        return np.broadcast_to(shaped, shape).ravel()

    spelt = format_times(calendar.edges, axis)
    columns = {"time": along(0, spelt[:-1]), "time_end": along(0, spelt[1:])}
    if groups[0][0] is not None:
        columns["group"] = along(1, [name for name, _ in groups])
    columns |= {name: along(2, cells) for name, cells in series.items()}
    columns |= {name: cells.ravel() for name, cells in zip(_VALUES, values, strict=True)}
    columns["n_documents"] = np.broadcast_to(n_documents, shape).ravel()
    columns["support"] = np.broadcast_to(SUPPORTS[support], shape).ravel()
    columns["partial"] = np.broadcast_to(calendar.partial()[:, None, None], shape).ravel()
    meta = {"interval": calendar.interval, "timezone": calendar.timezone, "level": level}
    return Table(
        columns, meta | {"n_stray_documents": calendar.n_strays(), "cluster_by": groups[0][1].cluster_by}
    )


def _batches(n_periods: int, n_topics: int) -> list[slice]:
    step = max(_CELLS_AT_ONCE // n_topics, 1)
    return [slice(low, min(low + step, n_periods)) for low in range(0, n_periods, step)]


def _values(estimate: Estimate, level: float, columns: Integers | slice = slice(None)) -> Floats:
    """(4, n, columns), in the order of _VALUES."""
    observed = np.where(estimate.observed.weight[:, None] > 0, estimate.observed.share[:, columns], np.nan)
    return np.array([estimate.share[:, columns], *estimate.interval(level, columns), observed])


def groups_of(documents: FittedDocuments, design: Design, group_by: str | None) -> Groups:
    """The values of a column among the chosen documents, commonest first."""
    if group_by is None:
        return [(None, design)]
    column = documents.column(group_by, "group_by")
    sizes = np.bincount(column.codes[documents.matching(design.conditions)] - BLANK, minlength=1)
    codes = (np.argsort(-sizes, kind="stable")[: max(np.count_nonzero(sizes), 1)] + BLANK).tolist()
    if len(codes) > MAX_GROUPS:
        raise LimitError(
            f"group_by: '{group_by}' has {len(codes):,} values, over the limit of {MAX_GROUPS}. "
            f"Choose some with where={group_by}:VALUE."
        )
    others = [condition for condition in design.conditions if condition[0] != group_by]
    return [
        (
            value_of(column, code),
            design._replace(conditions=tuple(sorted([*others, (group_by, (code,))]))),
        )
        for code in codes
    ]
