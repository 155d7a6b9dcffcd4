"""Tells a language's function words from the content words that its stop lists also hold.

A short list of grammar words is trusted, unless the corpus plainly uses one as a noun ("el estado").
A word of the long list goes only on evidence: its part of speech where a dictionary gives it, and otherwise
that it keeps out of the places where nouns stand, such as after an article.
"""

import unicodedata
from functools import cache
from typing import Any

import numpy as np
import regex

from nptot_core.arrays import Booleans, Floats
from nptot_core.corpus.spellings import ARABIC_ARTICLE, fold
from nptot_core.corpus.stop_lists import long_list, short_list
from nptot_core.corpus.tokens import CAPITAL, UPPER, Tokens, members

# Fewer distinct words than this are a template or a toy, whose word order says nothing about a language.
NATURAL_VOCABULARY = 500

_POSTPOSITIONS = frozenset({"hi", "ur", "mr", "bn", "gu", "ja"})
_MODEST_LIST = 450  # a long list below this size has few content words
_TAGGED_WORDS = 5000
_HAN = regex.compile(r"\p{Han}+")
_HIRAGANA = regex.compile(r"[\p{Hiragana}ー]+")
_CYRILLIC = regex.compile(r"\p{Cyrillic}+")
_ARABIC_CLITICS = regex.compile("[وف]?(?:[بل](?=...))?(.{2,}?)(?:ه|ها|هم|هما|هن|نا|كم)?")


def function_words(language: str, sample: Tokens, words: list[str]) -> set[str]:
    """The function words among `words`, judged by a sample of documents in that language."""
    counts = sample.counts(len(words))
    common = [words[word] for word in np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)].tolist()]
    if language == "zh":
        return {word for word in words if _HAN.fullmatch(word) and _is_chinese_function(word)}
    folded = list(map(fold, words))
    trusted, listed = members(folded, short_list(language)), members(folded, long_list(language))
    if not short_list(language):
        trusted[np.argsort(-counts * listed, kind="stable")[:20]] = True
        trusted &= listed
    if language == "ru":
        candidates = {*common[:_TAGGED_WORDS], *_chosen(words, listed)}
        return _chosen(words, trusted) | set(filter(_is_russian_function, candidates))

    usage = _Usage(sample, trusted, listed)
    if language == "ar":
        return _arabic_function_words(words, folded, trusted, listed, usage)
    if language != "en":
        trusted &= ~usage.plainly_nouns(capitals_count=language != "de")
    if len(long_list(language)) < _MODEST_LIST and language not in ("nl", "da", "no", "sv", "ca"):
        place = usage.before_closers if language in _POSTPOSITIONS else usage.after_openers
        doubtful = (place.ratio < 1) & ~usage.capitalised
    else:
        doubtful = usage.never_nouns(words) & (len(common) >= NATURAL_VOCABULARY)
    found = _chosen(words, trusted | (listed & (doubtful | members(folded, _numerals(language)))))
    # Japanese writes its particles and endings in hiragana, and its nouns and stems otherwise.
    return found | set(filter(_HIRAGANA.fullmatch, words)) if language == "ja" else found


def _chosen(words: list[str], mask: Booleans) -> set[str]:
    return {words[word] for word in np.flatnonzero(mask).tolist()}


class _Place:
    """How often each word stands next to the grammar words that are themselves next to content words."""

    def __init__(
        self, words: Any, neighbours: Any, counts: Floats, trusted: Booleans, listed: Booleans
    ) -> None:
        size = len(counts)
        grammar_rate = counts[trusted].sum() / max(counts.sum(), 1)
        beside_grammar = np.bincount(neighbours, trusted[words], size)
        beside_any = np.bincount(neighbours, minlength=size)
        signals = trusted & (beside_grammar + grammar_rate < 0.5 * grammar_rate * (beside_any + 1))
        self.observed = np.bincount(words, signals[neighbours], size)
        self.expected = counts * self.observed[~listed].sum() / max(counts[~listed].sum(), 1)
        self.ratio = self.observed / np.maximum(self.expected, 1e-9)

        with_content = listed[words] & ~listed[neighbours]
        pairs, repeats = np.unique(
            words[with_content].astype(np.int64) * size + neighbours[with_content], return_counts=True
        )
        favourite = np.zeros(size)
        np.maximum.at(favourite, pairs // size, repeats)
        self.in_a_term = favourite >= 0.25 * counts


class _Usage:
    def __init__(self, sample: Tokens, trusted: Booleans, listed: Booleans) -> None:
        size = len(trusted)
        # "US" and "WHO" say nothing of "us" and "who", unless everything is in capitals.
        upper = sample.marks & UPPER > 0
        plain = ~upper if 2 * np.count_nonzero(upper) < len(upper) else np.ones_like(upper)
        self.counts = np.bincount(sample.ids[plain], minlength=size).astype(float)
        seconds = np.flatnonzero(sample.joined[1:]) + 1
        later, earlier = seconds[plain[seconds]], seconds[plain[seconds - 1]] - 1
        ids = sample.ids
        self.after_openers = _Place(ids[later], ids[later - 1], self.counts, trusted, listed)
        self.before_closers = _Place(ids[earlier], ids[earlier + 1], self.counts, trusted, listed)

        capitals = np.bincount(ids[later], sample.marks[later] & CAPITAL > 0, size)
        rates = capitals / np.maximum(np.bincount(ids[later], minlength=size), 1)
        # In Title Case even the longer grammar words have capitals.
        usual = (
            np.quantile(rates[trusted & (self.counts >= 5)], 0.8) if (self.counts[trusted] >= 5).any() else 0
        )
        self.capitalised = rates >= usual + 0.3

    def plainly_nouns(self, capitals_count: bool) -> Booleans:
        opened, closed = self.after_openers, self.before_closers
        framed = (opened.ratio >= 1.5) & (opened.observed >= 2) & (closed.ratio >= 1.3)
        nouns: Booleans = framed | (self.capitalised & (opened.ratio >= 1) & capitals_count)
        return nouns

    def never_nouns(self, words: list[str]) -> Booleans:
        opened, closed = self.after_openers, self.before_closers
        ratio = (opened.observed + 0.3) / np.maximum(opened.expected, 1e-9)
        shuns = (ratio < 0.15) | ((ratio < 0.35) & (closed.ratio < 0.5))
        shuns &= ~(self.capitalised | opened.in_a_term | closed.in_a_term)
        # "Years" follows a number, not an article, but "year" shows it to be a noun.
        nouns = _chosen(words, (opened.ratio >= 0.9) & (opened.observed >= 3))
        for word in np.flatnonzero(shuns).tolist():
            shuns[word] = words[word].removesuffix("s") not in nouns and f"{words[word]}s" not in nouns
        return shuns


@cache
def _numerals(language: str) -> set[str]:
    from icu4py.messageformat import MessageFormat

    spelt = MessageFormat("{n, spellout}", language)
    return {fold(spelt.format({"n": number})) for number in range(1, 11)}


def _is_chinese_function(word: str) -> bool:
    import rjieba

    tags = [tag for _, tag in rjieba.tag(word)]
    if len(word) == 1:
        return tags != ["n"]
    if len(tags) == 1 and tags[0][0] in "cdeopruy" and tags[0] != "eng":
        return True
    if all(unicodedata.numeric(character, None) is not None for character in word.removeprefix("第")[:-1]):
        return bool(rjieba.tag(word[-1])[0][1] in ("m", "q")) or word in long_list("zh")
    return word in long_list("zh") and "n" not in tags[0]


@cache
def _russian_dictionary() -> Any:
    from pymorphy3 import MorphAnalyzer

    return MorphAnalyzer()


def _is_russian_function(word: str) -> bool:
    if not _CYRILLIC.fullmatch(word) or not _russian_dictionary().word_is_known(word):
        return False
    reading = _russian_dictionary().parse(word)[0]
    kinds = reading.tag.grammemes
    if kinds & {"NPRO", "Apro", "PREP", "CONJ", "PRCL", "NUMR", "PRED"}:
        return True
    if kinds & {"NOUN", "ADJF"}:
        return False
    is_auxiliary = reading.normal_form in ("быть", "мочь") or "ADJS" in kinds
    return fold(word) in long_list("ru") and ("ADVB" in kinds or "COMP" in kinds or is_auxiliary)


def _arabic_function_words(
    words: list[str], folded: list[str], trusted: Booleans, listed: Booleans, usage: _Usage
) -> set[str]:
    counts = dict(zip(folded, usage.counts.tolist(), strict=True))

    def is_noun(word: str) -> bool:
        definite = counts.get(ARABIC_ARTICLE + word, 0) if len(word) > 2 else 0
        return word.endswith("ة") or 0 < definite >= counts.get(word, 0) / 20

    after_preposition = (usage.after_openers.ratio >= 1) & (usage.after_openers.observed >= 2)
    doubted = _chosen(
        folded, listed & ~trusted & (after_preposition | usage.before_closers.in_a_term & (usage.counts >= 8))
    )
    # The article marks a noun or an adjective, except on the relative pronouns, which the short list has.
    doubtful = (word for word in long_list("ar") - doubted if not word.startswith(ARABIC_ARTICLE))
    bases = {word for word in (*short_list("ar"), *doubtful) if not is_noun(word)}
    found = set()
    for word, plain in zip(words, folded, strict=True):
        forms = {plain, plain.replace("ى", "ي")}
        if match := _ARABIC_CLITICS.fullmatch(plain):
            stems = {plain[1:]} if plain[0] in "وف" else set()
            if match.end(1) < len(plain):
                stems |= {match[1], match[1].replace("ي", "ى")}
            forms |= (stems | {match[1]}) & (short_list("ar") if len(match[1]) < 4 else bases)
        if forms & bases and (plain in bases or not is_noun(plain)):
            found.add(word)
    return found
