"""Which languages a corpus is in, judged by the grammar words that it uses."""

from collections import defaultdict
from functools import cache

import numpy as np
import regex

from nptot_core.arrays import Booleans
from nptot_core.corpus.japanese import is_japanese
from nptot_core.corpus.korean import HANGUL
from nptot_core.corpus.spellings import fold
from nptot_core.corpus.stop_lists import LANGUAGES, long_list, short_list
from nptot_core.corpus.tokens import UPPER, Tokens, members
from nptot_core.errors import InputError

MAX_LANGUAGES = 8
_SAMPLE_DOCUMENTS = 3000
_SAMPLE_WORDS = 100  # from each document
_SMALLEST_SHARE = 0.01
_ALIASES = {"nb": "no", "nn": "no", "iw": "he", "fil": "tl"}
_HAN_OR_KANA = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}]")


def named_languages(option: str | None) -> list[str] | None:
    """The languages of the `language` option, or None if they are to be found."""
    names = [name for name in regex.split(r"[\s,;+]+", (option or "").lower()) if name]
    if names in ([], ["auto"]):
        return None
    if names == ["none"]:
        return []
    return list(dict.fromkeys(map(_code, names)))


def _code(name: str) -> str:
    code = regex.split("[-_]", name)[0]
    code = _ALIASES.get(code) or _codes_by_name().get(code, code)
    if code not in LANGUAGES:
        raise InputError(
            f"language: there are no stop words for '{name[:40]}'. Use 'none', or one of "
            f"{', '.join(sorted(LANGUAGES))}."
        )
    return code


@cache
def _codes_by_name() -> dict[str, str]:
    from stopwords import LANGUAGE_MAPPING

    return {name: code[:2] for code, name in LANGUAGE_MAPPING.items()}


def detect_languages(tokens: Tokens, texts: Booleans, words: list[str]) -> list[str]:
    """The main language, then each that accounts for a part of the texts which those before it do not."""
    documents = np.flatnonzero(texts & (tokens.lengths > 0))
    if not len(documents):
        return []
    documents = documents[:: -(-len(documents) // _SAMPLE_DOCUMENTS)]
    sample, words = tokens.take(documents, _SAMPLE_WORDS).compact(words)
    folded = list(map(fold, words))
    listed = np.zeros((len(LANGUAGES), len(words)), bool)
    for position, word in enumerate(folded):
        if word in _telltales():
            listed[_telltales()[word], position] = True
    shouting = np.mean(sample.marks & UPPER > 0) > 0.5
    owners, found = sample.pairs(listed.max(axis=0)[sample.ids] & (shouting | (sample.marks & UPPER == 0)))
    hits = np.array([np.bincount(owners[row[found]], minlength=len(sample)) for row in listed])

    chosen: list[int] = []
    unexplained = np.ones(len(words), bool)
    while len(chosen) < MAX_LANGUAGES:
        to_beat = hits[chosen].max(axis=0, initial=0)
        gains = np.zeros(len(LANGUAGES))
        for language, row in enumerate(listed & unexplained):
            fresh = row[found] & (hits[language] > to_beat)[owners]
            counts = np.bincount(owners[fresh], minlength=len(sample))
            n_distinct = np.count_nonzero(np.bincount(found[fresh]))
            is_used = np.count_nonzero(counts >= 2) >= _SMALLEST_SHARE * len(sample) and n_distinct >= 4
            if is_used or (not chosen and n_distinct >= 3):
                # A language with only a long list would otherwise outbid its neighbours by length alone.
                gains[language] = counts.sum() * (1 if short_list(LANGUAGES[language]) else 0.6)
        if not gains.any():
            break
        chosen.append(int(gains.argmax()))
        # A long list's two-letter words are mostly abbreviations, which explain no other language's "le".
        name = LANGUAGES[chosen[-1]]
        known = {word for word in long_list(name) if len(word) > 2} | (short_list(name) or long_list(name))
        unexplained &= ~members(folded, known)

    languages = [LANGUAGES[language] for language in chosen]
    return languages + _told_by_script(sample, words, set(languages))


def _told_by_script(sample: Tokens, words: list[str], found: set[str]) -> list[str]:
    """Chinese, Japanese and Korean headlines can do without any word of a stop list."""

    def written_in(script: regex.Pattern[str]) -> list[str]:
        matches = np.array([not word.isascii() and bool(script.match(word)) for word in words])[sample.ids]
        if matches.mean() < _SMALLEST_SHARE:
            return []
        return [words[word] for word in sample.ids[matches][:: -(-matches.sum() // _SAMPLE_WORDS)].tolist()]

    languages = []
    if not found & {"zh", "ja"} and (examples := written_in(_HAN_OR_KANA)):
        languages.append("ja" if is_japanese("".join(examples)) else "zh")
    if "ko" not in found and written_in(HANGUL):
        languages.append("ko")
    return languages


@cache
def _telltales() -> dict[str, list[int]]:
    languages = defaultdict(list)
    for position, language in enumerate(LANGUAGES):
        for word in short_list(language) or long_list(language):
            if not (word.isdecimal() or (word.isascii() and len(word) == 1)):
                languages[word].append(position)
    return dict(languages)
