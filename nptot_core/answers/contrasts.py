"""How two groups of documents differ in each topic, allowing for time."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
from scipy import special

from nptot_core.answers.names import TopicNames
from nptot_core.answers.selection import in_order
from nptot_core.arrays import Booleans, Floats, Integers
from nptot_core.errors import InputError, LimitError, Notice
from nptot_core.estimation.chains import ChainedEstimators
from nptot_core.estimation.designs import Design, Estimators
from nptot_core.estimation.differences import q_values
from nptot_core.estimation.nesting import coarsest_nested, sampled
from nptot_core.estimation.overlap import (
    FEWEST_CLUSTERS,
    Contrast,
    FewClustersError,
    Members,
    NoOverlapError,
    contrast,
)
from nptot_core.result.documents import BLANK, FittedDocuments, code_of, value_of
from nptot_core.table import Table

MAX_STRATA = 100
# As `cluster_by`, unless a column has this name: the documents of one date.
TIME = "time"
REST = "(rest)"

_LITTLE_OVERLAP = 0.25


def contrasts(
    estimators: Estimators,
    names: TopicNames,
    by: str,
    groups: Any,
    design: Design,
    *,
    window: tuple[float, float] | None,
    level: float,
) -> Table:
    if not 0 < level < 1:
        raise InputError(f"level is a probability between 0 and 1, such as 0.9, not {level}")
    documents = estimators.documents
    chosen = documents.matching(design.conditions) & (documents.lengths > 0)
    labels, in_a, in_b = _sides(documents, by, groups, chosen)
    positions = in_order(estimators.timeline, window, in_a | in_b)
    sides = in_a[positions]
    n_documents = int(np.count_nonzero(sides)), int(np.count_nonzero(~sides))
    if 0 in n_documents:
        raise InputError(f"the group '{labels[n_documents.index(0)]}' has no document in this selection")

    moments = documents.times.middle[positions]
    dates = np.where(np.isnan(moments), BLANK, np.cumsum(np.diff(moments, prepend=-np.inf) > 0))
    nested = _nested(documents, by, positions, dates)
    default = nested or estimators.own_clusters
    cluster_by = design.cluster_by or default

    def clusters_of(name: str | None) -> Integers:
        if name == TIME and TIME not in documents.columns:
            return np.where(dates == BLANK, len(dates) + 1 + documents.clusters[positions], dates)
        return estimators.clusters(name)[positions]

    # The shares do not depend on the clusters that the user names.
    clusters, coarsest = clusters_of(cluster_by), None if cluster_by == default else clusters_of(default)
    weights = _weights(estimators, design.weight_by, window, in_a, in_b)[positions]
    strata = _strata(documents, design.adjust_for, positions)
    try:
        members = Members(positions, moments, sides, weights, clusters, coarsest, strata)
        found = contrast(documents.counts, documents.lengths, members)
    except FewClustersError as error:
        raise InputError(_too_few(labels, error.n_clusters, cluster_by, design.cluster_by)) from None
    except NoOverlapError:
        raise InputError(_apart(labels, design.adjust_for)) from None
    if isinstance(estimators, ChainedEstimators):
        found = estimators.pooled(found, in_a)

    meta: dict[str, Any] = {"by": by, "cluster_by": cluster_by, "level": level, "overlap": found.overlap}
    for name, pair in (("group", labels), ("n_documents", n_documents), ("n_clusters", found.n_clusters)):
        meta |= {f"{name}_a": pair[0], f"{name}_b": pair[1]}
    meta["warnings"] = list(map(asdict, _warnings(found, nested, cluster_by)))
    return Table(_rows(found, names, level), meta)


def _rows(found: Contrast, names: TopicNames, level: float) -> dict[str, Any]:
    rows = np.arange(len(names))
    difference, error = (found.shares[0] - found.shares[1])[rows], found.error[rows]
    reach = special.stdtrit(found.freedom, (1 + level) / 2) * error
    # The counts are single precision, so smaller differences than this are rounding.
    p_values = 2 * special.stdtr(found.freedom, -np.abs(difference) / np.maximum(error, 1e-7))
    columns = {
        "share_a": found.shares[0, rows],
        "share_b": found.shares[1, rows],
        "difference": difference,
        "lower": np.maximum(difference - reach, -1),
        "upper": np.minimum(difference + reach, 1),
        "q_value": q_values(p_values),
    }
    order = np.argsort(-difference, kind="stable")
    ids, labels = names.of(rows[order])
    return {"topic_id": ids, "label": labels} | {name: cells[order] for name, cells in columns.items()}


def _sides(
    documents: FittedDocuments, by: str, groups: Any, chosen: Booleans
) -> tuple[tuple[str, str], Booleans, Booleans]:
    """The groups' names, and the chosen documents of each."""
    column = documents.column(by, "by")
    listed = groups if isinstance(groups, Sequence | np.ndarray) and not isinstance(groups, str) else [groups]
    codes = [] if groups is None else [code_of(column, by, value, "group") for value in listed]
    if not codes:
        sizes = np.bincount(column.codes[chosen & (column.codes != BLANK)])
        largest = np.argsort(-sizes, kind="stable")[: min(np.count_nonzero(sizes), 2)]
        codes = sorted(largest.tolist(), key=column.values.__getitem__)
        if len(codes) < 2:
            raise InputError(f"by: '{by}' has fewer than two values in this selection, so nothing to compare")
    if len(codes) > 2 or len(set(codes)) < len(codes):
        raise InputError("group: name two different values, or one to compare with all the rest")
    in_a = chosen & (column.codes == codes[0])
    if len(codes) == 1:
        return (value_of(column, codes[0]), REST), in_a, chosen & ~in_a
    return (value_of(column, codes[0]), value_of(column, codes[1])), in_a, chosen & (column.codes == codes[1])


def _nested(documents: FittedDocuments, by: str, positions: Integers, dates: Integers) -> str | None:
    places = sampled(np.arange(len(positions)))
    chosen = positions[places]
    codes = {name: column.codes[chosen] for name, column in documents.columns.items()}
    codes.setdefault(TIME, dates[places].astype(np.int32))
    found = coarsest_nested(codes.pop(by), codes, documents.clusters[chosen], len(positions))
    return found.name if found else None


def _weights(
    estimators: Estimators, weight_by: str, window: tuple[float, float] | None, in_a: Booleans, in_b: Booleans
) -> Floats:
    weights = np.where(in_a, *(estimators.weights(weight_by, side) for side in (in_a, in_b))).astype(float)
    if window is not None:
        positions, fractions = estimators.timeline.members(*window)
        weights[positions] *= fractions
    return weights


def _strata(documents: FittedDocuments, adjust_for: str | None, positions: Integers) -> Integers | None:
    if adjust_for is None:
        return None
    codes = documents.column(adjust_for, "adjust_for").codes[positions] - BLANK
    present = np.bincount(codes) > 0
    if present.sum() > MAX_STRATA:
        raise LimitError(
            f"adjust_for: '{adjust_for}' has {present.sum():,} values, over a contrast's limit of "
            f"{MAX_STRATA}. Use a coarser column, or choose some values with where."
        )
    strata: Integers = (np.cumsum(present) - 1)[codes]
    return strata


def _too_few(
    labels: tuple[str, str], n_clusters: tuple[int, int], used: str | None, asked: str | None
) -> str:
    units = f"values of '{used}'" if used else "independent documents"
    remedy = "Compare larger groups, or a longer time."
    if used and not asked:
        remedy += f" To describe these very values of '{used}', name a finer cluster_by, or documents."
    return (
        f"Too few clusters to compare: '{labels[0]}' has {n_clusters[0]:,} and '{labels[1]}' has "
        f"{n_clusters[1]:,} {units}, and each needs {FEWEST_CLUSTERS} at times when both are present. "
        f"{remedy}"
    )


def _apart(labels: tuple[str, str], adjust_for: str | None) -> str:
    also = f" and with the same '{adjust_for}'" if adjust_for else ""
    return (
        f"'{labels[0]}' and '{labels[1]}' have hardly any documents at the same times{also}, so a difference "
        "between them cannot be told from a change over time. Narrow the window to a time that they share, "
        "or compare their periods with trends."
    )


def _warnings(found: Contrast, nested: str | None, used: str | None) -> list[Notice]:
    warnings = []
    if nested not in (None, used):
        detail = (
            f"Each group is made of whole values of '{nested}'. Clustered by '{used}', the intervals "
            "describe these very values, and take their own quirks for differences between the groups."
        )
        warnings.append(Notice("coarser_clusters", detail))
    if found.overlap < _LITTLE_OVERLAP:
        detail = "The groups are seldom present together, and the shares describe only those times."
        warnings.append(Notice("little_overlap", detail))
    return warnings
