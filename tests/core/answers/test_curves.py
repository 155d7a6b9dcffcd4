from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse

from nptot_core.answers import curves
from nptot_core.corpus import Column
from nptot_core.errors import InputError, LimitError, NotFoundError
from nptot_core.planted import Burst, plant
from nptot_core.times import TimeAxis, Times
from tests.support.truth import edges, grid, true_model

DAY = 86_400.0


@pytest.fixture(scope="module")
def planted():
    return plant(8, 6000, 30, resolution="second", n_sources=3, length_spread=0.5, undated=0.05, seed=1)


@pytest.fixture(scope="module")
def model(planted):
    return true_model(planted)


def seconds(text):
    return float(np.datetime64(text, "s").astype(float))


def test_curves_follow_the_truth_better_than_the_observed_shares_do(planted, model):
    table = model.curves(interval="month")
    truth, share, observed = (
        planted.period_share(*edges(table)),
        grid(table, "share"),
        grid(table, "observed"),
    )
    assert np.mean([np.corrcoef(share[:, k], truth[:, k])[0, 1] for k in range(8)]) > 0.98
    assert np.abs(share - truth).mean() < 0.5 * np.abs(observed - truth).mean()


@pytest.mark.parametrize("interval", ["week", "month", "quarter", "year", "decade"])
def test_every_topic_is_in_every_period_and_shares_sum_to_one(planted, model, interval):
    table = model.curves(interval=interval)
    share, (starts, ends) = grid(table, "share"), edges(table)
    assert share.shape[1] == 8 and (starts[1:] == ends[:-1]).all()
    assert np.allclose(share.sum(axis=1), 1, atol=1e-12)
    assert (grid(table, "lower") <= share).all() and (share <= grid(table, "upper")).all()
    assert grid(table, "n_documents")[:, 0].sum() == np.isfinite(planted.start).sum()


@pytest.mark.parametrize("timezone", ["UTC", "Asia/Kathmandu"])
def test_observed_is_the_share_really_assigned(planted, model, timezone):
    table = model.curves(interval="month", timezone=timezone)
    counts = planted.document_counts.toarray().astype(float)
    for start, end, observed, n in zip(
        *edges(table), grid(table, "observed"), grid(table, "n_documents"), strict=True
    ):
        inside = counts[(start <= planted.start) & (planted.start < end)]
        assert n[0] == len(inside)
        assert len(inside) == 0 or np.allclose(observed, inside.sum(axis=0) / inside.sum())


def test_share_popularity_and_curves_give_the_same_numbers(model):
    for at, interval in (("2005", "year"), ("2005-03", "month"), ("2005-03-04", "day")):
        all_rows = [row for row in model.curves(interval=interval, end=2006) if row["time"].startswith(at)][
            :8
        ]
        one = model.curves(at, at, interval, topic_ids=[3])
        popular = {row["topic_id"]: row for row in model.popularity(at)}
        assert one.rows() == [all_rows[3]]
        assert model.share([at])[0].tolist() == [row["share"] for row in all_rows]
        for row in all_rows:
            assert popular[row["topic_id"]].items() <= row.items()
    assert model.popularity(2005)["share"] == sorted(model.popularity(2005)["share"], reverse=True)


def test_an_undated_time_has_the_overall_shares(planted, model):
    totals = planted.document_counts.sum(axis=0)
    assert np.allclose(model.share([None, 2003])[0], totals / totals.sum())
    assert model.share([]).shape == (0, 8)


def test_shares_count_words_where_the_prior_counts_documents():
    planted = plant(3, 3000, 20, peaks=(0, 0), concentration=0.01, seed=2)
    wordy = sparse.csr_array(planted.document_counts * np.array([5, 1, 1], dtype=np.float32))
    offsets = np.concatenate([[0], np.cumsum(wordy.sum(axis=1))]).astype(int)
    longer = replace(
        planted, document_counts=wordy, offsets=offsets, words=np.resize(planted.words, offsets[-1])
    )
    model = true_model(longer)
    words = wordy.sum(axis=0) / wordy.sum()
    assert model.prior([2010])[0, 0] < 0.45 < 0.65 < words[0]
    assert np.abs(grid(model.curves(interval="year"), "share") - words).mean() < 0.025


def test_dense_data_is_followed_where_the_samplers_curve_is_too_smooth():
    planted = plant(4, 40_000, 10, peaks=(0, 0), bursts=[Burst((1,), 0.4, 0.002, 15)], years=2, seed=3)
    table = true_model(planted, n_components=3).curves(interval="week")
    share, observed = grid(table, "share"), grid(table, "observed")
    assert observed[:, 1].max() > 0.45
    assert np.abs(share - observed)[observed[:, 1].argmax()].max() < 0.04
    assert (
        np.abs(share - planted.period_share(*edges(table))).mean()
        < 0.5 * np.abs(observed - planted.period_share(*edges(table))).mean()
    )


def test_a_period_is_averaged_over_its_documents_not_its_days():
    planted = plant(
        2, 4000, 20, peaks=(0, 0), bursts=[Burst((0,), 0.05, 0.05)], volume=[50] + [1] * 9, years=1
    )
    model = true_model(planted)
    over_days = grid(model.curves(interval="month"), "share")[:, 0].mean()
    year = model.curves(interval="year")[0]
    assert abs(year["share"] - year["observed"]) < 0.005 and year["share"] > over_days + 0.15


@pytest.mark.parametrize("volume", [[1, 10], "growing", "bursty"])
def test_shares_stay_flat_when_only_volume_changes(volume):
    planted = plant(5, 8000, 20, peaks=(0, 0), volume=volume, seed=4)
    share = grid(true_model(planted).curves(interval="quarter"), "share")
    assert np.abs(share - planted.curves[0]).max() < 0.03


@pytest.mark.parametrize(("precision", "most"), [("year", 1.05), ("day", 1.3)])
def test_yearly_dates_give_no_comb(precision, most):
    # Dated to one day, a year's documents may be a burst of that month, and the months between are gaps.
    planted = plant(6, 4000, 30, resolution="year", seed=5)
    times = Times(planted.start, planted.end if precision == "year" else planted.start + DAY)
    model = true_model(planted, times=times)
    monthly, yearly = (grid(model.curves(interval=interval), "share") for interval in ("month", "year"))
    assert np.abs(np.diff(monthly, axis=0)).sum() < most * np.abs(np.diff(yearly, axis=0)).sum()
    assert model.curves().meta["interval"] == "year"
    assert set(model.curves(interval="month")["support"]) == (
        {"data"} if precision == "year" else {"data", "gap"}
    )


def test_gaps_and_the_outside_say_so_and_grow_less_certain():
    planted = plant(5, 3000, 20, volume=[1, 0, 1], first_year=2000, years=30, seed=6)
    model = true_model(planted)
    table = model.curves(1900, 2100, "year")
    support, share = np.array(table["support"][::5]), grid(table, "share")
    assert (
        support.tolist()
        == ["outside"] * 100 + ["data"] * 10 + ["gap"] * 10 + ["data"] * 10 + ["outside"] * 71
    )
    assert np.isnan(grid(table, "observed")[support != "data"]).all()
    assert np.allclose(share.sum(axis=1), 1)
    assert np.abs(share - planted.period_share(*edges(table)))[support == "data"].mean() < 0.02
    # The gap leads from the share before it to the one after, and the outside towards the overall share.
    assert (np.diff(share[109:121], axis=0) * (share[120] - share[109]) > 0)[:, :4].all()
    distance = np.abs(share - model.topic_sizes / model.topic_sizes.sum()).sum(axis=1)
    assert (np.diff(distance[:100]) > 0).all() and (np.diff(distance[130:]) < 0).all()
    assert np.abs(share[[99, 130]] - share[[100, 129]]).max() < 0.06
    width = (grid(table, "upper") - grid(table, "lower")).mean(axis=1)
    assert width[support != "data"].min() > 2 * np.median(width[support == "data"])
    assert (np.diff(width[110:115]) > 0).all() and (np.diff(width[130:]) > 0).all() and width[0] > 0.5
    moments = ("2003-05-05T12:00:01Z", "2015-05-05T12:00:01Z", "0100", "9998")
    assert [model.popularity(at).meta["support"] for at in moments] == ["data", "gap", "outside", "outside"]


def test_top_keeps_the_largest_of_the_range_and_other_completes_the_sum(model):
    table = model.curves(2004, 2006, "year", top=3)
    totals = (grid(model.curves(2004, 2006, "year"), "observed")).sum(axis=0)
    assert set(table["topic_id"][:3]) == set(np.argsort(-totals)[:3])
    assert (table[3]["topic_id"], table[3]["label"]) == (None, "other")
    assert table[3]["lower"] < table[3]["share"] < table[3]["upper"]
    for column in ("share", "observed"):
        assert np.allclose(grid(table, column).sum(axis=1), 1)
    assert None not in model.curves(top=8)["topic_id"]


def test_an_outlet_that_joins_is_no_trend_within_the_others():
    planted = plant(4, 8000, 20, peaks=(0, 0), n_sources=3, newcomer=True, seed=7)
    model = true_model(planted)
    together = grid(model.curves(interval="year"), "share")[:, 0]
    old = grid(model.curves(interval="year", where={"source": ["outlet-0", "outlet-1"]}), "share")[:, 0]
    assert together[12:].mean() - together[:8].mean() > 0.07
    assert np.abs(old - planted.curves[0, 0]).max() < 0.025

    grouped = model.curves(interval="year", group_by="source").rows()
    newcomer = [row for row in grouped if row.pop("group") == "outlet-2"]
    assert newcomer == model.curves(interval="year", where="source:outlet-2").rows()
    assert [row["support"] for row in newcomer[::4]] == ["outside"] * 10 + ["data"] * 10
    assert newcomer[-4]["share"] == pytest.approx((1 + planted.curves[0, 0]) / 2, abs=0.04)
    assert sum(row["n_documents"] for row in grouped) == 4 * 8000


def test_a_group_of_few_documents_borrows_the_shape_of_the_corpus(planted):
    few = Column((np.arange(6000) % 30 == 0).astype(np.int32) - 1, ["few"])
    model = true_model(planted, columns={"sample": few})
    table = model.curves(interval="year", where={"sample": "few"})
    truth = planted.period_share(*edges(table))
    assert np.abs(grid(table, "share") - truth).mean() < 0.6 * np.nanmean(
        np.abs(grid(table, "observed") - truth)
    )
    assert set(model.curves(interval="decade", group_by="sample")["group"]) == {"(blank)", "few"}


def test_dropped_duplicates_count_in_no_curve(planted):
    counted = np.arange(6000) % 2 == 0
    model = true_model(planted, counted=counted)
    assert sum(model.curves(topic_ids=[0])["n_documents"]) == (counted & np.isfinite(planted.start)).sum()
    assert model.topic_sizes.sum() == np.diff(planted.offsets)[counted].sum()


def test_days_follow_the_clock_of_the_time_zone(model):
    table = model.curves("2010-03-13", "2010-03-15", "day", "America/New_York", topic_ids=[0])
    assert table["time"] == ["2010-03-13T05:00:00Z", "2010-03-14T05:00:00Z", "2010-03-15T04:00:00Z"]
    assert len(model.curves("2010-11-07", "2010-11-07", "hour", "America/New_York", topic_ids=[0])) == 25


@pytest.mark.parametrize("timezone", ["UTC", "Pacific/Honolulu", "Pacific/Kiritimati"])
def test_a_time_zone_never_moves_a_yearly_date_into_another_year(timezone):
    model = true_model(plant(2, 500, 10, resolution="year", years=5))
    table = model.curves(interval="year", timezone=timezone)
    assert table["n_documents"] == model.curves(interval="year")["n_documents"]
    assert not any(table["partial"])


def test_only_the_period_in_which_the_corpus_ends_is_partial():
    planted = plant(2, 366 + 90, 10)
    days = seconds("2020-01-01") + DAY * np.arange(366 + 90)
    model = true_model(planted, times=Times(days, days + DAY))
    assert model.curves(end=2022, interval="year", topic_ids=[0])["partial"] == [False, True, False]
    assert not any(model.curves(interval="quarter")["partial"])


@pytest.mark.parametrize(
    ("start", "end", "interval"),
    [
        (None, None, "month"),
        (2005, 2006, "week"),
        ("2005-02", "2005-03", "day"),
        ("2005-02-01", "2005-02-02", "hour"),
    ],
)
def test_auto_gives_a_readable_number_of_periods(model, start, end, interval):
    table = model.curves(start, end, topic_ids=[0])
    assert table.meta["interval"] == interval and 40 <= len(table) <= 250


def test_too_many_rows_are_refused_with_an_interval_that_fits(model, monkeypatch):
    with pytest.raises(LimitError, match="Use interval=day"):
        model.curves(interval="minute")
    monkeypatch.setattr(curves, "MAX_ROWS", 1000)
    with pytest.raises(LimitError, match="Use interval=quarter"):
        model.curves(interval="month")
    assert len(model.curves(interval="quarter")) <= 1000 and len(model.curves()) <= 1000
    assert len(model.curves(interval="month", topic_ids=[1])) == 240


@pytest.mark.parametrize("stray", ["1000-01-01", "9998-01-01"])
def test_one_stray_date_does_not_flatten_the_rest(stray):
    planted = plant(5, 2000, 20, years=10, seed=8)
    start = planted.start
    start[0] = seconds(stray)
    table, clean = true_model(planted, times=Times(start, start + DAY)).curves(), true_model(planted).curves()
    assert table["time"] == clean["time"]
    assert (table.meta["n_stray_documents"], clean.meta["n_stray_documents"]) == (1, 0)
    assert np.abs(grid(table, "share") - grid(clean, "share")).mean() < 0.005


def test_a_numeric_axis_has_round_widths_and_holds_its_last_value():
    planted = plant(3, 1000, 20)
    steps = np.arange(1000) % 31 / 10
    model = true_model(planted, times=Times(steps, steps), axis=TimeAxis(numeric=True))
    table = model.curves(topic_ids=[0])
    assert table.meta["interval"] == 0.1 and table["time"] == [step / 10 for step in range(31)]
    assert table["n_documents"] == np.bincount(np.arange(1000) % 31).tolist()
    assert model.share([0.3])[0, 0] == table[3]["share"] and not any(table["partial"])
    assert model.curves(1, 2, interval="1", topic_ids=[0])["time"] == [1, 2]
    assert model.curves(interval=2, topic_ids=[0])["partial"] == [False, True]
    with pytest.raises(InputError, match="plain number"):
        model.curves(interval="year")


@pytest.mark.parametrize(
    ("query", "error", "cause"),
    [
        ({"interval": "fortnight"}, InputError, "use auto, minute"),
        ({"start": 2010, "end": 2005}, InputError, "after its end"),
        ({"start": "soon"}, InputError, "not a readable date"),
        ({"timezone": "Mars/Olympus"}, InputError, "unknown timezone"),
        ({"level": 90}, InputError, "between 0 and 1"),
        ({"top": 0}, InputError, "at least 1"),
        ({"topic_ids": [99]}, NotFoundError, "no topic 99"),
        ({"group_by": "author"}, NotFoundError, "'source'"),
        ({"where": {"source": "outlet1"}}, NotFoundError, "outlet-1"),
        ({"where": "source"}, InputError, "column:value"),
    ],
)
def test_mistakes_name_their_cause(model, query, error, cause):
    with pytest.raises(error, match=cause):
        model.curves(**query)


def test_one_document_on_a_rare_topic_makes_no_spike_on_its_day():
    planted = plant(40, 3000, 75, peaks=(0, 0), concentration=0.3)
    days = np.unique(planted.dates).astype(str).tolist()
    assert np.abs(true_model(planted).share(days) - planted.curves[0]).max() < 0.06
