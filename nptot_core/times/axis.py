"""The time axis, periods on it, and how they are written out."""

import math
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, field_validator

from nptot_core.arrays import Booleans, Floats
from nptot_core.times.zones import find_zone, portable_zone

DAY = 86_400
DateOrder = Literal["dmy", "mdy", "ymd"]
Calendar = Literal["gregorian", "buddhist", "persian"]

# Each resolution with the longest period that counts as one, allowing for changes of the clock.
_RESOLUTIONS = (("second", 1), ("minute", 60), ("hour", 3600), ("day", 2 * DAY), ("month", 32 * DAY))


class TimeAxis(BaseModel):
    """What a corpus's times mean, and all that is needed to read more of them in the same way."""

    model_config = ConfigDict(frozen=True)

    numeric: bool = False
    timezone: str = "UTC"
    time_format: str | None = None
    date_order: DateOrder | None = None
    calendar: Calendar | None = None
    """That of the dates as they were written, if stated or not Gregorian. Answers are always Gregorian."""

    whole_days: bool = False
    """Every time of day in the column was midnight, which is how spreadsheets and data frames hold dates."""

    year_pairs: bool = False
    """The column holds years such as 1998-99, so that 2000-01 is not January."""

    @field_validator("timezone")
    @classmethod
    def _zone_exists(cls, name: str) -> str:
        find_zone(name := portable_zone(name))
        return name


@dataclass(frozen=True, eq=False)
class Times:
    """Periods in seconds since 1970 UTC, end exclusive; NaN is undated. On a numeric axis end == start."""

    start: Floats
    end: Floats

    def __len__(self) -> int:
        return len(self.start)

    def __getitem__(self, index: Any) -> "Times":
        return Times(np.atleast_1d(self.start[index]), np.atleast_1d(self.end[index]))

    @property
    def dated(self) -> Booleans:
        return ~np.isnan(self.start)

    @property
    def middle(self) -> Floats:
        return (self.start + self.end) / 2


def format_times(seconds: Any, axis: TimeAxis) -> list[Any]:
    """ISO 8601 with Z, to the nearest second, or plain numbers on a numeric axis. NaN gives None."""
    values = np.asarray(seconds, dtype=np.float64).ravel()
    known = np.isfinite(values)
    whole = np.rint(np.where(known, values, 0).clip(-1e17, 1e17)).astype(np.int64)
    written = values if axis.numeric else np.datetime_as_string(whole.astype("datetime64[s]"), timezone="UTC")
    spelt: list[Any] = list(written.tolist())
    for position in np.flatnonzero(~known).tolist():
        spelt[position] = None
    return spelt


def format_time(seconds: float, axis: TimeAxis) -> Any:
    """One time as `format_times` spells it."""
    if not math.isfinite(seconds):
        return None
    if axis.numeric:
        return float(seconds)
    return f"{np.datetime64(round(min(max(seconds, -1e17), 1e17)), 's')}Z"


def time_range(times: Times, axis: TimeAxis) -> dict[str, Any] | None:
    """The earliest and latest dates, each at the start of its period, and the finest resolution."""
    dated = times[times.dated]
    if not len(dated):
        return None
    shortest = (dated.end - dated.start).min()
    resolution = next((name for name, longest in _RESOLUTIONS if shortest <= longest), "year")
    first, last = format_times([dated.start.min(), dated.start.max()], axis)
    return {"first": first, "last": last, "resolution": "number" if axis.numeric else resolution}
