"""Values that are worked out on first use, and the memory that they hold."""

import sys
import threading
from collections.abc import Callable, Hashable
from dataclasses import is_dataclass
from typing import Any, Generic, TypeVar, cast

import numpy as np
from cachetools import LRUCache
from scipy import sparse

Value = TypeVar("Value")

_PASSING_BYTES = 96 << 20
# Enough for the estimators of all groups of one column, which an answer asks for together.
_PASSING_BYTES_A_DOCUMENT = 200
_SAMPLED_ITEMS = 8


class Deferred(Generic[Value]):
    """`build(*arguments)`, worked out at the first call. The arguments are then let go."""

    def __init__(self, build: Callable[..., Value], *arguments: Any) -> None:
        self._build: Callable[..., Value] | None = build
        self._held: Any = arguments
        self._lock = threading.Lock()

    @staticmethod
    def of(value: Value) -> "Deferred[Value]":
        """A value that is known already."""
        return Deferred(lambda known: known, value)

    def __call__(self) -> Value:
        with self._lock:
            if self._build is not None:
                self._held, self._build = self._build(*self._held), None
        return cast(Value, self._held)

    def __reduce__(self) -> tuple[Any, ...]:
        return Deferred.of, (self(),)


class _DeferrableField:
    def __init__(self, name: str) -> None:
        self._name = name

    def __get__(self, holder: object, owner: type) -> Any:
        if holder is None:
            return self
        value = vars(holder)[self._name]
        return value() if isinstance(value, Deferred) else value

    def __set__(self, holder: object, value: object) -> None:
        vars(holder)[self._name] = value


def deferrable(*names: str) -> Callable[[type[Value]], type[Value]]:
    """Lets these fields of a dataclass be given a `Deferred`, which is worked out when the field is read."""

    def decorate(holder: type[Value]) -> type[Value]:
        for name in names:
            setattr(holder, name, _DeferrableField(name))
        return holder

    return decorate


class Memo:
    """A thread-safe cache. Passing entries, such as one filter's curves, share a bounded space."""

    def __init__(self, n_documents: int = 0) -> None:
        space = max(_PASSING_BYTES, _PASSING_BYTES_A_DOCUMENT * n_documents)
        self._lasting: dict[Hashable, Deferred[Any]] = {}
        self._passing: LRUCache[Hashable, tuple[Any, int]] = LRUCache(space, lambda entry: entry[1])
        self._lock = threading.Lock()

    def lasting(self, key: Hashable, build: Callable[[], Value]) -> Value:
        return cast(Value, (self._lasting.get(key) or self._lasting.setdefault(key, Deferred(build)))())

    def passing(self, key: Hashable, build: Callable[[], Value], size: Callable[[Value], int]) -> Value:
        with self._lock:
            entry = self._passing.get(key)
        if entry is None:
            value = build()
            # One that is larger than the space is kept alone.
            entry = value, min(size(value), int(self._passing.maxsize))
            with self._lock:
                self._passing[key] = entry
        return cast(Value, entry[0])

    def bytes_with(self, owner: object) -> int:
        """The memory of `owner` and of everything cached, counting shared arrays once."""
        seen: set[int] = set()
        held = sum(bytes_of(part, seen) for part in (owner, *list(self._lasting.values())))
        return held + int(self._passing.currsize)


def bytes_beyond(value: Any, *shared: Any) -> int:
    """The memory that a value holds and these do not."""
    seen: set[int] = set()
    return [bytes_of(part, seen) for part in (*shared, value)][-1]


def bytes_of(value: Any, seen: set[int] | None = None) -> int:
    """An estimate of the memory that a value holds, leaving out the objects whose ids are in `seen`."""
    seen = set() if seen is None else seen
    while isinstance(value, np.ndarray) and isinstance(value.base, np.ndarray):
        value = value.base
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
