"""How stored words become the terms that a fit counts. A fit's documents and new ones pass through here."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field

from nptot_core.arrays import Booleans, Integers
from nptot_core.corpus.rulebook import CONTESTED, KEPT, NUMBER, OPENS_CUT, STOP_WORD, Rulebook, trie_of
from nptot_core.corpus.stop_words import UNTOLD, StopWords
from nptot_core.corpus.tokeniser import UNSPACED_WORD
from nptot_core.corpus.tokens import Tokens

Words = Annotated[tuple[str, ...], Field(min_length=1)]
_Room = tuple[NDArray[np.int32], NDArray[np.uint8], Booleans]


class Cut(BaseModel):
    """A run of words to take out, perhaps only where it opens or closes a sentence."""

    model_config = ConfigDict(frozen=True)

    words: Words
    reason: str
    opens: bool = False
    closes: bool = False


class Naming(BaseModel):
    """What the texts show of the terms as names for topics."""

    model_config = ConfigDict(frozen=True)

    weights: dict[str, Annotated[float, Field(ge=0, le=2)]] = {}
    """1 for an ordinary noun and any term not listed, more for a proper noun, and 0 for a fragment."""
    names: dict[str, str] = {}
    """The whole of which a term is usually a part: "district of columbia" for "columbia"."""


class Rules(BaseModel):
    """Given tokens are touched only by what the caller asked for: named cuts, and phrases."""

    model_config = ConfigDict(frozen=True)

    japanese: bool | None = False
    """How the corpus read its texts, and so how new ones are read."""
    aliases: dict[str, str] = {}
    cuts: list[Cut] = []
    phrases: list[Words] = []
    stop_words: StopWords = StopWords()
    kept: list[str] = []
    naming: Naming = Naming()


BOILERPLATE = "boilerplate"


@dataclass(frozen=True, eq=False)
class Rewritten:
    tokens: Tokens
    stopped: Booleans
    """Stop words stay in place, marked, as a phrase may run through them."""
    cuts: Integers
    """The numbers of those that were made."""


@dataclass(frozen=True, eq=False)
class Uses:
    """How often each term, stop word or cut occurs, in how many documents, and whether as a given token."""

    counts: NDArray[np.int64]
    spread: NDArray[np.int64]
    given: Booleans

    def __add__(self, other: "Uses") -> "Uses":
        return Uses(self.counts + other.counts, self.spread + other.spread, self.given | other.given)

    def __getitem__(self, rows: slice) -> "Uses":
        return Uses(self.counts[rows], self.spread[rows], self.given[rows])


def phrase_term(words: Sequence[str]) -> str:
    return ("" if all(map(UNSPACED_WORD.match, words)) else " ").join(words)


class Rewriter:
    """Rules bound to a list of words. `terms` is that list, then whatever else the rules name or make."""

    def __init__(self, rules: Rules, words: Sequence[str]) -> None:
        made = [*map(phrase_term, rules.phrases), *map(str.upper, rules.stop_words.acronyms)]
        runs = [word for run in (*rules.phrases, *(cut.words for cut in rules.cuts)) for word in run]
        named = [*rules.aliases, *rules.aliases.values(), *rules.stop_words.words(), *rules.kept]
        terms = dict.fromkeys([*words, *made, *runs, *named, *rules.stop_words.acronyms])
        self.terms = list(terms)
        self.index = dict(zip(terms, range(len(terms)), strict=True))
        self._book = self._rulebook(rules, runs)

    def _rulebook(self, rules: Rules, in_runs: list[str]) -> Rulebook:
        size, stop_words = len(self.terms), rules.stop_words
        aliases, acronyms = np.arange(size, dtype=np.int32), np.full(size, -1, np.int32)
        aliases[self._ids(rules.aliases)] = self._ids(rules.aliases.values())
        acronyms[self._ids(stop_words.acronyms)] = self._ids(map(str.upper, stop_words.acronyms))
        cuts = trie_of([self._ids(cut.words) for cut in rules.cuts], size)

        ordinary = np.array(
            [self.mask(stop_words.ordinary.get(name, ())) for name in (*stop_words.lists, UNTOLD)]
        )
        contested = self.mask(word for group in stop_words.ordinary.values() for word in group)
        lists = np.array([self.mask(group) for group in stop_words.lists.values()], bool).reshape(-1, size)
        languages, telling = np.nonzero(lists & (lists.sum(axis=0) == 1) & ~contested)
        telltales = np.full(size, -1, np.int32)
        telltales[telling] = np.arange(len(telling))

        kept = self.mask(rules.kept)
        numbers = np.fromiter(map(str.isdecimal, self.terms), bool, size) & ~kept & ~self.mask(in_runs)
        kinds = NUMBER * numbers + KEPT * kept + CONTESTED * contested + OPENS_CUT * (cuts.openers > 0)
        kinds += STOP_WORD * ((lists.any(axis=0) | contested) & ~kept)
        return Rulebook(
            kinds=kinds.astype(np.uint8),
            aliases=aliases,
            acronyms=acronyms,
            telltales=telltales,
            telltale_languages=languages.astype(np.int32),
            ordinary=ordinary,
            cuts=cuts,
            cut_opens=np.array([cut.opens for cut in rules.cuts], bool),
            cut_closes=np.array([cut.closes for cut in rules.cuts], bool),
            cut_texts_only=np.array([cut.reason == BOILERPLATE for cut in rules.cuts], bool),
            phrases=trie_of([self._ids(phrase) for phrase in rules.phrases], size),
            phrase_terms=np.array(self._ids(map(phrase_term, rules.phrases)), np.int32),
        )

    def _ids(self, words: Iterable[str]) -> list[int]:
        return [self.index[word] for word in words]

    def mask(self, words: Iterable[str]) -> Booleans:
        """Which terms are among the words."""
        mask = np.zeros(len(self.terms), bool)
        mask[[self.index[word] for word in words if word in self.index]] = True
        return mask

    def rewrite(self, tokens: Tokens, given: Booleans) -> Rewritten:
        """Rewrite one block. `given` says which of its documents came as tokens."""
        out, offsets = _room(len(tokens.ids)), np.zeros(len(tokens) + 1, np.int64)
        uses = self._scan(tokens, given, np.ones(len(tokens), bool), out, offsets[1:], 0)
        (ids, marks, stopped), end = out, offsets[-1]
        return Rewritten(Tokens(ids[:end], marks[:end], offsets), stopped[:end], np.flatnonzero(uses.counts))

    def write_content(
        self, tokens: Tokens, given: Booleans, counted: Booleans, words: NDArray[np.int32], ends: Integers
    ) -> Uses:
        """Fill `words` with the terms that are not stop words, and `ends` with where each document ends.

        Gives the uses in the `counted` documents: of each term, of each as a stop word, and of each cut.
        """
        return self._scan(tokens, given, counted, (words, *_room(0)[1:]), ends, 2 * len(self.terms))

    def _scan(
        self, tokens: Tokens, given: Booleans, counted: Booleans, out: _Room, ends: Integers, n_tallied: int
    ) -> Uses:
        from nptot_core.corpus import scans

        book = self._book
        uses = scans.no_uses(n_tallied + len(book.cut_opens))
        scans.rewrite(
            book,
            scans.Draft(tokens.ids, tokens.marks, np.zeros(0, bool)),
            tokens.offsets,
            given,
            counted,
            scans.Draft(*_room(tokens.lengths.max(initial=0))),
            scans.Draft(*out),
            ends,
            uses[:n_tallied],
            uses[n_tallied:],
            np.zeros(len(book.telltale_languages), np.int64),
            np.zeros(len(book.ordinary), np.int64),
        )
        return Uses(uses[:, scans.COUNT].copy(), uses[:, scans.SPREAD].copy(), uses[:, scans.GIVEN] > 0)


def _room(n_tokens: int) -> _Room:
    return np.empty(n_tokens, np.int32), np.empty(n_tokens, np.uint8), np.empty(n_tokens, bool)
