"""From a finished chain's running sums to its posterior."""

from copy import deepcopy
from typing import Any

import numpy as np
from scipy import sparse

from nptot_core.arrays import Floats, Integers
from nptot_core.errors import Notice
from nptot_core.sampler.chain import take_sample, update_priors
from nptot_core.sampler.meaning_step import Compass, topic_directions
from nptot_core.sampler.posterior import Posterior, TopicCurves
from nptot_core.sampler.problem import Problem
from nptot_core.sampler.seeded_topics import weak_seeds
from nptot_core.sampler.slots import close_topics
from nptot_core.sampler.state import State
from nptot_core.settings import MAX_TOPICS

_FEW_DOCUMENTS = 50
_NEARBY_WORDS = 100  # further words of a long document say little more about a word
_FEW_PAIRS_A_WORD = 100  # with fewer, two seeds' topics share about a third of their information


def summarise(problem: Problem, state: State) -> Posterior:
    """A chain that was stopped before it took a full sample is summarised by where it stands."""
    if not state.averages.weights:
        state = deepcopy(state)
        if problem.finds_topics and not state.averages.n_samples:
            close_topics(problem, state, problem.random(state.sweep))
        take_sample(problem, state, *update_priors(problem, state, problem.random(state.sweep)), True, True)
    averages = state.averages
    word_sums, seeding = averages.word_sums, problem.seeding
    if seeding:
        word_sums = word_sums.copy()
        seeding.add_words(word_sums, -averages.n_samples)
    sizes = word_sums.sum(axis=0)[: len(state.weights)] / averages.n_samples
    kept = np.argsort(-sizes, kind="stable")
    if problem.finds_topics:
        is_alive = (sizes > problem.smallest_topic / 10) | (np.arange(len(sizes)) < problem.n_lasting)
        kept = kept[is_alive[kept] | (kept == kept[0])]

    topic_word = np.empty((len(kept), problem.n_words), np.float32)
    for first in range(0, problem.n_words, 512):  # a transpose in strips stays in the cache
        topic_word[:, first : first + 512] = word_sums[first : first + 512].T[kept]
    if past := problem.past:
        # Back from whole numbers, or each update would add its rounding to the topics.
        rounding = (past.words - past.whole_words).tocoo()
        rows = np.argsort(kept)[rounding.coords[0]]
        topic_word[rows, rounding.coords[1]] += averages.n_samples * rounding.data
        np.maximum(topic_word, 0, out=topic_word)
    topic_word += np.float32(problem.eta * averages.n_samples)
    topic_word /= topic_word.sum(axis=1, keepdims=True)

    curves, counts = _curves(problem, state, kept), _document_counts(problem, state, kept)
    compass, pull = None, {}
    if placed := problem.placed:
        slots = np.argsort(kept)  # the past's topics come first in this order
        n_dk = counts[problem.documents[placed.documents]][:, slots]
        directions = topic_directions(placed.directions, n_dk, problem.past)
        compass = Compass(directions[np.argsort(slots)], placed.pull)
        pull = {"meaning_sharpness": placed.pull.sharpness, "meaning_strength": placed.pull.strength}
    seeded = (
        dict(zip(np.argsort(kept)[seeding.slots].tolist(), seeding.labels, strict=True)) if seeding else {}
    )
    return Posterior(
        topic_word=topic_word,
        topic_sizes=sizes[kept] * (problem.n_corpus_tokens / sizes[kept].sum()),
        document_counts=counts,
        curves=curves,
        origins=state.origins[kept],
        sweeps=state.sweep,
        converged=state.schedule.converged,
        trace=state.trace,
        hyperparameters={
            "document_concentration": curves.concentration,
            "topic_concentration": state.topic_concentration,
            "curve_concentration": state.time.curve_concentration,
            "component_concentration": state.time.component_concentration,
            "word_smoothing": problem.eta,
            **pull,
        },
        warnings=_warnings(problem, state) + (weak_seeds(seeding, word_sums) if seeding else []),
        compass=compass,
        seeded=seeded,
    )


def _curves(problem: Problem, state: State, kept: Integers) -> TopicCurves:
    averages, blocks = state.averages, state.averages.components
    weights = np.array(averages.weights)[:, kept]
    weights /= weights.sum(axis=1, keepdims=True)
    joint = np.vstack([block[:, 2 + kept] * weight for block, weight in zip(blocks, weights, strict=True)])
    means, sds = np.vstack([block[:, :2] for block in blocks]).T.copy()
    return TopicCurves(
        family=problem.family,
        coupling=problem.settings.time_coupling if problem.words_see_time else "table",
        concentration=averages.concentration_sum / averages.n_samples,
        origin=problem.bins.origin,
        scale=problem.bins.scale,
        weights=weights.mean(axis=0),
        means=means,
        sds=sds,
        joint=joint,
        sample_offsets=np.cumsum([0, *map(len, blocks)]),
    )


def _document_counts(problem: Problem, state: State, kept: Integers) -> sparse.csr_array:
    """Rows in the corpus's order, each summing to its document's length."""
    sums: Any = state.averages.document_sums[:, kept]
    totals, lengths = sums.sum(axis=1), np.diff(problem.layout.offsets)
    if not totals.all():
        # All of such a document's tokens were in topics that are left out.
        lost = np.flatnonzero(totals == 0)
        sums = sums + sparse.csr_array((np.ones(len(lost), np.float32), (lost, 0 * lost)), shape=sums.shape)
        totals[lost] = 1
    factors: Floats = (lengths / totals).astype(np.float32)
    sums.data *= np.repeat(factors, np.diff(sums.indptr))
    rows = np.full(problem.n_documents, len(lengths))
    rows[problem.documents] = np.arange(len(lengths))
    sums.resize((len(lengths) + 1, len(kept)))
    counts: sparse.csr_array = sums[rows]
    counts.sort_indices()
    return counts


def _too_little_text(problem: Problem) -> list[Notice]:
    """Words alone form topics by occurring together, so each word must be seen beside enough others."""
    lengths, n_documents = problem.lengths, int(problem.length_counts.sum())
    n_pairs = (problem.length_counts * lengths * (np.minimum(lengths, _NEARBY_WORDS) - 1)).sum()
    if n_documents < _FEW_DOCUMENTS:
        cause = f"There are only {n_documents} texts to learn from"
        remedy = "Add texts, or split long ones into paragraphs."
    elif problem.placed is None and n_pairs < _FEW_PAIRS_A_WORD * problem.n_words:
        mean_length = problem.n_corpus_tokens / n_documents
        cause = f"The {n_documents:,} texts have only {mean_length:.0f} usable words each"
        remedy = "Add texts, pool short ones, or fit with meaning."
    else:
        return []
    detail = f"{cause}, too few for topics that mean much: another seed will give different ones. {remedy}"
    return [Notice("too_little_text", detail)]


def _warnings(problem: Problem, state: State) -> list[Notice]:
    warnings = _too_little_text(problem)
    if state.reached_topic_limit:
        detail = f"The fit reached the limit of {MAX_TOPICS} topics. A coarser detail stays within it."
        warnings.append(Notice("topic_limit", detail))
    if not state.schedule.converged and problem.settings.sweeps is None:
        detail = f"The fit was still improving after {state.sweep} sweeps. Set sweeps to run it for longer."
        warnings.append(Notice("not_converged", detail))
    return warnings
