"""A query's terms: words, prefixes and phrases, cut into words as a corpus's texts were."""

from typing import NamedTuple

import regex

from nptot_core.corpus.markup import plain_text
from nptot_core.corpus.tokeniser import lower, pieces, visible
from nptot_core.entries import Query as Query
from nptot_core.entries import terms_of as terms_of
from nptot_core.errors import InputError

_INITIALS = regex.compile(r"(?:\p{L}\.)+\p{L}\.?")
_ALPHANUMERIC = regex.compile(r"[\p{L}\p{N}]+")
_HAN = regex.compile(r"\p{Han}+")


class Step(NamedTuple):
    """One word of a term, or one character of Chinese."""

    text: str
    is_prefix: bool = False
    may_pause: bool = False  # the term has punctuation before it, and so a text may too
    in_capitals: bool = False  # typed with dots, so that "U.S." does not find "us"
    is_character: bool = False


def token_readings(term: str) -> list[list[Step]]:
    """For documents that came as tokens. A token may be a whole phrase, with spaces or underscores."""
    words = lower(term).split()
    return [
        [Step(word.rstrip("*"), word.endswith("*")) for word in reading]
        for reading in (words, [" ".join(words)], ["_".join(words)])
    ]


def text_reading(term: str, japanese: bool) -> list[Step]:
    """Raises InputError for a term with a part that the tokeniser does not keep."""
    steps: list[Step] = []
    may_pause = False
    for chunk in plain_text(term).split():
        stem, first = visible(chunk).rstrip("*"), len(steps)
        initials = bool(_INITIALS.fullmatch(stem))
        for word, _ in pieces(stem.upper() if initials else stem, japanese):
            if word and not japanese and _HAN.fullmatch(word):
                # Chinese is cut by context, so only its characters can be relied on.
                parted = may_pause or (len(steps) == first and bool(steps))
                steps.append(Step(word[0], may_pause=parted, is_character=True))
                steps += [Step(character, is_character=True) for character in word[1:]]
            elif word:
                steps.append(Step(word, may_pause=may_pause, in_capitals=initials))
            may_pause = not word
        if stem in ("#", "@") and chunk.endswith("*"):
            steps.append(Step(stem))
        kept = "".join(step.text for step in steps[first:])
        # An ending such as 's is dropped from texts too, but a lost number would change the question.
        numbers = [part for part in _ALPHANUMERIC.findall(lower(stem)) if part[0].isdecimal()]
        if (_ALPHANUMERIC.search(stem) and not kept) or any(number not in kept for number in numbers):
            raise InputError(
                f"q: '{chunk}' cannot be found, since links, long numbers and quantities such as 10th are "
                "not kept as words"
            )
        if chunk.endswith("*") and kept:
            steps[-1] = steps[-1]._replace(is_prefix=True)
    if not steps:
        raise InputError(f"q: '{term}' holds no word, and punctuation and symbols are not kept")
    return steps
