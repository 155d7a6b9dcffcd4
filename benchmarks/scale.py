"""A very large generated corpus through HTTP, beside one a tenth of its size.

    python -m benchmarks.scale --tokens 50_000_000

At that size it has a million documents in clusters of four, 100,000 words, 16 sources and exact times.
It reports the workers' peak memory (from /proc, so on Linux), the time per token, and then how quickly the
model answers. PostgreSQL answers from a copy of SQLite's tables, which takes less time than a second fit.
"""

import argparse
import itertools
import os
import re
import sqlite3
import tempfile
import time
from collections.abc import Sequence
from contextlib import ExitStack, closing
from datetime import datetime
from pathlib import Path
from typing import Any

import orjson
import psycopg

from app.settings import Settings
from app.store import tables
from app.store.migrate import migrate
from benchmarks.features import SETTLING_SECONDS, feature_rows, first_rows
from benchmarks.measuring import FIRST_YEAR, YEARS, Client, Row, markdown, read_rows
from benchmarks.service import DATABASES, launcher_on
from nptot_core.planted import plant, stories
from nptot_core.sampler.schedule import SWEEPS_A_MOVE
from nptot_core.vectors.catalogue import ENGLISH

_DOCUMENT_LENGTH = 50
_PLANTED_TOPICS = 100
_MOST_WORDS = 100_000
_MEMORY_TARGET_MB = 2000


def run(
    tokens: int = 50_000_000,
    sweeps: int = 20,
    topics: int = _PLANTED_TOPICS,
    databases: Sequence[str] = DATABASES,
    meaning: bool = False,
) -> list[Row]:
    """With 0 `sweeps` the fits stop when settled. With 0 `topics`, npTOT finds their number."""
    settings: dict[str, Any] = {"sweeps": sweeps or None, "cluster_by": "speech", "meaning": meaning}
    settings |= {"kind": "tot-multimodal", "n_topics": topics} if topics else {}
    n_words = min(_MOST_WORDS, max(tokens // 500, 2000))
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        rows, tenth, _, _ = _fit(folder / "tenth", tokens // 10, n_words, settings)
        whole_rows, whole, model, texts = _fit(folder / "whole", tokens, n_words, settings)
        what = "time per token, over that at a tenth of the size"
        rows += [Row(what, _label(tokens), whole / tenth, "times", 1.5), *whole_rows]
        for database in databases:
            rows += answer_rows(
                folder / "whole" / "data", database, model, texts, f"{database}, {_label(tokens)}"
            )
    return rows


def answer_rows(data: Path, database: str, model: Any, texts: list[str], setup: str) -> list[Row]:
    """`data` is the folder of the SQLite database that holds the model."""
    with tempfile.TemporaryDirectory() as name, ExitStack() as stack:
        launcher = launcher_on(stack, Path(name) / database, database)
        if url := launcher.settings.get("database_url"):
            _copy_tables(data / "nptot.sqlite", url)
        else:
            launcher.settings["data_dir"] = data
        rows = first_rows(launcher, model, setup)
        server = launcher.serve()
        client = Client(server.port)
        time.sleep(2 * SETTLING_SECONDS)  # the workers load their kernels too
        rows += read_rows(client, model, texts, setup) + feature_rows(client, model, texts, setup)
        return [*rows, Row("peak memory of the API", setup, _peak_mb(server.pid), "MB")]


def _copy_tables(source: Path, url: str) -> None:
    migrate(Settings(database_url=url))
    with closing(sqlite3.connect(source)) as rows, psycopg.connect(url) as target:
        target.execute("SET session_replication_role = replica")  # foreign keys go unchecked
        for name, table in tables.metadata.tables.items():
            columns = ", ".join(f'"{column.name}"' for column in table.columns)
            target.execute(f"DELETE FROM {name}")
            with target.cursor().copy(f"COPY {name} ({columns}) FROM STDIN") as copy:
                for row in rows.execute(f"SELECT {columns} FROM {name}"):
                    copy.write_row(row)
            if (counter := table.autoincrement_column) is not None:
                sequence = f"pg_get_serial_sequence('{name}', '{counter.name}')"
                target.execute(f"SELECT setval({sequence}, max({counter.name})) FROM {name}")
    # Or the server would be tidying up after the copy while it is timed.
    with psycopg.connect(url, autocommit=True) as target:
        target.execute("VACUUM ANALYZE")
        target.execute("CHECKPOINT")
    os.sync()


def _label(tokens: int) -> str:
    return f"{tokens / 1e6:g}M tokens"


def _fit(
    folder: Path, tokens: int, n_words: int, settings: dict[str, Any]
) -> tuple[list[Row], float, Any, list[str]]:
    """The rows, the nanoseconds that one sweep spends on a token, the model and the first texts."""
    with ExitStack() as stack:
        launcher, path = launcher_on(stack, folder, "SQLite"), folder / "corpus.jsonl"
        texts = _generate(tokens, n_words, path)
        server = launcher.serve(**({"encoder": ENGLISH.name} if settings["meaning"] else {}))
        client = Client(server.port)
        small = _load_kernels(client, texts)

        started = time.perf_counter()
        corpus = client.upload(path)
        ingest_seconds = time.perf_counter() - started
        model = client.fit(corpus, **settings)
        job = client.call(f"/v1/jobs/{model['job_id']}")
        if job["attempts"] > 1:
            raise RuntimeError(f"a worker died, so its peak memory is lost:\n{server.log[-2000:]}")
        began, ended = (datetime.fromisoformat(job[name]) for name in ("started_at", "finished_at"))
        fit_seconds = (ended - began).total_seconds()
        per_token = 1e9 * fit_seconds / (tokens * model["sweeps"])
        n_kept = client.call(f"/v1/models/{model['id']}/vocabulary?limit=1")["n_kept"]

        setup = _label(tokens)
        fitted = f"{n_kept:,} words, {model['n_topics']} topics, {model['sweeps']} sweeps"
        rows = [
            Row(
                f"upload to ready: {path.stat().st_size / 1e6:,.0f} MB, {corpus['n_documents']:,} documents",
                setup,
                ingest_seconds,
                "s",
            ),
            Row(f"fit, from loading the corpus to storing the model: {fitted}", setup, fit_seconds, "s"),
            Row("that time, per token and sweep", setup, per_token, "ns"),
            Row(
                "from a cancel to the worker's next job",
                setup,
                _cancel_seconds(client, corpus, small),
                "s",
                2,
            ),
        ]
        for pid, command in server.children().items():
            queue = "ingest" if "ingest" in command else "fit"
            rows.append(
                Row(f"peak memory of the {queue} worker", setup, _peak_mb(pid), "MB", _MEMORY_TARGET_MB)
            )
    return rows, per_token, model, texts


def _generate(tokens: int, n_words: int, path: Path) -> list[str]:
    """Write the corpus, and return its first texts."""
    planted = plant(
        _PLANTED_TOPICS,
        tokens // _DOCUMENT_LENGTH,
        _DOCUMENT_LENGTH,
        n_words=n_words,
        resolution="second",
        first_year=FIRST_YEAR,
        years=YEARS,
        n_sources=16,
        cluster_size=4,
        bursts=stories(_PLANTED_TOPICS, 60),
    )
    with path.open("wb") as file:
        file.writelines(
            orjson.dumps(record, option=orjson.OPT_APPEND_NEWLINE) for record in planted.records()
        )
    return [record["text"] for record in itertools.islice(planted.records(), 1000)]


def _load_kernels(client: Client, texts: list[str]) -> Any:
    """Fit a small corpus, which is returned."""
    documents = [{"text": text, "timestamp": str(FIRST_YEAR + n % YEARS)} for n, text in enumerate(texts)]
    corpus = client.call("/v1/corpora?wait=600", orjson.dumps({"documents": documents}))
    client.fit(corpus, sweeps=20)
    return corpus


def _cancel_seconds(client: Client, corpus: Any, small: Any) -> float:
    """Of a default fit that has begun to merge and split topics, its longest stretch of work."""

    def submit(source: Any) -> str:
        model = client.call("/v1/models", orjson.dumps({"corpus_id": source["id"], "meaning": False}))
        return f"/v1/jobs/{model['job_id']}"

    job = submit(corpus)
    while ((client.call(job)["progress"] or {}).get("sweep") or 0) < SWEEPS_A_MOVE:
        time.sleep(0.1)
    waiting = submit(small)
    cancelled = client.call(f"{job}/cancel", method="POST")["finished_at"]
    started = client.call(f"{waiting}?wait=600")["started_at"]
    return (datetime.fromisoformat(started) - datetime.fromisoformat(cancelled)).total_seconds()


def _peak_mb(pid: int) -> float:
    (kibibytes,) = re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
    return int(kibibytes) * 1024 / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--tokens", type=int, default=50_000_000, help="the size of the corpus")
    parser.add_argument("--sweeps", type=int, default=20, help="of both fits; 0 lets them settle")
    parser.add_argument("--topics", type=int, default=_PLANTED_TOPICS, help="0 lets npTOT find them")
    parser.add_argument("--databases", nargs="*", choices=DATABASES, default=DATABASES)
    parser.add_argument("--meaning", action="store_true", help="encode the texts with the English default")
    print(markdown(run(**vars(parser.parse_args()))))


if __name__ == "__main__":
    main()
