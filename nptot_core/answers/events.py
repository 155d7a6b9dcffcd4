"""Events as rows: a list of them, one with its curve, and its documents."""

from functools import cached_property
from itertools import chain, islice
from typing import Any, Literal, NamedTuple

import numpy as np
from scipy import sparse

from nptot_core.answers.calendar import Calendar, Range
from nptot_core.answers.curves import most_periods
from nptot_core.answers.names import TopicNames
from nptot_core.arrays import Booleans, Floats, Integers
from nptot_core.errors import InputError, NotFoundError
from nptot_core.estimation.designs import Estimators
from nptot_core.estimation.timeline import Timeline
from nptot_core.events.sources import count_sources, source_codes, source_column
from nptot_core.memo import Memo
from nptot_core.result.documents import Conditions, FittedDocuments
from nptot_core.result.events import Events, rows_of
from nptot_core.result.result import Result
from nptot_core.sampler.posterior import TimeComponents
from nptot_core.table import Row, Table
from nptot_core.times import Times, format_times

Window = tuple[float, float] | None
Order = Literal["time", "strength"] | None

# An event lists the topics that have this part of the words of its largest one.
_LEAST_TOPIC_PART = 0.3
_MOST_TOPICS = 5
_TOPICS_ALONE = (
    "This model is of an earlier release, and its events are the bursts of its topics alone. "
    "Fit it again to find smaller stories too, each named in its own words."
)


class Selection(NamedTuple):
    window: Window = None
    conditions: Conditions = ()
    min_sources: int | None = None
    top: int | None = None
    order: Order = None


class EventIndex:
    """What answers need of a model's events, worked out once. Arrays have a row for each event."""

    def __init__(self, result: Result, found: Events, topics: Integers | None = None) -> None:
        """`topics` are what `main_topics` gives, if that is known."""
        self.result, self.found = result, found
        self.start, self.peak, self.end = (found.column(name) for name in ("start", "peak", "end"))
        self.strength = found.column("strength")
        self._rows = {event.event_id: row for row, event in enumerate(found.listed)}
        self._event_of, self._members = rows_of(found.members), found.members.indices
        self._sizes = np.diff(found.members.indptr)
        self.source_column = source_column(result.documents.columns, result.settings.source_column)
        self._sources = source_codes(result.documents, self.source_column)[self._members]
        self._voices = count_sources(self._event_of, self._sources, len(found))
        topics = main_topics(result, found.members) if topics is None else topics
        self._topics = [[row for row in rows if row >= 0] for rows in topics.tolist()]
        self._components = _components_at(result.topic_curves.components, self._topics, self.peak)

    @cached_property
    def _times(self) -> Times:
        """Of the members."""
        return self.result.documents.times[self._members]

    def row_of(self, event_id: int) -> int:
        if event_id not in self._rows:
            raise NotFoundError(f"this model has no event {event_id!r}: list its events to see their ids")
        return self._rows[event_id]

    def select(self, names: TopicNames, asked: Selection) -> Table:
        if any(count is not None and count < 1 for count in (asked.top, asked.min_sources)):
            raise InputError("top and min_sources are counts: give 1 or more")
        if asked.order not in (None, "time", "strength"):
            raise InputError(f"order is time or strength, not {str(asked.order)[:40]!r}")
        if (asked.min_sources or 1) > 1 and self.source_column is None:
            raise InputError(
                "min_sources needs a column of sources, and none was found: fit with source_column"
            )

        chosen: Integers | slice = slice(None)
        n_documents, voices, n_events = self._sizes, self._voices, len(self.found)
        if asked.conditions:
            chosen = np.flatnonzero(self.result.documents.matching(asked.conditions).take(self._members))
            n_documents = np.bincount(self._event_of[chosen], minlength=n_events)
            voices = count_sources(self._event_of[chosen], self._sources[chosen], n_events)
        listed = (n_documents > 0) & (np.maximum(voices[0], 1) >= (asked.min_sources or 1))
        counted = n_documents.astype(float)
        if asked.window is not None:
            # On a numeric axis an event's end is its last value, and so belongs to it.
            ends = np.nextafter(self.end, np.inf) if self.result.axis.numeric else self.end
            listed &= (self.start < asked.window[1]) & (ends > asked.window[0])
            parts = _part_inside(self._times[chosen], asked.window)
            counted = np.bincount(self._event_of[chosen], parts, n_events).astype(float)
        # Evidence is the square of strength, and each document brings its part.
        strength = self.strength * np.sqrt(counted / np.maximum(self._sizes, 1))

        rows = np.flatnonzero(listed)
        rows = rows[np.argsort(-strength[rows], kind="stable")][: asked.top]
        ranked = asked.window is not None or asked.top is not None
        if asked.order == "time" or (asked.order is None and not ranked):
            rows = np.sort(rows)
        return self._table(names, rows, strength, n_documents, voices)

    def rows(self, names: TopicNames, rows: Integers) -> Table:
        """Some events, each whole."""
        return self._table(names, rows, self.strength, self._sizes, self._voices)

    def documents(self, event_id: int, window: Window, conditions: Conditions) -> Integers:
        """The positions of an event's documents, the most telling first."""
        row, fitted, members = self.row_of(event_id), self.result.documents, self.found.members
        entries = slice(members.indptr[row], members.indptr[row + 1])
        positions = members.indices[entries]
        positions = positions[np.lexsort((positions, -members.data[entries]))]
        if window is not None:
            positions = positions[_part_inside(fitted.times[positions], window) > 0]
        return positions[fitted.matching(conditions)[positions]] if conditions else positions

    def _table(
        self,
        names: TopicNames,
        rows: Integers,
        strength: Floats,
        n_documents: Integers,
        voices: tuple[Integers, Floats],
    ) -> Table:
        events, axis = [self.found.listed[row] for row in rows.tolist()], self.result.axis
        topics = [names.of(self._topics[row]) for row in rows.tolist()]
        unknown = [None] * len(rows)
        columns: dict[str, Any] = {
            "time": format_times(self.start[rows], axis),
            "timeEnd": format_times(self.end[rows], axis),
            "text": [event.text or labels[0] for event, (_, labels) in zip(events, topics, strict=True)],
            "tags": [labels for _, labels in topics],
            "peak": format_times(self.peak[rows], axis),
            "strength": strength[rows],
            "topic_ids": [ids for ids, _ in topics],
            "component_ids": [list(self._components[row]) for row in rows.tolist()],
            "share": [event.share for event in events],
            "baseline_share": [event.baseline_share for event in events],
            "n_documents": n_documents[rows],
            "event_id": [event.event_id for event in events],
            "words": [list(event.words) for event in events],
            "n_sources": voices[0][rows] if self.source_column else unknown,
            "top_source_share": voices[1][rows] if self.source_column else unknown,
            "recurring": [event.recurring for event in events],
        }
        note = _TOPICS_ALONE if self.result.events is None else None
        return Table(columns, {"source_column": self.source_column, "note": note})


def event(
    index: EventIndex, timeline: Timeline, names: TopicNames, event_id: int, asked: Range, level: float
) -> Row:
    """One event with its curve: the share of words that are in documents like its own, in and around it."""
    row, fitted = index.row_of(event_id), index.result.documents
    first, last = index.found.listed[row].shown
    near = timeline.chronological[timeline.moments.searchsorted(first) :]
    near = near[fitted.times.start.take(near) <= last]
    marked = np.zeros(len(fitted), bool)
    marked[index.found.members[[row]].indices] = marked[index.found.around[[row]].indices] = True
    estimators = _marked_or_not(fitted, near, marked[near])
    calendar = Calendar(estimators.timeline, index.result.axis, asked, most_periods(2, 1))
    estimate = estimators.default.estimate(calendar.periods())
    lower, upper = estimate.interval(level)
    edges, observed = format_times(calendar.edges, index.result.axis), estimate.observed
    curve: dict[str, Any] = {
        "time": edges[:-1],
        "time_end": edges[1:],
        "share": estimate.share[:, 1],
        "lower": lower[:, 1],
        "upper": upper[:, 1],
        "observed": np.where(observed.weight > 0, observed.share[:, 1], np.nan),
        "n_documents": np.rint(observed.n_documents).astype(int),
    }
    drawn = {"interval": calendar.interval, "timezone": calendar.timezone, "level": level}
    return index.rows(names, np.array([row]))[0] | drawn | {"curve": Table(curve).rows()}


def _marked_or_not(fitted: FittedDocuments, positions: Integers, marked: Booleans) -> Estimators:
    lengths = fitted.lengths[positions]
    counts = sparse.csr_array(np.column_stack([lengths * ~marked, lengths * marked]).astype(np.float32))
    documents = FittedDocuments(
        ids=(),
        times=fitted.times[positions],
        counts=counts,
        lengths=lengths,
        counted=fitted.counted[positions],
        held_out=fitted.held_out[positions],
        clusters=fitted.clusters[positions],
        columns={},
    )
    return Estimators(documents, counts.sum(axis=0) + 1e-9, None, Memo())


def _part_inside(times: Times, window: tuple[float, float]) -> Floats:
    """Of each interval. One of no length, as on a numeric axis, is inside or not."""
    (low, high), length = window, times.end - times.start
    inside = np.maximum(np.minimum(times.end, high) - np.maximum(times.start, low), 0)
    return np.where(
        length > 0, inside / np.maximum(length, 1e-300), (low <= times.start) & (times.start < high)
    )


def main_topics(result: Result, members: sparse.csr_array) -> Integers:
    """For each event, the rows of its topics, largest first, then -1. Telling documents count most."""
    tokens = (members @ result.documents.counts).toarray()
    tokens *= np.where(result.background, 1e-6, 1)
    order = np.argsort(-tokens, axis=1, kind="stable")[:, :_MOST_TOPICS]
    sizes = np.take_along_axis(tokens, order, axis=1)
    counts = np.maximum((sizes > _LEAST_TOPIC_PART * sizes[:, :1]).sum(axis=1), 1)
    return np.where(np.arange(order.shape[1]) < counts[:, None], order, -1).astype(np.int32)


def _components_at(components: TimeComponents, topics: list[list[int]], moments: Floats) -> list[list[int]]:
    """For each event, the components that give its topics most of their density at its moment."""
    if not len(components.means) or not topics:
        return [[] for _ in topics]
    closeness = -0.5 * ((moments[:, None] - components.means) / components.sds) ** 2 - np.log(components.sds)
    weights = np.log(components.topic_weights + 1e-300)
    events = np.repeat(np.arange(len(topics)), list(map(len, topics)))
    best = iter((closeness[events] + weights[list(chain.from_iterable(topics))]).argmax(axis=1).tolist())
    return [sorted(set(islice(best, len(rows)))) for rows in topics]
