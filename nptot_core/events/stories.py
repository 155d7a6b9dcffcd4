"""Tying bursts into stories. Bursts are one story if they share documents, never for their dates alone."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse

from nptot_core.arrays import Booleans, Floats, Integers
from nptot_core.events.bursts import MOST_ALLOWANCE, Bursts, rise_score
from nptot_core.events.postings import WHOLE, Postings, entries, first_at
from nptot_core.events.ticks import Ticks
from nptot_core.jit import bare_kernel, kernel

# The part of one's documents that the other must hold, beyond chance, for a burst and a story to be one.
_OVERLAP = 0.4
# A feature marks a story's documents if at least this part of its uses are due to the burst.
_SPECIFIC = 0.75
# Parts of a burst's documents. To be its mark, a word must have much in a story, and a topic most.
_MUCH, _MOST = 0.25, 0.6
_OUTGROWS = 2
# A topic with this excess hardly existed before. It may be a bag of new words from unrelated stories.
_NOVEL = 0.85
# A document is on a topic that has this part of it.
_ON_TOPIC = int(0.3 * WHOLE)
# Stories that broke together are one if words and topics are this much alike, by a weighted mean of cosines.
_ALIKE, _OF_WORDS = 0.55, 0.6
# A burst with this part of the lead's score has a say in when the story began and ended.
_WEIGHTY = 0.5


@dataclass(frozen=True, eq=False)
class Stories:
    """Each story is named by its lead: the burst that founded it."""

    lead: Integers
    low: Integers
    high: Integers
    evidence: Floats  # the sum of its bursts' scores, each for the documents that it added
    margin: Floats  # how far its best burst passed the threshold
    marks: sparse.csr_array  # (S, F) the features by which its documents are known

    def __len__(self) -> int:
        return len(self.lead)

    def __getitem__(self, chosen: Integers) -> "Stories":
        return Stories(**{name: column[chosen] for name, column in vars(self).items()})


class Ties(NamedTuple):
    """A value for each burst."""

    lead: Integers  # of its story, or -1 if several stories together account for it
    evidence: Floats
    marks: Booleans


def tie(bursts: Bursts, postings: Postings, ticks: Ticks) -> Ties:
    """Take bursts sharpest first. Each joins a story that has its documents, or founds one.

    Words go before topics, since one topic often holds several stories.
    """
    sizes, ranks = _gather(postings, bursts.feature, ticks.bounds[bursts.low], ticks.bounds[bursts.high])
    offsets, is_topic = np.append(0, np.cumsum(sizes)), bursts.feature >= postings.n_words
    topics = np.flatnonzero(is_topic)
    carried = _carried(bursts, topics, offsets, ranks, postings, ticks.bounds)
    order = np.append(np.flatnonzero(~is_topic & ~carried), topics)
    return Ties(*_tie(bursts, order, offsets, ranks, is_topic, ticks.bounds))


def stories_of(ties: Ties, bursts: Bursts, n_features: int) -> Stories:
    tied = np.flatnonzero(ties.lead >= 0)
    leads, story = np.unique(ties.lead[tied], return_inverse=True)
    marking = ties.marks[tied]
    weighty = marking & (bursts.score[tied] >= _WEIGHTY * bursts.score[leads][story])
    low, high = bursts.low[leads], bursts.high[leads]
    np.minimum.at(low, story[weighty], bursts.low[tied[weighty]])
    np.maximum.at(high, story[weighty], bursts.high[tied[weighty]])
    margin = np.zeros(len(leads))
    np.maximum.at(margin, story, (bursts.score - bursts.threshold)[tied])
    cells = story[marking], bursts.feature[tied[marking]]
    marks = sparse.csr_array((np.ones(len(cells[0])), cells), (len(leads), n_features))
    return Stories(
        leads, low, high, np.bincount(story, ties.evidence[tied], len(leads)).astype(float), margin, marks
    )


def join_alike(ties: Ties, stories: Stories, words: Integers, weights: Floats, topics: Floats) -> Ties:
    """Join stories that broke together and tell of the same things in other words, as "Gaza" and "Israel".

    Each has a row of `words` with their `weights`, and of `topics`.
    """
    weights, topics = (
        rows / (np.linalg.norm(rows, axis=1, keepdims=True) + 1e-12) for rows in (weights, topics)
    )
    order = np.argsort(-stories.evidence, kind="stable")
    into = _join(order, stories.low, stories.high, words, weights, topics.astype(np.float64))
    renamed = np.full(len(ties.lead) + 1, -1)
    renamed[stories.lead] = stories.lead[into]
    return ties._replace(lead=renamed[ties.lead])


def marked_documents(
    stories: Stories, low: Integers, high: Integers, postings: Postings, ticks: Ticks
) -> sparse.csr_array:
    """(S, n) by rank: the documents that bear one of a story's marks, in its ticks from `low` to `high`."""
    story = np.repeat(np.arange(len(stories)), np.diff(stories.marks.indptr))
    features = stories.marks.indices.astype(np.int64)
    sizes, ranks = _gather(postings, features, ticks.bounds[low[story]], ticks.bounds[high[story]])
    offsets = np.append(0, np.cumsum(sizes))[stories.marks.indptr]
    marked = sparse.csr_array(
        (np.ones(len(ranks), bool), ranks, offsets), (len(stories), len(ticks.documents))
    )
    marked.sum_duplicates()
    return marked


@bare_kernel
def together(low: int, high: int, other_low: int, other_high: int) -> bool:
    """Whether two windows break at one time, or mostly coincide. If not, one may be the other's episode."""
    shared = min(high, other_high) - max(low, other_low)
    shortest, longest = min(high - low, other_high - other_low), max(high - low, other_high - other_low)
    return shared >= 0 and (abs(low - other_low) <= 1 + shortest // 2 or 3 * shared >= longest)


@kernel
def _gather(
    postings: Postings, features: Integers, low: Integers, high: Integers
) -> tuple[Integers, Integers]:
    sizes, room = np.zeros(len(features), np.int64), 0
    for place, feature in enumerate(features):
        first, last = entries(postings, feature, low[place], high[place])
        room += last - first
    ranks, n_ranks = np.empty(room, np.int32), 0
    for place, feature in enumerate(features):
        first, last = entries(postings, feature, low[place], high[place])
        for entry in range(first, last):
            if postings.values[entry] >= _ON_TOPIC:
                ranks[n_ranks] = postings.ranks[entry]
                n_ranks += 1
                sizes[place] += 1
    return sizes, ranks[:n_ranks]


@kernel
def _carried(
    bursts: Bursts, topics: Integers, offsets: Integers, ranks: Integers, postings: Postings, bounds: Integers
) -> Booleans:
    """Which bursts are of words that merely rise with a topic, as far as it does and for as long."""
    carried, is_on_topic = np.zeros(len(bursts.feature), np.bool_), np.zeros(bounds[-1], np.bool_)
    for topic in topics:
        first, last = bursts.low[topic], bursts.high[topic]
        on_topic, usual = ranks[offsets[topic] : offsets[topic + 1]], max(1 - bursts.excess[topic], 1e-9)
        if bursts.excess[topic] >= _NOVEL:
            continue
        for rank in on_topic:
            is_on_topic[rank] = True
        for burst, feature in enumerate(bursts.feature):
            low, high = bursts.low[burst], bursts.high[burst]
            overlaps = 2 * (min(high, last) - max(low, first)) >= high - low
            if carried[burst] or not overlaps or bursts.score[topic] < 1.5 * bursts.score[burst]:
                continue
            own, shared = ranks[offsets[burst] : offsets[burst + 1]], 0
            # A word that grows more than its topic is the story itself, if it makes much of the topic's burst
            # or would be a burst even at the topic's rate.
            beyond = bursts.score[burst] + len(own) * math.log(usual)
            stands = len(own) >= _MUCH * len(on_topic) or beyond >= bursts.threshold[burst]
            if stands and _OUTGROWS * (1 - bursts.excess[burst]) < usual:
                continue
            for rank in own:
                shared += is_on_topic[rank]
            if 2 * shared < len(own):
                continue
            start, end = bounds[min(low, first)], bounds[max(high, last)]
            earliest, latest = entries(postings, feature, start, end)
            inside = float(bounds[high] - bounds[low])
            peaks = rise_score(
                float(len(own)), inside, float(latest - earliest - len(own)), end - start - inside
            )
            carried[burst] = peaks < bursts.threshold[burst] + MOST_ALLOWANCE
        for rank in on_topic:
            is_on_topic[rank] = False
    return carried


@kernel
def _tie(
    bursts: Bursts, order: Integers, offsets: Integers, ranks: Integers, topical: Booleans, bounds: Integers
) -> tuple[Integers, Floats, Booleans]:
    n_bursts, low, high = len(topical), bursts.low, bursts.high
    leads, evidence, marks = np.full(n_bursts, -1), np.zeros(n_bursts), np.zeros(n_bursts, np.bool_)
    # Each document's stories are a linked list.
    head, story_at, following = np.full(bounds[-1], -1), np.empty_like(ranks), np.empty_like(ranks)
    n_links = 0
    n_members, shared, met = np.zeros(n_bursts), np.zeros(n_bursts), np.empty(n_bursts, np.int64)
    for burst in order:
        own = ranks[offsets[burst] : offsets[burst + 1]]
        is_topic = topical[burst]
        n_met, n_told = 0, 0
        for rank in own:
            link, told = head[rank], False
            while link >= 0:
                story, link = story_at[link], following[link]
                # A far longer story does not account for a burst, which is then an episode of it.
                shorter = high[story] - low[story] <= high[burst] - low[burst]
                if shorter or together(low[burst], high[burst], low[story], high[story]):
                    if shared[story] == 0:
                        met[n_met] = story
                        n_met += 1
                    shared[story] += 1
                    told = True
            n_told += told

        best, closest, held = -1, _OVERLAP, 0.0
        for story in met[:n_met]:
            n_window = bounds[high[story]] - bounds[low[story]]
            at_once = first_at(own, bounds[high[story]]) - first_at(own, bounds[low[story]])
            by_chance = (
                min(at_once, shared[story])
                if n_members[story] >= n_window
                else at_once * n_members[story] / n_window
            )
            fewest = min(len(own) * bursts.excess[burst], len(own) if is_topic else n_members[story])
            overlap = (shared[story] - by_chance) / max(fewest - by_chance, 1)
            if overlap >= closest and together(low[burst], high[burst], low[story], high[story]):
                best, closest, held = story, overlap, shared[story] / len(own)
            shared[story] = 0

        untold = max(1 - n_told / max(len(own) * bursts.excess[burst], 1), 0)
        if best >= 0:
            specific = bursts.excess[burst] >= _SPECIFIC and held >= _MUCH
            # If words account for nearly all of a topic's rise, its other documents are only its usual ones.
            adds_to_it = held >= _MOST and bursts.excess[burst] < _NOVEL and untold > _MUCH
            marks[burst] = adds_to_it if is_topic else specific
        elif is_topic and untold < _MOST:
            continue
        elif len(own) and bursts.score[burst] * untold ** (1 + is_topic) >= bursts.threshold[burst]:
            best, marks[burst] = burst, True
        leads[burst], evidence[burst] = best, bursts.score[burst] * untold * marks[burst]
        if not marks[burst]:
            continue
        for rank in own[first_at(own, bounds[low[best]]) : first_at(own, bounds[high[best]])]:
            link = head[rank]
            while link >= 0 and story_at[link] != best:
                link = following[link]
            if link < 0:
                story_at[n_links], following[n_links], head[rank] = best, head[rank], n_links
                n_links += 1
                n_members[best] += 1
    return leads, evidence, marks


@kernel
def _join(
    order: Integers, low: Integers, high: Integers, words: Integers, weights: Floats, topics: Floats
) -> Integers:
    """For each story, the stronger one that it joins, or itself."""
    into, heads, n_heads = np.empty_like(order), np.empty_like(order), 0
    for story in order:
        into[story], closest = story, _ALIKE
        for other in heads[:n_heads]:
            if not together(low[story], high[story], low[other], high[other]):
                continue
            likeness = 0.0
            for topic in range(topics.shape[1]):
                likeness += topics[story, topic] * topics[other, topic] * (1 - _OF_WORDS)
            for one in range(words.shape[1]):
                for two in range(words.shape[1]):
                    if words[story, one] == words[other, two]:
                        likeness += weights[story, one] * weights[other, two] * _OF_WORDS
            if likeness >= closest:
                into[story], closest = other, likeness
        if into[story] == story:
            heads[n_heads] = story
            n_heads += 1
    return into
