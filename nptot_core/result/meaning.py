"""What a fit keeps of its documents' vectors: the topics' directions, and no document's own."""

from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field
from scipy import sparse

from nptot_core.arrays import Floats, Integers
from nptot_core.sampler.directions import UNIT, as_directions, cosines_between
from nptot_core.sampler.meaning_step import Compass, Pull
from nptot_core.vectors.source import VectorSource


class MeaningFacts(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    source: VectorSource
    n_documents: Annotated[int, Field(ge=0, le=2**31)]  # that had a vector
    sharpness: Annotated[float, Field(gt=0, le=1e3)]
    strength: Annotated[float, Field(gt=0, le=1e3)]
    closeness: Annotated[float, Field(ge=0.01, le=1)]
    """The mean cosine between a vector and its mean over its neighbours, from which the directions come."""


@dataclass(frozen=True, eq=False)
class Meaning:
    facts: MeaningFacts
    centre: Floats  # (dimensions,) the mean unit vector, from which directions are seen
    directions: Integers  # (K, dimensions) as in `sampler.directions`; zero for a topic that no vector is in
    wordless: sparse.csr_array  # (D, K) the mixtures of documents that have a vector but no known word

    @property
    def compass(self) -> Compass:
        """For a new document. Its unsmoothed vector is further from every topic, by about `closeness`."""
        return Compass(
            self.directions, Pull(self.facts.sharpness / self.facts.closeness, self.facts.strength)
        )

    def describe(self) -> dict[str, Any]:
        """What was used, ready for JSON."""
        return self.facts.source.model_dump(exclude={"fingerprint"}) | {"n_documents": self.facts.n_documents}

    def directions_of(self, vectors: Floats) -> Integers:
        """Those of new documents, which are not smoothed."""
        return as_directions(as_directions(vectors), UNIT * self.centre)

    def topic_cosines(self) -> Floats:
        """(K, K): how alike the topics are in meaning, from -1 to 1, whatever their languages."""
        return cosines_between(self.directions, self.directions)
