"""Appending, updating and refitting: old topics stay themselves, and a new theme is marked new."""

import io
import re
from pathlib import Path

import numpy as np
import pytest

from nptot_core import Corpus, InputError, fit, load
from nptot_core.fitting import update
from nptot_core.planted import plant

PLANTED = plant(6, 2050, 50, n_words=600, seed=4)
TEXTS, TIMES, IDS, FIRST = PLANTED.texts, PLANTED.times, PLANTED.ids, 2000
NEW_WORDS = [f"virus{first}{second}" for first in "abcdef" for second in "abcdef"]
NEW_TEXTS = [" ".join(words) for words in np.random.default_rng(0).choice(NEW_WORDS, (50, 50))]
ADDED = {
    "texts": TEXTS[FIRST:] + NEW_TEXTS,
    "times": TIMES[FIRST:] + [f"2020-{1 + n % 6:02}-15" for n in range(50)],
    "ids": IDS[FIRST:] + [f"new{n}" for n in range(50)],
}


def true_topics(model):
    """The id and label that stand for each planted topic."""
    rows, distances = PLANTED.match(model.topic_word, model.vocabulary)
    assert distances.max() < 0.15
    return [(model.topic_ids[row], model.labels[row]) for row in rows]


def new_theme(model):
    return model.topics(q=NEW_WORDS[0])[0]


def saved(model):
    file = io.BytesIO()
    model.save(file)
    return file


@pytest.fixture(scope="module")
def corpus():
    return Corpus.from_texts(TEXTS[:FIRST], TIMES[:FIRST], ids=IDS[:FIRST])


@pytest.fixture(scope="module")
def first(corpus):
    model = fit(corpus, seed=1, threads=1)
    model.rename(model.topic_ids[2], "Named by hand")
    return model


@pytest.fixture(scope="module")
def grown(corpus):
    return corpus.append_texts(**ADDED)


@pytest.fixture(scope="module")
def updated(first, grown):
    return update(first, grown)


def test_old_topics_keep_their_ids_and_labels(first, updated):
    assert true_topics(updated) == true_topics(first)
    assert "Named by hand" in updated.labels
    assert not any(first.topics()["new"])


def test_a_new_theme_with_new_words_is_a_new_topic(first, updated):
    topic = new_theme(updated)
    assert topic["new"] and topic["topic_id"] > max(first.topic_ids)
    assert {entry["word"] for entry in topic["words"]} <= set(NEW_WORDS)
    assert [t["topic_id"] for t in updated.topics() if t["new"] and t["share"] > 0.005] == [topic["topic_id"]]
    before, during = updated.share(["2010", "2020-03"])[:, updated.row_of(topic["topic_id"])]
    assert before < 0.01 and during > 0.8
    (answer,) = updated.infer(" ".join(NEW_WORDS[:10]))
    assert answer["topics"][0]["topic_id"] == topic["topic_id"]
    assert answer["estimated_time"]["median"][:4] in ("2019", "2020")


def test_an_update_keeps_the_split_and_the_quality(first, updated):
    assert np.array_equal(updated.result.documents.held_out[:FIRST], first.result.documents.held_out)
    assert updated.n_documents == FIRST + 100 and updated.corpus_version == first.corpus_version + 1
    unseen = [TEXTS[position] for position in np.flatnonzero(first.result.documents.held_out)]
    assert updated.evaluate(unseen)["perplexity"] < 1.02 * first.evaluate(unseen)["perplexity"]


def test_an_update_takes_a_fraction_of_the_sweeps(first, updated):
    assert updated.sweeps < 0.4 * first.sweeps


def test_the_old_model_does_not_change_and_its_file_updates_alike(first, grown, updated):
    before = saved(first)
    again = update(load(before), grown)
    update(first, grown)
    assert saved(first).getvalue() == before.getvalue()
    assert again.topic_ids == updated.topic_ids and np.array_equal(again.topic_word, updated.topic_word)


def test_the_same_rows_twice_change_nothing(grown, updated):
    twice = grown.append_texts(**ADDED)
    assert (twice.n_documents, twice.version) == (grown.n_documents, grown.version)
    assert update(updated, twice) is updated


def test_a_refit_keeps_ids_and_never_reuses_one(corpus, grown, updated):
    refit = fit(grown, seed=2, threads=1, previous=updated)
    assert true_topics(refit) == true_topics(updated)
    assert new_theme(refit)["topic_id"] == new_theme(updated)["topic_id"] and not new_theme(refit)["new"]

    other_theme = [text.replace("virus", "comet") for text in NEW_TEXTS]
    other = fit(corpus.append_texts(other_theme, ["2020"] * 50), seed=3, threads=1, previous=refit)
    assert true_topics(other) == true_topics(updated)
    assert other.topics(q="cometaa")[0]["topic_id"] > max(refit.topic_ids)
    assert new_theme(refit)["topic_id"] not in other.topic_ids


def test_another_corpus_is_no_update(first):
    with pytest.raises(InputError, match="own corpus"):
        update(first, Corpus.from_texts(TEXTS[::-1], TIMES[::-1]))


def test_the_examples_of_the_page_run():
    page = (Path(__file__).parents[2] / "docs" / "evaluation.md").read_text(encoding="utf-8")
    names = {}
    exec("".join(re.findall(r"^```python\n(.*?)^```", page, re.MULTILINE | re.DOTALL)), names)
    assert names["answer"]["estimated_time"]
