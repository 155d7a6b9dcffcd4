"""Times the way from a file to a stored corpus, and from there to a fit's input.

    python benchmarks/ingest.py [FILE ...] [--scale]

Each case runs in a new process, so that its peak memory is its own and no cache is warm.
"""

import argparse
import multiprocessing
import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from measuring import Row, markdown, write_corpus

from nptot_core.corpus import Corpus, select
from nptot_core.planted import plant
from nptot_core.settings import FitSettings

SMALL = {"n_documents": 1000, "document_length": 12}
LARGE = {"n_documents": 1_000_000, "document_length": 50, "n_words": 100_000, "n_topics": 100}


def generate(path: Path, shape: dict[str, int]) -> Path:
    return write_corpus(plant(**shape), path)


def measure(path: Path, name: str) -> list[Row]:
    started = time.perf_counter()
    corpus = Corpus.from_file(path, keep_texts=False)
    with tempfile.TemporaryFile() as file:
        corpus.save(file)
    stored = time.perf_counter()
    select(corpus, FitSettings())
    selected = time.perf_counter()
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    setup = f"{name}: {corpus.n_documents:,} documents, {corpus.n_tokens:,} words"
    return [
        Row("file to stored corpus", setup, stored - started, "s"),
        Row("choosing a fit's words", setup, selected - stored, "s"),
        Row("peak memory of both", setup, peak, "MiB"),
    ]


def ingest_rows(files: list[Path], scale: bool = False) -> list[Row]:
    shapes = {"short documents": SMALL} | ({"generated at scale": LARGE} if scale else {})
    context = multiprocessing.get_context("spawn")
    with (
        tempfile.TemporaryDirectory() as folder,
        ProcessPoolExecutor(1, context, max_tasks_per_child=1) as pool,
    ):
        cases = [
            (pool.submit(generate, Path(folder, f"{name}.jsonl"), shape).result(), name)
            for name, shape in shapes.items()
        ]
        cases += [(path, path.name.partition(".")[0]) for path in files]
        return [row for path, name in cases for row in pool.submit(measure, path, name).result()]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Time reading and choosing words.")
    parser.add_argument("files", nargs="*", type=Path, help="corpora to read, in any format")
    parser.add_argument("--scale", action="store_true", help="add 50 million words in a million documents")
    arguments = parser.parse_args()
    print(markdown(ingest_rows(arguments.files, arguments.scale)))
