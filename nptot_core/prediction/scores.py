"""The paper's two measures of how well a model predicts documents."""

from dataclasses import replace
from typing import Literal

import numpy as np

from nptot_core.arrays import Floats
from nptot_core.corpus.bags import Bags
from nptot_core.prediction.folding import MOST_DOCUMENT_TOKENS, Predictor
from nptot_core.result.scores import Scores
from nptot_core.times import Times

Estimator = Literal["left-to-right", "harmonic-mean"]

_HARMONIC_SAMPLES = 200


def score(
    predictor: Predictor,
    documents: Bags,
    corpus_times: Times,
    estimator: Estimator = "left-to-right",
    threads: int = 1,
) -> Scores:
    """Completion perplexity and joint likelihood, for a model of a corpus with `corpus_times`."""
    scored = documents.take(np.flatnonzero(documents.lengths)).cut(0, MOST_DOCUMENT_TOKENS)
    # A vector has read the whole text, the words to be predicted too.
    scored = replace(scored, directions=None)
    if not len(scored):
        return Scores(n_held_out=len(documents))
    if not len(predictor.curves.means):
        scored = scored.undated()
    point_width = usual_spacing(corpus_times) if (scored.times.start == scored.times.end).any() else 1.0

    def totals(batch: Bags) -> list[float]:
        terms = predictor.date_terms(batch)
        if estimator == "harmonic-mean":
            whole = predictor.harmonic_mean(batch, _HARMONIC_SAMPLES)
        else:
            whole = predictor.left_to_right(batch, terms)
        dates = date_log_probabilities(predictor, batch.times, point_width)
        parts = predictor.completion(batch, terms=terms), predictor.completion(batch.undated()), whole, dates
        return [float(part.sum()) for part in parts]

    with_date, without_date, words, dates = np.sum(scored.map(totals, threads), axis=0)
    n_tokens = len(scored.words)
    n_completed = n_tokens - (scored.lengths // 2).sum()
    return Scores(
        perplexity=np.exp(-with_date / n_completed),
        perplexity_without_time=np.exp(-without_date / n_completed),
        joint_log_likelihood=(words + dates) / n_tokens,
        words_log_likelihood=words,
        dates_log_likelihood=dates,
        n_held_out=len(documents),
        n_scored=len(scored),
        n_tokens=n_tokens,
    )


def date_log_probabilities(predictor: Predictor, times: Times, point_width: float) -> Floats:
    """(n,): log probability of each date's interval, which no spike can raise above 0; 0 if undated."""
    padding = np.where(times.end > times.start, 0, point_width / 2)
    starts, ends = times.start - padding, times.end + padding
    widths = np.maximum(times.end - times.start, 2 * padding)
    logs = predictor.curves.log_density(starts, ends) + np.log(widths)
    return np.where(times.dated, np.minimum(logs, 0), 0)


def usual_spacing(times: Times) -> float:
    """The median gap between distinct times: the interval that a point of a numeric axis stands for."""
    gaps = np.diff(np.unique(times.start[times.dated]))
    return float(np.median(gaps)) if len(gaps) else 1.0
