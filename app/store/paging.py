"""Lists with cursors."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from sqlalchemy import Select, Table

from app.store.database import Database
from nptot_core.errors import InputError

Item = TypeVar("Item")
LARGEST_INTEGER = 2**31 - 1


@dataclass(frozen=True)
class Page(Generic[Item]):
    items: list[Item]
    next: str | None


def read_cursor(cursor: str) -> int:
    if not (cursor.isascii() and cursor.isdigit() and len(cursor) <= 10 and int(cursor) <= LARGEST_INTEGER):
        raise InputError("the cursor is not one of this list's: pass the value of `next` as it was given")
    return int(cursor)


def newest_first(
    db: Database,
    table: Table,
    query: Select[Any],
    record: Callable[..., Item],
    limit: int,
    cursor: str | None,
) -> Page[Item]:
    """Rows made while a client pages through never shift the pages that follow."""
    if cursor is not None:
        query = query.where(table.c.number < read_cursor(cursor))
    query = query.add_columns(table.c.number.label("cursor")).order_by(table.c.number.desc()).limit(limit + 1)
    with db.read() as connection:
        rows = connection.execute(query).all()
    following = str(rows[limit - 1][-1]) if len(rows) > limit else None
    return Page([record(*row[:-1]) for row in rows[:limit]], following)
