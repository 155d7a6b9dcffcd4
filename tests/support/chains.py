"""The sampler on plain arrays, without a corpus."""

import numpy as np

from nptot_core.sampler.chain import advance
from nptot_core.sampler.problem import pose
from nptot_core.sampler.starts import start_afresh
from nptot_core.sampler.summary import summarise
from nptot_core.settings import FitSettings


def tiny_problem(documents, times, rounds=None, **settings):
    words, times = np.concatenate(documents), np.array(times, float)
    offsets = np.cumsum([0, *map(len, documents)])
    everything = np.ones(len(documents), bool)
    return pose(
        words, offsets, int(words.max()) + 1, times, times, everything, FitSettings(**settings), rounds
    )


def planted_problem(planted, rounds=None, **settings):
    arrays = planted.words, planted.offsets, len(planted.vocabulary), planted.start, planted.end
    return pose(*arrays, np.ones(len(planted.start), bool), FitSettings(**settings), rounds)


def run(problem):
    state = start_afresh(problem)
    while not state.finished:
        advance(problem, state)
    return summarise(problem, state)
