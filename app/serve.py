"""`nptot serve`: the API in this process, and a supervised worker process for each queue."""

import fcntl
import logging
import os
import secrets
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress

from app.settings import Settings
from app.store import leases
from app.store.database import Database, make_data_dir
from app.store.errors import UNAVAILABLE, StartupError
from app.store.migrate import migrate
from app.store.submissions import QUEUES

logger = logging.getLogger("nptot.serve")

_STOP_SECONDS = 25.0
_LONGEST_PAUSE = 30.0
_HEALTHY_SECONDS = 10.0


def serve(settings: Settings, host: str, port: int, on_ready: Callable[[str], None] | None = None) -> None:
    """Run until SIGTERM or SIGINT. `on_ready` is given the address once requests are answered."""
    with ExitStack() as stack:
        stack.enter_context(_sole_use(settings))
        migrate(settings)
        db = stack.enter_context(closing(Database(settings)))
        if settings.broker_url is None:
            # No other worker can be alive, so nothing has to wait for a lease to run out.
            leases.reclaim_from(db, None)
        for number in (signal.SIGTERM, signal.SIGINT):
            stack.callback(signal.signal, number, signal.signal(number, _leave))
        children = [_Child(db, queue) for queue in QUEUES]
        stack.callback(_stop, children)
        for child in children:
            child.start()

        # Imported only now, so that the workers start up meanwhile.
        from app.api import run

        run(settings, host, port, on_ready)


def _leave(*_: object) -> None:
    """Uvicorn raises the signal again once it has stopped, and the workers have still to be stopped."""
    raise SystemExit(0)


@contextmanager
def _sole_use(settings: Settings) -> Iterator[None]:
    make_data_dir(settings)
    with (settings.data_dir / "serve.lock").open("a+") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            lock.seek(0)
            raise StartupError(
                f"another `nptot serve` (process {lock.read().strip() or 'unknown'}) is already using "
                f"{settings.data_dir}: stop it, or choose another folder with --data-dir"
            ) from None
        lock.truncate(0)
        with suppress(OSError):  # the service has to start on a full disk, so that users can delete
            os.write(lock.fileno(), str(os.getpid()).encode())
        yield


class _Child(threading.Thread):
    """Keeps one worker process alive."""

    def __init__(self, db: Database, queue: str) -> None:
        super().__init__(name=f"{queue}-supervisor", daemon=True)
        self._db = db
        self._queue = queue
        self._stopping = threading.Event()
        self._spawning = threading.Lock()
        self._process: subprocess.Popen[bytes] | None = None

    def run(self) -> None:
        pause = 0.0
        while not self._stopping.wait(pause):
            started = time.monotonic()
            name = f"serve-{self._queue}-{secrets.token_hex(4)}"
            with self._spawning:
                if self._stopping.is_set():
                    return
                process = self._process = self._spawn(name)
            code = process.wait()
            if process.stdin:
                process.stdin.close()
            if self._stopping.is_set():
                return
            cause = f"it was killed by signal {-code}" if code < 0 else f"it exited with status {code}"
            logger.warning("starting the %s worker again: %s", self._queue, cause)
            had_job = False
            with suppress(*UNAVAILABLE):
                had_job = bool(leases.reclaim_from(self._db, name, cause))
            could_start = had_job or time.monotonic() - started > _HEALTHY_SECONDS
            pause = 0.0 if could_start else min(2 * pause + 0.25, _LONGEST_PAUSE)

    def _spawn(self, name: str) -> subprocess.Popen[bytes]:
        return subprocess.Popen(
            # Without -P, an `app` folder in the working directory would hide the installed one.
            [sys.executable, "-P", "-m", "worker", self._queue, name],
            env=os.environ | self._db.settings.as_environment(),
            stdin=subprocess.PIPE,
        )

    def send(self, number: signal.Signals) -> None:
        with self._spawning:
            self._stopping.set()
            if self._process is not None:
                self._process.send_signal(number)


def _stop(children: list[_Child]) -> None:
    deadline = time.monotonic() + _STOP_SECONDS
    try:
        for child in children:
            child.send(signal.SIGTERM)
        for child in children:
            if child.is_alive():
                child.join(max(0.0, deadline - time.monotonic()))
    finally:
        for child in children:
            child.send(signal.SIGKILL)
