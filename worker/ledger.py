"""What the service records of a corpus so that an append need not read it: totals, and counters by key."""

from collections import Counter
from dataclasses import asdict, dataclass, field, replace
from itertools import count
from typing import Any

import numpy as np

from app.store import documents
from app.store.corpora import StoredCorpus
from app.store.counters import Counters, Numbers, summed
from app.store.database import Database
from nptot_core.corpus.earlier import MergedPool
from nptot_core.corpus.hashing import hash_text, hash_texts
from nptot_core.corpus.pools import BETWEEN_ROWS, Pool, merged_pools, stem_of
from nptot_core.corpus.segment import Segment
from nptot_core.times import TimeAxis, Times, time_range

# A counter's key is one of these, combined with the hash of what it describes. The names are stored data.
_CONTENT = hash_text("content of a row")
_COPIES = hash_text("documents with a fingerprint")
_POOL_POSITION = hash_text("position of a pool")  # from 1, since an absent counter is 0
_POOL_LENGTH = hash_text("length of a pool")
_POOL_FINGERPRINT = hash_text("fingerprint of a pool")
_MERGED_POSITION = hash_text("position of a merged pool")  # from 1, under its stem and its rank there

Increments = list[tuple[Numbers, Numbers]]


@dataclass(frozen=True)
class Tally:
    n_documents: int = 0
    n_undated: int = 0
    n_duplicates: int = 0
    n_tokens: int = 0
    periods: list[list[float]] = field(default_factory=list)
    """The start and end of the earliest, the latest and the shortest, which decide the time range."""
    n_dimensions: int | None = None
    japanese: bool | None = False
    has_merged_pools: bool = False
    most_words: int = 0
    """No fewer than the distinct words, and exact after a survey."""
    surveyed_tokens: int = 0
    """The corpus's size when it was last read whole, to find its languages and count its words."""

    def summary(self, axis: TimeAxis) -> dict[str, Any]:
        counts = {
            name: asdict(self)[name] for name in ("n_documents", "n_undated", "n_duplicates", "n_tokens")
        }
        return counts | {"time_range": time_range(Times(*np.reshape(self.periods, (-1, 2)).T), axis)}


class Ledger:
    """A stored corpus as it was before an upload. It answers the library's `Earlier` by look-ups."""

    def __init__(self, db: Database, corpus: StoredCorpus) -> None:
        self._db, self._corpus = db, corpus
        self._counters = Counters(db, corpus.number) if corpus.tally else None
        self.tally = Tally(**corpus.tally or {})
        self.n_dimensions, self.japanese = self.tally.n_dimensions, self.tally.japanese

    def content_of(self, row_id: str) -> int | None:
        return self._get(_CONTENT, row_id) or None

    def length_of(self, pool_id: str) -> int:
        return self._get(_POOL_LENGTH, pool_id)

    def position_of(self, pool_id: str) -> int | None:
        return found - 1 if (found := self._get(_POOL_POSITION, pool_id)) else None

    def merged_pools(self, stem: str) -> list[MergedPool]:
        if not self.tally.has_merged_pools:
            return []
        positions = []
        for rank in count():
            if not (found := self._get(_MERGED_POSITION, f"{stem}/{rank}")):
                break
            positions.append(found - 1)
        # No row was stored apart as early as version 0, so these are the pools as they were merged.
        held = documents.documents_at(self._db, self._corpus.id, positions, version=0)
        return [
            MergedPool(
                Pool(pool.id, pool.start or 0.0, pool.end or 0.0),
                pool.tokens or (pool.text or "").split(BETWEEN_ROWS),
                in_words=bool(pool.tokens),
            )
            for _, pool in sorted(held.items())
        ]

    def after(self, rows: Segment, pooled: Segment) -> tuple[Tally, Numbers, Numbers]:
        """The tally once `rows` are added, and the counters' keys and increments. `pooled` is of `rows`."""
        is_new, old_fingerprints, increments = self._grow_pools(rows, pooled)
        increments.append((_keys(_CONTENT, rows.ids), rows.contents))

        # A document that grows leaves the copies of its old fingerprint and joins those of its new one.
        fingerprints = np.concatenate([old_fingerprints + pooled.fingerprints, old_fingerprints])
        signs = np.repeat([1, -1], len(pooled)).astype(np.int64).view(np.uint64)
        keys, changes = summed(fingerprints[fingerprints > 0] ^ np.uint64(_COPIES), signs[fingerprints > 0])
        increments.append((keys, changes))
        before = self._get_many(keys).view(np.int64)
        more_duplicates = ((before + changes.view(np.int64)).clip(1) - before.clip(1)).sum()

        old = self.tally
        tally = replace(
            old,
            n_documents=old.n_documents + int(is_new.sum()),
            n_undated=old.n_undated + pooled.n_undated,
            n_duplicates=old.n_duplicates + int(more_duplicates),
            n_tokens=old.n_tokens + rows.n_tokens,
            periods=_extreme_periods(old.periods, pooled.times),
            n_dimensions=old.n_dimensions if rows.vectors is None else rows.vectors.shape[1],
            japanese=rows.japanese,
            has_merged_pools=old.has_merged_pools or bool(merged_pools(rows)),
            most_words=old.most_words + len(rows.words),
        )
        all_keys, all_increments = (np.concatenate(arrays) for arrays in zip(*increments, strict=True))
        return tally, all_keys, all_increments

    def _grow_pools(self, rows: Segment, pooled: Segment) -> tuple[Any, Numbers, Increments]:
        """Which of the documents are new, the fingerprints that the others had, and the pools' increments."""
        is_new, old_fingerprints = np.ones(len(pooled), bool), np.zeros(len(pooled), np.uint64)
        if rows.memberships is None:
            return is_new, old_fingerprints, []
        lengths = rows.memberships.pool_lengths()
        places = np.array([place for place, name in enumerate(pooled.ids) if name in lengths], np.intp)
        names = [pooled.ids[place] for place in places.tolist()]
        is_new[places] = self._get_many(_keys(_POOL_POSITION, names)) == 0
        old_fingerprints[places] = self._get_many(_keys(_POOL_FINGERPRINT, names))
        positions = (self.tally.n_documents + np.cumsum(is_new)).astype(np.uint64)
        opened = is_new[places]

        ranks: Counter[str] = Counter()
        merged, merged_names = merged_pools(rows), []
        for stem in (stem_of(rows.ids[row]) for row in merged):
            merged_names.append(f"{stem}/{ranks[stem]}")
            ranks[stem] += 1
        increments = [
            (_keys(_POOL_POSITION, names)[opened], positions[places[opened]]),
            (_keys(_POOL_FINGERPRINT, names), pooled.fingerprints[places]),
            (_keys(_POOL_LENGTH, names), np.array([lengths[name] for name in names], np.uint64)),
            # Merged pools are entered from a corpus of format 1, in which each row is a document.
            (_keys(_MERGED_POSITION, merged_names), positions[merged]),
        ]
        return is_new, old_fingerprints, increments

    def _get(self, kind: int, name: str) -> int:
        return self._counters.get(kind ^ hash_text(name)) if self._counters else 0

    def _get_many(self, keys: Numbers) -> Numbers:
        return self._counters.get_many(keys) if self._counters else np.zeros(len(keys), np.uint64)


def _keys(kind: int, names: list[str]) -> Numbers:
    return hash_texts(names) ^ np.uint64(kind)


def _extreme_periods(known: list[list[float]], times: Times) -> list[list[float]]:
    periods = np.vstack([np.reshape(known, (-1, 2)), np.column_stack([times.start, times.end])[times.dated]])
    if not len(periods):
        return []
    start, end = periods.T
    extremes: list[list[float]] = periods[[start.argmin(), start.argmax(), (end - start).argmin()]].tolist()
    return extremes
