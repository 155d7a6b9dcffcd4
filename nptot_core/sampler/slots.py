"""Births and deaths: keeping npTOT's topics, and a few empty ones, in as few slots as will do."""

from dataclasses import replace

import numpy as np

from nptot_core.arrays import Floats, Integers
from nptot_core.sampler.counts import count_words, relabel
from nptot_core.sampler.draws import new_key, padded
from nptot_core.sampler.moves import find_merges, split_topics
from nptot_core.sampler.problem import Problem
from nptot_core.sampler.state import State, derive_terms
from nptot_core.settings import MAX_TOPICS

SPARE_SLOTS = 3
_MOST_MERGE_PASSES = 4


def merge_and_split(problem: Problem, state: State, random: np.random.Generator) -> int:
    """Try to merge topics, then to split them. Returns the number of moves made."""
    n_moves = 0
    for _ in range(_MOST_MERGE_PASSES):
        n_merges = _merge(problem, state, new_key(random))
        n_moves += n_merges
        if n_merges <= len(state.weights) // 20:
            break
    n_splits = _split(problem, state, new_key(random))
    return n_moves + n_splits


def keep_spares(problem: Problem, state: State) -> None:
    """Grow when empty slots run short. Shrink when a block of them is idle, unless samples are being taken."""
    is_live = state.n_wk.any(axis=0)
    needed = padded(int(is_live.sum()) + SPARE_SLOTS)
    state.reached_topic_limit |= needed > MAX_TOPICS
    if state.schedule.is_sampling(state.sweep):
        if len(state.weights) < needed <= MAX_TOPICS:
            _rearrange(problem, state, np.arange(len(state.weights)), needed)
    elif len(state.weights) < needed <= MAX_TOPICS or len(state.weights) > padded(
        int(is_live.sum()) + 2 * SPARE_SLOTS
    ):
        _rearrange(problem, state, np.flatnonzero(is_live))


def _typical_priors(problem: Problem, state: State) -> Floats:
    """Each topic's prior in the documents that use it."""
    prior = state.terms.prior.astype(float)
    use = problem.volume[:, None] * prior
    typical: Floats = (use * prior).sum(axis=0) / use.sum(axis=0)
    return typical


def _merge(problem: Problem, state: State, key: int) -> int:
    alphas = _typical_priors(problem, state)
    pairs = find_merges(
        problem.layout, state.z, state.n_wk, state.terms, state.origins < 0, alphas, key, problem.threads
    )
    if not len(pairs):
        return 0
    pairs = np.where((state.origins[pairs[:, 1]] >= 0)[:, None], pairs[:, ::-1], pairs)
    kept, absorbed = pairs.T
    weights, mixtures = state.weights, state.time.mixtures
    part = (weights[absorbed] / weights[pairs].sum(axis=1))[:, None]
    mixtures[kept] += part * (mixtures[absorbed] - mixtures[kept])
    weights[kept] += weights[absorbed]
    labels = np.arange(len(weights))
    labels[absorbed] = kept
    relabel(state.z, labels)
    _rearrange(problem, state, np.setdiff1d(np.flatnonzero(state.n_wk.any(axis=0)), absorbed))
    return len(pairs)


def _split(problem: Problem, state: State, key: int) -> int:
    sizes = state.n_wk.sum(axis=0)
    live, candidates = np.flatnonzero(sizes), np.flatnonzero(sizes > state.settled_sizes)
    room = max(MAX_TOPICS - SPARE_SLOTS - len(live), 0)
    alphas = _typical_priors(problem, state)
    split = split_topics(problem.layout, state.z, state.terms, candidates, alphas, room, key, problem.threads)
    if not len(split):
        return 0
    halves = len(sizes) + np.arange(len(split))
    state.weights[split] /= 2
    state.weights = np.append(state.weights, state.weights[split])
    state.origins = np.append(state.origins, np.full(len(split), -1))
    state.settled_sizes = np.append(state.settled_sizes, np.zeros(len(split)))
    state.time.mixtures = np.vstack([state.time.mixtures, state.time.mixtures[split]])
    _rearrange(problem, state, np.append(live, halves))
    return len(split)


def _rearrange(problem: Problem, state: State, kept: Integers, n_slots: int | None = None) -> None:
    """Move the `kept` topics to the first slots, in order, and empty the rest."""
    n_slots = n_slots or min(padded(len(kept) + SPARE_SLOTS), MAX_TOPICS)
    n_spare = n_slots - len(kept)
    labels = np.zeros(len(state.weights), np.int64)
    labels[kept] = np.arange(len(kept))
    relabel(state.z, labels)
    # The next update draws the spares' weights and mixtures; until then they are next to nothing.
    state.weights = np.append(state.weights[kept], np.full(n_spare, 1e-9))
    state.origins = np.append(state.origins[kept], np.full(n_spare, -1))
    state.settled_sizes = np.append(state.settled_sizes[kept], np.zeros(n_spare))
    mixtures = np.vstack([state.time.mixtures[kept], np.tile(state.time.base, (n_spare, 1))])
    state.time = replace(state.time, mixtures=mixtures)
    del state.n_wk  # so that the old counts and the new are never in memory together
    state.n_wk = count_words(problem.layout, state.z, len(problem.eta), n_slots)
    derive_terms(problem, state)
