"""Documents as bags of word ids."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Self, TypeVar

import numpy as np

from nptot_core.arrays import Integers
from nptot_core.corpus.partial_vectors import PartialVectors
from nptot_core.threads import in_any_order
from nptot_core.times import Times

Outcome = TypeVar("Outcome")

_BATCH_DOCUMENTS = 512
_BATCH_TOKENS = 16_384


@dataclass(frozen=True, eq=False)
class Bags:
    """Documents as word ids laid end to end, with their dates and any directions of their vectors."""

    words: Integers  # (N,)
    offsets: Integers  # (n + 1,)
    times: Times
    directions: PartialVectors | None = None

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @property
    def lengths(self) -> Integers:
        return np.diff(self.offsets)

    def take(self, positions: Integers) -> Self:
        """The documents at these positions."""
        return self._spans(self.offsets[positions], self.offsets[positions + 1], positions)

    def cut(self, first: Integers | int, last: Integers | int) -> Self:
        """Tokens `first` up to `last` of each document."""
        starts = self.offsets[:-1]
        return self._spans(starts + first, np.minimum(starts + last, self.offsets[1:]), slice(None))

    def undated(self) -> Self:
        blank = np.full(len(self), np.nan)
        return replace(self, times=Times(blank, blank))

    def batches(self) -> Iterator[Self]:
        """Runs of documents few enough for dense documents-by-topics arrays."""
        block = self.offsets[:-1] // _BATCH_TOKENS + np.arange(len(self)) // _BATCH_DOCUMENTS
        for first, last in pairwise([0, *np.flatnonzero(np.diff(block)) + 1, len(self)]):
            offsets = self.offsets[first : last + 1]
            yield self._part(self.words[offsets[0] : offsets[-1]], offsets - offsets[0], slice(first, last))

    def map(self, work: Callable[[Self], Outcome], threads: int = 1) -> list[Outcome]:
        """Do the work on each batch; there is always at least one."""
        batches = list(self.batches())
        return in_any_order(threads, len(batches), lambda batch: work(batches[batch]))

    def _spans(self, starts: Integers, ends: Integers, documents: Integers | slice) -> Self:
        lengths = ends - starts
        offsets = np.concatenate([[0], np.cumsum(lengths)])
        picks = np.arange(offsets[-1]) + np.repeat(starts - offsets[:-1], lengths)
        return self._part(self.words[picks], offsets, documents)

    def _part(self, words: Integers, offsets: Integers, documents: Integers | slice) -> Self:
        return type(self)(
            words, offsets, self.times[documents], self.directions and self.directions[documents]
        )
