"""What the store raises, beside the library's InputError and NotFoundError."""

from collections.abc import Mapping

from sqlalchemy import exc

from nptot_core.errors import InputError

# The database cannot be reached, is restarting, is full, or ended a stalled transaction.
UNAVAILABLE = (exc.OperationalError, exc.InterfaceError, exc.InternalError, exc.TimeoutError)

_SQLITE_BUSY = (5, 6)
_POSTGRESQL_DISK_FULL = "53100"
_IDS_NAMED = 50


def will_pass(error: BaseException) -> bool:
    """Whether waiting may cure one of UNAVAILABLE. It cannot cure a full disk or a damaged file."""
    cause = getattr(error, "orig", None)
    if (code := getattr(cause, "sqlite_errorcode", None)) is not None:
        return code & 0xFF in _SQLITE_BUSY
    return isinstance(error, UNAVAILABLE) and getattr(cause, "sqlstate", None) != _POSTGRESQL_DISK_FULL


class ConflictError(InputError):
    """The request is sound, but not in the present state of what it names."""


class AmbiguousNameError(ConflictError):
    """A delete by name that could mean several things. `statuses` has each one's, by id."""

    def __init__(self, name: str, collection: str, statuses: Mapping[str, str]) -> None:
        self.ids = list(statuses)
        listed = ", ".join(f"{each} ({statuses[each]})" for each in self.ids[:_IDS_NAMED])
        more = f", and {len(self.ids) - _IDS_NAMED:,} more" if len(self.ids) > _IDS_NAMED else ""
        super().__init__(
            f"{len(self.ids):,} {collection} have the name {name!r}, so nothing was deleted: "
            f"delete one by its id. Newest first: {listed}{more}"
        )


class QueueFullError(InputError):
    """Too many jobs are waiting."""


class StartupError(InputError):
    """The process cannot start as it is configured."""


class LeaseLostError(Exception):
    """The job was cancelled, deleted or given to another worker, so this worker may no longer write."""
