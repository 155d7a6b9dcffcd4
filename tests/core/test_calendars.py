"""Dates that other calendars, eras and runs of digits spell."""

import random
from datetime import UTC, date, datetime, timedelta, timezone
from email.utils import format_datetime

import pytest

from nptot_core.errors import InputError
from nptot_core.times import TimeAxis, format_times, read_times
from nptot_core.times.column import Survey


def days(values, axis=None):
    times, axis = read_times(values, axis)
    return [spelt[:10] for spelt in format_times(times.start, axis)]


@pytest.mark.parametrize(
    "spelt",
    [
        *("14/01/2564", "2564-01-14", "2564-01-14 09:05:00", 25640114, date(2564, 1, 14), "๑๔/๐๑/๒๕๖๔"),
        *("14 มกราคม พ.ศ. 2564", "วันพฤหัสบดีที่ 14 มกราคม 2564 เวลา 09:05 น.", "14 ม.ค. 64", "14 ม.ค. 2021"),
        *("25 دی 1399", "۱۳۹۹/۱۰/۲۵", "۲۵ دي ۱۳۹۹"),
        *("令和3年1月14日", "令和３年１月１４日（木）", "R3.1.14", "民國110年1月14日"),
        *("2021/01/14(木) 09:05:00", "2021年1月14日 木曜日", "2021년 1월 14일 목요일", "2021.01.14.(목)"),
    ],
    ids=str,
)
def test_one_day_in_other_calendars(spelt):
    assert days([spelt]) == ["2021-01-14"]


def test_months_years_and_leap_days_of_other_calendars():
    assert days(["29/02/2567", "1 มี.ค. 2567", "2024-03-02"]) == ["2024-02-29", "2024-03-01", "2024-03-02"]
    assert days([2563, 2564]) == ["2020-01-01", "2021-01-01"]
    assert days(["1400/02/31", "1403/12/30", "1400/07", 1401]) == [
        *("2021-05-21", "2025-03-20", "2021-09-23", "2022-03-21")
    ]
    assert days([14000231]) == ["2021-05-21"]
    assert days(["平成元年1月8日", "昭和64年"]) == ["1989-01-08", "1989-01-01"]
    assert days(["14~01~2564"], TimeAxis(time_format="%d~%m~%Y", calendar="buddhist")) == ["2021-01-14"]


@pytest.mark.parametrize(
    "column", [["1400/01/15"], [1399, 1400], ["1400-01-15 10:00:00"], ["1442-02-29"] * 2 + ["1442-03-01"]]
)
def test_years_that_fit_several_calendars_are_refused(column):
    with pytest.raises(InputError, match="Persian, Islamic or medieval: set calendar"):
        read_times(column)


def test_the_calendar_can_be_stated_and_is_kept_for_more_times():
    assert days(["1400/01/15"], TimeAxis(calendar="gregorian")) == ["1400-01-15"]
    _, persian = read_times(["1400/02/31"])
    assert days(["1400/01/15", "2021-04-05"], persian) == ["2021-04-04", "2021-04-05"]


def test_odd_years_among_gregorian_ones_are_not_converted():
    assert days([1400, 1650, 1900]) == ["1400-01-01", "1650-01-01", "1900-01-01"]
    assert days([f"{year}-01-14" for year in (*range(2010, 2020), 2521)])[-1] == "2521-01-14"


@pytest.mark.parametrize(
    ("column", "choices"),
    [
        (["030402", "061220"], "spreadsheet or %d%m%y or %m%d%y or %y%m%d"),
        ([30402, 61220], "spreadsheet or %d%m%y"),
        ([150321, 250421], "number or %d%m%y or %y%m%d"),
        ([201103, 201205], "compact or %d%m%y or %y%m%d"),
        ([15032021, 3042021], "number or %d%m%Y$"),
        ([210325140509, 210426150000], "epoch or %y%m%d%H%M%S"),
    ],
)
def test_numbers_that_fit_two_readings_are_refused(column, choices):
    with pytest.raises(InputError, match=f"set time_format to {choices}"):
        Survey(column).settle(dates_expected=True)


@pytest.mark.parametrize(
    ("column", "time_format"),
    [
        (range(42_005, 42_370), "spreadsheet"),
        ([44_280, 44_300], "spreadsheet"),
        (range(201_101, 201_113), "compact"),
        ([202_103], "compact"),
        ([1_610_121_212], "epoch"),
        ([1_610_121_212_000], "epoch"),
    ],
)
def test_numbers_with_one_likely_reading_are_read(column, time_format):
    assert Survey(column).settle(dates_expected=True).time_format == time_format


def test_a_pattern_restores_a_leading_zero_and_keeps_years_in_the_past():
    axis = TimeAxis(time_format="%d%m%y")
    assert days([30402, "030402", 10162.0], axis) == ["2002-04-03", "2002-04-03", "1962-01-01"]


WRITERS = {
    "iso": datetime.isoformat,
    "mail": format_datetime,
    "epoch": lambda moment: int(moment.timestamp()),
    "milliseconds": lambda moment: f"{moment.timestamp():.0f}000",
    "ctime": lambda moment: moment.astimezone(UTC).ctime(),
    **{
        pattern: lambda moment, pattern=pattern: moment.strftime(pattern)
        for pattern in (
            *("%d/%m/%Y %H:%M:%S %z", "%m/%d/%Y %I:%M:%S %p %z", "%d.%m.%Y, %H:%M:%S %z"),
            *("%a %b %d %H:%M:%S %z %Y", "%B %d, %Y at %I:%M:%S %p %z", "%Y%m%dT%H%M%S%z"),
            *("%d/%b/%Y:%H:%M:%S %z", "%Y年%m月%d日 %H時%M分%S秒 %z"),
        )
    },
}


def moments(draw, count):
    zones = [timezone(timedelta(minutes=15 * draw.randrange(-48, 57))) for _ in range(count)]
    return [datetime.fromtimestamp(draw.randrange(-5 * 10**9, 17 * 10**8), zone) for zone in zones]


@pytest.mark.parametrize("writer", WRITERS)
def test_what_a_standard_writer_writes_is_read_back(writer):
    written = moments(random.Random(writer), 150)
    times, _ = read_times([WRITERS[writer](moment) for moment in written])
    assert times.start.tolist() == [moment.timestamp() for moment in written]


def test_a_mutated_date_is_read_or_refused():
    draw = random.Random(5)
    pieces = [
        *"0129-/.:+ TZW()e²٣۴年令\0\udcff",
        "",
        "9" * 30,
        "pm",
        "ม.ค.",
        "دی",
        "R",
        "1400",
        "2564",
        "0000",
    ]
    n_refused = 0
    for moment in moments(draw, 3000):
        spelt = str(draw.choice(list(WRITERS.values()))(moment))
        for _ in range(draw.randrange(1, 4)):
            at = draw.randrange(len(spelt) + 1)
            spelt = spelt[:at] + draw.choice(pieces) + spelt[at + draw.choice([0, 1, 4, 30]) :]
        axis = TimeAxis(
            calendar=draw.choice([None, "persian", "buddhist"]), timezone=draw.choice(["UTC", "Asia/Tokyo"])
        )
        try:
            times, _ = read_times([spelt], axis)
        except InputError:
            n_refused += 1
        else:
            assert not times.end[0] < times.start[0], spelt
    assert 0 < n_refused < 3000
