"""Running kernels on several threads."""

import math
import os
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController  # type: ignore[import-untyped]

from nptot_core.settings import MAX_THREADS

Outcome = TypeVar("Outcome")

_blas_lock = threading.Lock()
_blas_limits: list[Any] = []  # one for each caller inside `one_blas_thread`


def usable_cores() -> int:
    """The cores that this process may use, under its affinity mask and its container's quota."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    with suppress(OSError, ValueError):
        quota, period = Path("/sys/fs/cgroup/cpu.max").read_text().split()
        cores = min(cores, math.ceil(int(quota) / int(period)))
    return cores


@cache
def _libraries() -> ThreadpoolController:
    return ThreadpoolController()


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Left to itself BLAS takes every core, and its idle threads spin while ours have work.

    The limit is the whole process's, so the last caller to leave lifts it.
    """
    with _blas_lock:
        _blas_limits.append(None if _blas_limits else _libraries().limit(limits=1, user_api="blas"))
    try:
        yield
    finally:
        with _blas_lock:
            if first := _blas_limits.pop():
                first.restore_original_limits()


@cache
def _pool(_process_id: int) -> ThreadPoolExecutor:
    # One for each process, because a forked child inherits a pool but not its threads.
    return ThreadPoolExecutor(MAX_THREADS, thread_name_prefix="sampler")


def in_parallel(threads: int, work: Callable[[int], object]) -> None:
    """Call `work(0)`, and `work(thread)` on each further thread that starts before that call ends.

    So the work must be shared out as threads come for it. A late thread is not waited for, and calls nest.
    """
    others = [_pool(os.getpid()).submit(work, thread) for thread in range(1, threads)]
    try:
        work(0)
    finally:
        for other in others:
            if not other.cancel():
                other.result()


def in_any_order(threads: int, n_tasks: int, work: Callable[[int], Outcome]) -> list[Outcome]:
    """`work(task)` for each task number. Each thread takes the next task, so a slow one takes fewer."""
    outcomes: dict[int, Outcome] = {}
    waiting = iter(range(n_tasks))  # taking its next item is atomic

    def take_tasks(_: int) -> None:
        for task in waiting:
            outcomes[task] = work(task)

    in_parallel(min(threads, n_tasks), take_tasks)
    return [outcomes[task] for task in range(n_tasks)]


def side_by_side(threads: int, *calls: Callable[[], Any]) -> list[Any]:
    """What each of these independent calls returns. List the longest first."""
    return in_any_order(threads, len(calls), lambda task: calls[task]())
