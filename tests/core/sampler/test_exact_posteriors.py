"""The shipped Gibbs steps against exact posteriors. Each test must also notice a broken term."""

import math
from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from scipy import sparse, special

from nptot_core.sampler import chain, restaurants, time_step
from nptot_core.sampler.families import BACKGROUND_WEIGHT, background_density, gaussian_densities
from nptot_core.sampler.pseudo_counts import PseudoCounts, no_pseudo_counts
from nptot_core.sampler.rounds import sweep_words
from nptot_core.sampler.starts import start_afresh
from nptot_core.settings import Priors
from tests.support import exact
from tests.support.chains import tiny_problem

COMPONENT_PRIOR = (0.5, 0.3, 2.0, 0.04)
PRIORS = Priors(
    document_concentration=1.5,
    topic_concentration=1.0,
    curve_concentration=0.5,
    component_concentration=1.0,
    word_smoothing=0.3,
)


@pytest.fixture
def plain_time_model(monkeypatch):
    """A broad prior, under which tiny chains mix, and none of the burn-in's shortcuts."""
    for name, value in zip(("MEAN", "STRENGTH", "SHAPE", "SCALE"), COMPONENT_PRIOR, strict=True):
        monkeypatch.setattr(time_step, f"PRIOR_{name}", value)
    monkeypatch.setattr(time_step, "SPARE_COMPONENTS", 10)
    monkeypatch.setattr(chain, "add_bursts", lambda model, *_: model)


def without_floors(problem):
    return replace(problem, bins=replace(problem.bins, floors=0 * problem.bins.floors))


def tokens_of(problem):
    """Each token's word, document and bin, in the sampler's order."""
    lengths = np.diff(problem.layout.offsets)
    documents = np.repeat(np.arange(len(lengths)), lengths)
    return problem.layout.words.tolist(), documents.tolist(), problem.layout.bins[documents].tolist()


def together(topics):
    return np.equal.outer(topics, topics).astype(float)


def times_density(times, topics):
    concentrations = PRIORS.curve_concentration, PRIORS.component_concentration
    return exact.times_density(times, topics, *concentrations, COMPONENT_PRIOR, BACKGROUND_WEIGHT)


WORD_FAULTS = {
    None: lambda terms: terms,
    "date": lambda terms: terms._replace(
        tilt=terms.tilt[:1] * 0 + 1, prior=terms.prior[:1] + 0 * terms.prior
    ),
    "word prior": lambda terms: terms._replace(eta=3 * terms.eta),
    "topic size": lambda terms: terms._replace(eta_sum=1000.0),
    "document prior": lambda terms: terms._replace(prior=3 * terms.prior),
}


def assert_agrees_unless_broken(error, tolerance, fault):
    assert error > 2 * tolerance if fault else error < tolerance


@pytest.mark.parametrize("fault", [*WORD_FAULTS, "tables"])
@pytest.mark.usefixtures("plain_time_model", "either_word_step")
def test_token_coupling_samples_the_papers_posterior(fault, monkeypatch):
    """Both HDPs at once, with an unbounded number of topics and of time components."""
    problem = tiny_problem([[0, 1], [1, 2], [0]], [0, 10, 9], time_coupling="token", priors=PRIORS)
    problem = without_floors(problem)
    words, documents, bins = tokens_of(problem)
    groupings = exact.partitions(len(words))
    posterior = [
        exact.franchise_probability(documents, z, PRIORS.document_concentration, PRIORS.topic_concentration)
        * exact.words_probability(words, z, PRIORS.word_smoothing, 3)
        * times_density(problem.bins.starts[bins], z)
        for z in groupings
    ]
    expected = np.average([together(z) for z in groupings], axis=0, weights=posterior)
    if fault == "tables":
        monkeypatch.setattr(
            chain, "draw_dirichlet", lambda tables, random: restaurants.draw_dirichlet(tables + 0.5, random)
        )

    state, random, samples = start_afresh(problem), np.random.default_rng(0), []
    for key in range(1200 if fault else 8000):
        terms = WORD_FAULTS.get(fault, WORD_FAULTS[None])(state.terms)
        sweep_words(problem.layout, state.z, state.n_wk, terms, 1000 * key, 2, 1)
        chain.update_priors(problem, state, random)
        samples.append(together(state.z))
    assert_agrees_unless_broken(np.abs(np.mean(samples, axis=0) - expected).max(), 0.03, fault)


PSEUDO_FAULTS = {
    "no pseudo-counts": lambda terms: terms._replace(pseudo=no_pseudo_counts(3)),
    "another document's": lambda terms: terms._replace(
        pseudo=terms.pseudo._replace(offsets=np.array([0, 0, 2, 3]))
    ),
}


@pytest.mark.parametrize(
    ("fault", "with_meaning"),
    [
        *((fault, False) for fault in WORD_FAULTS),
        *((fault, True) for fault in [None, *PSEUDO_FAULTS]),
    ],
)
@pytest.mark.usefixtures("either_word_step")
def test_table_word_step_with_shares_and_directions_held_fixed(fault, with_meaning):
    problem = tiny_problem(
        [[0, 1, 2], [1, 2], [0]], [0, 1, 1], kind="tot-multimodal", n_topics=3, priors=PRIORS
    )
    state = start_afresh(problem)
    state.terms.prior[:2, :3] = [[1.0, 0.3, 0.2], [0.1, 0.4, 1.0]]
    pseudo = np.array([[0, 2.5, 0.25], [0, 0, 0], [1.5, 0, 0]], np.float32) * with_meaning
    rows = sparse.csr_array(pseudo)
    state.terms = state.terms._replace(
        pseudo=PseudoCounts(rows.indptr.astype(np.int64), rows.indices.astype(np.uint16), rows.data)
    )
    words, documents, bins = tokens_of(problem)
    assignments = np.array(list(product(range(3), repeat=len(words))))
    posterior = [
        exact.words_probability(words, z, PRIORS.word_smoothing, 3)
        * math.prod(
            exact.rising(
                state.terms.prior[t, k] + pseudo[d, k], list(zip(documents, z, strict=True)).count((d, k))
            )
            for d, t, k in set(zip(documents, bins, z, strict=True))
        )
        for z in assignments
    ]

    def features(z):
        return np.hstack([together(z), np.eye(3)[z]])

    expected = np.average([features(z) for z in assignments], axis=0, weights=posterior)
    samples, terms = [], (WORD_FAULTS | PSEUDO_FAULTS)[fault](state.terms)
    for key in range(2000 if fault else 12000):
        sweep_words(problem.layout, state.z, state.n_wk, terms, 1000 * key, 5, 1)
        samples.append(features(state.z))
    assert_agrees_unless_broken(np.abs(np.mean(samples, axis=0) - expected).max(), 0.015, fault)


@pytest.mark.parametrize("fault", [None, "tables", "component prior", "sharing"])
@pytest.mark.usefixtures("plain_time_model")
def test_time_hdp_gives_the_exact_predictive_density(fault, monkeypatch):
    bins = without_floors(tiny_problem([[0]] * 3, [0, 2, 10])).bins
    cells = np.array([[3, 0], [0, 1], [0, 1], [0, 0]], np.int32)
    times, topics, places = [0.0, 0.0, 0.0, 0.2, 1.0], [0, 0, 0, 1, 1], np.array([0.0, 0.2, 0.6, 1.0])
    expected = np.array([[times_density([*times, t], [*topics, k]) for k in range(2)] for t in places])
    expected /= times_density(times, topics)
    priors = PRIORS.model_copy(update={"curve_concentration": 5.0}) if fault == "sharing" else PRIORS
    if fault == "tables":
        monkeypatch.setattr(time_step, "draw_tables", lambda customers, *_: 4 * customers.sum(axis=0))
    if fault == "component prior":
        monkeypatch.setattr(time_step, "PRIOR_SCALE", 2 * COMPONENT_PRIOR[3])

    model, random = time_step.initial_time_model(bins, np.ones(3), 2, PRIORS), np.random.default_rng(0)
    samples = []
    for _ in range(1500 if fault else 10000):
        densities = time_step.component_densities(model, bins, "gaussian")
        model, _ = time_step.resample_time_model(model, bins, densities, cells, priors, random, 1)
        samples.append(gaussian_densities(model.means, model.sds, places, places) @ model.mixtures.T)
    found = (1 - BACKGROUND_WEIGHT) * np.mean(samples, axis=0)
    found += BACKGROUND_WEIGHT * background_density(places, places)[:, None]
    assert_agrees_unless_broken(np.abs(found - expected).max(), 0.04, fault)


def test_tables_have_the_mean_of_a_chinese_restaurant():
    customers, concentrations = np.tile([0, 1, 40, 40], (4000, 1)), np.array([1.0, 0.1, 0.5, 20.0])
    tables = restaurants.draw_tables(customers, concentrations, np.random.default_rng(0))
    expected = concentrations * (
        special.digamma(concentrations + customers[0]) - special.digamma(concentrations)
    )
    assert tables / 4000 == pytest.approx(expected, rel=0.02)


def test_a_concentration_is_drawn_from_its_posterior():
    sizes, repeats, n_tables = np.array([5, 30]), np.array([4, 2]), 20
    grid = np.linspace(0.01, 30, 3000)
    log_density = (restaurants.CONCENTRATION_SHAPE - 1 + n_tables) * np.log(
        grid
    ) - restaurants.CONCENTRATION_RATE * grid
    log_density += (special.gammaln(grid)[:, None] - special.gammaln(grid[:, None] + sizes)) @ repeats
    density, random, draws = special.softmax(log_density), np.random.default_rng(0), [1.0]
    for _ in range(8000):
        draws.append(restaurants.draw_concentration(draws[-1], n_tables, sizes, random, repeats))
    assert np.mean(draws) == pytest.approx(density @ grid, rel=0.03)
    assert np.mean(np.square(draws)) == pytest.approx(density @ grid**2, rel=0.05)
