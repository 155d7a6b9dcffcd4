"""The word step: draw every token's topic.

    p(z = k) ~ (n_dk + prior[t_d, k]) * tilt[t_d, k] * (n_wk + eta_w) / (n_k + sum(eta))

Within a round the word-topic counts are read-only, less the token's own count; the round's changes are
applied when it ends. So the result is the same on any number of threads.
"""

import math
from typing import NamedTuple

import numpy as np

from nptot_core.arrays import Floats, Integers
from nptot_core.jit import bare_kernel, inner_kernel
from nptot_core.sampler.draws import aligned_zeros, stream, uniform
from nptot_core.sampler.intrinsics import (
    LANES,
    SUMS_HEADER,
    SUMS_TOTAL,
    accumulate,
    atomic_increment,
    atomic_read,
    locate,
    prefetch,
    yield_core,
)
from nptot_core.sampler.layout import ABREAST, Layout
from nptot_core.sampler.threads import in_parallel

_MOST_SHARDS = 8
_SPINS_BEFORE_YIELDING = 2000
_NEXT_TICKET, _TICKETS_DONE = 0, 16  # on separate cache lines
_ONE = np.float32(1)
_index = np.uint64  # an unsigned index spares Numba's check for a negative one

# A thread keeps a desk for each document in hand, all in one array, so that a single register addresses
# them. The odd length of a row spreads the rows over the sets of the cache.
_ROW = 2048 + 17 * LANES
_WEIGHT = 0  # all of p(z = k) but the word's own term
_N_DK = _ROW
_OTHERS = 2 * _ROW  # sum(eta) + n_k, less this document's tokens
_SUMS = 3 * _ROW
_KEPT_WEIGHT = _SUMS + 1
_DESK = 4 * _ROW
PF = 4


class Terms(NamedTuple):
    """What the word step holds fixed. Rows are padded to W topics, with a prior of zero in the padding."""

    prior: Floats  # (bins, W) float32
    tilt: Floats  # (bins, W) float32, or one row for all bins
    eta: Floats  # (V,) float32
    eta_sum: float
    n_topics: int


class _Shared(NamedTuple):
    """Changes are filed by thread and by shard of the vocabulary, so that threads can apply them apart."""

    z: Integers  # (N,) uint16
    n_wk: Integers  # (V, W) int32
    n_k: Integers  # (shards, W), to be summed over shards
    changes: Integers  # (threads, shards, most tokens in a round): word << 32 | old << 16 | new
    n_changes: Integers  # (threads, LANES)
    tickets: Integers
    log_likelihood: Floats  # (tasks,) of the last sweep
    n_changed: Integers  # (shards,) in the last sweep


class _Scratch(NamedTuple):
    """One thread's documents in hand, a row each."""

    desks: Floats
    round_size: Floats  # (2, W): n_k + sum(eta) when the round began, and its inverse
    drawn: Integers  # (ABREAST,)


def sweep_words(
    layout: Layout, z: Integers, n_wk: Integers, terms: Terms, key: int, sweeps: int, threads: int
) -> tuple[float, int]:
    """Update `z` and `n_wk` in place.

    Returns the last sweep's sum of log normalisers and its number of changed tokens.
    """
    width = n_wk.shape[1]
    shards = min(1 << (threads.bit_length() - 1), _MOST_SHARDS)
    round_tokens = np.diff(layout.offsets[layout.task_offsets[layout.round_offsets]])
    n_k = np.zeros((shards, width), np.int64)
    n_k[0] = n_wk.sum(axis=0)
    shared = _Shared(
        z=z,
        n_wk=n_wk,
        n_k=n_k,
        changes=np.empty((threads, shards, round_tokens.max() + 1), np.uint64),
        n_changes=aligned_zeros((threads, LANES), np.uint64),
        tickets=aligned_zeros((2 * _TICKETS_DONE,), np.int64),
        log_likelihood=np.zeros(len(layout.task_offsets) - 1),
        n_changed=np.zeros(shards, np.int64),
    )

    def work(thread: int) -> None:
        scratch = _Scratch(
            desks=aligned_zeros((ABREAST * _DESK,), np.float32),
            round_size=aligned_zeros((2, width), np.float32),
            drawn=aligned_zeros((ABREAST,), np.uint64),
        )
        _take_tickets(layout, terms, shared, scratch, key, sweeps, thread)

    in_parallel(threads, work)
    return float(shared.log_likelihood.sum()), int(shared.n_changed.sum())


@bare_kernel
def _take_tickets(
    layout: Layout, terms: Terms, shared: _Shared, scratch: _Scratch, key: int, sweeps: int, thread: int
) -> None:
    """Each round has a ticket for each task, then one for each shard; a ticket waits for the phase before.

    No thread is waited for unless it holds a ticket, so a late or descheduled one costs little.
    """
    shards = len(shared.n_k)
    ticket = atomic_increment(shared.tickets, _NEXT_TICKET)
    phase_start = 0
    for sweep in range(sweeps):
        for r in range(len(layout.round_offsets) - 1):
            first_task = layout.round_offsets[r]
            for applying in range(2):
                n_tickets = shards if applying else layout.round_offsets[r + 1] - first_task
                is_first = True
                while ticket < phase_start + n_tickets:
                    _wait_for(shared.tickets, phase_start)
                    if applying:
                        _apply_changes(shared, ticket - phase_start, sweep == sweeps - 1)
                    else:
                        if is_first:
                            _read_sizes(shared, terms, scratch)
                        task = first_task + ticket - phase_start
                        _draw_task(layout, terms, shared, scratch, task, stream(key + sweep, task), thread)
                    is_first = False
                    atomic_increment(shared.tickets, _TICKETS_DONE)
                    ticket = atomic_increment(shared.tickets, _NEXT_TICKET)
                phase_start += n_tickets


@inner_kernel
def _wait_for(tickets: Integers, done: int) -> None:
    spins = 0
    while atomic_read(tickets, _TICKETS_DONE) < done:
        spins += 1
        if spins > _SPINS_BEFORE_YIELDING:
            yield_core()


@inner_kernel
def _read_sizes(shared: _Shared, terms: Terms, scratch: _Scratch) -> None:
    for k in range(shared.n_k.shape[1]):
        n_k = 0
        for shard in range(len(shared.n_k)):
            n_k += shared.n_k[shard, k]
        scratch.round_size[0, k] = n_k + terms.eta_sum
        scratch.round_size[1, k] = _ONE / scratch.round_size[0, k]


@inner_kernel
def _apply_changes(shared: _Shared, shard: int, is_last_sweep: bool) -> None:
    n_wk, n_k = shared.n_wk, shared.n_k[shard]
    for thread in range(len(shared.changes)):
        changes, n_changes = shared.changes[thread, shard], np.int64(shared.n_changes[thread, shard])
        for i in range(n_changes):
            w, old, new = (
                changes[i] >> np.uint64(32),
                np.uint16(changes[i] >> np.uint64(16)),
                np.uint16(changes[i]),
            )
            n_wk[w, old] -= 1
            n_wk[w, new] += 1
            n_k[old] -= 1
            n_k[new] += 1
        shared.n_changed[shard] += n_changes * is_last_sweep
        shared.n_changes[thread, shard] = 0


@inner_kernel
def _draw_task(
    layout: Layout,
    terms: Terms,
    shared: _Shared,
    scratch: _Scratch,
    task: int,
    random: np.uint64,
    thread: int,
) -> None:
    """Each stage runs over all the documents in hand, so that it never waits for the stage before."""
    words, z, n_wk, eta = layout.words, shared.z, shared.n_wk, terms.eta
    desks, drawn = scratch.desks, scratch.drawn
    changes, n_changes = shared.changes[thread], shared.n_changes[thread]
    width = n_wk.shape[1]
    n_blocks, shard_mask = width // LANES, _index(len(changes) - 1)
    log_likelihood, likelihood = 0.0, 1.0

    end = layout.task_offsets[task + 1]
    for first in range(layout.task_offsets[task], end, ABREAST):
        n_active = min(ABREAST, end - first)
        starts, bins = layout.offsets[first:], layout.bins[first:]
        for g in range(n_active):
            _open_document(terms, scratch, g * _DESK, bins[g], z[starts[g] : starts[g + 1]])

        position = 0
        while n_active:
            for g in range(n_active):
                i, desk = _index(starts[g] + position), g * _DESK
                w, old = words[i], z[i]
                weight = _add_token(terms, desks, desk, bins[g], old, -_ONE)
                own = np.float32(n_wk[w, old])
                desks[_index(desk + _KEPT_WEIGHT)] = weight
                desks[_index(desk + _WEIGHT + old)] = weight * (own - _ONE + eta[w]) / (own + eta[w])
            for g in range(n_active):
                i, desk = _index(starts[g] + position), g * _DESK
                accumulate(
                    desks,
                    desk + _WEIGHT,
                    n_wk,
                    words[i] * width,
                    eta[words[i]],
                    n_blocks,
                    desks,
                    desk + _SUMS,
                )
                for block in range(PF):
                    prefetch(n_wk, words[i + _index(1)] * width + block * LANES)
            for g in range(n_active):
                total = desks[_index(g * _DESK + _SUMS + SUMS_TOTAL)]
                likelihood *= total
                random, fraction = uniform(random)
                drawn[g] = locate(desks, g * _DESK + _SUMS, n_blocks, total * fraction)
            for g in range(n_active):
                i, desk = _index(starts[g] + position), g * _DESK
                w, old = _index(words[i]), _index(z[i])
                new = drawn[g] if drawn[g] < _index(terms.n_topics) else old
                z[i] = new
                desks[_index(desk + _WEIGHT) + old] = desks[_index(desk + _KEPT_WEIGHT)]
                desks[_index(desk + _WEIGHT) + new] = _add_token(terms, desks, desk, bins[g], new, _ONE)
                shard = w & shard_mask
                changes[shard, n_changes[shard]] = w << _index(32) | old << _index(16) | new
                n_changes[shard] += _index(new != old)

            if not 1e-150 < likelihood < 1e150:
                log_likelihood += math.log(likelihood)
                likelihood = 1.0
            position += 1
            while n_active and starts[n_active - 1] + position == starts[n_active]:
                n_active -= 1
                for k in z[starts[n_active] : starts[n_active + 1]]:
                    desks[_index(n_active * _DESK + _N_DK + k)] = 0
    shared.log_likelihood[task] = log_likelihood + math.log(likelihood)


@inner_kernel
def _open_document(terms: Terms, scratch: _Scratch, desk: int, t: int, topics: Integers) -> None:
    desks, prior, tilt = scratch.desks, terms.prior[t], terms.tilt[min(t, len(terms.tilt) - 1)]
    size, inverse = scratch.round_size[0], scratch.round_size[1]
    for k in range(len(prior)):
        desks[_index(desk + _WEIGHT + k)] = prior[k] * tilt[k] * inverse[k]
        desks[_index(desk + _OTHERS + k)] = size[k]
    for k in topics:
        n_dk = desks[_index(desk + _N_DK + k)] + _ONE
        desks[_index(desk + _N_DK + k)] = n_dk
        desks[_index(desk + _OTHERS + k)] = size[k] - n_dk
        desks[_index(desk + _WEIGHT + k)] = (n_dk + prior[k]) * tilt[k] * inverse[k]


@inner_kernel
def _add_token(terms: Terms, desks: Floats, desk: int, t: int, k: int, step: np.float32) -> np.float32:
    """Change the document's count of topic k, and return the topic's new weight."""
    at = _index(desk) + _index(k)
    n_dk = desks[at + _index(_N_DK)] + step
    desks[at + _index(_N_DK)] = n_dk
    weight: np.float32 = (n_dk + terms.prior[t, k]) / (n_dk + desks[at + _index(_OTHERS)])
    return weight * terms.tilt[t, k] if len(terms.tilt) > 1 else weight
