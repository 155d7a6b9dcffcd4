"""What every format is reduced to: numbered records that can be read more than once."""

import io
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from typing import IO, Any

from nptot_core.errors import InputError, Notice
from nptot_core.reading.documents import Skipped
from nptot_core.reading.options import MIB, Limits

Record = dict[str, Any]
Row = tuple[int, Record] | Skipped

_ENCODING_SAMPLE = 1 << 17


class Source:
    """The records of one file. Nested objects are flattened to dotted names."""

    def __init__(self, **facts: Any) -> None:
        self.facts = facts
        """Fields of the Layout: the format, the encoding and the like."""
        self.notices: dict[str, Notice] = {}
        self.name: str | None = None
        self.canonical = False
        """Written for this program: `id`, `timestamp`, `text` and `tokens` mean just that."""

    def rows(self) -> Iterator[Row]:
        raise NotImplementedError

    @property
    def fraction(self) -> float:
        """How far the latest pass over the rows has come."""
        return 0.0

    def notice(self, code: str, detail: str) -> None:
        self.notices.setdefault(code, Notice(code, detail))


@dataclass
class Blob:
    """Bytes that can be opened again and again: a file, or something packed inside one."""

    open: Callable[[], AbstractContextManager[IO[bytes]]]
    fraction: Callable[[], float] = field(default=lambda: 0.0)

    def head(self, size: int) -> bytes:
        with self.open() as stream:
            return stream.read(size)


class Text:
    """A blob with its encoding."""

    def __init__(self, blob: Blob, encoding: str | None, limits: Limits) -> None:
        self.blob = blob
        self.limits = limits
        self.encoding = encoding or _detect_encoding(blob)

    @contextmanager
    def open(self) -> Iterator[IO[str]]:
        codec = "utf-8-sig" if self.encoding == "utf-8" else self.encoding
        with self.blob.open() as stream:
            try:
                yield io.TextIOWrapper(stream, encoding=codec, newline="")
            except UnicodeError as error:
                place = ""
                if isinstance(error, UnicodeDecodeError):
                    near = error.object[max(0, error.start - 30) : error.end + 10]
                    place = f" near {near.decode(error.encoding, 'replace')!r}"
                raise InputError(
                    f"the file is not valid {self.encoding}{place}: set encoding, or save it again as UTF-8"
                ) from None

    def head(self, size: int = MIB) -> str:
        with self.open() as stream:
            return stream.read(size).lstrip("\ufeff")

    def lines(self) -> Iterator[str]:
        """Lines with their ends, none longer than a document may be."""
        longest = self.limits.max_document_bytes
        with self.open() as stream:
            number = 0
            while line := stream.readline(longest + 3):
                number += 1
                if len(line) > longest + 2:
                    raise too_long(self.limits, f"line {number}")
                # Files that were joined end to end keep a byte-order mark at each seam.
                yield line[1:] if line[0] == "\ufeff" else line


def too_long(limits: Limits, place: str) -> InputError:
    return limits.exceeded("max_document_bytes", place, "divide its text among several rows")


def _detect_encoding(blob: Blob) -> str:
    import chardet

    # Plain ASCII says nothing of the encoding, however much of it comes first.
    with blob.open() as stream:
        sample = stream.read(_ENCODING_SAMPLE)
        if sample.count(0) < len(sample) // 4:
            while sample and sample.isascii():
                sample = stream.read(_ENCODING_SAMPLE)
        sample += stream.read(_ENCODING_SAMPLE)
    encoding = chardet.detect(
        sample,
        encoding_era=chardet.EncodingEra.MODERN_WEB | chardet.EncodingEra.LEGACY_MAC,
        max_bytes=2 * _ENCODING_SAMPLE,
        prefer_superset=True,
        no_match_encoding=None,
    )["encoding"]
    if encoding is None:
        raise InputError(
            "the file is not text, nor a workbook, Parquet, gzip or zip file: "
            "save it as CSV or JSON, or set encoding if it is text"
        )
    return encoding.lower()
