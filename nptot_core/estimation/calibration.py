"""From the sampler's curves, which count word tables, to shares of words with honest uncertainty.

The curves are compared with the assigned words at ever finer scales of time. At each scale a topic loses
the detail that its words do not bear out, and moves towards its words by as much as their disagreement
exceeds sampling noise. So dense data is followed, and thin data borrows from the curve. Each scale at
which a topic moves adds to its uncertainty.

Arrays are (cells, K) unless marked. Spreads, such as `sampling`, are as `noise` defines them.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy import sparse

from nptot_core.arrays import Floats
from nptot_core.estimation.noise import Noise, surprise
from nptot_core.estimation.timeline import Timeline

_LEAST_SHARE = 1e-9
# Corrections multiply, so no topic may start from nothing.
_FLOOR = 0.002
# Scales are of time, but this much of rank keeps crowded dates apart.
_RANK_WEIGHT = 0.05
_OUTLIER_SCORE = 3.5
_FEW_WORDS = 5.0
# The noise model is itself estimated: misfit under this part of the noise is not believed.
_NOISE_ERROR = 0.1
# Neighbouring cells overlap, so a sum of their squares varies more than the 2 of independent cells.
_SQUARE_VARIANCE = 2.5

# The rest were set on planted corpora, for the least error and for intervals that cover as they claim.
# In standard errors: how far a topic may differ from all topics together, and the sampler's benefit of doubt.
_LATITUDE = 1.5
_BENEFIT_OF_DOUBT = 0.25
# Measured detail is shrunk and blurred, so the truth has more; a scale repeats much of the coarser ones.
_DETAIL_GAIN = 2.0
_NEW_VARIANCE = 0.41
_UNSEEN_GAIN = 8.0


@dataclass(frozen=True, eq=False)
class _Scale:
    """Overlapping cells of time."""

    average: sparse.csr_array  # (cells, G) from the knots, weighted by their words
    blur: sparse.csr_array  # (G, cells) back to the knots

    @classmethod
    def of(cls, tents: sparse.csr_array, words: Floats) -> "_Scale":
        average = tents.copy()
        average.data *= words[tents.indices] / np.repeat(tents @ words, np.diff(tents.indptr))
        return cls(average, sparse.csr_array(tents.T))


def calibrate(timeline: Timeline, noise: Noise, pilot: Floats) -> tuple[Floats, Floats]:
    """Shares of words and their spreads, each (G, K), from the sampler's shares at the knots."""
    words = timeline.knot_words
    seen, overall = normalised(timeline.knot_counts), normalised(timeline.knot_counts.sum(axis=0))
    curve = pilot = _match_totals((1 - _FLOOR) * pilot + _FLOOR * overall, words, overall)
    scales = [_Scale.of(tents, words) for tents in _tents(timeline)]
    spread = scales[0].blur @ noise.spread(timeline.weighted_sizes(scales[0].average))

    for coarse, fine in pairwise(scales):
        contrast = fine.average - (fine.average @ coarse.blur) @ coarse.average
        sampling, chance = (
            noise.spread(timeline.weighted_sizes(cells)) for cells in (fine.average, contrast)
        )
        detail, expected = contrast @ pilot, fine.average @ curve
        belief = _belief(detail, contrast @ seen, _variance(expected), chance, sampling)
        if (belief < 1).any():
            without, within = (scale.blur @ (scale.average @ pilot) for scale in (coarse, fine))
            curve = normalised(curve * np.exp((fine.blur @ (1 - belief)) * np.log(without / within)))
            expected = fine.average @ curve

        observed = fine.average @ seen
        pull, resolved = _gains(observed, expected, belief * detail, sampling)
        curve = normalised(curve * (fine.blur @ (1 + pull * (observed / expected - 1))))
        spread += fine.blur @ (_NEW_VARIANCE * resolved * sampling)
    return _match_totals(curve, words, overall), spread


def outlier_pull(scores: Floats, sampling: Floats) -> Floats:
    """How far to move towards an observed share, given its z score: 0 unless chance cannot explain it."""
    # One document on a rare topic has a high score too, and among thousands of days there are many such.
    return 1 - 1 / np.maximum((scores / _OUTLIER_SCORE) ** 2 / (1 + _FEW_WORDS * sampling), 1)


def normalised(weights: Floats) -> Floats:
    """Rows that sum to 1 and hold no zero."""
    shares: Floats = np.maximum(weights, _LEAST_SHARE)
    shares /= shares.sum(axis=-1, keepdims=True)
    return shares


def _match_totals(curve: Floats, words: Floats, overall: Floats) -> Floats:
    for _ in range(4):
        curve = normalised(curve * (overall * words.sum() / np.einsum("g,gk->k", words, curve)))
    return curve


def _tents(timeline: Timeline) -> Iterator[sparse.csr_array]:
    """(cells, G) weights: all knots as one, then triangles each half as wide as the last, then each knot."""
    n_knots = len(timeline.knot_moments)
    yield sparse.csr_array(np.ones((1, n_knots)))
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
    return np.maximum(share * (1 - share), _LEAST_SHARE)


def _belief(detail: Floats, seen: Floats, variance: Floats, chance: Floats, sampling: Floats) -> Floats:
    """How much of the sampler's detail to keep, given the same detail as `seen` in the words.

    Less than all where these documents contradict it, as one outlet's may, or where it is only their
    noise: a curve wavers where a theme is flat, and takes the paragraphs of a speech for many documents.
    """
    weighted, noise = detail / sampling, variance * chance
    energy, agreement = (weighted * detail).sum(axis=0) + 1e-30, (weighted * seen).sum(axis=0)
    against = np.maximum(energy - agreement, 1e-30)
    by_chance = _LATITUDE * (weighted**2 * noise).sum(axis=0) / against
    uncontradicted = 1 - np.maximum(against - by_chance, 0) / energy

    # The curve was fitted to these words, so it agrees with their noise too. Their signal is the real part.
    signal, agreement = ((seen**2 - noise) / sampling).sum(axis=0), np.maximum(agreement, 0)
    error = _error_of_squares(variance, sampling, chance / sampling)
    doubt, latitude = _BENEFIT_OF_DOUBT * np.linalg.norm(error), _LATITUDE * error
    pooled = np.clip((signal.sum() + doubt) / (agreement.sum() + doubt), 0, 1)
    real = (signal + latitude * pooled) / (agreement + latitude)
    # A burst is real in a few cells, however flat the rest.
    standing_out = _nearby(seen**2 / np.maximum(noise, 1e-20)) / _chance_energy(seen.size)
    belief: Floats = np.clip(np.minimum(uncontradicted, np.maximum(real, 2 * standing_out - 1.5)), 0, 1)
    return belief


def _gains(observed: Floats, expected: Floats, detail: Floats, sampling: Floats) -> tuple[Floats, Floats]:
    """How far each cell moves towards its words, and what part of their noise its share is unsure by."""
    variance, scores = _variance(expected), surprise(observed, expected, sampling)
    proven, possible = _misfit(observed - expected, variance, sampling)
    shown = detail**2 / variance

    # Movement that is usual at this scale also happens where data is too thin to show it.
    usual = np.mean(np.average(shown, axis=0, weights=variance / sampling) + proven)
    thinness = np.maximum(1 - 2 * len(sampling) / (1 / sampling).sum(axis=0) / sampling, 0)
    unseen = _UNSEEN_GAIN * usual * thinness
    # A burst is a misfit of a few cells.
    local = (_nearby(scores**2) - _chance_energy(scores.size)) * sampling

    misfit = np.maximum(proven + unseen, local)
    signal = np.maximum(_DETAIL_GAIN * possible + unseen, local) + _DETAIL_GAIN * _nearby(shown)
    outlying = outlier_pull(scores, sampling)
    return np.maximum(misfit / (misfit + sampling), outlying), np.maximum(
        signal / (signal + sampling), outlying
    )


def _misfit(residual: Floats, variance: Floats, sampling: Floats) -> tuple[Floats, Floats]:
    """(K,) spreads of the truth around the curve: one that the data proves, and one that it suggests."""
    excess = (residual**2 / sampling - (1 + _NOISE_ERROR) * variance).sum(axis=0)
    evidence, error = (variance / sampling).sum(axis=0), _error_of_squares(variance, sampling)
    pooled = excess.sum() / evidence.sum()
    proven = pooled - np.linalg.norm(error) / evidence.sum()
    least, most = (excess - _LATITUDE * error) / evidence, (excess + _LATITUDE * error) / evidence
    return np.maximum(np.clip(proven, least, most), 0), np.maximum(np.clip(pooled, least, most), 0)


def _error_of_squares(variance: Floats, sampling: Floats, part: Floats | float = 1.0) -> Floats:
    """(K,) the standard error of the sum of noise**2 / sampling, for noise with this part of that spread."""
    errors: Floats = np.sqrt(_SQUARE_VARIANCE * (part**2 * variance * (variance + sampling)).sum(axis=0))
    return errors + 1e-30


def _chance_energy(n_cells: int) -> float:
    """About the largest `_nearby` squared z score that chance makes among so many cells."""
    return math.log(n_cells) + 0.5


def _nearby(energy: Floats) -> Floats:
    """The mean over each cell and its two neighbours, since a wave passes through zero between its crests."""
    padded = np.concatenate([energy[:1], energy, energy[-1:]])
    shared: Floats = (padded[:-2] + padded[1:-1] + padded[2:]) / 3
    return shared
