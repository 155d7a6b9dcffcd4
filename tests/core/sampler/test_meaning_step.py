"""The meaning step's kernels against plain arithmetic. Each comparison must also notice a broken term."""

import numpy as np
import pytest
from scipy import sparse, special

from nptot_core.sampler import directions
from nptot_core.sampler.directions import UNIT, as_directions, cosines_between
from nptot_core.sampler.meaning_step import LIKELIEST, Placed, Pull, meaning_pseudo_counts
from nptot_core.sampler.neighbours import nearest
from nptot_core.sampler.pair_meaning import add_direction, side_odds


def unit(vectors):
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)


@pytest.mark.parametrize("fault", [None, "own vector", "date", "length", "sharpness"])
def test_pseudo_counts_follow_their_equation(fault, monkeypatch):
    monkeypatch.setattr(directions, "_MOST_ROWS", 7)
    random, pull = np.random.default_rng(0), Pull(6.0, 10.0)
    n_documents, n_topics, documents = 60, 12, np.flatnonzero(np.arange(60) % 3)
    vectors = unit(random.normal(size=(len(documents), 20)))
    n_dk = random.poisson(0.3, (len(documents), n_topics)) * random.integers(1, 9, (len(documents), 1))
    n_dk[:, -2:], n_dk[0, -1] = 0, 2  # one topic is empty, and one is a single document's
    n_dk[:, 0] += n_dk.sum(axis=1) == 0
    prior, bins = random.dirichlet(np.ones(n_topics), 3).astype(np.float32), np.arange(n_documents) // 20

    expected = np.zeros((n_documents, n_topics))
    parts = n_dk if fault == "length" else n_dk / n_dk.sum(axis=1, keepdims=True)
    for row, document in enumerate(documents):
        others = (np.arange(len(documents)) != row) | (fault == "own vector")
        cosines = unit(parts[others].T @ vectors[others]) @ vectors[row]
        scores = np.log(prior[0 if fault == "date" else bins[document]])
        scores += pull.sharpness * cosines * (2 if fault == "sharpness" else 1)
        likeliest = np.argsort(-scores)[:LIKELIEST]
        expected[document, likeliest] = pull.strength * special.softmax(scores[likeliest])

    placed = Placed(documents, as_directions(vectors), pull)
    found = meaning_pseudo_counts(placed, sparse.csr_array(n_dk.astype(np.float32)), prior, bins, 2)
    error = np.abs(sparse.csr_array(found[::-1], expected.shape).toarray() - expected).max()
    assert error > 1 if fault else error < 0.05


def test_cosines_are_exact_in_any_batch():
    rows = as_directions(np.random.default_rng(0).normal(0.5, size=(300, 1536)))
    exact = rows.astype(np.int64) @ rows.T / UNIT**2

    assert np.array_equal(cosines_between(rows, rows), exact)
    assert np.array_equal(cosines_between(rows[7:8], rows), exact[7:8])
    found = nearest(rows, rows, 5, 2).indices.reshape(-1, 5)
    assert np.array_equal(found, np.argsort(-exact, axis=1, kind="stable")[:, :5])


def test_a_vector_weighs_two_sides_against_their_union():
    random = np.random.default_rng(0)
    vectors, sides = unit(random.normal(size=(9, 20))), random.integers(2, size=(8, 5), dtype=np.uint8)
    sums = np.zeros((2, 20), np.float32)
    for direction, their_sides in zip(as_directions(vectors[:8]), sides, strict=True):
        add_direction(direction, their_sides, 1 / 5, sums)

    first, second = (1 - sides.mean(axis=1)) @ vectors[:8], sides.mean(axis=1) @ vectors[:8]
    cosines = unit(np.array([first, second, first + second])) @ vectors[8]
    expected = np.exp(4 * (cosines[:2] - cosines[2]))
    assert side_odds(as_directions(vectors)[8], sums, 4.0) == pytest.approx(expected, rel=0.01)
