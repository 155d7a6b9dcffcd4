"""Pooling: the rows that share a day and a value of `pool_by` become one document.

A corpus stores rows, and pools them when it is put together. So an append only adds rows, and a pool keeps
its id and position as it grows.
"""

from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nptot_core.arrays import Booleans
from nptot_core.corpus.columns import Column, spell
from nptot_core.corpus.hashing import hash_text, hash_texts
from nptot_core.corpus.segment import Memberships, Segment, commonest_first
from nptot_core.corpus.tokens import offsets_of
from nptot_core.corpus.vectors import mean_vectors
from nptot_core.reading import Document, Layout
from nptot_core.times import TimeAxis, find_zone, format_time
from nptot_core.times.axis import DAY

POOLED_ROWS = "pooled_rows"
BETWEEN_ROWS = "\n\n"


class Pool(NamedTuple):
    id: str
    start: float
    end: float


def pool_of(row: Document, layout: Layout) -> Pool | None:
    """None for a row that stays single."""
    if not layout.pool_by or row.start != row.start or not (value := spell(row.metadata.get(layout.pool_by))):
        return None
    start, end = _day(row, layout.axis)
    day = str(format_time((start + end) / 2, layout.axis))[:10]
    # The hash tells apart long values that begin alike, and a month from the day in its middle.
    return Pool(f"{value[:100]}-{day}-{hash_text(f'{value} {float(start)} {float(end)}'):016x}", start, end)


def stem_of(pool_id: str) -> str:
    """The value and the day, with which the ids of merged pools begin too."""
    return pool_id.rpartition("-")[0]


def _day(row: Document, axis: TimeAxis) -> tuple[float, float]:
    if axis.numeric or row.end - row.start > DAY / 2:
        return row.start, row.end
    moment = datetime(1970, 1, 1, tzinfo=UTC) + timedelta(seconds=row.start)
    local = moment.astimezone(find_zone(axis.timezone))
    midnight = local.replace(hour=0, minute=0, second=0, microsecond=0, fold=0)
    return midnight.timestamp(), (midnight + timedelta(days=1)).timestamp()


def merged_memberships(segment: Segment) -> Memberships | None:
    """Format 1 stored each pool merged. It now stands as the first row of a pool of its own id."""
    if (counts := segment.columns.get(POOLED_ROWS)) is None:
        return None
    pool_ids = [
        name if code >= 0 else "" for name, code in zip(segment.ids, counts.codes.tolist(), strict=True)
    ]
    return Memberships(pool_ids, segment.times, segment.tokens.lengths)


def merged_pools(rows: Segment) -> list[int]:
    """The positions of the rows that are merged pools."""
    pool_ids = rows.memberships.pool_ids if rows.memberships else []
    return [position for position, pool_id in enumerate(pool_ids) if pool_id == rows.ids[position]]


def join_texts(texts: Sequence[str | None]) -> str | None:
    return BETWEEN_ROWS.join(filter(None, texts)) or None


def shared_metadata(rows: Sequence[dict[str, Any]], n_rows: int) -> dict[str, Any]:
    shared = {
        name: value
        for name, value in rows[0].items()
        if all(spell(other.get(name)) == spell(value) for other in rows[1:])
    }
    return shared | {POOLED_ROWS: n_rows}


def pooled(rows: Segment) -> Segment:
    """The documents of these rows, each where its first row came. A pool's rows go by time, then by id."""
    if (memberships := rows.memberships) is None:
        return rows
    numbers: dict[str | int, int] = {}
    owners = np.array(
        [numbers.setdefault(pool_id or row, len(numbers)) for row, pool_id in enumerate(memberships.pool_ids)]
    )
    is_pool = np.array([isinstance(key, str) for key in numbers])
    ids = [key if isinstance(key, str) else rows.ids[key] for key in numbers]
    merged = np.array(merged_pools(rows), np.int64)
    by_id = np.empty(len(rows), np.int64)
    by_id[sorted(range(len(rows)), key=rows.ids.__getitem__)] = np.arange(len(rows))
    by_id[merged] = -1
    order = np.lexsort((by_id, rows.times.start, owners))
    bounds = offsets_of(np.bincount(owners))
    starts, firsts = bounds[:-1], order[bounds[:-1]]

    n_rows = np.diff(bounds)
    if len(merged) and (counts := rows.columns.get(POOLED_ROWS)):
        n_rows[owners[merged]] += [int(counts.values[code]) - 1 for code in counts.codes[merged]]
    # A pool is held out by its id, since its words change as it grows.
    parents = np.where(is_pool, hash_texts(ids), rows.parents[firsts])
    parents[owners[merged]] = rows.parents[merged]
    tokens = rows.tokens.take(order)
    words, tokens = commonest_first(rows.words, replace(tokens, offsets=tokens.offsets[bounds]))
    texts, metadata = _texts_and_metadata(rows, order.tolist(), bounds.tolist(), n_rows * is_pool)
    return replace(
        rows,
        ids=ids,
        times=memberships.days[firsts],
        words=words,
        tokens=tokens,
        given=np.logical_or.reduceat(rows.given[order], starts),
        # Sums, so that an append can work out a grown pool's hashes from the new rows alone.
        fingerprints=np.add.reduceat(rows.fingerprints[order], starts),
        contents=np.add.reduceat(rows.contents[order], starts),
        parents=parents,
        columns=_shared_columns(rows.columns, order, starts, n_rows, is_pool),
        sizes=[int(size) + 1 for size in np.maximum.accumulate(owners)[np.array(rows.sizes) - 1]],
        vectors=None if rows.vectors is None else mean_vectors(rows.vectors[order], starts),
        memberships=None,
        texts=texts,
        metadata=metadata,
    )


def _texts_and_metadata(
    rows: Segment, order: list[int], bounds: list[int], n_rows: NDArray[np.int64]
) -> tuple[list[str | None] | None, list[dict[str, Any]] | None]:
    """`n_rows` is 0 for a row that stays single."""
    if rows.texts is None or rows.metadata is None:
        return None, None
    texts, metadata = [], []
    for (start, end), count in zip(pairwise(bounds), n_rows.tolist(), strict=True):
        members = order[start:end]
        own = [rows.metadata[row] for row in members]
        # Rows from a saved corpus have no text, and a part of a pool must not pass for all of it.
        is_whole = all(rows.texts[row] is not None or rows.given[row] for row in members)
        texts.append(join_texts([rows.texts[row] for row in members]) if is_whole else None)
        metadata.append(shared_metadata(own, count) if count and is_whole else own[0] if is_whole else {})
    return texts, metadata


def _shared_columns(
    columns: dict[str, Column],
    order: NDArray[np.intp],
    starts: NDArray[np.int64],
    n_rows: NDArray[np.int64],
    is_pool: Booleans,
) -> dict[str, Column]:
    shared = {}
    for name, column in columns.items():
        codes = column.codes[order]
        least, most = np.minimum.reduceat(codes, starts), np.maximum.reduceat(codes, starts)
        shared[name] = _in_use(np.where(least == most, least, -1), column.values)
    counts, ranks = np.unique(n_rows, return_inverse=True)
    shared[POOLED_ROWS] = _in_use(np.where(is_pool, ranks, -1), list(map(str, counts.tolist())))
    return {name: column for name, column in shared.items() if column.values}


def _in_use(codes: NDArray[Any], values: list[str]) -> Column:
    """Without the values that no document has, and numbered by first use."""
    used, firsts = np.unique(codes[codes >= 0], return_index=True)
    used = used[np.argsort(firsts)]
    renumbered = np.full(len(values) + 1, -1, np.int32)
    renumbered[used] = np.arange(len(used))
    return Column(renumbered[codes], [values[code] for code in used.tolist()])
