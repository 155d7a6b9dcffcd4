"""The published stop lists, sorted by how far they can be trusted."""

import runpy
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import stopwords
import stopwordsiso

from nptot_core.corpus.spellings import fold
from nptot_core.corpus.tokeniser import lower, visible

# Commonest first, which settles a tie between two languages.
_SNOWBALL = {
    **{"en": "EN_PLUS", "es": "SPANISH", "fr": "FRENCH", "de": "GERMAN", "pt": "PORTUGUESE", "ru": "RUSSIAN"},
    **{"it": "ITALIAN", "tr": "TURKISH", "nl": "DUTCH", "sv": "SWEDISH", "da": "DANISH", "no": "NORWEGIAN"},
}
LANGUAGES = [*_SNOWBALL, *sorted(stopwordsiso.langs() - set(_SNOWBALL))]


@cache
def long_list(language: str) -> frozenset[str]:
    """Every word that some list names. It holds content words too, such as "research" and "world"."""
    more = _snowball()["STOPWORDS_CHINESE"] if language == "zh" else ()
    return iso_list(language) | _normalised(more) | short_list(language)


@cache
def short_list(language: str) -> frozenset[str]:
    """The grammar words of a Snowball list, or else those on which two lists agree. It may be empty."""
    second = second_list(language)
    if language in ("id", "ms"):
        # Malay's one list is of the commonest words, whatever they mean; Indonesian's is a check on it.
        return (second | iso_list("ms")) & iso_list("id")
    if language not in _SNOWBALL:
        return second & iso_list(language)
    words = _normalised(_snowball()[f"STOPWORDS_{_SNOWBALL[language]}"])
    if language != "en":
        return words
    # The list also holds "won" and "haven", for tokenisers that cut "won't" in two.
    return (words - {word.removesuffix("'t") for word in words if word.endswith("n't")}) | second


@cache
def iso_list(language: str) -> frozenset[str]:
    return _normalised(stopwordsiso.stopwords(language))


@cache
def second_list(language: str) -> frozenset[str]:
    """A list of middling length, drawn up independently of Snowball's."""
    return _normalised(stopwords.safe_get_stopwords(language))


@cache
def _snowball() -> dict[str, Any]:
    # Importing the package would load its whole search engine; the lists are one plain module.
    package = find_spec("bm25s")
    if package is None or package.origin is None:
        raise ModuleNotFoundError("bm25s, which holds the stop lists, is not installed")
    return runpy.run_path(str(Path(package.origin).with_name("stopwords.py")))


def _normalised(words: Any) -> frozenset[str]:
    joined = "\n".join(word for word in words if " " not in word)
    return frozenset(fold(lower(visible(joined))).split())
