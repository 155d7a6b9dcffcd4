"""What appends of 10 rows cost, on SQLite and on PostgreSQL: time, write-ahead log, and reading back.

    python -m benchmarks.appends health_tweets.jsonl.gz --documents 1000000 --appends 500

The corpus's rows are repeated under new ids until there are enough. Jobs run in this process.
"""

import argparse
import gzip
import itertools
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

import orjson
from sqlalchemy import event

from app.settings import Settings
from app.store import corpora, fits, jobs, leases, sweeping
from app.store.database import Database
from app.store.migrate import migrate
from benchmarks.measuring import Row, markdown
from nptot_core.settings import FitSettings
from tests.support.jobs import json_lines, queue_upload, run_queued, store_blob
from tests.support.servers import Postgres
from worker.corpora import read_pinned_corpus

_ROWS_AN_APPEND = 10


def run(
    path: Path, n_documents: int, n_appends: int, clock: Callable[[], float] = time.perf_counter
) -> list[Row]:
    rows = []
    for database in ("SQLite", "PostgreSQL"):
        with ExitStack() as stack:
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            server = stack.enter_context(closing(Postgres())) if database == "PostgreSQL" else None
            settings = Settings(data_dir=folder, database_url=server and server.create_database())
            migrate(settings)
            db = stack.enter_context(closing(Database(settings)))
            rows += _measure(db, _feed(path), n_documents, n_appends, clock, database)
    return rows


def _feed(path: Path) -> Iterator[dict[str, Any]]:
    records = [orjson.loads(line) for line in gzip.decompress(path.read_bytes()).splitlines()]
    return (record | {"id": f"post-{number}"} for number, record in enumerate(itertools.cycle(records)))


def _measure(
    db: Database,
    feed: Iterator[dict[str, Any]],
    n_documents: int,
    n_appends: int,
    clock: Callable[[], float],
    database: str,
) -> list[Row]:
    def seconds(action: Callable[[], object]) -> float:
        started = clock()
        action()
        return clock() - started

    def append() -> None:
        upload = store_blob(db, json_lines(itertools.islice(feed, _ROWS_AN_APPEND)))
        submission = corpora.append_to_corpus(db, "feed", upload)
        run_queued(db)
        assert jobs.get_job(db, submission.job_ids[0]).status == "succeeded"

    def read_back() -> float:
        fit = fits.create_model(db, "feed", None, FitSettings())
        lease = leases.claim(db, fit.job_ids[0], "benchmark")
        assert lease is not None
        return seconds(lambda: read_pinned_corpus(db, lease))

    queue_upload(db, json_lines(itertools.islice(feed, n_documents)), "feed")
    upload_seconds, first_read = seconds(lambda: run_queued(db)), read_back()
    sweeping.clear_garbage(db)
    log_bytes = _log_meter(db)
    start = log_bytes()
    times = [seconds(append) for _ in range(n_appends)]
    setup = f"{database}, {n_documents:,} documents"
    return [
        Row("upload", setup, upload_seconds, "s"),
        Row(f"append of {_ROWS_AN_APPEND}, median", setup, 1000 * statistics.median(times), "ms", 200),
        Row(f"append of {_ROWS_AN_APPEND}, slowest", setup, 1000 * max(times), "ms"),
        Row(f"write-ahead log of {n_appends} appends", setup, (log_bytes() - start) / 1e6, "MB"),
        Row("a fit reads the corpus, before the appends", setup, first_read, "s"),
        Row("a fit reads the corpus, after them", setup, read_back(), "s"),
    ]


def _log_meter(db: Database) -> Callable[[], int]:
    """Starts from a checkpoint, after which PostgreSQL logs whole pages. SQLite's log is left to grow."""

    def ask(statement: str) -> Any:
        with db.read() as connection:
            result = connection.exec_driver_sql(statement)
            return result.scalar() if result.returns_rows else None

    if not db.is_sqlite:
        ask("CHECKPOINT")
        return lambda: int(ask("SELECT pg_current_wal_lsn() - '0/0'"))
    event.listen(db.engine, "connect", lambda driver, _: driver.execute("PRAGMA wal_autocheckpoint=0"))
    db.close()
    ask("PRAGMA wal_checkpoint(TRUNCATE)")
    return lambda: Path(f"{db.engine.url.database}-wal").stat().st_size


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus", type=Path, help="gzipped JSON Lines of short texts")
    parser.add_argument("--documents", type=int, default=1_000_000, help="the size of the first upload")
    parser.add_argument("--appends", type=int, default=500)
    parser.add_argument("--cpu", action="store_true", help="time this process's CPU, as on a busy machine")
    given = parser.parse_args()
    clock = time.process_time if given.cpu else time.perf_counter
    print(markdown(run(given.corpus, given.documents, given.appends, clock)))


if __name__ == "__main__":
    main()
