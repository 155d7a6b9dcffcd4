"""Builds a segment from a stream of rows."""

from array import array
from collections import Counter
from collections.abc import Iterable
from typing import Any

import numpy as np

from nptot_core.corpus.columns import ColumnsBuilder, spell
from nptot_core.corpus.earlier import Earlier, MergedPool
from nptot_core.corpus.hashing import hash_documents, hash_text, text_of
from nptot_core.corpus.japanese import japanese_by_option
from nptot_core.corpus.languages import named_languages
from nptot_core.corpus.lexicon import Lexicon
from nptot_core.corpus.pools import Pool, pool_of, stem_of
from nptot_core.corpus.segment import Memberships, Segment, commonest_first
from nptot_core.corpus.vectors import VectorsBuilder
from nptot_core.errors import InputError, Notice
from nptot_core.reading import Document, Layout, Limits, ReadOptions, Skipped
from nptot_core.reading.source import too_long
from nptot_core.times import Times

UNCHANGED = "unchanged"
CONFLICT = "conflicting_id"
_LISTED_ROWS = 1000


class SegmentBuilder:
    """Holds token arrays and a few numbers a row. Without `keep_texts`, only the first skipped rows.

    `earlier` is None for a corpus's first upload, and `options` are always those of the first.
    """

    def __init__(
        self,
        layout: Layout,
        options: ReadOptions,
        earlier: Earlier | None = None,
        limits: Limits | None = None,
        keep_texts: bool = False,
    ) -> None:
        self._japanese = (
            earlier.japanese if earlier else japanese_by_option(named_languages(options.language))
        )
        self._layout, self._options, self._earlier, self._keep_texts = layout, options, earlier, keep_texts
        self._lexicon = Lexicon(limits=limits, japanese=self._japanese)
        self._columns = ColumnsBuilder()
        self._vectors = VectorsBuilder(earlier.n_dimensions if earlier else None)
        self._pools = _MembershipsBuilder(layout, earlier, limits or Limits()) if layout.pool_by else None
        self._ids: list[str] = []
        self._starts, self._ends = array("d"), array("d")
        self._parents, self._contents, self._given = array("Q"), array("Q"), array("B")
        self._texts: list[str | None] = []
        self._metadata: list[dict[str, Any]] = []
        self._skipped: list[Skipped] = []
        self._n_skipped = 0
        self._changed_parent: str | None = None

    def add(self, row: Document | Skipped) -> Pool | Skipped | None:
        """The pool that the row joined, or None if it became a document, or else why it did neither.

        A row that was skipped with the code UNCHANGED needs no reporting.
        """
        if isinstance(row, Skipped):
            return self._skip(row)
        body = row.tokens if row.tokens is not None else row.text or ""
        values = [(name, value) for name, raw in row.metadata.items() if (value := spell(raw))]
        content = _hash_content(body, row, values)
        if self._earlier and (refusal := self._compare(row, content, self._earlier)):
            return refusal
        pool = self._pools.add(row) if self._pools else None
        if isinstance(pool, Skipped):
            return pool

        self._lexicon.add(body)
        for name, value in values:
            self._columns.add(len(self._ids), name, value)
        if row.vector is not None:
            self._vectors.add(len(self._ids), row.vector, row.row)
        self._ids.append(row.id)
        self._starts.append(row.start)
        self._ends.append(row.end)
        self._parents.append(0 if row.parent is None else hash_text(row.parent))
        self._contents.append(content)
        self._given.append(row.tokens is not None)
        if self._keep_texts:
            self._texts.append(row.text)
            self._metadata.append(row.metadata)
        return pool

    def _compare(self, row: Document, content: int, earlier: Earlier) -> Skipped | None:
        stored = earlier.content_of(row.id)
        if stored == content or (row.alias and earlier.content_of(row.alias) == content):
            return _unchanged(row)
        if stored is not None:
            self._changed_parent = row.parent
        elif row.parent is None or row.parent != self._changed_parent:
            return None
        # New parts of a changed text are refused too, or the corpus would hold a mixture of two texts.
        reason = (
            f"the corpus already has the id '{(row.parent or row.id)[:100]}', with another text, date or "
            "metadata, and keeps that one: give this row a new id to add it"
        )
        return self._skip(Skipped(row.row, reason, CONFLICT, row.id))

    def _skip(self, row: Skipped) -> Skipped:
        self._n_skipped += 1
        if self._keep_texts or len(self._skipped) < _LISTED_ROWS:
            self._skipped.append(row)
        return row

    def finish(self, layout: Layout | None = None, warnings: Iterable[Notice] = ()) -> Segment:
        """Pass the reading's layout and warnings, which are complete only once it has been read.

        The segment of an append may be empty.
        """
        words, tokens = commonest_first(*self._lexicon.finish())
        given = np.frombuffer(self._given, np.bool_)
        if self._earlier is None and not self._ids:
            raise InputError(self._why_empty())
        has_words = len(tokens.ids) if given.any() else any(not word.isdecimal() for word in words)
        if self._earlier is None and not has_words:
            raise InputError(
                "The corpus has no usable words: its texts hold only numbers, links or punctuation, or "
                "nothing. Check the text column, or name it with text_column."
            )
        return Segment(
            ids=self._ids,
            times=Times(np.frombuffer(self._starts), np.frombuffer(self._ends)),
            words=words,
            tokens=tokens,
            given=given,
            fingerprints=hash_documents(tokens, words) if self._ids else np.zeros(0, np.uint64),
            contents=np.frombuffer(self._contents, np.uint64),
            parents=np.frombuffer(self._parents, np.uint64),
            columns=self._columns.finish(len(self._ids)),
            left_out=self._columns.left_out,
            japanese=self._japanese,
            sizes=[len(self._ids)] if self._ids else [],
            layout=layout or self._layout,
            options=self._options,
            skipped=self._skipped,
            n_skipped=self._n_skipped,
            warnings=list(dict.fromkeys(warnings)),
            vectors=self._vectors.finish(len(self._ids)),
            memberships=self._pools.finish() if self._pools else None,
            texts=self._texts if self._keep_texts else None,
            metadata=self._metadata if self._keep_texts else None,
        )

    def _why_empty(self) -> str:
        if not self._skipped:
            return "There are no documents: give at least one text."
        first = self._skipped[0]
        count = "its one row was" if self._n_skipped == 1 else f"all {self._n_skipped:,} rows were"
        return f"The input gave no documents: {count} skipped. Row {first.row}: {first.reason}"


class _MembershipsBuilder:
    def __init__(self, layout: Layout, earlier: Earlier | None, limits: Limits) -> None:
        self._layout, self._earlier, self._limits = layout, earlier, limits
        self._pool_ids: list[str] = []
        self._starts, self._ends, self._lengths = array("d"), array("d"), array("q")
        self._totals: dict[str, int] = {}
        self._merged: dict[Pool, list[MergedPool]] = {}
        self._copies: Counter[tuple[str, int]] = Counter()

    def add(self, row: Document) -> Pool | Skipped | None:
        """Skipped if a merged pool already holds the row."""
        pool, length = pool_of(row, self._layout), len(row.text or row.tokens or ())
        if pool and (merged := self._merged_pools(pool)):
            pool = merged[0].pool
            copy = (pool.id, hash_text(text_of(row.text or row.tokens or "")))
            self._copies[copy] += 1
            if self._copies[copy] <= sum(each.n_copies(row) for each in merged):
                return _unchanged(row)
        if pool:
            if pool.id not in self._totals:
                self._totals[pool.id] = self._earlier.length_of(pool.id) if self._earlier else 0
            self._totals[pool.id] += length
            if self._totals[pool.id] > self._limits.max_document_bytes:
                raise too_long(self._limits, f"the pool of row {row.row}")
        self._pool_ids.append(pool.id if pool else "")
        self._starts.append((pool or row).start)
        self._ends.append((pool or row).end)
        self._lengths.append(length)
        return pool

    def _merged_pools(self, pool: Pool) -> list[MergedPool]:
        if self._earlier is None:
            return []
        if pool not in self._merged:
            alike = self._earlier.merged_pools(stem_of(pool.id))
            self._merged[pool] = [each for each in alike if each.pool[1:] == pool[1:]]
        return self._merged[pool]

    def finish(self) -> Memberships | None:
        if not self._totals:
            return None
        days = Times(np.frombuffer(self._starts), np.frombuffer(self._ends))
        return Memberships(self._pool_ids, days, np.frombuffer(self._lengths, np.int64))


def _unchanged(row: Document) -> Skipped:
    return Skipped(row.row, "the corpus already has this document", UNCHANGED, row.id)


def _hash_content(body: str | list[str], row: Document, values: list[tuple[str, str]]) -> int:
    # Only the start of the date: one file's midnight is another's whole day.
    return hash_text("\1".join([text_of(body), repr(float(row.start)), *map("\0".join, sorted(values))]))
