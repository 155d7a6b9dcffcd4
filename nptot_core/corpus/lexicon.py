"""Turns a stream of texts and token lists into flat arrays of word ids."""

import re
from array import array
from collections.abc import Callable, Iterable, Sequence
from struct import Struct
from typing import Any

import numpy as np

from nptot_core.corpus.japanese import is_japanese
from nptot_core.corpus.markup import plain_text
from nptot_core.corpus.tokeniser import pieces, plain_word
from nptot_core.corpus.tokens import BLOCK_TOKENS, MARK_BITS, PAUSE, STOP, Tokens, offsets_of
from nptot_core.errors import InputError, LimitError
from nptot_core.reading import Limits

MAX_TOKEN_CHARACTERS = 1000
_REMEMBERED = 600_000
_REMEMBERED_CHARACTERS = 40
_MOST_WORDS = 1 << (31 - MARK_BITS)

# A long text is split a stretch at a time, since a list of its words takes twelve times its size.
_STRETCH_CHARACTERS = 1 << 18
_STRETCH = re.compile(rf".{{1,{_STRETCH_CHARACTERS}}}\S*", re.DOTALL)

_INT32 = Struct("=i")
# Punctuation that never lies inside a word, and what could make it part of a link instead.
_SEPARATOR = re.compile(
    r"([^\w.'&+#-]|(?<![A-Z])\.|(?<=[A-Za-z]{2})\.)|(?<=[A-Za-z]{2})-(?=[A-Za-z])|(?<=\d)-(?=\d)", re.ASCII
)
_LINKLIKE = re.compile(r"[@\\]|\.[a-z]{2}|\.\d{4,5}/|[WwHhFfMmDd](?i:ww\.|tt|t\.|tp:|ailto:|oi:)")
_PLAIN_LINK = re.compile(r'https?://[^<>"]*')


def _pack(value: int) -> str:
    """A word travels as one int32, its id above its case marks; punctuation as the negative of its mark.

    The four bytes are held as a string because Python joins many short strings faster than bytes.
    """
    return _INT32.pack(value).decode("latin-1")


_STOP = _pack(-STOP)


class _Memo(dict[str, str]):
    """Most of what lies between two spaces has been seen before, so reading a text is mostly look-ups."""

    def __init__(self, read: Callable[[str], str]) -> None:
        self._read = read

    def __missing__(self, chunk: str) -> str:
        packed = self._read(chunk)
        if len(self) >= _REMEMBERED:
            self.clear()
        if not isinstance(chunk, str) or len(chunk) <= _REMEMBERED_CHARACTERS:
            self[chunk] = packed
        return packed


class Lexicon:
    """Gives each distinct word an id, in order of first use, and collects the documents' tokens.

    `japanese` says whether texts in kanji are Japanese; None judges each by its characters.
    """

    def __init__(self, limits: Limits | None = None, japanese: bool | None = False) -> None:
        self._japanese = japanese
        self._limits = limits or Limits()
        self._most_words = min(self._limits.max_vocabulary, _MOST_WORDS)
        self._index: dict[str, int] = {}
        self._chunks, self._tokens = _Memo(self._read_chunk), _Memo(self._read_token)
        self._japanese_chunks = _Memo(self._read_japanese)
        self._pending: list[str] = []
        self._n_pending_bytes = 0
        self._ids, self._marks, self._lengths = bytearray(), bytearray(), array("q")

    def add(self, document: str | Sequence[str]) -> None:
        """Add a text, or a list of tokens to take as they are."""
        if isinstance(document, str):
            text = plain_text(document)
            japanese = is_japanese(text) if self._japanese is None else self._japanese
            chunks = self._japanese_chunks if japanese else self._chunks
            stretches = _STRETCH.findall(text) if len(text) > _STRETCH_CHARACTERS else [text]
            packed = "".join(["".join(map(chunks.__getitem__, each.split())) for each in stretches])
        else:
            try:
                packed = "".join(map(self._tokens.__getitem__, document))
            except TypeError:
                raise InputError("each document's tokens must be one flat list of strings") from None
        self._pending.append(packed)
        self._n_pending_bytes += len(packed)
        if self._n_pending_bytes >= 4 * BLOCK_TOKENS:
            self._flush()

    def finish(self) -> tuple[list[str], Tokens]:
        self._flush()
        # The memos refer back to this object, and would otherwise wait for the cycle collector.
        del self._chunks, self._japanese_chunks, self._tokens
        offsets = offsets_of(np.frombuffer(self._lengths, np.int64))
        return list(self._index), Tokens(
            np.frombuffer(self._ids, np.int32), np.frombuffer(self._marks, np.uint8), offsets
        )

    def _flush(self) -> None:
        packed = np.frombuffer("".join(self._pending).encode("latin-1"), np.int32)
        starts = offsets_of(np.fromiter(map(len, self._pending), np.int64, len(self._pending))) // 4
        self._pending, self._n_pending_bytes = [], 0
        punctuation = np.flatnonzero(packed < 0)
        words = packed[packed >= 0]
        marks = np.zeros(len(words) + 1, np.uint8)
        marks[:-1] = words & ((1 << MARK_BITS) - 1)
        followers = punctuation - np.arange(len(punctuation))
        offsets = starts - np.searchsorted(punctuation, starts)
        marks[followers] |= PAUSE
        marks[followers[packed[punctuation] == -STOP]] |= STOP
        marks[offsets] |= PAUSE | STOP
        self._ids += (words >> MARK_BITS).data
        self._marks += marks[:-1].data
        self._lengths.frombytes(np.diff(offsets).tobytes())

    def _read_chunk(self, chunk: str) -> str:
        """What `pieces` gives, with short cuts for the usual kinds of ASCII."""
        if chunk.isascii():
            if chunk.isalnum():
                word, marks = plain_word(chunk)
                return self._word(word, marks) if word else _pack(-marks)
            if not _LINKLIKE.search(chunk):
                parts = list(filter(None, _SEPARATOR.split(chunk)))
                if len(parts) > 1:
                    return "".join(map(self._chunks.__getitem__, parts))
            elif _PLAIN_LINK.fullmatch(chunk):
                return _STOP
        return self._packed(pieces(chunk))

    def _read_japanese(self, chunk: str) -> str:
        return self._chunks[chunk] if chunk.isascii() else self._packed(pieces(chunk, japanese=True))

    def _packed(self, found: Iterable[tuple[str, int]]) -> str:
        return "".join([self._word(word, marks) if word else _pack(-marks) for word, marks in found])

    def _read_token(self, token: Any) -> str:
        if not isinstance(token, str | int | np.integer):
            raise InputError(f"the token {repr(token)[:40]} is not a string: give each token as text")
        word = str(token).replace("\0", "").encode(errors="replace").decode()
        if len(word) > MAX_TOKEN_CHARACTERS:
            raise LimitError(
                f"a token is longer than {MAX_TOKEN_CHARACTERS:,} characters: send running text as 'text'"
            )
        return self._word(word, 0) if word.strip() else ""

    def _word(self, word: str, marks: int) -> str:
        position = self._index.setdefault(word, len(self._index))
        if position >= self._most_words:
            raise self._limits.exceeded(
                "max_vocabulary", "The number of distinct words", "check that the text column holds language"
            )
        return _pack(position << MARK_BITS | marks)
