"""What an append has to know of the rows before it."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Protocol

from nptot_core.corpus.lexicon import Lexicon
from nptot_core.corpus.pools import BETWEEN_ROWS, Pool, merged_pools, stem_of
from nptot_core.corpus.segment import Segment
from nptot_core.reading import Document


@dataclass(frozen=True)
class MergedPool:
    """A pool of format 1, which kept no record of its rows. They are recognised by what they say."""

    pool: Pool
    parts: list[str]
    """Its paragraphs, or its words if it came as tokens or its text is not at hand."""
    in_words: bool

    def n_copies(self, row: Document) -> int:
        run = _words_of(row) if self.in_words else (row.text or "").split(BETWEEN_ROWS)
        starts = (at for at, part in enumerate(self.parts) if not run or part == run[0])
        return sum(self.parts[at : at + len(run)] == run for at in starts)


def _words_of(row: Document) -> list[str]:
    lexicon = Lexicon()
    lexicon.add(row.tokens if row.tokens is not None else row.text or "")
    words, tokens = lexicon.finish()
    return [words[word] for word in tokens.ids.tolist()]


class Earlier(Protocol):
    """Each answer is a look-up, so that a store can give it without reading the corpus."""

    @property
    def n_dimensions(self) -> int | None:
        """The length of the vectors, if there are any."""

    @property
    def japanese(self) -> bool | None:
        """As in a segment."""

    def content_of(self, row_id: str) -> int | None:
        """The hash of the content of the row with this id, if there is one."""

    def length_of(self, pool_id: str) -> int:
        """The characters, or given tokens, in a pool so far."""

    def merged_pools(self, stem: str) -> list[MergedPool]:
        """Those whose ids have this stem, in the corpus's order."""


class EarlierRows:
    """The answers from rows in memory."""

    def __init__(self, rows: Segment) -> None:
        self.n_dimensions = None if rows.vectors is None else int(rows.vectors.shape[1])
        self.japanese = rows.japanese
        self._rows = rows
        self._contents = dict(zip(rows.ids, rows.contents.tolist(), strict=True))
        self._lengths = rows.memberships.pool_lengths() if rows.memberships else {}
        self._merged = defaultdict(list)
        for position in merged_pools(rows):
            self._merged[stem_of(rows.ids[position])].append(position)

    def content_of(self, row_id: str) -> int | None:
        return self._contents.get(row_id)

    def length_of(self, pool_id: str) -> int:
        return self._lengths.get(pool_id, 0)

    def merged_pools(self, stem: str) -> list[MergedPool]:
        rows, found = self._rows, []
        for at in self._merged.get(stem, []):
            pool = Pool(rows.ids[at], float(rows.times.start[at]), float(rows.times.end[at]))
            ids = rows.tokens.ids[rows.tokens.offsets[at] : rows.tokens.offsets[at + 1]]
            found.append(MergedPool(pool, [rows.words[word] for word in ids.tolist()], in_words=True))
        return found
