"""Who published the documents, and how many independent voices tell a story."""

import re
from collections.abc import Mapping

import numpy as np
from scipy import sparse

from nptot_core.arrays import Floats, Integers
from nptot_core.corpus.columns import Column, find_column
from nptot_core.corpus.tokens import grouped
from nptot_core.result.documents import BLANK, FittedDocuments
from nptot_core.result.events import MOST_SOURCES, Source, rows_of
from nptot_core.times import Times

# Best first: an outlet is a better witness than one of its authors.
_NAMES = (
    "source|outlet|publisher|publication|newspaper|quelle|fuente|fonte|источник|来源|site|website|domain|feed|"
    "channel|account|handle|screenname|username|user|author|journal|subreddit"
)
# As in source_name, news_outlet and user.screen_name
_NAMED = re.compile(rf"(?:news|media|user|author)?({_NAMES})(?:name|id|title)?")
# What a story keeps of its evidence if one source alone tells it.
_LONE_VOICE = 0.03
_VARIED_ENOUGH = 0.6
# A source is silent once this many documents are overdue, and its pause is this many times its longest.
_OVERDUE, _LONGER_PAUSE = 10, 2


def source_column(columns: Mapping[str, Column], named: str | None) -> str | None:
    """The column that was named, or else the one whose name best says that it holds publishers."""
    if named is not None:
        find_column(dict(columns), named, "source_column")
        return named
    matches = {name: _NAMED.fullmatch(re.sub(r"[\W_]", "", name.casefold())) for name in columns}
    found = [
        (_NAMES.split("|").index(match[1]), name)
        for name, match in matches.items()
        if match and len(columns[name].values) > 1
    ]
    return min(found)[1] if found else None


def source_codes(fitted: FittedDocuments, named: str | None) -> Integers:
    """Each document's source, or -1."""
    name = source_column(fitted.columns, named)
    return np.full(len(fitted), BLANK, np.int32) if name is None else fitted.columns[name].codes


def count_sources(story: Integers, sources: Integers, n_stories: int) -> tuple[Integers, Floats]:
    """From members' stories, ascending, and sources: each story's sources, and its largest one's share."""
    offsets, width = story.searchsorted(np.arange(n_stories + 1)), sources.max(initial=0) + 2
    parts = np.ones(len(story), np.float32), sources + 1, offsets.astype(np.int32)
    told = sparse.csr_array(parts, (n_stories, width))
    # The product adds up a source's members without sorting them, and drops those of no known source.
    counts = told @ sparse.eye_array(width, k=-1, dtype=np.float32, format="csr")
    n_sources, largest = np.diff(counts.indptr), np.zeros(n_stories)
    np.maximum.at(largest, rows_of(counts), counts.data.astype(float))
    return n_sources, largest / np.maximum(np.diff(offsets), 1)


def breadth(members: sparse.csr_array, sources: Integers) -> Floats:
    """The part of its evidence that each story keeps, by how much comes from outside its largest source.

    `members` has a column for each of `sources`. In a corpus that is nearly all one source, that is no fault.
    """
    n_stories = members.shape[0]
    others = 1 - count_sources(rows_of(members), sources[members.indices], n_stories)[1]
    usual = 1 - count_sources(np.zeros_like(sources), sources, 1)[1][0]
    varied = np.minimum(others / (usual * _VARIED_ENOUGH), 1) if usual > 0.1 else np.ones(n_stories)
    kept: Floats = _LONE_VOICE + (1 - _LONE_VOICE) * varied
    return kept


def describe_sources(column: Column, times: Times) -> dict[str, Source]:
    """The largest sources. Pauses are counted in the corpus's documents, so a weekend silences none."""
    dated = np.flatnonzero(times.dated & (column.codes >= 0))
    dated = dated[np.argsort(times.start[dated], kind="stable")]
    moments = times.start[dated]
    # How many documents came before each, and how many up to and with it.
    ties = np.cumsum(np.diff(moments, prepend=moments[:1]) != 0)
    n_tied = np.bincount(ties)
    all_through = np.cumsum(n_tied)[ties]
    all_before = all_through - n_tied[ties]
    ranks = np.argsort(column.codes[dated], kind="stable")
    bounds = np.searchsorted(column.codes[dated][ranks], np.arange(len(column.values) + 1))
    _, first_positions, sizes = grouped(column.codes.astype(np.int64))
    codes = column.codes[first_positions]
    places = np.flatnonzero(codes >= 0)
    described = {}
    for place in places[np.argsort(-sizes[places], kind="stable")[:MOST_SOURCES]].tolist():
        held = ranks[bounds[codes[place]] : bounds[codes[place] + 1]]
        own, before, through = moments[held], all_before[held], all_through[held]
        silent = False
        if len(own) > 1:
            pause, usual_part = len(moments) - through[-1], len(own) / (through[-1] - before[0])
            silent = (
                pause * usual_part >= _OVERDUE and pause > _LONGER_PAUSE * (before[1:] - through[:-1]).max()
            )
        described[column.values[codes[place]]] = Source(
            n_documents=sizes[place],
            first_position=first_positions[place],
            first=own[0] if len(own) else None,
            last=own[-1] if len(own) else None,
            silent=silent,
        )
    return described
