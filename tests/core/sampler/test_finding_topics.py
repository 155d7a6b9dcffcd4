"""Default settings on planted corpora of 1,500 words and 15,000 tokens a topic."""

from functools import cache

import numpy as np
import pytest

from nptot_core import fit
from nptot_core.planted import plant
from nptot_core.sampler import chain, slots
from tests.support.chains import planted_problem, run

SAMPLERS_CORRELATION = 0.95


@cache
def planted_corpus(n_topics, length):
    planted = plant(n_topics, n_topics * 15_000 // length, length)
    return planted, planted.corpus()


def curve_correlation(planted, model, curves_at):
    rows, moments = planted.match(model.topic_word, model.vocabulary)[0], planted.grid[::12]
    curves = curves_at(moments.astype("datetime64[s]").astype("datetime64[D]"))[:, rows]
    return np.mean(
        [np.corrcoef(*pair)[0, 1] for pair in zip(curves.T, planted.share(moments).T, strict=True)]
    )


@pytest.mark.parametrize("initial_topics", [1, 150])
@pytest.mark.parametrize("length", [10, 75])
@pytest.mark.parametrize("n_topics", [3, 12, 40])
def test_count_words_and_curves_are_recovered(n_topics, length, initial_topics):
    planted, corpus = planted_corpus(n_topics, length)
    model = fit(corpus, initial_topics=initial_topics)

    found = np.count_nonzero(model.topic_sizes > 0.005 * model.topic_sizes.sum())
    assert abs(found - n_topics) <= max(1, 0.1 * n_topics)
    _, distances = planted.match(model.topic_word, model.vocabulary)
    assert distances.mean() < 0.08
    assert curve_correlation(planted, model, model.share) > 0.97
    # The served share follows the documents whatever the sampler's curve is, so that is checked on its own.
    assert curve_correlation(planted, model, model.prior) > SAMPLERS_CORRELATION


def test_the_check_of_the_samplers_curves_notices_a_flat_time_model(monkeypatch):
    monkeypatch.setattr(chain, "_update_time", lambda problem, state, *_: state.time.mixtures)
    planted, corpus = planted_corpus(3, 75)
    model = fit(corpus)
    assert curve_correlation(planted, model, model.share) > 0.9
    assert curve_correlation(planted, model, model.prior) < SAMPLERS_CORRELATION / 2


def test_two_even_themes_are_two_flat_topics_and_not_one_an_era():
    models = [fit(plant(2, 3000, 40, peaks=(0, 0), years=10, seed=seed).corpus()) for seed in range(3)]
    assert [model.n_topics for model in models] == [2, 2, 2]
    # A month's observed share scatters by about 0.07.
    months = np.arange("2000-01", "2010-01", dtype="datetime64[M]")
    for model in models:
        assert model.share(months).std(axis=0).max() < 0.02
        # The sampler's curve takes a document's tables for independent, and so wavers more.
        own = model.prior(months) / model.hyperparameters["document_concentration"]
        assert own.std(axis=0).max() < 0.035 and np.abs(own - own.mean(axis=0)).max() < 0.1


def test_reaching_the_limit_of_topics_is_reported(monkeypatch):
    monkeypatch.setattr(slots, "MAX_TOPICS", 16)
    posterior = run(planted_problem(plant(20, 2000, 40), initial_topics=4))
    assert len(posterior.topic_sizes) <= 16
    assert [warning.code for warning in posterior.warnings] == ["topic_limit"]


def test_detail_orders_the_word_prior_and_the_start():
    planted = plant(3, 100, 20)
    coarse, normal, fine = (
        planted_problem(planted, detail=detail) for detail in ("coarse", "normal", "fine")
    )
    assert coarse.eta > normal.eta > fine.eta
    assert coarse.detail.start_factor < normal.detail.start_factor < fine.detail.start_factor
