"""One split of a corpus and one way of scoring, so that nptot and its peers are measured alike."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy import sparse

from nptot_core import Corpus, FitSettings
from nptot_core.arrays import Floats
from nptot_core.corpus import select
from nptot_core.times import format_time

_HELD_OUT = 0.3
_MOST_SCORED_TOKENS = 100_000
_FOLDING_PASSES = 25


@dataclass(frozen=True)
class Split:
    """The words that nptot would keep, without phrases. Held-out documents have their words shuffled."""

    name: str
    tokens: list[list[str]]
    seconds: Floats
    corpus: Corpus
    held_out: list[list[str]]
    held_out_times: list[str | float]

    @property
    def n_tokens(self) -> int:
        return self.corpus.n_tokens


def read_split(path: Path) -> Split:
    settings = FitSettings.model_validate({"holdout": _HELD_OUT, "vocabulary": {"phrases": False}})
    chosen = select(Corpus.from_file(path, keep_texts=False), settings)
    tokens = np.split(np.array(chosen.vocabulary, dtype=object)[chosen.words], chosen.offsets[1:-1])
    usable, random = (np.diff(chosen.offsets) >= 2) & chosen.times.dated, np.random.default_rng(0)
    train, test = np.flatnonzero(usable & ~chosen.held_out), np.flatnonzero(usable & chosen.held_out)
    test = random.permutation(test)
    test = test[np.cumsum(np.diff(chosen.offsets)[test]) <= 2 * _MOST_SCORED_TOKENS]
    times = [format_time(start, chosen.axis) if not np.isnan(start) else "" for start in chosen.times.start]
    training = [tokens[d].tolist() for d in train]
    return Split(
        name=path.name.partition(".")[0],
        tokens=training,
        seconds=chosen.times.start[train],
        corpus=Corpus.from_tokens(training, [times[d] for d in train]),
        held_out=[random.permutation(tokens[d]).tolist() for d in test],
        held_out_times=[times[d] for d in test],
    )


def perplexity(split: Split, vocabulary: list[str], topic_word: Floats, prior: Floats) -> float:
    """Of each held-out document's second half, after mean-field updates on its first half."""
    column = {word: index for index, word in enumerate(vocabulary)}
    documents = [[column[word] for word in words if word in column] for words in split.held_out]
    prior = np.broadcast_to(prior, (len(documents), len(topic_word))).astype(np.float32)
    word_topic = np.ascontiguousarray(topic_word.T, np.float32)

    def flatten(halves: list[list[int]]) -> tuple[Floats, np.ndarray]:
        owners = np.repeat(np.arange(len(halves)), [len(half) for half in halves])
        return word_topic[np.concatenate(halves).astype(int)], owners

    seen, owners = flatten([words[: len(words) // 2] for words in documents])
    by_document = sparse.csr_array(
        (np.ones(len(owners), np.float32), (owners, np.arange(len(owners)))), (len(documents), len(owners))
    )
    parts = np.zeros_like(seen)
    for _ in range(_FOLDING_PASSES):
        proposed = (np.maximum((by_document @ parts)[owners] - parts, 0) + prior[owners]) * seen
        proposed /= proposed.sum(axis=1, keepdims=True)
        parts = (parts + proposed) / 2 if parts.any() else proposed  # undamped, two words swap for ever
    mixtures = by_document @ parts + prior
    mixtures /= mixtures.sum(axis=1, keepdims=True)
    scored, owners = flatten([words[len(words) // 2 :] for words in documents])
    return float(np.exp(-np.log((mixtures[owners] * scored).sum(axis=1)).mean(dtype=float)))
