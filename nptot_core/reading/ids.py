"""An id for every document of an upload, the same whenever the same rows are sent."""

import hashlib
from collections.abc import Container, Iterable

from xxhash import xxh3_64_intdigest

from nptot_core.reading.documents import Document, Skipped
from nptot_core.reading.names import is_row_counter

LONGEST_ID = 500
_ROW_BITS = 40


def content_id(document: Document, known: Container[str], copies: dict[str, int]) -> str:
    """The same row has the same id in any file; identical rows of one file are numbered."""
    # As text, so that a number has one spelling in CSV, JSON and a workbook.
    metadata = sorted(
        (key, str(value)) for key, value in document.metadata.items() if not is_row_counter(key)
    )
    content = ascii([float(document.start), document.text, document.tokens, metadata]).encode()
    digest = hashlib.sha256(content).hexdigest()[:20]
    if digest not in known:
        return digest
    copies[digest] = copies.get(digest, 1) + 1
    return f"{digest}.{copies[digest]}"


def _mark(document: Document) -> int:
    """Of the text and the date, within one process. A post that is fetched twice gains likes: no metadata."""
    start, tokens = document.start, document.tokens
    return hash(document.text if tokens is None else tuple(tokens)) ^ hash(start if start == start else None)


def _longer_id(document: Document) -> str:
    start, tokens = document.start, document.tokens
    body = document.text or "" if tokens is None else "\0".join(tokens)
    seed = int(start * 1000) % (1 << 64) if start == start else 0
    return f"{document.id}~{xxh3_64_intdigest(body.encode(), seed) >> 16:012x}"


def shared_ids(documents: Iterable[Document]) -> set[str]:
    """The ids that different documents have."""
    first: dict[str, int] = {}
    marks = ((document.id, _mark(document)) for document in documents if document.id)
    return {name for name, mark in marks if first.setdefault(name, mark) != mark}


class IdGiver:
    """Keeps the ids of one pass apart. A second text under the id `7` becomes `7~` and a hash of it.

    An append passes its `shared` ids. Any of their texts may be the one that the corpus has under the
    plain id, so each gets the longer id, and the other form as its alias.
    """

    def __init__(self, shared: Container[str] | None = None) -> None:
        self.n_lengthened = 0
        self.example = ""
        self._shared = shared
        self._copies: dict[str, int] = {}
        # The hash and the row of each id in one integer, which takes a third of the memory of a pair.
        self._seen: dict[str, int] = {}

    def give(self, document: Document) -> Document | Skipped:
        seen, given = self._seen, document.id
        if not given:
            document.id = content_id(document, seen, self._copies)
            seen[document.id] = document.row
            return document
        mark = _mark(document)
        earlier = seen.get(given)
        if earlier is not None or self._shared is not None:
            longer = _longer_id(document)
            if given in (self._shared or ()) or (earlier is not None and earlier >> _ROW_BITS != mark):
                document.id, document.alias, earlier = longer, given, seen.get(longer)
                self.n_lengthened += earlier is None
                self.example = self.example or f"{longer!r} in row {document.row}"
            else:
                document.alias = longer
            if earlier is not None:
                reason = f"its id {given!r}, text and date are those of row {earlier % (1 << _ROW_BITS)}"
                return Skipped(document.row, reason, "repeated_id", given)
        seen[document.id] = mark << _ROW_BITS | document.row
        return document
