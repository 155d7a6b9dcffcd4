"""Request bodies."""

from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, StringConstraints

from app.store.submissions import check_name
from nptot_core.settings import FitSettings

MAX_COMPARED = 50
MAX_DOCUMENTS = 10_000
_PLAIN = r"^[^\x00-\x1f\x7f]*$"


Reference = Annotated[str, StringConstraints(min_length=1, max_length=200, pattern=_PLAIN)]
NewName = Annotated[Reference, AfterValidator(check_name)]


def _body(example: dict[str, Any]) -> ConfigDict:
    return ConfigDict(extra="forbid", json_schema_extra={"examples": [example]})


class NewModel(FitSettings):
    """A corpus, a name and any fit settings."""

    model_config = _body({"corpus_id": "speeches", "name": "speeches", "seed": 1})

    corpus_id: Reference = Field(description="The corpus's id or name.")
    name: NewName | None = Field(
        default=None, description="Stands for the newest finished model of this name."
    )


class NewComparison(BaseModel):
    """Settings to fit side by side. They must agree on the split and the vocabulary."""

    model_config = _body(
        {"corpus_id": "speeches", "settings": [{"kind": "nptot"}, {"kind": "tot", "n_topics": 30}]}
    )

    corpus_id: Reference = Field(description="The corpus's id or name.")
    name: NewName | None = None
    settings: list[FitSettings] = Field(
        min_length=1, max_length=MAX_COMPARED, description="One for each fit."
    )


class Documents(BaseModel):
    """New documents to ask a model about."""

    model_config = _body({"documents": [{"text": "The annexation of Texas and the war with Mexico."}]})

    documents: list[str | dict[str, Any]] = Field(
        min_length=1,
        max_length=MAX_DOCUMENTS,
        description="Texts, or objects with `text` or `tokens` and, if known, `timestamp` and `id`. "
        "A model fitted with your own vectors also takes each document's `vector`.",
    )
