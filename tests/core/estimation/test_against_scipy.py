"""What is written here only because SciPy's own is slow to import."""

import numpy as np
import pytest
from scipy import signal, stats

from nptot_core.estimation.differences import q_values
from nptot_core.estimation.peaks import local_maxima


@pytest.mark.parametrize("n_levels", [2, 8, 2**20])
def test_local_maxima_are_scipys_with_flat_tops_and_at_the_ends(n_levels):
    random = np.random.default_rng(0)
    for length in [0, 1, 2, 3, *random.integers(4, 60, 200)]:
        curve = random.integers(0, n_levels, length) / n_levels
        floor = curve.min(initial=1) - 1e-9
        expected, shape = signal.find_peaks([floor, *curve, floor], prominence=0, width=0)
        places, low, high, prominences = local_maxima(curve)
        assert places.tolist() == (expected - 1).tolist()
        assert prominences.tolist() == shape["prominences"].tolist()
        assert low.tolist() == (np.ceil(shape["left_ips"]) - 1).tolist()
        assert high.tolist() == np.floor(shape["right_ips"]).tolist()


@pytest.mark.parametrize("count", [1, 2, 50])
def test_q_values_are_scipys_with_ties_too(count):
    p_values = np.random.default_rng(count).random(count).round(1) ** 3
    assert np.allclose(q_values(p_values), stats.false_discovery_control(p_values), rtol=1e-12, atol=0)
