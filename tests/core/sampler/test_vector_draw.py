import os
import subprocess
import sys

import numba
import numpy as np
import pytest

from nptot_core.sampler.draws import padded
from nptot_core.sampler.vector_draw import AT_ONCE, LANES, accumulate, locate


@numba.njit
def vector_draws(weights, table, shift, rows, fractions):
    width = table.shape[1]
    sums, totals = np.zeros((AT_ONCE, width), np.float32), np.zeros(AT_ONCE, np.float32)
    accumulate(weights, width, table, shift, rows, rows, width // LANES, sums, width, totals)
    drawn = np.zeros(fractions.shape, np.uint64)
    for i, g in np.ndindex(fractions.shape):
        drawn[i, g] = locate(sums[g], width // LANES, fractions[i, g] * totals[g])
    return drawn


def plain_draws(terms, fractions):
    lane_after_lane = np.arange(len(terms)).reshape(-1, LANES)[::-1].T.ravel()
    running = np.cumsum(terms[lane_after_lane], dtype=float)
    return lane_after_lane[np.searchsorted(running, fractions * running[-1], side="right")]


def agreement(n_topics, dtype, shift_used=0.25):
    random = np.random.default_rng(n_topics)
    weights = np.zeros((AT_ONCE, padded(n_topics)), np.float32)
    weights[:, :n_topics] = random.gamma(0.5, size=(AT_ONCE, n_topics))
    table = (random.integers(4, size=(9, padded(n_topics))) ** 3).astype(dtype)
    table[8] = 60000 * (table[8] > 0)
    rows, fractions = np.array([3, 0, 8, 3], np.uint32), random.random((3000, AT_ONCE), np.float32)
    drawn = vector_draws(weights, table, shift_used, rows, fractions)
    assert drawn.max() < n_topics
    expected = [plain_draws(weights[g] * (table[rows[g]] + 0.25), fractions[:, g]) for g in range(AT_ONCE)]
    return np.mean(expected == drawn.T)


@pytest.mark.parametrize("dtype", [np.uint16, np.uint32, np.float32])
@pytest.mark.parametrize("n_topics", [1, 5, 16, 17, 40, 64, 100, 250, 1000])
def test_draws_equal_a_plain_search(n_topics, dtype):
    # A point within rounding of a boundary may fall on either side.
    assert agreement(n_topics, dtype) > 0.999


def test_a_broken_term_is_noticed():
    assert agreement(100, np.uint16, shift_used=0.0) < 0.95


def test_draws_are_right_on_a_cpu_without_wide_vectors():
    command = [
        sys.executable,
        "-m",
        "pytest",
        "-q",
        "--noconftest",
        "-p",
        "no:cacheprovider",
        __file__,
        "-k",
        "plain",
    ]
    result = subprocess.run(
        command, env=os.environ | {"NUMBA_CPU_NAME": "generic"}, capture_output=True, text=True
    )
    assert "27 passed" in result.stdout
