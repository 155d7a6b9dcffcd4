"""Telling a file's format from its bytes."""

import re
import zipfile
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import IO

from nptot_core.errors import InputError
from nptot_core.reading.archives import (
    TABLE_SUFFIXES,
    TEXT_SUFFIXES,
    Member,
    TextFilesSource,
    is_clutter,
    is_compressed,
    member_name,
    suffix,
)
from nptot_core.reading.chats import chat_source
from nptot_core.reading.citations import citation_source
from nptot_core.reading.delimited import DelimitedSource
from nptot_core.reading.feeds import FeedSource, declared_encoding, is_feed
from nptot_core.reading.json_files import json_source
from nptot_core.reading.mail import ENVELOPE, MailSource
from nptot_core.reading.names import is_familiar
from nptot_core.reading.nexis import nexis_source
from nptot_core.reading.options import MIB, Limits, ReadOptions
from nptot_core.reading.parquet import ParquetSource
from nptot_core.reading.parts import Part, PartsSource, group_parts
from nptot_core.reading.source import Blob, Source, Text
from nptot_core.reading.unpacking import Unpacker, naming_damage
from nptot_core.reading.workbooks import check_workbook_size, workbook_kind, workbook_source

_UNREAD_BYTES = {
    rb"%PDF-": "a PDF: extract its text first",
    rb"(?s).{257}ustar[ \x00]": "a tar archive: pack the files as a zip",
    rb"7z\xbc\xaf|Rar!\x1a": "a 7z or RAR archive: pack the files as a zip",
    rb"SQLite format 3\x00": "a SQLite database: export a table as CSV",
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a": "an image: send a table or a zip of texts",
    rb"\{\\rtf": "an RTF document: save it as plain text",
}
_UNREAD_TEXT = {
    r"\s*<(?:\?xml|!doctype|html)\b": "XML or HTML, and not an RSS or Atom feed: convert it to CSV or JSON",
    r"(?:[^\n,]*\n){0,5}\s*@(?:article|book|inproceedings|misc)\s*\{": "BibTeX: export it as RIS or CSV",
}
# The posts within the account archives of Twitter and Mastodon.
_OWN_POSTS = re.compile(r"(?:^|/)(?:tweets?(?:-part\d+)?\.js|outbox\.json)$")
_DEEPEST_PACKING = 3
_RIVAL_WEIGHT = 0.25


class Opener:
    """Opens one upload. What it spools or leaves open is released by `resources`."""

    def __init__(self, path: Path, options: ReadOptions, limits: Limits, resources: ExitStack) -> None:
        self._options, self._limits, self._resources = options, limits, resources
        self._unpacker = Unpacker(path, limits, resources)
        self._zips: dict[Blob, Source] = {}

    def open(self) -> Source:
        return self._source(self._unpacker.upload)

    def _source(self, blob: Blob) -> Source:
        if blob.depth > _DEEPEST_PACKING:
            raise InputError("the file is an archive of archives: unpack it and send the texts")
        magic, encoding = blob.head(512), self._options.encoding
        if found := self._unpacker.decompressed(blob, magic):
            source = self._source(found[1])
            source.facts["compression"] = found[0]
            return source
        if magic.startswith((b"PK\x03\x04", b"PK\x05\x06")):
            return self._zips.get(blob) or self._zip(blob)
        if magic.startswith(b"PAR1\x15"):
            return ParquetSource(self._unpacker.on_disk(blob), self._limits)
        if magic.startswith(b"\xd0\xcf\x11\xe0"):
            path = self._unpacker.on_disk(blob)
            if path.stat().st_size > self._limits.max_workbook_bytes:
                raise self._limits.exceeded("max_workbook_bytes", "the workbook", "save the sheet as CSV")
            return workbook_source(path, "xls", self._options.sheet, self._limits)
        for unread, what in _UNREAD_BYTES.items():
            if re.match(unread, magic):
                raise InputError(f"the file is {what}")
        if ENVELOPE.match(magic.lstrip(b"\xef\xbb\xbf\r\n")):
            return MailSource(blob, encoding, self._limits)
        return self._text_source(Text(blob, encoding or declared_encoding(magic), self._limits))

    def _text_source(self, text: Text) -> Source:
        head = text.head()
        if not head.strip() and len(head) < MIB:
            raise InputError("the file is empty: send one with a row for each document")
        source = self._by_opening(text, head)
        if not self._options.encoding and not text.encoding.startswith("utf") and text.is_guessed:
            detail = (
                f"The file is not UTF-8 and was read as {text.encoding}. If letters look wrong, set encoding."
            )
            source.notice("legacy_encoding", detail)
        return source

    def _by_opening(self, text: Text, head: str) -> Source:
        if is_feed(head):
            return FeedSource(text)
        for unread, what in _UNREAD_TEXT.items():
            if re.match(unread, head[:2000], re.IGNORECASE):
                raise InputError(f"the file is {what}")
        delimiter = self._options.delimiter
        return (
            json_source(text, head)
            or citation_source(text, head)
            or (None if delimiter else nexis_source(text, head) or chat_source(text, head))
            or DelimitedSource(text, delimiter)
        )

    def _zip(self, blob: Blob) -> Source:
        path = self._unpacker.on_disk(blob)
        with naming_damage():
            archive = self._resources.enter_context(zipfile.ZipFile(path))
            names = set(archive.namelist())
            if any(member.flag_bits & 1 for member in archive.infolist()):
                raise InputError("the zip has a password: pack it again without one")
            if kind := workbook_kind(names):
                with archive:
                    check_workbook_size(archive, self._limits)
                return workbook_source(path, kind, self._options.sheet, self._limits)
        if "[Content_Types].xml" in names:
            raise InputError("the file is a Word or PowerPoint document: save it as plain text")
        self._unpacker.check_expansion(sum(member.file_size for member in archive.infolist()))
        members = [
            Member(name, self._unpacker.inside(blob, partial(_open_member, archive, info)), info.file_size)
            for info in archive.infolist()
            if not is_clutter(name := member_name(info))
        ]
        source = self._zips[blob] = self._members(sorted(members, key=lambda member: member.name))
        source.facts["compression"] = "zip"
        return source

    def _members(self, members: list[Member]) -> Source:
        texts = [member for member in members if suffix(member.name) in TEXT_SUFFIXES]
        writings = [member for member in texts if not _is_paperwork(member.name)]
        tables = [member for member in members if member.size and _is_table(member)]
        if posts := [member for member in members if _OWN_POSTS.search(member.name)]:
            writings, tables = [], posts
        elif writings and not tables and self._is_export(writings[0].blob):
            writings, tables = [], [member for member in writings if member.size]
        if not texts and not tables:
            raise InputError("the zip holds no text file or table: it needs .txt, .csv, .json or .xlsx files")
        if len(writings) > len(tables) or not tables:
            for member in (member for member in texts if is_compressed(member.name)):
                if found := self._unpacker.decompressed(member.blob, member.blob.head(512)):
                    member.blob = found[1]
            return TextFilesSource(members, self._options.encoding, self._limits)
        parts = {Part(member.name, partial(self._source, member.blob)): member for member in tables}
        source = PartsSource(chosen := _documents_among(list(parts)))
        read = {parts[part] for part in chosen}
        if others := [member for member in members if member not in read]:
            example = max(others, key=lambda member: (_is_table(member), member.size))
            detail = f"{len(others)} file(s) in the zip, such as {example.name!r}, were not read."
            source.notice("other_files", detail)
        return source

    def _is_export(self, blob: Blob) -> bool:
        """Databases, chat programs and mailing lists name their exports .txt too."""
        try:
            source = self._source(blob)
        except InputError:
            return False
        headed = sum(map(is_familiar, source.facts.get("columns", ()))) >= 2
        if source.facts["format"] == "chat":
            return "sender" in source.facts["columns"]
        return headed or source.facts["format"] in ("ris", "medline", "wos", "jsonl", "nexis", "mbox")


def _documents_among(parts: list[Part]) -> list[Part]:
    """The parts that hold the documents. An export has lists of its users, channels or codes beside them."""
    best, *others = group_parts(parts)
    chosen = set(best.parts)
    for group in others:
        if group.weight >= _RIVAL_WEIGHT * best.weight:
            if group.has_header and best.has_header:
                names = f"{best.parts[0].name!r} and {group.parts[0].name!r}"
                raise InputError(f"{names} have different columns: send one of them")
            chosen.update(group.parts)
    return [part for part in parts if part in chosen]


def _is_table(member: Member) -> bool:
    if suffix(member.name) == ".xml":
        return is_feed(member.blob.head(4096).decode(errors="ignore"))
    return suffix(member.name) in TABLE_SUFFIXES


def _is_paperwork(name: str) -> bool:
    return name.rpartition("/")[2].lower().startswith(("readme", "license", "licence", "codebook"))


def _open_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> IO[bytes]:
    with naming_damage():
        return archive.open(member)
