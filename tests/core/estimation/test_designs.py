"""Weights, clusters, adjustment, coarse dates and peaks, on planted assignments."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse

from nptot_core.corpus import Column
from nptot_core.errors import NotFoundError
from nptot_core.estimation.peaks import _firmest
from nptot_core.planted import Burst, plant
from nptot_core.times import Times
from tests.support.truth import grid, true_model

DAY = 86_400.0
CALLED = {"rising", "falling"}


def column(codes):
    return Column(np.asarray(codes, np.int32), [f"value-{code}" for code in range(max(codes) + 1)])


def on_one_topic(planted, chosen, topic):
    counts = planted.document_counts.toarray()
    counts[chosen] = counts[chosen].sum(axis=1, keepdims=True) * np.eye(counts.shape[1])[topic]
    return replace(planted, document_counts=sparse.csr_array(counts))


def test_a_date_counts_across_its_whole_interval():
    planted, coarse = plant(6, 6600, 20, peaks=(0, 0), years=5, seed=1), np.arange(6600) < 600
    years = planted.dates.astype("datetime64[Y]")
    start, end = ((years + step).astype("datetime64[s]").astype(float) for step in (0, 1))
    times = Times(np.where(coarse, start, planted.start), np.where(coarse, end, planted.end))
    model = true_model(on_one_topic(planted, coarse, 0), times=times)
    table = model.curves(interval="month", topic_ids=[0])
    expected = (600 + 6000 * planted.curves[0, 0]) / 6600
    assert np.abs(np.array(table["share"]) - expected).max() < 0.03
    assert np.mean(table["observed"][6::12]) == pytest.approx(expected, abs=0.04)
    assert sum(table["n_documents"]) == pytest.approx(6600, abs=10)
    assert len(model.events()) == 0
    for window in (("2002-07", "2002-07"), ("2002-07", "2002-12"), (None, None)):
        assert not CALLED & set(model.trends(*window)["direction"])
    listed = model.documents(start="2002-02", end="2002-02", limit=None)["position"]
    assert set(np.flatnonzero(coarse & (years == np.datetime64("2002")))) < set(listed)


def test_a_days_documents_are_spread_over_its_hours_and_never_divided_between_days():
    model = true_model(plant(2, 7300, 10, years=1, seed=2))
    day = model.curves("2000-03-04", "2000-03-04", "day", topic_ids=[0])[0]
    hours = model.curves("2000-03-04", "2000-03-04", "hour", topic_ids=[0])
    assert np.allclose(hours["observed"], day["observed"]) and set(hours["support"]) == {"data"}
    for zone in ("Asia/Tokyo", "America/Los_Angeles"):
        shifted = model.curves("2000-03-04", "2000-03-04", "day", zone, topic_ids=[0])[0]
        assert (shifted["observed"], shifted["n_documents"]) == (day["observed"], day["n_documents"])


@pytest.mark.parametrize("interval", ["auto", "week", "year"])
def test_a_peak_is_a_peak_of_the_curve_at_its_interval(interval):
    model = true_model(plant(8, 5000, 20, bursts=[Burst((1,), 0.3, 0.001, 30)], years=6, seed=3))
    curves = model.curves(interval=interval)
    times, share = curves["time"][::8], grid(curves, "share")
    for topic in model.topics(interval=interval):
        own = np.pad(share[:, topic["topic_id"]], 1)
        assert topic["peak_interval"] == curves.meta["interval"] and topic["peaks"][0]["share"] == own.max()
        for peak in topic["peaks"]:
            place = times.index(peak["time"]) + 1
            assert own[place - 1] < peak["share"] == own[place] > own[place + 1]


def test_no_peak_rests_on_one_document():
    planted = plant(3, 241, 8, peaks=(0, 0), concentration=0.01, seed=4)
    days = np.append(np.repeat([0, 2, 5, 9], 60), 14) * DAY
    topic = np.append(np.where(np.arange(240) < 30, 0, 1 + np.arange(240) % 2), 0)
    for each in range(3):
        planted = on_one_topic(planted, topic == each, each)
    peaks = true_model(planted, times=Times(days, days + DAY)).topic(0)["peaks"]
    assert [peak["time"][:10] for peak in peaks] == ["1970-01-01"]


def test_a_peak_is_dated_by_the_full_day_that_a_near_empty_one_echoes():
    share, n_documents = np.array([0.426, 0.43, 0.1]), np.array([66, 4, 59])
    assert _firmest(share, n_documents, 1, error=0.13) == 0
    assert _firmest(share, n_documents, 1, error=0.01) == _firmest(share, np.full(3, 4), 1, error=0.13) == 1


def test_a_group_has_gaps_and_an_outside_of_its_own():
    planted = plant(3, 3000, 20, seed=5)
    years = planted.dates.astype("datetime64[Y]").astype(int) + 1970
    model = true_model(planted, columns={"term": column(np.isin(years, [2004, 2005, 2008]).astype(int))})
    table = model.curves(interval="year", topic_ids=[0], where="term:value-1")
    assert table["support"] == ["outside"] * 4 + ["data"] * 2 + ["gap"] * 2 + ["data"] + ["outside"] * 11
    assert model.popularity(2001, where="term:value-1").meta["support"] == "outside"


@pytest.mark.parametrize("n_sources", [2, 5])
def test_a_source_that_joins_makes_no_trend_under_adjust_for(n_sources):
    model = true_model(plant(4, 8000, 20, peaks=(0, 0), n_sources=n_sources, newcomer=True, seed=6))
    assert model.trends(2010, 2019)[0]["direction"] == "rising"
    assert set(model.trends(2010, 2019, adjust_for="source")["direction"]) == {"steady"}
    share = grid(model.curves(interval="year", adjust_for="source"), "share")
    assert np.abs(share - model.share([None])).max() < 0.03


def test_a_newcomer_that_drowns_the_others_makes_no_false_trends():
    n_called = 0
    for seed in range(10):
        planted = plant(4, 6000, 20, peaks=(0, 0), volume=[1, 15], seed=seed)
        joined = (planted.dates >= np.datetime64("2010")) & (np.arange(6000) % 30 > 0)
        planted = on_one_topic(planted, joined & (np.arange(6000) % 3 == 0), 0)
        trends = true_model(planted, columns={"source": column(joined.astype(int))}).trends
        n_called += bool(CALLED & set(trends(2010, 2019, adjust_for="source")["direction"]))
    assert n_called <= 1


def test_a_real_trend_survives_adjust_for():
    bursts = [Burst((2,), 0.95, 0.03, 2)]
    model = true_model(plant(4, 8000, 20, peaks=(0, 0), bursts=bursts, n_sources=3, newcomer=True, seed=7))
    rising = model.trends(adjust_for="source")[0]
    assert (rising["topic_id"], rising["direction"]) == (2, "rising")


def test_two_long_messages_do_not_decide_their_decade_under_weight_by():
    planted = plant(4, 4000, 20, peaks=(0, 0), length_spread=0.5, seed=8)
    speeches = np.where(np.arange(4000) < 2000, np.arange(4000) // 1000, 2 + np.arange(4000) % 38)
    days = (speeches * 180 + 100) * DAY
    planted = on_one_topic(planted, speeches < 2, 0)
    model = true_model(planted, times=Times(days, days + DAY), columns={"speech": column(speeches)})
    counts, lengths = planted.document_counts.toarray()[:, 0].astype(float), np.diff(planted.offsets)
    inside = days < 3652 * DAY
    by_speech = [
        counts[speeches == each].sum() / lengths[speeches == each].sum() for each in set(speeches[inside])
    ]
    expected = {
        "words": counts[inside].sum() / lengths[inside].sum(),
        "documents": (counts / lengths)[inside].mean(),
        "speech": np.mean(by_speech),
    }
    assert expected["speech"] < 0.4 < 0.7 < expected["words"]
    for weight_by, share in expected.items():
        row = model.curves(interval="decade", topic_ids=[0], weight_by=weight_by)[0]
        assert row["observed"] == pytest.approx(share, abs=1e-5)
        assert row["share"] == pytest.approx(share, abs=0.03)


def test_cluster_by_needs_no_refit():
    planted = plant(5, 4000, 20, peaks=(0, 0), cluster_size=50, seed=9)
    asked = true_model(planted, columns={"speech": column(planted.clusters)})
    fitted = true_model(planted, clustered=True)
    assert asked.curves(cluster_by="speech").rows() == fitted.curves().rows() != asked.curves().rows()
    assert asked.trends(cluster_by="speech").rows() == fitted.trends().rows()
    assert asked.popularity(2005, cluster_by="speech").rows() == fitted.popularity(2005).rows()


@pytest.mark.parametrize("parameter", ["cluster_by", "weight_by", "adjust_for"])
def test_an_unknown_column_is_named_with_its_parameter(parameter):
    with pytest.raises(NotFoundError, match=f"{parameter}: 'author'.*'source'"):
        true_model(plant(2, 100, 10)).curves(**{parameter: "author"})
