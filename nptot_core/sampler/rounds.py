"""Sweeps of the word step on several threads.

Within a round the word-topic counts are read-only, and each task has its own random stream. The round's
changes are applied when it ends. So the result is the same on any number of threads.

Cores that share no cache take hundreds of nanoseconds to hand over a line of memory. So each thread has
its own run of a round's tasks, and takes from another's only when it has finished them. A few threads also
keep a copy of the counts each; more would spend too long on applying every change to every copy.
"""

from typing import NamedTuple

import numpy as np

from nptot_core.arrays import Floats, Integers
from nptot_core.jit import bare_kernel, inner_kernel
from nptot_core.sampler.atomics import atomic_add, atomic_read, yield_core
from nptot_core.sampler.counts import topic_sizes
from nptot_core.sampler.draws import aligned_copy, aligned_zeros, stream
from nptot_core.sampler.layout import Layout
from nptot_core.sampler.sparse_step import GROUP, Envelope, Hand, draw_task_sparsely, new_envelope, new_hand
from nptot_core.sampler.word_step import MOST_DENSE_TOPICS, Scratch, Terms, draw_task, new_scratch
from nptot_core.threads import in_parallel

_MOST_SHARDS = 8
_MOST_COPIES, _LARGEST_COPY = 4, 16 << 20  # bytes; larger counts come from main memory in any case
_LINE = 8  # int64 values in a cache line
_SPINS_BEFORE_YIELDING = 2000
_index = np.uint64


class _Shared(NamedTuple):
    """A part is one copy of the counts or, with only one, a shard of its words. Threads update them apart."""

    z: Integers  # (N,) uint16
    n_wk: tuple[Integers, ...]  # each (V, W); as many as there may be copies, so that its type is fixed
    n_k: Integers  # (copies, shards, W), to be summed over shards
    changes: Integers  # (threads, shards, most tokens in a round)
    n_changes: Integers  # (threads, sweeps * rounds, shards)
    runs: Integers  # (rounds, threads + 1) the first task of each thread's run
    tasks_taken: Integers  # (threads, sweeps * rounds) and padding: from each run, in each round
    parts_taken: Integers  # (parts, sweeps * rounds) and padding
    n_done: Integers  # tasks and parts, of all rounds so far
    log_likelihood: Floats  # (tasks,) in the latest sweep
    n_changed: Integers  # (tasks,) in the latest sweep


def sweep_words(
    layout: Layout, z: Integers, n_wk: Integers, terms: Terms, key: int, sweeps: int, threads: int
) -> tuple[float, int]:
    """Update `z` and `n_wk` in place.

    Returns the last sweep's sum of log normalisers and its number of changed tokens.
    """
    width, task_starts = n_wk.shape[1], layout.offsets[layout.task_offsets]
    round_starts, is_sparse = task_starts[layout.round_offsets], width > MOST_DENSE_TOPICS
    copies = 1 if is_sparse or threads > _MOST_COPIES or n_wk.nbytes > _LARGEST_COPY else threads
    shards = min(1 << ((threads // copies).bit_length() - 1), _MOST_SHARDS)
    run_starts = np.linspace(round_starts[:-1], round_starts[1:], threads + 1, axis=1)
    n_rounds, sizes = sweeps * len(run_starts), topic_sizes(n_wk)
    shared = _Shared(
        z=z,
        n_wk=tuple(aligned_copy(n_wk) if 0 < copy < copies else n_wk for copy in range(_MOST_COPIES)),
        n_k=aligned_zeros((copies, shards, width), np.int64),
        changes=np.empty((threads, shards, np.diff(round_starts).max()), np.uint64),
        n_changes=np.zeros((threads, n_rounds + _LINE, shards), np.uint64),
        runs=np.searchsorted(task_starts, run_starts),
        tasks_taken=np.zeros((threads, n_rounds + _LINE), np.int64),
        parts_taken=np.zeros((copies * shards, n_rounds + _LINE), np.int64),
        n_done=aligned_zeros((1,), np.int64),
        log_likelihood=np.zeros(len(task_starts) - 1),
        n_changed=np.zeros(len(task_starts) - 1, np.int64),
    )
    shared.n_k[:, 0] = sizes
    envelope = new_envelope(n_wk, sizes, terms, is_sparse)

    def work(thread: int) -> None:
        task_changes = np.empty(np.diff(task_starts).max(), np.uint64)
        scratch, hand = new_scratch(width), new_hand(width)
        _join_rounds(layout, terms, shared, envelope, scratch, hand, task_changes, key, sweeps, thread)

    in_parallel(threads, work)
    return float(shared.log_likelihood.sum()), int(shared.n_changed.sum())


@bare_kernel
def _join_rounds(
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
    """No thread is waited for unless it has work in hand, so a late or descheduled one costs little."""
    n_parts, n_due, copy = len(shared.parts_taken), 0, thread % len(shared.n_k)
    z, n_wk = shared.z, shared.n_wk[copy]
    for number in range(sweeps * len(shared.runs)):
        sweep, runs, n_mine = number // len(shared.runs), shared.runs[number % len(shared.runs)], 0
        task, turn = _take_task(shared.tasks_taken, runs, number, thread, 0)
        if task >= 0:
            _read_sizes(shared.n_k[copy], terms.eta_sum, scratch)
        while task >= 0:
            random = stream(key + sweep, task)
            if len(envelope.group_counts):
                n_changed, log_likelihood = draw_task_sparsely(
                    layout, terms, z, n_wk, envelope, scratch, hand, task, random, task_changes
                )
            else:
                n_changed, log_likelihood = draw_task(
                    layout, terms, z, n_wk, scratch, task, random, task_changes
                )
            shared.n_changed[task], shared.log_likelihood[task] = n_changed, log_likelihood
            _file_changes(task_changes[:n_changed], shared.changes[thread], shared.n_changes[thread, number])
            task, turn = _take_task(shared.tasks_taken, runs, number, thread, turn)
            n_mine += 1
        n_due += runs[-1] - runs[0]
        _hand_in_and_wait(shared.n_done, n_mine, n_due)

        n_mine = 0
        for turn in range(n_parts):
            part = (thread + turn) % n_parts
            if not atomic_add(shared.parts_taken[part, number:], 1):
                _apply_changes(shared, envelope.group_counts, part, number)
                n_mine += 1
        n_due += n_parts
        _hand_in_and_wait(shared.n_done, n_mine, n_due)


@inner_kernel
def _take_task(taken: Integers, runs: Integers, number: int, thread: int, n_empty: int) -> tuple[int, int]:
    """A task of round `number`, or -1, and the runs that were found empty, from the thread's own onwards."""
    for turn in range(n_empty, len(taken)):
        run = (thread + turn) % len(taken)
        task = runs[run] + atomic_add(taken[run, number:], 1)
        if task < runs[run + 1]:
            return task, turn
    return -1, len(taken)


@inner_kernel
def _hand_in_and_wait(n_done: Integers, n_mine: int, n_due: int) -> None:
    spins = 0
    atomic_add(n_done, n_mine)
    while atomic_read(n_done) < n_due:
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
def _apply_changes(shared: _Shared, group_counts: Integers, part: int, number: int) -> None:
    copy, shard = divmod(part, shared.changes.shape[1])
    n_wk, n_k = shared.n_wk[copy], shared.n_k[copy, shard]
    for thread in range(len(shared.changes)):
        for change in shared.changes[thread, shard, : np.int64(shared.n_changes[thread, number, shard])]:
            w, old, new = change >> _index(32), np.uint16(change >> _index(16)), np.uint16(change)
            n_wk[w, old] -= 1
            n_wk[w, new] += 1
            n_k[old] -= 1
            n_k[new] += 1
            if len(group_counts):
                group_counts[w, _index(old // GROUP)] -= 1
                group_counts[w, _index(new // GROUP)] += 1
