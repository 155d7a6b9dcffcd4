"""Rules as flat arrays, which kernels read."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nptot_core.arrays import Booleans

# The bits of a term's kind. A contested one is a stop word in some languages and ordinary in others.
NUMBER, KEPT, STOP_WORD, CONTESTED, OPENS_CUT = (1 << bit for bit in range(5))


class Trie(NamedTuple):
    """Runs of words. Node 0 is the root, and stands for no match."""

    openers: NDArray[np.int32]  # for each word, the node of the runs that start with it
    first_edges: NDArray[np.int32]  # (nodes + 1,) a node's edges are in order of their words
    edge_words: NDArray[np.int32]
    children: NDArray[np.int32]
    endings: NDArray[np.int32]  # for each node, the number of the run that ends there, or -1


class Rulebook(NamedTuple):
    """Each array with no other shape given has an entry for each term, cut or phrase."""

    kinds: NDArray[np.uint8]
    aliases: NDArray[np.int32]
    acronyms: NDArray[np.int32]  # the term in capitals, or -1
    telltales: NDArray[np.int32]  # its place among the stop words of one language alone, or -1
    telltale_languages: NDArray[np.int32]
    ordinary: Booleans  # (languages + 1, terms) the contested terms that a document of each language keeps
    cuts: Trie
    cut_opens: Booleans
    cut_closes: Booleans
    cut_texts_only: Booleans
    phrases: Trie
    phrase_terms: NDArray[np.int32]


def trie_of(runs: Sequence[Sequence[int]], n_words: int) -> Trie:
    nodes: dict[int, int] = {}
    endings = {}
    for number, run in enumerate(runs):
        node = 0
        for word in run:
            node = nodes.setdefault(node << 32 | word, len(nodes) + 1)
        endings[node] = number
    edges = np.fromiter(nodes, np.int64, len(nodes))
    order = np.argsort(edges)
    words, children = (edges[order] & 0xFFFFFFFF).astype(np.int32), (order + 1).astype(np.int32)
    first_edges = np.searchsorted(edges[order] >> 32, np.arange(len(nodes) + 2)).astype(np.int32)
    trie = Trie(
        np.zeros(n_words, np.int32), first_edges, words, children, np.full(len(nodes) + 1, -1, np.int32)
    )
    trie.openers[words[: first_edges[1]]] = children[: first_edges[1]]
    trie.endings[list(endings)] = list(endings.values())
    return trie
