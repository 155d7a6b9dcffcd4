"""Kernels that apply rules to tokens. Import this where it is used: the service starts without Numba."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nptot_core.arrays import Booleans, Integers
from nptot_core.corpus.keys import context_keys, count_where, span_keys
from nptot_core.corpus.rulebook import CONTESTED, KEPT, NUMBER, OPENS_CUT, STOP_WORD, Rulebook, Trie, trie_of
from nptot_core.corpus.tokens import PAUSE, STOP, UPPER
from nptot_core.jit import bare_kernel, inner_kernel, kernel

# The columns of a table of uses.
COUNT, SPREAD, GIVEN, _LAST_DOCUMENT = range(4)


class Draft(NamedTuple):
    """Room for tokens while they are rewritten."""

    ids: NDArray[np.int32]
    marks: NDArray[np.uint8]
    stopped: Booleans


def no_uses(n_rows: int) -> NDArray[np.int64]:
    return np.zeros((n_rows, 4), np.int64)


@inner_kernel
def _count(uses: Integers, row: int, document: int, is_given: bool) -> None:
    own = uses[np.uint64(row)]
    own[COUNT] += 1
    own[SPREAD] += own[_LAST_DOCUMENT] != document + 1
    own[GIVEN] |= is_given
    own[_LAST_DOCUMENT] = document + 1


@inner_kernel
def _child(trie: Trie, node: int, word: int) -> int:
    """0 if no run goes on with the word."""
    low, high = trie.first_edges[node], trie.first_edges[node + 1]
    while low < high:
        middle = (low + high) >> 1
        if trie.edge_words[middle] == word:
            return int(trie.children[middle])
        if trie.edge_words[middle] < word:
            low = middle + 1
        else:
            high = middle
    return 0


@kernel
def find_runs(trie: Trie, ids: Integers, offsets: Integers) -> Integers:
    """(matches, 2): the start and the number of each run in a document, whatever punctuation it crosses."""
    matches, n_matches = np.empty((0, 2), np.int64), 0
    for writing in range(2):
        matches, n_matches = np.empty((n_matches, 2), np.int64), 0
        for document in range(len(offsets) - 1):
            last = offsets[document + 1]
            for start in range(offsets[document], last):
                node, end = trie.openers[ids[start]], start + 1
                while node:
                    if trie.endings[node] >= 0:
                        if writing:
                            matches[n_matches, 0], matches[n_matches, 1] = start, trie.endings[node]
                        n_matches += 1
                    node, end = _child(trie, node, ids[end]) if end < last else 0, end + 1
    return matches


@inner_kernel
def _cut(book: Rulebook, draft: Draft, size: int, is_given: bool, document: int, uses: Integers) -> int:
    """Take out the runs to be cut, and give the new size. They count in `uses` unless `document` is -1."""
    ids, marks, kept, covered_to, inherited = draft.ids, draft.marks, 0, 0, 0
    for start in range(size):
        node, end = book.cuts.openers[ids[start]], start + 1
        while node:
            cut = book.cuts.endings[node]
            if (
                cut >= 0
                and (marks[start] & STOP or not book.cut_opens[cut])
                and (end == size or marks[end] & STOP or not book.cut_closes[cut])
                and not (is_given and book.cut_texts_only[cut])
            ):
                covered_to = max(covered_to, end)
                if document >= 0:
                    _count(uses, cut, document, is_given)
            node, end = _child(book.cuts, node, ids[end]) if end < size else 0, end + 1
        if start < covered_to and not book.kinds[ids[start]] & KEPT:
            inherited |= PAUSE | (marks[start] & STOP)
        else:
            ids[kept], marks[kept] = ids[start], marks[start] | inherited
            kept, inherited = kept + 1, 0
    return kept


@inner_kernel
def _language(book: Rulebook, draft: Draft, size: int, document: int, seen: Integers, hits: Integers) -> int:
    """The one with most distinct stop words of its own here; the last row of `ordinary` if none has any."""
    for language in range(len(hits)):
        hits[language] = 0
    for place in range(size):
        word = draft.ids[place]
        if book.telltales[word] >= 0 and not draft.marks[place] & UPPER:
            slot = book.telltales[word]
            hits[book.telltale_languages[slot]] += seen[slot] != document + 1
            seen[slot] = document + 1
    best = len(hits) - 1
    for language in range(len(hits) - 1):
        if hits[language] > hits[best]:
            best = language
    return best


@bare_kernel
def rewrite(
    book: Rulebook,
    source: Draft,
    offsets: Integers,
    given: Booleans,
    counted: Booleans,
    draft: Draft,
    out: Draft,
    ends: Integers,
    term_uses: Integers,
    cut_uses: Integers,
    seen: Integers,
    hits: Integers,
) -> None:
    """Write the documents' terms to `out`, and where each document `ends`. `draft` has room for any one.

    If `out` has no room for marks, stop words are left out. The `counted` documents count in `cut_uses`, and
    in `term_uses` if that has rows: one for each term, and then one for each as a stop word.
    """
    ids, marks, n_terms, n_written = draft.ids, draft.marks, len(book.kinds), 0
    for document in range(len(given)):
        is_given, counts_terms = given[document], counted[document] and len(term_uses) > 0
        size, inherited, kinds_met = 0, 0, 0
        for token in range(np.uint64(offsets[document]), np.uint64(offsets[document + 1])):
            word, mark = np.uint32(source.ids[token]), source.marks[token]
            if not is_given:
                if book.kinds[word] & NUMBER:
                    inherited |= PAUSE | (mark & STOP)
                    if counts_terms:
                        _count(term_uses, int(word), document, False)
                    continue
                word = np.uint32(book.aliases[word])
            ids[size], marks[size] = word, mark | inherited
            size, inherited, kinds_met = size + 1, 0, kinds_met | book.kinds[word]
        if kinds_met & OPENS_CUT:
            size = _cut(book, draft, size, is_given, document if counted[document] else -1, cut_uses)
        language = _language(book, draft, size, document, seen, hits) if kinds_met & CONTESTED else 0

        place = 0
        while place < size:
            term, mark = ids[place], marks[place]
            stopped = (book.kinds[term] & STOP_WORD != 0) & (not is_given)
            if book.kinds[term] & CONTESTED and book.ordinary[language, term]:
                stopped = False
            node, end = book.phrases.openers[term], place + 1
            if (mark & UPPER != 0) & (book.acronyms[term] >= 0) & stopped:
                term, stopped = book.acronyms[term], False
            place += 1
            while node:
                if book.phrases.endings[node] >= 0:
                    term, stopped, place = book.phrase_terms[book.phrases.endings[node]], False, end
                goes_on = end < size and not marks[end] & PAUSE
                node, end = _child(book.phrases, node, ids[end]) if goes_on else 0, end + 1
            if counts_terms:
                _count(term_uses, term + stopped * n_terms, document, is_given)
            out.ids[n_written] = term
            if len(out.marks):
                out.marks[n_written], out.stopped[n_written] = mark, stopped
                n_written += 1
            else:
                n_written += not stopped
        ends[document] = n_written


@bare_kernel
def renumber(words: Integers, first: int, ends: Integers, numbers: Integers, n_written: int) -> None:
    """Move documents that start at `first` up to `n_written`, with new `numbers`, of which -1 drops a word.

    `ends` count from `first` on entry, and from the start of `words` on return.
    """
    start = first
    for document in range(len(ends)):
        for place in range(start, first + ends[document]):
            number = numbers[words[place]]
            words[n_written] = number
            n_written += number >= 0
        start, ends[document] = first + ends[document], n_written


def warm_up() -> None:
    """Compile the kernels that only texts need."""
    ids, offsets, flags = np.zeros(1, np.int32), np.arange(2), np.ones(1, bool)
    find_runs(trie_of([], 1), ids, offsets)
    context_keys(ids, offsets, flags, 1)
    span_keys(ids, offsets)
    count_where(ids, flags, 1)
