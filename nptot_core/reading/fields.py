"""One record's fields to one document, under a layout that has been settled."""

from collections.abc import Callable, Collection
from typing import Any

import numpy as np

from nptot_core.reading.documents import Document, Skipped
from nptot_core.reading.encodings import is_damaged
from nptot_core.reading.ids import LONGEST_ID
from nptot_core.reading.options import Layout, Limits
from nptot_core.reading.prose import ABSENT, is_sentence
from nptot_core.reading.records import as_text, clean_text, clean_value
from nptot_core.reading.source import Record, too_long
from nptot_core.reading.vectors import VECTOR, VectorReader, is_vector
from nptot_core.times.spelling import UnreadableError
from nptot_core.times.values import Period

_LONG_CELL = 60


class DocumentMaker:
    """For one pass over the rows. `judged` are the columns that the sample had values of."""

    def __init__(
        self,
        layout: Layout,
        limits: Limits,
        period_of: Callable[[Record, int], Period],
        judged: Collection[str],
        reads_vectors: bool,
    ) -> None:
        self.has_vectors = False
        self.damaged_rows: list[int] = []
        self.late_prose: list[str] = []
        """Columns whose running text begins beyond the sample."""
        self._layout, self._limits, self._period_of = layout, limits, period_of
        # Copied, since a pydantic model's attributes are slower to reach, and every row needs these.
        self._text_columns, self._tokens_column = layout.text_columns, layout.tokens_column
        self._id_column, self._longest = layout.id_column, limits.max_document_bytes
        self._depth = limits.max_json_depth - 1
        self._judged = set(judged)
        self._vectors = VectorReader() if reads_vectors else None
        self._used = {*layout.text_columns, *layout.time_columns, layout.tokens_column, layout.id_column}
        self._used.discard(layout.pool_by)

    def text_parts(self, record: Record, columns: list[str] | None = None) -> list[str]:
        parts: list[str] = []
        for column in columns or self._text_columns:
            text = record.get(column)
            if type(text) is not str:
                text = as_text(clean_value(text, self._depth))
            elif not text.isascii() or "\0" in text:
                text = clean_text(text)
            if "\r" in text:
                text = text.replace("\r\n", "\n").replace("\r", "\n")
            text = text.strip()
            if not text or (len(text) < 24 and text.lower() in ABSENT):
                continue
            # A title is often the opening of the text, or the same text cut short.
            if parts and _opens(parts[-1], text):
                parts[-1] = text
            elif not (parts and _opens(text, parts[-1])):
                parts.append(text)
        if parts or columns or not self._layout.spare_text_columns:
            return parts
        return self.text_parts(record, self._layout.spare_text_columns)

    def document(self, number: int, record: Record, parts: list[str]) -> Document | Skipped:
        depth, used = self._depth, self._used
        identifier = record.get(self._id_column) if self._id_column else ""
        if type(identifier) is not str:
            identifier = as_text(clean_value(identifier, depth))
        identifier = identifier.strip() if identifier.isprintable() else clean_text(identifier).strip()
        if len(identifier) > LONGEST_ID:
            return Skipped(number, f"its id is longer than {LONGEST_ID} characters", "malformed")
        text = "\n\n".join(parts) or None
        tokens = record.get(self._tokens_column) if self._tokens_column else None
        if tokens is not None and (tokens := _as_tokens(tokens)) is None:
            return Skipped(number, "its tokens are not a list of strings", "malformed", identifier or None)
        if text is None and tokens is None:
            return Skipped(number, "it has no text", "empty_text", identifier or None)
        if len(text or tokens or ()) > self._longest:
            raise too_long(self._limits, f"row {number}")
        try:
            start, end = self._period_of(record, number)
        except UnreadableError as error:
            return Skipped(number, str(error), "unreadable_date", identifier or None)
        vector = None
        if VECTOR in record and self._vectors and is_vector(record[VECTOR]):
            vector, used, self.has_vectors = self._vectors.read(record[VECTOR], number), used | {VECTOR}, True
        # Cleaning leaves U+FFFD for a damaged byte, but a sound file may hold that too.
        suspect = "\ufffd" in identifier or "\ufffd" in (text or "".join(tokens or ()))
        metadata = {}
        for name, cell in record.items():
            if name in used:
                continue
            if type(cell) is not str:
                cell = clean_value(cell, depth)
            elif cell := cell.strip():
                if not cell.isprintable():
                    cell = clean_text(cell).replace("\u00a0", " ")
                    suspect = suspect or "\ufffd" in cell
                if len(cell) > _LONG_CELL and name not in self._judged:
                    self._judge(name, cell)
            if not name.isprintable():
                name, suspect = clean_text(name), True
            if cell is not None and cell != "":
                metadata[name] = cell
        if suspect and is_damaged([*record, record]):
            self.damaged_rows.append(number)
        return Document(identifier, start, end, text, tokens, metadata, None, number, vector)

    def _judge(self, column: str, cell: str) -> None:
        self._judged.add(column)
        if is_sentence(cell):
            self.late_prose.append(column)


def _opens(short: str, long: str) -> bool:
    if len(short) > len(long):
        return False
    cut = max(short.rfind("…"), short.rfind("..."))
    return long.startswith(short[:cut].rstrip() if cut > max(20, len(short) - 40) else short) and (
        len(short) > 20 or short == long
    )


def _as_tokens(cell: Any) -> list[str] | None:
    if not isinstance(cell, list | tuple | np.ndarray):
        return None
    tokens = cell.tolist() if isinstance(cell, np.ndarray) else list(cell)
    try:
        joined = "".join(tokens)
    except TypeError:
        return None
    return tokens if clean_text(joined) is joined else [clean_text(token) for token in tokens]
