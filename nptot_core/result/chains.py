"""What a model keeps of its further chains: enough to ask each the same question, and to update it."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from nptot_core.arrays import Floats, Integers
from nptot_core.result.identity import Identity
from nptot_core.sampler.posterior import TopicCurves


@dataclass(frozen=True, eq=False)
class SparseTopics:
    """Topics' word probabilities. Most are the prior's alone, which is one number a topic."""

    floors: Floats  # (K,) float32
    above: sparse.csr_array  # (K, V) float32, the probabilities over their topic's floor

    @classmethod
    def of(cls, topic_word: Floats) -> Self:
        floors = topic_word.min(axis=1)
        return cls(floors, sparse.csr_array(topic_word * (topic_word > floors[:, None])))

    def dense(self) -> Floats:
        topic_word: Floats = np.maximum(self.above.toarray(), self.floors[:, None])
        return topic_word


@dataclass(frozen=True, eq=False, repr=False)
class Chain:
    """Another fit of the same documents and words. Its K topics are its own, in number and in order."""

    counts: sparse.csr_array  # (D, K) as `FittedDocuments.counts`
    topics: SparseTopics
    topic_sizes: Floats
    topic_curves: TopicCurves
    identity: Identity
    hyperparameters: dict[str, float]
    directions: Integers | None  # as `Meaning.directions`; None with words alone
