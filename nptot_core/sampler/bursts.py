"""Births of time components where the counts ask for one. Draws from the prior seldom land on a burst."""

import math
from dataclasses import replace

import numpy as np

from nptot_core.arrays import Floats, Integers
from nptot_core.jit import kernel
from nptot_core.sampler.time_bins import TimeBins
from nptot_core.sampler.time_step import TimeModel

_BIRTHS_AT_ONCE = 4
_ENOUGH_COMPONENTS = 124
_EVIDENCE_BEYOND_CHANCE = 6.0  # nats


def add_bursts(model: TimeModel, bins: TimeBins, cells: Integers, shares: Floats) -> TimeModel:
    """Add components over the runs of bins in which a topic most exceeds its share."""
    room = min(_BIRTHS_AT_ONCE, min(_ENOUGH_COMPONENTS, 8 + len(bins)) - len(model.means))
    if room <= 0:
        return model
    n_topics = len(model.mixtures)
    gains, firsts, lasts, excesses = _best_runs(cells[: len(bins)], shares, n_topics)
    needed = math.log(n_topics * len(bins)) + _EVIDENCE_BEYOND_CHANCE
    topics = np.argsort(-gains, kind="stable")[:room]
    topics = topics[gains[topics] > needed]
    if not len(topics):
        return model
    starts, ends = bins.starts[firsts[topics].astype(int)], bins.ends[lasts[topics].astype(int)]
    means = 0.5 * (starts + ends)
    added = np.zeros((n_topics, len(topics)))
    added[topics, np.arange(len(topics))] = excesses[topics] / cells[: len(bins), topics].sum(axis=0)
    # Other topics may share the burst: each gets a little of it, which the next step can take away.
    base = 0.1 * excesses[topics] / cells[: len(bins)].sum()
    mixtures = np.hstack([model.mixtures, added + base])
    return replace(
        model,
        means=np.append(model.means, means),
        sds=np.append(model.sds, np.maximum(0.3 * (ends - starts), bins.floor_at(means))),
        base=np.append(model.base, base) / (1 + base.sum()),
        mixtures=mixtures / mixtures.sum(axis=1, keepdims=True),
    )


@kernel
def _best_runs(cells: Integers, shares: Floats, n_topics: int) -> Floats:
    """For each topic, its run of 1, 2, 4, 8 or 16 bins with the largest Poisson log likelihood ratio.

    Returns rows of that ratio, the run's first and last bin, and its count above the expected one.
    """
    seen, expected = np.zeros((len(cells) + 1, n_topics)), np.zeros((len(cells) + 1, n_topics))
    for t in range(len(cells)):
        volume = 0
        for k in range(n_topics):
            volume += cells[t, k]
        for k in range(n_topics):
            seen[t + 1, k], expected[t + 1, k] = (
                seen[t, k] + cells[t, k],
                expected[t, k] + volume * shares[t, k],
            )
    best = np.zeros((4, n_topics))
    for power in range(8):
        length = 1 << power
        for first in range(0, len(cells) - length + 1, max(1, length // 2)):
            for k in range(n_topics):
                count = seen[first + length, k] - seen[first, k]
                mean = expected[first + length, k] - expected[first, k] + 0.5
                # The ratio is at most this squared excess, which spares most logarithms.
                if max(count - mean, 0.0) ** 2 > 2 * mean * max(best[0, k], 1.0):
                    gain = count * math.log(count / mean) - (count - mean)
                    if gain > best[0, k]:
                        best[0, k], best[1, k], best[2, k], best[3, k] = (
                            gain,
                            first,
                            first + length - 1,
                            count - mean,
                        )
    return best
