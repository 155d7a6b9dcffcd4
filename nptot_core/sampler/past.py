"""The documents that an update does not sample again, as counts that stay fixed while its chain runs."""

from dataclasses import dataclass

from scipy import sparse

from nptot_core.arrays import Floats, Integers


@dataclass(frozen=True, eq=False)
class Past:
    """Its K topics hold the chain's first K slots throughout, and never die."""

    words: sparse.csr_array  # (K, V) float32 mean tokens
    whole_words: sparse.coo_array  # the same in whole numbers, which is what the word step counts in
    tables: Integers  # (K,)
    cells: Integers  # (T + 1, K) what the time model sees
    direction_sums: Floats  # (K, dimensions) float32; no columns with words alone
    scale: float  # the corpus's size over that of the sampled documents, for judging what is a large topic

    @property
    def n_topics(self) -> int:
        return len(self.tables)

    def add_words(self, n_wk: Integers) -> None:
        topics, words = self.whole_words.coords
        n_wk[words, topics] += self.whole_words.data.astype(n_wk.dtype)

    def add_tables(self, tables: Integers, cells: Integers) -> None:
        tables[: self.n_topics] += self.tables
        cells[:, : self.n_topics] += self.cells

    def words_of(self, topic: int) -> tuple[Integers, Floats]:
        """A topic's words and their counts."""
        entries = slice(*self.words.indptr[topic : topic + 2])
        return self.words.indices[entries], self.words.data[entries]
