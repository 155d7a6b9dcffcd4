"""Seeded corpora whose topics, share curves and bursts are known, for tests and benchmarks."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from scipy import sparse

from nptot_core.arrays import Floats, Integers

if TYPE_CHECKING:
    from nptot_core.searchable import Corpus

Resolution = Literal["second", "day", "month", "year"]
Volume = Literal["even", "growing", "bursty"] | Sequence[float]

_UNITS = {"second": "s", "day": "D", "month": "M", "year": "Y"}
_SYLLABLES = [consonant + vowel for consonant in "bdfghjklmnprstvz" for vowel in "aeiou"]
_GRID = 2400
_CHUNK_CELLS = 2_000_000
_BORROWED_WORDS = 20
_BORROWED_MASS = 0.1
_CURVE_FLOOR = 0.1


@dataclass(frozen=True)
class Burst:
    """A rise that multiplies some topics' weights. `at` and `width` are fractions of the span.

    It is a Gaussian bell or, if `sudden`, a story that breaks at once and fades.
    """

    topics: tuple[int, ...]
    at: float
    width: float = 0.01
    height: float = 8.0
    sudden: bool = False


@dataclass(frozen=True, eq=False)
class Planted:
    """A generated corpus and its truth. Documents are in no order of time."""

    vocabulary: list[str]
    topic_word: Floats  # (K, V)
    words: Integers  # (N,) document after document
    offsets: Integers  # (D + 1,)
    document_counts: sparse.csr_array  # (D, K) tokens drawn from each topic
    dates: Any  # (D,) datetime64 at the resolution asked for; NaT if undated
    clusters: Integers  # (D,)
    sources: Integers  # (D,)
    grid: Floats  # (G,) seconds since 1970, evenly spaced over the span
    curves: Floats  # (G, K) true shares on the grid
    volume: Floats  # (G,) relative number of documents on the grid

    @property
    def start(self) -> Floats:
        """Each document's date in seconds since 1970; NaN if undated."""
        return _seconds(self.dates)

    @property
    def end(self) -> Floats:
        """The exclusive end of each document's date."""
        return _seconds(self.dates + 1)

    @property
    def ids(self) -> list[str]:
        return [f"d{position}" for position in range(len(self.dates))]

    @property
    def times(self) -> list[str | None]:
        """The dates as ISO text, cut to their resolution."""
        return [None if text == "NaT" else text for text in np.datetime_as_string(self.dates).tolist()]

    @property
    def token_lists(self) -> list[list[str]]:
        tokens = np.array(self.vocabulary, dtype=object)[self.words]
        return [part.tolist() for part in np.split(tokens, self.offsets[1:-1])]

    @property
    def texts(self) -> list[str]:
        return [" ".join(tokens) for tokens in self.token_lists]

    def records(self) -> Iterator[dict[str, Any]]:
        """Stream the documents as rows of a file: id, timestamp, text, source and speech (the cluster)."""
        spelling = np.array(self.vocabulary, dtype=object)
        for position, time in enumerate(self.times):
            yield {
                "id": f"d{position}",
                "timestamp": time,
                "text": " ".join(spelling[self.words[self.offsets[position] : self.offsets[position + 1]]]),
                "source": f"outlet-{self.sources[position]}",
                "speech": f"speech-{self.clusters[position]}",
            }

    def corpus(self) -> "Corpus":
        """The tokens and dates, without metadata."""
        from nptot_core.searchable import Corpus

        return Corpus.from_tokens(self.token_lists, self.times)

    def share(self, seconds: Floats) -> Floats:
        """(n, K) true shares at moments given in seconds since 1970."""
        return _interpolate(self.grid, self.curves, np.asarray(seconds, dtype=float))

    def period_share(self, start: Floats, end: Floats) -> Floats:
        """(n, K) true shares of periods: the curves averaged over the period's expected volume."""
        moments = np.linspace(start, end, 33, axis=1)
        moments = (moments[:, 1:] + moments[:, :-1]) / 2
        weights = np.interp(moments, self.grid, self.volume)[:, :, None] + 1e-12
        shares = self.share(moments.ravel()).reshape(*moments.shape, -1)
        averages: Floats = (shares * weights).sum(axis=1) / weights.sum(axis=1)
        return averages

    def match(self, topic_word: Floats, vocabulary: Sequence[str]) -> tuple[Integers, Floats]:
        """For each true topic, the nearest fitted row and the total variation between their words."""
        column = {word: index for index, word in enumerate(self.vocabulary)}
        known = [index for index, word in enumerate(vocabulary) if word in column]
        fitted = np.zeros((len(topic_word), len(column)))
        fitted[:, [column[vocabulary[index]] for index in known]] = topic_word[:, known]
        distances = np.array([1 - np.minimum(fitted, truth).sum(axis=1) for truth in self.topic_word])
        return distances.argmin(axis=1), distances.min(axis=1)


def stories(n_topics: int, count: int, seed: int = 0) -> list[Burst]:
    """Sudden bursts of random topics, times, lengths and heights, as in news."""
    random = np.random.default_rng(seed)
    drawn = random.integers(n_topics, size=count), random.random(count)
    sizes = random.uniform(0.004, 0.02, count), random.lognormal(2, 0.5, count)
    return [
        Burst((int(topic),), at, width, height, sudden=True)
        for topic, at, width, height in zip(*drawn, *sizes, strict=True)
    ]


def plant(
    n_topics: int = 12,
    n_documents: int = 2400,
    document_length: int = 75,
    *,
    n_words: int = 1500,
    peaks: tuple[int, int] = (1, 4),
    bursts: Sequence[Burst] = (),
    volume: Volume = "even",
    resolution: Resolution = "day",
    first_year: int = 2000,
    years: int = 20,
    concentration: float = 1.0,
    length_spread: float = 0.0,
    cluster_size: int = 1,
    n_sources: int = 1,
    newcomer: bool = False,
    undated: float = 0.0,
    seed: int = 0,
) -> Planted:
    """Generate a corpus. Topics and curves depend on the seed alone, not on the number of documents.

    peaks: the fewest and most peaks of a topic; (0, 0) gives flat themes.
    volume: a named shape, or the relative volumes of equal parts of the span ([1, 10], or [1, 0, 1]).
    concentration: of the Dirichlet that draws a document's mixture around the shares at its date.
    length_spread: the standard deviation of the log of a document's length.
    cluster_size: documents that share one date, one source and one parent mixture.
    newcomer: the last source starts at mid-span and gives half of its words to topic 0, beside `curves`.
    undated: the fraction of clusters that lose their date.
    """
    word_random, curve_random, random = np.random.default_rng(seed).spawn(3)
    topic_word = _topic_words(word_random, n_topics, n_words)
    positions = (np.arange(_GRID) + 0.5) / _GRID
    curves = _curves(curve_random, positions, n_topics, peaks, bursts)
    density = _density(curve_random, positions, volume)
    first, last = _seconds((np.array([first_year, first_year + years]) - 1970).astype("datetime64[Y]"))
    grid = first + positions * (last - first)

    n_clusters = -(-n_documents // cluster_size)
    clusters = (np.arange(n_documents) // cluster_size).astype(np.int32)
    placed = (random.choice(_GRID, n_clusters, p=density) + random.random(n_clusters)) / _GRID
    moments = first + placed * (last - first)
    sources = random.integers(0, np.where(newcomer & (placed < 0.5), max(n_sources - 1, 1), n_sources))
    dates = (
        np.floor(moments).astype(np.int64).astype("datetime64[s]").astype(f"datetime64[{_UNITS[resolution]}]")
    )
    dates[random.random(n_clusters) < undated] = np.datetime64("NaT")
    stretch = random.lognormal(-(length_spread**2) / 2, length_spread, n_documents)
    lengths = np.maximum(np.rint(document_length * stretch), 1).astype(np.int64)

    counts, words = [], []
    step = max(_CHUNK_CELLS // (max(n_topics, document_length) * cluster_size), 1)
    for low in range(0, n_clusters, step):
        expected = _interpolate(grid, curves, moments[low : low + step])
        if newcomer:
            joined = sources[low : low + step] == n_sources - 1
            expected[joined] = (expected[joined] + np.eye(n_topics)[0]) / 2
        if cluster_size > 1:
            expected = _dirichlet(random, 3 * concentration * expected)
        members = slice(low * cluster_size, (low + step) * cluster_size)
        mixtures = _dirichlet(random, concentration * expected[clusters[members] - low])
        drawn = random.multinomial(lengths[members], mixtures)
        counts.append(sparse.csr_array(drawn.astype(np.float32)))
        words.append(_draw_words(random, drawn, topic_word))

    return Planted(
        vocabulary=[_spell(index) for index in range(n_words)],
        topic_word=topic_word,
        words=np.concatenate(words),
        offsets=np.concatenate([[0], np.cumsum(lengths)]),
        document_counts=sparse.csr_array(sparse.vstack(counts)),
        dates=dates[clusters],
        clusters=clusters,
        sources=sources[clusters],
        grid=grid,
        curves=curves,
        volume=density,
    )


def _seconds(dates: Any) -> Floats:
    return np.where(np.isnat(dates), np.nan, dates.astype("datetime64[s]").astype(np.int64))


def _spell(index: int) -> str:
    """A pronounceable word that is a stop word in no language."""
    size = len(_SYLLABLES)
    return "".join(_SYLLABLES[(index // size**place + 7 * place * index) % size] for place in range(3)) + "x"


def _interpolate(grid: Floats, curves: Floats, moments: Floats) -> Floats:
    place = np.interp(moments, grid, np.arange(len(grid)))
    below = np.minimum(place.astype(int), len(grid) - 2)
    above = (place - below)[:, None]
    values: Floats = curves[below] * (1 - above) + curves[below + 1] * above
    return values


def _topic_words(random: np.random.Generator, n_topics: int, n_words: int) -> Floats:
    """Each topic owns a block of words with Zipf weights, and borrows a few from anywhere."""
    topic_word = np.zeros((n_topics, n_words))
    for row, own in zip(topic_word, np.array_split(random.permutation(n_words), n_topics), strict=True):
        weights = 1 / (np.arange(len(own)) + 2)
        row[own] = (1 - _BORROWED_MASS) * weights / weights.sum()
        borrowed = random.choice(n_words, min(_BORROWED_WORDS, n_words), replace=False)
        row[borrowed] += _BORROWED_MASS * random.dirichlet(np.ones(len(borrowed)))
    return topic_word


def _bell(positions: Floats, centre: float, width: float) -> Floats:
    heights: Floats = np.exp(-0.5 * ((positions - centre) / width) ** 2)
    return heights


def _curves(
    random: np.random.Generator,
    positions: Floats,
    n_topics: int,
    peaks: tuple[int, int],
    bursts: Sequence[Burst],
) -> Floats:
    weights = np.full((len(positions), n_topics), _CURVE_FLOOR)
    for topic in range(n_topics):
        for _ in range(random.integers(peaks[0], peaks[1] + 1)):
            bell = _bell(positions, random.uniform(0.03, 0.97), random.uniform(0.03, 0.08))
            weights[:, topic] += random.uniform(0.6, 1.4) * bell
    weights *= random.uniform(0.8, 1.2, n_topics) / weights.mean(axis=0)
    for burst in bursts:
        age = (positions - burst.at) / burst.width
        shape = (age >= 0) / (1 + np.abs(age)) ** 2 if burst.sudden else _bell(age, 0, 1)
        weights[:, list(burst.topics)] *= 1 + burst.height * shape[:, None]
    shares: Floats = weights / weights.sum(axis=1, keepdims=True)
    return shares


def _density(random: np.random.Generator, positions: Floats, volume: Volume) -> Floats:
    density: Floats = np.ones(len(positions))
    if not isinstance(volume, str):
        density = np.asarray(volume, dtype=float)[(positions * len(volume)).astype(int)]
    elif volume == "growing":
        density = 30.0**positions
    elif volume == "bursty":
        for centre in random.uniform(0.05, 0.95, 4):
            density += 15 * _bell(positions, centre, 0.01)
    density /= density.sum()
    return density


def _dirichlet(random: np.random.Generator, weights: Floats) -> Floats:
    # In logs, since a gamma draw with a tiny shape underflows to zero.
    logs = np.log(random.gamma(weights + 1)) - random.exponential(size=weights.shape) / (weights + 1e-300)
    draws: Floats = np.exp(logs - logs.max(axis=1, keepdims=True))
    draws /= draws.sum(axis=1, keepdims=True)
    return draws


def _draw_words(random: np.random.Generator, counts: Integers, topic_word: Floats) -> Integers:
    """Words for (documents, K) counts, shuffled within each document."""
    owners = np.repeat(np.tile(np.arange(len(counts)), counts.shape[1]), counts.T.ravel())
    words = []
    for row, total in zip(topic_word, counts.sum(axis=0), strict=True):
        used = np.flatnonzero(row)
        words.append(random.choice(used, total, p=row[used]))
    return np.concatenate(words)[np.argsort(owners + random.random(len(owners)))].astype(np.int32)
