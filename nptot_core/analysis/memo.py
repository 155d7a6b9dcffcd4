"""Results that a model works out on first use."""

import sys
import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from dataclasses import is_dataclass
from typing import Any, TypeVar, cast

import numpy as np
from scipy import sparse

Value = TypeVar("Value")

_PASSING_BYTES = 96 << 20
_SAMPLED_ITEMS = 8


class Memo:
    """A thread-safe cache. Passing entries, such as one filter's curves, share a bounded space."""

    def __init__(self) -> None:
        self._lasting: dict[Hashable, Any] = {}
        self._passing: OrderedDict[Hashable, tuple[Any, int]] = OrderedDict()
        self._building: dict[Hashable, threading.Lock] = {}
        self._lock = threading.Lock()

    def __reduce__(self) -> tuple[type["Memo"], tuple[()]]:
        # Locks cannot be copied; a model sent to another process works its answers out again.
        return Memo, ()

    def lasting(self, key: Hashable, build: Callable[[], Value]) -> Value:
        if key not in self._lasting:
            with self._building.setdefault(key, threading.Lock()):
                if key not in self._lasting:
                    value = build()
                    with self._lock:
                        self._lasting[key] = value
        return cast(Value, self._lasting[key])

    def passing(self, key: Hashable, build: Callable[[], Value], size: Callable[[Value], int]) -> Value:
        with self._lock:
            if key in self._passing:
                self._passing.move_to_end(key)
                return cast(Value, self._passing[key][0])
        value = build()
        entry = value, size(value)
        with self._lock:
            self._passing[key] = entry
            while len(self._passing) > 1 and self._passing_bytes() > _PASSING_BYTES:
                self._passing.popitem(last=False)
        return value

    def bytes_with(self, owner: object) -> int:
        """The memory of `owner` and of everything cached, counting shared arrays once."""
        with self._lock:
            lasting, passing = dict(self._lasting), self._passing_bytes()
        seen: set[int] = set()
        return sum(bytes_of(part, seen) for part in (owner, *lasting.values())) + passing

    def _passing_bytes(self) -> int:
        return sum(size for _, size in self._passing.values())


def bytes_of(value: Any, seen: set[int] | None = None) -> int:
    """An estimate of the memory that a value holds, leaving out the objects whose ids are in `seen`."""
    seen = set() if seen is None else seen
    if id(value) in seen or isinstance(value, Memo):
        return 0
    seen.add(id(value))
    if isinstance(value, np.ndarray):
        return value.nbytes
    if isinstance(value, dict | list | tuple | set | frozenset):
        items = value.values() if isinstance(value, dict) else value
        sample = [item for item, _ in zip(items, range(_SAMPLED_ITEMS), strict=False)]
        inside = sum(bytes_of(item, seen) for item in sample)
        return sys.getsizeof(value) + inside * len(value) // max(len(sample), 1)
    if is_dataclass(value) or sparse.issparse(value) or type(value).__module__.startswith("nptot_core"):
        return sum(bytes_of(part, seen) for part in list(getattr(value, "__dict__", {}).values()))
    return sys.getsizeof(value)
