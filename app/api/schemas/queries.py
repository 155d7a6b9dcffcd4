"""Query strings. A misspelt parameter is an error, since ignoring it would answer another question."""

import re
from difflib import get_close_matches
from typing import Annotated, Any, Literal

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    StringConstraints,
    field_validator,
    model_validator,
)

from app.api.schemas.bodies import NewName, Reference
from app.api.schemas.common import Status
from app.store.paging import read_cursor
from nptot_core.reading import ReadOptions

MAX_PAGE = 10_000
MAX_WORDS_PAGE = 100_000
MAX_WAIT_SECONDS = 86_400
MAX_TOPIC_ID = 2**31 - 1

_ZONE_AFTER_SPACE = re.compile(r"(?<=\d:\d\d)(\.\d+)? (\d\d:?\d\d)$")


def _restore_plus(time: str) -> str:
    """A '+01:00' typed into an address arrives as ' 01:00'."""
    return _ZONE_AFTER_SPACE.sub(r"\1+\2", time)


def _has_colon(condition: str) -> str:
    if ":" not in condition:
        raise ValueError("write it as column:value, such as source:BBC")
    return condition


When = Annotated[Reference, AfterValidator(_restore_plus)]
Condition = Annotated[str, StringConstraints(max_length=2000), AfterValidator(_has_colon)]
Value = Annotated[str, StringConstraints(max_length=2000)]
TopicNumber = Annotated[int, Field(ge=0, le=MAX_TOPIC_ID)]
_TIMES = "ISO 8601, a year, a month or epoch milliseconds. A partial date means its whole period."
_TERMS = "Words, prefixes such as immigra* and phrases. Repeat it, or use commas, for alternatives."


class Query(BaseModel):
    """A blank value is unset, as forms and Grafana variables send it; `_=` cache busters are ignored."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _known_and_filled(cls, given: dict[str, Any]) -> dict[str, Any]:
        known = [field.alias or name for name, field in cls.model_fields.items()]
        values = {}
        for name, value in given.items():
            if name in known:
                value = [item for item in value if item != ""] if isinstance(value, list) else value
                if value not in ("", []):
                    values[name] = value
            # Clients that page every list send `limit` to those that are never paged too.
            elif not name.startswith("_") and name not in ("limit", "cursor"):
                close = get_close_matches(name, known, n=1)
                remedy = f"did you mean '{close[0]}'?" if close else f"this route takes {', '.join(known)}"
                raise ValueError(f"unknown parameter '{name[:100]}': {remedy}")
        return values


class Waiting(Query):
    wait: float = Field(
        default=0,
        ge=0,
        le=MAX_WAIT_SECONDS,
        description="Seconds to wait for the job to end before answering.",
    )


class Naming(Waiting):
    name: NewName | None = Field(default=None, description="Stands wherever the id goes.")


class Rows(Query):
    format: Literal["json", "csv"] = Field(default="json", description="csv gives the same rows.")


class Paged(Rows):
    limit: int = Field(default=100, ge=1, le=MAX_PAGE)
    cursor: Reference | None = Field(default=None, description="The `next` of the page before.")


class Listing(Paged):
    name: Reference | None = None
    status: Status | None = None


class ModelListing(Listing):
    corpus_id: Reference | None = Field(default=None, description="The corpus's id or name.")


class JobListing(Paged):
    status: Status | None = None
    corpus_id: Reference | None = Field(default=None, description="The corpus's id or name.")
    parent_id: Reference | None = Field(default=None, description="A fit's job, to list its chains' jobs.")


class Zoned(Query):
    timezone: Reference | None = Field(
        default=None, description="The calendar's zone, such as Europe/Berlin; unset is the corpus's own."
    )


class Window(Zoned):
    start: When | None = Field(default=None, alias="from", description=_TIMES)
    end: When | None = Field(default=None, alias="to", description="Included whole: to=1990 has all of 1990.")


class Selection(Query):
    where: list[Condition] = Field(
        default=[],
        max_length=200,
        description="column:value. Values of one column are alternatives; different columns must all hold.",
    )

    @property
    def conditions(self) -> list[str] | None:
        """Unparted, since only the library knows which colon ends a column's name."""
        return self.where or None


class Worded(Query):
    words: int = Field(default=10, ge=1, le=1000, description="How many words to give for a topic.")


class Leveled(Query):
    level: float = Field(default=0.9, gt=0, lt=1, description="The probability that the intervals hold.")


class Periodic(Query):
    interval: Reference = Field(
        default="auto",
        description="auto, minute, hour, day, week, month, quarter, year, decade, or a numeric width.",
    )


class Estimating(Leveled, Selection):
    cluster_by: Reference | None = Field(
        default=None,
        description="A column whose documents are not independent, or documents for none. Unset is the "
        "coarsest column nested in the groups asked for, or else the fit's.",
    )
    weight_by: Reference = Field(
        default="words", description="words, documents, or a column whose every value weighs the same."
    )
    adjust_for: Reference | None = Field(default=None, description="A column whose mix is held fixed.")

    @property
    def design(self) -> dict[str, Any]:
        """The library's arguments for all of these."""
        return self.model_dump(include={"level", "cluster_by", "weight_by", "adjust_for"}) | {
            "where": self.conditions
        }


class TopicsQuery(Rows, Worded, Periodic, Zoned):
    q: Reference | None = Field(default=None, description="Only topics with these words, best match first.")
    include_hidden: bool = Field(default=False, description="List hidden topics too.")


class TopicQuery(Worded, Periodic, Window):
    pass


class PopularityQuery(Rows, Estimating, Zoned):
    at: When = Field(description=_TIMES, examples=["1847"])


class CurvesQuery(Rows, Estimating, Periodic, Window):
    topic_id: list[TopicNumber] = Field(
        default=[], max_length=2048, description="Only these topics; repeat it, or use commas."
    )
    top: int | None = Field(
        default=None, ge=1, le=100_000, description='The largest topics within the range, and an "other" row.'
    )
    group_by: Reference | None = Field(default=None, description="A metadata column to split the curves by.")

    @field_validator("topic_id", mode="before")
    @classmethod
    def _split_commas(cls, values: list[str]) -> list[str]:
        return [part for value in values for part in value.split(",")]


class TrendsQuery(Rows, Estimating, Window):
    baseline_from: When | None = Field(default=None, description="Unset: as long again, just before `from`.")
    baseline_to: When | None = None


class ContrastsQuery(Rows, Estimating, Window):
    by: Reference = Field(description="The metadata column that holds the groups.", examples=["party"])
    group: list[Value] = Field(
        default=[],
        max_length=2,
        description="A and then B. With one, B is all the rest; with none, the two largest.",
    )


class MentionsQuery(Rows, Estimating, Periodic, Window):
    q: list[Value] = Field(max_length=200, description=_TERMS, examples=[["immigra*"]])
    weight_by: Reference = Field(
        default="documents", description="documents, words, or a column whose every value weighs the same."
    )
    group_by: Reference | None = Field(default=None, description="A metadata column to split the curve by.")


class InferQuery(Rows, Leveled):
    pass


class Sliced(Paged):
    """A page of an answer that never changes, so that its cursor can be an offset."""

    @property
    def offset(self) -> int:
        return read_cursor(self.cursor) if self.cursor else 0

    def following(self, total: int) -> str | None:
        return str(self.offset + self.limit) if self.offset + self.limit < total else None


class VocabularyQuery(Sliced):
    limit: int = Field(default=MAX_WORDS_PAGE, ge=1, le=MAX_WORDS_PAGE)


class SearchQuery(Sliced, Selection, Window):
    q: list[Value] = Field(default=[], max_length=200, description=_TERMS)


class EvidenceQuery(SearchQuery):
    topic_id: TopicNumber | None = Field(default=None, description="This topic's documents, strongest first.")
    event_id: int | None = Field(
        default=None, ge=0, lt=2**31, description="This event's documents, the most telling first."
    )


class DocumentTopicsQuery(Rows):
    use_time: bool = Field(
        default=True, description="false leaves the date out, so that regressing on time is not circular."
    )


class AppendQuery(ReadOptions, Waiting):
    def read_options(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude_none=True, include=set(ReadOptions.model_fields))


class UploadQuery(AppendQuery, Naming):
    pass


class ComparisonQuery(Rows, Waiting):
    pass
