"""What the library tells its callers about their input."""

from dataclasses import dataclass


class InputError(ValueError):
    """The caller's input is at fault. The message names the cause and the remedy."""


class LimitError(InputError):
    """The input is past a stated limit."""


class NotFoundError(InputError):
    """The input names a topic, document or column that does not exist."""


@dataclass(frozen=True)
class Notice:
    """One entry of the `warnings` of a corpus or a model."""

    code: str
    detail: str
