"""Stop words that follow each document's language, so that English keeps "war" beside German."""

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict

from nptot_core.arrays import Booleans
from nptot_core.corpus.function_words import function_words
from nptot_core.corpus.spellings import fold
from nptot_core.corpus.stop_lists import long_list, short_list
from nptot_core.corpus.tokens import UPPER, Tokens, chosen, members

UNTOLD = ""


class StopWords(BaseModel):
    model_config = ConfigDict(frozen=True)

    lists: dict[str, list[str]] = {}
    """The stop words of each language."""
    ordinary: dict[str, list[str]] = {}
    """For a document of each language, or of none that can be told, others' stop words that it keeps."""
    acronyms: list[str] = []
    """Stop words that are names when written in capitals: US, WHO."""

    def words(self) -> list[str]:
        return [word for group in (*self.lists.values(), *self.ordinary.values()) for word in group]


def learn_stop_words(
    languages: list[str], sample: Tokens, words: list[str], guest: bool, threads: int = 1
) -> StopWords:
    """With `guest`, English is expected in titles and quotations even where it is not a corpus language."""
    names = [*languages, "en"] if guest and "en" not in languages else languages
    if not names:
        return StopWords()
    folded = list(map(fold, words))
    lists = np.array([members(folded, short_list(name) or long_list(name)) for name in names])
    telltales = lists & (lists.sum(axis=0) == 1)
    spoken = _languages_of(_hits(sample, telltales)) if len(languages) > 1 else None
    for position, name in enumerate(languages):
        texts = sample if spoken is None else sample.take(np.flatnonzero((spoken == position) | (spoken < 0)))
        lists[position] = members(words, function_words(name, texts, words, threads))

    # A grammar word that the sample lacks is stopped too, as it may be in a document outside it.
    seen = set(folded)
    unseen = {name: sorted(short_list(name) - seen) for name in names}
    ordinary = _ordinary_words(sample, words, lists, len(languages)) if len(names) > 1 else {}
    return StopWords(
        lists={name: chosen(words, mask) + unseen[name] for name, mask in zip(names, lists, strict=True)},
        ordinary={[*names, UNTOLD][row]: chosen(words, mask) for row, mask in ordinary.items() if mask.any()},
        acronyms=[word for word in chosen(words, _acronyms(sample, lists.max(axis=0))) if len(word) <= 4],
    )


def _hits(tokens: Tokens, telltales: Booleans) -> NDArray[np.int64]:
    """(languages, documents): how many distinct words of each language alone each document has."""
    owners, found = tokens.pairs(telltales.max(axis=0)[tokens.ids] & (tokens.marks & UPPER == 0))
    return np.array([np.bincount(owners[row[found]], minlength=len(tokens)) for row in telltales])


def _languages_of(hits: NDArray[np.int64]) -> NDArray[np.int64]:
    return np.where(hits.any(axis=0), hits.argmax(axis=0), -1)


def _ordinary_words(
    sample: Tokens, words: list[str], lists: Booleans, n_languages: int
) -> dict[int, Booleans]:
    """A foreign stop word is an ordinary word where it comes without others of its language around it."""
    size = len(words)
    telltales = lists & (lists.sum(axis=0) == 1)
    hits = _hits(sample, telltales)
    owners, found = sample.pairs(lists.max(axis=0)[sample.ids] & (sample.marks & UPPER == 0))
    company = hits[:, owners] - telltales[:, found]
    spoken = _languages_of(company)
    quoted = (company * lists[:, found]).any(axis=0)
    told = np.bincount(found[spoken >= 0], minlength=size)
    alphabets = np.array([_alphabet(word) for word in words])
    counts = sample.counts(size)

    ordinary = {-1: np.zeros(size, bool)}
    for language in range(n_languages):
        alphabet = np.bincount(alphabets, counts * lists[language]).argmax()
        uses = np.bincount(found[spoken == language], minlength=size)
        quotations = np.bincount(found[(spoken == language) & quoted], minlength=size)
        ordinary[language] = ~lists[language] & (alphabets == alphabet) & (quotations < 0.25 * uses)
        ordinary[-1] |= ordinary[language] & (uses >= 0.2 * told)
    return ordinary


def _alphabet(word: str) -> int:
    """Equal for words of one script: 0 for Latin, or else the page of Unicode."""
    return 0 if word[0] < "\u0370" else ord(word[0]) >> 8


def _acronyms(sample: Tokens, stopped: Booleans) -> Booleans:
    counts = sample.counts(len(stopped))
    upper = np.bincount(sample.ids[sample.marks & UPPER > 0], minlength=len(stopped))
    # Headings and emphasis put any word in capitals now and then; an acronym is in them far more often.
    others = (upper[stopped].sum() - upper) / np.maximum(counts[stopped].sum() - counts, 1)
    acronyms: Booleans = stopped & (upper >= np.maximum(0.1, 10 * others) * np.maximum(counts, 1))
    return acronyms
