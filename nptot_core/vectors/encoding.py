"""Whether a fit uses vectors, which documents get one, and encoding those a piece at a time.

encoding = plan_encoding(corpus, settings)
while len(positions := encoding.next_positions()):
    encoding.encode(positions, [corpus.texts[position] for position in positions])
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import IO, NamedTuple, Self

import numpy as np

from nptot_core.archive import checked_array, consistent, read_archive, write_archive
from nptot_core.arrays import Booleans, Floats, Integers
from nptot_core.corpus import Corpus
from nptot_core.corpus.hashing import Hashes, scramble
from nptot_core.corpus.partial_vectors import PartialVectors
from nptot_core.errors import InputError, Notice
from nptot_core.settings import FitSettings
from nptot_core.vectors import catalogue
from nptot_core.vectors.fetching import EncoderNameError, EncoderUnavailableError, OnFetch
from nptot_core.vectors.sentence_encoder import (
    MOST_SUBWORDS,
    EncoderName,
    OnFound,
    SentenceEncoder,
    open_encoder,
)
from nptot_core.vectors.source import VectorSource

MOST_VECTORS = 100_000
FEWEST_TEXTS = 50  # for `auto`

# The longer a text, the more its vector costs and the less it adds to the words. So the sample is bounded in
# subwords squared: 4,000 texts of full length, 40,000 of 40 subwords, or `MOST_VECTORS` of 25.
_BUDGET = 4000 * MOST_SUBWORDS**2
_SUBWORDS_A_WORD = 1.3
_SUBWORDS_A_THREAD = 3000  # in a piece: about half a second

_KIND = "vectors"


class Piece(NamedTuple):
    """Vectors that an encoder has made, under their documents' fingerprints. They serve any later fit."""

    fingerprints: Hashes
    vectors: Floats  # float16

    def save(self, file: IO[bytes]) -> None:
        write_archive(file, _KIND, {}, self._asdict())

    @classmethod
    def open(cls, file: IO[bytes]) -> Self:
        _, arrays = read_archive(file, _KIND)
        with consistent(_KIND):
            keys = checked_array(arrays, "fingerprints", np.uint64, (None,))
            return cls(keys, checked_array(arrays, "vectors", np.float16, (len(keys), None), low=-1, high=1))


@dataclass(eq=False)
class Encoding:
    """The vectors of one fit. With no `source` the fit is on words alone, and `warnings` may say why."""

    corpus: Corpus
    source: VectorSource | None = None
    wanted: Integers = field(default_factory=lambda: np.zeros(0, np.int64))  # positions in the corpus
    encoder: SentenceEncoder | None = None
    warnings: list[Notice] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._made = self.corpus.encoded.setdefault(self.encoder.fingerprint, {}) if self.encoder else {}
        self._keys: list[int] = self.corpus.fingerprints[self.wanted].tolist() if self.encoder else []
        self._costs = _subwords(self.corpus)[self.wanted] if self.encoder else np.zeros(0)
        self._missing = np.array([key not in self._made for key in self._keys], bool)
        self._places = {key: place for place, key in enumerate(self._keys)}

    @property
    def n_missing(self) -> int:
        return int(np.count_nonzero(self._missing))

    @property
    def fraction(self) -> float:
        """Of the work done, with what earlier fits did."""
        return 1 - float(self._costs[self._missing].sum() / max(self._costs.sum(), 1))

    def next_positions(self, threads: int = 1) -> Integers:
        """The documents to encode next, in the corpus's order; none when all are done."""
        waiting = np.flatnonzero(self._missing)
        n_taken = np.searchsorted(np.cumsum(self._costs[waiting]), _SUBWORDS_A_THREAD * threads) + 1
        return self.wanted[waiting[:n_taken]]

    def encode(self, positions: Integers, texts: Sequence[str], threads: int = 1) -> Piece:
        """Make and keep the vectors of those documents, given their texts."""
        assert self.encoder is not None
        piece = Piece(self.corpus.fingerprints[positions], self.encoder.embed(texts, threads))
        self.add(piece)
        return piece

    def add(self, piece: Piece) -> None:
        """Take up vectors that the same encoder, by `source.fingerprint`, made earlier."""
        for key, vector in zip(piece.fingerprints.tolist(), piece.vectors, strict=True):
            if key in self._places:
                self._made[key], self._missing[self._places[key]] = vector, False

    def vectors(self) -> PartialVectors | None:
        """Those of the whole corpus, once none is missing."""
        corpus = self.corpus
        if self.source is None:
            return None
        if self.encoder is None:
            assert corpus.vectors is not None
            return PartialVectors.of_some(len(corpus), self.wanted, corpus.vectors[self.wanted])
        made = np.array([self._made[key] for key in self._keys], np.float16)
        originals = PartialVectors.of_some(len(corpus), self.wanted, made.reshape(-1, self.source.dimensions))
        return originals[corpus.originals]


def plan_encoding(
    corpus: Corpus,
    settings: FitSettings,
    encoder: EncoderName | None = None,
    *,
    texts_elsewhere: bool = False,
    on_fetch: OnFetch | None = None,
    on_found: OnFound | None = None,
) -> Encoding:
    """For a fit from nothing. The corpus's own vectors come before any encoder.

    With `texts_elsewhere` the caller has the texts, which the corpus then need not hold.
    """
    if settings.meaning is False:
        return Encoding(corpus)
    if corpus.vectors is not None:
        return _of_own_vectors(corpus, corpus.vectors)
    texts = _distinct_texts(corpus)
    if settings.meaning == "auto" and not _is_worthwhile(corpus, texts, encoder):
        return Encoding(corpus)
    if not texts.any():
        raise InputError(
            "meaning: a corpus of tokens has no text to encode. "
            "Give texts or vectors, or set meaning to false."
        )
    try:
        _require_texts(corpus, texts_elsewhere)
        name = catalogue.default_encoder(corpus.languages) if encoder is None else encoder
        return _with_encoder(corpus, open_encoder(name, on_fetch, on_found))
    except EncoderUnavailableError as error:
        # A wrong name is the caller's mistake, which words alone would hide.
        if settings.meaning is True or isinstance(error, EncoderNameError):
            raise
        detail = f"The topics rest on words alone, and may be harder to recognise. {error}"
        return Encoding(corpus, warnings=[Notice("no_encoder", detail)])


def continue_encoding(
    corpus: Corpus,
    source: VectorSource | None,
    encoder: EncoderName | None = None,
    *,
    texts_elsewhere: bool = False,
    on_fetch: OnFetch | None = None,
    on_found: OnFound | None = None,
) -> Encoding:
    """For an update, which uses what its parent used or fails: on words alone it would drift for good."""
    if source is None:
        return Encoding(corpus)
    if source.source == "encoder":
        _require_texts(corpus, texts_elsewhere)
        return _with_encoder(corpus, reopen_encoder(source, encoder, on_fetch, on_found))
    if corpus.vectors is None or corpus.vectors.shape[1] != source.dimensions:
        raise InputError(
            f"the model was fitted with vectors of {source.dimensions} numbers, which this corpus lacks: "
            "give the corpus its vectors, or fit it afresh"
        )
    return _of_own_vectors(corpus, corpus.vectors)


def reopen_encoder(
    source: VectorSource,
    encoder: EncoderName | None,
    on_fetch: OnFetch | None = None,
    on_found: OnFound | None = None,
) -> SentenceEncoder:
    """The encoder of a fitted model: `encoder` if it is that one, or else the default that the model names.

    A model's file may come from anyone, so no other name in it is ever fetched or opened.
    """
    for name in filter(None, [encoder, source.encoder if source.encoder in catalogue.DEFAULTS else None]):
        opened = open_encoder(name, on_fetch, on_found)
        if (opened.fingerprint, opened.dimensions) == (source.fingerprint, source.dimensions):
            return opened
    raise EncoderUnavailableError(
        f"The model was fitted with the sentence encoder '{source.encoder}'. Name that as the encoder."
    )


def _require_texts(corpus: Corpus, texts_elsewhere: bool) -> None:
    if texts_elsewhere:
        return
    texts = corpus.texts
    if texts is None or any(texts[position] is None for position in np.flatnonzero(_distinct_texts(corpus))):
        raise EncoderUnavailableError(
            "The corpus was kept without the texts to encode: read it again, and keep its texts."
        )


def _distinct_texts(corpus: Corpus) -> Booleans:
    is_first: Booleans = corpus.originals == np.arange(len(corpus))
    return is_first & ~corpus.given & (corpus.fingerprints > 0)


def _is_worthwhile(corpus: Corpus, texts: Booleans, encoder: EncoderName | None) -> bool:
    """Whether `auto` encodes. One who chose an encoder knows which languages it reads."""
    return bool(
        encoder != catalogue.NO_ENCODER
        and np.count_nonzero(texts) >= FEWEST_TEXTS
        and (encoder is not None or catalogue.defaults_know(corpus.languages))
    )


def _subwords(corpus: Corpus) -> Floats:
    subwords: Floats = np.minimum(2 + _SUBWORDS_A_WORD * corpus.tokens.lengths, MOST_SUBWORDS)
    return subwords


def _sample(candidates: Integers, hashes: Hashes, costs: Floats) -> Integers:
    """The lowest hashes that fit the budget, so that a grown corpus needs no old text that was left out."""
    order = np.argsort(scramble(hashes), kind="stable")[:MOST_VECTORS]
    return np.sort(candidates[order[np.cumsum(costs[order]) <= _BUDGET]])


def _with_encoder(corpus: Corpus, encoder: SentenceEncoder) -> Encoding:
    texts = np.flatnonzero(_distinct_texts(corpus))
    source = VectorSource(
        source="encoder",
        dimensions=encoder.dimensions,
        encoder=encoder.name,
        revision=encoder.revision,
        fingerprint=encoder.fingerprint,
    )
    # Hashed twice, since the held-out documents are those with the lowest single hashes.
    wanted = _sample(texts, scramble(corpus.fingerprints[texts]), _subwords(corpus)[texts] ** 2)
    return Encoding(corpus, source, wanted, encoder)


def _of_own_vectors(corpus: Corpus, vectors: Floats) -> Encoding:
    given = np.flatnonzero(~np.isnan(vectors[:, 0]))
    wanted = _sample(given, given.astype(np.uint64), np.zeros(len(given)))
    return Encoding(corpus, VectorSource(source="vectors", dimensions=vectors.shape[1]), wanted)
