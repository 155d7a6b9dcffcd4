"""A fit's further chains: offered to other workers, run here if none takes them, and gathered."""

import logging
import math
import time
from contextlib import closing, suppress
from functools import partial

from app.logs import bound
from app.queue import JobQueue
from app.store import chains, leases
from app.store.chains import ChainJob
from app.store.errors import UNAVAILABLE, LeaseLostError
from app.store.submissions import Submission
from nptot_core import fitting
from worker.attempt import HEARTBEAT_SECONDS, Attempt, InterruptedJobError
from worker.sampling import Meter, OnStep, reporter_of, resume, sample

logger = logging.getLogger("nptot.worker")


def run_chain(attempt: Attempt, job: fitting.Job, checkpoint: str | None, on_step: OnStep) -> fitting.State:
    """Under the lease of the chain's own job, which it ends."""
    state = sample(attempt, job, checkpoint, on_step)
    attempt.persist(lambda: chains.end_chain(attempt.db, attempt.lease, attempt.progress))
    return state


class FurtherChains:
    """Under the lease of the fit's job, whose progress is the mean of all its chains'."""

    def __init__(self, attempt: Attempt, job: fitting.Job, meter: Meter) -> None:
        self._attempt, self._job, self._meter = attempt, job, meter
        self._first_sweep, self._first_fraction = 0, 0.0
        self._listed: list[ChainJob] = []
        self._listed_at = -math.inf

    def offer(self) -> None:
        attempt, job = self._attempt, self._job
        # Settled here, so that no other worker's lack of an encoder puts a chain on words alone.
        settings = attempt.lease.options | {"meaning": job.smoothed is not None}
        job_ids = attempt.persist(
            lambda: chains.queue_chains(attempt.db, attempt.lease, job.n_chains, settings)
        )
        with closing(JobQueue(attempt.db.settings)) as queue:
            queue.publish(Submission(attempt.lease.job_id, job_ids))

    def on_first_step(self, state: fitting.State, fraction: float) -> None:
        self._first_sweep, self._first_fraction = state.sweep, fraction
        self._report(state)

    def gather(self) -> list[fitting.Chain]:
        """All of them, in order, once the first has ended."""
        self._first_fraction, finished = 1.0, dict[int, fitting.Chain]()
        while len(finished) < self._job.n_chains - 1:
            self._attempt.persist(self._list)
            self._report()
            free = [each for each in self._listed if each.number not in finished and each.status != "running"]
            if not free:
                time.sleep(HEARTBEAT_SECONDS)
                continue
            # Finishing comes before sampling, which leaves other workers longer to take what is queued.
            chain = min(free, key=lambda each: each.status != "succeeded")
            job = fitting.of_chain(self._job, chain.number)
            if state := self._final_state(chain, job) or self._run_here(chain, job):
                finished[chain.number] = fitting.finish_chain(job, state)
                del state
        return [finished[number] for number in sorted(finished)]

    def _final_state(self, chain: ChainJob, job: fitting.Job) -> fitting.State | None:
        state = resume(self._attempt, job, chain.checkpoint_blob) if chain.status == "succeeded" else None
        return state if state and state.finished else None

    def _run_here(self, chain: ChainJob, job: fitting.Job) -> fitting.State | None:
        """None if another worker was quicker, or the chain was told to stop."""
        fit = self._attempt
        lease = fit.persist(partial(chains.claim_for_fit, fit.db, fit.lease, chain))
        if lease is None:
            return None
        with bound(job_id=lease.job_id), fit.beside(lease) as attempt:
            logger.info("job started", extra={"kind": lease.kind, "attempt": lease.attempts})
            meter = Meter(attempt, job, reporter_of(attempt))

            def on_step(state: fitting.State, fraction: float) -> None:
                meter.report(state, fraction)
                self._report(state)

            try:
                inputs = attempt.persist(lambda: chains.begin_chain(attempt.db, attempt.lease))
                return run_chain(attempt, job, inputs.checkpoint_blob, on_step)
            except (InterruptedJobError, LeaseLostError):
                leases.release(attempt.db, lease)
                return None

    def _list(self) -> None:
        self._listed_at = time.monotonic()
        self._listed = chains.list_chains(self._attempt.db, self._attempt.lease)

    def _report(self, state: fitting.State | None = None) -> None:
        """`state` is of the chain that this worker is sampling."""
        if time.monotonic() - self._listed_at > HEARTBEAT_SECONDS:
            with suppress(*UNAVAILABLE):
                self._list()
        fractions = [self._first_fraction, *(each.fraction for each in self._listed)]
        here = {"sweep": state.sweep, "n_topics": state.n_topics} if state else {}
        self._attempt.report("sampling", n_chains_done=fractions.count(1.0), **here)
        # Each further chain's job reports its own tokens a second.
        self._meter.report_pace(self._first_sweep, sum(fractions) / self._job.n_chains)
