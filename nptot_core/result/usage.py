"""How often each word was used at each time: a topic's words within a period, without any document's text."""

from dataclasses import dataclass
from datetime import UTC

import numpy as np
from scipy import sparse

from nptot_core.arrays import Booleans, Floats, Integers
from nptot_core.corpus.bags import Bags
from nptot_core.jit import kernel
from nptot_core.times import TimeAxis, find_zone, periods

_MOST_BINS = 2048
_FEWEST_BINS = 256
_MOST_CELLS = 20_000_000


@dataclass(frozen=True, eq=False)
class WordUsage:
    firsts: Floats  # (B,) the earliest moment of each bin
    counts: sparse.csr_array  # (B, V) float32

    def of(self, moments: Floats, tokens: Floats) -> Floats:
        """(V,) uses of each word by documents with these middle dates and tokens, as their bins have them."""
        inside = np.bincount(np.searchsorted(self.firsts[1:], moments, "right"), tokens, len(self.firsts))
        rows = self.counts[np.flatnonzero(inside)]
        counts: Floats = (inside[inside > 0] / rows.sum(axis=1, dtype=float)).astype(np.float32) @ rows
        return counts


def count_usage(documents: Bags, counted: Booleans, n_words: int, axis: TimeAxis) -> WordUsage:
    """Bins are the distinct dates or, if those are too many, calendar periods, which queries tend to name."""
    most = _MOST_BINS if len(documents.words) <= _MOST_CELLS // 2 else _MOST_CELLS // n_words
    most = min(max(most, _FEWEST_BINS), _MOST_BINS)
    lengths, middles = documents.lengths, documents.times.middle
    order = np.flatnonzero(counted & documents.times.dated & (lengths > 0))
    order = order[np.argsort(middles[order])]
    moments = middles[order]
    ranks = np.flatnonzero(np.diff(moments, prepend=-np.inf))
    if len(ranks) > most:
        low, high = periods.core_ranks(moments)
        first, last = moments[low], moments[high - 1]
        interval = periods.finest_interval(last - first, most, axis) or "decade"
        edges = periods.period_edges(first, last, interval, UTC if axis.numeric else find_zone(axis.timezone))
        ranks = np.unique(np.append(np.searchsorted(moments, edges), 0))
        ranks = ranks[ranks < len(order)]

    bounds = np.append(ranks, len(order))
    room = int(np.minimum(np.diff(np.append(0, np.cumsum(lengths[order]))[bounds]), n_words).sum())
    words, offsets = (
        documents.words.astype(np.int32, copy=False),
        documents.offsets.astype(np.int64, copy=False),
    )
    parts = _count(words, offsets, order, bounds, n_words, room)
    return WordUsage(moments[ranks], sparse.csr_array(parts, shape=(len(ranks), n_words)))


@kernel
def _count(
    words: Integers, offsets: Integers, order: Integers, bounds: Integers, n_words: int, room: int
) -> tuple[Floats, Integers, Integers]:
    """The parts of a sparse matrix with a row for each run of documents in `order`."""
    counts, used = np.empty(room, np.float32), np.empty(room + 1, np.int32)
    tally, ends, end = np.zeros(n_words, np.int32), np.zeros(len(bounds), np.int32), 0
    for row in range(len(bounds) - 1):
        for document in order[bounds[row] : bounds[row + 1]]:
            for token in range(offsets[document], offsets[document + 1]):
                used[end] = words[token]
                end += tally[words[token]] == 0
                tally[words[token]] += 1
        for entry in range(ends[row], end):
            counts[entry], tally[used[entry]] = tally[used[entry]], 0
        ends[row + 1] = end
    return counts[:end].copy(), used[:end].copy(), ends
