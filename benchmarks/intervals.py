"""Scores the intervals of curves, on planted corpora and on samples of real ones.

A model is fitted to a tenth of a real corpus. The truth is what its topics make of the rest.
"""

import argparse

import numpy as np

from nptot_core import Corpus, Model, fit
from nptot_core.arrays import Floats
from nptot_core.planted import plant, stories
from nptot_core.table import Table

LEVEL = 0.9
_FEWEST_UNSEEN = 100
_PLANTED = {
    "flat": {"n_documents": 3000, "peaks": (0, 0)},
    "smooth": {"n_documents": 3000},
    "thin news": {"n_documents": 2500, "peaks": (0, 0)},
    "dense news": {"n_documents": 16_000, "peaks": (0, 0)},
}


def _grid(table: Table, column: str) -> Floats:
    return np.array(table[column], dtype=float).reshape(len(set(table["time"])), -1)


def _edges(table: Table) -> list[Floats]:
    spelt = ([time[:-1] for time in dict.fromkeys(table[column])] for column in ("time", "time_end"))
    return [np.array(times, dtype="datetime64[s]").astype(float) for times in spelt]


def _cells(lower: Floats, upper: Floats, truth: Floats) -> Floats:
    """For each cell: covered, in a burst, and the interval score of Gneiting and Raftery (2007)."""
    miss = np.maximum(lower - truth, 0) + np.maximum(truth - upper, 0)
    burst = truth > np.maximum(2 * np.median(truth, axis=0), 0.02)
    return np.stack([miss == 0, burst, upper - lower + 2 / (1 - LEVEL) * miss]).reshape(3, -1)


def _planted(name: str, seed: int) -> Floats:
    bursts = stories(12, 14, seed) if "news" in name else []
    planted = plant(12, document_length=30, years=8, bursts=bursts, seed=seed, **_PLANTED[name])
    model = fit(planted.corpus(), holdout=0)
    table, rows = (
        model.curves(interval="month", level=LEVEL),
        planted.match(model.topic_word, model.vocabulary)[0],
    )
    return _cells(
        _grid(table, "lower")[:, rows], _grid(table, "upper")[:, rows], planted.period_share(*_edges(table))
    )


def _real(corpus: Corpus, interval: str, seed: int) -> Floats:
    texts, dates = np.array(corpus.texts, dtype=object), corpus.times.middle.astype("datetime64[s]")
    seen = np.random.default_rng(seed).random(len(texts)) < 0.1
    model = fit(Corpus.from_texts(texts[seen], dates[seen]), holdout=0, meaning=False, seed=seed)
    table = model.curves(interval=interval, level=LEVEL)
    (starts, ends), moments = _edges(table), corpus.times.middle[~seen]
    inside = (starts[:, None] <= moments) & (moments < ends[:, None])
    words = inside @ _tokens(model, texts[~seen].tolist())
    # A fit gives its own documents other totals than new ones, so only the shape over time is scored.
    words *= model.topic_sizes / np.maximum(words.sum(axis=0), 1e-9)
    used = inside.sum(axis=1) >= _FEWEST_UNSEEN
    truth = words[used] / words[used].sum(axis=1, keepdims=True)
    return _cells(_grid(table, "lower")[used], _grid(table, "upper")[used], truth)


def _tokens(model: Model, texts: list[str]) -> Floats:
    tokens = np.zeros((len(texts), model.n_topics))
    for row, answer in zip(tokens, model.infer(texts), strict=True):
        for topic in answer["topics"]:
            row[model.row_of(topic["topic_id"])] = topic["weight"] * answer["n_tokens"]
    return tokens


def _report(name: str, runs: list[Floats]) -> None:
    covered, burst, score = np.hstack(runs)
    in_bursts = f"{covered[burst > 0].mean():.2f}" if burst.any() else ""
    print(f"| {name} | {covered.mean():.2f} | {in_bursts} | {100 * score.mean():.1f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="*", metavar="FILE:INTERVAL", help="real corpora of long documents")
    parser.add_argument("--seeds", type=int, default=3)
    options = parser.parse_args()
    seeds = range(100, 100 + options.seeds)
    print("| Corpus | Coverage | In bursts | Interval score, in points |\n|---|---|---|---|")
    for name in _PLANTED:
        _report(name, [_planted(name, seed) for seed in seeds])
    for path, _, interval in (entry.rpartition(":") for entry in options.corpora):
        corpus = Corpus.from_file(path)
        _report(f"{path} by {interval}", [_real(corpus, interval, seed) for seed in seeds])


if __name__ == "__main__":
    main()
