"""Walking a JSON text one value at a time, so that an array of any length streams."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import IO, Any

from nptot_core.errors import InputError, LimitError
from nptot_core.reading.encodings import DAMAGE
from nptot_core.reading.options import MIB, Limits
from nptot_core.reading.source import too_long

# Not strict: raw tabs and line breaks inside strings are common, and can mean nothing else.
decode_at = json.JSONDecoder(strict=False).raw_decode

# Between values: white space, and the comments and code fences of a file that was typed or pasted.
_GAP = re.compile(r"(?:[\s\ufeff\x1e\x1a]+|(?://|#|```)[^\r\n]*[\r\n]|```|/\*.*?\*/)*+", re.DOTALL)
_COMMA = re.compile(",")
_LONGEST_LITERAL = 16
_LONGEST_COMMENT = 2000
_MOST_DAMAGED = 100
_SYNTAX = (*'"{}[],:1', "", *"aeflnrstu")

DAMAGED = object()
"""In place of an item of an array that a damaged byte has made invalid."""


def after_gap(text: str) -> str:
    gap = _GAP.match(text)
    return text[gap.end() :] if gap else text


class Cursor:
    def __init__(self, stream: IO[str], limits: Limits) -> None:
        self._stream = stream
        self._limits = limits
        self._buffer = ""
        self._at = 0
        self._ended = False
        self._n_damaged = 0
        self._lines_passed = 0
        self._characters_passed = 0

    @property
    def offset(self) -> int:
        return self._characters_passed + self._at

    def _read_more(self) -> bool:
        more = "" if self._ended else self._stream.read(max(MIB, len(self._buffer) - self._at))
        self._ended = not more
        if more:
            self._lines_passed += self._buffer.count("\n", 0, self._at)
            self._characters_passed += self._at
            self._buffer, self._at = self._buffer[self._at :] + more, 0
        return bool(more)

    def _line(self, at: int) -> int:
        return self._lines_passed + self._buffer.count("\n", 0, at) + 1

    def _invalid(self, problem: str, at: int) -> InputError:
        if at >= len(self._buffer.rstrip()) or problem.startswith("Unterminated"):
            return InputError(f"the JSON is cut off at line {self._line(at)}: send the whole file")
        near = self._buffer[max(0, at - 20) : at + 20]
        return InputError(
            f"the JSON is invalid at line {self._line(at)}, near {near!r} ({problem}): correct it"
        )

    def peek(self) -> str:
        """The next character that is not white space, or '' at the end."""
        while True:
            if (character := self._buffer[self._at : self._at + 1]) and character in '{[",:':
                return character
            if len(self._buffer) - self._at < _LONGEST_COMMENT:
                self._read_more()
            gap = _GAP.match(self._buffer, self._at)
            self._at = gap.end() if gap else self._at
            if self._at < len(self._buffer) or not self._read_more():
                return self._buffer[self._at : self._at + 1]

    def skip(self, pattern: re.Pattern[str]) -> None:
        if self.peek() and (match := pattern.match(self._buffer, self._at)):
            self._at = match.end()

    def _expect(self, character: str) -> None:
        if self.peek() != character:
            raise self._invalid(f"expecting '{character}'", self._at)
        self._at += 1

    def value(self, longest: int | None = None) -> Any:
        """Decode the next value whole."""
        self.peek()
        longest = longest or self._limits.max_document_bytes
        while True:
            try:
                value, end = decode_at(self._buffer, self._at)
            except json.JSONDecodeError as error:
                cut = error.msg.startswith("Unterminated") or error.pos > len(self._buffer) - _LONGEST_LITERAL
                if cut and len(self._buffer) - self._at > longest:
                    raise too_long(self._limits, f"the value at line {self._line(self._at)}") from None
                if cut and self._read_more():
                    continue
                raise self._invalid(error.msg, error.pos) from None
            except RecursionError:
                place = f"the nesting at line {self._line(self._at)}"
                raise self._limits.exceeded("max_json_depth", place, "flatten it") from None
            except ValueError:
                raise self._invalid("a number is too long", self._at) from None
            if end - self._at > longest:
                raise too_long(self._limits, f"the value at line {self._line(self._at)}")
            # A number near the end of the buffer may go on.
            if end + _LONGEST_LITERAL < len(self._buffer) or not self._read_more():
                self._at = end
                return value

    def item(self) -> Any:
        """The next value of an array, or DAMAGED."""
        try:
            return self.value()
        except LimitError:
            raise
        except InputError:
            self._read_more()
            self._n_damaged += 1
            if self._n_damaged > _MOST_DAMAGED or (end := self._end_of_damaged()) is None:
                raise
        self._at = end
        return DAMAGED

    def _end_of_damaged(self) -> int | None:
        """Where the next value would end, if its first damaged byte were the right piece of syntax."""
        if damage := DAMAGE.search(self._buffer, self._at):
            before, after = self._buffer[self._at : damage.start()], self._buffer[damage.end() :]
            for character in _SYNTAX:
                mended = (before + character + after).lstrip()
                with suppress(ValueError, RecursionError):
                    rest = mended[decode_at(mended)[1] :]
                    # What follows is the end of the array, or another item of the same kind.
                    if len(rest) <= len(after) and re.match(rf"\s*(?:\]|,\s*{re.escape(mended[0])})", rest):
                        return len(self._buffer) - len(rest)
        return None

    def items(self) -> Iterator[None]:
        """Stop before each item of an array. The caller reads the item."""
        return self._members("[", "]")

    def fields(self) -> Iterator[str]:
        """Stop before each value of an object, giving its key. The caller reads the value."""
        for _ in self._members("{", "}"):
            if self.peek() != '"':
                raise self._invalid("expecting a name in double quotes", self._at)
            key = self.value()
            self._expect(":")
            yield key

    def _members(self, opening: str, closing: str) -> Iterator[None]:
        self._expect(opening)
        while self.peek() != closing:
            yield
            if self._buffer.startswith(", ", self._at):
                self._at += 2
                continue
            if DAMAGE.match(self.peek()) and closing == "]":
                self._at += 1
                self.skip(_COMMA)
            elif self.peek() != closing:
                self._expect(",")
        self._at += 1
