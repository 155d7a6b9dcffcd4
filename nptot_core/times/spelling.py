"""One written date, taken apart into its days, its time of day and its zone."""

import re
import unicodedata
from datetime import date
from functools import lru_cache
from typing import NamedTuple

from nptot_core.times.axis import Calendar, DateOrder
from nptot_core.times.calendars import (
    Hint,
    hint_of_year,
    ordinal_of,
    this_year,
    with_english_months,
    without_eras,
)
from nptot_core.times.names import AMBIGUOUS_ZONES, SEASONS, WORD, ZONE_HOURS, fold, month_number

EPOCH_ORDINAL = date(1970, 1, 1).toordinal()
LONGEST_DATE = 100

Days = tuple[int, int]
"""The first day and the day after the last, counted from 1970."""

BLANKS = frozenset(
    {"", "-", "--", "–", "—", "?", ".", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "nat", "null", "none"}
    | {"\\n", "nd", "n.d.", "s.d.", "o.j.", "undated", "unknown", "no date", "missing"}
    | {"0000-00-00", "0000-00-00 00:00:00"}
)


class UnreadableError(ValueError):
    """A value is not a date. The message, if any, says why."""


class Clock(NamedTuple):
    seconds: int
    length: int
    zone: int | str | None
    """Seconds east of UTC, or a name."""


class Spelling(NamedTuple):
    """What a date's words and numbers can mean."""

    days: Days | None
    by_order: dict[DateOrder, Days]
    """Filled instead of `days` where the meaning depends on the order of day and month."""
    short_year: bool = False


_ZONE_NAMES = "|".join(sorted([*ZONE_HOURS, *AMBIGUOUS_ZONES], key=len, reverse=True))
_ZONE = rf"""
    (?:\s*\(?(?P<name>{_ZONE_NAMES})(?![a-z])\)?)?
    (?:\s*(?P<sign>[-+−])(?P<hours>\d\d?)(?::?(?P<minutes>\d\d))?(?::\d\d)?(?!\d))?
    (?:\s*\[(?P<region>[\w/+-]+)\]|\s*\([^()]*\)|\s+(?:{_ZONE_NAMES})\b)?
"""
_HALF = r"(?P<half>[ap])\.?\s?m\b\.?"
_CLOCKS = [
    re.compile(pattern + _ZONE, re.VERBOSE | re.IGNORECASE)
    for pattern in (
        rf"(?:(?<![\d:])|(?<=\d{{4}}:))(?P<h>\d\d?)[:h](?P<m>\d\d)(?::(?P<s>\d\d)(?:[.,:]\d+)?)?(?!\d)(?:\s*{_HALF})?",
        # Dots, dashes or nothing between the parts: only after a whole date, which they would pass for.
        rf"""(?:(?<=\d{{4}}[T_\ ])|(?<=[-./]\d\d[T_\ ])|(?<=\d{{4}},\ )|(?<=\d{{4}}--))
            (?P<h>\d\d?)[.-](?P<m>\d\d)(?:[.-](?P<s>\d\d)(?:\.\d+)?)?(?![\d.])(?:\s*{_HALF})?""",
        rf"(?<=\d\d[T_])(?P<h>\d\d)(?P<m>\d\d)?(?P<s>\d\d)?(?:\.\d+)?(?!\d)(?:\s*{_HALF})?",
        rf"(?<=\s)(?P<h>\d\d?)(?P<m>)(?P<s>)\s*{_HALF}",
    )
]
_ZONED_DAY = re.compile(r"(\d{4}-\d\d-\d\d)(?:Z|\+\d\d:\d\d|-0\d:00)")
_CJK_CLOCK = re.compile(r"(\d\d?)[时時시]\s*(\d\d?)[分분](?:\s*(\d\d?)[秒초])?")
_CJK_HALF = re.compile(r"(上午|下午|午前|午後|오전|오후)\s*([\d:]+)")
_CJK_DATE = re.compile(r"(\d{4})\s*[年년](?:度|\s*(\d\d?)\s*[月월](?:\s*(\d\d?)\s*[日号일]?)?)?")
_CJK_WEEKDAY = re.compile(r"\w(?:曜日?|요일)|(?:星期|周|週)\w|\([^\W\da-z](?:・\w)?\)")
_FOUR_DIGITS = re.compile(r"(?<!\d)(\d{4})(?:\d{4})?(?!\d)")
_PERSIAN_DIGIT = re.compile(r"[۰-۹]")
_TRIPLE = re.compile(r"(?<!\d)(\d\d?)\s?([-./ ])\s?(\d\d?)(?:\s?\2|,)\s?(\d{4}|\d\d)(?!\d)")
_WEEK = re.compile(r"(\d{4})-?w(\d\d)(?:-?([1-7]))?")
_QUARTER = re.compile(r"(\d{4})[-/ ]?q([1-4])|q([1-4])[-/ ]?(\d{4})")
_YEARS = re.compile(r"(\d{4})\s?[-–/]\s?(\d{4})")
YEAR_AND_TWO_DIGITS = re.compile(r"([12]\d{3})[-–/](\d\d)")
_DECADE = re.compile(r"(\d{3}0)'?s")
_SHORT_MONTH = re.compile(r"\D+[-'’]\d\d")
_DIGITS = re.compile(r"\d+")


def split_clock(text: str) -> tuple[str, Clock | None]:
    """Take the time of day and its zone out of a date."""
    if not text.isascii():
        text = _CJK_CLOCK.sub(_western_clock, text)
        text = _CJK_HALF.sub(lambda m: f" {m[2]} {'am' if m[1] in ('上午', '午前', '오전') else 'pm'}", text)
    if len(text) > 10 and (match := _ZONED_DAY.fullmatch(text)):
        return match[1], None
    for pattern in _CLOCKS:
        if match := pattern.search(text):
            return f"{text[: match.start()]} {text[match.end() :]}", _clock(match)
    return text, None


def _western_clock(match: re.Match[str]) -> str:
    return " " + ":".join(part.zfill(2) for part in match.groups() if part)


def _clock(match: re.Match[str]) -> Clock:
    hour_text, minute_text, second_text, half, name, sign, hours, minutes, region = match.groups()
    hour, minute, second = int(hour_text), int(minute_text or 0), int(second_text or 0)
    if half and hour <= 12:
        hour = hour % 12 + (12 if half in "pP" else 0)
    if minute > 59 or second > 60 or (hour > 23 and (hour, minute, second) != (24, 0, 0)):
        raise UnreadableError("no such time of day")
    zone: int | str | None = name.upper() if name else region
    if sign:
        if int(hours) > 18 or int(minutes or 0) > 59:
            raise UnreadableError("no such offset from UTC")
        zone = (int(hours) * 3600 + int(minutes or 0) * 60) * (1 if sign == "+" else -1)
    length = 1 if second_text else 60 if minute_text else 3600
    return Clock(hour * 3600 + minute * 60 + min(second, 59), length, zone)


def days_of(
    year: int,
    month: int | None = None,
    day: int | None = None,
    months: int = 1,
    *,
    calendar: Calendar | None = None,
) -> Days:
    """The days of a year, of some months, or of one day."""
    try:
        first = ordinal_of(year, 1 if month is None else month, 1 if day is None else day, calendar)
        if day is not None:
            return first - EPOCH_ORDINAL, first - EPOCH_ORDINAL + 1
        years, next_month = divmod(12 * months if month is None else month - 1 + months, 12)
        return first - EPOCH_ORDINAL, ordinal_of(year + years, next_month + 1, 1, calendar) - EPOCH_ORDINAL
    except (ValueError, OverflowError):
        raise UnreadableError("no such day in the calendar") from None


def _full_year(digits: str, calendar: Calendar | None) -> int:
    """Texts come from the past, so '62' is 1962 for as long as 2062 is ahead."""
    if len(digits) > 2:
        return int(digits)
    latest = this_year(calendar) + 1
    return latest - (latest - int(digits)) % 100


@lru_cache(maxsize=1 << 15)
def spell(text: str, calendar: Calendar | None = None) -> Spelling:
    """Read a date that has no time of day in it."""
    text, implied = with_english_months(text)
    text = fold(without_eras(text))
    if not text.isascii():
        # Folding takes Korean syllables apart.
        text = _CJK_WEEKDAY.sub(" ", unicodedata.normalize("NFC", text))
    text = text.strip(" ,.[]'\"\t")
    if implied == "persian" and calendar != "persian":
        raise UnreadableError("its month is Persian; set calendar to persian")
    if days := _named_period(text, calendar):
        return Spelling(days, {})
    numbers = _DIGITS.findall(text)
    if not 1 <= len(numbers) <= 3 or any(len(number) not in (1, 2, 3, 4, 8) for number in numbers):
        raise UnreadableError
    words = WORD.findall(text)
    meanings = [0 if word in SEASONS else month_number(word) for word in words]
    if None in meanings:
        raise UnreadableError
    months = [month for month in meanings if month]
    if months and len(numbers) < 3:
        return _with_month_names(text, numbers, months, calendar)
    if triple := _TRIPLE.search(text):
        return _by_order(triple[1], triple[3], triple[4], calendar)
    return Spelling(_year_first(numbers, bool(words) and SEASONS.isdisjoint(words), calendar), {})


@lru_cache(maxsize=1 << 15)
def calendar_hint(text: str) -> Hint | None:
    """What a date without its time of day says of its calendar."""
    _, implied = with_english_months(text)
    year = _FOUR_DIGITS.search(text)
    if implied == "persian":
        return "persian"
    if year is None:
        return "buddhist" if implied else None
    hint = hint_of_year(int(year[1]))
    if hint != "persian or medieval":
        return hint
    # Only there do the second, fourth and sixth months have 31 days.
    long_month = "31" in _DIGITS.findall(text) and _is_date(text, "persian") and not _is_date(text, None)
    return "persian" if long_month or _PERSIAN_DIGIT.search(text) else hint


def _is_date(text: str, calendar: Calendar | None) -> bool:
    try:
        spell(text, calendar)
    except UnreadableError:
        return False
    return True


def year_pair(text: str, calendar: Calendar | None = None) -> Days | None:
    """A fiscal or academic year such as 1990-91, as both of its calendar years."""
    match = YEAR_AND_TWO_DIGITS.fullmatch(text)
    if match and (int(match[1]) + 1) % 100 == int(match[2]):
        return days_of(int(match[1]), months=2, calendar=calendar)
    return None


def _named_period(text: str, calendar: Calendar | None) -> Days | None:
    if match := _CJK_DATE.fullmatch(text):
        return _year_first([part for part in match.groups() if part], False, calendar)
    if match := _QUARTER.fullmatch(text):
        month = 3 * int(match[2] or match[3]) - 2
        return days_of(int(match[1] or match[4]), month, months=3, calendar=calendar)
    if match := _DECADE.fullmatch(text):
        return days_of(int(match[1]), months=10, calendar=calendar)
    if (match := _YEARS.fullmatch(text)) and 0 <= int(match[2]) - int(match[1]) <= 100:
        return days_of(int(match[1]), months=int(match[2]) - int(match[1]) + 1, calendar=calendar)
    if (days := year_pair(text, calendar)) and int(text[-2:]) > 12:
        return days
    if match := _WEEK.fullmatch(text):
        try:
            first = date.fromisocalendar(int(match[1]), int(match[2]), int(match[3] or 1)).toordinal()
        except ValueError:
            raise UnreadableError("no such week") from None
        return first - EPOCH_ORDINAL, first - EPOCH_ORDINAL + (1 if match[3] else 7)
    return None


def _with_month_names(
    text: str, numbers: list[str], months: list[int], calendar: Calendar | None
) -> Spelling:
    if len(numbers) == 1:
        if len(numbers[0]) < 3 and not _SHORT_MONTH.fullmatch(text):
            raise UnreadableError("it has no year")
        span = (months[-1] - months[0]) % 12 + 1
        days = days_of(_full_year(numbers[0], calendar), months[0], months=span, calendar=calendar)
        return Spelling(days, {}, len(numbers[0]) < 3)
    day, year = reversed(numbers) if len(numbers[0]) > 2 else numbers
    if len(day) > 2 or len(year) < 2:
        raise UnreadableError
    # The last name is the month: before it, 'mar' is a Tuesday in Spanish, French and Italian.
    days = days_of(_full_year(year, calendar), months[-1], int(day), calendar=calendar)
    return Spelling(days, {}, len(year) == 2)


def _by_order(first: str, second: str, third: str, calendar: Calendar | None) -> Spelling:
    orders: list[tuple[DateOrder, str, str, str]] = [
        ("dmy", third, second, first),
        ("mdy", third, first, second),
    ]
    if len(first) == len(second) == len(third) == 2:
        orders.append(("ymd", first, second, third))
    readings = {}
    for order, year, month, day in orders:
        try:
            readings[order] = days_of(_full_year(year, calendar), int(month), int(day), calendar=calendar)
        except UnreadableError:
            continue
    if not readings:
        raise UnreadableError("no such day in the calendar")
    return Spelling(None, readings, len(third) == 2)


def _year_first(numbers: list[str], has_words: bool, calendar: Calendar | None) -> Days:
    lengths = [len(number) for number in numbers]
    if lengths == [8]:
        return days_of(int(numbers[0][:4]), int(numbers[0][4:6]), int(numbers[0][6:]), calendar=calendar)
    if lengths in ([1, 4], [2, 4]) and not has_words:
        return days_of(int(numbers[1]), int(numbers[0]), calendar=calendar)
    if lengths[0] != 4 or any(length > 2 for length in lengths[1:]):
        raise UnreadableError
    parts = [int(number) for number in numbers]
    # Catalogues write an unknown day or month as 00.
    while len(parts) > 1 and parts[-1] == 0:
        parts.pop()
    return days_of(*parts, calendar=calendar)
