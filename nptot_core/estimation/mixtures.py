"""A share's posterior as a mixture of two normal distributions on the arcsine scale, and its quantiles."""

from typing import NamedTuple, Self

import numpy as np

from nptot_core.arrays import Floats
from nptot_core.estimation.elementary import exp
from nptot_core.jit import bare_kernel

_FARTHEST = 16.0
_BISECTIONS = 15


class Shape(NamedTuple):
    """Mixtures of mean 0 and variance 1, of a usual part and a burst. All arrays are (n, K)."""

    burst_chance: Floats
    gap: Floats  # the burst's mean less the usual part's
    usual_variance: Floats
    burst_variance: Floats

    @classmethod
    def of(cls, posterior: Floats) -> tuple[Floats, Floats, Self]:
        """The means, sizes and shapes of the mixtures that `filtering.smooth` gives."""
        usual, usual_size, burst, burst_size, chance = posterior.transpose(1, 0, 2)
        gap = 2 * (np.arcsin(np.sqrt(burst)) - np.arcsin(np.sqrt(usual)))
        variances = 1 / (usual_size + 1), 1 / (burst_size + 1)
        size = 1 / ((1 - chance) * (variances[0] + chance * gap**2) + chance * variances[1])
        shape = cls(chance, gap * np.sqrt(size), variances[0] * size, variances[1] * size)
        return usual + chance * (burst - usual), size, shape

    def diluted(self, kept: Floats) -> Self:
        """With a normal error added, after which these mixtures make up the part `kept` of the variance."""
        variances = (1 + kept * (variance - 1) for variance in (self.usual_variance, self.burst_variance))
        return type(self)(self.burst_chance, self.gap * np.sqrt(kept), *variances)

    def quantile(self, probability: float) -> Floats:
        found = np.zeros(self.gap.shape)
        scales = (1 / np.sqrt(variance) for variance in (self.usual_variance, self.burst_variance))
        usual, burst = (scale.ravel() for scale in scales)
        _bisect(self.burst_chance.ravel(), self.gap.ravel(), usual, burst, found.ravel(), probability)
        return found


@bare_kernel
def _bisect(
    chance: Floats, gap: Floats, usual: Floats, burst: Floats, found: Floats, probability: float
) -> None:
    def normal(z: float) -> float:
        """Page's (1977) approximation of the normal distribution function, to within 0.0002."""
        return 1 / (1 + exp(-z * (1.5976 + 0.070566 * z * z)))

    step = _FARTHEST
    for _ in range(_BISECTIONS):
        step /= 2
        for i in range(len(found)):
            offset = found[i] + chance[i] * gap[i]
            below = (1 - chance[i]) * normal(offset * usual[i]) + chance[i] * normal(
                (offset - gap[i]) * burst[i]
            )
            found[i] += step if below < probability else -step
