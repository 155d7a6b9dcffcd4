"""Fitting or updating a model: the loop that the library leaves to its caller."""

import logging
import time
from functools import partial

from app.store import blobs, leases, models, pieces, results
from app.store.errors import UNAVAILABLE
from app.store.results import FitInputs
from nptot_core import fitting
from nptot_core.errors import InputError
from nptot_core.model import Model
from nptot_core.settings import FitSettings, validated
from worker.attempt import Attempt, InterruptedJobError, first_line
from worker.corpora import read_pinned_corpus
from worker.memory import memory_in_use, require_memory
from worker.pace import CheckpointSchedule, Speedometer

logger = logging.getLogger("nptot.worker")


def run_fit(attempt: Attempt) -> None:
    db, lease = attempt.db, attempt.lease
    model = _fit(attempt)
    description = results.describe_model(model)
    finish = partial(results.finish_fit, db, lease, description=description, progress=attempt.progress)
    attempt.persist(lambda: attempt.store(model.save, finish))


def _fit(attempt: Attempt) -> Model:
    db = attempt.db
    attempt.report("preparing")
    inputs = attempt.persist(lambda: results.begin_fit(db, attempt.lease))
    job = attempt.persist(lambda: _prepare(attempt, inputs))
    require_memory(db.settings, memory_in_use() + fitting.estimate_memory(job))
    attempt.report("preparing")
    state = attempt.persist(lambda: _resume(attempt, job, inputs.checkpoint_blob)) or fitting.start(job)
    _sample(attempt, job, state)
    return fitting.finish(job, state)


def _prepare(attempt: Attempt, inputs: FitInputs) -> fitting.Job:
    db, lease = attempt.db, attempt.lease
    settings = validated(FitSettings, lease.options)
    if most := db.settings.worker_threads:
        settings = settings.model_copy(update={"threads": min(most, settings.threads or most)})
    # The estimate needs the corpus and a copy of its tokens in memory, so first make sure that they fit.
    require_memory(db.settings, 2 * pieces.pinned_size(db, lease))
    corpus = read_pinned_corpus(db, lease)
    previous = None
    if inputs.previous_blob is not None:
        previous = models.read_model(db, inputs.previous_blob).with_labels(inputs.previous_labels)
        previous = previous.reserving_ids(inputs.next_topic_id)
    return fitting.prepare(corpus, settings, previous=previous, update=inputs.is_update)


def _resume(attempt: Attempt, job: fitting.Job, checkpoint: str | None) -> fitting.State | None:
    if checkpoint is None:
        return None
    try:
        with blobs.open_blob(attempt.db, checkpoint) as file:
            state = fitting.load_state(job, file)
    except InputError as error:
        logger.warning("starting again, as the checkpoint cannot be used: %s", error)
        return None
    logger.info("resumed from a checkpoint", extra={"sweep": state.sweep})
    return state


def _sample(attempt: Attempt, job: fitting.Job, state: fitting.State) -> None:
    schedule = CheckpointSchedule(attempt.db.settings.checkpoint_seconds)
    speedometer = Speedometer(job.problem.n_tokens)
    try:
        while not state.finished:
            fitting.step(job, state)
            fraction = fitting.progress(job, state)
            pace = speedometer.read(time.monotonic(), state.sweep, fraction)
            attempt.report("sampling", fraction=fraction, sweep=state.sweep, n_topics=state.n_topics, **pace)
            if schedule.is_due() and not state.finished:
                with schedule.timing():
                    _checkpoint(attempt, state)
        attempt.report("saving", sweep=state.sweep, n_topics=state.n_topics, tokens_per_second=None)
    except InterruptedJobError:
        _checkpoint(attempt, state)
        raise


def _checkpoint(attempt: Attempt, state: fitting.State) -> None:
    point = partial(leases.save_checkpoint, attempt.db, attempt.lease, sweep=state.sweep)
    try:
        attempt.store(partial(fitting.save_state, state), point)
    except UNAVAILABLE as error:
        logger.warning("going on without a checkpoint: %s", first_line(error))
