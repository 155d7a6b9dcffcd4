"""From what a user asks (which documents, clusters, weights and adjustment) to an estimator."""

from contextlib import suppress
from dataclasses import replace
from datetime import UTC
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import sparse

from nptot_core.arrays import Booleans, Floats, Integers
from nptot_core.corpus import search
from nptot_core.errors import InputError, LimitError
from nptot_core.estimation import overlap
from nptot_core.estimation.correlation import Correlations, estimate_correlations
from nptot_core.estimation.estimator import Pilot, ShareEstimator
from nptot_core.estimation.nesting import Nested, coarsest_nested, sampled
from nptot_core.estimation.peaks import find_peaks
from nptot_core.estimation.sample import Sample
from nptot_core.estimation.sums import FEWEST_BLOCK_DOCUMENTS, MOST_STORED_SUMS, Blocks
from nptot_core.estimation.timeline import Periods, Timeline
from nptot_core.memo import Memo, bytes_beyond
from nptot_core.result.documents import BLANK, Conditions, FittedDocuments, Where
from nptot_core.result.prepared import Prepared
from nptot_core.sampler.posterior import TopicCurves
from nptot_core.times import TimeAxis, Times, find_zone, periods

MAX_ADJUSTED_VALUES = 2000
# With fewer, all that a first answer needs takes some tens of milliseconds, and nothing is prepared.
MANY_DOCUMENTS = 100_000
# As `cluster_by`, unless a column has this name: every document stands alone.
DOCUMENTS = "documents"

# The filters' work is cells times topics. A group has fewer cells, since one answer may hold hundreds.
_WORK, _GROUP_WORK = 30_000, 10_000
_FEWEST_CELLS, _MOST_CELLS = 64, 1024
# The series of a query are estimated anew each time, and so their groups have fewer cells still.
_QUERY_GROUP_WORK = 400
# Correlations within large clusters are estimated from about this many documents, and this many a cluster.
_ENOUGH_DOCUMENTS, _ENOUGH_OF_A_CLUSTER = 100_000, 200


class Design(NamedTuple):
    conditions: Conditions = ()
    cluster_by: str | None = None  # None is the fit's own clusters
    weight_by: str = "words"
    adjust_for: str | None = None


class Estimators:
    """The estimators of one set of documents, made when first asked for. Safe to share between threads."""

    def __init__(
        self,
        documents: FittedDocuments,
        totals: Floats,
        pilot: Pilot | None,
        memo: Memo,
        own_clusters: str | None = None,
        *,
        axis: TimeAxis | None = None,
        prepared: Prepared | None = None,
    ) -> None:
        """`totals` sums the counts of all counted documents. The fit clustered by `own_clusters`.

        With the `axis`, the default estimator of many documents stores the sums of its calendar periods.
        """
        self._axis, self._prepared = axis, prepared
        self.documents, self.own_clusters, self._pilot, self._memo = documents, own_clusters, pilot, memo
        self.overall: Floats = totals / totals.sum()
        self._of_metadata = memo  # for what depends on dates and columns alone
        self._group_work = _GROUP_WORK

    def of_series(self, counts: sparse.csr_array, lengths: Integers) -> "Estimators":
        """For other series of the same documents, such as those that hold a word and those that do not."""
        documents = replace(self.documents, counts=counts, lengths=lengths)
        totals = np.bincount(counts.indices, counts.data, counts.shape[1])
        others = Estimators(documents, totals + 1e-9, None, Memo())
        others._of_metadata, others._group_work = self._of_metadata, _QUERY_GROUP_WORK
        return others

    @property
    def timeline(self) -> Timeline:
        """Of all counted documents."""

        def build() -> Timeline:
            times, counted = self.documents.times, self.documents.counted
            return Timeline(times, self._prepared.order) if self._prepared else Timeline.of(times, counted)

        return self._of_metadata.lasting("timeline", build)

    def timeline_of(self, conditions: Conditions) -> Timeline:
        if not conditions:
            return self.timeline
        return self._of_metadata.passing(
            ("timeline", conditions),
            lambda: self.timeline.narrowed(self.documents.matching(conditions)),
            lambda made: bytes_beyond(made, self.documents.times),
        )

    @property
    def default(self) -> ShareEstimator:
        return self._memo.lasting("estimator", lambda: self._build(Design()))

    def of(self, design: Design) -> ShareEstimator:
        if design.cluster_by == self.own_clusters:
            design = design._replace(cluster_by=None)
        if design == Design():
            return self.default

        def size(made: ShareEstimator) -> int:
            return bytes_beyond(made, made.timeline, self.documents.counts)

        return self._memo.passing(design, lambda: self._build(design), size)

    def design(self, where: Where, cluster_by: str | None, weight_by: str, adjust_for: str | None) -> Design:
        """A question's parameters, with its filter checked."""
        return Design(self.documents.conditions(where), cluster_by or None, weight_by or "words", adjust_for)

    def clustered(self, design: Design, group_by: str | None = None) -> Design:
        """With the default clusters of its groups named, unless it names its own."""
        name = design.cluster_by or self._nested_column(design.conditions, group_by) or self.own_clusters
        return design._replace(cluster_by=name)

    def _nested_column(self, conditions: Conditions, group_by: str | None) -> str | None:
        """The column to cluster a group's documents by, if one is coarser than the documents' own clusters.

        A column that chooses the group is never it: one president's curve is about that president.
        """
        choosing = {name for name, _ in conditions}
        if group_by is not None:
            self.documents.column(group_by, "group_by")
            choosing.add(group_by)
        found = (
            self._of_metadata.lasting(("nested", name), partial(self._nested, name)) for name in choosing
        )
        return max((each for each in found if each and each.name not in choosing), default=(0, None))[1]

    def _nested(self, name: str) -> Nested | None:
        documents = self.documents
        counted = np.flatnonzero(documents.counted)
        chosen = sampled(counted)
        codes = {other: column.codes[chosen] for other, column in documents.columns.items()}
        return coarsest_nested(codes.pop(name), codes, documents.clusters[chosen], len(counted))

    def clusters(self, cluster_by: str | None) -> Integers:
        """Each document's cluster. One with no value in the column stays in its own."""
        documents = self.documents
        if cluster_by is None or cluster_by == self.own_clusters:
            return documents.clusters
        if cluster_by == DOCUMENTS and cluster_by not in documents.columns:
            return np.arange(len(documents))
        column = documents.column(cluster_by, "cluster_by")
        return np.where(column.codes == BLANK, len(column.values) + documents.clusters, column.codes)

    def _build(self, design: Design) -> ShareEstimator:
        documents, timeline, pilot, work = self.documents, self.timeline, self._pilot, _WORK
        members = documents.matching(design.conditions)
        if design.conditions:
            # A group borrows its shape from the whole corpus, as the corpus does from the sampler.
            timeline, pilot, work = self.timeline_of(design.conditions), self._whole_shares, self._group_work
        clusters, correlations = self._memo.lasting(
            ("clusters", design.cluster_by), lambda: self._dependence(design.cluster_by)
        )
        sample = Sample(
            timeline,
            lambda: documents.counts,
            documents.lengths,
            self.weights(design.weight_by, members),
            correlations,
            clusters,
            None if design.adjust_for is None else self._sources(design.adjust_for, members),
            min(max(work // len(self.overall), _FEWEST_CELLS), _MOST_CELLS),
            self._blocks() if design == Design() else (),
        )
        return ShareEstimator(sample, pilot, self.overall)

    def _blocks(self) -> Blocks | list[Periods]:
        """The stored sums; or else the periods of every interval that is not too fine to store."""
        if self._prepared:
            return Blocks(self._prepared.cuts, self._prepared.sums)
        timeline, axis, usual = self.timeline, self._axis, []
        if axis is None or len(self.documents) < MANY_DOCUMENTS:
            return []
        (first, last), zone = timeline.core_span, UTC if axis.numeric else find_zone(axis.timezone)
        most = min(MOST_STORED_SUMS // 2 // len(self.overall), len(timeline) // FEWEST_BLOCK_DOCUMENTS)
        # Each interval is at least twice as long as the one before.
        intervals = {periods.finest_interval(last - first, most >> halvings, axis) for halvings in range(20)}
        for interval in filter(None, intervals):
            with suppress(InputError):
                edges = periods.period_edges(first, last, interval, zone)
                usual.append(Periods.between(edges[:-1], edges[1:]))
        return usual

    def _whole_shares(self, start: Floats, end: Floats) -> Floats:
        return self.default.estimate(Periods.between(start, end)).share

    def _dependence(self, cluster_by: str | None) -> tuple[Integers | None, Correlations]:
        """Each document's cluster, or None if all stand alone, and the correlations within them."""
        documents, timeline, codes = self.documents, self.timeline, self.clusters(cluster_by)
        sizes = np.bincount(codes[documents.counted], minlength=1)
        clusters = codes.astype(np.int32, copy=False) if sizes.max() > 1 else None
        if self._prepared and cluster_by is None:
            return clusters, Correlations(*self._prepared.correlations)
        worded = documents.lengths[timeline.chronological] > 0
        enough = max(_ENOUGH_DOCUMENTS, _ENOUGH_OF_A_CLUSTER * int(np.count_nonzero(sizes)))
        if enough < len(worded):
            worded &= np.random.default_rng(0).random(len(worded)) < enough / len(worded)
        order, moments = timeline.chronological[worded], timeline.moments[worded]
        return clusters, estimate_correlations(documents.counts, documents.lengths, order, moments, clusters)

    def weights(self, weight_by: str, members: Booleans) -> Floats:
        lengths = self.documents.lengths
        if weight_by in ("words", "documents"):
            own = lengths if weight_by == "words" else lengths > 0
            return self._memo.lasting(("weights", weight_by), lambda: own.astype(float))
        codes = self.documents.column(weight_by, "weight_by").codes - BLANK
        weights: Floats = lengths / np.maximum(np.bincount(codes, lengths * members), 1)[codes]
        return weights

    def _sources(self, adjust_for: str, members: Booleans) -> Integers:
        """Codes from 0 for the values that the members have."""
        codes = self.documents.column(adjust_for, "adjust_for").codes - BLANK
        present = np.bincount(codes, members) > 0
        if present.sum() > MAX_ADJUSTED_VALUES:
            raise LimitError(
                f"adjust_for: '{adjust_for}' has {present.sum():,} values, over the limit of "
                f"{MAX_ADJUSTED_VALUES:,}. Use a coarser column, or choose some values with where."
            )
        renumbered: Integers = np.maximum(np.cumsum(present) - 1, 0)[codes]
        return renumbered


def warm_up() -> None:
    """Compile or load the kernels."""
    ones, years = np.ones(4, np.int32), np.arange(4.0)
    counts, flags = sparse.csr_array(np.eye(4, dtype=np.float32)), ones.astype(bool)
    documents = FittedDocuments([], Times(years, years + 1), counts, ones, flags, flags, 0 * ones, {})
    one = np.ones(1)
    pilot = TopicCurves(
        "gaussian", "table", 1, 0, 1, np.ones(4), one, one, np.ones((1, 4)), np.arange(2)
    ).share
    estimator = Estimators(documents, np.ones(4), pilot, Memo()).default
    find_peaks(estimator, Periods.between(years[:2], years[1:3]))[0].interval(0.9)
    estimator.timeline.narrowed(flags)
    overlap.warm_up()
    search.warm_up()
