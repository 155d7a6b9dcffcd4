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
from nptot_core.sampler.grouping import Grouped, group_tokens
from nptot_core.sampler.layout import Layout
from nptot_core.sampler.mixes import MIXES, weigh_mixes
from nptot_core.sampler.pair_meaning import VectorEvidence, add_direction, side_odds
from nptot_core.sampler.past import Past
from nptot_core.sampler.vector_draw import onwards
from nptot_core.sampler.word_step import Terms
from nptot_core.threads import in_parallel

_SEARCHING_SCANS = 10
# Two copies of a topic drift into sharing out its rare words. A larger word prior for a few scans melts that.
_WARM_SCANS, _WARMTH = 4, 2.0
# Documents come in random order, so the first of a large group are a fair sample of it.
_MOST_SAMPLED_TOKENS = 60_000
_LEAST_PART = 0.1  # of a document's tokens; with less in a pair, its vector is not worth reading
_TOKENS_A_PRODUCT = 16  # so that it stays within the range of a float64
_index = np.uint64


class Weighing(NamedTuple):
    gains: Floats  # (G,) nats by which two topics predict a sample of each group better than one
    n_words: Integers  # (G,) words that occur more than once in that sample
    n_tokens: Integers  # (G,) in that sample
    sizes: Integers  # (G, 2) all the group's tokens on each side
    grouped: Grouped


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
    searching, with_owners = side_of is None, len(vectors.rows) > 0
    grouped = group_tokens(
        layout, z, group_of, group_of * 0 if side_of is None else side_of, with_owners, threads
    )
    sizes = grouped.starts[:, -1] - grouped.starts[:, 0]
    gains, (n_words, n_tokens, seconds) = np.zeros(len(sizes)), np.zeros((3, len(sizes)), np.int64)
    # Threads share one iterator, largest group first; taking its next item is atomic.
    waiting = iter(np.argsort(-sizes).tolist())

    def work(_: int) -> None:
        n_ws = np.zeros((round(terms.eta_sum / terms.eta), 2), np.float32)
        for group in waiting:
            tokens = grouped.of(group)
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
            seconds[group] = np.count_nonzero(tokens[1])

    in_parallel(threads, work)
    return Weighing(gains, n_words, n_tokens, np.column_stack([sizes - seconds, seconds]), grouped)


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
    words, starts, n_sampled = _unmark(marked, searching)
    n_documents = len(starts) - 1

    # Each token's part of its document's vector; none if the document has no vector, or barely takes part.
    token_parts = np.zeros(n_documents)
    for d in range(n_documents if len(owners) else 0):
        owner = owners[starts[d]]
        length = document_offsets[owner + 1] - document_offsets[owner]
        if vectors.rows[owner] >= 0 and starts[d + 1] - starts[d] >= _LEAST_PART * length:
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
            direction = vectors.directions[vectors.rows[owners[starts[d]]]]
            add_direction(direction, sides[starts[d] : starts[d + 1]], token_parts[d], sums)

    gain, n_scans = 0.0, _SEARCHING_SCANS if searching else _WARM_SCANS + 2
    chosen, mix_prior, likelihood = np.full(len(MIXES), 0.05), np.zeros(len(MIXES)), np.zeros(len(MIXES))
    chosen[0] = chosen[-1] = 1
    longest = 0
    for d in range(n_documents):
        longest = max(longest, starts[d + 1] - starts[d])
    odds = np.empty(2 * longest + 2)  # under each side, of the document's vector and then of its tokens
    for scan in range(n_scans):
        warmth = 0.0 if searching or scan >= _WARM_SCANS else _WARMTH
        prior = float(eta) + warmth, eta_sum + warmth * n_seen
        is_last, n_chosen = scan == n_scans - 1, chosen.sum()
        for m in range(len(MIXES)):
            mix_prior[m], chosen[m] = chosen[m] / n_chosen, 0.01
        # The last scan of a search also gives sides to the documents beyond the sample.
        for d in range(n_documents if is_last else n_sampled):
            first, step = starts[_index(d)], int(d < n_sampled)  # only the sample is counted
            count = starts[_index(d + 1)] - first
            tokens, their_sides, part = onwards(words, first), onwards(sides, first), token_parts[_index(d)]
            _leave_out(tokens, their_sides, count, step, n_ws, size)
            odds[0] = odds[1] = 1.0
            if part:
                direction = vectors.directions[vectors.rows[owners[first]]]
                add_direction(direction, their_sides[:count], -part * step, sums)
                odds[0], odds[1] = side_odds(direction, sums, vectors.sharpness * part * count)
            _token_odds(tokens, count, n_ws, size, prior, onwards(odds, 2))

            total = weigh_mixes(mix_prior, 1.0, odds, min(count + 1, _TOKENS_A_PRODUCT), likelihood)
            for done in range(_TOKENS_A_PRODUCT, count + 1, _TOKENS_A_PRODUCT):
                gain += math.log(total) if is_last and step else 0.0
                further = min(count + 1 - done, _TOKENS_A_PRODUCT)
                total = weigh_mixes(likelihood, 1 / total, onwards(odds, 2 * done), further, likelihood)
            if is_last and step:
                gain += math.log(total)

            random, fraction = uniform(random)
            mix = _search(likelihood, fraction * total)
            chosen[mix] += 1
            random = _put_back(
                tokens, their_sides, count, step, n_ws, size, onwards(odds, 2), MIXES[mix], random
            )
            if part:
                add_direction(direction, their_sides[:count], part * step, sums)

    n_repeated = 0
    for w in words[: starts[n_sampled]]:
        n_repeated += n_ws[w, 0] + n_ws[w, 1] > 1
        n_ws[w, 0] = n_ws[w, 1] = 0
    return gain, n_repeated, starts[n_sampled]


@kernel
def _unmark(marked: Integers, whole: bool) -> tuple[Integers, Integers, int]:
    """The words and document offsets of the `whole` group, or of its sample, and the sample's size."""
    words, starts = np.empty(len(marked), np.uint32), np.empty(len(marked) + 1, np.int64)
    n_documents = n_sampled = end = 0
    while end < len(marked) and (whole or end < _MOST_SAMPLED_TOKENS or not marked[end] & 1):
        words[end], starts[n_documents] = marked[end] >> 1, end
        n_documents += marked[end] & 1
        n_sampled = n_documents if end < _MOST_SAMPLED_TOKENS else n_sampled
        end += 1
    starts[n_documents] = end
    return words, starts[: n_documents + 1], n_sampled


@inner_kernel
def _leave_out(tokens: Integers, sides: Integers, count: int, step: int, n_ws: Floats, size: Floats) -> None:
    n_second = 0
    for i in range(count):
        n_ws[tokens[i], sides[i]] -= np.float32(step)
        n_second += sides[i]
    size[0] -= step * (count - n_second)
    size[1] -= step * n_second


@inner_kernel
def _token_odds(
    tokens: Integers, count: int, n_ws: Floats, size: Floats, prior: tuple[float, float], odds: Floats
) -> None:
    """Each token's probability under each side, over that under the two as one."""
    eta, eta_sum = prior
    both = size[0] + size[1] + eta_sum
    scales = both / (size[0] + eta_sum), both / (size[1] + eta_sum)
    for i in range(count):
        first, second = n_ws[tokens[i], 0] + eta, n_ws[tokens[i], 1] + eta
        as_one = 1 / (first + second - eta)
        odds[2 * i], odds[2 * i + 1] = first * scales[0] * as_one, second * scales[1] * as_one


@inner_kernel
def _search(likelihood: Floats, point: float) -> np.uint64:
    mix, passed = 0, 0.0
    for m in range(len(MIXES) - 1):
        passed += likelihood[m]
        mix += passed <= point
    return _index(mix)


@inner_kernel
def _put_back(
    tokens: Integers,
    sides: Integers,
    count: int,
    step: int,
    n_ws: Floats,
    size: Floats,
    odds: Floats,
    mix: float,
    random: np.uint64,
) -> np.uint64:
    """Draw the tokens' sides, and count them again."""
    n_second = 0
    for i in range(count):
        first, second = odds[2 * i] * (1 - mix), odds[2 * i + 1] * mix
        random, fraction = uniform(random)
        side = sides[i] = int(fraction * (first + second) < second)
        n_ws[tokens[i], side] += np.float32(step)
        n_second += side
    size[0] += step * (count - n_second)
    size[1] += step * n_second
    return random
