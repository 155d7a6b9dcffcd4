"""The difference between two estimates of each series, with an interval and a test."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import special

from nptot_core.arrays import Floats
from nptot_core.estimation.estimator import Estimate
from nptot_core.estimation.pooling import angle, pool, widened

_FEWEST_DOCUMENTS = 2.5


class Difference(NamedTuple):
    change: Floats  # (K,) the second share less the first
    lower: Floats
    upper: Floats
    score: Floats  # of the observed shares
    q_value: Floats  # NaN if a side is worth too few independent documents


def compare(estimate: Estimate, level: float) -> Difference:
    """Of an estimate of two periods. The test reads their own words, so smoothing cannot make a trend."""
    share, observed, others = estimate.share, estimate.observed, estimate.others
    lows, highs = replace(estimate, others=None).interval(level)
    change = share[1] - share[0]
    # Newcombe's (1998) interval for a difference.
    lower = change - np.hypot(share[1] - lows[1], highs[0] - share[0])
    upper = change + np.hypot(highs[1] - share[1], share[0] - lows[0])
    if others:
        bounds = widened(change, (lower, upper), np.diff(others().share, axis=1)[:, 0] - change, level)
        lower, upper = np.maximum(bounds[0], -1), np.minimum(bounds[1], 1)
    score = q_value = np.full(len(change), np.nan)
    if observed.independent.min() >= _FEWEST_DOCUMENTS:
        # On the arcsine scale, a few long documents on a rare topic do not look like many.
        turn = np.diff(angle(observed.share), axis=0)[0]
        variance = (1 / observed.size + observed.adjustment_error).sum(axis=0)
        # Student's t, since with few documents or clusters the sample sizes are themselves poorly known.
        freedom = 2 * observed.independent.sum()
        if others:
            variance, freedom = pool(
                variance, freedom, np.diff(angle(others().observed), axis=1)[:, 0] - turn
            )
        score = turn / np.sqrt(variance)
        q_value = q_values(2 * special.stdtr(freedom, -np.abs(score)))
    return Difference(change, lower, upper, score, q_value)


def q_values(p_values: Floats) -> Floats:
    """Benjamini and Hochberg's (1995). SciPy's take a second to import, and longer than a trend to run."""
    falling = np.argsort(-p_values)
    adjusted = np.empty(len(p_values))
    adjusted[falling] = np.minimum.accumulate(
        p_values[falling] * len(falling) / np.arange(len(falling), 0, -1)
    )
    return adjusted
