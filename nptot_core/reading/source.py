"""What every format is reduced to: numbered records that can be read more than once."""

import io
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import IO, Any, TypeVar

from nptot_core.errors import InputError, Notice
from nptot_core.reading.documents import Skipped
from nptot_core.reading.encodings import not_valid, settle_encoding
from nptot_core.reading.options import MIB, Limits

Record = dict[str, Any]
Row = tuple[int, Record] | Skipped
Opening = TypeVar("Opening")

PART_DATE = "part_date"


class Source:
    """The records of one file. Nested objects are flattened to dotted names."""

    streams = False
    """It holds none of its rows, and so is cheap to keep."""

    def __init__(self, **facts: Any) -> None:
        self.facts = facts
        """Fields of the Layout: the format, the encoding and the like."""
        self.notices: dict[str, Notice] = {}
        self.name: str | None = None
        self.canonical = False
        """Written for this program: `id`, `timestamp`, `text` and `tokens` mean just that."""
        self.text_columns: list[str] = []
        """Where the format itself says that the text is."""

    def rows(self) -> Iterator[Row]:
        raise NotImplementedError

    @property
    def fraction(self) -> float:
        """How far the latest pass over the rows has come."""
        return 0.0

    def date_by_parts(self, least: int) -> bool:
        """Give each row the date in its sheet's or file's name as PART_DATE, if `least` of them differ."""
        return False

    def locate(self, row: int) -> str:
        """A row's place, as its file's owner would look for it."""
        return f"row {row}"

    def notice(self, code: str, detail: str) -> None:
        self.notices.setdefault(code, Notice(code, detail))


@dataclass(eq=False)
class Blob:
    """Bytes that can be opened again and again: a file, or something packed inside one."""

    open: Callable[[], AbstractContextManager[IO[bytes]]]
    fraction: Callable[[], float] = field(default=lambda: 0.0)
    depth: int = 0
    """How many layers of packing are around it."""

    def head(self, size: int) -> bytes:
        with self.open() as stream:
            return stream.read(size)


class Text:
    """A blob with its encoding. Damaged bytes of UTF-8 are kept as `encodings.DAMAGE`."""

    def __init__(self, blob: Blob, encoding: str | None, limits: Limits) -> None:
        self.blob = blob
        self.limits = limits
        self.is_guessed = encoding is None
        with blob.open() as stream:
            self.encoding = settle_encoding(stream, encoding)

    @contextmanager
    def open(self) -> Iterator[IO[str]]:
        is_utf8 = self.encoding.startswith("utf-8")
        codec, errors = ("utf-8-sig", "surrogateescape") if is_utf8 else (self.encoding, "strict")
        with self.blob.open() as stream:
            try:
                yield io.TextIOWrapper(stream, encoding=codec, errors=errors, newline="")
            except UnicodeDecodeError as error:
                near = error.object[max(0, error.start - 30) : error.end + 10]
                raise not_valid(self.encoding, near.decode(self.encoding, "replace")) from None
            except UnicodeError:
                raise not_valid(self.encoding, "") from None

    def head(self, size: int = MIB) -> str:
        with self.open() as stream:
            return stream.read(size).lstrip("\ufeff")

    def lines(self) -> Iterator[str]:
        """Lines with their ends, none longer than a document may be."""
        longest = self.limits.max_document_bytes
        with self.open() as stream:
            for number, line in enumerate(iter(partial(stream.readline, longest + 3), ""), 1):
                if len(line) > longest + 2:
                    raise too_long(self.limits, f"line {number}")
                # Files that were joined end to end keep a byte-order mark at each seam.
                yield line[1:] if line[0] == "\ufeff" else line

    def entries(
        self, opening_of: Callable[[str], Opening | None]
    ) -> Iterator[tuple[int, Opening | None, list[str]]]:
        """The number, the opening and the lines of each run of lines. Only a preamble has no opening."""
        first, size, opening = 0, 0, None
        lines: list[str] = []
        for number, line in enumerate(self.lines(), 1):
            line = line.rstrip("\r\n")
            if found := opening_of(line):
                if lines:
                    yield first, opening, lines
                opening, lines, size = found, [], 0
            if lines or line.strip():
                first = first if lines else number
                lines.append(line)
                if (size := size + len(line) + 1) > self.limits.max_document_bytes:
                    raise too_long(self.limits, f"the record at line {first}")
        if lines:
            yield first, opening, lines


class TextSource(Source):
    streams = True

    def __init__(self, text: Text, **facts: Any) -> None:
        super().__init__(encoding=text.encoding, **facts)
        self.text = text

    @property
    def fraction(self) -> float:
        return self.text.blob.fraction()


def too_long(limits: Limits, place: str) -> InputError:
    return limits.exceeded("max_document_bytes", place, "divide its text among several rows")
