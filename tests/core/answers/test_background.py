"""Background topics and examples."""

import io
from dataclasses import replace

import numpy as np

from nptot_core import Corpus, fit, load
from nptot_core.planted import Burst, plant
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
