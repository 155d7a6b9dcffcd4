"""What finding and serving events costs, in CPU time, and how often shuffled dates give any.

python -m benchmarks.events health_tweets.jsonl.gz headlines_de.jsonl.gz --documents 1000000
"""

import argparse
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np

from nptot_core import Corpus, Model, fit
from nptot_core.corpus import Column, TrainingSet, select
from nptot_core.corpus.bags import Bags
from nptot_core.detection import events_of, with_events
from nptot_core.fitting import warm_up
from nptot_core.result.documents import FittedDocuments
from nptot_core.result.result import Result


def _seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def _shuffled(result: Result, training: TrainingSet, seed: int) -> int:
    """How many events there are once the documents have swapped dates."""
    times = training.times[np.random.default_rng(seed).permutation(len(training.times))]
    return len(
        events_of(with_events(replace(result, documents=replace(result.documents, times=times)), training))
    )


def _enlarged(result: Result, training: TrainingSet, n_documents: int) -> Model:
    """The documents drawn again and again, each with one word replaced so that few are copies."""
    random, fitted = np.random.default_rng(0), result.documents
    drawn = np.sort(random.choice(np.flatnonzero(fitted.lengths > 0), n_documents))
    bags = Bags(training.words, training.offsets, training.times).take(drawn)
    bags.words[bags.offsets[:-1]] = random.choice(training.words, n_documents)
    documents = FittedDocuments(
        ids=list(map(str, range(n_documents))),
        clusters=np.arange(n_documents, dtype=np.int32),
        columns={name: Column(column.codes[drawn], column.values) for name, column in fitted.columns.items()},
        **{
            name: getattr(fitted, name)[drawn]
            for name in ("times", "counts", "lengths", "counted", "held_out")
        },
    )
    return Model(
        with_events(
            replace(result, documents=documents), replace(training, words=bags.words, offsets=bags.offsets)
        )
    )


def _measure(path: Path, n_shuffles: int, sizes: list[int]) -> None:
    corpus, start = Corpus.from_file(path), time.process_time()
    model = fit(corpus, meaning=False, threads=1, seed=1)
    fitting, search = time.process_time() - start, _seconds(lambda: events_of(model.result))
    print(f"{path.name}: {len(model.events())} events in {search:.2f} s")
    print(f"  {search / fitting:.0%} of the fit's {fitting:.1f} s")
    training = select(corpus, model.settings)
    found = [_shuffled(model.result, training, seed) for seed in range(n_shuffles)]
    print(f"  {np.count_nonzero(found)} of {n_shuffles} shuffles have an event; {sum(found)} in all")
    for size in sizes:
        _measure_answers(_enlarged(model.result, training, size))


def _measure_answers(model: Model) -> None:
    search = _seconds(lambda: events_of(model.result))
    print(f"  {model.n_documents:,} documents: {len(events_of(model.result)):,} events in {search:.2f} s")
    print(f"    the first question: {_seconds(lambda: model.events(top=1)) * 1000:.0f} ms")
    event = model.events(top=1)[0]
    questions: dict[str, Callable[[], object]] = {
        "all events": lambda: model.events().rows(),
        "the top ten of a window": lambda: model.events(event["time"], event["timeEnd"], top=10).rows(),
        "changes": lambda: model.changes(model).rows(),
        "the strongest event's documents": lambda: model.documents(event_id=event["event_id"]).rows(),
        "its curve": lambda: model.event(event["event_id"]),
    }
    for name, ask in questions.items():
        print(f"    {name}: {min(_seconds(ask) for _ in range(3)) * 1000:.0f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpora", type=Path, nargs="+")
    parser.add_argument("--shuffles", type=int, default=20)
    parser.add_argument(
        "--documents", type=int, nargs="*", default=[], help="sizes to enlarge each corpus to"
    )
    given = parser.parse_args()
    warm_up()
    for path in given.corpora:
        _measure(path, given.shuffles, given.documents)


if __name__ == "__main__":
    main()
