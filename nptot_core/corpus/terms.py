"""Terms that people type (words, prefixes and phrases), cut into words as a corpus's texts were."""

from collections.abc import Iterator
from typing import NamedTuple

import regex

from nptot_core.corpus.markup import plain_text
from nptot_core.corpus.segment import Segment
from nptot_core.corpus.tokeniser import lower, pieces, visible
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


def japanese_ways(segment: Segment, languages: list[str]) -> list[bool]:
    """A term is too short to show its language, so it is cut in each way that the texts were."""
    if segment.given.all():
        return []
    is_japanese = segment.japanese is not False and "ja" in languages
    return [False, True] if is_japanese and "zh" in languages else [is_japanese]


def readings(term: str, segment: Segment, languages: list[str]) -> list[list[Step]]:
    """The ways in which a search may find a term. Raises InputError if there is none."""
    found = _token_readings(term) if segment.given.any() else []
    for japanese in japanese_ways(segment, languages):
        try:
            found.append(_text_reading(term, japanese))
        except InputError:
            if not found:
                raise
    return found


def word_reading(term: str, japanese: bool) -> list[Step]:
    """A term's whole words, less any that the tokeniser does not keep."""
    return [step for _, steps in _chunks(term, japanese) for step in steps]


def _token_readings(term: str) -> list[list[Step]]:
    """For documents that came as tokens. A token may be a whole phrase, with spaces or underscores."""
    words = lower(term).split()
    return [
        [Step(word.rstrip("*"), word.endswith("*")) for word in reading]
        for reading in (words, [" ".join(words)], ["_".join(words)])
    ]


def _chunks(term: str, japanese: bool) -> Iterator[tuple[str, list[Step]]]:
    """Each stretch between spaces, with its words."""
    may_pause = False
    for chunk in plain_text(term).split():
        stem, steps = visible(chunk).rstrip("*"), []
        initials = bool(_INITIALS.fullmatch(stem))
        for word, _ in pieces(stem.upper() if initials else stem, japanese):
            if word:
                steps.append(Step(word, may_pause=may_pause, in_capitals=initials))
            may_pause = not word
        if chunk.endswith("*"):
            steps = [Step(stem)] if stem in ("#", "@") else steps
            steps[-1:] = [step._replace(is_prefix=True) for step in steps[-1:]]
        yield chunk, steps


def _text_reading(term: str, japanese: bool) -> list[Step]:
    steps: list[Step] = []
    for chunk, words in _chunks(term, japanese):
        stem, kept = lower(visible(chunk)), "".join(word.text for word in words)
        # An ending such as 's is dropped from texts too, but a lost number would change the question.
        numbers = [part for part in _ALPHANUMERIC.findall(stem) if part[0].isdecimal()]
        if (_ALPHANUMERIC.search(stem) and not kept) or any(number not in kept for number in numbers):
            raise InputError(
                f"q: '{chunk}' cannot be found, since links, long numbers and quantities such as 10th are "
                "not kept as words"
            )
        for place, word in enumerate(words):
            if japanese or not _HAN.fullmatch(word.text):
                steps.append(word)
                continue
            # Chinese is cut by context, so only its characters can be relied on.
            parted = word.may_pause or (place == 0 and bool(steps))
            steps.append(Step(word.text[0], may_pause=parted, is_character=True))
            steps += [Step(character, is_character=True) for character in word.text[1:]]
    if not steps:
        raise InputError(f"q: '{term}' holds no word, and punctuation and symbols are not kept")
    return steps
