"""Records to documents: every row comes out as a document or as a Skipped."""

from array import array
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np

from nptot_core.arrays import Floats
from nptot_core.errors import InputError, LimitError, Notice
from nptot_core.reading.columns import ColumnChooser
from nptot_core.reading.documents import Document, Skipped
from nptot_core.reading.formats import Opener
from nptot_core.reading.ids import LONGEST_ID, IdGiver, shared_ids
from nptot_core.reading.options import Layout, LayoutError, Limits, ReadOptions
from nptot_core.reading.records import RecordSource, as_text, clean_text, clean_value, too_deep
from nptot_core.reading.regroup import pool_documents, split_document
from nptot_core.reading.sample import take_sample
from nptot_core.reading.source import Record, Source, too_long
from nptot_core.reading.text_columns import ABSENT
from nptot_core.reading.time_columns import expects_dates, time_getter
from nptot_core.reading.vectors import VECTOR, VectorReader, is_vector
from nptot_core.times.axis import DAY, format_time
from nptot_core.times.column import Survey
from nptot_core.times.spelling import UnreadableError
from nptot_core.times.values import (
    PLACEHOLDER,
    OrderError,
    Period,
    TimeReader,
    describe_unreadable,
    simplify,
)

_OUTLYING_SECONDS = 20 * 365 * DAY

_SKIP_NOTICES = {
    "unreadable_date": "have a date that cannot be read",
    "repeated_id": "repeat an earlier row's id, text and date",
    "malformed": "are malformed",
}


class Reading:
    """A file's documents. `layout`, `warnings` and `name` are complete once it has been iterated."""

    def __init__(self, source: Source, options: ReadOptions, limits: Limits, earlier: Layout | None) -> None:
        self._source, self._limits = source, limits
        self._inherited = earlier is not None and not (options.time_format or options.date_order)
        self._given_axis = options.axis(earlier.axis if earlier else None)
        self._skips: Counter[str] = Counter()
        self._first_skips: dict[str, Skipped] = {}
        self._n_placeholders = 0
        self._appending = earlier is not None
        # A corpus that holds this field as metadata goes on doing so, or its rows would seem to change.
        self._reads_vectors = not (earlier and VECTOR in earlier.columns and not earlier.vector_column)
        self._vectors = VectorReader()
        sample = take_sample(source.rows(), source.facts.get("columns", []), limits)
        if not sample.records:
            if skipped := sample.first_skipped:
                raise InputError(f"no row can be read: row {skipped.row} fails because {skipped.reason}")
            raise InputError("there are no documents: send at least one row with a text")
        self.layout = Layout(**source.facts | {"columns": sample.columns})
        with self._showing_layout():
            self.layout = ColumnChooser(source, sample, options, earlier).layout(self._given_axis)
            self._time_of = time_getter(self.layout.time_columns)
            survey = Survey(map(self._time_of, sample.records))
            self._surveyed = sample.complete or not self.layout.time_columns
            if survey.needs_every_row and not self._surveyed:
                self._survey_every_row()
            else:
                self._settle(survey)
        if earlier and earlier.time_columns and earlier.axis.numeric != self.layout.axis.numeric:
            raise InputError("a corpus cannot mix dates with plain numbers: leave out time_format")
        if not self.layout.time_columns:
            source.notice(
                "no_time_column", "No column holds dates, so every document is undated: set time_column."
            )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        """Only a file holds anything open, and `open_documents` closes that."""

    @property
    def name(self) -> str | None:
        return self._source.name

    @property
    def fraction(self) -> float:
        return min(1.0, self._source.fraction)

    @property
    def warnings(self) -> list[Notice]:
        notices = list(self._source.notices.values())
        if self._times.saw_short_year:
            notices.append(
                Notice("two_digit_years", "Years of two digits were read as the latest past year.")
            )
        if self._n_placeholders:
            detail = f"{self._n_placeholders:,} document(s) with a date such as 9999 or 0 are undated."
            notices.append(Notice("placeholder_dates", detail))
        for code, first in self._first_skips.items():
            detail = f"{self._skips[code]:,} row(s) {_SKIP_NOTICES[code]} and were skipped."
            notices.append(Notice(code, f"{detail} Row {first.row}: {first.reason}."))
        return [Notice(notice.code, clean_text(notice.detail)) for notice in notices]

    @contextmanager
    def _showing_layout(self) -> Iterator[None]:
        """Give a refusal the columns that were found, for a form that corrects them."""
        try:
            yield
        except LimitError:
            raise
        except InputError as error:
            refusal = LayoutError(clean_text(str(error)))
            refusal.detected = self.layout.model_dump(mode="json")
            raise refusal from None

    def _survey_every_row(self) -> None:
        self._surveyed = True
        rows = self._source.rows()
        self._settle(Survey(self._time_of(row[1]) for row in rows if not isinstance(row, Skipped)))

    def _settle(self, survey: Survey) -> None:
        column = self.layout.time_column or ""
        try:
            axis = survey.settle(self._given_axis, self._inherited, expects_dates(column))
        except InputError as error:
            raise InputError(f"column {column!r}: {error}") from None
        self.layout = self.layout.model_copy(update={"axis": axis})
        self._times = TimeReader(axis)
        if axis.numeric and not self._given_axis.numeric:
            detail = f"The numbers in {column!r} are not years or timestamps, and were read as a plain axis."
            self._source.notice("numeric_axis", f"{detail} Set time_format if they are dates.")

    def __iter__(self) -> Iterator[Document | Skipped]:
        items = self._documents()
        if self.layout.pool_by:
            items = pool_documents(items, self.layout.pool_by, self.layout.axis, self._limits)
        return items

    def _rows(self) -> Iterator[tuple[Document | Skipped, list[str]]]:
        """Each row with the id that it came with, and the texts of its columns."""
        layout = self.layout
        used = {*layout.text_columns, *layout.time_columns, layout.tokens_column, layout.id_column}
        used.discard(layout.pool_by)
        self._n_placeholders = 0
        for row in self._source.rows():
            if isinstance(row, Skipped):
                yield row, []
                continue
            number, record = row
            try:
                parts = self._text_parts(record)
                item = self._document(number, record, parts, used)
            except RecursionError:
                raise too_deep(self._limits, number) from None
            yield item, parts

    def _documents(self) -> Iterator[Document | Skipped]:
        layout, shared = self.layout, None
        if self._appending and layout.id_column:
            shared = shared_ids(item for item, _ in self._rows() if isinstance(item, Document))
        ids = IdGiver(shared)
        self._skips.clear()
        starts, dated_rows = array("d"), array("q")
        for item, parts in self._rows():
            if isinstance(item, Document):
                item = ids.give(item)
            if isinstance(item, Skipped):
                yield self._counted(item)
                continue
            if item.start == item.start:
                starts.append(item.start)
                dated_rows.append(item.row)
            if layout.split_paragraphs:
                for piece in split_document(item, parts, layout.split_paragraphs):
                    piece.alias = item.alias and item.alias + piece.id.removeprefix(item.id)
                    yield piece
            else:
                yield item
        if ids.n_lengthened:
            self._source.notice(
                "shared_ids",
                f"{ids.n_lengthened:,} row(s) share an id with a different text or date, and were kept under "
                f"longer ids, such as {ids.example}.",
            )
        self._check_dates(np.array(starts), dated_rows)

    def _check_dates(self, starts: Floats, rows: Sequence[int]) -> None:
        unread = self._first_skips.get("unreadable_date")
        if unread and not len(starts) and not self._source.canonical:
            with self._showing_layout():
                raise InputError(
                    f"no date in {self.layout.time_column!r} can be read (row {unread.row}: "
                    f"{unread.reason}): set time_format, or time_column to another column or to none"
                )
        if len(starts) < 20 or self.layout.axis.numeric:
            return
        low, high = np.quantile(starts, [0.05, 0.95], method="nearest")
        reach = max(10 * (high - low), _OUTLYING_SECONDS)
        if len(far := np.flatnonzero((starts < low - reach) | (starts > high + reach))):
            self._source.notice(
                "outlying_dates",
                f"{len(far):,} date(s) lie far from all the others and may be slips or placeholders, such as "
                f"{format_time(starts[far[0]], self.layout.axis)} in row {rows[far[0]]}.",
            )

    def _counted(self, skipped: Skipped) -> Skipped:
        skipped.reason = clean_text(skipped.reason)
        if skipped.code in _SKIP_NOTICES:
            self._skips[skipped.code] += 1
            self._first_skips.setdefault(skipped.code, skipped)
        return skipped

    def _text_parts(self, record: Record) -> list[str]:
        parts: list[str] = []
        for column in self.layout.text_columns:
            text = record.get(column)
            if type(text) is str:
                text = clean_text(text)
            else:
                text = as_text(clean_value(text, self._limits.max_json_depth - 1))
            if "\r" in text:
                text = text.replace("\r\n", "\n").replace("\r", "\n")
            text = text.strip()
            if not text or (len(text) < 24 and text.lower() in ABSENT):
                continue
            # A title is often the opening of the text, or the same text cut short.
            if parts and _opens(parts[-1], text):
                parts[-1] = text
            elif not (parts and _opens(text, parts[-1])):
                parts.append(text)
        return parts

    def _document(
        self, number: int, record: Record, parts: list[str], used: set[str | None]
    ) -> Document | Skipped:
        layout, depth = self.layout, self._limits.max_json_depth - 1
        identifier = record.get(layout.id_column) if layout.id_column else ""
        if type(identifier) is not str:
            identifier = as_text(clean_value(identifier, depth))
        identifier = identifier.strip() if identifier.isprintable() else clean_text(identifier).strip()
        if len(identifier) > LONGEST_ID:
            return Skipped(number, f"its id is longer than {LONGEST_ID} characters", "malformed")
        text = "\n\n".join(parts) or None
        tokens = record.get(layout.tokens_column) if layout.tokens_column else None
        if tokens is not None and (tokens := _as_tokens(tokens)) is None:
            return Skipped(number, "its tokens are not a list of strings", "malformed", identifier or None)
        if text is None and tokens is None:
            return Skipped(number, "it has no text", "empty_text", identifier or None)
        if len(text or tokens or ()) > self._limits.max_document_bytes:
            raise too_long(self._limits, f"row {number}")
        value = self._time_of(record)
        try:
            period = self._period(value)
        except UnreadableError as error:
            return Skipped(number, describe_unreadable(value, error), "unreadable_date", identifier or None)
        self._n_placeholders += period is PLACEHOLDER
        vector = None
        if VECTOR in record and self._reads_vectors and is_vector(record[VECTOR]):
            vector, used = self._vectors.read(record[VECTOR], number), used | {VECTOR}
            if not layout.vector_column:
                self.layout = self.layout.model_copy(update={"vector_column": VECTOR})
        metadata = {}
        for name, cell in record.items():
            if name not in used:
                if type(cell) is not str:
                    cell = clean_value(cell, depth)
                elif (cell := cell.strip()) and not cell.isprintable():
                    cell = clean_text(cell).replace("\u00a0", " ")
                if cell is not None and cell != "":
                    metadata[name if name.isprintable() else clean_text(name)] = cell
        return Document(identifier, period[0], period[1], text, tokens, metadata, None, number, vector)

    def _period(self, value: Any) -> Period:
        try:
            return self._times.read(value)
        except UnreadableError as error:
            # The sample showed no such value, so the whole column must have its say.
            if self._surveyed or not (isinstance(error, OrderError) or isinstance(simplify(value), float)):
                raise
        axis = self.layout.axis
        with self._showing_layout():
            self._survey_every_row()
            settled = self.layout.axis
            if settled.numeric != axis.numeric or axis.date_order not in (None, settled.date_order):
                raise InputError(
                    f"the dates in {self.layout.time_column!r} change their form at {str(value)[:60]!r}: "
                    "correct them, or set date_order or time_format"
                )
        return self._times.read(value)


def _opens(short: str, long: str) -> bool:
    if len(short) > len(long):
        return False
    cut = max(short.rfind("…"), short.rfind("..."))
    return long.startswith(short[:cut].rstrip() if cut > max(20, len(short) - 40) else short) and (
        len(short) > 20 or short == long
    )


def _as_tokens(cell: Any) -> list[str] | None:
    if not isinstance(cell, list | tuple | np.ndarray):
        return None
    tokens = cell.tolist() if isinstance(cell, np.ndarray) else list(cell)
    try:
        joined = "".join(tokens)
    except TypeError:
        return None
    return tokens if clean_text(joined) is joined else [clean_text(token) for token in tokens]


@contextmanager
def open_documents(
    path: str | PathLike[str],
    options: ReadOptions | None = None,
    limits: Limits | None = None,
    layout: Layout | None = None,
) -> Iterator[Reading]:
    """Read a file of any supported format. With a `layout`, read it as that earlier file was read."""
    options, limits = options or ReadOptions(), limits or Limits()
    with ExitStack() as resources:
        yield Reading(Opener(options, limits, resources).open(Path(path)), options, limits, layout)


def read_records(
    records: Iterable[Mapping[str, Any]],
    options: ReadOptions | None = None,
    limits: Limits | None = None,
    layout: Layout | None = None,
) -> Reading:
    """Read records with `text` or `tokens`, and `id`, `timestamp` and metadata if they have them."""
    limits = limits or Limits()
    return Reading(RecordSource(list(records), limits), options or ReadOptions(), limits, layout)
