"""The size of SQLite's file while `nptot watch` takes in a corpus's last weeks, with and without `--keep`.

python -m benchmarks.monitoring health_tweets.jsonl.gz --weeks 41 --keep 5

The rows need ISO 8601 timestamps. Alerts are printed as they come.
"""

import argparse
import gzip
import os
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing
from datetime import datetime
from pathlib import Path

import orjson

from app import cli
from tests.support.service import Launcher


def weekly_files(path: Path, n_weeks: int, every: int) -> list[bytes]:
    """The history, and then each of the last weeks."""
    lines = gzip.decompress(path.read_bytes()).splitlines(keepends=True)[::every]
    times = [datetime.fromisoformat(orjson.loads(line)["timestamp"]) for line in lines]
    last, files = max(times), defaultdict(list)
    for line, time in zip(lines, times, strict=True):
        files[max(n_weeks - (last - time).days // 7, 0)].append(line)
    return [b"".join(files[week]) for week in range(n_weeks + 1)]


def sizes(files: list[bytes], keep: int | None) -> Iterator[int]:
    with tempfile.TemporaryDirectory() as folder, closing(Launcher(Path(folder))) as launcher:
        server = launcher.serve(encoder=os.environ.get("NPTOT_ENCODER", ""))
        options = ["--url", server.url, "--state-dir", folder, *(["--keep", str(keep)] if keep else [])]
        for content in files:
            Path(folder, "week").write_bytes(content)
            if status := cli.main(["watch", "feed", f"{folder}/week", *options]):
                raise SystemExit(status)
            yield sum(Path(folder, "data", f"nptot.sqlite{part}").stat().st_size for part in ("", "-wal"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--weeks", type=int, default=41)
    parser.add_argument("--keep", type=int, help="Unset, every model is kept.")
    parser.add_argument("--every", type=int, default=1, help="Take one row in this many.")
    options = parser.parse_args()
    for week, size in enumerate(
        sizes(weekly_files(options.corpus, options.weeks, options.every), options.keep)
    ):
        print(f"After {week} updates: {size / 1e6:.1f} MB", flush=True)


if __name__ == "__main__":
    main()
