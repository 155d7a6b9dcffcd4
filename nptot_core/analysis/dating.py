"""When a text was written, from its words alone.

The posterior over the corpus's dates is P(date) * P(words | date) ** sharpness. The model takes a document's
topics as independent signs of its date, which they are not, so the sharpness is fitted to its own documents.
"""

from typing import Annotated, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, model_validator
from scipy import sparse, special

from nptot_core.analysis.folding import BULK, MOST_DOCUMENT_TOKENS, Bags, Predictor
from nptot_core.arrays import Floats
from nptot_core.sampler.posterior import TopicCurves
from nptot_core.times import Times

SAMPLES = 8
_MOST_PERIODS = 256
# No single topic, which may be a misreading of a word or two, can rule a date out.
_STRAY = 0.02
_SHARPNESS_GRID = np.geomspace(0.1, 2, 14)
_USUAL_SHARPNESS = 0.7
_SHARPNESS_SPREAD = 0.4


class Dating(BaseModel):
    """The corpus's dates as a few equally full periods, and how far to trust the words."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    firsts: list[float] = Field(min_length=1, max_length=_MOST_PERIODS)
    """Where each period's earliest date starts."""
    lasts: list[float]
    """Where each period's latest date ends."""
    middle_starts: list[float]
    middle_ends: list[float]
    n_documents: list[Annotated[int, Field(ge=1, le=2**53)]]
    sharpness: float = Field(default=_USUAL_SHARPNESS, gt=0, le=100)

    @model_validator(mode="after")
    def _equally_long(self) -> Self:
        columns = (self.lasts, self.middle_starts, self.middle_ends, self.n_documents)
        if any(len(column) != len(self.firsts) for column in columns):
            raise ValueError("the periods for dating differ in length")
        return self

    @classmethod
    def over(cls, times: Times) -> Self:
        """Periods for these dates, of which there is at least one. No date is divided between two."""
        dated = times[times.dated]
        dated = dated[np.argsort(dated.middle, kind="stable")]
        edges = np.flatnonzero(np.diff(dated.middle, prepend=-np.inf))
        if len(edges) > _MOST_PERIODS:
            wanted = np.arange(_MOST_PERIODS) * len(dated) // _MOST_PERIODS
            edges = np.unique(edges[np.searchsorted(edges, wanted, side="right") - 1])
        sizes = np.diff(edges, append=len(dated))
        middles = dated[edges + sizes // 2]
        return cls(
            firsts=np.minimum.reduceat(dated.start, edges).tolist(),
            lasts=np.maximum.reduceat(dated.end, edges).tolist(),
            middle_starts=middles.start.tolist(),
            middle_ends=middles.end.tolist(),
            n_documents=sizes.tolist(),
        )


class Dater:
    """A `Dating` laid out for use with one model's curves."""

    def __init__(self, dating: Dating, curves: TopicCurves) -> None:
        self.dating = dating
        self.middles = Times(np.array(dating.middle_starts), np.array(dating.middle_ends))
        self.log_prior = np.log(dating.n_documents, dtype=np.float32)
        self.undated_prior = curves.concentration * curves.weights
        lift = curves.share(self.middles.start, self.middles.end) / curves.weights
        self.log_lift = np.ascontiguousarray(np.log((1 - _STRAY) * lift.T + _STRAY), np.float32)

    def log_likelihoods(self, samples: Floats) -> Floats:
        """(n, periods): log P(words | date) - log P(words), from (n, S, K) topic counts sampled undated.

        A date changes the chance of each word table by its topic's lift. The ratio is the mean of that
        product over the samples, each with the number of tables expected of its counts.
        """
        n_documents, n_samples, n_topics = samples.shape
        tables = sparse.csr_array(samples.reshape(-1, n_topics))
        prior = self.undated_prior[tables.indices]
        expected = 1 + prior * (special.digamma(prior + tables.data) - special.digamma(prior + 1))
        tables.data[:] = expected
        logs = (tables @ self.log_lift).reshape(n_documents, n_samples, -1)
        peaks = logs.max(axis=1)
        ratios: Floats = peaks + np.log(np.exp(logs - peaks[:, None]).mean(axis=1))
        return ratios

    def posterior(self, log_likelihoods: Floats, sharpness: float) -> Floats:
        """(n, periods), rows sum to 1."""
        chances: Floats = special.softmax(self.log_prior + np.float32(sharpness) * log_likelihoods, axis=1)
        return chances

    def estimate(self, samples: Floats, level: float) -> tuple[Floats, Floats, Floats]:
        """Each document's median date, and the start and exclusive end of its central interval."""
        chances = self.posterior(self.log_likelihoods(samples), self.dating.sharpness)
        through = np.cumsum(chances, axis=1, dtype=np.float64)
        # A period is left out if most of it lies in the tail; keeping them all would overstate the level.
        halfway, tail = through - chances / 2, (1 - level) / 2
        median = (through[:, :-1] < 0.5).sum(axis=1)
        lower = np.minimum((halfway < tail).sum(axis=1), median)
        upper = np.maximum((halfway <= 1 - tail).sum(axis=1) - 1, median)
        return (
            self.middles.start[median],
            np.take(self.dating.firsts, lower),
            np.take(self.dating.lasts, upper),
        )


def calibrate(predictor: Predictor, times: Times, examples: Bags, threads: int = 1) -> Dating:
    """The dating of a corpus with these times: the sharpness that best predicts the examples' dates."""
    dater = Dater(Dating.over(times), predictor.curves)
    if not len(examples):
        return dater.dating

    def fit_of_each_sharpness(batch: Bags) -> Floats:
        logs = dater.log_likelihoods(predictor.fold(batch.undated(), BULK, SAMPLES).samples)
        true = np.abs(batch.times.middle[:, None] - dater.middles.middle).argmin(axis=1)
        chances = [dater.posterior(logs, each)[np.arange(len(batch)), true] for each in _SHARPNESS_GRID]
        # The floor keeps one wrongly dated document from blunting all the others.
        fits: Floats = np.log(np.array(chances) + 0.001 / len(dater.log_prior)).sum(axis=1, dtype=np.float64)
        return fits

    fits = np.sum(examples.cut(0, MOST_DOCUMENT_TOKENS).map(fit_of_each_sharpness, threads), axis=0)
    fits -= 0.5 * (np.log(_SHARPNESS_GRID / _USUAL_SHARPNESS) / _SHARPNESS_SPREAD) ** 2
    return dater.dating.model_copy(update={"sharpness": float(special.softmax(fits) @ _SHARPNESS_GRID)})
