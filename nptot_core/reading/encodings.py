"""From bytes to text: the encoding, damaged bytes, and UTF-8 that was encoded twice."""

import codecs
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import IO, Any

from nptot_core.errors import InputError

DAMAGE = re.compile(r"[\udc80-\udcff]+")
"""Bytes that are not UTF-8, as the error handler `surrogateescape` keeps them."""

_CHUNK = 1 << 17
_ENOUGH_BYTES = 64
_STRAY_PLACES = 2


@dataclass
class _Evidence:
    """The first parts of a file that are not plain ASCII, which says nothing of the encoding."""

    sample: bytes
    is_wide: bool
    n_sound: int = 0
    n_damaged: int = 0
    n_places: int = 0
    example: str = ""

    @property
    def is_utf8(self) -> bool:
        """Other encodings spell a UTF-8 sequence only by chance, so most of their bytes look damaged."""
        sound = self.sample.startswith(codecs.BOM_UTF8) or self.n_sound >= 2 * self.n_damaged
        return sound and not self.is_wide


def _gather(stream: IO[bytes]) -> _Evidence:
    chunk = stream.read(_CHUNK)
    if chunk.count(0) > len(chunk) // 4 or chunk.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return _Evidence(chunk, is_wide=True, n_places=len(chunk))
    evidence = _Evidence(b"", is_wide=False)
    decode = codecs.getincrementaldecoder("utf-8")("surrogateescape").decode
    while chunk:
        following = stream.read(_CHUNK)
        text = decode(chunk, not following)
        if not text.isascii():
            evidence.sample += chunk if len(evidence.sample) < 2 * _CHUNK else b""
            sound = text.encode(errors="ignore")
            evidence.n_sound += len(sound) - len(text.encode("ascii", "ignore"))
            if first := DAMAGE.search(text):
                places = DAMAGE.findall(text)
                evidence.n_places += len(places)
                evidence.n_damaged += sum(map(len, places))
                evidence.example = evidence.example or text[max(0, first.start() - 30) : first.start() + 10]
            if evidence.n_sound + evidence.n_damaged >= _ENOUGH_BYTES:
                evidence.sample += following
                break
        chunk = following
    return evidence


def settle_encoding(stream: IO[bytes], stated: str | None) -> str:
    if stated and not stated.startswith("utf-8"):
        return stated
    evidence = _gather(stream)
    if evidence.is_utf8 or (stated and evidence.n_places <= _STRAY_PLACES):
        return "utf-8-sig" if evidence.sample.startswith(codecs.BOM_UTF8) else "utf-8"
    if stated:
        raise not_valid(stated, DAMAGE.sub("\ufffd", evidence.example))
    import chardet

    encoding = chardet.detect(
        evidence.sample,
        encoding_era=chardet.EncodingEra.MODERN_WEB | chardet.EncodingEra.LEGACY_MAC,
        max_bytes=2 * _CHUNK,
        prefer_superset=True,
        no_match_encoding=None,
    )["encoding"]
    if encoding is None:
        raise InputError(
            "the file is not text, nor a workbook, Parquet, gzip or zip file: "
            "save it as CSV or JSON, or set encoding if it is text"
        )
    return encoding.lower()


def not_valid(encoding: str, near: str) -> InputError:
    place = f" near {near!r}" if near else ""
    return InputError(f"the file is not valid {encoding}{place}: set encoding, or save it again as UTF-8")


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)


def is_damaged(value: Any) -> bool:
    return any(map(DAMAGE.search, _strings(value)))


def decoded_again(value: Any) -> Any:
    """With each 'thÃ©' in it as 'thé'."""
    if isinstance(value, list):
        return [decoded_again(item) for item in value]
    if isinstance(value, dict):
        return {key: decoded_again(item) for key, item in value.items()}
    if not isinstance(value, str) or value.isascii():
        return value
    # Importing it registers the codec: Windows-1252 with its five gaps filled from Latin-1.
    import ftfy.bad_codecs  # noqa: F401

    for encoding in ("latin-1", "sloppy-windows-1252"):
        try:
            return value.encode(encoding).decode()
        except UnicodeError:
            continue
    return value


def is_encoded_twice(records: Iterable[dict[str, Any]]) -> bool | None:
    """Whether UTF-8 was taken for Latin-1 and encoded again, as Meta's exports are. None if all is ASCII."""
    garbled, n_others = [], 0
    for text in (text for record in records for text in _strings(record) if not text.isascii()):
        # A sample's cell may be cut inside a character.
        if any(decoded_again(cut) != cut for cut in (text[: len(text) - n] for n in range(4))):
            garbled.append(text)
        elif (n_others := n_others + 1) > 5 + len(garbled):
            return False
    if not garbled or 10 * n_others > len(garbled):
        return False if n_others else None
    from ftfy.badness import is_bad

    # 'NESTLÉ®' can be decoded again too, and means what it says.
    return any(map(is_bad, garbled))
