"""Hashes that are the same in every process and version, since the held-out split rests on them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

from nptot_core.corpus.tokens import Tokens

Hashes = NDArray[np.uint64]


def hash_text(text: str) -> int:
    return xxh3_64_intdigest(text.encode(errors="surrogatepass"))


def text_of(body: str | Sequence[str]) -> str:
    """A text or a list of tokens as one string, the same from whichever kind of file it came."""
    if isinstance(body, str):
        return body.strip().replace("\r\n", "\n")
    try:
        return "\0".join(body)
    except TypeError:
        return "\0".join(map(str, body))


def hash_texts(texts: Sequence[str]) -> Hashes:
    return np.fromiter(map(hash_text, texts), np.uint64, len(texts))


def scramble(values: Hashes) -> Hashes:
    """The finaliser of SplitMix64."""
    mixed: NDArray[Any] = (values ^ (values >> 30)) * 0xBF58476D1CE4E5B9
    mixed = (mixed ^ (mixed >> 27)) * 0x94D049BB133111EB
    scrambled: Hashes = mixed ^ (mixed >> 31)
    return scrambled


def hash_spans(word_hashes: Hashes, offsets: NDArray[np.int64]) -> Hashes:
    """One hash for each span of consecutive words, which depends on their order. An empty span gives 0."""
    places = np.arange(len(word_hashes)) - np.repeat(offsets[:-1], np.diff(offsets))
    sums = np.zeros(len(word_hashes) + 1, np.uint64)
    np.cumsum(scramble(word_hashes + places.view(np.uint64)), out=sums[1:])
    return np.diff(sums[offsets])


def hash_documents(tokens: Tokens, words: Sequence[str]) -> Hashes:
    word_hashes = hash_texts(words)
    return np.concatenate([hash_spans(word_hashes[block.ids], block.offsets) for _, block in tokens.blocks()])
