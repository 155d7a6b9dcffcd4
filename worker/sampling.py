"""Running one chain: the loop that the library leaves to its caller, with progress and checkpoints."""

import logging
import time
from collections.abc import Callable
from functools import partial

from app.store import blobs, leases
from app.store.errors import UNAVAILABLE
from nptot_core import fitting
from nptot_core.errors import InputError
from worker.attempt import Attempt, InterruptedJobError, first_line
from worker.pace import CheckpointSchedule, Speedometer

logger = logging.getLogger("nptot.worker")

# Called with the state after each step, and the fraction of its chain that is done.
OnStep = Callable[[fitting.State, float], None]


def reporter_of(attempt: Attempt) -> fitting.Reporter:
    return fitting.Reporter(lambda now: attempt.report(now.stage, fraction=now.fraction))


class Meter:
    """Tells a job's clients how far its sampling has come, and how fast it goes."""

    def __init__(self, attempt: Attempt, job: fitting.Job, reporter: fitting.Reporter) -> None:
        self._attempt, self._reporter = attempt, reporter
        self._speedometer = Speedometer(job.problem.n_tokens)

    def report(self, state: fitting.State, fraction: float) -> None:
        self._attempt.report("sampling", sweep=state.sweep, n_topics=state.n_topics)
        self.report_pace(state.sweep, fraction)

    def report_pace(self, sweep: int, fraction: float) -> None:
        self._attempt.report("sampling", **self._speedometer.read(time.monotonic(), sweep, fraction))
        self._reporter.report("sampling", fraction)


def resume(attempt: Attempt, job: fitting.Job, checkpoint: str | None) -> fitting.State | None:
    if checkpoint is None:
        return None

    def load() -> fitting.State:
        with blobs.open_blob(attempt.db, checkpoint) as file:
            return fitting.load_state(job, file)

    try:
        return attempt.persist(load)
    except InputError as error:
        logger.warning("starting again, as the checkpoint cannot be used: %s", error)
        return None


def sample(attempt: Attempt, job: fitting.Job, checkpoint: str | None, on_step: OnStep) -> fitting.State:
    """To the chain's end. Where the fit has several, that is a checkpoint too."""
    if state := resume(attempt, job, checkpoint):
        logger.info("resumed from a checkpoint", extra={"sweep": state.sweep})
    state = state or fitting.start(job)
    schedule = CheckpointSchedule(attempt.db.settings.checkpoint_seconds)
    try:
        while not state.finished:
            fitting.step(job, state)
            on_step(state, fitting.progress(job, state))
            if job.n_chains > 1 if state.finished else schedule.is_due():
                with schedule.timing():
                    _checkpoint(attempt, state)
        stage = "saving" if job.n_chains == 1 else "sampling"
        attempt.report(stage, sweep=state.sweep, n_topics=state.n_topics, tokens_per_second=None)
    except InterruptedJobError:
        _checkpoint(attempt, state)
        raise
    return state


def _checkpoint(attempt: Attempt, state: fitting.State) -> None:
    point = partial(leases.save_checkpoint, attempt.db, attempt.lease, sweep=state.sweep)
    try:
        attempt.store(partial(fitting.save_state, state), point)
    except UNAVAILABLE as error:
        logger.warning("going on without a checkpoint: %s", first_line(error))
