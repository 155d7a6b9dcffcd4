"""JSON Lines, read line by line so that a broken one costs only itself."""

import json
from collections.abc import Iterator
from typing import Any

import orjson

from nptot_core.reading.documents import Skipped
from nptot_core.reading.json_cursor import after_gap, decode_at
from nptot_core.reading.records import as_row, too_deep
from nptot_core.reading.source import Row, Text, TextSource

_PLAIN = frozenset({str, int, bool, type(None)})


def _without_last_comma(line: str, error: json.JSONDecodeError) -> Any:
    """A comma before the last brace can mean nothing else."""
    body = line.rstrip().removesuffix("}").rstrip()
    if not (line.rstrip().endswith("}") and body.endswith(",")):
        raise error
    return json.loads(body[:-1] + "}", strict=False)


class JsonLinesSource(TextSource):
    def __init__(self, text: Text) -> None:
        super().__init__(text, format="jsonl")

    def rows(self) -> Iterator[Row]:
        limits = self.text.limits
        widest, is_plain = limits.max_columns, True
        for number, line in enumerate(self.text.lines(), 1):
            # orjson is quicker, but strict, and makes floats of long integers. So it reads only plain files.
            if is_plain:
                try:
                    value = orjson.loads(line)
                except orjson.JSONDecodeError:
                    value = None
                if type(value) is dict and len(value) <= widest:
                    is_plain = _PLAIN.issuperset(map(type, value.values()))
                    if is_plain:
                        yield number, value
                        continue
            if line[:1] != "{":
                line = after_gap(f"{line}\n")
            # Files joined end to end can put two records on one line.
            while line:
                try:
                    try:
                        value, end = decode_at(line)
                    except json.JSONDecodeError as error:
                        value, end = _without_last_comma(line, error), len(line)
                except RecursionError:
                    raise too_deep(limits, number) from None
                except ValueError as error:
                    problem = (
                        f"{error.msg} at column {error.colno}"
                        if isinstance(error, json.JSONDecodeError)
                        else ""
                    )
                    yield Skipped(
                        number, f"it is not valid JSON ({problem or 'a number is too long'})", "malformed"
                    )
                    break
                yield as_row(value, number, limits)
                line = line[end:].lstrip(" \t\r\n,\ufeff\x1a") if line[end:] != "\n" else ""
