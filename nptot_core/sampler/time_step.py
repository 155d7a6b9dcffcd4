"""The time step: each topic's distribution over time, from the counts in (bin, topic) cells."""

from dataclasses import dataclass

import numpy as np

from nptot_core.arrays import Floats, Integers
from nptot_core.jit import kernel
from nptot_core.sampler.draws import aligned_zeros, new_key, padded, stream, uniform
from nptot_core.sampler.families import BACKGROUND_WEIGHT, DENSITIES, Family, background_density
from nptot_core.sampler.restaurants import draw_concentration, draw_dirichlet, draw_tables
from nptot_core.sampler.time_bins import TimeBins
from nptot_core.sampler.vector_draw import AT_ONCE, LANES, accumulate, locate, onwards
from nptot_core.settings import Priors
from nptot_core.threads import in_any_order

# The normal-inverse-gamma prior of a component, in standard time.
PRIOR_MEAN, PRIOR_STRENGTH, PRIOR_SHAPE, PRIOR_SCALE = 0.5, 1e-3, 1.0, 1e-4

SPARE_COMPONENTS = 3
_STARTING_SCALES = (1, 6, 20)
_NEGLIGIBLE = 1e-12  # smaller factors would multiply into subnormal numbers, which are slow


@dataclass
class TimeModel:
    """C components in standard time, and each topic's mixture of them."""

    means: Floats  # (C,)
    sds: Floats  # (C,)
    base: Floats  # (C,) the corpus's own mixture, which topics' mixtures are drawn around
    mixtures: Floats  # (K, C)
    curve_concentration: float
    component_concentration: float


def initial_time_model(bins: TimeBins, volume: Integers, n_topics: int, priors: Priors) -> TimeModel:
    """Components at several scales, because one that holds much data moves and narrows only slowly."""
    scales = [count for count in _STARTING_SCALES if len(bins) and count <= max(1, len(bins) // 2)]
    means, sds, base = [np.empty(0)], [np.empty(0)], [np.empty(0)]
    for count in scales:
        rank = (np.cumsum(volume) - 0.5 * volume) / volume.sum()
        edges = np.interp(np.linspace(0, 1, count + 1), rank, bins.middles.clip(0, 1))
        means.append(0.5 * (edges[:-1] + edges[1:]))
        sds.append(np.maximum(0.55 * np.diff(edges), bins.floor_at(means[-1])))
        base.append(np.full(count, 1 / (count * len(scales))))
    return TimeModel(
        means=np.concatenate(means),
        sds=np.concatenate(sds),
        base=np.concatenate(base),
        mixtures=np.tile(np.concatenate(base), (n_topics, 1)),
        curve_concentration=priors.curve_concentration or 20.0,
        component_concentration=priors.component_concentration or 10.0,
    )


def component_densities(model: TimeModel, bins: TimeBins, family: Family) -> Floats:
    """(T, padded C + 1) float32, the background last. Each row is scaled to a largest value of 1."""
    n_components = len(model.means)
    exact = DENSITIES[family](model.means, model.sds, bins.starts, bins.ends)
    background = background_density(bins.starts, bins.ends)
    scale = 1 / np.maximum(exact.max(axis=1, initial=0), background)
    densities = aligned_zeros((len(bins), padded(n_components + 1)), np.float32)
    densities[:, :n_components], densities[:, n_components] = exact * scale[:, None], background * scale
    densities *= densities > _NEGLIGIBLE
    return densities


def _with_background(mixtures: Floats) -> Floats:
    """(K, padded C + 1) float32 weights, to go with `component_densities`."""
    n_topics, n_components = mixtures.shape
    weights = aligned_zeros((n_topics, padded(n_components + 1)), np.float32)
    weights[:, :n_components] = np.where(mixtures > _NEGLIGIBLE, (1 - BACKGROUND_WEIGHT) * mixtures, 0)
    weights[:, n_components] = BACKGROUND_WEIGHT
    return weights


def topic_shares(mixtures: Floats, weights: Floats, densities: Floats, width: int) -> Floats:
    """(T + 1, width) float32: each topic's probability in each bin, and last for an undated document."""
    by_component = np.zeros((densities.shape[1], width), np.float32)
    by_component[:, : len(weights)] = _with_background(mixtures).T
    return _shares(densities, by_component, np.maximum(weights, _NEGLIGIBLE).astype(np.float32))


@kernel
def _shares(densities: Floats, by_component: Floats, weights: Floats) -> Floats:
    shares = np.zeros((len(densities) + 1, by_component.shape[1]), np.float32)
    for t in range(len(densities)):
        row = shares[t]
        for c in range(len(by_component)):
            density, mixtures = densities[t, c], by_component[c]
            if density > 0:
                for k in range(len(row)):
                    row[k] += density * mixtures[k]
        total = 0.0
        for k in range(len(weights)):
            row[k] *= weights[k]
            total += row[k]
        scale = np.float32(1 / total)
        for k in range(len(weights)):
            row[k] = max(row[k] * scale, np.float32(_NEGLIGIBLE))
    for k in range(len(weights)):
        shares[-1, k] = weights[k]
    return shares


def resample_time_model(
    model: TimeModel,
    bins: TimeBins,
    densities: Floats,
    cells: Integers,
    priors: Priors,
    random: np.random.Generator,
    threads: int,
) -> tuple[TimeModel, Floats]:
    """One Gibbs scan of the time HDP. Also returns the expected values of the mixtures that it drew."""
    by_topic, by_bin = _assign(model, densities, cells, new_key(random), threads)
    tables = draw_tables(by_topic, model.curve_concentration * model.base, random)
    used, n_tables = tables > 0, int(tables.sum())
    curve = priors.curve_concentration or draw_concentration(
        model.curve_concentration, n_tables, by_topic.sum(axis=1), random
    )
    component = priors.component_concentration or draw_concentration(
        model.component_concentration, int(used.sum()), np.array([n_tables]), random
    )
    # Spare components, drawn from the prior, stand for the infinitely many unused ones.
    base = draw_dirichlet(np.append(tables[used], [component / SPARE_COMPONENTS] * SPARE_COMPONENTS), random)
    means, sds = _draw_components(by_bin[used], model.means[used], model.sds[used], bins, random)
    parameters = np.tile(curve * base, (len(by_topic), 1))
    parameters[:, :-SPARE_COMPONENTS] += by_topic[:, used]
    updated = TimeModel(means, sds, base, draw_dirichlet(parameters, random), curve, component)
    return updated, parameters / parameters.sum(axis=1, keepdims=True)


def _assign(
    model: TimeModel, densities: Floats, cells: Integers, key: int, threads: int
) -> tuple[Integers, Integers]:
    """Give each count a component. Returns the counts (K, C) and (C, T); the background's are dropped."""
    weights, n_components = _with_background(model.mixtures), len(model.means)
    by_topic = np.zeros((threads, *weights.shape), np.int32)
    by_bin = np.zeros(densities.shape, np.int32)
    in_any_order(
        threads,
        threads,
        lambda me: _assign_bins(weights, densities, cells, key, me, threads, by_topic[me], by_bin),
    )
    return by_topic.sum(axis=0)[:, :n_components], by_bin.T[:n_components]


@kernel
def _assign_bins(
    weights: Floats,
    densities: Floats,
    cells: Integers,
    key: int,
    thread: int,
    threads: int,
    by_topic: Integers,
    by_bin: Integers,
) -> None:
    n_topics, width = weights.shape
    n_blocks, no_shift = width // LANES, np.float32(0)
    sums, totals = np.zeros(AT_ONCE * width, np.float32), np.zeros(AT_ONCE, np.float32)
    present = np.zeros(n_topics + AT_ONCE, np.uint32)
    for t in range(thread, len(densities), threads):
        random, n_present = stream(key, t), 0
        for k in range(n_topics):
            present[n_present] = k
            n_present += cells[t, k] > 0
        for j in range(n_present):
            if j % AT_ONCE == 0:
                topics = onwards(present, j)
                accumulate(densities[t], 0, weights, no_shift, topics, topics, n_blocks, sums, width, totals)
            k, own_sums, total = present[j], onwards(sums, j % AT_ONCE * width), totals[j % AT_ONCE]
            for _ in range(cells[t, k]):
                random, fraction = uniform(random)
                component = locate(own_sums, n_blocks, fraction * total)
                by_topic[k, component] += 1
                by_bin[t, component] += 1


def _draw_components(
    by_bin: Integers, means: Floats, sds: Floats, bins: TimeBins, random: np.random.Generator
) -> tuple[Floats, Floats]:
    """From the normal-inverse-gamma posterior, followed by the spare components."""
    counts, centres, squares = (
        np.append(moment, [0.0] * SPARE_COMPONENTS)
        for moment in _moments(np.ascontiguousarray(by_bin), means, sds, bins.starts, bins.ends)
    )
    strength = PRIOR_STRENGTH + counts
    centre = (PRIOR_STRENGTH * PRIOR_MEAN + counts * centres) / strength
    scale = PRIOR_SCALE + 0.5 * (squares + PRIOR_STRENGTH * counts / strength * (centres - PRIOR_MEAN) ** 2)
    new_sds = np.sqrt(scale / np.maximum(random.standard_gamma(PRIOR_SHAPE + 0.5 * counts), 1e-30))
    new_means = centre + new_sds / np.sqrt(strength) * random.standard_normal(len(counts))
    return new_means, np.maximum(new_sds, bins.floor_at(new_means))


@kernel
def _moments(by_bin: Integers, means: Floats, sds: Floats, starts: Floats, ends: Floats) -> Floats:
    """Each component's count, mean and sum of squared deviations.

    A date is an interval. The moment within it is unknown, and is expected nearer the component's mean.
    """
    moments = np.zeros((3, len(means)))
    for c in range(len(means)):
        count = first = second = 0.0
        for t in range(len(starts)):
            if by_bin[c, t]:
                spread = (ends[t] - starts[t]) ** 2 / 12
                trust = sds[c] ** 2 / (sds[c] ** 2 + spread)
                deviation = trust * (0.5 * (starts[t] + ends[t]) - means[c])
                count += by_bin[c, t]
                first += by_bin[c, t] * deviation
                second += by_bin[c, t] * (deviation * deviation + trust * spread)
        moments[0, c], moments[1, c] = count, means[c] + first / count
        moments[2, c] = max(second - first * first / count, 0.0)
    return moments


def match_moments(model: TimeModel, bins: TimeBins, cells: Integers, family: Family) -> TimeModel:
    """One component a topic, with the mean and variance of the topic's dates, as TOT fits its Beta."""
    middles, n_topics = bins.middles, len(model.mixtures)
    core = (middles >= 0) & (middles <= 1)
    counts = cells[: len(bins), :n_topics][core]
    middles, spreads = middles[core, None], (bins.ends - bins.starts)[core, None] ** 2 / 12
    # One imaginary date spread evenly over the range gives an empty topic a flat curve.
    totals = counts.sum(axis=0) + 1
    means = ((counts * middles).sum(axis=0) + 0.5) / totals
    variances = ((counts * ((middles - means) ** 2 + spreads)).sum(axis=0) + 1 / 12) / totals
    sds = np.maximum(np.sqrt(variances), bins.floor_at(means))
    if family == "beta":
        sds = np.minimum(sds, 0.9 * np.sqrt(means * (1 - means)))
    base = totals / totals.sum()
    return TimeModel(
        means, sds, base, np.eye(n_topics), model.curve_concentration, model.component_concentration
    )
