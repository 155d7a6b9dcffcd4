"""The bodies of requests that edit a model's topics."""

from typing import Annotated, Self

from pydantic import BaseModel, ConfigDict, Field, StrictBool, StrictInt, StringConstraints, model_validator

from app.api.schemas.queries import MAX_TOPIC_ID

Label = Annotated[str, StringConstraints(max_length=200, pattern=r"^[^\x00-\x1f\x7f]*$")]


class TopicChange(BaseModel):
    """What is left out stays as it is."""

    model_config = ConfigDict(extra="forbid", json_schema_extra={"examples": [{"label": "Mexican War"}]})

    label: Label | None = Field(default=None, description="Null or blank restores the automatic label.")
    hidden: StrictBool | None = Field(
        default=None, description='Leaves it out of lists. It counts under "other", so no other share moves.'
    )

    @model_validator(mode="after")
    def _changes_something(self) -> Self:
        if "label" not in self.model_fields_set and self.hidden is None:
            raise ValueError("give a label, or hidden as true or false")
        return self


class NewMerge(BaseModel):
    """Either `topic_ids`, with a `label` if wanted, or `n_topics`."""

    model_config = ConfigDict(
        extra="forbid", json_schema_extra={"examples": [{"topic_ids": [2, 3], "label": "War"}]}
    )

    topic_ids: list[Annotated[int, Field(ge=0, le=MAX_TOPIC_ID)]] | None = Field(
        default=None, max_length=2048
    )
    label: Label | None = Field(default=None, description="Unset, it comes from the merged topic's words.")
    n_topics: StrictInt | None = Field(default=None, description="How many listed topics are to remain.")

    @model_validator(mode="after")
    def _asks_one_thing(self) -> Self:
        if (self.topic_ids is None) == (self.n_topics is None):
            raise ValueError("give either topic_ids, to join those, or n_topics, to join like topics")
        if self.n_topics is not None and self.label is not None:
            raise ValueError("a label names one merge, so it goes with topic_ids and not with n_topics")
        return self
