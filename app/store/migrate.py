"""Creating and upgrading the tables, and checking that a database has this version's."""

from pathlib import Path
from typing import TYPE_CHECKING

from sqlalchemy import Connection, exc, inspect

from app.settings import Settings
from app.store.database import Database
from app.store.errors import StartupError

if TYPE_CHECKING:
    from alembic.config import Config

# The newest migration. Naming it here spares an ordinary start the import of Alembic.
REVISION = "0001"


def migrate(settings: Settings) -> None:
    """Bring the database up to date, in one transaction. Safe to repeat, and to run from several hosts."""
    db = Database(settings)
    try:
        if _revision(db) != REVISION:
            _upgrade(db)
    finally:
        db.close()


def require_current(db: Database) -> None:
    """Raise StartupError unless the database answers and has this version's tables."""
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


def _revision(db: Database) -> str | None:
    try:
        with db.read() as connection:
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
