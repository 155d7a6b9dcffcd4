"""A collection of dated documents, stored as every word they hold, so that each fit can choose its own."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from os import PathLike
from typing import IO, Any, Self

import numpy as np
from numpy.typing import NDArray

from nptot_core.corpus.builder import SegmentBuilder
from nptot_core.corpus.earlier import EarlierRows
from nptot_core.corpus.joining import join
from nptot_core.corpus.languages import detect_languages, named_languages
from nptot_core.corpus.lists import listed_documents
from nptot_core.corpus.pools import pooled
from nptot_core.corpus.segment import Segment, fields_of
from nptot_core.corpus.segment_file import read_segment, write_segment
from nptot_core.corpus.tokens import grouped
from nptot_core.errors import InputError
from nptot_core.reading import (
    Document,
    Layout,
    Limits,
    Reading,
    ReadOptions,
    Skipped,
    open_documents,
    read_records,
)
from nptot_core.settings import validated
from nptot_core.times import TimeAxis, time_range

Path = str | PathLike[str]
Records = Iterable[Mapping[str, Any]]
_PROGRESS_ROWS = 200


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Corpus(Segment):
    """Documents in the order they came. A corpus never changes: `append` gives a new one."""

    languages: list[str]
    unpooled: Segment | None = None
    """Under `pool_by`, the rows that the documents were pooled from."""
    encoded: dict[str, dict[int, NDArray[np.float16]]] = field(default_factory=dict)
    """Sentence vectors that fits have made, by encoder and fingerprint. Appends share it; it is not saved."""

    @classmethod
    def from_segments(cls, segments: Sequence[Segment], languages: list[str] | None = None) -> Self:
        """The corpus of these uploads. Its languages are found unless they are given."""
        rows = join(segments)
        documents = pooled(rows)
        if languages is None:
            languages = named_languages(rows.options.language)
        if languages is None:
            languages = detect_languages(documents.tokens, ~documents.given, documents.words)
        return cls(**fields_of(documents), languages=languages, unpooled=rows if rows.memberships else None)

    @classmethod
    def from_file(
        cls,
        path: Path,
        *,
        limits: Limits | None = None,
        keep_texts: bool = True,
        on_progress: Callable[[float], None] | None = None,
        **options: Any,
    ) -> Self:
        """Read a file as an upload is read; `options` are the upload's. `on_progress` gets a fraction."""
        chosen = validated(ReadOptions, options)
        with open_documents(path, chosen, limits) as reading:
            return cls.from_segments([_read(reading, chosen, limits, None, keep_texts, on_progress)])

    @classmethod
    def from_records(cls, records: Records, *, limits: Limits | None = None, **options: Any) -> Self:
        """Read dictionaries, or a data frame, as the rows of a file are read."""
        chosen = validated(ReadOptions, options)
        with read_records(_rows(records), chosen, limits) as reading:
            return cls.from_segments([_read(reading, chosen, limits)])

    @classmethod
    def from_texts(
        cls,
        texts: Iterable[str | None],
        times: Any = None,
        *,
        ids: Iterable[Any] | None = None,
        metadata: Any = None,
        vectors: Any = None,
        **options: Any,
    ) -> Self:
        """One document for each text, blank ones too, so that results line up with the input.

        `metadata` is a data frame, a dictionary of columns, or one dictionary for each text. `vectors` are
        your own sentence vectors: a matrix or list with a row for each text, None or NaN where it has none.
        """
        chosen = validated(ReadOptions, options)
        listed = listed_documents(texts, times, ids, metadata, vectors, chosen, as_tokens=False)
        return cls.from_segments([_build(*listed, chosen)])

    @classmethod
    def from_tokens(
        cls,
        token_lists: Iterable[Sequence[str]],
        times: Any = None,
        *,
        ids: Iterable[Any] | None = None,
        metadata: Any = None,
        vectors: Any = None,
        **options: Any,
    ) -> Self:
        """As `from_texts`, for documents already cut into words. A fit keeps them all unless told not to."""
        chosen = validated(ReadOptions, options)
        listed = listed_documents(token_lists, times, ids, metadata, vectors, chosen, as_tokens=True)
        return cls.from_segments([_build(*listed, chosen)])

    def append(self, source: "Path | Records | Corpus", *, limits: Limits | None = None) -> Self:
        """This corpus and the documents of a file or of dictionaries, read as its own were.

        A known id with the same content changes nothing; with other content it is listed in `skipped`.
        """
        if isinstance(source, Corpus):
            raise InputError(
                "append takes a file or dictionaries; for lists use append_texts or append_tokens"
            )
        if isinstance(source, str | PathLike):
            with open_documents(source, self.options, limits, self.layout) as reading:
                return self._extended(_read(reading, self.options, limits, self), limits)
        with read_records(_rows(source), self.options, limits, self.layout) as reading:
            return self._extended(_read(reading, self.options, limits, self), limits)

    def append_texts(
        self,
        texts: Iterable[str | None],
        times: Any = None,
        *,
        ids: Iterable[Any] | None = None,
        metadata: Any = None,
        vectors: Any = None,
    ) -> Self:
        """As `append`, with the arguments of `from_texts`."""
        listed = listed_documents(
            texts, times, ids, metadata, vectors, self.options, False, self._settled_axis, appending=True
        )
        return self._extended(_build(*listed, self.options, self), None)

    def append_tokens(
        self,
        token_lists: Iterable[Sequence[str]],
        times: Any = None,
        *,
        ids: Iterable[Any] | None = None,
        metadata: Any = None,
        vectors: Any = None,
    ) -> Self:
        """As `append`, with the arguments of `from_tokens`."""
        listed = listed_documents(
            token_lists, times, ids, metadata, vectors, self.options, True, self._settled_axis, appending=True
        )
        return self._extended(_build(*listed, self.options, self), None)

    def _extended(self, added: Segment, limits: Limits | None) -> Self:
        """An append that adds no row keeps the version, and one sent again lists no skipped row again."""
        reported = {(row.row, row.id, row.reason) for row in self.skipped}
        skipped = [row for row in added.skipped if (row.row, row.id, row.reason) not in reported]
        if added.ids:
            corpus = self.from_segments([self.rows, replace(added, skipped=skipped, n_skipped=len(skipped))])
            check_vocabulary(corpus, limits or Limits())
            return replace(corpus, encoded=self.encoded)
        if not skipped:
            return self
        rows = replace(self.rows, skipped=self.skipped + skipped, n_skipped=self.n_skipped + len(skipped))
        return replace(self.from_segments([rows], self.languages), encoded=self.encoded)

    @property
    def _settled_axis(self) -> TimeAxis | None:
        return self.axis if self.n_undated < self.n_documents else None

    @property
    def rows(self) -> Segment:
        """What is saved and appended to: the documents, or under `pool_by` their rows."""
        return self if self.unpooled is None else self.unpooled

    @property
    def version(self) -> int:
        return len(self.sizes)

    @property
    def n_duplicates(self) -> int:
        """Documents that repeat the words of an earlier one."""
        return int(np.count_nonzero(self.originals != np.arange(self.n_documents)))

    @cached_property
    def originals(self) -> NDArray[np.int32]:
        """For each document, the first with the same words."""
        groups, firsts, _ = grouped(self.fingerprints)
        return np.where(self.fingerprints > 0, firsts[groups], np.arange(self.n_documents)).astype(np.int32)

    @property
    def time_range(self) -> dict[str, Any] | None:
        return time_range(self.times, self.axis)

    @property
    def detected(self) -> dict[str, Any]:
        """How the input was read, ready for JSON."""
        return describe_layout(self.layout, self.languages)

    def __repr__(self) -> str:
        span = self.time_range
        facts = [f"{self.n_documents:,} documents", f"{self.n_tokens:,} words"]
        facts.append(f"{span['first']} to {span['last']}" if span else "undated")
        if self.languages:
            facts.append("+".join(self.languages))
        if self.n_skipped:
            facts.append(f"{self.n_skipped:,} rows skipped")
        return f"<Corpus: {', '.join(facts)}>"

    def save(self, file: IO[bytes]) -> None:
        """Write all that fits and appends need, without the texts."""
        write_segment(file, self.rows, self.languages)

    @classmethod
    def open(cls, file: IO[bytes]) -> Self:
        """Read what `save` wrote."""
        rows, languages = read_segment(file)
        return cls.from_segments([rows], languages)


def describe_layout(layout: Layout, languages: list[str]) -> dict[str, Any]:
    fields = layout.model_dump(mode="json")
    return {**fields["axis"], **fields, "languages": languages}


def _rows(records: Any) -> Records:
    rows: Records = records.to_dict("records") if hasattr(records, "iloc") else records
    return rows


def _read(
    reading: Reading,
    options: ReadOptions,
    limits: Limits | None,
    base: Corpus | None = None,
    keep_texts: bool = True,
    on_progress: Callable[[float], None] | None = None,
) -> Segment:
    earlier = None if base is None else EarlierRows(base.rows)
    builder = SegmentBuilder(reading.layout, options, earlier, limits, keep_texts)
    for number, document in enumerate(reading):
        builder.add(document)
        if on_progress and number % _PROGRESS_ROWS == 0:
            on_progress(reading.fraction)
    return builder.finish(reading.layout, reading.warnings)


def _build(
    documents: Iterable[Document | Skipped], layout: Layout, options: ReadOptions, base: Corpus | None = None
) -> Segment:
    earlier = None if base is None else EarlierRows(base.rows)
    builder = SegmentBuilder(layout, options, earlier, keep_texts=True)
    for document in documents:
        builder.add(document)
    return builder.finish()


def check_vocabulary(corpus: Corpus, limits: Limits) -> None:
    """Each upload is within the limit, but together they may pass it."""
    if len(corpus.words) > limits.max_vocabulary:
        raise limits.exceeded("max_vocabulary", "The number of distinct words", "start another corpus")
