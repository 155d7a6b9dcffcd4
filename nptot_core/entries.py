"""What people type, tidied and checked: labels, and lists of words, prefixes and phrases."""

import unicodedata
from collections.abc import Sequence

import regex

from nptot_core.errors import InputError, LimitError

MAX_LABEL_CHARACTERS = 200
MAX_TERMS = 200
MAX_TERM_CHARACTERS = 200

Query = str | Sequence[str]

_SEPARATOR = regex.compile(r'(?<!\p{Hebrew})["“”„«»]([^"“”„«»]*)["“”«»]|[,;|\n，、；،]|(?<!\S)OR(?!\S)')


def checked_label(label: str | None) -> str | None:
    """A person's label, tidied; None if it is blank."""
    if label is not None and not isinstance(label, str):
        raise InputError(f"a label is text, not {type(label).__name__}")
    tidy = " ".join((label or "").split())
    if len(tidy) > MAX_LABEL_CHARACTERS:
        raise InputError(
            f"a label has at most {MAX_LABEL_CHARACTERS} characters, not {len(tidy):,}: shorten it"
        )
    if any(unicodedata.category(character) in ("Cc", "Cs") for character in tidy):
        raise InputError("a label cannot hold control characters: remove them")
    return tidy or None


def terms_of(query: Query | None, name: str = "q") -> list[str]:
    """Commas, OR and quotation marks part the terms of a string. Errors call the query by its `name`."""
    entries = [query] if isinstance(query, str) else query or ()
    if not isinstance(entries, Sequence | set) or not all(isinstance(entry, str) for entry in entries):
        raise InputError(f"{name} is a string or a list of strings, such as 'immigra*, border'")
    parts = (part for entry in entries for part in _SEPARATOR.split(entry.replace("\0", " ")) if part)
    terms = list(dict.fromkeys(filter(None, (" ".join(part.split()) for part in parts))))
    if not terms:
        raise InputError(f"{name} is empty: give a word, a prefix such as immigra*, or a phrase")
    if len(terms) > MAX_TERMS:
        raise LimitError(f"{name} has {len(terms):,} terms, over the limit of {MAX_TERMS}")
    for term in terms:
        if len(term) > MAX_TERM_CHARACTERS:
            raise LimitError(
                f"{name}: '{term[:40]}...' is over the limit of {MAX_TERM_CHARACTERS} characters"
            )
        if regex.search(r"\p{Cs}", term):
            raise InputError(f"{name}: {term!a} is not valid Unicode: check the encoding that it was read in")
        if regex.search(r"(?<!\S)\*|\*[^\s*]", term):
            raise InputError(f"{name}: in '{term}', * can only end a word, as in immigra*")
    return terms
