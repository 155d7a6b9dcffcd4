"""What the benchmarks share: a light client, generated corpora, and the timing of reads."""

import gzip
import http.client
import itertools
import statistics
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import orjson

from nptot_core.planted import Planted

FIRST_YEAR, YEARS = 2000, 20
_IMPORT_SECONDS = 3.0
_LOAD_CLIENTS = 4


@dataclass(frozen=True)
class Row:
    """One figure. A rate or a speed-up must reach its target, and anything else must stay under it."""

    what: str
    setup: str
    value: float
    unit: str
    target: float | None = None

    @property
    def met(self) -> bool | None:
        if self.target is None:
            return None
        more_is_better = self.unit.endswith(("/s", "as fast"))
        return self.value >= self.target if more_is_better else self.value < self.target


def timed(work: Callable[[], Any]) -> tuple[Any, float]:
    """What `work` returns, and its seconds."""
    started = time.perf_counter()
    return work(), time.perf_counter() - started


def markdown(rows: Iterable[Row]) -> str:
    lines = ["| What | Setup | Measured | Target | Met |", "|---|---|---|---|---|"]
    for row in rows:
        value = f"{row.value:,.0f}" if row.value >= 100 else f"{row.value:.3g}"
        target = "" if row.target is None else f"{row.target:,g} {row.unit}"
        met = {None: "", True: "yes", False: "**no**"}[row.met]
        lines.append(f"| {row.what} | {row.setup} | {value} {row.unit} | {target} | {met} |")
    return "\n".join(lines)


class Client:
    """One kept-alive connection. It does less than httpx, and so leaves more of the machine to the server."""

    def __init__(self, port: int) -> None:
        self.port = port
        self._connection = http.client.HTTPConnection("127.0.0.1", port, blocksize=2**20)

    def seconds(self, path: str, body: Any = None, method: str | None = None) -> float:
        """From sending the request to having the last byte of its answer, compressed if it is large."""
        started = time.perf_counter()
        self._exchange(path, body, method)
        return time.perf_counter() - started

    def call(self, path: str, body: Any = None, method: str | None = None) -> Any:
        self._connection.close()  # it may have been idle for longer than the server keeps one
        content = self._exchange(path, body, method)
        return orjson.loads(gzip.decompress(content) if content[:2] == b"\x1f\x8b" else content or b"null")

    def upload(self, path: Path) -> Any:
        with path.open("rb") as file:
            return self.call("/v1/corpora?wait=86400", file)

    def fit(self, corpus: Any, **settings: Any) -> Any:
        return self.call("/v1/models?wait=86400", orjson.dumps({"corpus_id": corpus["id"], **settings}))

    def _exchange(self, path: str, body: Any, method: str | None) -> bytes:
        method = method or ("GET" if body is None else "POST")
        self._connection.request(method, path, body, {"Accept-Encoding": "gzip"})
        response = self._connection.getresponse()
        content = response.read()
        if response.status >= 300:
            raise RuntimeError(f"{method} {path}: {response.status} {content[:500]!r}")
        return content


def write_corpus(planted: Planted, path: Path) -> Path:
    with path.open("wb") as file:
        for record in planted.records():
            del record["speech"]
            file.write(orjson.dumps(record, option=orjson.OPT_APPEND_NEWLINE))
    return path


class Questions:
    """Addresses that are never asked twice, so that the service's cache of answers cannot flatter it."""

    _numbers = itertools.count()

    def __init__(self, client: Client, model: Any) -> None:
        self.base = f"/v1/models/{model['id']}"
        self._topic_ids = [topic["topic_id"] for topic in client.call(f"{self.base}/topics")["items"]]

    def popularity(self) -> str:
        day = np.datetime64(f"{FIRST_YEAR}-01-01") + next(self._numbers) * 37 % (YEARS * 365)
        return self.fresh(f"popularity?at={day}")

    def curves(self) -> str:
        return self.fresh("curves?interval=month")

    def documents(self) -> str:
        number = next(self._numbers)
        topic_id, year = self._topic_ids[number % len(self._topic_ids)], FIRST_YEAR + number % YEARS
        return self.fresh(f"documents?topic_id={topic_id}&from={year}&to={year}&limit=20")

    def fresh(self, route: str) -> str:
        return f"{self.base}/{route}{'&' if '?' in route else '?'}_={next(self._numbers)}"

    def mixed(self) -> Iterator[str]:
        while True:
            yield from (self.popularity(), self.curves(), self.documents())
            yield from (self.fresh(route) for route in ("topics", "events", "trends"))


def read_rows(client: Client, model: Any, texts: list[str], setup: str) -> list[Row]:
    """Medians for a model that is loaded and has answered each kind of question before."""
    questions = Questions(client, model)

    def median(what: str, target: float, repeats: int, path: Callable[[], str], body: Any = None) -> Row:
        times = [client.seconds(path(), body) for _ in range(repeats + 1)][1:]
        return Row(what, setup, 1000 * statistics.median(times), "ms", target)

    def infer(what: str, target: float, repeats: int, count: int) -> Row:
        body = orjson.dumps({"documents": [{"text": text} for text in texts[:count]]})
        return median(what, target, repeats, lambda: f"{questions.base}/infer", body)

    curves, same = f"curves, {model['n_topics']} topics by {12 * YEARS} months", questions.curves()
    return [
        infer("infer, one document", 20, 50, 1),
        infer("infer, 1,000 documents", 1000, 3, 1000),
        median("popularity", 5, 300, questions.popularity),
        Row(f"popularity, {_LOAD_CLIENTS} clients", setup, _rate(client.port, questions), "requests/s", 500),
        median(f"{curves}, warm", 50, 15, questions.curves),
        median(f"{curves}, asked before", 50, 15, lambda: same),
        median("topics", 100, 9, lambda: questions.fresh("topics")),
        median("events", 100, 9, lambda: questions.fresh("events")),
        median("trends", 100, 9, lambda: questions.fresh("trends")),
        median("documents behind a point", 100, 21, questions.documents),
    ]


def cold_rows(port: int, models: dict[str, Any]) -> list[Row]:
    """Each model's first question, to an API process that has just started and has to load it."""
    time.sleep(_IMPORT_SECONDS)
    rows = []
    for setup, model in models.items():
        seconds = Client(port).seconds(f"/v1/models/{model['id']}/curves?interval=month")
        what = f"curves, {model['n_topics']} topics by {12 * YEARS} months, cold"
        rows.append(Row(what, setup, 1000 * seconds, "ms", 300))
        time.sleep(_IMPORT_SECONDS)  # the process goes on to prepare the model's other answers
    return rows


def _rate(port: int, questions: Questions, seconds: float = 2.0) -> float:
    started = time.perf_counter()

    def ask(_: int) -> int:
        client, count = Client(port), 0
        while time.perf_counter() - started < seconds:
            client.seconds(questions.popularity())
            count += 1
        return count

    with ThreadPoolExecutor(_LOAD_CLIENTS) as pool:
        total = sum(pool.map(ask, range(_LOAD_CLIENTS)))
    return total / (time.perf_counter() - started)
