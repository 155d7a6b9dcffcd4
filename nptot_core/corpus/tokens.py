"""The words of many documents as flat arrays, and the counts and searches that run over them."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from nptot_core.arrays import Booleans, Integers

Scalar = TypeVar("Scalar", bound=np.generic)

# The bits of a token's mark: what stood before it, and how it was written.
PAUSE = 1  # a comma, a quote mark or a word since dropped: no phrase crosses it
STOP = 2  # the end of a sentence, a heading or a document
CAPITAL = 4
UPPER = 8
MARK_BITS = 4

# Work goes block by block, so that temporary arrays stay small whatever the size of the corpus.
BLOCK_TOKENS = 1 << 20


@dataclass(frozen=True, eq=False)
class Tokens:
    """Document d is `ids[offsets[d]:offsets[d + 1]]`; each token has a mark."""

    ids: NDArray[np.int32]
    marks: NDArray[np.uint8]
    offsets: NDArray[np.int64]

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @property
    def lengths(self) -> NDArray[np.int64]:
        return np.diff(self.offsets)

    @cached_property
    def owners(self) -> NDArray[np.int32]:
        """The document of each token. Ask a block for it, not a whole corpus."""
        return self.spread(np.arange(len(self), dtype=np.int32))

    def spread(self, values: NDArray[Scalar]) -> NDArray[Scalar]:
        """Repeat each document's value for each of its tokens."""
        return np.repeat(values, self.lengths)

    def blocks(self) -> Iterator[tuple[slice, "Tokens"]]:
        """Runs of whole documents, as views."""
        cuts = np.searchsorted(self.offsets, np.arange(BLOCK_TOKENS, len(self.ids), BLOCK_TOKENS))
        for first, last in pairwise(sorted({0, *cuts.tolist(), len(self)})):
            start, end = self.offsets[first], self.offsets[last]
            offsets = self.offsets[first : last + 1] - start
            yield slice(first, last), Tokens(self.ids[start:end], self.marks[start:end], offsets)

    def take(self, documents: Integers) -> "Tokens":
        lengths = self.lengths[documents]
        offsets = offsets_of(lengths)
        positions = np.repeat(self.offsets[documents] - offsets[:-1], lengths) + np.arange(offsets[-1])
        return Tokens(self.ids[positions], self.marks[positions], offsets)

    def only(self, kept: Booleans) -> "Tokens":
        """Drop tokens. The neighbours that a dropped token leaves do not become a phrase."""
        positions = np.flatnonzero(kept)
        marks = self.marks[positions]
        dropped = np.flatnonzero(~kept[: positions[-1] if len(positions) else 0])
        heirs = dropped - np.arange(len(dropped))
        marks[heirs] |= PAUSE
        marks[heirs[self.marks[dropped] & STOP > 0]] |= STOP
        return Tokens(self.ids[positions], marks, np.searchsorted(positions, self.offsets))

    def renamed(self, ids: NDArray[np.int32]) -> "Tokens":
        return Tokens(ids, self.marks, self.offsets)

    def sample(self, among: Booleans, n_tokens: int = BLOCK_TOKENS) -> "Tokens":
        return self.take(self.sampled(among, n_tokens))

    def sampled(self, among: Booleans, n_tokens: int = BLOCK_TOKENS) -> NDArray[np.intp]:
        """Documents from all over the corpus, with about `n_tokens` between them; all, if they have fewer."""
        documents = np.flatnonzero(among)
        lengths = self.lengths[documents]
        if lengths.sum() <= n_tokens:
            return documents
        # Multiples of the golden ratio spread evenly without falling into step with any period in the data.
        order = np.argsort(np.arange(len(documents)) * 0.6180339887498949 % 1)
        return documents[np.sort(order[: np.searchsorted(np.cumsum(lengths[order]), n_tokens) + 1])]

    def counts(self, n_words: int) -> NDArray[np.int64]:
        """How often each word occurs."""
        counts = np.zeros(n_words, np.int64)
        for _, block in self.blocks():
            counts += np.bincount(block.ids, minlength=n_words)
        return counts

    def document_counts(self, n_words: int) -> NDArray[np.int64]:
        """In how many documents each word occurs."""
        pairs = distinct(self.owners.astype(np.int64) << 32 | self.ids)
        return np.bincount(pairs & 0xFFFFFFFF, minlength=n_words)


def offsets_of(lengths: Integers) -> NDArray[np.int64]:
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def distinct(values: NDArray[Scalar]) -> NDArray[Scalar]:
    """`np.unique` by sorting, which on integers is several times faster than its hash table."""
    ordered: NDArray[Any] = np.sort(values)
    return ordered[np.r_[True, ordered[1:] != ordered[:-1]]] if len(ordered) else ordered
