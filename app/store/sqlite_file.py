"""The care that a SQLite file needs: room to delete on a full disk, and no trace of what was deleted."""

import errno
import os
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

_PRAGMAS = (
    "journal_mode=WAL",
    "foreign_keys=ON",
    "synchronous=FULL",
    "journal_size_limit=67108864",
    "secure_delete=ON",  # only some builds of SQLite overwrite deleted content by default
)
_RESERVE_BYTES = 32 * 2**20
_LEAST_USEFUL_BYTES = 4 * 2**20  # one chunk of an upload
_BLOCK_BYTES = 2**18
_READERS_MILLISECONDS = 100


class _Space(NamedTuple):
    """In bytes."""

    free: int
    reserved: int
    full_reserve: int

    @property
    def is_tight(self) -> bool:
        return self.free < self.full_reserve // 2

    @property
    def spare(self) -> int:
        """What bulk rows may take."""
        return max(0, self.free + self.reserved - self.full_reserve * 3 // 2)


class SqliteFile:
    """Even a delete has to be written to the log first, so some of the disk is always kept for that.

    Bulk rows stop before the disk is full. In case another program fills it, a file beside the database
    holds a reserve, which a write gives up and the sweeper takes back.
    """

    def __init__(self, path: Path) -> None:
        self._path = path
        self._log = path.with_name(f"{path.name}-wal")
        self._reserve = path.with_name(f"{path.name}-reserve")

    def configure(self, connection: sqlite3.Connection, _record: object) -> None:
        self.make_room()
        for pragma in _PRAGMAS:
            connection.execute(f"PRAGMA {pragma}")

    def make_room(self) -> None:
        """Give up most of the reserve if a write may need it. The rest is for `empty_log`."""
        space = self._space()
        if space.is_tight and space.reserved > (kept := space.full_reserve // 8):
            with suppress(FileNotFoundError):
                os.truncate(self._reserve, kept)

    @property
    def is_nearly_full(self) -> bool:
        space = self._space()
        return space.is_tight or not space.spare

    @property
    def can_add_to_reserve(self) -> bool:
        space = self._space()
        return min(space.free, space.full_reserve - space.reserved) >= _BLOCK_BYTES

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
    def sparing_the_disk(self, connection: sqlite3.Connection) -> Iterator[None]:
        """Inside, SQLite reports a full disk rather than grow into the room that is kept."""
        # A new page takes room twice: in the log, and then in the file.
        growth = self._space().spare // (2 * _read(connection, "page_size"))
        limit = min(_read(connection, "page_count") + growth, _read(connection, "max_page_count"))
        with _pragma(connection, "max_page_count", limit):
            yield

    def is_full(self, connection: sqlite3.Connection) -> bool:
        space = self._space()
        # The sweeper is about to give the log's room back.
        space = space._replace(free=space.free + _size_of(self._log))
        reusable = _read(connection, "freelist_count") * _read(connection, "page_size")
        return space.spare // 2 + reusable < min(_LEAST_USEFUL_BYTES, space.full_reserve // 2)

    def empty_log(self, connection: sqlite3.Connection) -> None:
        """The log keeps old copies of pages, deleted texts among them. One that is in use is left for now."""
        with _pragma(connection, "busy_timeout", _READERS_MILLISECONDS):
            try:
                _read(connection, "wal_checkpoint(TRUNCATE)")
            except sqlite3.OperationalError as error:
                if error.sqlite_errorname != "SQLITE_FULL":
                    raise
                # The log has taken the room that its own pages need in the file.
                self._reserve.unlink(missing_ok=True)
                _read(connection, "wal_checkpoint(TRUNCATE)")

    def _space(self) -> _Space:
        try:
            disk = shutil.disk_usage(self._path.parent)
        except OSError:
            disk = None
        if disk is None or not disk.total:  # a file system that does not tell
            return _Space(2**60, 0, 0)
        return _Space(disk.free, _size_of(self._reserve), min(_RESERVE_BYTES, disk.total // 4))


def _size_of(file: Path) -> int:
    try:
        return file.stat().st_size
    except FileNotFoundError:
        return 0


def _read(connection: sqlite3.Connection, pragma: str) -> int:
    return int(connection.execute(f"PRAGMA {pragma}").fetchall()[0][0])


@contextmanager
def _pragma(connection: sqlite3.Connection, name: str, value: int) -> Iterator[None]:
    usual = _read(connection, name)
    _read(connection, f"{name}={value}")
    try:
        yield
    finally:
        _read(connection, f"{name}={usual}")
