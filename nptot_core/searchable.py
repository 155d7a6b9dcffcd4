"""The corpus that users hold: the documents, and the questions that need no model."""

from functools import cached_property
from typing import Any

from nptot_core import corpus
from nptot_core.answers import mentions
from nptot_core.answers.calendar import Range
from nptot_core.answers.documents import paging
from nptot_core.entries import Query
from nptot_core.estimation.designs import Estimators
from nptot_core.memo import Memo
from nptot_core.result.documents import Where
from nptot_core.table import Table
from nptot_core.times import periods


class Corpus(corpus.Corpus):
    """Documents in the order they came. A corpus never changes: `append` gives a new one.

    A query `q` is words, prefixes such as "immigra*" and phrases, in a list or with commas between them.
    Times and `where` are spelt as for a model. Any number of threads may ask at once.
    """

    def mentions(
        self,
        q: Query,
        start: Any = None,
        end: Any = None,
        interval: str | float = "auto",
        timezone: str | None = None,
        level: float = 0.9,
        where: Where = None,
        group_by: str | None = None,
        *,
        cluster_by: str | None = None,
        weight_by: str = "documents",
        adjust_for: str | None = None,
    ) -> Table:
        """A row for each calendar period, with the share of its documents that hold any term of `q`."""
        whole, asked = self._estimators, Range(start, end, interval, timezone)
        design = whole.design(where, cluster_by, weight_by or "documents", adjust_for)
        return mentions.mentions(self, whole, q, asked, design, level, group_by)

    def search(
        self,
        q: Query | None,
        start: Any = None,
        end: Any = None,
        where: Where = None,
        limit: int | None = 20,
        offset: int = 0,
        timezone: str | None = None,
    ) -> Table:
        """The documents that hold any term of `q`, earliest first; `meta["total"]` counts them all.

        With None for `q`, the period and `where` alone choose them.
        """
        whole = self._estimators
        window = None if start is None and end is None else periods.window(start, end, self.axis, timezone)
        return mentions.search(
            self, whole, q, window, whole.documents.conditions(where), paging(offset, limit)
        )

    @property
    def nbytes(self) -> int:
        """The memory held, with whatever has been worked out so far."""
        return self._memo.bytes_with(self)

    @cached_property
    def _memo(self) -> Memo:
        return Memo(len(self))

    @property
    def _estimators(self) -> Estimators:
        memo = self._memo
        return memo.lasting("estimators", lambda: mentions.estimators_of(self, memo))

    def __getstate__(self) -> dict[str, Any]:
        # The cache holds locks, so a corpus sent to another process works its answers out again.
        return {name: value for name, value in vars(self).items() if name != "_memo"}
