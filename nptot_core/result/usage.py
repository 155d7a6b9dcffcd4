"""How often each word was used at each time: a topic's words within a period, without any document's text."""

from dataclasses import dataclass
from datetime import UTC

import numpy as np
from scipy import sparse

from nptot_core.arrays import Booleans, Floats
from nptot_core.corpus.bags import Bags
from nptot_core.times import TimeAxis, find_zone, periods

_MOST_BINS = 2048
_FEWEST_BINS = 256
_MOST_CELLS = 20_000_000
_TOKENS_AT_ONCE = 1_000_000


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

    words, counts, offsets = [np.zeros(0, np.int32)], [np.zeros(0, np.float32)], [0]
    for members in np.split(order, ranks)[1:]:
        pieces = np.array_split(members, lengths[members].sum() // _TOKENS_AT_ONCE + 1)
        tally = np.sum(
            [np.bincount(documents.take(each).words, minlength=n_words) for each in pieces], axis=0
        )
        used = np.flatnonzero(tally)
        words.append(used.astype(np.int32))
        counts.append(tally[used].astype(np.float32))
        offsets.append(offsets[-1] + len(used))
    parts = np.concatenate(counts), np.concatenate(words), np.array(offsets, dtype=np.int32)
    return WordUsage(moments[ranks], sparse.csr_array(parts, shape=(len(ranks), n_words)))
