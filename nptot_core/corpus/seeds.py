"""The words of a corpus that a fit's seeds name. A seed matches what a search for it finds."""

from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from nptot_core.arrays import Integers
from nptot_core.corpus.corpus import Corpus
from nptot_core.corpus.rules import Rules, phrase_term
from nptot_core.corpus.search import Automaton
from nptot_core.corpus.stop_words import StopWords
from nptot_core.corpus.tokeniser import lower
from nptot_core.corpus.vocabulary import non_word_reason
from nptot_core.errors import InputError, LimitError, Notice, some_of

MAX_SEED_PHRASES = 100_000

Run = tuple[str, ...]
# For each term as it was typed, the runs of the corpus's words that it stands for.
Spellings = dict[str, list[Run]]


@dataclass(frozen=True, eq=False)
class Seed:
    """A seeded topic."""

    label: str
    words: Integers  # its places in the vocabulary; there is at least one


def spell_seeds(
    seeds: Mapping[str, list[str]],
    corpus: Corpus,
    aliases: Mapping[str, str],
    stop_words: StopWords,
    unwanted: Collection[str],
) -> Spellings:
    """A term leaves out the stop words, numbers and `unwanted` words that it matches, if it matches others.

    So `war*` never brings in the German "war", while `will` does bring in "will".
    """
    terms = sorted({term for own in seeds.values() for term in own})
    usual = set() if corpus.given.all() else set(stop_words.words())

    def is_wanted(word: str) -> bool:
        return word not in usual and word not in unwanted and not non_word_reason(word)

    spellings = {}
    for term, found in zip(terms, _matching_runs(terms, corpus), strict=True):
        runs = sorted({tuple(aliases.get(word, word) for word in run) for run in found})
        plain = lower(term).replace(".", "")
        if term.isupper() and plain in stop_words.acronyms:
            runs = [(plain.upper(),)]
        wanted = [run for run in runs if len(run) > 1 or run[0] == plain or is_wanted(run[0])]
        spellings[term] = wanted or runs
    return spellings


def _matching_runs(terms: list[str], corpus: Corpus) -> list[set[Run]]:
    runs: list[set[Run]] = [set() for _ in terms]
    if not terms:
        return runs
    automaton = Automaton(corpus, corpus.languages)
    for number, term in enumerate(terms):
        with suppress(InputError):  # a term that the tokeniser would not keep is named as unmatched
            automaton.add(term, number)
    for n_found, (number, words) in enumerate(automaton.matching_runs()):
        if n_found > MAX_SEED_PHRASES + len(corpus.words):
            raise LimitError("seeds: the prefixes stand for too many words and phrases: give longer ones")
        runs[number].add(tuple(corpus.words[word] for word in words))
    return runs


def find_seeds(
    seeds: Mapping[str, list[str]], spellings: Spellings, vocabulary: list[str], rules: Rules
) -> tuple[list[Seed], list[Notice]]:
    """The topics that have a word in the vocabulary, by label, and what the user should know of the rest."""
    if not seeds:
        return [], []
    words = _words_of_terms(spellings, vocabulary, rules.phrases)
    of_topics = {label: set().union(*(words[term] for term in seeds[label])) for label in sorted(seeds)}
    found = [Seed(label, np.array(sorted(own))) for label, own in of_topics.items() if own]
    return found, _unmatched(seeds, words) + _shared(found, vocabulary)


def _words_of_terms(spellings: Spellings, vocabulary: list[str], phrases: list[Run]) -> dict[str, set[int]]:
    """A phrase that the fit has joined goes with the words in it, unless a seed names the phrase itself."""
    index = {word: place for place, word in enumerate(vocabulary)}
    named = {run for runs in spellings.values() for run in runs}
    holders: dict[Run, list[Run]] = {}
    for phrase in set(phrases) - named:
        for part in named.intersection(_parts(phrase)):
            holders.setdefault(part, []).append(phrase)
    spelt = {
        term: {phrase_term(whole) for run in runs for whole in (run, *holders.get(run, ()))}
        for term, runs in spellings.items()
    }
    return {term: {index[word] for word in own if word in index} for term, own in spelt.items()}


def _parts(run: Run) -> Iterable[Run]:
    return (run[start:end] for end in range(len(run) + 1) for start in range(end))


def _unmatched(seeds: Mapping[str, list[str]], words: Mapping[str, set[int]]) -> list[Notice]:
    lacking = {label: [term for term in terms if not words[term]] for label, terms in sorted(seeds.items())}
    named = [f"'{term}' of '{label}'" for label, terms in lacking.items() for term in terms]
    if not named:
        return []
    lost = [f"'{label}'" for label, terms in lacking.items() if terms == seeds[label]]
    detail = f"seeds: nothing in the fitted texts, boilerplate aside, matches {some_of(named)}. "
    if lost:
        detail += f"So there is no topic {some_of(lost)} until an update brings its words. "
    return [Notice("unmatched_seeds", detail + "A seed may end in * to match any ending.")]


def _shared(seeds: list[Seed], vocabulary: list[str]) -> list[Notice]:
    owners: dict[int, list[str]] = {}
    for seed in seeds:
        for word in seed.words.tolist():
            owners.setdefault(word, []).append(f"'{seed.label}'")
    shared = [
        f"'{vocabulary[word]}' ({' and '.join(labels)})"
        for word, labels in sorted(owners.items())
        if len(labels) > 1
    ]
    detail = (
        f"seeds: some words seed several topics: {some_of(shared)}. Each use of such a word goes to the "
        "topic that suits the words around it."
    )
    return [Notice("shared_seeds", detail)] if shared else []
