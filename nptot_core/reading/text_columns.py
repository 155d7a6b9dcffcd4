"""Which columns hold the text."""

import re
from dataclasses import dataclass
from typing import Literal

from nptot_core.errors import InputError
from nptot_core.reading.names import BODY, NOT_TEXT, NOT_TEXT_TAGS, SUMMARY, TITLE, ColumnName, parse_name
from nptot_core.reading.records import as_text, clean_value
from nptot_core.reading.sample import Sample

Role = Literal["body", "summary", "title", "decoy", "unknown"]

ABSENT = frozenset({"[no abstract available]", "[deleted]", "[removed]", "n/a", "na", "nan", "null", "none"})
"""What exports write where there is no text."""

_NOT_WORDS = re.compile(r"<[^<>]{0,2000}>|(?:https?://|www\.)\S+|&#?\w+;|(?<!\S)[^\s@]++@\S+")
_UNSPACED = re.compile(r"[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff]")
_WORD = re.compile(r"(?<![^\s\"'(«“#¿¡])[^\W\d_][^\s/=]*+(?!\S)")
_STRUCTURE = re.compile(r"""\s*(?:\[\s*[\['"{\]]|\{\s*['"}])""")
_QUALIFIERS = frozenset(
    {"full", "raw", "main", "plain", "original", "rendered", "article", "item", "news", "web"}
)
_TWEET_TEXTS = ({"full text"}, {"text", "full text"})
_ROWS_MEASURED = 100
_CHARACTERS_MEASURED = 400
_LEAST_FILLED = 0.02
_FAIR_MARGIN = 1.5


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


def _measure(text: str) -> tuple[float, bool]:
    """The number of words, and whether they are a list of names or terms rather than sentences."""
    if _STRUCTURE.match(text):
        return 0, True
    text = _NOT_WORDS.sub(" ", text)
    scale = max(1, len(text) / _CHARACTERS_MEASURED)
    text = text[:_CHARACTERS_MEASURED]
    words = _WORD.findall(text)
    capitals = sum(word[0].isupper() for word in words)
    separators = text.count(";") + text.count("|") + text.count(",") * (capitals > 0.8 * len(words))
    return scale * (len(words) + len(_UNSPACED.findall(text)) / 2), separators > max(1, len(words) / 5)


def _candidate(sample: Sample, column: str) -> _Candidate:
    name = parse_name(column)
    role, exact = _role(name)
    # Lists of objects are attachments, unless the name says that they are the text.
    kinds = (str, list) if role in ("body", "title", "summary") else (str,)
    texts = [_text_of(cell) if isinstance(cell, kinds) else "" for cell in sample.cells(column)]
    given = [text for text in texts if text and text.lower() not in ABSENT]
    if not given:
        return _Candidate(column, role, exact, texts, 0, 0, 0)
    measures = [_measure(text) for text in given[:: max(1, len(given) // _ROWS_MEASURED)]]
    words = sum(count for count, _ in measures) / len(measures)
    listed = sum(is_list for _, is_list in measures) / len(measures)
    filled, varied = len(given) / len(texts), len(set(given)) / len(given)
    weight = {"body": 4, "summary": 2, "title": 2, "unknown": 1, "decoy": 0.05}[role] * (1.6 if exact else 1)
    score = weight * words**0.6 * filled**0.7 * (0.1 + varied**0.5) * (1 - 0.85 * listed) * 0.9**name.depth
    return _Candidate(column, role, exact, texts, filled, words, score, listed)


def _text_of(cell: object) -> str:
    try:
        return as_text(clean_value(cell, 5)).strip()
    except RecursionError:
        return ""


def _overlap(one: _Candidate, other: _Candidate) -> float:
    """The share of the words of `one` that `other` has too, where both are filled."""
    pairs = [(a, b) for a, b in zip(one.texts, other.texts, strict=True) if a and b][:_ROWS_MEASURED]
    shares = []
    for a, b in pairs:
        ours, theirs = (set(re.findall(r"\w+", _NOT_WORDS.sub(" ", text).lower())) for text in (a, b))
        shares.append(len(ours & theirs) / max(1, len(ours)))
    return sum(shares) / len(shares) if shares else 0


def choose_text_columns(sample: Sample, taken: set[str]) -> tuple[list[str], list[str]]:
    """The columns to read, a title first, and the other columns that hold running text."""
    candidates = [_candidate(sample, column) for column in sample.columns if column not in taken]
    named = [c for c in candidates if c.role in ("body", "summary", "title")]
    usable = [c for c in candidates if c.words >= (0.5 if c in named else 1.5 if c.role == "unknown" else 5)]
    usable.sort(key=lambda candidate: -candidate.score)
    if not usable:
        if exact := [candidate.column for candidate in named if candidate.exact]:
            return exact[:1], []
        if len(candidates) == 1 and candidates[0].words:
            return [candidates[0].column], []
        raise InputError(f"no column holds running text: set text_column to one of {listing(sample.columns)}")
    best = next(
        (c for c in usable if c.column.lower() == "text" and c.words >= 2 and c.filled >= 0.5), usable[0]
    )
    chosen = _with_companions(best, [c for c in usable if c is not best and c.filled >= _LEAST_FILLED])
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
    prose = [c for c in rest if c.role != "decoy" and c.listed < 0.5]
    unused = [c.column for c in prose if c.words >= 8 and c.score * 4 > best.score]
    return [candidate.column for candidate in chosen], unused


def _with_companions(best: _Candidate, others: list[_Candidate]) -> list[_Candidate]:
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
    if title and body:
        if _overlap(body, title) > 0.9:
            body = None if title.filled >= body.filled else body
        # A title that heads many rows, as a debate's does its speeches, would swamp their own words.
        elif len(set(title.texts)) < 0.5 * len({text for text in body.texts if text}):
            title = None
    chosen = [candidate for candidate in (title, body) if candidate]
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


def listing(columns: list[str]) -> str:
    shown = ", ".join(repr(column[:80]) for column in columns[:40])
    return shown + (f" and {len(columns) - 40} more" if len(columns) > 40 else "")
