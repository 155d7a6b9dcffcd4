"""The words that describe topics: likeliest, distinctive, and by search."""

import unicodedata
from collections.abc import Mapping, Sequence

import numpy as np

from nptot_core.arrays import Booleans, Floats, Integers
from nptot_core.prediction.coherence import top_words

_CANDIDATES = 100
# Relevance (Sievert and Shirley 2014) is log P(word | topic) less this much of log P(word).
_DISTINCTIVE_LIFT = 0.75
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

    def relevant(self, words: Integers, weights: Floats) -> list[str]:
        """Some of a topic's words, in order of how much they set it apart."""
        scores = np.log(np.maximum(weights, 1e-30)) - _DISTINCTIVE_LIFT * np.log(self.frequency[words])
        return [self.vocabulary[word] for word in words[np.argsort(-scores, kind="stable")].tolist()]

    def search(
        self, query: str, labels: Sequence[str], is_renamed: Booleans, index: Mapping[str, list[int]]
    ) -> tuple[Integers, Floats]:
        """The rows of the topics that hold the query's words or show them in a label, and how strongly.

        A word's strength is its weight over that of the median topic's first word, up to 1, or 1 in a label
        that a person gave. A query's is the mean over its words, or its own as a phrase. Strongest first.
        """
        whole = " ".join(search_key(query).replace(",", " ").split())
        terms = [whole, *list(dict.fromkeys(whole.split()))[:_MOST_TERMS]]
        label_keys = [f" {search_key(label).replace(',', ' ')} " for label in labels]
        cutoff = np.take_along_axis(self.topic_word, self.tops[:, :_SEARCH_RANK][:, -1:], axis=1)
        leading = np.median(np.take_along_axis(self.topic_word, self.tops[:, :1], axis=1))
        scores = np.zeros((len(terms), len(labels)))
        for place, term in enumerate(filter(None, terms)):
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
            # A label that a person gave outranks any word, and an automatic one only repeats the words.
            held = np.where(named & (held == 0), weights.sum(axis=1) + 1e-9, held)
            scores[place] = (held + (named & is_renamed)) / leading
        capped = scores.clip(max=1)
        strengths = np.maximum(capped[0], capped[1:].sum(axis=0) / max(len(terms) - 1, 1))
        rows = np.lexsort((-scores.sum(axis=0), -strengths))[: np.count_nonzero(strengths)]
        return rows, strengths[rows]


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
