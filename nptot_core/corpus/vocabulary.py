"""Chooses a fit's terms from their counts in the training documents, and says why the others went."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import regex
from numpy.typing import NDArray

from nptot_core.arrays import Booleans, Integers
from nptot_core.settings import VocabularySettings

DEFAULT_MAX_WORDS = 100_000
REPORTED_PER_REASON = 2000

# The fewest documents that a word needs, by the number of training tokens from which that applies.
_MIN_DOCUMENTS = ((200_000, 5), (40_000, 3), (4_000, 2))
_SYLLABLE = regex.compile(r"[\p{Han}가-힣]")
_JAMO = regex.compile(
    "[\u1100-\u11ff]+"
)  # the letters of Korean syllables, written alone for laughter or tears


def non_word_reason(term: str) -> str | None:
    """Why a term of a text is no use in a topic, whatever the language."""
    if term.isdecimal():
        return "number"
    if len(term) == 1 or (not term.isascii() and _JAMO.fullmatch(term)):
        return None if _SYLLABLE.match(term) else "single_letter"
    return "mention" if term[:1] == "@" else None


@dataclass
class Report:
    """What was removed from the training documents."""

    entries: list[dict[str, Any]] = field(default_factory=list)
    totals: dict[str, dict[str, int]] = field(default_factory=dict)

    def add(
        self, reason: str, terms: list[str], chosen: Booleans, counts: Integers, spread: Integers
    ) -> None:
        found = np.flatnonzero(chosen & (counts > 0))
        if not len(found):
            return
        total = self.totals.setdefault(reason, {"n_words": 0, "count": 0})
        total["n_words"] += len(found)
        total["count"] += int(counts[found].sum())
        found = found[np.argsort(-counts[found], kind="stable")[:REPORTED_PER_REASON]]
        self.entries += [
            {"word": terms[term], "reason": reason, "count": count, "n_documents": n_documents}
            for term, count, n_documents in zip(
                found.tolist(), counts[found].tolist(), spread[found].tolist(), strict=True
            )
        ]


@dataclass(frozen=True, eq=False)
class TermCounts:
    """Each term's use in the training documents."""

    terms: list[str]
    counts: NDArray[np.int64]
    spread: NDArray[np.int64]
    """The number of documents that hold it."""
    given: Booleans
    """Whether it came as a token, which spares it from every default."""
    n_documents: int


def choose_terms(
    tally: TermCounts,
    settings: VocabularySettings,
    stopped: Booleans,
    kept: Booleans,
    old: Booleans,
    report: Report,
) -> list[int]:
    """The terms beyond the `old` ones, commonest first. The settings name those `stopped` and `kept`."""
    counts, spread = tally.counts, tally.spread
    alive = counts > 0

    def remove(reason: str, chosen: Booleans) -> None:
        chosen = chosen & alive & ~kept & ~old
        report.add(reason, tally.terms, chosen, counts, spread)
        alive[chosen] = False

    def among(terms: list[int]) -> Booleans:
        mask = np.zeros(len(alive), bool)
        mask[terms] = True
        return mask

    remove("stop_words", stopped)
    non_words: dict[str, list[int]] = {}
    for term in np.flatnonzero(alive & ~tally.given).tolist():
        if reason := non_word_reason(tally.terms[term]):
            non_words.setdefault(reason, []).append(term)
    for reason, terms in non_words.items():
        remove(reason, among(terms))
    if settings.min_documents is not None:
        remove("rare", spread < settings.min_documents)
    else:
        remove("rare", (spread < _usual_min_documents(tally, alive)) & ~tally.given)

    # Ties go alphabetically: the stored order would let held-out documents decide them.
    alphabetical = np.array(sorted(np.flatnonzero(alive).tolist(), key=tally.terms.__getitem__), np.int64)
    ranked = alphabetical[np.argsort(-counts[alphabetical], kind="stable")]
    remove("drop_top", among(ranked[~kept[ranked]][: settings.drop_top].tolist()))
    optional = ranked[(alive & ~kept & ~old)[ranked]]
    if settings.max_words is None:
        optional = optional[~tally.given[optional]]
    room = (settings.max_words or DEFAULT_MAX_WORDS) - int(np.count_nonzero((alive & kept) | old))
    if settings.max_words is None and old.any():
        room = max(room, DEFAULT_MAX_WORDS // 20)  # a full vocabulary must not shut out a new theme
    remove("max_words", among(optional[max(room, 0) :].tolist()))
    chosen: list[int] = ranked[(alive & ~old)[ranked]].tolist()
    return chosen


def _usual_min_documents(tally: TermCounts, alive: Booleans) -> int:
    counts, spread = tally.counts[alive], tally.spread[alive]
    total = counts.sum()
    least = next((least for tokens, least in _MIN_DOCUMENTS if total >= tokens), 1)
    least = min(least, max(1, tally.n_documents // 10))
    while least > 1 and counts[spread >= least].sum() < 0.6 * total:
        least -= 1
    return least
