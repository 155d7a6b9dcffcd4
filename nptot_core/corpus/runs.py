"""Finds given runs of words in flat token arrays, all at once."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from nptot_core.arrays import Integers
from nptot_core.corpus.tokens import Tokens

Matches = tuple[NDArray[np.int64], NDArray[np.int64]]


class RunFinder:
    """A trie of the runs, which every position of a text walks in step."""

    def __init__(self, runs: Sequence[Sequence[int]], n_words: int) -> None:
        children: dict[int, int] = {}
        endings = {}
        for number, run in enumerate(runs):
            node = 0
            for word in run:
                node = children.setdefault(node << 32 | word, len(children) + 1)
            endings[node] = number
        self.lengths = np.array([len(run) for run in runs], np.int64)
        self._edges = np.array(sorted(children), np.int64)
        self._children = np.array([children[edge] for edge in self._edges.tolist()], np.int64)
        self._endings = np.full(len(children) + 1, -1)
        self._endings[list(endings)] = list(endings.values())
        from_root = self._edges >> 32 == 0
        self._openers = np.zeros(n_words, np.int32)
        self._openers[self._edges[from_root]] = self._children[from_root]
        self._followers = np.zeros(n_words, bool)
        self._followers[self._edges[~from_root] & 0xFFFFFFFF] = True

    def find(self, tokens: Tokens, across_punctuation: bool) -> Matches:
        """The start and the number of every match, shorter runs first. None spans two documents."""
        found = [(np.zeros(0, np.int64), np.zeros(0, np.int64))]
        if len(self.lengths):
            continues = np.append(self._followers[tokens.ids] & (across_punctuation | tokens.joined), False)
            continues[tokens.offsets] = False
            opened = self._openers[tokens.ids]
            starts = np.flatnonzero(opened)
            nodes = opened[starts].astype(np.int64)
            while len(starts):
                numbers = self._endings[nodes]
                found.append((starts[numbers >= 0], numbers[numbers >= 0]))
                depth = len(found) - 1
                going = continues[starts + depth]
                starts = starts[going]
                edges = nodes[going] << 32 | tokens.ids[starts + depth]
                slots = np.searchsorted(self._edges, edges).clip(max=len(self._edges) - 1)
                matched = self._edges[slots] == edges
                starts, nodes = starts[matched], self._children[slots[matched]]
        return np.concatenate([starts for starts, _ in found]), np.concatenate([runs for _, runs in found])


def without_overlaps(starts: Integers, lengths: Integers) -> NDArray[np.intp]:
    """Which matches a reader would take, going from left to right and preferring the longest."""
    order = np.lexsort((-lengths, starts))
    starts, ends = starts[order], (starts + lengths)[order]
    taken = np.ones(len(order), bool)
    taken[1:] = starts[1:] >= np.maximum.accumulate(ends)[:-1]
    # Only a match that overlaps an earlier one depends on what became of that.
    reach = np.maximum.accumulate(np.where(taken, ends, 0))
    end = 0
    for match in np.flatnonzero(~taken & (starts >= reach)).tolist():
        if starts[match] >= end:
            taken[match], end = True, ends[match]
    return order[taken]
