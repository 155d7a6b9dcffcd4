"""Loaded models and finished answers, each within a bound on memory.

Nothing here can go stale. Every request first reads its model's row, and entries are filed under that row's
id and revision, so an edit or delete by any process shows at once.
"""

import logging
import threading
import time
from collections import OrderedDict
from dataclasses import dataclass
from typing import TYPE_CHECKING
from weakref import WeakValueDictionary

from cachetools import LRUCache

from app.store import models
from app.store.database import Database

if TYPE_CHECKING:
    from nptot_core.model import Model

_ENTRY_BYTES = 500
_LARGEST_ANSWER_PART = 4
_WEIGHING_SECONDS = 5.0
# Lets the request that loaded a model be answered first.
_WARMING_DELAY_SECONDS = 0.3

log = logging.getLogger("nptot.api")


@dataclass
class _Loaded:
    model: "Model"
    revision: int
    warm: bool = False
    size: int = 0


class ModelCache:
    """The most recently used models. One that is larger than the bound is kept alone."""

    def __init__(self, db: Database, max_bytes: int) -> None:
        self._db = db
        self._max_bytes = max_bytes
        self._entries: OrderedDict[str, _Loaded] = OrderedDict()
        self._loading: WeakValueDictionary[str, threading.Lock] = WeakValueDictionary()
        self._used: set[str] = set()
        self._weighed_at = 0.0
        self._lock = threading.Lock()
        self._warming = threading.Lock()

    def get(self, stored: models.StoredModel) -> "Model":
        entry = self._find(stored.id)
        if entry is None or entry.revision < stored.revision:
            entry = self._load(stored)
        elif time.monotonic() - self._weighed_at > _WEIGHING_SECONDS:
            self._trim()
        return entry.model

    def is_warm(self, stored: models.StoredModel) -> bool:
        """Whether `get` has nothing to read, and the model nothing slow to work out first."""
        entry = self._entries.get(stored.id)
        return entry is not None and entry.warm and entry.revision >= stored.revision

    def keep(self, stored: models.StoredModel, model: "Model") -> None:
        """Hold the model that an edit has just left, with all that it worked out."""
        with self._lock:
            held = self._entries.get(stored.id)
            if held is None or held.revision >= stored.revision:
                return
            self._entries[stored.id] = _Loaded(model, stored.revision, size=held.size)
        self._warm_soon(stored.id)

    def forget(self, model_id: str) -> None:
        with self._lock:
            self._entries.pop(model_id, None)

    def usage(self) -> tuple[int, int]:
        """How many models are held, and their bytes."""
        with self._lock:
            return len(self._entries), sum(entry.size for entry in self._entries.values())

    def _find(self, model_id: str) -> _Loaded | None:
        with self._lock:
            if model_id in self._entries:
                self._entries.move_to_end(model_id)
                self._used.add(model_id)
            return self._entries.get(model_id)

    def _load(self, stored: models.StoredModel) -> _Loaded:
        with self._lock:
            loading = self._loading.setdefault(stored.id, threading.Lock())
        # A dashboard opens with many requests at once, and only the first should read the file.
        with loading:
            held = self._find(stored.id)
            if held is None:
                entry = _Loaded(models.load_model(self._db, stored), stored.revision)
            elif held.revision < stored.revision:
                entry = _Loaded(models.with_present_edits(self._db, stored.id, held.model), stored.revision)
            else:
                return held
            with self._lock:
                self._entries[stored.id] = entry
                self._used.add(stored.id)
        self._trim()
        self._warm_soon(stored.id)
        return entry

    def _warm_soon(self, model_id: str) -> None:
        threading.Thread(target=self._warm, args=(model_id,), name="warm-up", daemon=True).start()

    def _trim(self) -> None:
        """A model grows as it works out answers, so those in use are weighed again."""
        with self._lock:
            self._weighed_at = time.monotonic()
            used = [self._entries[model_id] for model_id in self._used if model_id in self._entries]
            self._used.clear()
        for entry in used:
            entry.size = entry.model.nbytes
        with self._lock:
            excess = sum(entry.size for entry in self._entries.values()) - self._max_bytes
            while excess > 0 and len(self._entries) > 1:
                excess -= self._entries.popitem(last=False)[1].size

    def _warm(self, model_id: str) -> None:
        """Prepare for the questions that usually follow the first, one model at a time."""
        time.sleep(_WARMING_DELAY_SECONDS)
        with self._warming:
            if (entry := self._entries.get(model_id)) is None:
                return
            try:
                entry.model.warm()
                entry.warm = True
                # Tokens, since a text would load a sentence encoder that a dashboard never needs.
                entry.model.infer([{"tokens": entry.model.vocabulary[:5]}])
            except Exception:
                log.exception("cannot prepare a model", extra={"model_id": model_id})
            with self._lock:
                self._used.add(model_id)
        self._trim()


class AnswerCache:
    """Bodies as they were sent, with whether each is compressed."""

    def __init__(self, max_bytes: int) -> None:
        self._entries: LRUCache[str, tuple[bytes, bool]] = LRUCache(
            max_bytes, lambda entry: len(entry[0]) + _ENTRY_BYTES
        )
        self._lock = threading.Lock()

    def get(self, key: str) -> tuple[bytes, bool] | None:
        with self._lock:
            return self._entries.get(key)

    def put(self, key: str, body: bytes, compressed: bool) -> None:
        if (len(body) + _ENTRY_BYTES) * _LARGEST_ANSWER_PART <= self._entries.maxsize:
            with self._lock:
                self._entries[key] = body, compressed

    @property
    def size(self) -> int:
        return int(self._entries.currsize)
