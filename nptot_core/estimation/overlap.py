"""Two groups' shares at the same times, by overlap weights, with a cluster-robust variance.

Weights: Li, Morgan and Zaslavsky (2018). Variance and degrees of freedom: Bell and McCaffrey (2002).
docs/contrasts.md has the equations.
"""

from typing import NamedTuple, Self

import numpy as np
from scipy import sparse, special

from nptot_core.arrays import Booleans, Floats, Integers
from nptot_core.errors import InputError
from nptot_core.jit import bare_kernel

# Three against three can be split in ten ways, so chance alone gives the most extreme one too often.
FEWEST_CLUSTERS = 4
_MOST_CELLS = 128
# More clusters than this are joined, which leaves them independent and keeps every matrix small.
_MOST_CLUSTERS = 300
# With a and b clusters, the trend may use this part of a b / (a + b) of their degrees of freedom.
_TREND_PART = 0.8
# With less overlap than this, the groups meet only at an edge of their times.
_LEAST_OVERLAP = 0.01
_NEWTON_STEPS = 25
_RIDGE, _LEAST_LEFT, _TINY = 1e-9, 1e-3, 1e-100


class Members(NamedTuple):
    """The documents of the two groups, earliest first and the undated last."""

    positions: Integers
    moments: Floats  # NaN if undated
    in_a: Booleans
    weights: Floats  # all above zero
    clusters: Integers
    coarsest: Integers | None  # the clusters that decide how closely the trend may follow, if other ones
    strata: Integers | None  # codes from 0 of a column whose mix is held fixed


class Contrast(NamedTuple):
    shares: Floats  # (2, K) of A and of B
    error: Floats  # (K,) the standard error of their difference
    freedom: Floats | float  # its degrees of freedom
    n_clusters: tuple[int, int]
    overlap: float  # from 0 to 1: how much of the two groups' weight lies at times when both are present
    word_weights: Floats  # (D,) of each word of a document, in its group's shares


class NoOverlapError(InputError):
    """The groups have no time, or no stratum, in common."""


class FewClustersError(InputError):
    def __init__(self, n_clusters: tuple[int, int]) -> None:
        super().__init__(n_clusters)
        self.n_clusters = n_clusters


class _Layout(NamedTuple):
    """A block is one group's documents in a cell, a part those in a cluster, and a unit one or more parts.

    The key of each is twice the number of its cell or cluster, plus 1 in group B.
    """

    parts: Integers  # of each document
    part_keys: Integers
    unit_of_part: Integers
    keys: Integers  # (J,) of the units
    in_blocks: Floats  # (J, blocks) each unit's weight in each

    @classmethod
    def of(cls, clusters: Integers, blocks: Integers, n_blocks: int, weights: Floats) -> Self:
        parts, part_keys = _renumbered(2 * _renumbered(clusters)[0] + (blocks & 1))
        unit_of_part, keys = _renumbered(part_keys % (2 * _MOST_CLUSTERS))
        sums = np.bincount(unit_of_part[parts] * n_blocks + blocks, weights, len(keys) * n_blocks)
        return cls(parts, part_keys, unit_of_part, keys, sums.astype(float).reshape(-1, n_blocks))


class _Units(NamedTuple):
    keys: Integers  # (J,)
    in_blocks: Floats  # (J, blocks) its overlap weight in each
    squares: Floats  # (J,) the sum of its clusters' squared overlap weights
    evidence: Floats  # (J,) the same, were the two groups weighted alike


def contrast(counts: sparse.csr_array, lengths: Integers, members: Members) -> Contrast:
    """Document d has the value `counts[d, k] / lengths[d]` in series k."""
    in_b = (~members.in_a).view(np.int8)
    cells, times = _time_cells(members.moments)
    strata = np.zeros(len(times), int)
    if members.strata is not None:
        n_strata = int(members.strata.max()) + 1
        cells, keys = _renumbered(cells * n_strata + members.strata)
        times, strata = times[keys // n_strata], keys % n_strata
    blocks, n_blocks, weights = 2 * cells + in_b, 2 * len(times), members.weights / members.weights.mean()
    parts, part_keys, unit_of_part, keys, in_blocks = own = _Layout.of(
        members.clusters, blocks, n_blocks, weights
    )
    _require_clusters(part_keys)
    coarsest = own if members.coarsest is None else _Layout.of(members.coarsest, blocks, n_blocks, weights)

    basis, totals = _basis(times, strata, coarsest), in_blocks.sum(axis=0).reshape(-1, 2)
    chance = _propensity(basis, totals)
    tilt = np.column_stack([1 - chance, chance])
    sizes, (a, b) = (totals * tilt).sum(axis=0), totals.sum(axis=0)
    overlap = min(float(sizes.min() * (a + b) / (a * b)), 1.0)
    if overlap < _LEAST_OVERLAP:
        raise NoOverlapError
    shared = chance * (1 - chance)
    alike = np.bincount(parts, weights * shared[cells])
    n_clusters = _require_clusters(
        part_keys[alike > _LEAST_OVERLAP * shared.max() * np.bincount(parts, weights)]
    )
    weights *= tilt.ravel()[blocks]
    squares, evidence = (
        np.bincount(unit_of_part, each**2).astype(float) for each in (np.bincount(parts, weights), alike)
    )

    unit_sums, block_sums = np.zeros((len(keys), counts.shape[1])), np.zeros((n_blocks, counts.shape[1]))
    scale, (unit_of, block_of) = np.zeros(len(lengths)), np.zeros((2, len(lengths)), np.int32)
    for whole, each in ((scale, weights), (unit_of, unit_of_part[parts]), (block_of, blocks)):
        whole[members.positions] = each
    scale /= np.maximum(lengths, 1)
    offsets, columns = (np.require(each, np.int32, ["C", "W"]) for each in (counts.indptr, counts.indices))
    values = np.require(counts.data, np.float32, ["C", "W"])
    _add_up(offsets, columns, values, scale, unit_of, block_of, unit_sums, block_sums)

    shares = block_sums.reshape(len(times), 2, -1).sum(axis=0) / sizes[:, None]
    cell_of, group_of = np.divmod(np.arange(n_blocks), 2)
    design = _beside(basis[cell_of], _indicators(group_of)[:, 1:])
    error, freedom = _error(
        design, _Units(keys, in_blocks * tilt.ravel(), squares, evidence), unit_sums, block_sums
    )
    return Contrast(shares, error, freedom, n_clusters, overlap, scale)


def _renumbered(codes: Integers) -> tuple[Integers, Integers]:
    """Codes from 0 without gaps, and the old code of each."""
    present = np.zeros(codes.max() + 1, bool)
    present[codes] = True
    return (np.cumsum(present, dtype=np.int32) - 1)[codes], np.flatnonzero(present)


def _require_clusters(part_keys: Integers) -> tuple[int, int]:
    in_b = int(np.count_nonzero(part_keys & 1))
    n_clusters = len(part_keys) - in_b, in_b
    if min(n_clusters) < FEWEST_CLUSTERS:
        raise FewClustersError(n_clusters)
    return n_clusters


def _time_cells(moments: Floats) -> tuple[Integers, Floats]:
    """Each document's cell, and each cell's mean time. Cells are about equally full, and divide no date."""
    n_dated = int(np.searchsorted(moments, np.nan))
    firsts = np.flatnonzero(np.diff(moments[:n_dated], prepend=-np.inf))
    if len(firsts) > _MOST_CELLS:
        firsts = np.searchsorted(moments, moments[np.arange(_MOST_CELLS) * n_dated // _MOST_CELLS])
    bounds = np.unique(np.append(firsts, [n_dated, len(moments)]))
    sizes = np.diff(bounds)
    return np.repeat(np.arange(len(sizes), dtype=np.int32), sizes), np.add.reduceat(
        moments, bounds[:-1]
    ) / sizes


def _basis(times: Floats, strata: Integers, layout: _Layout) -> sparse.csr_array:
    """A row for each cell: a linear spline with as many knots as the clusters can bear, and the strata.

    Clusters that follow one another, as presidents do, bear few: a trend that could follow each would leave
    nothing to compare. Clusters that last, as outlets do, bear a knot for every cell.
    """
    in_cells, in_b = layout.in_blocks[:, ::2] + layout.in_blocks[:, 1::2], layout.keys & 1
    # One more for the mean, which every trend fits.
    most = 1 + _TREND_PART * len(in_b) * in_b.var()
    dates, date_of = np.unique(times, return_inverse=True)
    in_dates = in_cells @ _indicators(date_of)
    n_knots = n_dated = int(np.isfinite(dates).sum())
    while True:
        spline = np.zeros((len(dates), n_knots + len(dates) - n_dated))
        spline[n_dated:, n_knots:] = 1
        if n_dated:
            places = np.linspace(0, n_dated - 1, n_knots).round().astype(int)
            hats = [np.interp(dates[:n_dated], dates[places], row) for row in np.eye(n_knots)]
            spline[:n_dated, :n_knots] = np.column_stack(hats)
        loads = in_dates @ spline
        fitted = np.linalg.solve(_ridged(spline.T * in_dates.sum(axis=0) @ spline), loads.T)
        leverage = ((loads * fitted.T).sum(axis=1) / in_dates.sum(axis=1)).sum()
        if n_knots <= 2 or leverage <= most:
            break
        n_knots = max(min(n_knots * 4 // 5, int(n_knots * most / leverage) + 1), 2)
    return _beside(sparse.csr_array(spline)[date_of], _indicators(strata)[:, 1:])


def _indicators(codes: Integers) -> sparse.csr_array:
    return sparse.csr_array((np.ones(len(codes)), codes, np.arange(len(codes) + 1)))


def _beside(left: sparse.csr_array, right: sparse.csr_array) -> sparse.csr_array:
    return sparse.csr_array(sparse.hstack([left, right]))


def _gram(design: sparse.csr_array, weights: Floats) -> Floats:
    return _ridged((design.T @ design.multiply(weights[:, None])).toarray())


def _ridged(gram: Floats) -> Floats:
    """Solvable even where a knot or a stratum has no weight."""
    return gram + _RIDGE * float(np.trace(gram)) / len(gram) * np.eye(len(gram))


def _propensity(basis: sparse.csr_array, totals: Floats) -> Floats:
    """For each cell, the chance that a unit of weight is A's, by logistic regression on the basis."""
    both = totals.sum(axis=1)

    def loss(logits: Floats) -> float:
        return float(both @ np.logaddexp(0, logits) - totals[:, 0] @ logits)

    logits = np.full(len(both), np.log(totals[:, 0].sum() / totals[:, 1].sum()))
    for _ in range(_NEWTON_STEPS):
        chance = special.expit(logits)
        gradient = basis.T @ (totals[:, 0] - both * chance)
        if np.abs(gradient).max() < 1e-9 * totals.sum(axis=0).min():
            break
        step = basis @ np.linalg.solve(_gram(basis, both * (chance * (1 - chance) + 1e-12)), gradient)
        # Newton's method overshoots where one group is rare.
        logits = min((logits + step / 4**halvings for halvings in range(6)), key=loss)
    chances: Floats = special.expit(logits)
    return chances


def _error(
    design: sparse.csr_array, units: _Units, unit_sums: Floats, block_sums: Floats
) -> tuple[Floats, float]:
    """The difference's standard errors and degrees of freedom, from how units stray from trend and group."""
    clusters, in_b = np.divmod(units.keys, 2)
    loads, sizes = units.in_blocks @ design, units.in_blocks.sum(axis=1)
    signs = (np.array([1, -1]) / np.bincount(in_b, sizes))[in_b]
    projector = np.linalg.solve(_gram(design, units.in_blocks.sum(axis=0)), loads.T).T
    residuals = unit_sums - projector @ (design.T @ block_sums)

    # A fit passes close to its own data. `left` has the residuals that clusters' random effects would leave.
    left = (np.diag(sizes) - projector @ loads.T) * (np.sqrt(units.squares) / (sizes + _TINY))
    into_clusters = _indicators(clusters).T.multiply(signs).tocsr()
    scores, true = into_clusters @ left, np.bincount(clusters, signs**2 * units.squares)
    inflation = np.sqrt(true / np.maximum((scores**2).sum(axis=1), _LEAST_LEFT * true + _TINY))[:, None]
    covariance = (scores * inflation) @ (scores * inflation).T
    variance = ((into_clusters @ residuals * inflation) ** 2).sum(axis=0)

    # A small group may by chance lack the few clusters that hold most of a topic, and so look steady. So the
    # variance is at least what it would be if the clusters of both groups varied alike.
    expected = np.maximum((left**2).sum(axis=1), _LEAST_LEFT * units.squares + _TINY)
    pooled = true.sum() * (units.evidence / expected) @ residuals**2 / units.evidence.sum()
    return np.sqrt(np.maximum(variance, pooled)), float(np.trace(covariance) ** 2 / (covariance**2).sum())


def warm_up() -> None:
    """Compile or load the kernel."""
    each, counts = np.arange(8), sparse.csr_array(np.eye(8, dtype=np.float32))
    contrast(counts, each, Members(each, np.zeros(8), each < 4, np.ones(8), each, None, None))


@bare_kernel
def _add_up(
    offsets: Integers,
    columns: Integers,
    values: Floats,
    scale: Floats,
    units: Integers,
    blocks: Integers,
    unit_sums: Floats,
    block_sums: Floats,
) -> None:
    for document in range(len(scale)):
        if scale[document] > 0:
            for entry in range(offsets[document], offsets[document + 1]):
                unit_sums[units[document], columns[entry]] += scale[document] * values[entry]
                block_sums[blocks[document], columns[entry]] += scale[document] * values[entry]
