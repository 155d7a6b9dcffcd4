"""Documents of a better size: long texts cut into paragraphs, short ones pooled by author and day."""

import hashlib
import math
import re
import tempfile
from array import array
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import IO

import orjson

from nptot_core.reading.documents import Document, Skipped
from nptot_core.reading.options import Limits
from nptot_core.reading.source import too_long
from nptot_core.times.axis import DAY, TimeAxis, find_zone, format_time

_BLANK_LINE = re.compile(r"\n[^\S\n]*\n|\u2029|</p\s*>|<br\s*/?>\s*<br\s*/?>", re.IGNORECASE)
_TAG = re.compile(r"<[^<>]*>")


def paragraphs(text: str) -> list[str]:
    """Between blank lines or HTML paragraphs; in a text that has none, each line is one."""
    text = text.strip()
    pieces = _BLANK_LINE.split(text)
    if len(pieces) == 1:
        pieces = text.split("\n")
    return [piece.strip() for piece in pieces if _TAG.sub("", piece).strip()] or [text]


def split_document(document: Document, parts: list[str], size: int) -> Iterator[Document]:
    """`parts` are the texts of the document's columns. A title stays with the paragraph under it."""
    if document.tokens is not None or not parts:
        yield document
        return
    title = parts[0] if len(parts) > 1 and "\n" not in parts[0] else None
    found = [paragraph for part in parts[bool(title) :] for paragraph in paragraphs(part)]
    if title:
        found[0] = f"{title}\n\n{found[0]}"
    for number, at in enumerate(range(0, len(found), size), 1):
        yield Document(
            f"{document.id}-{number:03}",
            document.start,
            document.end,
            "\n\n".join(found[at : at + size]),
            None,
            document.metadata,
            document.id,
            document.row,
        )


@dataclass(slots=True)
class _Pool:
    earliest: tuple[float, str]
    row: int
    places: "array[int]"


def pool_documents(
    items: Iterable[Document | Skipped], column: str, axis: TimeAxis, limits: Limits
) -> Iterator[Document | Skipped]:
    """Join the texts that share a day and a value of `column`. They wait on disk: files are unsorted."""
    pools: dict[tuple[str, float, float], _Pool] = {}
    with tempfile.TemporaryFile(prefix="nptot-") as spool:
        for item in items:
            if isinstance(item, Skipped) or column not in item.metadata or math.isnan(item.start):
                yield item
                continue
            key = (str(item.metadata[column]), *_day(item, axis))
            pool = pools.get(key) or pools.setdefault(key, _Pool((item.start, item.id), item.row, array("q")))
            pool.earliest = min(pool.earliest, (item.start, item.id))
            pool.places.append(spool.tell())
            spool.write(orjson.dumps([item.start, item.id, item.text, item.tokens, item.metadata]) + b"\n")
        for (value, start, end), pool in pools.items():
            # Named after its earliest text: the same rows give the same id, and the rest of that day another.
            mark = hashlib.sha256(pool.earliest[1].encode()).hexdigest()[:8]
            name = f"{value[:100]}-{str(format_time((start + end) / 2, axis))[:10]}-{mark}"
            yield _joined(Document(name, start, end, row=pool.row), spool, pool, limits)


def _day(document: Document, axis: TimeAxis) -> tuple[float, float]:
    if axis.numeric or document.end - document.start > DAY / 2:
        return document.start, document.end
    zone = find_zone(axis.timezone)
    moment = datetime(1970, 1, 1, tzinfo=UTC) + timedelta(seconds=document.start)
    midnight = moment.astimezone(zone).replace(hour=0, minute=0, second=0, fold=0)
    return midnight.timestamp(), (midnight + timedelta(days=1)).timestamp()


def _joined(document: Document, spool: IO[bytes], pool: _Pool, limits: Limits) -> Document:
    members, size = [], 0
    for place in pool.places:
        spool.seek(place)
        members.append(orjson.loads(spool.readline()))
        size += len(members[-1][2] or members[-1][3] or ())
        if size > limits.max_document_bytes:
            raise too_long(limits, f"the pool that begins at row {pool.row}")
    members.sort(key=lambda member: member[:2])
    _, _, texts, tokens, metadata = zip(*members, strict=True)
    document.text = "\n\n".join(filter(None, texts)) or None
    if any(listed is not None for listed in tokens):
        each = (
            listed if listed is not None else text.split() for listed, text in zip(tokens, texts, strict=True)
        )
        document.tokens = [token for listed in each for token in listed]
    shared = {
        key: value for key, value in metadata[0].items() if all(other.get(key) == value for other in metadata)
    }
    document.metadata = shared | {"pooled_rows": len(members)}
    return document
