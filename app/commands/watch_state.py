"""What `nptot watch` remembers between runs, in one small file for each service and name."""

import fcntl
import hashlib
import os
import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from pydantic import AwareDatetime, BaseModel, ValidationError

from nptot_core.errors import InputError

_ENDING_SIGNALS = {signal.SIGINT, signal.SIGTERM, signal.SIGHUP}


class Reported(BaseModel):
    """The newest model whose changes have been printed. Its time still places it once it is deleted."""

    id: str
    created_at: AwareDatetime


class Memory(BaseModel):
    reported: Reported | None = None
    corpus_id: str | None = None
    appended: list[str] = []
    """Digests of the last run's files that this corpus holds, which need not be sent again."""


class StateFile:
    def __init__(self, path: Path) -> None:
        self._path = path
        try:
            self.memory = Memory.model_validate_json(path.read_bytes()) if path.exists() else Memory()
        except ValidationError:
            raise InputError(
                f"'{path}' is damaged: delete it, and the watch goes on from the newest model"
            ) from None

    def save(self, memory: Memory, together_with: Callable[[], None] = lambda: None) -> None:
        """Take effect if and only if `together_with` has run.

        All that can fail or take time comes before it, so only SIGKILL or a power cut can part the two.
        """
        draft = self._path.with_suffix(".draft")
        with draft.open("w", encoding="utf-8") as file:
            file.write(memory.model_dump_json())
            file.flush()
            os.fsync(file.fileno())
        with _signals_deferred():
            together_with()
            draft.replace(self._path)
            self.memory = memory


@contextmanager
def locked_state(folder: Path | None, url: str, name: str) -> Iterator[StateFile]:
    """Waits for any other run of the same watch. The system frees the lock however that run ends."""
    folder = folder or Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state", "nptot")
    folder.mkdir(parents=True, exist_ok=True)
    key = hashlib.sha256(ascii((url, name)).encode()).hexdigest()[:16]
    with (folder / f"watch-{key}.lock").open("a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield StateFile(folder / f"watch-{key}.json")


@contextmanager
def _signals_deferred() -> Iterator[None]:
    received: list[int] = []
    handlers = {
        number: signal.signal(number, lambda caught, _: received.append(caught)) for number in _ENDING_SIGNALS
    }
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        if received:
            signal.raise_signal(received[0])
