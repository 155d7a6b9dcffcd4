"""The plain text that LexisNexis exports: articles under '1 of 12 DOCUMENTS', or above 'End of Document'."""

import re
from collections.abc import Iterator
from itertools import groupby

from nptot_core.reading.documents import Skipped
from nptot_core.reading.source import Record, Row, Source, Text, TextSource
from nptot_core.times.column import Survey

_DIVIDER = re.compile(
    r"\s*(?:(?:FOCUS - )?\d+ \w{2,3} \d+ DO[CK]UMENT\w*|Do[ck]ument \d+ \w{2,3} \d+|(End of Document))"
    r"\s*$"
)
_LENGTH = re.compile(r"(?<![^\r\n])(?:LENGTH|Length|LÄNGE|LONGUEUR|LENGTE):\s+\d")
_FIELD = re.compile(r"([^\W\d_][\w-]{2,25}(?: [A-Z]{2,12})?):\s+(.*)", re.DOTALL)
# Named, because the speakers of a transcript and the place that opens a report are written in the same way.
_OPENING_FIELDS = {
    **dict.fromkeys(("byline", "autor", "auteur"), "byline"),
    **dict.fromkeys(("section", "rubrik", "rubrique"), "section"),
    **dict.fromkeys(("length", "länge", "longueur", "lengte"), "length"),
    **{"dateline": "dateline", "highlight": "highlight", "source": "credit", "anchors": "anchors"},
    **{"guests": "guests", "series": "series"},
}
_CLOSING_FIELDS = frozenset(
    {"load-date", "language", "graphic", "publication-type", "document-type", "url", "journal-code"}
    | {"update", "sprache", "grafik", "date-chargement", "langue"}
)
_DATE = re.compile(r"(?:\w+,? )??(\w+\.? \w+\.?,? \d{4}|\w+,? \d{4})\b")
_CENTRED = " " * 8
_BLOCKS_ABOVE_THE_DATE = 6


def nexis_source(text: Text, head: str) -> Source | None:
    head = head[:200_000]
    if not _LENGTH.search(head):
        return None
    lines = head.splitlines()
    # Above the first article of a table of them stands a header, and then a quote mark.
    if not any(map(_DIVIDER.match, lines)) or any(re.search(r'[\t,;|]"', line) for line in lines[:2]):
        return None
    return NexisSource(text)


class NexisSource(TextSource):
    def __init__(self, text: Text) -> None:
        super().__init__(text, format="nexis")
        self.text_columns = ["headline", "body"]

    def rows(self) -> Iterator[Row]:
        for number, divider, lines in self.text.entries(_DIVIDER.match):
            numbered = bool(divider and not divider[1])
            grouped = groupby(lines[bool(divider) :], lambda line: bool(line.strip()))
            blocks = [list(block) for filled, block in grouped if filled]
            if numbered or any(_LENGTH.match(line) for line in lines):
                yield number, _article(blocks, numbered)
            elif blocks:
                yield Skipped(number, "it is a cover page, not an article", "not_a_document")


def _date_in(line: str) -> str | None:
    match = _DATE.match(line.strip()) if len(line.strip()) < 80 else None
    return match[1] if match and Survey([match[1]]).n_dates else None


def _article(blocks: list[list[str]], numbered: bool) -> Record:
    record: Record = {}
    if not numbered:
        # Nexis Uni writes a paragraph or a field a line, and the headline first.
        blocks = [[line] for block in blocks for line in block]
    dates = [_date_in(block[0]) for block in blocks[:_BLOCKS_ABOVE_THE_DATE]]
    at = next((at for at, date in enumerate(dates) if date and (numbered or at >= 2)), None)
    headline: list[str] = []
    if at is not None:
        above = [_unwrapped(block) for block in blocks[:at]]
        headline = [] if numbered else above[:-1]
        record = {"date": dates[at], "source": " ".join(above[len(headline) :])}
        blocks = blocks[at + 1 :]
    body: list[str] = []
    notes: list[str] = []
    begun = ended = False
    for block in blocks:
        text = _unwrapped(block)
        field = _FIELD.fullmatch(text)
        tag = field[1].lower() if field else ""
        if field and tag in _OPENING_FIELDS and not ended and not (begun and body):
            record[_OPENING_FIELDS[tag]] = field[2]
            headline, body, begun = headline + body * numbered, [], True
        elif field and (ended or tag in _CLOSING_FIELDS):
            record[f"nexis_{tag}" if tag in record else tag] = field[2]
            ended = ended or tag != "url"
        elif ended or (block[0].startswith(_CENTRED) and not (body or begun)):
            notes.append(text)
        elif text not in ("Body", "Classification") and not text.startswith("Copyright "):
            body.append(text)
    return record | {"headline": " ".join(headline), "body": "\n\n".join(body), "notes": " ".join(notes)}


def _unwrapped(block: list[str]) -> str:
    return " ".join(line.strip() for line in block)
