"""Calendars that count their years from another epoch, and the evidence that a column uses one."""

import re
import unicodedata
from collections import Counter
from datetime import date
from functools import cache
from typing import Literal

from nptot_core.times.axis import Calendar

Hint = Literal["buddhist", "persian", "persian or medieval", "islamic or medieval"]
"""What one date's year suggests, if not the Gregorian calendar."""

_YEARS_AHEAD = {"buddhist": 543, "persian": -621}
# A calendar applies to these years alone, so Gregorian dates can stand in the same column.
_YEARS = {"buddhist": range(2300, 2700), "persian": range(1200, 1500)}
_FIRST_LIKELY_BUDDHIST, _FIRST_LIKELY_PERSIAN = 2443, 1300
_FIRST_YEARS_OF_ERAS = {
    "明治": 1868,
    "大正": 1912,
    "昭和": 1926,
    "平成": 1989,
    "令和": 2019,
    "民國": 1912,
    "民国": 1912,
}
_ERA_LETTERS = {"M": "明治", "T": "大正", "S": "昭和", "H": "平成", "R": "令和"}
_ERA = re.compile(
    rf"(?:中[華华])?({'|'.join(_FIRST_YEARS_OF_ERAS)})\s*(元|\d{{1,3}})(?!\d)"
    r"|^\s*([MTSHR])\.?(\d\d?)(?=[./]\d\d?[./]\d|年)"
)
_THAI_FILLERS = re.compile(r"พ\.?ศ\.?|ค\.ศ\.|วัน\S*?ที่|เวลา|น\.\s*$")
_ENGLISH_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_THAI_OR_ARABIC_SCRIPT = re.compile(r"[\u0621-\u06cc\u0e01-\u0e4e]")


def this_year(calendar: Calendar | None) -> int:
    return date.today().year + _YEARS_AHEAD.get(calendar or "", 0)


def ordinal_of(year: int, month: int, day: int, calendar: Calendar | None) -> int:
    """As `date.toordinal`. Raises ValueError if the calendar has no such day."""
    if calendar is None or year not in _YEARS.get(calendar, ()):
        return date(year, month, day).toordinal()
    if calendar == "buddhist":
        return date(year - _YEARS_AHEAD[calendar], month, day).toordinal()
    from persiantools.jdatetime import JalaliDate

    converted: date = JalaliDate(year, month, day).to_gregorian()  # type: ignore[no-untyped-call]
    return converted.toordinal()


def without_eras(text: str) -> str:
    """令和3年, R3.1.14 and 民國110年 name their epoch, so they need no evidence."""

    def gregorian(match: re.Match[str]) -> str:
        era, year = match[1] or _ERA_LETTERS[match[3]], match[2] or match[4]
        return str(_FIRST_YEARS_OF_ERAS[era] + (0 if year == "元" else int(year) - 1))

    return _ERA.sub(gregorian, unicodedata.normalize("NFKC", text))


@cache
def _local_months() -> tuple[re.Pattern[str], dict[str, tuple[int, Calendar]]]:
    from babel import Locale
    from persiantools.jdatetime import MONTH_NAMES_FA

    months: dict[str, tuple[int, Calendar]] = {
        name: (number, "persian") for number, name in enumerate(MONTH_NAMES_FA) if name
    }
    for width in ("wide", "abbreviated"):
        months |= {
            name: (number, "buddhist") for number, name in Locale("th").months["format"][width].items()
        }
    names = "|".join(map(re.escape, sorted(months, key=len, reverse=True)))
    return re.compile(rf"(?<![\u0621-\u06cc])(?:{names})(?![\u0621-\u06cc])"), months


def with_english_months(text: str) -> tuple[str, Calendar | None]:
    """A Thai or Persian month as the English one of the same number, and the calendar that it goes with."""
    if not _THAI_OR_ARABIC_SCRIPT.search(text):
        return text, None
    pattern, months = _local_months()
    match = pattern.search(text.replace("ي", "ی"))
    if match is None:
        return _THAI_FILLERS.sub(" ", text), None
    number, calendar = months[match[0]]
    english = f"{text[: match.start()]} {_ENGLISH_MONTHS[number - 1]} {text[match.end() :]}"
    return _THAI_FILLERS.sub(" ", english), calendar


def hint_of_year(year: int) -> Hint | None:
    if _FIRST_LIKELY_BUDDHIST <= year <= this_year("buddhist") + 1:
        return "buddhist"
    if _FIRST_LIKELY_PERSIAN <= year <= this_year("persian") + 1:
        return "persian or medieval"
    # Islamic years are 3% shorter than solar ones.
    return (
        "islamic or medieval" if _FIRST_LIKELY_PERSIAN <= year <= 1.031 * this_year("persian") + 1 else None
    )


def likely_calendar(hints: Counter[Hint | None]) -> Calendar | Literal["unsettled"] | None:
    """From the hints of a column's dates. A few odd years are slips, or part of a long history."""
    early = hints["persian"] + hints["persian or medieval"] + hints["islamic or medieval"]
    if 5 * hints["buddhist"] > hints.total():
        return "buddhist"
    if hints["persian"] and 5 * early > hints.total() and not hints["islamic or medieval"]:
        return "persian"
    return "unsettled" if early > 0.9 * hints.total() else None
