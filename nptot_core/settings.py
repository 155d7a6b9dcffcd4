"""The settings of a fit: one definition for Python, HTTP and the command line."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    StringConstraints,
    ValidationError,
    ValidatorFunctionWrapHandler,
    field_validator,
    model_validator,
)

from nptot_core.entries import checked_label, terms_of
from nptot_core.errors import InputError

MAX_TOPICS = 2048
MAX_SWEEPS = 100_000
MAX_THREADS = 256
MAX_CHAINS = 10
MAX_WORDS = 1_000_000
MAX_SEEDED_TOPICS = 200
MAX_SEED_TERMS = 10_000  # in all topics together

Kind = Literal["nptot", "tot", "tot-multimodal", "lda-unimodal", "lda-multimodal"]
Coupling = Literal["table", "token"]
Phrase = Annotated[str, StringConstraints(min_length=1, max_length=1000)]
Validated = TypeVar("Validated", bound=BaseModel)
Hyperparameter = Annotated[float, Field(ge=1e-6, le=1e6)]


class _Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class VocabularySettings(_Settings):
    """Which words a fit keeps. Unset cuts scale with the corpus; given tokens are all kept."""

    stop_words: list[Phrase] = Field(
        default=[],
        max_length=100_000,
        fail_fast=True,
        description="Words to remove, beside the languages' own stop words.",
    )
    keep_words: list[Phrase] = Field(
        default=[],
        max_length=100_000,
        fail_fast=True,
        description="Words to keep, whatever would remove them.",
    )
    min_documents: int | None = Field(
        default=None, ge=1, le=10**9, description="Remove words that occur in fewer documents than this."
    )
    drop_top: int = Field(
        default=0, ge=0, le=MAX_WORDS, description="Remove this many of the commonest words."
    )
    max_words: int | None = Field(
        default=None, ge=1, le=MAX_WORDS, description="Keep at most this many words, the commonest."
    )
    phrases: bool | Annotated[list[Phrase], Field(max_length=100_000, fail_fast=True)] | None = Field(
        default=None,
        description="Join words into phrases: true finds them, a list names them, false joins none.",
    )
    remove_phrases: list[Phrase] = Field(
        default=[],
        max_length=10_000,
        fail_fast=True,
        description="Runs of words to remove wherever they occur.",
    )


class Priors(_Settings):
    """Hyperparameters to hold fixed. Those left unset are learned, or have a default."""

    document_concentration: Hyperparameter | None = Field(
        default=None, description="How many topics a document mixes (the paper's alpha_0)."
    )
    topic_concentration: Hyperparameter | None = Field(
        default=None, description="How readily topics are added (gamma)."
    )
    curve_concentration: Hyperparameter | None = Field(
        default=None, description="How closely each topic follows the corpus's own time curve (alpha_1)."
    )
    component_concentration: Hyperparameter | None = Field(
        default=None, description="How readily time components are added (lambda)."
    )
    word_smoothing: Hyperparameter | None = Field(
        default=None,
        description="A symmetric prior count for each word in each topic (beta); overrides detail.",
    )
    meaning_strength: float | None = Field(
        default=None, ge=0.1, le=1000, description="How many words a document's vector counts for."
    )
    meaning_sharpness: float | None = Field(
        default=None, ge=0.1, le=100, description="How strongly a vector prefers its nearest topics (kappa)."
    )


class FitSettings(_Settings):
    """How to fit a model."""

    kind: Kind = Field(
        default="nptot", description="npTOT, or one of the paper's baselines, which need n_topics."
    )
    n_topics: int | None = Field(
        default=None, ge=1, le=MAX_TOPICS, description="The fixed number of topics of a baseline."
    )
    initial_topics: int | None = Field(
        default=None,
        ge=1,
        le=MAX_TOPICS // 2,
        description="Where npTOT's chain starts; unset follows the corpus.",
    )
    detail: Literal["coarse", "normal", "fine"] = Field(
        default="normal", description="How finely npTOT divides themes; it sets the word prior."
    )
    meaning: Literal["auto"] | bool = Field(
        default="auto", description="Whether sentence vectors inform the topics: auto, true or false."
    )
    seeds: dict[str, list[str]] = Field(
        default={},
        description="Topics that start from these words, prefixes and phrases, keep to them, and bear these "
        "labels.",
        examples=[{"Immigration": ["immigra*", "border"]}],
    )
    time_coupling: Coupling = Field(
        default="table",
        description="Count a document's date once a word table, or once a token as the paper does.",
    )
    sweeps: int | None = Field(
        default=None, ge=1, le=MAX_SWEEPS, description="An exact number of sweeps; unset stops when settled."
    )
    holdout: float = Field(
        default=0.1, ge=0, le=0.9, description="Fraction of documents held out for perplexity."
    )
    cluster_by: Phrase | None = Field(
        default=None, description="A metadata column whose documents are not independent."
    )
    source_column: Phrase | None = Field(
        default=None, description="The metadata column that says who published a document; unset finds it."
    )
    duplicates: Literal["keep", "drop"] = Field(
        default="keep", description="drop counts repeated texts once."
    )
    seed: int = Field(default=0, ge=0, le=2**53, description="The same seed gives the same model.")
    chains: int = Field(
        default=1,
        ge=1,
        le=MAX_CHAINS,
        description="Fit from this many starts, to measure stability and put it into the intervals.",
    )
    threads: int | None = Field(
        default=None, ge=1, le=MAX_THREADS, description="Threads to use; unset uses all usable cores."
    )
    vocabulary: VocabularySettings = Field(default=VocabularySettings(), description="Which words to keep.")
    priors: Priors = Field(default=Priors(), description="Hyperparameters to hold fixed.")

    @field_validator("meaning", mode="wrap")
    @classmethod
    def _one_complaint(cls, value: Any, validate: ValidatorFunctionWrapHandler) -> Any:
        try:
            return validate(value)
        except ValidationError:
            raise ValueError("give auto, true or false") from None

    @field_validator("seeds", mode="before")
    @classmethod
    def _tidy_seeds(cls, value: Any) -> dict[str, list[str]]:
        if value is None:
            return {}
        if not isinstance(value, Mapping):
            raise ValueError(
                'give each topic a label and its words, as in {"Immigration": ["immigra*", "border"]}'
                + (". For random numbers, the setting is seed" if isinstance(value, int) else "")
            )
        if len(value) > MAX_SEEDED_TOPICS:
            raise ValueError(f"{len(value):,} topics are over the limit of {MAX_SEEDED_TOPICS}")
        seeds: dict[str, list[str]] = {}
        for typed, words in value.items():
            if (label := checked_label(typed)) is None:
                raise ValueError("a topic's label is blank: name it")
            if label.casefold() in map(str.casefold, seeds):
                raise ValueError(f"two topics have the label '{label}': join their words, or rename one")
            seeds[label] = terms_of(sorted(words, key=str) if isinstance(words, set) else words, f"'{label}'")
        if (n_terms := sum(map(len, seeds.values()))) > MAX_SEED_TERMS:
            raise ValueError(f"{n_terms:,} terms in all are over the limit of {MAX_SEED_TERMS:,}")
        return seeds

    @model_validator(mode="after")
    def _topic_count_suits_kind(self) -> Self:
        if self.kind == "nptot" and self.n_topics is not None:
            raise ValueError(
                "npTOT finds the number of topics itself: leave out n_topics and set detail, "
                "or fix the number with kind 'tot-multimodal'"
            )
        if self.kind != "nptot" and self.n_topics is None:
            raise ValueError(f"kind '{self.kind}' has a fixed number of topics: set n_topics")
        if self.kind != "nptot" and self.initial_topics is not None:
            raise ValueError(f"initial_topics applies to kind 'nptot' only, not to '{self.kind}'")
        if self.seeds and self.n_topics is not None and self.n_topics <= len(self.seeds):
            raise ValueError(
                f"n_topics counts the {len(self.seeds)} seeded topics, and the rest of the text needs topics "
                "too: raise it"
            )
        return self


def validated(model: type[Validated], values: dict[str, Any]) -> Validated:
    """Build settings or options, reporting every mistake in one line."""
    try:
        return model.model_validate(values)
    except ValidationError as error:
        raise InputError("; ".join(describe_mistake(mistake) for mistake in error.errors())) from None


def describe_mistake(mistake: Any) -> str:
    """Word one entry of a pydantic error list."""
    name = ".".join(str(part) for part in mistake["loc"])
    if mistake["type"] == "extra_forbidden":
        return f"unknown setting '{name}'"
    message: str = mistake["msg"].removeprefix("Value error, ")
    return f"{name}: {message}" if name else message
