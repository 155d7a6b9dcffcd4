"""Estimates that know what a model's other chains would answer.

Each chain has the one estimator for its own topics, so it answers as a model of that chain alone would.
"""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from functools import cached_property, partial

import numpy as np
from scipy import sparse

from nptot_core.arrays import Booleans, Floats, Integers
from nptot_core.estimation.designs import Design, Estimators
from nptot_core.estimation.estimator import Estimate, ShareEstimator
from nptot_core.estimation.matching import Matching, match_chains
from nptot_core.estimation.overlap import Contrast
from nptot_core.estimation.pooling import OtherChains, pool
from nptot_core.estimation.timeline import Periods
from nptot_core.memo import Deferred, Memo, Value
from nptot_core.result.result import Result


class _ChainMemo(Memo):
    """One chain's part of a model's memo, so that all chains share its bounded space."""

    def __init__(self, whole: Memo, number: int) -> None:
        self._whole, self._prefix = whole, f"chain {number}"

    def lasting(self, key: Hashable, build: Callable[[], Value]) -> Value:
        return self._whole.lasting((self._prefix, key), build)

    def passing(self, key: Hashable, build: Callable[[], Value], size: Callable[[Value], int]) -> Value:
        return self._whole.passing((self._prefix, key), build, size)


class ChainedEstimators(Estimators):
    """`first`, with the variation between chains in the intervals of all that `of` gives."""

    def __init__(
        self, first: Estimators, fitted: Result, groups: Sequence[Sequence[int]], memo: Memo
    ) -> None:
        """`groups` are the rows of `fitted` in each series of `first`. `memo` serves every grouping."""
        vars(self).update(vars(first))
        self._first, self._groups = first, groups
        self._matchings = partial(memo.lasting, "matchings", partial(match_chains, fitted))
        self._others = []
        for number, chain in enumerate(fitted.chains, 1):
            other = Estimators(
                replace(fitted.documents, counts=chain.counts),
                chain.topic_sizes,
                chain.topic_curves.share,
                _ChainMemo(memo, number),
                first.own_clusters,
            )
            other._of_metadata = first._of_metadata
            self._others.append(other)

    @property
    def default(self) -> ShareEstimator:
        return self._first.default

    def of(self, design: Design) -> ShareEstimator:
        return _ChainedEstimator(self._first.of(design), partial(self._ask_others, design))

    @cached_property
    def stability(self) -> Floats:
        """(series,): the mean likeness of each to its counterparts."""
        means: Floats = np.mean([matching.likeness(self._groups) for matching in self._matchings()], axis=0)
        return means

    def pooled(self, found: Contrast, in_a: Booleans) -> Contrast:
        """With the variation between chains in its error. `in_a` goes by position in the corpus."""
        sides = np.stack([in_a, ~in_a]) * found.word_weights
        weights = np.array([1, -1]) / (sides @ self.documents.lengths) @ sides
        differences = [
            weights @ other.documents.counts @ chosen
            for other, chosen in zip(self._others, self._counterparts, strict=True)
        ]
        deviations = np.array(differences) - (found.shares[0] - found.shares[1])
        variance, freedom = pool(found.error**2, found.freedom, deviations)
        return found._replace(error=np.sqrt(variance), freedom=freedom)

    @cached_property
    def _counterparts(self) -> list[Floats]:
        return [matching.counterparts(self._groups) for matching in self._matchings()]

    def _ask_others(self, design: Design, periods: Periods, sums: Sequence[Integers]) -> OtherChains:
        summed = [np.concatenate([self._groups[column] for column in columns]) for columns in sums]
        shares, observed = [], []
        matchings: list[Matching] = self._matchings()
        for other, matching, chosen in zip(self._others, matchings, self._counterparts, strict=True):
            estimate = other.of(design).estimate(periods)
            # Sparse, since a dense product's rounding would depend on how many periods are asked for.
            columns = sparse.csr_array(np.hstack([chosen, matching.counterparts(summed)]))
            shares.append(estimate.share @ columns)
            observed.append(estimate.observed.share @ columns)
        return OtherChains(np.array(shares), np.array(observed))


class _ChainedEstimator(ShareEstimator):
    def __init__(
        self, first: ShareEstimator, ask_others: Callable[[Periods, Sequence[Integers]], OtherChains]
    ) -> None:
        vars(self).update(vars(first))
        self._first, self._ask_others = first, ask_others

    def estimate(self, periods: Periods, sums: Sequence[Integers] = ()) -> Estimate:
        return replace(self._first.estimate(periods, sums), others=Deferred(self._ask_others, periods, sums))
