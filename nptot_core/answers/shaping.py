"""Users' requests to merge, reduce and hide topics, checked and turned into edits."""

from collections.abc import Iterable, Sequence
from numbers import Integral

import numpy as np

from nptot_core.answers.labels import Labeller
from nptot_core.answers.names import TopicNames
from nptot_core.answers.reduction import themes, topic_likeness
from nptot_core.answers.view import TopicView
from nptot_core.answers.wording import Wording
from nptot_core.errors import InputError, NotFoundError
from nptot_core.result.edits import Edits, Merge
from nptot_core.result.result import Result


def merge(
    result: Result, names: TopicNames, edits: Edits, topic_ids: Iterable[int], label: str | None
) -> tuple[Edits, int]:
    """The new edits, and the merged topic's id."""
    if isinstance(topic_ids, str) or not isinstance(topic_ids, Iterable):
        raise InputError(f"merge takes a list of topic ids, such as [3, 7], not {type(topic_ids).__name__}")
    rows = sorted(set(map(names.row_of, topic_ids)))
    if len(rows) < 2:
        raise InputError(f"a merge needs at least two different topics, not {len(rows)}")
    edits = _joined(result, names, edits, [rows])
    topic_id = next(reversed(edits.merges))
    return edits.with_labels({} if label is None else {topic_id: label}), topic_id


def reduce(view: TopicView, names: TopicNames, edits: Edits, n_topics: int) -> Edits:
    """Earlier merges stay whole, and hidden topics are neither joined nor counted.

    A seeded topic stays alone. A renamed one takes in others only while it is most of the whole.
    """
    if isinstance(n_topics, bool) or not isinstance(n_topics, Integral) or n_topics < 1:
        raise InputError(f"n_topics is how many topics to keep, a whole number from 1, not {n_topics!r}")
    if n_topics > len(names.shown):
        remedy = "undo merges first" if edits.merges else "fit with detail=fine for more"
        raise InputError(f"cannot reduce to {n_topics} topics, as {len(names.shown)} are listed: {remedy}")
    if n_topics == len(names.shown):
        return edits
    is_named = (names.is_renamed | names.is_seeded)[names.shown]
    if n_topics <= is_named.sum():
        raise InputError(
            f"cannot reduce to {n_topics} topics, as each of the {is_named.sum()} that you seeded or named "
            "keeps its name: ask for more, or merge or hide some of those first"
        )
    result, groups = view.fitted.result, [names.groups[row].rows for row in names.shown]
    room = np.where(is_named, [result.topic_sizes[list(rows)].sum() for rows in groups], np.inf)
    room[names.is_seeded[names.shown]] = 0
    likeness = view.fitted.memo.lasting("likeness", lambda: topic_likeness(result))
    found = themes(result, likeness, groups, n_topics, room)
    joins = [names.shown[places].tolist() for places in found if len(places) > 1]
    return _joined(result, names, edits, joins, int(n_topics) + len(names.hidden_ids))


def unmerge(names: TopicNames, edits: Edits, topic_id: int | None) -> Edits:
    if topic_id is None:
        return edits.without_merges(edits.merges)
    if not names.members(names.row_of(topic_id)):
        raise NotFoundError(f"topic {topic_id} is not a merged topic, so there is no merge to undo")
    return edits.without_merges([topic_id])


def hide(names: TopicNames, edits: Edits, topic_id: int, hidden: bool) -> Edits:
    row = names.row_of(topic_id)
    if not isinstance(hidden, bool | np.bool_):
        raise InputError(f"hidden is true or false, not {hidden!r}: hide one topic at a time")
    if hidden and names.shown.tolist() == [row]:
        raise InputError(f"topic {topic_id} is the only one that is listed, so it cannot be hidden")
    return edits.with_hidden(names.ids[row], bool(hidden))


def _joined(
    result: Result, names: TopicNames, edits: Edits, joins: Sequence[list[int]], n_themes: int | None = None
) -> Edits:
    """With a merge for each list of rows."""
    wording = Wording(result.topic_word, result.topic_sizes, result.encoder.vocabulary)
    labeller = Labeller(wording, result.encoder.rules)
    labels = [names.labels[row] for row in set(range(len(names))).difference(*joins)]
    for rows in joins:
        members = [own for row in rows for own in names.groups[row].rows]
        label, size = labeller.label_of_merge(members, labels), result.topic_sizes[members].sum()
        labels.append(label)
        parts = names.of(rows)[0]
        topic_id = edits.id_for(parts)
        edits = edits.with_merge(topic_id, Merge(parts=parts, label=label, n_themes=n_themes))
        edits = edits.with_hidden(topic_id, bool(names.is_hidden[rows].all()))
        # A name that a person gave still holds while its topic is most of the whole.
        for row in rows:
            if names.is_renamed[row] and 2 * result.topic_sizes[list(names.groups[row].rows)].sum() > size:
                edits = edits.with_labels({topic_id: names.labels[row]})
    return edits
