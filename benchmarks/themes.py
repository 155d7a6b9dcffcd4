"""`python -m benchmarks.themes MODEL_FILE [N]` lists the N themes of `reduce`, each with its members.

With a number of documents in place of the file, it gives the CPU time of edits on a planted model.
"""

import sys
import time
from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy import sparse

from nptot_core import Corpus, Model, fit, load
from nptot_core.planted import plant
from nptot_core.times import Times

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
    model = Model(
        replace(result, documents=documents, topic_sizes=counts.sum(axis=0, dtype=float), events=None)
    )
    texts = [" ".join(planted.vocabulary[word] for word in planted.words[:40])]
    return model.with_texts(lambda positions: texts * len(positions))


def time_edits(model: Model) -> None:
    print(f"{model}, {model.result.documents.counts.nnz / model.n_documents:.1f} topics a document")
    model.topics()
    model.topic(0)
    edits: dict[str, Callable[[], object]] = {
        "first merge": lambda: model.merge([0, 1]),
        "merge": lambda: model.merge([2, 3, 4]),
        "hide": lambda: (model.hide(5), model.topic(5)),
        "reduce": lambda: model.reduce(20),
        "unmerge": model.unmerge,
    }
    for name, edit in edits.items():
        start = time.process_time()
        edit()
        print(f"{name}: {time.process_time() - start:.3f} s")


if __name__ == "__main__":
    if sys.argv[1].isdecimal():
        time_edits(_planted_model(int(sys.argv[1])))
    else:
        list_themes(load(sys.argv[1]), int(sys.argv[2]) if len(sys.argv) > 2 else 20)
