import numpy as np
import pytest

from nptot_core.errors import InputError
from nptot_core.planted import Burst, plant
from nptot_core.times import TimeAxis, Times
from tests.support.truth import true_model

CALLED = {"rising", "falling"}


@pytest.fixture(scope="module")
def model():
    return true_model(
        plant(20, 8000, 20, peaks=(0, 0), bursts=[Burst((3,), 0.95, 0.03, 2), Burst((7,), 0.85, 0.03, 2)])
    )


def windows(table):
    return [str(table.meta[name])[:10] for name in ("baseline_time", "baseline_time_end", "time", "time_end")]


def test_the_last_tenth_is_compared_with_as_long_again_before_it(model):
    table = model.trends()
    assert windows(table) == ["2016-01-01", "2018-01-01", "2018-01-01", "2020-01-01"]
    assert [(row["topic_id"], row["direction"]) for row in table if row["direction"] != "steady"] == [
        (3, "rising"),
        (7, "falling"),
    ]
    assert table[0]["topic_id"] == 3 and table[0]["lower"] > 0 > table[-1]["upper"]


def test_shares_are_those_of_the_curves(model):
    before, after = model.share([2017, 2019])
    for row in model.trends(2019, 2019, 2017, 2017):
        assert (row["share_before"], row["share_after"]) == (before[row["topic_id"]], after[row["topic_id"]])
        assert row["lower"] < row["change"] == row["share_after"] - row["share_before"] < row["upper"]


def test_a_baseline_is_as_long_on_the_calendar(model):
    assert windows(model.trends("2005-03", "2005-03"))[0] == "2005-02-01"
    assert windows(model.trends(2005, 2005))[0] == "2004-01-01"
    assert windows(model.trends(2005, 2006, baseline_end=2001))[:2] == ["2000-01-01", "2002-01-01"]
    assert windows(model.trends(2005, 2006, baseline_start=2001))[:2] == ["2001-01-01", "2005-01-01"]


def test_yearly_dates_give_windows_of_whole_years():
    table = true_model(plant(3, 600, 10, resolution="year", years=13)).trends()
    assert windows(table) == ["2011-01-01", "2012-01-01", "2012-01-01", "2013-01-01"]


def test_a_numeric_window_holds_both_its_ends():
    steps = np.arange(600.0) % 30
    model = true_model(plant(3, 600, 10), times=Times(steps, steps), axis=TimeAxis(numeric=True))
    for table, n_documents in ((model.trends(), 60), (model.trends(20, 29), 200), (model.trends(29, 29), 20)):
        assert table.meta["n_documents"] == table.meta["baseline_n_documents"] == n_documents


def test_intervals_hold_the_true_change():
    hits = []
    for seed in range(12):
        planted = plant(12, 2400, 30, seed=seed)
        edges = np.array(["2006", "2008", "2010"], dtype="datetime64[s]").astype(float)
        truth = np.diff(planted.period_share(edges[:-1], edges[1:]), axis=0)[0]
        table = true_model(planted).trends(2008, 2009)
        hits += [row["lower"] <= truth[row["topic_id"]] <= row["upper"] for row in table]
    assert 0.85 <= np.mean(hits) <= 0.96


@pytest.mark.parametrize("shape", [{"volume": "bursty"}, {"concentration": 0.2, "length_spread": 1.0}])
def test_with_shuffled_dates_hardly_any_topic_is_called(shape):
    planted = plant(40, 3000, 30, **shape, seed=1)
    n_called = 0
    for seed in range(10):
        times = Times(planted.start, planted.end)[np.random.default_rng(seed).permutation(3000)]
        n_called += sum(
            direction in CALLED for direction in true_model(planted, times=times).trends()["direction"]
        )
    assert n_called <= 2


def test_clusters_make_no_trend():
    planted = plant(10, 8000, 20, peaks=(0, 0), cluster_size=80, seed=2)
    assert CALLED & set(true_model(planted).trends()["direction"])
    assert not CALLED & set(true_model(planted, clustered=True).trends()["direction"])


def test_an_outlet_that_joins_is_no_trend_within_the_others():
    model = true_model(plant(4, 6000, 20, peaks=(0, 0), n_sources=2, newcomer=True))
    assert model.trends(2010, 2019)[0]["direction"] == "rising"
    assert set(model.trends(2010, 2019, where="source:outlet-0")["direction"]) == {"steady"}


def test_a_window_without_documents_gives_unknown(model):
    table = model.trends(2030, 2031)
    assert set(table["direction"]) == {"unknown"} and set(table["q_value"]) == {None}


def test_overlapping_windows_are_refused(model):
    with pytest.raises(InputError, match="overlap"):
        model.trends(2010, 2012, 2008, 2010)
