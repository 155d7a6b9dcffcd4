"""Which column holds the date, and how the parts of a date are put together."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from functools import cached_property
from operator import methodcaller
from typing import Any

import numpy as np

from nptot_core.errors import InputError
from nptot_core.reading import names
from nptot_core.reading.names import ColumnName, listing, parse_name
from nptot_core.reading.sample import Sample
from nptot_core.reading.source import Record
from nptot_core.times.axis import DAY, TimeAxis
from nptot_core.times.column import Survey, UnsettledError
from nptot_core.times.spelling import UnreadableError, split_clock
from nptot_core.times.values import UNDATED, Period, TimeReader, describe_unreadable, simplify

# How surely a name says "the date of this document".
_WRONG, _SECONDARY, _UNNAMED, _DATED, _CREATED, _PLAIN, _PUBLISHED = range(7)
_PLAIN_WORDS = (
    names.DATE | names.YEAR | {"at", "on", "of", "de", "da", "stamp", "gmt", "iso", "unix", "local"}
)
_FOUR_DIGITS = re.compile(r"\d{4}")
_DIGIT = re.compile(r"\d")
_DATE_LIKE = re.compile(r"\d\D+[12]\d{3}|[12]\d{3}\D+\d|\d[-/.]\d+[-/.]\d")
_MIDNIGHT = re.compile(r"[T ]00:00(?::00(?:\.0+)?)?Z?$")
_ROWS_MEASURED = 250
_LARGEST_MILLISECONDS = 1e13


def time_getter(columns: list[str]) -> Callable[[Record], Any]:
    """From a record to the one value that spells its date."""
    if len(columns) == 1:
        return methodcaller("get", columns[0])
    return lambda record: _join_parts([record.get(column) for column in columns]) if columns else None


def _join_parts(cells: list[Any]) -> str | None:
    parts: list[str] = []
    for cell in cells:
        if isinstance(cell, timedelta) or (parts and isinstance(cell, float) and 0 < cell < 1):
            cell = (
                datetime.min + (cell if isinstance(cell, timedelta) else timedelta(cell)) % timedelta(1)
            ).time()
        simple = simplify(cell.isoformat() if isinstance(cell, time) else cell)
        if simple is None or (simple == 0 and parts):
            break
        parts.append(_MIDNIGHT.sub("", simple) if isinstance(simple, str) else f"{simple:.15g}")
    if len(parts) < 2:
        return parts[0] if parts else None
    clock = f" {parts.pop()}" if ":" in parts[-1] or parts[-1].lower().endswith(("am", "pm")) else ""
    if len(parts) > 1 and _FOUR_DIGITS.search(parts[1]):
        return parts[1] + clock
    return ("-" if all(map(str.isdigit, parts)) else " ").join(parts) + clock


@dataclass(eq=False)
class _Candidate:
    columns: list[str]
    rank: int
    periods: list[Period]
    readable: float
    """Of all rows."""
    numeric: bool
    by_size_alone: bool
    """Numbers that only happen to be as large as dates, under a name that says nothing."""

    @cached_property
    def length(self) -> float:
        return float(np.nanmedian([end - start for start, end in self.periods]))

    @cached_property
    def span(self) -> tuple[float, float]:
        starts = [start for start, _ in self.periods if not math.isnan(start)]
        return min(starts), max(starts)

    def is_stamp_on(self, other: "_Candidate") -> bool:
        """Whether this is when the rows were gathered: a few days, after dates that spread much wider."""
        if other.numeric or other.rank < _UNNAMED or (other.rank == _UNNAMED and other.length > 300 * DAY):
            return False
        (first, last), (their_first, their_last) = self.span, other.span
        narrow = self.length <= 2 * DAY and last - first <= (31 if other.rank >= _DATED else 0) * DAY
        return (
            narrow and their_last - their_first > max(DAY, 10 * (last - first)) and their_last <= last + DAY
        )

    def within(self, other: "_Candidate", slack: float = 0) -> float:
        """The share of rows, dated in both, whose date here lies inside the other's."""
        pairs = zip(self.periods, other.periods, strict=True)
        inside = [b[0] - slack <= a[0] < b[1] + slack for a, b in pairs if not math.isnan(a[0] + b[0])]
        return sum(inside) / len(inside) if inside else 0


def _rank(name: ColumnName) -> int:
    # Web of Science tags the day of the export DA.
    if name.foreign or name.has(names.NOT_THE_DATE) or name.phrase == "da":
        return _WRONG
    if name.has(names.SECONDARY):
        return _SECONDARY
    if name.has(names.MEASURES) or len(name.words) > 5:
        return _UNNAMED
    if name.has(names.PUBLISHED) and name.is_only(names.PUBLISHED | _PLAIN_WORDS | {"first", "web", "print"}):
        return _PUBLISHED
    if name.is_only(_PLAIN_WORDS) and name.has(names.DATE):
        return _PLAIN
    if name.has(names.CREATED) or name.phrase.startswith("start"):
        return _CREATED
    return _DATED if name.has(names.DATE | names.YEAR | names.PUBLISHED) else _UNNAMED


def expects_dates(column: str) -> bool:
    """Whether the name alone says that a number in this column is a calendar date."""
    name = parse_name(column)
    return _rank(name) >= _DATED and not name.is_only(names.AXIS - {"timestamp"})


def _periods(cells: list[Any], axis: TimeAxis) -> list[Period]:
    read = TimeReader(axis).read
    periods = []
    for cell in cells:
        try:
            periods.append(read(cell))
        except UnreadableError:
            periods.append(UNDATED)
    return periods


def _candidate(records: list[Record], columns: list[str], given: TimeAxis) -> _Candidate | None:
    name = parse_name(columns[0])
    rank = _rank(name)
    cells = list(map(time_getter(columns), records))
    filled = [cell for cell in cells if cell is not None and cell != ""]
    probe = Survey(filled[:: max(1, len(filled) // 12)])
    if not filled or not (probe.n_dates or len(probe.numbers) or given.time_format or rank >= _CREATED):
        return None
    survey = Survey(filled)
    try:
        axis = survey.settle(given, dates_expected=expects_dates(columns[0]))
    except UnsettledError as error:
        # Any reading shows that these are dates. The whole column settles it later.
        axis = error.axis or given
    if len(survey.numbers) > survey.n_dates and not _numbers_are_times(name, rank, survey, axis, given):
        return None
    periods = _periods(cells, axis)
    readable = max(sum(not math.isnan(start) for start, _ in periods), survey.n_dates)
    if readable < max(
        1, (0 if rank >= _CREATED else 0.3 if rank == _DATED else 0.8) * (readable + survey.n_unreadable)
    ):
        return None
    if all(math.isnan(start) for start, _ in periods):
        return None
    return _Candidate(
        columns, rank, periods, readable / len(cells), axis.numeric, rank == _UNNAMED and not survey.n_dates
    )


def _numbers_are_times(name: ColumnName, rank: int, survey: Survey, axis: TimeAxis, given: TimeAxis) -> bool:
    if name.has(names.MEASURES - {"number", "no"}) or (name.has(names.MEASURES) and not name.has(names.AXIS)):
        return False
    if axis.numeric:
        return name.is_only(names.AXIS | names.DATE | names.YEAR | {"number", "no"}) or (
            given.numeric and rank >= _DATED
        )
    if rank >= _DATED or name.has(names.DATE | names.YEAR | {"at", "on", "month"}):
        return True
    # With no help from the name, only numbers that could hardly be anything else.
    if survey.numbers.max() > _LARGEST_MILLISECONDS or rank == _WRONG or axis.calendar != given.calendar:
        return False
    starts = (
        np.array([start for start, _ in _periods(survey.numbers[:200].tolist(), axis)]) / (365.25 * DAY)
        + 1970
    )
    earliest = 1700 if axis.time_format in ("year", "compact") else 1995
    return bool(np.all((starts >= earliest) & (starts <= date.today().year + 1)))


def _with_parts(found: _Candidate, records: list[Record], columns: list[str], given: TimeAxis) -> _Candidate:
    """Add the month, the day and the time of day, where other columns hold them."""
    if found.numeric:
        return found
    base = parse_name(found.columns[0])
    allowed = set(base.words) | {"of", "the", "utc", "gmt", "local", "num", "number", "name"}
    steps = (
        (names.MONTH | names.DATE - names.DAY, 300 * DAY),
        (names.DAY, 27 * DAY),
        (names.CLOCK, DAY - 3600),
    )
    for vocabulary, coarser_than in steps:
        for column in columns:
            name = parse_name(column)
            if found.length < coarser_than or column in found.columns or name.foreign:
                continue
            if not (name.has(vocabulary) and name.is_only(vocabulary | allowed)):
                continue
            if vocabulary is names.CLOCK and not _are_clocks([record.get(column) for record in records]):
                continue
            if vocabulary is names.DAY and len(found.columns) == 1 and not base.has(names.MONTH):
                continue
            joined = _candidate(records, [*found.columns, column], given)
            if joined and joined.readable >= 0.9 * found.readable and joined.within(found) > 0.9:
                finer = sum(
                    a[1] - a[0] < b[1] - b[0] for a, b in zip(joined.periods, found.periods, strict=True)
                )
                found = joined if finer > 0.2 * len(records) else found
    return found


def _are_clocks(cells: list[Any]) -> bool:
    def is_clock(cell: Any) -> bool:
        if not isinstance(cell, str):
            return isinstance(cell, time | timedelta) or (isinstance(cell, float) and 0 <= cell < 1)
        try:
            rest, clock = split_clock(f" {cell[:40]}")
        except UnreadableError:
            return False
        return clock is not None and not rest.strip()

    filled = [cell for cell in cells if cell not in (None, "")]
    return bool(filled) and sum(map(is_clock, filled)) >= 0.9 * len(filled)


def choose_time_columns(
    sample: Sample, taken: set[str], given: TimeAxis, texts_beside: Callable[[set[str]], list[str]]
) -> tuple[list[str], str | None]:
    """The columns that date a document, none if nothing does, and a doubt to pass on.

    `texts_beside` gives the text columns, if these others are dates.
    """
    records = sample.records[:: max(1, len(sample.records) // _ROWS_MEASURED)]
    columns = [column for column in sample.columns if column not in taken]
    filled = (column for column in columns if column in sample.filled_columns)
    found = [candidate for column in filled if (candidate := _candidate(records, [column], given))]
    if not found:
        return _named_but_unread(sample, columns, given), None
    if all(candidate.rank == _WRONG for candidate in found):
        raise InputError(
            f"the only dates are in {listing([c.columns[0] for c in found])}, which may not be the "
            "documents' own: set time_column to the right one, or to none"
        )
    contenders = _in_contention(found)
    if any(_is_as_good(peer, contenders[0]) for peer in contenders[1:]):
        contenders = _named_after(texts_beside({c.columns[0] for c in found}), contenders)
    first, *peers = contenders
    best = _with_parts(first, records, columns, given)
    peers = [peer for peer in peers if peer.columns[0] not in best.columns]
    differing = [peer for peer in peers if _disagree(peer, best)]
    if rivals := [peer for peer in differing if _is_as_good(peer, first)]:
        choices = listing([candidate.columns[0] for candidate in (best, *rivals)])
        raise InputError(f"several columns could be the date: set time_column to one of {choices}")
    for peer in peers:
        agrees = peer.rank > _SECONDARY and peer.readable >= best.readable and peer.within(best) >= 0.99
        if agrees and peer.length < best.length / 2:
            best = _with_parts(peer, records, columns, given)
    chosen = best.columns[0]
    if first.rank < _UNNAMED or (first.rank == _UNNAMED and best.length > 300 * DAY):
        return best.columns, f"{chosen!r} was read as the date for want of a better one: check time_column."
    if first.rank < _PUBLISHED and (others := [peer.columns[0] for peer in differing if peer.rank >= _DATED]):
        return best.columns, f"{chosen!r} was read as the date, not {listing(others)}: check time_column."
    return best.columns, None


def _in_contention(found: list[_Candidate]) -> list[_Candidate]:
    """The candidates that no plain fault rules out, best first."""
    fullest = max(candidate.readable for candidate in found if candidate.rank > _WRONG)
    standings = [
        (
            candidate.rank > _WRONG,
            not candidate.numeric,
            not candidate.by_size_alone,
            candidate.readable >= 0.5 * fullest,
            not any(candidate.is_stamp_on(other) for other in found[:50]),
        )
        for candidate in found
    ]
    top = max(standings)
    left = [candidate for candidate, standing in zip(found, standings, strict=True) if standing == top]
    return sorted(left, key=_preference, reverse=True)


def _named_after(texts: list[str], contenders: list[_Candidate]) -> list[_Candidate]:
    """'Review Date' dates 'Review Text', whatever 'Reply Date' may say."""
    subjects = frozenset(word for column in texts for word in parse_name(column).words) - _PLAIN_WORDS
    best = [candidate for candidate in contenders if _is_as_good(candidate, contenders[0])]
    strangers = [candidate for candidate in best if not parse_name(candidate.columns[0]).has(subjects)]
    if len(strangers) == len(best):
        return contenders
    kin = [candidate for candidate in best if candidate not in strangers]
    return kin + [candidate for candidate in contenders if candidate not in best]


def _preference(candidate: _Candidate) -> tuple[float, ...]:
    name = parse_name(candidate.columns[0])
    in_utc = name.has(frozenset({"utc", "gmt"}))
    return (
        candidate.rank,
        -name.depth,
        round(candidate.readable, 1),
        -candidate.length,
        in_utc,
        name.has(names.CREATED),
    )


def _is_as_good(one: _Candidate, other: _Candidate) -> bool:
    alike = (one.length > 300 * DAY) == (other.length > 300 * DAY)
    return alike and _preference(one)[:2] == _preference(other)[:2]


def _disagree(one: _Candidate, other: _Candidate) -> bool:
    if one.numeric:
        return one.periods != other.periods
    return (
        max(one.within(other, DAY), other.within(one, DAY)) < 0.8 and abs(one.readable - other.readable) < 0.3
    )


def _named_but_unread(sample: Sample, columns: list[str], given: TimeAxis) -> list[str]:
    """A column called `date` is the date even if blank, but must not pass for blank if unreadable."""
    blank = []
    for column in columns:
        name = parse_name(column)
        if _rank(name) < _DATED:
            continue
        surely = _rank(name) >= _CREATED or name.is_only(names.YEAR)
        given_cells = [cell for cell in sample.cells(column) if simplify(cell) is not None]
        if surely and Survey(given_cells).n_dates:
            return [column]
        texts = [cell for cell in given_cells if isinstance(cell, str) and len(cell) < 100]
        dated = [text for text in texts if (_DIGIT if surely else _DATE_LIKE).search(text)]
        if (dated and 2 * len(dated) >= len(given_cells)) or (
            given_cells and name.phrase in ("date", "timestamp")
        ):
            raise _unreadable_column(column, (dated or given_cells)[0], given)
        if surely and not given_cells:
            blank.append(column)
    return blank[:1]


def _unreadable_column(column: str, example: Any, axis: TimeAxis) -> InputError:
    try:
        TimeReader(axis).read(example)
        problem = ""
    except UnreadableError as error:
        problem = f" ({describe_unreadable(example, error)})"
    return InputError(
        f"no date in {column!r} can be read{problem}: set time_format to a pattern such as %d.%m.%Y, "
        "or time_column to another column or to none"
    )
