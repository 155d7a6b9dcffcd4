"""Fitting a model: in one call, or step by step for a caller that reports progress and takes checkpoints.

encoding = plan_vectors(corpus, settings)
while len(positions := encoding.next_positions()):
    encoding.encode(positions, [corpus.texts[position] for position in positions])
job = prepare(corpus, settings, encoding=encoding)
state = start(job)
while not state.finished:
    step(job, state)
model = finish(job, state)

That is the first chain. Each further one is `of_chain(job, number)`, run in the same way in any process and
ended with `finish_chain`. Then `join(model, chains)` gives the whole.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import IO, Any, Literal

import numpy as np

from nptot_core import assembly, updating
from nptot_core.corpus import Corpus, TrainingSet, select
from nptot_core.corpus.bags import Bags
from nptot_core.detection import with_events
from nptot_core.errors import InputError, Notice
from nptot_core.model import Model
from nptot_core.result.chains import Chain
from nptot_core.result.result import Result
from nptot_core.sampler.chain import advance
from nptot_core.sampler.checkpoint import read_state, save_state
from nptot_core.sampler.continuing import pose_update
from nptot_core.sampler.neighbours import Smoothed, smooth
from nptot_core.sampler.problem import Problem, pose
from nptot_core.sampler.relevance import neighbours_share_words
from nptot_core.sampler.seeded_topics import with_seeds
from nptot_core.sampler.starts import start_afresh, start_from, starting_topics
from nptot_core.sampler.state import State
from nptot_core.sampler.summary import summarise
from nptot_core.sampler.warming import compile_chain
from nptot_core.settings import MAX_TOPICS, FitSettings, validated
from nptot_core.threads import usable_cores
from nptot_core.vectors.encoding import Encoding, continue_encoding, plan_encoding
from nptot_core.vectors.fetching import OnFetch
from nptot_core.vectors.sentence_encoder import EncoderName, OnFound

__all__ = [
    "Chain", "Job", "Progress", "Reporter", "State", "estimate_memory", "finish", "finish_chain", "fit",
    "join", "load_state", "of_chain", "plan_vectors", "prepare", "progress", "save_state", "start", "step",
    "update", "warm_up",
]  # fmt: skip

Stage = Literal["fetching", "encoding", "sampling"]

_CLUSTERING_BYTES = 150_000_000
_PARTS: dict[Stage, float] = {"fetching": 0.1, "encoding": 0.8, "sampling": 1.0}  # of what is left to do


@dataclass(frozen=True)
class Job:
    """A corpus made ready for one fit. The same corpus and settings always give the same job."""

    training: TrainingSet
    problem: Problem
    previous: Model | None
    update: updating.Update | None
    smoothed: Smoothed | None = None

    @property
    def n_chains(self) -> int:
        return self.problem.settings.chains


@dataclass(frozen=True)
class Progress:
    fraction: float
    sweep: int
    n_topics: int
    stage: Stage = "sampling"
    chain: int = 0  # the one that `sweep` and `n_topics` are of


def plan_vectors(
    corpus: Corpus,
    settings: FitSettings,
    previous: Model | None = None,
    update: bool = False,
    *,
    encoder: EncoderName | None = None,
    texts_elsewhere: bool = False,
    on_fetch: OnFetch | None = None,
    on_found: OnFound | None = None,
) -> Encoding:
    """What the same arguments of `prepare` need encoded. It fetches the encoder, if need be."""
    if previous is None or not update:
        return plan_encoding(
            corpus, settings, encoder, texts_elsewhere=texts_elsewhere, on_fetch=on_fetch, on_found=on_found
        )
    _require_appended(corpus, previous)
    meaning = previous.result.meaning
    source = meaning.facts.source if meaning else None
    encoding = continue_encoding(
        corpus, source, encoder, texts_elsewhere=texts_elsewhere, on_fetch=on_fetch, on_found=on_found
    )
    return updating.only_reopened(encoding, previous.result)


def _require_appended(corpus: Corpus, previous: Model | None) -> Model:
    if previous is None or list(corpus.ids[: previous.n_documents]) != list(previous.result.documents.ids):
        raise InputError(
            "an update needs the model's own corpus, with documents appended: fit this corpus afresh"
        )
    return previous


def prepare(
    corpus: Corpus,
    settings: FitSettings,
    previous: Model | None = None,
    update: bool = False,
    encoding: Encoding | None = None,
) -> Job:
    """`previous` passes its topics' ids and labels on. With `update`, its past stays as it is.

    `encoding` has all its vectors by now. Without one, the fit is on words alone.
    """
    if update:
        return _prepare_update(corpus, settings, _require_appended(corpus, previous), encoding)
    training = select(corpus, settings)
    smoothed = None
    if encoding is not None:
        smoothed, warnings = _smoothed(training, encoding, settings)
        training = replace(training, warnings=[*training.warnings, *encoding.warnings, *warnings])
    problem = pose(
        training.words,
        training.offsets,
        len(training.vocabulary),
        training.times.start,
        training.times.end,
        training.counted & ~training.held_out,
        settings,
        directions=smoothed.directions if smoothed else None,
    )
    return Job(training, with_seeds(problem, training), previous, None, smoothed)


def _prepare_update(corpus: Corpus, settings: FitSettings, previous: Model, encoding: Encoding | None) -> Job:
    settings = settings.model_copy(update={"chains": previous.settings.chains})
    training = select(corpus, settings, previous.result.encoder)
    update = updating.plan_update(previous.result, corpus, training)
    worded = training.counted & ~training.held_out & (np.diff(training.offsets) > 0)
    smoothed = updating.place(update, encoding, worded, settings.threads or usable_cores())
    return Job(training, _pose_update(training, update, smoothed, settings), previous, update, smoothed)


def _pose_update(
    training: TrainingSet, update: updating.Update, smoothed: Smoothed | None, settings: FitSettings
) -> Problem:
    documents = Bags(
        training.words, training.offsets, training.times, smoothed.directions if smoothed else None
    )
    parent, trained = updating.parent_of(update.previous, smoothed), training.counted & ~training.held_out
    problem = pose_update(documents, len(training.vocabulary), trained, update.reopened, parent, settings)
    return with_seeds(problem, training, update.previous.identity.seeded_rows)


def of_chain(job: Job, number: int) -> Job:
    """A further chain's job, numbered from 1. It shares the held-out documents, words and vectors."""
    problem, update = job.problem, job.update
    if update is not None:
        update = replace(update, previous=update.previous.with_topics_of(update.previous.chains[number - 1]))
        problem = _pose_update(job.training, update, job.smoothed, problem.settings)
    return replace(job, problem=replace(problem, chain=number), previous=None, update=update)


def _smoothed(
    training: TrainingSet, encoding: Encoding, settings: FitSettings
) -> tuple[Smoothed | None, list[Notice]]:
    if encoding.source is None or (vectors := encoding.vectors()) is None:
        return None, []
    trained = training.counted & ~training.held_out & (np.diff(training.offsets) > 0)
    smoothed = smooth(encoding.source, vectors, trained, settings.threads or usable_cores())
    if smoothed is None:
        cause = "no document that was fitted has both a vector and a usable word"
    elif (
        settings.meaning is True
        or smoothed.pairs is None
        or neighbours_share_words(smoothed.pairs, training.words, training.offsets)
    ):
        return smoothed, []
    else:
        cause = (
            "texts with like vectors share no more words than any others. Check that each vector is of its "
            "own text, or set meaning to true to use them anyway"
        )
    return None, [Notice("vectors_unused", f"The topics rest on words alone, since {cause}.")]


def estimate_memory(job: Job) -> int:
    """The most bytes that the fit needs beyond the job itself, with a generous guess at npTOT's topics."""
    problem = job.problem
    topics = starting_topics(problem)
    if problem.finds_topics:
        topics = min(topics * (4 if problem.settings.detail == "fine" else 2), MAX_TOPICS)
    for_vectors = _CLUSTERING_BYTES + 2 * problem.placed.directions.nbytes if problem.placed else 0
    # A finished chain holds a count for each topic of each document and word, or fewer with few tokens.
    for_a_chain = min(16 * problem.n_corpus_tokens, 8 * (problem.n_documents + problem.n_words) * topics)
    return (
        for_vectors
        + (job.n_chains - 1) * for_a_chain
        + 10 * problem.n_tokens
        + 100 * problem.n_documents
        + 12 * (problem.n_words + 2048) * (topics + 16)
    )


def start(job: Job) -> State:
    compile_chain(job.smoothed is not None)
    if job.update is None:
        return start_afresh(job.problem)
    return start_from(job.problem, updating.parent_of(job.update.previous, job.smoothed))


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
    previous, edits = (job.previous.result, job.previous.edits) if job.previous else (None, None)
    result = _assemble(job, state, previous)
    return Model(with_events(result, job.training, previous, job.update is not None), edits)


def finish_chain(job: Job, state: State) -> Chain:
    """As `finish`, for a job that `of_chain` gave."""
    return _assemble(job, state, job.update.previous if job.update else None).as_chain()


def _assemble(job: Job, state: State, previous: Result | None) -> Result:
    problem, identity = job.problem, previous.identity if previous else None
    alone = problem.settings.model_copy(update={"chains": 1})
    return assembly.assemble(
        job.training, summarise(problem, state), alone, identity, problem.threads, job.smoothed, job.update
    )


def join(model: Model, chains: Sequence[Chain]) -> Model:
    """The first chain's model with the further chains, in order."""
    if not chains:
        return model
    settings = model.settings.model_copy(update={"chains": 1 + len(chains)})
    return Model(replace(model.result, settings=settings, chains=tuple(chains)), model.edits)


def fit(
    corpus: Corpus,
    *,
    on_progress: Callable[[Progress], None] | None = None,
    previous: Model | None = None,
    encoder: EncoderName | None = None,
    **settings: Any,
) -> Model:
    """Fit a model with these `FitSettings`. Topics that match those of `previous` keep ids and labels.

    `encoder` is a sentence encoder's folder, or its name on the Hugging Face hub. Unset, a default.
    """
    reporter = Reporter(on_progress)
    job = _prepare_with_vectors(corpus, validated(FitSettings, settings), previous, False, encoder, reporter)
    return _run(corpus, job, encoder, reporter)


def update(
    model: Model,
    corpus: Corpus,
    *,
    on_progress: Callable[[Progress], None] | None = None,
    encoder: EncoderName | None = None,
) -> Model:
    """A model that also takes in the documents appended to the corpus, starting from `model`."""
    encoder, reporter = encoder or model.sentence_encoder, Reporter(on_progress)
    settings = model.settings.model_copy(update={"sweeps": None})
    if _has_nothing_new(corpus, model):
        return model
    job = _prepare_with_vectors(corpus, settings, model, True, encoder, reporter)
    return _run(corpus, job, encoder, reporter)


def _has_nothing_new(corpus: Corpus, model: Model) -> bool:
    if len(corpus) != model.n_documents:
        return False
    # Under pool_by, an append can lengthen documents without adding any.
    training = select(corpus, model.settings, _require_appended(corpus, model).result.encoder)
    return np.array_equal(np.diff(training.offsets), model.result.documents.lengths)


class Reporter:
    """Joins the stages' own fractions into one that never falls."""

    def __init__(self, on_progress: Callable[[Progress], None] | None) -> None:
        self.on_progress = on_progress
        self._stage: Stage | None = None
        self._done = self._before = 0.0

    def report(
        self, stage: Stage, fraction: float, sweep: int = 0, n_topics: int = 0, chain: int = 0
    ) -> None:
        if stage != self._stage:
            self._stage, self._before = stage, self._done
        self._done = max(self._done, 1 - (1 - self._before) * (1 - _PARTS[stage] * fraction))
        if self.on_progress:
            self.on_progress(Progress(self._done, sweep, n_topics, stage, chain))


def _prepare_with_vectors(
    corpus: Corpus,
    settings: FitSettings,
    previous: Model | None,
    update: bool,
    encoder: EncoderName | None,
    reporter: Reporter,
) -> Job:
    texts, threads = corpus.texts or [], settings.threads or usable_cores()
    on_fetch = partial(reporter.report, "fetching") if reporter.on_progress else None
    encoding = plan_vectors(corpus, settings, previous, update, encoder=encoder, on_fetch=on_fetch)
    while len(positions := encoding.next_positions(threads)):
        encoding.encode(positions, [texts[position] or "" for position in positions], threads)
        reporter.report("encoding", encoding.fraction)
    return prepare(corpus, settings, previous, update, encoding)


def _run(corpus: Corpus, job: Job, encoder: EncoderName | None, reporter: Reporter) -> Model:
    def sample(own: Job) -> State:
        state, chain = start(own), own.problem.chain
        while not state.finished:
            step(own, state)
            fraction = (chain + progress(own, state)) / job.n_chains
            reporter.report("sampling", fraction, state.sweep, state.n_topics, chain)
        return state

    model = finish(job, sample(job))
    further = (of_chain(job, number) for number in range(1, job.n_chains))
    model = join(model, [finish_chain(own, sample(own)) for own in further])
    model.corpus, model.sentence_encoder = corpus, encoder
    return model


def warm_up() -> None:
    """Compile the kernels of a fit, or load them from the cache."""
    themes = [[f"{theme}{word % 9}" for word in range(20)] for theme in "abc"]
    tokens, years = themes * 20, list(range(1940, 2000))
    model = fit(Corpus.from_tokens(tokens, years), sweeps=6, threads=1)
    assembly.warm_up()
    # An update asks for the earlier model's events, which compiles their search.
    update(model, Corpus.from_tokens(tokens + themes, [*years, 2000, 2001, 2002]))
