"""When to take a checkpoint, and how fast a fit is going."""

import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager

CHECKPOINT_SHARE = 0.03
_WINDOW_SECONDS = 10.0


class CheckpointSchedule:
    """Every so many seconds, or more rarely where that would take over CHECKPOINT_SHARE of the time."""

    def __init__(self, seconds: float, clock: Callable[[], float] = time.monotonic) -> None:
        self._seconds = seconds
        self._clock = clock
        self._due = clock() + seconds

    def is_due(self) -> bool:
        return self._clock() >= self._due

    @contextmanager
    def timing(self) -> Iterator[None]:
        started = self._clock()
        yield
        ended = self._clock()
        self._due = ended + max(self._seconds, (ended - started) / CHECKPOINT_SHARE)


class Speedometer:
    """Rates over the last few seconds, so that compiling and a resume do not distort them."""

    def __init__(self, n_tokens: int) -> None:
        self._n_tokens = n_tokens
        self._readings: deque[tuple[float, int, float]] = deque()

    def read(self, now: float, sweep: int, fraction: float) -> dict[str, float | None]:
        self._readings.append((now, sweep, fraction))
        while len(self._readings) > 2 and now - self._readings[1][0] > _WINDOW_SECONDS:
            self._readings.popleft()
        then, sweep_then, fraction_then = self._readings[0]
        elapsed, advance = now - then, fraction - fraction_then
        return {
            "tokens_per_second": round(self._n_tokens * (sweep - sweep_then) / elapsed) if elapsed else None,
            "eta_seconds": round((1 - fraction) * elapsed / advance, 1) if advance > 0 else None,
        }
