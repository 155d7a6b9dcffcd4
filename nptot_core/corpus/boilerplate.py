"""Finds text that is pasted into documents, not written for them: notices, footers, a feed's prefix.

A candidate is a sentence or heading that many documents share, a run of words that many start or end
with, or a long passage that many hold. It is boilerplate unless its words are the corpus's own subject,
which shows in their use elsewhere.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain

import numpy as np

from nptot_core.arrays import Booleans, Floats, Integers
from nptot_core.corpus.function_words import NATURAL_VOCABULARY
from nptot_core.corpus.hashing import Hashes, scramble
from nptot_core.corpus.rulebook import trie_of
from nptot_core.corpus.rules import BOILERPLATE, Cut
from nptot_core.corpus.tokens import Tokens, count_where, covered, distinct, grouped
from nptot_core.threads import in_any_order

MIN_DOCUMENTS = 4
_LONGEST_RUN = 200
_LONGEST_PLACEHOLDER = 8
_SHORTEST_PASSAGE = 8
_FEWEST_LEFT = 3  # content words a document, or else the stock text is all there is to model
_MANY_WORDINGS = 10
_MOST_CANDIDATES = 2000
_OF_DOCUMENTS = {"ending": 0.002, "sentence": 0.005, "placeholder": 0.01, "edge": 0.02, "label": 0.1}
_EVERYWHERE = 0.3


@dataclass(frozen=True, eq=False)
class Sample:
    tokens: Tokens
    terms: list[str]
    content: Booleans
    """For each token, whether it could otherwise end up in a topic."""
    copies: Booleans
    """For each document, whether it repeats an earlier one."""
    time_ranks: Floats
    """For each document, where its date falls among the sample's, from 0 to 1."""
    n_documents: float
    """What shares are taken of: more than the sample holds if it is only of documents just appended."""
    groups: list[Integers]
    """The documents' codes in each metadata column."""


def find_boilerplate(sample: Sample, threads: int = 1) -> list[Cut]:
    from nptot_core.corpus.scans import find_runs

    tokens = sample.tokens
    if len(tokens) < MIN_DOCUMENTS or not sample.content.any():
        return []
    sought = _passages(tokens), _sentences(tokens), _edges(tokens, 1), _edges(tokens, -1)
    passages, *others = in_any_order(threads, len(sought), lambda kind: list(sought[kind]))
    runs = list(dict.fromkeys(chain(*others, passages)))
    starts, numbers = find_runs(trie_of(runs, len(sample.terms)), tokens.ids, tokens.offsets).T
    order = np.argsort(numbers, kind="stable")
    matches = np.split(starts[order], np.searchsorted(numbers[order], np.arange(1, len(runs))))
    candidates = [
        candidate
        for run, places in zip(runs, matches, strict=False)
        if (candidate := _judge(sample, run, places))
    ]
    if not candidates:
        return []

    inside = count_where(tokens.ids, _cover(candidates, tokens) & sample.content, len(sample.terms))
    confined = inside / np.maximum(count_where(tokens.ids, sample.content, len(inside)), 1)
    candidates = [each for each in candidates if confined[list(each.run)].max() >= each.confinement]
    if _is_the_corpus(sample, candidates):
        candidates = [each for each in candidates if len(each.starts) > 0.6 * sample.n_documents]
        if np.count_nonzero(sample.content & ~_cover(candidates, tokens)) < _FEWEST_LEFT * len(tokens):
            return []
    return [
        Cut(
            words=tuple(sample.terms[word] for word in each.run),
            reason=BOILERPLATE,
            opens=each.opens,
            closes=each.closes,
        )
        for each in _needed(_leaving_something(sample, candidates), tokens)
    ]


@dataclass(frozen=True, eq=False)
class _Candidate:
    run: tuple[int, ...]
    starts: Integers
    opens: bool
    closes: bool
    confinement: float
    """The share of its uses that at least one of its words must have inside boilerplate."""


def _least(kind: str, n_documents: float) -> float:
    return max(MIN_DOCUMENTS, _OF_DOCUMENTS[kind] * n_documents)


def _wordings(tokens: Tokens, bounds: Integers) -> Hashes:
    from nptot_core.corpus.keys import span_keys

    return span_keys(tokens.ids, bounds)


def _sentences(tokens: Tokens) -> Iterator[tuple[int, ...]]:
    bounds = np.flatnonzero(tokens.stops)
    _, firsts, repeats = grouped(_wordings(tokens, bounds))
    common = np.flatnonzero(repeats >= _least("ending", len(tokens)))
    for sentence in firsts[common[np.argsort(-repeats[common], kind="stable")[:_MOST_CANDIDATES]]].tolist():
        yield tuple(tokens.ids[bounds[sentence] : bounds[sentence + 1]][:_LONGEST_RUN].tolist())


def _edges(tokens: Tokens, direction: int) -> Iterator[tuple[int, ...]]:
    """The longest runs that many documents start with, or end with if `direction` is -1."""
    documents = np.flatnonzero(tokens.lengths)
    places = tokens.offsets[documents] if direction > 0 else tokens.offsets[documents + 1] - 1
    lengths, groups = tokens.lengths[documents], np.zeros(len(documents), np.int64)
    least = _least("edge", len(tokens))
    for depth in range(_LONGEST_RUN + 1):
        goes_on = (lengths > depth) & (depth < _LONGEST_RUN)
        following = np.where(goes_on, tokens.ids[np.where(goes_on, places + direction * depth, 0)], 2**31 - 1)
        _, children, sizes = np.unique(groups << 32 | following, return_inverse=True, return_counts=True)
        goes_on &= sizes[children] >= least
        ended, examples, n_ended = np.unique(groups[~goes_on], return_index=True, return_counts=True)
        # Where the text starts to vary, its commonest next word is not part of the fixed run.
        wholes = n_ended >= np.maximum(least, 0.2 * np.bincount(groups)[ended])
        for place in places[~goes_on][examples[wholes]].tolist() if depth > 1 else ():
            start = place if direction > 0 else place - depth + 1
            yield tuple(tokens.ids[start : start + depth].tolist())
        places, lengths, groups = places[goes_on], lengths[goes_on], children[goes_on]
        if not len(places):
            return


def _passages(tokens: Tokens) -> Iterator[tuple[int, ...]]:
    """Long runs that recur wherever they stand, with no punctuation to set them off."""
    n_windows = len(tokens.ids) - _SHORTEST_PASSAGE + 1
    if n_windows < 1:
        return
    words = scramble(np.arange(1, tokens.ids.max() + 2, dtype=np.uint64)).take(tokens.ids)
    windows = np.zeros(n_windows, np.uint64)
    for place in range(_SHORTEST_PASSAGE):
        windows *= np.uint64(0x9E3779B97F4A7C15)
        windows += words[place : place + n_windows]
    ordered, least = np.sort(windows), int(_least("edge", len(tokens)))
    common = distinct(ordered[least - 1 :][ordered[least - 1 :] == ordered[: max(n_windows - least + 1, 0)]])
    inside = np.isin(windows, common) & (tokens.owners[:n_windows] == tokens.owners[-n_windows:])
    bounds = np.flatnonzero(np.diff(inside, prepend=False, append=False)).reshape(-1, 2)
    passages = Counter(
        tuple(tokens.ids[start : end + _SHORTEST_PASSAGE - 1][:_LONGEST_RUN].tolist())
        for start, end in bounds.tolist()
    )
    yield from (run for run, count in passages.most_common(_MOST_CANDIDATES) if count >= least)


def _judge(sample: Sample, run: tuple[int, ...], starts: Integers) -> _Candidate | None:
    tokens, n_documents = sample.tokens, sample.n_documents
    if not sample.content[starts[0] : starts[0] + len(run)].any():
        return None
    owners = tokens.owners[starts]
    if np.count_nonzero(owners[1:] != owners[:-1]) + 1 < MIN_DOCUMENTS:
        return None
    opens, closes = tokens.stops[starts], tokens.stops[starts + len(run)]
    first, last = starts == tokens.offsets[owners], starts + len(run) == tokens.offsets[owners + 1]
    alone, whole = opens & closes, first & last

    def holders(chosen: Booleans) -> Integers:
        documents = distinct(owners[chosen & ~whole])
        return np.extract(~sample.copies[documents], documents)

    def verdict(at_start: bool, at_end: bool, confinement: float) -> _Candidate:
        fits = (opens | (not at_start)) & (closes | (not at_end))
        return _Candidate(run, starts[fits], at_start, at_end, confinement)

    has_tag = any(sample.terms[word].startswith("#") for word in run)
    if has_tag and len(run) < 5:
        return None
    apart = holders(alone)
    if len(apart) >= max(MIN_DOCUMENTS, _EVERYWHERE * n_documents):
        return verdict(len(run) < 4, len(run) < 4, 0)
    if len(run) >= 3 and len(apart) >= _least("sentence", n_documents) and alone.mean() >= 0.6:
        return verdict(len(run) < 4, len(run) < 4, 0.5)
    if alone.mean() >= 0.6 and (len(apart) >= _least("label", n_documents) or _marks_a_feed(sample, apart)):
        return verdict(True, True, 0.3)
    if min(len(apart), len(holders(last))) >= _least("ending", n_documents) and last.mean() >= 0.4:
        return verdict(False, True, 0.6) if closes.mean() >= 0.8 else None
    for edge, at_start in ((first, True), (last, False)):
        n_holders = len(holders(edge))
        if len(run) > 1 and n_holders >= _least("edge" if len(run) > 3 else "label", n_documents):
            everywhere = n_holders >= 0.6 * n_documents
            if everywhere or (edge.mean() >= 0.8 and (len(run) > 3 or _marks_a_feed(sample, holders(edge)))):
                return verdict(at_start, not at_start, 0 if everywhere else 0.6)
    if len(run) >= _SHORTEST_PASSAGE and len(holders(~whole)) >= _least("edge", n_documents):
        return verdict(False, False, 0.6)
    # A short text that is sent again and again, all through the corpus, stands for a missing one.
    # One that is repeated for a day or two is news.
    if len(run) <= _LONGEST_PLACEHOLDER and np.count_nonzero(whole) >= _least("placeholder", n_documents):
        ranks = sample.time_ranks[owners[whole]]
        if ranks.std() >= min(0.1, sample.time_ranks.std() / 2):
            return verdict(True, True, 0.8)
    return None


def _marks_a_feed(sample: Sample, documents: Integers) -> bool:
    """Whether these are a good part of one source's documents, and few of any other's."""
    for codes in sample.groups if len(documents) >= 10 else ():
        counts = np.bincount(codes[documents] + 1)
        top = int(counts.argmax())
        size = np.count_nonzero(codes == top - 1)
        if top and counts[top] >= 0.9 * len(documents) and counts[top] >= _OF_DOCUMENTS["label"] * size:
            return True
    return False


def _cover(candidates: list[_Candidate], tokens: Tokens) -> Booleans:
    starts = np.concatenate([np.zeros(0, np.int64), *(each.starts for each in candidates)])
    lengths = np.repeat([len(each.run) for each in candidates], [len(each.starts) for each in candidates])
    return covered(starts, lengths.astype(np.int64), len(tokens.ids))


def _leaving_something(sample: Sample, candidates: list[_Candidate]) -> list[_Candidate]:
    """Boilerplate is added to a text. What many different documents wholly consist of is their subject."""
    tokens = sample.tokens
    left = count_where(tokens.owners, sample.content & ~_cover(candidates, tokens), len(tokens))
    # Numbers are gone by now, so a placeholder with a year in it is still one wording.
    wordings = _wordings(tokens, tokens.offsets)

    def empties_its_documents(candidate: _Candidate) -> bool:
        documents = tokens.owners[candidate.starts]
        n_emptied = len(distinct(wordings[documents[left[documents] == 0]]))
        return n_emptied >= max(_MANY_WORDINGS, len(distinct(wordings[documents])) / 2)

    return [each for each in candidates if not empties_its_documents(each)]


def _is_the_corpus(sample: Sample, candidates: list[_Candidate]) -> bool:
    """Whether the documents are themselves put together from stock sentences, as form letters are."""
    left = sample.content & ~_cover(candidates, sample.tokens)
    n_written = np.count_nonzero(count_where(sample.tokens.ids, left, len(sample.terms)))
    if n_written >= NATURAL_VOCABULARY:
        return False
    return bool(np.count_nonzero(left) < 0.4 * np.count_nonzero(sample.content))


def _needed(candidates: list[_Candidate], tokens: Tokens) -> Iterator[_Candidate]:
    """Leave out a run that only strings others together, so that the report names each notice once."""
    taken = np.zeros(len(tokens.ids), bool)
    for each in sorted(candidates, key=lambda each: (-len(each.starts), -len(each.run))):
        positions = each.starts[:, None] + np.arange(len(each.run))
        if not taken[positions].all():
            taken[positions] = True
            yield each
