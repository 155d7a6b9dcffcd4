import random
from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pytest

from nptot_core.errors import InputError
from nptot_core.times import TimeAxis, format_time, format_times, parse_period, read_times, time_range

DAY = 86_400


def starts(values, axis=None):
    times, axis = read_times(values, axis)
    return format_times(times.start, axis)


def lengths(values, axis=None):
    times, _ = read_times(values, axis)
    return (times.end - times.start).tolist()


@pytest.mark.parametrize(
    "spelt",
    [
        "2021-03-25T14:05:09Z",
        "2021-03-25 14:05:09",
        "2021-03-25t14:05:09z",
        "2021-03-25T15:05:09.876+01:00",
        "2021-03-25T14:05:09.123456789Z",
        "2021-03-25 14:05:09,5",
        "2021-03-25 09:05:09 -0500",
        "2021-03-25 16:05:09+02",
        "2021-03-25 14:05:09 UTC",
        "2021-03-25 14:05:09 +0000 UTC",
        "2021-03-25T15:05:09+01:00[Europe/Berlin]",
        "20210325T140509Z",
        "2021-03-25_14-05-09",
        "2021/3/25 14:05:09",
        "Thu, 25 Mar 2021 14:05:09 GMT",
        "Thu, 25 Mar 2021 10:05:09 EDT",
        "Thu, 25 Mar 21 14:05:09 +0000 (UTC)",
        "Thu Mar 25 14:05:09 +0000 2021",
        "Thu Mar 25 14:05:09 2021",
        "Thu Mar 25 2021 15:05:09 GMT+0100 (Central European Standard Time)",
        "March 25th, 2021 at 2:05:09\u202fPM",
        "2021/03/25 4:05:09 p.m. GMT+2",
        "25/Mar/2021:14:05:09 +0000",
        "25MAR2021:14:05:09",
        "25.03.2021, 14:05:09 Uhr",
        "25.03.2021 14.05.09",
        "3/25/2021 2:05:09 PM",
        "2021年3月25日 14时05分09秒",
        "2021/03/25 下午2:05:09",
        "/Date(1616681109000)/",
        1616681109,
        "1616681109.5",
        "1616681109,5",
        "1,616,681,109",
        1616681109876,
        1616681109876543,
        1616681109876543210,
        20210325140509,
        datetime(2021, 3, 25, 14, 5, 9, 500),
        datetime(2021, 3, 25, 15, 5, 9, tzinfo=ZoneInfo("Europe/Berlin")),
        np.datetime64("2021-03-25T14:05:09.5"),
        pd.Timestamp("2021-03-25T14:05:09.123456789Z"),
    ],
    ids=str,
)
def test_spellings_of_one_second(spelt):
    assert (starts([spelt]), lengths([spelt])) == (["2021-03-25T14:05:09Z"], [1])


@pytest.mark.parametrize(
    ("spelt", "first", "days"),
    [
        *(
            (spelt, "1821-03-25", 1)
            for spelt in (
                "1821-03-25",
                " 1821.03.25 ",
                "1821. 3. 25.",
                "25/3/1821",
                "03-25-1821",
                "25 March 1821",
                "Sunday, the 25th of March, 1821",
                "Mar. 25, 1821",
                "1821 Mar 25",
                "25-Mar-1821",
                "25. März 1821",
                "dimanche 25 mars 1821",
                "mar, 25 de marzo de 1821",
                "25 de março de 1821",
                "25 марта 1821 г.",
                "٢٥ مارس ١٨٢١",
                "25 मार्च 1821",
                "1821年3月25日",
                "1821/03/25/",
                "1821-03-25Z",
                "1821-03-25+00:00",
                "18210325",
                "1821-03-25T00:00:00Z",
                [[1821, 3, 25]],
                date(1821, 3, 25),
            )
        ),
        *(
            (spelt, "1500-01-01", 365)
            for spelt in (1500, "1500", 1500.0, "1500///", "1500-00-00", "1500 Spring")
        ),
        *(
            (spelt, "2020-02-01", 29)
            for spelt in ("2020-02", "2/2020", "Feb 2020", "Feb-20", "2020.02", 202002)
        ),
        ("février 2020", "2020-02-01", 29),
        ("2019 Dec-Jan", "2019-12-01", 62),
        ("2020-Q2", "2020-04-01", 91),
        ("2020-W02", "2020-01-06", 7),
        ("1990s", "1990-01-01", 3652),
        ("1990-1991", "1990-01-01", 730),
        ("0800-12-25", "0800-12-25", 1),
    ],
    ids=str,
)
def test_a_partial_date_is_its_whole_period(spelt, first, days):
    assert (starts([spelt]), lengths([spelt])) == ([f"{first}T00:00:00Z"], [days * DAY])


@pytest.mark.parametrize(
    "pattern",
    [
        "%Y-%m-%d",
        "%Y%m%d",
        "%d/%m/%Y",
        "%m/%d/%Y %I:%M:%S %p",
        "%d %B %Y %H:%M",
        "%a %b %d %H:%M:%S +0000 %Y",
    ],
)
def test_random_dates_come_back(pattern):
    draw = random.Random(1)
    moments = [datetime(1200, 1, 1) + timedelta(seconds=draw.randrange(830 * 365 * DAY)) for _ in range(400)]
    spelt = [moment.strftime(pattern) for moment in moments]
    assert starts(spelt) == [datetime.strptime(text, pattern).isoformat() + "Z" for text in spelt]


@pytest.mark.parametrize(
    "spelt",
    [
        "soon",
        "2021-02-30",
        "2021-13-01",
        "March 25",
        "14:05",
        "2021-03-25 25:00",
        "31/31/2021",
        "2021-03-25 10:00 IST",
        "2021-03-25 10:00 XYZ",
        True,
        float("inf"),
        10**400,
        7,
    ],
    ids=lambda value: str(value)[:30],
)
def test_what_is_not_a_date_is_refused_by_position(spelt):
    with pytest.raises(InputError, match=r"time 3: .* not a readable date"):
        read_times(["2021-03-25", "2021-03-26", spelt])


def test_blanks_are_undated():
    times, _ = read_times([None, "", " ", "N/A", float("nan"), pd.NaT, pd.NA, "0000-00-00", 1990])
    assert times.dated.tolist() == [False] * 8 + [True]


def test_one_row_settles_the_order_for_all():
    assert starts(["01/02/2020", "13/02/2020"])[0] == "2020-02-01T00:00:00Z"
    assert starts(["01/02/2020", "02/13/2020"])[0] == "2020-01-02T00:00:00Z"
    assert starts(["01/01/2020", "02/02/2020"])[1] == "2020-02-02T00:00:00Z"
    assert starts(["15/03/21", "01/02/99"]) == ["2021-03-15T00:00:00Z", "1999-02-01T00:00:00Z"]


@pytest.mark.parametrize(
    "column", [["01/02/2020", "03/04/2020"], ["13/02/2020", "02/13/2020"], ["21-03-15", "21-04-16"]]
)
def test_an_open_or_mixed_order_is_refused(column):
    with pytest.raises(InputError, match="date_order"):
        read_times(column)


def test_more_times_are_read_as_the_first_were():
    _, day_first = read_times(["13/02/2020"])
    assert starts(["01/02/2020"], day_first) == ["2020-02-01T00:00:00Z"]
    with pytest.raises(InputError, match="day-first"):
        read_times(["01/02/2020", "02/13/2020"], day_first)
    _, milliseconds = read_times([-5_000_000_000_000, 1_600_000_000_000])
    assert starts([1_800_000_000], milliseconds) == ["1970-01-21T20:00:00Z"]
    assert starts([1990], milliseconds) == ["1990-01-01T00:00:00Z"]
    with pytest.raises(InputError, match="plain number"):
        read_times(["2020-01-01"], TimeAxis(numeric=True))


def test_precisions_and_units_mix_in_one_column():
    assert lengths([2021, "2021-03", "2021-03-25", "2021-03-25 10:30"]) == [365 * DAY, 31 * DAY, DAY, 60]
    assert len(set(starts([1616681109, 1616681109000, "2021-03-25T14:05:09Z"]))) == 1


def test_epochs_before_1970():
    assert starts([-5_679_590_400, 0, 1_600_000_001])[:2] == ["1790-01-08T00:00:00Z", "1970-01-01T00:00:00Z"]


@pytest.mark.parametrize(
    "column", [[0, 1, 2], [0, 1000, 2000], [0.25, -3.5], list(range(3000)), [1990.11, 1990.5], ["1", "2.5"]]
)
def test_other_numbers_are_a_plain_axis(column):
    times, axis = read_times(column)
    assert axis.numeric
    assert times.start.tolist() == times.end.tolist() == [float(value) for value in column]


def test_arrays_and_data_frames():
    assert lengths(np.array(["1500", "1501"], dtype="datetime64[Y]")) == [365 * DAY] * 2
    assert starts(np.array(["1500-03-01"], dtype="datetime64[s]")) == ["1500-03-01T00:00:00Z"]
    days = pd.Series(pd.to_datetime(["2020-01-01", None]), index=[7, 3])
    assert (starts(days), lengths(days)[0]) == (["2020-01-01T00:00:00Z", None], DAY)
    assert starts(days.dt.tz_localize("Asia/Tokyo")) == ["2019-12-31T15:00:00Z", None]
    assert starts(pd.Series([1990, None], dtype="Int64")) == ["1990-01-01T00:00:00Z", None]
    assert lengths(pd.period_range("2020-01", periods=2, freq="M")) == [31 * DAY, 29 * DAY]


def test_midnight_among_other_times_is_one_second():
    assert lengths(["2020-01-01 00:00:00", "2020-01-01 00:00:01"]) == [1, 1]


def test_a_timezone_applies_to_dates_that_name_none():
    berlin = TimeAxis(timezone="Europe/Berlin")
    column = ["2021-07-01 12:00:00", "1 July 2021 12:00", "2021-07-01T12:00:00Z", 1625140800]
    assert starts(column, berlin) == ["2021-07-01T10:00:00Z"] * 2 + ["2021-07-01T12:00:00Z"] * 2
    assert lengths(["2021-03-28"], berlin) == [23 * 3600]
    assert starts(["2021-03-25 10:00 IST"], TimeAxis(timezone="Asia/Kolkata")) == ["2021-03-25T04:30:00Z"]
    assert starts(["2021-03-25 10:00 CST"], TimeAxis(timezone="Asia/Shanghai")) == ["2021-03-25T02:00:00Z"]


def test_a_pattern_gives_the_precision_of_its_fields():
    assert lengths(["w 03~2021"], TimeAxis(time_format="w %m~%Y")) == [31 * DAY]
    assert starts([250321], TimeAxis(time_format="%d%m%y")) == ["2021-03-25T00:00:00Z"]


def seconds(*parts):
    return datetime(*parts, tzinfo=UTC).timestamp()


@pytest.mark.parametrize(
    ("value", "period"),
    [
        ("1990", (seconds(1990, 1, 1), seconds(1991, 1, 1))),
        (2500, (seconds(2500, 1, 1), seconds(2501, 1, 1))),
        ("1990-12", (seconds(1990, 12, 1), seconds(1991, 1, 1))),
        ("1990-01-01T00:00:00Z", (seconds(1990, 1, 1), seconds(1990, 1, 1, 0, 0, 1))),
        ("1990-01-01T02:00:00 02:00", (seconds(1990, 1, 1), seconds(1990, 1, 1, 0, 0, 1))),
        ("-5679590400000", (seconds(1790, 1, 8), seconds(1790, 1, 8, 0, 0, 1))),
        (0, (0, 1)),
    ],
)
def test_query_periods(value, period):
    assert parse_period(value, TimeAxis(whole_days=True, time_format="spreadsheet")) == period


def test_query_zone_numbers_and_mistakes():
    assert parse_period("1990", TimeAxis(), "+02:00")[0] == seconds(1989, 12, 31, 22)
    assert parse_period("1990.11", TimeAxis(numeric=True)) == (1990.11, 1990.11)
    for value in ("", "soon", "nan", "1e99", "01/02/2020"):
        with pytest.raises(InputError, match="epoch milliseconds"):
            parse_period(value, TimeAxis())
    for zone in ("Mars/Olympus", "../x", "Europe", "\0"):
        with pytest.raises(InputError, match="unknown timezone"):
            parse_period("1990", TimeAxis(), zone)


def test_formatting_and_range():
    times, axis = read_times([1500, None, "2021-03-25"])
    assert [format_time(start, axis) for start in times.start] == format_times(times.start, axis)
    expected = {"first": "1500-01-01T00:00:00Z", "last": "2021-03-25T00:00:00Z", "resolution": "day"}
    assert time_range(times, axis) == expected
    assert time_range(times[1], axis) is None


def test_fiscal_years_are_not_months():
    assert lengths(["1998-99", "2000-01"]) == [730 * DAY, 731 * DAY]
    assert lengths(["2000-01", "2000-02"]) == [31 * DAY, 29 * DAY]


@pytest.mark.parametrize("others", [[1990, 1991], ["2020-01-01"], [1_600_000_001], ["13/01/2020 10:00:01"]])
def test_placeholders_are_undated(others):
    placeholders = [
        9999,
        "9999",
        0,
        "9999-12-31",
        "9999-12-31 23:59:59",
        "12/31/9999",
        "0001-01-01T00:00:00Z",
    ]
    for placeholder in placeholders:
        assert starts([*others, placeholder]) == [*starts(others), None]


def test_a_query_may_reach_the_ends_of_the_calendar():
    assert parse_period("0001-01-01", TimeAxis())[0] < seconds(2, 1, 1)
    assert parse_period(9999, TimeAxis())[1] > seconds(9998, 1, 1)
