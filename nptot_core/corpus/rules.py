"""How stored words become the terms that a fit counts. A fit's documents and new ones pass through here."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field

from nptot_core.arrays import Booleans
from nptot_core.corpus.runs import RunFinder, without_overlaps
from nptot_core.corpus.stop_words import StopFinder, StopWords
from nptot_core.corpus.tokeniser import UNSPACED_WORD
from nptot_core.corpus.tokens import UPPER, Tokens, covered

Words = Annotated[tuple[str, ...], Field(min_length=1)]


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
    numbers: Tokens
    cuts: NDArray[np.int64]
    cut_documents: NDArray[np.int32]


def phrase_term(words: Sequence[str]) -> str:
    return ("" if all(map(UNSPACED_WORD.match, words)) else " ").join(words)


class Rewriter:
    """Rules bound to a list of words. `terms` is that list, then whatever else the rules name or make."""

    def __init__(self, rules: Rules, words: Sequence[str]) -> None:
        made = [*map(phrase_term, rules.phrases), *map(str.upper, rules.stop_words.acronyms)]
        runs = [word for run in (*rules.phrases, *(cut.words for cut in rules.cuts)) for word in run]
        named = [*rules.aliases, *rules.aliases.values(), *rules.stop_words.words(), *rules.kept]
        self.terms = list(dict.fromkeys([*words, *made, *runs, *named, *rules.stop_words.acronyms]))
        self.index = {term: position for position, term in enumerate(self.terms)}
        size = len(self.terms)

        self._kept = self.mask(rules.kept)
        self._numbers = (
            np.fromiter(map(str.isdecimal, self.terms), bool, size) & ~self._kept & ~self.mask(runs)
        )
        self._aliases = np.arange(size, dtype=np.int32)
        self._aliases[self._ids(rules.aliases)] = self._ids(rules.aliases.values())
        self._acronyms = np.full(size, -1, np.int32)
        acronyms = rules.stop_words.acronyms
        self._acronyms[self._ids(acronyms)] = self._ids(map(str.upper, acronyms))
        self._stop_words = StopFinder(rules.stop_words, self.mask)
        self._cuts = RunFinder([self._ids(cut.words) for cut in rules.cuts], size)
        self._opens, self._closes, self._texts_only = (
            np.array([[cut.opens, cut.closes, cut.reason == BOILERPLATE] for cut in rules.cuts], bool)
            .reshape(-1, 3)
            .T
        )
        self._phrases = RunFinder([self._ids(phrase) for phrase in rules.phrases], size)
        self._phrase_ids = np.array(self._ids(map(phrase_term, rules.phrases)), np.int32)

    def _ids(self, words: Iterable[str]) -> list[int]:
        return [self.index[word] for word in words]

    def mask(self, words: Iterable[str]) -> Booleans:
        """Which terms are among the words."""
        mask = np.zeros(len(self.terms), bool)
        mask[[self.index[word] for word in words if word in self.index]] = True
        return mask

    def rewrite(self, tokens: Tokens, given: Booleans) -> Rewritten:
        """Rewrite one block. `given` says which of its documents came as tokens."""

        def in_texts(tokens: Tokens, found: Booleans) -> Booleans:
            return found & ~tokens.spread(given) if given.any() else found

        is_number = in_texts(tokens, self._numbers[tokens.ids])
        places = np.flatnonzero(is_number)
        numbers = Tokens(tokens.ids[places], tokens.marks[places], np.searchsorted(places, tokens.offsets))
        tokens = tokens.only(~is_number)
        aliased = self._aliases[tokens.ids]
        tokens = tokens.renamed(
            np.where(tokens.spread(given), tokens.ids, aliased) if given.any() else aliased
        )

        starts, cuts = self._cuts.find(tokens, across_punctuation=True)
        owners = np.searchsorted(tokens.offsets, starts, side="right").astype(np.int32) - 1
        if len(cuts):
            lengths = self._cuts.lengths[cuts]
            fits = (tokens.stops[starts] | ~self._opens[cuts]) & ~(given[owners] & self._texts_only[cuts])
            fits &= tokens.stops[starts + lengths] | ~self._closes[cuts]
            cuts, owners = cuts[fits], owners[fits]
            tokens = tokens.only(
                ~covered(starts[fits], lengths[fits], len(tokens.ids)) | self._kept[tokens.ids]
            )

        stopped = in_texts(tokens, self._stop_words.find(tokens) & ~self._kept[tokens.ids])
        starts, phrases = self._phrases.find(tokens, across_punctuation=False)
        upper = np.flatnonzero(stopped & (tokens.marks & UPPER > 0))
        upper = upper[self._acronyms[tokens.ids[upper]] >= 0]
        tokens.ids[upper], stopped[upper] = self._acronyms[tokens.ids[upper]], False
        if len(phrases):
            taken = without_overlaps(starts, self._phrases.lengths[phrases])
            starts, phrases = starts[taken], phrases[taken]
            tokens.ids[starts], stopped[starts] = self._phrase_ids[phrases], False
            remain = ~covered(starts + 1, self._phrases.lengths[phrases] - 1, len(stopped))
            tokens, stopped = tokens.only(remain, seamless=True), stopped[remain]
        return Rewritten(tokens, stopped, numbers, cuts, owners)
