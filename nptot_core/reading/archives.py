"""The files inside a zip, and texts that are dated by their names."""

import re
import unicodedata
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from pathlib import PurePosixPath

from nptot_core.errors import InputError, LimitError
from nptot_core.reading.documents import Skipped
from nptot_core.reading.options import Limits
from nptot_core.reading.source import Blob, Row, Source, Text, too_long
from nptot_core.times.column import Survey

_COMPRESSED = (".gz", ".bz2", ".xz", ".zst")
TEXT_SUFFIXES = frozenset({".txt", ".text", ".md", ".markdown", ".rst", ".html", ".htm", ""})
TABLE_SUFFIXES = frozenset(
    {".csv", ".tsv", ".tab", ".json", ".jsonl", ".ndjson", ".xlsx", ".xls", ".xlsb", ".ods", ".parquet"}
    | {".ris", ".nbib", ".mbox", ".rss", ".atom", *_COMPRESSED}
)
_UTF8_FLAG = 0x800

_YEAR = r"(?:1\d|2[01])\d\d"
_MONTH_NAME = r"[^\W\d_]{3,10}\.?"
_GAP = r"[-_./ ]"
_TIME_OF_DAY = r"(?:[T_ ](?:[01]\d|2[0-3])[-:.]?[0-5]\d[-:.]?[0-5]\dZ?)?"
# Finest first.
_DATES_IN_NAMES = [
    re.compile(rf"(?<!\d)(?=({pattern})(?!\d))")
    for pattern in (
        rf"{_YEAR}({_GAP})\d\d?\2\d\d?{_TIME_OF_DAY}|{_YEAR}/\d\d[-_]\d\d|{_YEAR}年\d\d?月(?:\d\d?日)?",
        rf"{_YEAR}[01]\d[0-3]\d(?:\d{{6}}|{_TIME_OF_DAY})",
        rf"\d\d?([-_.])\d\d?\2{_YEAR}",
        rf"\d\d?{_GAP}*{_MONTH_NAME}{_GAP}*{_YEAR}|(?<![^\W\d_]){_MONTH_NAME}{_GAP}*\d\d?,?{_GAP}+{_YEAR}",
        rf"(?<![^\W\d_]){_MONTH_NAME}{_GAP}*{_YEAR}|{_YEAR}{_GAP}?[qQ][1-4]",
        rf"{_YEAR}[-_./][01]\d",
        _YEAR,
    )
]
_YEAR_AND_NUMBER = re.compile(rf"(?<!\d){_YEAR}[-_./](?:1[3-9]|[2-9]\d|00)(?!\d)")


@dataclass(eq=False)
class Member:
    """A zip may hold several of one name."""

    name: str
    blob: Blob
    size: int


def member_name(member: zipfile.ZipInfo) -> str:
    """macOS writes UTF-8 with its accents apart, and without the flag that says so."""
    if not member.flag_bits & _UTF8_FLAG:
        with suppress(UnicodeError):
            return unicodedata.normalize("NFC", member.filename.encode("cp437").decode())
    return member.filename


def is_clutter(name: str) -> bool:
    hidden = (part.startswith((".", "__MACOSX", "~$")) for part in name.split("/") if part.strip("."))
    return name.endswith(("/", "Thumbs.db", "desktop.ini")) or any(hidden)


def is_compressed(name: str) -> bool:
    return name.lower().endswith(_COMPRESSED)


def suffix(name: str) -> str:
    """That of what a compressed file holds, where its name tells."""
    path = PurePosixPath(name)
    ending = path.suffix.lower()
    if ending in _COMPRESSED and (inner := suffix(path.stem[-20:])) in TEXT_SUFFIXES - {""}:
        return inner
    # The end of "Speech of 4.3.1933" is not a file type.
    return ending if re.fullmatch(r"\.[a-z][a-z0-9]{0,7}", ending) else ""


def _date_in(name: str, patterns: list[re.Pattern[str]]) -> str | None:
    name = unicodedata.normalize("NFC", name)
    for pattern in patterns:
        for place in (name.rpartition("/")[2], name):
            for match in pattern.finditer(place):
                spelt = re.sub(r"(?<=\d)_(?=\d\d?(?!\d)|\d{4}$)", "-", match[1], count=2)
                if spelt.isdigit() and len(spelt) == 4:
                    if 1400 <= int(spelt) <= date.today().year + 1:
                        return spelt
                elif not Survey([spelt]).n_unreadable:
                    return spelt
    return None


def dates_in(names: list[str]) -> list[str | None]:
    patterns = list(_DATES_IN_NAMES)
    # Beside 1990_14, the 03 of 1990_03 is a serial number and not March.
    if any(map(_YEAR_AND_NUMBER.search, names)):
        del patterns[-2]
    dates = [_date_in(name, patterns) for name in names]
    # Files numbered from 1 pass through the years too.
    if 2 * dates.count(None) > len(dates) and all(len(found) == 4 for found in dates if found):
        return [None] * len(names)
    return dates


class TextFilesSource(Source):
    """One document a file."""

    def __init__(self, members: list[Member], encoding: str | None, limits: Limits) -> None:
        super().__init__(format="text files")
        self.canonical = True
        self._members, self._limits = members, limits
        texts = [member for member in members if suffix(member.name) in TEXT_SUFFIXES]
        self._dates = dict(zip(texts, dates_in([member.name for member in texts]), strict=True))
        self._encodings = dict.fromkeys(texts, encoding)
        self._position = 0

    def rows(self) -> Iterator[Row]:
        for row, member in enumerate(self._members, 1):
            self._position = row
            if member in self._dates:
                yield self._read(member, row)
            else:
                yield Skipped(row, f"{member.name!r} is not a text file", "not_text", member.name)

    def _read(self, member: Member, row: int) -> Row:
        name, longest = member.name, self._limits.max_document_bytes
        try:
            text = Text(member.blob, self._encodings[member], self._limits)
            content = text.head(longest + 1)
        except LimitError:
            raise
        except InputError as error:
            return Skipped(row, f"{name!r}: {error}", "not_text", name)
        self._encodings[member] = text.encoding
        if len(content) > longest:
            raise too_long(self._limits, repr(name))
        folder = name.rpartition("/")[0]
        return row, {"id": name, "timestamp": self._dates[member], "text": content, "folder": folder}

    @property
    def fraction(self) -> float:
        return self._position / len(self._members)
