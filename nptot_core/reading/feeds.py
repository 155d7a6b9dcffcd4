"""RSS and Atom feeds."""

import codecs
import io
import re
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

from nptot_core.errors import InputError
from nptot_core.reading.encodings import DAMAGE
from nptot_core.reading.source import Record, Row, Text, TextSource
from nptot_core.times.column import Survey

_ROOT = re.compile(r"<(?:rss|(?:\w+:)?feed|rdf:RDF(?=[^>]*purl\.org/rss))[\s>/]")
_PROLOGUE = re.compile(r"(?:[\s\ufeff]+|<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^>\[]*(?:\[.*?\]\s*)?>)*+", re.DOTALL)
_CLOSED = re.compile(r"(?:</(?:rss|(?:\w+:)?feed|rdf:RDF)\s*>|^<[^<>]*/>)")
_DECLARATION = re.compile(rb"""\s*<\?xml[^>]*encoding=["']([\w.-]+)""")
# A code point that no text has, to carry a damaged byte through a parser that takes only sound UTF-8.
_DAMAGE_MARK = "\ufdd0"


def declared_encoding(opening: bytes) -> str | None:
    """That of an XML declaration. UTF-8 is often claimed wrongly, and is recognised without it."""
    if match := _DECLARATION.match(opening):
        try:
            "a".encode(name := codecs.lookup(match[1].decode()).name)
        except (LookupError, ValueError):
            return None
        if not name.startswith(("utf", "ascii")):
            return "cp1252" if name == "iso8859-1" else name
    return None


def _root_of(text: str) -> int | None:
    prologue = _PROLOGUE.match(text)
    return prologue.end() if prologue and _ROOT.match(text, prologue.end()) else None


def is_feed(head: str) -> bool:
    return _root_of(head[:20_000]) is not None


class FeedSource(TextSource):
    streams = False

    def __init__(self, text: Text) -> None:
        import feedparser

        content = text.head(text.limits.max_workbook_bytes + 1)
        if len(content) > text.limits.max_workbook_bytes:
            raise text.limits.exceeded("max_workbook_bytes", "the feed", "send it in parts")
        # Without its prologue a feed defines no entity, so none can be fetched or expanded.
        content = DAMAGE.sub(_DAMAGE_MARK, content[_root_of(content[:20_000]) :]).replace(
            "<!ENTITY", "&lt;!ENTITY"
        )
        if not _CLOSED.search(content[-2000:]):
            raise InputError("the feed is cut off: send the whole file")
        try:
            # Given a string or bytes rather than a stream, it would try them as an address or a file's name.
            parsed = feedparser.parse(
                io.BytesIO(content.encode(errors="replace")),
                response_headers={"content-type": "application/xml; charset=utf-8"},
                resolve_relative_uris=False,
                sanitize_html=False,
            )
        except Exception as error:  # It has no class of its own for what broken markup makes it raise.
            raise InputError(f"the feed is not readable XML ({error!r}): export it again") from None
        super().__init__(text, format="atom" if parsed.get("version", "").startswith("atom") else "rss")
        self.text_columns = ["title", "description"]
        self._records = [_record(entry) for entry in parsed.entries]

    def rows(self) -> Iterator[Row]:
        return enumerate(self._records, 1)


def _record(entry: Any) -> Record:
    bodies = [*(content.get("value") for content in entry.get("content", ())), entry.get("summary")]
    record = {
        "id": entry.get("id"),
        "date": _date(entry),
        "title": entry.get("title"),
        "description": max(filter(None, bodies), key=len, default=None),
        "author": entry.get("author"),
        "source": entry.get("source", {}).get("title"),
        "categories": "; ".join(tag.get("term") or "" for tag in entry.get("tags", ())),
        "link": entry.get("link"),
    }
    return {name: value.replace(_DAMAGE_MARK, "\udcff") for name, value in record.items() if value}


def _date(entry: Any) -> str | None:
    """As it is written where that can be read, which keeps its precision and lets `timezone` apply."""
    field = next((field for field in ("published", "created", "updated") if dict.get(entry, field)), None)
    if field is None:
        return None
    written: str = entry[field]
    if Survey([written]).n_dates or not (parsed := entry.get(f"{field}_parsed")):
        return written
    return datetime(*parsed[:5], tzinfo=UTC).isoformat()  # type: ignore[misc]
