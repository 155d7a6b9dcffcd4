"""All that a fit leaves, as one value that is the same whether it was just fitted or loaded."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy import sparse

from nptot_core.arrays import Booleans, Floats, Integers
from nptot_core.corpus import Encoder
from nptot_core.errors import Notice
from nptot_core.memo import Deferred, deferrable
from nptot_core.result.background import is_background, lift_and_spread, topic_substance
from nptot_core.result.chains import Chain, SparseTopics
from nptot_core.result.dating import Dating
from nptot_core.result.documents import FittedDocuments
from nptot_core.result.events import Events
from nptot_core.result.identity import Identity
from nptot_core.result.meaning import Meaning
from nptot_core.result.scores import Scores
from nptot_core.result.usage import WordUsage
from nptot_core.sampler.posterior import TopicCurves
from nptot_core.settings import FitSettings
from nptot_core.threads import side_by_side, usable_cores
from nptot_core.times import TimeAxis
from nptot_core.version import __version__

_TOP_WORDS = 15


@deferrable("usage", "counts_without_time")
@dataclass(frozen=True, eq=False)
class WordSummaries:
    """What answers need of the documents' words. No text can be put together from these."""

    usage: WordUsage
    counts_without_time: sparse.csr_array  # (D, K) as `FittedDocuments.counts`, with the dates left out


@deferrable("encoder", "topic_word", "word_dates", "word_substance", "meaning", "chains")
@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Result:
    """Arrays have a row for each topic, in the order of `identity.themes`. Never write to them."""

    settings: FitSettings
    encoder: Encoder
    axis: TimeAxis
    topic_word: Floats  # (K, V), rows sum to 1
    topic_sizes: Floats  # (K,) tokens in each topic, over all counted documents
    topic_curves: TopicCurves
    documents: FittedDocuments
    # They take another pass over the corpus, which a fit leaves until they are asked for or saved.
    summaries: Deferred[WordSummaries]
    identity: Identity
    coherence: Floats  # (K,), NaN where undefined
    scores: Scores
    dating: Dating | None
    word_dates: Floats | None  # (V, dating.BINS) when each word was used
    sweeps: int
    converged: bool
    trace: list[dict[str, float]]
    hyperparameters: dict[str, float]
    warnings: list[Notice]
    removed: list[dict[str, Any]]
    removed_totals: dict[str, Any]
    corpus_version: int
    word_substance: Floats | None = None  # (V,) how readily texts repeat each word, if that can be told
    meaning: Meaning | None = None  # None with words alone
    events: Deferred[Events] | None = None  # None in a model of the first release
    chains: tuple[Chain, ...] = ()  # those after the first, which all the rest is of
    software_version: str = __version__

    @property
    def top_words(self) -> Integers:
        """(K, a few): each topic's likeliest words, likeliest first."""
        index = self.encoder.index
        return np.array(
            [[index[word] for word in theme.words[:_TOP_WORDS]] for theme in self.identity.themes]
        )

    @cached_property
    def background(self) -> Booleans:
        """(K,): the topics of manner or of an era's common words."""
        tops = self.top_words
        substance = topic_substance(self.topic_word, tops, self.word_substance)
        return (
            is_background(*lift_and_spread(self.topic_word, tops, self.documents), substance)
            & ~self.identity.is_seeded
        )

    def complete(self) -> None:
        """Do what a fit has put off. Side by side, since naming events keeps only one core busy."""
        side_by_side(self.settings.threads or usable_cores(), *filter(None, [self.events, self.summaries]))

    def topic_weights(self, use_time: bool = True, rows: Integers | slice | None = None) -> sparse.csr_array:
        """(rows, K) in proportion to each document's mixture. A row is empty if nothing is known of it."""
        parts = [self.documents.counts if use_time else self.summaries().counts_without_time]
        if self.meaning is not None and self.meaning.wordless.nnz:
            parts.append(self.meaning.wordless)
        first, *others = parts if rows is None else [part[rows] for part in parts]
        return sparse.csr_array(first + others[0]) if others else first

    def as_chain(self) -> Chain:
        return Chain(
            counts=self.documents.counts,
            topics=SparseTopics.of(self.topic_word),
            topic_sizes=self.topic_sizes,
            topic_curves=self.topic_curves,
            identity=self.identity,
            hyperparameters=self.hyperparameters,
            directions=self.meaning.directions if self.meaning else None,
        )

    def with_topics_of(self, chain: Chain) -> Self:
        """That chain as a result of its own, to update or reduce. What a chain lacks is left empty."""
        counts, meaning = chain.counts, self.meaning
        empty = sparse.csr_array((counts.data[:0], counts.indices[:0], 0 * counts.indptr), counts.shape)
        if meaning is not None and chain.directions is not None:
            meaning = replace(meaning, directions=chain.directions, wordless=empty)
        return replace(
            self,
            settings=self.settings.model_copy(update={"chains": 1}),
            topic_word=chain.topics.dense(),
            topic_sizes=chain.topic_sizes,
            topic_curves=chain.topic_curves,
            documents=replace(self.documents, counts=chain.counts),
            summaries=Deferred(lambda: replace(self.summaries(), counts_without_time=empty)),
            identity=chain.identity,
            coherence=np.full(len(chain.topic_sizes), np.nan),
            hyperparameters=chain.hyperparameters,
            meaning=meaning,
            chains=(),
        )
