from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory

from app.settings import Settings
from app.store.database import Database
from app.store.errors import StartupError
from app.store.migrate import REVISION, alembic_config, migrate, require_current
from app.store.tables import metadata
from tests.support.processes import free_port


def test_the_migrations_build_exactly_the_tables(db):
    with db.read() as connection:
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []
        assert ScriptDirectory.from_config(alembic_config(connection)).get_heads() == [REVISION]


def test_several_hosts_may_migrate_at_once(postgres, launcher):
    url = postgres.create_database()
    processes = [launcher.run("migrate", database_url=url) for _ in range(3)]
    with ThreadPoolExecutor() as pool:
        assert list(pool.map(lambda process: process.wait(), processes)) == [0, 0, 0]
    with closing(Database(Settings(database_url=url))) as db:
        require_current(db)


def test_an_empty_database_asks_for_migrate(tmp_path):
    with (
        closing(Database(Settings(data_dir=tmp_path))) as db,
        pytest.raises(StartupError, match="nptot migrate"),
    ):
        require_current(db)


def test_a_newer_database_is_refused(db):
    with db.write() as connection:
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(StartupError, match="newer nptot"):
        migrate(db.settings)


def test_an_unreachable_database_is_named_without_its_password():
    settings = Settings(database_url=f"postgres://me:hunter2@127.0.0.1:{free_port()}/nptot")
    with pytest.raises(StartupError, match="NPTOT_DATABASE_URL") as refusal:
        migrate(settings)
    assert "hunter2" not in str(refusal.value) + repr(settings)


def test_a_file_that_is_no_database_is_left_alone(tmp_path):
    (tmp_path / "nptot.sqlite").write_text("notes " * 100)
    with pytest.raises(StartupError, match="not a database"):
        migrate(Settings(data_dir=tmp_path))
    assert (tmp_path / "nptot.sqlite").read_text() == "notes " * 100
