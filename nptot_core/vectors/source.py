"""Where a fit's vectors came from."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

Name = Annotated[str, Field(max_length=300)]


class VectorSource(BaseModel):
    """Vectors can be compared only if they have one source."""

    model_config = ConfigDict(frozen=True)

    source: Literal["encoder", "vectors"]
    dimensions: Annotated[int, Field(ge=1, le=1 << 20)]
    encoder: Name | None = None
    revision: Name | None = None
    fingerprint: Name | None = None
