from itertools import combinations

import numpy as np
import pytest

from nptot_core.planted import plant
from nptot_core.prediction.coherence import mean_coherence, top_words, topic_coherence


def test_npmi_matches_its_definition():
    planted = plant(4, 150, 12, n_words=80)
    chosen = np.arange(1, 150, 2)
    documents = [set(planted.words[planted.offsets[d] : planted.offsets[d + 1]]) for d in chosen]
    tops = top_words(planted.topic_word, 10)

    def chance(*words):
        return np.mean([document.issuperset(words) for document in documents])

    def npmi(a, b):
        both = chance(a, b) + 1e-12
        return np.log(both / chance(a) / chance(b)) / -np.log(both)

    expected = [
        np.mean([npmi(a, b) for a, b in combinations(top, 2) if chance(a) * chance(b)]) for top in tops
    ]
    np.testing.assert_allclose(topic_coherence(tops, planted.words, planted.offsets, chosen), expected)


def test_topics_that_the_documents_say_nothing_of_have_no_coherence():
    tops, words, offsets = np.array([[0, 1], [4, 5]]), np.array([0, 1, 2, 3]), np.array([0, 2, 4])
    coherence = topic_coherence(tops, words, offsets, np.arange(2))
    assert coherence[0] == pytest.approx(1) and np.isnan(coherence[1])
    assert mean_coherence(coherence, np.array([5.0, 5.0])) == pytest.approx(1)
    assert mean_coherence(coherence, np.array([1.0, 5000.0])) is None
    assert np.isnan(topic_coherence(tops, words, offsets, np.arange(0))).all()


@pytest.mark.parametrize(("n_words", "count"), [(3, 10), (41, 10), (1003, 30), (50, 0)])
def test_top_words_are_those_of_a_stable_sort(n_words, count):
    weights = np.random.default_rng(0).geometric(0.5, (20, n_words)).astype(float)
    assert np.array_equal(top_words(weights, count), np.argsort(-weights, kind="stable")[:, :count])
