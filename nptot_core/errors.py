"""What the library tells its callers about their input."""

from collections.abc import Sequence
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


def some_of(names: Sequence[str], most: int = 10) -> str:
    """A list for a message, cut short if it is long."""
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")
