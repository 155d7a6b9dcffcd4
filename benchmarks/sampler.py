"""The sampler beside tomotopy's and topica's, on the same words. Needs the `benchmark` extra.

    python -m benchmarks.sampler FILE... [--plot PNG]

Our times are those of the whole `fit` call; the peers' are those of their training alone.
"""

import argparse
import cProfile
import subprocess
import sys
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import tomotopy
import topica
from matplotlib.figure import Figure

from benchmarks.completion import Split, perplexity, read_split
from benchmarks.measuring import Row, markdown, timed
from nptot_core import Model, fit
from nptot_core.fitting import warm_up
from nptot_core.threads import in_parallel

SWEEPS, PEER_SWEEPS = 200, 5
_ETA = 0.05
_RACE_STAGES = (25, 50, 100, 200, 500, 1000)
_RATIO_TARGETS = {1: 4.0, 2: 5.0}

Curve = list[tuple[float, float]]


def _seconds(work: Callable[[], object]) -> float:
    with warnings.catch_warnings(action="ignore"):
        return timed(work)[1]


def _ours(split: Split, **settings: Any) -> tuple[Model, float]:
    time.sleep(0.2)  # the linear algebra library's threads spin for a while after their last work
    return timed(lambda: fit(split.corpus, holdout=0, **settings))


def _score(split: Split, model: Model) -> float:
    return perplexity(split, model.vocabulary, model.topic_word, model.prior(split.held_out_times))


def _filled(model: Any, split: Split) -> Any:
    for tokens in split.tokens:
        model.add_doc(tokens)
    return model


def sweep_rows(split: Split) -> Iterator[Row]:
    """Equal topics, sweeps and threads: our time-aware sampler against tomotopy's LDA."""

    def rate(n_topics: int, threads: int, sweeps: int = SWEEPS) -> float:
        _, seconds = _ours(split, kind="tot-multimodal", n_topics=n_topics, sweeps=sweeps, threads=threads)
        return split.n_tokens * sweeps / seconds / 1e6

    for n_topics, (threads, target) in product((64, 256), _RATIO_TARGETS.items()):
        setup, ours = f"{split.name}, {n_topics} topics, {threads} threads", rate(n_topics, threads)
        peer = _filled(tomotopy.LDAModel(k=n_topics, eta=_ETA, seed=1), split)
        theirs = split.n_tokens * SWEEPS / _seconds(partial(peer.train, SWEEPS, workers=threads)) / 1e6
        yield Row("nptot", setup, ours, "M tokens/s")
        yield Row("over tomotopy's LDA", setup, ours / theirs, "times as fast", target)
    few, many = (rate(n_topics, 1, SWEEPS // 2) for n_topics in (128, 1024))
    yield Row("a sweep of 1,024 topics over one of 128", split.name, few / many, "times", 3)


def thread_rows(split: Split, on_two: float) -> Iterator[Row]:
    """A default fit, which took `on_two` seconds on two threads, on one and beside a busy process."""
    with cProfile.Profile() as profile:
        profiled = _ours(split, threads=1)[1]
    shared = next(entry.totaltime for entry in profile.getstats() if entry.code is in_parallel.__code__)
    on_one = _ours(split, threads=1)[1]
    yield Row("a default fit, two threads over one", split.name, on_one / on_two, "times as fast", 1.7)
    yield Row("its serial part, on one thread", split.name, 100 * (1 - shared / profiled), "%", 10)
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as busy:
        try:
            crowded = _ours(split, threads=2)[1]
        finally:
            busy.kill()
    yield Row("two threads beside a busy core, over one", split.name, crowded / on_one, "times", 1.15)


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
        spent += _seconds(partial(peer.train, sweeps, workers=2))
        topic_word = np.array([peer.get_topic_word_dist(k) for k in range(peer.k)])
        theirs.append((spent, perplexity(split, list(peer.used_vocabs), topic_word, np.array(peer.alpha))))
    ours = []
    for sweeps in (30, 60, 120, None):
        model, seconds = _ours(split, sweeps=sweeps, threads=2)
        ours.append((seconds, _score(split, model)))
    setup = f"{split.name}, {model.n_topics} topics, {model.sweeps} sweeps"
    rows = [
        Row("a default fit", setup, seconds, "s"),
        Row("over tomotopy's customary run", setup, spent / seconds, "times as fast", 10),
        Row("its perplexity over that run's", setup, ours[-1][1] / theirs[-1][1], "times", 1),
    ]
    return rows, ours, theirs


def run(files: Sequence[Path], plot: Path | None = None) -> list[Row]:
    warm_up()
    rows, figure = [], Figure(figsize=(3.4 * len(files), 3), layout="constrained")
    for path, axis in zip(files, figure.subplots(1, len(files), squeeze=False)[0], strict=True):
        split = read_split(path)
        race_rows, ours, theirs = race(split)
        rows += [*race_rows, *thread_rows(split, ours[-1][0]), *sweep_rows(split), *peer_rows(split)]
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
