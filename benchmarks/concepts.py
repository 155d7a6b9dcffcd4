"""Times mentions, search and contrasts on a planted corpus, and scores contrasts on random splits.

python -m benchmarks.concepts --documents 1000000
python -m benchmarks.concepts --model speeches.nptot --unit president
"""

import argparse
import time
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from nptot_core import Corpus, InputError, Model, fit, load
from nptot_core.corpus import Column
from nptot_core.corpus.tokens import Tokens
from nptot_core.planted import plant
from nptot_core.result.documents import FittedDocuments
from nptot_core.times import Times

_SOURCES = 16


def _planted(n_documents: int, n_topics: int, length: int) -> tuple[Corpus, Model]:
    """A small corpus and its fit, with the planted documents and their true topics put in their place."""
    planted = plant(n_topics, n_documents, length, n_words=20_000, n_sources=_SOURCES, resolution="second")
    times, sources = Times(planted.start, planted.end), planted.sources.astype(np.int32)
    columns = {
        "source": Column(sources, [f"outlet-{source}" for source in range(_SOURCES)]),
        "side": Column(sources % 2, ["left", "right"]),
    }
    small, everyone = Corpus.from_texts(["one two"] * 2, ["2000", "2001"]), np.ones(n_documents, bool)
    corpus = replace(
        small,
        **dict.fromkeys(("fingerprints", "parents"), np.zeros(n_documents, np.uint64)),  # type: ignore[arg-type]
        ids=planted.ids,
        times=times,
        words=planted.vocabulary,
        tokens=Tokens(
            planted.words.astype(np.int32), np.zeros(len(planted.words), np.uint8), planted.offsets
        ),
        given=~everyone,
        columns=columns,
        texts=None,
        metadata=None,
    )
    result = fit(plant(2, 50, 10).corpus(), sweeps=2).result
    counts, lengths = planted.document_counts.astype(np.float32), np.diff(planted.offsets).astype(np.int32)
    documents = FittedDocuments(
        corpus.ids,
        times,
        counts,
        lengths,
        everyone,
        ~everyone,
        np.arange(n_documents, dtype=np.int32),
        columns,
    )
    themes = [result.identity.themes[0].model_copy(update={"topic_id": row}) for row in range(n_topics)]
    identity = result.identity.model_copy(update={"themes": themes})
    return corpus, Model(
        replace(result, documents=documents, identity=identity, topic_sizes=counts.sum(axis=0))
    )


def _questions(corpus: Corpus, model: Model) -> dict[str, Callable[[], object]]:
    words = corpus.words
    return {
        "mentions of a word": lambda: corpus.mentions(words[7]),
        "mentions of a prefix and a phrase": lambda: corpus.mentions(
            [f"{words[9][:-1]}*", " ".join(words[:2])]
        ),
        "mentions in one source": lambda: corpus.mentions(words[7], where="source:outlet-1"),
        "mentions by side, clustered by source": lambda: corpus.mentions(words[7], group_by="side"),
        f"mentions by {_SOURCES} sources": lambda: corpus.mentions(words[7], group_by="source"),
        "search": lambda: corpus.search(words[7], 2005, 2015, "side:left"),
        "contrast of sides, clustered by source": lambda: model.contrasts("side"),
        "contrast of a source with the rest": lambda: model.contrasts("source", "outlet-1"),
        "contrast in a window": lambda: model.contrasts("side", None, 2002, 2017),
    }


def time_questions(n_documents: int, n_topics: int, length: int) -> None:
    for question in _questions(*_planted(2000, n_topics, length)).values():
        question()  # compiles the kernels
    print("| Question | First, CPU ms | Again |\n|---|---|---|")
    for name, question in _questions(*_planted(n_documents, n_topics, length)).items():
        marks = [time.process_time()]
        for _ in range(2):
            question()
            marks.append(time.process_time())
        print(f"| {name} | {' | '.join(f'{1000 * each:.0f}' for each in np.diff(marks))} |", flush=True)


def score_splits(model: Model, unit: str, n_splits: int) -> None:
    columns, random = model.result.documents.columns, np.random.default_rng(0)
    units, tables = columns[unit], []
    for _ in range(n_splits):
        columns["split"] = Column(
            random.permutation(len(units.values)).astype(np.int32)[units.codes] % 2, ["a", "b"]
        )
        try:
            tables.append(model.contrasts("split"))
        except InputError as error:
            print(error)
    found = sum(min(table["q_value"]) < 0.05 for table in tables)
    covered = np.mean([row["lower"] <= 0 <= row["upper"] for table in tables for row in table])
    print(f"{found} of {len(tables)} splits have a q under 0.05; {covered:.1%} of 90% intervals hold 0")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--documents", type=int, default=1_000_000)
    parser.add_argument("--topics", type=int, default=50)
    parser.add_argument("--length", type=int, default=30, help="words in a document")
    parser.add_argument("--model", help="score random splits of this model's documents instead")
    parser.add_argument("--unit", help="the column whose values are split at random")
    parser.add_argument("--splits", type=int, default=200)
    given = parser.parse_args()
    if given.model:
        score_splits(load(given.model), given.unit, given.splits)
    else:
        time_questions(given.documents, given.topics, given.length)


if __name__ == "__main__":
    main()
