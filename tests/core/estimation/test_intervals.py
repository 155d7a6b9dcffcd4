"""Intervals against planted truth, with the planted assignments and with the sampler's."""

import numpy as np
import pytest

from nptot_core import Corpus, fit
from nptot_core.estimation.estimator import Estimate
from nptot_core.estimation.mixtures import Shape
from nptot_core.planted import Burst, plant, stories
from nptot_core.times import Times
from tests.support.truth import edges, grid, true_model

# Months of 200 documents, then months of 2.
DENSE_THEN_THIN = {"n_topics": 6, "n_documents": 6060, "document_length": 30, "years": 5, "volume": [100, 1]}


def held(planted, model, interval="month", level=0.9):
    """(periods, K): whether the interval holds the truth, its width, and the period's documents."""
    table, rows = (
        model.curves(interval=interval, level=level),
        planted.match(model.topic_word, model.vocabulary)[0],
    )
    truth, lower, upper = (
        planted.period_share(*edges(table)),
        grid(table, "lower")[:, rows],
        grid(table, "upper")[:, rows],
    )
    return (lower <= truth) & (truth <= upper), upper - lower, grid(table, "n_documents")[:, rows]


def pooled(results):
    return [np.concatenate(part) for part in zip(*results, strict=True)]


def test_a_fits_intervals_hold_the_truth_in_dense_and_in_thin_periods():
    corpora = [plant(**DENSE_THEN_THIN, seed=seed) for seed in (11, 12, 13)]
    hits, width, n_documents = pooled(held(planted, fit(planted.corpus(), threads=1)) for planted in corpora)
    dense, thin = n_documents > 100, n_documents < 10
    assert 0.80 <= hits[dense].mean() <= 0.97
    assert 0.80 <= hits[thin].mean() <= 0.97
    assert width[thin].mean() > 3 * width[dense].mean()


def test_a_fits_intervals_hold_the_truth_when_documents_come_in_clusters():
    def fitted(planted):
        corpus = Corpus.from_tokens(planted.token_lists, planted.times, metadata={"speech": planted.clusters})
        return fit(corpus, cluster_by="speech", threads=1)

    corpora = [plant(6, 4000, 30, cluster_size=20, seed=seed) for seed in (11, 12)]
    assert 0.80 <= pooled(held(planted, fitted(planted), "year") for planted in corpora)[0].mean() <= 0.97


@pytest.mark.parametrize("grain", ["month", "year"])
@pytest.mark.parametrize(
    "shape",
    [
        {"n_topics": 12},
        {"n_topics": 12, "n_documents": 9000, "document_length": 10},
        {"n_topics": 8, "n_documents": 400},
        {"n_topics": 8, "document_length": 200, "concentration": 5},
        {"n_topics": 8, "volume": "bursty", "length_spread": 0.5},
    ],
    ids=["ordinary", "short", "thin", "long", "uneven"],
)
def test_intervals_hold_the_truth(shape, grain):
    corpora = [plant(**shape, seed=seed) for seed in range(20, 24)]
    hits, width, _ = pooled(held(planted, true_model(planted), grain) for planted in corpora)
    # These curves have no bursts, which a thin month cannot rule out, so there the width is what is bounded.
    assert hits.mean() >= 0.85 and (hits.mean() <= 0.97 or (grain == "month" and width.mean() < 0.2))


@pytest.mark.parametrize(("n_documents", "least"), [(2500, 0.6), (16_000, 0.72)], ids=["thin", "dense"])
def test_intervals_hold_the_truth_inside_bursts(n_documents, least):
    # Months are chosen here for their true share, and one with few documents often cannot show its burst.
    hits, in_burst = [], []
    for seed in range(50, 56):
        planted = plant(10, n_documents, 25, peaks=(0, 0), bursts=stories(10, 14, seed), years=8, seed=seed)
        model = true_model(planted)
        truth = planted.period_share(*edges(model.curves(interval="month")))
        hits.append(held(planted, model)[0])
        in_burst.append(truth > 2 * np.median(truth, axis=0))
    hits, in_burst = np.concatenate(hits), np.concatenate(in_burst)
    assert in_burst.sum() > 60 and hits[in_burst].mean() >= least
    assert 0.87 <= hits.mean() <= 0.97


def test_the_interval_of_other_holds_the_true_sum():
    hits = []
    for seed in range(50, 54):
        planted = plant(10, 6000, 25, bursts=stories(10, 14, seed), seed=seed)
        table = true_model(planted).curves(interval="year", top=3)
        truth = 1 - planted.period_share(*edges(table))[:, table["topic_id"][:3]].sum(axis=1)
        hits += list((grid(table, "lower")[:, 3] <= truth) & (truth <= grid(table, "upper")[:, 3]))
    assert 0.83 <= np.mean(hits) <= 0.97


def test_a_lone_month_of_two_documents_has_a_wider_interval_than_months_of_two_hundred():
    bursts, volume = [Burst((0,), 0.1), Burst((3,), 0.8)], [100] * 11 + [1] + [100] * 12
    planted = plant(5, 4602, 30, peaks=(0, 0), bursts=bursts, years=2, volume=volume, seed=1)
    _, width, n_documents = held(planted, true_model(planted))
    assert n_documents[11, 0] < 10
    assert (width[11] > 1.1 * np.maximum(width[10], width[12])).all()


def test_intervals_count_documents_not_tokens():
    def width(n_documents, length):
        planted = plant(6, n_documents, length, seed=2)
        return held(planted, true_model(planted), "year")[1].mean()

    assert width(1000, 500) > 0.85 * width(1000, 50)
    assert width(10_000, 50) < 0.5 * width(1000, 50)


def test_the_paragraphs_of_one_speech_do_not_count_as_many_documents():
    corpora = [plant(6, 12_000, 20, cluster_size=200, seed=seed) for seed in range(4)]
    naive, aware = (
        pooled(held(planted, true_model(planted, clustered=clustered), "year") for planted in corpora)
        for clustered in (False, True)
    )
    filled = aware[2] > 0
    assert naive[0][filled].mean() < 0.5 and 0.78 <= aware[0][filled].mean() <= 0.97
    assert aware[1][filled].mean() > 3 * naive[1][filled].mean()


def test_a_cluster_that_spans_many_dates_still_counts_once():
    planted = plant(4, 4000, 20, peaks=(0, 0), cluster_size=200, seed=3)
    scattered = plant(4, 4000, 1, seed=4)
    times = Times(scattered.start, scattered.end)
    naive, aware = (
        held(planted, true_model(planted, times=times, clustered=flag), "decade") for flag in (False, True)
    )
    assert aware[1].mean() > 4 * naive[1].mean()


def test_a_higher_level_gives_a_wider_interval_inside_zero_and_one():
    share, size = np.array([0, 1e-9, 0.3, 1]), np.array([2, 1e6, 100, 1])
    estimate = Estimate(share, size, Shape(*np.zeros((2, 4)), *np.ones((2, 4))), None, None)
    (low, high), (lower, higher) = estimate.interval(0.5), estimate.interval(0.999)
    assert (np.diff([np.zeros(4), lower, low, share, high, higher, np.ones(4)], axis=0) >= 0).all()
    # The arcsine interval for 30 of 100 is within 0.003 of Jeffreys's, which is 0.2168 to 0.3945.
    assert np.allclose(np.array(estimate.interval(0.95))[:, 2], [0.2168, 0.3945], atol=0.003)
