"""`python -m benchmarks.themes MODEL_FILE [N]` lists the N themes of `reduce`, each with its members.

With a number of documents in place of the file, it times edits of a planted model through a real server.
"""

import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from nptot_client import Client
from nptot_core import Corpus, Model, fit, load
from nptot_core.memo import Deferred
from nptot_core.planted import plant
from nptot_core.times import Times
from tests.support.service import Launcher

_PLANTED_DOCUMENTS = 10_000


def list_themes(model: Model, n_themes: int) -> None:
    for theme in model.reduce(n_themes):
        members = " | ".join(member["label"] for member in model.topic(theme["topic_id"])["member_topics"])
        print(f"{theme['share']:5.1%} {theme['label']}{' (background)' * theme['background']}: {members}")


def _planted_model(n_documents: int) -> Model:
    """A small fit's documents, repeated at scattered dates."""
    planted = plant(100, _PLANTED_DOCUMENTS, 40, seed=1)
    corpus = Corpus.from_tokens(
        [
            [planted.vocabulary[word] for word in words]
            for words in np.split(planted.words, planted.offsets[1:-1])
        ],
        planted.dates,
    )
    result = fit(corpus, kind="tot", n_topics=100, sweeps=30, threads=1).result
    small, repeated = result.documents, np.arange(n_documents) % _PLANTED_DOCUMENTS
    shift = np.random.default_rng(0).integers(0, 30, n_documents) * 86400.0
    counts = sparse.csr_array(small.counts[repeated])
    documents = replace(
        small,
        ids=list(map(str, range(n_documents))),
        times=Times(small.times.start[repeated] + shift, small.times.end[repeated] + shift),
        counts=counts,
        clusters=np.arange(n_documents, dtype=np.int32),
        **{name: getattr(small, name)[repeated] for name in ("lengths", "counted", "held_out")},
    )
    summaries = Deferred.of(replace(result.summaries(), counts_without_time=counts))
    sizes = counts.sum(axis=0, dtype=float)
    print(f"{n_documents:,} documents, with {counts.nnz / n_documents:.1f} of 100 topics each")
    return Model(replace(result, documents=documents, summaries=summaries, topic_sizes=sizes, events=None))


def time_edits(path: Path) -> None:
    """As after opening the model's page, which lists its topics and shows one."""
    with tempfile.TemporaryDirectory() as folder, closing(Launcher(Path(folder))) as launcher:
        _time_edits(Client(launcher.serve().url).import_model(path))


def _time_edits(model: Any) -> None:
    model.topics()
    model.topic(0)
    edits: dict[str, Callable[[], object]] = {
        "first merge": lambda: model.merge([0, 1]),
        "merge": lambda: model.merge([2, 3, 4]),
        "hide": lambda: model.hide(5),
        "rename": lambda: model.rename(6, "Six"),
        "reduce": lambda: model.reduce(20),
        "unmerge": model.unmerge,
    }
    for name, edit in edits.items():
        start = time.perf_counter()
        edit()
        print(f"{name}: {time.perf_counter() - start:.3f} s")


if __name__ == "__main__":
    if sys.argv[1].isdecimal():
        with tempfile.NamedTemporaryFile() as file:
            _planted_model(int(sys.argv[1])).save(file.file)
            file.flush()
            time_edits(Path(file.name))
    else:
        list_themes(load(sys.argv[1]), int(sys.argv[2]) if len(sys.argv) > 2 else 20)
