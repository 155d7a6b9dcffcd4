"""Reads new documents exactly as a fit read its own."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nptot_core.corpus.lexicon import Lexicon
from nptot_core.reading import Document


@dataclass(frozen=True, eq=False)
class Encoder:
    vocabulary: list[str]

    @cached_property
    def index(self) -> dict[str, int]:
        return {word: position for position, word in enumerate(self.vocabulary)}

    def encode(self, document: Document | str | Sequence[str]) -> NDArray[np.int32]:
        return self.encode_many([document])[0]

    def encode_many(
        self, documents: Iterable[Document | str | Sequence[str]]
    ) -> tuple[NDArray[np.int32], NDArray[np.int64]]:
        lexicon = Lexicon()
        for document in documents:
            if isinstance(document, Document):
                document = document.tokens if document.tokens is not None else document.text or ""
            lexicon.add(document)
        words, tokens = lexicon.finish()
        ids = np.array([self.index.get(word, -1) for word in words], np.int32)[tokens.ids]
        known = tokens.renamed(ids).only(ids >= 0)
        return known.ids, known.offsets

    def to_json(self) -> dict[str, Any]:
        return {"vocabulary": self.vocabulary}

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Encoder":
        return cls(stored["vocabulary"])
