"""Reads new documents exactly as a fit read its own."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, NonNegativeInt

from nptot_core.corpus.lexicon import Lexicon
from nptot_core.corpus.rules import Rewriter, Rules
from nptot_core.corpus.tokeniser import MAX_DIGITS, lower, visible
from nptot_core.corpus.tokens import offsets_of
from nptot_core.reading import Document

# Stand-ins for words that no rule names. The tokeniser gives neither.
_OTHER_WORD = "\0"
_OTHER_NUMBER = "٠" * (MAX_DIGITS + 1)

Readable = Document | str | Sequence[str]


class _Stored(BaseModel):
    vocabulary: list[str]
    rules: Rules
    n_documents: NonNegativeInt
    n_trained: NonNegativeInt


@dataclass(frozen=True, eq=False)
class Encoder:
    vocabulary: list[str]
    rules: Rules = field(default_factory=Rules)
    n_documents: int = 0
    """The size of the corpus that was fitted."""
    n_trained: int = 0
    """How many of its first documents were trained on whatever their hash, as it was too small to split."""

    @cached_property
    def index(self) -> dict[str, int]:
        return {word: position for position, word in enumerate(self.vocabulary)}

    @cached_property
    def _rewriter(self) -> Rewriter:
        return Rewriter(self.rules, [*self.vocabulary, _OTHER_WORD, _OTHER_NUMBER])

    @cached_property
    def _spellings(self) -> dict[str, int]:
        """Lets a text find the words of a model whose tokens were given with capitals."""
        if self.rules.stop_words.lists:
            return self._rewriter.index
        plain = {lower(visible(word)): position for word, position in reversed(self.index.items())}
        return plain | self._rewriter.index

    def encode(self, document: Readable) -> NDArray[np.int32]:
        """The word ids of one text or list of tokens. Words outside the vocabulary are left out."""
        return self.encode_many([document])[0]

    def encode_many(self, documents: Iterable[Readable]) -> tuple[NDArray[np.int32], NDArray[np.int64]]:
        """Flat word ids and offsets, as in a TrainingSet."""
        lexicon, kinds = Lexicon(japanese=self.rules.japanese), []
        for document in documents:
            if isinstance(document, Document):
                document = document.tokens if document.tokens is not None else document.text or ""
            lexicon.add(document)
            kinds.append(not isinstance(document, str))
        words, tokens = lexicon.finish()
        given = np.array(kinds, bool)
        known = self._rewriter.index if given.any() else self._spellings
        other = {False: known[_OTHER_WORD], True: known[_OTHER_NUMBER]}
        terms = np.array([known.get(word, other[word.isdecimal()]) for word in words], np.int32)

        ids, lengths = [np.zeros(0, np.int32)], [np.zeros(0, np.int64)]
        for span, block in tokens.blocks():
            rewritten = self._rewriter.rewrite(block.renamed(terms[block.ids]), given[span])
            in_vocabulary = rewritten.tokens.ids < len(self.vocabulary)
            found = rewritten.tokens.only(in_vocabulary & ~rewritten.stopped, seamless=True)
            ids.append(found.ids)
            lengths.append(found.lengths)
        return np.concatenate(ids), offsets_of(np.concatenate(lengths))

    def to_json(self) -> dict[str, Any]:
        return {
            "vocabulary": self.vocabulary,
            "rules": self.rules.model_dump(mode="json"),
            "n_documents": self.n_documents,
            "n_trained": self.n_trained,
        }

    @classmethod
    def from_json(cls, values: dict[str, Any]) -> "Encoder":
        """Undo `to_json`. Raises ValueError if the values are malformed."""
        stored = _Stored.model_validate(values)
        if len({*stored.vocabulary, _OTHER_WORD}) <= len(stored.vocabulary):
            raise ValueError("its vocabulary repeats a word")
        return cls(stored.vocabulary, stored.rules, stored.n_documents, stored.n_trained)
