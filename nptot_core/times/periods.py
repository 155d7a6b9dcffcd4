"""Calendar periods in a time zone, and the windows that queries name."""

import math
from datetime import UTC, datetime, timedelta, tzinfo
from typing import Any

import numpy as np

from nptot_core.arrays import Floats, Integers
from nptot_core.errors import InputError
from nptot_core.times.axis import TimeAxis
from nptot_core.times.column import parse_period

Interval = str | float

DAY = 86_400
_MONTH = 30.436875 * DAY
_MONTHS = {"month": 1, "quarter": 3, "year": 12, "decade": 120}
SECONDS: dict[str, float] = {"minute": 60, "hour": 3600, "day": DAY, "week": 7 * DAY} | {
    name: months * _MONTH for name, months in _MONTHS.items()
}

_EPOCH = datetime(1970, 1, 1)
_MONDAY = 4 * DAY
_EARLIEST, _LATEST = -62_135_000_000, 253_402_000_000
_READABLE_PERIODS = 250
_FEWEST_PERIODS = 8
_STRAY_FRACTION = 0.01
_STRAY_DISTANCE = 0.5


def window(start: Any, end: Any, axis: TimeAxis, timezone: str | None = None) -> tuple[float, float]:
    """From the beginning of `start` to the exclusive end of `end`; infinite where one is not given."""
    low = -math.inf if start is None else parse_period(start, axis, timezone)[0]
    high = math.inf if end is None else parse_period(end, axis, timezone)[1]
    if axis.numeric:
        high = math.nextafter(high, math.inf)
    if high <= low:
        raise InputError(f"the window starts at {start}, after its end at {end}: swap them")
    return low, high


def read_interval(interval: Any, axis: TimeAxis) -> Interval:
    """`auto`, a calendar unit, or the width of a period on a numeric axis."""
    name = str(interval).strip().lower()
    if name == "auto" or (name in SECONDS and not axis.numeric):
        return name
    if not axis.numeric:
        raise InputError(f"unknown interval '{name[:40]}': use auto, {', '.join(SECONDS)}")
    try:
        if 1e-30 < float(name) < 1e30:
            return float(name)
    except ValueError:
        pass
    raise InputError(
        f"the time axis is a plain number: interval is auto or a width such as 10, not '{name[:40]}'"
    )


def length_of(interval: Interval) -> float:
    return SECONDS[interval] if isinstance(interval, str) else interval


def finest_interval(span: float, most: float, axis: TimeAxis, at_least: float = 0) -> Interval | None:
    """The shortest interval, not under `at_least`, that cuts a span into no more than `most` periods."""
    if most < 3:
        return None
    # The span may begin and end inside a period.
    needed = max(span / (most - 2), at_least)
    if not axis.numeric:
        return next((name for name, seconds in SECONDS.items() if seconds >= needed), None)
    if needed <= 1e-30:
        return 1.0
    power = math.floor(math.log10(needed))
    return next(width for step in (1, 2, 5, 10) if (width := float(f"{step}e{power}")) >= needed)


def readable_interval(span: float, precision: float, spacing: float, most: float, axis: TimeAxis) -> Interval:
    """No finer than the dates are written, nor, if enough periods remain, than they are spaced."""
    most = max(min(most, _READABLE_PERIODS), 3)
    # A month of 31 days is still one month.
    finest = finest_interval(span, most, axis, 0.9 * precision) or "decade"
    spaced = finest_interval(span, most, axis, 0.9 * max(precision, min(spacing, span))) or "decade"
    n_periods = span / length_of(spaced)
    # Dates a year apart suit years however few there are.
    regular = length_of(spaced) <= 1.1 * spacing and n_periods > 2.5
    return spaced if axis.numeric or regular or n_periods >= _FEWEST_PERIODS else finest


def period_edges(first: float, last: float, interval: Interval, zone: tzinfo) -> Floats:
    """The edges of the whole periods from the one that holds `first` to the one that holds `last`."""
    if not isinstance(interval, str):
        if max(abs(first), abs(last)) > 1e14 * interval:
            raise InputError(f"interval {interval:g} is too narrow for times as large as {last:g}: widen it")
        steps = np.arange(math.floor(first / interval) - 1, math.floor(last / interval) + 3)
        # Rounding makes 3 * 0.1 the 0.3 that a document has.
        edges = np.array([float(f"{edge:.15g}") for edge in (steps * interval).tolist()])
    elif SECONDS[interval] < DAY:
        step = SECONDS[interval]
        phase = _offset_at(first, zone) % step
        edges = np.arange((first + phase) // step, (last + phase) // step + 2) * step - phase
    else:
        edges = _from_wall_clock(_wall_edges(first - 2 * DAY, last + 2 * DAY, interval), zone)
    return edges[np.searchsorted(edges, first, "right") - 1 : np.searchsorted(edges, last, "right") + 1]


def as_long_before(moment: float, like: tuple[float, float], zone: tzinfo) -> float:
    """The time before `moment` by the length of the window `like`: in whole months or days, if it can be."""
    walls = np.array(
        [round(edge + _offset_at(edge, zone)) for edge in (moment, *like)], dtype="datetime64[s]"
    )
    for unit in ("M", "D"):
        whole = walls.astype(f"datetime64[{unit}]")
        if (whole == walls).all():
            earlier = (whole[:1] - (whole[2] - whole[1])).astype("datetime64[s]")
            return float(_from_wall_clock(earlier.astype(np.int64), zone)[0])
    return moment - (like[1] - like[0])


def core_ranks(moments: Floats) -> tuple[int, int]:
    """The run of sorted moments without the strays: a few at either end, far from all the others."""
    n = len(moments)
    few = max(int(n * _STRAY_FRACTION), 1)
    if n < 6 or moments[-few - 1] == moments[few]:
        return 0, n
    far = _STRAY_DISTANCE * (moments[-few - 1] - moments[few])
    early = np.flatnonzero(np.diff(moments[: few + 1]) > far)
    late = np.flatnonzero(np.diff(moments[-few - 1 :]) > far)
    return int(early[-1]) + 1 if len(early) else 0, n - few + int(late[0]) if len(late) else n


def _wall_edges(first: float, last: float, interval: str) -> Integers:
    if interval not in _MONTHS:
        step = int(SECONDS[interval])
        return np.arange(int(first - _MONDAY) // step, int(last - _MONDAY) // step + 2) * step + _MONDAY
    step = _MONTHS[interval]
    months = np.arange(int(first // _MONTH) // step - 1, int(last // _MONTH) // step + 3) * step
    return months.astype("datetime64[M]").astype("datetime64[s]").astype(np.int64)


def _from_wall_clock(walls: Integers, zone: tzinfo) -> Floats:
    if zone is UTC:
        return walls.astype(float)
    clocks = np.clip(walls, _EARLIEST, _LATEST).astype("datetime64[s]").tolist()
    offsets = [(zone.utcoffset(clock) or timedelta()).total_seconds() for clock in clocks]
    # A zone that crosses the date line skips a day.
    return np.unique(walls - np.array(offsets))


def _offset_at(moment: float, zone: tzinfo) -> float:
    clock = _EPOCH.replace(tzinfo=UTC) + timedelta(seconds=min(max(moment, _EARLIEST), _LATEST))
    return (clock.astimezone(zone).utcoffset() or timedelta()).total_seconds()
