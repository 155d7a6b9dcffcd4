"""Which topics make up one theme: Ward's (1963) clustering by their words, documents and vectors.

Topics of one era share its idiom, and so look alike whatever their subjects. Each measure of likeness is
therefore taken net of what the topics' closeness in time predicts.
"""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from nptot_core.answers.counterparts import counterparts
from nptot_core.arrays import Floats
from nptot_core.prediction.coherence import top_words
from nptot_core.result.merged import mean_by_size, membership
from nptot_core.result.result import Result

_ERAS = 16
_MOST_DOCUMENTS = 30_000
_TOP_WORDS = 200
# Set by reading the themes of speeches and of Arabic and English headlines. `python -m benchmarks.themes`
# lists a model's themes.
_DOCUMENTS_WEIGHT = 0.5  # beside that of words
_SIZE_POWER = 0.25  # at 1, small topics would be joined whatever they say; at 0, large ones would snowball
_CLOSE_LIKENESS = 4.0  # in standard deviations
_APART = 0.6  # corpora of one language had eigenvalues of up to 0.32
_FEWEST_TOPICS_A_LANGUAGE = 5
_LEAK = 0.02


def themes(
    result: Result, likeness: Floats, groups: Sequence[Sequence[int]], n_themes: int, room: Floats
) -> list[list[int]]:
    """Join groups of fitted topics until `n_themes` remain. Each is a list of places in `groups`.

    Background topics join each other first, and subjects only when nothing else is left to join. A group
    whose `room` is finite takes in fewer tokens than that, and no other such group.
    """
    n_groups, sizes = len(groups), result.topic_sizes
    everything = [*groups, *zip(set(range(len(sizes))).difference(*groups))]
    masses = (sizes + 1) ** _SIZE_POWER
    products = mean_by_size(mean_by_size(likeness, masses, everything).T, masses, everything)
    products, masses = products[:n_groups, :n_groups], (masses @ membership(everything))[:n_groups]
    background = mean_by_size(result.background[:, None].astype(float), sizes, everything)[:n_groups, 0] > 0.5
    distances = products.diagonal()[:, None] + products.diagonal() - 2 * products
    costs = distances / (1 / masses[:, None] + 1 / masses)
    # Far more than any cost, since those are bounded by the masses.
    tiers = (
        1e3
        * masses.sum()
        * (np.not_equal.outer(background, background) * 1.0 - np.outer(background, background))
    )
    np.fill_diagonal(tiers, np.inf)
    found = {place: [place] for place in range(n_groups)}
    room, tokens = room.copy(), (sizes @ membership(everything))[:n_groups]
    tokens[np.isfinite(room)] = np.inf

    def bar_misfits(place: int) -> None:
        barred = (np.isfinite(room) & (tokens[place] >= room)) | (
            np.isfinite(room[place]) & (tokens >= room[place])
        )
        tiers[place, barred] = tiers[barred, place] = np.inf

    for place in np.flatnonzero(np.isfinite(room)).tolist():
        bar_misfits(place)
    while len(found) > n_themes:
        kept, gone = sorted(divmod(int(np.argmin(costs + tiers)), n_groups))
        # The recurrence of Lance and Williams (1967).
        joined = (masses + masses[kept]) * costs[kept] + (masses + masses[gone]) * costs[gone]
        joined = (joined - masses * costs[kept, gone]) / (masses + masses[kept] + masses[gone])
        costs[kept] = costs[:, kept] = joined
        tiers[gone] = tiers[:, gone] = np.inf
        masses[kept] += masses[gone]
        room[kept] = min(room[kept], room[gone]) - min(tokens[kept], tokens[gone])
        tokens[kept] += tokens[gone]
        bar_misfits(kept)
        found[kept] += found.pop(gone)
    return [sorted(places) for places in found.values()]


def topic_likeness(result: Result) -> Floats:
    """(K, K), with 1 on the diagonal and about 0 for unrelated topics."""
    mixtures, eras = _sample(result)
    in_eras = (eras @ mixtures).toarray()
    closeness = _cosines(np.sqrt(in_eras.T))
    by_words = _net_of(closeness, _by_words(result))
    by_documents = _net_of(closeness, _by_documents(mixtures, eras))
    likeness = (by_words + _DOCUMENTS_WEIGHT * by_documents) / (1 + _DOCUMENTS_WEIGHT)
    if result.meaning is not None:
        languages = _languages(result)
        # An encoder places the texts of one language near each other, so each language's mean is taken out.
        directions = result.meaning.directions.astype(float)
        by_vectors = _net_of(
            closeness, _cosines(directions - languages @ (np.linalg.pinv(languages) @ directions))
        )
        # Topics in two languages share no word and no document, so their vectors speak alone.
        same_language = _cosines(languages).clip(0, 1)
        for row in range(len(likeness)):
            same_language[row, counterparts(result, row)[0]] = 0
        likeness = by_vectors + same_language * (likeness - by_vectors) / 2
    likeness = np.tanh(likeness / _CLOSE_LIKENESS)
    np.fill_diagonal(likeness, 1)
    return likeness


def _languages(result: Result) -> Floats:
    """(K, n): coordinates that set apart the topics of n languages, as in spectral clustering.

    They are the leading eigenvectors of a random walk between topics, by way of the words that they share:
    one for each of the corpus's languages, or for each set of topics that the walk seldom leaves.
    """
    tokens = result.topic_word * (result.topic_sizes[:, None] + 1).astype(np.float32)
    shared = ((tokens / (tokens.sum(axis=0) + 1e-30)) @ tokens.T).astype(float)
    np.fill_diagonal(shared, 0)
    # A little of every pair, so that no chance pair of topics counts as a language.
    shared += _LEAK * shared.mean() + 1e-12
    roots = np.sqrt(shared.sum(axis=1))
    values, vectors = np.linalg.eigh(shared / np.outer(roots, roots))
    n_named = min(len(result.encoder.rules.stop_words.lists), len(values) // _FEWEST_TOPICS_A_LANGUAGE)
    n_languages = max(n_named, int(np.count_nonzero(values > _APART)))
    coordinates: Floats = vectors[:, -n_languages:] / roots[:, None]
    return coordinates


def _sample(result: Result) -> tuple[sparse.csr_array, sparse.csr_array]:
    """Some documents' (n, K) tokens, and which of some equally full eras each is in, as (eras, n)."""
    documents = result.documents
    sample = np.flatnonzero(documents.counted)
    sample = sample[:: len(sample) // _MOST_DOCUMENTS + 1]
    moments = documents.times[sample].middle
    eras = np.searchsorted(np.sort(moments), moments) * _ERAS // len(sample)
    scale = 1 / np.maximum(documents.lengths[sample], 1)
    mixtures = sparse.csr_array(documents.counts[sample] * scale[:, None])
    return mixtures, sparse.csr_array((np.ones(len(sample)), (eras, np.arange(len(sample)))))


def _by_words(result: Result) -> Floats:
    """The cosines of the words that the topics use more than the corpus does."""
    topic_word = result.topic_word[:, np.unique(top_words(result.topic_word, _TOP_WORDS))]
    usual = result.topic_sizes @ topic_word / result.topic_sizes.sum()
    return _cosines(np.maximum(np.sqrt(topic_word) - np.sqrt(usual), 0))


def _by_documents(mixtures: sparse.csr_array, eras: sparse.csr_array) -> Floats:
    """The correlations of the topics' weights among documents of one era, on a square-root scale."""
    roots = mixtures.sqrt()
    sums = (eras @ roots).toarray()
    covariance = (roots.T @ roots).toarray() - sums.T @ (sums / np.maximum(eras.sum(axis=1), 1)[:, None])
    deviations = np.sqrt(np.maximum(covariance.diagonal(), 1e-9))
    correlations: Floats = covariance / np.outer(deviations, deviations)
    return correlations


def _cosines(rows: Floats) -> Floats:
    units = rows / (np.linalg.norm(rows, axis=1, keepdims=True) + 1e-30)
    cosines: Floats = (units @ units.T).astype(float)
    return cosines


def _net_of(closeness: Floats, likeness: Floats) -> Floats:
    """Standardised residuals from the regression of pairs' likeness on their closeness in time."""
    pairs = np.triu_indices(len(likeness), 1)
    terms = np.stack([closeness**power for power in range(3)], axis=-1)
    residuals = likeness - terms @ np.linalg.lstsq(terms[pairs], likeness[pairs])[0]
    standardised: Floats = residuals / (residuals[pairs].std() + 1e-9)
    return standardised
