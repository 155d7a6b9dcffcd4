"""Time zones, by the names that mean the same on every machine and in every browser."""

import re
from datetime import UTC, timedelta, timezone, tzinfo
from functools import cache, lru_cache
from importlib.resources import files
from pathlib import Path
from zoneinfo import TZPATH, ZoneInfo

from nptot_core.errors import InputError

# A "+" in a query string arrives as a space.
_OFFSET = re.compile(r"(?:UTC|GMT)?([-+ ])([01]?[0-9]):?([0-5][0-9])?")


@cache
def _iana_names() -> dict[str, str]:
    """By their lower case. A system's folder of zones also holds its own, such as `localtime`."""
    names = files("tzdata").joinpath("zones").read_text().split()
    return {name.lower(): name for name in names if name != "Factory"}


@lru_cache(maxsize=256)
def find_zone(name: str) -> tzinfo:
    """The zone with this IANA name or fixed offset."""
    if name.upper() in ("UTC", "Z", "GMT"):
        return UTC
    if match := _OFFSET.fullmatch(name):
        offset = timedelta(hours=int(match[2]), minutes=int(match[3] or 0))
        return timezone(-offset if match[1] == "-" else offset)
    if name.isascii() and (known := _iana_names().get(name.lower())):
        return ZoneInfo(known)
    raise InputError(
        f"unknown timezone {name[:60]!r}: use a name such as Europe/Berlin, or an offset such as +02:00"
    )


def portable_zone(stored: str) -> str:
    """The IANA name of a zone that was stored under a system's own name. Any other name is unchanged."""
    name = re.sub(r"^(?:posix|right)/", "", stored)
    if name not in ("localtime", "posixrules", "Factory"):
        return name
    for link in (Path(folder, name) for folder in TZPATH):
        if link.exists():
            target = link.resolve().as_posix().rpartition("zoneinfo")[2].partition("/")[2]
            return _iana_names().get(target.lower(), "UTC")
    return "UTC"
