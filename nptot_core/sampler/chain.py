"""One step of the sampler. The caller owns the loop."""

import numpy as np

from nptot_core.arrays import Floats, Integers
from nptot_core.sampler.bursts import add_bursts
from nptot_core.sampler.counts import count_documents, draw_word_tables
from nptot_core.sampler.draws import new_key
from nptot_core.sampler.meaning_step import meaning_pseudo_counts
from nptot_core.sampler.problem import Problem
from nptot_core.sampler.restaurants import draw_concentration, draw_dirichlet, draw_tables
from nptot_core.sampler.rounds import sweep_words
from nptot_core.sampler.schedule import SWEEPS_A_STEP
from nptot_core.sampler.slots import close_topics, keep_spares, merge_or_split, shed_strays
from nptot_core.sampler.state import State, derive_terms
from nptot_core.sampler.time_step import component_densities, match_moments, resample_time_model
from nptot_core.sampler.word_step import Terms

_TOKENS_A_COUNT, _MOST_TIME_SCANS = 4, 4
_MOST_TOKENS_A_CALL = 20_000_000  # so that a cancel is seen within a second or so


def advance(problem: Problem, state: State) -> None:
    """Run a few sweeps of the words and then, when it is due, update everything else.

    On a large corpus a call is one sweep, or one pass of splits or merges. Any call leaves a checkpoint.
    """
    schedule, passes = state.schedule, max(1, _MOST_TOKENS_A_CALL // problem.n_tokens)
    random = problem.random(state.sweep, schedule.passes_left)
    if not schedule.passes_left:
        due = (state.sweep // SWEEPS_A_STEP + 1) * SWEEPS_A_STEP
        due = min(due, schedule.end or due)
        sweeps = min(due - state.sweep, passes)
        _sweep(problem, state, sweeps, random)
        if state.sweep < due:
            return
        passes -= sweeps
        shed_strays(problem, state)
        schedule.plan_moves(state.sweep)
    while schedule.passes_left and passes:
        merge_or_split(problem, state, new_key(random))
        passes -= 1
    if not schedule.passes_left:
        _end_step(problem, state, random)


def _sweep(problem: Problem, state: State, sweeps: int, random: np.random.Generator) -> None:
    if problem.finds_topics and state.schedule.end and state.sweep == state.schedule.burn_in:
        close_topics(problem, state, random)
    terms = terms_with_meaning(problem, state)
    log_normalisers, n_changed = sweep_words(
        problem.layout, state.z, state.n_wk, terms, new_key(random), sweeps, problem.threads
    )
    state.sweep, state.changed = state.sweep + sweeps, n_changed / problem.n_tokens
    log_likelihood = log_normalisers - _log_denominators(problem, state.document_concentration)
    state.log_likelihood = log_likelihood / problem.n_tokens


def _end_step(problem: Problem, state: State, random: np.random.Generator) -> None:
    schedule = state.schedule
    if problem.finds_topics and not schedule.is_sampling(state.sweep):
        keep_spares(problem, state)
    tables, expected_mixtures = update_priors(problem, state, random)
    state.trace.append(
        {
            "sweep": state.sweep,
            "log_likelihood": state.log_likelihood,
            "n_topics": int(np.count_nonzero(tables)),
            "n_time_components": len(state.time.means),
            "changed": state.changed,
        }
    )
    take_sample(problem, state, tables, expected_mixtures, *schedule.samples_at(state.sweep))
    if not schedule.converged:
        schedule.note_likelihoods(state.sweep, [entry["log_likelihood"] for entry in state.trace])


def terms_with_meaning(problem: Problem, state: State) -> Terms:
    """The word step's terms, with the pseudo-counts that vectors give. They follow from the state alone."""
    if problem.placed is None:
        return state.terms
    layout, prior = problem.layout, state.terms.prior
    n_dk = count_documents(layout, state.z, len(state.weights), problem.placed.documents)
    pseudo = meaning_pseudo_counts(problem.placed, n_dk, prior, layout.bins, problem.threads, problem.past)
    if problem.seeding:
        pseudo = problem.seeding.with_documents(pseudo, len(state.weights))
    return state.terms._replace(pseudo=pseudo)


def _log_denominators(problem: Problem, concentration: float) -> float:
    """The word step leaves out the denominator that all of a document's topics share."""
    lengths, repeats = (
        (np.diff(problem.layout.offsets), 1) if problem.past else (problem.lengths, problem.length_counts)
    )
    total = (repeats * lengths * np.log(lengths - 1 + concentration)).sum()
    if placed := problem.placed:
        lengths = np.diff(problem.layout.offsets)[placed.documents]
        total += (lengths * np.log1p(placed.pull.strength / (lengths - 1 + concentration))).sum()
    return float(total)


def update_priors(problem: Problem, state: State, random: np.random.Generator) -> tuple[Integers, Floats]:
    """Draw the word tables, and from them the topic weights and the time model.

    Tokens are seated under the date's prior alone. So the time model and the concentrations describe a
    document whose vector is unknown, and a date counts no more often than with words alone.

    Returns each topic's tables and its expected mixture of time components.
    """
    per_token = problem.settings.time_coupling == "token"
    tables, cells = draw_word_tables(
        problem.layout, state.z, state.terms.prior, per_token, new_key(random), problem.threads
    )
    if problem.past:
        problem.past.add_tables(tables, cells)
    tables[problem.seeded_slots] += 1  # so that a seeded topic never dies
    tables = tables[: len(state.weights)]
    _update_weights(problem, state, tables, random)
    expected_mixtures = _update_time(problem, state, cells, random)
    derive_terms(problem, state)
    return tables, expected_mixtures


def _update_weights(problem: Problem, state: State, tables: Integers, random: np.random.Generator) -> None:
    priors, n_tables = problem.settings.priors, int(tables.sum())
    state.document_concentration = priors.document_concentration or draw_concentration(
        state.document_concentration, n_tables, problem.lengths, random, problem.length_counts
    )
    if problem.finds_topics:
        n_dishes = int(np.count_nonzero(tables))
        # With vectors, a topic born of one document's repeated words would draw in its neighbours.
        has_births = problem.placed is None and not state.schedule.is_sampling(state.sweep)
        base = (tables == 0) / max(len(tables) - n_dishes, 1) * has_births
    else:
        base = np.full(len(tables), 1 / len(tables))
        n_dishes = int(draw_tables(tables[None], state.topic_concentration * base, random).sum())
    state.topic_concentration = priors.topic_concentration or draw_concentration(
        state.topic_concentration, n_dishes, np.array([n_tables]), random
    )
    state.weights = draw_dirichlet(tables + state.topic_concentration * base, random)


def _update_time(problem: Problem, state: State, cells: Integers, random: np.random.Generator) -> Floats:
    bins = problem.bins
    if not len(bins):
        return state.time.mixtures
    if problem.single_peak:
        state.time = match_moments(state.time, bins, cells, problem.single_peak)
        return state.time.mixtures
    model = state.time
    if not state.schedule.is_sampling(state.sweep):
        model = add_bursts(model, bins, cells, state.shares)
    # Components move slowly, so they get more scans where a scan is cheap beside the words.
    for _ in range(min(max(problem.n_tokens // (_TOKENS_A_COUNT * int(cells.sum())), 1), _MOST_TIME_SCANS)):
        densities = (
            state.densities if model is state.time else component_densities(model, bins, problem.family)
        )
        model, expected_mixtures = resample_time_model(
            model, bins, densities, cells, problem.settings.priors, random, problem.threads
        )
    state.time = model
    return expected_mixtures


def take_sample(
    problem: Problem, state: State, tables: Integers, expected_mixtures: Floats, of_words: bool, of_all: bool
) -> None:
    """Add the word counts to the averages if `of_words`, and the documents and curves if `of_all`."""
    if of_words:
        state.averages.add_words(state.n_wk, state.document_concentration)
    if of_all:
        weights = tables + state.topic_concentration / len(tables)
        state.averages.add_documents_and_curves(
            count_documents(problem.layout, state.z, len(tables)),
            weights / weights.sum(),
            np.column_stack([state.time.means, state.time.sds, expected_mixtures.T]),
        )
