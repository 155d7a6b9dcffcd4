"""Kernels that sample the topics of documents the fit never saw, with the topics held fixed.

A token of word w takes topic k with weight (counts[k] + prior[k]) * tilt[k] * word_topic[w, k]. The part
from `prior` is summed once a token, so a draw usually visits only the topics that the document uses.

Each document's random stream is seeded by its own words: its result does not depend on its batch.
"""

import math

import numpy as np

from nptot_core.arrays import Floats, Integers
from nptot_core.jit import inner_kernel, summing_kernel

_MULTIPLIER = np.uint64(6364136223846793005)
_INCREMENT = np.uint64(1442695040888963407)
_UNUSED_BITS = np.uint64(11)
_HALF_BITS = np.uint64(32)


@inner_kernel
def _uniform(stream: Integers) -> float:
    stream[0] = stream[0] * _MULTIPLIER + _INCREMENT
    return float(np.int64(stream[0] >> _UNUSED_BITS)) * 2.0**-53


@inner_kernel
def _begin(words: Integers, word_topic: Floats, base: Floats, openings: Floats, stream: Integers) -> None:
    """Seed the stream, and sum each token's weight from `base`, which is prior * tilt."""
    stream[0] = _INCREMENT
    for i in range(len(words)):
        word = np.uint64(words[i])
        stream[0] = (stream[0] ^ (stream[0] >> _HALF_BITS) ^ word) * _MULTIPLIER
        opening = np.float32(0)
        for k in range(len(base)):
            opening += base[k] * word_topic[word, k]
        openings[i] = opening


@inner_kernel
def _redraw(
    weights: Floats,
    opening: float,
    old: int,
    base: Floats,
    tilt: Floats,
    counts: Floats,
    used: Integers,
    masses: Floats,
    credit: Floats,
    uniform: float,
) -> tuple[int, float]:
    """Move one token from topic `old` (-1 if it has none). Gives its new topic and the total weight.

    `weights` is the token's row of word_topic. `used` lists the topics with counts, and its last entry is
    their number. Unless empty, `credit` gains the probability that `counts` gives to each topic.
    """
    n_used = used[-1]
    if old >= 0:
        counts[old] -= 1
        if counts[old] == 0:
            slot = 0
            while used[slot] != old:
                slot += 1
            n_used -= 1
            used[slot] = used[n_used]
    seated = np.float32(0)
    for slot in range(n_used):
        k = np.uint32(used[slot])
        masses[slot] = counts[k] * tilt[k] * weights[k]
        seated += masses[slot]
    total = float(seated) + opening
    if len(credit):
        scale = 1 / total
        for slot in range(n_used):
            credit[np.uint32(used[slot])] += masses[slot] * scale

    point = uniform * total
    if point < seated:
        slot = 0
        while slot < n_used - 1 and point >= masses[slot]:
            point -= masses[slot]
            slot += 1
        new = int(used[slot])
    else:
        point -= seated
        new = 0
        while new < len(base) - 1 and point >= base[new] * weights[new]:
            point -= base[new] * weights[new]
            new += 1
    if counts[new] == 0:
        used[n_used] = new
        n_used += 1
    counts[new] += 1
    used[-1] = n_used
    return new, total


@summing_kernel
def gibbs(
    words: Integers,
    offsets: Integers,
    word_topic: Floats,
    bases: Floats,
    tilts: Floats,
    kept_sweeps: Integers,
    means: Floats,
    samples: Floats,
    log_likelihoods: Floats,
) -> None:
    """Run one chain a document: half of `kept_sweeps` (n,) to settle, then all of them to average.

    Fills `means` (n, K), zero on entry, with expected token counts. It adds each draw's probabilities and
    not its outcome, which removes most of the noise. `samples` (n, S, K) gets S evenly spaced states, and
    `log_likelihoods` (n, L), zero on entry, log P(words | topics) of the last L sweeps. S and L may be 0.
    """
    n_topics, n_samples = word_topic.shape[1], samples.shape[1]
    assigned = np.empty(len(words), np.int32)
    used = np.empty(n_topics + 1, np.int32)
    openings, inverses = np.empty(len(words), np.float32), np.empty(len(words), np.float32)
    counts, masses = np.empty(n_topics, np.float32), np.empty(n_topics, np.float32)
    credit = np.empty(n_topics, np.float64)
    stream = np.empty(1, np.uint64)
    for d in range(len(offsets) - 1):
        document = words[offsets[d] : offsets[d + 1]]
        base, tilt, kept = bases[d], tilts[d], kept_sweeps[d]
        _begin(document, word_topic, base, openings, stream)
        used[-1] = 0
        for k in range(n_topics):
            counts[k] = credit[k] = 0
        for i in range(len(document)):
            assigned[i], inverses[i] = -1, 0
        for sweep in range(-(kept // 2), kept):
            credited = credit[: n_topics if sweep >= 0 else 0]
            for i in range(len(document)):
                weights, uniform = word_topic[document[i]], _uniform(stream)
                assigned[i], total = _redraw(
                    weights, openings[i], assigned[i], base, tilt, counts, used, masses, credited, uniform
                )
                inverses[i] += (sweep >= 0) / total
            if sweep >= 0 and (sweep + 1) * n_samples // kept > sweep * n_samples // kept:
                for k in range(n_topics):
                    samples[d, sweep * n_samples // kept, k] = counts[k]
            if kept - sweep <= log_likelihoods.shape[1]:
                for i in range(len(document)):
                    log_likelihoods[d, sweep - kept] += math.log(word_topic[document[i], assigned[i]])
        for i in range(len(document)):
            weights = word_topic[document[i]]
            for k in range(n_topics):
                means[d, k] += inverses[i] * weights[k]
        for k in range(n_topics):
            means[d, k] = (means[d, k] * base[k] + credit[k]) / kept


@summing_kernel
def left_to_right(
    words: Integers,
    offsets: Integers,
    word_topic: Floats,
    bases: Floats,
    tilts: Floats,
    n_particles: int,
    revisits: int,
    log_likelihoods: Floats,
) -> None:
    """Add to `log_likelihoods` (n,) the log probability of each word given the words before it.

    Before each word, every particle redraws `revisits` earlier tokens. Particles are weighted by how well
    they predicted, and resampled when the weights grow uneven, so more particles approach the exact value.
    """
    n_topics = word_topic.shape[1]
    assigned, used = (
        np.empty((n_particles, len(words)), np.int32),
        np.empty((n_particles, n_topics + 1), np.int32),
    )
    counts = np.empty((n_particles, n_topics), np.float32)
    openings, masses = np.empty(len(words), np.float32), np.empty(n_topics, np.float32)
    importance, tilted = np.empty(n_particles, np.float64), np.empty(n_particles, np.float64)
    copies, stream = np.empty(n_particles, np.int32), np.empty(1, np.uint64)
    no_credit = tilted[:0]
    for d in range(len(offsets) - 1):
        document = words[offsets[d] : offsets[d + 1]]
        base, tilt = bases[d], tilts[d]
        _begin(document, word_topic, base, openings, stream)
        base_total = 0.0
        for k in range(n_topics):
            base_total += base[k]
        for p in range(n_particles):
            importance[p], tilted[p], used[p, -1] = 1 / n_particles, 0, 0
            for k in range(n_topics):
                counts[p, k] = 0

        for n in range(len(document)):
            predicted = normaliser = squares = 0.0
            for p in range(n_particles):
                own_counts, own_used = counts[p], used[p]
                for left in range(min(revisits, n), -1, -1):
                    i = int(_uniform(stream) * n) if left else n
                    old = assigned[p, i] if left else -1
                    weights, uniform = word_topic[document[i]], _uniform(stream)
                    assigned[p, i], total = _redraw(
                        weights,
                        openings[i],
                        old,
                        base,
                        tilt,
                        own_counts,
                        own_used,
                        masses,
                        no_credit,
                        uniform,
                    )
                    if left:
                        tilted[p] -= tilt[old]
                    else:
                        normaliser += importance[p] * (max(tilted[p], 0) + base_total)
                        importance[p] *= total
                    tilted[p] += tilt[assigned[p, i]]
                predicted += importance[p]
            log_likelihoods[d] += math.log(predicted / normaliser)
            for p in range(n_particles):
                importance[p] /= predicted
                squares += importance[p] * importance[p]
            if squares * n_particles < 2:
                continue

            # Systematic resampling, in place: spare copies overwrite the particles that get none.
            reach, placed = _uniform(stream), 0
            for p in range(n_particles):
                reach += importance[p] * n_particles
                copies[p] = (n_particles if p == n_particles - 1 else min(int(reach), n_particles)) - placed
                placed += copies[p]
                importance[p] = 1 / n_particles
            donor = 0
            for p in range(n_particles):
                if copies[p] > 0:
                    continue
                while copies[donor] < 2:
                    donor += 1
                copies[donor] -= 1
                tilted[p], used[p, -1] = tilted[donor], used[donor, -1]
                for k in range(n_topics):
                    counts[p, k], used[p, k] = counts[donor, k], used[donor, k]
                for i in range(n + 1):
                    assigned[p, i] = assigned[donor, i]
