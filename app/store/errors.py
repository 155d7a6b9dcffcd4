"""What the store raises, beside the library's InputError and NotFoundError."""

from sqlalchemy import exc

from nptot_core.errors import InputError

# The database cannot be reached, is restarting, is full, or ended a stalled transaction. Worth another try.
UNAVAILABLE = (exc.OperationalError, exc.InterfaceError, exc.InternalError, exc.TimeoutError)


class ConflictError(InputError):
    """The request is sound, but not in the present state of what it names."""


class QueueFullError(InputError):
    """Too many jobs are waiting."""


class StartupError(InputError):
    """The process cannot start as it is configured."""


class LeaseLostError(Exception):
    """The job was cancelled, deleted or given to another worker, so this worker may no longer write."""
