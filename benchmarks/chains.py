"""How often a fresh seed's estimates lie inside a model's 90% intervals, with one chain and with several.

    python -m benchmarks.chains sotu.jsonl.gz:decade headlines.jsonl.gz:month
    python -m benchmarks.chains --documents 1000000

A fresh topic matches if it has six of the ten top words. With vectors every seed's first chain has the same
start, so the fresh fits are both first chains, as users get them, and chains with starts of their own.
With `--documents` it gives the CPU time of answers on a planted model instead.
"""

import argparse
import time
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from benchmarks.themes import _planted_model
from nptot_core import Corpus, Model, fit, fitting
from nptot_core.arrays import Booleans, Floats, Integers
from nptot_core.corpus import Column
from nptot_core.table import Table

STABLE, THEMES = 0.7, 20
_SHARED_WORDS = 6


def _by_topic(model: Model, table: Table, column: str) -> Floats:
    """(n, K) in the model's order."""
    values, ids = np.array(table[column], float), np.array(table["topic_id"])
    return np.column_stack([values[ids == topic_id] for topic_id in model.topic_ids])


def _matches(model: Model, fresh: Model) -> tuple[Integers, Booleans]:
    own, others = ([set(np.argsort(-row)[:10]) for row in each.topic_word] for each in (model, fresh))
    shared = np.array([[len(words & other) for other in others] for words in own])
    return shared.argmax(axis=1), shared.max(axis=1) >= _SHARED_WORDS


def _coverage(model: Model, stable: Booleans, fresh: list[Model], interval: str | None) -> float:
    """Of curves in the periods that have documents; with no `interval`, of trends."""

    def ask(each: Model) -> Table:
        return each.curves(interval=interval) if interval else each.trends()

    table, inside = ask(model), []
    lower, upper = (_by_topic(model, table, column) for column in ("lower", "upper"))
    shown = _by_topic(model, table, "n_documents")[:, 0] > 0 if interval else [True]
    for other in fresh:
        rows, matched = _matches(model, other)
        values = _by_topic(other, ask(other), "share" if interval else "change")[:, rows]
        inside.append(((lower <= values) & (values <= upper))[shown][:, matched & stable].ravel())
    return float(np.concatenate(inside).mean())


def _stable(model: Model) -> Booleans:
    stable: Booleans = _by_topic(model, model.topics(), "stability")[0] >= STABLE
    return stable


def _figures(corpus: Corpus, interval: str, chains: int, meaning: bool) -> Iterator[str]:
    model = fit(corpus, chains=chains, meaning=meaning)
    seeds = [fit(corpus, seed=seed, chains=2, meaning=meaning) for seed in (1, 2)]
    started = [Model(each.result.with_topics_of(each.result.chains[0])) for each in seeds]
    alone, stable = Model(model.result.with_topics_of(model.result.as_chain())), _stable(model)
    found = np.array([_matches(model, other)[1] for other in seeds + started])
    yield f"{stable.sum()} of {len(stable)}"
    yield ", ".join(f"{found[:, part].mean():.2f}" if part.any() else "-" for part in (stable, ~stable))
    for each, fresh, unit in [
        (alone, seeds, interval),
        (model, seeds, interval),
        (model, started, interval),
        (model, started, None),
    ]:
        yield f"{_coverage(each, stable, fresh, unit):.2f}"
    for each in (model, *seeds, *started):
        each.reduce(min(THEMES, each.n_topics))
    yield f"{_coverage(model, _stable(model), seeds + started, interval):.2f}"


def time_answers(n_documents: int, chains: int) -> None:
    """The further chains are copies of the first, which cost as much as any."""
    result, sources = _planted_model(n_documents).result, np.arange(n_documents, dtype=np.int32) % 7
    columns = {"source": Column(sources, list("abcdefg"))}
    result = replace(result, documents=replace(result.documents, columns=columns))
    questions: dict[str, Callable[[Model], object]] = {
        "topics": Model.topics,
        "curves": Model.curves,
        "trends": Model.trends,
        "curves of 7 groups": lambda model: model.curves(group_by="source", top=10),
        "contrasts": lambda model: model.contrasts("source", "a"),
        "merge": lambda model: model.merge(model.topic_ids[:2]),
        "reduce": lambda model: model.reduce(model.n_topics // 2),
    }
    print(f"| Chains | {' | '.join(questions)} |\n{'|---' * (1 + len(questions))}|")
    for count in (1, 1, chains):  # the first loads the kernels
        model, cells = fitting.join(Model(result), [result.as_chain()] * (count - 1)), []
        for question in questions.values():
            marks = [time.process_time()]
            for _ in range(2):
                question(model)
                marks.append(time.process_time())
            cells.append(", then ".join(f"{1000 * each:.0f}" for each in np.diff(marks)))
        print(f"| {count} | {' | '.join(cells)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpora", nargs="*", metavar="FILE:INTERVAL")
    parser.add_argument("--chains", type=int, default=4)
    parser.add_argument("--documents", type=int)
    given = parser.parse_args()
    if given.documents:
        time_answers(given.documents, given.chains)
        return
    headings = ["Corpus", "Fit", "Stable", "Found again: stable, others", "One chain", "Fresh seed"]
    headings += ["Fresh start", "Trends", f"{THEMES} themes"]
    print(f"| {' | '.join(headings)} |\n{'|---' * len(headings)}|")
    for path, _, interval in (each.rpartition(":") for each in given.corpora):
        corpus = Corpus.from_file(path)
        for name, meaning in (("words", False), ("meaning", True)):
            figures = " | ".join(_figures(corpus, interval, given.chains, meaning))
            print(f"| {path.rpartition('/')[2]} | {name} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
