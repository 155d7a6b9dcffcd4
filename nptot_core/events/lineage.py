"""Event ids that mean the same story in every later model of a lineage, so that an alert fires once."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy import sparse

from nptot_core.arrays import Booleans, Floats, Integers
from nptot_core.result.events import Event, Events, rows_of

# Two versions of a story share this part of all their documents, or a smaller part if they are named alike.
_OF_ALL, _OF_ALL_IF_NAMED_ALIKE = 0.6, 0.25
# A story that has grown, or a piece of it, broke with it and shares this part of the fewer documents.
_OF_THE_SMALLER = 0.5
_LEADING_WORDS = 3


def on_other_corpus(events: Events, ids: Sequence[str], other_ids: Sequence[str]) -> Events:
    """The events with their documents at the positions that they have among `other_ids`, if any."""
    if list(other_ids[: len(ids)]) == list(ids):
        return with_appended(events, len(other_ids))
    place_of = {document_id: place for place, document_id in enumerate(other_ids)}
    places = np.array([place_of.get(document_id, -1) for document_id in ids])

    def moved(matrix: sparse.csr_array) -> sparse.csr_array:
        kept = places[matrix.indices] >= 0
        cells = rows_of(matrix)[kept], places[matrix.indices[kept]]
        return sparse.csr_array((matrix.data[kept], cells), (len(events), len(other_ids)))

    return replace(events, members=moved(events.members), around=moved(events.around))


def with_appended(events: Events, n_documents: int) -> Events:
    """The events in a corpus that has grown to so many documents."""
    members, around = (
        sparse.csr_array((matrix.data, matrix.indices, matrix.indptr), (len(events), n_documents))
        for matrix in (events.members, events.around)
    )
    return replace(events, members=members, around=around)


def follow(earlier: Events, found: Events, keep_unmatched: bool) -> Events:
    """Give each event found the id of the earlier one with its documents, or an id never used before.

    With `keep_unmatched`, the other earlier events stay as they were, unless a twin of theirs is found.
    So a piece of a larger story keeps its id, for when a later search finds it alone again.
    """
    old, new, covered, twins = _same_stories(earlier, found)
    repeats = set(new.tolist()) if keep_unmatched else set()
    if keep_unmatched:
        # A piece of an earlier event does not replace it.
        old, new, twins = old[covered], new[covered], twins[covered]
    ids: dict[int, int] = {}
    passed_on = set()
    for old_row, new_row in zip(old.tolist(), new.tolist(), strict=True):
        if new_row not in ids and old_row not in passed_on:
            ids[new_row] = earlier.listed[old_row].event_id
            passed_on.add(old_row)
    # What only repeats an earlier event, whose id has gone to a closer match, is no news.
    rows = [row for row in range(len(found)) if row in ids or row not in repeats]
    next_id = earlier.lineage.now.next_event_id
    for row in rows:
        if row not in ids:
            ids[row], next_id = next_id, next_id + 1

    replaced = [*passed_on, *old[twins]]
    kept = earlier.take(np.setdiff1d(np.arange(len(earlier) if keep_unmatched else 0), replaced))
    found = found.take(np.array(rows, int))
    renamed = [
        event.model_copy(update={"event_id": ids[row]}) for row, event in zip(rows, found.listed, strict=True)
    ]
    joined = Events(
        kept.listed + renamed,
        sparse.vstack([kept.members, found.members], format="csr"),
        sparse.vstack([kept.around, found.around], format="csr"),
        found.tick_length,
    )
    return joined.take(np.argsort(joined.column("start"), kind="stable"))


def _same_stories(earlier: Events, found: Events) -> tuple[Integers, Integers, Booleans, Booleans]:
    """The pairs of rows that may be one story, the strongest and closest first.

    With each comes whether the one found has the earlier one's beginning and most of its documents, and
    whether the two are twins, with nearly the same documents.
    """
    ones = [(events.members > 0).astype(np.float64) for events in (earlier, found)]
    shared = (ones[0] @ ones[1].T).tocoo()
    old, new = shared.coords

    def both(name: str) -> Floats:
        return np.stack([earlier.column(name)[old], found.column(name)[new]])

    sizes = np.stack([np.diff(ones[0].indptr)[old], np.diff(ones[1].indptr)[new]])
    of_all = shared.data / (sizes.sum(axis=0) - shared.data)
    start, end = both("start"), both("end")
    # Ids that do not belong to the same documents, as row numbers in two corpora, fall at different times.
    overlap = start.max(axis=0) <= end.min(axis=0)
    twins, versions = of_all >= _OF_ALL, overlap & (of_all >= _OF_ALL_IF_NAMED_ALIKE)
    for pair in np.flatnonzero(versions & ~twins):
        versions[pair] = _named_alike(earlier.listed[old[pair]], found.listed[new[pair]])

    slack = found.tick_length * 2 + (end - start).min(axis=0) / 2
    nested = (np.abs(start[0] - start[1]) <= slack) & (shared.data >= _OF_THE_SMALLER * sizes.min(axis=0))
    # A version of one earlier event must not take the id of another, which is only a piece of it.
    same = np.flatnonzero(versions | (overlap & nested & ~np.isin(new, new[versions])))
    same = same[np.argsort(-(both("strength").min(axis=0) * np.sqrt(of_all))[same], kind="stable")]
    covered = (shared.data >= _OF_THE_SMALLER * sizes[0]) & (twins | (start[1] <= start[0] + slack))
    return old[same], new[same], covered[same], twins[same]


def _named_alike(one: Event, other: Event) -> bool:
    """Whether they share most of their leading words."""
    leading, others = set(one.words[:_LEADING_WORDS]), set(other.words[:_LEADING_WORDS])
    return 2 * len(leading & others) > max(len(leading), len(others))
