"""Builds a corpus from a stream of documents, or extends one."""

from array import array
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from nptot_core.corpus.columns import ColumnsBuilder, spell
from nptot_core.corpus.corpus import Corpus
from nptot_core.corpus.hashing import hash_documents, hash_text, text_of
from nptot_core.corpus.languages import detect_languages, named_languages
from nptot_core.corpus.lexicon import Lexicon
from nptot_core.corpus.tokens import Tokens
from nptot_core.errors import InputError, Notice
from nptot_core.reading import Document, Layout, Limits, ReadOptions, Skipped
from nptot_core.times import Times

UNCHANGED = "unchanged"
CONFLICT = "conflicting_id"
_LISTED_ROWS = 1000


class CorpusBuilder:
    """Holds token arrays and a few numbers a document. Without `keep_texts`, only the first skipped rows."""

    def __init__(
        self,
        layout: Layout,
        options: ReadOptions | None = None,
        base: Corpus | None = None,
        limits: Limits | None = None,
        keep_texts: bool = False,
    ) -> None:
        self._layout, self._base, self._keep_texts = layout, base, keep_texts
        self._options = base.options if base else options or ReadOptions()
        self._languages = named_languages(self._options.language)
        self._lexicon = Lexicon(base.words if base else (), limits)
        self._columns = ColumnsBuilder(base.columns if base else {}, base.free_text if base else [])
        self._known = {name: position for position, name in enumerate(base.ids)} if base else {}
        self._ids: list[str] = []
        self._starts, self._ends = array("d"), array("d")
        self._parents, self._contents, self._given = array("Q"), array("Q"), array("B")
        self._texts: list[str | None] = []
        self._metadata: list[dict[str, Any]] = []
        self._skipped: list[Skipped] = []
        self._n_skipped = 0
        self._reported = {(row.row, row.id, row.reason) for row in base.skipped} if base else set()
        if base:
            self._lexicon.extend(base.tokens)

    def add(self, document: Document | Skipped) -> Skipped | None:
        """None if the document was added. Otherwise why not: the code UNCHANGED needs no reporting."""
        if isinstance(document, Skipped):
            return self._skip(document)
        body = document.tokens if document.tokens is not None else document.text or ""
        values = [(name, value) for name, raw in document.metadata.items() if (value := spell(raw))]
        content = _hash_content(body, document, values)
        if self._base and (position := self._known.get(document.id)) is not None:
            if content == int(self._base.contents[position]):
                return Skipped(document.row, "the corpus already has this document", UNCHANGED, document.id)
            reason = (
                f"the corpus already has the id '{document.id[:100]}', with another text, date or metadata, "
                "and keeps that one: give this row a new id to add it"
            )
            return self._skip(Skipped(document.row, reason, CONFLICT, document.id))

        self._lexicon.add(body)
        for name, value in values:
            self._columns.add(len(self._known) + len(self._ids), name, value)
        self._ids.append(document.id)
        self._starts.append(document.start)
        self._ends.append(document.end)
        self._parents.append(0 if document.parent is None else hash_text(document.parent))
        self._contents.append(content)
        self._given.append(document.tokens is not None)
        if self._keep_texts:
            self._texts.append(document.text)
            self._metadata.append(document.metadata)
        return None

    def _skip(self, row: Skipped) -> Skipped:
        if (row.row, row.id, row.reason) not in self._reported:
            self._n_skipped += 1
            if self._keep_texts or len(self._skipped) + len(self._reported) < _LISTED_ROWS:
                self._skipped.append(row)
        return row

    def finish(self, layout: Layout | None = None, warnings: Iterable[Notice] = ()) -> Corpus:
        """Pass the reading's layout and warnings, which are complete only once it has been read.

        An append that added no document keeps the version.
        """
        base = self._base
        skipped = (base.skipped if base else []) + self._skipped
        n_skipped = (base.n_skipped if base else 0) + self._n_skipped
        if base and not self._ids:
            return replace(base, skipped=skipped, n_skipped=n_skipped) if self._n_skipped else base
        if not self._ids:
            raise InputError(self._why_empty())

        words, tokens = _commonest_first(*self._lexicon.finish())
        given = _joined(base and base.given, self._given, np.bool_)
        if not (len(tokens.ids) if given.any() else any(not word.isdecimal() for word in words)):
            raise InputError(
                "The corpus has no usable words: its texts hold only numbers, links or punctuation, or "
                "nothing. Check the text column, or name it with text_column."
            )
        n_documents = len(given)
        layout = layout or self._layout
        if base and (base.times.dated.any() or np.isnan(self._starts).all()):
            layout = base.layout
        elif base:
            layout = base.layout.model_copy(update={"axis": layout.axis})
        texts = metadata = None
        if self._keep_texts:
            n_old = len(self._known)
            texts = ((base.texts if base else None) or [None] * n_old) + self._texts
            metadata = ((base.metadata if base else None) or [{} for _ in range(n_old)]) + self._metadata
        return Corpus(
            ids=(base.ids if base else []) + self._ids,
            times=Times(
                _joined(base and base.times.start, self._starts, np.float64),
                _joined(base and base.times.end, self._ends, np.float64),
            ),
            words=words,
            tokens=tokens,
            given=given,
            fingerprints=hash_documents(tokens, words),
            contents=_joined(base and base.contents, self._contents, np.uint64),
            parents=_joined(base and base.parents, self._parents, np.uint64),
            columns=self._columns.finish(n_documents),
            free_text=sorted(self._columns.free_text),
            languages=detect_languages(tokens, ~given, words) if self._languages is None else self._languages,
            sizes=[*(base.sizes if base else []), n_documents],
            layout=layout,
            options=self._options,
            skipped=skipped,
            n_skipped=n_skipped,
            warnings=list(dict.fromkeys([*(base.warnings if base else []), *warnings])),
            texts=texts,
            metadata=metadata,
        )

    def _why_empty(self) -> str:
        if not self._skipped:
            return "There are no documents: give at least one text."
        first = self._skipped[0]
        count = "its one row was" if self._n_skipped == 1 else f"all {self._n_skipped:,} rows were"
        return f"The input gave no documents: {count} skipped. Row {first.row}: {first.reason}"


def _hash_content(body: str | list[str], document: Document, values: list[tuple[str, str]]) -> int:
    # Only the start of the date: one file's midnight is another's whole day.
    return hash_text("\1".join([text_of(body), repr(float(document.start)), *map("\0".join, sorted(values))]))


def _joined(old: Any, new: "array[Any]", dtype: type[np.generic]) -> Any:
    values = np.frombuffer(new, dtype)
    return values if old is None else np.concatenate([old, values])


def _commonest_first(words: list[str], tokens: Tokens) -> tuple[list[str], Tokens]:
    """Renumber in place: given tokens are then ready to sample, with the busiest count rows side by side."""
    counts = tokens.counts(len(words))
    order = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
    ranks = np.zeros(len(words), np.int32)
    ranks[order] = np.arange(len(order))
    for _, block in tokens.blocks():
        block.ids[:] = ranks[block.ids]
    return [words[position] for position in order.tolist()], tokens
