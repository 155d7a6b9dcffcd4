"""Births and deaths: keeping npTOT's topics, and a few empty ones, in as few slots as will do."""

from dataclasses import replace

import numpy as np

from nptot_core.arrays import Integers
from nptot_core.sampler.counts import count_words, relabel, topic_sizes
from nptot_core.sampler.draws import new_key, padded
from nptot_core.sampler.moves import find_merges, split_topics
from nptot_core.sampler.newcomers import dissolve_weak_topics
from nptot_core.sampler.pair_meaning import NO_VECTORS, VectorEvidence
from nptot_core.sampler.problem import Problem
from nptot_core.sampler.seeded_topics import may_merge, strays, unseeded_homes
from nptot_core.sampler.state import State, derive_terms
from nptot_core.settings import MAX_TOPICS

SPARE_SLOTS = 3
# Of the tokens. Smaller topics come and go all the time, and their merges are not counted.
_NOTABLE_PART = 5e-4


def merge_or_split(problem: Problem, state: State, key: int) -> None:
    """Make the next pass of a try: merges for as long as they are many, and last the splits."""
    schedule = state.schedule
    if schedule.passes_left > 1:
        n_merges = _merge(problem, state, key)
        schedule.note_merges(n_merges, are_many=n_merges > len(state.weights) // 20)
    else:
        schedule.note_splits(state.sweep, _split(problem, state, key), state.n_topics)


def keep_spares(problem: Problem, state: State) -> None:
    """Grow when empty slots run short, and shrink when a block of them is idle."""
    live = np.flatnonzero(topic_sizes(state.n_wk))
    needed = padded(len(live) + SPARE_SLOTS)
    state.reached_topic_limit |= len(live) + SPARE_SLOTS >= MAX_TOPICS
    if not min(needed, MAX_TOPICS) <= len(state.weights) <= padded(len(live) + 2 * SPARE_SLOTS):
        _rearrange(problem, state, live)


def shed_strays(problem: Problem, state: State) -> None:
    """What a seeded topic has drifted to becomes a new topic or, if none can be added, goes to the others."""
    if not (found := strays(problem, state)):
        return
    sizes = topic_sizes(state.n_wk)[: len(state.weights)]
    has_room = np.count_nonzero(sizes) + len(found) <= MAX_TOPICS - SPARE_SLOTS
    if problem.finds_topics and has_room and not state.schedule.is_sampling(state.sweep):
        for half, places in enumerate(found.values(), len(sizes)):
            state.z[places] = half
        _add_halves(problem, state, np.flatnonzero(sizes), np.array(list(found)))
        return
    for places in found.values():
        state.z[places] = unseeded_homes(problem, state, places)
    _rearrange(problem, state, np.arange(len(sizes)), has_spares=False)


def close_topics(problem: Problem, state: State, random: np.random.Generator) -> None:
    """Merge once more and end all births, so that samples are averaged over one set of topics.

    A chain always carries a few newborn topics of a handful of tokens. They are no theme: their tokens go
    to the largest topic, from where the next sweep finds them a home.
    """
    if state.schedule.moving:
        _merge(problem, state, new_key(random))
    if problem.past:
        _rearrange(problem, state, dissolve_weak_topics(problem, problem.past, state), has_spares=False)
        return
    seeded = np.arange(problem.n_lasting)
    sizes = topic_sizes(state.n_wk).astype(np.int64)
    largest_first = len(seeded) + np.argsort(-sizes[len(seeded) :], kind="stable")[: problem.most_topics]
    is_kept = sizes[largest_first] >= problem.smallest_topic
    is_kept[0] |= sizes[largest_first[0]] > 0
    _rearrange(problem, state, np.append(seeded, largest_first[is_kept]), has_spares=False)


def _vector_evidence(problem: Problem) -> VectorEvidence:
    if (placed := problem.placed) is None:
        return NO_VECTORS
    rows = np.full(len(problem.documents), -1, np.int32)
    rows[placed.documents] = np.arange(len(placed.documents))
    return VectorEvidence(rows, placed.directions, placed.pull.sharpness, problem.direction_price)


def _merge(problem: Problem, state: State, key: int) -> int:
    pairs = find_merges(
        problem.layout,
        state.z,
        state.n_wk,
        state.terms,
        _vector_evidence(problem),
        np.arange(len(state.weights)) >= problem.n_lasting,
        key,
        problem.threads,
        problem.past,
    )
    pairs = pairs[may_merge(problem, state, pairs)]
    if not len(pairs):
        return 0
    kept, absorbed = pairs.T
    n_large = np.count_nonzero(topic_sizes(state.n_wk)[pairs].min(axis=1) > _NOTABLE_PART * problem.n_tokens)
    weights, mixtures = state.weights, state.time.mixtures
    part = (weights[absorbed] / weights[pairs].sum(axis=1))[:, None]
    mixtures[kept] += part * (mixtures[absorbed] - mixtures[kept])
    weights[kept] += weights[absorbed]
    labels = np.arange(len(weights))
    labels[absorbed] = kept
    relabel(state.z, labels)
    _rearrange(problem, state, np.setdiff1d(np.flatnonzero(topic_sizes(state.n_wk)), absorbed))
    return int(n_large)


def _split(problem: Problem, state: State, key: int) -> int:
    sizes = topic_sizes(state.n_wk)
    live, candidates = np.flatnonzero(sizes), np.flatnonzero(sizes > state.settled_sizes)
    candidates = np.setdiff1d(candidates, problem.seeded_slots)
    room = max(MAX_TOPICS - SPARE_SLOTS - len(live), 0)
    vectors = _vector_evidence(problem)
    if state.schedule.tries_made(state.sweep) % 2:
        # A search that follows the vectors misses what only words divide, such as a subject's two languages.
        vectors = vectors._replace(sharpness=0.0)
    split = split_topics(
        problem.layout,
        state.z,
        state.terms,
        vectors,
        candidates,
        problem.least_split_gain * problem.scale,
        room,
        key,
        problem.threads,
        problem.past,
    )
    if len(split):
        _add_halves(problem, state, live, split)
    return len(split)


def _add_halves(problem: Problem, state: State, live: Integers, split: Integers) -> None:
    """`state.z` has them already, numbered from the end of the slots."""
    halves = len(state.weights) + np.arange(len(split))
    state.weights[split] /= 2
    state.weights = np.append(state.weights, state.weights[split])
    state.origins = np.append(state.origins, np.full(len(split), -1))
    state.settled_sizes = np.append(state.settled_sizes, np.zeros(len(split)))
    state.time.mixtures = np.vstack([state.time.mixtures, state.time.mixtures[split]])
    _rearrange(problem, state, np.append(live, halves))


def _rearrange(problem: Problem, state: State, kept: Integers, has_spares: bool = True) -> None:
    """Move the `kept` topics to the first slots, in order. Others' tokens go to the first unseeded one."""
    n_slots = min(padded(len(kept) + SPARE_SLOTS), MAX_TOPICS) if has_spares else len(kept)
    n_spare = n_slots - len(kept)
    labels = np.full(len(state.weights), np.isin(kept, problem.seeded_slots).argmin())
    labels[kept] = np.arange(len(kept))
    relabel(state.z, labels)
    # The next update draws the spares' weights and mixtures; until then they are next to nothing.
    state.weights = np.append(state.weights[kept], np.full(n_spare, 1e-9))
    state.origins = np.append(state.origins[kept], np.full(n_spare, -1))
    state.settled_sizes = np.append(state.settled_sizes[kept], np.zeros(n_spare))
    mixtures = np.vstack([state.time.mixtures[kept], np.tile(state.time.base, (n_spare, 1))])
    state.time = replace(state.time, mixtures=mixtures)
    del state.n_wk  # so that the old counts and the new are never in memory together
    state.n_wk = count_words(problem, state.z, padded(n_slots))
    derive_terms(problem, state)
