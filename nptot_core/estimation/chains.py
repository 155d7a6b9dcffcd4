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
from nptot_core.estimation.matching import Groups, match_chains
from nptot_core.estimation.overlap import Contrast
from nptot_core.estimation.pooling import OtherChains, pool
from nptot_core.estimation.timeline import Periods
from nptot_core.memo import Deferred, Memo, Value, bytes_of
from nptot_core.result.merged import Group
from nptot_core.result.result import Result

# From a result and a number of themes to the themes of each further chain.
Reduce = Callable[[Result, int], Sequence[Groups]]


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
        self, first: Estimators, fitted: Result, groups: Sequence[Group], reduce: Reduce, memo: Memo
    ) -> None:
        """`groups` are the series of `first`; with none, those are the topics. `memo` is of `fitted`."""
        vars(self).update(vars(first))
        self._first, self._reduce = first, partial(_reduced, reduce, fitted, memo)
        self._rows = [group.rows for group in groups] or list(zip(range(len(fitted.topic_sizes))))
        self._n_themes = [group.n_themes for group in groups]
        # Neither is needed for an answer without stability or intervals.
        self._matchings = partial(memo.lasting, "matchings", partial(match_chains, fitted))
        self._others = partial(memo.lasting, "others", partial(_estimators_of, fitted, first, memo))

    @property
    def default(self) -> ShareEstimator:
        return self._first.default

    def of(self, design: Design) -> ShareEstimator:
        return _ChainedEstimator(self._first.of(design), partial(self._ask_others, design))

    @cached_property
    def stability(self) -> Floats:
        """(series,): the mean likeness of each to its counterparts."""
        pairs = zip(self._matchings(), self._counterparts, strict=True)
        means: Floats = np.mean([matching.likeness(self._rows, chosen) for matching, chosen in pairs], axis=0)
        return means

    def pooled(self, found: Contrast, in_a: Booleans) -> Contrast:
        """With the variation between chains in its error. `in_a` goes by position in the corpus."""
        sides = np.stack([in_a, ~in_a]) * found.word_weights
        weights = np.array([1, -1]) / (sides @ self.documents.lengths) @ sides
        differences = [
            weights @ other.documents.counts @ chosen
            for other, chosen in zip(self._others(), self._counterparts, strict=True)
        ]
        deviations = np.array(differences) - (found.shares[0] - found.shares[1])
        variance, freedom = pool(found.error**2, found.freedom, deviations)
        return found._replace(error=np.sqrt(variance), freedom=freedom)

    @cached_property
    def _counterparts(self) -> list[Floats]:
        """Another seed's `reduce` may group the topics otherwise, so its themes face those of the chains'."""
        matchings = self._matchings()
        found = [matching.counterparts(self._rows) for matching in matchings]
        for n_themes in set(filter(None, self._n_themes)):
            columns = [column for column, own in enumerate(self._n_themes) if own == n_themes]
            for chosen, matching, offered in zip(found, matchings, self._reduce(n_themes), strict=True):
                chosen[:, columns] = matching.likest_of([self._rows[column] for column in columns], offered)
        return found

    def _ask_others(self, design: Design, periods: Periods, sums: Sequence[Integers]) -> OtherChains:
        shares, observed = [], []
        for other, chosen in zip(self._others(), self._counterparts, strict=True):
            estimate = other.of(design).estimate(periods)
            # Sparse, since a dense product's rounding would depend on how many periods are asked for.
            columns = sparse.csr_array(np.column_stack([chosen, *(_of_sum(chosen, each) for each in sums)]))
            shares.append(estimate.share @ columns)
            observed.append(estimate.observed.share @ columns)
        return OtherChains(np.array(shares), np.array(observed))


def _of_sum(counterparts: Floats, columns: Integers) -> Booleans:
    """The counterpart of a few series is theirs together. That of most is all but those of the others."""
    inside, outside = counterparts[:, columns], np.delete(counterparts, columns, axis=1)
    return np.asarray(inside.any(axis=1) if inside.size < outside.size else ~outside.any(axis=1))


def _reduced(reduce: Reduce, fitted: Result, memo: Memo, n_themes: int) -> Sequence[Groups]:
    return memo.passing(("themes", n_themes), partial(reduce, fitted, n_themes), bytes_of)


def _estimators_of(fitted: Result, first: Estimators, memo: Memo) -> list[Estimators]:
    others = []
    for number, chain in enumerate(fitted.chains, 1):
        other = Estimators(
            replace(fitted.documents, counts=chain.counts),
            chain.topic_sizes,
            chain.topic_curves.share,
            _ChainMemo(memo, number),
            first.own_clusters,
            axis=fitted.axis,
        )
        other._of_metadata = first._of_metadata
        others.append(other)
    return others


class _ChainedEstimator(ShareEstimator):
    def __init__(
        self, first: ShareEstimator, ask_others: Callable[[Periods, Sequence[Integers]], OtherChains]
    ) -> None:
        vars(self).update(vars(first))
        self._first, self._ask_others = first, ask_others

    def estimate(self, periods: Periods, sums: Sequence[Integers] = ()) -> Estimate:
        return replace(self._first.estimate(periods, sums), others=Deferred(self._ask_others, periods, sums))
