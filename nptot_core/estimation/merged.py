"""Estimates for topics that users have merged.

A merged topic's share is the sum of its members', so that no other share moves. Its precision is estimated
from its own counts: members that occur in the same documents vary together, which their own errors omit.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from nptot_core.arrays import Floats, Integers
from nptot_core.estimation.designs import Design, Estimators
from nptot_core.estimation.estimator import Estimate, ShareEstimator
from nptot_core.estimation.mixtures import Shape
from nptot_core.estimation.timeline import Periods
from nptot_core.memo import Memo
from nptot_core.result.merged import membership
from nptot_core.result.result import Result

Groups = Sequence[Sequence[int]]


class MergedEstimator(ShareEstimator):
    """A series for each group of the series of `fitted`. `merged` reads the same documents' summed counts."""

    def __init__(self, fitted: ShareEstimator, merged: ShareEstimator, groups: Groups) -> None:
        self._fitted, self._merged, self._joined = fitted, merged, membership(groups)
        self.sample, self.timeline = merged.sample, merged.timeline
        self.cells, self.overall = merged.cells, merged.overall
        self._alone = np.flatnonzero([len(rows) == 1 for rows in groups])
        self._own_rows = [rows[0] for rows in groups if len(rows) == 1]

    def estimate(self, periods: Periods, sums: Sequence[Integers] = ()) -> Estimate:
        fitted, merged = self._fitted.estimate(periods), self._merged.estimate(periods, sums)

        def mixed(of_fitted: Floats, of_merged: Floats) -> Floats:
            values = of_merged.copy()
            values[:, self._alone] = of_fitted[:, self._own_rows]
            return values

        share = fitted.share @ self._joined
        share = np.column_stack([share, *(share[:, columns].sum(axis=1) for columns in sums)])
        observed = {
            name: mixed(values, getattr(merged.observed, name))
            for name, values in vars(fitted.observed).items()
            if values.ndim == 2
        }
        return replace(
            fitted,
            share=np.minimum(share, 1),
            size=mixed(fitted.size, merged.size),
            shape=Shape._make(map(mixed, fitted.shape, merged.shape)),
            observed=replace(fitted.observed, **observed),
        )


class MergedEstimators(Estimators):
    def __init__(self, fitted: Estimators, merged: Result, groups: Groups, memo: Memo) -> None:
        super().__init__(
            merged.documents, merged.topic_sizes, merged.topic_curves.share, memo, fitted.own_clusters
        )
        self._fitted, self._groups = fitted, groups
        self._of_metadata = fitted._of_metadata

    def _build(self, design: Design) -> ShareEstimator:
        return MergedEstimator(self._fitted.of(design), super()._build(design), self._groups)
