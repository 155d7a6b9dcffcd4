"""How well `infer` dates texts that the fit never saw: python -m benchmarks.dating FILE..."""

import argparse
from pathlib import Path

import numpy as np

from nptot_core import Corpus, fit
from nptot_core.arrays import Booleans
from nptot_core.times import read_times

_YEAR = 365.25 * 86_400
_UNSEEN = 0.15


def measure(corpus: Corpus, unseen: Booleans) -> str:
    """One table row's figures: documents, median error, the error of a guess, coverage and width."""
    texts = np.array(corpus.texts, dtype=object)
    # Dating reads words, not topics, so a short fit gives the same answers as a full one.
    model = fit(Corpus.from_texts(texts[~unseen], corpus.times[~unseen]), sweeps=4)
    estimates = [answer["estimated_time"] for answer in model.infer(texts[unseen].tolist())]
    truth = corpus.times.start[unseen][[estimate is not None for estimate in estimates]]
    median, lower, upper = (
        read_times([estimate[key] for estimate in estimates if estimate])[0].start
        for key in ("median", "lower", "upper")
    )
    guess = np.nanmedian(corpus.times.start[~unseen])
    error, guess_error, width = (
        np.median(np.abs(gaps)) / _YEAR for gaps in (median - truth, guess - truth, upper - lower)
    )
    coverage = np.mean((lower <= truth) & (truth <= upper))
    return f"{len(truth):,} | {error:.1f} | {guess_error:.1f} | {coverage:.0%} | {width:.1f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="+", type=Path, help="texts with calendar dates")
    print("| Corpus | Unseen | Documents | Median error | Of a guess | Coverage | Median width |")
    for path in parser.parse_args().corpora:
        corpus, random = Corpus.from_file(path), np.random.default_rng(0)
        dates, date_of = np.unique(corpus.times.start, return_inverse=True)
        splits = {"documents": random.random(len(corpus)) < _UNSEEN}
        if 100 <= len(dates) <= len(corpus) / 5:
            splits["whole dates"] = (random.random(len(dates)) < _UNSEEN)[date_of]
        for name, unseen in splits.items():
            print(
                f"| {path.name.partition('.')[0]} | {name} | {measure(corpus, unseen & corpus.times.dated)} |"
            )


if __name__ == "__main__":
    main()
