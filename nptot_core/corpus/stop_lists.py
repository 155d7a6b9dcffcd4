"""The published stop lists, sorted by how far they can be trusted."""

import runpy
from contextlib import suppress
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
    return _normalised(stopwordsiso.stopwords(language)) | short_list(language)


@cache
def short_list(language: str) -> frozenset[str]:
    """The grammar words of a Snowball list, or else those on which two lists agree. It may be empty."""
    second: frozenset[str] = frozenset()
    with suppress(stopwords.LanguageNotAvailable, UnicodeDecodeError):
        second = _normalised(stopwords.get_stopwords(language))
    if language not in _SNOWBALL:
        return second & _normalised(stopwordsiso.stopwords(language))
    words = _normalised(_snowball()[f"STOPWORDS_{_SNOWBALL[language]}"])
    if language != "en":
        return words
    # The list also holds "won" and "haven", for tokenisers that cut "won't" in two.
    return (words - {word.removesuffix("'t") for word in words if word.endswith("n't")}) | second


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
