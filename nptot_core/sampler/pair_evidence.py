"""Whether a set of tokens is better explained by one topic or by two.

Each document in turn is left out, scored under the two topics and the one that the other documents give, and
put back with new sides. A division that fits only the documents it was made from therefore gains nothing.
A document mixes the two topics in one of a few proportions, whose frequencies are learned along the way.
Its vector, if it has one, is scored with its words.
"""

import math
from typing import NamedTuple

import numpy as np

from nptot_core.arrays import Floats, Integers
from nptot_core.jit import inner_kernel, kernel
from nptot_core.sampler.draws import stream, uniform
from nptot_core.sampler.layout import Layout
from nptot_core.sampler.pair_meaning import VectorEvidence, add_direction, side_odds
from nptot_core.sampler.past import Past
from nptot_core.sampler.word_step import Terms
from nptot_core.threads import in_parallel

_SEARCHING_SCANS = 10
# Two copies of a topic drift into sharing out its rare words. A larger word prior for a few scans melts that.
_WARM_SCANS, _WARMTH = 4, 2.0
# Documents come in random order, so the first of a large group are a fair sample of it.
_MOST_SAMPLED_TOKENS = 60_000
_LEAST_PART = 0.1  # of a document's tokens; with less in a pair, its vector is not worth reading
_MIXES = np.array([0.001, 0.08, 0.23, 0.41, 0.59, 0.77, 0.92, 0.999])

_WordPrior = tuple[np.float32, float]  # eta, and its sum over the vocabulary


class Weighing(NamedTuple):
    gains: Floats  # (G,) nats by which two topics predict a sample of each group better than one
    n_words: Integers  # (G,) words that occur more than once in that sample
    n_tokens: Integers  # (G,) in that sample
    sizes: Integers  # (G, 2) all the group's tokens on each side
    sides: Integers  # of all groups' tokens, in order
    offsets: Integers  # (G + 1,) into `sides`


def weigh_groups(
    layout: Layout,
    z: Integers,
    terms: Terms,
    vectors: VectorEvidence,
    group_of: Integers,
    side_of: Integers | None,
    key: int,
    threads: int,
    past: Past | None = None,
) -> Weighing:
    """Weigh each group of topics. `group_of` gives each topic's group, or -1.

    `side_of` gives each topic's side of its group; without it, a division of each group is searched for.
    A topic of the `past` is on the first side, with all its fixed counts.
    """
    searching, n_groups = side_of is None, int(group_of.max()) + 1
    offsets, marked, sides, owners = _group_tokens(
        layout, z, group_of, group_of * 0 if side_of is None else side_of, n_groups, len(vectors.rows) > 0
    )
    gains, (n_words, n_tokens, seconds) = np.zeros(n_groups), np.zeros((3, n_groups), np.int64)
    # Threads share one iterator, largest group first; taking its next item is atomic.
    waiting = iter(np.argsort(-np.diff(offsets)).tolist())

    def work(_: int) -> None:
        n_ws = np.zeros((round(terms.eta_sum / terms.eta), 2), np.float32)
        for group in waiting:
            part = slice(offsets[group], offsets[group + 1])
            tokens = marked[part], sides[part], owners[part]
            sums = np.zeros((2, vectors.directions.shape[1]), np.float32)
            words: Integers = np.zeros(0, np.int32)
            counts: Floats = np.zeros(0, np.float32)
            if past is not None and (first := int(np.argmax(group_of == group))) < past.n_topics:
                words, counts = past.words_of(first)
                sums[0] = past.direction_sums[first, : sums.shape[1]]
            n_ws[words, 0] = counts
            fixed = float(counts.sum()), len(words), sums
            gains[group], n_words[group], n_tokens[group] = _weigh(
                *tokens,
                layout.offsets,
                vectors,
                n_ws,
                *fixed,
                terms.eta,
                terms.eta_sum,
                searching,
                key + group,
            )
            n_ws[words, 0] = 0
            seconds[group] = np.count_nonzero(sides[part])

    in_parallel(threads, work)
    return Weighing(
        gains, n_words, n_tokens, np.column_stack([np.diff(offsets) - seconds, seconds]), sides, offsets
    )


@kernel
def _group_tokens(
    layout: Layout, z: Integers, group_of: Integers, side_of: Integers, n_groups: int, with_owners: bool
) -> tuple[Integers, Integers, Integers, Integers]:
    """Each group's tokens in order, as twice the word, plus one where a document begins.

    `with_owners`, each group's documents are listed too, from the group's offset on.
    """
    offsets = np.zeros(n_groups + 2, np.int64)
    for k in z:
        offsets[group_of[k] + 1] += 1
    offsets[0] = 0
    cursors = np.zeros(n_groups + 1, np.int64)
    for group in range(n_groups):
        cursors[group + 1] = cursors[group] + offsets[group + 1]
    offsets = cursors.copy()
    marked, sides = np.empty(offsets[-1], np.uint32), np.empty(offsets[-1], np.uint8)
    owners, owner_cursors = np.empty(offsets[-1] * with_owners, np.int32), cursors.copy()
    last_document = np.full(n_groups, -1)
    for d in range(len(layout.bins)):
        for i in range(layout.offsets[d], layout.offsets[d + 1]):
            group = group_of[z[i]]
            if group >= 0:
                marked[cursors[group]] = 2 * layout.words[i] + (last_document[group] != d)
                sides[cursors[group]] = side_of[z[i]]
                cursors[group] += 1
                if with_owners and last_document[group] != d:
                    owners[owner_cursors[group]] = d
                    owner_cursors[group] += 1
                last_document[group] = d
    return offsets, marked, sides, owners


@kernel
def move_second_sides(
    z: Integers, group_of: Integers, offsets: Integers, sides: Integers, targets: Integers
) -> None:
    """Give the tokens on each group's second side the group's target topic, where it has one."""
    cursors = offsets.copy()
    for i in range(len(z)):
        group = group_of[z[i]]
        if group >= 0 and targets[group] >= 0:
            z[i] = targets[group] if sides[cursors[group]] else z[i]
            cursors[group] += 1


@kernel
def _weigh(
    marked: Integers,
    sides: Integers,
    owners: Integers,
    document_offsets: Integers,
    vectors: VectorEvidence,
    n_ws: Floats,
    fixed_size: float,
    n_seen: int,
    sums: Floats,
    eta: np.float32,
    eta_sum: float,
    searching: bool,
    key: int,
) -> tuple[float, int, int]:
    """The gain on a sample of the documents, with the sample's repeated words and its tokens.

    `n_ws`, the count of each word on each side, comes with `fixed_size` tokens of `n_seen` words on the
    first, and `sums` with their directions. The sample's words are zero there afterwards.
    """
    words, starts = np.empty(len(marked), np.uint32), np.empty(len(marked) + 1, np.int64)
    n_documents = n_sampled = 0
    for i in range(len(marked)):
        words[i], starts[n_documents] = marked[i] >> 1, i
        n_documents += marked[i] & 1
        n_sampled = n_documents if i < _MOST_SAMPLED_TOKENS else n_sampled
    starts[n_documents] = len(marked)

    # Each token's part of its document's vector; none if the document has no vector, or barely takes part.
    token_parts = np.zeros(n_documents)
    for d in range(n_documents if len(owners) else 0):
        length = document_offsets[owners[d] + 1] - document_offsets[owners[d]]
        if vectors.rows[owners[d]] >= 0 and starts[d + 1] - starts[d] >= _LEAST_PART * length:
            token_parts[d] = 1 / length

    random, size = stream(key, 0), np.zeros(2)
    size[0] = fixed_size
    for d in range(n_sampled):
        random, fraction = uniform(random)
        for i in range(starts[d], starts[d + 1]):
            sides[i] = np.uint8(fraction < 0.5) if searching else sides[i]
            n_seen += n_ws[words[i], 0] + n_ws[words[i], 1] == 0
            n_ws[words[i], sides[i]] += 1
            size[sides[i]] += 1
        if token_parts[d]:
            direction = vectors.directions[vectors.rows[owners[d]]]
            add_direction(direction, sides[starts[d] : starts[d + 1]], token_parts[d], sums)

    gain, n_scans = 0.0, _SEARCHING_SCANS if searching else _WARM_SCANS + 2
    chosen, mix_prior, likelihood = np.zeros(len(_MIXES)), np.zeros(len(_MIXES)), np.zeros(len(_MIXES))
    for m in range(len(_MIXES)):
        chosen[m] = 1 if m in (0, len(_MIXES) - 1) else 0.05
    for scan in range(n_scans):
        warmth = 0.0 if searching or scan >= _WARM_SCANS else _WARMTH
        prior = np.float32(eta + warmth), eta_sum + warmth * n_seen
        gain = 0.0
        _normalise(chosen)
        for m in range(len(_MIXES)):
            mix_prior[m], chosen[m] = chosen[m], 0.01
        # The last scan of a search also gives sides to the documents beyond the sample.
        for d in range(n_documents if searching and scan == n_scans - 1 else n_sampled):
            tokens, their_sides = words[starts[d] : starts[d + 1]], sides[starts[d] : starts[d + 1]]
            _count(tokens, their_sides, -(d < n_sampled), n_ws, size)
            odds, part = (1.0, 1.0), token_parts[d]
            if part:
                direction = vectors.directions[vectors.rows[owners[d]]]
                add_direction(direction, their_sides, -part * (d < n_sampled), sums)
                odds = side_odds(direction, sums, vectors.sharpness * part * len(tokens))
            for m in range(len(_MIXES)):
                likelihood[m] = mix_prior[m] * (odds[0] + _MIXES[m] * (odds[1] - odds[0]))
            gain += _score(tokens, n_ws, size, prior, likelihood) * (d < n_sampled)
            random, mix = _draw_sides(tokens, their_sides, n_ws, size, prior, likelihood, random)
            chosen[mix] += 1
            _count(tokens, their_sides, +(d < n_sampled), n_ws, size)
            if part:
                add_direction(direction, their_sides, part * (d < n_sampled), sums)

    n_repeated = 0
    for w in words[: starts[n_sampled]]:
        n_repeated += n_ws[w, 0] + n_ws[w, 1] > 1
        n_ws[w, 0] = n_ws[w, 1] = 0
    return gain, n_repeated, starts[n_sampled]


@inner_kernel
def _count(tokens: Integers, sides: Integers, step: int, n_ws: Floats, size: Floats) -> None:
    n_second = 0
    for i, w in enumerate(tokens):
        n_ws[w, sides[i]] += np.float32(step)
        n_second += sides[i]
    size[0] += step * (len(tokens) - n_second)
    size[1] += step * n_second


@inner_kernel
def _score(tokens: Integers, n_ws: Floats, size: Floats, prior: _WordPrior, likelihood: Floats) -> float:
    """A document's log probability under two topics over one.

    `likelihood` comes with each mix's prior, and gets its part.
    """
    eta, eta_sum = prior
    gain, scales = 0.0, (1 / (size[0] + eta_sum), 1 / (size[1] + eta_sum), size[0] + size[1] + eta_sum)
    for i, w in enumerate(tokens):
        as_one = scales[2] / (n_ws[w, 0] + n_ws[w, 1] + eta)
        first, second = (n_ws[w, 0] + eta) * scales[0] * as_one, (n_ws[w, 1] + eta) * scales[1] * as_one
        for m in range(len(_MIXES)):
            likelihood[m] *= first + _MIXES[m] * (second - first)
        if i % 16 == 15:
            gain += _normalise(likelihood)
    return gain + _normalise(likelihood)


@inner_kernel
def _draw_sides(
    tokens: Integers,
    sides: Integers,
    n_ws: Floats,
    size: Floats,
    prior: _WordPrior,
    likelihood: Floats,
    random: np.uint64,
) -> tuple[np.uint64, int]:
    """Draw a document's mix, which is returned, and then its tokens' sides."""
    eta, eta_sum = prior
    random, fraction = uniform(random)
    mix, passed = 0, 0.0
    for m in range(len(_MIXES) - 1):
        passed += likelihood[m]
        mix += 1 if passed <= fraction else 0
    odds = (1 - _MIXES[mix]) / (size[0] + eta_sum), _MIXES[mix] / (size[1] + eta_sum)
    for i, w in enumerate(tokens):
        first, second = (n_ws[w, 0] + eta) * odds[0], (n_ws[w, 1] + eta) * odds[1]
        random, fraction = uniform(random)
        sides[i] = fraction * (first + second) < second
    return random, mix


@inner_kernel
def _normalise(values: Floats) -> float:
    """Scale to a sum of one, and return the logarithm of the former sum."""
    total = 0.0
    for m in range(len(_MIXES)):
        total += values[m]
    for m in range(len(_MIXES)):
        values[m] *= 1 / total
    return math.log(total)
