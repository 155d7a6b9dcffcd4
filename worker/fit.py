"""Fitting or updating a model, or running one further chain of such a fit."""

from functools import partial
from typing import Any

from app.store import chains, models, pieces, results
from app.store.results import FitInputs
from nptot_core import fitting
from nptot_core.corpus import Corpus
from nptot_core.model import Model
from nptot_core.settings import FitSettings, validated
from nptot_core.threads import usable_cores
from worker.attempt import Attempt
from worker.chains import FurtherChains, run_chain
from worker.corpora import read_pinned_corpus
from worker.memory import memory_in_use, require_memory
from worker.sampling import Meter, reporter_of, sample
from worker.vectors import complete_encoding, neighbour_search_bytes, require_room_for_encoder


def run_fit(attempt: Attempt) -> None:
    db, lease = attempt.db, attempt.lease
    attempt.report("preparing")
    if lease.kind == "chain":
        _run_chain(attempt)
        return
    model = _fit(attempt)
    description = results.describe_model(model)
    finish = partial(results.finish_fit, db, lease, description=description, progress=attempt.progress)
    attempt.persist(lambda: attempt.store(model.save, finish))


def _fit(attempt: Attempt) -> Model:
    inputs = attempt.persist(lambda: results.begin_fit(attempt.db, attempt.lease))
    reporter = reporter_of(attempt)
    job = _prepare(attempt, attempt.lease.options, inputs, reporter)
    meter = Meter(attempt, job, reporter)
    if job.n_chains == 1:
        return fitting.finish(job, sample(attempt, job, inputs.checkpoint_blob, meter.report))
    further = FurtherChains(attempt, job, meter)
    further.offer()
    first = fitting.finish(job, sample(attempt, job, inputs.checkpoint_blob, further.on_first_step))
    model = fitting.join(first, further.gather())
    sweeps = {"sweep": model.sweeps, "n_topics": model.n_topics, "tokens_per_second": None}
    attempt.report("saving", n_chains_done=job.n_chains, **sweeps)
    return model


def _run_chain(attempt: Attempt) -> None:
    inputs = attempt.persist(lambda: chains.begin_chain(attempt.db, attempt.lease))
    reporter = reporter_of(attempt)
    options = attempt.lease.options
    job = fitting.of_chain(_prepare(attempt, options["settings"], inputs, reporter), options["chain"])
    run_chain(attempt, job, inputs.checkpoint_blob, Meter(attempt, job, reporter).report)


def _prepare(
    attempt: Attempt, options: dict[str, Any], inputs: FitInputs, reporter: fitting.Reporter
) -> fitting.Job:
    service = attempt.db.settings
    settings = validated(FitSettings, options)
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
    job = fitting.prepare(corpus, settings, previous, inputs.is_update, encoding)
    require_memory(service, memory_in_use() + fitting.estimate_memory(job))
    attempt.report("preparing")
    return job


def _read(attempt: Attempt, inputs: FitInputs) -> tuple[Corpus, Model | None]:
    db, lease = attempt.db, attempt.lease
    # The estimate needs the corpus and a copy of its tokens in memory, so first make sure that they fit.
    require_memory(db.settings, 2 * pieces.pinned_size(db, lease))
    corpus = read_pinned_corpus(db, lease)
    if inputs.previous_blob is None:
        return corpus, None
    stored = models.read_model(db, inputs.previous_blob)
    previous = Model(stored.result, stored.edits.with_labels(inputs.previous_labels))
    return corpus, previous.reserving_ids(*inputs.next_ids)
