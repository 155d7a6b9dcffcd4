"""What a fit sees of a corpus."""

from dataclasses import dataclass, field
from functools import reduce
from operator import add
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nptot_core.arrays import Booleans
from nptot_core.corpus.columns import Column, find_column
from nptot_core.corpus.corpus import Corpus
from nptot_core.corpus.encoder import Encoder
from nptot_core.corpus.learning import learn_rules
from nptot_core.corpus.rules import Rewriter, Rules, Uses, phrase_term
from nptot_core.corpus.seeds import Seed, Spellings, find_seeds
from nptot_core.corpus.split import split
from nptot_core.corpus.vectors import Vectors
from nptot_core.corpus.vocabulary import Report, TermCounts, choose_terms
from nptot_core.corpus.wishes import word_warnings
from nptot_core.errors import InputError, Notice
from nptot_core.settings import FitSettings, VocabularySettings
from nptot_core.threads import in_any_order, usable_cores
from nptot_core.times import TimeAxis, Times

_MANY_EMPTY = 0.1
# A thread has counts of its own for every term. With this many tokens to each, those take no more room.
_TOKENS_A_TERM = 25


@dataclass(frozen=True, eq=False)
class TrainingSet:
    """All the corpus's documents, in its order. The arrays may be the corpus's own: never write to them."""

    words: NDArray[np.int32]
    offsets: NDArray[np.int64]
    vocabulary: list[str]
    times: Times
    axis: TimeAxis
    ids: list[str]
    held_out: Booleans
    counted: Booleans
    """False for the copies that `duplicates="drop"` leaves out."""
    clusters: NDArray[np.int32]
    columns: dict[str, Column]
    encoder: Encoder
    removed: list[dict[str, Any]]
    """The commonest words and runs of each reason: `word`, `reason`, `count`, `n_documents`."""
    removed_totals: dict[str, dict[str, int]]
    """For each reason, `n_words` and their `count`."""
    corpus_version: int
    warnings: list[Notice]
    left_out: dict[str, str] = field(default_factory=dict)
    """The metadata columns that are not in `columns`, each with the cause."""
    vectors: Vectors | None = None
    """The users' own, as in the corpus."""
    seeds: list[Seed] = field(default_factory=list)


def select(corpus: Corpus, settings: FitSettings, previous: Encoder | None = None) -> TrainingSet:
    """Apply a fit's settings to a corpus. Held-out documents have no say in the vocabulary.

    With `previous`, the encoder of a fit of an earlier version, its words keep their ids and new ones follow.
    """
    if settings.source_column is not None:
        find_column(corpus.columns, settings.source_column, "source_column", corpus.left_out)
    n_trained = previous.n_trained if previous else 0
    sides = split(corpus, settings, n_trained)
    training = sides.counted & ~sides.held_out
    if not sides.held_out.any():
        n_trained = corpus.n_documents

    report = Report()
    spellings: Spellings = {}
    as_given = corpus.given.all() and _asks_nothing(settings.vocabulary) and not settings.seeds
    if previous is None and training.all() and as_given:
        words, offsets, vocabulary, rules = corpus.tokens.ids, corpus.tokens.offsets, corpus.words[:], Rules()
    else:
        words, offsets, vocabulary, rules, spellings = _choose_words(
            corpus, settings, training, previous, report, settings.threads or usable_cores()
        )
    seeds, warnings = find_seeds(settings.seeds, spellings, vocabulary, rules)
    warnings += word_warnings(settings.vocabulary, corpus, rules)

    columns = {
        name: column
        for name, column in corpus.columns.items()
        if name in (settings.cluster_by, settings.source_column) or column.is_categorical()
    }
    return TrainingSet(
        words=words,
        offsets=offsets,
        vocabulary=vocabulary,
        times=corpus.times,
        axis=corpus.axis,
        ids=corpus.ids,
        held_out=sides.held_out,
        counted=sides.counted,
        clusters=sides.clusters,
        columns=columns,
        encoder=Encoder(vocabulary, rules, corpus.n_documents, n_trained),
        removed=report.entries,
        removed_totals=report.totals,
        corpus_version=corpus.version,
        warnings=sides.warnings + _emptied(offsets) + warnings,
        left_out=corpus.left_out | {name: "varied" for name in corpus.columns if name not in columns},
        vectors=corpus.vectors,
        seeds=seeds,
    )


def _asks_nothing(settings: VocabularySettings) -> bool:
    named = settings.stop_words or settings.keep_words or settings.phrases or settings.remove_phrases
    return not (named or settings.drop_top or settings.max_words or (settings.min_documents or 1) > 1)


def _choose_words(
    corpus: Corpus,
    settings: FitSettings,
    training: Booleans,
    previous: Encoder | None,
    report: Report,
    threads: int,
) -> tuple[NDArray[np.int32], NDArray[np.int64], list[str], Rules, Spellings]:
    old = previous.vocabulary if previous else []
    rules, wishes = learn_rules(corpus, settings, training, previous, threads)
    rewriter = Rewriter(rules, [*corpus.words, *old])
    content = _Content(corpus, rewriter, training, threads)
    tally = _tally(content.uses, rewriter, rules, training, report)

    # The settings name words in lower case, but an acronym is a term in capitals.
    stopped = rewriter.mask(
        [*wishes.stopped, *(word.upper() for word in wishes.stopped if word in rules.stop_words.acronyms)]
    )
    new = choose_terms(
        tally,
        settings.vocabulary,
        stopped,
        rewriter.mask(wishes.spared),
        rewriter.mask(old),
        report,
    )
    vocabulary = old + [rewriter.terms[term] for term in new]
    if not vocabulary:
        raise InputError(_why_no_words(report))
    ids = np.full(len(rewriter.terms), -1, np.int32)
    ids[[rewriter.index[word] for word in old] + new] = np.arange(len(vocabulary))

    return *content.renumbered(ids), vocabulary, rules, wishes.seeds


class _Content:
    """Every document as terms, less its stop words. Each thread writes its part where that part began."""

    def __init__(self, corpus: Corpus, rewriter: Rewriter, training: Booleans, threads: int) -> None:
        self._words, self._offsets = np.empty(corpus.n_tokens, np.int32), np.zeros(len(corpus) + 1, np.int64)
        blocks = list(
            corpus.tokens.blocks(max(corpus.n_tokens // threads + 1, _TOKENS_A_TERM * len(rewriter.terms)))
        )
        self._parts = [(span, int(corpus.tokens.offsets[span.start])) for span, _ in blocks]

        def write(part: int) -> Uses:
            (span, first), block = self._parts[part], blocks[part][1]
            return rewriter.write_content(
                block, corpus.given[span], training[span], self._words[first:], self._offsets[1:][span]
            )

        self.uses = reduce(add, in_any_order(threads, len(blocks), write))

    def renumbered(self, numbers: NDArray[np.int32]) -> tuple[NDArray[np.int32], NDArray[np.int64]]:
        """In place, since at this point a second array of every token would set the peak of memory."""
        from nptot_core.corpus.scans import renumber

        for span, first in self._parts:
            renumber(self._words, first, self._offsets[1:][span], numbers, self._offsets[span.start])
        self._words.resize(self._offsets[-1], refcheck=False)
        return self._words, self._offsets


def _tally(uses: Uses, rewriter: Rewriter, rules: Rules, training: Booleans, report: Report) -> TermCounts:
    """How the training documents use each term. Their cuts and stop words go into the report."""
    size = len(rewriter.terms)
    terms, stop_words, cuts = uses[:size], uses[size : 2 * size], uses[2 * size :]
    for reason in dict.fromkeys(cut.reason for cut in rules.cuts):
        chosen = np.array([cut.reason == reason for cut in rules.cuts])
        report.add(reason, [phrase_term(cut.words) for cut in rules.cuts], chosen, cuts.counts, cuts.spread)
    report.add("stop_word", rewriter.terms, np.ones(size, bool), stop_words.counts, stop_words.spread)
    return TermCounts(
        rewriter.terms, terms.counts, terms.spread, terms.given, int(np.count_nonzero(training))
    )


def _why_no_words(report: Report) -> str:
    causes = ", ".join(f"{total['n_words']:,} as {reason}" for reason, total in report.totals.items())
    return (
        f"No usable words are left to fit: every word was removed ({causes}). Check the text column, "
        "loosen the vocabulary settings, or name words in vocabulary.keep_words."
    )


def _emptied(offsets: NDArray[np.int64]) -> list[Notice]:
    n_empty, n_documents = np.count_nonzero(offsets[1:] == offsets[:-1]), len(offsets) - 1
    if n_empty <= _MANY_EMPTY * n_documents:
        return []
    detail = (
        f"{n_empty:,} of {n_documents:,} documents have no word in the vocabulary, and so no topics. "
        "The model's vocabulary lists what was removed, and why."
    )
    return [Notice("empty_documents", detail)]
