"""Adding the variation between chains to an estimate's own, by Rubin's (1987) rules.

The estimate is the first chain's alone, so the total variance is U + 2 B, where U is its own variance and B
that between chains. The other chains' mean squared deviation from it estimates 2 B.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import special

from nptot_core.arrays import Floats

_TINY = 1e-100
_INVERSE_FREEDOMS = np.linspace(1e-9, 1, 65)


class OtherChains(NamedTuple):
    """What the other chains make of the same periods and series. Each is (chains - 1, n, K)."""

    share: Floats
    observed: Floats


# They are worked out only for an interval or a test.
AskOthers = Callable[[], OtherChains]


def pool(variance: Floats, freedom: Floats | float, deviations: Floats) -> tuple[Floats, Floats]:
    """The total variance, and Satterthwaite's degrees of freedom. `deviations` has a row for each other."""
    between = np.mean(deviations**2, axis=0)
    total = variance + between
    part = between / np.maximum(total, _TINY)
    return total, 1 / (part**2 / len(deviations) + (1 - part) ** 2 / freedom + _TINY)


def widened(
    centre: Floats, bounds: tuple[Floats, Floats], deviations: Floats, level: float
) -> tuple[Floats, Floats]:
    """A symmetric interval becomes Rubin's t interval. A skewed one gains as much on each side, squared."""
    (lower, upper), tail = bounds, (1 + level) / 2
    own = ((upper - lower) / 2) ** 2
    total, freedom = pool(own / max(special.ndtri(tail) ** 2, _TINY), np.inf, deviations)
    # Interpolated, since each of Student's quantiles takes longer than all the rest of a curve's row.
    quantiles = np.log(special.stdtrit(1 / _INVERSE_FREEDOMS, tail) + _TINY)
    added = np.maximum(np.exp(2 * np.interp(1 / freedom, _INVERSE_FREEDOMS, quantiles)) * total - own, 0)
    return centre - np.sqrt((centre - lower) ** 2 + added), centre + np.sqrt((upper - centre) ** 2 + added)


def widened_shares(
    share: Floats, bounds: tuple[Floats, Floats], others: Floats, level: float
) -> tuple[Floats, Floats]:
    """As `widened`, on the arcsine scale."""
    centre = angle(share)
    angles = widened(centre, (angle(bounds[0]), angle(bounds[1])), angle(others) - centre, level)
    lower, upper = (np.sin(np.clip(each, 0, np.pi) / 2) ** 2 for each in angles)
    return np.minimum(lower, bounds[0]), np.maximum(upper, bounds[1])


def angle(share: Floats) -> Floats:
    """The scale on which a share of n independent words has the variance 1 / n."""
    angles: Floats = 2 * np.arcsin(np.sqrt(np.minimum(share, 1)))
    return angles
