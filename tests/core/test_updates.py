"""An update samples what was added, and leaves the rest as it was."""

import io
import re
from pathlib import Path

import numpy as np
import pytest

from nptot_core import Corpus, fit, fitting, load
from nptot_core.fitting import update
from nptot_core.planted import plant
from tests.support.samples import assert_same_model

PLANTED = plant(6, 1500, 40, n_words=600, seed=4, concentration=0.3)
RECORDS = sorted(PLANTED.records(), key=lambda record: record["timestamp"])
OLD, NEW = RECORDS[:1200], RECORDS[1200:]


def mixtures(model, topic_ids, use_time=True):
    weights = model.result.topic_weights(use_time).toarray()[:, [model.row_of(each) for each in topic_ids]]
    return weights / weights.sum(axis=1, keepdims=True)


def untouched(before, after, use_time=True):
    """Which of the earlier model's documents have the very mixture that they had."""
    old = mixtures(before, before.topic_ids, use_time)
    return np.abs(mixtures(after, before.topic_ids, use_time)[: len(old)] - old).max(axis=1) < 1e-5


def job_of(model, corpus, **settings):
    return fitting.prepare(corpus, model.settings.model_copy(update=settings), model, True)


def story(words, n, first_day="2016-03-01", name="story"):
    """A document a day, all drawn evenly from the words."""
    drawn = np.random.default_rng(n).choice(words, (n, 40))
    return [
        {"id": f"{name}{day}", "timestamp": str(np.datetime64(first_day) + day), "text": " ".join(tokens)}
        for day, tokens in enumerate(drawn)
    ]


@pytest.fixture(scope="module")
def first():
    return fit(Corpus.from_records(OLD), seed=1, threads=1)


@pytest.fixture(scope="module")
def tenth(first):
    model = first
    for low in range(0, len(NEW), 30):
        model = update(model, model.corpus.append(NEW[low : low + 30]))
    return model


def test_ten_updates_leave_the_past_alone(first, tenth):
    assert sorted(zip(tenth.topic_ids, tenth.labels, strict=True)) == sorted(
        zip(first.topic_ids, first.labels, strict=True)
    )
    assert untouched(first, tenth)[:1100].all() and untouched(first, tenth, use_time=False)[:1100].all()
    now = {(row["topic_id"], row["time"]): row["share"] for row in tenth.curves(interval="year")}
    earlier = [row for row in first.curves(interval="year") if row["share"] > 0.01]
    inside = [row["lower"] <= now[row["topic_id"], row["time"]] <= row["upper"] for row in earlier]
    assert np.mean(inside) > 0.95


def test_ten_updates_are_as_good_as_a_fresh_fit(tenth):
    fresh = fit(tenth.corpus, seed=1, threads=1)
    assert tenth.evaluation()["perplexity"] < 1.02 * fresh.evaluation()["perplexity"]
    rows, distances = PLANTED.match(tenth.topic_word, tenth.vocabulary)
    assert distances.max() < PLANTED.match(fresh.topic_word, fresh.vocabulary)[1].max() + 0.02
    truth = PLANTED.document_counts[[int(record["id"][1:]) for record in NEW]].toarray() / 40
    assert np.abs(tenth.document_topic.toarray()[len(OLD) :, rows] - truth).sum(axis=1).mean() < 0.15


def test_small_updates_sample_a_small_multiple_of_what_they_add(first):
    model, sampled = first, 0
    for record in NEW[:16]:
        corpus = model.corpus.append([record])
        sampled += len(job_of(model, corpus).problem.documents)
        model = update(model, corpus)
    assert sampled < 12 * 16


def test_the_fixed_counts_are_those_of_the_closed_documents(tenth):
    job = job_of(tenth, tenth.corpus.append(story(PLANTED.vocabulary, 30)))
    training, closed = job.training, ~job.update.reopened & ~job.training.held_out
    words = training.words[np.repeat(closed, np.diff(training.offsets))]
    fixed = job.problem.past.words
    assert np.allclose(fixed.sum(axis=0), np.bincount(words, minlength=fixed.shape[1]), atol=0.1)
    sizes = tenth.result.documents.counts[np.flatnonzero(closed)].sum(axis=0)
    assert np.allclose(fixed.sum(axis=1), sizes, rtol=0.02)


def test_a_story_in_an_old_topics_words_splits_off_and_names_its_parent(first):
    parent = first.topics()[0]
    words = [entry["word"] for entry in parent["words"][:5]] + [f"virus{letter}" for letter in "abcdefgh"]
    model = update(first, first.corpus.append(story(words, 25)))
    (child,) = [theme for theme in model.result.identity.themes if theme.topic_id not in first.topic_ids]
    assert child.parent_id == parent["topic_id"] and "virusa" in child.words
    assert model.document_topic[len(OLD) :, [model.row_of(child.topic_id)]].mean() > 0.9

    later = update(model, model.corpus.append(NEW[:10]))
    assert {each["topic_id"]: each["parent_id"] for each in later.topics()} == dict.fromkeys(
        first.topic_ids
    ) | {child.topic_id: parent["topic_id"]}


def test_two_stories_in_new_words_are_two_topics_without_a_parent_and_the_unused_ones_live(first):
    virus, comet = ([f"{stem}{letter}" for letter in "abcdefghijkl"] for stem in ("virus", "comet"))
    model = update(first, first.corpus.append(story(virus, 30) + story(comet, 31, name="other")))
    added = [theme for theme in model.result.identity.themes if theme.topic_id not in first.topic_ids]
    assert sorted((theme.words[0][:5], theme.parent_id) for theme in added) == [
        ("comet", None),
        ("virus", None),
    ]
    for topic_id, before in zip(first.topic_ids, first.topic_word, strict=True):
        assert np.abs(model.topic_word[model.row_of(topic_id), : len(before)] - before).sum() < 0.03


@pytest.mark.parametrize("timestamp", ["2004-06-01", "1950", None])
def test_an_append_with_old_dates_or_none_touches_only_its_neighbours(first, timestamp):
    added = [record | {"timestamp": timestamp} for record in NEW[:40]]
    model = update(first, first.corpus.append(added))
    touched = np.flatnonzero(~untouched(first, model))
    assert 0 < len(touched) < 0.07 * len(OLD) and sorted(model.topic_ids) == sorted(first.topic_ids)
    if timestamp == "2004-06-01":
        assert {OLD[position]["timestamp"][:4] for position in touched} <= {"2003", "2004", "2005"}
    rows = [model.row_of(each) for each in first.topic_ids]
    assert np.abs(model.share(["2012"])[0, rows] - first.share(["2012"])).max() < 0.06


def test_a_model_without_dates_takes_in_dated_documents():
    model = fit(Corpus.from_texts([record["text"] for record in OLD[:300]]), sweeps=30, threads=1)
    model = update(model, model.corpus.append_texts([record["text"] for record in OLD[300:320]]))
    model = update(model, model.corpus.append(NEW[:100]))
    assert model.n_documents == 420 and model.n_time_components and len(model.curves())


@pytest.mark.parametrize(
    "settings",
    [{"kind": kind, "n_topics": 6} for kind in ("tot", "tot-multimodal", "lda-multimodal", "lda-unimodal")]
    + [{"time_coupling": "token"}],
    ids=str,
)
def test_every_kind_of_model_keeps_its_past(first, settings):
    before = fit(first.corpus, seed=1, threads=1, sweeps=60, **settings)
    model = update(before, first.corpus.append(NEW[:100]))
    assert untouched(before, model)[:1100].all()
    if "kind" in settings:
        assert model.n_topics == 6
    texts = NEW[100:]
    assert (
        model.evaluate(texts)["perplexity_without_time"]
        < 1.02 * before.evaluate(texts)["perplexity_without_time"]
    )
    assert (
        model.evaluate(texts[:30])["dates_log_likelihood"]
        > before.evaluate(texts[:30])["dates_log_likelihood"]
    )


def test_an_append_far_larger_than_the_corpus_finds_the_topics_that_it_lacked():
    shuffled = list(PLANTED.records())
    lacking = [
        record
        for record, row in zip(shuffled, PLANTED.document_counts.toarray(), strict=True)
        if not row[:2].any()
    ]
    model = fit(Corpus.from_records(lacking[:200]), seed=1, threads=1)
    model = update(model, model.corpus.append(shuffled))
    assert PLANTED.match(model.topic_word, model.vocabulary)[1].max() < 0.2 and model.n_topics <= 8


def test_threads_checkpoints_and_files_make_no_difference(first):
    corpus = first.corpus.append(NEW + story([f"virus{letter}" for letter in "abcdefgh"], 30))
    file = io.BytesIO()
    first.save(file)
    job = job_of(load(io.BytesIO(file.getvalue())), corpus, threads=2)
    assert job.problem.threads == 2
    state = fitting.start(job)
    while not state.finished:
        fitting.step(job, state)
        fitting.save_state(state, checkpoint := io.BytesIO())
        state = fitting.load_state(job, io.BytesIO(checkpoint.getvalue()))
    assert_same_model(fitting.finish(job, state), update(first, corpus))


def test_the_examples_of_the_page_run():
    page = (Path(__file__).parents[2] / "docs" / "updates.md").read_text(encoding="utf-8")
    names = {}
    exec("".join(re.findall(r"^```python\n(.*?)^```", page, re.MULTILINE | re.DOTALL)), names)
    assert names["updated"].n_documents == names["refit"].n_documents == 1200
