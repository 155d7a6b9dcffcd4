"""A result as users' merges show it, with all that is worked out for that grouping of its topics."""

from collections.abc import Sequence
from typing import Self

from nptot_core.answers.chains import themes_of_chains
from nptot_core.answers.wording import Wording
from nptot_core.estimation.chains import ChainedEstimators
from nptot_core.estimation.designs import Estimators
from nptot_core.estimation.merged import MergedEstimators
from nptot_core.memo import Memo
from nptot_core.result.merged import Group, merged_result
from nptot_core.result.prepared import Prepared
from nptot_core.result.result import Result


class TopicView:
    """Labels and hiding change no number, so models that differ only in those share a view."""

    def __init__(
        self,
        result: Result,
        groups: Sequence[Group] = (),
        fitted: Self | None = None,
        prepared: Prepared | None = None,
    ) -> None:
        """Without `groups`, the view of the fit's own topics, which its file may have `prepared`."""
        self._fitted_result, self._groups, self._fitted = result, groups, fitted
        self.memo, self.prepared = Memo(len(result.documents) * result.settings.chains), prepared

    def regrouped(self, groups: Sequence[Group]) -> Self:
        result = self._fitted_result
        if [group.topic_id for group in groups] == result.identity.topic_ids:
            return self.fitted
        return self if groups == self._groups else type(self)(result, groups, self.fitted)

    @property
    def fitted(self) -> Self:
        return self._fitted or self

    @property
    def result(self) -> Result:
        if not self._groups:
            return self._fitted_result
        return self.memo.lasting("result", lambda: merged_result(self._fitted_result, self._groups))

    @property
    def estimators(self) -> Estimators:
        first, fitted = self._first_chain, self._fitted_result
        if fitted.settings.chains == 1:
            return first
        return self.memo.lasting(
            "chains",
            lambda: ChainedEstimators(first, fitted, self._groups, themes_of_chains, self.fitted.memo),
        )

    @property
    def _first_chain(self) -> Estimators:
        def build() -> Estimators:
            result, rows = self.result, [group.rows for group in self._groups]
            if rows:
                return MergedEstimators(self.fitted._first_chain, result, rows, self.memo)
            pilot, own_clusters = result.topic_curves.share, result.settings.cluster_by
            return Estimators(
                result.documents,
                result.topic_sizes,
                pilot,
                self.memo,
                own_clusters,
                axis=result.axis,
                prepared=self.prepared,
            )

        return self.memo.lasting("estimators", build)

    @property
    def wording(self) -> Wording:
        result = self.result
        arrays = result.topic_word, result.topic_sizes, result.encoder.vocabulary
        return self.memo.lasting("wording", lambda: Wording(*arrays))
