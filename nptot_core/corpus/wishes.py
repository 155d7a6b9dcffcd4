"""The words that a fit's settings name, as the corpus spells them, and the entries that name none."""

import math
from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, product

from nptot_core.corpus.corpus import Corpus
from nptot_core.corpus.korean import korean_warnings
from nptot_core.corpus.rules import Cut, Rewriter, Rules, phrase_term
from nptot_core.corpus.seeds import Run, Spellings, spell_seeds
from nptot_core.corpus.stop_words import StopWords
from nptot_core.corpus.terms import Step, japanese_ways, word_reading
from nptot_core.corpus.tokeniser import lower, visible
from nptot_core.corpus.vocabulary import non_word_reason
from nptot_core.errors import LimitError, Notice, some_of
from nptot_core.settings import FitSettings, VocabularySettings

MAX_COMPLETED_PHRASES = 100_000


@dataclass(frozen=True)
class Wishes:
    stopped: set[str]
    kept: set[str]
    cuts: list[Cut]
    phrases: list[Run]
    seeds: Spellings

    @property
    def spared(self) -> list[str]:
        """The terms that no cut of the vocabulary removes."""
        return [*self.kept, *map(phrase_term, chain(self.phrases, *self.seeds.values()))]


class Speller:
    """Turns what a user typed into runs of a corpus's words. Unlike a search, it takes each word exactly."""

    def __init__(self, corpus: Corpus, aliases: dict[str, str]) -> None:
        self._corpus, self._aliases = corpus, aliases
        self._has_tokens, self._japanese = bool(corpus.given.any()), japanese_ways(corpus, corpus.languages)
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
            if self._has_tokens:
                found.append(tuple(entry.split()))
                found += self._completed(
                    [Step(word.rstrip("*"), word.endswith("*")) for word in entry.split()]
                )
            for steps in self._text_readings(entry):
                found += [
                    tuple(self._aliases.get(word, word) for word in run) for run in self._completed(steps)
                ]
        return list(dict.fromkeys(filter(None, found)))

    def terms(self, entries: list[str], runs: list[Run]) -> set[str]:
        """A given token may hold spaces, and is then named whole."""
        return {*(entries if self._has_tokens else ()), *map(phrase_term, runs)}

    def _text_readings(self, entry: str) -> list[list[Step]]:
        ways = [word_reading(entry, japanese) for japanese in self._japanese]
        whole = lower(visible(entry)).strip()
        # Out of its sentence a word may be cut otherwise.
        if ways and whole.rstrip("*") in self.words:
            ways.append([Step(whole.rstrip("*"), whole.endswith("*"))])
        return ways

    def _completed(self, steps: list[Step]) -> Iterable[Run]:
        choices = [self._beginning(step.text) if step.is_prefix else [step.text] for step in steps]
        if len(steps) > 1 and any(step.is_prefix for step in steps):
            self._n_completed_phrases += math.prod(map(len, choices))
        if self._n_completed_phrases > MAX_COMPLETED_PHRASES:
            raise LimitError(
                f"vocabulary: phrases with a * stand for over {MAX_COMPLETED_PHRASES:,} runs of words: "
                "give longer prefixes"
            )
        return product(*choices)

    def _beginning(self, prefix: str) -> list[str]:
        low, high = (bisect_left(self._alphabetical, bound) for bound in (prefix, prefix + "\U0010ffff"))
        return self._alphabetical[low:high] if prefix else []


def read_wishes(fit: FitSettings, corpus: Corpus, aliases: dict[str, str], stop_words: StopWords) -> Wishes:
    settings, speller = fit.vocabulary, Speller(corpus, aliases)
    runs = {name: speller.runs(entries) for name, entries in _lists(settings).items()}
    kept = speller.terms(settings.keep_words, runs["keep_words"])
    stopped = speller.terms(settings.stop_words, runs["stop_words"]) - kept
    seeds = spell_seeds(fit.seeds, corpus, aliases, stop_words, stopped)
    seeded = sorted(set(chain(*seeds.values())))
    # Only those that need it, since a kept word joins no phrase.
    removed = {*stopped, *stop_words.words()}
    kept |= {term for term in map(phrase_term, seeded) if term in removed or non_word_reason(term)}
    stopped_runs = [run for run in runs["stop_words"] if len(run) > 1 and phrase_term(run) not in kept]
    cuts = [Cut(words=run, reason="remove_phrases") for run in runs["remove_phrases"]]
    cuts += [Cut(words=run, reason="stop_words") for run in stopped_runs]
    phrases = [run for run in dict.fromkeys([*runs["phrases"], *runs["keep_words"], *seeded]) if len(run) > 1]
    return Wishes(stopped - kept, kept, cuts, phrases, seeds)


def words_to_keep(settings: VocabularySettings, corpus: Corpus) -> set[str]:
    """As they were typed, so that none is merged into another spelling."""
    return {word for run in Speller(corpus, {}).runs(settings.keep_words) for word in run}


def word_warnings(settings: VocabularySettings, corpus: Corpus, rules: Rules) -> list[Notice]:
    """What the user should know of how the words were chosen."""
    warnings = korean_warnings(corpus.languages)
    for name, entries in _lists(settings).items():
        if unmatched := _unmatched(entries, corpus, rules.aliases):
            named = some_of([f"'{entry[:60]}'" for entry in unmatched])
            detail = (
                f"vocabulary.{name}: nothing in the corpus matches {named}. An entry is a word or a "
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
