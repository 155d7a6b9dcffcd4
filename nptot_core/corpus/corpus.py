"""A collection of dated documents, stored as every word they hold, so that each fit can choose its own."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from os import PathLike
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from nptot_core.archive import checked_array, consistent, read_archive, write_archive
from nptot_core.arrays import Booleans
from nptot_core.corpus.columns import Column
from nptot_core.corpus.hashing import Hashes
from nptot_core.corpus.lists import listed_documents
from nptot_core.corpus.tokens import Tokens
from nptot_core.errors import InputError, Notice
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
from nptot_core.times import TimeAxis, Times, time_range

Path = str | PathLike[str]
Records = Iterable[Mapping[str, Any]]


@dataclass(frozen=True, eq=False, repr=False)
class Corpus:
    """Documents in the order they came. A corpus never changes: `append` gives a new one."""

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
    """Of the text that a document was cut from, or 0."""
    columns: dict[str, Column]
    free_text: list[str]
    """Metadata columns too long or too varied to be held in `columns`."""
    languages: list[str]
    sizes: list[int]
    """The number of documents at each version."""
    layout: Layout
    options: ReadOptions
    skipped: list[Skipped]
    n_skipped: int
    warnings: list[Notice]
    texts: list[str | None] | None = None
    metadata: list[dict[str, Any]] | None = None

    @classmethod
    def from_file(
        cls,
        path: Path,
        *,
        limits: Limits | None = None,
        keep_texts: bool = True,
        on_progress: Callable[[float], None] | None = None,
        **options: Any,
    ) -> "Corpus":
        """Read a file as an upload is read; `options` are the upload's. `on_progress` gets a fraction."""
        chosen = validated(ReadOptions, options)
        with open_documents(path, chosen, limits) as reading:
            return _read(reading, chosen, limits, None, keep_texts, on_progress)

    @classmethod
    def from_records(cls, records: Records, *, limits: Limits | None = None, **options: Any) -> "Corpus":
        """Read dictionaries, or a data frame, as the rows of a file are read."""
        chosen = validated(ReadOptions, options)
        with read_records(_rows(records), chosen, limits) as reading:
            return _read(reading, chosen, limits)

    @classmethod
    def from_texts(
        cls,
        texts: Iterable[str | None],
        times: Any = None,
        *,
        ids: Iterable[Any] | None = None,
        metadata: Any = None,
        **options: Any,
    ) -> "Corpus":
        """One document for each text, blank ones too, so that results line up with the input.

        `metadata` is a data frame, a dictionary of columns, or one dictionary for each text.
        """
        chosen = validated(ReadOptions, options)
        return _build(*listed_documents(texts, times, ids, metadata, chosen, as_tokens=False), chosen)

    @classmethod
    def from_tokens(
        cls,
        token_lists: Iterable[Sequence[str]],
        times: Any = None,
        *,
        ids: Iterable[Any] | None = None,
        metadata: Any = None,
        **options: Any,
    ) -> "Corpus":
        """As `from_texts`, for documents already cut into words. A fit keeps them all unless told not to."""
        chosen = validated(ReadOptions, options)
        return _build(*listed_documents(token_lists, times, ids, metadata, chosen, as_tokens=True), chosen)

    def append(self, source: "Path | Records | Corpus", *, limits: Limits | None = None) -> "Corpus":
        """This corpus and the documents of a file or of dictionaries, read as its own were.

        A known id with the same content changes nothing; with other content it is listed in `skipped`.
        """
        if isinstance(source, Corpus):
            raise InputError(
                "append takes a file or dictionaries; for lists use append_texts or append_tokens"
            )
        if isinstance(source, str | PathLike):
            with open_documents(source, self.options, limits, self.layout) as reading:
                return _read(reading, self.options, limits, self)
        with read_records(_rows(source), self.options, limits, self.layout) as reading:
            return _read(reading, self.options, limits, self)

    def append_texts(
        self,
        texts: Iterable[str | None],
        times: Any = None,
        *,
        ids: Iterable[Any] | None = None,
        metadata: Any = None,
    ) -> "Corpus":
        """As `append`, with the arguments of `from_texts`."""
        listed = listed_documents(texts, times, ids, metadata, self.options, False, self._settled_axis)
        return _build(*listed, self.options, self)

    def append_tokens(
        self,
        token_lists: Iterable[Sequence[str]],
        times: Any = None,
        *,
        ids: Iterable[Any] | None = None,
        metadata: Any = None,
    ) -> "Corpus":
        """As `append`, with the arguments of `from_tokens`."""
        listed = listed_documents(token_lists, times, ids, metadata, self.options, True, self._settled_axis)
        return _build(*listed, self.options, self)

    @property
    def _settled_axis(self) -> TimeAxis | None:
        return self.axis if self.n_undated < self.n_documents else None

    @property
    def axis(self) -> TimeAxis:
        return self.layout.axis

    @property
    def version(self) -> int:
        return len(self.sizes)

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

    @property
    def n_duplicates(self) -> int:
        """Documents that repeat the words of an earlier one."""
        return int(np.count_nonzero(self.originals != np.arange(self.n_documents)))

    @cached_property
    def originals(self) -> NDArray[np.int32]:
        """For each document, the first with the same words."""
        _, firsts, groups = np.unique(self.fingerprints, return_index=True, return_inverse=True)
        return np.where(self.fingerprints > 0, firsts[groups], np.arange(self.n_documents)).astype(np.int32)

    @property
    def time_range(self) -> dict[str, Any] | None:
        return time_range(self.times, self.axis)

    @property
    def detected(self) -> dict[str, Any]:
        """How the input was read, ready for JSON."""
        layout = self.layout.model_dump(mode="json")
        return {**layout["axis"], **layout, "languages": self.languages}

    def __len__(self) -> int:
        return self.n_documents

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
        header = {
            **{name: getattr(self, name) for name in _PLAIN_FIELDS},
            "columns": [[name, column.values] for name, column in self.columns.items()],
            "layout": self.layout.model_dump(mode="json"),
            "options": self.options.model_dump(mode="json"),
            "skipped": [asdict(row) for row in self.skipped],
            "warnings": [asdict(notice) for notice in self.warnings],
        }
        arrays = {
            **{name: getattr(self, name) for name in (*_HASH_FIELDS, "given")},
            **{f"column{number}": column.codes for number, column in enumerate(self.columns.values())},
            "start": self.times.start,
            "end": self.times.end,
            "tokens": self.tokens.ids,
            "marks": self.tokens.marks,
            "offsets": self.tokens.offsets,
        }
        write_archive(file, "corpus", header, arrays)

    @classmethod
    def open(cls, file: IO[bytes]) -> "Corpus":
        """Read what `save` wrote."""
        header, arrays = read_archive(file, "corpus")
        with consistent("corpus"):
            each = (len(header["ids"]),)
            ids = checked_array(arrays, "tokens", np.int32, (None,), low=0, high=len(header["words"]) - 1)
            offsets = checked_array(arrays, "offsets", np.int64, (each[0] + 1,))
            if offsets[0] != 0 or offsets[-1] != len(ids) or (np.diff(offsets) < 0).any():
                raise ValueError("its documents do not cover its tokens")
            start, end = (checked_array(arrays, name, np.float64, each, allow_nan=True) for name in _ENDS)
            columns = {
                name: Column(
                    checked_array(arrays, f"column{number}", np.int32, each, low=-1, high=len(values) - 1),
                    values,
                )
                for number, (name, values) in enumerate(header["columns"])
            }
            fields: dict[str, Any] = {name: header[name] for name in _PLAIN_FIELDS}
            fields |= {name: checked_array(arrays, name, np.uint64, each) for name in _HASH_FIELDS}
            return cls(
                **fields,
                times=Times(start, end),
                tokens=Tokens(ids, checked_array(arrays, "marks", np.uint8, ids.shape), offsets),
                given=checked_array(arrays, "given", np.bool_, each),
                columns=columns,
                layout=Layout.model_validate(header["layout"]),
                options=ReadOptions.model_validate(header["options"]),
                skipped=[Skipped(**row) for row in header["skipped"]],
                warnings=[Notice(**notice) for notice in header["warnings"]],
            )


_PLAIN_FIELDS = ("ids", "words", "free_text", "languages", "sizes", "n_skipped")
_HASH_FIELDS = ("fingerprints", "contents", "parents")
_PROGRESS_ROWS = 200
_ENDS = ("start", "end")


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
) -> Corpus:
    from nptot_core.corpus.builder import CorpusBuilder

    builder = CorpusBuilder(reading.layout, options, base, limits, keep_texts)
    for number, document in enumerate(reading):
        builder.add(document)
        if on_progress and number % _PROGRESS_ROWS == 0:
            on_progress(reading.fraction)
    return builder.finish(reading.layout, reading.warnings)


def _build(
    documents: Iterable[Document | Skipped], layout: Layout, options: ReadOptions, base: Corpus | None = None
) -> Corpus:
    from nptot_core.corpus.builder import CorpusBuilder

    builder = CorpusBuilder(layout, options, base, keep_texts=True)
    for document in documents:
        builder.add(document)
    return builder.finish()
