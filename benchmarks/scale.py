"""A very large generated corpus through HTTP, beside one a tenth of its size.

    python -m benchmarks.scale --tokens 50_000_000 --sweeps 30

At that size it has a million documents, 100,000 words and dates to the second. It reports the workers' peak
memory (from /proc, so on Linux), the time per token, and then how quickly the model answers.
"""

import argparse
import itertools
import re
import tempfile
import time
from contextlib import closing
from datetime import datetime
from pathlib import Path
from typing import Any

import orjson

from benchmarks.measuring import FIRST_YEAR, YEARS, Client, Row, cold_rows, markdown, read_rows, write_corpus
from nptot_core.planted import plant
from tests.support.service import Launcher

_DOCUMENT_LENGTH = 50
_PLANTED_TOPICS = 100
_MOST_WORDS = 100_000
_MEMORY_TARGET_MB = 2000


def run(tokens: int = 50_000_000, sweeps: int | None = None, topics: int | None = None) -> list[Row]:
    """Without `sweeps` the fits stop when settled. Without `topics`, npTOT finds their number."""
    settings = {"sweeps": sweeps} | ({"kind": "tot-multimodal", "n_topics": topics} if topics else {})
    n_words = min(_MOST_WORDS, max(tokens // 500, 2000))
    tenth_rows, tenth = _measure(tokens // 10, n_words, settings, with_reads=False)
    rows, whole = _measure(tokens, n_words, settings, with_reads=True)
    ratio = Row(
        "time per token, over that at a tenth of the size", _label(tokens), whole / tenth, "times", 1.5
    )
    return [*tenth_rows, ratio, *rows]


def _label(tokens: int) -> str:
    return f"{tokens / 1e6:g}M tokens"


def _measure(
    tokens: int, n_words: int, settings: dict[str, Any], with_reads: bool
) -> tuple[list[Row], float]:
    """The rows, and the nanoseconds that one sweep spends on a token."""
    with tempfile.TemporaryDirectory() as name, closing(Launcher(Path(name))) as launcher:
        path = Path(name) / "corpus.jsonl"
        texts = _generate(tokens, n_words, path)
        server = launcher.serve()
        client = Client(server.port)
        _load_kernels(client, texts)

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
        ]
        for pid, command in server.children().items():
            queue = "ingest" if "ingest" in command else "fit"
            rows.append(
                Row(f"peak memory of the {queue} worker", setup, _peak_mb(pid), "MB", _MEMORY_TARGET_MB)
            )
        if with_reads:
            rows += read_rows(client, model, texts, setup)
            rows.append(Row("peak memory of the API", setup, _peak_mb(server.pid), "MB"))
            rows += cold_rows(launcher.api().port, {setup: model})
    return rows, per_token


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
        n_sources=8,
    )
    write_corpus(planted, path)
    return [record["text"] for record in itertools.islice(planted.records(), 1000)]


def _load_kernels(client: Client, texts: list[str]) -> None:
    documents = [{"text": text, "timestamp": str(FIRST_YEAR + n % YEARS)} for n, text in enumerate(texts)]
    client.fit(client.call("/v1/corpora?wait=600", orjson.dumps({"documents": documents})), sweeps=20)


def _peak_mb(pid: int) -> float:
    (kibibytes,) = re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
    return int(kibibytes) * 1024 / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--tokens", type=int, default=50_000_000, help="the size of the corpus")
    parser.add_argument("--sweeps", type=int, help="an exact number of sweeps for both fits")
    parser.add_argument("--topics", type=int, help="a fixed number of topics for both fits")
    print(markdown(run(**vars(parser.parse_args()))))


if __name__ == "__main__":
    main()
