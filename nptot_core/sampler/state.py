"""A chain's state. It is a plain value, and is also the checkpoint."""

from dataclasses import dataclass, field

import numpy as np

from nptot_core.arrays import Floats, Integers
from nptot_core.sampler.averages import Averages
from nptot_core.sampler.draws import aligned_zeros, padded
from nptot_core.sampler.problem import Problem
from nptot_core.sampler.pseudo_counts import no_pseudo_counts
from nptot_core.sampler.schedule import Schedule
from nptot_core.sampler.time_step import TimeModel, component_densities, topic_shares
from nptot_core.sampler.word_step import Terms


@dataclass
class State:
    """Topics live in K slots. Under npTOT some are empty, and stand for the infinitely many unused topics."""

    z: Integers  # (N,) uint16: each token's topic
    weights: Floats  # (K,)
    origins: Integers  # (K,) the parent model's topic that each one continues, or -1
    settled_sizes: Floats  # (K,) below these numbers of tokens, a parent's topic is not split
    time: TimeModel
    document_concentration: float
    topic_concentration: float
    schedule: Schedule
    averages: Averages
    vectors_key: str | None  # so that a chain never resumes under other vectors, or none
    sweep: int = 0
    changed: float = 1.0  # the fraction of tokens that the last sweep moved
    log_likelihood: float = 0.0  # a token, in that sweep
    reached_topic_limit: bool = False
    trace: list[dict[str, float]] = field(default_factory=list)

    # These follow from the rest, and are not saved.
    n_wk: Integers = field(init=False)  # (V, padded K) int32
    densities: Floats = field(init=False)
    shares: Floats = field(init=False)  # (T + 1, padded K)
    terms: Terms = field(init=False)

    @property
    def finished(self) -> bool:
        return self.sweep == self.schedule.end > 0

    @property
    def n_topics(self) -> int:
        """The topics that held tokens at the last step."""
        return int(self.trace[-1]["n_topics"]) if self.trace else len(self.weights)


def derive_terms(problem: Problem, state: State) -> None:
    """Bring what the word step reads up to date with the weights and the time model."""
    n_topics, width = len(state.weights), padded(len(state.weights))
    state.densities = component_densities(state.time, problem.bins, problem.family)
    state.shares = topic_shares(state.time.mixtures, state.weights, state.densities, width)
    prior = aligned_zeros(state.shares.shape, np.float32)
    tilt: Floats = np.ones((1, width), np.float32)
    by_date = problem.words_see_time and problem.settings.time_coupling == "table"
    np.multiply(
        state.shares if by_date else state.shares[-1], np.float32(state.document_concentration), out=prior
    )
    if problem.words_see_time and not by_date:
        tilt = state.shares / np.where(state.shares[-1] > 0, state.shares[-1], np.float32(1))
    eta, eta_sum = np.float32(problem.eta), problem.eta * problem.n_words
    pseudo = no_pseudo_counts(len(problem.documents))
    if problem.seeding and problem.placed is None:  # vectors' pseudo-counts take the place of these
        pseudo = problem.seeding.with_documents(pseudo, n_topics)
    state.terms = Terms(prior, tilt, eta, eta_sum, n_topics, pseudo)
