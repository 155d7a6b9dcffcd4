"""The small jobs: an update with 1% more documents, and `nptot fit` of 1,000 rows. Both on words alone.

python -m benchmarks.command FILE...
"""

import argparse
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import orjson

from benchmarks.measuring import Row, markdown, timed
from benchmarks.updates import dated_records, saved
from nptot_core import Corpus, fit
from nptot_core.fitting import update, warm_up

_ROWS, _REPEATS = 1000, 5


def _median_seconds(work: Callable[[], object]) -> float:
    return statistics.median(timed(work)[1] for _ in range(_REPEATS))


def update_row(name: str, records: list[dict[str, Any]], threads: int) -> Row:
    """The latest documents are the new ones."""
    n_old = len(records) * 100 // 101
    corpus = Corpus.from_records(records[:n_old])
    grown = corpus.append(records[n_old:])
    model, whole = timed(lambda: saved(fit(corpus, meaning=False, threads=threads)))
    seconds = _median_seconds(lambda: saved(update(model, grown)))
    setup = f"{name}, {threads} threads, {seconds:.2f} s"
    return Row("an update with 1% more documents, of a fit's time", setup, 100 * seconds / whole, "%", 7)


def command_row(name: str, records: list[dict[str, Any]]) -> Row:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "rows.jsonl"
        path.write_bytes(b"\n".join(map(orjson.dumps, records[:: max(len(records) // _ROWS, 1)][:_ROWS])))
        command = [sys.executable, "-m", "app.cli", "fit", str(path), "--meaning", "false"]
        seconds = _median_seconds(lambda: subprocess.run(command, check=True, capture_output=True))
    return Row(f"`nptot fit` of {_ROWS:,} rows, as a whole process", name, seconds, "s", 1)


def _rows(path: Path) -> Iterator[Row]:
    name = path.name.partition(".")[0]
    records = [record for _, record in sorted(dated_records(path), key=lambda each: each[0])]
    yield from (update_row(name, records, threads) for threads in (1, 2))
    yield command_row(name, records)


def run(files: Sequence[Path]) -> list[Row]:
    warm_up()
    return [row for path in files for row in _rows(path)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("files", type=Path, nargs="+", help="corpora of dated texts")
    print(markdown(run(parser.parse_args().files)))


if __name__ == "__main__":
    main()
