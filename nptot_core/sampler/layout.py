"""The training documents, in the order in which a sweep visits them."""

from typing import NamedTuple

import numpy as np

from nptot_core.arrays import Integers
from nptot_core.jit import kernel

# Documents sampled side by side on one thread, so that each one's waits are filled with the others' work.
ABREAST = 8

_FEWEST_ROUNDS = 16
_MOST_TOKENS_A_ROUND = 250_000
_TOKENS_A_TASK = 1000


class Layout(NamedTuple):
    """A sweep is a series of rounds, a round a set of tasks, and a task a run of documents, longest first."""

    words: Integers  # (N,) uint32
    offsets: Integers  # (D + 1,) each document's first token
    bins: Integers  # (D,) each document's time bin
    task_offsets: Integers  # each task's first document, and D
    round_offsets: Integers  # each round's first task, and the number of tasks


def lay_out(
    words: Integers,
    offsets: Integers,
    chosen: Integers,
    bins: Integers,
    random: np.random.Generator,
    rounds: int | None = None,
) -> tuple[Layout, Integers]:
    """Deal the `chosen` documents, none of them empty, into rounds. Also returns them in their new order.

    Documents of one round do not see each other's changes, so they are dealt at random, across time.
    """
    lengths = np.diff(offsets)[chosen]
    n_tokens = int(lengths.sum())
    rounds = min(len(chosen), rounds or max(_FEWEST_ROUNDS, n_tokens // _MOST_TOKENS_A_ROUND))
    round_of = random.permutation(len(chosen)) % rounds
    order = np.argsort(round_of * (lengths.max() + 1) - lengths, kind="stable")
    documents, round_of = chosen[order], round_of[order]
    new_offsets = np.concatenate([[0], np.cumsum(lengths[order])])

    round_starts = np.searchsorted(round_of, np.arange(rounds))
    group_starts = np.flatnonzero((np.arange(len(order)) - round_starts[round_of]) % ABREAST == 0)
    stretch = new_offsets[group_starts] // _TOKENS_A_TASK + round_of[group_starts]
    task_offsets = np.append(group_starts[np.diff(stretch, prepend=-1) > 0], len(order))
    round_offsets = np.searchsorted(task_offsets, np.append(round_starts, len(order)))

    new_words = _gather(np.asarray(words, np.int32), offsets[documents].astype(np.int64), new_offsets)
    return Layout(
        new_words, new_offsets, bins[order].astype(np.uint32), task_offsets, round_offsets
    ), documents


@kernel
def _gather(words: Integers, sources: Integers, offsets: Integers) -> Integers:
    gathered = np.zeros(offsets[-1] + 1, np.uint32)
    for d in range(len(sources)):
        for i in range(offsets[d + 1] - offsets[d]):
            gathered[offsets[d] + i] = words[sources[d] + i]
    return gathered[:-1]  # the word step reads one word ahead


@kernel
def word_tokens(words: Integers, n_words: int) -> Integers:
    """`np.bincount`, without its copy of the words in 64 bits."""
    counts = np.zeros(n_words, np.int64)
    for w in words:
        counts[w] += 1
    return counts
