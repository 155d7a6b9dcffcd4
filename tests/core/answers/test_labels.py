import random

import numpy as np
import pytest

from nptot_core.answers.labels import Labeller
from nptot_core.answers.wording import Wording
from nptot_core.corpus import Corpus, Encoder, select
from nptot_core.corpus.rules import Naming, Rules
from nptot_core.corpus.stop_words import StopWords
from nptot_core.result.identity import identify
from nptot_core.settings import FitSettings


def labeller(*topics, rules=None, sizes=None):
    """Each topic is its words, likeliest first and parted by commas."""
    listed = [topic.split(", ") for topic in topics]
    vocabulary = list(dict.fromkeys(word for words in listed for word in words))
    topic_word = np.full((len(topics), len(vocabulary)), 1e-9)
    for row, words in zip(topic_word, listed, strict=True):
        row[[vocabulary.index(word) for word in words]] = 0.8 ** np.arange(len(words))
    topic_word /= topic_word.sum(axis=1, keepdims=True)
    return Labeller(Wording(topic_word, np.array(sizes or [1] * len(topics)), vocabulary), rules or Rules())


def speaking(language):
    return Rules(stop_words=StopWords(lists={language: []}))


@pytest.mark.parametrize(
    ("language", "words", "label"),
    [
        ("en", "man, men, children, child, work", "man, children, work"),
        ("en", "mexico, mexican, war, wars, texas", "war, mexico, texas"),
        ("en", "#measles, measles, covid-19, covid, flu", "measles, covid-19, flu"),
        ("en", "health, health care, care, medicare, doctors", "health care, medicare, doctors"),
        ("de", "haus, häuser, miete, stadt", "haus, miete, stadt"),
        ("de", "streik, warnstreik, erdogan, erdoğan, bahn", "streik, erdogan, bahn"),
        ("ar", "رجل, الرجال, حرب, سلام", "رجل, حرب, سلام"),
        ("ar", "الحرب, الحرس, حرب, إيران", "الحرب, الحرس, إيران"),
        ("zh", "铁路, 中老铁路, 旅客, 春运", "铁路, 旅客, 春运"),
    ],
)
def test_a_label_says_nothing_twice(language, words, label):
    assert labeller(words, rules=speaking(language)).labels() == [label]


def test_topics_with_the_same_words_get_different_labels():
    twins = labeller("ant, bee, cow, dog", "bee, ant, cow, dog", sizes=[1, 2])
    assert twins.labels() == ["ant, bee, cow, dog", "bee, ant, cow"]
    assert len(set(labeller(*["ant"] * 5).labels())) == 5


def test_settled_labels_stay_and_are_not_given_again():
    labels = labeller("ant, bee, cow, dog", "ant, bee, cow, dog").labels({1: "cow, bee, ant"})
    assert labels == ["ant, bee, cow, dog", "cow, bee, ant"]


@pytest.fixture(scope="module")
def learned():
    """The rules of a corpus with a name of several spellings, a longer name, an adjective and a verb."""
    rng = random.Random(0)
    nouns = [f"noun{n}" for n in range(600)] + ["district", "budget", "tariff", "harbour"] * 20
    frames = [
        "The {} of the {} is in a {}.",
        "A {} and {} reject the recent {}.",
        "The {} of a {} in District of Columbia with {}.",
        "A {} of {} with Al {surname} at the {}.",
    ]
    texts = [
        frame.format(*rng.choices(nouns, k=3), surname=f"Name{rng.randrange(300)}")
        for frame in rng.choices(frames, [10, 2, 1, 1], k=2500)
    ]
    return select(Corpus.from_texts(texts), FitSettings(holdout=0)).encoder


def test_a_label_has_whole_names_and_starts_with_a_noun(learned):
    assert {"al", "columbia", "recent", "reject"} <= set(learned.vocabulary)
    topics = "al, budget, tariff, harbour", "columbia, district, budget, tariff", "reject, recent, harbour"
    fragment, part, grammar = labeller(*topics, rules=learned.rules).labels()
    assert set(fragment.split(", ")) == {"budget", "tariff", "harbour"}
    assert part == "district of columbia, budget, tariff"
    assert grammar.startswith("harbour, ")


def test_what_the_texts_showed_is_saved_with_the_model(learned):
    assert Encoder.from_json(learned.to_json()).rules.naming == learned.rules.naming != Naming()


@pytest.mark.parametrize(
    ("earlier", "stays"),
    [("district of columbia, tariff", True), ("budget, al, tariff", False), ("budget, budgets", False)],
)
def test_an_update_keeps_an_earlier_label_only_if_it_is_sound(learned, earlier, stays):
    vocabulary = ["budget", "budgets", "tariff", "columbia", "al"]
    topic = np.full((1, 5), 0.2), np.arange(5)[None], vocabulary
    first = identify(*topic, lambda kept: [earlier], np.array([-1]), None)
    is_sound = labeller("budget", rules=learned.rules).is_sound
    second = identify(*topic, lambda kept: [kept.get(0, "fresh")], np.array([0]), first, is_sound)
    assert second.themes[0].label == (earlier if stays else "fresh")
