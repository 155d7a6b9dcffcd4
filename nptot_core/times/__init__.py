"""Dates as people write them, turned into periods on one axis and back."""

from nptot_core.times.axis import TimeAxis, Times, format_time, format_times, time_range
from nptot_core.times.column import parse_period, read_times
from nptot_core.times.zones import find_zone, portable_zone

__all__ = [
    "TimeAxis",
    "Times",
    "find_zone",
    "format_time",
    "format_times",
    "parse_period",
    "portable_zone",
    "read_times",
    "time_range",
]
