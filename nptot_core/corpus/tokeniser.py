"""From text to words, in any script."""

import unicodedata
from collections.abc import Iterator

import regex

from nptot_core.corpus.japanese import is_japanese, japanese_words
from nptot_core.corpus.markup import plain_text
from nptot_core.corpus.tokens import CAPITAL, PAUSE, STOP, UPPER

MAX_WORD_CHARACTERS = 64
MAX_DIGITS = 6

_KANA = r"\p{Hiragana}\p{Katakana}ー"
_SOUTH_EAST_ASIAN = r"\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_UNSPACED = rf"[[\p{{Han}}{_KANA}{_SOUTH_EAST_ASIAN}]&&[\p{{L}}\p{{M}}\p{{Nl}}]]"
_LETTER = rf"[[\p{{L}}\p{{Nd}}]--{_UNSPACED}]"
_RUN = rf"{_LETTER}[{_LETTER}\p{{M}}]*+"
_ADDRESS = rf"""[^\s<>"“”«»。，、{_UNSPACED}]*+"""

_PIECE = regex.compile(
    rf"""
    (?P<link>
        (?i:(?:https?|ftp):|www\.|mailto:|doi:){_ADDRESS}
      | (?i:ht(?:t|tp|tps)?)\.\.\.
      | (?<![\w.+-])[\w.+-]++@[a-zA-Z0-9-]++\.{_ADDRESS}
      | (?<![\w.-])(?:[a-zA-Z0-9-]++\.){{1,6}}
        (?:(?:[a-z]{{2,6}}|[0-9]{{4,5}})/|(?:com|org|net|gov|edu|html?|php|jpe?g|png|gif|pdf)\b){_ADDRESS}
      | \\[a-z]++
    )
  | (?P<tag>\#{_UNSPACED}{{2,16}}(?:\#|$) | (?<!{_LETTER})[\#@]_*+{_RUN}(?:_++{_RUN})*+)
  | (?P<initials>(?:\p{{Lu}}\.){{2,6}}(?:\p{{Lu}}(?!\p{{L}}))?|\p{{Lu}}\.\p{{Lu}}(?!\p{{L}}))(?:'s\b)?
  | (?P<word>
        (?:\p{{L}}-(?={_LETTER}))?{_RUN}
        (?:[_'·\u200c]{_RUN} | (?<=\p{{L}})-[0-9]{{1,3}}\b
          | (?<=\p{{Lu}})&\p{{Lu}}\b | (?<=\p{{Hebrew}})"{_RUN})*+
        (?:(?<=\b[cCfF])(?:\+\+|\#)(?!\w))?
    )
  | (?P<unspaced>{_UNSPACED}[{_UNSPACED}\p{{M}}]*+)
  | (?P<hyphen>(?<=\w)-(?=\w))
  | (?P<stop>[\p{{Sentence_Terminal}}:|¶•–—©()\[\]【】-]++)
  | \S
    """,
    regex.VERBOSE | regex.VERSION1,
)
# Marks that change how a word looks but not which word it is: soft hyphens, joiners and direction marks,
# Arabic vowels and stretching, Hebrew points, Russian stress.
_INVISIBLE = regex.compile(
    r"[[\p{Default_Ignorable_Code_Point}\u0640\u064b-\u065f\u0670[\u0591-\u05c7&&\p{Mn}]]--[\u200b\u200c]]++"
    r"|(?<!\p{Arabic})\u200c|(?<=\p{Cyrillic})\u0301",
    regex.VERSION1,
)
_LOOKALIKES = str.maketrans(
    {**dict.fromkeys("’‘ʼ´`׳", "'"), **dict.fromkeys("‐‑־", "-"), **dict.fromkeys("™®℠\u200b", " "), "״": '"'}
)
_MAYBE_LINK = regex.compile(r"(?<!\S)(?=\S*?[.:]\S)\S++")
_ELISION = regex.compile(r"(?i)([cdjlmnst]|\p{L}*qu|(?:a|da|de|ne|su|que)ll|un|quest)'(?=[aeiouyhà-öø-ýœ])")
_CLITIC = regex.compile(r"(?:'(?:s|ll|ve|re|d|m))+$")
_QUANTITY = regex.compile(r"\d\d|\d\p{L}{2}$|\d+$")
_HAS_KANA = regex.compile(r"[\p{Hiragana}\p{Katakana}]")
_KATAKANA = regex.compile(r"(\p{Katakana}[\p{Katakana}ー]++)")
_IS_HAN = regex.compile(r"\p{Han}")
_IS_SOUTH_EAST_ASIAN = regex.compile(f"[{_SOUTH_EAST_ASIAN}]")

UNSPACED_WORD = regex.compile(_UNSPACED, regex.VERSION1)


def pieces(chunk: str, japanese: bool = False) -> Iterator[tuple[str, int]]:
    """The words of a stretch of text with their case marks. Punctuation comes as an empty word."""
    chunk = visible(chunk)
    has_kana: bool | None = None
    for match in _PIECE.finditer(chunk):
        kind, found = match.lastgroup, match[0]
        if kind == "word":
            yield from _word(found)
        elif kind == "unspaced":
            has_kana = bool(_HAS_KANA.search(chunk)) if has_kana is None else has_kana
            before = chunk[match.start() - 1 : match.start()]
            if japanese and not _IS_SOUTH_EAST_ASIAN.match(found):
                words = japanese_words(found, before if before.isalnum() else "")
            else:
                words = _segment(found, has_kana, after_digit=before.isdigit())
            yield from ((word, 0 if word else PAUSE) for word in words if len(word) <= MAX_WORD_CHARACTERS)
            if match.end() == len(chunk) and len(words) > 1:
                yield "", STOP  # a space parts clauses here, unless the words were spaced out already
        elif kind == "tag":
            tag = lower(found.removesuffix("#"))
            yield from _word(tag[1:]) if tag[1:].isdigit() or len(tag) > MAX_WORD_CHARACTERS else [(tag, 0)]
        elif kind == "initials":
            yield lower(match["initials"].replace(".", "")), CAPITAL | UPPER
        elif kind != "hyphen":
            yield "", PAUSE if kind is None else STOP


def split_at_links(text: str) -> list[str]:
    """The stretches of a text around its links and e-mail addresses."""
    parts, start = [], 0
    for chunk in _MAYBE_LINK.finditer(text):
        for piece in _PIECE.finditer(text, *chunk.span()):
            if piece["link"]:
                parts.append(text[start : piece.start()])
                start = piece.end()
    return [*parts, text[start:]]


def visible(text: str) -> str:
    """One spelling for characters that a reader cannot tell apart."""
    if text.isascii():
        return text
    return _INVISIBLE.sub("", unicodedata.normalize("NFKC", text.translate(_LOOKALIKES)))


def _word(found: str) -> Iterator[tuple[str, int]]:
    if "'" in found and len(found) <= MAX_WORD_CHARACTERS:
        if elided := _ELISION.match(found):
            yield lower(elided[1]), 0
            found = found[elided.end() :]
        if clitic := _CLITIC.search(found.lower()):
            found = found[: -len(clitic[0])]
    yield plain_word(found)


def plain_word(found: str) -> tuple[str, int]:
    """A word and its case marks. Long numbers, quantities such as "10th", and keys are only a pause."""
    if len(found) > MAX_WORD_CHARACTERS:
        return "", PAUSE
    if found[0].isupper():
        return lower(found), CAPITAL | UPPER if len(found) > 1 and found.isupper() else CAPITAL
    if (
        found[0].isdecimal()
        and not (found.isdecimal() and len(found) <= MAX_DIGITS)
        and _QUANTITY.match(found)
    ):
        return "", PAUSE
    return lower(found), 0


def _segment(run: str, has_kana: bool, after_digit: bool) -> list[str]:
    # Each dictionary is loaded only by a corpus that needs it.
    if _IS_HAN.match(run) and not has_kana:
        import rjieba

        words: list[str] = rjieba.cut(run)
        # Cut off from its number, a unit looks like the start of an unknown word: the 日 of 8日称.
        if after_digit and len(words[0]) == 2 and not rjieba.has_word(words[0]):
            words[:1] = words[0]
        return words
    from icu4py.breakers import WordBreaker

    # A run of katakana is a loan word or a name, which the dictionary would cut into syllables.
    parts = _KATAKANA.split(run)
    return [
        word
        for place, part in enumerate(parts)
        for word in ([part] if place % 2 else WordBreaker(part, "ja"))
    ]


def lower(word: str) -> str:
    # Python lowers the Turkish İ to two characters.
    return word.replace("İ", "i").lower()


def words_of(text: str, japanese: bool | None = None) -> list[str]:
    """The words of one text, as a corpus with this value of `japanese` would store them."""
    text = plain_text(text)
    japanese = is_japanese(text) if japanese is None else japanese
    return [word for chunk in text.split() for word, _ in pieces(chunk, japanese) if word]
