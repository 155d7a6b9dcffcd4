"""The sampler beside tomotopy's and topica's, on the same words. Needs the `benchmark` extra.

    python -m benchmarks.sampler FILE... [--plot PNG]

Our times are those of the whole `fit` call; the peers' are those of their training alone.
"""

import argparse
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import tomotopy
import topica
from matplotlib.figure import Figure

from benchmarks.completion import Split, perplexity, read_split
from benchmarks.measuring import Row, markdown
from nptot_core import Model, fit
from nptot_core.fitting import warm_up

SWEEPS, PEER_SWEEPS = 100, 20
_ETA = 0.05
_RACE_STAGES = (25, 50, 100, 200, 500, 1000)
_RATIO_TARGETS = {1: 2.5, 2: 3.0}

Curve = list[tuple[float, float]]


def _seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    with warnings.catch_warnings(action="ignore"):
        work()
    return time.perf_counter() - started


def _ours(split: Split, **settings: Any) -> tuple[Model, float]:
    time.sleep(0.2)  # the linear algebra library's threads spin for a while after their last work
    started = time.perf_counter()
    return fit(split.corpus, holdout=0, **settings), time.perf_counter() - started


def _score(split: Split, model: Model) -> float:
    return perplexity(split, model.vocabulary, model.topic_word, model.prior(split.held_out_times))


def _filled(model: Any, split: Split) -> Any:
    for tokens in split.tokens:
        model.add_doc(tokens)
    return model


def sweep_rows(split: Split) -> Iterator[Row]:
    """Equal topics, sweeps and threads: our time-aware sampler against tomotopy's LDA."""

    def rate(n_topics: int, threads: int) -> float:
        _, seconds = _ours(split, kind="tot-multimodal", n_topics=n_topics, sweeps=SWEEPS, threads=threads)
        return split.n_tokens * SWEEPS / seconds / 1e6

    for n_topics in (64, 256):
        rates = {}
        for threads, target in _RATIO_TARGETS.items():
            setup, rates[threads] = (
                f"{split.name}, {n_topics} topics, {threads} threads",
                rate(n_topics, threads),
            )
            peer = _filled(tomotopy.LDAModel(k=n_topics, eta=_ETA, seed=1), split)
            theirs = split.n_tokens * SWEEPS / _seconds(lambda: peer.train(SWEEPS, workers=threads)) / 1e6  # noqa: B023
            yield Row("nptot", setup, rates[threads], "M tokens/s")
            yield Row("over tomotopy's LDA", setup, rates[threads] / theirs, "times as fast", target)
        yield Row(
            "two threads over one",
            f"{split.name}, {n_topics} topics",
            rates[2] / rates[1],
            "times as fast",
            1.7,
        )
    yield Row("a sweep of 1,024 topics over one of 128", split.name, rate(128, 1) / rate(1024, 1), "times", 3)


def peer_rows(split: Split) -> Iterator[Row]:
    """The other samplers that find the number of topics or model time, on one thread."""
    hdp = _filled(tomotopy.HDPModel(initial_k=64, eta=_ETA, seed=1), split)
    periods = np.unique(
        np.searchsorted(np.quantile(split.seconds, np.arange(1, 10) / 10), split.seconds), return_inverse=True
    )[1]
    dtm = tomotopy.DTModel(k=64, t=int(periods.max()) + 1, seed=1)
    for tokens, period in zip(split.tokens, periods.tolist(), strict=True):
        dtm.add_doc(tokens, timepoint=period)
    words, tot, lda = (
        topica.Corpus.from_documents(split.tokens),
        topica.TopicsOverTime(64),
        topica.LDA(64, beta=_ETA),
    )
    peers: dict[str, Callable[[], object]] = {
        "tomotopy's HDP": lambda: hdp.train(PEER_SWEEPS, workers=1),
        "tomotopy's DTM": lambda: dtm.train(PEER_SWEEPS, workers=1),
        "topica's TopicsOverTime": lambda: tot.fit(
            words, split.seconds.tolist(), iters=PEER_SWEEPS, progress=False
        ),
        "topica's LDA": lambda: lda.fit(
            words, iters=PEER_SWEEPS, num_samples=1, sample_interval=1, keep_theta_draws=False, progress=False
        ),
    }
    for name, train in peers.items():
        yield Row(
            name,
            f"{split.name}, 64 topics",
            split.n_tokens * PEER_SWEEPS / _seconds(train) / 1e6,
            "M tokens/s",
        )


def race(split: Split) -> tuple[list[Row], Curve, Curve]:
    """A default fit against tomotopy's customary 100 topics and 1,000 sweeps, with each one's way there."""
    peer, theirs, spent = _filled(tomotopy.LDAModel(k=100, eta=_ETA, seed=1), split), [], 0.0
    for sweeps in np.diff(_RACE_STAGES, prepend=0).tolist():
        spent += _seconds(lambda: peer.train(sweeps, workers=2))  # noqa: B023
        topic_word = np.array([peer.get_topic_word_dist(k) for k in range(peer.k)])
        theirs.append((spent, perplexity(split, list(peer.used_vocabs), topic_word, np.array(peer.alpha))))
    ours = []
    for sweeps in (30, 60, 120, None):
        model, seconds = _ours(split, sweeps=sweeps, threads=2)
        ours.append((seconds, _score(split, model)))
    setup = f"{split.name}, {model.n_topics} topics, {model.sweeps} sweeps"
    rows = [
        Row("a default fit", setup, seconds, "s"),
        Row("over tomotopy's customary run", setup, spent / seconds, "times as fast", 5),
        Row("its perplexity over that run's", setup, ours[-1][1] / theirs[-1][1], "times", 1),
    ]
    return rows, ours, theirs


def run(files: Sequence[Path], plot: Path | None = None) -> list[Row]:
    warm_up()
    rows, figure = [], Figure(figsize=(3.4 * len(files), 3), layout="constrained")
    for path, axis in zip(files, figure.subplots(1, len(files), squeeze=False)[0], strict=True):
        split = read_split(path)
        race_rows, ours, theirs = race(split)
        rows += [*sweep_rows(split), *peer_rows(split), *race_rows]
        axis.plot(*zip(*ours, strict=True), "o-", color="#0072b2", label="nptot")
        axis.plot(*zip(*theirs, strict=True), "s-", color="#999999", label="tomotopy's LDA")
        axis.set(title=split.name, xscale="log", xlabel="seconds", ylabel="held-out perplexity")
        axis.spines[["top", "right"]].set_visible(False)
    figure.axes[0].legend(frameon=False)
    if plot:
        figure.savefig(plot, dpi=90)
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("files", type=Path, nargs="+", help="corpora of dated texts")
    parser.add_argument("--plot", type=Path, help="where to draw perplexity against seconds")
    print(markdown(run(**vars(parser.parse_args()))))


if __name__ == "__main__":
    main()
