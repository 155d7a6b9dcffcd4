"""What is new in a model since an earlier one of its lineage."""

import numpy as np

from nptot_core.answers.events import EventIndex
from nptot_core.answers.names import TopicNames
from nptot_core.errors import InputError
from nptot_core.result.edits import Edits
from nptot_core.result.events import MOST_SOURCES, Lineage, Milestone
from nptot_core.table import Row, Table
from nptot_core.times import format_time

_COLUMNS = (
    *("kind", "time", "text", "event_id", "topic_id", "source"),
    *("n_documents", "strength", "n_sources", "recurring"),
)


def changes(index: EventIndex, names: TopicNames, edits: Edits, since: Lineage | None) -> Table:
    """`since` is the earlier model's; None means the model before, if there was one."""
    lineage = index.found.lineage
    now, before = lineage.now, lineage.before if since is None else since.now
    if since is not None and not lineage.continues(since):
        raise InputError(
            "since: this model did not come from that one by updates or refits, so their ids are unrelated"
        )
    if since is not None and since.now.generation > now.generation:
        raise InputError("since: that model is the later one. Ask it for its changes since this one")
    rows = []
    if before is not None:
        rows = [
            *_new_events(index, names, before),
            *_topics(now, before, edits),
            *_sources(index, now, before),
        ]
    return Table.from_rows(_COLUMNS, rows, {"n_new_documents": now.n_documents - (before or now).n_documents})


def _new_events(index: EventIndex, names: TopicNames, before: Milestone) -> list[Row]:
    """Strongest first. An old story that a refit happens to notice, with no new document, is no news."""
    found = index.found
    is_new = found.column("event_id") >= before.next_event_id
    rows = np.flatnonzero(is_new)
    grown = np.diff(found.members[rows][:, before.n_documents :].indptr) > 0
    rows = rows[grown | (index.end[rows] >= before.open_since)]
    rows = rows[np.argsort(-index.strength[rows], kind="stable")]
    return [row | {"kind": "new_event", "topic_id": row["topic_ids"][0]} for row in index.rows(names, rows)]


def _topics(now: Milestone, before: Milestone, edits: Edits) -> list[Row]:
    return [
        {"kind": kind, "topic_id": topic_id, "text": edits.labels.get(topic_id, label)}
        for kind, these, others in (("new_topic", now, before), ("retired_topic", before, now))
        for topic_id, label in these.topics.items()
        if topic_id not in others.topics
    ]


def _sources(index: EventIndex, now: Milestone, before: Milestone) -> list[Row]:
    """A new source's time is that of its first document, and a silent one's that of its last."""
    if now.source_column != before.source_column:
        return []
    rows = []
    for name, source in now.sources.items():
        earlier = before.sources.get(name)
        is_new = len(before.sources) < MOST_SOURCES or source.first_position >= before.n_documents
        if is_new if earlier is None else source.silent and not earlier.silent:
            kind, moment = ("new_source", source.first) if earlier is None else ("silent_source", source.last)
            time = None if moment is None else format_time(moment, index.result.axis)
            rows.append(
                {"kind": kind, "time": time, "text": name, "source": name, "n_documents": source.n_documents}
            )
    return sorted(rows, key=lambda row: (row["kind"], -row["n_documents"]))
