"""From documents to events: find bursts, tie them into stories, then date, name and rank each story."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from nptot_core.arrays import Booleans, Floats, Integers
from nptot_core.events import recurrence
from nptot_core.events.bursts import discoveries, find_bursts, flank
from nptot_core.events.postings import Postings, index_features, originals
from nptot_core.events.profiles import Profiles, profile
from nptot_core.events.sources import breadth
from nptot_core.events.stories import Stories, join_alike, marked_documents, stories_of, tie
from nptot_core.events.ticks import Ticks, cut_into_ticks, tick_length
from nptot_core.result.documents import FittedDocuments
from nptot_core.result.events import Event, Events
from nptot_core.times import TimeAxis

# What a recurring story keeps of its evidence.
_RECURRING = 0.08
# Evidence grows with a story's length. Past this part of the corpus it is discounted, or eras would lead.
_BRIEF, _BRIEF_TICKS = 0.1, 3
_NAMING_WORDS = 6
# Any handful of documents shares a few words with a weight up to this.
_CHANCE_WEIGHT = 5
# An update looks again at the stories that ended up to this many ticks before its first new document.
STILL_OPEN = 7
MOST_EVENTS = 5000


@dataclass(frozen=True, eq=False)
class Material:
    """What the search reads. With no `words`, only topics are searched."""

    documents: FittedDocuments
    axis: TimeAxis
    words: Integers  # word ids, document after document
    offsets: Integers
    vocabulary: Sequence[str]
    searched: Booleans  # (V + K,) False for the words and topics that make no events
    substance: Floats | None  # (V,) lower for the words of a manner of speaking
    sources: Integers  # (D,) -1 where unknown
    languages: Sequence[str]
    name: Callable[[Integers, Floats], str]  # a label from word ids and their shares
    threads: int = 1


def find_events(material: Material, since: float = -np.inf, n_known: int = 0) -> Events:
    """The events that reach the moment `since` or later, earliest first, with ids from 0 in that order."""
    fitted = material.documents
    usable: Integers = np.flatnonzero(fitted.counted & fitted.times.dated & (fitted.lengths > 0))
    if not len(usable):
        nothing = sparse.csr_array(np.zeros((0, len(fitted)), np.float32))
        return Events([], nothing, nothing, 1.0)
    usable = originals(
        material.words, material.offsets, usable[np.argsort(fitted.times.end[usable], kind="stable")]
    )
    tick = tick_length(fitted.times[usable], material.axis)
    ticks = cut_into_ticks(usable, fitted.times, fitted.clusters, material.axis, tick)
    postings = index_features(
        material.words,
        material.offsets,
        material.vocabulary,
        fitted.counts,
        material.searched,
        ticks.documents,
        material.threads,
    )
    open_from = int(np.searchsorted(ticks.moments, since)) - STILL_OPEN
    clusters, sources = fitted.clusters[ticks.documents], material.sources[ticks.documents]
    bursts = find_bursts(postings, ticks, clusters, sources, open_from, material.threads)

    ties = tie(bursts, postings, ticks)
    stories = stories_of(ties, bursts, len(material.searched))
    members, profiles = _profiled(stories, material, postings, ticks)
    topics = (_by_position(members, ticks, len(fitted)) @ fitted.counts).toarray()
    ties = join_alike(ties, stories, profiles.words, profiles.weights, topics)
    stories = stories_of(ties, bursts, len(material.searched))
    stories = stories[np.flatnonzero((stories.high > open_from) & discoveries(stories.margin, n_known))]
    strongest = np.argsort(-stories.evidence, kind="stable")[:MOST_EVENTS]
    stories = stories[strongest[np.argsort(stories.low[strongest], kind="stable")]]
    return _described(stories, bursts.feature[stories.lead], material, postings, ticks)


def _profiled(
    stories: Stories, material: Material, postings: Postings, ticks: Ticks
) -> tuple[sparse.csr_array, Profiles]:
    members = marked_documents(stories, stories.low, stories.high, postings, ticks)
    return members, profile(
        members, ticks.documents, material.words, material.offsets, postings, material.threads
    )


def _by_position(by_rank: sparse.csr_array, ticks: Ticks, n_documents: int) -> sparse.csr_array:
    parts = by_rank.data.copy(), ticks.documents[by_rank.indices].astype(np.int32), by_rank.indptr.copy()
    return sparse.csr_array(parts, (by_rank.shape[0], n_documents))


def _described(
    stories: Stories, features: Integers, material: Material, postings: Postings, ticks: Ticks
) -> Events:
    """`features` are those of the stories' leads."""
    fitted, low, high = material.documents, stories.low, stories.high
    first, last = np.maximum(low - flank(low, high), 0), np.minimum(high + flank(low, high), len(ticks))
    members, profiles = _profiled(stories, material, postings, ticks)
    earlier = marked_documents(stories, first, low, postings, ticks)
    later = marked_documents(stories, high, last, postings, ticks)
    edges = ticks.bounds[np.stack([first, low, high, last])]

    evidence = np.minimum(stories.evidence, _standing_out(members, earlier, later, edges))
    evidence *= breadth(members, material.sources[ticks.documents])
    lengths = fitted.lengths[ticks.documents].astype(float)
    substance = (
        np.ones_like(profiles.weights) if material.substance is None else material.substance[profiles.words]
    )
    evidence *= np.minimum(np.average(substance, axis=1, weights=profiles.weights + 1e-9), 1) ** 2
    evidence /= 1 + ((high - low) / max(_BRIEF * len(ticks), _BRIEF_TICKS)) ** 2

    before, inside, after = np.diff(np.append(0, np.cumsum(lengths))[edges], axis=0)
    share, baseline = members @ lengths / inside, (earlier + later) @ lengths / np.maximum(before + after, 1)

    own = np.split(members.indices, members.indptr[1:-1])[: len(stories)]
    busiest = np.array([np.bincount(ticks.of_rank[ranks]).argmax() for ranks in own], np.int64)
    recurring = np.zeros(len(stories), bool)
    if not material.axis.numeric:
        recurring = recurrence.echoes(features, low, high, busiest, postings, ticks)
    latest = np.maximum.reduceat(fitted.times.start[ticks.documents], ticks.bounds[:-1])

    listed, shares = [], profiles.shares * np.minimum(substance, 1)
    for row, ranks in enumerate(own):
        start, peak, end = _dates(ranks, fitted, ticks)
        known = profiles.weights[row] > min(_CHANCE_WEIGHT, profiles.weights[row, 0] / 2)
        words = profiles.words[row, known]
        terms = [material.vocabulary[word] for word in words.tolist()]
        if not (material.axis.numeric or recurring[row]):
            recurring[row] = recurrence.names_its_date(
                terms, profiles.weights[row], start, end, material.languages
            )
        event = Event(
            event_id=row,
            start=start,
            peak=peak,
            end=end,
            shown=(min(ticks.moments[first[row]], start), max(latest[last[row] - 1], peak)),
            text=material.name(words[:_NAMING_WORDS], shares[row, known][:_NAMING_WORDS])
            if len(words)
            else "",
            words=terms,
            strength=np.sqrt(2 * evidence[row] * (_RECURRING if recurring[row] else 1)),
            recurring=recurring[row],
            share=min(share[row], 1),
            baseline_share=min(baseline[row], 1),
        )
        listed.append(event)
    members.data = (profiles.telling + 1e-6).astype(np.float32)
    around = _by_position(earlier + later, ticks, len(fitted))
    return Events(listed, _by_position(members, ticks, len(fitted)), around, ticks.length)


def _standing_out(
    members: sparse.csr_array, earlier: sparse.csr_array, later: sparse.csr_array, edges: Integers
) -> Floats:
    """How far each story's documents, taken together, outnumber those like them just before.

    This is twice their number, lowered for a new manner of speaking. That has many bursts, but its documents
    were common before, or are nearly all those of their time.
    """
    before, inside, after = np.diff(edges, axis=0)
    # The time after it stands in where the corpus begins with the story.
    lacking = (before < inside) & (edges[0] == 0)
    found = np.maximum(np.diff(members.indptr), 1)
    expected = (
        (np.diff(earlier.indptr) + lacking * np.diff(later.indptr))
        * inside
        / np.maximum(before + lacking * after, 1)
    )
    standing: Floats = (
        2 * found * np.maximum(1 - expected / found, 0.1) ** 3 * np.maximum(1 - found / inside, 0.1)
    )
    return standing


def _dates(ranks: Integers, fitted: FittedDocuments, ticks: Ticks) -> tuple[float, float, float]:
    """When a story with these documents broke, peaked and ended. The more coarsely dated have no say."""
    start, end = fitted.times.start[ticks.documents[ranks]], fitted.times.end[ticks.documents[ranks]]
    precise = end - start <= 2 * np.sort(end - start)[len(ranks) // 2]
    start, end, tick = start[precise], end[precise], ticks.of_rank[ranks[precise]]
    counts = np.bincount(tick - tick[0]).astype(float)
    sizes = np.diff(ticks.bounds[tick[0] : tick[-1] + 2]).astype(float)
    if reach := len(counts) // 5:
        triangle, held = np.bartlett(2 * reach + 3)[1:-1], counts > 0
        counts, sizes = np.convolve(counts, triangle, "same") * held, np.convolve(sizes, triangle, "same")
    # Between the share and the count, so that a tick of two documents is not the peak.
    busiest = np.sort(start[tick == tick[0] + np.argmax(counts / np.sqrt(sizes))])
    return float(start.min()), float(busiest[len(busiest) // 2]), float(end.max())
