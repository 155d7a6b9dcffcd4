"""What the store asks of its servers and files."""

import os
import socket
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import psycopg
import pytest
from sqlalchemy import event
from sqlalchemy.dialects.postgresql.base import PGDialect

from app.settings import Settings
from app.store import corpora, jobs, sweeping
from app.store.database import Database
from app.store.errors import StartupError
from app.store.migrate import migrate, require_current
from tests.support.jobs import json_lines, queue_upload, run_queued
from tests.support.samples import records
from tests.support.servers import PgBouncer


@pytest.mark.skipif(not hasattr(socket, "TCP_USER_TIMEOUT"), reason="only Linux has this option")
@pytest.mark.parametrize(("query", "milliseconds"), [("", 25_000), ("?tcp_user_timeout=4000", 4000)])
def test_a_silent_server_is_given_up_as_the_url_says(postgres, query, milliseconds):
    with closing(Database(Settings(database_url=postgres.url + query))) as db, db.read() as connection:
        descriptor = connection.connection.driver_connection.fileno()
        with socket.socket(fileno=os.dup(descriptor)) as opened:
            assert opened.getsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT) == milliseconds


def test_a_users_options_replace_the_defaults(postgres, tmp_path, monkeypatch):
    monkeypatch.setenv("PGCONNECT_TIMEOUT", "44")
    url = f"{postgres.url}?keepalives_idle=77"
    with closing(Database(Settings(database_url=url))) as db, db.read() as connection:
        given = connection.connection.driver_connection.info.get_parameters()
    assert [given[name] for name in ("connect_timeout", "keepalives_idle", "keepalives_count")] == [
        "44",
        "77",
        "3",
    ]

    for query, milliseconds in (("", 30_000), ("?timeout=2", 2000)):
        url = f"sqlite:///{tmp_path}/own.sqlite{query}"
        with closing(Database(Settings(database_url=url))) as db, db.read() as connection:
            assert connection.exec_driver_sql("PRAGMA busy_timeout").scalar() == milliseconds


def test_pgbouncer_may_pool_transactions(postgres, tmp_path):
    with closing(PgBouncer(postgres)) as pooler:
        settings = Settings(database_url=pooler.url)
        migrate(settings)
        with closing(Database(settings)) as db, ThreadPoolExecutor(4) as pool:
            made = list(pool.map(lambda _: queue_upload(db, json_lines(records()[:3])), range(12)))
            run_queued(db)
            found = pool.map(lambda submission: jobs.get_job(db, submission.job_id), made * 5)
            assert {job.status for job in found} == {"succeeded"}


@pytest.mark.parametrize("settings", ["sqlite"], indirect=True)
def test_a_deleted_text_is_in_none_of_sqlites_files(db):
    def holders():
        return [file.name for file in db.settings.data_dir.iterdir() if b"confidential" in file.read_bytes()]

    # As in the builds of SQLite that do not overwrite by default.
    event.listen(
        db.engine, "connect", lambda driver, _: driver.execute("PRAGMA secure_delete=OFF"), insert=True
    )
    queue_upload(
        db, json_lines(record | {"text": f"confidential {record['text']}"} for record in records()), "x"
    )
    run_queued(db)
    assert holders()
    corpora.delete_corpus(db, "x")
    sweeping.clear_garbage(db)
    assert holders() == []


def test_an_old_sqlite_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite3.dbapi2, "sqlite_version_info", (3, 34, 1))
    with pytest.raises(StartupError, match=r"SQLite 3\.34\.1, and nptot needs 3\.35"):
        migrate(Settings(data_dir=tmp_path))


def test_an_old_postgresql_is_refused(postgres, monkeypatch):
    monkeypatch.setattr(PGDialect, "_get_server_version_info", lambda *_: (9, 6, 24))
    with pytest.raises(StartupError, match=r"PostgreSQL 9\.6\.24, and nptot needs 10"):
        migrate(Settings(database_url=postgres.create_database()))


def test_an_encoding_that_would_refuse_texts_is_refused(postgres):
    with psycopg.connect(postgres.url, autocommit=True) as connection:
        connection.execute("CREATE DATABASE western ENCODING 'LATIN1' TEMPLATE template0")
    with pytest.raises(StartupError, match="encoding is LATIN1"):
        migrate(Settings(database_url=postgres.url.removesuffix("postgres") + "western"))


@pytest.mark.parametrize("settings", ["postgresql"], indirect=True)
def test_a_read_only_server_is_an_obstacle(db):
    url = f"{db.settings.database_url}%20-cdefault_transaction_read_only%3Don"
    with closing(Database(Settings(database_url=url))) as standby:
        require_current(standby)
        assert (db.obstacle(), standby.obstacle()) == (None, "it is read-only")
