"""How much of a cell is running text."""

import re

from nptot_core.reading.records import as_text, clean_value

ABSENT = frozenset({"[no abstract available]", "[deleted]", "[removed]", "n/a", "na", "nan", "null", "none"})
"""What exports write where there is no text."""
LEAST_WORDS = 4
"""Fewer are a name or a category."""

_NOT_WORDS = re.compile(r"<[^<>]{0,2000}>|(?:https?://|www\.)\S+|&#?\w+;|(?<!\S)[^\s@]++@\S+")
_UNSPACED = re.compile(r"[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff]")
_WORD = re.compile(r"(?<![^\s\"'(«“#¿¡])[^\W\d_][^\s/=]*+(?!\S)")
_STRUCTURE = re.compile(r"""\s*(?:\[\s*[\['"{\]]|\{\s*['"}])""")
_CHARACTERS_MEASURED = 400
_SENTENCE = 10


def text_of(cell: object) -> str:
    try:
        return as_text(clean_value(cell, 5)).strip()
    except RecursionError:
        return ""


def measure(text: str) -> tuple[float, bool]:
    """The number of words, and whether they are a list of names or terms rather than sentences."""
    if _STRUCTURE.match(text):
        return 0, True
    text = _NOT_WORDS.sub(" ", text)
    scale = max(1, len(text) / _CHARACTERS_MEASURED)
    text = text[:_CHARACTERS_MEASURED]
    words = _WORD.findall(text)
    separators = text.count(";") + text.count("|") + text.count(",") * is_capitalised(words)
    return scale * (len(words) + len(_UNSPACED.findall(text)) / 2), separators > max(1, len(words) / 5)


def is_sentence(text: str) -> bool:
    words, is_list = measure(text)
    return words >= _SENTENCE and not is_list


def is_capitalised(words: list[str]) -> bool:
    """As names are."""
    return sum(word[0].isupper() for word in words) > 0.8 * len(words)


def words_of(text: str) -> set[str]:
    return set(re.findall(r"\w+", _NOT_WORDS.sub(" ", text).lower()))
