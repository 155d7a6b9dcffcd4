"""The documents behind the curves, and their mixtures of topics."""

import re
from itertools import pairwise
from typing import Any

import numpy as np
from scipy import sparse

from nptot_core.answers.names import TopicNames
from nptot_core.answers.selection import in_order
from nptot_core.arrays import Booleans, Floats, Integers
from nptot_core.corpus import Corpus
from nptot_core.errors import InputError, NotFoundError
from nptot_core.estimation.timeline import Timeline
from nptot_core.result.documents import Conditions, FittedDocuments
from nptot_core.result.result import Result
from nptot_core.table import Table
from nptot_core.times import format_times

# A document is evidence for a topic with at least this many of its words, and this part of them.
_LEAST_TOKENS = 0.5
_LEAST_WEIGHT = 0.02
# Ranking adds this part of a typical length to each document's, or one-word documents would always lead.
_RANKING_LENGTH = 0.25
_SMALLEST_SHOWN = 0.001
_RESERVED = re.compile(r"(metadata_)*(id|time|n_tokens|held_out|model_id|topic_\d+)")


def mixtures(counts: sparse.csr_array, topic_sizes: Floats) -> sparse.csr_array:
    """Rows that sum to 1. A document without a known word has the overall shares."""
    totals = counts.sum(axis=1, dtype=float)
    weights = counts.data / np.repeat(np.maximum(totals, 1e-30), np.diff(counts.indptr))
    # Indices of its own, since SciPy sorts them in place and would scramble the counts.
    parts = weights.astype(np.float32), counts.indices.copy(), counts.indptr.copy()
    result = sparse.csr_array(parts, shape=counts.shape)
    if (totals > 0).all():
        return result
    empty = sparse.csr_array((totals <= 0).astype(np.float32)[:, None])
    return sparse.csr_array(
        result + empty @ sparse.csr_array((topic_sizes / topic_sizes.sum()).astype(np.float32)[None])
    )


def select(
    result: Result,
    timeline: Timeline,
    row: int | None,
    window: tuple[float, float] | None,
    conditions: Conditions,
    page: slice,
) -> tuple[Integers, int]:
    """A page of positions, and how many match in all.

    A topic's documents come strongest first; without a topic, in order of time with the undated last.
    """
    fitted = result.documents
    chosen = fitted.matching(conditions)
    if row is None:
        found = in_order(timeline, window, chosen)
        return found[page], len(found)

    within = None if window is None else timeline.members(*window)[0]
    found, scores = _strengths(fitted, _typical_length(result), row, chosen, within)
    total = len(found)
    if page.stop is not None and 0 < page.stop < total:
        leading = scores >= np.partition(scores, -page.stop)[-page.stop]
        found, scores = found[leading], scores[leading]
    return found[np.lexsort((found, -scores))][page], total


def strongest_of_each(result: Result, count: int) -> list[list[int]]:
    """For each topic, the positions of its strongest documents, strongest first."""
    fitted, by_topic = result.documents, result.documents.counts.tocsc()
    scale = fitted.counted / (fitted.lengths + _RANKING_LENGTH * _typical_length(result))
    strongest = []
    for low, high in pairwise(by_topic.indptr):
        positions = by_topic.indices[low:high]
        scores = by_topic.data[low:high] * scale[positions]
        leading = np.argpartition(-scores, count)[:count] if high - low > count else np.arange(high - low)
        strongest.append(positions[leading[np.argsort(-scores[leading], kind="stable")]].tolist())
    return strongest


def position_of(fitted: FittedDocuments, document_id: str) -> int:
    try:
        return fitted.ids.index(str(document_id))
    except ValueError:
        raise NotFoundError(
            f"this model has no document '{str(document_id)[:100]}'. An appended one needs an update."
        ) from None


def document_topics(result: Result, names: TopicNames, use_time: bool, page: slice) -> Table:
    fitted = result.documents
    positions = np.arange(len(fitted))[page]
    weights = (
        mixtures(result.topic_weights(use_time, page), result.topic_sizes).toarray().astype(float).round(6)
    )
    columns: dict[str, Any] = {
        "id": fitted.ids[page],
        "time": format_times(fitted.times.start[page], result.axis),
    }
    for name in fitted.columns:
        columns[f"metadata_{name}" if _RESERVED.fullmatch(name) else name] = fitted.metadata(name, positions)
    columns["n_tokens"] = fitted.lengths[page]
    headings = [f"topic_{topic_id}" for topic_id in names.ids]
    columns |= {headings[row]: weights[:, row] for row in np.argsort(names.ids)}
    return Table(columns, {"total": len(fitted), "labels": dict(zip(headings, names.labels, strict=True))})


def paging(offset: int, limit: int | None) -> slice:
    if offset < 0 or (limit is not None and limit < 0):
        raise InputError("offset and limit are numbers of rows, and cannot be negative")
    return slice(offset, None if limit is None else offset + limit)


def _typical_length(result: Result) -> float:
    return float(result.topic_sizes.sum() / len(result.documents))


def _strengths(
    fitted: FittedDocuments, typical: float, row: int, chosen: Booleans, within: Integers | None
) -> tuple[Integers, Floats]:
    """The chosen documents that speak of a topic, and how strongly."""
    counts = fitted.counts
    few = within is not None and len(within) < len(fitted) // 8
    if within is not None and few:
        counts = counts[within]
    elif within is not None:
        chosen = chosen & np.bincount(within, minlength=len(fitted)).astype(bool)
    entries = np.flatnonzero(counts.indices == row)
    entries = entries[counts.data[entries] >= _LEAST_TOKENS]
    found: Integers = np.searchsorted(counts.indptr, entries.astype(counts.indptr.dtype), "right") - 1
    found = within[found] if within is not None and few else found
    tokens, lengths = counts.data[entries], fitted.lengths[found]
    kept = chosen[found] & (tokens >= _LEAST_WEIGHT * lengths)
    return found[kept], tokens[kept] / (lengths[kept] + _RANKING_LENGTH * typical)


def listed(
    result: Result, names: TopicNames, positions: Integers, row: int | None, total: int, corpus: Corpus | None
) -> Table:
    fitted, ids, labels = result.documents, names.ids, names.labels
    weights = mixtures(result.topic_weights(rows=positions), result.topic_sizes)
    topics = []
    for low, high in zip(weights.indptr[:-1], weights.indptr[1:], strict=True):
        own = sorted(zip(weights.data[low:high].tolist(), weights.indices[low:high].tolist(), strict=True))
        shown = [(weight, other) for weight, other in reversed(own) if weight >= _SMALLEST_SHOWN]
        topics.append(
            [{"topic_id": ids[other], "weight": weight, "label": labels[other]} for weight, other in shown]
        )
    metadata = {name: fitted.metadata(name, positions) for name in fitted.columns}
    columns: dict[str, Any] = {
        "id": [fitted.ids[position] for position in positions.tolist()],
        "position": positions,
        "time": format_times(fitted.times.start[positions], result.axis),
        "time_end": format_times(fitted.times.end[positions], result.axis),
        "n_tokens": fitted.lengths[positions],
        "weight": [None] * len(positions) if row is None else weights[:, [row]].toarray()[:, 0],
        "topics": topics,
        "metadata": [
            {name: values[place] for name, values in metadata.items() if values[place] is not None}
            for place in range(len(positions))
        ],
    }
    if corpus is not None:
        columns |= from_corpus(corpus, positions.tolist(), columns["id"])
    return Table(columns, {"total": total})


def from_corpus(corpus: Corpus, positions: list[int], ids: list[str]) -> dict[str, Any]:
    if [corpus.ids[position] for position in positions if position < len(corpus.ids)] != ids:
        raise InputError("corpus is not the one that this model was fitted on")
    kept = {"metadata": corpus.metadata, "text": corpus.texts}
    return {name: [cells[place] for place in positions] for name, cells in kept.items() if cells is not None}
