"""The parts of a Chinese restaurant franchise that both hierarchical Dirichlet processes use."""

import math

import numpy as np

from nptot_core.arrays import Floats, Integers
from nptot_core.jit import inner_kernel, kernel
from nptot_core.sampler.draws import new_key, stream, uniform

# Every concentration has a vague Gamma prior.
CONCENTRATION_SHAPE, CONCENTRATION_RATE = 1.0, 0.001

_SMALLEST_WEIGHT = 1e-30


def draw_tables(customers: Integers, concentrations: Floats, random: np.random.Generator) -> Integers:
    """Each dish's tables in all, given its concentration and the customers (restaurants, dishes)."""
    return _draw_tables(np.ascontiguousarray(customers, np.int64), concentrations, new_key(random))


@kernel
def _draw_tables(customers: Integers, concentrations: Floats, key: int) -> Integers:
    tables = np.zeros(len(concentrations), np.int64)
    random = stream(key, 0)
    for restaurant in range(len(customers)):
        for dish, concentration in enumerate(concentrations):
            n_tables = min(customers[restaurant, dish], 1)
            for seated in range(1, customers[restaurant, dish]):
                random, fraction = uniform(random)
                n_tables += fraction * (concentration + seated) < concentration
            tables[dish] += n_tables
    return tables


def draw_dirichlet(parameters: Floats, random: np.random.Generator) -> Floats:
    """One draw for each row."""
    weights = np.maximum(random.standard_gamma(parameters), _SMALLEST_WEIGHT)
    normalised: Floats = weights / weights.sum(axis=-1, keepdims=True)
    return normalised


def draw_concentration(
    current: float,
    n_tables: int,
    sizes: Integers,
    random: np.random.Generator,
    repeats: Integers | None = None,
) -> float:
    """A concentration given the tables in restaurants of these sizes, each size `repeats` times over."""
    repeats = np.ones(len(sizes), np.int64) if repeats is None else repeats
    return _slice_sample(current, n_tables, np.asarray(sizes, np.int64), repeats, new_key(random))


@inner_kernel
def _log_posterior(log_alpha: float, n_tables: int, sizes: Integers, repeats: Integers) -> float:
    alpha = math.exp(log_alpha)
    total, empty = (
        (CONCENTRATION_SHAPE + n_tables) * log_alpha - CONCENTRATION_RATE * alpha,
        math.lgamma(alpha),
    )
    for i in range(len(sizes)):
        total += repeats[i] * (empty - math.lgamma(alpha + sizes[i]))
    return total


@kernel
def _slice_sample(current: float, n_tables: int, sizes: Integers, repeats: Integers, key: int) -> float:
    """One step of slice sampling (Neal 2003) on the logarithm, shrinking a window of fixed width."""
    here = math.log(current)
    random, fraction = uniform(stream(key, 0))
    level = _log_posterior(here, n_tables, sizes, repeats) + math.log(1 - fraction)
    random, fraction = uniform(random)
    low = here - 4 * np.float64(fraction)
    high = low + 4
    for _ in range(60):
        random, fraction = uniform(random)
        proposal = low + (high - low) * np.float64(fraction)
        if _log_posterior(proposal, n_tables, sizes, repeats) >= level:
            return math.exp(proposal)
        low, high = (proposal, high) if proposal < here else (low, proposal)
    return current
