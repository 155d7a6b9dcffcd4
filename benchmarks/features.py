"""How long events, mentions, contrasts, edits and appends take through HTTP, on a planted corpus."""

import itertools
import statistics
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import orjson

from benchmarks.measuring import FIRST_YEAR, Client, Questions, Row

# An API process loads its kernels after it is ready, and a model's other answers after its first.
SETTLING_SECONDS = 2.5
_REPEATS, _NEW_PROCESSES = 5, 3


def first_rows(launcher: Any, model: Any, setup: str) -> list[Row]:
    """Each kind of question when first asked, of a new process or one that holds the model. Medians."""
    tries = [_first_rows(launcher, model, setup) for _ in range(_NEW_PROCESSES)]
    return [
        replace(alike[0], value=statistics.median(row.value for row in alike))
        for alike in zip(*tries, strict=True)
    ]


def _first_rows(launcher: Any, model: Any, setup: str) -> list[Row]:
    base = f"/v1/models/{model['id']}"
    with _new_process(launcher) as client:
        events = client.seconds(f"{base}/events")
    with _new_process(launcher) as client:
        curves = client.seconds(f"{base}/curves?interval=month")
        time.sleep(SETTLING_SECONDS)
        groups = client.seconds(f"{base}/curves?group_by=source&topic_id=0")
        clusters = client.seconds(f"{base}/curves?cluster_by=source")
        mentions = client.seconds(f"/v1/corpora/{model['corpus_id']}/mentions?q=unheard")
    return [
        Row("first curves, of a process that has to load the model", setup, 1000 * curves, "ms", 300),
        Row("first events, of a process that has to load the model", setup, 1000 * events, "ms", 300),
        Row("first curves of a topic in every source", setup, 1000 * groups, "ms", 300),
        Row("first curves clustered by source", setup, 1000 * clusters, "ms", 300),
        Row("first mentions, of a process that has to load the corpus", setup, 1000 * mentions, "ms"),
    ]


@contextmanager
def _new_process(launcher: Any) -> Iterator[Client]:
    server = launcher.api()
    try:
        time.sleep(SETTLING_SECONDS)
        yield Client(server.port)
    finally:
        server.kill()


def feature_rows(client: Client, model: Any, texts: list[str], setup: str) -> list[Row]:
    """Medians, of addresses that are never asked twice. It appends to the model's corpus."""
    questions, corpus = Questions(client, model), f"/v1/corpora/{model['corpus_id']}"
    words, numbers = itertools.cycle(" ".join(texts).split()), itertools.count()
    events = client.call(f"{questions.base}/events?top=1")["items"]
    window = f"from={FIRST_YEAR + 3}&to={FIRST_YEAR + 12}"

    def timed(what: str, target: float | None, seconds: Callable[[], float]) -> Row:
        return Row(what, setup, 1000 * statistics.median(seconds() for _ in range(_REPEATS)), "ms", target)

    def of_model(what: str, target: float | None, route: str) -> Row:
        return timed(what, target, lambda: client.seconds(questions.fresh(route)))

    def of_word(what: str, path: str) -> Row:
        return timed(what, 500, lambda: client.seconds(f"{path}q={next(words)}"))

    def edit(what: str, body: Any) -> Row:
        def seconds() -> float:
            taken = client.seconds(f"{questions.base}/merges", orjson.dumps(body))
            client.call(f"{questions.base}/merges", method="DELETE")
            return taken

        return timed(what, 1000, seconds)

    def append() -> float:
        rows = [
            {"id": f"new-{next(numbers)}-{time.time()}", "timestamp": "2019", "text": text}
            for text in texts[:10]
        ]
        return client.seconds(f"{corpus}/documents?wait=600", orjson.dumps({"documents": rows}))

    rows = [
        of_model("events of a source in a window", 100, f"events?where=source:outlet-1&{window}"),
        of_model("changes", 100, "changes"),
    ]
    for event in events:
        rows.append(of_model("an event's documents", 100, f"documents?event_id={event['event_id']}"))
        rows.append(of_model("an event with its curve", None, f"events/{event['event_id']}"))
    return [
        *rows,
        of_model("contrasts", 500, "contrasts?by=source&group=outlet-1"),
        of_word("search", f"{corpus}/documents?{window}&"),
        of_word("a topic's documents that hold a word", f"{questions.base}/documents?topic_id=0&"),
        of_word("mentions", f"{corpus}/mentions?"),
        of_word("mentions in every source", f"{corpus}/mentions?group_by=source&"),
        edit("merge two topics", {"topic_ids": [0, 1]}),
        edit("reduce to five topics", {"n_topics": 5}),
        timed("append 10 documents", 200, append),
        Row(
            "first mentions after those appends",
            setup,
            1000 * client.seconds(f"{corpus}/mentions?q=new"),
            "ms",
        ),
    ]
