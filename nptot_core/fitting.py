"""Fitting a model: in one call, or step by step for a caller that reports progress and takes checkpoints.

job = prepare(corpus, settings)
state = start(job)
while not state.finished:
    step(job, state)
model = finish(job, state)
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import IO, Any

import numpy as np

from nptot_core import assembly
from nptot_core.corpus import Corpus, TrainingSet, select
from nptot_core.errors import InputError
from nptot_core.model import Model
from nptot_core.sampler.chain import advance
from nptot_core.sampler.checkpoint import read_state, save_state
from nptot_core.sampler.problem import Problem, pose
from nptot_core.sampler.starts import Parent, start_afresh, start_from, starting_topics
from nptot_core.sampler.state import State
from nptot_core.sampler.summary import summarise
from nptot_core.sampler.warming import compile_chain
from nptot_core.settings import MAX_TOPICS, FitSettings, validated

__all__ = [
    "Job", "Progress", "State", "estimate_memory", "finish", "fit", "load_state", "prepare", "progress",
    "save_state", "start", "step", "update", "warm_up",
]  # fmt: skip


@dataclass(frozen=True)
class Job:
    """A corpus made ready for one fit. The same corpus and settings always give the same job."""

    training: TrainingSet
    problem: Problem
    previous: Model | None
    is_update: bool


@dataclass(frozen=True)
class Progress:
    fraction: float
    sweep: int
    n_topics: int


def prepare(
    corpus: Corpus, settings: FitSettings, previous: Model | None = None, update: bool = False
) -> Job:
    """`previous` passes its topics' ids and labels on. With `update`, the chain also starts from it."""
    if update and (
        previous is None or list(corpus.ids[: previous.n_documents]) != list(previous.result.documents.ids)
    ):
        raise InputError(
            "an update needs the model's own corpus, with documents appended: fit this corpus afresh"
        )
    training = select(corpus, settings, previous.result.encoder if previous is not None and update else None)
    problem = pose(
        training.words,
        training.offsets,
        len(training.vocabulary),
        training.times.start,
        training.times.end,
        training.counted & ~training.held_out,
        settings,
    )
    return Job(training, problem, previous, update)


def estimate_memory(job: Job) -> int:
    """The most bytes that the fit needs beyond the job itself, with a generous guess at npTOT's topics."""
    problem = job.problem
    topics = starting_topics(problem)
    if problem.finds_topics:
        topics = min(topics * (4 if problem.settings.detail == "fine" else 2), MAX_TOPICS)
    return 10 * problem.n_tokens + 100 * problem.n_documents + 12 * (problem.n_words + 2048) * (topics + 16)


def start(job: Job) -> State:
    compile_chain()
    if job.previous is None or not job.is_update:
        return start_afresh(job.problem)
    model = job.previous
    return start_from(
        job.problem,
        Parent(model.topic_word, model.topic_sizes, model.result.documents.counts, model.hyperparameters),
    )


def step(job: Job, state: State) -> None:
    """Advance `state` in place by a few sweeps."""
    advance(job.problem, state)


def progress(job: Job, state: State) -> float:
    """The estimated fraction done; it never falls."""
    return state.schedule.fraction_done(state.sweep)


def load_state(job: Job, file: IO[bytes]) -> State:
    """The inverse of `save_state`."""
    return read_state(job.problem, file)


def finish(job: Job, state: State) -> Model:
    """The model of a finished state; of an unfinished one, the model so far."""
    problem, previous = job.problem, job.previous
    identity, edits = (previous.result.identity, previous.edits) if previous else (None, None)
    posterior = summarise(problem, state)
    return Model(
        assembly.assemble(job.training, posterior, problem.settings, identity, problem.threads), edits
    )


def fit(
    corpus: Corpus,
    *,
    on_progress: Callable[[Progress], None] | None = None,
    previous: Model | None = None,
    **settings: Any,
) -> Model:
    """Fit a model with these `FitSettings`. Topics that match those of `previous` keep ids and labels."""
    return _run(corpus, prepare(corpus, validated(FitSettings, settings), previous), on_progress)


def update(model: Model, corpus: Corpus, *, on_progress: Callable[[Progress], None] | None = None) -> Model:
    """A model that also takes in the documents appended to the corpus, starting from `model`."""
    job = prepare(corpus, model.settings.model_copy(update={"sweeps": None}), model, update=True)
    # Under pool_by, an append can lengthen documents without adding any.
    unchanged = np.array_equal(np.diff(job.training.offsets), model.result.documents.lengths)
    return model if unchanged else _run(corpus, job, on_progress)


def _run(corpus: Corpus, job: Job, on_progress: Callable[[Progress], None] | None) -> Model:
    state = start(job)
    while not state.finished:
        step(job, state)
        if on_progress:
            on_progress(Progress(progress(job, state), state.sweep, state.n_topics))
    model = finish(job, state)
    model.corpus = corpus
    return model


def warm_up() -> None:
    """Compile the kernels of a fit, or load them from the cache."""
    themes = [[f"{theme}{word % 9}" for word in range(20)] for theme in "abc"]
    tokens, years = themes * 20, list(range(1940, 2000))
    model = fit(Corpus.from_tokens(tokens, years), sweeps=6, threads=1)
    assembly.warm_up()
    update(model, Corpus.from_tokens(tokens + themes, [*years, 2000, 2001, 2002]))
