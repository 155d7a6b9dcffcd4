"""How well a model predicted some documents."""

from pydantic import BaseModel, ConfigDict


class Scores(BaseModel):
    """None where nothing could be scored."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    perplexity: float | None = None
    perplexity_without_time: float | None = None
    joint_log_likelihood: float | None = None
    """Per word: the two parts that follow, over `n_tokens`."""
    words_log_likelihood: float | None = None
    dates_log_likelihood: float | None = None
    coherence: float | None = None
    n_held_out: int = 0
    n_scored: int = 0
    """The held-out documents behind the scores: those with a known word, or a sample of very many."""
    n_tokens: int = 0
