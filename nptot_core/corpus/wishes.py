"""The words that a fit's settings name, as the corpus spells them, and the entries that name none."""

from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from nptot_core.corpus.corpus import Corpus
from nptot_core.corpus.korean import korean_warnings
from nptot_core.corpus.rules import Cut, Rewriter, Rules, phrase_term
from nptot_core.corpus.tokeniser import lower, visible, words_of
from nptot_core.errors import LimitError, Notice
from nptot_core.settings import VocabularySettings

MAX_COMPLETED_PHRASES = 100_000
_ENTRIES_NAMED = 10

Run = tuple[str, ...]


@dataclass(frozen=True)
class Wishes:
    stopped: set[str]
    kept: set[str]
    cuts: list[Cut]
    phrases: list[Run]


class Speller:
    """Turns what a user typed into runs of a corpus's words. A final * stands for any ending."""

    def __init__(self, corpus: Corpus, aliases: dict[str, str]) -> None:
        self._corpus, self._aliases = corpus, aliases
        self._has_tokens, self._has_texts = bool(corpus.given.any()), not corpus.given.all()
        # An entry is too short to show its language, so it is cut in each way that the texts were.
        is_japanese = corpus.japanese is not False and "ja" in corpus.languages
        self._japanese = [True, False] if is_japanese and "zh" in corpus.languages else [is_japanese]
        self._n_completed_phrases = 0

    @cached_property
    def words(self) -> set[str]:
        return {*self._corpus.words, *self._aliases.values()}

    @cached_property
    def _alphabetical(self) -> list[str]:
        return sorted(self.words)

    def runs(self, entries: Iterable[str]) -> list[Run]:
        found: list[Run] = []
        for entry in dict.fromkeys(entries):
            is_prefix = entry.rstrip().endswith("*")
            stem = entry.rstrip().rstrip("*") if is_prefix else entry
            if self._has_tokens:
                found.append(tuple(entry.split()))
                found += self._completed(stem.split()) if is_prefix else []
            for words in self._cut(stem, is_prefix) if self._has_texts else []:
                runs = self._completed(words) if is_prefix else [tuple(words)]
                found += [tuple(self._aliases.get(word, word) for word in run) for run in runs]
        return list(dict.fromkeys(filter(None, found)))

    def terms(self, entries: list[str], runs: list[Run]) -> set[str]:
        """A given token may hold spaces, and is then named whole."""
        return {*(entries if self._has_tokens else ()), *map(phrase_term, runs)}

    def _cut(self, entry: str, is_prefix: bool) -> list[list[str]]:
        ways = [words for japanese in self._japanese if (words := words_of(entry, japanese))]
        whole = lower(visible(entry)).strip()
        # Out of its sentence a word may be cut otherwise, and the # of #* is no word at all.
        return [*ways, [whole]] if whole in self.words or (is_prefix and whole and not ways) else ways

    def _completed(self, words: list[str]) -> list[Run]:
        if not words:
            return []
        *head, prefix = words
        low, high = (bisect_left(self._alphabetical, bound) for bound in (prefix, prefix + "\U0010ffff"))
        self._n_completed_phrases += high - low if head else 0
        if self._n_completed_phrases > MAX_COMPLETED_PHRASES:
            raise LimitError(
                f"vocabulary: phrases that end in * stand for over {MAX_COMPLETED_PHRASES:,} runs of words: "
                "give longer prefixes"
            )
        return [(*head, word) for word in self._alphabetical[low:high]]


def read_wishes(settings: VocabularySettings, corpus: Corpus, aliases: dict[str, str]) -> Wishes:
    speller = Speller(corpus, aliases)
    runs = {name: speller.runs(entries) for name, entries in _lists(settings).items()}
    kept = speller.terms(settings.keep_words, runs["keep_words"])
    stopped = speller.terms(settings.stop_words, runs["stop_words"]) - kept
    stopped_runs = [run for run in runs["stop_words"] if len(run) > 1 and phrase_term(run) not in kept]
    cuts = [Cut(words=run, reason="remove_phrases") for run in runs["remove_phrases"]]
    cuts += [Cut(words=run, reason="stop_words") for run in stopped_runs]
    phrases = [run for run in dict.fromkeys([*runs["phrases"], *runs["keep_words"]]) if len(run) > 1]
    return Wishes(stopped, kept, cuts, phrases)


def words_to_keep(settings: VocabularySettings, corpus: Corpus) -> set[str]:
    """As they were typed, so that none is merged into another spelling."""
    return {word for run in Speller(corpus, {}).runs(settings.keep_words) for word in run}


def word_warnings(settings: VocabularySettings, corpus: Corpus, rules: Rules) -> list[Notice]:
    """What the user should know of how the words were chosen."""
    warnings = korean_warnings(corpus.languages)
    for name, entries in _lists(settings).items():
        if unmatched := _unmatched(entries, corpus, rules.aliases):
            named = ", ".join(f"'{entry[:60]}'" for entry in unmatched[:_ENTRIES_NAMED])
            more = f" and {len(unmatched) - _ENTRIES_NAMED:,} more" if unmatched[_ENTRIES_NAMED:] else ""
            detail = (
                f"vocabulary.{name}: nothing in the corpus matches {named}{more}. An entry is a word or a "
                "phrase, and may end in * to match any ending."
            )
            warnings.append(Notice("unmatched_words", detail))
    return warnings


def _lists(settings: VocabularySettings) -> dict[str, list[str]]:
    return {
        "stop_words": settings.stop_words,
        "keep_words": settings.keep_words,
        "phrases": settings.phrases if isinstance(settings.phrases, list) else [],
        "remove_phrases": settings.remove_phrases,
    }


def _unmatched(entries: list[str], corpus: Corpus, aliases: dict[str, str]) -> list[str]:
    speller = Speller(corpus, aliases)
    runs = {entry: speller.runs([entry]) for entry in entries}
    unsure = {
        entry: [run for run in own if speller.words.issuperset(run)]
        for entry, own in runs.items()
        if speller.words.isdisjoint(speller.terms([entry], own))
    }
    found = _occurring(list({run for own in unsure.values() for run in own}), corpus, aliases)
    return [entry for entry, own in unsure.items() if found.isdisjoint(own)]


def _occurring(runs: list[Run], corpus: Corpus, aliases: dict[str, str]) -> set[Run]:
    if not runs:
        return set()
    rewriter = Rewriter(
        Rules(aliases=aliases, cuts=[Cut(words=run, reason="") for run in runs]), corpus.words
    )
    found: set[int] = set()
    for span, block in corpus.tokens.blocks():
        found.update(rewriter.rewrite(block, corpus.given[span]).cuts.tolist())
    return {runs[number] for number in found}
