"""Tells a language's function words from the content words that its stop lists also hold.

A short list of grammar words is trusted, unless the corpus plainly uses one as a noun ("el estado").
A word of the long list goes only on evidence: its part of speech where a dictionary gives it, and otherwise
that it keeps out of the places where nouns stand.
"""

import unicodedata
from functools import cache
from typing import Any

import numpy as np
import regex

from nptot_core.arrays import Booleans
from nptot_core.corpus.japanese import is_japanese_function
from nptot_core.corpus.korean import korean_function_words
from nptot_core.corpus.spellings import ARABIC_ARTICLE, fold
from nptot_core.corpus.stop_lists import iso_list, long_list, second_list, short_list
from nptot_core.corpus.tokens import Tokens, chosen, members
from nptot_core.corpus.usage import Usage

# Fewer distinct words than this are a template or a toy, whose word order says nothing about a language.
NATURAL_VOCABULARY = 500

_POSTPOSITIONS = frozenset({"hi", "ur", "mr", "bn", "gu"})
ARTICLE_LANGUAGES = frozenset(
    {"ca", "da", "de", "el", "en", "es", "fr", "gl", "it", "nl", "no", "pt", "ro", "sv"}
)
_MODEST_LIST = 450  # a long list below this size has few content words
_TAGGED_WORDS = 1500
_HAN = regex.compile(r"\p{Han}+")
_CYRILLIC = regex.compile(r"\p{Cyrillic}+")
# Turkish has nouns of place and relation where English has prepositions: "in" is "at its inside".
_TURKISH_RELATION = regex.compile(
    r"(?:iç(?:eris)?|dış|üzer|üst|alt|aras|yan|ön|karşıs|taraf|sıras|hakk|sayes|boyu)"
    r"(?:[ıiü]n|[ıiü]m|[ıiü][mn][ıiü]z|l[ae]r[ıi]n)(?:[ae]|d[ae](?:n|ki)?|ca)|şekilde|aynı|yaklaşık"
)
_TURKISH_CASE = regex.compile(r"(\w{2,}?)(?:l[ae]r(?:[ıiae]|[ıi]n)|[ıiuü]n[ıiuüae])")
_HINDI_AGREEMENT = regex.compile("(.+?)(?:य?[ाीे]ं?|[ईए]ं?)?(?:ग[ाीे])?")
_HINDI_CORRELATIVES = {"जै": ("कै", "ऐ", "वै"), "जित": ("कित", "इत", "उत"), "जहा": ("कहा",), "जब": ("कब", "अब")}
_HINDI_CASE = regex.compile("([इउ].+|[जक]ि.+|आप)(?:ने|से|में|क[ाीेो])")
_ARABIC_PRONOUN = regex.compile("(?<=..)(?:ه|ها|هم|هما|هن|نا|كم)$")


def function_words(language: str, sample: Tokens, words: list[str], threads: int = 1) -> set[str]:
    """The function words among `words`, judged by a sample of documents in that language."""
    if language == "zh":
        return {word for word in words if _HAN.fullmatch(word) and _is_chinese_function(word)}
    if language == "ja":
        return {word for word in words if word in long_list("ja") or is_japanese_function(word)}
    if language == "ko":
        return korean_function_words(words, short_list("ko"))
    counts = sample.counts(len(words))
    folded = list(map(fold, words))
    trusted, listed = members(folded, short_list(language)), members(folded, long_list(language))
    if not short_list(language):
        trusted[np.argsort(-counts * listed, kind="stable")[:20]] = True
        trusted &= listed
    if language == "ru":
        listed[np.argsort(-counts, kind="stable")[:_TAGGED_WORDS]] = True
        return {*chosen(words, trusted), *filter(_is_russian_function, chosen(words, listed & ~trusted))}

    usage = Usage(sample, words, trusted, listed, threads)
    if language == "ar":
        return _arabic_function_words(words, folded, listed & ~trusted, usage)
    if language == "tr":
        trusted |= members(words, _numerals("tr"))
        return {*chosen(words, trusted), *_turkish_function_words(words, listed & ~usage.capitalised)}
    if language in ARTICLE_LANGUAGES - {"en"}:
        trusted &= ~_plainly_nouns(usage, words, capitals_count=language != "de")
    placed = (usage.after if language in _POSTPOSITIONS else usage.before).ratio >= 1
    if language not in ARTICLE_LANGUAGES and len(long_list(language)) < _MODEST_LIST:
        doubtful = ~(usage.capitalised | (placed & (usage.ending_ratio >= 0.8)))
    elif language == "de" and usage.small_among_capitals.any():
        doubtful = usage.small_among_capitals
    elif np.count_nonzero(counts) >= NATURAL_VOCABULARY:
        doubtful = _never_nouns(usage, words, listed, language, members(folded, second_list(language)))
    else:
        doubtful = np.zeros_like(listed)
    found = set(chosen(words, trusted | (listed & (doubtful | members(folded, _numerals(language))))))

    if language == "hi":
        forms = _hindi_inflections(chosen(folded, ~placed), chosen(folded, ~listed))
        found |= set(chosen(words, members(folded, forms)))
    return found


def _plainly_nouns(usage: Usage, words: list[str], capitals_count: bool) -> Booleans:
    before = usage.before
    framed = (before.ratio >= 1.5) & (before.observed >= 2) & (usage.after.ratio >= 1.3)
    # A few uses cannot show a rate. A long word then gets the benefit of the doubt, as it costs little.
    long = np.array([len(word) > 5 for word in words])
    framed |= (
        long & (usage.counts < 20) & (before.observed > 0.6 * usage.counts) & (usage.ending_ratio >= 0.5)
    )
    nouns: Booleans = framed | (usage.capitalised & (long | (before.ratio >= 1)) & capitals_count)
    return nouns


def _never_nouns(
    usage: Usage, words: list[str], listed: Booleans, language: str, seconded: Booleans
) -> Booleans:
    before = usage.before
    ratio = (before.observed + 0.7) / before.expected
    shuns: Booleans = (ratio < 0.15) | ((ratio < 0.35) & (usage.after.ratio < 0.5))
    shuns &= ~before.in_a_formula
    shuns |= seconded & (usage.ending_ratio < 0.45) & (usage.expected_endings >= 5) & (ratio < 1.5)
    if language != "en":  # which sets nouns before nouns: "computer science"
        shuns |= (usage.ending_ratio < 0.25) & (usage.expected_endings >= 20)
        brief = np.array([len(word) <= 4 for word in words])
        busy = usage.counts >= max(30, 0.002 * usage.counts.sum())
        shuns |= brief & busy & (usage.ending_ratio < 0.8) & (ratio < 1.5)
    shuns &= listed & ~(usage.capitalised | usage.is_counted | before.in_a_term | usage.after.in_a_term)

    # A word that inflects may be a noun or a full verb, and so needs much more evidence. "Years" shuns
    # articles, but "year" gives it away.
    known = {*words, *long_list(language)}
    nouns = set(chosen(words, (before.ratio >= 0.9) & (before.observed >= 3)))
    certain = ((before.observed + 2) / before.expected < 0.08) & (usage.ending_ratio < 1)
    for position in np.flatnonzero(shuns).tolist():
        word = words[position]
        kin = {word.removesuffix("s"), f"{word}s"} - {word} if len(word) > 2 else set()
        inflects = kin & known if language == "en" else kin & nouns
        if inflects or (language == "en" and word.endswith(("ed", "ing")) and not word.endswith("thing")):
            shuns[position] = certain[position]
    return shuns


@cache
def _numerals(language: str) -> set[str]:
    from icu4py.messageformat import MessageFormat

    spelt = MessageFormat("{n, spellout}", language)
    return {fold(spelt.format({"n": number})) for number in range(1, 11)}


def _hindi_inflections(unplaced: list[str], unlisted: list[str]) -> set[str]:
    """The lists give an auxiliary or a pronoun in only some of its genders, tenses and cases."""

    def stem(word: str) -> str:
        match = _HINDI_AGREEMENT.fullmatch(word)
        return match[1] if match else word

    listed = long_list("hi")
    stems = {stem(word) for word in short_list("hi") if word[-1] in "ाीेो" and len(word) > 2} | {"हो", "जा"}
    inflected = {word for word in unplaced if word != stem(word) in stems}
    # A relative word gives its question and pointing forms by a change of first sound: जब, कब, अब.
    for relative, others in _HINDI_CORRELATIVES.items():
        tails = {word.removeprefix(relative) for word in listed if word.startswith(relative)}
        inflected |= {head + tail for head in others for tail in tails}
    return inflected | {
        word for word in unlisted if (case := _HINDI_CASE.fullmatch(word)) and case[1] in listed
    }


def _turkish_function_words(words: list[str], listed: Booleans) -> set[str]:
    """With no articles to show a noun, a listed word is spared by taking a noun's endings: iş, işleri."""
    declined = {
        match[1] for word in words if word not in long_list("tr") and (match := _TURKISH_CASE.fullmatch(word))
    }
    return {*chosen(words, listed)} - declined | {*filter(_TURKISH_RELATION.fullmatch, words)}


def is_chinese_noun(word: str) -> bool:
    import rjieba

    # Nouns and names, verbs used as nouns, abbreviations, and words that the dictionary lacks.
    tag: str = rjieba.tag(word)[-1][1]
    return tag.startswith(("n", "vn", "j", "x"))


def _is_chinese_function(word: str) -> bool:
    import rjieba

    tags = [tag for _, tag in rjieba.tag(word)]
    if len(word) == 1:
        return tags != ["n"] or word in short_list("zh")
    # The dictionary gives each word one tag, and some nouns that of an adverb: 首都, 反对.
    if len(tags) == 1 and (tags[0][0] in "copruy" or (tags[0] == "d" and len(word) > 2)):
        return True
    if all(unicodedata.numeric(character, None) is not None for character in word.removeprefix("第")[:-1]):
        return rjieba.tag(word[-1])[0][1] in ("m", "q") or word in long_list("zh")
    if word in short_list("zh") or word not in long_list("zh"):
        return word in short_list("zh")
    return tags[0][0] in "defmqt" or (word in iso_list("zh") and "n" not in tags[0])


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
    is_auxiliary = reading.normal_form in ("быть", "мочь")
    return fold(word) in long_list("ru") and (is_auxiliary or bool(kinds & {"ADVB", "COMP", "ADJS"}))


def _arabic_function_words(words: list[str], folded: list[str], doubtful: Booleans, usage: Usage) -> set[str]:
    """Arabic writes its article, conjunctions and object pronouns onto the word, so the spelling tells."""
    counts = dict(zip(words, usage.counts.tolist(), strict=True))
    after_prepositions = (usage.before.ratio >= 1.5) & (usage.before.observed >= 2)
    in_terms = usage.after.in_a_term & (usage.counts >= 8)
    nouns = set(chosen(folded, doubtful & (after_prepositions | in_terms)))
    trusted = short_list("ar")
    # The article marks a noun or an adjective, except on the relative pronouns, which the short list has.
    definite = {word for word in long_list("ar") if word.startswith((ARABIC_ARTICLE, "لل")) and len(word) > 3}
    listed = trusted | (long_list("ar") - nouns - definite)

    def is_noun(word: str, least_share: float) -> bool:
        with_article = counts.get(ARABIC_ARTICLE + word, 0) if len(word) > 2 else 0
        return word.endswith("ة") or 0 < with_article >= least_share * counts.get(word, 0)

    def is_function(word: str, plain: str) -> bool:
        if {plain, plain.replace("ى", "ي")} & listed:
            return not is_noun(word, 0.5 if plain in trusted else 0.1)
        bare = {plain, plain[1:]} if plain[0] in "وف" else {plain}
        bare |= {form[1:] for form in bare if len(form) > 3 and form[0] in "بل"}
        stems = {stem for form in bare if (stem := _ARABIC_PRONOUN.sub("", form)) != form}
        forms = bare | stems | {stem.replace("ي", "ى") for stem in stems}
        bases = [
            form
            for form in forms & listed
            if form in trusted or len(form) > 3 or (plain[0] == "و" and len(form) > 2)
        ]
        return not is_noun(word, 0.05) and any(not is_noun(base, 0.1) for base in bases)

    pairs = zip(words, folded, strict=True)
    return {word for word, plain in pairs if plain and not plain.isascii() and is_function(word, plain)}
