"""What a fit sees of a corpus."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nptot_core.arrays import Booleans
from nptot_core.corpus.columns import Column, find_column
from nptot_core.corpus.corpus import Corpus
from nptot_core.corpus.encoder import Encoder
from nptot_core.corpus.learning import learn_rules
from nptot_core.corpus.rules import Rewriter, Rules, phrase_term
from nptot_core.corpus.split import split
from nptot_core.corpus.tokens import Tokens, distinct, offsets_of
from nptot_core.corpus.vectors import Vectors
from nptot_core.corpus.vocabulary import Report, TermCounts, choose_terms
from nptot_core.corpus.wishes import word_warnings
from nptot_core.errors import InputError, Notice
from nptot_core.settings import FitSettings, VocabularySettings
from nptot_core.times import TimeAxis, Times

_MANY_EMPTY = 0.1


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
    if previous is None and training.all() and corpus.given.all() and _asks_nothing(settings.vocabulary):
        words, offsets, vocabulary, rules = corpus.tokens.ids, corpus.tokens.offsets, corpus.words[:], Rules()
    else:
        words, offsets, vocabulary, rules = _choose_words(
            corpus, settings.vocabulary, training, previous, report
        )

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
        warnings=sides.warnings + _emptied(offsets) + word_warnings(settings.vocabulary, corpus, rules),
        left_out=corpus.left_out | {name: "varied" for name in corpus.columns if name not in columns},
        vectors=corpus.vectors,
    )


def _asks_nothing(settings: VocabularySettings) -> bool:
    named = settings.stop_words or settings.keep_words or settings.phrases or settings.remove_phrases
    return not (named or settings.drop_top or settings.max_words or (settings.min_documents or 1) > 1)


def _choose_words(
    corpus: Corpus, settings: VocabularySettings, training: Booleans, previous: Encoder | None, report: Report
) -> tuple[NDArray[np.int32], NDArray[np.int64], list[str], Rules]:
    old = previous.vocabulary if previous else []
    rules, wishes = learn_rules(corpus, settings, training, previous)
    rewriter = Rewriter(rules, [*corpus.words, *old])
    words, offsets, tally = _rewrite(corpus, rewriter, rules, training, report)

    # The settings name words in lower case, but an acronym is a term in capitals.
    stopped = rewriter.mask(
        [*wishes.stopped, *(word.upper() for word in wishes.stopped if word in rules.stop_words.acronyms)]
    )
    new = choose_terms(
        tally,
        settings,
        stopped,
        rewriter.mask([*wishes.kept, *map(phrase_term, wishes.phrases)]),
        rewriter.mask(old),
        report,
    )
    vocabulary = old + [rewriter.terms[term] for term in new]
    if not vocabulary:
        raise InputError(_why_no_words(report))
    ids = np.full(len(rewriter.terms), -1, np.int32)
    ids[[rewriter.index[word] for word in old] + new] = np.arange(len(vocabulary))

    # In place, since at this point a second array of every token would set the peak of memory.
    end, lengths = 0, []
    for _, block in Tokens(words, np.zeros(len(words), np.uint8), offsets).blocks():
        renamed = ids[block.ids]
        known = block.renamed(renamed).only(renamed >= 0, seamless=True)
        words[end : end + len(known.ids)] = known.ids
        end += len(known.ids)
        lengths.append(known.lengths)
    words.resize(end, refcheck=False)
    return words, offsets_of(np.concatenate(lengths)), vocabulary, rules


def _rewrite(
    corpus: Corpus, rewriter: Rewriter, rules: Rules, training: Booleans, report: Report
) -> tuple[NDArray[np.int32], NDArray[np.int64], TermCounts]:
    """Every document as terms, less its stop words, and how the training documents use each term."""
    size, n_cuts = len(rewriter.terms), len(rules.cuts)
    # A term counts in the second half of these where it was a stop word.
    counts, spread = np.zeros(2 * size, np.int64), np.zeros(2 * size, np.int64)
    cut_counts, cut_spread = np.zeros(n_cuts, np.int64), np.zeros(n_cuts, np.int64)
    given = np.zeros(size, bool)
    words, end, lengths = np.empty(corpus.n_tokens, np.int32), 0, []
    for span, block in corpus.tokens.blocks():
        rewritten = rewriter.rewrite(block, corpus.given[span])
        tokens = rewritten.tokens
        trained = tokens.spread(training[span])
        marked = tokens.renamed(tokens.ids + rewritten.stopped * np.int32(size))
        counts += np.bincount(marked.ids[trained], minlength=2 * size)
        spread += np.bincount(marked.pairs(trained)[1], minlength=2 * size)
        if corpus.given[span].any():
            given[tokens.ids[trained & tokens.spread(corpus.given[span])]] = True
        numbers = rewritten.numbers
        if len(numbers.ids):
            trained = numbers.spread(training[span])
            counts += np.bincount(numbers.ids[trained], minlength=2 * size)
            spread += np.bincount(numbers.pairs(trained)[1], minlength=2 * size)
        cuts = (rewritten.cuts << 32 | rewritten.cut_documents)[training[span][rewritten.cut_documents]]
        cut_counts += np.bincount(cuts >> 32, minlength=n_cuts)
        cut_spread += np.bincount(distinct(cuts) >> 32, minlength=n_cuts)

        content = tokens.only(~rewritten.stopped, seamless=True)
        words[end : end + len(content.ids)] = content.ids
        end += len(content.ids)
        lengths.append(content.lengths)

    for reason in dict.fromkeys(cut.reason for cut in rules.cuts):
        chosen = np.array([cut.reason == reason for cut in rules.cuts])
        report.add(reason, [phrase_term(cut.words) for cut in rules.cuts], chosen, cut_counts, cut_spread)
    report.add("stop_word", rewriter.terms, np.ones(size, bool), counts[size:], spread[size:])
    words.resize(end, refcheck=False)
    tally = TermCounts(rewriter.terms, counts[:size], spread[:size], given, int(np.count_nonzero(training)))
    return words, offsets_of(np.concatenate(lengths)), tally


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
