"""Background topics and examples."""

import io
from dataclasses import replace

import numpy as np

from nptot_core import Corpus, fit, load
from nptot_core.planted import Burst, plant
from nptot_core.result.substance import word_substance
from tests.support.truth import true_model


def test_a_topic_of_everyones_words_is_background_and_a_subject_that_fills_its_era_is_not():
    planted = plant(12, 2000, 20, peaks=(0, 0), bursts=[Burst((1,), 0.5, 0.1, 60)])
    assert not any(true_model(planted).topics()["background"])
    common = planted.topic_word[0] ** 2 / (planted.topic_word[0] ** 2).sum()
    topic_word = 0.8 * planted.topic_word + 0.2 * common
    topic_word[0] = 0.5 * common + 0.5 / len(common)
    topics = true_model(replace(planted, topic_word=topic_word)).topics()
    assert [topic["topic_id"] for topic in topics if topic["background"]] == [0]
    assert len(topics) == 12


def test_a_topic_of_ceremony_is_background_and_a_subject_as_widespread_is_not():
    random, years = np.random.default_rng(0), np.arange(1200) // 60 + 2000

    def text(number):
        """Words of a topic in which none comes twice, of one that repeats them, and of a narrow one."""
        once, twice = random.choice(40, 20, replace=False), random.choice(40, 10, replace=False)
        narrow = [f"t{number % 10}w{word}" for word in random.choice(40, 10, replace=False)]
        return [*(f"thanks{word}" for word in once), *[f"war{word}" for word in twice] * 2, *narrow * 2]

    def text_of_some(number):
        return [word for word in text(number) if not word.startswith(["thanks", "war", "-"][number % 3])]

    corpus = Corpus.from_tokens(list(map(text_of_some, range(1200))), years.tolist())
    file = io.BytesIO()
    fit(corpus, sweeps=100, threads=1).save(file)
    flags = {(topic["label"][:3], topic["background"]) for topic in load(file).topics()}
    assert {label for label, is_background in flags if is_background} == {"tha"} and ("war", False) in flags


def test_a_topics_example_is_a_text_of_its_own_wherever_texts_are_at_hand():
    planted = plant(3, 400, 8, n_words=90, concentration=0.05)
    texts = [f"{text.capitalize()}." for text in planted.texts]
    model = fit(Corpus.from_texts(texts, planted.times), sweeps=40, threads=1)
    for topic in model.topics():
        assert np.argmax(model.document_topic[[texts.index(topic["example"])]]) == model.row_of(
            topic["topic_id"]
        )
    file = io.BytesIO()
    model.save(file)
    assert set(load(file).topics()["example"]) == set(model.with_texts(None).topics()["example"]) == {None}


def test_a_word_that_texts_repeat_has_substance_and_short_texts_tell_nothing():
    random = np.random.default_rng(1)
    texts = [
        np.append(random.choice(2000, 60, replace=False), [2000, 2000, 2000][: n % 4]) for n in range(400)
    ]
    texts = [np.append(text, text[:5]) for text in texts]
    offsets = np.cumsum([0, *map(len, texts)])
    substance = word_substance(np.concatenate(texts), offsets, np.arange(400), 2001)
    assert substance.argmax() == 2000
    assert word_substance(np.concatenate(texts)[:4000], np.arange(401) * 10, np.arange(400), 2001) is None
