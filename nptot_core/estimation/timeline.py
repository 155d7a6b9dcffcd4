"""Documents in order of time, summed once so that any period's totals are quick."""

import numpy as np
from scipy import sparse

from nptot_core.arrays import Floats, Integers
from nptot_core.estimation.noise import Sizes, gather, ranges, selection
from nptot_core.result.documents import FittedDocuments
from nptot_core.times.periods import core_ranks

_LEAST_KNOT_DOCUMENTS = 4
_BLOCK_DOCUMENTS = 32
_BLOCK_CELLS = 1_500_000
_ROWS_AT_ONCE = 100_000
_DOCUMENTS_AT_ONCE = 2_000_000


class Timeline:
    """Dated documents with words, cut into runs of dates called knots.

    A document belongs to the period that holds the middle of its date. A rank is a place in `order`.
    """

    def __init__(
        self, documents: FittedDocuments, dated: Integers, knots: int | Integers, clustered: bool
    ) -> None:
        """`dated` holds positions, earliest first. `knots` is the most to cut, or their bounds."""
        self.documents, self.dated, self.clustered = documents, dated, clustered
        self.dated_moments = (documents.times.start[dated] + documents.times.end[dated]) / 2
        worded = documents.lengths[dated] > 0
        self.order, self.moments = dated, self.dated_moments
        if not worded.all():
            self.order, self.moments = dated[worded], self.dated_moments[worded]
        self.date_ranks = np.flatnonzero(np.diff(self.moments, prepend=-np.inf)).astype(np.int32)
        self.core = core_ranks(self.moments)
        self.bounds = self._cut(knots) if isinstance(knots, int) else knots  # (G + 1,) ranks

        lengths = documents.lengths[self.order].astype(float)
        self.words_before, self._squares_before = running_sum(lengths), running_sum(lengths**2)
        self.knot_words = np.diff(self.words_before[self.bounds])
        firsts, lasts = self.moments[self.bounds[:-1]], self.moments[self.bounds[1:] - 1]
        self.knot_moments = (firsts + lasts) / 2
        block = max(_BLOCK_DOCUMENTS, len(documents) * documents.counts.shape[1] // _BLOCK_CELLS)
        self._cuts = self.bounds
        if len(self.bounds) <= len(self.date_ranks):
            self._cuts = np.union1d(self.bounds, np.arange(0, len(self.order), block))
        self._cut_counts_before = running_sum(self._sum_blocks())
        self.counts_before = self._cut_counts_before[np.searchsorted(self._cuts, self.bounds)]  # (G + 1, K)
        self._clusters: sparse.csr_array | None = None  # (ranks, clusters) words
        self._across_before: Floats | None = None
        if clustered and len(self.order):
            codes = np.unique(documents.clusters[self.order], return_inverse=True)[1]
            indices = codes.astype(np.int32), np.arange(len(codes) + 1, dtype=np.int32)
            self._clusters = sparse.csr_array((lengths, *indices))
            self._knot_clusters = self._cluster_words(self.bounds[:-1], self.bounds[1:], self._clusters)
            date_of = np.empty(codes.max() + 1)
            date_of[codes] = self.moments
            # A cluster of one date is wholly in a period or out of it, so its pairs can be summed once.
            if (date_of[codes] == self.moments).all():
                self._across_before = running_sum(lengths * (np.bincount(codes, lengths)[codes] - lengths))

    @property
    def knot_counts(self) -> Floats:
        return np.diff(self.counts_before, axis=0)

    def ranks(self, start: Floats, end: Floats) -> tuple[Integers, Integers]:
        return locate(self.moments, start, end)

    def n_documents(self, start: Floats, end: Floats) -> Integers:
        """Documents without words count too."""
        low, high = locate(self.dated_moments, start, end)
        return high - low

    def knot_of(self, ranks: Integers) -> Integers:
        return np.searchsorted(self.bounds[1:-1], ranks, "right")

    def counts(self, low: Integers, high: Integers) -> Floats:
        """(n, K) tokens between ranks: whole blocks from the running sums, the rest from the documents."""
        first = np.searchsorted(self._cuts, low)
        last = np.maximum(np.searchsorted(self._cuts, high, "right") - 1, first)
        counts: Floats = self._cut_counts_before[last] - self._cut_counts_before[first]
        head_end, tail_start = np.minimum(self._cuts[first], high), np.minimum(self._cuts[last], high)
        lows, highs = np.concatenate([low, tail_start]), np.concatenate([head_end, high])
        if (highs > lows).any():
            rest = self._sum_runs(lows, highs)
            counts += rest[: len(low)] + rest[len(low) :]
        return counts

    def sizes(self, low: Integers, high: Integers) -> Sizes:
        words = self.words_before[high] - self.words_before[low]
        squares = self._squares_before[high] - self._squares_before[low]
        across = np.zeros(len(words))
        if self._across_before is not None:
            across = self._across_before[high] - self._across_before[low]
        elif self._clusters is not None:
            batches = np.cumsum(high - low) // _DOCUMENTS_AT_ONCE
            for batch in np.unique(batches):
                rows = batches == batch
                pairs = _row_squares(self._cluster_words(low[rows], high[rows], self._clusters))
                across[rows] = np.maximum(pairs - squares[rows], 0)
        return Sizes(words, words, squares - words, across)

    def weighted_sizes(self, weights: sparse.csr_array) -> Sizes:
        """The sizes of (n, G) weighted sums of the knots' shares, each scaled as if it were of one word."""
        each_word = weights.copy()
        each_word.data /= self.knot_words[each_word.indices]
        squared = each_word.power(2)
        words, squares = squared @ self.knot_words, squared @ np.diff(self._squares_before[self.bounds])
        across = np.zeros(len(words))
        if self._across_before is not None:
            across = squared @ np.diff(self._across_before[self.bounds])
        elif self._clusters is not None:
            across = np.maximum(_row_squares(each_word @ self._knot_clusters) - squares, 0)
        return Sizes(np.ones(len(words)), words, squares - words, across)

    def span(self, low: int, high: int) -> tuple[float, float]:
        """From the start of the document of rank `low` to the end of the one before `high`."""
        times = self.documents.times
        return float(times.start[self.order[low]]), float(times.end[self.order[high - 1]])

    def grain(self) -> tuple[float, float]:
        """How finely dates are typically written, and how far apart distinct dates typically are."""
        if not len(self.order):
            return 0, 0
        sample = self.documents.times[self.order[:: max(len(self.order) // 500, 1)]]
        dates = np.arange(0, len(self.date_ranks) - 1, max(len(self.date_ranks) // 500, 1))
        steps = self.moments[self.date_ranks[dates + 1]] - self.moments[self.date_ranks[dates]]
        precision = np.sort(sample.end - sample.start)[len(sample) * 3 // 4]
        return float(precision), float(np.median(steps)) if len(steps) else 0

    def knot_time(self, knot: int) -> float:
        """A knot's middle date, at the start of its period as dates are shown."""
        rank = (self.bounds[knot] + self.bounds[knot + 1]) // 2
        return float(self.documents.times.start[self.order[rank]])

    def _cut(self, max_knots: int) -> Integers:
        """Equally full knots resolve busy times, and equally long ones quiet times. No date is split."""
        n = len(self.order)
        if not n:
            return np.zeros(1, dtype=np.int64)
        dates = np.append(self.date_ranks, n)
        most = max(min(max_knots, n // _LEAST_KNOT_DOCUMENTS), 1)
        if len(self.date_ranks) <= max(most, 16):
            return dates.astype(np.int64)
        low, high = self.core
        grid = np.linspace(self.moments[low], self.moments[high - 1], most // 2 + 1)[:-1]
        even = np.searchsorted(self.moments, grid)
        full = dates[np.searchsorted(dates, np.linspace(0, n, most // 2 + 1), "right") - 1]
        heavy = np.flatnonzero(np.diff(dates) > 2 * n / most)
        return np.unique(np.concatenate([[0, low, high, n], even, full, dates[heavy], dates[heavy + 1]]))

    def _sum_runs(self, low: Integers, high: Integers) -> Floats:
        """(n, K) tokens of short runs of ranks. Plain NumPy, since making a sparse matrix takes longer."""
        counts, n_topics = self.documents.counts, self.documents.counts.shape[1]
        positions, runs = gather(self.order, low, high)
        entries, offsets = ranges(counts.indptr[positions], counts.indptr[positions + 1])
        cells = np.repeat(np.arange(len(low)) * n_topics, np.diff(offsets[runs])) + counts.indices[entries]
        return (
            np.bincount(cells, counts.data[entries], len(low) * n_topics)
            .reshape(len(low), n_topics)
            .astype(float, copy=False)
        )

    def _sum_blocks(self) -> Floats:
        """(blocks, K) tokens. Documents are read in the order they are stored, which is far quicker."""
        counts, n_blocks = self.documents.counts, len(self._cuts) - 1
        block_of = np.full(len(self.documents), -1)
        block_of[self.order] = np.repeat(np.arange(n_blocks), np.diff(self._cuts))
        members = np.flatnonzero(block_of >= 0)
        sums = np.zeros(n_blocks * counts.shape[1])
        for low in range(0, len(members), _ROWS_AT_ONCE):
            positions = members[low : low + _ROWS_AT_ONCE]
            rows = counts[positions]
            cells = np.repeat(block_of[positions] * counts.shape[1], np.diff(rows.indptr)) + rows.indices
            sums += np.bincount(cells, rows.data, len(sums))
        return sums.reshape(n_blocks, counts.shape[1])

    def _cluster_words(self, low: Integers, high: Integers, clusters: sparse.csr_array) -> sparse.csr_array:
        picked = selection(np.arange(len(self.order), dtype=np.int32), low, high, len(self.order))
        words: sparse.csr_array = picked @ clusters
        return words


def in_time_order(moments: Floats, positions: Integers) -> Integers:
    """The positions by their moments, then by position. Two unstable sorts beat one stable one."""
    rough = positions[np.argsort(moments[positions])]
    dates = np.cumsum(np.diff(moments[rough], prepend=-np.inf) > 0)
    keys: Integers = np.sort(dates * len(moments) + rough)
    return (keys % len(moments)).astype(np.int32)


def locate(moments: Floats, start: Floats, end: Floats) -> tuple[Integers, Integers]:
    """The run of sorted moments in each period. A period of no length holds the moments equal to it."""
    return np.searchsorted(moments, start), np.searchsorted(moments, exclusive_end(start, end))


def exclusive_end(start: Floats, end: Floats) -> Floats:
    return np.where(end > start, end, np.nextafter(start, np.inf))


def running_sum(values: Floats) -> Floats:
    """Sums down the first axis, starting from zero."""
    sums = np.zeros((len(values) + 1, *values.shape[1:]))
    np.cumsum(values, axis=0, out=sums[1:])
    return sums


def _row_squares(matrix: sparse.csr_array) -> Floats:
    return np.diff(running_sum(matrix.data.astype(float) ** 2)[matrix.indptr])
