"""`python -m app.commands.compiling`: fill Numba's cache, so that a new container compiles nothing."""

import numpy as np

from app.api.server import import_library
from nptot_core import Corpus, fitting
from nptot_core.planted import plant


def compile_kernels() -> None:
    """Those that a worker and the API compile as they start, and those that they leave until first used."""
    fitting.warm_up()
    import_library()
    records = list(plant(n_topics=3, n_documents=300, document_length=20).records())
    vectors = np.random.default_rng(0).normal(size=(len(records), 8)).tolist()
    corpus = Corpus.from_records(
        row | {"vector": vector} for row, vector in zip(records, vectors, strict=True)
    )
    model = fitting.fit(corpus, meaning=True, sweeps=6)
    model.infer([{"text": records[0]["text"], "vector": vectors[0]}])


if __name__ == "__main__":
    compile_kernels()
