"""Which of the topics that an update has tried out have earned a place."""

import numpy as np
from scipy import sparse

from nptot_core.arrays import Floats, Integers
from nptot_core.sampler.counts import topic_sizes
from nptot_core.sampler.past import Past
from nptot_core.sampler.problem import Problem
from nptot_core.sampler.state import State

_LEAST_GAIN = 20.0  # nats
# Set by reading the topics of weekly health tweets, which benchmarks/updates.py prints.
_MAIN_STORY_PART, _FAR_MORE = 0.5, 10


def dissolve_weak_topics(problem: Problem, past: Past, state: State) -> Integers:
    """The slots to keep, in order. The tokens of the others go, in `state.z`, to the topics of the past.

    An update's topics last, so a new one must gain over the old ones what a split must gain. Unless it gains
    far more, it must also be one story, and not a gathering of all the week's unrelated new words.
    """
    sizes = topic_sizes(state.n_wk)
    is_kept = np.arange(len(sizes)) < problem.n_lasting
    needed = max(problem.least_split_gain * problem.scale * problem.n_tokens, _LEAST_GAIN)
    for topic in np.flatnonzero(~is_kept & (sizes > 0)).tolist():
        places = np.flatnonzero(state.z == topic)
        gain, of_main_story, homes = _gains(problem, state, sizes[: past.n_topics], places)
        # Vectors keep a topic together without any shared word.
        is_one = problem.placed is not None or of_main_story >= max(_MAIN_STORY_PART * gain, needed)
        is_kept[topic] = (
            gain >= needed * (1 if is_one else _FAR_MORE) and len(places) >= problem.smallest_topic
        )
        if not is_kept[topic]:
            state.z[places] = homes
    return np.flatnonzero(is_kept)


def _gains(
    problem: Problem, state: State, sizes: Integers, places: Integers
) -> tuple[float, float, Integers]:
    """The nats by which a topic predicts its tokens, at `places`, better than the old topics do.

    Each document is left out of the topic in turn, and its tokens there may go to any one old topic instead.
    Returns the gain, the most of it that documents with one word have, and each token's best old topic.
    """
    layout, eta, eta_sum = problem.layout, problem.eta, state.terms.eta_sum
    _, rows = np.unique(np.searchsorted(layout.offsets, places, "right") - 1, return_inverse=True)
    words, columns = np.unique(layout.words[places], return_inverse=True)
    own = sparse.csr_array((np.ones(len(places)), (rows, columns)))
    lengths, uses = np.bincount(rows), np.bincount(columns)
    at = own.tocoo()
    gains = np.bincount(at.row, at.data * np.log(uses[at.col] - at.data + eta))
    gains -= lengths * np.log(len(places) - lengths + eta_sum)

    # Had the topic not been there, its tokens would have taught the old ones their words.
    n_wk = state.n_wk[words, : len(sizes)].astype(np.float64)
    logs: Floats = own @ np.log((n_wk + eta) / (sizes + eta_sum))
    homes = logs.argmax(axis=1)
    moved = sparse.csr_array((at.data, (at.col, homes[at.row])), n_wk.shape).toarray()
    gains -= np.bincount(at.row, at.data * np.log((n_wk + moved)[at.col, homes[at.row]] - at.data + eta))
    gains += lengths * np.log((sizes + moved.sum(axis=0))[homes] - lengths + eta_sum)
    return float(gains.sum()), float(np.bincount(at.col, gains[at.row]).max()), homes[rows]
