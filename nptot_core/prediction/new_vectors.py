"""The directions of new documents: from the model's own encoder, or from the vectors that come with them."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from nptot_core.arrays import Floats
from nptot_core.corpus.partial_vectors import PartialVectors
from nptot_core.errors import InputError, Notice
from nptot_core.reading.vectors import VECTOR, VectorReader, is_vector
from nptot_core.result.meaning import Meaning
from nptot_core.settings import FitSettings
from nptot_core.threads import usable_cores
from nptot_core.vectors.encoding import reopen_encoder
from nptot_core.vectors.fetching import EncoderUnavailableError
from nptot_core.vectors.sentence_encoder import EncoderName

Records = Sequence[Mapping[str, Any]]

_WORDS_ALONE = "This document's topics rest on its words alone."
_NO_VECTOR = Notice(
    "no_vector", f"{_WORDS_ALONE} The model was fitted with vectors: give this one its 'vector'."
)


def directions_of(
    meaning: Meaning, records: Records, encoder: EncoderName | None, settings: FitSettings
) -> tuple[PartialVectors, list[Notice | None]]:
    """Also, for each document that should have had a direction and has none, why."""
    source = meaning.facts.source
    notices: list[Notice | None] = [None] * len(records)
    if source.source == "vectors":
        positions = [place for place, record in enumerate(records) if is_vector(record.get(VECTOR))]
        vectors = _given(records, positions, source.dimensions)
        notices = [None if is_vector(record.get(VECTOR)) else _NO_VECTOR for record in records]
    else:
        positions = [place for place, record in enumerate(records) if _has_text(record)]
        try:
            texts, threads = (
                [records[place]["text"] for place in positions],
                settings.threads or usable_cores(),
            )
            vectors = reopen_encoder(source, encoder).embed(texts, threads) if texts else np.zeros((0, 1))
        except EncoderUnavailableError as error:
            if settings.meaning is True:
                raise
            notice = Notice("no_encoder", f"{_WORDS_ALONE} {error}")
            notices = [notice if _has_text(record) else None for record in records]
            positions, vectors = [], np.zeros((0, 1))
    directions = meaning.directions_of(vectors.reshape(len(positions), source.dimensions))
    return PartialVectors.of_some(len(records), np.array(positions, np.int64), directions), notices


def _has_text(record: Mapping[str, Any]) -> bool:
    text = record.get("text")
    return isinstance(text, str) and any(character.isalnum() for character in text)


def _given(records: Records, positions: list[int], dimensions: int) -> Floats:
    vectors = np.empty((len(positions), dimensions), np.float32)
    for row, place in enumerate(positions):
        vector = VectorReader().read(records[place][VECTOR], place + 1)
        if len(vector) != dimensions or not vector.any():
            raise InputError(
                f"document {place + 1}: give a vector of {dimensions} numbers, not all zero, from the "
                "encoder that made the corpus's"
            )
        vectors[row] = vector
    return vectors
