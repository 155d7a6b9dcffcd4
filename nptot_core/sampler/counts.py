"""Counts that follow from the tokens' topics."""

import numpy as np
from scipy import sparse

from nptot_core.arrays import Floats, Integers
from nptot_core.jit import kernel
from nptot_core.sampler.draws import aligned_zeros, stream, uniform
from nptot_core.sampler.layout import Layout
from nptot_core.sampler.problem import Problem
from nptot_core.threads import in_any_order


def count_words(problem: Problem, z: Integers, width: int) -> Integers:
    """(V, width): the tokens of each word in each topic, in 16 bits where they fit, to spare the caches."""
    fits = problem.commonest_word_tokens <= np.iinfo(np.uint16).max
    n_wk = aligned_zeros((problem.n_words, width), np.uint16 if fits else np.uint32)
    _count_words(problem.layout.words, z, n_wk)
    if problem.past:
        problem.past.add_words(n_wk)
    if problem.seeding:
        problem.seeding.add_words(n_wk)
    return n_wk


@kernel
def _count_words(words: Integers, z: Integers, n_wk: Integers) -> None:
    for i in range(len(z)):
        n_wk[words[i], z[i]] += 1


@kernel
def topic_sizes(n_wk: Integers) -> Integers:
    """The column sums, several times sooner than NumPy widens and adds them."""
    sizes = np.zeros(n_wk.shape[1], np.uint32)
    for w in range(len(n_wk)):
        counts = n_wk[w]
        for k in range(len(sizes)):
            sizes[k] += counts[k]
    return sizes


def count_documents(
    layout: Layout, z: Integers, width: int, only: Integers | None = None
) -> sparse.csr_array:
    """(D, width) float32: the tokens of each document in each topic, or of `only` those."""
    starts, ends = layout.offsets[:-1], layout.offsets[1:]
    if only is not None:
        starts, ends = starts[only], ends[only]
    return sparse.csr_array(_count_documents(starts, ends, z, width), shape=(len(starts), width))


@kernel
def _count_documents(
    starts: Integers, ends: Integers, z: Integers, width: int
) -> tuple[Floats, Integers, Integers]:
    n_tokens = ends.sum() - starts.sum()
    counts, topics = np.empty(n_tokens, np.float32), np.empty(n_tokens + 1, np.int32)
    row_offsets, n_dk = np.zeros(len(starts) + 1, np.int32), np.zeros(width, np.int32)
    end = 0
    for d in range(len(starts)):
        for i in range(starts[d], ends[d]):
            k = z[np.uint64(i)]
            topics[np.uint64(end)] = k
            end += n_dk[k] == 0
            n_dk[k] += 1
        for j in range(row_offsets[d], end):
            k = np.uint64(topics[np.uint64(j)])
            counts[np.uint64(j)] = n_dk[k]
            n_dk[k] = 0
        row_offsets[d + 1] = end
    return counts[:end], topics[:end], row_offsets


def draw_word_tables(
    layout: Layout, z: Integers, prior: Floats, per_token: bool, key: int, threads: int
) -> tuple[Integers, Integers]:
    """Seat every document's tokens at tables, as in the direct-assignment sampler of Teh et al. (2006).

    Returns each topic's tables, and what the time model sees in each (bin, topic) cell: tables, or tokens.
    """
    tables = aligned_zeros((threads, prior.shape[1]), np.int64)
    cells = np.zeros((threads, *prior.shape), np.int32)
    in_any_order(
        threads,
        threads,
        lambda me: _seat(layout, z, prior, per_token, key, me, threads, tables[me], cells[me]),
    )
    return tables.sum(axis=0), cells.sum(axis=0, dtype=np.int32)


@kernel
def _seat(
    layout: Layout,
    z: Integers,
    prior: Floats,
    per_token: bool,
    key: int,
    thread: int,
    threads: int,
    tables: Integers,
    cells: Integers,
) -> None:
    offsets, seated = layout.offsets, np.zeros(prior.shape[1], np.float32)
    for task in range(thread, len(layout.task_offsets) - 1, threads):
        random = stream(key, task)
        for d in range(layout.task_offsets[task], layout.task_offsets[task + 1]):
            t = layout.bins[d]
            for i in range(offsets[d], offsets[d + 1]):
                k = z[np.uint64(i)]
                random, fraction = uniform(random)
                is_new = fraction * (prior[t, k] + seated[k]) <= prior[t, k]
                seated[k] += np.float32(1)
                tables[k] += is_new
                cells[t, k] += is_new | per_token
            for i in range(offsets[d], offsets[d + 1]):
                seated[z[np.uint64(i)]] = 0


@kernel
def relabel(z: Integers, labels: Integers) -> None:
    """`z[:] = labels[z]`, without NumPy's copy of `z` in 64 bits."""
    for i in range(len(z)):
        z[i] = labels[z[i]]
