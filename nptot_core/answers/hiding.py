"""Taking hidden topics out of answers. All are worked out first, so hiding one moves no other's numbers."""

from collections.abc import Iterable, Sequence

import numpy as np

from nptot_core.answers.curves import OTHER
from nptot_core.answers.names import TopicNames
from nptot_core.table import Row, Table


def without_hidden(table: Table, names: TopicNames) -> Table:
    """Of a table with a row for each topic."""
    if not names.hidden_ids:
        return table
    rows = [row for row in table if row["topic_id"] not in names.hidden_ids]
    return Table.from_rows(table.columns, rows, table.meta)


def drawn(
    names: TopicNames, topic_ids: Sequence[int] | None, top: int | None
) -> tuple[Sequence[int] | None, int | None]:
    """The `topic_ids` and `top` of curves in which hidden topics, unless asked for, count as "other"."""
    if not names.hidden_ids or (topic_ids is not None and len(topic_ids)):
        return topic_ids, top
    return names.of(names.shown)[0], len(names.shown) if top is None else top


def mixture(topics: Iterable[Row], names: TopicNames) -> list[Row]:
    """Largest first. Members count as their merged topic, and hidden topics last, as "other"."""
    weights: dict[int, float] = {}
    for topic in topics:
        topic_id: int = topic["topic_id"]
        topic_id = names.merged_into.get(topic_id, topic_id)
        weights[topic_id] = weights.get(topic_id, 0) + topic["weight"]
    other = sum(weights.pop(topic_id) for topic_id in weights.keys() & names.hidden_ids)
    return [
        {"topic_id": topic_id, "label": names.label_of[topic_id], "weight": weight}
        for topic_id, weight in sorted(weights.items(), key=lambda pair: -pair[1])
    ] + ([{"topic_id": None, "label": OTHER, "weight": other}] if other else [])


def in_mixtures(table: Table, names: TopicNames) -> Table:
    """Of a table whose `topics` are weighted."""
    if not names.hidden_ids:
        return table
    return Table(table.columns | {"topics": [mixture(own, names) for own in table["topics"]]}, table.meta)


def in_columns(table: Table, names: TopicNames) -> Table:
    """Of a table with a column for each topic."""
    if not names.hidden_ids:
        return table
    columns, labels = dict(table.columns), dict(table.meta["labels"])
    headings = [f"topic_{topic_id}" for topic_id in sorted(names.hidden_ids)]
    columns[f"topic_{OTHER}"] = np.sum([columns.pop(heading) for heading in headings], axis=0).round(6)
    labels = {heading: label for heading, label in labels.items() if heading not in headings}
    return Table(columns, table.meta | {"labels": labels | {f"topic_{OTHER}": OTHER}})


def in_event(event: Row, names: TopicNames) -> Row:
    """The event stays, since a story is found from its own words."""
    topic_ids = [topic_id for topic_id in event["topic_ids"] if topic_id not in names.hidden_ids]
    return event | {"topic_ids": topic_ids, "tags": [names.label_of[topic_id] for topic_id in topic_ids]}


def in_events(table: Table, names: TopicNames) -> Table:
    if not names.hidden_ids:
        return table
    return Table.from_rows(table.columns, [in_event(event, names) for event in table], table.meta)


def in_changes(table: Table, names: TopicNames) -> Table:
    """Changes name fitted topics. A merged topic is new if all its members are, and is listed once."""
    new_ids = {row["topic_id"] for row in table if row["kind"] == "new_topic"}
    rows = []
    for row in table:
        if row["kind"] == "new_topic" and row["topic_id"] in names.merged_into:
            whole = names.merged_into[row["topic_id"]]
            members = names.members(names.row_of(whole))
            if row["topic_id"] != members[0] or not new_ids.issuperset(members):
                continue
            row.update(topic_id=whole, text=names.label_of[whole])
        if row["topic_id"] not in names.hidden_ids:
            rows.append(row)
        elif row["kind"] == "new_event":
            rows.append(row | {"topic_id": None})
    return Table.from_rows(table.columns, rows, table.meta)
