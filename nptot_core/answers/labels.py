"""Automatic labels: the few words by which a person would name each topic."""

import math
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import count, islice

import numpy as np

from nptot_core.answers.wording import Wording, search_key
from nptot_core.arrays import Floats, Integers
from nptot_core.corpus.korean import HANGUL
from nptot_core.corpus.rules import Rules
from nptot_core.corpus.spellings import ARABIC_ARTICLE
from nptot_core.corpus.tokeniser import UNSPACED_WORD
from nptot_core.entries import MAX_LABEL_CHARACTERS
from nptot_core.result.identity import label_key

_CANDIDATES = 25
# Set by reading labels of English speeches and tweets.
_FIRST_LIFT = 0.3
_LIFT = 0.35
_PHRASE_SHARE = 0.38
_NOUN_PHRASE = 0.7
_LABEL_WORDS = 3
_SPARE_WORDS = 3
_LATER_WORDS_STRICTNESS = 0.6
_HASHTAG_WEIGHT = 0.6
_FRAGMENT_WEIGHT = 1e-3
_LEAST_STEM = 4
# Set by reading the labels of merged topics, which `python -m benchmarks.themes` lists.
_MEMBER_LIFT = 0.5
_COVERED = 0.6  # the part of a member that its own best word speaks for
_MOST_LANGUAGES = 3
_BETWEEN_WORDS = re.compile(r"[ -]|_(?!\d)")


@dataclass(frozen=True)
class _Name:
    """A term as a label would show it."""

    text: str
    lemmas: tuple[str, ...]
    """Of its words, less its stop words."""
    forms: frozenset[str]
    """The lemmas and the words as written."""
    weight: float
    is_completed: bool


@dataclass
class _Candidate:
    name: _Name
    in_topic: float
    in_corpus: float

    def absorb(self, other: "_Candidate") -> None:
        self.in_topic += other.in_topic
        self.in_corpus += other.in_corpus

    def relevance(self, lift: float) -> float:
        """As in Sievert and Shirley (2014): P(word | topic) over a power of P(word)."""
        return self.in_topic / math.pow(self.in_corpus, lift)


class Labeller:
    def __init__(self, wording: Wording, rules: Rules) -> None:
        self._wording, self._naming = wording, rules.naming
        self._stop_words = set(rules.stop_words.words())
        self._languages = _lemmatised(rules.stop_words.lists)
        self._names: dict[str, _Name] = {}

    def labels(self, settled: Mapping[int, str] | None = None) -> list[str]:
        """A label for each topic, all different. The rows in `settled` keep the labels that they have.

        Where topics would have the same words, the largest has them, and the others add one more.
        """
        wording, labels = self._wording, dict(settled or {})
        used = set(map(label_key, labels.values()))
        for row in np.argsort(-wording.topic_sizes, kind="stable").tolist():
            if row not in labels:
                top = wording.tops[row, :_CANDIDATES]
                best = self._best_words(top, wording.topic_word[row, top])
                options = _options(list(islice(best, _LABEL_WORDS + _SPARE_WORDS)))
                labels[row] = next(label for label in options if label_key(label) not in used)
                used.add(label_key(labels[row]))
        return [labels[row] for row in range(len(wording.topic_sizes))]

    def label_of(self, top: Integers, weights: Floats) -> str:
        """A label for any words with their probabilities, such as an event's."""
        return next(_options(list(islice(self._best_words(top, weights), _LABEL_WORDS))))

    def label_of_merge(self, rows: list[int], others: Iterable[str]) -> str:
        """A label for the sum of some topics, unlike the `others`."""
        used, words = set(map(label_key, others)), _without_repeats(self._covering(rows))
        options = _options(list(islice(words, _LABEL_WORDS + _SPARE_WORDS)))
        return next(label for label in options if label_key(label) not in used)

    def _covering(self, rows: list[int]) -> Iterator[_Name]:
        """Each next word speaks for most of what the earlier ones have left unsaid, by the topics' sizes.

        The top words of the sum itself would be one narrow member's, or the vague words that all share.
        """
        wording = self._wording
        words = np.unique(wording.tops[rows, :_CANDIDATES])
        terms = [wording.vocabulary[word] for word in words.tolist()]
        merits = wording.topic_word[np.array(rows)[:, None], words] / wording.frequency[words] ** _MEMBER_LIFT
        merits = merits * [self._weight(term) for term in terms]
        merits /= merits.max(axis=1, keepdims=True)
        unsaid, is_free = wording.weights[rows], np.ones(len(terms), bool)
        for _ in terms:
            best = int(np.argmax(np.where(is_free, unsaid @ merits, -1)))
            unsaid, is_free[best] = unsaid * (1 - _COVERED * merits[:, best]), False
            yield self._name(terms[best])

    def is_sound(self, label: str) -> bool:
        """Whether an earlier model's label is free of fragments and repeats."""
        words = label.split(", ")
        names = list(map(self._name, words))
        whole = [name.text for name in names if name.weight > _FRAGMENT_WEIGHT]
        return whole == words == list(_without_repeats(names))

    def _best_words(self, top: Integers, weights: Floats) -> Iterator[str]:
        """Best first, with no two that repeat each other."""
        candidates = self._candidates(top, weights)
        # Only the first need be a noun: "energy, nuclear, oil".
        first = max(candidates, key=lambda each: each.name.weight * each.relevance(_FIRST_LIFT), default=None)
        candidates.sort(key=lambda each: -(each.name.weight**_LATER_WORDS_STRICTNESS) * each.relevance(_LIFT))
        candidates.sort(key=lambda each: each is not first)
        return _without_repeats(candidate.name for candidate in candidates)

    def _candidates(self, top: Integers, weights: Floats) -> list[_Candidate]:
        """The forms of a word count as one, and so do a word and a phrase that holds much of its use."""
        candidates: dict[tuple[str, ...], _Candidate] = {}
        names = (self._name(self._wording.vocabulary[word]) for word in top.tolist())
        terms = map(_Candidate, names, weights.tolist(), self._wording.frequency[top].tolist())
        for term in sorted(terms, key=lambda each: -each.name.weight * each.in_topic):
            if (same := candidates.setdefault(term.name.lemmas, term)) is not term:
                same.absorb(term)
        for lemmas, phrase in list(candidates.items()):
            for lemma in lemmas if len(lemmas) > 1 and phrase.name.weight >= _NOUN_PHRASE else ():
                word = candidates.get((lemma,))
                if word is None:
                    continue
                # A phrase of the vocabulary has taken its uses from the word; a completed name has not.
                uses = word.in_topic + (0 if phrase.name.is_completed else phrase.in_topic)
                if phrase.in_topic >= _PHRASE_SHARE * uses:
                    phrase.absorb(candidates.pop((lemma,)))
        return list(candidates.values())

    def _name(self, term: str) -> _Name:
        if term not in self._names:
            text = self._naming.names.get(term, term)
            parts = _BETWEEN_WORDS.split(text.lower().lstrip("#"))
            content = [part for part in parts if len(part) > 1 and not part.isdecimal()]
            content = [part for part in content if part not in self._stop_words] or [text]
            lemmas = tuple(map(self._lemma, content))
            forms = frozenset(map(_bare, (*content, *lemmas)))
            self._names[term] = _Name(text, lemmas, forms, self._weight(term), text != term)
        return self._names[term]

    def _weight(self, term: str) -> float:
        if term.startswith("#"):
            return _HASHTAG_WEIGHT
        return max(self._naming.weights.get(term, 1), _FRAGMENT_WEIGHT)

    def _lemma(self, word: str) -> str:
        if not (self._languages and word.isalpha()) or _has_no_endings(word):
            return word
        from simplemma import lemmatize

        return lemmatize(word, self._languages, low_memory=True).lower()


def _lemmatised(languages: Collection[str]) -> tuple[str, ...]:
    """The main languages that have a dictionary. Given tokens, of no known language, are tried as English."""
    from simplemma.strategies.dictionaries.dictionary_factory import SUPPORTED_LANGUAGES

    codes = ({"no": "nb", "hr": "hbs"}.get(language, language) for language in languages or ["en"])
    return tuple(code for code in codes if code in SUPPORTED_LANGUAGES)[:_MOST_LANGUAGES]


def _options(words: list[str]) -> Iterator[str]:
    usual = words[:_LABEL_WORDS]
    for chosen in (usual, *([*usual, spare] for spare in words[_LABEL_WORDS:])):
        yield ", ".join(chosen)[:MAX_LABEL_CHARACTERS]
    for number in count(2):
        yield f"{', '.join(usual)[: MAX_LABEL_CHARACTERS - 10]} ({number})"


def _without_repeats(names: Iterable[_Name]) -> Iterator[str]:
    said: list[str] = []
    for name in names:
        if not any(_repeats(form, other) for form in name.forms for other in said):
            said += name.forms
            yield name.text


def _repeats(form: str, other: str) -> bool:
    """Dictionaries keep derived words apart, such as Mexico and Mexican, so a shared start counts too.

    So does the head of a compound: the virus of coronavirus.
    """
    if _has_no_endings(form):
        return form in other or other in form
    if not (form.isalpha() and other.isalpha()):
        return form == other
    shorter, longer = (form, other) if len(form) < len(other) else (other, form)
    stem = max(_LEAST_STEM, len(shorter) - 2)
    return form[:stem] == other[:stem] or (len(shorter) > _LEAST_STEM and longer.endswith(shorter))


def _bare(word: str) -> str:
    """Without accents, or the Arabic article, which would give unrelated words a shared start."""
    return word if _has_no_endings(word) else search_key(word.removeprefix(ARABIC_ARTICLE) or word)


def _has_no_endings(word: str) -> bool:
    return not word.isascii() and bool(UNSPACED_WORD.match(word) or HANGUL.match(word))
