"""Sweeps of the word step on several threads.

Within a round the word-topic counts are read-only, and each task has its own random stream. The round's
changes are applied when it ends. So the result is the same on any number of threads.
"""

from typing import NamedTuple

import numpy as np

from nptot_core.arrays import Floats, Integers
from nptot_core.jit import bare_kernel, inner_kernel
from nptot_core.sampler.atomics import atomic_increment, atomic_read, yield_core
from nptot_core.sampler.counts import topic_sizes
from nptot_core.sampler.draws import aligned_zeros, stream
from nptot_core.sampler.layout import Layout
from nptot_core.sampler.sparse_step import GROUP, Envelope, Hand, draw_task_sparsely, new_envelope, new_hand
from nptot_core.sampler.word_step import MOST_DENSE_TOPICS, Scratch, Terms, draw_task, new_scratch
from nptot_core.threads import in_parallel

_MOST_SHARDS = 8
_SPINS_BEFORE_YIELDING = 2000
_index = np.uint64


class _Shared(NamedTuple):
    """Changes are filed by thread and by shard of the vocabulary, so that threads can apply them apart."""

    z: Integers  # (N,) uint16
    n_wk: Integers  # (V, W)
    n_k: Integers  # (shards, W), to be summed over shards
    changes: Integers  # (threads, shards, most tokens in a round)
    n_changes: Integers  # (threads, two cache lines)
    next_ticket: Integers
    tickets_done: Integers
    log_likelihood: Floats  # (tasks,) in the latest sweep
    n_changed: Integers  # (tasks,) in the latest sweep


def sweep_words(
    layout: Layout, z: Integers, n_wk: Integers, terms: Terms, key: int, sweeps: int, threads: int
) -> tuple[float, int]:
    """Update `z` and `n_wk` in place.

    Returns the last sweep's sum of log normalisers and its number of changed tokens.
    """
    width, task_starts = n_wk.shape[1], layout.offsets[layout.task_offsets]
    shards = min(1 << (threads.bit_length() - 1), _MOST_SHARDS)
    shared = _Shared(
        z=z,
        n_wk=n_wk,
        n_k=aligned_zeros((shards, width), np.int64),
        changes=np.empty((threads, shards, np.diff(task_starts[layout.round_offsets]).max()), np.uint64),
        n_changes=aligned_zeros((threads, 2 * _MOST_SHARDS), np.uint64),
        next_ticket=aligned_zeros((1,), np.int64),
        tickets_done=aligned_zeros((1,), np.int64),
        log_likelihood=np.zeros(len(task_starts) - 1),
        n_changed=np.zeros(len(task_starts) - 1, np.int64),
    )
    shared.n_k[0] = topic_sizes(n_wk)
    envelope = new_envelope(n_wk, shared.n_k[0], terms, width > MOST_DENSE_TOPICS)

    def work(thread: int) -> None:
        task_changes = np.empty(np.diff(task_starts).max(), np.uint64)
        _take_tickets(
            layout,
            terms,
            shared,
            envelope,
            new_scratch(width),
            new_hand(width),
            task_changes,
            key,
            sweeps,
            thread,
        )

    in_parallel(threads, work)
    return float(shared.log_likelihood.sum()), int(shared.n_changed.sum())


@bare_kernel
def _take_tickets(
    layout: Layout,
    terms: Terms,
    shared: _Shared,
    envelope: Envelope,
    scratch: Scratch,
    hand: Hand,
    task_changes: Integers,
    key: int,
    sweeps: int,
    thread: int,
) -> None:
    """A round has a ticket for each task, then for each shard. A ticket waits for the phase before its own.

    No thread is waited for unless it holds a ticket, so a late or descheduled one costs little.
    """
    ticket, phase_start = atomic_increment(shared.next_ticket), 0
    for sweep in range(sweeps):
        for r in range(len(layout.round_offsets) - 1):
            first_task, n_tasks = (
                layout.round_offsets[r],
                layout.round_offsets[r + 1] - layout.round_offsets[r],
            )
            if ticket < phase_start + n_tasks:
                _wait_for(shared.tickets_done, phase_start)
                _read_sizes(shared.n_k, terms.eta_sum, scratch)
            while ticket < phase_start + n_tasks:
                task = first_task + ticket - phase_start
                z, n_wk, random = shared.z, shared.n_wk, stream(key + sweep, task)
                if len(envelope.group_counts):
                    n_changed, log_likelihood = draw_task_sparsely(
                        layout, terms, z, n_wk, envelope, scratch, hand, task, random, task_changes
                    )
                else:
                    n_changed, log_likelihood = draw_task(
                        layout, terms, z, n_wk, scratch, task, random, task_changes
                    )
                shared.n_changed[task], shared.log_likelihood[task] = n_changed, log_likelihood
                _file_changes(task_changes[:n_changed], shared.changes[thread], shared.n_changes[thread])
                ticket = _hand_in(shared)
            phase_start += n_tasks

            while ticket < phase_start + len(shared.n_k):
                _wait_for(shared.tickets_done, phase_start)
                _apply_changes(shared, envelope.group_counts, ticket - phase_start)
                ticket = _hand_in(shared)
            phase_start += len(shared.n_k)


@inner_kernel
def _hand_in(shared: _Shared) -> int:
    """Report a ticket done, and take the next."""
    atomic_increment(shared.tickets_done)
    ticket: int = atomic_increment(shared.next_ticket)
    return ticket


@inner_kernel
def _wait_for(tickets_done: Integers, count: int) -> None:
    spins = 0
    while atomic_read(tickets_done) < count:
        spins += 1
        if spins > _SPINS_BEFORE_YIELDING:
            yield_core()


@inner_kernel
def _read_sizes(n_k: Integers, eta_sum: float, scratch: Scratch) -> None:
    for k in range(n_k.shape[1]):
        tokens = 0
        for shard in range(len(n_k)):
            tokens += n_k[shard, k]
        scratch.size[k], scratch.inverse_size[k] = tokens + eta_sum, 1 / (tokens + eta_sum)


@inner_kernel
def _file_changes(task_changes: Integers, changes: Integers, n_changes: Integers) -> None:
    for change in task_changes:
        shard = change >> _index(32) & _index(len(changes) - 1)
        changes[shard, n_changes[shard]] = change
        n_changes[shard] += _index(1)


@inner_kernel
def _apply_changes(shared: _Shared, group_counts: Integers, shard: int) -> None:
    n_wk, n_k = shared.n_wk, shared.n_k[shard]
    for thread in range(len(shared.changes)):
        for change in shared.changes[thread, shard, : np.int64(shared.n_changes[thread, shard])]:
            w, old, new = change >> _index(32), np.uint16(change >> _index(16)), np.uint16(change)
            n_wk[w, old] -= 1
            n_wk[w, new] += 1
            n_k[old] -= 1
            n_k[new] += 1
            if len(group_counts):
                group_counts[w, _index(old // GROUP)] -= 1
                group_counts[w, _index(new // GROUP)] += 1
        shared.n_changes[thread, shard] = 0
