"""Where a chain with vectors starts: clusters of the documents' directions."""

import numpy as np
from scipy import sparse

from nptot_core.arrays import Integers
from nptot_core.sampler.directions import over_cosines
from nptot_core.sampler.meaning_step import topic_directions
from nptot_core.sampler.neighbours import nearest

_MOST_LINKED = 3000  # documents; Ward's method takes time and memory in their square
_REFINEMENTS = 8


def cluster(
    directions: Integers, n_clusters: int, threads: int, random: np.random.Generator | None = None
) -> Integers:
    """Each direction's cluster, by Ward's method on a sample and then spherical k-means on all.

    The sample is always the same. With `random` it is a fresh one of half at most, so that starts differ.
    """
    size = min(max(len(directions) // 2, n_clusters), _MOST_LINKED) if random else _MOST_LINKED
    sample = directions[(random or np.random.default_rng(0)).permutation(len(directions))[:size]]
    labels = _ward(sample, n_clusters, threads)
    members = sparse.csr_array((np.ones(len(sample), np.float32), labels, np.arange(len(sample) + 1)))
    centres = topic_directions(sample, members)
    for _ in range(_REFINEMENTS):
        members = nearest(directions, centres, 1, threads)
        centres = topic_directions(directions, members)
    clusters: Integers = members.indices
    return clusters


def _ward(directions: Integers, n_clusters: int, threads: int) -> Integers:
    from scipy.cluster import hierarchy
    from scipy.spatial.distance import squareform

    if len(directions) <= n_clusters:
        return np.arange(len(directions))
    square = np.empty((len(directions), len(directions)), np.float32)
    over_cosines(directions, directions, square.__setitem__, threads)
    cosines = squareform(square, checks=False)
    del square
    tree = hierarchy.linkage(np.sqrt(np.maximum(2 - 2 * cosines, 0)), "ward")
    labels: Integers = hierarchy.fcluster(tree, n_clusters, "maxclust") - 1
    return labels
