"""When a text was written, from its words alone.

Each word has a profile: the log of how much likelier it is in each stretch of the corpus than overall. A
text's distinct words add up their profiles. Words are not independent signs of a date, so the sum is scaled
by a sharpness that is fitted to documents the profiles have not seen. Dating by topics instead misses the
change of wording within a topic, and errs up to three times as much.
"""

import numpy as np
from scipy import sparse, special

from nptot_core.arrays import Booleans, Floats, Integers, evenly
from nptot_core.corpus.bags import Bags
from nptot_core.jit import kernel
from nptot_core.prediction.folding import within_budget
from nptot_core.result.dating import BINS, MOST_PERIODS, USUAL_SHARPNESS, Dating
from nptot_core.times import Times

_PRIOR_DOCUMENTS = 6  # a word counts as if also seen in this many documents of no particular date
_NARROWEST_BLUR = 0.02  # of the corpus
_LENGTH_DAMPING = 0.4
_SHARPNESS_GRID = np.geomspace(0.1, 6, 20)
_SHARPNESS_SPREAD = 0.7
_MOST_EXAMPLES, _MOST_EXAMPLE_TOKENS = 400, 150_000
_ENOUGH_EXAMPLES = 200
_MOST_BORROWED = 0.2  # of the training documents
_WRONG_DATES = 0.001


def estimate_dates(
    dating: Dating, profiles: Floats, batch: Bags, level: float
) -> tuple[Floats, Floats, Floats]:
    """Each document's median date, and the start and exclusive end of its central interval."""
    logs = np.log(dating.n_documents) + dating.sharpness * _evidence(dating, profiles, batch)
    chances = special.softmax(logs, axis=1)
    through = np.cumsum(chances, axis=1)
    # A period is left out if most of it lies in the tail; keeping them all would overstate the level.
    halfway, tail = through - chances / 2, (1 - level) / 2
    median = (through[:, :-1] < 0.5).sum(axis=1)
    lower = np.minimum((halfway < tail).sum(axis=1), median)
    upper = np.maximum((halfway <= 1 - tail).sum(axis=1) - 1, median)
    return np.take(dating.middles, median), np.take(dating.firsts, lower), np.take(dating.lasts, upper)


def _evidence(dating: Dating, profiles: Floats, batch: Bags) -> Floats:
    """(n, periods): the summed profiles of each document's distinct words, damped for its length."""
    parts = np.ones(len(batch.words), np.float32), batch.words, batch.offsets
    present = sparse.csr_array(parts, (len(batch), len(profiles)), copy=True)
    present.sum_duplicates()
    present.data[:] = 1
    sums = np.asarray(present @ profiles)
    sums /= np.maximum(np.diff(present.indptr), 1)[:, None] ** _LENGTH_DAMPING
    position = np.clip(dating.places * BINS - 0.5, 0, BINS - 1)
    below = np.minimum(position.astype(int), BINS - 2)
    between: Floats = sums[:, below] + (position - below).astype(np.float32) * np.diff(sums)[:, below]
    return between


def learn_dating(
    documents: Bags, n_words: int, trained: Booleans, tested: Booleans
) -> tuple[Dating, Floats] | tuple[None, None]:
    """A dating and its word profiles (V, BINS), or None twice if no training document has a date.

    The sharpness is fitted to held-out documents. If those are few, some training documents join them, and
    are kept out of the profiles while they do.
    """
    usable = documents.times.dated & (documents.lengths > 0)
    training, held_out = np.flatnonzero(usable & trained), np.flatnonzero(usable & tested)
    if not len(training):
        return None, None
    dating, periods = _periods(documents.times, np.concatenate([training, held_out]))
    bins = (dating.places * BINS).astype(np.int64)[periods]

    def tally(positions: Integers) -> Floats:
        counts = np.zeros((n_words, BINS), np.float32)
        words, offsets = (
            np.require(documents.words, np.int32, ["C", "W"]),
            np.array(documents.offsets, np.int64),
        )
        _tally(words, offsets, positions.astype(np.int64), bins, np.full(n_words, -1), counts)
        return counts

    counts = tally(training)
    # Bins are blurred over the places of their documents, which tied dates pull away from their centres.
    sizes = np.bincount(bins[training], minlength=BINS)
    centres = np.bincount(bins[training], dating.places[periods[training]], BINS) / np.maximum(sizes, 1)
    width = max(_NARROWEST_BLUR, 1.5 / np.sqrt(len(training)))
    blur = np.exp(-np.abs(centres[:, None] - (np.arange(BINS) + 0.5) / BINS) / width) * (sizes > 0)[:, None]
    blur = (blur / blur.sum(axis=0)).astype(np.float32)
    profiles = _profiles(counts @ blur)

    n_borrowed = min(_ENOUGH_EXAMPLES - len(held_out), int(_MOST_BORROWED * len(training)))
    borrowed = evenly(training, n_borrowed) if n_borrowed > 0 else training[:0]
    examples = np.concatenate([evenly(held_out, _MOST_EXAMPLES), borrowed])
    examples = within_budget(examples, documents.lengths, _MOST_EXAMPLE_TOKENS)
    unseen = _profiles((counts - tally(borrowed)) @ blur) if len(borrowed) else profiles
    sharpness = _sharpness(dating, _evidence(dating, unseen, documents.take(examples)), periods[examples])
    return dating.model_copy(update={"sharpness": sharpness}), profiles


def _periods(times: Times, positions: Integers) -> tuple[Dating, Integers]:
    """Periods for the dates at these positions, and every such document's period. No date is divided."""
    order = positions[np.argsort(times.middle[positions])]
    dated = times[order]
    edges = np.flatnonzero(np.diff(dated.middle, prepend=-np.inf))
    if len(edges) > MOST_PERIODS:
        wanted = np.arange(MOST_PERIODS) * len(order) // MOST_PERIODS
        edges = np.unique(edges[np.searchsorted(edges, wanted, side="right") - 1])
    sizes = np.diff(edges, append=len(order))
    periods = np.zeros(len(times), np.int64)
    periods[order] = np.repeat(np.arange(len(edges)), sizes)
    dating = Dating(
        firsts=np.minimum.reduceat(dated.start, edges).tolist(),
        middles=dated.start[edges + sizes // 2].tolist(),
        lasts=np.maximum.reduceat(dated.end, edges).tolist(),
        n_documents=sizes.tolist(),
    )
    return dating, periods


def _profiles(counts: Floats) -> Floats:
    """From blurred (V, BINS) counts of documents, which it overwrites."""
    volume = np.ones(len(counts), np.float32) @ counts + np.float32(1e-6)
    totals = counts @ np.ones(BINS, np.float32)
    counts *= volume.sum() / volume
    counts += _PRIOR_DOCUMENTS
    counts /= totals[:, None] + _PRIOR_DOCUMENTS
    return np.log(counts, out=counts)


def _sharpness(dating: Dating, evidence: Floats, true_periods: Integers) -> float:
    """The posterior mean, given how well each sharpness predicts the examples' dates."""
    sizes, gaps = np.array(dating.n_documents, np.float32), evidence - evidence.max(axis=1, keepdims=True)
    true_gaps = gaps[np.arange(len(gaps)), true_periods]
    chances = sizes[true_periods] * np.array(
        [np.exp(each * true_gaps) / (np.exp(each * gaps) @ sizes) for each in _SHARPNESS_GRID.tolist()]
    )
    # The floor keeps one wrongly dated document from blunting all the others.
    fits = np.log(chances + _WRONG_DATES / len(dating.firsts)).sum(axis=1, dtype=np.float64)
    fits -= 0.5 * (np.log(_SHARPNESS_GRID / USUAL_SHARPNESS) / _SHARPNESS_SPREAD) ** 2
    return float(special.softmax(fits) @ _SHARPNESS_GRID)


@kernel
def _tally(
    words: Integers,
    offsets: Integers,
    positions: Integers,
    bins: Integers,
    last_use: Integers,
    counts: Floats,
) -> None:
    """Count in `counts` (V, BINS) the documents that use each word."""
    for d in positions:
        for i in range(offsets[d], offsets[d + 1]):
            counts[words[i], bins[d]] += last_use[words[i]] != d
            last_use[words[i]] = d
