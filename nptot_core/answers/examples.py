"""A topic's example: one short, typical sentence or headline that can be read on its own."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np
import regex

from nptot_core.arrays import Floats, Integers
from nptot_core.corpus import Encoder
from nptot_core.corpus.markup import BREAK, plain_text
from nptot_core.corpus.rules import BOILERPLATE
from nptot_core.corpus.tokeniser import split_at_links, words_of

CANDIDATE_DOCUMENTS = 20
MAX_EXAMPLE_CHARACTERS = 240

_READ_CHARACTERS = 3000
_SENTENCES_A_DOCUMENT = 10
_SENTENCES_A_TOPIC = 60
# Lengths are in Latin letters. A character of Chinese, Japanese or Korean says as much as several.
_SHORT, _LONG = 35, 130
_DENSE_WIDTH = 2.5
_DENSE = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}]")
# A word that the topic uses this many times as often as the corpus does counts in full.
_TELLING_LIFT = 8

_WRAPPED_LINE = regex.compile(r"\n[ \t]*+\p{Ll}")
_UNPRINTABLE = regex.compile(r"[\s\p{Cc}\p{Cs}\u202a-\u202e\u2066-\u2069]+")
# ICU ends a sentence after an initial, a title such as "Dr." or "Gov.", and the day of "23. März".
_ABBREVIATED = regex.compile(
    r"(?<!\w)(?:\p{L}|[A-Z][b-df-hj-np-tv-xz]{1,2}|vs|\d{1,2}|Gov|Sens?|Reps?|Gen|Col|Capt|Prof|Rev"
    r"|Jan|Feb|Aug|Sept?|Oct|Nov|Dec)\.\s*$"
)
_LEADING_TAGS = regex.compile(r"^(?:(?:\.?@\w++:|[^\w\p{Pi}\p{Ps}\p{Sc}\"'„¿¡#@])\s*+)++")
_TRAILING_TAGS = regex.compile(
    r"(?r)(?:[,:]?\s+(?:via\s+)?@\w+|,?\s+via|(?:\s+#\w+){2,}|(?<=\p{P})\s+#\w+|[\s|>\p{Pd}])+$"
)
_LABEL_OR_CREDIT = regex.compile(r"(\s?[:：|]\s?|\s+\p{Pd}\s+)")
# Each with the part of a sentence's score that it leaves.
_FLAWS = [
    (regex.compile(r"(?:\.\.\.|…|[,;:，、：])$"), 0.2),  # cut short, or leading on
    (regex.compile(r"^\W*\p{Ll}+\b"), 0.4),  # begun elsewhere
    (regex.compile(r"[#@]\w"), 0.7),
    (regex.compile(r"^(?!.*[\p{Ll}\p{Lo}])"), 0.5),  # in capitals
    (regex.compile(r"[?？؟]\W*$"), 0.8),
    (regex.compile(r"^(?:\D*+\d){12}"), 0.7),  # a table of figures
    # It leans on the sentence before.
    (regex.compile(r"^\W*(?:And|But|Or|So|Yet|Also|However|He|She|It|They|Th(?:is|at|ese|ose)|Such)\b"), 0.6),
]
_OPENING, _CLOSING = "([（「《«", ")]）」》»"


class Example(NamedTuple):
    text: str
    source: int
    """Its document's place among the topic's candidates."""


def topic_examples(
    candidates: Sequence[Sequence[str | None]], topic_word: Floats, frequency: Floats, encoder: Encoder
) -> list[Example | None]:
    """An example for each row of `topic_word`, from the texts of a few documents that are strong in it.

    `frequency` is each word's share of the corpus. A topic gets None if no sentence has a word of its own.
    """
    boilerplate = {cut.words for cut in encoder.rules.cuts if cut.reason in (BOILERPLATE, "remove_phrases")}
    stop_words = set(encoder.rules.stop_words.words())
    sentences = [list(islice(_offered(texts, boilerplate), _SENTENCES_A_TOPIC)) for texts in candidates]
    words, offsets = encoder.encode_many(each.text for own in sentences for each in own)
    encoded = iter(np.split(words, offsets[1:-1]))
    examples: list[Example | None] = []
    used: set[str] = set()
    for weights, own in zip(topic_word, sentences, strict=True):
        scores = [
            _typicality(next(encoded), weights, frequency) * _readability(each.text, stop_words)
            for each in own
        ]
        ranked = sorted(range(len(own)), key=lambda at: (own[at].text in used, -scores[at]))
        best = next((own[at] for at in ranked if scores[at] > 0), None)
        examples.append(best and best._replace(text=_shortened(best.text)))
        used.update([best.text] if best else [])
    return examples


def _offered(texts: Sequence[str | None], boilerplate: set[tuple[str, ...]]) -> Iterator[Example]:
    for source, text in enumerate(texts):
        for sentence in islice(_sentences(text or "", boilerplate), _SENTENCES_A_DOCUMENT):
            yield Example(sentence, source)


def _sentences(text: str, boilerplate: set[tuple[str, ...]]) -> Iterator[str]:
    from icu4py.breakers import SentenceBreaker

    # Markup is dropped before the cut, so that a page's head does not use up what is read.
    plain = plain_text(text[: 10 * _READ_CHARACTERS])
    ending = "…" if len(plain) > _READ_CHARACTERS else ""
    *before_links, last = split_at_links(plain[:_READ_CHARACTERS])
    plain = BREAK.join([*(part.rstrip(": ") for part in before_links), last + ending])
    if not _WRAPPED_LINE.search(plain):
        plain = plain.replace("\n", BREAK)
    for paragraph in plain.split(BREAK.strip()):
        pending = ""
        for part in (*SentenceBreaker(_UNPRINTABLE.sub(" ", paragraph), "en"), ""):
            pending += part
            if not (part and _ABBREVIATED.search(part[-8:])):
                if sentence := _trimmed(pending, boilerplate):
                    yield sentence
                pending = ""


def _trimmed(sentence: str, boilerplate: set[tuple[str, ...]]) -> str:
    """Without the handles, tags, labels and credits around it."""
    sentence = _TRAILING_TAGS.sub("", _LEADING_TAGS.sub("", sentence))
    parts = _LABEL_OR_CREDIT.split(sentence) if boilerplate else [sentence]
    if len(parts) > 1 and tuple(words_of(parts[0])) in boilerplate:
        del parts[:2]
    if len(parts) > 1:
        credit = words_of(parts[-1])
        is_aside = parts[-2].strip() in "|-–" and len(credit) <= 3 and len("".join(parts[:-2])) >= _SHORT
        if is_aside or tuple(credit) in boilerplate:
            del parts[-2:]
    return "".join(parts)


def _typicality(words: Integers, weights: Floats, frequency: Floats) -> float:
    """High for a sentence that has the topic's main words, and few others."""
    distinct = list(set(words.tolist()))
    telling = np.log(np.maximum(weights[distinct] / frequency[distinct], 1)) / np.log(_TELLING_LIFT)
    return float((weights[distinct] ** 0.8 * telling.clip(max=1)).sum() / np.sqrt(len(words) + 4))


def _readability(sentence: str, stop_words: set[str]) -> float:
    length = len(sentence) + (_DENSE_WIDTH - 1) * len(_DENSE.findall(sentence))
    score: float = min(length / _SHORT, 1, _LONG / length) ** 2
    for flaw, part in _FLAWS:
        score *= part if flaw.search(sentence[:MAX_EXAMPLE_CHARACTERS]) else 1
    is_balanced = list(map(sentence.count, _OPENING)) == list(map(sentence.count, _CLOSING))
    if not is_balanced or sum(map(sentence.count, '"“”„')) % 2:
        score *= 0.5
    if sentence.rpartition(" ")[2] in stop_words:  # it led up to a link
        score *= 0.4
    return score * (0.2 if len(sentence) > MAX_EXAMPLE_CHARACTERS else 1)


def _shortened(sentence: str) -> str:
    if len(sentence) <= MAX_EXAMPLE_CHARACTERS:
        return sentence
    head = sentence[: MAX_EXAMPLE_CHARACTERS - 1]
    words = head.rpartition(" ")[0]
    return f"{words if 2 * len(words) > len(head) else head}…"
