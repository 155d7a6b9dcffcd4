"""Fitting or updating a model: the loop that the library leaves to its caller."""

import logging
import time
from functools import partial

from app.store import blobs, leases, models, pieces, results
from app.store.errors import UNAVAILABLE
from app.store.results import FitInputs
from nptot_core import fitting
from nptot_core.corpus import Corpus
from nptot_core.errors import InputError
from nptot_core.model import Model
from nptot_core.settings import FitSettings, validated
from nptot_core.threads import usable_cores
from worker.attempt import Attempt, InterruptedJobError, first_line
from worker.corpora import read_pinned_corpus
from worker.memory import memory_in_use, require_memory
from worker.pace import CheckpointSchedule, Speedometer
from worker.vectors import complete_encoding, neighbour_search_bytes, require_room_for_encoder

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
    reporter = fitting.Reporter(lambda now: attempt.report(now.stage, fraction=now.fraction))
    job = _prepare(attempt, inputs, reporter)
    require_memory(db.settings, memory_in_use() + fitting.estimate_memory(job))
    attempt.report("preparing")
    state = attempt.persist(lambda: _resume(attempt, job, inputs.checkpoint_blob)) or fitting.start(job)
    _sample(attempt, job, state, reporter)
    return fitting.finish(job, state)


def _prepare(attempt: Attempt, inputs: FitInputs, reporter: fitting.Reporter) -> fitting.Job:
    service = attempt.db.settings
    settings = validated(FitSettings, attempt.lease.options)
    if most := service.worker_threads:
        settings = settings.model_copy(update={"threads": min(most, settings.threads or most)})
    corpus, previous = attempt.persist(lambda: _read(attempt, inputs))
    encoding = fitting.plan_vectors(
        corpus,
        settings,
        previous,
        inputs.is_update,
        encoder=service.encoder,
        texts_elsewhere=True,
        on_fetch=partial(reporter.report, "fetching"),
        on_found=partial(require_room_for_encoder, service),
    )
    threads = settings.threads or usable_cores()
    require_memory(service, memory_in_use() + neighbour_search_bytes(encoding, threads))

    def report() -> None:
        attempt.report("encoding", n_to_encode=encoding.n_missing)
        reporter.report("encoding", encoding.fraction)

    complete_encoding(attempt, encoding, inputs.corpus_version, threads, report)
    attempt.report("preparing", n_to_encode=None)
    return fitting.prepare(corpus, settings, previous, inputs.is_update, encoding)


def _read(attempt: Attempt, inputs: FitInputs) -> tuple[Corpus, Model | None]:
    db, lease = attempt.db, attempt.lease
    # The estimate needs the corpus and a copy of its tokens in memory, so first make sure that they fit.
    require_memory(db.settings, 2 * pieces.pinned_size(db, lease))
    corpus = read_pinned_corpus(db, lease)
    if inputs.previous_blob is None:
        return corpus, None
    stored = models.read_model(db, inputs.previous_blob)
    previous = Model(stored.result, stored.edits.with_labels(inputs.previous_labels))
    return corpus, previous.reserving_ids(inputs.next_topic_id)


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


def _sample(attempt: Attempt, job: fitting.Job, state: fitting.State, reporter: fitting.Reporter) -> None:
    schedule = CheckpointSchedule(attempt.db.settings.checkpoint_seconds)
    speedometer = Speedometer(job.problem.n_tokens)
    try:
        while not state.finished:
            fitting.step(job, state)
            fraction = fitting.progress(job, state)
            pace = speedometer.read(time.monotonic(), state.sweep, fraction)
            attempt.report("sampling", sweep=state.sweep, n_topics=state.n_topics, **pace)
            reporter.report("sampling", fraction)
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
