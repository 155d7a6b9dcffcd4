"""The one file format of models, corpora and checkpoints: a zip of a JSON header and NumPy arrays.

Nothing is pickled and nothing is compressed, so reading a file runs no code and takes no more memory
than the file's own size.
"""

import io
import json
import math
import shutil
import struct
import tempfile
import threading
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from tokenize import TokenError
from typing import IO, Any, TypeVar, cast

import numpy as np
from isal.isal_zlib import crc32
from numpy.lib import format as npy
from numpy.typing import DTypeLike, NDArray

from nptot_core.errors import InputError, NotFoundError

Header = dict[str, Any]
Arrays = dict[str, NDArray[Any]]
Stored = Mapping[str, NDArray[Any]]
Value = TypeVar("Value")

_FORMAT = "nptot"
_MANIFEST = "nptot.json"
_PLAIN_DTYPES = "biufSU"
_CHUNK_BYTES = 1 << 22
_ZIP_ENTRY_HEADER_BYTES = 30  # it ends with the lengths of the two fields that follow it
_MOST_ARRAY_HEADER_BYTES = 10_000
_DAMAGE = (
    zipfile.BadZipFile,
    EOFError,
    KeyError,
    NotImplementedError,
    OverflowError,
    RecursionError,
    SyntaxError,
    TokenError,
    TypeError,
    ValueError,
    struct.error,
)


class ArchiveError(InputError):
    """A file is cut off, foreign, inconsistent or newer than this software."""


# These name their cause already. A stored file is not found if it was deleted while being read.
_NAMED = ArchiveError, NotFoundError


def write_archive(
    file: IO[bytes],
    kind: str,
    header: Mapping[str, Any],
    arrays: Stored,
    version: int = 1,
) -> None:
    """Write to a binary file, which need not seek. The same content always gives the same bytes."""
    manifest = {"format": _FORMAT, "kind": kind, "version": version, "arrays": list(arrays), "header": header}
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr(zipfile.ZipInfo(_MANIFEST), json.dumps(manifest, default=_python_value))
        for name, array in arrays.items():
            with archive.open(zipfile.ZipInfo(f"{name}.npy"), "w", force_zip64=True) as entry:
                _write_array(entry, np.asarray(array, order="C"))


class StoredArrays(Stored):
    """An open archive's arrays, read each time that they are asked for. Safe to share between threads."""

    def __init__(self, reader: "_Reader", entries: dict[str, zipfile.ZipInfo]) -> None:
        self._reader, self._entries = reader, entries

    def __getitem__(self, name: str) -> NDArray[Any]:
        return self._reader.array(self._entries[name])

    def __contains__(self, name: object) -> bool:
        return name in self._entries

    def __iter__(self) -> Iterator[str]:
        return iter(self._entries)

    def __len__(self) -> int:
        return len(self._entries)

    def part(self, prefix: str) -> "StoredArrays":
        return StoredArrays(self._reader, part(prefix, self._entries))


class _Reader:
    """Reads a zip's entries straight into arrays. `zipfile` copies them twice, and checks them slowly."""

    def __init__(self, file: IO[bytes], kind: str) -> None:
        self._file, self._kind, self._lock = file, kind, threading.Lock()

    def array(self, entry: zipfile.ZipInfo) -> NDArray[Any]:
        with _undamaged(self._kind):
            with self._lock:
                self._file.seek(entry.header_offset + _ZIP_ENTRY_HEADER_BYTES - 4)
                self._file.seek(sum(struct.unpack("<HH", self._file.read(4))), io.SEEK_CUR)
                content = np.empty(entry.file_size, np.uint8)
                _fill(self._file, content.data)
            if crc32(content.data) != entry.CRC:
                raise ValueError("wrong checksum")
            return _as_array(content)


def read_archive(file: IO[bytes], kind: str, version: int = 1) -> tuple[Header, Arrays]:
    """Read what `write_archive` wrote, of `version` or older. The arrays are writable and in C order."""
    with seekable(file) as opened:
        header, arrays = open_archive(opened, kind, version)
        return header, dict(arrays)


def open_archive(file: IO[bytes], kind: str, version: int = 1) -> tuple[Header, StoredArrays]:
    """As `read_archive`, for a file that can seek, and stays open and unchanged while its arrays are read."""
    size = file.seek(0, io.SEEK_END)
    file.seek(0)
    opening = file.read(_ZIP_ENTRY_HEADER_BYTES + len(_MANIFEST))
    if not opening.startswith(b"PK") or opening[_ZIP_ENTRY_HEADER_BYTES:] != _MANIFEST.encode():
        found = "is empty" if size == 0 else f"is not an nptot {kind} file"
        raise ArchiveError(f"The file {found}. Use a {kind} file exactly as nptot saved or exported it.")
    with _undamaged(kind):
        archive = zipfile.ZipFile(file)
        _check_entries(archive.infolist(), size)
        manifest = json.loads(archive.read(_MANIFEST))
        _check_manifest(manifest, kind, version)
        entries = {name: archive.getinfo(f"{name}.npy") for name in manifest["arrays"]}
        return manifest["header"], StoredArrays(_Reader(file, kind), entries)


@contextmanager
def seekable(file: IO[bytes]) -> Iterator[IO[bytes]]:
    """The file, or a temporary copy if it cannot seek."""
    if file.seekable():
        yield file
        return
    with tempfile.TemporaryFile() as spool:
        shutil.copyfileobj(file, spool, _CHUNK_BYTES)
        yield spool


@contextmanager
def _undamaged(kind: str) -> Iterator[None]:
    try:
        yield
    except _NAMED:
        raise
    except _DAMAGE as error:
        raise ArchiveError(
            f"The {kind} file is cut off or damaged. Copy, download or save it again."
        ) from error


@contextmanager
def consistent(kind: str) -> Iterator[None]:
    """Wrap the code that builds objects from an archive: what it trips over is a fault of the file."""
    try:
        yield
    except _NAMED:
        raise
    except (ArithmeticError, AttributeError, LookupError, RecursionError, TypeError, ValueError) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else str(error).partition("\n")[0]
        raise ArchiveError(
            f"The {kind} file is inconsistent ({cause[:200]}). Save or export it again."
        ) from error


def checked_array(
    arrays: Stored,
    name: str,
    dtype: DTypeLike,
    shape: Sequence[int | None],
    *,
    low: float | None = None,
    high: float | None = None,
    allow_nan: bool = False,
) -> NDArray[Any]:
    """One array of an archive, as `dtype`, proven fit for kernels, which check no bounds.

    None in `shape` is any length; `low` and `high` are inclusive. Call it inside `consistent`.
    """
    array, wanted = arrays[name], np.dtype(dtype)
    if array.dtype.kind.replace("u", "i") != wanted.kind.replace("u", "i"):
        raise ValueError(f"'{name}' holds {array.dtype}, not {wanted}")
    if array.ndim != len(shape) or any(n not in (None, m) for n, m in zip(shape, array.shape, strict=True)):
        raise ValueError(f"'{name}' has the wrong shape, {array.shape}")
    with np.errstate(over="ignore"):
        converted = array.astype(wanted, copy=False)
    if array.size == 0 or wanted.kind not in "iuf":
        return converted
    if wanted.kind != "f" and converted is not array and not np.array_equal(converted, array):
        raise ValueError(f"'{name}' holds a value out of range")
    if allow_nan:
        least, most = np.fmin.reduce(converted, axis=None), np.fmax.reduce(converted, axis=None)
    else:
        least, most = converted.min(), converted.max()
    if np.isinf(least) or np.isinf(most) or (np.isnan(least) and not allow_nan):
        raise ValueError(f"'{name}' holds a value that is not a finite number")
    if (low is not None and least < low) or (high is not None and most > high):
        raise ValueError(f"'{name}' holds a value out of range")
    return converted


def packed_texts(texts: Sequence[str]) -> NDArray[np.uint8]:
    """A long list as an array, since a header is read whole whenever its archive is opened."""
    return np.frombuffer(json.dumps(list(texts), separators=(",", ":")).encode(), np.uint8)


def checked_texts(arrays: Stored, name: str) -> list[str]:
    """Undo `packed_texts`. Call it inside `consistent`."""
    texts = json.loads(str(checked_array(arrays, name, np.uint8, (None,)).data, "ascii"))
    if not isinstance(texts, list) or set(map(type, texts)) - {str}:
        raise ValueError(f"'{name}' is not a list of texts")
    return texts


def nested(prefix: str, arrays: Stored) -> Arrays:
    """Name one part's arrays so that they can share an archive with another's."""
    return {f"{prefix}/{name}": array for name, array in arrays.items()}


def part(prefix: str, arrays: Mapping[str, Value]) -> dict[str, Value]:
    """Undo `nested`."""
    folder = f"{prefix}/"
    return {name.removeprefix(folder): arrays[name] for name in arrays if name.startswith(folder)}


def _python_value(value: object) -> Any:
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    raise TypeError(f"an archive's header cannot hold {type(value).__name__}")


def _write_array(entry: IO[bytes], array: NDArray[Any]) -> None:
    if array.dtype.kind not in _PLAIN_DTYPES:
        raise TypeError(f"an archive cannot hold an array of {array.dtype}")
    npy.write_array_header_1_0(entry, npy.header_data_from_array_1_0(array))
    content = _bytes_of(array)
    for start in range(0, len(content), _CHUNK_BYTES):
        entry.write(content[start : start + _CHUNK_BYTES])


def _fill(file: IO[bytes], target: memoryview) -> None:
    while len(target):
        if not (count := cast(io.BufferedIOBase, file).readinto(target)):
            raise EOFError
        target = target[count:]


def _as_array(content: NDArray[np.uint8]) -> NDArray[Any]:
    header = io.BytesIO(content[:_MOST_ARRAY_HEADER_BYTES].data)
    if npy.read_magic(header) != (1, 0):
        raise ValueError("unknown array format")
    shape, fortran_order, dtype = npy.read_array_header_1_0(header)
    values = content[header.tell() :]
    plain = dtype.kind in _PLAIN_DTYPES and dtype.itemsize > 0 and not fortran_order
    if not plain or math.prod(shape) * dtype.itemsize != len(values):
        raise ValueError("an array is not what its header says")
    return np.require(values.view(dtype).reshape(shape), dtype.newbyteorder("="), ["ALIGNED"])


def _bytes_of(array: NDArray[Any]) -> memoryview:
    return array.reshape(-1).view(np.uint8).data


def _check_entries(entries: list[zipfile.ZipInfo], file_size: int) -> None:
    # Compressed or overlapping entries are how a small file could fill the memory.
    stored = all(
        entry.compress_type == zipfile.ZIP_STORED
        and not entry.flag_bits & 1
        and 0 <= entry.header_offset < file_size
        for entry in entries
    )
    if not stored or sum(entry.file_size for entry in entries) > file_size:
        raise ValueError("entries are not stored plainly")


def _check_manifest(manifest: Any, kind: str, version: int) -> None:
    if manifest["format"] != _FORMAT:
        raise ValueError("unknown format")
    if manifest["kind"] != kind:
        raise ArchiveError(f"This is an nptot {str(manifest['kind'])[:40]} file; a {kind} file is needed.")
    if manifest["version"] > version:
        raise ArchiveError(
            f"The {kind} file is of a newer format (version {manifest['version']}) than this nptot "
            f"reads (version {version}). Upgrade nptot to open it."
        )
    if not isinstance(manifest["header"], dict) or len(set(manifest["arrays"])) != len(manifest["arrays"]):
        raise ValueError("malformed manifest")
