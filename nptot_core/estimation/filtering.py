"""Kernels of the state-space model of one share over time. docs/estimates.md has the equations.

A belief about the share is a beta distribution with parameters a and b. Time runs from 0 to 1 over the
corpus. An observation is x successes in n trials, its effective sample size; neither need be whole.

`python -m benchmarks.intervals` scores the constants, which were set on its corpora.
"""

from nptot_core.arrays import Floats, Integers
from nptot_core.estimation.elementary import exp, log, log_beta
from nptot_core.jit import bare_kernel, inner_kernel

# Relative variance of the drift over the whole corpus, for each unit of volatility.
DRIFT = 0.2
# A jump multiplies the odds by a factor with this mean and relative variance. Stories break upwards.
JUMP_FACTOR, JUMP_VARIANCE = 2.0, 0.8

Moments = tuple[float, float, float]  # of a mixture: its weight, and its weighted first two moments
Side = tuple[float, float, float]  # a and b if there was no jump on the way, and the chance of one


@inner_kernel
def _drift(a: float, b: float, overall: float, volatility: float, elapsed: float) -> Side:
    """The belief some time later if there was no jump, and the chance of one.

    Evidence is discounted, and leaves the prior: one word at the overall share.
    """
    kept = 1 / (1 + max(a + b - 1, 0.0) * DRIFT * volatility * elapsed * min(overall, 1 - overall))
    chance = 0.5 * (1 - exp(-volatility * elapsed))
    return overall + kept * (a - overall), 1 - overall + kept * (b - 1 + overall), chance


@inner_kernel
def _jump(a: float, b: float, overall: float) -> tuple[float, float]:
    mean = JUMP_FACTOR * a / (JUMP_FACTOR * a + b)
    size = 1 / (1 / (a + b) + JUMP_VARIANCE * min(mean, 1 - mean))
    return max(mean * size, overall), max((1 - mean) * size, 1 - overall)


@inner_kernel
def _add(sums: Moments, weight: float, a: float, b: float) -> Moments:
    """Add a beta distribution to a mixture."""
    mean = a / (a + b)
    return sums[0] + weight, sums[1] + weight * mean, sums[2] + weight * mean * (a + 1) / (a + b + 1)


@inner_kernel
def _matched(sums: Moments) -> tuple[float, float]:
    """A mixture's mean, and the a + b of the beta distribution that also has its variance."""
    mean = sums[1] / sums[0]
    variance = max(sums[2] / sums[0] - mean**2, 1e-13 * mean)
    return mean, max(mean * (1 - mean) / variance - 1, 1.0)


@inner_kernel
def _update(
    a: float, b: float, overall: float, volatility: float, elapsed: float, x: float, n: float
) -> tuple[float, float, float]:
    """The belief after a time and an observation, and the observation's log likelihood."""
    a, b, chance = _drift(a, b, overall, volatility, elapsed)
    c, d = _jump(a, b, overall)
    steady = log_beta(a + x, b + (n - x)) - log_beta(a, b)
    ratio = exp(log_beta(c + x, d + (n - x)) - log_beta(c, d) - steady)
    sums = _add(_add((0.0, 0.0, 0.0), 1 - chance, a + x, b + (n - x)), chance * ratio, c + x, d + (n - x))
    mean, size = _matched(sums)
    return max(mean * size, overall), max((1 - mean) * size, 1 - overall), steady + log(sums[0])


@bare_kernel
def _advance(
    belief: Floats, shares: Floats, sizes: Floats, elapsed: float, series: Floats, after: Floats, fits: Floats
) -> None:
    """`_update` for every series. Beliefs are (2, K), and `series` is overall shares and volatilities."""
    for k in range(len(shares)):
        x, n = shares[k] * sizes[k], sizes[k]
        after[0, k], after[1, k], fits[k] = _update(
            belief[0, k], belief[1, k], series[0, k], series[1, k], elapsed, x, n
        )


@bare_kernel
def run_filter(
    shares: Floats, sizes: Floats, times: Floats, series: Floats, beliefs: Floats, fits: Floats
) -> None:
    """Fill `beliefs` (cells + 1, 2, K) from the cells before each, and `fits` with log likelihoods."""
    for k in range(series.shape[1]):
        beliefs[0, 0, k], beliefs[0, 1, k] = series[0, k], 1 - series[0, k]
    for g in range(len(times)):
        elapsed = abs(times[g] - times[max(g - 1, 0)])
        _advance(beliefs[g], shares[g], sizes[g], elapsed, series, beliefs[g + 1], fits[g])


@inner_kernel
def _joined(a: float, b: float, c: float, d: float, overall: float) -> tuple[float, float, float]:
    """The product of two beliefs, with their prior counted once, and the log of how well they agree."""
    both_a, both_b = a + c - overall, b + d - (1 - overall)
    return both_a, both_b, log_beta(both_a, both_b) - log_beta(a, b) - log_beta(c, d)


@inner_kernel
def _add_observed(
    sums: Moments, weight: float, a: float, b: float, x: float, n: float, scale: float
) -> Moments:
    """Add a belief to a mixture after an observation, weighted by its likelihood over exp(scale)."""
    return _add(sums, weight * exp(log_beta(a + x, b + (n - x)) - log_beta(a, b) - scale), a + x, b + (n - x))


@inner_kernel
def _fuse(
    past: Side, future: Side, overall: float, burst: float, x: float, n: float
) -> tuple[float, float, float, float, float]:
    """A period's posterior, from both sides (the two-filter formula) and its own observation.

    Its prior mixes four cases: no jump, a jump before, a jump after, and a burst of its own. The result is
    the mean and size without a burst, the same with one, and the chance of one.
    """
    (a, b, left), (c, d, right) = past, future
    (jumped_a, jumped_b), (jumped_c, jumped_d) = _jump(a, b, overall), _jump(c, d, overall)
    steady = _joined(a, b, c, d, overall)
    before, after = _joined(jumped_a, jumped_b, c, d, overall), _joined(a, b, jumped_c, jumped_d, overall)
    top = max(steady[2], before[2], after[2])
    steady_weight = (1 - left) * (1 - right) * exp(steady[2] - top)
    before_weight, after_weight = left * exp(before[2] - top), right * exp(after[2] - top)
    prior = _add((0.0, 0.0, 0.0), steady_weight, steady[0], steady[1])
    prior = _add(_add(prior, before_weight, before[0], before[1]), after_weight, after[0], after[1])
    mean, size = _matched(prior)
    burst_a, burst_b = _jump(mean * size, (1 - mean) * size, overall)

    # The burst is the widest case, so no other's likelihood can overflow beside it.
    scale = log_beta(burst_a + x, burst_b + (n - x)) - log_beta(burst_a, burst_b)
    sums = _add_observed((0.0, 0.0, 0.0), steady_weight, steady[0], steady[1], x, n, scale)
    sums = _add_observed(sums, before_weight, before[0], before[1], x, n, scale)
    sums = _add_observed(sums, after_weight, after[0], after[1], x, n, scale)
    mean, size = _matched(sums)
    burst_size, burst_weight = burst_a + burst_b + n, prior[0] * burst / (1 - burst)
    return mean, size, (burst_a + x) / burst_size, burst_size, burst_weight / (burst_weight + sums[0])


@bare_kernel
def _fuse_all(
    past: Floats,
    future: Floats,
    elapsed: tuple[float, float],
    shares: Floats,
    sizes: Floats,
    series: Floats,
    burst: float,
    posterior: Floats,
) -> None:
    for k in range(len(shares)):
        overall, volatility = series[0, k], series[1, k]
        left = _drift(past[0, k], past[1, k], overall, volatility, elapsed[0])
        right = _drift(future[0, k], future[1, k], overall, volatility, elapsed[1])
        fused = _fuse(left, right, overall, burst, shares[k] * sizes[k], sizes[k])
        posterior[0, k], posterior[1, k], posterior[2, k], posterior[3, k], posterior[4, k] = fused


@bare_kernel
def smooth(
    beliefs: Floats,
    cell_times: Floats,
    n_cells: Integers,
    shares: Floats,
    sizes: Floats,
    times: Floats,
    series: Floats,
    burst: float,
    scratch: Floats,
    posterior: Floats,
) -> None:
    """Fill `posterior` (n, 5, K) as `_fuse` does. `burst` is a burst's chance; `scratch` is (3, 2, K).

    The first axis of `beliefs`, `cell_times` and `n_cells` is the side: the past, then the future. That of
    `shares`, `sizes` and `times` is the piece of a cell before the period, the piece after, and the period.
    """

    def reach(side: int, p: int) -> tuple[Floats, float]:
        """What one side says, and how long before or after the period."""
        whole = n_cells[side, p]
        belief, time = beliefs[side, whole], cell_times[side, max(whole - 1, 0)]
        if sizes[side, p, 0] == 0:
            return belief, abs(times[2, p] - time) * (whole > 0)
        elapsed = abs(times[side, p] - time) * (whole > 0)
        _advance(belief, shares[side, p], sizes[side, p], elapsed, series, scratch[side], scratch[2, 0])
        return scratch[side], abs(times[2, p] - times[side, p])

    for p in range(times.shape[1]):
        (past, before), (future, after) = reach(0, p), reach(1, p)
        _fuse_all(past, future, (before, after), shares[2, p], sizes[2, p], series, burst, posterior[p])
