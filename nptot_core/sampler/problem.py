"""What stays fixed while a chain runs: the training data, the word prior and the model's configuration."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from xxhash import xxh3_64_hexdigest

from nptot_core.arrays import Booleans, Floats, Integers
from nptot_core.corpus.partial_vectors import PartialVectors
from nptot_core.errors import InputError
from nptot_core.sampler.families import Family
from nptot_core.sampler.layout import Layout, lay_out, word_tokens
from nptot_core.sampler.meaning_step import Placed, Pull
from nptot_core.sampler.past import Past
from nptot_core.sampler.seeds import Seeding
from nptot_core.sampler.time_bins import TimeBins, bin_times
from nptot_core.settings import FitSettings, Priors
from nptot_core.threads import usable_cores


class Detail(NamedTuple):
    """What the `detail` setting sets."""

    word_smoothing: float
    least_split_gain: float  # nats a token of the corpus; it keeps the count from growing with sheer size
    start_factor: float  # times the square root of the tokens: the topics to start from


_DETAILS = {
    "coarse": Detail(0.15, 2e-3, 0.02),
    "normal": Detail(0.045, 5e-4, 0.08),
    "fine": Detail(0.012, 1e-4, 0.2),
}
# With vectors, what a split must gain for each token, and for each vector, of a topic of the usual size.
# Tuned by benchmarks/meaning.py.
WORD_GAIN, VECTOR_GAIN = 0.15, 1.2
_FEWEST_TEXTS_A_TOPIC = 5  # on average; a few vectors always fall into tight pairs and triples
# Tuned there too. The values that best predict the words are lower, and give topics that agree less with
# people's categories and between seeds.
SHARPNESS, STRENGTH_RANGE = 20.0, (10, 40)
# Beyond these a corpus starts with no more topics, unless its documents have vectors.
_MANY_TOKENS, _MANY_DOCUMENTS = 2_500_000, 2500
_TOKENS_A_DOCUMENT = 100  # what a shorter document counts as, in that size
_TOKENS_A_BIN, _FEWEST_BINS, _MOST_BINS = 1000, 256, 1024
_DOCUMENTS_A_BIN, _BINS_OF_ANY_CORPUS = 16, 24
_TOKENS_A_THREAD = 10_000  # with fewer, waking a thread costs more than it saves


@dataclass(frozen=True)
class Problem:
    """The five models differ only in the three properties below."""

    settings: FitSettings
    layout: Layout
    documents: Integers  # the corpus position of each document of the layout
    n_documents: int  # in the corpus
    bins: TimeBins
    volume: Integers  # (T + 1,) training tokens in each bin, and undated
    lengths: Integers  # the distinct document lengths
    length_counts: Integers
    commonest_word_tokens: int
    n_words: int
    threads: int
    placed: Placed | None  # None with words alone
    past: Past | None = None  # in an update; the bins, volume and lengths are then still the whole corpus's
    seeding: Seeding | None = None
    chain: int = 0  # which of the fit's chains this is

    @property
    def finds_topics(self) -> bool:
        return self.settings.kind == "nptot"

    @property
    def words_see_time(self) -> bool:
        return not self.settings.kind.startswith("lda")

    @property
    def single_peak(self) -> Family | None:
        """The shape of each topic's one component, or None for mixtures under the time HDP."""
        return _SINGLE_PEAKS.get(self.settings.kind)

    @property
    def family(self) -> Family:
        return self.single_peak or "gaussian"

    @property
    def detail(self) -> Detail:
        return _DETAILS[self.settings.detail]

    @property
    def eta(self) -> float:
        return self.settings.priors.word_smoothing or self.detail.word_smoothing

    @property
    def smallest_topic(self) -> float:
        """The fewest tokens that count as a theme: 50, but less in a small corpus and more in a large one."""
        size = self.scale * self.n_tokens
        return max(min(50, size / 50), 2e-4 * size, 6)

    @property
    def most_topics(self) -> int:
        """What a small corpus can bear out. Left alone, its chain gives a topic to every few words."""
        by_tokens = math.ceil(5 * self.detail.start_factor * math.sqrt(self.n_tokens))
        if self.placed:
            return max(min(len(self.documents) // _FEWEST_TEXTS_A_TOPIC, 5 * self.usual_topics), 2)
        return min(len(self.documents), max(by_tokens, self.usual_topics))

    @property
    def usual_topics(self) -> int:
        """Where a chain starts. From only a few topics, the topics of very short texts all merge into one."""
        n_documents = min(self.scale * len(self.documents), _MANY_DOCUMENTS)
        n_documents = max(n_documents, self._n_vectors)
        size = max(min(self.scale * self.n_tokens, _MANY_TOKENS), _TOKENS_A_DOCUMENT * n_documents)
        return math.ceil(self.detail.start_factor * math.sqrt(size))

    @property
    def least_split_gain(self) -> float:
        """Nats a token of the corpus. With vectors, long texts' repeated words must not shatter topics."""
        return max(self.detail.least_split_gain, WORD_GAIN / self.usual_topics if self.placed else 0)

    @property
    def direction_price(self) -> float:
        """The nats that one more topic must gain, where vectors add to the evidence."""
        return VECTOR_GAIN * self._n_vectors / self.usual_topics

    @property
    def _n_vectors(self) -> float:
        return self.scale * len(self.placed.documents) if self.placed else 0.0

    @property
    def seeded_slots(self) -> Integers:
        return self.seeding.slots if self.seeding else np.zeros(0, np.int64)

    @property
    def n_lasting(self) -> int:
        """The first slots, whose topics stay in place to the end: the past's, and the seeded ones."""
        return max(self.past.n_topics if self.past else 0, int(self.seeded_slots.max(initial=-1)) + 1)

    @property
    def scale(self) -> float:
        return self.past.scale if self.past else 1.0

    @property
    def vectors_key(self) -> str | None:
        return xxh3_64_hexdigest(self.placed.directions.data) if self.placed else None

    @property
    def n_tokens(self) -> int:
        """Those that are sampled."""
        return len(self.layout.words)

    @property
    def n_corpus_tokens(self) -> int:
        return int(self.volume.sum())

    def random(self, sweep: int, passes_left: int = 0) -> np.random.Generator:
        """All randomness comes from the seed, the chain and the sweep, so a checkpoint holds none."""
        return np.random.default_rng([self.settings.seed, sweep + 1, self.chain, passes_left])


_SINGLE_PEAKS: dict[str, Family] = {"tot": "beta", "lda-unimodal": "gaussian"}


def pose(
    words: Integers,
    offsets: Integers,
    n_words: int,
    starts: Floats,
    ends: Floats,
    trained: Booleans,
    settings: FitSettings,
    rounds: int | None = None,
    directions: PartialVectors | None = None,
) -> Problem:
    """Arrange the `trained` documents of a corpus for sampling. `directions` are of the whole corpus."""
    all_lengths = np.diff(offsets)
    chosen = np.flatnonzero(trained & (all_lengths > 0))
    if not len(chosen):
        raise InputError(
            "no training document has a usable word: add documents, or loosen the vocabulary settings"
        )
    n_tokens = int(all_lengths[chosen].sum())
    bins, chosen_bins = bin_documents(starts[chosen], ends[chosen], all_lengths[chosen])
    layout, documents = lay_out(
        words, offsets, chosen, chosen_bins, np.random.default_rng(settings.seed), rounds
    )
    lengths, length_counts = np.unique(all_lengths[chosen], return_counts=True)
    return Problem(
        settings=settings,
        layout=layout,
        documents=documents,
        n_documents=len(all_lengths),
        bins=bins,
        volume=np.bincount(chosen_bins, all_lengths[chosen], len(bins) + 1).astype(np.int64),
        lengths=lengths,
        length_counts=length_counts,
        commonest_word_tokens=int(word_tokens(layout.words, n_words).max()),
        n_words=n_words,
        threads=min(settings.threads or usable_cores(), math.ceil(n_tokens / _TOKENS_A_THREAD)),
        placed=None
        if directions is None
        else _placed(directions[documents], all_lengths[documents], settings.priors),
    )


def bin_documents(starts: Floats, ends: Floats, lengths: Integers) -> tuple[TimeBins, Integers]:
    """As many bins as these training documents bear out, and each one's bin."""
    most_bins = int(np.clip(lengths.sum() // _TOKENS_A_BIN, _FEWEST_BINS, _MOST_BINS))
    # A document's tables all share its date, so with few documents a bin, components would fit their noise.
    most_bins = min(most_bins, max(len(lengths) // _DOCUMENTS_A_BIN, _BINS_OF_ANY_CORPUS))
    return bin_times(starts, ends, most_bins)


def _placed(directions: PartialVectors, lengths: Integers, priors: Priors) -> Placed | None:
    documents = directions.positions
    if not len(documents):
        return None
    # A vector counts for as much as a typical text's words. Much more would blur a subject's languages.
    typical = float(np.clip(np.median(lengths[documents]), *STRENGTH_RANGE))
    pull = Pull(priors.meaning_sharpness or SHARPNESS, priors.meaning_strength or typical)
    return Placed(documents, np.asarray(directions.present(), np.int16), pull)
