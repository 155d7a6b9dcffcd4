"""How often a corpus's documents hold some words, and which documents do."""

from dataclasses import asdict
from typing import Any

import numpy as np
from scipy import sparse

from nptot_core.answers.calendar import Calendar, Range
from nptot_core.answers.curves import curve_rows, groups_of, most_periods
from nptot_core.answers.documents import from_corpus
from nptot_core.answers.selection import in_order
from nptot_core.arrays import Booleans, Integers, running_sum
from nptot_core.corpus import Corpus
from nptot_core.corpus.search import Matches, find
from nptot_core.corpus.split import split
from nptot_core.entries import Query
from nptot_core.errors import InputError, Notice
from nptot_core.estimation.designs import Design, Estimators
from nptot_core.estimation.timeline import Timeline
from nptot_core.memo import Memo
from nptot_core.result.documents import Conditions, FittedDocuments
from nptot_core.result.result import Result
from nptot_core.settings import FitSettings
from nptot_core.table import Table
from nptot_core.times import format_times

_TERMS_NAMED = 10


def estimators_of(corpus: Corpus, memo: Memo) -> Estimators:
    """The corpus's documents, with no series yet. Parts of one text are a cluster, as in a fit."""
    sides = split(corpus, FitSettings(holdout=0))
    documents = FittedDocuments(
        ids=corpus.ids,
        times=corpus.times,
        counts=sparse.csr_array(np.zeros((len(corpus), 1), np.float32)),
        lengths=np.ones(len(corpus), np.int32),
        counted=np.ones(len(corpus), bool),
        held_out=sides.held_out,
        clusters=sides.clusters,
        columns=corpus.columns,
        left_out=corpus.left_out,
    )
    return Estimators(documents, np.ones(1), None, memo)


def mentions(
    corpus: Corpus,
    whole: Estimators,
    query: Query,
    asked: Range,
    design: Design,
    level: float,
    group_by: str | None,
) -> Table:
    matches = find(corpus, query)
    lengths = corpus.tokens.lengths if design.weight_by == "words" else whole.documents.lengths
    # Two series: a document is wholly in the second if it holds a term, and wholly in the first if not.
    parts = (
        lengths.astype(np.float32),
        matches.held.astype(np.int32),
        np.arange(len(corpus) + 1, dtype=np.int32),
    )
    estimators = whole.of_series(sparse.csr_array(parts, (len(corpus), 2)), lengths)
    groups = groups_of(whole.documents, whole.clustered(design, group_by), group_by)
    calendar = Calendar(estimators.timeline, corpus.axis, asked, most_periods(2, 1, len(groups)))
    table = curve_rows(estimators, corpus.axis, calendar, groups, {}, np.array([1]), np.arange(0), level)

    counts = [_count(estimators.timeline_of(group.conditions), calendar, matches.held) for _, group in groups]
    columns = list(table.columns.items())
    columns.insert(list(table.columns).index("n_documents"), ("n_mentions", np.column_stack(counts).ravel()))
    return Table(dict(columns), table.meta | _described(matches))


def _count(timeline: Timeline, calendar: Calendar, held: Booleans) -> Integers:
    runs, before = timeline.runs(calendar.periods()), running_sum(held[timeline.order].astype(float))
    counts = np.bincount(runs.period, runs.fraction * (before[runs.high] - before[runs.low]), len(calendar))
    return np.rint(counts).astype(np.int64)


def search(
    corpus: Corpus,
    whole: Estimators,
    query: Query | None,
    window: tuple[float, float] | None,
    conditions: Conditions,
    page: slice,
) -> Table:
    """With no query, every document of the window and the conditions."""
    chosen, meta = whole.documents.matching(conditions), {}
    if query is not None:
        matches = find(corpus, query)
        chosen, meta = chosen & matches.held, _described(matches)
    found = in_order(whole.timeline, window, chosen)
    positions = found[page]
    metadata = {name: whole.documents.metadata(name, positions) for name in corpus.columns}
    columns: dict[str, Any] = {
        "id": [corpus.ids[position] for position in positions.tolist()],
        "position": positions,
        "time": format_times(corpus.times.start[positions], corpus.axis),
        "time_end": format_times(corpus.times.end[positions], corpus.axis),
        "text": [None] * len(positions),
        "metadata": [
            {name: values[place] for name, values in metadata.items() if values[place] is not None}
            for place in range(len(positions))
        ],
    }
    return Table(
        columns | from_corpus(corpus, positions.tolist(), columns["id"]), {"total": len(found)} | meta
    )


def holding(
    result: Result, corpus: Corpus | None, query: Query, positions: Integers
) -> tuple[Integers, dict[str, Any]]:
    """Those of a model's documents that hold a term, and how the query was read."""
    if corpus is None:
        raise InputError("q searches the corpus, which a saved model does not hold: pass it as corpus=")
    ids = result.documents.ids
    from_corpus(corpus, [0, len(ids) - 1], [ids[0], ids[-1]])  # refuses another corpus
    matches = find(corpus, query, result.corpus_version)
    return positions[matches.held[positions]], _described(matches)


def _described(matches: Matches) -> dict[str, Any]:
    """How the query was read, so that a misspelt term does not pass for a subject that nobody raised."""
    terms = [{"term": term, "n_documents": count} for term, count in matches.terms.items()]
    warnings = []
    if unmatched := [term for term, count in matches.terms.items() if not count]:
        named = ", ".join(f"'{term}'" for term in unmatched[:_TERMS_NAMED])
        more = f" and {len(unmatched) - _TERMS_NAMED} more" if unmatched[_TERMS_NAMED:] else ""
        detail = (
            f"No document holds {named}{more}. Words with spaces between them are a phrase: put commas "
            "between alternatives, and end a word in * for any ending."
        )
        warnings.append(asdict(Notice("unmatched_words", detail)))
    return {"terms": terms, "warnings": warnings}
