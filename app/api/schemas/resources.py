"""Corpora, models, jobs and comparisons as they are answered."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from app.api.schemas.common import CorpusId, JobId, ModelId, Moment, Name, Notice, Status, Time, TimeRange


class Detected(BaseModel):
    """How the file was read. After a refusal it holds what was known by then."""

    model_config = ConfigDict(extra="allow")

    format: str | None = Field(default=None, examples=["csv"])
    columns: list[str] = Field(default=[], examples=[["id", "date", "speaker", "speech"]])
    text_columns: list[str] = Field(default=[], examples=[["speech"]])
    time_column: str | None = Field(default=None, examples=["date"])
    id_column: str | None = Field(default=None, examples=["id"])


class Corpus(BaseModel):
    """A collection of dated texts. Its counts are null until it has been read."""

    id: CorpusId
    name: Name | None
    status: Status
    job_id: JobId | None = Field(description="The job that read the first upload.")
    error: str | None = Field(description="Why it failed.", examples=[None])
    created_at: Moment
    version: int = Field(description="Rises with each append that adds rows.", examples=[1])
    n_documents: int | None = Field(examples=[8270])
    n_undated: int | None = Field(examples=[0])
    n_skipped: int | None = Field(examples=[2])
    n_duplicates: int | None = Field(examples=[5])
    n_tokens: int | None = Field(examples=[905112])
    time_range: TimeRange | None
    options: dict[str, Any] = Field(description="The options it was uploaded with.", examples=[{}])
    detected: Detected | None
    warnings: list[Notice]


class Appended(Corpus):
    """A corpus, with the `status`, `job_id` and `error` of an append to it."""

    appended: dict[str, int] | None = Field(
        examples=[{"n_added": 400, "n_unchanged": 12, "n_skipped": 0, "version": 2}]
    )


class Document(BaseModel):
    """A document as it was read."""

    id: str = Field(examples=["1847-polk-12"])
    time: Time | None
    time_end: Time | None
    text: str | None = Field(examples=["The war with Mexico was commenced by her own act."])
    tokens: list[str] | None = Field(default=None, description="Only if tokens were sent.", examples=[None])
    metadata: dict[str, Any] = Field(examples=[{"speaker": "Polk"}])
    parent: str | None = Field(description="The text it was cut from by `split_paragraphs`.", examples=[None])


class SkippedRow(BaseModel):
    """An input row that did not become a document."""

    row: int = Field(examples=[17])
    reason: str = Field(examples=["The date '31 Febuary' cannot be read."])
    code: str | None = Field(default=None, examples=["unreadable_date"])
    id: str | None = Field(default=None, examples=["1847-polk-13"])
    job_id: JobId | None = Field(default=None, description="The upload or append that the row came in.")


class Meaning(BaseModel):
    """The sentence vectors that informed a model's topics."""

    source: Literal["encoder", "vectors"] = Field(description="The service's encoder, or your own vectors.")
    encoder: str | None = Field(examples=["Xenova/all-MiniLM-L6-v2"])
    revision: str | None = Field(description="The encoder's, on the Hugging Face hub.", examples=[None])
    dimensions: int = Field(examples=[384])
    n_documents: int = Field(description="How many had a vector.", examples=[8270])


class Model(BaseModel):
    """A fit of a corpus. Its results are null until it has succeeded."""

    id: ModelId
    name: Name | None
    status: Status
    job_id: JobId | None = Field(description="Null for an imported model.")
    error: str | None = Field(description="Why it failed.", examples=[None])
    created_at: Moment
    corpus_id: CorpusId | None = Field(description="Null if its corpus is not on this service.")
    corpus_version: int | None = Field(examples=[1])
    parent_id: ModelId | None = Field(description="The model whose topic ids it takes over.", examples=[None])
    comparison_id: str | None = Field(examples=[None])
    settings: dict[str, Any] = Field(examples=[{"kind": "nptot", "detail": "normal", "seed": 0}])
    software_version: str | None = Field(examples=["0.1.0"])
    n_topics: int | None = Field(examples=[64])
    n_time_components: int | None = Field(examples=[31])
    time_range: TimeRange | None
    sweeps: int | None = Field(examples=[300])
    converged: bool | None
    meaning: Meaning | None = Field(description="Null for a fit on words alone.")
    warnings: list[Notice]


class ModelDetails(Model):
    """A model, with what a client needs to put questions to it."""

    model_id: ModelId
    n_documents: int | None = Field(examples=[8270])
    timezone: str | None = Field(examples=["UTC"])
    columns: dict[str, list[str]] | None = Field(
        description="The columns that `where` and `group_by` take, with up to 200 values of each.",
        examples=[{"speaker": ["Polk", "Tyler"]}],
    )


class Progress(BaseModel):
    """How far a job has come."""

    fraction: float = Field(default=0, examples=[0.4])
    stage: str | None = Field(default=None, examples=["sampling"])
    sweep: int | None = Field(default=None, examples=[120])
    checkpoint_sweep: int | None = Field(default=None, examples=[100])
    n_topics: int | None = Field(default=None, examples=[64])
    eta_seconds: float | None = Field(default=None, examples=[6.5])
    n_documents: int | None = Field(default=None, description="Read so far.", examples=[None])
    n_to_encode: int | None = Field(default=None, description="Texts left, while encoding.", examples=[None])
    n_chains_done: int | None = Field(default=None, description="With several chains.", examples=[None])
    tokens_per_second: float | None = Field(default=None, examples=[4e7])


class Job(BaseModel):
    """A piece of work for the workers."""

    id: JobId
    kind: str = Field(examples=["fit"])
    status: Status
    attempts: int = Field(examples=[1])
    error: str | None = Field(examples=[None])
    progress: Progress
    result: dict[str, Any] | None = Field(description="What an append added.", examples=[None])
    corpus_id: CorpusId | None
    model_id: ModelId | None
    parent_id: JobId | None = Field(description="Of one chain: the job of its fit.", examples=[None])
    created_at: Moment
    started_at: Moment | None
    finished_at: Moment | None


class Scores(BaseModel):
    """How well a model predicts documents it has not seen. Null where nothing could be scored."""

    perplexity: float | None = Field(default=None, examples=[1703.2])
    perplexity_without_time: float | None = Field(default=None, examples=[1745.9])
    joint_log_likelihood: float | None = Field(default=None, description="Per word.", examples=[-7.52])
    coherence: float | None = Field(default=None, examples=[0.19])
    n_held_out: int | None = Field(default=None, examples=[827])


class ComparedModel(Scores):
    """One fit of a comparison."""

    model_id: ModelId
    job_id: JobId | None
    status: Status
    error: str | None = Field(examples=[None])
    kind: str = Field(examples=["nptot"])
    n_topics: int | None = Field(examples=[64])
    settings: dict[str, Any] = Field(examples=[{"kind": "nptot"}])


class Comparison(BaseModel):
    """Several settings fitted on one split and one vocabulary."""

    id: str = Field(examples=["comparison_1b9d7f3e5a2c8064"])
    name: Name | None
    status: Status
    corpus_id: CorpusId | None
    corpus_version: int = Field(examples=[1])
    created_at: Moment
    job_id: JobId | None = Field(description="Its first unfinished job, or else its last.")
    items: list[ComparedModel]


class Access(BaseModel):
    """What the caller may do beside reading."""

    write: bool


class Health(BaseModel):
    """The state of this process and of what it depends on."""

    status: str = Field(examples=["ok"])
    version: str = Field(examples=["0.1.0"])
    checks: dict[str, str] = Field(default={}, examples=[{"database": "ok", "broker": "ok"}])
