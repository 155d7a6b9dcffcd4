"""A fitted model, and every question that it answers. The mathematics is in `analysis`."""

import copy
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from scipy import sparse

from nptot_core import __version__, model_file
from nptot_core.analysis import curves, evaluation, events, evidence, inference, topics, trends
from nptot_core.analysis.dating import Dating
from nptot_core.analysis.documents import Conditions, FittedDocuments, Where
from nptot_core.analysis.folding import Bags, Predictor
from nptot_core.analysis.identity import Identity
from nptot_core.analysis.memo import Memo
from nptot_core.analysis.peaks import Peaks, find_peaks
from nptot_core.analysis.scores import Estimator, Scores
from nptot_core.analysis.shares import Calibrated, Shares
from nptot_core.analysis.usage import Usage, count_usage
from nptot_core.analysis.wording import Wording, checked_label, search_index
from nptot_core.arrays import Floats, Integers
from nptot_core.errors import NotFoundError, Notice
from nptot_core.sampler.posterior import Posterior, TopicCurves
from nptot_core.settings import FitSettings
from nptot_core.table import Row, Table
from nptot_core.times import TimeAxis, read_times, time_range

if TYPE_CHECKING:
    from nptot_core.corpus import Corpus, Encoder, TrainingSet


@dataclass(eq=False, repr=False, kw_only=True)
class Model:
    """Topics over time. Arrays have a row for each topic, in the order of `topic_ids` and `labels`.

    Times are spelt as in a query: ISO 8601, a year, a month, epoch milliseconds or a datetime. A partial
    date means its whole period. `where` selects documents by metadata: {"source": ["BBC", "CNN"]}.
    Any number of threads may ask at once.
    """

    settings: FitSettings
    encoder: "Encoder"
    axis: TimeAxis
    topic_word: Floats  # (K, V), rows sum to 1
    topic_sizes: Floats  # (K,) tokens in each topic, over all counted documents
    topic_curves: TopicCurves
    fitted: FittedDocuments
    words: Bags | model_file.WordSummaries  # a model's file holds summaries, never the documents' words
    identity: Identity
    coherence: Floats  # (K,), NaN where undefined
    scores: Scores
    dating: Dating | None
    word_dates: Floats | None = None  # (V, dating.BINS) when each word was used
    sweeps: int
    converged: bool
    trace: list[dict[str, float]]
    hyperparameters: dict[str, float]
    warnings: list[Notice]
    removed: list[dict[str, Any]]
    removed_totals: dict[str, Any]
    corpus_version: int
    software_version: str = __version__
    # These two come from a file, so that later software shows the same. A new fit works them out.
    calibrated: Calibrated | None = None
    saved_labels: list[str] | None = None
    corpus: "Corpus | None" = None  # where `documents` finds texts; never saved
    _memo: Memo = field(default_factory=Memo, init=False)

    @classmethod
    def from_fit(
        cls,
        training: "TrainingSet",
        posterior: Posterior,
        settings: FitSettings,
        *,
        document_counts: sparse.csr_array,
        identity: Identity,
        coherence: Floats,
        scores: Scores,
        dating: Dating | None = None,
        word_dates: Floats | None = None,
        warnings: Sequence[Notice] = (),
    ) -> Self:
        """`document_counts` has every document's row filled. Answers are worked out when first asked for."""
        counts = model_file.compact(document_counts)
        return cls(
            settings=settings,
            encoder=training.encoder,
            axis=training.axis,
            topic_word=np.ascontiguousarray(posterior.topic_word, dtype=np.float32),
            topic_sizes=evidence.topic_totals(counts, training.counted),
            # Laid out as a file would give it back, since the order of a sum changes its last digit.
            topic_curves=replace(posterior.curves, joint=np.ascontiguousarray(posterior.curves.joint)),
            fitted=FittedDocuments(
                ids=training.ids,
                times=training.times,
                counts=counts,
                lengths=np.diff(training.offsets).astype(np.int32),
                counted=training.counted,
                held_out=training.held_out,
                clusters=training.clusters,
                columns=training.columns,
            ),
            words=Bags(training.words, training.offsets, training.times),
            identity=identity,
            coherence=coherence,
            scores=scores,
            dating=dating,
            word_dates=word_dates,
            sweeps=posterior.sweeps,
            converged=posterior.converged,
            trace=posterior.trace,
            hyperparameters=posterior.hyperparameters,
            warnings=list(warnings),
            removed=training.removed,
            removed_totals=training.removed_totals,
            corpus_version=training.corpus_version,
        )

    # What the model is

    @property
    def vocabulary(self) -> list[str]:
        return self.encoder.vocabulary

    @property
    def n_topics(self) -> int:
        return len(self.topic_word)

    @property
    def n_documents(self) -> int:
        return len(self.fitted)

    @property
    def n_time_components(self) -> int:
        return len(self.topic_curves.components.means)

    @property
    def time_range(self) -> dict[str, Any] | None:
        found = self._memo.lasting("time_range", lambda: time_range(self.fitted.times, self.axis))
        return found and dict(found)

    @property
    def topic_ids(self) -> list[int]:
        return self.identity.topic_ids

    @property
    def labels(self) -> list[str]:
        return self.names(range(self.n_topics))[1]

    @property
    def automatic_labels(self) -> list[str]:
        return self.saved_labels or self._memo.lasting("labels", self.wording.automatic_labels)

    @property
    def document_topic(self) -> sparse.csr_array:
        """(D, K) mixtures; rows sum to 1. A document without a known word has the overall shares."""
        return self._memo.lasting("mixtures", lambda: evidence.mixtures(self.fitted.counts, self.topic_sizes))

    @property
    def nbytes(self) -> int:
        """The memory held, with whatever has been worked out so far."""
        return self._memo.bytes_with(self)

    def __repr__(self) -> str:
        span = self.time_range
        dates = f"{span['first']} to {span['last']}".replace("T00:00:00Z", "") if span else "undated"
        sizes = f"{self.n_topics} topics, {self.n_documents:,} documents, {len(self.vocabulary):,} words"
        return f"<Model {self.settings.kind}: {sizes}, {dates}>"

    # Topics

    def topics(self, words: int = 10, q: str | None = None) -> Table:
        """Every topic, largest first; with `q`, those that hold its words, best match first."""
        if q is None or not q.strip():
            return topics.topics(self, words, None)
        index = self._memo.lasting("index", lambda: search_index(self.vocabulary))
        return topics.topics(self, words, self.wording.search(q, self.labels, index))

    def topic(
        self, topic_id: int, start: Any = None, end: Any = None, words: int = 10, timezone: str | None = None
    ) -> Row:
        """One topic and those that rise with it. With `start` or `end`, its words as used in that time."""
        return topics.topic(self, self.row_of(topic_id), start, end, words, timezone)

    def rename(self, topic_id: int, label: str | None) -> None:
        """Set the label shown in every answer and saved in the file. None restores the automatic one."""
        self.identity = self.with_labels({topic_id: label}).identity

    def with_labels(self, labels: Mapping[int, str | None]) -> Self:
        """A renamed copy that shares this model's arrays and caches."""
        changes = {
            self.identity.themes[self.row_of(key)].topic_id: checked_label(labels[key]) for key in labels
        }
        given = {key: label for key, label in (self.identity.labels | changes).items() if label}
        renamed = copy.copy(self)
        renamed.identity = self.identity.labelled(given)
        return renamed

    def vocabulary_report(self, offset: int = 0, limit: int | None = None) -> Table:
        """The words kept, commonest first, then those removed, each with the reason."""
        return topics.vocabulary_report(self, evidence.paging(offset, limit))

    # Time

    def share(self, times: Any) -> Floats:
        """(len(times), K) expected shares of words; rows sum to 1. Times are spelt as in a corpus."""
        return curves.share_at(self, read_times(times, self.axis)[0])

    def prior(self, times: Any) -> Floats:
        """(len(times), K): the Dirichlet prior of a document with that date."""
        read = read_times(times, self.axis)[0]
        return self.topic_curves.prior(read.start, read.end)

    def popularity(
        self, at: Any, level: float = 0.9, timezone: str | None = None, where: Where = None
    ) -> Table:
        """Every topic's share at one time, largest first. `meta` has the period and its support."""
        return curves.popularity(self, at, level, timezone, where)

    def curves(
        self,
        start: Any = None,
        end: Any = None,
        interval: str | float = "auto",
        timezone: str | None = None,
        topic_ids: Sequence[int] | None = None,
        top: int | None = None,
        level: float = 0.9,
        where: Where = None,
        group_by: str | None = None,
    ) -> Table:
        """A row for each topic in each calendar period, in order of time.

        `top` keeps the largest topics of the range and adds an "other" row. With `group_by`, shares are
        within each value of that metadata column.
        """
        return curves.curves(self, start, end, interval, timezone, topic_ids, top, level, where, group_by)

    def time_components(self) -> Table:
        """The bumps in time that the topics' curves are made of, and the topics that share each."""
        return events.time_components(self)

    def events(self, start: Any = None, end: Any = None, timezone: str | None = None) -> Table:
        """Bursts of share, earliest first, each with the topics that rose together."""
        found = self._memo.lasting(
            "events", lambda: events.find_events(self.shares(), self.peaks, self.topic_curves.components)
        )
        return events.events(self, found, start, end, timezone)

    def trends(
        self,
        start: Any = None,
        end: Any = None,
        baseline_start: Any = None,
        baseline_end: Any = None,
        level: float = 0.9,
        where: Where = None,
        timezone: str | None = None,
    ) -> Table:
        """Each topic's change from a baseline to a window, largest rise first.

        By default the window is the last tenth of the corpus, and the baseline as long again just before.
        """
        return trends.trends(self, (start, end), (baseline_start, baseline_end), level, where, timezone)

    # Documents

    def documents(
        self,
        topic_id: int | None = None,
        start: Any = None,
        end: Any = None,
        where: Where = None,
        limit: int | None = 20,
        offset: int = 0,
        timezone: str | None = None,
        corpus: "Corpus | None" = None,
    ) -> Table:
        """The documents behind a topic and a period, strongest first; `meta["total"]` counts them all.

        A loaded model holds no text: pass its `corpus` to have texts and all metadata joined.
        """
        row, page = None if topic_id is None else self.row_of(topic_id), evidence.paging(offset, limit)
        return evidence.documents(self, row, (start, end), where, page, timezone, corpus or self.corpus)

    def document(self, document_id: str, corpus: "Corpus | None" = None) -> Row:
        """One document with its mixture."""
        return evidence.document(self, document_id, corpus or self.corpus)

    def document_topics(self, use_time: bool = True, offset: int = 0, limit: int | None = None) -> Table:
        """A row for each document, in the corpus's order, and a column for each topic.

        `use_time=False` leaves the date out of the mixtures, so that regressing them on time is not circular.
        """
        return evidence.document_topics(self, use_time, evidence.paging(offset, limit))

    def metadata_columns(self) -> dict[str, list[str]]:
        """The columns that `where` and `group_by` can use, with their values."""
        return {name: list(column.values) for name, column in self.fitted.columns.items()}

    # New documents and scores

    def infer(self, documents: inference.NewDocuments, level: float = 0.9) -> list[Row]:
        """The topics of new documents, and when each was probably written."""
        return inference.infer(self, documents, level=level)

    def evaluate(self, documents: inference.NewDocuments, estimator: Estimator = "left-to-right") -> Row:
        """The scores of `evaluation`, on the documents given."""
        return evaluation.evaluate(self, documents, estimator)

    def evaluation(self) -> dict[str, Any]:
        """Held-out perplexity and likelihood, coherence, and the fit's trace."""
        return evaluation.evaluation(self)

    def plot(self, *arguments: Any, **options: Any) -> Any:
        """Draw curves with matplotlib; see `nptot_core.plotting.plot`."""
        from nptot_core.plotting import plot

        return plot(self, *arguments, **options)

    def save(self, file: model_file.File) -> None:
        """Write one versioned file, to a path or a binary stream. It holds no document's text."""
        model_file.save(self, file)

    def warm(self) -> None:
        """Work out now what the first questions would otherwise wait for."""
        self.topics()
        self.events()
        _ = self.predictor, self.time_range

    # What the analyses build on

    def row_of(self, topic_id: int) -> int:
        """Where a topic is in the model's arrays."""
        rows = self._memo.lasting("rows", lambda: {known: row for row, known in enumerate(self.topic_ids)})
        if topic_id not in rows:
            raise NotFoundError(f"this model has no topic {topic_id!r}: list its topics to see their ids")
        return rows[topic_id]

    def names(self, rows: Integers | Sequence[int]) -> tuple[list[int], list[str]]:
        """The ids and labels of some rows."""
        automatic = self.automatic_labels
        themes = [(self.identity.themes[row], automatic[row]) for row in rows]
        return [theme.topic_id for theme, _ in themes], [theme.label or label for theme, label in themes]

    def shares(self, conditions: Conditions = ()) -> Shares:
        whole = self._memo.lasting(
            "shares", lambda: Shares.of_all(self.fitted, self.topic_curves, self.calibrated)
        )
        if not conditions:
            return whole
        return self._memo.passing(
            conditions, lambda: whole.narrowed(conditions, self.topic_curves), Shares.own_bytes
        )

    @property
    def peaks(self) -> Peaks:
        return self._memo.lasting("peaks", lambda: find_peaks(self.shares()))

    @property
    def wording(self) -> Wording:
        return self._memo.lasting(
            "wording", lambda: Wording(self.topic_word, self.topic_sizes, self.vocabulary)
        )

    @property
    def predictor(self) -> Predictor:
        return self._memo.lasting("predictor", lambda: Predictor(self.topic_word, self.topic_curves))

    @property
    def usage(self) -> Usage:
        if not isinstance(words := self.words, Bags):
            return words.usage
        n_words = len(self.vocabulary)
        return self._memo.lasting(
            "usage", lambda: count_usage(self.shares().timeline, words, n_words, self.axis)
        )

    @property
    def counts_without_time(self) -> sparse.csr_array:
        if not isinstance(words := self.words, Bags):
            return words.counts_without_time
        threads = self.settings.threads or 1
        return self._memo.lasting("timeless", lambda: self.predictor.counts(words.undated(), threads))


def load(file: model_file.File) -> Model:
    """Open what `Model.save` wrote, from a path or a binary stream."""
    return Model(**model_file.read(file))
