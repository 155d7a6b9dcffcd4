"""The queries and answers of events and changes."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field

from app.api.schemas import queries
from app.api.schemas.answers import Answer, Count, Label, Level, Lower, Share, TopicId, Upper, Whole
from app.api.schemas.bodies import Reference
from app.api.schemas.common import ModelId, Time, TimeEnd

EventId = Annotated[int, Field(description="It stays through updates and refits.", examples=[12])]
Strength = Annotated[
    float, Field(description="It grows with the evidence. Compare it within one model.", examples=[9.4])
]


class EventsQuery(queries.Rows, queries.Selection, queries.Window):
    top: int | None = Field(default=None, ge=1, le=1_000_000, description="Only the strongest.")
    min_sources: int | None = Field(
        default=None, ge=1, le=1_000_000, description="Only those that this many sources told."
    )
    order: Literal["time", "strength"] | None = Field(
        default=None, description="Unset: strength with from, to or top, and time otherwise."
    )


class EventQuery(queries.Leveled, queries.Zoned):
    interval: Reference = Field(default="auto", description="The periods of its curve, as for curves.")


class ChangesQuery(queries.Rows):
    since: Reference | None = Field(default=None, description="An earlier model; unset is the one before.")


class Event(BaseModel):
    time: Time = Field(description="When it broke.")
    timeEnd: TimeEnd
    text: Label = Field(description="Its name, in its own words.")
    tags: list[Label] = Field(description="The labels of its topics.")
    peak: Time
    strength: Strength
    topic_ids: list[TopicId]
    component_ids: list[int] = Field(examples=[[3]])
    share: Share
    baseline_share: float = Field(examples=[0.02])
    n_documents: Count
    event_id: EventId
    words: list[str] = Field(examples=[["mexico", "war", "army"]])
    n_sources: int | None = Field(examples=[6])
    top_source_share: float | None = Field(examples=[0.3])
    recurring: bool = Field(description="The calendar brought it, as a holiday or a weekly chat.")


class Events(Whole[Event]):
    source_column: str | None = Field(examples=["outlet"])
    note: str | None = Field(description="Set if a refit would find more.", examples=[None])


class EventPoint(BaseModel):
    time: Time
    time_end: TimeEnd
    share: Share
    lower: Lower
    upper: Upper
    observed: Share | None
    n_documents: Count


class OneEvent(Event, Answer):
    interval: str | float = Field(examples=["year"])
    timezone: str = Field(examples=["UTC"])
    level: Level
    curve: list[EventPoint]


class Change(BaseModel):
    kind: Literal["new_event", "new_topic", "retired_topic", "new_source", "silent_source"]
    time: Time | None
    text: Label
    event_id: EventId | None
    topic_id: TopicId | None
    source: str | None = Field(examples=[None])
    n_documents: Count | None
    strength: Strength | None
    n_sources: int | None = Field(examples=[6])
    recurring: bool | None


class Changes(Whole[Change]):
    since: ModelId | None
    n_new_documents: Count
