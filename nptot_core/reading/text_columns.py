"""Which columns hold the text."""

import re
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Literal

from nptot_core.errors import InputError
from nptot_core.reading.header import is_typed
from nptot_core.reading.names import (
    ABSTRACT,
    BODY,
    NOT_TEXT,
    NOT_TEXT_TAGS,
    OTHER_TEXTS,
    SUMMARY,
    TITLE,
    ColumnName,
    listing,
    parse_name,
)
from nptot_core.reading.prose import (
    ABSENT,
    LEAST_WORDS,
    is_capitalised,
    is_sentence,
    measure,
    text_of,
    words_of,
)
from nptot_core.reading.sample import Sample

Role = Literal["body", "summary", "title", "decoy", "unknown"]

_FIRST_FIELD = re.compile(r"([^;|]{6,40})[;|]")
_QUALIFIERS = frozenset(
    {"full", "raw", "main", "plain", "original", "rendered", "article", "item", "news", "web"}
)
_TWEET_TEXTS = ({"full text"}, {"text", "full text"})
_ROWS_MEASURED = 100
_LEAST_FILLED = 0.02
_FAIR_MARGIN = 1.5
_LONGEST_TITLE = 25
_FEW_CHOICES = 5
_MANY_ROWS = 50
_NAMED = ("body", "summary", "title")


@dataclass(eq=False)
class _Candidate:
    column: str
    role: Role
    exact: bool
    texts: list[str]
    filled: float
    words: float
    score: float
    listed: float = 0
    has_sentences: bool = False
    attached: bool = False
    """Its cells are lists of objects."""

    @property
    def distinct(self) -> set[str]:
        return set(filter(None, self.texts))

    @property
    def is_prose(self) -> bool:
        """Rather than names, or the few choices of a closed question."""
        if self.listed >= 0.5 or self.has_sentences or self.role == "decoy":
            return self.listed < 0.5 and self.has_sentences
        distinct = self.distinct
        named = is_capitalised(" ".join(sorted(distinct)[:100]).split()) and self.words < 1.5 * LEAST_WORDS
        varied = len(distinct) >= min(_FEW_CHOICES + 1, sum(map(bool, self.texts)))
        return varied and (
            self.words >= 2 if self.role in _NAMED else self.words >= LEAST_WORDS and not named
        )


def _role(name: ColumnName) -> tuple[Role, bool]:
    """What the name calls the column, and whether it says nothing else."""
    if name.foreign or name.is_only(NOT_TEXT_TAGS):
        return "decoy", False
    # A survey's questions are its headings, and mention anything.
    if len(name.words) > 5:
        return "unknown", False
    if name.has(NOT_TEXT) and not (name.words[-1] in BODY and name.words[0] in ("user", "source", "author")):
        return "decoy", False
    roles: tuple[tuple[Role, frozenset[str]], ...] = (("title", TITLE), ("summary", SUMMARY), ("body", BODY))
    for word in reversed(name.words):
        for role, vocabulary in roles:
            if word in vocabulary:
                return role, name.is_only(vocabulary | BODY | _QUALIFIERS)
    return "unknown", False


def _candidate(sample: Sample, column: str) -> _Candidate:
    name = parse_name(column)
    role, exact = _role(name)
    if column not in sample.filled_columns:
        return _Candidate(column, role, exact, [""] * len(sample.records), 0, 0, 0)
    cells = sample.cells(column)
    texts = [text_of(cell) if isinstance(cell, str | list) else "" for cell in cells]
    given = [text for text in texts if text and text.lower() not in ABSENT]
    if not given:
        return _Candidate(column, role, exact, texts, 0, 0, 0)
    measured = given[:: max(1, len(given) // _ROWS_MEASURED)]
    measures = [measure(text) for text in measured]
    words = sum(count for count, _ in measures) / len(measures)
    listed = sum(is_list for _, is_list in measures) / len(measures)
    has_sentences = any(map(is_sentence, sorted(given, key=len)[-5:]))
    items = [item for cell in cells if isinstance(cell, list) for item in cell]
    attached = role not in _NAMED and any(isinstance(item, dict) for item in items)
    if items and role not in _NAMED and not _are_paragraphs(items):
        listed = 1
    filled, varied = len(given) / len(texts), len(set(given)) / len(given)
    weight = {"body": 4, "summary": 2, "title": 2, "unknown": 1, "decoy": 0.05}[role] * (1.6 if exact else 1)
    # A text that opens with a date of its own, as "3/Jan/21;ann;Done" does, is a later remark on the row.
    if all((field := _FIRST_FIELD.match(text)) and is_typed(field[1]) for text in measured[:10]):
        weight, exact = weight / 5, False
    score = weight * words**0.6 * filled**0.7 * (0.1 + varied**0.5) * (1 - 0.85 * listed) * 0.9**name.depth
    return _Candidate(column, role, exact, texts, filled, words, score, listed, has_sentences, attached)


def _are_paragraphs(items: list[Any]) -> bool:
    """Rather than keywords or names."""
    counts = [measure(text)[0] for text in map(text_of, items[:_ROWS_MEASURED]) if text]
    return 3 * sum(count >= LEAST_WORDS for count in counts) >= len(counts)


def _overlap(one: _Candidate, other: _Candidate) -> float:
    """The share of the words of `one` that `other` has too, where both are filled."""
    pairs = [(a, b) for a, b in zip(one.texts, other.texts, strict=True) if a and b][:_ROWS_MEASURED]
    shares = []
    for a, b in pairs:
        ours, theirs = words_of(a), words_of(b)
        shares.append(len(ours & theirs) / max(1, len(ours)))
    return sum(shares) / len(shares) if shares else 0


class TextColumns:
    """The columns of a sample, judged as text."""

    def __init__(self, sample: Sample) -> None:
        self._sample = sample
        self._judged: dict[str, _Candidate] = {}

    def _candidates(self, columns: list[str]) -> list[_Candidate]:
        for column in columns:
            if column not in self._judged:
                self._judged[column] = _candidate(self._sample, column)
        return [self._judged[column] for column in columns]

    def _free(self, taken: set[str]) -> list[_Candidate]:
        return self._candidates([column for column in self._sample.columns if column not in taken])

    def choose(self, taken: set[str]) -> list[str]:
        """The columns to read, a title first."""
        return _choose([c for c in self._free(taken) if not c.attached], self._sample.columns)

    def spares(self, chosen: list[str], taken: set[str]) -> list[str]:
        """Attachments that hold the text of rows that have none, as those of a chat's bots do."""
        texts = [candidate.texts for candidate in self._candidates(chosen)]
        gaps = [at for at, cells in enumerate(zip(*texts, strict=True)) if not any(cells)]
        attachments = (
            (c for c in self._free({*taken, *chosen}) if c.attached and c.role != "decoy") if gaps else ()
        )
        return [c.column for c in attachments if c.listed < 0.5 and any(c.texts[at] for at in gaps)]

    def unread(self, chosen: list[str], taken: set[str]) -> list[str]:
        """The other columns of running text, unless those that are read say the same."""
        read = self._candidates(chosen)
        prose = (c for c in self._free({*taken, *chosen}) if c.words and c.is_prose)
        return [c.column for c in prose if not any(_repeats(c, kept) for kept in read)]


def _repeats(one: _Candidate, other: _Candidate) -> bool:
    alone = sum(bool(ours) and not theirs for ours, theirs in zip(one.texts, other.texts, strict=True))
    return not alone and _overlap(one, other) >= 0.9


def _choose(candidates: list[_Candidate], columns: list[str]) -> list[str]:
    named = [c for c in candidates if c.role in _NAMED]
    usable = [c for c in candidates if c.words >= (0.5 if c in named else 1.5 if c.role == "unknown" else 5)]
    usable.sort(key=lambda candidate: -candidate.score)
    if not usable:
        if exact := [candidate.column for candidate in named if candidate.exact]:
            return exact[:1]
        if len(candidates) == 1 and candidates[0].words:
            return [candidates[0].column]
        raise InputError(f"no column holds running text: set text_column to one of {listing(columns)}")
    best = next(
        (c for c in usable if c.column.lower() == "text" and c.words >= 2 and c.filled >= 0.5), usable[0]
    )
    # A reply to a review, or the post that it quotes, may well be longer than the document itself.
    if parse_name(best.column).has(OTHER_TEXTS):
        best = next((c for c in usable if c.role == "body" and c.exact), best)
    others = [c for c in usable if c is not best and c.filled >= _LEAST_FILLED]
    chosen = _with_companions(best, others, columns)
    rest = [c for c in usable if c not in chosen and all(_overlap(c, kept) < 0.8 for kept in chosen)]
    rivals = [c for c in rest if c.score * _FAIR_MARGIN > best.score and c.role == best.role]
    if best.role == "decoy" and best.words < 12:
        raise InputError(
            f"no column is clearly the text: set text_column to one of {listing([c.column for c in usable])}"
        )
    if rivals and not best.exact:
        raise InputError(
            f"several columns could be the text: set text_column to one or more of "
            f"{listing([candidate.column for candidate in (best, *rivals)])}"
        )
    return [candidate.column for candidate in chosen]


def _with_companions(best: _Candidate, others: list[_Candidate], columns: list[str]) -> list[_Candidate]:
    def first(*roles: Role) -> _Candidate | None:
        fitting = (other for other in others if other.role in roles and other.words >= 2)
        return next((other for other in fitting if other.exact or best.role == "title"), None)

    if best.role == "decoy":
        return [best]
    title = best if best.role == "title" else first("title")
    body = best if best.role != "title" else first("body", "summary")
    if body is None:
        longer = (c for c in others if c.role == "unknown" and c.words > 3 * best.words and c.listed < 0.2)
        body = next(longer, None)
    if title is None and body:
        earlier = set(columns[: columns.index(body.column)])
        title = next((c for c in others if _looks_like_title(c, body, c.column in earlier)), None)
    if title and body:
        if _overlap(body, title) > 0.9:
            body = None if title.filled >= body.filled else body
        elif _heads_many_rows(title, body):
            title = None
    chosen = [candidate for candidate in (title, body) if candidate]
    if body:
        chosen[-1:] = _abstract_and_body(body, [other for other in others if other not in chosen])
    for other in others:
        # Twitter gives the whole of a long text elsewhere; feeds give a summary when they lack the body.
        whole = other.role == "body" and {parse_name(c.column).phrase for c in (best, other)} in _TWEET_TEXTS
        stands_in = body and other.exact and other.role in ("body", "summary") and _fills_gaps(other, body)
        if other not in chosen and (whole or stands_in):
            chosen.append(other)
    return chosen


def _fills_gaps(other: _Candidate, body: _Candidate) -> bool:
    gaps = sum(bool(spare) and not text for spare, text in zip(other.texts, body.texts, strict=True))
    return other.words >= 3 and gaps >= 0.1 * len(body.texts)


def _looks_like_title(column: _Candidate, body: _Candidate, is_earlier: bool) -> bool:
    """Whatever its name: one short line of prose that comes before the body, or is called its summary."""
    placed = column.role == "summary" or (
        column.role == "unknown" and is_earlier and "?" not in column.column
    )
    short = column.words <= min(_LONGEST_TITLE, 0.7 * body.words)
    return placed and short and column.filled >= 0.5 and column.is_prose and not _repeats(column, body)


def _heads_many_rows(title: _Candidate, body: _Candidate) -> bool:
    """As a debate's does its speeches, whose own words it would swamp."""
    if len(title.distinct) >= 0.5 * len(body.distinct):
        return False
    in_runs = sum(one == other for one, other in pairwise(title.texts)) > len(title.texts) / 2
    return in_runs or len(title.texts) >= _MANY_ROWS


def _abstract_and_body(body: _Candidate, others: list[_Candidate]) -> list[_Candidate]:
    """An abstract is a part of its paper, where a feed's summary is a copy of one."""
    if parse_name(body.column).is_only(ABSTRACT):
        longer = (c for c in others if c.role in ("body", "unknown") and c.words > 1.5 * body.words)
        abstract, whole = body, next((c for c in longer if c.listed < 0.2), None)
    else:
        abstract, whole = next((c for c in others if parse_name(c.column).is_only(ABSTRACT)), body), body
    if whole is None or abstract is whole:
        return [body]
    return [whole] if _repeats(abstract, whole) else [abstract, whole]
