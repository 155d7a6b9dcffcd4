"""Running sums over the samples of a chain. A topic keeps its slot while they are taken."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy import sparse

from nptot_core.arrays import Floats, Integers


@dataclass
class Averages:
    """Word counts are summed at every sample; documents and curves, which cost more, at a few."""

    word_sums: Integers  # (V, W) uint32
    document_sums: sparse.csr_array  # (D, W) float32
    n_samples: int = 0
    concentration_sum: float = 0.0
    weights: list[Floats] = field(default_factory=list)  # each (K,)
    # Each (C, 2 + K): a component's mean, its standard deviation, and its weight in each topic.
    components: list[Floats] = field(default_factory=list)

    @classmethod
    def empty(cls, n_words: int, n_documents: int) -> "Averages":
        return cls(np.zeros((n_words, 0), np.uint32), sparse.csr_array((n_documents, 0), dtype=np.float32))

    def add_words(self, n_wk: Integers, concentration: float) -> None:
        self.word_sums = widened(self.word_sums, n_wk.shape[1])
        self.word_sums += n_wk.view(np.uint32)
        self.concentration_sum += concentration
        self.n_samples += 1

    def add_documents(self, n_dk: sparse.csr_array) -> None:
        self.document_sums.resize(n_dk.shape)
        self.document_sums = self.document_sums + n_dk

    def add_curves(self, weights: Floats, means: Floats, sds: Floats, mixtures: Floats) -> None:
        self.weights.append(weights)
        self.components.append(np.column_stack([means, sds, mixtures.T]))


def widened(array: Floats | Integers, width: int) -> Any:
    """With zeros for the topics born since."""
    missing = width - array.shape[-1]
    return np.pad(array, [(0, 0)] * (array.ndim - 1) + [(0, missing)]) if missing else array
