"""Bare numbers as times. What they count is settled for a whole column, from their sizes."""

import math
import re
from decimal import Decimal
from numbers import Real

import numpy as np

from nptot_core.arrays import Floats
from nptot_core.times.axis import DAY
from nptot_core.times.spelling import UnreadableError, days_of

TICKS_A_SECOND = {
    "epoch_seconds": 1,
    "epoch_milliseconds": 10**3,
    "epoch_microseconds": 10**6,
    "epoch_nanoseconds": 10**9,
}
NUMBER_FORMATS = ("year", "compact", "epoch", *TICKS_A_SECOND, "spreadsheet", "number")

FIRST_SECOND, LAST_SECOND = days_of(1)[0] * DAY, days_of(9998)[1] * DAY
_YEARS = (1000, 2200)
_RECENT_SECONDS = (1e8, 7.3e9)  # 1973 to 2200, where the size of a count gives away its unit
_SPREADSHEET_DAYS = (10_000, 73_051)  # 1927 to 2099
_SPREADSHEET_1970 = 25_569
_MOST = 0.9
PLACEHOLDER_NUMBERS = (0, -1, 9999, 99991231)

_NUMBER = re.compile(r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]{1,3})?")
_GROUPED = re.compile(r"-?[0-9]{1,3}([,. '\u00a0\u202f])[0-9]{3}(?:\1[0-9]{3})+(?:(?!\1)[.,][0-9]+)?")
_GROUPED_YEAR = re.compile(r"1[, ][0-9]{3}|2[, ]0[0-9]{2}")
_DECIMAL_COMMA = re.compile(r"-?(?:[0-9]{4,},[0-9]+|[0-9]+,(?:[0-9]{1,2}|[0-9]{4,}))")


def as_number(value: object) -> float | None:
    """The number that a cell holds, as a number or as text."""
    if isinstance(value, str):
        if _NUMBER.fullmatch(value):
            return float(value)
        if _DECIMAL_COMMA.fullmatch(value):
            return float(value.replace(",", "."))
        if _GROUPED_YEAR.fullmatch(value):
            return float(value[0] + value[2:])
        if match := _GROUPED.fullmatch(value):
            return float(value.replace(match[1], "").replace(",", "."))
        return None
    if isinstance(value, bool) or not isinstance(value, float | int | Real | Decimal):
        return None
    try:
        return float(value)
    except OverflowError:
        return math.inf


def _share(numbers: Floats, low: float, high: float) -> float:
    return float(np.mean((numbers >= low) & (numbers <= high)))


def are_years(numbers: Floats) -> bool:
    """Whole numbers, mostly of four digits; a few may be earlier years, or placeholders such as 0."""
    whole = numbers[numbers == np.floor(numbers)]
    real = whole[~np.isin(whole, PLACEHOLDER_NUMBERS)]
    if len(whole) < _MOST * len(numbers) or not len(real):
        return False
    strays = round(len(real) * (1 - _share(real, 100, _YEARS[1])))
    # Counting from 0 or 1 passes through the years too, but leaves no gap below them.
    counts_up = len(np.unique(real[real < 100])) > 10 or (0 in whole and real.min() <= _YEARS[0])
    return _share(real, *_YEARS) >= 0.5 and strays <= max(1, 0.1 * len(real)) and not counts_up


def share_readable(numbers: Floats, time_format: str) -> float:
    """How many of a column's numbers are times in this format, judged on an even sample."""
    sample = numbers[:: max(1, len(numbers) // 500)].tolist()
    readable = 0
    for number in sample:
        try:
            read_number(number, time_format)
            readable += 1
        except UnreadableError:
            continue
    return readable / len(sample)


def find_number_format(numbers: Floats, dates_expected: bool) -> str:
    """`dates_expected`: the column's name or its other cells say that these are calendar dates."""
    if are_years(numbers):
        return "year"
    given = numbers[~np.isin(numbers, PLACEHOLDER_NUMBERS)]
    if not len(given):
        return "epoch" if dates_expected else "number"
    if given.max() > 9999 and share_readable(given, "compact") >= _MOST:
        return "compact"
    # Beside recent times, a small number is a slip and not a moment in 1970.
    large = given[np.abs(given) >= 1e5]
    if len(large) >= _MOST * len(given):
        recent = sum(_share(large / ticks, *_RECENT_SECONDS) for ticks in TICKS_A_SECOND.values())
        if recent > 1 - 1e-9:
            return "epoch"
    size = np.quantile(np.abs(given), _MOST, method="lower")
    for name, ticks in TICKS_A_SECOND.items():
        if _RECENT_SECONDS[0] <= size / ticks < 2e10:
            return name
    if dates_expected and _share(given, *_SPREADSHEET_DAYS) >= _MOST:
        return "spreadsheet"
    return "number"


def read_number(number: float, time_format: str | None) -> tuple[int, int, bool]:
    """A number's period in seconds, and whether that is on the local clock rather than UTC."""
    if not math.isfinite(number):
        raise UnreadableError
    if time_format == "epoch":
        for ticks in TICKS_A_SECOND.values():
            if _RECENT_SECONDS[0] <= number / ticks <= _RECENT_SECONDS[1]:
                return int(number // ticks), int(number // ticks) + 1, False
        raise UnreadableError("the column's other numbers are seconds or milliseconds since 1970")
    if time_format in TICKS_A_SECOND:
        second = int(number // TICKS_A_SECOND[time_format])
        if not FIRST_SECOND <= second < LAST_SECOND:
            raise UnreadableError(f"as {time_format} it is outside the years 1 to 9998")
        return second, second + 1, False
    if time_format == "spreadsheet":
        if not 1 <= number < 2_958_000:
            raise UnreadableError("it is outside the range of spreadsheet dates")
        # Spreadsheets count a 29 February 1900 that never was.
        second = round((number - _SPREADSHEET_1970 + (number < 60)) * DAY)
        return second, second + 1, True
    if time_format == "compact":
        return *_compact(number), True
    if not 100 <= number <= _YEARS[1]:
        raise UnreadableError("it is not a year; set time_format to say what the numbers count")
    first, after = days_of(int(number))
    if number == int(number):
        return first * DAY, after * DAY, True
    second = round((first + (after - first) * (number % 1)) * DAY)
    return second, second + 1, True


def _compact(number: float) -> tuple[int, int]:
    """199003, 19900315, 199003151230 or 19900315123059."""
    digits = str(int(number))
    if number % 1 or len(digits) not in (4, 6, 8, 12, 14) or not _YEARS[0] <= int(digits[:4]) <= _YEARS[1]:
        raise UnreadableError
    parts = [int(digits[at : at + 2]) for at in range(4, len(digits), 2)]
    first, after = days_of(int(digits[:4]), *parts[:2])
    if len(parts) <= 2:
        return first * DAY, after * DAY
    hour, minute, second = (*parts[2:], 0)[:3]
    if hour > 23 or minute > 59 or second > 59:
        raise UnreadableError("no such time of day")
    start = first * DAY + hour * 3600 + minute * 60 + second
    return start, start + (1 if len(digits) == 14 else 60)
