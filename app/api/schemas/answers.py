"""What a finished model answers. The library builds these rows; the classes describe them."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field

from app.api.schemas.common import ModelId, Time, TimeEnd
from app.api.schemas.resources import Document, Scores

TopicId = Annotated[int, Field(examples=[7])]
Label = Annotated[str, Field(examples=["mexico, texas, mexican"])]
Share = Annotated[float, Field(examples=[0.21])]
Lower = Annotated[float, Field(examples=[0.17])]
Upper = Annotated[float, Field(examples=[0.26])]
Support = Literal["data", "gap", "outside"]


class Answer(BaseModel):
    """Every answer names the model it came from."""

    model_id: ModelId


class Word(BaseModel):
    word: str = Field(examples=["mexico"])
    weight: float = Field(examples=[0.06])


class Peak(BaseModel):
    time: Time
    share: Share


class TopicWeight(BaseModel):
    topic_id: TopicId
    weight: float = Field(examples=[0.62])


class Topic(BaseModel):
    topic_id: TopicId
    label: Label
    share: float = Field(examples=[0.02])
    words: list[Word]
    distinctive_words: list[Any] = Field(examples=[["texas", "annexation"]])
    coherence: float | None = Field(examples=[0.24])
    peaks: list[Peak]


class OneTopic(Topic, Answer):
    """One topic."""


class Topics(Answer):
    items: list[Topic]
    next: None = None


class TopicShare(BaseModel):
    topic_id: TopicId
    label: Label
    share: Share
    lower: Lower
    upper: Upper


class Popularity(Answer):
    time: Time
    time_end: TimeEnd
    support: Support
    items: list[TopicShare]


class CurvePoint(BaseModel):
    time: Time
    time_end: TimeEnd
    group: str | None = Field(default=None, description="Only with `group_by`.", examples=[None])
    topic_id: TopicId | None = Field(description='Null in the "other" row that `top` adds.')
    label: Label
    share: Share = Field(description="The model's expected share of words.")
    lower: Lower
    upper: Upper
    observed: Share | None = Field(description="The share really assigned; null in an empty period.")
    n_documents: int = Field(examples=[41])
    support: Support
    partial: bool = Field(description="The corpus ends inside this period.", examples=[False])


class Curves(Answer):
    items: list[CurvePoint]
    next: None = None


class TimeComponent(BaseModel):
    component_id: int = Field(examples=[3])
    mean: Time
    sd: float = Field(examples=[1.8])
    unit: str = Field(examples=["years"])
    weight: float = Field(examples=[0.03])
    topics: list[TopicWeight]


class TimeComponents(Answer):
    items: list[TimeComponent]
    next: None = None


class Event(BaseModel):
    time: Time
    timeEnd: TimeEnd
    text: Label
    tags: Any = Field(examples=[["mexico, texas, mexican"]])
    peak: Time
    strength: float = Field(examples=[5.4])
    topic_ids: list[TopicId]


class Events(Answer):
    items: list[Event]
    next: None = None


class Trend(BaseModel):
    topic_id: TopicId
    label: Label
    share_before: float | None = Field(examples=[0.01])
    share_after: float | None = Field(examples=[0.22])
    change: Share | None
    lower: Lower | None
    upper: Upper | None
    direction: Literal["rising", "falling", "steady", "unknown"]


class Trends(Answer):
    items: list[Trend]
    next: None = None


class Evaluation(Scores, Answer):
    trace: Any = Field(description="The fit's progress, sweep by sweep.")


class Evaluated(Scores, Answer):
    """The scores of the documents sent."""


class EstimatedTime(BaseModel):
    median: Time
    lower: Time
    upper: Time


class Inference(BaseModel):
    topics: list[TopicWeight]
    estimated_time: EstimatedTime | None = Field(description="From the words alone.")


class Inferences(Answer):
    items: list[Inference]


class Evidence(Document):
    """A document with its mixture of topics."""

    topics: list[TopicWeight]


class OneEvidence(Evidence, Answer):
    """One document with its mixture of topics."""


class Evidences(Answer):
    items: list[Evidence]
    total: int = Field(description="How many documents match.", examples=[41])
    next: str | None = Field(examples=[None])


class DocumentTopics(Answer):
    items: list[dict[str, Any]] = Field(
        examples=[[{"id": "1847-polk-12", "time": "1847-12-07T00:00:00Z", "n_tokens": 112, "topic_7": 0.62}]]
    )
    next: None = None


class VocabularyEntry(BaseModel):
    word: str = Field(examples=["the"])
    kept: bool = Field(examples=[False])
    reason: str | None = Field(description="Why it was removed.", examples=["stop word"])


class Vocabulary(Answer):
    items: list[VocabularyEntry]
    next: str | None = Field(examples=[None])
