"""What stays fixed while a chain runs: the training data, the word prior and the model's configuration."""

import math
from dataclasses import dataclass

import numpy as np

from nptot_core.arrays import Booleans, Floats, Integers
from nptot_core.errors import InputError
from nptot_core.sampler.families import Family
from nptot_core.sampler.layout import Layout, lay_out
from nptot_core.sampler.threads import usable_cores
from nptot_core.sampler.time_bins import TimeBins, bin_times
from nptot_core.settings import FitSettings

_WORD_SMOOTHING = {"coarse": 0.3, "normal": 0.1, "fine": 0.02}
_TOKENS_A_BIN, _FEWEST_BINS, _MOST_BINS = 1000, 256, 1024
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
    eta: Floats  # (V,) float32
    threads: int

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
    def n_tokens(self) -> int:
        return len(self.layout.words)

    def random(self, sweep: int) -> np.random.Generator:
        """All randomness comes from the seed and the sweep, so a checkpoint holds none."""
        return np.random.default_rng([self.settings.seed, sweep + 1])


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
) -> Problem:
    """Arrange the `trained` documents of a corpus for sampling."""
    all_lengths = np.diff(offsets)
    chosen = np.flatnonzero(trained & (all_lengths > 0))
    if not len(chosen):
        raise InputError(
            "no training document has a usable word: add documents, or loosen the vocabulary settings"
        )
    n_tokens = int(all_lengths[chosen].sum())
    most_bins = int(np.clip(n_tokens // _TOKENS_A_BIN, _FEWEST_BINS, _MOST_BINS))
    bins, chosen_bins = bin_times(starts[chosen], ends[chosen], most_bins)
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
        eta=_word_prior(layout, n_words, settings),
        threads=min(settings.threads or usable_cores(), math.ceil(n_tokens / _TOKENS_A_THREAD)),
    )


def _word_prior(layout: Layout, n_words: int, settings: FitSettings) -> Floats:
    if settings.priors.word_smoothing:
        return np.full(n_words, settings.priors.word_smoothing, np.float32)
    base = (np.bincount(layout.words, minlength=n_words) + 1.0) ** 0
    return (base * _WORD_SMOOTHING[settings.detail] / base.mean()).astype(np.float32)
