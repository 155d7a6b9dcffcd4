"""infer, evaluate and the held-out scores, through a real fit of planted topics."""

import io
import json

import numpy as np
import pandas as pd
import pytest

from nptot_core import Corpus, InputError, fit, load
from nptot_core.planted import plant

PLANTED = plant(8, 2600, 50, n_words=600, peaks=(1, 2), length_spread=0.6, seed=3)
TEXTS, TIMES, FITTED = PLANTED.texts, PLANTED.times, 2000
RECORDS = [{"text": text, "timestamp": time} for text, time in zip(TEXTS, TIMES, strict=True)]
UNSEEN = RECORDS[FITTED:]
QUICK = {"kind": "tot-multimodal", "n_topics": 8, "sweeps": 20, "threads": 1}


@pytest.fixture(scope="module")
def model():
    return fit(Corpus.from_texts(TEXTS[:FITTED], TIMES[:FITTED]), seed=1, threads=2)


@pytest.fixture(scope="module")
def answers(model):
    return model.infer(UNSEEN)


def mixtures(model, answers):
    weights = np.zeros((len(answers), model.n_topics))
    for row, answer in zip(weights, answers, strict=True):
        for topic in answer["topics"]:
            row[model.row_of(topic["topic_id"])] = topic["weight"]
    return weights


def distance_from_truth(model, weights, positions):
    true = PLANTED.document_counts[positions].toarray()
    rows, _ = PLANTED.match(model.topic_word, model.vocabulary)
    return np.abs(weights[:, rows] - true / true.sum(axis=1, keepdims=True)).sum(axis=1).mean() / 2


def estimates(answers):
    spelt = (
        [answer["estimated_time"][key][:-1] for answer in answers] for key in ("median", "lower", "upper")
    )
    return [np.array(times, dtype="datetime64[s]").astype(float) for times in spelt]


def coverage(answers, truth):
    _, lower, upper = estimates(answers)
    return np.mean((lower <= truth) & (truth <= upper))


def test_new_documents_get_their_true_topics(model, answers):
    weights = mixtures(model, answers)
    np.testing.assert_allclose(weights.sum(axis=1), 1, atol=1e-4)
    assert distance_from_truth(model, weights, np.arange(FITTED, 2600)) < 0.05
    assert all(answer["topics"] == sorted(answer["topics"], key=lambda t: -t["weight"]) for answer in answers)


def test_held_out_documents_get_their_true_topics(model):
    held_out = np.flatnonzero(model.result.documents.held_out)
    assert len(held_out) == model.evaluation()["n_held_out"] == pytest.approx(200, abs=45)
    assert distance_from_truth(model, model.document_topic[held_out].toarray(), held_out) < 0.05


def test_an_answer_depends_on_neither_its_batch_nor_a_save(model, answers):
    assert [model.infer([record])[0] for record in UNSEEN[::40]] == answers[::40]
    file = io.BytesIO()
    model.save(file)
    assert load(file).infer(UNSEEN) == answers


def test_a_date_settles_a_word_that_two_topics_share():
    random = np.random.default_rng(0)
    early, late = ([f"{era}{n}" for n in range(6)] + ["bank"] for era in ("river", "money"))
    tokens = [random.choice(words, 20).tolist() for words in [early] * 100 + [late] * 100]
    years = [*range(1900, 1920)] * 5 + [*range(1980, 2000)] * 5
    fitted = fit(Corpus.from_tokens([*tokens, ["bank"]], [*years, 1910]), holdout=0, threads=1)
    river = fitted.topic_ids[fitted.topic_word[:, fitted.vocabulary.index("river0")].argmax()]
    answers = fitted.infer([{"tokens": ["bank"], "timestamp": year} for year in (1910, None, 1990)])
    np.testing.assert_allclose(mixtures(fitted, answers)[:, fitted.row_of(river)], [1, 0.5, 0], atol=0.15)
    assert answers[0]["estimated_time"] == answers[1]["estimated_time"] == answers[2]["estimated_time"]
    assert fitted.document_topics(use_time=False)[200][f"topic_{river}"] == pytest.approx(0.5, abs=0.15)
    assert fitted.document_topics()[200][f"topic_{river}"] > 0.85


def test_dating_beats_guessing_and_its_intervals_are_honest(model, answers):
    truth = PLANTED.start[FITTED:]
    median, lower, upper = estimates(answers)
    assert ((lower <= median) & (median <= upper)).all()
    assert np.median(np.abs(median - truth)) < 0.65 * np.median(np.abs(np.median(truth) - truth))
    assert 0.85 < coverage(answers, truth) < 0.95
    assert 0.42 < coverage(model.infer(UNSEEN, level=0.5), truth) < 0.58


@pytest.mark.parametrize(
    ("resolution", "n_fitted", "holdout"), [("year", 1500, 0.1), ("second", 1500, 0), ("day", 80, 0.1)]
)
def test_dating_is_honest_with_coarse_dates_no_holdout_or_few_documents(resolution, n_fitted, holdout):
    planted = plant(8, n_fitted + 500, 40, n_words=600, resolution=resolution, volume="growing", seed=5)
    tokens, times = planted.token_lists, planted.times
    fitted = fit(Corpus.from_tokens(tokens[:n_fitted], times[:n_fitted]), holdout=holdout, **QUICK)
    assert 0.8 < coverage(fitted.infer(tokens[n_fitted:]), planted.start[n_fitted:]) < 0.97


def test_dating_sees_wording_change_within_a_topic_on_a_numeric_axis():
    random = np.random.default_rng(0)
    moments = random.uniform(0, 1, 900)
    tokens = [[f"w{word}" for word in random.normal(100 * moment, 6, 8).astype(int)] for moment in moments]
    corpus = Corpus.from_tokens(tokens[:800], moments[:800], time_format="number")
    dates = [
        answer["estimated_time"] for answer in fit(corpus, **QUICK | {"n_topics": 1}).infer(tokens[800:])
    ]
    assert np.median(np.abs([date["median"] for date in dates] - moments[800:])) < 0.03


def test_a_model_without_dates_gives_topics_and_no_date():
    fitted = fit(Corpus.from_texts(TEXTS[:300]), **QUICK)
    (answer,) = fitted.infer(UNSEEN[:1])
    assert answer["topics"] and answer["estimated_time"] is None
    scores = fitted.evaluate(UNSEEN[:20])
    assert scores["dates_log_likelihood"] == 0 and scores["perplexity"] == scores["perplexity_without_time"]


def test_text_is_read_as_the_corpus_was(model):
    text = UNSEEN[0]["text"]
    noisy = f"<p>The {text.upper()},</p> and https://example.org/{PLANTED.vocabulary[0]} zebra"
    frame = pd.DataFrame({"text": [text], "timestamp": [pd.NaT]})
    assert (
        model.infer(noisy) == model.infer([text.split()]) == model.infer({"text": text}) == model.infer(frame)
    )


def test_a_document_without_a_known_word_says_so(model):
    answers = model.infer(
        [{"id": 7, "text": "zebra quagga"}, "", TEXTS[0], {"tokens": [], "timestamp": 2005}]
    )
    assert [len(answer["warnings"]) for answer in answers] == [1, 1, 0, 1]
    assert answers[0] | {"warnings": answers[0]["warnings"][0]["code"]} == {
        "id": "7",
        "n_tokens": 0,
        "topics": [],
        "estimated_time": None,
        "warnings": "no_known_words",
    }
    scores = model.evaluate(["zebra"])
    assert scores["perplexity"] is scores["coherence"] is None
    assert scores["warnings"][0]["code"] == "no_known_words"
    assert model.infer([]) == []


@pytest.mark.parametrize(
    ("document", "message"),
    [
        ({"body": "words"}, "document 2: give a string as 'text'"),
        (5, "document 2: give a string as 'text'"),
        ({"tokens": "one string"}, "document 2: 'tokens' must be a list"),
        ({"text": "words", "date": "2004"}, "as 'timestamp', not as 'date'"),
        ({"text": "words", "timestamp": "soon"}, "2: .*soon"),
        ({"text": "words", "timestamp": {"year": 2004}}, "2: "),
    ],
)
def test_a_malformed_document_is_named(model, document, message):
    for ask in (model.infer, model.evaluate):
        with pytest.raises(InputError, match=message):
            ask(["fine", document])


def test_far_dates_and_huge_documents_get_finite_answers(model):
    documents = [{"text": TEXTS[0], "timestamp": year} for year in ("0101-01-01", "9000-01-01")] + [
        " ".join(TEXTS[:600])
    ]
    json.dumps([model.infer(documents), model.evaluate(documents)], allow_nan=False)
    assert model.evaluate(documents[2:])["n_tokens"] == 10_000


def test_evaluating_the_held_out_documents_gives_the_models_own_scores(model):
    scores = model.evaluate(
        [RECORDS[position] for position in np.flatnonzero(model.result.documents.held_out)]
    )
    for name in ("perplexity", "perplexity_without_time", "joint_log_likelihood", "n_held_out"):
        assert scores[name] == pytest.approx(model.evaluation()[name])


def test_true_dates_help_prediction_and_false_ones_harm_it(model):
    short = [record | {"text": " ".join(record["text"].split()[:2])} for record in UNSEEN]
    misdated = [record | {"timestamp": time} for record, time in zip(short, TIMES, strict=False)]
    true, false = model.evaluate(short), model.evaluate(misdated)
    assert true["perplexity"] < true["perplexity_without_time"] == false["perplexity_without_time"]
    assert false["perplexity"] > false["perplexity_without_time"]
    assert true["joint_log_likelihood"] > false["joint_log_likelihood"]
    assert true["dates_log_likelihood"] / true["n_scored"] == pytest.approx(-np.log(20 * 365.25), abs=0.1)


def test_the_harmonic_mean_is_on_offer_and_higher(model):
    served, harmonic = (model.evaluate(UNSEEN[:50], way) for way in ("left-to-right", "harmonic-mean"))
    assert harmonic["joint_log_likelihood"] > served["joint_log_likelihood"]
    with pytest.raises(InputError, match="estimator must be"):
        model.evaluate(UNSEEN, "mean")


def test_dropped_duplicates_get_topics_and_no_score():
    corpus = Corpus.from_texts(TEXTS[:400] * 2, TIMES[:400] * 2)
    fitted = fit(corpus, duplicates="drop", **QUICK)
    assert fitted.evaluation()["n_held_out"] == fitted.result.documents.held_out.sum() / 2
    np.testing.assert_allclose(
        fitted.result.documents.counts.sum(axis=1), fitted.result.documents.lengths, rtol=1e-4
    )


def test_scores_of_a_sample_say_so(monkeypatch):
    corpus = Corpus.from_texts(TEXTS[:FITTED], TIMES[:FITTED])
    whole = fit(corpus, holdout=0.5, **QUICK)
    monkeypatch.setattr("nptot_core.assembly._MOST_SCORED_TOKENS", 20_000)
    sampled = fit(corpus, holdout=0.5, **QUICK)
    assert (
        sampled.result.scores.n_scored
        < 0.5 * sampled.result.scores.n_held_out
        == 0.5 * whole.result.scores.n_scored
    )
    assert sampled.result.scores.perplexity == pytest.approx(whole.result.scores.perplexity, rel=0.1)
    assert [notice.code for notice in sampled.warnings if notice not in whole.warnings] == ["scores_sampled"]
