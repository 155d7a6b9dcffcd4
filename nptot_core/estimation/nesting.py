"""Finding the units that groups are made of, such as the presidents of a party.

Documents of one president differ from another's whatever the party, so two parties are only as well known
as their numbers of presidents allow. docs/contrasts.md has the rule.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from nptot_core.arrays import Integers
from nptot_core.result.documents import BLANK

_SAMPLED_DOCUMENTS = 30_000
# A column is nested if its values straddle groups this much less often than by chance, as when one speaker
# changes party.
_MOST_STRADDLING = 0.15
# A column must cut the groups of this part of the documents into this many effective parts. Otherwise it is
# the grouping under another name, as an outlet's country nearly is.
_LEAST_DIVIDED, _FEWEST_PARTS = 0.25, 1.25
# A document must have this many others in its cluster on average for clustering to matter.
_FEWEST_COMPANIONS = 0.5
_FEWEST_PAIRS = 10


class Nested(NamedTuple):
    companions: float  # the mean number of other documents in a document's cluster
    name: str


def sampled(positions: Integers) -> Integers:
    """At random, since the pairs of a file's every tenth row are not a fair sample of its pairs."""
    if len(positions) <= _SAMPLED_DOCUMENTS:
        return positions
    return positions[np.sort(np.random.default_rng(0).choice(len(positions), _SAMPLED_DOCUMENTS, False))]


def coarsest_nested(
    groups: Integers, candidates: Mapping[str, Integers], own: Integers, n_documents: int
) -> Nested | None:
    """Of the candidates nested in the groups, the one with the largest clusters, if larger than `own`'s.

    Of equals, the first wins. The arrays hold the codes of the same sample of `n_documents`.
    It is judged by its pairs of documents, since their proportions do not depend on its size.
    """
    groups = np.unique(groups, return_inverse=True)[1]
    n, in_group = len(groups), _pairs(np.bincount(groups))
    if len(in_group) < 2:
        return None
    chance, scale = 1 - in_group.sum() / (n * (n - 1)), (n_documents - 1) / (n * (n - 1))
    least = max(_same(own) * scale, _FEWEST_COMPANIONS)
    found = []
    for name, codes in candidates.items():
        same = _same(codes[codes != BLANK])
        if same < _FEWEST_PAIRS or same * scale <= least:
            continue
        keys, sizes = np.unique((codes.astype(np.int64) - BLANK) * len(in_group) + groups, return_counts=True)
        together = _pairs(sizes)
        straddling = 1 - together[keys >= len(in_group)].sum() / same
        # Here blanks are one value, or a column filled in for one group alone would seem to divide the other.
        divides = np.bincount(keys % len(in_group), together) * _FEWEST_PARTS < in_group
        if straddling <= _MOST_STRADDLING * chance and divides[groups].mean() >= _LEAST_DIVIDED:
            found.append(Nested(same * scale, name))
    return max(found, key=lambda each: each.companions, default=None)


def _pairs(sizes: Integers) -> Integers:
    return sizes * (sizes - 1)


def _same(codes: Integers) -> int:
    """The ordered pairs with equal codes."""
    return int(_pairs(np.unique(codes, return_counts=True)[1]).sum())
