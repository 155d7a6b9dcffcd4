"""The tokens of groups of topics, gathered group by group, and the way back."""

from typing import NamedTuple

import numpy as np

from nptot_core.arrays import Integers
from nptot_core.jit import kernel
from nptot_core.sampler.layout import Layout
from nptot_core.threads import in_any_order

_index = np.uint64


class Grouped(NamedTuple):
    """Each group's tokens, in the layout's order."""

    group_of: Integers  # (K,) each topic's group, or -1
    parts: Integers  # (P + 1,) the first document of each part of the layout; threads take a part each
    starts: Integers  # (G, P + 1) where each part's tokens begin, and the group's end
    marked: Integers  # twice the word, plus one where a document begins
    sides: Integers  # 0 or 1
    owners: Integers  # each token's document; empty unless asked for

    def of(self, group: int) -> tuple[Integers, Integers, Integers]:
        tokens = slice(self.starts[group, 0], self.starts[group, -1])
        return self.marked[tokens], self.sides[tokens], self.owners[tokens]


def group_tokens(
    layout: Layout, z: Integers, group_of: Integers, side_of: Integers, with_owners: bool, threads: int
) -> Grouped:
    parts = np.searchsorted(layout.offsets, np.linspace(0, len(z), threads + 1))
    edges, n_groups = layout.offsets[parts], int(group_of.max()) + 1
    counts = in_any_order(threads, threads, lambda p: _count(z[edges[p] : edges[p + 1]], group_of, n_groups))
    by_group = np.pad(np.transpose(counts), ((0, 0), (1, 0)))
    starts, n_tokens = by_group.cumsum().reshape(by_group.shape), int(by_group.sum())
    marked, sides = np.empty(n_tokens, np.uint32), np.empty(n_tokens, np.uint8)
    grouped = Grouped(group_of, parts, starts, marked, sides, np.empty(n_tokens * with_owners, np.int32))
    in_any_order(threads, threads, lambda part: _gather(layout, z, side_of, grouped, part))
    return grouped


@kernel
def _count(z: Integers, group_of: Integers, n_groups: int) -> Integers:
    counts = np.zeros(n_groups + 1, np.int64)
    for k in z:
        counts[_index(group_of[k] + 1)] += 1
    return counts[1:]


@kernel
def _gather(layout: Layout, z: Integers, side_of: Integers, grouped: Grouped, part: int) -> None:
    cursors, last_document = grouped.starts[:, part].copy(), np.full(len(grouped.starts), -1)
    for d in range(grouped.parts[part], grouped.parts[part + 1]):
        for i in range(layout.offsets[d], layout.offsets[d + 1]):
            k = z[_index(i)]
            if grouped.group_of[k] >= 0:
                group = _index(grouped.group_of[k])
                at = _index(cursors[group])
                grouped.marked[at] = 2 * layout.words[_index(i)] + (last_document[group] != d)
                grouped.sides[at] = side_of[k]
                if len(grouped.owners):
                    grouped.owners[at] = d
                cursors[group] += 1
                last_document[group] = d


def move_second_sides(layout: Layout, z: Integers, grouped: Grouped, targets: Integers, threads: int) -> None:
    """Give the tokens on each group's second side the group's target topic, where it has one."""
    edges = layout.offsets[grouped.parts]
    in_any_order(threads, len(edges) - 1, lambda p: _move(z[edges[p] : edges[p + 1]], grouped, p, targets))


@kernel
def _move(z: Integers, grouped: Grouped, part: int, targets: Integers) -> None:
    cursors = grouped.starts[:, part].copy()
    for i in range(len(z)):
        group = grouped.group_of[z[i]]
        if group >= 0 and targets[group] >= 0:
            z[i] = targets[group] if grouped.sides[cursors[group]] else z[i]
            cursors[group] += 1
