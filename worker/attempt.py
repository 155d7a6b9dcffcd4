"""One worker's hold on one job: the heartbeat, its progress, and the signal to stop."""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any, BinaryIO, Self, TypeVar, cast

from app.store import leases
from app.store.blobs import BlobWriter
from app.store.database import Database
from app.store.errors import UNAVAILABLE, will_pass
from app.store.leases import Lease

Result = TypeVar("Result")
logger = logging.getLogger("nptot.worker")

# Also the longest that a cancel goes unnoticed, and the age of the progress that clients see.
HEARTBEAT_SECONDS = 0.3
_PATIENCE_SECONDS = 300.0


class InterruptedJobError(Exception):
    """The job has stopped because it was told to."""


class Attempt:
    def __init__(
        self, db: Database, lease: Lease, shutdown: threading.Event, on_renewal: Callable[[], None]
    ) -> None:
        self.db = db
        self.lease = lease
        self.progress: dict[str, Any] = {}
        self._shutdown = shutdown
        self._on_renewal = on_renewal
        self._lost = False
        self._ended = threading.Event()
        self._heartbeat = threading.Thread(target=self._beat, name="heartbeat", daemon=True)

    def __enter__(self) -> Self:
        self._heartbeat.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._ended.set()
        self._heartbeat.join()

    def beside(self, lease: Lease) -> Self:
        """The same worker's hold on a second job."""
        return type(self)(self.db, lease, self._shutdown, self._on_renewal)

    @property
    def should_stop(self) -> bool:
        return self._lost or self._shutdown.is_set()

    def report(self, stage: str, **progress: Any) -> None:
        """Set the progress that the next heartbeat stores, and stop here if the job should."""
        self.progress = {**self.progress, "stage": stage, **progress}
        if self.should_stop:
            raise InterruptedJobError

    def store(self, save: Callable[[BinaryIO], object], point: Callable[[str], None]) -> None:
        """Write a blob with `save`, then have `point` make it visible."""
        writer = BlobWriter(self.db)
        try:
            save(cast(BinaryIO, writer))
            point(writer.finish())
        except Exception:
            with suppress(*UNAVAILABLE):
                writer.discard()
            raise

    def persist(self, action: Callable[[], Result]) -> Result:
        """Outlast a restart of the database, rather than lose the work done so far."""
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while True:
            try:
                return action()
            except UNAVAILABLE as error:
                if not will_pass(error) or time.monotonic() > deadline or self._shutdown.is_set():
                    raise
                logger.warning("waiting for the database: %s", first_line(error))
                self._shutdown.wait(1.0)

    def _beat(self) -> None:
        interval = min(HEARTBEAT_SECONDS, self.db.settings.lease_seconds / 4)
        failing = False
        while not self._lost and not self._ended.wait(interval):
            try:
                self._lost = not leases.renew(self.db, self.lease, self.progress)
                self._on_renewal()
                failing = False
            except Exception as error:
                if not failing:
                    logger.warning("cannot renew the lease of %s: %s", self.lease.job_id, first_line(error))
                failing = True


def first_line(error: BaseException) -> str:
    return str(error).strip().partition("\n")[0]
