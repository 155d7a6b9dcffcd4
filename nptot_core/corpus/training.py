"""What a fit sees of a corpus."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from nptot_core.arrays import Booleans
from nptot_core.corpus.columns import Column
from nptot_core.corpus.corpus import Corpus
from nptot_core.corpus.encoder import Encoder
from nptot_core.corpus.split import split
from nptot_core.errors import Notice
from nptot_core.settings import FitSettings
from nptot_core.times import TimeAxis, Times


@dataclass(frozen=True, eq=False)
class TrainingSet:
    """All the corpus's documents, in its order. The arrays may be the corpus's own: never write to them."""

    words: NDArray[np.int32]
    offsets: NDArray[np.int64]
    vocabulary: list[str]
    times: Times
    axis: TimeAxis
    ids: list[str]
    held_out: Booleans
    counted: Booleans
    clusters: NDArray[np.int32]
    columns: dict[str, Column]
    encoder: Encoder
    removed: list[dict[str, object]]
    corpus_version: int
    warnings: list[Notice]


def select(corpus: Corpus, settings: FitSettings, previous: Encoder | None = None) -> TrainingSet:
    sides = split(corpus, settings)
    columns = {name: column for name, column in corpus.columns.items() if column.is_categorical()}
    return TrainingSet(
        corpus.tokens.ids,
        corpus.tokens.offsets,
        corpus.words,
        corpus.times,
        corpus.axis,
        corpus.ids,
        sides.held_out,
        sides.counted,
        sides.clusters,
        columns,
        Encoder(corpus.words),
        [],
        corpus.version,
        sides.warnings,
    )
