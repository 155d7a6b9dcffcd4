"""The embedded broker: kombu's SQLAlchemy transport in a SQLite file, polled often and cheaply."""

from queue import Empty
from typing import Any

from kombu.transport import sqlalchemy as sql_transport
from kombu.transport.sqlalchemy.models import metadata
from sqlalchemy import URL, Engine, create_engine, event
from sqlalchemy.orm import sessionmaker

_WAITING = (
    "SELECT 1 FROM kombu_message JOIN kombu_queue ON kombu_queue.id = queue_id"
    " WHERE visible AND name = ? LIMIT 1"
)


class Channel(sql_transport.Channel):
    def _open(self) -> tuple[Engine, Any]:
        path = self.connection.client.transport_options["path"]
        if path not in self._engines:
            engine = create_engine(URL.create("sqlite", database=path), connect_args={"timeout": 10})
            # Messages need not outlive a power cut: the sweeper publishes lost ones again.
            event.listen(engine, "connect", lambda driver, _: driver.execute("PRAGMA synchronous=OFF"))
            with engine.begin() as connection:
                # Without the lock, processes that start together race to make the tables.
                connection.exec_driver_sql("BEGIN IMMEDIATE")
                metadata.create_all(connection)
            self._engines[path] = engine, sessionmaker(bind=engine)
        opened: tuple[Engine, Any] = self._engines[path]
        return opened

    def _get_or_create(self, queue: str) -> Any:
        with self._open()[0].begin() as connection:
            connection.exec_driver_sql("INSERT OR IGNORE INTO kombu_queue (name) VALUES (?)", (queue,))
        return super()._get_or_create(queue)  # type: ignore[no-untyped-call]

    def _get(self, queue: str, timeout: float | None = None) -> Any:
        # kombu takes the write lock for each poll, and keeps delivered messages for ever.
        with self._open()[0].begin() as connection:
            if connection.exec_driver_sql(_WAITING, (queue,)).first() is None:
                raise Empty
            connection.exec_driver_sql("DELETE FROM kombu_message WHERE NOT visible")
        return super()._get(queue)  # type: ignore[no-untyped-call]


class Transport(sql_transport.Transport):
    Channel = Channel
    polling_interval = 0.04
