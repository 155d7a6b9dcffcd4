"""Holding the mix of sources fixed, by indirect standardisation (Breslow and Day 1975).

Source s gives series k the share level[time, k] * effect[s, k]. A period's share divided by the mean effect
of its own mix of sources is then the share of the overall mix, even where some sources are absent.
"""

import numpy as np

from nptot_core.arrays import Floats

_MOST_ITERATIONS = 200
_TOLERANCE = 1e-3
# Each source is taken to have this many more independent words of each series, at an effect of 1.
_PRIOR_WORDS = 0.5
_TINY = 1e-30


class SourceEffects:
    def __init__(
        self, weights: Floats, shares: Floats, source_totals: Floats, size_per_weight: Floats
    ) -> None:
        """`weights` is (cells, S) and `shares` (cells, K). `source_totals` (S, K) sums weighted values."""
        totals, prior = shares * weights.sum(axis=1, keepdims=True), _PRIOR_WORDS / size_per_weight
        self._mix = weights.sum(axis=0) / weights.sum()
        # Iterative proportional fitting, from flat levels: what either could explain goes to the source.
        levels = np.tile(totals.sum(axis=0) / weights.sum(), (len(weights), 1))
        effects = np.ones_like(source_totals)
        for _ in range(_MOST_ITERATIONS):
            earlier, effects = effects, (source_totals + prior) / (weights.T @ levels + prior)
            effects /= self._mix @ effects
            exposure = weights @ effects + _TINY
            levels = totals / exposure
            if np.abs(effects / earlier - 1).max() < _TOLERANCE:
                break
        self._effects = effects
        # Only times that a source shares with others tell its effect: the Fisher information of its log.
        alone = effects * ((weights**2).T @ (levels / exposure))
        information = effects * np.maximum(weights.T @ levels - alone, 0) * size_per_weight + _PRIOR_WORDS
        self._variances = totals.sum(axis=0) / weights.sum() / information

    def of_mix(self, mix: Floats) -> tuple[Floats, Floats]:
        """For (n, S) mixes of sources: their mean effects, and the error of dividing by those, each (n, K).

        The error is by the delta method, as a multiple of p (1 - p).
        """
        mix = np.where(mix.any(axis=1, keepdims=True), mix, self._mix)
        scaled = self._effects**2 * self._variances
        # Not matrix products, whose rounding would depend on how many periods are asked for.
        exposure, own, both = (
            np.einsum("ns,sk->nk", rows, columns)
            for rows, columns in ((mix, self._effects), (mix**2, scaled), (mix * self._mix, scaled))
        )
        return exposure, np.maximum(own / exposure**2 - 2 * both / exposure + self._mix**2 @ scaled, 0)
