"""What a run of updates does to a model: the figures of docs/updates.md, on any dated corpus.

python -m benchmarks.updates health_tweets.jsonl.gz --start 2014-07-07 --watch measles
"""

import argparse
import io
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.measuring import Row, markdown
from nptot_core import Corpus, Model, fit
from nptot_core.fitting import update, warm_up

_DAY = 86_400
_LEAST_SHARE = 0.01
_STRONGEST = 30
_REPEATED = 0.5  # the part of all their documents that an alert shares with an earlier event

Cells = dict[tuple[int, str], tuple[float, float, float]]


def saved(model: Model) -> Model:
    """A model puts off its events until it is saved."""
    model.save(io.BytesIO())
    return model


def _timed(make: Callable[..., Model], *arguments: Any, **options: Any) -> tuple[Model, float]:
    """With the processor time of making the model and saving it."""
    started = time.process_time()
    return saved(make(*arguments, **options)), time.process_time() - started


def _monthly(model: Model) -> Cells:
    """Each topic's share and interval in each month but the last, which is not over yet."""
    rows = list(model.curves(interval="month", topic_ids=model.topic_ids))
    last = max(row["time"] for row in rows)
    return {
        (row["topic_id"], row["time"]): (row["share"], row["lower"], row["upper"])
        for row in rows
        if row["time"] < last
    }


def _inside(first: Cells, now: Cells) -> float:
    large = {cell: bounds for cell, (share, *bounds) in first.items() if share > _LEAST_SHARE}
    return 100 * float(np.mean([low <= now[cell][0] <= high for cell, (low, high) in large.items()]))


def _labels_kept(earlier: Model, later: Model) -> float:
    labels = dict(zip(later.topic_ids, later.labels, strict=True))
    return 100 * float(
        np.mean([labels.get(i) == each for i, each in zip(earlier.topic_ids, earlier.labels, strict=True)])
    )


def _events_kept(earlier: Model, later: Model) -> float:
    ids = set(later.events()["event_id"])
    return 100 * float(np.mean([each in ids for each in earlier.events(top=_STRONGEST)["event_id"]]))


def _documents_of_events(model: Model) -> dict[int, frozenset[str]]:
    return {
        event_id: frozenset(model.documents(event_id=event_id, limit=None)["id"])
        for event_id in model.events()["event_id"]
    }


def _repeats(documents: frozenset[str], told: set[frozenset[str]]) -> bool:
    return any(len(documents & each) >= _REPEATED * len(documents | each) for each in told)


def dated_records(path: Path) -> Iterator[tuple[float, dict[str, Any]]]:
    """Each dated document of any file as a record to append, with its moment."""
    whole = Corpus.from_file(path)
    assert whole.texts is not None and whole.metadata is not None
    for name, text, metadata, moment in zip(
        whole.ids, whole.texts, whole.metadata, whole.times.start, strict=True
    ):
        if not np.isnan(moment):
            timestamp = str(np.datetime64(int(moment), "s"))
            yield moment, metadata | {"id": name, "text": text, "timestamp": timestamp}


def run(path: Path, start: str, days: float, n_updates: int, watch: str | None, **settings: Any) -> list[Row]:
    edges = np.datetime64(start, "s").astype(float) + days * _DAY * np.arange(n_updates + 1)
    batches: list[list[dict[str, Any]]] = [[] for _ in range(n_updates + 2)]
    for moment, record in dated_records(path):
        batches[np.searchsorted(edges, moment, "right")].append(record)

    warm_up()
    corpus = Corpus.from_records(batches[0])
    model = first = fit(corpus, **settings)
    at_first = _monthly(first)
    since: Cells = {}
    seconds, labels, events, repeated = [], [], [], []
    told = set(_documents_of_events(first).values())
    for edge, batch in zip(edges, batches[1:-1], strict=False):
        if not batch:
            continue
        corpus, before = corpus.append(batch), model
        model, spent = _timed(update, before, corpus)
        seconds.append(spent)
        labels.append(_labels_kept(before, model))
        events.append(_events_kept(before, model))
        since = {cell: value for cell, value in _monthly(model).items() if cell not in at_first} | since
        documents, changes = _documents_of_events(model), model.changes()
        alerts = [row["event_id"] for row in changes if row["kind"] == "new_event"]
        repeated += [_repeats(documents[event_id], told) for event_id in alerts]
        told.update(documents.values())
        parents = {theme.topic_id: theme.parent_id for theme in model.result.identity.themes}
        for row in changes:
            if row["kind"] == "new_topic" or (watch and watch.casefold() in row["text"].casefold()):
                parent = parents[row["topic_id"]] if row["kind"] == "new_topic" else None
                origin = "" if parent is None else f" (from {model.labels[model.row_of(parent)]})"
                print(f"{np.datetime64(int(edge), 's')} {row['kind']}: {row['text']}{origin}", flush=True)

    fresh, fit_seconds = _timed(fit, corpus, **settings)
    now, setup = _monthly(model), f"{path.name}, {len(seconds)} updates"
    ratio = model.evaluation()["perplexity"] / fresh.evaluation()["perplexity"]
    figures = {
        "The first model's monthly shares above 1% that lie in their first interval": (
            _inside(at_first, now),
            "%",
        ),
        "The same of the months and topics that came later": (_inside(since, now), "%"),
        "The first model's labels that are unchanged": (_labels_kept(first, model), "%"),
        "Labels that an update keeps, on average": (np.mean(labels), "%"),
        f"The first model's {_STRONGEST} strongest events that keep their ids": (
            _events_kept(first, model),
            "%",
        ),
        "The same from one update to the next, on average": (np.mean(events), "%"),
        f"Of {len(repeated)} new events, those that repeat an earlier one": (100 * np.mean(repeated), "%"),
        "Perplexity above a fresh fit's": (100 * (ratio - 1), "%"),
        f"Topics, from {first.n_topics} at first; a fresh fit has {fresh.n_topics}": (
            model.n_topics,
            "topics",
        ),
        "Documents that an update adds, on average": (
            100 * (1 - first.n_documents / len(corpus)) / len(seconds),
            "%",
        ),
        f"An update's processor time, median, of a fit's {fit_seconds:.1f} s": (
            100 * np.median(seconds) / fit_seconds,
            "%",
        ),
    }
    return [Row(what, setup, float(value), unit) for what, (value, unit) in figures.items()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--start", required=True, help="the first model has the documents before this date")
    parser.add_argument("--days", type=float, default=7, help="of documents in each update")
    parser.add_argument("--updates", type=int, default=40)
    parser.add_argument("--watch", help="print the changes that name this word, beside the new topics")
    parser.add_argument("--meaning", action="store_true", help="use the default sentence encoder")
    parser.add_argument("--seed", type=int, default=1)
    given = parser.parse_args()
    settings = {"meaning": given.meaning, "seed": given.seed, "threads": 1}
    print(markdown(run(given.corpus, given.start, given.days, given.updates, given.watch, **settings)))


if __name__ == "__main__":
    main()
