"""A fitted model, and every question that it answers."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import IO, Any, Generic, Self, TypeVar, cast

import numpy as np
from scipy import sparse

from nptot_core.answers import (
    changes,
    components,
    contrasts,
    curves,
    evaluation,
    events,
    hiding,
    inference,
    mentions,
    preparing,
    shaping,
    trends,
    vocabulary,
)
from nptot_core.answers import documents as evidence
from nptot_core.answers.calendar import Range
from nptot_core.answers.events import EventIndex, Order, Selection
from nptot_core.answers.names import TopicNames
from nptot_core.answers.topics import TextReader, TopicDescriber
from nptot_core.answers.view import TopicView
from nptot_core.answers.wording import Wording
from nptot_core.arrays import Floats, Integers
from nptot_core.corpus import Corpus
from nptot_core.detection import events_of
from nptot_core.entries import Query
from nptot_core.errors import InputError, Notice
from nptot_core.estimation.designs import Estimators
from nptot_core.memo import Deferred, bytes_of
from nptot_core.prediction.folding import Predictor
from nptot_core.prediction.scores import Estimator
from nptot_core.result import file as model_file
from nptot_core.result import loading
from nptot_core.result.documents import Where
from nptot_core.result.edits import Edits, retired_topics
from nptot_core.result.events import Events
from nptot_core.result.prepared import Prepared
from nptot_core.result.result import Result
from nptot_core.settings import FitSettings
from nptot_core.table import Row, Table
from nptot_core.times import TimeAxis, periods, read_times, time_range
from nptot_core.vectors.sentence_encoder import EncoderName

Value = TypeVar("Value")


class _OfResult(Generic[Value]):
    """A read-only attribute of a model: the field of the same name of its result."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, model: "Model", owner: type) -> Value:
        return cast(Value, self if model is None else getattr(self._result_of(model), self._name))

    def _result_of(self, model: "Model") -> Result:
        return model.result


class _OfTopics(_OfResult[Floats]):
    """An array with a row for each topic, after merges."""

    def _result_of(self, model: "Model") -> Result:
        return model._view.result


class Model:
    """Topics over time. Arrays have a row for each topic, in the order of `topic_ids` and `labels`.

    They follow merges and include hidden topics, while `result` keeps the topics as they were fitted.
    Times are spelt as in a query: ISO 8601, a year, a month, epoch milliseconds or a datetime. A partial
    date means its whole period. `where` selects documents by metadata: {"source": ["BBC", "CNN"]}.
    `cluster_by`, `weight_by` and `adjust_for` name metadata columns, as docs/estimates.md describes.
    Any number of threads may ask at once.
    """

    settings = _OfResult[FitSettings]()
    axis = _OfResult[TimeAxis]()
    topic_word = _OfTopics()
    topic_sizes = _OfTopics()
    coherence = _OfTopics()
    sweeps = _OfResult[int]()
    converged = _OfResult[bool]()
    trace = _OfResult[list[dict[str, float]]]()
    hyperparameters = _OfResult[dict[str, float]]()
    corpus_version = _OfResult[int]()
    software_version = _OfResult[str]()

    def __init__(
        self,
        result: Result,
        edits: Edits | None = None,
        corpus: Corpus | None = None,
        prepared: Prepared | None = None,
    ) -> None:
        self.result = result
        self.corpus = corpus  # where `documents` finds texts; never saved
        # A folder or hub name for `infer` and updates; never saved. A default encoder needs none.
        self.sentence_encoder: EncoderName | None = None
        self._view = TopicView(result, prepared=prepared)
        self._memo = self._view.memo
        self._read_texts: TextReader | None = None
        self._apply(edits or Edits())

    def _apply(self, edits: Edits) -> None:
        self.edits, self.names = edits, TopicNames(self.result.identity, edits)
        self._view = self._view.regrouped(self.names.groups)

    # What the model is

    @property
    def vocabulary(self) -> list[str]:
        return self.result.encoder.vocabulary

    @property
    def meaning(self) -> dict[str, Any] | None:
        """The vectors that informed the topics, or None for words alone."""
        return self.result.meaning.describe() if self.result.meaning else None

    @property
    def warnings(self) -> list[Notice]:
        """The fit's own, and one that names the edits which it could not carry over."""
        retired = retired_topics(self.result) if self.edits != Edits() else {}
        return self.result.warnings + self.edits.left_behind(retired, self.result.identity.topic_ids)

    @property
    def n_topics(self) -> int:
        return len(self.names)

    @property
    def n_documents(self) -> int:
        return len(self.result.documents)

    @property
    def n_time_components(self) -> int:
        return len(self.result.topic_curves.components.means)

    @property
    def time_range(self) -> dict[str, Any] | None:
        found = self._memo.lasting("time_range", lambda: time_range(self.result.documents.times, self.axis))
        return found and dict(found)

    @property
    def topic_ids(self) -> list[int]:
        return list(self.names.ids)

    @property
    def labels(self) -> list[str]:
        return list(self.names.labels)

    @property
    def document_topic(self) -> sparse.csr_array:
        """(D, K) mixtures; rows sum to 1. A document with no known word or vector has the overall shares."""
        weights = self._view.result.topic_weights
        return self._view.memo.lasting("mixtures", lambda: evidence.mixtures(weights(), self.topic_sizes))

    @property
    def nbytes(self) -> int:
        """The memory held, with whatever has been worked out so far."""
        memos = {self._memo, self._view.memo}
        return sum(memo.bytes_with(self) for memo in memos) - (len(memos) - 1) * bytes_of(self)

    def row_of(self, topic_id: int) -> int:
        """Where a topic is in the model's arrays."""
        return self.names.row_of(topic_id)

    def __reduce__(self) -> tuple[Any, ...]:
        # Caches hold locks, so a model sent to another process works its answers out again.
        return type(self), (self.result, self.edits, self.corpus), {"sentence_encoder": self.sentence_encoder}

    def __repr__(self) -> str:
        span = self.time_range
        dates = f"{span['first']} to {span['last']}".replace("T00:00:00Z", "") if span else "undated"
        sizes = f"{self.n_topics} topics, {self.n_documents:,} documents, {len(self.vocabulary):,} words"
        return f"<Model {self.settings.kind}: {sizes}, {dates}>"

    # Topics

    def topics(
        self,
        words: int = 10,
        q: str | None = None,
        interval: str | float = "auto",
        timezone: str | None = None,
        *,
        include_hidden: bool = False,
    ) -> Table:
        """Every topic, largest first; with `q`, those that hold its words, best match first.

        Peaks are those of the curves with this `interval` and `timezone`.
        """
        return self._topics.listed(q, include_hidden, words, Range(interval=interval, timezone=timezone))

    def topic(
        self,
        topic_id: int,
        start: Any = None,
        end: Any = None,
        words: int = 10,
        timezone: str | None = None,
        interval: str | float = "auto",
    ) -> Row:
        """One topic and those that rise with it. With `start` or `end`, its words as used in that time."""
        row, asked = self.row_of(topic_id), Range(interval=interval, timezone=timezone)
        return self._topics.one(row, words, asked, self._window(start, end, timezone))

    def rename(self, topic_id: int, label: str | None) -> None:
        """Set the label shown in every answer and saved in the file. None restores the automatic one."""
        self._rename({topic_id: label})

    def merge(self, topic_ids: Iterable[int], label: str | None = None) -> Row:
        """Join topics into one, which takes their place in every answer. Returns it."""
        edits, topic_id = shaping.merge(self.result, self.names, self.edits, topic_ids, label)
        self._apply(edits)
        return self.topic(topic_id)

    def reduce(self, n_topics: int) -> Table:
        """Join like topics until this many are listed. Returns them."""
        self._apply(shaping.reduce(self._view, self.names, self.edits, n_topics))
        return self.topics()

    def unmerge(self, topic_id: int | None = None) -> None:
        """Undo the merge that made this topic, or all merges."""
        self._apply(shaping.unmerge(self.names, self.edits, topic_id))

    def hide(self, topic_id: int, hidden: bool = True) -> None:
        """Leave a topic out of lists. It counts under "other", so no other share moves."""
        self._apply(shaping.hide(self.names, self.edits, topic_id, hidden))

    def with_edits(self, edits: Edits) -> Self:
        """A copy with these edits in place of this model's, which shares its arrays and caches."""
        copy = self._copy()
        copy._apply(edits)
        return copy

    def with_labels(self, labels: Mapping[int, str | None]) -> Self:
        """A renamed copy that shares this model's arrays and caches."""
        renamed = self._copy()
        renamed._rename(labels)
        return renamed

    def with_texts(self, read_texts: TextReader | None) -> Self:
        """A copy that takes its topics' examples from these texts in place of its corpus's, or has none."""
        copy = self._copy()
        copy.corpus, copy._read_texts = None, read_texts
        return copy

    def _copy(self) -> Self:
        copy = object.__new__(type(self))
        vars(copy).update(vars(self))
        return copy

    def _rename(self, labels: Mapping[int, str | None]) -> None:
        for topic_id in labels:
            self.row_of(topic_id)
        self._apply(self.edits.with_labels(labels))

    def reserving_ids(self, next_id: int, next_event_id: int = 0) -> Self:
        """A copy whose successors give new topics and events no lower ids, as another fit has used those."""
        identity, events = self.result.identity, self.result.events
        identity = identity.model_copy(update={"next_id": max(identity.next_id, next_id)})
        events = events and Deferred(lambda found: found().reserving_ids(next_event_id), events)
        return type(self)(replace(self.result, identity=identity, events=events), self.edits, self.corpus)

    def vocabulary_report(self, offset: int = 0, limit: int | None = None) -> Table:
        """The words kept, commonest first, then those removed, each with the reason."""
        return vocabulary.vocabulary_report(
            self.result, self._view.fitted.wording.frequency, evidence.paging(offset, limit)
        )

    # Time

    def share(self, times: Any) -> Floats:
        """(len(times), K) expected shares of words; rows sum to 1. Times are spelt as in a corpus."""
        return curves.share_at(self.estimators, read_times(times, self.axis)[0])

    def prior(self, times: Any) -> Floats:
        """(len(times), K): the Dirichlet prior of a document with that date."""
        read = read_times(times, self.axis)[0]
        return self._view.result.topic_curves.prior(read.start, read.end)

    def popularity(
        self,
        at: Any,
        level: float = 0.9,
        timezone: str | None = None,
        where: Where = None,
        *,
        cluster_by: str | None = None,
        weight_by: str = "words",
        adjust_for: str | None = None,
    ) -> Table:
        """Every topic's share at one time, largest first. `meta` has the period and its support."""
        design = self.estimators.design(where, cluster_by, weight_by, adjust_for)
        return curves.popularity(self.estimators, self.names, self.axis, design, at, level, timezone)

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
        *,
        cluster_by: str | None = None,
        weight_by: str = "words",
        adjust_for: str | None = None,
    ) -> Table:
        """A row for each topic in each calendar period, in order of time.

        `top` keeps the largest topics of the range and adds an "other" row. With `group_by`, shares are
        within each value of that metadata column.
        """
        design = self.estimators.design(where, cluster_by, weight_by, adjust_for)
        topic_ids, top = hiding.drawn(self.names, topic_ids, top)
        return curves.curves(
            self.estimators,
            self.names,
            self.axis,
            Range(start, end, interval, timezone),
            design,
            topic_ids=topic_ids,
            top=top,
            level=level,
            group_by=group_by,
        )

    def time_components(self) -> Table:
        """The bumps in time that make up `prior`, and the topics that share each."""
        table = components.time_components(self._view.result.topic_curves, self.names, self.axis)
        return hiding.in_mixtures(table, self.names)

    def events(
        self,
        start: Any = None,
        end: Any = None,
        timezone: str | None = None,
        *,
        top: int | None = None,
        where: Where = None,
        min_sources: int | None = None,
        order: Order = None,
    ) -> Table:
        """Stories that broke, earliest first. With a window or `top`, the strongest inside it come first."""
        window, conditions = self._window(start, end, timezone), self.result.documents.conditions(where)
        table = self._events.select(self.names, Selection(window, conditions, min_sources, top, order))
        return hiding.in_events(table, self.names)

    def event(
        self, event_id: int, interval: str | float = "auto", level: float = 0.9, timezone: str | None = None
    ) -> Row:
        """One event with its own curve."""
        asked = Range(interval=interval, timezone=timezone)
        found = events.event(self._events, self.estimators.timeline, self.names, event_id, asked, level)
        return hiding.in_event(found, self.names)

    def changes(self, since: "Model | None" = None) -> Table:
        """Events, topics and sources that came or went since an earlier model, or since the one before."""
        if since is not None and not isinstance(since, Model):
            raise InputError(f"since is an earlier model, not {type(since).__name__}: open a file with load")
        earlier = since._found_events.lineage if since else None
        return hiding.in_changes(changes.changes(self._events, self.names, self.edits, earlier), self.names)

    def trends(
        self,
        start: Any = None,
        end: Any = None,
        baseline_start: Any = None,
        baseline_end: Any = None,
        level: float = 0.9,
        where: Where = None,
        timezone: str | None = None,
        *,
        cluster_by: str | None = None,
        weight_by: str = "words",
        adjust_for: str | None = None,
    ) -> Table:
        """Each topic's change from a baseline to a window, largest rise first.

        By default the window is the last tenth of the corpus, and the baseline as long again just before.
        """
        table = trends.trends(
            self._view.result,
            self.estimators,
            self.names,
            self.estimators.design(where, cluster_by, weight_by, adjust_for),
            window=(start, end),
            baseline=(baseline_start, baseline_end),
            level=level,
            timezone=timezone,
        )
        return hiding.without_hidden(table, self.names)

    def contrasts(
        self,
        by: str,
        groups: Any = None,
        start: Any = None,
        end: Any = None,
        level: float = 0.9,
        where: Where = None,
        timezone: str | None = None,
        *,
        cluster_by: str | None = None,
        weight_by: str = "words",
        adjust_for: str | None = None,
    ) -> Table:
        """Each topic's share in group A less that in group B at the same times, largest difference first.

        `groups` are two values of the column `by`, or one to compare with all the rest; by default, the two
        largest. `meta` names them, and the `cluster_by`: by default, the coarsest column nested in them.
        """
        design = self.estimators.design(where, cluster_by, weight_by, adjust_for)
        window = self._window(start, end, timezone)
        table = contrasts.contrasts(
            self.estimators, self.names, by, groups, design, window=window, level=level
        )
        return hiding.without_hidden(table, self.names)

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
        corpus: Corpus | None = None,
        *,
        event_id: int | None = None,
        q: Query | None = None,
    ) -> Table:
        """The documents of a topic or an event in a period, strongest first; `meta["total"]` counts them all.

        A loaded model holds no text: pass its `corpus` to have texts and all metadata joined, or to keep only
        the documents that hold the words of `q`.
        """
        row, page = None if topic_id is None else self.row_of(topic_id), evidence.paging(offset, limit)
        window, conditions = self._window(start, end, timezone), self.result.documents.conditions(where)
        corpus, ranked = corpus or self.corpus, page if q is None else slice(None)
        if event_id is None:
            positions, total = evidence.select(
                self._view.result, self.estimators.timeline, row, window, conditions, ranked
            )
        elif topic_id is None:
            found = self._events.documents(event_id, window, conditions)
            positions, total = found[ranked], len(found)
        else:
            raise InputError("documents takes a topic_id or an event_id, not both")
        if q is None:
            return self._listed(positions, row, total, corpus)
        found, reading = mentions.holding(self.result, corpus, q, positions)
        table = self._listed(found[page], row, len(found), corpus)
        return Table(table.columns, table.meta | reading)

    def document(self, document_id: str, corpus: Corpus | None = None) -> Row:
        """One document with its mixture."""
        positions = np.array([evidence.position_of(self.result.documents, document_id)])
        return self._listed(positions, None, 1, corpus)[0]

    def document_topics(self, use_time: bool = True, offset: int = 0, limit: int | None = None) -> Table:
        """A row for each document, in the corpus's order, and a column for each topic.

        `use_time=False` leaves the date out of the mixtures, so that regressing them on time is not circular.
        """
        table = evidence.document_topics(
            self._view.result, self.names, use_time, evidence.paging(offset, limit)
        )
        return hiding.in_columns(table, self.names)

    def metadata_columns(self) -> dict[str, list[str]]:
        """The columns that `where` and `group_by` can use, with their values."""
        return {name: list(column.values) for name, column in self.result.documents.columns.items()}

    # New documents and scores

    def infer(self, documents: inference.NewDocuments, level: float = 0.9) -> list[Row]:
        """The topics of new documents, and when each was probably written."""
        fitted = TopicNames(self.result.identity, Edits())
        found = inference.infer(self.result, self.predictor, fitted, documents, level, self.sentence_encoder)
        return [each | {"topics": hiding.mixture(each["topics"], self.names)} for each in found]

    def evaluate(self, documents: inference.NewDocuments, estimator: Estimator = "left-to-right") -> Row:
        """The scores of `evaluation`, on the documents given."""
        return evaluation.evaluate(self.result, self.predictor, documents, estimator)

    def evaluation(self) -> dict[str, Any]:
        """Held-out perplexity and likelihood, coherence, and the fit's trace."""
        return evaluation.evaluation(self.result)

    def plot(self, *arguments: Any, **options: Any) -> Any:
        """Draw curves with matplotlib; see `nptot_core.plotting.plot`."""
        from nptot_core.plotting import plot

        return plot(self, *arguments, **options)

    def save(self, file: model_file.File) -> None:
        """Write one versioned file, to a path or a binary stream. It holds no document's text."""
        model_file.save(self.result, self.edits, preparing.prepare(self._view.fitted), file)

    def warm(self) -> None:
        """Work out now what the first questions would otherwise wait for."""
        self.topics()
        self.events()
        self.trends()
        _ = self.predictor, self.time_range
        self.documents(limit=1)  # reads the ids and the metadata

    # What the answers build on

    def _window(self, start: Any, end: Any, timezone: str | None) -> tuple[float, float] | None:
        return None if start is None and end is None else periods.window(start, end, self.axis, timezone)

    def _listed(self, positions: Integers, row: int | None, total: int, corpus: Corpus | None) -> Table:
        table = evidence.listed(self._view.result, self.names, positions, row, total, corpus or self.corpus)
        return hiding.in_mixtures(table, self.names)

    def _text_reader(self) -> TextReader | None:
        corpus, ids = self.corpus, self.result.documents.ids
        if corpus is None or corpus.texts is None:
            return self._read_texts
        return lambda positions: evidence.from_corpus(corpus, positions, [ids[each] for each in positions])[
            "text"
        ]

    @property
    def _found_events(self) -> Events:
        return self._memo.lasting("found_events", lambda: events_of(self.result))

    @property
    def _events(self) -> EventIndex:
        view = self._view
        topics = view.prepared.event_topics if view.prepared else None
        return view.memo.lasting("events", lambda: EventIndex(view.result, self._found_events, topics))

    @property
    def _topics(self) -> TopicDescriber:
        return TopicDescriber(self._view, self.names, self._text_reader())

    @property
    def estimators(self) -> Estimators:
        return self._view.estimators

    @property
    def wording(self) -> Wording:
        return self._view.wording

    @property
    def predictor(self) -> Predictor:
        curves, meaning = self.result.topic_curves, self.result.meaning
        compass = meaning.compass if meaning else None
        return self._memo.lasting("predictor", lambda: Predictor(self.result.topic_word, curves, compass))


def load(file: model_file.File, encoder: EncoderName | None = None) -> Model:
    """Open what `Model.save` wrote, from a path or a binary stream. `encoder` is as it was for the fit."""
    result, edits, prepared = loading.read(file)
    if prepared:
        preparing.check_order(prepared, result.documents)
    model = Model(result, edits, prepared=prepared)
    model.sentence_encoder = encoder
    return model


def load_lazily(file: IO[bytes], encoder: EncoderName | None = None) -> Model:
    """As `load`, for a sound file that stays open and unchanged. Large parts are read when first used."""
    result, edits, prepared = loading.read_lazily(file)
    model = Model(result, edits, prepared=prepared)
    model.sentence_encoder = encoder
    return model
