"""`reduce` finds planted themes, where eras and languages offer easier groupings."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from scipy import sparse

from nptot_core.model import Model
from nptot_core.planted import plant
from nptot_core.result.meaning import Meaning
from nptot_core.sampler.directions import as_directions
from nptot_core.times import Times
from tests.support.truth import true_model

N_THEMES, N_DOCUMENTS = 5, 3000


def two_sides(theme_weight, side_weight, *, sides_are_eras):
    """A topic for each theme on two sides that share no document. Row 2 t + s is theme t on side s."""
    random, planted = np.random.default_rng(0), plant(2 * N_THEMES, N_DOCUMENTS, 20, seed=1)
    blocks = np.array_split(np.arange(len(planted.vocabulary)), 3 * N_THEMES + 2)
    topic_word = np.full(planted.topic_word.shape, 1e-9)
    for row, (theme, side) in enumerate(product(range(N_THEMES), range(2))):
        for block, weight in ((row, 0.3), (2 * N_THEMES + theme, theme_weight), (-1 - side, side_weight)):
            topic_word[row, blocks[block]] += weight * random.dirichlet(np.full(len(blocks[block]), 5))
    sides = np.arange(N_DOCUMENTS) % 2
    counts = np.zeros((N_DOCUMENTS, N_THEMES, 2), np.float32)
    counts[np.arange(N_DOCUMENTS), :, sides] = random.dirichlet(np.full(N_THEMES, 0.3), N_DOCUMENTS)
    counts = counts.reshape(N_DOCUMENTS, -1) * np.diff(planted.offsets)[:, None].astype(np.float32)
    start = planted.start + sides_are_eras * sides * 1e9
    topic_word /= topic_word.sum(axis=1, keepdims=True)
    planted = replace(planted, topic_word=topic_word, document_counts=sparse.csr_array(counts))
    return true_model(planted, times=Times(start, start + 86400))


PAIRS = [[2 * theme, 2 * theme + 1] for theme in range(N_THEMES)]


@pytest.fixture
def eras():
    return two_sides(0.15, 0.55, sides_are_eras=True)


def test_a_theme_is_joined_across_eras_though_each_has_its_idiom(eras):
    roots = np.sqrt(eras.topic_word)
    assert roots[0] @ roots[2] > 3 * roots[0] @ roots[1]
    assert sorted(eras.reduce(N_THEMES)["members"]) == PAIRS


def test_vectors_join_a_themes_languages_though_they_differ_more_by_language():
    result = two_sides(0, 0.7, sides_are_eras=False).result
    themes, languages = np.random.default_rng(1).normal(size=(2, N_THEMES, 64))
    directions = as_directions(np.repeat(themes, 2, axis=0) + 1.5 * np.tile(languages[:2], (N_THEMES, 1)))
    meaning = Meaning(None, np.zeros(64), directions, sparse.csr_array(result.documents.counts.shape))
    assert meaning.topic_cosines()[0, 2] > meaning.topic_cosines()[0, 1]
    assert sorted(Model(replace(result, meaning=meaning)).reduce(N_THEMES)["members"]) == PAIRS


def test_background_topics_make_one_theme_of_their_own(eras):
    vars(eras.result)["background"] = np.isin(np.arange(2 * N_THEMES), [0, 5, 9])
    for n_topics in (8, 2):
        assert [row["members"] for row in eras.reduce(n_topics) if row["background"]] == [[0, 5, 9]]
