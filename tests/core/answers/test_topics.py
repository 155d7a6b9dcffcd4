from dataclasses import replace

import numpy as np
import pytest

from nptot_core.errors import InputError, NotFoundError
from nptot_core.planted import Burst, plant
from nptot_core.result import usage
from tests.support.truth import true_model

BURSTS = [Burst((1, 2), 0.225, 0.02), Burst((1,), 0.725, 0.02, 4)]


@pytest.fixture(scope="module")
def planted():
    return plant(6, 6000, 20, peaks=(0, 0), bursts=BURSTS, resolution="second", seed=1)


@pytest.fixture
def model(planted):
    return true_model(planted)


def respelt(planted, topic, spellings):
    """The planted corpus, with a topic's likeliest words spelt otherwise."""
    vocabulary = list(planted.vocabulary)
    for word, spelling in zip(np.argsort(-planted.topic_word[topic]), spellings, strict=False):
        vocabulary[word] = spelling
    return replace(planted, vocabulary=vocabulary)


def test_topics_come_largest_first_with_their_likeliest_words(planted, model):
    table = model.topics(words=150)
    assert table["share"] == sorted(table["share"], reverse=True) and sum(table["share"]) == pytest.approx(1)
    for row in table:
        truth = planted.topic_word[row["topic_id"]]
        assert np.allclose([word["weight"] for word in row["words"]], np.sort(truth)[::-1][:150])
        assert row["words"][0]["word"] == planted.vocabulary[truth.argmax()] and row["new"] is False


def test_peaks_are_the_planted_ones_highest_first(model):
    assert [peak["time"][:4] for peak in model.topic(1)["peaks"]] == ["2014", "2004"]
    assert [peak["time"][:4] for peak in model.topic(2)["peaks"]] == ["2004"]
    peak = model.topic(2)["peaks"][0]
    assert peak["share"] == model.share([peak["time"][:7]])[0, 2]


def test_related_topics_share_a_peak(model):
    assert [row["topic_id"] for row in model.topic(2)["related"]] == [1]


def test_a_word_common_to_all_topics_is_likely_but_not_distinctive(planted):
    common = 0.8 * planted.topic_word
    common[:, 0] += 0.2
    for row in true_model(replace(planted, topic_word=common)).topics(words=5):
        assert row["words"][0]["word"] == planted.vocabulary[0] not in row["distinctive_words"]


@pytest.mark.parametrize("most_bins", [8192, 256], ids=["by date", "by month"])
def test_a_topics_words_within_a_period_are_those_used_then(planted, monkeypatch, most_bins):
    monkeypatch.setattr(usage, "_MOST_BINS", most_bins)
    old, new = np.argsort(-planted.topic_word[3])[:2]
    later = np.repeat(planted.dates >= np.datetime64("2010"), np.diff(planted.offsets))
    words = np.where(np.isin(planted.words, [old, new]), np.where(later, new, old), planted.words)
    model = true_model(replace(planted, words=words.astype(np.int32)))
    for window, used, unused in (((None, 2009), old, new), (("2010-01", "2010-06"), new, old)):
        topic = model.topic(3, *window)
        shown = [word["word"] for word in topic["words"]]
        assert shown[0] == planted.vocabulary[used] and planted.vocabulary[unused] not in shown
        assert topic["words"][0]["weight"] == pytest.approx(planted.topic_word[3, [old, new]].sum(), abs=0.04)
    assert model.topic(3, 2005, 2005)["window"]["share"] == model.share([2005])[0, 3]
    assert model.topic(3, 1950, 1960)["words"] == []


def test_search_finds_words_phrases_beginnings_and_labels(planted):
    model = true_model(respelt(planted, 4, ["méxico", "united states", "#texas", "疫情防控"]))
    model.rename(0, "Foreign affairs")
    for query in ("MEXICO", "United States", "states", "texas", "mex", "防控", "mexico nonsense"):
        assert model.topics(q=query)["topic_id"] == [4], query
    assert model.topics(q="affairs")["topic_id"] == [0]
    assert len(model.topics(q="nonsense")) == 0 and len(model.topics(q=" ")) == 6


def test_search_says_how_strong_each_match_is(planted, model):
    first, minor = (planted.vocabulary[word] for word in np.argsort(-planted.topic_word[4])[[0, 40]])
    strong, half, weak = (model.topics(q=query)[0] for query in (first, f"{first} nonsense", minor))
    assert strong["match_strength"] > 0.8 and not strong["weak_match"]
    assert half["match_strength"] == pytest.approx(strong["match_strength"] / 2, abs=1e-3)
    assert 0 < weak["match_strength"] < 0.1 and weak["weak_match"]
    model.rename(0, minor)
    assert model.topics(q=minor)["match_strength"] == [1, weak["match_strength"]]


def test_labels_spend_no_two_words_on_one_stem(planted):
    labelled = respelt(planted, 4, ["mexico", "mexican", "rio grande", "grande", "war", "wars"])
    assert true_model(labelled).labels[4] == "mexico, rio grande, war"


def test_a_new_label_shows_in_every_answer(model):
    automatic, untouched = model.labels[1], model.with_labels({})
    model.rename(1, "  The   war ")
    answers = [model.topics(), model.curves(), model.popularity(2004), model.events(), model.trends()]
    for table in [*answers, model.documents(1), model.time_components()]:
        text = "".join(table.csv_chunks())
        assert "The war" in text and automatic not in text
    assert model.document_topics(limit=1).meta["labels"]["topic_1"] == "The war"
    assert untouched.labels[1] == automatic == model.with_labels({1: None}).labels[1]


@pytest.mark.parametrize(
    ("topic_id", "label", "error"),
    [(9, "a", NotFoundError), (1, "a" * 201, InputError), (1, "a\0", InputError)],
)
def test_a_bad_rename_changes_nothing(model, topic_id, label, error):
    before = model.labels
    with pytest.raises(error):
        model.rename(topic_id, label)
    assert model.labels == before


def test_the_vocabulary_lists_kept_words_then_removed_ones(planted):
    removed = [{"word": word, "reason": "stop_word", "count": 9} for word in ("the", "of")]
    model = true_model(planted, removed=removed)
    report = model.vocabulary_report()
    assert report.meta["total"] == len(report) == 1502 and report[-1] == removed[1] | {"kept": False}
    first = planted.vocabulary.index(report[0]["word"])
    assert report[0]["count"] == pytest.approx(np.count_nonzero(planted.words == first), rel=0.1)
    pages = [model.vocabulary_report(offset, 499).rows() for offset in range(0, 2000, 499)]
    assert [row for page in pages for row in page] == report.rows()
