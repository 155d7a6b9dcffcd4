"""Long texts cut into paragraphs."""

import re
from collections.abc import Iterator
from dataclasses import replace

from nptot_core.reading.documents import Document

_BLANK_LINE = re.compile(r"\n[^\S\n]*\n|\u2029|</p\s*>|<br\s*/?>\s*<br\s*/?>", re.IGNORECASE)
_TAG = re.compile(r"<[^<>]*>")


def paragraphs(text: str) -> list[str]:
    """Between blank lines or HTML paragraphs; in a text that has none, each line is one."""
    text = text.strip()
    pieces = _BLANK_LINE.split(text)
    if len(pieces) == 1:
        pieces = text.split("\n")
    return [piece.strip() for piece in pieces if _TAG.sub("", piece).strip()] or [text]


def split_document(document: Document, parts: list[str], size: int) -> Iterator[Document]:
    """`parts` are the texts of the document's columns. A title stays with the paragraph under it."""
    if document.tokens is not None or not parts:
        yield document
        return
    title = parts[0] if len(parts) > 1 and "\n" not in parts[0] else None
    found = [paragraph for part in parts[bool(title) :] for paragraph in paragraphs(part)]
    if title:
        found[0] = f"{title}\n\n{found[0]}"
    for number, at in enumerate(range(0, len(found), size), 1):
        text = "\n\n".join(found[at : at + size])
        alias = document.alias and f"{document.alias}-{number:03}"
        yield replace(document, id=f"{document.id}-{number:03}", alias=alias, text=text, parent=document.id)
