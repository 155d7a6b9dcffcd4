"""Claim the next job, run it, and record how it ended."""

import logging
import math
import threading
import time
from collections import deque
from collections.abc import Callable, Sequence

from app.logs import bound
from app.store import leases
from app.store.database import Database
from app.store.errors import UNAVAILABLE, LeaseLostError, will_pass
from app.store.jobs import ErrorCode
from app.store.leases import Lease
from app.store.submissions import QUEUE_OF, QUEUES
from nptot_core.errors import InputError, LimitError
from nptot_core.vectors.fetching import EncoderUnavailableError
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
    def __init__(self, db: Database, name: str, queues: Sequence[str] = QUEUES) -> None:
        self.db = db
        self.name = name
        self.shutdown = threading.Event()
        self.compiling: threading.Thread | None = None
        self._queues = deque(queues)
        self._busy = threading.Lock()
        self._lease: Lease | None = None
        self._proved_at = -math.inf

    def was_able_within(self, seconds: float) -> bool:
        """Whether it has lately claimed a job, renewed a lease, or found that no job is waiting."""
        return time.monotonic() - self._proved_at < seconds

    def _prove_able(self) -> None:
        self._proved_at = time.monotonic()

    def work(self) -> None:
        """Run jobs until none is waiting. A message from the broker and the poll both lead here."""
        with self._busy:
            while not self.shutdown.is_set() and (job_id := leases.next_job(self.db, self._queues)):
                # The queues take turns, so that an upload never waits for a long line of fits.
                self._queues.rotate()
                self.run(job_id)
            self._prove_able()

    def run(self, job_id: str) -> None:
        with bound(job_id=job_id):
            self._lease = leases.claim(self.db, job_id, self.name)
            if self._lease is None:
                return
            try:
                self._prove_able()
                self._attempt(self._lease)
            except UNAVAILABLE as error:
                logger.warning("left the job to be taken over, as the database failed: %s", first_line(error))
            finally:
                self._lease = None

    def stop(self, patience: float) -> None:
        """Let the job take a checkpoint and queue itself again; if it is too slow, queue it as it is."""
        self.shutdown.set()
        if not self._busy.acquire(timeout=patience) and (lease := self._lease):
            leases.release(self.db, lease)

    def _attempt(self, lease: Lease) -> None:
        logger.info("job started", extra={"kind": lease.kind, "attempt": lease.attempts})
        started = time.monotonic()
        with Attempt(self.db, lease, self.shutdown, self._prove_able) as attempt:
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
    if isinstance(error, EncoderUnavailableError):
        return "encoder", (
            f"{error} The service's encoder is NPTOT_ENCODER, and `nptot fetch-encoders` fetches it ahead. "
            "Resume the job once that is put right, or fit with meaning set to false."
        )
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
