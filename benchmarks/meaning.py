"""How topics agree with people's categories and between seeds, with vectors and on words alone.

    python -m benchmarks.meaning headlines.jsonl.gz stories.jsonl.gz
    python -m benchmarks.meaning --tune headlines.jsonl.gz stories.jsonl.gz
    python -m benchmarks.meaning --bertopic headlines.jsonl.gz

A corpus is gzipped JSON Lines of `text`, `timestamp` and `label`. It needs the `benchmark` extra.
"""

import argparse
import gzip
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
import orjson
from sklearn.metrics import adjusted_mutual_info_score

from nptot_core import Corpus, fit, fitting
from nptot_core.sampler import moves, neighbours, problem

# Each tuned constant, and values on either side of it.
_ALTERNATIVES = [
    (problem, "SHARPNESS", (10.0, 40.0)),
    (problem, "STRENGTH_RANGE", ((5, 5), (40, 40))),
    (problem, "WORD_GAIN", (0.08, 0.3)),
    (problem, "VECTOR_GAIN", (0.6, 2.4)),
    (moves, "GAIN_A_WORD_WITH_VECTORS", (0.0, 0.6)),
    (neighbours, "NEIGHBOURS", (3, 30)),
    (neighbours, "ROUNDS", (1, 8)),
]


def read(path: Path) -> tuple[list[str], list[Any], list[Any]]:
    with gzip.open(path) as lines:
        rows = [orjson.loads(line) for line in lines]
    return [row["text"] for row in rows], [row["timestamp"] for row in rows], [row["label"] for row in rows]


def agreement(corpus: Corpus, labels: list[Any], **settings: Any) -> str:
    """Adjusted mutual information of each document's largest topic with its label, and between two seeds."""
    models = [fit(corpus, seed=seed, holdout=0, **settings) for seed in (1, 2)]
    largest = [model.document_topic.argmax(axis=1) for model in models]
    information = np.mean([adjusted_mutual_info_score(labels, topics) for topics in largest])
    return f"{models[0].n_topics} | {information:.3f} | {adjusted_mutual_info_score(*largest):.2f}"


def variants(corpus: Corpus, labels: list[Any], tune: bool) -> Iterator[tuple[str, str]]:
    yield "default", agreement(corpus, labels)
    yield "words alone", agreement(corpus, labels, meaning=False)
    for module, name, values in _ALTERNATIVES if tune else []:
        for value in values:
            with patch.object(module, name, value):
                yield f"{name} = {value}", agreement(corpus, labels)


def race(path: Path) -> None:
    """From texts to topics, with models already downloaded and libraries imported. BERTopic's defaults."""
    from bertopic import BERTopic

    texts, times, labels = read(path)
    fitting.warm_up()
    fit(Corpus.from_texts(texts[:100], times[:100]), meaning=True)
    pipelines = {
        "nptot": lambda: fit(Corpus.from_texts(texts, times)).document_topic.argmax(axis=1),
        "BERTopic": lambda: BERTopic().fit_transform(texts)[0],
    }
    for name, pipeline in pipelines.items():
        started, processor = time.perf_counter(), time.process_time()
        topics = pipeline()
        seconds = f"{time.perf_counter() - started:.0f} s, {time.process_time() - processor:.0f} s of CPU"
        information = adjusted_mutual_info_score(labels, topics)
        print(f"{path.name}, {name}: {seconds}, {len(set(topics))} topics, information {information:.3f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpora", type=Path, nargs="+")
    parser.add_argument("--tune", action="store_true", help="also try other values of each tuned constant")
    parser.add_argument(
        "--bertopic", action="store_true", help="time a default fit beside BERTopic's instead"
    )
    given = parser.parse_args()
    if given.bertopic:
        for path in given.corpora:
            race(path)
        return
    print("| Corpus | Fit | Topics | With the labels | Between seeds |\n|---|---|---|---|---|")
    for path in given.corpora:
        texts, times, labels = read(path)
        for name, figures in variants(Corpus.from_texts(texts, times), labels, given.tune):
            print(f"| {path.name} | {name} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
