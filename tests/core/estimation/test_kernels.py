"""The kernels against plain, slow versions."""

import numba
import numpy as np
import pytest
from scipy import optimize, sparse, special

from nptot_core.estimation import elementary
from nptot_core.estimation.correlation import Correlations
from nptot_core.estimation.mixtures import Shape
from nptot_core.estimation.sample import Sample
from nptot_core.estimation.timeline import Periods, Timeline
from nptot_core.times import Times


def test_the_elementary_functions_are_as_accurate_as_they_say():
    compiled = numba.njit(lambda a, b: (elementary.log(a), elementary.exp(b - 20), elementary.log_beta(a, b)))
    a, b = 10.0 ** np.random.default_rng(0).uniform([[-9], [-9]], [[8], [2.4]], (2, 2000))
    logs, exps, betas = np.array([compiled(*pair) for pair in zip(a, b, strict=True)]).T
    assert np.allclose(logs, np.log(a), rtol=0, atol=1e-11) and np.allclose(
        exps, np.exp(b - 20), rtol=1e-8, atol=0
    )
    assert np.ptp(betas - special.betaln(a, b)) < 0.01


@pytest.mark.parametrize("probability", [0.005, 0.05, 0.5, 0.95])
def test_a_mixtures_quantiles_are_those_of_its_distribution(probability):
    random = np.random.default_rng(1)
    low, high = [[0.05], [20], [0.1], [3], [0]], [[0.2], [500], [0.5], [20], [1]]
    shape = Shape.of(random.uniform(low, high, (1, 5, 30)))[2]
    for found, chance, gap, usual, burst in zip(
        shape.quantile(probability)[0], *np.array(shape)[:, 0], strict=True
    ):
        means, scales = np.array([-chance * gap, (1 - chance) * gap]), np.sqrt([usual, burst])
        weights = np.array([1 - chance, chance])
        assert weights @ (means**2 + scales**2) == pytest.approx(1)
        exact = optimize.brentq(lambda z: weights @ special.ndtr((z - means) / scales) - probability, -20, 20)  # noqa: B023
        assert found == pytest.approx(exact, abs=0.04)


@pytest.mark.parametrize("seed", range(5))
def test_direct_estimates_are_the_sums_in_the_manual(seed):
    random = np.random.default_rng(seed)
    spans = random.choice([0, 1, 7, 30], 600)
    start = random.integers(0, 200, 600) // np.maximum(spans, 1) * np.maximum(spans, 1.0)
    start[:20] = np.nan
    counts = random.poisson(0.8, (600, 3)).astype(np.float32)
    lengths, clusters = counts.sum(axis=1).astype(int), random.integers(0, 40, 600)
    weights = random.uniform(0.5, 2, 600) * (lengths > 0)
    correlations = Correlations(np.array([0.2, 0.5, 0.9]), np.array([0.1, 0.0, 0.3]))
    timeline = Timeline.of(Times(start, start + spans), np.ones(600, bool))
    sample = Sample(timeline, lambda: sparse.csr_array(counts), lengths, weights, correlations, clusters)
    begins, ends = np.sort(random.uniform(-10, 220, (2, 30)), axis=0)
    observed = sample.observe(Periods(begins, ends, np.zeros(30)))

    for period, (begin, end) in enumerate(zip(begins, ends, strict=True)):
        overlap = np.clip(np.minimum(start + spans, end) - np.maximum(start, begin), 0, None)
        parts = np.nan_to_num(
            np.where(spans > 0, overlap / np.maximum(spans, 1), (begin <= start) & (start < end))
        )
        assert observed.n_documents[period] == pytest.approx(parts.sum())
        if total := (parts * weights).sum():
            per_word = weights / np.maximum(lengths, 1)
            words, documents = parts @ (weights * per_word), parts @ weights**2
            together = np.bincount(clusters, parts * weights) @ np.bincount(clusters, (parts > 0) * weights)
            pairs = (
                words
                + (documents - words) * correlations.document
                + (together - documents) * correlations.cluster
            )
            assert np.allclose(observed.share[period], (parts * per_word) @ counts / total)
            assert np.allclose(observed.size[period], total**2 / pairs)
