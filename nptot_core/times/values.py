"""One cell to one period, under an axis that has been settled."""

import math
import re
from datetime import UTC, date, datetime, timedelta, tzinfo
from functools import lru_cache
from typing import Any

from nptot_core.errors import InputError
from nptot_core.times.axis import DAY, TimeAxis
from nptot_core.times.digits import parse_pattern
from nptot_core.times.names import AMBIGUOUS_ZONES, ZONE_HOURS
from nptot_core.times.numbers import (
    FIRST_SECOND,
    LAST_SECOND,
    PLACEHOLDER_NUMBERS,
    TICKS_A_SECOND,
    as_number,
    read_number,
)
from nptot_core.times.spelling import (
    BLANKS,
    LONGEST_DATE,
    Clock,
    Days,
    UnreadableError,
    days_of,
    spell,
    split_clock,
    year_pair,
)
from nptot_core.times.zones import find_zone

Period = tuple[float, float]
UNDATED: Period = (math.nan, math.nan)
PLACEHOLDER: Period = (float("nan"), float("nan"))
"""Undated too, told apart by identity: what databases write for no date, such as 9999-12-31."""
ORDER_NAMES = {"dmy": "day-first", "mdy": "month-first", "ymd": "year-first"}

TIMESTAMP = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(?:\.\d+)?(?:Z|[-+]\d\d:?\d\d)?", re.ASCII)
_SECONDS = re.compile(
    r"(?<=[ T])([01]?\d|2[0-3]):([0-5]\d):([0-5]\d)(?:\.\d+)?(?: ?([AaPp])[Mm])?(?![\w:.,])", re.ASCII
)
_DIGITS = re.compile(r"\d{9,19}(?:\.\d{1,9})?", re.ASCII)
_YEAR_DOT_MONTH = re.compile(r"[12]\d{3}\.(?:0[1-9]|1[0-2])")
_MONTH_DOT_YEAR = re.compile(r"(?:0?[1-9]|1[0-2])\.[12]\d{3}")
PLACEHOLDER_TEXT = re.compile(r"9999\D|0001-01-01|\d\d?[-./]\d\d?[-./]9999|0?1[./]0?1[./]0001")
_WRAPPED_EPOCH = re.compile(r"/Date\((-?\d{1,14})(?:[-+]\d{4})?\)/")
_EPOCH = datetime(1970, 1, 1)
_REMEMBERED = 1 << 16
_EARLIEST, _LATEST = float(FIRST_SECOND + DAY), float(LAST_SECOND)


class OrderError(UnreadableError):
    """The order of day and month is not settled, or this value contradicts it."""


def simplify(value: Any, dotted_months: bool = True) -> str | float | None:
    """Reduce any cell to the text of a date, a number, or None for a blank."""
    if isinstance(value, str):
        text = value.strip(" \t\r\n\u00a0\u200b\u200e\u200f\ufeff'\"=")
        if text.lower() in BLANKS:
            return None
        if (
            dotted_months
            and len(text) <= 7
            and (_YEAR_DOT_MONTH.fullmatch(text) or _MONTH_DOT_YEAR.fullmatch(text))
        ):
            return text
        number = as_number(text) if len(text) <= LONGEST_DATE else None
        return text if number is None else number
    if value is None:
        return None
    if isinstance(value, date):
        return simplify(value.isoformat())
    if (number := as_number(value)) is not None:
        return None if math.isnan(number) else number
    if isinstance(value, list | tuple):
        # Citation formats give [[year, month, day]].
        if len(value) <= 1:
            return simplify(value[0]) if value else None
        if len(value) <= 3 and all(isinstance(part, int) for part in value):
            return "-".join(map(str, value))
    return simplify(str(value))


class TimeReader:
    """Reads cells on one axis. `read` raises UnreadableError."""

    def __init__(self, axis: TimeAxis) -> None:
        self.axis = axis
        self.saw_short_year = False
        self._zone = find_zone(axis.timezone)
        self._pattern = axis.time_format if "%" in (axis.time_format or "") else None
        self._calendar = None if axis.calendar == "gregorian" else axis.calendar
        self._plain_timestamps = not (axis.numeric or axis.whole_days or self._pattern or self._calendar)
        self._counts_seconds = self._plain_timestamps and (axis.time_format or "").startswith("epoch")
        self._known: dict[str | int | float, Period] = {}

    def read(self, value: Any) -> Period:
        kind = type(value)
        if kind is str and self._plain_timestamps and TIMESTAMP.fullmatch(value):
            try:
                moment = datetime.fromisoformat(value)
            except ValueError:
                return self._read(value)
            if moment.tzinfo is None:
                moment = moment.replace(tzinfo=self._zone)
            start = moment.timestamp() // 1.0
            if _EARLIEST <= start < _LATEST:
                return start, start + 1.0
        if kind is str and self._plain_timestamps and (match := _SECONDS.search(value)):
            return self._read_timestamp(value, match)
        if self._counts_seconds and (
            _DIGITS.fullmatch(value) if kind is str else kind in (int, float) and 1e8 < value < 1e19
        ):
            first, after, _ = read_number(float(value), self.axis.time_format)
            return float(first), float(after)
        if kind is not str and kind is not int and kind is not float:
            return self._read(value)
        period = self._known.get(value)
        if period is None:
            if len(self._known) >= _REMEMBERED:
                self._known.clear()
            period = self._known[value] = self._read(value)
        return period

    def _read_timestamp(self, text: str, match: re.Match[str]) -> Period:
        """Rows differ in every second but share their days, so the rest of the spelling is read once."""
        hour, minute, second, half = match.groups()
        frame = _frame(text[: match.start()], text[match.end() :]) if len(text) <= LONGEST_DATE else None
        hours = int(hour)
        if frame is None or (half and hours > 12) or "9999" in frame[0] or "0001" in frame[0]:
            return self._read(text)
        first, after = self._days(frame[0])
        if after - first != 1:
            return self._read(text)
        if half:
            hours = hours % 12 + (12 if half in "pP" else 0)
        start = first * DAY + hours * 3600 + int(minute) * 60 + int(second)
        return self._place(start, start + 1, frame[1])

    def _read(self, value: Any) -> Period:
        simple = simplify(value, dotted_months=not self.axis.numeric)
        if simple is None:
            return UNDATED
        if self.axis.numeric:
            if isinstance(simple, str) or not abs(simple) < 1e30:
                raise UnreadableError("the time axis is a plain number")
            return simple, simple
        if self._pattern and not isinstance(value, date):
            digits = isinstance(value, float) and value.is_integer()
            return self._read_pattern(str(int(value) if digits else value).strip(), self._pattern)
        if isinstance(simple, str):
            return PLACEHOLDER if PLACEHOLDER_TEXT.match(simple) else self._read_text(simple)
        if simple in PLACEHOLDER_NUMBERS and self.axis.time_format not in TICKS_A_SECOND:
            return PLACEHOLDER
        if self._calendar and self.axis.time_format in ("year", "compact"):
            return self._read_text(_with_separators(simple))
        start, end, local = read_number(simple, self.axis.time_format)
        if self.axis.whole_days and end - start < DAY and start % DAY == 0:
            end = start + DAY
        return self._place(start, end, None) if local else (float(start), float(end))

    def _read_text(self, text: str) -> Period:
        if len(text) > LONGEST_DATE:
            raise UnreadableError
        if text[0] == "/" and (match := _WRAPPED_EPOCH.fullmatch(text)):
            start, end, _ = read_number(float(match[1]), "epoch_milliseconds")
            return float(start), float(end)
        if self.axis.year_pairs and (days := year_pair(text, self._calendar)):
            return self._period(days, None)
        rest, clock = split_clock(text)
        return self._period(self._days(rest), clock)

    def _days(self, text: str) -> Days:
        days, by_order, short_year = spell(text, self._calendar)
        self.saw_short_year |= short_year
        if days:
            return days
        order = self.axis.date_order
        if order is None:
            if len(by_order) > 1 and by_order.get("dmy") == by_order.get("mdy") and "dmy" in by_order:
                return by_order["dmy"]
            raise OrderError("the order of day and month is not settled; set date_order")
        if order not in by_order:
            raise OrderError(f"the column is read {ORDER_NAMES[order]}")
        return by_order[order]

    def _period(self, days: Days, clock: Clock | None) -> Period:
        start, end = days[0] * DAY, days[1] * DAY
        if clock is None:
            return self._place(start, end, None)
        if end - start != DAY:
            raise UnreadableError("it has a time of day but no day")
        if clock.seconds or not self.axis.whole_days:
            start, end = start + clock.seconds, start + clock.seconds + clock.length
        return self._place(start, end, clock.zone)

    def _place(self, start: int, end: int, zone: int | str | None) -> Period:
        """From seconds on a wall clock to seconds in UTC."""
        if not _EARLIEST <= start < _LATEST:
            raise UnreadableError("it is outside the years 1 to 9998")
        if isinstance(zone, str):
            zone = self._named_offset(zone, start)
        if zone is not None or self._zone is UTC:
            return float(start - (zone or 0)), float(end - (zone or 0))
        first = start - _offset(self._zone, start)
        # A period of under a day keeps its length when the clocks change within it.
        after = first + end - start if end - start < DAY else end - _offset(self._zone, end)
        return float(first), float(max(after, first + 1))

    def _named_offset(self, name: str, wall: int) -> int:
        if self._zone is not UTC and self._zone.tzname(_EPOCH + timedelta(seconds=wall)) == name:
            return _offset(self._zone, wall)
        if name in ZONE_HOURS:
            return int(ZONE_HOURS[name] * 3600)
        if name in AMBIGUOUS_ZONES:
            raise UnreadableError(f"{name} names several zones; set timezone to the one that is meant")
        try:
            return _offset(find_zone(name), wall)
        except InputError:
            raise UnreadableError("its zone is unknown") from None

    def _read_pattern(self, text: str, pattern: str) -> Period:
        try:
            moment = parse_pattern(text, pattern)
        except (ValueError, re.error):
            raise UnreadableError(f"it does not match time_format {pattern!r}") from None
        fields = set(re.findall(r"%(.)", pattern))
        if fields.isdisjoint("djcxauwA"):
            month = None if fields.isdisjoint("mbB") else moment.month
            return self._period(days_of(moment.year, month, calendar=self._calendar), None)
        days = days_of(moment.year, moment.month, moment.day, calendar=self._calendar)
        length = 1 if fields & set("ScX") else 60 if "M" in fields else 3600 if fields & set("HI") else None
        offset = moment.utcoffset()
        zone = None if offset is None else int(offset.total_seconds())
        seconds = moment.hour * 3600 + moment.minute * 60 + moment.second
        return self._period(days, Clock(seconds, length, zone) if length else None)


def _with_separators(number: float) -> str:
    """25640114 as 2564-01-14."""
    digits = f"{number:.15g}"
    if not digits.isdigit() or len(digits) not in (4, 6, 8, 12, 14):
        raise UnreadableError
    parts = [digits[:4], *re.findall("..", digits[4:])]
    return f"{'-'.join(parts[:3])} {':'.join(parts[3:])}".strip()


@lru_cache(maxsize=1 << 15)
def _frame(before: str, after: str) -> tuple[str, int | str | None] | None:
    """The date and zone around a time of day, unless they change its meaning, as 'p.m.' does."""
    (rest, early), (_, noon) = (split_clock(f"{before}{clock}{after}") for clock in ("01:00:00", "12:00:00"))
    if early and noon and (early.seconds, noon.seconds) == (3600, DAY // 2) and before[:1] != "=":
        return rest, early.zone
    return None


def _offset(zone: tzinfo, wall: int) -> int:
    if zone is UTC:
        return 0
    offset = zone.utcoffset(_EPOCH + timedelta(seconds=wall))
    return int(offset.total_seconds()) if offset else 0


def describe_unreadable(value: Any, error: UnreadableError) -> str:
    shown = str(value)
    shown = repr(shown if len(shown) <= 60 else shown[:60] + "...")
    return f"{shown} is not a readable date" + (f": {error}" if str(error) else "")
