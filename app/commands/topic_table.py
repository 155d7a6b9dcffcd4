"""A model's topics as a table for the terminal, each with a sparkline of its share over time."""

import shutil
import sys
from datetime import datetime
from typing import TYPE_CHECKING, Any

import numpy as np
from rich.cells import cell_len

from app.commands.terminal import printable
from nptot_core.arrays import Floats
from nptot_core.times import find_zone

if TYPE_CHECKING:
    from nptot_core import Model

_BLOCKS = "▁▂▃▄▅▆▇█"
_ASCII_BLOCKS = "_.:-=+*#"
_WORDS = 10
_FEWEST_WORDS = 3
# How much of an ISO time tells one period of each interval from the next.
_DIGITS = {"decade": 4, "year": 4, "quarter": 7, "month": 7, "week": 10, "day": 10}


def sparkline(shares: Floats, blocks: str = _BLOCKS) -> str:
    """Heights from zero. A flat topic stays at mid-height, and NaN, a stretch with no documents, is blank."""
    top = max(np.nanmax(shares), 2 * np.nanmean(shares)) or 1.0
    heights = np.rint(shares / top * (len(blocks) - 1))
    return "".join(" " if np.isnan(height) else blocks[int(height)] for height in heights)


def resample(shares: Floats, weights: Floats, width: int) -> Floats:
    """(periods, K) shares as (width, K): each cell's mean, weighted by the documents in it."""
    periods = len(weights)
    cells, edges = np.linspace(0, periods, width + 1)[:, None], np.arange(periods + 1)
    overlap = np.minimum(cells[1:], edges[1:]) - np.maximum(cells[:-1], edges[:-1])
    overlap = np.where(overlap > 1e-9, overlap, 0) * weights
    with np.errstate(invalid="ignore"):
        means: Floats = overlap @ shares / overlap.sum(axis=1, keepdims=True)
    return means


def _when(time: Any, interval: Any, zone: str) -> str:
    if not isinstance(time, str):
        return f"{time:.6g}"
    local = datetime.fromisoformat(time)
    if zone != "UTC":
        local = local.astimezone(find_zone(zone))
    return local.isoformat(" ")[: _DIGITS.get(interval, 16)]


def _time_columns(model: "Model", topics: list[dict[str, Any]], width: int, blocks: str) -> list[list[str]]:
    """The sparklines and the peaks, each column under its heading."""
    curves = model.curves()
    ids = list(dict.fromkeys(curves["topic_id"]))
    shares = np.array(curves["share"], dtype=float).reshape(-1, len(ids))
    weights = np.array(curves["n_documents"][:: len(ids)], dtype=float)

    def when(time: Any) -> str:
        return _when(time, curves.meta["interval"], curves.meta["timezone"] or "UTC")

    first, last = when(curves[0]["time"]), when(curves[-1]["time"])
    width = max(width, len(first) + len(last) + 2)
    lines = dict(zip(ids, resample(shares, weights, width).T, strict=True))
    return [
        [
            first + last.rjust(width - len(first)),
            *(sparkline(lines[row["topic_id"]], blocks) for row in topics),
        ],
        ["Peak", *(when(row["peaks"][0]["time"]) if row["peaks"] else "" for row in topics)],
    ]


def _fitting_words(topic: dict[str, Any], room: int) -> str:
    words = [printable(entry["word"]) for entry in topic["words"]]
    if topic["seeds"]:
        words[0] = f"{printable(topic['label'])}: {words[0]}"
    while len(words) > _FEWEST_WORDS and cell_len(", ".join(words)) > room:
        words.pop()
    return ", ".join(words)


def print_topics(model: "Model", top: int | None = None) -> None:
    """Largest first, one line each. Words come last, so that no script can disturb the other columns."""
    topics = model.with_texts(None).topics(words=_WORDS).rows()[:top]
    encoding = sys.stdout.encoding or "utf-8"
    blocks = _BLOCKS if _BLOCKS.encode(encoding, "replace").decode(encoding) == _BLOCKS else _ASCII_BLOCKS
    screen = shutil.get_terminal_size().columns if sys.stdout.isatty() else 1000
    ids = ["Topic", *(str(row["topic_id"]) for row in topics)]
    columns = [
        [cell.rjust(max(map(len, ids))) for cell in ids],
        [" Share", *(f"{row['share']:>6.1%}" for row in topics)],
    ]
    if model.settings.chains > 1:
        columns.append(["Stability", *(f"{row['stability']:>9.2f}" for row in topics)])
    if model.time_range:
        columns += _time_columns(model, topics, min(screen // 4, 40), blocks)
    padded = [[cell.ljust(max(map(len, column))) for cell in column] for column in columns]
    starts = ["  ".join([*cells, ""]) for cells in zip(*padded, strict=True)]
    words = ["Words", *(_fitting_words(row, screen - len(starts[0])) for row in topics)]
    table = "\n".join(start + end for start, end in zip(starts, words, strict=True))
    print(table.encode(encoding, "backslashreplace").decode(encoding))
