"""Loaded corpora, within a bound on memory.

Nothing here can go stale. Every request first reads its corpus's row, and an entry serves only that row's id
at that version or a later one, so an append or a delete by any process shows at once.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING
from weakref import WeakValueDictionary

from cachetools import LRUCache

from app.store import corpora, pieces
from app.store.corpora import StoredCorpus
from app.store.database import Database
from nptot_core.errors import NotFoundError

if TYPE_CHECKING:
    from nptot_core import Corpus


class CorpusCache:
    """The most recently used corpora, without their texts. One larger than the bound is kept alone."""

    def __init__(self, db: Database, max_bytes: int) -> None:
        self._db = db
        self._entries: LRUCache[str, Corpus] = LRUCache(max_bytes, lambda held: min(held.nbytes, max_bytes))
        self._loading: WeakValueDictionary[str, threading.Lock] = WeakValueDictionary()
        self._lock = threading.Lock()

    @contextmanager
    def using(self, stored: StoredCorpus) -> Iterator["Corpus"]:
        """A corpus grows as it works out answers, so it is weighed again after each use."""
        corpus = self._get(stored)
        try:
            yield corpus
        finally:
            with self._lock:
                if self._entries.get(stored.id) is corpus:
                    del self._entries[stored.id]
                    self._entries[stored.id] = corpus

    def forget(self, corpus_id: str) -> None:
        with self._lock:
            self._entries.pop(corpus_id, None)

    def usage(self) -> tuple[int, int]:
        """How many corpora are held, and their bytes."""
        with self._lock:
            return len(self._entries), int(self._entries.currsize)

    def _get(self, stored: StoredCorpus) -> "Corpus":
        with self._lock:
            loading = self._loading.setdefault(stored.id, threading.Lock())
        # A dashboard opens with many requests at once, and only the first should read the blobs.
        with loading:
            with self._lock:
                held = self._entries.get(stored.id)
            if held is not None and held.version >= stored.version:
                return held
            corpus = self._read(stored, held)
            with self._lock:
                self._entries[stored.id] = corpus
            return corpus

    def _read(self, stored: StoredCorpus, held: "Corpus | None") -> "Corpus":
        """An append may merge away the pieces of a version while they are read. The next one is then read."""
        # It brings Numba and SciPy, which the service does not need in order to start.
        from app.store.segments import read_for_searching

        while True:
            first, corpus = corpora.require_read(stored), None
            with suppress(NotFoundError):
                series = pieces.list_pieces(self._db, stored.id, pieces.APPENDS, stored.version)
                corpus = read_for_searching(self._db, first, series, stored.version, held)
            latest = corpora.get_corpus(self._db, stored.id)
            if corpus is not None and corpus.version == stored.version:
                return corpus
            if latest.version == stored.version:
                raise RuntimeError(
                    f"version {stored.version} of corpus {stored.id} is not whole in the store"
                )
            stored = latest
