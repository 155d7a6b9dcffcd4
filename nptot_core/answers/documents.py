"""The documents behind the curves, and their mixtures of topics."""

import re
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy import sparse

from nptot_core.arrays import Booleans, Floats, Integers
from nptot_core.errors import InputError, NotFoundError
from nptot_core.estimation.calibration import normalised
from nptot_core.result.documents import Where
from nptot_core.table import Row, Table
from nptot_core.times import format_times, periods

if TYPE_CHECKING:
    from nptot_core.corpus import Corpus
    from nptot_core.model import Model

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
        result + empty @ sparse.csr_array(normalised(topic_sizes).astype(np.float32)[None])
    )


def documents(
    model: "Model",
    row: int | None,
    window: tuple[Any, Any],
    where: Where,
    page: slice,
    timezone: str | None,
    corpus: "Corpus | None",
) -> Table:
    """A topic's documents strongest first; without a topic, in order of time with the undated last."""
    fitted, conditions = model.result.documents, model.result.documents.conditions(where)
    dated = model.shares().timeline.dated
    if window != (None, None):
        edges = periods.window(*window, model.axis, timezone)
        low, high = np.searchsorted(model.shares().timeline.dated_moments, edges)
        dated = dated[low:high]
    if row is None:
        found = dated
        if window == (None, None):
            found = np.concatenate([dated, np.flatnonzero(fitted.counted & ~fitted.times.dated)])
        found = found[fitted.matching(conditions)[found]] if conditions else found
        return _listed(model, found[page], None, len(found), corpus)

    chosen = fitted.matching(conditions)
    found, scores = _strengths(model, row, chosen, None if window == (None, None) else dated)
    total = len(found)
    if page.stop is not None and 0 < page.stop < total:
        leading = scores >= np.partition(scores, -page.stop)[-page.stop]
        found, scores = found[leading], scores[leading]
    return _listed(model, found[np.lexsort((found, -scores))][page], row, total, corpus)


def document(model: "Model", document_id: str, corpus: "Corpus | None") -> Row:
    try:
        position = model.result.documents.ids.index(str(document_id))
    except ValueError:
        raise NotFoundError(
            f"this model has no document '{str(document_id)[:100]}'. An appended one needs an update."
        ) from None
    return _listed(model, np.array([position]), None, 1, corpus)[0]


def document_topics(model: "Model", use_time: bool, page: slice) -> Table:
    fitted = model.result.documents
    positions = np.arange(len(fitted))[page]
    counts = fitted.counts if use_time else model.result.summaries().counts_without_time
    weights = mixtures(counts[page], model.topic_sizes).toarray().astype(float).round(6)
    columns: dict[str, Any] = {
        "id": fitted.ids[page],
        "time": format_times(fitted.times.start[page], model.axis),
    }
    for name in fitted.columns:
        columns[f"metadata_{name}" if _RESERVED.fullmatch(name) else name] = fitted.metadata(name, positions)
    columns["n_tokens"] = fitted.lengths[page]
    names = [f"topic_{topic_id}" for topic_id in model.topic_ids]
    columns |= {names[row]: weights[:, row] for row in np.argsort(model.topic_ids)}
    return Table(columns, {"total": len(fitted), "labels": dict(zip(names, model.labels, strict=True))})


def paging(offset: int, limit: int | None) -> slice:
    if offset < 0 or (limit is not None and limit < 0):
        raise InputError("offset and limit are numbers of rows, and cannot be negative")
    return slice(offset, None if limit is None else offset + limit)


def _strengths(
    model: "Model", row: int, chosen: Booleans, within: Integers | None
) -> tuple[Integers, Floats]:
    """The chosen documents that speak of a topic, and how strongly."""
    fitted, counts = model.result.documents, model.result.documents.counts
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
    typical = model.topic_sizes.sum() / max(len(fitted), 1)
    return found[kept], tokens[kept] / (lengths[kept] + _RANKING_LENGTH * typical)


def _listed(
    model: "Model", positions: Integers, row: int | None, total: int, corpus: "Corpus | None"
) -> Table:
    fitted, ids, labels = model.result.documents, model.topic_ids, model.labels
    weights = mixtures(fitted.counts[positions], model.topic_sizes)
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
        "time": format_times(fitted.times.start[positions], model.axis),
        "time_end": format_times(fitted.times.end[positions], model.axis),
        "n_tokens": fitted.lengths[positions],
        "weight": [None] * len(positions) if row is None else weights[:, [row]].toarray()[:, 0],
        "topics": topics,
        "metadata": [
            {name: values[place] for name, values in metadata.items() if values[place] is not None}
            for place in range(len(positions))
        ],
    }
    if corpus is not None:
        columns |= _from_corpus(corpus, positions.tolist(), columns["id"])
    return Table(columns, {"total": total})


def _from_corpus(corpus: "Corpus", positions: list[int], ids: list[str]) -> dict[str, Any]:
    if [corpus.ids[position] for position in positions if position < len(corpus.ids)] != ids:
        raise InputError("corpus is not the one that this model was fitted on")
    kept = {"metadata": corpus.metadata, "text": corpus.texts}
    return {name: [cells[place] for place in positions] for name, cells in kept.items() if cells is not None}
