"""From documents' vectors to the directions that the sampler reads: centred, and smoothed over neighbours.

Most of a sentence vector is particular to its text. The mean over its nearest neighbours keeps the subject.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from nptot_core.arrays import Booleans, Floats, Integers
from nptot_core.corpus.partial_vectors import PartialVectors
from nptot_core.jit import kernel
from nptot_core.sampler.directions import UNIT, as_directions, keep_largest, over_cosines
from nptot_core.threads import in_any_order
from nptot_core.vectors.source import VectorSource

# Tuned by benchmarks/meaning.py.
NEIGHBOURS, ROUNDS = 10, 4

_ANCHORS_A_NEIGHBOUR = 30  # with fewer, a few rounds would blur the whole corpus into one direction
_MOST_ANCHORS = 16_384  # documents that can be a neighbour, which keeps the search linear in the corpus
_LEAST_CLOSENESS = 0.25
_MOST_PAIRS = 3000
_ROWS_A_TASK = 512


@dataclass(frozen=True, eq=False)
class Smoothed:
    source: VectorSource
    directions: PartialVectors  # int16
    centre: Floats  # (dimensions,) the mean of the anchors' unit vectors
    closeness: float  # the mean cosine between a direction before smoothing and after
    pairs: Integers | None  # (n, 2) some trained documents, each with a neighbour; None if not smoothed


def smooth(
    source: VectorSource,
    vectors: PartialVectors,
    trained: Booleans,
    threads: int,
    centre: Floats | None = None,
) -> Smoothed | None:
    """None if no `trained` document has a vector. Only those documents shape others' directions."""
    raw = as_directions(vectors.values)
    documents = np.flatnonzero(trained & (vectors.rows >= 0))
    candidates, owners = np.unique(vectors.rows[documents], return_index=True)
    if not len(candidates):
        return None
    # Copies of one vector would be each other's only neighbours.
    _, firsts = np.unique(raw[candidates].view(np.dtype((np.void, raw[0].nbytes))), return_index=True)
    anchors = np.sort(np.random.default_rng(0).permutation(candidates[np.sort(firsts)])[:_MOST_ANCHORS])
    if centre is None:
        centre = (raw[anchors].mean(axis=0) / UNIT).astype(np.float32)
    raw = as_directions(raw, UNIT * centre)

    neighbours = nearest(
        raw, raw[anchors], 1 + min(NEIGHBOURS, len(anchors) // _ANCHORS_A_NEIGHBOUR), threads
    )
    graph, settled = neighbours[anchors] + neighbours[anchors].T, raw[anchors]
    for _ in range(ROUNDS):
        settled = sum_directions(graph, settled, threads)
    directions = sum_directions(neighbours, settled, threads)
    directions[anchors] = settled
    closeness = np.einsum("di,di->", raw[anchors], settled, dtype=np.int64) / (UNIT**2 * len(anchors))
    # A row's neighbours come nearest first, and an anchor's nearest is itself.
    two_nearest = neighbours.indices.reshape(len(raw), -1)[anchors[:: len(anchors) // _MOST_PAIRS + 1], :2]
    pairs = documents[owners[np.searchsorted(candidates, anchors)]][two_nearest]
    closeness = float(np.clip(closeness, _LEAST_CLOSENESS, 1))
    return Smoothed(source, PartialVectors(vectors.rows, directions), centre, closeness, pairs)


def sum_directions(weights: sparse.csr_array, directions: Integers, threads: int) -> Integers:
    """The direction of each row's weighted sum."""
    summed = np.empty((weights.shape[0], directions.shape[1]), np.int16)
    addends, firsts = directions.astype(np.float32), range(0, len(summed), _ROWS_A_TASK)

    def add(task: int) -> None:
        rows = slice(firsts[task], firsts[task] + _ROWS_A_TASK)
        summed[rows] = as_directions(weights[rows] @ addends)

    in_any_order(threads, len(firsts), add)
    return summed


def nearest(directions: Integers, anchors: Integers, count: int, threads: int) -> sparse.csr_array:
    """(n, anchors), with a one at each of a direction's `count` nearest anchors."""
    places = np.empty((len(directions), min(count, len(anchors))), np.int32)
    over_cosines(directions, anchors, lambda part, cosines: _nearest(cosines, places[part]), threads)
    offsets = np.arange(len(places) + 1, dtype=np.int32) * np.int32(places.shape[1])
    ones = np.ones(places.size, np.float32)
    return sparse.csr_array((ones, places.ravel(), offsets), (len(places), len(anchors)))


@kernel
def _nearest(cosines: Floats, places: Integers) -> None:
    largest = np.empty(places.shape[1], np.float32)
    for d in range(len(cosines)):
        keep_largest(cosines[d], places[d], largest)
