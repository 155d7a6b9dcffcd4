"""How often each word was used at each time: a topic's words within a period, without any document's text."""

from dataclasses import dataclass
from datetime import UTC
from itertools import pairwise

import numpy as np
from scipy import sparse

from nptot_core.analysis import periods
from nptot_core.analysis.folding import Bags
from nptot_core.analysis.timeline import Timeline
from nptot_core.arrays import Floats
from nptot_core.times import TimeAxis, find_zone

_MOST_BINS = 2048
_FEWEST_BINS = 256
_MOST_CELLS = 20_000_000
_DOCUMENT_TOKENS_AT_ONCE = 1_000_000


@dataclass(frozen=True, eq=False)
class Usage:
    firsts: Floats  # (B,) the earliest moment of each bin
    counts: sparse.csr_array  # (B, V) float32

    def within(self, timeline: Timeline, low: int, high: int) -> Floats:
        """(V,) tokens of each word between two ranks. A bin that is cut counts in proportion."""
        bounds = np.append(np.searchsorted(timeline.moments, self.firsts), len(timeline.order))
        inside = np.diff(timeline.words_before[np.clip(bounds, low, high)])
        used = np.flatnonzero(inside)
        parts = inside[used] / np.diff(timeline.words_before[bounds])[used]
        counts: Floats = parts.astype(np.float32) @ self.counts[used]
        return counts


def count_usage(timeline: Timeline, tokens: Bags, n_words: int, axis: TimeAxis) -> Usage:
    """Bins are the distinct dates or, if those are too many, calendar periods, which queries tend to name."""
    most = _MOST_BINS if len(tokens.words) <= _MOST_CELLS // 2 else _MOST_CELLS // n_words
    most = min(max(most, _FEWEST_BINS), _MOST_BINS)
    ranks = timeline.date_ranks.astype(np.int64)
    if len(ranks) > most:
        low, high = timeline.core
        first, last = timeline.moments[low], timeline.moments[high - 1]
        interval = periods.finest_interval(last - first, most, axis) or "decade"
        edges = periods.period_edges(first, last, interval, UTC if axis.numeric else find_zone(axis.timezone))
        ranks = np.unique(np.append(np.searchsorted(timeline.moments, edges), 0))
        ranks = ranks[ranks < len(timeline.order)]

    words, counts, offsets = [np.zeros(0, np.int32)], [np.zeros(0, np.float32)], [0]
    for low, high in pairwise([*ranks.tolist(), len(timeline.order)]):
        n_pieces = (
            int(timeline.words_before[high] - timeline.words_before[low]) // _DOCUMENT_TOKENS_AT_ONCE + 1
        )
        pieces = np.array_split(timeline.order[low:high], n_pieces)
        tally = np.sum([np.bincount(tokens.take(piece).words, minlength=n_words) for piece in pieces], axis=0)
        used = np.flatnonzero(tally)
        words.append(used.astype(np.int32))
        counts.append(tally[used].astype(np.float32))
        offsets.append(offsets[-1] + len(used))
    parts = np.concatenate(counts), np.concatenate(words), np.array(offsets, dtype=np.int32)
    return Usage(timeline.moments[ranks], sparse.csr_array(parts, shape=(len(ranks), n_words)))
