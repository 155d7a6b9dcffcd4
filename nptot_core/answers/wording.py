"""The words that describe topics: likeliest, distinctive, as labels, and by search."""

import unicodedata
from collections.abc import Mapping, Sequence

import numpy as np

from nptot_core.arrays import Floats, Integers
from nptot_core.prediction.coherence import top_words
from nptot_core.result.edits import MAX_LABEL_CHARACTERS

_CANDIDATES = 100
# Relevance (Sievert and Shirley 2014) is log P(word | topic) less this much of log P(word).
_LABEL_LIFT = 0.3
_DISTINCTIVE_LIFT = 0.75
_LABEL_WORDS = 3
_SPARE_WORDS = 2
_LEAST_STEM = 4
_SEARCH_RANK = 50
_SEARCH_PART = 0.2
_MOST_TERMS = 20
_MOST_COMPLETIONS = 200


class Wording:
    """What describing a model's topics needs, worked out once."""

    def __init__(self, topic_word: Floats, topic_sizes: Floats, vocabulary: Sequence[str]) -> None:
        self.topic_word, self.topic_sizes, self.vocabulary = topic_word, topic_sizes, vocabulary
        self.weights = (topic_sizes + 1e-9) / (topic_sizes + 1e-9).sum()
        self.frequency = np.maximum(self.weights.astype(topic_word.dtype) @ topic_word, 1e-30)
        self.tops = top_words(topic_word, _CANDIDATES)

    def likeliest(self, rows: Integers, count: int) -> Integers:
        """(rows, count or fewer) word ids."""
        return self.tops[rows, :count] if count <= _CANDIDATES else top_words(self.topic_word[rows], count)

    def relevant(self, words: Integers, weights: Floats, lift: float = _DISTINCTIVE_LIFT) -> list[str]:
        """Some of a topic's words, in order of how much they set it apart."""
        scores = np.log(np.maximum(weights, 1e-30)) - lift * np.log(self.frequency[words])
        return [self.vocabulary[word] for word in words[np.argsort(-scores, kind="stable")].tolist()]

    def automatic_labels(self) -> list[str]:
        """A few relevant words of each topic, and more where two topics would share a label."""
        labels: dict[str, None] = {}
        for row, top in enumerate(self.tops[:, :20]):
            words = _without_repeats(self.relevant(top, self.topic_word[row, top], _LABEL_LIFT))
            options = [
                ", ".join(words[:count]) for count in range(_LABEL_WORDS, _LABEL_WORDS + _SPARE_WORDS + 1)
            ]
            short = [option[:MAX_LABEL_CHARACTERS] for option in options]
            labels[next((label for label in short if label not in labels), f"{short[0][:190]} ({row})")] = (
                None
            )
        return list(labels)

    def search(self, query: str, labels: Sequence[str], index: Mapping[str, list[int]]) -> Integers:
        """The rows of the topics that hold the query's words, or show them in a label; best match first."""
        whole = " ".join(search_key(query).replace(",", " ").split())
        terms = list(dict.fromkeys([whole, *whole.split()]))[:_MOST_TERMS]
        label_keys = [f" {search_key(label).replace(',', ' ')} " for label in labels]
        cutoff = np.take_along_axis(self.topic_word, self.tops[:, :_SEARCH_RANK][:, -1:], axis=1)
        scores = np.zeros(len(labels))
        for term in filter(None, terms):
            known = index.get(term) or index.get(term.lstrip("#@"))
            words = known or [word for key in index if _completes(key, term) for word in index[key]]
            words = sorted(words, key=self.frequency.__getitem__, reverse=True)[:_MOST_COMPLETIONS]
            weights, usual = self.topic_word[:, words], self.frequency[words]
            prominent = (
                (weights >= cutoff) & (weights >= usual) & (weights * self.topic_sizes[:, None] >= 0.5)
            )
            held = (weights * (prominent | (weights * self.weights[:, None] >= _SEARCH_PART * usual))).sum(
                axis=1
            )
            named = np.array([f" {term} " in label if known else term in label for label in label_keys])
            # A label that a person chose outranks any word, and an automatic one only repeats the words.
            scores += (held > 0) + held + 2 * (named & (held == 0))
        return np.argsort(-scores, kind="stable")[: np.count_nonzero(scores)]


def search_index(vocabulary: Sequence[str]) -> dict[str, list[int]]:
    """Word ids by search key; a phrase is also under each of its words."""
    index: dict[str, list[int]] = {}
    for word, spelling in enumerate(vocabulary):
        plain = search_key(spelling)
        for key in {plain, *plain.lstrip("#@").split()}:
            index.setdefault(key, []).append(word)
    return index


def search_key(text: str) -> str:
    """Without case or accents, and with a phrase's words apart."""
    if not text.isascii():
        text = "".join(
            part for part in unicodedata.normalize("NFKD", text) if not unicodedata.combining(part)
        )
    return text.casefold().replace("_", " ")


def _completes(word: str, term: str) -> bool:
    # Scripts without spaces have no telling start of a word.
    return word.startswith(term) if term.isascii() else term in word


def _without_repeats(words: list[str]) -> list[str]:
    """Leave out a word that only repeats an earlier one's stem, or part of an earlier phrase."""
    kept: list[str] = []
    said: list[str] = []
    for word in words:
        parts = word.replace("_", " ").split()
        if not kept or not all(any(_one_stem(part, other) for other in said) for part in parts):
            kept.append(word)
            said += parts
        if len(kept) == _LABEL_WORDS + _SPARE_WORDS:
            break
    return kept


def _one_stem(word: str, other: str) -> bool:
    if not (word.isalpha() and other.isalpha()):
        return word == other
    stem = max(_LEAST_STEM, min(len(word), len(other)) - 2)
    return word[:stem] == other[:stem] or word.removesuffix("s") == other.removesuffix("s")
