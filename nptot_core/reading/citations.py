"""The tagged text that bibliographic databases export: RIS, PubMed's MEDLINE and Web of Science."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from nptot_core.reading.source import Row, Source, Text, too_long


@dataclass(frozen=True)
class _Style:
    name: str
    opening: str
    """The tag that begins a record."""
    field: re.Pattern[str]
    names: dict[str, str]


_COMMON = {"TI": "title", "AB": "abstract", "AU": "authors", "LA": "language"}
_STYLES = (
    _Style(
        "ris",
        "TY",
        re.compile(r"([A-Z][A-Z0-9])  -(?: |$)"),
        _COMMON
        | {"T1": "title", "N2": "abstract", "A1": "authors", "PY": "year", "Y1": "date", "DA": "date"}
        | {"T2": "journal", "JO": "journal", "JF": "journal", "KW": "keywords", "DO": "doi", "UR": "url"}
        | {"Y2": "accessed", "ID": "reference", "N1": "annotation", "TY": "type"},
    ),
    _Style(
        "medline",
        "PMID",
        re.compile(r"(?=.{4}- )([A-Z]{2,4}) *- "),
        _COMMON | {"PMID": "pmid", "DP": "published", "JT": "journal", "MH": "mesh_terms", "PT": "type"},
    ),
    _Style(
        "wos",
        "PT",
        re.compile(r"([A-Z][A-Z0-9])(?: |$)"),
        _COMMON
        | {
            "PY": "year",
            "PD": "month",
            "ID": "keywords_plus",
            "SO": "journal",
            "DE": "keywords",
            "DI": "doi",
            "PT": "type",
        },
    ),
)
_OPENINGS = (r"TY  - \w+", r"PMID- \d+", r"PT [A-Z]\r?\n[A-Z]{2} .*")


def citation_source(text: Text, head: str) -> Source | None:
    for style, opening in zip(_STYLES, _OPENINGS, strict=True):
        match = re.search(rf"^{opening}\s*$", head[:1000], re.MULTILINE)
        if match and '"' not in head[: match.start()]:
            return CitationSource(text, style)
    return None


class CitationSource(Source):
    def __init__(self, text: Text, style: _Style) -> None:
        super().__init__(format=style.name, encoding=text.encoding)
        self._text, self._style = text, style

    def rows(self) -> Iterator[Row]:
        fields: dict[str, list[str]] = {}
        pieces: list[str] = []
        first_line = size = 0
        for number, line in enumerate(self._text.lines(), 1):
            line = line.rstrip("\r\n")
            size += len(line)
            if size > self._text.limits.max_document_bytes:
                raise too_long(self._text.limits, f"the record at line {first_line}")
            match = self._style.field.match(line)
            if not match:
                pieces.append(f" {line.strip()}")
                continue
            if match[1] == self._style.opening:
                if first_line:
                    yield first_line, _joined(fields)
                fields, first_line, size = {}, number, 0
            name = self._style.names.get(match[1], match[1])
            pieces = fields.setdefault(name, [])
            pieces += ["; " if pieces else "", line[match.end() :].strip()]
        if first_line:
            yield first_line, _joined(fields)

    @property
    def fraction(self) -> float:
        return self._text.blob.fraction()


def _joined(fields: dict[str, list[str]]) -> dict[str, str]:
    record = {name: "".join(pieces).strip() for name, pieces in fields.items()}
    for name in ("date", "year"):
        if name in record:
            record[name] = record[name].partition(";")[0]
    return record
