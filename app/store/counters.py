"""A corpus's hash table of 64-bit counters, from which an append learns what came before it.

Each batch writes only its increments, packed into a row for each bucket that they fall in. A row for each
key would slow a large upload severalfold, and one value for all keys would have to be read whole.
"""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import bindparam, select

from app.store.database import Database
from app.store.tables import COUNTER_BUCKETS, batches, counters

Numbers = NDArray[np.uint64]
_BUCKET = (
    select(counters.c.entries)
    .join_from(counters, batches, batches.c.id == counters.c.batch_id)
    .where(counters.c.corpus_number == bindparam("corpus"), counters.c.position == bindparam("bucket"))
    .where(batches.c.version.is_not(None))
    .execution_options(binary=True)
)


class Counters:
    """A counter is the sum of its key's increments, modulo 2**64. Each bucket is read once, on demand."""

    def __init__(self, db: Database, corpus_number: int) -> None:
        self._db, self._corpus_number = db, corpus_number
        self._buckets: dict[int, tuple[Numbers, Numbers]] = {}

    def get(self, key: int) -> int:
        keys, values = self._bucket(key % COUNTER_BUCKETS)
        at = keys.searchsorted(np.uint64(key))
        return int(values[at]) if at < len(keys) and int(keys[at]) == key else 0

    def get_many(self, wanted: Numbers) -> Numbers:
        found = np.zeros(len(wanted), np.uint64)
        for bucket, places in _by_bucket(wanted):
            keys, values = self._bucket(bucket)
            if len(keys):
                at = keys.searchsorted(wanted[places]).clip(max=len(keys) - 1)
                found[places] = values[at] * (keys[at] == wanted[places])
        return found

    def _bucket(self, bucket: int) -> tuple[Numbers, Numbers]:
        if bucket not in self._buckets:
            with self._db.read() as connection:
                rows = connection.scalars(_BUCKET, {"corpus": self._corpus_number, "bucket": bucket}).all()
            entries = np.frombuffer(b"".join(rows), "<u8").reshape(-1, 2)
            self._buckets[bucket] = summed(entries[:, 0], entries[:, 1])
        return self._buckets[bucket]


def summed(keys: Numbers, increments: Numbers) -> tuple[Numbers, Numbers]:
    """The distinct keys in order, and the sum for each."""
    distinct, groups = np.unique(keys, return_inverse=True)
    sums = np.zeros(len(distinct), np.uint64)
    np.add.at(sums, groups, increments)
    return distinct, sums


def packed(keys: Numbers, increments: Numbers) -> Iterator[tuple[int, bytes]]:
    """Each bucket that has any of the keys, with its entries."""
    for bucket, places in _by_bucket(keys):
        yield bucket, np.column_stack([keys[places], increments[places]]).astype("<u8").tobytes()


def _by_bucket(keys: Numbers) -> Iterator[tuple[int, NDArray[np.intp]]]:
    buckets = (keys % COUNTER_BUCKETS).astype(np.uint16)
    order = np.argsort(buckets, kind="stable")
    bounds = np.searchsorted(buckets[order], np.arange(COUNTER_BUCKETS + 1)).tolist()
    for bucket, (start, end) in enumerate(pairwise(bounds)):
        if end > start:
            yield bucket, order[start:end]
