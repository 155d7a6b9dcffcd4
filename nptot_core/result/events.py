"""The events that a fit found, and how a model's file holds them."""

from dataclasses import dataclass, field, replace
from typing import Annotated, Any, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field
from scipy import sparse

from nptot_core.archive import Arrays, Stored, checked_array
from nptot_core.arrays import Floats, Integers
from nptot_core.memo import Deferred

MOST_SOURCES = 2000

Count = Annotated[int, Field(ge=0, lt=2**31)]
Moment = Annotated[float, Field(ge=-1e30, le=1e30)]
Share = Annotated[float, Field(ge=0, le=1)]


def rows_of(matrix: sparse.csr_array) -> Integers:
    """The row of each entry."""
    return np.repeat(np.arange(matrix.shape[0]), np.diff(matrix.indptr))


class _Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)


class Event(_Frozen):
    event_id: Count
    start: Moment
    peak: Moment
    end: Moment
    shown: tuple[Moment, Moment]
    """The stretch around it in which documents like its own were marked, for its curve."""
    text: str
    """Empty if it was found without words."""
    words: list[str]
    strength: Annotated[float, Field(ge=0)]
    recurring: bool
    share: Share
    baseline_share: Share


class Source(_Frozen):
    n_documents: Count
    first_position: Count
    first: Moment | None
    last: Moment | None
    silent: bool


class Milestone(_Frozen):
    """What one model of a lineage had. Its changes are the differences between two of these."""

    generation: Count = 0
    n_documents: Count = 0
    next_event_id: Count = 0
    open_since: Moment = 0
    """Stories that had ended by then were over."""
    topics: dict[Count, str] = {}
    """Their automatic labels, by id."""
    source_column: str | None = None
    sources: dict[str, Source] = {}
    """The MOST_SOURCES largest."""


class Lineage(_Frozen):
    key: str = ""
    """The same in all models whose ids mean the same things."""
    now: Milestone = Milestone()
    before: Milestone | None = None
    digests: list[str] = []
    """Of the latest models in this one's line, itself last."""

    def continues(self, earlier: "Lineage") -> bool:
        """False for another branch from a common parent, whose new ids mean other things."""
        back = self.now.generation - earlier.now.generation
        is_known = bool(earlier.digests) and 0 <= back < len(self.digests)
        return self.key == earlier.key and not (is_known and self.digests[-1 - back] != earlier.digests[-1])


@dataclass(frozen=True, eq=False)
class Events:
    """The matrices have a row for each event, and a column for each document of the corpus."""

    listed: list[Event]
    members: sparse.csr_array  # above 0 for its documents, and the higher the more telling
    around: sparse.csr_array  # documents like its own, before and after it
    tick_length: float
    lineage: Lineage = field(default_factory=Lineage)

    def __len__(self) -> int:
        return len(self.listed)

    def column(self, name: str) -> Floats:
        return np.array([getattr(event, name) for event in self.listed], float)

    def reserving_ids(self, next_id: int) -> Self:
        """The same, for successors that must give new events no id under `next_id`."""
        now = self.lineage.now
        now = now.model_copy(update={"next_event_id": max(now.next_event_id, next_id)})
        return replace(self, lineage=self.lineage.model_copy(update={"now": now}))

    def take(self, rows: Integers) -> Self:
        listed = [self.listed[row] for row in rows.tolist()]
        return type(self)(listed, self.members[rows], self.around[rows], self.tick_length, self.lineage)


class _Header(_Frozen):
    listed: list[Event]
    tick_length: Annotated[float, Field(gt=0)]
    lineage: Lineage


def store_events(deferred: Deferred[Events] | None, header: dict[str, Any], arrays: Arrays) -> None:
    """Add the events to the parts of a model's file."""
    if deferred is None:
        return
    events = deferred()
    header["events"] = _Header(
        listed=events.listed, tick_length=events.tick_length, lineage=events.lineage
    ).model_dump(mode="json")
    arrays["events/telling"] = events.members.data.astype(np.float32)
    for name, matrix in (("members", events.members), ("around", events.around)):
        arrays[f"events/{name}"] = matrix.indices.astype(np.int32)
        arrays[f"events/{name}/offsets"] = matrix.indptr.astype(np.int32)


def read_events(header: dict[str, Any], arrays: Stored, n_documents: int) -> Events:
    """Undo `store_events`. Call it inside `consistent`."""
    read = _Header.model_validate(header["events"])
    ids = {event.event_id for event in read.listed}
    if len(ids) < len(read.listed) or max(ids, default=-1) >= read.lineage.now.next_event_id:
        raise ValueError("event ids are repeated or out of range")
    matrices = []
    for name in ("events/members", "events/around"):
        documents = checked_array(arrays, name, np.int32, (None,), low=0, high=n_documents - 1)
        offsets = checked_array(arrays, f"{name}/offsets", np.int32, (len(ids) + 1,))
        if offsets[0] != 0 or offsets[-1] != len(documents) or (np.diff(offsets) < 0).any():
            raise ValueError("the documents of events are out of order")
        matrices.append(
            sparse.csr_array((np.ones(len(documents), bool), documents, offsets), (len(ids), n_documents))
        )
    members, around = matrices
    members.data = checked_array(arrays, "events/telling", np.float32, members.indices.shape, low=0)
    return Events(read.listed, members, around, read.tick_length, read.lineage)
