"""Whole columns of times: what must be settled once for all their rows, and reading them."""

import re
from array import array
from collections import Counter
from collections.abc import Iterable
from datetime import date
from typing import Any

import numpy as np

from nptot_core.arrays import Floats
from nptot_core.errors import InputError
from nptot_core.times.axis import DAY, Calendar, DateOrder, TimeAxis, Times
from nptot_core.times.calendars import Hint, hint_of_year, likely_calendar
from nptot_core.times.digits import describe_rivals, rival_patterns
from nptot_core.times.numbers import (
    FIRST_SECOND,
    LAST_SECOND,
    PLACEHOLDER_NUMBERS,
    TICKS_A_SECOND,
    are_years,
    find_number_format,
    read_number,
    share_readable,
)
from nptot_core.times.spelling import (
    LONGEST_DATE,
    YEAR_AND_TWO_DIGITS,
    UnreadableError,
    calendar_hint,
    spell,
    split_clock,
    year_pair,
)
from nptot_core.times.values import (
    ORDER_NAMES,
    PLACEHOLDER,
    PLACEHOLDER_TEXT,
    TIMESTAMP,
    Period,
    TimeReader,
    describe_unreadable,
    simplify,
)
from nptot_core.times.zones import find_zone

_LOST_PLUS = re.compile(r"(T\d\d:\d\d(?::\d\d(?:\.\d+)?)?) (\d\d:?\d\d)$")
_SHORT_DASHED = re.compile(r"\d\d-\d\d-\d\d")
_PADDED = re.compile(r"\s*0\d{5,}\s*")


class UnsettledError(InputError):
    """A column holds times, but fits several readings. `axis` is one of them."""

    def __init__(self, message: str, axis: TimeAxis | None = None) -> None:
        super().__init__(message)
        self.axis = axis


class Survey:
    """The evidence in a column for each choice that a single cell cannot make."""

    def __init__(self, values: Iterable[Any] = ()) -> None:
        self.n_dates = self.n_unreadable = self.n_midnights = self.n_other_clocks = 0
        self._numbers = array("d")
        self._dotted = array("d")
        self._fits: Counter[DateOrder] = Counter()
        self._examples: dict[frozenset[DateOrder], str] = {}
        self._n_ordered = self._n_typed = self._n_typed_late = 0
        self._ambiguous: str | None = None
        self._year_may_lead = False
        self._year_pairs: set[str] = set()
        self._months: set[str] = set()
        self._hints: Counter[Hint | None] = Counter()
        self._padded = False
        for value in values:
            self.add(value)

    @property
    def numbers(self) -> Floats:
        # Among other numbers, 1990.11 is a number too and not November.
        return np.array(self._numbers + self._dotted if self._has_fractions() else self._numbers)

    @property
    def needs_every_row(self) -> bool:
        """Whether rows beyond a sample could change the meaning of those that it can read."""
        if likely_calendar(self._hints) == "unsettled":
            return True
        if self._n_ordered:
            day_first, month_first = self._fits["dmy"], self._fits["mdy"]
            agreed = max(day_first, month_first) == self._n_ordered and not self._year_may_lead
            if not agreed or abs(day_first - month_first) < 20:
                return True
        if self._numbers:
            numbers = self.numbers
            found = find_number_format(numbers, False)
            return found != "year" and (found != "epoch" or not np.any(numbers % DAY))
        return not self.n_dates or bool(self.n_midnights and not self.n_other_clocks)

    def _has_fractions(self) -> bool:
        return bool(self._dotted) and any(number % 1 for number in self._numbers)

    def add(self, value: Any) -> None:
        if type(value) is str and TIMESTAMP.fullmatch(value) and "1500" < value < "2300":
            self.n_dates += 1
            self._hints[None] += 1
            self._count_clock(value[11:19] == "00:00:00")
            return
        if isinstance(value, date):
            self._n_typed += 1
            self._n_typed_late += value.day > 12
        simple = simplify(value)
        if isinstance(simple, float):
            self._numbers.append(simple)
            self._padded |= type(value) is str and value[0] in "0 " and bool(_PADDED.fullmatch(value))
        elif simple is not None and not PLACEHOLDER_TEXT.match(simple):
            try:
                self._add_text(simple)
                self.n_dates += 1
            except UnreadableError:
                self.n_unreadable += 1

    def _count_clock(self, midnight: bool) -> None:
        self.n_midnights += midnight
        self.n_other_clocks += not midnight

    def _add_text(self, text: str) -> None:
        if len(text) > LONGEST_DATE:
            raise UnreadableError
        if text.startswith("/Date("):
            return
        if len(text) <= 7 and isinstance(number := simplify(text, dotted_months=False), float):
            self._dotted.append(number)
        if YEAR_AND_TWO_DIGITS.fullmatch(text):
            (self._year_pairs if year_pair(text) else self._months).add(text)
        rest, clock = split_clock(text)
        hint = calendar_hint(rest)
        readings = spell(
            rest, hint and ("buddhist" if hint == "buddhist" else "persian" if hint == "persian" else None)
        ).by_order
        self._hints[hint] += 1
        if clock:
            self._count_clock(clock.seconds == 0)
        if readings:
            self._n_ordered += 1
            for order in readings:
                self._fits[order] += 1
            self._examples.setdefault(frozenset(readings), text)
            if "ymd" in readings and _SHORT_DASHED.match(text):
                self._year_may_lead = True
            if self._ambiguous is None and (
                self._year_may_lead or readings.get("dmy") != readings.get("mdy")
            ):
                self._ambiguous = text

    def settle(
        self, axis: TimeAxis | None = None, inherited: bool = False, dates_expected: bool = False
    ) -> TimeAxis:
        """Fill in what `axis` leaves open. An `inherited` axis is from an earlier column, not options."""
        axis = axis or TimeAxis()
        if axis.numeric:
            return axis
        hints = self._hints + self._hints_of_numbers()
        calendar = axis.calendar or likely_calendar(hints)
        if calendar == "unsettled":
            raise UnsettledError(
                "years between 1300 and 1450 may be Persian, Islamic or medieval: set calendar to persian or "
                "gregorian, or convert Islamic dates before sending them",
                self.settle(axis.model_copy(update={"calendar": "gregorian"}), inherited, dates_expected),
            )
        axis = axis.model_copy(update={"calendar": calendar})
        if "%" in (axis.time_format or ""):
            return axis
        time_format = self._number_format(axis, calendar, inherited, dates_expected)
        if time_format == "number":
            return TimeAxis(numeric=True, time_format="number")
        midnights, others = self.n_midnights, self.n_other_clocks
        if time_format in ("spreadsheet", "epoch", *TICKS_A_SECOND):
            for number in self._numbers:
                if others:
                    break
                try:
                    others += read_number(number, time_format)[0] % DAY != 0
                    midnights += 1
                except UnreadableError:
                    continue
        whole_days = axis.whole_days if inherited else bool(midnights and not others)
        try:
            order = self._order(axis.date_order, inherited)
        except InputError as error:
            raise UnsettledError(str(error), axis.model_copy(update={"date_order": "dmy"})) from None
        pairs = self._year_pairs if not self._months else set()
        year_pairs = axis.year_pairs or len(pairs) > 2 or any(int(pair[-2:]) > 12 for pair in pairs)
        settled = {"time_format": time_format, "date_order": order}
        return axis.model_copy(update=settled | {"whole_days": whole_days, "year_pairs": year_pairs})

    def _hints_of_numbers(self) -> Counter[Hint | None]:
        """Of numbers that are all years, or all years with a month and a day."""
        numbers = self.numbers
        numbers = numbers[~np.isin(numbers, PLACEHOLDER_NUMBERS)]
        if not len(numbers) or not np.all(numbers == np.floor(numbers)):
            return Counter()
        if np.all((numbers >= 1e7) & (numbers < 1e8)):
            if np.any((numbers % 100 > 31) | (numbers % 10_000 > 1231)):
                return Counter()
            days = numbers[:: max(1, len(numbers) // 2000)].astype(int).tolist()
            return Counter(calendar_hint(f"{day // 10_000}-{day // 100 % 100}-{day % 100}") for day in days)
        if numbers.min() < 100 or numbers.max() > 9999:
            return Counter()
        hints: Counter[Hint | None] = Counter()
        for year, count in zip(*np.unique(numbers, return_counts=True), strict=True):
            hint = hint_of_year(int(year))
            if hint is None and year > 2200:
                return Counter()
            hints[hint] += int(count)
        return hints

    def _number_format(
        self, axis: TimeAxis, calendar: Calendar | None, inherited: bool, dates_expected: bool
    ) -> str | None:
        numbers, known = self.numbers, axis.time_format
        if not len(numbers) or (known and not inherited):
            return known
        # "epoch" covers recent times only, so any other number calls for a fresh look.
        needed = 1 if known == "epoch" else 0.5
        if inherited and known and not are_years(numbers) and share_readable(numbers, known) >= needed:
            return known
        n_dates = self.n_dates - (len(self._dotted) if self._has_fractions() else 0)
        if calendar in ("buddhist", "persian") and self._hints_of_numbers():
            return "compact" if numbers.max() > 9999 else "year"
        found = find_number_format(numbers, dates_expected or n_dates > 0)
        if found == "number" and (inherited or n_dates >= len(numbers)):
            return known
        # Beside written dates, numbers are what a spreadsheet made of the others.
        if not n_dates and (found != "number" or dates_expected or self._padded):
            given = numbers[~np.isin(numbers, PLACEHOLDER_NUMBERS)]
            if patterns := rival_patterns(given, found, self._padded):
                reading = axis.model_copy(update={"time_format": patterns[0] if found == "number" else found})
                raise UnsettledError(describe_rivals(given[0], found, patterns), reading)
        return found

    def _order(self, known: DateOrder | None, inherited: bool) -> DateOrder | None:
        if not self._ambiguous or (known and not inherited):
            return known
        self._check_conversion()
        fits = self._fits.copy()
        # Nobody means 2015 by 15/03/21, unless nothing else fits.
        if not (self._year_may_lead or known == "ymd") and fits["ymd"] <= max(fits["dmy"], fits["mdy"]):
            del fits["ymd"]
        ranked = fits.most_common()
        best, most = ranked[0]
        if known:
            if fits[known] < most and self._n_ordered - fits[known] > 0.01 * self._n_ordered:
                raise InputError(
                    f"the corpus is {ORDER_NAMES[known]}, but {self._example(best, known)!r} is not: "
                    "write these dates as year-month-day, or set date_order"
                )
            return known
        if len(ranked) == 1:
            return best
        rival, rival_fits = ranked[1]
        against_best, against_rival = self._n_ordered - most, self._n_ordered - rival_fits
        if against_rival == 0:
            choices = " or ".join(f"{order} ({ORDER_NAMES[order]})" for order, n in ranked if n == most)
            raise InputError(
                f"dates such as {self._ambiguous!r} fit more than one order, and no row settles it: "
                f"set date_order to {choices}"
            )
        # A stray row is a typing slip and is skipped; more of them are two conventions in one column.
        if against_best > max(1, 0.01 * against_rival) or against_rival < 4 * against_best:
            raise InputError(
                f"the dates mix {ORDER_NAMES[best]} ({self._example(best, rival)!r}) with "
                f"{ORDER_NAMES[rival]} ({self._example(rival, best)!r}): correct them, or set date_order "
                f"to {best} or {rival} to skip the rows that do not fit"
            )
        return best

    def _check_conversion(self) -> None:
        """A spreadsheet that expects the other order converts 01/02 wrongly, and leaves 13/02 as text."""
        some_fit_both = any({"dmy", "mdy"} <= fit for fit in self._examples)
        if self._n_typed >= 5 and not self._n_typed_late and self._n_ordered >= 3 and not some_fit_both:
            raise InputError(
                f"a spreadsheet left dates such as {self._ambiguous!r} as text and seems to have swapped day "
                "and month in the others: send the original file, or set date_order to read them as they are"
            )

    def _example(self, fitting: DateOrder, not_fitting: DateOrder) -> str:
        found = (text for fit, text in self._examples.items() if fitting in fit and not_fitting not in fit)
        return next(found, self._ambiguous or "")


def as_cells(values: Any) -> list[Any]:
    """Python values from a list, an array or a data frame column. A lone time is a column of one."""
    if isinstance(values, str) or not isinstance(values, Iterable):
        return [values]
    if not hasattr(values, "__array__"):
        return list(values)
    column = np.atleast_1d(np.asarray(values))
    if column.dtype.kind == "M":
        # As text, each keeps its precision and its year, whatever the unit.
        column = np.datetime_as_string(column)
    cells: list[Any] = column.tolist()
    return cells


def read_times(values: Any, axis: TimeAxis | None = None) -> tuple[Times, TimeAxis]:
    """Read a column of times, on the axis of an earlier column if one is given."""
    if isinstance(values, Times):
        return values, axis or TimeAxis()
    cells = as_cells(values)
    try:
        distinct = list(dict.fromkeys(cells))
    except TypeError:
        distinct = cells
    settled = axis if axis and axis.numeric else Survey(distinct).settle(axis, inherited=axis is not None)
    read = TimeReader(settled).read
    periods = array("d")
    try:
        for cell in cells:
            periods.extend(read(cell))
    except UnreadableError as error:
        position = len(periods) // 2
        raise InputError(f"time {position + 1}: {describe_unreadable(cells[position], error)}") from None
    both = np.array(periods, dtype=np.float64)
    return Times(both[0::2].copy(), both[1::2].copy()), settled


def parse_period(value: Any, axis: TimeAxis, timezone: str | None = None) -> Period:
    """The period that a query's `at`, `from` or `to` means: ISO, a year, a month or epoch milliseconds."""
    simple = simplify(value, dotted_months=not axis.numeric)
    if isinstance(simple, str):
        simple = _LOST_PLUS.sub(r"\1+\2", simple)
    is_year = isinstance(simple, float) and 100 <= simple <= 9999
    if timezone:
        find_zone(timezone)
    query_axis = TimeAxis(
        numeric=axis.numeric,
        timezone=timezone or axis.timezone,
        time_format="epoch_milliseconds",
        date_order=axis.date_order,
    )
    try:
        if simple is None:
            raise UnreadableError
        if is_year and not axis.numeric and isinstance(simple, float):
            if simple % 1:
                return TimeReader(query_axis.model_copy(update={"time_format": "year"})).read(simple)
            simple = f"{simple:04.0f}-00"
        period = TimeReader(query_axis).read(simple)
        if period is PLACEHOLDER:
            # In a query, the ends of the calendar mean "from the start" and "to the end".
            edge = float(LAST_SECOND - DAY if "9999" in str(simple) else FIRST_SECOND + DAY)
            return edge, edge + 1
        return period
    except UnreadableError as error:
        remedy = "a number" if axis.numeric else "1990, 1990-03, 1990-03-15T12:00:00Z or epoch milliseconds"
        raise InputError(f"{describe_unreadable(value, error)}; give {remedy}") from None
