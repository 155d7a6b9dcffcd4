"""Running sums over the samples of a chain. A topic keeps its slot while they are taken."""

from dataclasses import dataclass, field

import numpy as np
from scipy import sparse

from nptot_core.arrays import Floats, Integers


@dataclass
class Averages:
    """Word counts are summed at every sample; documents and curves, which cost more, at a few."""

    word_sums: Integers  # (V, padded K) uint32
    document_sums: sparse.csr_array  # (D, K) float32
    n_samples: int = 0
    concentration_sum: float = 0.0
    weights: list[Floats] = field(default_factory=list)  # each (K,)
    # Each (C, 2 + K): a component's mean, its standard deviation, and its weight in each topic.
    components: list[Floats] = field(default_factory=list)

    @classmethod
    def empty(cls) -> "Averages":
        return cls(np.zeros((0, 0), np.uint32), sparse.csr_array(np.zeros((0, 0), np.float32)))

    def add_words(self, n_wk: Integers, concentration: float) -> None:
        if self.n_samples:
            self.word_sums += n_wk
        else:
            self.word_sums = n_wk.astype(np.uint32)
        self.concentration_sum += concentration
        self.n_samples += 1

    def add_documents_and_curves(self, n_dk: sparse.csr_array, weights: Floats, components: Floats) -> None:
        self.document_sums = self.document_sums + n_dk if self.weights else n_dk
        self.weights.append(weights)
        self.components.append(components)
