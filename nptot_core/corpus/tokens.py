"""The words of many documents as flat arrays, and the counts and searches that run over them."""

from collections.abc import Container, Iterator, Sequence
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

    @cached_property
    def joined(self) -> Booleans:
        """Whether each token follows the one before it with nothing between them."""
        return ~(self.marks & PAUSE).astype(bool)

    @cached_property
    def stops(self) -> Booleans:
        """Whether a sentence, heading or document starts at each token; true too just past the last."""
        return np.append(self.marks & STOP > 0, True)

    def spread(self, values: NDArray[Scalar]) -> NDArray[Scalar]:
        """Repeat each document's value for each of its tokens."""
        return np.repeat(values, self.lengths)

    def blocks(self, n_tokens: int | None = None) -> Iterator[tuple[slice, "Tokens"]]:
        """Runs of whole documents, as views, with about so many tokens each."""
        n_tokens = n_tokens or BLOCK_TOKENS
        cuts = np.searchsorted(self.offsets, np.arange(n_tokens, len(self.ids), n_tokens))
        for first, last in pairwise(sorted({0, *cuts.tolist(), len(self)})):
            start, end = self.offsets[first], self.offsets[last]
            offsets = self.offsets[first : last + 1] - start
            yield slice(first, last), Tokens(self.ids[start:end], self.marks[start:end], offsets)

    def take(self, documents: Integers, most_tokens: int | None = None) -> "Tokens":
        """Some of the documents, each cut off at `most_tokens`."""
        lengths = self.lengths[documents].clip(0, most_tokens)
        positions = positions_of(self.offsets[documents], lengths)
        return Tokens(self.ids[positions], self.marks[positions], offsets_of(lengths))

    def only(self, kept: Booleans, seamless: bool = False) -> "Tokens":
        """Drop tokens. Unless `seamless`, the neighbours that a dropped token leaves are not joined."""
        dropped = np.flatnonzero(~kept)
        if not len(dropped):
            return self
        marks = self.marks[kept]
        if not seamless:
            heirs = dropped - np.arange(len(dropped))
            inside = heirs < len(marks)
            marks[heirs[inside]] |= PAUSE
            marks[heirs[inside & (self.marks[dropped] & STOP > 0)]] |= STOP
        return Tokens(self.ids[kept], marks, self.offsets - np.searchsorted(dropped, self.offsets))

    def renamed(self, ids: NDArray[np.int32]) -> "Tokens":
        return Tokens(ids, self.marks, self.offsets)

    def sampled(self, among: Booleans, n_tokens: int) -> NDArray[np.intp]:
        """Documents from all over the corpus, with about `n_tokens` between them; all, if they have fewer."""
        documents = np.flatnonzero(among)
        lengths = self.lengths[documents]
        if lengths.sum() <= n_tokens:
            return documents
        # Multiples of the golden ratio spread evenly without falling into step with any period in the data.
        order = np.argsort(np.arange(len(documents)) * 0.6180339887498949 % 1)
        return documents[np.sort(order[: np.searchsorted(np.cumsum(lengths[order]), n_tokens) + 1])]

    def compact(self, words: Sequence[str]) -> tuple["Tokens", list[str]]:
        """The same tokens numbered by the words that they use, and those words, alphabetically."""
        used = sorted(np.flatnonzero(self.counts(len(words))).tolist(), key=words.__getitem__)
        numbers = np.zeros(len(words), np.int32)
        numbers[used] = np.arange(len(used))
        return self.renamed(numbers[self.ids]), [words[word] for word in used]

    def counts(self, n_words: int) -> NDArray[np.int64]:
        """How often each word occurs."""
        counts = np.zeros(n_words, np.int64)
        for _, block in self.blocks():
            counts += np.bincount(block.ids, minlength=n_words)
        return counts

    def pairs(self, among: Booleans) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """The documents and words of the chosen tokens, each pair once."""
        pairs = distinct(self.owners[among].astype(np.int64) << 32 | self.ids[among])
        return pairs >> 32, pairs & 0xFFFFFFFF


def offsets_of(lengths: Integers) -> NDArray[np.int64]:
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def distinct(values: NDArray[Scalar]) -> NDArray[Scalar]:
    """`np.unique` by sorting, which on integers is several times faster than its hash table."""
    ordered: NDArray[Any] = np.sort(values)
    return ordered[np.r_[True, ordered[1:] != ordered[:-1]]] if len(ordered) else ordered


def grouped(keys: NDArray[Any]) -> tuple[Integers, Integers, Integers]:
    """Number 64-bit keys in order of first use: each one's group, and each group's first place and size."""
    from nptot_core.corpus.keys import group_keys

    return group_keys(np.ascontiguousarray(keys).view(np.uint64))


def count_where(ids: NDArray[np.int32], chosen: Booleans, size: int) -> NDArray[np.int64]:
    """How often each of `size` ids is at a chosen place."""
    from nptot_core.corpus import keys

    return keys.count_where(ids, chosen, size)


def members(words: Sequence[str], chosen: Container[str]) -> Booleans:
    return np.fromiter(map(chosen.__contains__, words), bool, len(words))


def chosen(words: Sequence[str], mask: Booleans) -> list[str]:
    return [words[word] for word in np.flatnonzero(mask).tolist()]


def covered(starts: Integers, lengths: Integers, size: int) -> Booleans:
    """Which of `size` positions lie in one of the spans."""
    inside = np.zeros(size, bool)
    inside[positions_of(starts, lengths)] = True
    return inside


def positions_of(starts: Integers, lengths: Integers) -> NDArray[np.int64]:
    """Every position of the spans, span by span."""
    offsets = offsets_of(lengths)
    positions: NDArray[np.int64] = np.repeat(starts - offsets[:-1], lengths) + np.arange(offsets[-1])
    return positions
