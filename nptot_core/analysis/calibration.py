"""From the sampler's curves, which count word tables, to shares of words with honest uncertainty.

The curves are compared with the assigned words at ever finer scales of time. At each scale a topic moves
towards its words by as much as their disagreement exceeds sampling noise, so that dense data is followed
and thin data borrows from the curve. Each scale at which a curve has detail adds to its uncertainty.
"""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from nptot_core.analysis.noise import Noise, surprise
from nptot_core.analysis.timeline import Timeline
from nptot_core.arrays import Floats

LEAST_SHARE = 1e-9

_FLOOR = 0.002
_RANK_WEIGHT = 0.15
_OUTLIER_SCORE = 3.5
# Standard errors by which a topic's misfit may differ from that of all topics together.
_LATITUDE = 1.5
# The noise model is itself estimated: misfit under this part of the noise is not believed.
_NOISE_ERROR = 0.1
# A scale repeats about half of the variance of the coarser ones.
_NEW_VARIANCE = 0.5
_DETAIL_GAIN = 2.0


def calibrate(timeline: Timeline, noise: Noise, pilot: Floats) -> tuple[Floats, Floats]:
    """Shares of words and their spreads, each (G, K), from the sampler's shares at the knots."""
    words, counts = timeline.knot_words[:, None], timeline.knot_counts
    overall = normalised(counts.sum(axis=0))
    pilot = _match_totals((1 - _FLOOR) * pilot + _FLOOR * overall, words, overall)
    curve, coarser = pilot, np.broadcast_to(overall, pilot.shape)
    whole = noise.spread(timeline.weighted_sizes(sparse.csr_array(np.ones((1, len(words))))))
    spread = np.repeat(whole, len(words), axis=0)

    for tents in _scales(timeline):
        sizes = timeline.weighted_sizes(tents)
        sampling, to_knots = noise.spread(sizes), tents.T
        average = sparse.diags_array(1 / sizes.words) @ tents @ sparse.diags_array(timeline.knot_words)
        observed = normalised(tents @ counts)
        expected, blurred = average @ curve, average @ pilot
        detail, finer = blurred - average @ coarser, to_knots @ blurred

        belief = _belief(detail, observed - expected, expected, sampling)
        if len(doubted := np.flatnonzero(belief < 1)):
            curve = curve.copy()
            curve[:, doubted] *= (coarser[:, doubted] / finer[:, doubted]) ** (1 - belief[doubted])
            curve = normalised(curve)
            expected = average @ curve

        variance = _variance(expected)
        misfit, possible = _misfit(observed - expected, variance, sampling)
        outlying = outlier_pull(observed, expected, sampling)
        pull = np.maximum(misfit / (misfit + sampling), outlying)
        curve = normalised(curve * (to_knots @ (1 + pull * (observed / expected - 1))))

        signal = _DETAIL_GAIN * _nearby((belief * detail) ** 2, variance) + possible
        resolved = np.maximum(signal / (signal + sampling), outlying)
        spread += to_knots @ (_NEW_VARIANCE * resolved * sampling)
        coarser = finer
    return _match_totals(curve, words, overall), spread


def outlier_pull(observed: Floats, expected: Floats, sampling: Floats) -> Floats:
    """How far to move towards an observed share that chance cannot explain: 0 for most, towards 1."""
    return 1 - 1 / np.maximum(surprise(observed, expected, sampling) ** 2 / _OUTLIER_SCORE**2, 1)


def normalised(weights: Floats) -> Floats:
    """Rows that sum to 1 and hold no zero."""
    shares: Floats = np.maximum(weights, LEAST_SHARE)
    shares /= shares.sum(axis=-1, keepdims=True)
    return shares


def _match_totals(curve: Floats, words: Floats, overall: Floats) -> Floats:
    for _ in range(4):
        curve = normalised(curve * (overall * words.sum() / (curve * words).sum(axis=0)))
    return curve


def _scales(timeline: Timeline) -> Iterator[sparse.csr_array]:
    """(cells, G) overlapping triangular weights, each half as wide as the last, down to single knots."""
    n_knots = len(timeline.knot_moments)
    low, high = timeline.core
    moments = np.clip(timeline.knot_moments, timeline.moments[low], timeline.moments[high - 1])
    if moments[-1] == moments[0]:
        return
    in_time = (moments - moments[0]) / (moments[-1] - moments[0])
    places = (1 - _RANK_WEIGHT) * in_time + _RANK_WEIGHT * np.linspace(0, 1, n_knots)
    knots, steps = np.tile(np.arange(n_knots), 2), 1
    while steps < 0.75 * (n_knots - 1):
        below, above = np.divmod(places * steps, 1)
        cells, weights = np.concatenate([below, below + 1]), np.concatenate([1 - above, above])
        used = weights > 1e-9
        rows = np.unique(cells[used], return_inverse=True)[1]
        yield sparse.csr_array((weights[used], (rows, knots[used])))
        steps *= 2
    yield sparse.eye_array(n_knots, format="csr")


def _variance(share: Floats) -> Floats:
    return np.maximum(share * (1 - share), LEAST_SHARE)


def _energy_error(variance: Floats, sampling: Floats) -> Floats:
    """(K,) the standard error of the sum over cells of residual**2 / sampling; neighbours overlap."""
    errors: Floats = np.sqrt(2.5 * (variance * (variance + sampling)).sum(axis=0))
    return errors


def _misfit(residual: Floats, variance: Floats, sampling: Floats) -> tuple[Floats, Floats]:
    """(K,) spreads of the truth around the curve: one that the data proves, and one that it allows."""
    excess = (residual**2 / sampling - (1 + _NOISE_ERROR) * variance).sum(axis=0)
    evidence, error = (variance / sampling).sum(axis=0), _energy_error(variance, sampling)
    pooled = excess.sum() / evidence.sum()
    proven = pooled - np.sqrt((error**2).sum()) / evidence.sum()
    least, most = (excess - _LATITUDE * error) / evidence, (excess + _LATITUDE * error) / evidence
    return np.maximum(np.clip(proven, least, most), 0), np.maximum(np.clip(pooled, least, most), 0)


def _belief(detail: Floats, residual: Floats, expected: Floats, sampling: Floats) -> Floats:
    """(K,) how much of the sampler's detail to keep.

    Less than all where these documents contradict it, as one outlet's may, or where it is no more than
    their noise, since the sampler takes the paragraphs of one speech for independent documents.
    """
    variance, weighted = _variance(expected), detail / sampling
    energy = (detail * weighted).sum(axis=0) + 1e-30
    against = np.maximum(-(residual * weighted).sum(axis=0), 1e-30)
    chance = 1.5 * (detail * weighted * variance).sum(axis=0)
    uncontradicted = 1 - np.maximum(against - chance / against, 0) / energy
    signal = ((detail + residual) ** 2 / sampling - variance).sum(axis=0)
    real = (np.maximum(signal, 0) + _energy_error(variance, sampling)) / energy
    belief: Floats = np.clip(np.minimum(uncontradicted, real), 0, 1)
    return belief


def _nearby(energy: Floats, variance: Floats) -> Floats:
    """Detail as a spread, shared with the neighbouring cells, since it passes through zero on a slope."""
    spread = np.pad(energy / variance, ((1, 1), (0, 0)), mode="edge")
    shared: Floats = (spread[:-2] + spread[1:-1] + spread[2:]) / 3
    return shared
