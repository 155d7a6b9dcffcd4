"""What a finished model answers. The library builds these rows; the classes describe them."""

from typing import Annotated, Any, Generic, Literal

from pydantic import BaseModel, Field

from app.api.schemas.common import CorpusId, Item, ModelId, Notice, Page, Time, TimeEnd
from app.api.schemas.resources import Document, Scores

TopicId = Annotated[int, Field(examples=[7])]
Label = Annotated[str, Field(examples=["mexico, texas, mexican"])]
Share = Annotated[float, Field(examples=[0.21])]
Lower = Annotated[float, Field(examples=[0.17])]
Upper = Annotated[float, Field(examples=[0.26])]
Level = Annotated[float, Field(examples=[0.9])]
Count = Annotated[int, Field(examples=[41])]
ClusterBy = Annotated[
    str | None, Field(description="The column that the intervals were clustered by.", examples=["president"])
]


class Answer(BaseModel):
    """Every answer names the model it came from."""

    model_id: ModelId


class Whole(Answer, Generic[Item]):
    """A list that is never paged."""

    items: list[Item]
    next: None


class Word(BaseModel):
    word: str = Field(examples=["mexico"])
    weight: float = Field(examples=[0.06])


class Peak(BaseModel):
    time: Time
    share: Share


class TopicWeight(BaseModel):
    topic_id: TopicId
    label: Label
    weight: float = Field(examples=[0.62])


class MixturePart(TopicWeight):
    topic_id: TopicId | None = Field(description='Null for "other", the sum of hidden topics.')  # type: ignore[assignment]


class Topic(BaseModel):
    topic_id: TopicId
    label: Label
    share: float = Field(examples=[0.02])
    words: list[Word]
    distinctive_words: list[str] = Field(examples=[["texas", "annexation"]])
    coherence: float | None = Field(examples=[0.24])
    stability: float | None = Field(
        description="From 0 to 1: how well the other chains reproduce it. Null with one chain.",
        examples=[0.86],
    )
    peaks: list[Peak] = Field(description="Of its curve at `peak_interval`, highest first.")
    peak_interval: str | float = Field(examples=["year"])
    new: bool = Field(description="No earlier model of this name had it.", examples=[False])
    parent_id: TopicId | None = Field(None, description="The topic that an update split it from.")
    background: bool = Field(
        description="Of manner or an era's common words, not a subject.", examples=[False]
    )
    seeds: list[str] = Field(description="The words that it was seeded with, if any.", examples=[[]])
    example: str | None = Field(
        description="A typical sentence; null without the corpus.",
        examples=["War exists by the act of Mexico."],
    )
    members: list[TopicId] = Field(description="The fitted topics in a merged one.", examples=[[]])
    hidden: bool = Field(examples=[False])


class ListedTopic(Topic):
    match_strength: float | None = Field(
        default=None,
        description="Only with `q`. 1 where its words lead the topic, near 0 where they are rare.",
    )
    weak_match: bool | None = Field(default=None, description="Only with `q`. The topic is not about them.")


class TopicWindow(BaseModel):
    time: Time
    time_end: TimeEnd
    share: Share
    n_documents: Count


class RelatedTopic(TopicWeight):
    relation: Literal["meaning", "time"] = Field(
        description="It says the same in another language, or it rises when this one does."
    )


class OneTopic(Topic, Answer):
    related: list[RelatedTopic]
    member_topics: list[TopicWeight] = Field(description="Each member with its part of a merged topic.")
    window: TopicWindow | None = Field(default=None, description="Only with `from` or `to`.")


class Topics(Whole[ListedTopic]):
    pass


class TopicShare(BaseModel):
    topic_id: TopicId | None = Field(description='Null for "other": hidden topics, and those beyond `top`.')
    label: Label
    share: Share = Field(description="The estimated share of words.")
    lower: Lower
    upper: Upper
    observed: Share | None = Field(description="The share really assigned; null in an empty period.")


class Period(BaseModel):
    time: Time
    time_end: TimeEnd
    n_documents: Count
    support: Literal["data", "gap", "outside"]


class Popularity(Whole[TopicShare], Period):
    cluster_by: ClusterBy
    level: Level


class CurvePoint(TopicShare, Period):
    group: str | None = Field(default=None, description="Only with `group_by`.", examples=["Polk"])
    partial: bool = Field(description="The corpus ends inside this period.", examples=[False])


class Periods(BaseModel):
    interval: str | float = Field(description="The one asked for, or what `auto` chose.", examples=["year"])
    timezone: str = Field(examples=["UTC"])
    n_stray_documents: int = Field(
        description="Dated so far off that the default range omits them.", examples=[0]
    )
    level: Level
    cluster_by: ClusterBy


class Curves(Whole[CurvePoint], Periods):
    pass


class Term(BaseModel):
    term: str = Field(examples=["immigra*"])
    n_documents: Count = Field(description="How many of the whole corpus hold it.")


class Searched(BaseModel):
    terms: list[Term] = Field(default=[], description="Only with `q`: how it was read.")
    warnings: list[Notice] = Field(default=[], examples=[[]])


class MentionPoint(Period):
    group: str | None = Field(default=None, description="Only with `group_by`.", examples=["Polk"])
    share: Share = Field(description="The estimated share of documents that hold a term.")
    lower: Lower
    upper: Upper
    observed: Share | None = Field(description="The share that do; null in an empty period.")
    n_mentions: int = Field(description="The documents that hold a term.", examples=[9])
    partial: bool = Field(description="The corpus ends inside this period.", examples=[False])


class Mentions(Periods, Searched):
    corpus_id: CorpusId
    corpus_version: int = Field(examples=[1])
    items: list[MentionPoint]
    next: None


class FoundDocuments(Page[Document], Searched):
    total: Count = Field(description="How many documents match.")


class Contrast(BaseModel):
    topic_id: TopicId
    label: Label
    share_a: Share
    share_b: float = Field(examples=[0.15])
    difference: float = Field(description="`share_a` less `share_b`.", examples=[0.06])
    lower: float = Field(examples=[0.02])
    upper: float = Field(examples=[0.1])
    q_value: float = Field(description="The least false discovery rate that calls it.", examples=[0.04])


class Contrasts(Whole[Contrast]):
    by: str = Field(examples=["party"])
    group_a: str = Field(examples=["Democratic"])
    group_b: str = Field(description='"(rest)" if only one group was named.', examples=["Republican"])
    cluster_by: ClusterBy
    n_documents_a: Count
    n_documents_b: Count
    n_clusters_a: int = Field(description="At times when both groups are present.", examples=[14])
    n_clusters_b: int = Field(examples=[18])
    overlap: float = Field(description="1 if both groups are spread alike over time.", examples=[0.8])
    level: Level
    warnings: list[Notice] = Field(examples=[[]])


class TimeComponent(BaseModel):
    component_id: int = Field(examples=[3])
    mean: Time
    sd: float = Field(examples=[1.8])
    unit: str = Field(examples=["years"])
    weight: float = Field(examples=[0.03])
    topics: list[MixturePart]


class TimeComponents(Whole[TimeComponent]):
    pass


class Trend(BaseModel):
    topic_id: TopicId
    label: Label
    share_before: float | None = Field(examples=[0.01])
    share_after: float | None = Field(examples=[0.22])
    change: Share | None
    lower: Lower | None
    upper: Upper | None
    direction: Literal["rising", "falling", "steady", "unknown"]
    q_value: float | None = Field(
        description="The least false discovery rate that calls it.", examples=[0.001]
    )
    words: list[str] = Field(description="The topic's commonest words in the window.", examples=[["mexico"]])


class Trends(Whole[Trend]):
    time: Time | None
    time_end: TimeEnd | None
    n_documents: Count
    baseline_time: Time | None = Field(examples=["1846-01-01T00:00:00Z"])
    baseline_time_end: TimeEnd | None = Field(examples=["1847-01-01T00:00:00Z"])
    baseline_n_documents: Count
    level: Level


class ScoreDetails(Scores, Answer):
    words_log_likelihood: float | None = Field(examples=[-621034.2])
    dates_log_likelihood: float | None = Field(examples=[-9310.7])
    n_scored: int = Field(description="The documents behind the scores.", examples=[827])
    n_tokens: int = Field(examples=[83822])


class Evaluation(ScoreDetails):
    trace: list[dict[str, float | None]] = Field(
        description="The fit's progress.", examples=[[{"sweep": 10, "n_topics": 70, "log_likelihood": -7.9}]]
    )


class Evaluated(ScoreDetails):
    warnings: list[Notice]


class EstimatedTime(BaseModel):
    median: Time
    lower: Time = Field(examples=["1844-12-03T00:00:00Z"])
    upper: Time = Field(examples=["1851-12-02T23:59:59Z"])


class Inference(BaseModel):
    id: str | None = Field(examples=[None])
    n_tokens: int = Field(description="The words that the model knows.", examples=[4])
    topics: list[MixturePart] = Field(description="Largest first; empty if no word was known.")
    estimated_time: EstimatedTime | None = Field(description="From the words alone.")
    warnings: list[Notice] = Field(examples=[[]])


class Inferences(Answer):
    items: list[Inference]


class Evidence(Document):
    position: int = Field(description="Its place in the corpus, from 0.", examples=[2041])
    n_tokens: int = Field(examples=[112])
    weight: float | None = Field(description="Of the topic asked for.", examples=[0.62])
    topics: list[MixturePart]


class OneEvidence(Evidence, Answer):
    pass


class Evidences(Page[Evidence], Answer, Searched):
    total: Count = Field(description="How many documents match.")


class DocumentTopics(Answer):
    items: list[dict[str, Any]] = Field(
        examples=[[{"id": "1847-polk-12", "time": "1847-12-07T00:00:00Z", "n_tokens": 112, "topic_7": 0.62}]]
    )
    next: None
    total: Count
    labels: dict[str, str] = Field(examples=[{"topic_7": "mexico, texas, mexican"}])


class VocabularyEntry(BaseModel):
    word: str = Field(examples=["the"])
    kept: bool = Field(examples=[False])
    reason: str | None = Field(description="Why it was removed.", examples=["stop word"])
    count: int | None = Field(examples=[151200])


class Vocabulary(Page[VocabularyEntry], Answer):
    total: int = Field(examples=[9120])
    n_kept: int = Field(examples=[8400])
    removed_totals: dict[str, Any] = Field(description="How much was removed for each reason.", examples=[{}])
