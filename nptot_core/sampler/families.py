"""Shapes of a time component. Each is given by its mean and standard deviation, in standard time."""

import math
from collections.abc import Callable
from typing import Literal

import numpy as np
from scipy import special

from nptot_core.arrays import Floats
from nptot_core.jit import kernel

Family = Literal["gaussian", "beta"]

# Every topic gives this much of its curve to one broad component. Stray dates land there, and far from
# the data it outlasts every Gaussian, so that shares fall back to the overall ones.
BACKGROUND_WEIGHT = 1e-3

_NARROW_FOR_BETA = 2e-3
_NEGLIGIBLE_DEVIATIONS = 7.0


@kernel
def gaussian_densities(means: Floats, sds: Floats, starts: Floats, ends: Floats) -> Floats:
    """Mean density of each component (C,) over each interval (n,), as (n, C)."""
    densities = np.zeros((len(starts), len(means)))
    for i in range(len(starts)):
        width, middle = ends[i] - starts[i], 0.5 * (starts[i] + ends[i])
        for c in range(len(means)):
            distance = abs(middle - means[c])
            if distance - 0.5 * width > _NEGLIGIBLE_DEVIATIONS * sds[c]:
                continue
            if width > 0.25 * sds[c]:
                scale = math.sqrt(0.5) / sds[c]
                near, far = (distance - 0.5 * width) * scale, (distance + 0.5 * width) * scale
                densities[i, c] = 0.5 * (math.erfc(near) - math.erfc(far)) / width
            else:
                variance = sds[c] * sds[c] + width * width / 12
                peak = 1 / math.sqrt(2 * math.pi * variance)
                densities[i, c] = peak * math.exp(-0.5 * distance * distance / variance)
    return densities


def beta_densities(means: Floats, sds: Floats, starts: Floats, ends: Floats) -> Floats:
    """As `gaussian_densities`, for Beta distributions on the unit interval."""
    strength = means * (1 - means) / sds**2 - 1
    a, b = means * strength, (1 - means) * strength
    middles = 0.5 * (starts + ends)[:, None]
    # Keeps a U-shaped Beta finite at a date on the very edge.
    inside = np.clip(middles, _NARROW_FOR_BETA / 4, 1 - _NARROW_FOR_BETA / 4)
    densities: Floats = np.exp((a - 1) * np.log(inside) + (b - 1) * np.log1p(-inside) - special.betaln(a, b))
    densities *= (middles >= 0) & (middles <= 1)
    wide = ends - starts > _NARROW_FOR_BETA
    low, high = (special.betainc(a, b, np.clip(edge[wide, None], 0, 1)) for edge in (starts, ends))
    densities[wide] = np.maximum(high - low, 0) / (ends - starts)[wide, None]
    return densities


def background_density(starts: Floats, ends: Floats) -> Floats:
    """Mean density over each interval of a Cauchy distribution with its quartiles at 0 and 1."""
    low, high = 2 * starts - 1, 2 * ends - 1
    width = np.maximum(high - low, 1e-12)
    density: Floats = 2 * np.arctan2(width, 1 + low * high) / (np.pi * width)
    return np.maximum(density, 1e-290)


DENSITIES: dict[Family, Callable[[Floats, Floats, Floats, Floats], Floats]] = {
    "gaussian": gaussian_densities,
    "beta": beta_densities,
}
