import numpy as np
import pytest

from nptot_core import Corpus, fit
from nptot_core.errors import InputError, NotFoundError
from nptot_core.planted import Burst, plant
from nptot_core.times import Times
from tests.support.stories import OUTLETS, about, chatter, day, fitted, story
from tests.support.truth import true_model

BURSTS = [Burst((1, 2), 0.225), Burst((4,), 0.525, 0.02, 4), Burst((1,), 0.825)]


@pytest.fixture(scope="module")
def planted():
    return plant(8, 4000, 30, peaks=(0, 0), bursts=BURSTS, seed=1)


@pytest.fixture(scope="module")
def model(planted):
    return fit(planted.corpus(), threads=1)


def shuffled(planted, seed=0):
    return Times(planted.start, planted.end)[np.random.default_rng(seed).permutation(len(planted.dates))]


def test_planted_bursts_are_found_with_their_topics(planted, model):
    ids = np.array(model.topic_ids)[planted.match(model.topic_word, model.vocabulary)[0]]
    events = model.events()
    assert [peak[:4] for peak in events["peak"]] == ["2004", "2010", "2016"]
    for event, burst in zip(events, BURSTS, strict=True):
        assert set(event["topic_ids"]) <= set(ids[list(burst.topics)])
        assert event["time"] < event["peak"] < event["timeEnd"]
        years = (np.datetime64(event["timeEnd"][:10]) - np.datetime64(event["time"][:10])).astype(int) / 365
        # A bell of height 8 is half as high again as its base for 4.7 widths. An event runs from its first
        # document to its last, and so somewhat further or, for a low bell, less far.
        assert 2.5 < years / (20 * burst.width) < 6.5
        assert event["share"] > 1.5 * event["baseline_share"] and event["strength"] > 5
        assert event["tags"] == [model.labels[model.row_of(topic_id)] for topic_id in event["topic_ids"]]


def test_an_event_names_the_time_components_that_make_it(model):
    components = {row["component_id"]: row for row in model.time_components()}
    assert len(components) == model.n_time_components
    assert sum(row["weight"] for row in components.values()) == pytest.approx(1)
    for event in model.events():
        component = components[event["component_ids"][0]]
        assert abs(int(component["mean"][:4]) - int(event["peak"][:4])) <= 1
        assert component["topics"][0]["topic_id"] in event["topic_ids"]


def test_a_window_keeps_the_events_that_touch_it(model):
    assert model.events(2008, 2012).rows() == [model.events()[1]]
    assert model.events("2010-06", "2010-06")["event_id"] == [1]
    assert len(model.events(start=2012)) == 1 and len(model.events(end=2002)) == 0


def test_a_fit_to_shuffled_dates_has_at_most_one_event():
    planted = plant(8, 4000, 30, bursts=BURSTS, volume="bursty", seed=2)
    times = np.random.default_rng(0).permutation(planted.times).tolist()
    assert len(fit(Corpus.from_tokens(planted.token_lists, times), threads=1).events()) <= 1


@pytest.mark.parametrize(
    "shape",
    [
        {"volume": "bursty"},
        {"n_topics": 60, "concentration": 0.2, "length_spread": 1.0},
        {"volume": "growing", "resolution": "year"},
        {"n_documents": 150},
    ],
    ids=["bursty", "rare topics in long documents", "yearly", "thin"],
)
def test_shuffled_dates_hardly_ever_make_an_event(shape):
    planted = plant(**shape, bursts=BURSTS, document_length=30, seed=3)
    assert sum(len(true_model(planted, times=shuffled(planted, seed)).events()) for seed in range(8)) <= 1


def test_a_burst_is_found_in_a_quiet_time_of_a_bursty_corpus():
    volume = [20, 1, 1, 1, 30, 1, 1, 1, 1, 20]
    model = true_model(plant(6, 20_000, 10, peaks=(0, 0), bursts=[Burst((3,), 0.725)], volume=volume))
    assert [(event["peak"][:4], event["topic_ids"]) for event in model.events()] == [("2014", [3])]


def test_a_burst_that_is_still_going_on_is_an_event():
    model = true_model(plant(6, 3000, 20, peaks=(0, 0), bursts=[Burst((2,), 1.0, 0.02)]))
    assert [(event["peak"][:4], event["topic_ids"]) for event in model.events()] == [("2019", [2])]


def test_a_lasting_step_is_no_event():
    assert len(true_model(plant(4, 8000, 20, peaks=(0, 0), n_sources=2, newcomer=True)).events()) == 0


def test_one_speech_is_no_event_once_its_paragraphs_are_clustered():
    planted = plant(6, 6000, 20, peaks=(0, 0), cluster_size=50, seed=4)
    assert len(true_model(planted).events()) > 10
    assert len(true_model(planted, clustered=True).events()) <= 1


@pytest.fixture(scope="module")
def news():
    long_story, brief = (
        story("quake rubble rescuers", 100, 10, 80),
        story("strike union picket", 109, 2, 24, OUTLETS[:3]),
    )
    return fitted(chatter(seed=3) + story("flood dyke sandbags", 50, 2, 12) + long_story + brief)


def first_words(events):
    return [min(event["words"][:3]) for event in events]


def test_events_come_in_time_order_unless_a_window_or_top_ranks_them(news):
    assert first_words(news.events()) == ["dyke", "quake", "picket"]
    assert first_words(news.events(top=2)) == ["quake", "picket"]
    assert first_words(news.events(day(109), day(115))) == ["picket", "quake"]
    assert first_words(news.events(day(109), day(115), order="time")) == ["quake", "picket"]
    assert first_words(news.events(day(110), day(115))) == ["picket"]


def test_where_counts_the_chosen_documents_alone(news):
    where = {"outlet": OUTLETS[3:]}
    event = about(news.events(where=where), "quake")
    assert "picket" not in first_words(news.events(where=where)) and event["n_sources"] == 2
    assert event["n_documents"] == news.documents(event_id=event["event_id"], where=where).meta["total"] < 50
    assert event["strength"] < about(news.events(), "quake")["strength"]


def test_an_event_has_its_own_curve(news):
    listed = about(news.events(), "quake")
    event = news.event(listed["event_id"], "day")
    assert event.items() >= listed.items()
    inside = [point for point in event["curve"] if listed["time"] <= point["time"] < listed["timeEnd"]]
    outside = [point for point in event["curve"] if point not in inside]
    assert (
        len(inside) == 10 and len(outside) > 20 and np.mean([point["observed"] for point in outside]) < 0.03
    )
    assert min(point["lower"] for point in inside) > max(point["share"] for point in outside)
    assert np.mean([point["share"] for point in inside]) == pytest.approx(listed["share"], abs=0.06)


def test_the_documents_of_an_event_are_those_that_tell_it(news):
    event_id = about(news.events(), "quake")["event_id"]
    positions = news.documents(event_id=event_id, limit=None)["position"]
    assert sorted(positions[:80]) == list(range(3012, 3092)) and len(positions) < 88
    assert news.documents(event_id=event_id, limit=5, offset=3)["position"] == positions[3:8]
    assert news.documents(None, day(101), day(101), event_id=event_id).meta["total"] == 8


def test_the_most_telling_documents_come_first():
    passing = [(100, source, ["quake", *words]) for _, source, words in chatter(1, 4, 9)]
    model = fitted(passing + chatter() + story("quake rubble rescuers", 100))
    positions = model.documents(event_id=0, limit=None)["position"]
    assert min(positions.index(position) for position in range(4)) >= 20


def test_a_trend_has_the_words_of_its_window(news):
    assert {"quake", "rubble"} & set(news.trends(day(100), day(108))[0]["words"][:3])
    assert not any("quake" in words for words in news.trends(day(200), day(230))["words"])


def test_mistakes_are_named(news, model):
    with pytest.raises(NotFoundError, match="no event 99"):
        news.event(99)
    for ask, cause in (
        (lambda: news.events(top=0), "1 or more"),
        (lambda: news.events(order="size"), "time or strength"),
        (lambda: model.events(min_sources=2), "source_column"),
        (lambda: news.documents(news.topic_ids[0], event_id=0), "not both"),
    ):
        with pytest.raises(InputError, match=cause):
            ask()


def test_a_few_speeches_that_dwell_on_a_topic_are_an_event():
    bursts = [Burst((2,), 0.525, 0.012, 60)]
    planted = plant(12, 6000, 20, peaks=(0, 0), bursts=bursts, cluster_size=40, concentration=5, seed=1)
    events = true_model(planted, clustered=True).events()
    assert [(event["peak"][:4], event["topic_ids"][0]) for event in events] == [("2010", 2)]
