"""What corpora, models and jobs have in common."""

from typing import Any, ClassVar, Literal, Self

from pydantic import BaseModel, ConfigDict, PrivateAttr

from nptot_client.transport import Transport, address

Status = Literal["queued", "running", "succeeded", "failed", "cancelled"]


class TimeRange(BaseModel):
    first: str | float | None = None
    last: str | float | None = None
    resolution: str | None = None

    def __str__(self) -> str:
        if self.first is None:
            return "undated"
        return " to ".join(str(time).removesuffix("T00:00:00Z") for time in (self.first, self.last))


class Resource(BaseModel):
    """The fields of the service's answer as attributes, those of a newer service included."""

    model_config = ConfigDict(extra="allow")
    collection: ClassVar[str]
    _transport: Transport = PrivateAttr()

    id: str
    status: Status
    error: str | None = None

    @classmethod
    def received(cls, transport: Transport, answer: dict[str, Any]) -> Self:
        resource = cls.model_validate(answer)
        resource._transport = transport
        return resource

    @classmethod
    def fetch(cls, transport: Transport, reference: str) -> Self:
        return cls.received(transport, transport.call("GET", address(cls.collection, reference)))

    def refresh(self) -> Self:
        """Read the fields again."""
        return self._absorb(self._transport.call("GET", self._address()))

    def _absorb(self, answer: dict[str, Any]) -> Self:
        for name, value in self.model_validate(answer):
            setattr(self, name, value)
        return self

    def _address(self, *parts: str | int) -> str:
        return address(self.collection, self.id, *parts)

    def _summary(self) -> str:
        return f"{self.status}: {self.error}" if self.error else self.status

    def __repr__(self) -> str:
        name = getattr(self, "name", None)
        return f"<{type(self).__name__} {f'{name!r} ' if name else ''}{self.id}: {self._summary()}>"

    def __str__(self) -> str:
        return repr(self)
