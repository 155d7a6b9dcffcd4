"""Expanding compressed bytes, and putting them on disk, within the limits."""

import bz2
import gzip
import io
import lzma
import re
import sys
import tempfile
import zipfile
import zlib
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import IO, Any

from nptot_core.errors import InputError, LimitError
from nptot_core.reading.options import MIB, Limits
from nptot_core.reading.source import Blob

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

Opening = Callable[[], AbstractContextManager[IO[bytes]]]
Decompress = Callable[[IO[bytes]], Any]

# Dumps such as Reddit's are written with the largest window, which a reader must ask for.
_ANY_WINDOW = {int(zstd.DecompressionParameter.window_log_max): 31}
_COMPRESSIONS: dict[str, tuple[re.Pattern[bytes], Decompress]] = {
    "gzip": (re.compile(rb"\x1f\x8b"), gzip.open),
    "bzip2": (re.compile(rb"BZh\d1AY"), bz2.open),
    "xz": (re.compile(rb"\xfd7zXZ"), lzma.open),
    "zstd": (re.compile(rb"\x28\xb5\x2f\xfd|[P-_]\*M\x18"), partial(zstd.open, options=_ANY_WINDOW)),
}
_PACKING_ERRORS = (
    *(EOFError, OSError, NotImplementedError, ValueError),
    *(zlib.error, lzma.LZMAError, zstd.ZstdError, zipfile.BadZipFile),
)
# Deflate reaches about 1,000 on one repeated byte; the most repetitive real exports stay far below.
_LARGEST_RATIO = 500
_RATIO_APPLIES_FROM = 64 * MIB


@contextmanager
def naming_damage() -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except _PACKING_ERRORS as error:
        raise InputError(f"the compressed file is damaged or cut off ({error}): send it again") from None


class _Expanding(io.RawIOBase):
    """Counts what comes out of a decompressor, and words its failures."""

    def __init__(self, stream: IO[bytes], check: Callable[[int], None]) -> None:
        self._stream, self._check = stream, check
        self._size = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        with naming_damage():
            data = self._stream.read(len(buffer))
        self._size += len(data)
        self._check(self._size)
        buffer[: len(data)] = data
        return len(data)


class Unpacker:
    """For one upload. What it spools is released by `resources`."""

    def __init__(self, path: Path, limits: Limits, resources: ExitStack) -> None:
        self._limits, self._resources = limits, resources
        self._spooled_size = 0
        self._reading: IO[bytes] | None = None
        try:
            with path.open("rb") as file:
                path = path if path.is_file() else self._spool(file, "max_upload_bytes")
        except IsADirectoryError:
            raise InputError(f"{str(path)!r} is a folder: pack its text files as a zip") from None
        except (FileNotFoundError, NotADirectoryError, PermissionError) as error:
            raise InputError(f"cannot read {str(path)!r}: {error.strerror}") from None
        self._upload_size = path.stat().st_size
        if self._upload_size > limits.max_upload_bytes:
            raise limits.exceeded("max_upload_bytes", "the file", "compress it or send it in parts")
        self.upload = Blob(partial(self._open_upload, path), self._fraction)
        self._paths = {self.upload: path}
        self._expansions: dict[Blob, Blob] = {}
        self._sizes_by_depth: Counter[int] = Counter()

    def _open_upload(self, path: Path) -> IO[bytes]:
        self._reading = path.open("rb", buffering=1 << 16)
        return self._reading

    def _fraction(self) -> float:
        file = self._reading
        return 1.0 if file is None or file.closed else file.tell() / max(1, self._upload_size)

    def decompressed(self, blob: Blob, magic: bytes) -> tuple[str, Blob] | None:
        """The compression that the first bytes announce, and what it holds."""
        for name, (signature, decompress) in _COMPRESSIONS.items():
            if signature.match(magic):
                if blob not in self._expansions:
                    self._expansions[blob] = self.inside(blob, blob.open, decompress)
                    self._test_expansion(self._expansions[blob])
                return name, self._expansions[blob]
        return None

    def inside(self, outer: Blob, open_packed: Opening, unpack: Decompress = lambda stream: stream) -> Blob:
        """Something packed in `outer`. All that is packed equally deep shares one limit on its size."""
        depth, reached = outer.depth + 1, 0

        def count(size: int) -> None:
            nonlocal reached
            if size > reached:
                self._sizes_by_depth[depth] += size - reached
                reached = size
                self.check_expansion(self._sizes_by_depth[depth])

        @contextmanager
        def expand() -> Iterator[IO[bytes]]:
            with open_packed() as packed, unpack(packed) as stream:
                yield io.BufferedReader(_Expanding(stream, count), 1 << 16)

        return Blob(expand, outer.fraction, depth)

    def _test_expansion(self, blob: Blob) -> None:
        """Run a file that expands suspiciously into its limit now, which is far quicker than parsing it."""
        with blob.open() as stream:
            size = 0
            while chunk := stream.read(MIB):
                size += len(chunk)
                if size > 8 * MIB and size < 20 * self._upload_size * blob.fraction():
                    break

    def check_expansion(self, size: int) -> None:
        if size > self._limits.max_expanded_bytes:
            raise self._limits.exceeded("max_expanded_bytes", "the expanded file", "send it in parts")
        if size > max(_RATIO_APPLIES_FROM, _LARGEST_RATIO * self._upload_size):
            raise LimitError(
                f"the file expands to more than {_LARGEST_RATIO} times its size, which texts do not: "
                "send it uncompressed"
            )

    def on_disk(self, blob: Blob) -> Path:
        """For the formats that must seek."""
        if blob not in self._paths:
            with blob.open() as stream:
                self._paths[blob] = self._spool(stream, "max_expanded_bytes")
        return self._paths[blob]

    def _spool(self, stream: IO[bytes], limit: str) -> Path:
        path = Path(self._resources.enter_context(tempfile.TemporaryDirectory(prefix="nptot-"))) / "upload"
        with path.open("wb") as file:
            while chunk := stream.read(MIB):
                self._spooled_size += file.write(chunk)
                if self._spooled_size > getattr(self._limits, limit):
                    raise self._limits.exceeded(limit, "the file", "send it in parts")
        return path
