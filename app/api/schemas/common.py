"""Pieces that many requests and answers share."""

from typing import Annotated, Any, Generic, Literal, TypeVar

from pydantic import BaseModel, Field

Item = TypeVar("Item")

Status = Literal["queued", "running", "succeeded", "failed", "cancelled"]
Time = Annotated[
    str | float,
    Field(description="ISO 8601 with Z, or a number on a numeric axis.", examples=["1847-01-01T00:00:00Z"]),
]
TimeEnd = Annotated[str | float, Field(description="Exclusive.", examples=["1848-01-01T00:00:00Z"])]
Moment = Annotated[str, Field(description="ISO 8601 with Z.", examples=["2026-05-04T09:30:00Z"])]
CorpusId = Annotated[str, Field(examples=["corpus_5f1c0e9a7b3d4c21"])]
ModelId = Annotated[str, Field(examples=["model_8d2e6b1f04a97c35"])]
JobId = Annotated[str, Field(examples=["job_3a7c9e51d2b8f064"])]
Name = Annotated[str, Field(examples=["speeches"])]


class Problem(BaseModel):
    """An error, as RFC 9457 describes. A failed job's problem also names the job and what it was making."""

    type: str = Field(examples=["about:blank"])
    title: str = Field(examples=["Not Found"])
    status: int = Field(examples=[404])
    detail: str = Field(
        description="The cause and the remedy.",
        examples=["no model has the id or name 'speches': GET /v1/models lists them"],
    )
    request_id: str | None = Field(default=None, description="Finds this request in the logs.")
    job_id: JobId | None = None
    corpus_id: CorpusId | None = None
    model_id: ModelId | None = None
    ids: list[str] | None = Field(default=None, description="What an ambiguous name could mean.")
    detected: dict[str, Any] | None = Field(default=None, description="What was found in a refused file.")


class Notice(BaseModel):
    """Something to know before relying on a corpus or a model."""

    code: str = Field(examples=["few_documents"])
    detail: str = Field(examples=["The corpus has only 40 documents, so its curves are rough."])


class TimeRange(BaseModel):
    """The earliest and latest dates, each at the start of its period."""

    first: Time | None
    last: Time | None
    resolution: str | None = Field(examples=["day"])


class Page(BaseModel, Generic[Item]):
    """One page of a list."""

    items: list[Item]
    next: str | None = Field(
        description="Send as `cursor` for the next page; null on the last.", examples=[None]
    )
