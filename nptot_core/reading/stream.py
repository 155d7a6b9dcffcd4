"""Records to documents: every row comes out as a document or as a Skipped."""

from array import array
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np

from nptot_core.arrays import Floats
from nptot_core.errors import InputError, LimitError, Notice
from nptot_core.reading.columns import ColumnChooser
from nptot_core.reading.documents import Document, Skipped
from nptot_core.reading.encodings import decoded_again, is_encoded_twice
from nptot_core.reading.fields import DocumentMaker
from nptot_core.reading.formats import Opener
from nptot_core.reading.ids import IdGiver, shared_ids
from nptot_core.reading.names import listing
from nptot_core.reading.options import Layout, LayoutError, Limits, ReadOptions
from nptot_core.reading.records import RecordSource, clean_text, too_deep
from nptot_core.reading.regroup import split_document
from nptot_core.reading.sample import Sample, take_sample
from nptot_core.reading.source import PART_DATE, Record, Source
from nptot_core.reading.time_columns import expects_dates, time_getter
from nptot_core.reading.vectors import VECTOR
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
_ROWS_NAMED = 10
_MOST_DAMAGED = 0.02
# Slack writes these as if their subject had said them: "Ann has joined the channel".
_SLACK_NOTICES = ("channel_", "group_", "bot_add", "bot_remove", "pinned_item", "reminder_add", "tombstone")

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
        self._options = options
        if earlier and earlier.time_column == PART_DATE:
            source.date_by_parts(least=1)
        sample = self._lay_out(earlier)
        if not (self.layout.time_columns or earlier or options.time_column) and source.date_by_parts(least=2):
            sample = self._lay_out(earlier)
            source.notice("dated_by_part", "No column holds dates, so rows are dated by their sheet or file.")
        self._encoded_twice = not source.canonical and is_encoded_twice(sample.records)
        self._is_slack = {"ts", "type"} <= set(sample.columns)
        self._judged = sample.filled_columns.union(earlier.columns if earlier else ())
        with self._showing_layout():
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

    def _lay_out(self, earlier: Layout | None) -> Sample:
        source = self._source
        sample = take_sample(source.rows(), source.facts.get("columns", []), self._limits)
        if not sample.records:
            if skipped := sample.first_skipped:
                place = source.locate(skipped.row)
                raise InputError(f"no row can be read: {place} fails because {clean_text(skipped.reason)}")
            raise InputError("there are no documents: send at least one row with a text")
        self.layout = Layout(**source.facts | {"columns": sample.columns})
        with self._showing_layout():
            chooser = ColumnChooser(source, sample, self._options, earlier)
            self.layout, self._unread = chooser.layout(self._given_axis), chooser.unread
        return sample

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
        if self._unread:
            read = listing(self.layout.text_columns or ["tokens"])
            detail = f"The text was read from {read}. Set text_column to read {listing(self._unread)} too."
            notices.append(Notice("other_text_columns", detail))
        if self._encoded_twice:
            notices.append(Notice("encoded_twice", "The file's UTF-8 was encoded twice, and was repaired."))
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

    def _maker(self) -> DocumentMaker:
        return DocumentMaker(self.layout, self._limits, self._period_of, self._judged, self._reads_vectors)

    def _rows(self, maker: DocumentMaker) -> Iterator[tuple[Document | Skipped, list[str]]]:
        """Each row with the id that it came with, and the texts of its columns."""
        self._n_placeholders = 0
        for row in self._source.rows():
            if isinstance(row, Skipped):
                yield row, []
                continue
            number, record = row
            if self._is_slack and str(record.get("subtype")).startswith(_SLACK_NOTICES):
                yield Skipped(number, "it is a notice, not a message", "not_a_document"), []
                continue
            try:
                parts = maker.text_parts(record)
                # A sample that was all ASCII left this open.
                if self._encoded_twice is None and not "".join(parts).isascii():
                    self._encoded_twice = is_encoded_twice([record])
                if self._encoded_twice:
                    parts = maker.text_parts(record := decoded_again(record))
                item = maker.document(number, record, parts)
            except RecursionError:
                raise too_deep(self._limits, number) from None
            yield item, parts

    def __iter__(self) -> Iterator[Document | Skipped]:
        n_paragraphs, shared = self.layout.split_paragraphs, None
        if self._appending and self.layout.id_column:
            shared = shared_ids(item for item, _ in self._rows(self._maker()) if isinstance(item, Document))
        ids, maker, n_documents = IdGiver(shared), self._maker(), 0
        self._skips.clear()
        starts, dated_rows = array("d"), array("q")
        for item, parts in self._rows(maker):
            if isinstance(item, Document):
                item = ids.give(item)
            if isinstance(item, Skipped):
                yield self._counted(item)
                continue
            n_documents += 1
            if item.start == item.start:
                starts.append(item.start)
                dated_rows.append(item.row)
            if n_paragraphs:
                yield from split_document(item, parts, n_paragraphs)
            else:
                yield item
        if ids.n_lengthened:
            self._source.notice(
                "shared_ids",
                f"{ids.n_lengthened:,} row(s) share an id with a different text or date, and were kept under "
                f"longer ids, such as {ids.example}.",
            )
        if maker.has_vectors:
            self.layout = self.layout.model_copy(update={"vector_column": VECTOR})
        if not self._options.text_column:
            self._unread = list(dict.fromkeys(self._unread + maker.late_prose))
        self._check_damage(maker.damaged_rows, n_documents)
        self._check_dates(np.array(starts), dated_rows)

    def _check_damage(self, rows: list[int], n_documents: int) -> None:
        if not rows:
            return
        places = ", ".join(map(self._source.locate, rows[:_ROWS_NAMED]))
        found = f"{len(rows):,} row(s) hold bytes that are not UTF-8"
        is_guessed = self.layout.encoding and not self._options.encoding
        if is_guessed and len(rows) > max(_ROWS_NAMED, _MOST_DAMAGED * n_documents):
            raise InputError(
                f"{found}, first {self._source.locate(rows[0])}, as if two encodings were mixed: "
                "save each part as UTF-8, or set encoding to utf-8 to read them without those letters"
            )
        more = " and others" * (len(rows) > _ROWS_NAMED)
        self._source.notice("damaged_bytes", f"{found}, which were read as U+FFFD: {places}{more}.")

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
        if (place := self._source.locate(skipped.row)) != f"row {skipped.row}":
            skipped.reason = f"{place}: {skipped.reason}"
        skipped.reason = clean_text(skipped.reason)
        if skipped.code in _SKIP_NOTICES:
            self._skips[skipped.code] += 1
            self._first_skips.setdefault(skipped.code, skipped)
        return skipped

    def _period_of(self, record: Record, row: int) -> Period:
        value = self._time_of(record)
        try:
            period = self._times.read(value)
        except UnreadableError as error:
            period = self._second_look(record, row, error)
        if period is PLACEHOLDER:
            self._n_placeholders += 1
        return period

    def _second_look(self, record: Record, row: int, error: UnreadableError) -> Period:
        value = self._time_of(record)
        # The sample showed no such value, so the whole column must have its say.
        if not self._surveyed and (isinstance(error, OrderError) or isinstance(simplify(value), float)):
            self._survey_again(value)
            return self._period_of(record, row)
        problem, columns = describe_unreadable(value, error), self.layout.time_columns
        # A date in parts can do without its smallest: the year stands, if the month is odd.
        for n_parts in range(len(columns) - 1, 0, -1):
            with suppress(UnreadableError):
                period = self._times.read(time_getter(columns[:n_parts])(record))
                detail = (
                    f"Some rows are dated less finely than others. In {self._source.locate(row)}, {problem}."
                )
                self._source.notice("coarser_dates", detail)
                return period
        raise UnreadableError(problem)

    def _survey_again(self, value: Any) -> None:
        axis = self.layout.axis
        with self._showing_layout():
            self._survey_every_row()
            settled = self.layout.axis
            if settled.numeric != axis.numeric or axis.date_order not in (None, settled.date_order):
                raise InputError(
                    f"the dates in {self.layout.time_column!r} change their form at {str(value)[:60]!r}: "
                    "correct them, or set date_order or time_format"
                )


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
        yield Reading(Opener(Path(path), options, limits, resources).open(), options, limits, layout)


def read_records(
    records: Iterable[Mapping[str, Any]],
    options: ReadOptions | None = None,
    limits: Limits | None = None,
    layout: Layout | None = None,
) -> Reading:
    """Read records with `text` or `tokens`, and `id`, `timestamp` and metadata if they have them."""
    limits = limits or Limits()
    return Reading(RecordSource(list(records), limits), options or ReadOptions(), limits, layout)
