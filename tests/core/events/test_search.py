"""What is an event, and what is not."""

import math
from dataclasses import replace
from datetime import datetime, timedelta

import numpy as np
import pytest
from scipy import sparse

from nptot_core import Corpus, Model, fit
from nptot_core.corpus import Column, select
from nptot_core.detection import with_events
from nptot_core.events.bursts import MOST_ALLOWANCE, discoveries, rise_score
from nptot_core.events.postings import index_features
from nptot_core.events.recurrence import names_its_date
from nptot_core.events.sources import source_column
from tests.support.stories import OUTLETS, about, chatter, columns, day, fitted, story

QUAKE, STRIKE = "quake rubble rescuers", "strike union picket"


def test_stories_of_the_same_days_stay_apart_and_are_named_in_their_own_words():
    events = fitted(chatter() + story(QUAKE, 100) + story(STRIKE, 100)).events()
    named = [set(event["text"].split(", ")) for event in events]
    assert len(named) == 2 and set(QUAKE.split()) in named and set(STRIKE.split()) in named
    for event in events:
        assert (event["time"][:10], event["timeEnd"][:10], event["n_documents"]) == (day(100), day(103), 24)
        assert event["share"] > 0.2 > 0.03 > event["baseline_share"] and not event["recurring"]


def test_a_new_topic_that_holds_two_stories_does_not_join_them():
    model = fitted(chatter() + story(QUAKE, 100, 3, 12) + story(STRIKE, 101, 3, 12))
    training, documents = select(model.corpus, model.settings), model.result.documents
    counts = np.zeros(documents.counts.shape, np.float32)
    counts[:3000, 0] = counts[3000:, 1] = 6
    result = replace(model.result, documents=replace(documents, counts=sparse.csr_array(counts)))
    assert Model(with_events(result, training)).events()["n_documents"] == [12, 12]


def test_a_turn_in_a_long_story_is_an_event_of_its_own():
    turn = [(when, source, [*words, "plague"]) for when, source, words in story("harbour ship crew", 170, 2)]
    events = fitted(chatter() + story("plague fever wards", 150, 28, 200) + turn).events()
    assert about(events, "fever")["time"][:10] == day(150) and about(events, "harbour")["time"][:10] == day(
        170
    )


@pytest.mark.parametrize(
    ("spell", "time_format"),
    [
        (lambda step: (datetime(2021, 1, 1) + timedelta(minutes=int(step))).isoformat(), None),
        (lambda step: str(1700 + step), None),
        (lambda step: step / 1000, "number"),
    ],
    ids=["minutes", "years", "numbers"],
)
def test_a_story_is_found_at_any_scale_of_time(spell, time_format):
    (event,) = fitted(chatter() + story(QUAKE, 100), spell, time_format).events()
    assert str(event["time"]).startswith(str(spell(100))) and event["n_documents"] == 24


def test_documents_dated_by_year_alone_make_no_event_and_hide_none():
    yearly = [
        (str(2021 + place % 2), source, ["annual", *words])
        for place, (_, source, words) in enumerate(chatter(1, 600, 1))
    ]
    (event,) = fitted(chatter(730, 6000) + yearly + story(QUAKE, 500)).events()
    assert event["time"][:10] == day(500) and "quake" in event["words"]


def test_in_long_texts_a_subject_outranks_a_more_widespread_manner():
    random = np.random.default_rng(0)

    def text(*extra):
        words = [f"w{n}" for n in random.integers(2000, size=60)]
        return [*words, *words[:6], *extra]

    usual = [(when % 200, OUTLETS[when % 5], text()) for when in range(1000)]
    subject = [(50 + n % 4, OUTLETS[n % 5], text(*QUAKE.split() * 2)) for n in range(14)]
    manner = [(150 + n % 4, OUTLETS[n % 5], text("glad", "herewith", "truly")) for n in range(24)]
    events = fitted(usual + subject + manner).events()
    assert about(events, "quake")["strength"] > 2 * about(events, "glad")["strength"]


def test_threads_make_no_difference(monkeypatch):
    model = fitted(chatter() + story(QUAKE, 100) + story(STRIKE, 100) + story("plague fever wards", 200))
    alone = model.result.events()
    monkeypatch.setattr("nptot_core.events.postings._TOKENS_A_THREAD", 1000)
    monkeypatch.setattr("nptot_core.events.bursts._STARTS_A_TASK", 500)
    result = replace(model.result, settings=model.settings.model_copy(update={"threads": 5}))
    shared = with_events(result, select(model.corpus, model.settings)).events()
    assert len(alone) >= 3 and shared.listed == alone.listed and not (shared.members != alone.members).nnz


def test_copies_of_one_text_count_once():
    copies = [(100, OUTLETS[place % 5], QUAKE.split()) for place in range(200)]
    assert len(fitted(chatter() + copies).events()) == 0


def test_the_paragraphs_of_one_speech_are_one_witness():
    speech = story(QUAKE, 100, 1, 30)
    arguments = columns(chatter() + speech + story(STRIKE, 200))
    arguments["metadata"] = {"speech": [*range(3000), *["long"] * 30, *range(3000, 3024)]}
    corpus = Corpus.from_tokens(**arguments)
    assert len(fit(corpus, sweeps=8, threads=1).events()) == 2
    assert fit(corpus, sweeps=8, threads=1, cluster_by="speech").events()["time"] == [f"{day(200)}T00:00:00Z"]


def test_one_source_alone_counts_for_little():
    model = fitted(chatter() + story(QUAKE, 100, n_documents=12) + story(STRIKE, 200, 3, 60, OUTLETS[:1]))
    broad, lone = model.events(top=2)
    assert "quake" in broad["words"] and broad["strength"] > 1.5 * lone["strength"]
    assert lone["top_source_share"] > 0.95 and broad["top_source_share"] < 0.5
    assert model.events(min_sources=4)["event_id"] == [broad["event_id"]]


@pytest.mark.parametrize("first", [0, 140, 285], ids=["leaves", "visits", "joins"])
def test_a_source_that_comes_or_goes_is_no_event(first):
    documents = chatter() + story("recipe dinner salad", first, 15, 300, ["kitchen"])
    assert len(fitted(documents).events()) == 0
    unknown = fitted([(when, "all", words) for when, _, words in documents])
    assert "recipe" in unknown.events(top=1)[0]["words"]


def test_what_the_calendar_brings_is_recurring_and_ranks_low():
    chats = [document for week in range(8) for document in story("#chat ask experts", 200 + 7 * week, 1, 20)]
    fairs = [document for year in range(2) for document in story("fair stalls", 130 + 365 * year)]
    model = fitted(
        chatter(730, 6000) + chats + fairs + story("christmas", 357) + story(QUAKE, 600, n_documents=16)
    )
    first, *others = model.events(order="strength")
    assert "quake" in first["words"] and not first["recurring"]
    assert all(event["recurring"] for event in others)
    assert {"ask", "fair", "christmas"} <= {word for event in others for word in event["words"]}


@pytest.mark.parametrize(
    ("term", "when", "language", "named"),
    [
        ("mai", "2023-05-01", "de", True),
        ("ostern", "2023-04-08", "de", True),
        ("#thanksgiving", "2014-11-26", "en", True),
        ("春节", "2024-02-09", "zh", True),
        ("march", "2018-09-24", "en", False),
        ("march lives", "2018-03-24", "en", False),
        ("election", "2020-11-03", "en", False),
        ("independence", "2014-09-18", "en", False),
        ("may", "2023-05-01", "xx", False),
    ],
)
def test_a_name_recurs_only_at_its_own_date(term, when, language, named):
    start = np.datetime64(when, "s").astype(float)
    assert names_its_date(term.split(), np.ones(2), start, start + 86_400, [language]) is named


def test_shuffled_dates_give_next_to_no_events():
    documents = chatter() + story(QUAKE, 100, 5, 80) + story(STRIKE, 200)
    found = 0
    for seed in range(6):
        days = np.random.default_rng(seed).permutation([when for when, *_ in documents])
        found += len(
            fitted([(when, *rest) for when, (_, *rest) in zip(days, documents, strict=True)]).events()
        )
    assert found <= 1


@pytest.mark.parametrize(
    ("names", "found"),
    [
        (["author", "Source Name"], "Source Name"),
        (["user.screen_name"], "user.screen_name"),
        (["resource", "label"], None),
    ],
)
def test_the_column_of_sources_is_found_by_its_name(names, found):
    assert (
        source_column({name: Column(np.arange(2, dtype=np.int32), ["a", "b"]) for name in names}, None)
        == found
    )


def test_the_score_is_the_binomial_log_likelihood_ratio():
    assert rise_score(12.0, 100.0, 8.0, 900.0) == pytest.approx(12 * math.log(12 / 2) + 8 * math.log(8 / 18))
    assert rise_score(1.0, 100.0, 8.0, 900.0) == 0


def test_a_story_needs_less_evidence_among_many_than_alone():
    middling = MOST_ALLOWANCE - math.log(3)
    assert not discoveries(np.array([middling]), 0).any()
    assert discoveries(np.array([9, middling, 9, 9, 0.1]), 0).tolist() == [True, True, True, True, False]
    assert discoveries(np.array([middling]), 3).all()


def test_words_that_are_not_searched_still_count_in_a_documents_length():
    words, offsets, counts = (
        np.array([0, 1, 2, 0, 0]),
        np.array([0, 3, 5]),
        sparse.csr_array((2, 1), dtype="f4"),
    )
    searched = np.array([True, False, False, True])
    postings = index_features(words, offsets, ["war", "thank", "tonight"], counts, searched, np.arange(2))
    assert postings.exposure[0].tolist() == [3, 1] and np.diff(postings.offsets).tolist() == [2, 0, 0, 0]
