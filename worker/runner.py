"""The one Celery task: claim the job that a message names, run it, and record how it ended."""

import logging
import threading
import time
from collections.abc import Callable

from app.logs import bound
from app.queue import JobQueue
from app.store import leases
from app.store.database import Database
from app.store.errors import UNAVAILABLE, LeaseLostError, will_pass
from app.store.jobs import ErrorCode
from app.store.leases import Lease
from app.store.submissions import QUEUE_OF
from nptot_core.errors import InputError, LimitError
from worker.attempt import Attempt, InterruptedJobError, first_line
from worker.memory import TooLargeError

logger = logging.getLogger("nptot.worker")


def task_of(queue: str) -> Callable[[Attempt], None]:
    """Imported on demand, so that a worker that only reads uploads never loads the sampler."""
    if queue == "ingest":
        from worker.ingest import run_ingest

        return run_ingest
    from worker.fit import run_fit

    return run_fit


class Runner:
    def __init__(self, db: Database, queue: JobQueue, name: str) -> None:
        self.db = db
        self.queue = queue
        self.name = name
        self.shutdown = threading.Event()
        self.compiling: threading.Thread | None = None
        self._busy = threading.Lock()
        self._lease: Lease | None = None

    @property
    def is_idle(self) -> bool:
        return not self._busy.locked()

    def run(self, job_id: str) -> None:
        with self._busy, bound(job_id=job_id):
            try:
                self._lease = None if self.shutdown.is_set() else leases.claim(self.db, job_id, self.name)
                if self._lease is not None:
                    self._attempt(self._lease)
                    if following := leases.next_in_lane(self.db, self._lease.lane):
                        self.queue.ring(QUEUE_OF[self._lease.kind], [following])
            except UNAVAILABLE as error:
                logger.warning("left the job to be taken over, as the database failed: %s", first_line(error))
            finally:
                self._lease = None

    def publish_overdue(self, queues: list[str]) -> None:
        for queue, job_id in leases.take_overdue(self.db, queues):
            if not self.queue.ring(queue, [job_id]):
                return

    def stop(self, patience: float) -> None:
        """Let the job take a checkpoint and queue itself again; if it is too slow, queue it as it is."""
        self.shutdown.set()
        if not self._busy.acquire(timeout=patience) and (lease := self._lease):
            leases.release(self.db, lease)

    def _attempt(self, lease: Lease) -> None:
        logger.info("job started", extra={"kind": lease.kind, "attempt": lease.attempts})
        started = time.monotonic()
        with Attempt(self.db, lease, self.shutdown) as attempt:
            try:
                if QUEUE_OF[lease.kind] == "fit":
                    self._await_kernels(attempt)
                task_of(QUEUE_OF[lease.kind])(attempt)
                logger.info("job succeeded", extra={"seconds": round(time.monotonic() - started, 3)})
            except (InterruptedJobError, LeaseLostError):
                logger.info("job stopped")
                leases.release(self.db, lease)
            except Exception as error:
                if will_pass(error):
                    raise
                code, reason = _explain(error, lease)
                logger.warning("job failed: %s", reason, exc_info=code == "internal")
                attempt.persist(lambda: leases.fail(self.db, lease, code, reason))

    def _await_kernels(self, attempt: Attempt) -> None:
        """Waiting here, and not on Numba's lock, lets the job say why it waits and be stopped meanwhile."""
        while self.compiling is not None and self.compiling.is_alive():
            attempt.report("compiling")
            self.compiling.join(0.1)


def _explain(error: Exception, lease: Lease) -> tuple[ErrorCode, str]:
    if isinstance(error, InputError):
        return "limit" if isinstance(error, LimitError) else "input", str(error)
    if isinstance(error, TooLargeError):
        return "memory", str(error)
    if isinstance(error, MemoryError):
        return "memory", "the worker ran out of memory: give it more, or make the job smaller"
    if isinstance(error, (*UNAVAILABLE, OSError)):
        cause = getattr(error, "strerror", None) or first_line(error)
        return (
            "internal",
            f"the worker could not read or store data ({cause}): put that right, then resume the job",
        )
    return "internal", (
        f"the worker met an unexpected {type(error).__name__}: its log has the details under {lease.job_id}"
    )
