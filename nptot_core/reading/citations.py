"""The tagged text that bibliographic databases export: RIS, PubMed's MEDLINE and Web of Science."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from nptot_core.reading.source import Row, Source, Text, TextSource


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


class CitationSource(TextSource):
    def __init__(self, text: Text, style: _Style) -> None:
        super().__init__(text, format=style.name)
        self._style = style

    def _opens(self, line: str) -> bool:
        match = self._style.field.match(line) if line.startswith(self._style.opening) else None
        return match is not None and match[1] == self._style.opening

    def rows(self) -> Iterator[Row]:
        for number, opens, lines in self.text.entries(self._opens):
            fields: dict[str, list[str]] = {}
            pieces: list[str] = []
            for line in lines:
                if match := self._style.field.match(line):
                    pieces = fields.setdefault(self._style.names.get(match[1], match[1]), [])
                    pieces += ["; " if pieces else "", line[match.end() :].strip()]
                else:
                    pieces.append(f" {line.strip()}")
            if opens:
                yield number, _joined(fields)


def _joined(fields: dict[str, list[str]]) -> dict[str, str]:
    record = {name: "".join(pieces).strip() for name, pieces in fields.items()}
    for name in ("date", "year"):
        if name in record:
            record[name] = record[name].partition(";")[0]
    return record
