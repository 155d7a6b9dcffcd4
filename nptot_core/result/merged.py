"""A result with some topics added together, which answers read in place of the fit's own."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import sparse

from nptot_core.arrays import Floats
from nptot_core.memo import Deferred
from nptot_core.result.identity import Identity, Theme
from nptot_core.result.result import Result, WordSummaries
from nptot_core.sampler.directions import as_directions


class Group(NamedTuple):
    """A topic as users see it."""

    topic_id: int
    label: str  # the automatic one
    rows: tuple[int, ...]  # of the fitted topics in it
    n_themes: int | None = None  # as in `Merge`


def membership(groups: Sequence[Sequence[int]]) -> sparse.csr_array:
    """(K, groups), with a 1 where a fitted topic is in a group. Each is in one."""
    owners = np.repeat(np.arange(len(groups), dtype=np.int32), list(map(len, groups)))
    owners = owners[np.argsort(np.concatenate(groups))]
    offsets = np.arange(len(owners) + 1, dtype=np.int32)
    return sparse.csr_array((np.ones(len(owners), np.float32), owners, offsets), (len(owners), len(groups)))


def mean_by_size(values: Floats, sizes: Floats, groups: Sequence[Sequence[int]]) -> Floats:
    """(groups, n): the mean of the members' rows, weighted by their tokens."""
    joined, sizes = membership(groups), sizes + 1e-9
    weights = joined * (sizes / (joined @ (sizes @ joined)))[:, None]
    means: Floats = sparse.csr_array(weights.T, dtype=np.float32) @ values
    return means


def merged_result(result: Result, groups: Sequence[Group]) -> Result:
    """With a row for each group. It is for describing topics: predictions need the fitted ones."""
    rows, sizes = [group.rows for group in groups], result.topic_sizes
    joined, curves, meaning = membership(rows), result.topic_curves, result.meaning
    topic_word = mean_by_size(result.topic_word, sizes, rows)
    if meaning is not None:
        directions = as_directions(mean_by_size(meaning.directions.astype(float), sizes, rows))
        meaning = replace(meaning, directions=directions, wordless=meaning.wordless @ joined)
    merged = replace(
        result,
        topic_word=topic_word,
        topic_sizes=sizes @ joined,
        topic_curves=replace(curves, weights=curves.weights @ joined, joint=curves.joint @ joined),
        documents=replace(result.documents, counts=result.documents.counts @ joined),
        summaries=Deferred(_summaries, result, joined),
        identity=_identity(result, groups, topic_word),
        # Coherence is counted in the documents' words, which a result does not keep.
        coherence=np.array([result.coherence[own[0]] if len(own) == 1 else np.nan for own in rows]),
        meaning=meaning,
    )
    # Set where the property caches it. Judged afresh, a broad theme would pass for background.
    vars(merged)["background"] = (
        mean_by_size(result.background[:, None].astype(float), sizes, rows)[:, 0] > 0.5
    ) & ~merged.identity.is_seeded
    return merged


def _summaries(result: Result, joined: sparse.csr_array) -> WordSummaries:
    summaries = result.summaries()
    return replace(summaries, counts_without_time=summaries.counts_without_time @ joined)


def _identity(result: Result, groups: Sequence[Group], topic_word: Floats) -> Identity:
    fitted, vocabulary = result.identity.themes, result.encoder.vocabulary
    themes, new_ids = [], []
    for (topic_id, label, rows, _), weights in zip(groups, topic_word, strict=True):
        theme = fitted[rows[0]]
        if theme.topic_id != topic_id:
            top = np.argsort(-weights, kind="stable")[: len(theme.words)]
            words, shares = [vocabulary[word] for word in top], weights[top].clip(max=1).tolist()
            seeds = list(dict.fromkeys(seed for row in rows for seed in fitted[row].seeds))
            theme = Theme(topic_id=topic_id, words=words, weights=shares, label=label, seeds=seeds)
        themes.append(theme)
        if all(fitted[row].topic_id in result.identity.new_ids for row in rows):
            new_ids.append(topic_id)
    return result.identity.model_copy(update={"themes": themes, "new_ids": new_ids})
