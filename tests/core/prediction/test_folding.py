"""The fold-in and both likelihood estimators, against enumeration of every assignment."""

from collections import defaultdict
from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from scipy import special

from nptot_core.corpus.bags import Bags
from nptot_core.planted import plant
from nptot_core.prediction.folding import BULK, Effort, Predictor, within_budget
from nptot_core.prediction.scores import date_log_probabilities, score
from nptot_core.sampler.posterior import TopicCurves
from nptot_core.times import Times

TOPIC_WORD = np.array([[0.55, 0.25, 0.15, 0.05], [0.1, 0.5, 0.1, 0.3], [0.2, 0.05, 0.45, 0.3]])
DOCUMENTS = [[0], [1, 3], [0, 2, 2, 1], [3, 0, 1, 2, 0, 0], [2, 2, 2, 1, 1, 1, 0]]
DATES = [10.0, 80.0, 45.0, np.nan, 20.0]
LONG_RUN = Effort(draws=400_000, passes=12)
both_couplings = pytest.mark.parametrize("coupling", ["table", "token"])


def curves(coupling="table", **changes):
    joint = np.array([[0.35, 0.05, 0.1], [0.15, 0.25, 0.1]])
    means, sds = np.array([0.2, 0.8]), np.array([0.2, 0.15])
    made = TopicCurves("gaussian", coupling, 0.9, 0, 100, joint.sum(0), means, sds, joint, np.array([0, 2]))
    return replace(made, **changes)


def bags(documents=DOCUMENTS, dates=DATES, width=1.0):
    words = np.array([word for document in documents for word in document], dtype=np.int32)
    starts = np.array(dates, dtype=float)
    return Bags(words, np.cumsum([0, *map(len, documents)]), Times(starts, starts + width))


def assignments(document, date, coupling):
    """Every assignment's counts, its weight given the date, and the chance of the words under it."""
    prior, tilt = (term[0] for term in curves(coupling).date_terms(np.array([date]), np.array([date + 1])))
    topics = np.array(list(product(range(3), repeat=len(document))), dtype=int)
    counts = (topics[:, :, None] == np.arange(3)).sum(axis=1)
    weights = (special.poch(prior, counts) * tilt**counts).prod(axis=1)
    return counts, weights, TOPIC_WORD[topics, document].prod(axis=1), prior, tilt


def exact_counts(document, date, coupling):
    counts, weights, chances, _, _ = assignments(document, date, coupling)
    return np.average(counts, axis=0, weights=weights * chances)


def exact_next_word(document, date, coupling):
    _, _, _, prior, tilt = assignments(document, date, coupling)
    weights = (exact_counts(document, date, coupling) + prior) * tilt
    return weights @ TOPIC_WORD / weights.sum()


def exact_given_date(document, date, coupling):
    _, weights, chances, _, _ = assignments(document, date, coupling)
    return np.log(np.average(chances, weights=weights))


def exact_word_by_word(document, date, coupling):
    return sum(np.log(exact_next_word(document[:n], date, coupling)[w]) for n, w in enumerate(document))


def exact(function, coupling):
    return np.array(
        [function(document, date, coupling) for document, date in zip(DOCUMENTS, DATES, strict=True)]
    )


@both_couplings
def test_a_few_words_are_folded_in_exactly(coupling):
    folded = Predictor(TOPIC_WORD, curves(coupling)).fold_in(bags(), BULK)
    np.testing.assert_allclose(folded.counts, exact(exact_counts, coupling), atol=1e-5)


@both_couplings
def test_sampling_converges_on_the_expected_counts(coupling, monkeypatch):
    monkeypatch.setattr("nptot_core.prediction.folding._MOST_EXACT_TOKENS", 0)
    folded = Predictor(TOPIC_WORD, curves(coupling)).fold_in(bags(), LONG_RUN)
    np.testing.assert_allclose(folded.counts, exact(exact_counts, coupling), atol=0.05)


@both_couplings
def test_completion(coupling):
    def second_half(document, date, coupling):
        half = len(document) // 2
        return np.log(exact_next_word(document[:half], date, coupling)[document[half:]]).sum()

    estimates = Predictor(TOPIC_WORD, curves(coupling)).completion(bags(), LONG_RUN)
    np.testing.assert_allclose(estimates, exact(second_half, coupling), atol=0.02)


@both_couplings
def test_left_to_right(coupling):
    estimates = Predictor(TOPIC_WORD, curves(coupling)).left_to_right(bags())
    errors = estimates - exact(exact_word_by_word, coupling)
    np.testing.assert_allclose(errors[:2], 0, atol=1e-5)  # with one word behind it, it is exact
    # It is an approximation, which errs most on an unlikely document such as the last. Its mean error over
    # all documents, weighted by their probability, is held under 0.001 a word below.
    np.testing.assert_allclose(errors / bags().lengths, 0, atol=0.08)


def separated_topics(length):
    planted = plant(3, 20, length, n_words=30, seed=2)
    starts = np.linspace(0, 99, 20)
    return planted.topic_word + 1e-3, Bags(planted.words, planted.offsets, Times(starts, starts + 1))


def exact_by_counts(topic_word, document, prior, tilt):
    """Expected counts and word-by-word likelihood, summing over every vector of counts after each word."""
    states, log_likelihood = {(0, 0, 0): 1.0}, 0.0
    for word in document:
        weights = (np.array(list(states)) + prior) * tilt * np.array(list(states.values()))[:, None]
        joint, following = weights * topic_word[:, word], defaultdict(float)
        log_likelihood += np.log(joint.sum() / weights.sum())
        for (a, b, c), (first, second, third) in zip(states, (joint / joint.sum()).tolist(), strict=True):
            following[a + 1, b, c] += first
            following[a, b + 1, c] += second
            following[a, b, c + 1] += third
        states = following
    return np.array(list(states.values())) @ np.array(list(states)), log_likelihood


@both_couplings
def test_mean_field_is_close_to_exact_on_longer_documents(coupling):
    topic_word, documents = separated_topics(30)
    predictor = Predictor(topic_word, curves(coupling))
    folded = predictor.fold_in(documents, BULK)
    rows = zip(documents.words.reshape(-1, 30), folded.prior, folded.tilt, strict=True)
    counts, likelihoods = map(
        np.array, zip(*(exact_by_counts(topic_word, *row) for row in rows), strict=True)
    )
    assert np.abs(folded.counts - counts).mean() < 0.15
    assert np.abs(predictor.left_to_right(documents) - likelihoods).mean() / 30 < 0.01


def test_word_by_word_is_the_marginal_likelihood_under_table_coupling():
    np.testing.assert_allclose(exact(exact_word_by_word, "table"), exact(exact_given_date, "table"))


@both_couplings
def test_left_to_right_is_a_distribution_close_to_the_exact_one(coupling):
    documents = [list(words) for words in product(range(4), repeat=5)]
    predictor = Predictor(TOPIC_WORD, curves(coupling))
    estimates = predictor.left_to_right(bags(documents, [30.0] * len(documents)))
    prior, tilt = (term[0] for term in predictor.curves.date_terms(np.array([30.0]), np.array([31.0])))
    truths = np.array([exact_by_counts(TOPIC_WORD, document, prior, tilt)[1] for document in documents])
    assert np.exp(estimates).sum() == pytest.approx(1, abs=1e-4)
    assert 0 < np.exp(truths) @ (truths - estimates) / 5 < 0.001


@both_couplings
def test_harmonic_mean_converges_on_tiny_documents(coupling):
    estimates = Predictor(TOPIC_WORD, curves(coupling)).harmonic_mean(bags(), 200_000)
    np.testing.assert_allclose(estimates, exact(exact_given_date, coupling), atol=0.08)


def test_harmonic_mean_flatters_long_documents():
    document = bags([np.random.default_rng(0).integers(0, 4, 400).tolist()], [30.0])
    predictor = Predictor(TOPIC_WORD, curves())
    assert predictor.harmonic_mean(document, 200)[0] > predictor.left_to_right(document)[0] + 20


def test_a_document_does_not_depend_on_its_batch_or_on_threads():
    random = np.random.default_rng(1)
    documents = [random.integers(0, 4, length).tolist() for length in random.integers(0, 60, 1500)]
    many, predictor = bags(documents, random.uniform(0, 100, 1500)), Predictor(TOPIC_WORD, curves())
    counts = predictor.counts(many, threads=3).toarray()
    np.testing.assert_allclose(counts.sum(axis=1), many.lengths, rtol=1e-5)
    for position in (0, 700, 1499):
        assert np.array_equal(
            predictor.counts(many.take(np.array([position]))).toarray()[0], counts[position]
        )
    assert predictor.counts(many.take(np.array([], dtype=int))).shape == (0, 3)


def test_a_word_outside_the_vocabulary_never_reaches_a_kernel():
    with pytest.raises(ValueError, match="outside the model's vocabulary"):
        Predictor(TOPIC_WORD, curves()).fold_in(bags([[4]], [1.0]), BULK)


def test_perplexity_divides_by_the_words_scored():
    scores = score(
        Predictor(np.full((3, 4), 0.25), curves()), bags([*DOCUMENTS, []], [*DATES, 5.0]), bags().times
    )
    assert scores.perplexity == pytest.approx(4) and scores.perplexity_without_time == pytest.approx(4)
    assert (scores.n_held_out, scores.n_scored, scores.n_tokens) == (6, 5, 20)
    assert scores.words_log_likelihood == pytest.approx(-20 * np.log(4))


@both_couplings
def test_a_date_counts_once_as_the_probability_of_its_interval(coupling):
    predictor = Predictor(np.full((3, 4), 0.25), curves(coupling))
    cumulative = special.ndtr((np.array([[0.1], [0.3]]) - [0.2, 0.8]) / [0.2, 0.15]).mean(axis=1)
    for length in (1, 50):
        scores = score(predictor, bags([[0] * length], [10.0], width=20), bags().times)
        date_term = (scores.joint_log_likelihood + np.log(4)) * length
        assert date_term == pytest.approx(np.log(cumulative[1] - cumulative[0]), abs=0.002)


def test_a_spike_cannot_win_and_units_do_not_matter():
    spike = Predictor(TOPIC_WORD, curves(sds=np.array([1e-9, 1e-9])))
    assert date_log_probabilities(spike, bags([[0]], [19.5]).times, 1.0) == pytest.approx(
        np.log(0.5), abs=0.01
    )

    def on_a_numeric_axis(unit):
        points = bags(dates=np.multiply(DATES, unit), width=0)
        predictor = Predictor(TOPIC_WORD, curves(scale=100 * unit))
        return score(predictor, points, points.times).dates_log_likelihood

    assert on_a_numeric_axis(1) == pytest.approx(on_a_numeric_axis(1e6))
    assert -10 < on_a_numeric_axis(1) < -1


def test_a_sample_keeps_to_its_budget_and_spans_the_corpus():
    lengths = np.tile([0, 10, 30], 1000)
    chosen = within_budget(np.arange(3000), lengths, 4000)
    assert lengths[chosen].sum() == pytest.approx(4000, rel=0.15)
    assert lengths[chosen].min() > 0 and chosen.min() < 30 and chosen.max() > 2970
    assert len(within_budget(np.arange(3000), lengths, 40_000)) == 2000
