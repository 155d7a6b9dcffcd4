"""The care that a SQLite file needs: room to delete on a full disk, and no trace of what was deleted."""

import errno
import os
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from sqlalchemy import Connection

_PRAGMAS = (
    "journal_mode=WAL",
    "foreign_keys=ON",
    "synchronous=FULL",
    "journal_size_limit=67108864",
    "secure_delete=ON",  # only some builds of SQLite overwrite deleted content by default
)
_RESERVE_BYTES = 32 * 2**20
_BLOCK_BYTES = 2**18
_READERS_MILLISECONDS = 100


class SqliteFile:
    """Even a delete has to be written to the log first, so some of the disk is always kept for that.

    Bulk rows stop before the disk is full. In case another program fills it, a file beside the database
    holds a reserve, which a write gives up and the sweeper takes back.
    """

    def __init__(self, path: Path) -> None:
        self._folder = path.parent
        self._reserve = path.with_name(f"{path.name}-reserve")

    def configure(self, connection: sqlite3.Connection, _record: object) -> None:
        self.make_room()
        for pragma in _PRAGMAS:
            connection.execute(f"PRAGMA {pragma}")

    def make_room(self) -> None:
        free, _, wanted = self._space()
        if free < wanted / 2:
            self._reserve.unlink(missing_ok=True)

    @property
    def can_add_to_reserve(self) -> bool:
        free, reserved, wanted = self._space()
        return min(free, wanted - reserved) >= _BLOCK_BYTES

    def fill_reserve(self) -> None:
        """Call it under the write lock, so that it takes no room from a transaction."""
        block = os.urandom(_BLOCK_BYTES)  # a file system may compress zeros away
        try:
            with self._reserve.open("ab", buffering=0) as reserve:
                while self.can_add_to_reserve:
                    reserve.write(block)
        except OSError as error:
            if error.errno != errno.ENOSPC:
                raise

    @contextmanager
    def sparing_the_disk(self, connection: Connection) -> Iterator[None]:
        """On a disk that is nearly full, a write may reuse the file's free pages but not add to them."""
        if not self._is_nearly_full():
            yield
            return
        # SQLite raises the limit to the present size, and reports a full disk beyond it.
        with _pragma(connection, "max_page_count", 1):
            yield

    def is_full(self, connection: Connection) -> bool:
        if not self._is_nearly_full():
            return False
        reusable = _read_pragma(connection, "freelist_count") * _read_pragma(connection, "page_size")
        return reusable < self._space()[2] / 4

    def empty_log(self, connection: Connection) -> None:
        """The log keeps old copies of pages, deleted texts among them. If it is in use, try again later."""
        with _pragma(connection, "busy_timeout", _READERS_MILLISECONDS):
            connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").all()

    def _is_nearly_full(self) -> bool:
        free, reserved, wanted = self._space()
        return free + reserved < 2 * wanted

    def _space(self) -> tuple[int, int, int]:
        """The bytes that are free, that the reserve holds, and that it should hold."""
        free = reserved = wanted = 0
        with suppress(FileNotFoundError):
            disk = shutil.disk_usage(self._folder)
            free, wanted = disk.free, min(_RESERVE_BYTES, disk.total // 8)
            reserved = self._reserve.stat().st_size
        return free, reserved, wanted


def _read_pragma(connection: Connection, name: str) -> int:
    return int(connection.exec_driver_sql(f"PRAGMA {name}").scalar_one())


@contextmanager
def _pragma(connection: Connection, name: str, value: int) -> Iterator[None]:
    usual = _read_pragma(connection, name)
    _read_pragma(connection, f"{name}={value}")
    try:
        yield
    finally:
        _read_pragma(connection, f"{name}={usual}")
