"""Japanese, told from Chinese by its characters and cut into words by MeCab with the IPA dictionary."""

from collections.abc import Collection, Iterator
from functools import cache
from typing import Any, NamedTuple

import regex

_JUDGED_CHARACTERS = 400
# MeCab's lattice grows with the text, and no real clause is this long.
_LONGEST_RUN = 2000
_KANJI = regex.compile(r"\p{Han}")
_KANJI_OR_KANA = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}]")
_KATAKANA = regex.compile(r"[\p{Katakana}ー]+")
_COMPOUNDING_SUFFIXES = ("一般", "地域", "サ変接続", "形容動詞語幹")
_PLURAL_SUFFIXES = ("等", "達")
_GRAMMATICAL_NOUNS = ("代名詞", "数", "副詞可能", "非自立", "接尾", "特殊", "接続詞的", "動詞非自立的")


class _Morpheme(NamedTuple):
    surface: str
    part: str
    """Of speech: 名詞 is a noun, 動詞 a verb, 形容詞 an adjective and 接頭詞 a prefix."""
    kind: str
    """非自立 is dependent, 接尾 a suffix."""
    detail: str
    base: str


def japanese_by_option(languages: Collection[str] | None) -> bool | None:
    """Whether texts in kanji are Japanese, given the languages named. None leaves it to each text."""
    named = {"ja", "zh"}.intersection(languages or ())
    return "ja" in named if len(named) == 1 else None


def is_japanese(text: str) -> bool:
    """Whether Japan's everyday characters cover the text best. Mainland China's win a tie."""
    first = None if text.isascii() else _KANJI_OR_KANA.search(text)
    if first is None:
        return False
    used = set(text[first.start() : first.start() + _JUDGED_CHARACTERS])
    japan, mainland, taiwan = (len(used & characters) for characters in _everyday_characters())
    return japan > mainland and japan >= taiwan


@cache
def _everyday_characters() -> list[frozenset[str]]:
    """The first level of JIS X 0208 with its kana, and the first levels of GB 2312 and Big5."""

    def rows(codec: str, first_bytes: Collection[int]) -> frozenset[str]:
        codes = (bytes([first, second]) for first in first_bytes for second in range(0x40, 0xFF))
        return frozenset(_KANJI_OR_KANA.findall("".join(code.decode(codec, "ignore") for code in codes)))

    return [
        rows("euc_jp", [0xA4, 0xA5, *range(0xB0, 0xD0)]),
        rows("gb2312", range(0xB0, 0xD8)),
        rows("big5", range(0xA4, 0xC7)),
    ]


def japanese_words(run: str, before: str = "") -> list[str]:
    """The words of a run of kanji and kana, in their dictionary forms.

    Kanji that serve as grammar come as empty words, since out of context they would pass for nouns.
    """
    # The character before shows MeCab that a counter or a suffix may follow: the 円 of 500円.
    morphemes = list(_morphemes(before + run))
    if before and morphemes.pop(0).surface != before:
        morphemes = list(_morphemes(run))
    words: list[str] = []
    last = None
    for morpheme in morphemes:
        if last and words[-1] and _continues(last, morpheme):
            words[-1] += morpheme.surface
        elif morpheme.part in ("動詞", "形容詞"):
            words.append(morpheme.base)
        else:
            is_grammar = morpheme.part == "接頭詞" or morpheme.kind in ("非自立", "接尾", "数")
            words.append("" if is_grammar and _KANJI.match(morpheme.surface) else morpheme.surface)
        last = morpheme
    return words


def _continues(last: _Morpheme, morpheme: _Morpheme) -> bool:
    """A noun keeps its suffix (労働者), and a run of katakana is one loan word or name."""
    if _KATAKANA.fullmatch(last.surface) and _KATAKANA.fullmatch(morpheme.surface):
        return True
    return (
        last.part == morpheme.part == "名詞"
        and morpheme.kind == "接尾"
        and morpheme.detail in _COMPOUNDING_SUFFIXES
        and morpheme.surface not in _PLURAL_SUFFIXES
        and bool(_KANJI.match(morpheme.surface))
    )


def is_japanese_function(word: str) -> bool:
    """Nouns and adjectives are the content words: the commonest verbs say nothing of a subject."""
    if not _KANJI_OR_KANA.match(word) or (len(word) > 1 and _KATAKANA.fullmatch(word)):
        return False
    if word in _PLURAL_SUFFIXES:
        return True
    morphemes = list(_morphemes(word))
    head = morphemes[0]
    if not _KANJI.search(word):
        # Alone, a particle may be read as a noun that sounds the same: かも, "perhaps" or "duck".
        is_particle = any(
            each.surface == word and each.part in ("助詞", "助動詞") for each in _morphemes(f"行く{word}")
        )
        return is_particle or len(morphemes) > 1 or (head.part, head.kind) != ("名詞", "一般")
    if len(morphemes) > 1:
        return morphemes[-1].part != "名詞"
    return head.part != "形容詞" and (head.part != "名詞" or head.kind in _GRAMMATICAL_NOUNS)


def _morphemes(text: str) -> Iterator[_Morpheme]:
    for start in range(0, len(text), _LONGEST_RUN):
        for line in _tagger().parse(text[start : start + _LONGEST_RUN]).splitlines()[:-1]:
            surface, _, features = line.partition("\t")
            part, kind, detail, _, _, _, base, *_ = features.split(",")
            yield _Morpheme(surface, part, kind, detail, surface if base == "*" else base)


@cache
def _tagger() -> Any:
    import fugashi
    import ipadic

    return fugashi.GenericTagger(ipadic.MECAB_ARGS)
