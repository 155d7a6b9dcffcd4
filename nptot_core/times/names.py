"""The words that appear in dates: months, weekdays and zones."""

import re
import unicodedata
from functools import cache

_ENGLISH_MONTHS = "january february march april may june july august september october november december"
_ENGLISH_DAYS = "monday tuesday wednesday thursday friday saturday sunday"
_LOCALES = "de de_AT fr es pt it nl sv da nb fi pl cs ro hu tr ru uk el id ca ar ar_SY hi he"

_MONTHS = {
    name[:length]: number
    for number, name in enumerate(_ENGLISH_MONTHS.split(), 1)
    for length in (3, 4, len(name))
}
_WEEKDAYS = {name[:length] for name in _ENGLISH_DAYS.split() for length in (2, 3, 4, 5, len(name))}
_JOINING_WORDS = "st nd rd th of the at on t de del a as las la le er o um am den der dem om kl klo alle il"
_FILLERS = _WEEKDAYS | set(_JOINING_WORDS.split()) | {"ad", "ce", "uhr", "r", "г", "года", "в", "р", "في"}

# Which months a season covers depends on the hemisphere, so it stands for its whole year.
SEASONS = {"spring", "summer", "autumn", "fall", "winter", "spr", "sum", "aut", "fal", "win"}

# Hours east of UTC: the zones of RFC 822, and abbreviations with one meaning in common use.
ZONE_HOURS: dict[str, float] = {
    **{"Z": 0, "UT": 0, "UTC": 0, "GMT": 0, "WET": 0, "WEST": 1, "BST": 1, "MSK": 3, "SAST": 2},
    **{"EST": -5, "EDT": -4, "CST": -6, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7},
    **{"CET": 1, "CEST": 2, "MEZ": 1, "MESZ": 2, "EET": 2, "EEST": 3, "WAT": 1, "CAT": 2, "EAT": 3},
    **{"JST": 9, "KST": 9, "HKT": 8, "SGT": 8, "PKT": 5, "WIB": 7, "AWST": 8, "AEST": 10, "AEDT": 11},
    **{"ACST": 9.5, "ACDT": 10.5, "NZST": 12, "NZDT": 13, "BRT": -3, "AKST": -9, "AKDT": -8, "HST": -10},
}
# Known as zones, but with several meanings: read only under a `timezone` that uses them.
AMBIGUOUS_ZONES = {"IST", "AST", "ADT", "GST", "SST"}

WORD = re.compile(r"[^\s\d.,/\-–'’_:()|@·]+")


def fold(text: str) -> str:
    """Lower case without accents, so that 'Février' and 'fevrier' are one word."""
    decomposed = unicodedata.normalize("NFKD", text.casefold())
    return "".join(letter for letter in decomposed if unicodedata.category(letter) not in ("Mn", "Cf"))


@cache
def _other_languages() -> tuple[dict[str, int], set[str]]:
    """Month and weekday names from the Unicode locale data, loaded on the first word that is not English."""
    from babel import Locale

    meanings: dict[str, set[int]] = {}
    weekdays: set[str] = set()
    for code in _LOCALES.split():
        locale = Locale.parse(code)
        for context in ("format", "stand-alone"):
            for width in ("wide", "abbreviated"):
                for number, name in locale.months[context][width].items():
                    words = [word for word in WORD.findall(fold(name)) if word != "de"]
                    if len(words) == 1:
                        meanings.setdefault(words[0], set()).add(number)
                for name in locale.days[context][width].values():
                    weekdays.update(WORD.findall(fold(name)))
    months = {word: min(numbers) for word, numbers in meanings.items() if len(numbers) == 1}
    return months | {"mrz": 3, "maerz": 3, "setiembre": 9, "fev": 2}, weekdays


def month_number(word: str) -> int | None:
    """The month that a folded word names; 0 for a weekday or a joining word; None for any other word."""
    if word in _MONTHS:
        return _MONTHS[word]
    if word in _FILLERS:
        return 0
    months, weekdays = _other_languages()
    return months.get(word, 0 if word in weekdays else None)
