"""Jobs, and waiting for them."""

import time
from typing import Any, Self

from pydantic import BaseModel, Field

from nptot_client.errors import JobFailedError, ServiceError, UnreachableError
from nptot_client.resource import Resource, TimeRange
from nptot_core.errors import Notice
from nptot_core.progress import progress_bar

_REDRAW_SECONDS = 0.5
# Jobs outlive a restart of the service, so waiting does too.
_OUTAGE_SECONDS = 60.0
_UNAVAILABLE = (502, 503, 504)


class Progress(BaseModel):
    fraction: float = 0.0
    stage: str | None = None
    n_to_encode: int | None = None
    sweep: int | None = None
    checkpoint_sweep: int | None = None
    n_topics: int | None = None
    eta_seconds: float | None = None
    n_chains_done: int | None = None


class Job(Resource):
    """Work that the service does in the background."""

    collection = "jobs"

    kind: str
    attempts: int = 0
    progress: Progress = Progress()
    result: dict[str, Any] | None = None

    def wait(self, *, timeout: float | None = None, progress: bool | None = None) -> Self:
        """Return once the job has succeeded, or raise JobFailedError. A TimeoutError leaves it running."""
        began = answered = time.monotonic()
        with progress_bar("Fitting" if self.kind in ("fit", "update") else "Reading", progress) as report:
            while self.status in ("queued", "running"):
                if timeout is not None and time.monotonic() - began >= timeout:
                    raise TimeoutError(f"job {self.id} is still {self.status} after {timeout:g} s")
                report(self.progress.fraction, self._summary())
                try:
                    self._absorb(self._transport.call("GET", self._address(), {"wait": _REDRAW_SECONDS}))
                    answered = time.monotonic()
                except ServiceError as error:
                    passing = isinstance(error, UnreachableError) or error.status in _UNAVAILABLE
                    if not passing or time.monotonic() - answered > _OUTAGE_SECONDS:
                        raise
                    time.sleep(_REDRAW_SECONDS)
        if self.status != "succeeded":
            raise JobFailedError(self.error or f"job {self.id} was {self.status}", None, self.model_dump())
        return self

    def cancel(self) -> Self:
        return self._absorb(self._transport.call("POST", self._address("cancel")))

    def resume(self) -> Self:
        """Go on from the last checkpoint."""
        return self._absorb(self._transport.call("POST", self._address("resume")))

    def _summary(self) -> str:
        if self.status == "running" and self.progress.stage == "fetching":
            return "fetching the sentence encoder"
        if self.status == "running" and self.progress.stage == "encoding":
            return f"encoding, {self.progress.n_to_encode or 0:,} texts left"
        if self.status != "running" or self.progress.sweep is None:
            return super()._summary()
        left = "" if self.progress.eta_seconds is None else f", about {self.progress.eta_seconds:.0f} s left"
        return f"sweep {self.progress.sweep}, {self.progress.n_topics} topics{left}"


class Product(Resource):
    """What a job makes: a corpus or a model."""

    name: str | None = None
    job_id: str | None = None
    time_range: TimeRange | None = None
    warnings: list[Notice] = Field(default_factory=list)

    def job(self) -> Job:
        if self.job_id is None:
            raise ServiceError(f"{self.id} has no job")
        return Job.fetch(self._transport, self.job_id)

    def wait(self, *, timeout: float | None = None, progress: bool | None = None) -> Self:
        """Return once it is ready, or raise JobFailedError with the reason."""
        if self.status != "succeeded":
            try:
                self.job().wait(timeout=timeout, progress=progress)
            except JobFailedError:
                self.refresh()
                raise
            self.refresh()
        return self

    def delete(self) -> None:
        self._transport.call("DELETE", self._address())

    def _described(self, *facts: str) -> str:
        if self.status != "succeeded":
            return super()._summary()
        codes = [f"warnings: {', '.join(notice.code for notice in self.warnings)}"] if self.warnings else []
        return ", ".join([*facts, str(self.time_range or "undated"), *codes])
