"""Seeded topics in a chain: their slots, and the rule that a fair part of each lies near its seed words."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import count

import numpy as np
from scipy import sparse

from nptot_core.arrays import Booleans, Floats, Integers
from nptot_core.corpus import TrainingSet
from nptot_core.errors import Notice, some_of
from nptot_core.sampler.counts import topic_sizes
from nptot_core.sampler.problem import Problem
from nptot_core.sampler.seeds import Seeding, plan_seeding
from nptot_core.sampler.state import State

LEAST_NEAR = 0.3  # tuned by benchmarks/seeds.py
_USUALLY_NEAR = 0.6  # what an update takes for the past, whose tokens it does not have
_FEW_DOCUMENTS = 20
_MOST_OF_SEEDS = 0.6  # the part of a topic that is its seed words, beyond which it is a mere count of them
_LEADING_WORDS = 5  # a topic's seed words together should rank among this many


def with_seeds(problem: Problem, training: TrainingSet, rows: Mapping[str, int] | None = None) -> Problem:
    """In an update, `rows` are the parent's seeded topics, by label. Any others take the next slots."""
    if not training.seeds:
        return problem
    rows, following = rows or {}, count(problem.past.n_topics if problem.past else 0)
    slots = np.array([rows[seed.label] if seed.label in rows else next(following) for seed in training.seeds])
    seeding = plan_seeding(training, problem.layout.words, problem.layout.offsets, slots)
    most_added = int(seeding.pseudo_tokens.sum(axis=0).max())
    return replace(problem, seeding=seeding, commonest_word_tokens=problem.commonest_word_tokens + most_added)


def may_merge(problem: Problem, state: State, pairs: Integers) -> Booleans:
    """False where a pair's first topic is seeded, and would be led away by the second."""
    allowed = np.ones(len(pairs), bool)
    if seeding := problem.seeding:
        sizes = _sampled_sizes(problem, seeding, state)
        for place, row in zip(*np.nonzero(pairs[:, :1] == seeding.slots), strict=True):
            allowed[place] = _slack(problem, seeding, row, state.z, sizes)[pairs[place]].sum() >= 0
    return allowed


def strays(problem: Problem, state: State) -> dict[int, Integers]:
    """By slot, for each seeded topic that has drifted: the places of its tokens that are far from a seed."""
    found: dict[int, Integers] = {}
    if seeding := problem.seeding:
        sizes = _sampled_sizes(problem, seeding, state)
        for row, slot in enumerate(seeding.slots.tolist()):
            if _slack(problem, seeding, row, state.z, sizes)[slot] < 0:
                is_stray = state.z == slot
                is_stray[seeding.contexts[row].positions()] = False
                found[slot] = np.flatnonzero(is_stray)
    return found


def unseeded_homes(problem: Problem, state: State, places: Integers) -> Integers:
    """For the tokens at `places`, the unseeded topic that best predicts those of each document."""
    layout, sizes = problem.layout, topic_sizes(state.n_wk)
    homes = np.setdiff1d(np.flatnonzero(sizes), problem.seeded_slots)
    if not len(homes):
        return state.z[places]
    _, rows = np.unique(np.searchsorted(layout.offsets, places, "right"), return_inverse=True)
    words, columns = np.unique(layout.words[places], return_inverse=True)
    logs = np.log((state.n_wk[np.ix_(words, homes)] + problem.eta) / (sizes[homes] + state.terms.eta_sum))
    best: Integers = homes[(sparse.csr_array((np.ones(len(places)), (rows, columns))) @ logs).argmax(axis=1)]
    return best[rows]


def weak_seeds(seeding: Seeding, n_wk: Integers) -> list[Notice]:
    """Names the seeded topics that the corpus barely supports. `n_wk` is without pseudo-tokens."""
    weak = []
    for row, (label, words) in enumerate(zip(seeding.labels, seeding.words, strict=True)):
        own = n_wk[:, seeding.slots[row]]
        if seeding.n_documents[row] < _FEW_DOCUMENTS:
            weak.append(f"'{label}' (its words are in only {seeding.n_documents[row]} of the fitted texts)")
        elif own[words].sum() > _MOST_OF_SEEDS * own.sum():
            weak.append(f"'{label}' (few other words go with its seeds)")
        elif np.count_nonzero(own > own[words].sum()) >= _LEADING_WORDS:
            weak.append(f"'{label}' (other words lead it)")
    detail = (
        f"seeds: the corpus barely supports {some_of(weak)}. Read such a topic's words before you use its "
        "curve, give more telling seeds, or count the words' mentions instead."
    )
    return [Notice("weak_seeds", detail)] if weak else []


def _sampled_sizes(problem: Problem, seeding: Seeding, state: State) -> Integers:
    sizes = topic_sizes(state.n_wk).astype(np.int64)
    sizes[seeding.slots] -= seeding.pseudo_tokens.sum(axis=1)
    if past := problem.past:
        sizes[: past.n_topics] -= past.whole_words.sum(axis=1)
    return sizes


def _slack(problem: Problem, seeding: Seeding, row: int, z: Integers, sizes: Integers) -> Floats:
    """Each topic's tokens near one topic's seeds, less the fewest that are asked of it."""
    slack: Floats = seeding.contexts[row].counts(z, len(sizes))[0] - LEAST_NEAR * sizes
    if (past := problem.past) and (slot := seeding.slots[row]) < past.n_topics:
        slack[slot] += (_USUALLY_NEAR - LEAST_NEAR) * past.words_of(slot)[1].sum()
    return slack
