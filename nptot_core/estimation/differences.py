"""The difference between two estimates of each series, with an interval and a test."""

from typing import NamedTuple

import numpy as np
from scipy import special

from nptot_core.arrays import Floats
from nptot_core.estimation.estimator import Estimate

_FEWEST_DOCUMENTS = 2.5


class Difference(NamedTuple):
    change: Floats  # (K,) the second share less the first
    lower: Floats
    upper: Floats
    score: Floats  # of the observed shares
    q_value: Floats  # NaN if a side is worth too few independent documents


def compare(estimate: Estimate, level: float) -> Difference:
    """Of an estimate of two periods. The test reads their own words, so smoothing cannot make a trend."""
    share, (lows, highs), observed = estimate.share, estimate.interval(level), estimate.observed
    change = share[1] - share[0]
    # Newcombe's (1998) interval for a difference.
    lower = change - np.hypot(share[1] - lows[1], highs[0] - share[0])
    upper = change + np.hypot(highs[1] - share[1], share[0] - lows[0])
    score = q_value = np.full(len(change), np.nan)
    if observed.independent.min() >= _FEWEST_DOCUMENTS:
        score = arcsine_score(
            observed.share[1], observed.share[0], (1 / observed.size + observed.adjustment_error).sum(axis=0)
        )
        # Student's t, since with few documents or clusters the sample sizes are themselves poorly known.
        q_value = q_values(2 * special.stdtr(2 * observed.independent.sum(), -np.abs(score)))
    return Difference(change, lower, upper, score, q_value)


def q_values(p_values: Floats) -> Floats:
    """Benjamini and Hochberg's (1995). SciPy's take a second to import, and longer than a trend to run."""
    falling = np.argsort(-p_values)
    adjusted = np.empty(len(p_values))
    adjusted[falling] = np.minimum.accumulate(
        p_values[falling] * len(falling) / np.arange(len(falling), 0, -1)
    )
    return adjusted


def arcsine_score(share: Floats, other: Floats, inverse_size: Floats) -> Floats:
    """A z score on the arcsine scale, where a few long documents on a rare topic do not look like many."""
    scores: Floats = 2 * (np.arcsin(np.sqrt(share)) - np.arcsin(np.sqrt(other))) / np.sqrt(inverse_size)
    return scores
