"""Compiling the chain's kernels before it starts, so that no step stalls for seconds on a first use."""

from functools import cache

import numpy as np

from nptot_core.corpus.partial_vectors import PartialVectors
from nptot_core.sampler.chain import advance
from nptot_core.sampler.directions import as_directions
from nptot_core.sampler.problem import pose
from nptot_core.sampler.starts import start_afresh
from nptot_core.settings import FitSettings


@cache
def compile_chain(with_vectors: bool = False) -> None:
    """Run a tiny chain with three plain themes, which splits, merges and samples."""
    n_documents, length = 30, 12
    words = np.repeat(np.arange(n_documents) % 3 * 4, length) + np.arange(n_documents * length) % 4
    offsets, times = np.arange(n_documents + 1) * length, np.arange(float(n_documents))
    settings = FitSettings(initial_topics=1, sweeps=36, threads=1)
    everything, directions = np.ones(n_documents, bool), None
    if with_vectors:
        vectors = PartialVectors.of_some(
            n_documents, np.arange(n_documents - 1), np.eye(3)[np.arange(n_documents) % 3]
        )
        directions = PartialVectors(vectors.rows, as_directions(vectors.values))
    problem = pose(words, offsets, 12, times, times, everything, settings, directions=directions)
    state = start_afresh(problem)
    while not state.finished:
        advance(problem, state)
