"""The rounds that ship, whose word counts are stale within a round, against a plain sequential sampler."""

from dataclasses import replace

import numba
import numpy as np
import pytest

from nptot_core.planted import plant
from nptot_core.sampler import rounds
from nptot_core.sampler.chain import advance
from nptot_core.sampler.counts import count_documents, count_words
from nptot_core.sampler.rounds import sweep_words
from nptot_core.sampler.starts import start_afresh
from tests.support.chains import planted_problem

SETTINGS = {
    "kind": "tot-multimodal",
    "n_topics": 5,
    "priors": {"document_concentration": 4, "word_smoothing": 0.5},
}


@numba.njit
def sequential_sweep(words, offsets, z, n_wk, prior, eta, seed):
    np.random.seed(seed)
    n_k = n_wk.sum(axis=0)
    for d in range(len(offsets) - 1):
        n_dk = np.bincount(z[offsets[d] : offsets[d + 1]], minlength=len(prior))
        for i in range(offsets[d], offsets[d + 1]):
            for step in (-1, 1):
                n_dk[z[i]] += step
                n_wk[words[i], z[i]] += step
                n_k[z[i]] += step
                if step < 0:
                    running = np.cumsum((n_dk + prior) * (n_wk[words[i]] + eta) / (n_k + len(n_wk) * eta))
                    z[i] = np.searchsorted(running, np.random.random() * running[-1])


def stationary_summary(problem, state, sweep):
    """How concentrated the documents and the words are, and how much changes, once the chain has settled."""
    summaries = []
    for number in range(300):
        before = state.z.copy()
        sweep(number)
        n_dk, n_wk = count_documents(problem.layout, state.z, 5).data, count_words(problem, state.z, 16)
        summaries.append([np.sum(n_dk**2), np.sum(n_wk.astype(float) ** 2), np.mean(before != state.z)])
    return np.mean(summaries[100:], axis=0)


@pytest.fixture(scope="module")
def problem():
    return planted_problem(plant(5, 160, 30, n_words=150, concentration=4), **SETTINGS)


@pytest.fixture(scope="module")
def reference(problem):
    state, layout = start_afresh(problem), problem.layout
    n_wk, prior = state.n_wk[:, :5].astype(np.int64), state.terms.prior[0, :5]
    return stationary_summary(
        problem,
        state,
        lambda seed: sequential_sweep(layout.words, layout.offsets, state.z, n_wk, prior, 0.5, seed),
    )


@pytest.mark.parametrize("fault", [None, "word counts", "word prior"])
@pytest.mark.usefixtures("either_word_step")
def test_rounds_settle_where_a_sequential_sampler_does(problem, reference, fault):
    state = start_afresh(problem)
    terms = state.terms._replace(eta=np.float32(0.25)) if fault == "word prior" else state.terms

    def sweep(key):
        n_wk = state.n_wk + np.uint16(1) if fault == "word counts" else state.n_wk
        sweep_words(problem.layout, state.z, n_wk, terms, key, 1, 1)

    error = np.abs(stationary_summary(problem, state, sweep) / reference - 1).max()
    assert error > 0.06 if fault else error < 0.03


@pytest.mark.parametrize(("threads", "commonest"), [(2, 1), (3, 1), (5, 1), (9, 1), (2, 100_000)])
@pytest.mark.usefixtures("either_word_step")
def test_neither_threads_nor_wide_counts_change_a_draw(threads, commonest):
    problem = planted_problem(plant(6, 900, 40, length_spread=0.8), kind="tot-multimodal", n_topics=21)
    one, many = start_afresh(problem), start_afresh(replace(problem, commonest_word_tokens=commonest))
    expected = sweep_words(problem.layout, one.z, one.n_wk, one.terms, 7, 5, 1)
    assert sweep_words(problem.layout, many.z, many.n_wk, many.terms, 7, 5, threads) == expected
    assert np.array_equal(many.z, one.z)
    assert np.array_equal(many.n_wk, count_words(problem, many.z, 32))


def test_both_word_steps_agree_on_a_sweep_with_many_topics(monkeypatch):
    problem = planted_problem(plant(20, 3000, 30), kind="tot-multimodal", n_topics=70, time_coupling="token")
    settled = start_afresh(problem)
    for _ in range(3):
        advance(problem, settled)

    def one_sweep():
        z, n_wk = settled.z.copy(), settled.n_wk.copy()
        log_normalisers, n_changed = sweep_words(problem.layout, z, n_wk, settled.terms, 1, 1, 1)
        return np.array([log_normalisers, n_changed, *n_wk.sum(axis=0)]) / problem.n_tokens

    dense = one_sweep()
    monkeypatch.setattr(rounds, "MOST_DENSE_TOPICS", 0)
    assert one_sweep() == pytest.approx(dense, abs=0.01)
