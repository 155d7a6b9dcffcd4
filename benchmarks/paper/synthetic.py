"""Section 5.1: 100 documents from 30 topics over 100 words, with 10 shared time components.

The paper leaves much open. The constants below and docs/paper.md say how the gaps are filled.
"""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy import special

from benchmarks.paper.cache import Cache, Result
from nptot_core import Corpus, fit
from nptot_core.arrays import Floats

N_DOCUMENTS, N_TOPICS, N_WORDS, N_COMPONENTS = 100, 30, 100, 10
FOUND_WITHIN = 0.25  # total variation from a true topic's words
SMALLEST_TOPIC = 0.005

# A document's mixture is "proportional to" the topics' densities at its date, and also drawn "according to
# the LDA generative procedure". The first reading takes the densities as they are, the second as a mean.
READINGS = {"drawn around the shares": 3.0, "equal to the shares": None}
MODELS: dict[str, dict[str, Any]] = {
    "npTOT, table": {"time_coupling": "table"},
    "npTOT, token": {"time_coupling": "token"},
    "TOT, table": {"time_coupling": "table", "kind": "tot", "n_topics": N_TOPICS},
    "TOT, token": {"time_coupling": "token", "kind": "tot", "n_topics": N_TOPICS},
}

_DOCUMENT_LENGTH = 500
_WORD_SD = 1.5
_TIME_SD = 1 / (3 * N_COMPONENTS)
_COMPONENT_PRIOR = 0.3


@dataclass(frozen=True)
class Truth:
    topic_word: Floats  # (K, V)
    times: Floats  # (D,)
    shares: Floats  # (D, K)
    documents: list[list[str]]


def generate(seed: int, concentration: float | None) -> Truth:
    random = np.random.default_rng(seed)
    centres = random.uniform(0, N_WORDS, (N_TOPICS, 1))
    topic_word = np.diff(special.ndtr((np.arange(N_WORDS + 1) - centres) / _WORD_SD))
    topic_word /= topic_word.sum(axis=1, keepdims=True)

    times = (np.arange(N_DOCUMENTS) + 0.5) / N_DOCUMENTS
    means = (np.arange(N_COMPONENTS) + 0.5) / N_COMPONENTS
    weights = random.dirichlet(np.full(N_COMPONENTS, _COMPONENT_PRIOR), N_TOPICS)
    shares = np.exp(-0.5 * ((times[:, None] - means) / _TIME_SD) ** 2) @ weights.T
    shares /= shares.sum(axis=1, keepdims=True)

    mixtures = shares if concentration is None else [random.dirichlet(concentration * row) for row in shares]
    drawn = [random.choice(N_WORDS, _DOCUMENT_LENGTH, p=mixture @ topic_word) for mixture in mixtures]
    return Truth(topic_word, times, shares, [[str(word) for word in words] for words in drawn])


def experiment(n_seeds: int, cache: Cache, threads: int) -> list[Result]:
    results = []
    for reading, concentration in READINGS.items():
        for name, settings in MODELS.items():
            for seed in range(n_seeds):
                run = partial(_run, seed, concentration, settings | {"threads": threads})
                result = cache.result(f"synthetic, {name}", ["synthetic", seed, concentration, settings], run)
                results.append(result | {"reading": reading, "model": name, "seed": seed})
    return results


def _run(seed: int, concentration: float | None, settings: dict[str, Any]) -> Result:
    truth = generate(seed, concentration)
    corpus = Corpus.from_tokens(truth.documents, truth.times, time_format="number")
    model = fit(corpus, seed=seed, holdout=0, **settings)
    topic_word = np.zeros((model.n_topics, N_WORDS))
    topic_word[:, [int(word) for word in model.vocabulary]] = model.topic_word
    distances = np.abs(truth.topic_word[:, None] - topic_word).sum(axis=2) / 2
    nearest = distances.argmin(axis=1)
    shares = model.result.topic_curves.share(truth.times, truth.times)[:, nearest]
    between_truths = np.abs(truth.topic_word[:, None] - truth.topic_word).sum(axis=2) / 2
    return {
        "n_topics": int((model.topic_sizes >= SMALLEST_TOPIC * model.topic_sizes.sum()).sum()),
        "distances": distances.min(axis=1).tolist(),
        "correlations": [np.corrcoef(*pair)[0, 1] for pair in zip(truth.shares.T, shares.T, strict=True)],
        "isolated": ((between_truths < FOUND_WITHIN).sum(axis=1) == 1).tolist(),
        "times": truth.times.tolist(),
        "shares": shares.T.tolist(),
        "words": topic_word[nearest].tolist(),
        "true_shares": truth.shares.T.tolist(),
        "true_words": truth.topic_word.tolist(),
    }
