"""What the client raises."""

from typing import Any


class ServiceError(Exception):
    """The service refused a request. The message is its `detail`; `problem` is the whole answer."""

    def __init__(self, detail: str, status: int | None = None, problem: dict[str, Any] | None = None) -> None:
        super().__init__(detail)
        self.status = status
        self.problem = problem or {}


class JobFailedError(ServiceError):
    """A job that was waited for failed or was cancelled. `problem` is the job."""


class UnreachableError(ServiceError):
    """No answer came."""
