"""Creating and upgrading the tables, and checking that a database has this version's."""

from pathlib import Path
from typing import TYPE_CHECKING

from sqlalchemy import Connection, exc, inspect

from app.settings import Settings
from app.store.database import Database
from app.store.errors import StartupError
from app.store.tables import REVISION

if TYPE_CHECKING:
    from alembic.config import Config

_OLDEST = {
    # UPDATE ... RETURNING came with SQLite 3.35.
    "sqlite": ("SQLite", (3, 35), "use a Python that has a newer one, or set NPTOT_DATABASE_URL"),
    # The oldest that psycopg supports.
    "postgresql": ("PostgreSQL", (10,), "upgrade the server"),
}


def migrate(settings: Settings) -> None:
    """Bring the database up to date, in one transaction. Safe to repeat, and to run from several hosts."""
    db = Database(settings)
    try:
        if _revision(db) != REVISION:
            _upgrade(db)
    finally:
        db.close()


def require_current(db: Database) -> None:
    """Raise StartupError unless the database answers, is supported and has this version's tables."""
    if _revision(db) != REVISION:
        raise StartupError("the database does not have this version's tables: run `nptot migrate`")


def alembic_config(connection: Connection) -> "Config":
    from alembic.config import Config

    shipped = Path(__file__).with_name("_migrations")
    # A wheel carries the migrations inside the package; a checkout has them at its top.
    folder = shipped if shipped.is_dir() else Path(__file__).parents[2] / "migrations"
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(folder).replace("%", "%%"))
    return config


def _upgrade(db: Database) -> None:
    from alembic import command

    with db.write() as connection:
        command.upgrade(alembic_config(connection), "head")


def _require_supported(connection: Connection) -> None:
    product, oldest, remedy = _OLDEST[connection.dialect.name]
    version = connection.dialect.server_version_info or ()
    if version < oldest:
        found, needed = (".".join(map(str, numbers)) for numbers in (version, oldest))
        raise StartupError(f"the database is {product} {found}, and nptot needs {needed} or newer: {remedy}")
    if product == "PostgreSQL":
        encoding = connection.exec_driver_sql("SHOW server_encoding").scalar()
        # SQL_ASCII converts nothing, so it too gives back the UTF-8 that it was given.
        if encoding not in ("UTF8", "SQL_ASCII"):
            raise StartupError(
                f"the database's encoding is {encoding}, which cannot hold every text: "
                "make one with `createdb --encoding UTF8 --template template0`"
            )


def _revision(db: Database) -> str | None:
    try:
        with db.read() as connection:
            _require_supported(connection)
            if not inspect(connection).has_table("alembic_version"):
                return None
            revision: str | None = connection.exec_driver_sql(
                "SELECT version_num FROM alembic_version"
            ).scalar()
    except exc.DatabaseError as error:
        cause = str(error.orig).strip().splitlines()[0]
        setting = "NPTOT_DATABASE_URL" if db.settings.database_url else f"the folder {db.settings.data_dir}"
        raise StartupError(f"cannot open the database ({cause}): check {setting}") from None
    if revision is not None and revision > REVISION:
        raise StartupError(
            f"the database is from a newer nptot (migration {revision}): upgrade nptot, or restore a backup"
        )
    return revision
