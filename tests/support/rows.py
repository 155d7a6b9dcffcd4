"""Looking under the store's functions, at what is really in the tables."""

from sqlalchemy import func, select, update

from app.store import tables


def count(db, table):
    with db.read() as connection:
        return connection.scalar(select(func.count()).select_from(tables.metadata.tables[table]))


def job_row(db, job_id):
    with db.read() as connection:
        return connection.execute(select(tables.jobs).where(tables.jobs.c.id == job_id)).one()


def set_all(db, table, **values):
    """Stands in for the passing of time."""
    with db.write() as connection:
        connection.execute(update(tables.metadata.tables[table]).values(values))
