"""Telling a file's format from its bytes, and unpacking it within the limits."""

import bz2
import gzip
import io
import lzma
import re
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import IO, Any

from nptot_core.errors import InputError, LimitError
from nptot_core.reading.archives import (
    TABLE_SUFFIXES,
    TEXT_SUFFIXES,
    PartsSource,
    TextFilesSource,
    is_clutter,
    suffix,
)
from nptot_core.reading.citations import citation_source
from nptot_core.reading.delimited import DelimitedSource
from nptot_core.reading.json_files import json_source
from nptot_core.reading.names import is_familiar
from nptot_core.reading.options import MIB, Limits, ReadOptions
from nptot_core.reading.source import Blob, Source, Text
from nptot_core.reading.workbooks import ParquetSource, WorkbookSource, check_workbook_size

_COMPRESSIONS: dict[str, tuple[re.Pattern[bytes], Callable[[IO[bytes]], Any]]] = {
    "gzip": (re.compile(rb"\x1f\x8b"), gzip.open),
    "bzip2": (re.compile(rb"BZh\d1AY"), bz2.open),
    "xz": (re.compile(rb"\xfd7zXZ"), lzma.open),
}
_UNREAD_BYTES = {
    rb"%PDF-": "a PDF: extract its text first",
    rb"(?s).{257}ustar[ \x00]": "a tar archive: pack the files as a zip",
    rb"7z\xbc\xaf|Rar!\x1a": "a 7z or RAR archive: pack the files as a zip",
    rb"\x28\xb5\x2f\xfd": "compressed with Zstandard: expand it, or use gzip",
    rb"SQLite format 3\x00": "a SQLite database: export a table as CSV",
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a": "an image: send a table or a zip of texts",
    rb"\{\\rtf": "an RTF document: save it as plain text",
}
_UNREAD_TEXT = {
    r"\s*<(?:\?xml|!doctype|html|rss|feed)\b": "XML or HTML: convert it to CSV or JSON",
    r"(?:[^\n,]*\n){0,5}\s*@(?:article|book|inproceedings|misc)\s*\{": "BibTeX: export it as RIS or CSV",
}
# The posts within the account archives of Twitter and Mastodon.
_OWN_POSTS = re.compile(r"(?:^|/)(?:tweets?(?:-part\d+)?\.js|outbox\.json)$")
_DAMAGE = (EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, gzip.BadGzipFile)
_DEEPEST_PACKING = 3
# Deflate reaches about 1,000 on one repeated byte; the most repetitive real exports stay far below.
_LARGEST_RATIO = 500
_RATIO_APPLIES_FROM = 64 * MIB


class _Expanding(io.RawIOBase):
    """Counts what comes out of a decompressor, and words its failures."""

    def __init__(self, stream: IO[bytes], check: Callable[[int], None]) -> None:
        self._stream, self._check = stream, check
        self._size = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            data = self._stream.read(len(buffer))
        except (*_DAMAGE, OSError) as error:
            raise _damaged(error) from None
        self._size += len(data)
        self._check(self._size)
        buffer[: len(data)] = data
        return len(data)


def _damaged(error: Exception) -> InputError:
    return InputError(f"the compressed file is damaged or cut off ({error}): send it again")


class Opener:
    """Opens one upload. What it spools or leaves open is released by `resources`."""

    def __init__(self, options: ReadOptions, limits: Limits, resources: ExitStack) -> None:
        self._options, self._limits, self._resources = options, limits, resources
        self._upload_size = 0
        self._spooled: dict[int, tuple[Blob, Path]] = {}
        self._spooled_size = 0
        self._reading: IO[bytes] | None = None

    def open(self, path: Path) -> Source:
        try:
            with path.open("rb") as file:
                path = path if path.is_file() else self._spool(file, "max_upload_bytes")
        except IsADirectoryError:
            raise InputError(f"{str(path)!r} is a folder: pack its text files as a zip") from None
        except (FileNotFoundError, NotADirectoryError, PermissionError) as error:
            raise InputError(f"cannot read {str(path)!r}: {error.strerror}") from None
        self._upload_size = path.stat().st_size
        if self._upload_size > self._limits.max_upload_bytes:
            raise self._limits.exceeded("max_upload_bytes", "the file", "compress it or send it in parts")
        blob = Blob(partial(self._open_upload, path), self._fraction)
        self._spooled[id(blob)] = blob, path
        return self._source(blob, 0)

    def _open_upload(self, path: Path) -> IO[bytes]:
        self._reading = path.open("rb", buffering=1 << 16)
        return self._reading

    def _fraction(self) -> float:
        file = self._reading
        return 1.0 if file is None or file.closed else file.tell() / max(1, self._upload_size)

    def _source(self, blob: Blob, depth: int) -> Source:
        if depth > _DEEPEST_PACKING:
            raise InputError("the file is an archive of archives: unpack it and send the texts")
        magic = blob.head(512)
        for name, (signature, decompress) in _COMPRESSIONS.items():
            if signature.match(magic):
                expanded = Blob(partial(self._expand, blob.open, decompress), blob.fraction)
                self._test_expansion(expanded)
                source = self._source(expanded, depth + 1)
                source.facts["compression"] = name
                return source
        if magic.startswith((b"PK\x03\x04", b"PK\x05\x06")):
            return self._zip(self._on_disk(blob), depth)
        if magic.startswith(b"PAR1\x15"):
            return ParquetSource(self._on_disk(blob), self._limits)
        if magic.startswith(b"\xd0\xcf\x11\xe0"):
            path = self._on_disk(blob)
            if path.stat().st_size > self._limits.max_workbook_bytes:
                raise self._limits.exceeded("max_workbook_bytes", "the workbook", "save the sheet as CSV")
            return WorkbookSource(path, "xls", self._options.sheet, self._limits)
        for unread, what in _UNREAD_BYTES.items():
            if re.match(unread, magic):
                raise InputError(f"the file is {what}")
        return self._text_source(Text(blob, self._options.encoding, self._limits))

    def _text_source(self, text: Text) -> Source:
        head = text.head()
        if not head.strip() and len(head) < MIB:
            raise InputError("the file is empty: send one with a row for each document")
        for unread, what in _UNREAD_TEXT.items():
            if re.match(unread, head[:2000], re.IGNORECASE):
                raise InputError(f"the file is {what}")
        source = (
            json_source(text, head)
            or citation_source(text, head)
            or DelimitedSource(text, self._options.delimiter)
        )
        if not self._options.encoding and not text.encoding.startswith("utf"):
            detail = (
                f"The file is not UTF-8 and was read as {text.encoding}. If letters look wrong, set encoding."
            )
            source.notice("legacy_encoding", detail)
        return source

    @contextmanager
    def _expand(
        self, open_packed: Callable[[], AbstractContextManager[IO[bytes]]], unpack: Callable[[IO[bytes]], Any]
    ) -> Iterator[IO[bytes]]:
        with open_packed() as packed, unpack(packed) as stream:
            yield io.BufferedReader(_Expanding(stream, self._check_expansion), 1 << 16)

    def _test_expansion(self, blob: Blob) -> None:
        """Run a file that expands suspiciously into its limit now, which is far quicker than parsing it."""
        with blob.open() as stream:
            size = 0
            while chunk := stream.read(MIB):
                size += len(chunk)
                if size > 8 * MIB and size < 20 * self._upload_size * blob.fraction():
                    break

    def _check_expansion(self, size: int) -> None:
        if size > self._limits.max_expanded_bytes:
            raise self._limits.exceeded("max_expanded_bytes", "the expanded file", "send it in parts")
        if size > max(_RATIO_APPLIES_FROM, _LARGEST_RATIO * self._upload_size):
            raise LimitError(
                f"the file expands to more than {_LARGEST_RATIO} times its size, which texts do not: "
                "send it uncompressed"
            )

    def _on_disk(self, blob: Blob) -> Path:
        """For the formats that must seek."""
        if id(blob) not in self._spooled:
            with blob.open() as stream:
                self._spooled[id(blob)] = blob, self._spool(stream, "max_expanded_bytes")
        return self._spooled[id(blob)][1]

    def _spool(self, stream: IO[bytes], limit: str) -> Path:
        path = Path(self._resources.enter_context(tempfile.TemporaryDirectory(prefix="nptot-"))) / "upload"
        with path.open("wb") as file:
            while chunk := stream.read(MIB):
                self._spooled_size += file.write(chunk)
                if self._spooled_size > getattr(self._limits, limit):
                    raise self._limits.exceeded(limit, "the file", "send it in parts")
        return path

    def _zip(self, path: Path, depth: int) -> Source:
        try:
            archive = self._resources.enter_context(zipfile.ZipFile(path))
            names = set(archive.namelist())
            if any(member.flag_bits & 1 for member in archive.infolist()):
                raise InputError("the zip has a password: pack it again without one")
            if kind := _workbook_kind(names):
                check_workbook_size(archive, self._limits)
                return WorkbookSource(path, kind, self._options.sheet, self._limits)
        except InputError:
            raise
        except (*_DAMAGE, NotImplementedError, ValueError, OSError) as error:
            raise _damaged(error) from None
        if "[Content_Types].xml" in names:
            raise InputError("the file is a Word or PowerPoint document: save it as plain text")
        self._check_expansion(sum(member.file_size for member in archive.infolist()))
        members = {
            member.filename: Blob(partial(self._expand, partial(_open_member, archive, member), _as_it_is))
            for member in sorted(archive.infolist(), key=lambda member: member.filename)
            if not is_clutter(member.filename)
        }
        source = self._members(members, depth)
        source.facts["compression"] = "zip"
        return source

    def _members(self, members: dict[str, Blob], depth: int) -> Source:
        texts = [name for name in members if suffix(name) in TEXT_SUFFIXES]
        tables = [name for name in members if suffix(name) in TABLE_SUFFIXES]
        if posts := [name for name in members if _OWN_POSTS.search(name)]:
            texts, tables = [], posts
        elif texts and not tables and self._is_export(members[texts[0]]):
            texts, tables = [], texts
        if not texts and not tables:
            raise InputError("the zip holds no text file or table: it needs .txt, .csv, .json or .xlsx files")
        if len([name for name in texts if not _is_paperwork(name)]) > len(tables) or not tables:
            return TextFilesSource(members, self._options.encoding, self._limits)
        if len(tables) == 1:
            source = self._source(members[tables[0]], depth + 1)
        else:
            # Parts may not be packed again, or each could expand to the limit.
            source = PartsSource(tables, lambda name: self._source(members[name], _DEEPEST_PACKING))
        if others := sorted(members.keys() - set(tables)):
            source.notice(
                "other_files", f"{len(others)} file(s) in the zip, such as {others[0]!r}, were not read."
            )
        return source

    def _is_export(self, blob: Blob) -> bool:
        """Databases name their tab-separated and tagged exports .txt too."""
        try:
            source = self._text_source(Text(blob, self._options.encoding, self._limits))
        except InputError:
            return False
        headed = sum(map(is_familiar, source.facts.get("columns", ()))) >= 2
        return headed or source.facts["format"] in ("ris", "medline", "wos", "jsonl")


def _is_paperwork(name: str) -> bool:
    return name.rpartition("/")[2].lower().startswith(("readme", "license", "licence", "codebook"))


def _workbook_kind(names: set[str]) -> str | None:
    if "xl/workbook.xml" in names:
        return "xlsx"
    if "xl/workbook.bin" in names:
        return "xlsb"
    return "ods" if {"content.xml", "mimetype"} <= names else None


def _open_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> IO[bytes]:
    try:
        return archive.open(member)
    except (*_DAMAGE, NotImplementedError, ValueError, OSError) as error:
        raise _damaged(error) from None


def _as_it_is(stream: IO[bytes]) -> IO[bytes]:
    return stream
