"""What a fit learns about dating a text from its words."""

from typing import Annotated, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, model_validator

from nptot_core.arrays import Floats

BINS = 32  # equally full stretches of the corpus
MOST_PERIODS = 256
USUAL_SHARPNESS = 1.0

Moment = Annotated[float, Field(ge=-1e30, le=1e30)]


class Dating(BaseModel):
    """The corpus's dates as a few equally full periods, and how far to trust a text's words."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    firsts: list[Moment] = Field(min_length=1, max_length=MOST_PERIODS)
    """Where each period's earliest date starts."""
    middles: list[Moment]
    """Where its median date starts."""
    lasts: list[Moment]
    """Where its latest date ends."""
    n_documents: list[Annotated[int, Field(ge=1, le=2**40)]]
    sharpness: float = Field(default=USUAL_SHARPNESS, gt=0, le=100)

    @model_validator(mode="after")
    def _equally_long(self) -> Self:
        if not len(self.firsts) == len(self.middles) == len(self.lasts) == len(self.n_documents):
            raise ValueError("the periods for dating differ in length")
        return self

    @property
    def places(self) -> Floats:
        """The part of the corpus that comes before the middle of each period."""
        sizes = np.array(self.n_documents)
        places: Floats = (np.cumsum(sizes) - sizes / 2) / sizes.sum()
        return places
