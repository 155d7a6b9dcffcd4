"""Dates typed with no separators, such as 030402, which pass for other kinds of number."""

import time
from datetime import date, datetime

import numpy as np

from nptot_core.arrays import Floats
from nptot_core.times.axis import DAY

_WIDTHS = {"%Y": 4, "%y": 2, "%m": 2, "%d": 2, "%H": 2, "%M": 2, "%S": 2}
_PATTERNS = ("%d%m%y", "%m%d%y", "%y%m%d", "%d%m%Y", "%m%d%Y", "%Y%m%d%H", "%y%m%d%H%M", "%y%m%d%H%M%S")
_MEANINGS = {"spreadsheet": "spreadsheet days", "compact": "years and months", "number": "plain numbers"}
_NUMBERS_TRIED = 200
_FEW_MONTHS = 8
_USUAL_SPAN_DAYS = 30 * 365


def _width(pattern: str) -> int:
    """The digits of a pattern that has nothing else, or 0."""
    widths = [_WIDTHS.get(pattern[at : at + 2], 0) for at in range(0, len(pattern), 2)]
    return sum(widths) if all(widths) else 0


def parse_pattern(text: str, pattern: str) -> datetime:
    """`strptime`, for numbers that have lost their leading zero and years of two digits that are past."""
    if text.isdigit() and len(text) == _width(pattern) - 1:
        text = f"0{text}"
    moment = datetime.strptime(text, pattern)
    if "%y" in pattern and moment.year > date.today().year + 1:
        return moment.replace(year=moment.year - 100)
    return moment


def _days(numbers: list[float], pattern: str) -> list[int]:
    """The days that the numbers spell under a pattern, or none if more than a few do not fit it."""
    days = []
    for number in numbers:
        if number % 1 or not 10 ** (_width(pattern) - 2) <= number < 10 ** _width(pattern):
            continue
        try:
            moment = parse_pattern(str(int(number)), pattern)
        except ValueError:
            continue
        if 1800 <= moment.year <= date.today().year + 1:
            days.append(moment.toordinal())
    return days if len(days) >= 0.95 * len(numbers) else []


def rival_patterns(numbers: Floats, time_format: str, padded: bool) -> list[str]:
    """The patterns that explain the numbers as well as `time_format` does. `padded`: some begin with 0."""
    distinct = np.unique(numbers[np.isfinite(numbers)])
    if time_format == "year" or not len(distinct):
        return []
    # Among many real days, one would fall after the 12th and be no month.
    if time_format == "compact" and (len(distinct) >= _FEW_MONTHS or distinct[-1] >= 1e6):
        return []
    # Ten digits are seconds from 2001 on; twelve would be milliseconds before that.
    if time_format.startswith("epoch") and not padded and distinct[-1] < time.time() + 365 * DAY:
        return []
    tried = distinct[:: max(1, len(distinct) // _NUMBERS_TRIED)].tolist()
    fits = {pattern: days for pattern in _PATTERNS if (days := _days(tried, pattern))}
    if time_format == "spreadsheet" and not padded:
        # The spreadsheet days of 2010 to 2017 all spell a day of April, but in every year of a century.
        widest = max(_USUAL_SPAN_DAYS, distinct[-1] - distinct[0])
        return [pattern for pattern, days in fits.items() if max(days) - min(days) <= widest]
    return list(fits)


def describe_rivals(example: float, time_format: str, patterns: list[str]) -> str:
    digits = str(int(example)).zfill(_width(patterns[0]))
    meaning = _MEANINGS.get(time_format, "a count since 1970")
    return (
        f"numbers such as {digits} may be {meaning} or dates without separators: "
        f"set time_format to {time_format} or {' or '.join(patterns)}"
    )
