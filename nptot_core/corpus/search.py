"""Which documents hold a query's terms. One automaton reads every token once, however many terms it has."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from nptot_core.arrays import Booleans, Integers
from nptot_core.corpus.corpus import Corpus
from nptot_core.corpus.korean import HANGUL, korean_stems
from nptot_core.corpus.segment import Segment
from nptot_core.corpus.terms import Step, readings
from nptot_core.corpus.tokeniser import lower
from nptot_core.corpus.tokens import PAUSE, UPPER, Tokens, offsets_of, positions_of
from nptot_core.entries import Query, terms_of
from nptot_core.errors import LimitError
from nptot_core.jit import bare_kernel

_MOST_EDGES = 2_000_000
_START = 0

# A word, its two states (~term for the end of a term), the marks that bar it and the marks that it needs.
Edge = tuple[int, int, int, int, int]


class Matches(NamedTuple):
    held: Booleans  # for each document, whether it holds any term
    terms: dict[str, int]  # how many documents hold each


def find(corpus: Corpus, query: Query | None, version: int | None = None) -> Matches:
    """With `version`, rows that joined a pool in a later version of the corpus are left unread."""
    rows, memberships = corpus.rows, corpus.rows.memberships
    if memberships is None or version is None or version >= corpus.version:
        return _find(corpus, corpus.languages, query)
    matches = _find(rows, corpus.languages, query)
    early = np.flatnonzero(matches.held[: rows.sizes[version - 1]]).tolist()
    ids = {memberships.pool_ids[row] or rows.ids[row] for row in early}
    return matches._replace(held=np.fromiter(map(ids.__contains__, corpus.ids), bool))


def _find(segment: Segment, languages: list[str], query: Query | None) -> Matches:
    terms, automaton = terms_of(query), Automaton(segment, languages)
    for number, term in enumerate(terms):
        automaton.add(term, number)
    held, counts = automaton.run(len(terms))
    return Matches(held, dict(zip(terms, counts.tolist(), strict=True)))


class Automaton:
    """A state is a term's first few steps. An edge is a word that leads on from one, or to the term's end."""

    def __init__(self, segment: Segment, languages: list[str]) -> None:
        self._segment, self._languages = segment, languages
        self._tokens, self._words = segment.tokens, segment.words
        # One string, which a regular expression scans far faster than Python can a list.
        listed = "\0".join(["", *segment.words, ""])
        self._listed = lower(listed) if segment.given.any() else listed
        self._edges: list[Edge] = []
        self._n_states = 1

    def add(self, term: str, number: int) -> None:
        for steps in dict.fromkeys(map(tuple, readings(term, self._segment, self._languages))):
            self._add_reading(steps, number)

    def _add_reading(self, steps: tuple[Step, ...], term: int) -> None:
        states = [_START, *range(self._n_states, self._n_states + len(steps) - 1), ~term]
        self._n_states += len(steps) - 1
        for place, step in enumerate(steps):
            marks = 0 if step.may_pause or not place else PAUSE, UPPER if step.in_capitals else 0
            moves = self._characters(steps, place) if step.is_character else self._word(step)
            self._edges += [(word, states[place], states[place + length], *marks) for word, length in moves]
            if len(self._edges) > _MOST_EDGES:
                raise LimitError(f"q stands for over {_MOST_EDGES:,} words: give longer prefixes")

    def _word(self, step: Step) -> list[tuple[int, int]]:
        """A word is also found in its hashtag, before a number as in covid-19, and with Korean particles."""
        text, declines = re.escape(step.text), bool(HANGUL.search(step.text)) and not step.is_prefix
        ending = "" if step.is_prefix or declines else r"(?=(?:-\d+)?\0)"
        found = list(self._matching(rf"{text}(?<=[\0#@]{text}){ending}"))
        if declines:
            spelt = {word: self._words[word].lstrip("#@") for word in found}
            stems = korean_stems({step.text, *spelt.values()})
            found = [word for word, each in spelt.items() if step.text in (each, stems.get(each))]
        return [(word, 1) for word in found]

    def _characters(self, steps: tuple[Step, ...], place: int) -> Iterator[tuple[int, int]]:
        """The words that cover characters from this one on. At a term's two ends they may stick out."""
        run = steps[place].text
        for step in steps[place + 1 :]:
            if not step.is_character or step.may_pause:
                break
            run += step.text
        ends_term = place + len(run) == len(steps)
        for word in self._matching(run[0] + (rf"(?<=\0{run[0]})" if place else "")):
            text = self._words[word]
            for start in range(1 if place else len(text)):
                if run.startswith(text[start:]):
                    yield word, len(text) - start
                elif ends_term and text.startswith(run, start):
                    yield word, len(run)

    def _matching(self, pattern: str) -> Iterator[int]:
        word, read = -1, 0
        for match in re.finditer(pattern + r"[^\0]*", self._listed):
            word, read = word + self._listed.count("\0", read, match.start()), match.start()
            yield word

    def matching_runs(self) -> Iterator[tuple[int, tuple[int, ...]]]:
        """Each term's number with each run of words in which it is found, unbroken by punctuation."""
        words, sources, targets = np.array(self._edges, np.int64).reshape(-1, 5)[:, :3].T
        is_whole = (sources == _START) & (targets < 0)
        found = set(zip((~targets[is_whole]).tolist(), zip(words[is_whole].tolist()), strict=True))
        yield from found
        order = np.flatnonzero(~is_whole)[np.argsort((sources << 32 | words)[~is_whole])]
        keys, targets = (sources << 32 | words)[order], targets[order]
        opens = np.bincount(keys[keys >> 32 == _START], minlength=len(self._words)) > 0
        for _, block in self._tokens.blocks() if len(keys) else ():
            continues = np.append(block.joined, False)
            continues[block.offsets] = False
            starts = np.flatnonzero(opens[block.ids])
            states, length = np.full(len(starts), _START), 0
            while len(starts):
                wanted = states << 32 | block.ids[starts + length]
                low, high = np.searchsorted(keys, wanted), np.searchsorted(keys, wanted, "right")
                starts, states = np.repeat(starts, high - low), targets[positions_of(low, high - low)]
                length, ended = length + 1, states < 0
                runs = np.column_stack([~states[ended], block.ids[starts[ended, None] + np.arange(length)]])
                new = {(number, tuple(run)) for number, *run in np.unique(runs, axis=0).tolist()} - found
                found |= new
                yield from new
                going = ~ended & continues[starts + length]
                starts, states = starts[going], states[going]

    def run(self, n_terms: int) -> tuple[Booleans, Integers]:
        return _run(self._tokens, len(self._words), self._edges, self._n_states, n_terms)


def _run(
    tokens: Tokens, n_words: int, listed: list[Edge], n_states: int, n_terms: int
) -> tuple[Booleans, Integers]:
    held, counts = np.zeros(len(tokens), bool), np.zeros((2, n_terms), np.int64)
    if listed:
        edges = np.array(listed, np.int32)
        n_edges = np.bincount(edges[:, 0], minlength=n_words)
        # Read-only whatever their origin, so that the kernel is compiled once.
        words, marks, offsets = tokens.ids.view(), tokens.marks.view(), tokens.offsets.view()
        words.flags.writeable = marks.flags.writeable = offsets.flags.writeable = False
        _scan(
            words, marks, offsets, n_edges > 0, offsets_of(n_edges), edges[np.argsort(edges[:, 0])],
            np.full((2, n_states), -1), held, counts,
        )  # fmt: skip
    return held, counts[0]


def warm_up() -> None:
    """Compile or load the kernel."""
    _run(Tokens(np.zeros(2, np.int32), np.zeros(2, np.uint8), np.arange(3)), 1, [(0, _START, ~0, 0, 0)], 1, 1)


@bare_kernel
def _scan(
    words: Integers,
    marks: Integers,
    offsets: Integers,
    has_edges: Booleans,
    first_edges: Integers,
    edges: Integers,
    reached: Integers,
    held: Booleans,
    counts: Integers,
) -> None:
    """`reached` has the last even and the last odd token before which each state held.

    `counts` has each term's number of documents, and the end of the last of them.
    """
    document = 0
    for token in range(len(words)):
        word = np.uint32(words[token])
        if not has_edges[word]:
            continue
        while offsets[document + 1] <= token:
            document += 1
        for edge in range(first_edges[word], first_edges[word + 1]):
            source, target, barred, needed = edges[edge, 1], edges[edge, 2], edges[edge, 3], edges[edge, 4]
            if source != _START and (reached[token & 1, source] != token or token == offsets[document]):
                continue
            if marks[token] & (barred | needed) != needed:
                continue
            if target >= 0:
                reached[~token & 1, target] = token + 1
            elif counts[1, ~target] <= token:
                counts[0, ~target] += 1
                counts[1, ~target] = offsets[document + 1]
                held[document] = True
