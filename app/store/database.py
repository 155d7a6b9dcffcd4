"""Connections and transactions that behave alike on SQLite and PostgreSQL."""

import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, cast

import orjson
from sqlalchemy import URL, Connection, Double, Engine, Update, create_engine, event, exc, make_url
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.pool import ConnectionPoolEntry
from sqlalchemy.sql.functions import FunctionElement

from app.settings import Settings
from app.store.errors import UNAVAILABLE, StartupError
from app.store.sqlite_file import SqliteFile

# A client frozen inside a transaction must not hold its locks for good.
_BOUND_STALLS = (
    "SELECT set_config('idle_in_transaction_session_timeout', '10s', true),"
    " set_config('lock_timeout', '30s', true)"
)
_LOCK = int.from_bytes(b"npTT")
_SERIALISE = f"{_BOUND_STALLS}, pg_advisory_xact_lock({_LOCK})"
_END_STALLED = f"""
    SELECT pg_terminate_backend(pid) FROM pg_locks JOIN pg_stat_activity USING (pid)
    WHERE locktype = 'advisory' AND granted AND classid = 0 AND objid = {_LOCK}
      AND datname = current_database() AND usename = current_user
      AND wait_event_type = 'Client' AND state_change < clock_timestamp() - interval '10s'
"""
_TRUSTED_SECONDS = 0.05
# Defaults, which the URL's own options replace.
_SQLITE_OPTIONS = {"timeout": "30"}
# A server may vanish without closing the connection. Keepalives notice that while we wait for an answer,
# and the user timeout while what we sent is unacknowledged.
_POSTGRESQL_OPTIONS = {
    "keepalives_idle": "10",
    "keepalives_interval": "5",
    "keepalives_count": "3",
    "tcp_user_timeout": "25000",
}


class Now(FunctionElement[float]):
    """Seconds since 1970 on the database's clock, the one clock that all hosts share."""

    type = Double()
    inherit_cache = True


@compiles(Now, "sqlite")
def _sqlite_now(*_: Any, **__: Any) -> str:
    return "((julianday('now') - 2440587.5) * 86400.0)"


@compiles(Now, "postgresql")
def _postgresql_now(*_: Any, **__: Any) -> str:
    return "date_part('epoch', clock_timestamp())"


def to_json(value: Any) -> str:
    """NaN becomes null, as PostgreSQL requires."""
    return orjson.dumps(value, default=str, option=orjson.OPT_SERIALIZE_NUMPY).decode()


def is_disk_full(error: BaseException) -> bool:
    cause = getattr(error, "orig", None)
    return type(cause).__name__ == "DiskFull" or getattr(cause, "sqlite_errorname", None) == "SQLITE_FULL"


class Database:
    """A thread-safe pool of connections. Nothing connects until the first query."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.engine = _create_engine(settings)
        self.is_sqlite = self.engine.dialect.name == "sqlite"
        self._file = SqliteFile(Path(str(self.engine.url.database))) if self.is_sqlite else None
        if self._file:
            event.listen(self.engine, "connect", self._file.configure)

    def read(self) -> Connection:
        """A connection on which each statement stands alone and sees all that was committed before it."""
        return self.engine.connect()

    @contextmanager
    def write(self, *, serial: bool = True) -> Iterator[Connection]:
        """A brief transaction.

        Serial transactions run one at a time on both databases, so what they read stays true until they
        commit. Bulk rows, which no one can see until a serial transaction points at them, need not wait.
        """
        if self._file and self._file.is_nearly_full:
            # The log's pages move into the file before a new write can take the room that they need there.
            self._file.make_room()
            with suppress(*UNAVAILABLE):
                self.erase_deleted()
        with self.engine.connect() as connection, ExitStack() as limits:
            if self._file:
                connection.exec_driver_sql("BEGIN IMMEDIATE")
                self._file.make_room()
                if not serial:
                    driver = limits.enter_context(_sqlite_driver(connection))
                    limits.enter_context(self._file.sparing_the_disk(driver))
            else:
                connection.exec_driver_sql(f"BEGIN; {_SERIALISE if serial else _BOUND_STALLS}")
            # Both drivers end an open transaction on commit or rollback, though they did not begin it.
            yield connection
            connection.commit()

    def write_at_once(self, statement: Update) -> int:
        """One statement and no transaction, so a process that freezes here holds no lock. Counts its rows."""
        if self._file:
            self._file.make_room()
        with self.engine.connect() as connection:
            return connection.execute(statement).rowcount

    def obstacle(self) -> str | None:
        """Why a database that answers can store nothing more, if that is so."""
        with self.read() as connection:
            if self._file:
                with _sqlite_driver(connection) as driver:
                    return "its disk is full" if self._file.is_full(driver) else None
            is_read_only = connection.exec_driver_sql("SHOW transaction_read_only").scalar() == "on"
        return "it is read-only" if is_read_only else None

    def keep_reserve(self) -> None:
        """Set aside the disk space that SQLite needs in order to delete."""
        if self._file and self._file.can_add_to_reserve:
            with self.write():
                self._file.fill_reserve()

    def erase_deleted(self) -> None:
        """Leave no copy of deleted rows in SQLite's files."""
        if self._file:
            with self.read() as connection, _sqlite_driver(connection) as driver:
                self._file.empty_log(driver)

    def end_stalled_writer(self) -> None:
        """Cut off a frozen process of ours that holds up every serial transaction.

        PostgreSQL's own timeout misses one that froze in mid-message, or just after a pipeline.
        """
        if not self.is_sqlite:
            with self.read() as connection:
                connection.exec_driver_sql(_END_STALLED)

    def close(self) -> None:
        self.engine.dispose()


@contextmanager
def _sqlite_driver(connection: Connection) -> Iterator[sqlite3.Connection]:
    """The driver still takes statements after a commit has failed. Its errors become SQLAlchemy's."""
    try:
        yield cast(sqlite3.Connection, connection.connection.driver_connection)
    except sqlite3.Error as error:
        raise exc.DBAPIError.instance(None, None, error, sqlite3.Error) from error


def make_data_dir(settings: Settings) -> None:
    try:
        settings.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise StartupError(
            f"cannot make the data folder {settings.data_dir} ({error.strerror}): "
            "choose another with --data-dir or NPTOT_DATA_DIR"
        ) from None


def _create_engine(settings: Settings) -> Engine:
    if settings.database_url is None:
        make_data_dir(settings)
        url = URL.create("sqlite", database=str(settings.data_dir / "nptot.sqlite"))
    else:
        try:
            url = make_url(settings.database_url)
        except (exc.ArgumentError, ValueError):
            raise StartupError(
                "NPTOT_DATABASE_URL is not a URL: percent-encode any special characters in its password"
            ) from None
    is_sqlite = url.get_backend_name() == "sqlite"
    timeout = {"connect_timeout": os.environ.get("PGCONNECT_TIMEOUT") or "5"}
    defaults = _SQLITE_OPTIONS if is_sqlite else _POSTGRESQL_OPTIONS | timeout
    engine = create_engine(
        url.set(query={**defaults, **url.query}),
        # A prepared statement belongs to one server connection, which a pooler such as PgBouncer swaps.
        connect_args={} if is_sqlite else {"client_encoding": "utf8", "prepare_threshold": None},
        isolation_level="AUTOCOMMIT",
        pool_size=settings.database_connections,
        max_overflow=0,
        pool_use_lifo=True,
        hide_parameters=True,  # users' text stays out of the logs
        json_serializer=to_json,
        json_deserializer=orjson.loads,
    )
    if not is_sqlite:
        event.listen(engine, "checkout", _ping_if_idle)
        event.listen(engine, "before_cursor_execute", _choose_result_format)
    return engine


def _ping_if_idle(connection: Any, record: ConnectionPoolEntry, _proxy: object) -> None:
    """As `pool_pre_ping`, without its round trip on a connection that was in use a moment ago."""
    now = time.monotonic()
    last_used, record.info["used_at"] = record.info.get("used_at", now), now
    if now - last_used > _TRUSTED_SECONDS:
        try:
            connection.execute(";")
        except connection.Error as error:
            raise exc.DisconnectionError from error


def _choose_result_format(
    _connection: Any, cursor: Any, _sql: str, _values: Any, context: Any, _many: bool
) -> None:
    """With the option `binary`, bytes come as they are. In hexadecimal they take several times as long."""
    if context.execution_options.get("binary"):
        cursor.format = type(cursor.format).BINARY
