"""The rows of one or more uploads as arrays: what is stored, and what a corpus is made of.

A segment numbers its own words and metadata values, so it is built without reading the ones before it.
"""

from dataclasses import dataclass, fields
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nptot_core.arrays import Booleans
from nptot_core.corpus.columns import Column
from nptot_core.corpus.hashing import Hashes
from nptot_core.corpus.tokens import Tokens
from nptot_core.corpus.vectors import Vectors
from nptot_core.errors import Notice
from nptot_core.reading import Layout, ReadOptions, Skipped
from nptot_core.times import TimeAxis, Times


@dataclass(frozen=True, eq=False)
class Memberships:
    """The pool of each row, under `pool_by`."""

    pool_ids: list[str]
    """Empty for a row that stays single. A row that bears its pool's id is a merged pool of format 1."""
    days: Times
    """The period of the row's pool, or its own."""
    lengths: NDArray[np.int64]
    """Characters, or given tokens, which count towards the limit on a document's size."""

    def pool_lengths(self) -> dict[str, int]:
        totals: dict[str, int] = {}
        for pool_id, length in zip(self.pool_ids, self.lengths.tolist(), strict=True):
            if pool_id:
                totals[pool_id] = totals.get(pool_id, 0) + length
        return totals


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Segment:
    ids: list[str]
    times: Times
    words: list[str]
    """Every distinct word, stop words too, commonest first; `tokens` holds positions in this list."""
    tokens: Tokens
    given: Booleans
    """The documents that came as tokens, which no default rule touches."""
    fingerprints: Hashes
    """Equal for documents with the same words in the same order; 0 for a document with none."""
    contents: Hashes
    """Of text, date and metadata as they came, to tell a row sent again from a changed one."""
    parents: Hashes
    """Of the text that a document was cut from, or of a pool's id, or 0. It decides what is held out."""
    columns: dict[str, Column]
    left_out: dict[str, str]
    """The metadata columns that `columns` has no room for, each with the cause."""
    japanese: bool | None
    """Whether texts in kanji were read as Japanese; None if each was judged by itself. Appends follow it."""
    sizes: list[int]
    """The number of documents after each upload."""
    layout: Layout
    options: ReadOptions
    skipped: list[Skipped]
    n_skipped: int
    warnings: list[Notice]
    vectors: Vectors | None = None
    """The users' own sentence vectors, if any: a row for each document, of NaN where it has none."""
    memberships: Memberships | None = None
    """None unless there are rows to be pooled."""
    texts: list[str | None] | None = None
    metadata: list[dict[str, Any]] | None = None

    @property
    def axis(self) -> TimeAxis:
        return self.layout.axis

    @property
    def n_documents(self) -> int:
        return len(self.ids)

    @property
    def n_tokens(self) -> int:
        """Every word read, before a fit removes any."""
        return len(self.tokens.ids)

    @property
    def n_undated(self) -> int:
        return int(np.count_nonzero(~self.times.dated))

    def __len__(self) -> int:
        return self.n_documents


def fields_of(segment: Segment) -> dict[str, Any]:
    return {field.name: getattr(segment, field.name) for field in fields(Segment)}


def commonest_first(words: list[str], tokens: Tokens) -> tuple[list[str], Tokens]:
    """Renumber in place: given tokens are then ready to sample, with the busiest count rows side by side.

    Ties go by first use, so the order does not depend on how the documents were divided among uploads.
    """
    counts = tokens.counts(len(words))
    first_use = np.full(len(words), len(tokens.ids))
    for span, block in tokens.blocks():
        np.minimum.at(first_use, block.ids, np.arange(len(block.ids)) + tokens.offsets[span.start])
    order = np.lexsort((first_use, -counts))[: np.count_nonzero(counts)]
    ranks = np.zeros(len(words), np.int32)
    ranks[order] = np.arange(len(order))
    for _, block in tokens.blocks():
        block.ids[:] = ranks[block.ids]
    return [words[position] for position in order.tolist()], tokens
