"""How long the service takes over everything that users call, on SQLite and on PostgreSQL with Redis.

    python -m benchmarks.service --sotu sotu.jsonl.gz --nips nips.jsonl.gz

It starts its own servers on loopback, with the tests' helpers. Run it on an idle machine.
"""

import argparse
import itertools
import os
import socket
import statistics
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
import orjson

from benchmarks.features import feature_rows
from benchmarks.measuring import (
    FIRST_YEAR,
    YEARS,
    Client,
    Questions,
    Row,
    cold_rows,
    markdown,
    read_rows,
    timed,
    write_corpus,
)
from nptot_core.planted import plant, stories
from tests.support.servers import Postgres, Redis
from tests.support.service import Launcher

DATABASES = ("SQLite", "PostgreSQL")
_WAITING_CLIENTS = 200
_BUSY_SECONDS = 5.0


@dataclass(frozen=True)
class Sample:
    label: str
    path: Path
    texts: list[str]


def run(
    sotu: Path | None = None,
    nips: Path | None = None,
    databases: Sequence[str] = DATABASES,
    documents: int = 40_000,
    compiling: bool = True,
) -> list[Row]:
    """`documents` is the size of the large input. `compiling` also times a start with no compiled kernels."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        small = _sample(folder, n_topics=8, n_documents=1000, document_length=15, n_words=1500)
        large = _sample(
            folder,
            n_topics=100,
            n_documents=documents,
            document_length=50,
            n_words=20_000,
            bursts=stories(100, 20),
        )
        rows = [_first_start(folder / "first", small)] if compiling else []
        for database in databases:
            with ExitStack() as stack:
                launcher = launcher_on(stack, folder / database, database)
                rows += _measure(launcher, database, small, large, sotu, nips)
    return rows


def _sample(folder: Path, **shape: Any) -> Sample:
    planted = plant(first_year=FIRST_YEAR, years=YEARS, resolution="second", n_sources=8, **shape)
    path = write_corpus(planted, folder / f"{shape['n_topics']}.jsonl")
    texts = [record["text"] for record in itertools.islice(planted.records(), 1000)]
    return Sample(f"{shape['n_documents']:,} documents", path, texts)


def launcher_on(stack: ExitStack, folder: Path, database: str) -> Any:
    folder.mkdir()
    settings = {}
    if database == "PostgreSQL":
        redis = Redis(folder)
        stack.callback(redis.stop)
        postgres = stack.enter_context(closing(Postgres()))
        settings = {"database_url": postgres.create_database(), "broker_url": redis.url}
    return stack.enter_context(closing(Launcher(folder, **settings)))


def _first_start(folder: Path, small: Sample) -> Row:
    with ExitStack() as stack:
        launcher = launcher_on(stack, folder, "SQLite")
        stack.enter_context(mock.patch.dict(os.environ, NUMBA_CACHE_DIR=str(folder / "kernels")))
        started = time.perf_counter()
        client = Client(launcher.serve().port)
        client.fit(client.upload(small.path))
        what = "first start to first model, compiling kernels"
        return Row(what, f"SQLite, {small.label}", time.perf_counter() - started, "s", 30)


def _measure(
    launcher: Any, database: str, small: Sample, large: Sample, sotu: Path | None, nips: Path | None
) -> Iterator[Row]:
    server, seconds = timed(launcher.serve)
    yield Row("`nptot serve` to ready, on an empty database", database, seconds, "s", 3)
    client = Client(server.port)

    def upload_and_fit(path: Path) -> tuple[Any, float]:
        return timed(lambda: client.fit(client.upload(path)))

    upload_and_fit(small.path)  # the workers load their kernels
    time.sleep(2)
    fits = [upload_and_fit(small.path) for _ in range(3)]
    seconds = statistics.median(seconds for _, seconds in fits)
    yield Row("upload to finished model", f"{database}, {small.label}", seconds, "s", 2)
    if sotu:
        yield Row("upload to finished model", f"{database}, sotu", upload_and_fit(sotu)[1], "s", 30)
    if nips:
        yield Row("upload to ready", f"{database}, nips", timed(lambda: client.upload(nips))[1], "s", 6)

    corpus = client.upload(large.path)
    small_setup, large_setup = f"{database}, {small.label}", f"{database}, {large.label}"
    models = {
        small_setup: fits[0][0],
        large_setup: client.fit(corpus, kind="tot-multimodal", n_topics=100, sweeps=60),
    }
    yield from read_rows(client, models[small_setup], small.texts, small_setup)
    yield from read_rows(client, models[large_setup], large.texts, large_setup)
    yield from _while_fitting(client, corpus, models[large_setup], large_setup)
    yield from cold_rows(launcher.api().port, models)
    yield from feature_rows(client, models[small_setup], small.texts, small_setup)
    yield from feature_rows(client, models[large_setup], large.texts, large_setup)


def _while_fitting(client: Client, corpus: Any, model: Any, setup: str) -> Iterator[Row]:
    endless = client.call("/v1/models", orjson.dumps({"corpus_id": corpus["id"], "sweeps": 100_000}))
    job = f"/v1/jobs/{endless['job_id']}"
    while not (state := client.call(f"{job}?wait=0.2"))["progress"]["sweep"]:
        if state["error"]:
            raise RuntimeError(state["error"])
    questions = Questions(client, model)

    def slowest() -> float:
        until = time.perf_counter() + _BUSY_SECONDS
        paths = itertools.takewhile(lambda _: time.perf_counter() < until, questions.mixed())
        return 1000 * float(np.percentile([client.seconds(path) for path in paths], 99))

    yield Row("mixed reads during a fit, 99th percentile", setup, slowest(), "ms", 250)
    with ExitStack() as stack:
        for _ in range(_WAITING_CLIENTS):
            stream = stack.enter_context(socket.create_connection(("127.0.0.1", client.port)))
            stream.sendall(f"GET {job}/stream HTTP/1.1\r\nHost: localhost\r\n\r\n".encode())
        time.sleep(1)
        yield Row(
            f"the same, with {_WAITING_CLIENTS} clients streaming its progress", setup, slowest(), "ms", 250
        )
    client.call(f"/v1/models/{endless['id']}", method="DELETE")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--sotu", type=Path, help="the State of the Union corpus, for upload to model")
    parser.add_argument("--nips", type=Path, help="the NIPS corpus, for upload to ready")
    parser.add_argument("--databases", nargs="+", choices=DATABASES, default=DATABASES)
    parser.add_argument("--documents", type=int, default=40_000, help="the size of the large input")
    parser.add_argument("--compiling", action=argparse.BooleanOptionalAction, default=True)
    print(markdown(run(**vars(parser.parse_args()))))


if __name__ == "__main__":
    main()
