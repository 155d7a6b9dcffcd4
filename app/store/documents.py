"""Reading back a corpus's documents and skipped rows. A document keeps its position across appends."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, Select, Table, func, select

from app.store.database import Database
from app.store.paging import Page, read_cursor
from app.store.tables import batches, corpora, documents, pool_rows, skipped_rows

_POSITIONS_A_QUERY = 5000


@dataclass(frozen=True, slots=True)
class StoredDocument:
    position: int
    id: str
    start: float | None
    end: float | None
    text: str | None
    tokens: list[str] | None
    metadata: dict[str, Any]
    parent: str | None


@dataclass(frozen=True, slots=True)
class SkippedRow:
    """`job_id` tells which upload the row was in."""

    row: int
    code: str
    reason: str
    id: str | None
    job_id: str


_DOCUMENTS = select(*(column for column in documents.c if column.name != "batch_id"))


def list_documents(
    db: Database, corpus_id: str, limit: int, cursor: str | None = None
) -> Page[StoredDocument]:
    start = 0 if cursor is None else read_cursor(cursor)
    with db.read() as connection:
        rows = _between(connection, documents, _DOCUMENTS, corpus_id, start, start + limit + 1)
        found = list(_with_pools(connection, corpus_id, (row for _, row in rows), None).values())
    return Page(found[:limit], str(start + limit) if len(found) > limit else None)


def list_skipped(db: Database, corpus_id: str, limit: int, cursor: str | None = None) -> Page[SkippedRow]:
    start = 0 if cursor is None else read_cursor(cursor)
    query = select(*skipped_rows.c["row_number", "code", "reason", "id"])
    with db.read() as connection:
        rows = _between(connection, skipped_rows, query, corpus_id, start, start + limit + 1)
        found = [SkippedRow(row.row_number, row.code, row.reason, row.id, job_id) for job_id, row in rows]
    return Page(found[:limit], str(start + limit) if len(found) > limit else None)


def documents_at(
    db: Database, corpus_id: str, positions: Iterable[int], version: int | None = None
) -> dict[int, StoredDocument]:
    """By position, with pools as they were at `version`. Empty if the corpus has been deleted."""
    with db.read() as connection:
        return _with_pools(connection, corpus_id, _at(connection, corpus_id, positions), version)


def text_reader(
    db: Database, corpus_id: str | None, version: int | None
) -> Callable[[list[int]], list[str | None]] | None:
    """From positions to texts, for a model that still has its corpus."""

    def read(positions: list[int]) -> list[str | None]:
        held = documents_at(db, str(corpus_id), positions, version)
        return [held[position].text if position in held else None for position in positions]

    return read if corpus_id else None


def metadata_between(
    db: Database, corpus_id: str, start: int, stop: int, version: int | None = None
) -> list[dict[str, Any]]:
    """The metadata of positions start to stop - 1, as of `version`. Empty if the corpus has been deleted."""
    with db.read() as connection:
        if _has_pool_rows(connection, corpus_id):
            rows = (row for _, row in _between(connection, documents, _DOCUMENTS, corpus_id, start, stop))
            return [each.metadata for each in _with_pools(connection, corpus_id, rows, version).values()]
        query = select(documents.c.metadata)
        return [
            row.metadata or {} for _, row in _between(connection, documents, query, corpus_id, start, stop)
        ]


def count_skipped(connection: Connection, corpus_id: str) -> int:
    return int(connection.scalar(select(func.sum(batches.c.n_skipped)).where(_visible(corpus_id))) or 0)


def _visible(corpus_id: str) -> ColumnElement[bool]:
    return (batches.c.corpus_id == corpus_id) & batches.c.version.is_not(None)


def _document(row: Row[Any]) -> StoredDocument:
    return StoredDocument(
        row.position,
        row.id,
        row.time_start,
        row.time_end,
        row.text,
        row.tokens,
        row.metadata or {},
        row.parent,
    )


def _has_pool_rows(connection: Connection, corpus_id: str) -> bool:
    any_row = select(pool_rows.c.document).where(_pool_rows_of(corpus_id))
    return connection.scalar(any_row.order_by(pool_rows.c.document).limit(1)) is not None


def _pool_rows_of(corpus_id: str) -> ColumnElement[bool]:
    number = select(corpora.c.number).where(corpora.c.id == corpus_id)
    return pool_rows.c.corpus_number == number.scalar_subquery()


def _with_pools(
    connection: Connection, corpus_id: str, rows: Iterable[Row[Any]], version: int | None
) -> dict[int, StoredDocument]:
    found = {row.position: _document(row) for row in rows}
    if not _has_pool_rows(connection, corpus_id):
        return found
    stored = batches.c.version.is_not(None) if version is None else batches.c.version <= version
    query = select(pool_rows).join(batches, batches.c.id == pool_rows.c.batch_id)
    query = query.where(_pool_rows_of(corpus_id), stored)
    members = defaultdict(list)
    positions = list(found)
    for offset in range(0, len(positions), _POSITIONS_A_QUERY):
        among = pool_rows.c.document.in_(positions[offset : offset + _POSITIONS_A_QUERY])
        for row in connection.execute(query.where(among)):
            members[row.document].append(row)
    return found | {position: _pool(found[position], rows) for position, rows in members.items()}


def _pool(head: StoredDocument, rows: list[Row[Any]]) -> StoredDocument:
    from nptot_core.corpus.pools import POOLED_ROWS, join_texts, shared_metadata

    # A head with metadata is a pool that was stored merged, and its rows came before all of these.
    merged = [head] if head.metadata else []
    members: list[Any] = [*merged, *sorted(rows, key=lambda row: (row.time_start, row.id))]
    tokens = None
    if any(member.tokens is not None for member in members):
        tokens = [token for member in members for token in member.tokens or (member.text or "").split()]
    n_rows = len(rows) + head.metadata.get(POOLED_ROWS, 0)
    metadata = shared_metadata([member.metadata or {} for member in members], n_rows)
    return replace(
        head, text=join_texts([member.text for member in members]), tokens=tokens, metadata=metadata
    )


def _between(
    connection: Connection, table: Table, query: Select[Any], corpus_id: str, start: int, stop: int
) -> Iterator[tuple[str, Row[Any]]]:
    first, count = (
        batches.c["first_document", "n_documents"]
        if table is documents
        else batches.c["first_skipped", "n_skipped"]
    )
    overlapping = select(*batches.c["id", "job_id"]).where(
        _visible(corpus_id), count > 0, first < stop, first + count > start
    )
    query = query.where(table.c.position >= start, table.c.position < stop).order_by(table.c.position)
    for batch_id, job_id in connection.execute(overlapping.order_by(first)).all():
        for row in connection.execute(query.where(table.c.batch_id == batch_id)).all():
            yield job_id, row


def _at(connection: Connection, corpus_id: str, positions: Iterable[int]) -> Iterator[Row[Any]]:
    query = select(*batches.c["first_document", "id"]).where(_visible(corpus_id), batches.c.n_documents > 0)
    spans = connection.execute(query.order_by(batches.c.first_document)).all()
    if not spans:
        return
    firsts = [span.first_document for span in spans]
    by_batch = defaultdict(list)
    for position in positions:
        by_batch[spans[bisect_right(firsts, position) - 1].id].append(int(position))
    for batch_id, wanted in by_batch.items():
        for offset in range(0, len(wanted), _POSITIONS_A_QUERY):
            among = documents.c.position.in_(wanted[offset : offset + _POSITIONS_A_QUERY])
            yield from connection.execute(_DOCUMENTS.where(documents.c.batch_id == batch_id, among)).all()
