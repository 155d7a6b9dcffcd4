"""Where a chain starts: from nothing, or from a fitted model of a part of the corpus."""

import math
from dataclasses import replace

import numpy as np

from nptot_core.arrays import Floats, Integers
from nptot_core.jit import kernel
from nptot_core.sampler.averages import Averages
from nptot_core.sampler.chain import update_priors
from nptot_core.sampler.clustering import cluster
from nptot_core.sampler.continuing import Parent
from nptot_core.sampler.counts import count_words
from nptot_core.sampler.draws import aligned_zeros, new_key, padded, stream, uniform
from nptot_core.sampler.layout import Layout
from nptot_core.sampler.meaning_step import Placed
from nptot_core.sampler.problem import Problem
from nptot_core.sampler.resumed_time import resume_time_model
from nptot_core.sampler.schedule import FROM_A_PARENT, FROM_MEANING, FROM_NOTHING, Budget, Schedule
from nptot_core.sampler.slots import SPARE_SLOTS
from nptot_core.sampler.state import State, derive_terms
from nptot_core.sampler.time_step import initial_time_model, match_moments
from nptot_core.sampler.vector_draw import AT_ONCE, LANES, accumulate, locate, onwards
from nptot_core.settings import MAX_TOPICS

_PASSAGE = 32  # tokens
_GROWTH_BEFORE_A_SPLIT = 1.3
_CURVE_SETTLING_STEPS = 2


def starting_topics(problem: Problem) -> int:
    if problem.past:
        return problem.n_lasting
    settings = problem.settings
    return settings.n_topics or problem.n_lasting + (settings.initial_topics or problem.usual_topics)


def start_afresh(problem: Problem) -> State:
    n_topics, random = starting_topics(problem), problem.random(-1)
    lengths, n_unseeded = np.diff(problem.layout.offsets), n_topics - problem.n_lasting
    if problem.placed is None:
        z = _by_passage(lengths, n_unseeded, random)
    else:
        z = _by_meaning(replace(problem, seeding=None), problem.placed, n_unseeded, random)
    if problem.seeding:
        z += problem.n_lasting
        problem.seeding.start_in_contexts(z, np.ones(len(lengths), bool))
    learned = {"document_concentration": 0.4 * math.sqrt(lengths.mean())}
    return _first_state(
        problem, z, np.ones(n_topics), FROM_MEANING if problem.placed else FROM_NOTHING, learned
    )


def _by_passage(lengths: Integers, n_topics: int, random: np.random.Generator) -> Integers:
    """Each passage starts in one topic, which leads to more coherent topics than a topic a token does."""
    n_passages = -(-lengths // _PASSAGE)
    passages = np.full(n_passages.sum(), _PASSAGE)
    passages[np.cumsum(n_passages) - 1] = (lengths - 1) % _PASSAGE + 1
    return np.repeat(random.integers(n_topics, size=len(passages), dtype=np.uint16), passages)


def _by_meaning(problem: Problem, placed: Placed, n_topics: int, random: np.random.Generator) -> Integers:
    """A document with a vector starts in its cluster. The others are drawn under the clusters' words."""
    layout, lengths = problem.layout, np.diff(problem.layout.offsets)
    in_corpus_order = np.argsort(problem.documents[placed.documents])
    labels = np.full(len(lengths), n_topics, np.uint16)
    labels[placed.documents[in_corpus_order]] = cluster(
        placed.directions[in_corpus_order], n_topics, problem.threads, random if problem.chain else None
    )
    z = np.repeat(labels, lengths)
    if len(placed.documents) == len(lengths):
        return z
    word_topic = aligned_zeros((problem.n_words, padded(n_topics)), np.float32)
    word_topic[:, :n_topics] = count_words(problem, z, padded(n_topics + 1))[:, :n_topics] + np.float32(
        problem.eta
    )
    word_topic[:, :n_topics] /= word_topic[:, :n_topics].sum(axis=0)
    prior = np.zeros(word_topic.shape[1], np.float32)
    prior[:n_topics] = 1 / n_topics
    no_counts = np.zeros(1, np.int64), np.zeros(0, np.int32), np.zeros(0, np.float32)
    drawn = _draw_under(
        layout, word_topic, prior, n_topics, np.full(len(lengths), -1), *no_counts, new_key(random)
    )
    np.copyto(drawn, z, where=z < n_topics)
    return drawn


def start_from(problem: Problem, parent: Parent) -> State:
    """Draw the tokens' topics under the parent, with one more topic for the words that became commoner."""
    assert problem.past is not None
    random, (n_old, n_old_words) = problem.random(-1), parent.topic_word.shape
    sizes = parent.trained.astype(np.float64) @ parent.document_counts
    has_newcomer = problem.finds_topics and problem.n_lasting < MAX_TOPICS - SPARE_SLOTS
    n_topics = problem.n_lasting + has_newcomer
    word_topic = aligned_zeros((problem.n_words, padded(n_topics)), np.float32)
    word_topic[:n_old_words, :n_old] = parent.topic_word.T
    word_topic[n_old_words:, :n_old] = parent.topic_word.min(axis=1)
    weights = np.append(sizes, [sizes.mean()] * (n_topics - n_old)) + 1e-3
    if has_newcomer:
        word_topic[:, n_topics - 1] = _surplus_words(problem, parent, sizes)
    prior = np.zeros(word_topic.shape[1], np.float32)
    prior[:n_topics] = parent.hyperparameters["document_concentration"] * weights / weights.sum()

    is_known = problem.documents < len(parent.trained)
    known, rows = (
        parent.document_counts[problem.documents[is_known]],
        np.where(is_known, np.cumsum(is_known) - 1, -1),
    )
    counts = known.indptr.astype(np.int64), known.indices.astype(np.int32), known.data.astype(np.float32)
    z = _draw_under(problem.layout, word_topic, prior, n_topics, rows, *counts, new_key(random))
    if problem.seeding:
        problem.seeding.start_in_contexts(z, ~is_known)
    state = _first_state(problem, z, weights, FROM_A_PARENT, parent.hyperparameters)
    state.origins[:n_old] = np.arange(n_old)
    fixed = problem.past.whole_words.sum(axis=1)
    state.settled_sizes[:n_old] = fixed + np.maximum(
        _GROWTH_BEFORE_A_SPLIT * known.sum(axis=0), problem.smallest_topic
    )
    if len(problem.bins) and len(parent.curves.means) and not problem.single_peak:
        state.time = resume_time_model(problem, parent, len(state.weights))
        derive_terms(problem, state)
    for _ in range(_CURVE_SETTLING_STEPS):
        update_priors(problem, state, random)
    return state


def _surplus_words(problem: Problem, parent: Parent, sizes: Floats) -> Floats:
    """The distribution of the new documents' words beyond what the old ones lead one to expect."""
    is_new = np.repeat(problem.documents >= parent.document_counts.shape[0], np.diff(problem.layout.offsets))
    seen = np.bincount(problem.layout.words[is_new], minlength=problem.n_words)
    expected = np.zeros(len(seen))
    expected[: parent.topic_word.shape[1]] = np.einsum("k,kw->w", sizes.astype(np.float32), parent.topic_word)
    expected *= seen.sum() / expected.sum()
    surplus: Floats = np.maximum(seen - 2 * expected - 3 * np.sqrt(expected) - 1, 0)
    # Divided by at least a typical topic's size, so that a chance surplus draws few tokens.
    return surplus / float(max(surplus.sum(), sizes.mean()))


@kernel
def _draw_under(
    layout: Layout,
    word_topic: Floats,
    prior: Floats,
    n_topics: int,
    rows: Integers,
    row_offsets: Integers,
    topics: Integers,
    counts: Floats,
    key: int,
) -> Integers:
    """A known document (`rows` >= 0) has its counts as weights. A new one gains them over a few passes."""
    z, random = np.empty(len(layout.words), np.uint16), stream(key, 0)
    n_blocks, stride = len(prior) // LANES, len(prior)
    weight, sums = np.zeros(len(prior), np.float32), np.zeros(AT_ONCE * stride, np.float32)
    words, totals = np.zeros(AT_ONCE, np.uint32), np.zeros(AT_ONCE, np.float32)
    for d, row in enumerate(rows):
        for k in range(len(prior)):
            weight[k] = prior[k] * np.float32(1.0 if row < 0 else 0.01)
        for j in range(row_offsets[max(row, 0)], row_offsets[row + 1]):
            weight[topics[j]] += counts[j]
        end = layout.offsets[d + 1]
        for _ in range(4 if row < 0 else 1):
            for first in range(layout.offsets[d], end, AT_ONCE):
                for g in range(AT_ONCE):
                    words[g] = layout.words[min(first + g, end - 1)]
                accumulate(weight, 0, word_topic, np.float32(0), words, words, n_blocks, sums, stride, totals)
                for g in range(min(AT_ONCE, end - first)):
                    random, fraction = uniform(random)
                    drawn = locate(onwards(sums, g * stride), n_blocks, fraction * totals[g])
                    z[first + g] = min(drawn, np.uint64(n_topics - 1))
                    weight[z[first + g]] += row < 0
    return z


def _first_state(
    problem: Problem, z: Integers, weights: Floats, budget: Budget, learned: dict[str, float]
) -> State:
    priors = problem.settings.priors
    n_slots = min(padded(len(weights) + SPARE_SLOTS), MAX_TOPICS) if problem.finds_topics else len(weights)
    state = State(
        z=z,
        weights=np.append(weights / weights.sum(), np.full(n_slots - len(weights), 1e-9)),
        origins=np.full(n_slots, -1),
        settled_sizes=np.zeros(n_slots),
        time=initial_time_model(problem.bins, problem.volume[:-1], n_slots, priors),
        document_concentration=priors.document_concentration or learned["document_concentration"],
        topic_concentration=priors.topic_concentration
        or learned.get("topic_concentration", float(len(weights))),
        schedule=Schedule.plan(problem.settings.sweeps, budget, problem.finds_topics),
        averages=Averages.empty(),
        vectors_key=problem.vectors_key,
    )
    if problem.single_peak and len(problem.bins):
        no_counts = np.zeros((len(problem.bins), n_slots), np.int32)
        state.time = match_moments(state.time, problem.bins, no_counts, problem.single_peak)
    state.n_wk = count_words(problem, z, padded(n_slots))
    derive_terms(problem, state)
    return state
