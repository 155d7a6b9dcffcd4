"""Bursts: runs of ticks in which a word or a topic is far commoner than it was before.

This is a scan statistic (Kulldorff 1997) with Poisson counts. If a feature has x entries in a window and b in
its baseline, and the window has a part p of their joint exposure, the log-likelihood ratio of a rise is

    x log(x / (n p)) + b log(b / (n (1 - p))),  where n = x + b.

The documents of one cluster in one tick are a single witness. Dividing the ratio by sum(v²) / sum(v), over
the witnesses' values v, leaves the evidence of their effective number. With clusters, `_worth` allows for
how much each witness says.
"""

import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from nptot_core.arrays import Booleans, Floats, Integers
from nptot_core.events.postings import WHOLE, Postings, entries, first_at
from nptot_core.events.ticks import Ticks
from nptot_core.jit import bare_kernel, inner_kernel, kernel
from nptot_core.threads import in_any_order

# The expected part of the events that are false; so too the chance of any event when dates mean nothing.
FALSE_DISCOVERY_RATE = 0.05
# The windows that start at one tick overlap, and are worth this many tests. Set on real corpora with shuffled
# dates; `python -m benchmarks.events` measures the rate again.
_TESTS_A_START = 5
_FEWEST_STARTS = 1000
# However many stories are found, the threshold falls no further than for a hundred.
MOST_ALLOWANCE = math.log(100)
# A longer rise is an era: a quarter of the ticks for a topic, and a tenth for a word unless ticks are few.
_LONGEST_OF_TOPICS, _LONGEST_OF_WORDS, _FEW_TICKS = 0.25, 0.1, 14
_FEWEST_WITNESSES = 3
# The weight of other times in a window's design effect. Set on the demo's speeches with shuffled dates.
_ELSEWHERE = 0.7
_LEAST_RATIO = 1.5
# A baseline and a flank are so many times as long as their window, and have at least so many ticks.
_BASELINE_WINDOWS, _BASELINE_TICKS = 6, 120
_FLANK_WINDOWS, _FLANK_TICKS = 3, 7
_BASELINE_DOCUMENTS = 2000
# The parts of the threshold that a rise over the flank before, and a fall in the flank after, must reach.
_RISE, _FALL = 0.35, 0.2
# A burst's tail lasts while it has this part of the burst's rate.
_TAIL = 0.2
_MOST_STRATA = 32
_STARTS_A_TASK = 20_000


class Bursts(NamedTuple):
    """Sharpest first. Each covers the ticks from `low` up to `high`."""

    feature: Integers
    low: Integers
    high: Integers
    score: Floats  # the log-likelihood ratio, with the mix of sources held fixed
    excess: Floats  # the part of its entries that the baseline does not account for
    threshold: Floats  # the least score that could be believed; see `discoveries`


class _Frame(NamedTuple):
    """What the scan needs to know of ticks and documents."""

    tick: Integers  # (n,)
    bounds: Integers  # (T + 1,)
    witness: Integers  # (n,) equal for neighbours that are one witness
    stratum: Integers  # (n,) the source; small ones share a stratum
    before: Floats  # (2, T + 1) the exposure before each tick, for words and for topics
    stratum_before: Floats  # (2, T + 1, S)
    clustered: bool
    baseline_ticks: int
    longest: Integers  # (2,) the most ticks of a window
    first_tick: Integers  # (2,) where the earliest window starts


def flank(low: Integers, high: Integers) -> Integers:
    """How many ticks on either side of a window it is compared with."""
    return np.maximum(_FLANK_WINDOWS * (high - low), _FLANK_TICKS)


def _thresholds(postings: Postings, n_ticks: int) -> Floats:
    """The least score of a word's burst and of a topic's, by Bonferroni's bound."""
    starts = np.minimum(np.diff(postings.offsets), n_ticks)
    n_starts = np.maximum(
        [starts[: postings.n_words].sum(), starts[postings.n_words :].sum()], _FEWEST_STARTS
    )
    least: Floats = np.log(_TESTS_A_START * n_starts / (FALSE_DISCOVERY_RATE / 2))
    return least


def find_bursts(
    postings: Postings, ticks: Ticks, clusters: Integers, sources: Integers, since: int, threads: int = 1
) -> Bursts:
    """`clusters` and `sources` go by rank. Windows too early to reach the tick `since` are left out."""
    least = _thresholds(postings, len(ticks))
    of_topics = max(int(_LONGEST_OF_TOPICS * len(ticks)), 1)
    longest = np.array([min(max(int(_LONGEST_OF_WORDS * len(ticks)), _FEW_TICKS), of_topics), of_topics])
    stratum = _strata(sources)
    n_strata = int(stratum.max()) + 1
    cells = (ticks.of_rank.astype(np.int64) + 1) * n_strata + stratum
    exposure = [np.bincount(cells, kind, (len(ticks) + 1) * n_strata) for kind in postings.exposure]
    before = np.reshape(exposure, (2, -1, n_strata)).cumsum(axis=1)
    witness = np.cumsum((np.diff(clusters, prepend=-1) != 0) | (np.diff(ticks.of_rank, prepend=-1) != 0))
    frame = _Frame(
        *(ticks.of_rank, ticks.bounds, witness, stratum, before.sum(axis=2), before),
        bool(witness[-1] < len(witness)),
        max(_BASELINE_TICKS, _BASELINE_DOCUMENTS * len(ticks) // len(sources)),
        longest,
        since - 2 * longest,
    )
    work = np.cumsum(np.minimum(np.diff(postings.offsets), len(ticks)))
    parts = np.append(0, np.searchsorted(work, np.arange(_STARTS_A_TASK, work[-1], _STARTS_A_TASK)))
    features = list(pairwise([*parts.tolist(), len(work)]))
    found = np.vstack(
        in_any_order(
            threads,
            len(features),
            lambda task: _scan(postings, frame, least - MOST_ALLOWANCE, *features[task]),
        )
    )
    feature, low, high, score, excess, _ = found[np.argsort(-found[:, 5], kind="stable")].T
    threshold = least[(feature >= postings.n_words).astype(int)]
    feature, low, high = (column.astype(np.int64) for column in (feature, low, high))
    return Bursts(feature, low, high, score.copy(), excess.copy(), threshold - MOST_ALLOWANCE)


def discoveries(margins: Floats, n_known: int) -> Booleans:
    """Which stories are believed, from how far each one's best burst passed its threshold.

    The more there are, the less each needs (Benjamini and Hochberg 1995). An earlier search found `n_known`.
    """
    needed = np.maximum(MOST_ALLOWANCE - np.log(n_known + 1 + np.arange(len(margins))), 0)
    believed: Booleans = margins >= needed[-np.sort(-margins) >= needed].min(initial=np.inf)
    return believed


def _strata(sources: Integers) -> Integers:
    """The largest sources each have a stratum, and all the others share one."""
    sizes = np.bincount(sources + 1)
    places = np.argsort(np.argsort(-sizes, kind="stable"))
    strata: Integers = np.minimum(places, _MOST_STRATA - 1)[sources + 1]
    return strata


@kernel
def _scan(postings: Postings, frame: _Frame, least: Floats, first_feature: int, end_feature: int) -> Floats:
    """A row for each burst of these features: feature, low, high, score, excess, merit."""
    n_ticks = len(frame.bounds) - 1
    # Of the feature in hand: the ticks that hold it, and the sums of v and v² before each of those.
    held, sums, squares = np.empty(n_ticks, np.int64), np.zeros(n_ticks + 1), np.zeros(n_ticks + 1)
    # Of the best window that starts at each of those ticks: the first held tick after it, and its merit.
    ends, merits = np.empty(n_ticks, np.int64), np.empty(n_ticks)
    by_stratum = np.empty((2, frame.stratum_before.shape[2]))
    n_entries = postings.offsets[end_feature] - postings.offsets[first_feature]
    room = min(n_entries // _FEWEST_WITNESSES, (end_feature - first_feature) * n_ticks)
    found, n_found = np.empty((room + 1, 6)), 0
    for feature in range(first_feature, end_feature):
        kind = int(feature >= postings.n_words)
        n_held = _tally(postings, frame, feature, held, sums, squares)
        own, threshold = held[:n_held], least[kind]
        for first in range(n_held):
            merits[first] = 0
            if own[first] >= frame.first_tick[kind]:
                ends[first], merits[first] = _best_window(frame, kind, own, sums, squares, first, threshold)
        while n_held:
            first = _highest(merits, n_held)
            if merits[first] <= 0:
                break
            merit, core = merits[first], ends[first]
            last = _tail(frame, kind, own, sums, first, core)
            for other in range(last):
                if ends[other] > first:
                    merits[other] = 0
            low, high = own[first], own[last - 1] + 1
            score, excess = _stratified(postings, frame, feature, low, own[core - 1] + 1, by_stratum)
            if last > core:
                score = max(score, _stratified(postings, frame, feature, low, high, by_stratum)[0])
            worth = _worth(frame, sums, squares, first, last, n_held)
            if kind:
                start, end = _baseline(frame, low, high)
                total = sums[first_at(own, end)] - sums[first_at(own, start)]
                worth /= _room(total / (frame.before[kind, end] - frame.before[kind, start]), worth)
            score *= worth
            if score >= threshold and excess > 0:
                row = found[n_found]
                row[0], row[1], row[2], row[3], row[4], row[5] = feature, low, high, score, excess, merit
                n_found += 1
    return found[:n_found].copy()


@inner_kernel
def _tail(frame: _Frame, kind: int, held: Integers, sums: Floats, first: int, core: int) -> int:
    """Where a burst dies down: the end that leaves most entries above a rate between its own and usual."""
    before, low, high = frame.before[kind], held[first], held[core - 1] + 1
    start = _baseline(frame, low, high)[0]
    usual = (sums[first] - sums[first_at(held, start)]) / max(before[low] - before[start], 1)
    rate = (sums[core] - sums[first]) / (before[high] - before[low])
    least, best, most = (
        max(_TAIL * rate, (usual + math.sqrt(usual * rate)) if usual * 4 < rate else rate),
        core,
        0.0,
    )
    for last in range(core + 1, len(held) + 1):
        gain = sums[last] - sums[core] - least * (before[held[last - 1] + 1] - before[high])
        if held[last - 1] - low >= 2 * frame.longest[kind] or gain < most - (sums[core] - sums[first]) / 2:
            break
        if gain > most:
            best, most = last, gain
    return best


@inner_kernel
def _tally(
    postings: Postings, frame: _Frame, feature: int, held: Integers, sums: Floats, squares: Floats
) -> int:
    n_held, witness, so_far = 0, -1, 0.0
    for entry in range(postings.offsets[feature], postings.offsets[feature + 1]):
        rank, value = postings.ranks[entry], postings.values[entry] / WHOLE
        if n_held == 0 or held[n_held - 1] != frame.tick[rank]:
            held[n_held], sums[n_held + 1], squares[n_held + 1] = (
                frame.tick[rank],
                sums[n_held],
                squares[n_held],
            )
            n_held += 1
        if frame.witness[rank] != witness:
            witness, so_far = frame.witness[rank], 0.0
        sums[n_held] += value
        squares[n_held] += value * (value + 2 * so_far)
        so_far += value
    return n_held


@inner_kernel
def _best_window(
    frame: _Frame, kind: int, held: Integers, sums: Floats, squares: Floats, first: int, threshold: float
) -> tuple[int, float]:
    """The window from a held tick that is most clearly a burst, and its merit; 0 if none is one."""
    before, n_ticks, low = frame.before[kind], len(frame.bounds) - 1, held[first]
    best, merit = first, 0.0
    last, earliest, in_baseline = first, -1, 0.0
    while last < len(held):
        last = min(last + 1 + (last - first) // 4, len(held))
        high = held[last - 1] + 1
        if high - low > frame.longest[kind]:
            break
        inside, exposure = sums[last] - sums[first], before[high] - before[low]
        if inside**2 < _FEWEST_WITNESSES * (squares[last] - squares[first]):
            continue
        start, end = _baseline(frame, low, high)
        if start != earliest:
            earliest, in_baseline = start, sums[first] - sums[first_at(held, start)]
        around = in_baseline + (sums[first_at(held, end)] - sums[last] if end > high else 0.0)
        score = rise_score(inside, exposure, around, before[end] - before[start] - exposure)
        if score == 0:
            continue
        worth = _worth(frame, sums, squares, first, last, len(held))
        if kind:
            worth /= _room((inside + around) / (before[end] - before[start]), worth)
        score *= worth
        # Of two windows with like evidence, the shorter tells better when the story broke.
        if score < threshold or score / math.sqrt(high - low) <= merit:
            continue
        reach = max(_FLANK_WINDOWS * (high - low), _FLANK_TICKS)
        start, end = max(low - reach, 0), min(high + reach, n_ticks)
        earlier, later = before[low] - before[start], before[end] - before[high]
        rise = worth * rise_score(inside, exposure, sums[first] - sums[first_at(held, start)], earlier)
        fall = worth * rise_score(inside, exposure, sums[first_at(held, end)] - sums[last], later)
        # A flank that the corpus's end cuts short cannot speak against a burst.
        rises = rise >= _RISE * threshold or (start == 0 and earlier < exposure)
        falls = fall >= _FALL * threshold or (end == n_ticks and later < exposure)
        if rises and falls:
            best, merit = last, score / math.sqrt(high - low)
    return best, merit


@inner_kernel
def _worth(frame: _Frame, sums: Floats, squares: Floats, first: int, last: int, n_held: int) -> float:
    """One over the design effect of a window's entries.

    Four speeches that dwell on a war say more than four that mention it. So where there are clusters, the
    window's own design effect is pooled with that of the feature's other times.
    """
    inside, own_squares = sums[last] - sums[first], squares[last] - squares[first]
    worth: float = inside / own_squares
    if not frame.clustered:
        return worth
    # One entry like those inside stands in where the feature has no other times.
    elsewhere = (sums[n_held] - inside + 1) / (squares[n_held] - own_squares + 1 / worth)
    pooled: float = worth ** (1 - _ELSEWHERE) * elsewhere**_ELSEWHERE
    return max(worth, pooled)


@inner_kernel
def _room(share: float, worth: float) -> float:
    """A topic cannot have more than all of a document, so it varies this much less than a Poisson count."""
    return max(1 - share * worth, 0.5)


@inner_kernel
def _baseline(frame: _Frame, low: int, high: int) -> tuple[int, int]:
    """The ticks that a window and its baseline span. What the past lacks is taken from after the window."""
    reach = max(_BASELINE_WINDOWS * (high - low), frame.baseline_ticks)
    return max(low - reach, 0), min(high + max(reach // 2 - low, 0), len(frame.bounds) - 1)


@bare_kernel
def rise_score(inside: float, exposure: float, outside: float, other_exposure: float) -> float:
    """The log-likelihood ratio of two rates being different; 0 unless the first is clearly the higher."""
    if exposure <= 0 or inside * other_exposure <= _LEAST_RATIO * outside * exposure:
        return 0.0
    rate = (inside + outside) / (exposure + other_exposure)
    ratio = inside * math.log(inside / (rate * exposure))
    return ratio + outside * math.log(outside / (rate * other_exposure)) if outside > 1e-9 else ratio


@inner_kernel
def _stratified(
    postings: Postings, frame: _Frame, feature: int, low: int, high: int, counts: Floats
) -> tuple[float, float]:
    """A window's score with each source compared with itself alone, and the excess that this leaves.

    The sources share one rate ratio, estimated as by Mantel and Haenszel (1959). A source that is absent from
    the baseline, or from the window, then adds nothing.
    """
    before = frame.stratum_before[int(feature >= postings.n_words)]
    start, end = _baseline(frame, low, high)
    for stratum in range(counts.shape[1]):
        counts[0, stratum] = counts[1, stratum] = 0
    first, last = entries(postings, feature, frame.bounds[start], frame.bounds[end])
    for entry in range(first, last):
        rank = postings.ranks[entry]
        counts[int(low <= frame.tick[rank] < high), frame.stratum[rank]] += postings.values[entry] / WHOLE
    above, below, score = 1e-9, 1e-9, 0.0
    for scoring in range(2):
        for stratum in range(counts.shape[1]):
            outside, inside = counts[0, stratum], counts[1, stratum]
            exposure = before[high, stratum] - before[low, stratum]
            part = exposure / max(before[end, stratum] - before[start, stratum], 1e-9)
            if scoring:
                ratio = above / below
                score += inside * math.log(ratio) - (inside + outside) * math.log(1 - part + ratio * part)
            else:
                above, below = above + inside * (1 - part), below + outside * part
    return (score, 1 - below / above) if above >= _LEAST_RATIO * below else (0.0, 0.0)


@inner_kernel
def _highest(values: Floats, count: int) -> int:
    best = 0
    for place in range(count):
        if values[place] > values[best]:
            best = place
    return best
