import numpy as np

from nptot_core.analysis.coherence import top_words
from nptot_core.analysis.identity import SIGNATURE_WORDS, Identity, identify
from nptot_core.planted import plant

PLANTED = plant(6, 10, 5, n_words=600)
WAR, TAX, SCHOOL, FARM, SPACE, RIVER = PLANTED.topic_word


def identity(rows, previous=None, origins=None, order=slice(None)):
    topic_word, vocabulary = np.array(rows)[:, order], np.array(PLANTED.vocabulary)[order].tolist()
    origins = np.array(origins or [-1] * len(rows))
    made = identify(topic_word, top_words(topic_word, SIGNATURE_WORDS), vocabulary, origins, previous)
    return Identity.model_validate_json(made.model_dump_json())


FIRST = identity([WAR, TAX, SCHOOL]).labelled({0: "War", 1: "Tax", 2: "School"})


def test_a_first_model_counts_from_zero_and_has_nothing_new():
    assert (FIRST.topic_ids, FIRST.new_ids) == ([0, 1, 2], [])


def test_a_refit_matches_by_words_whatever_their_order():
    refit = identity([SCHOOL, FARM, 0.8 * WAR + 0.2 * RIVER], FIRST, order=slice(None, None, -1))
    assert (refit.topic_ids, refit.new_ids, refit.labels) == ([2, 3, 0], [3], {2: "School", 0: "War"})


def test_the_id_of_a_lost_theme_is_kept_for_its_return():
    without = identity([WAR], identity([WAR, TAX], FIRST).labelled({0: "War", 1: "Revenue"}))
    returned = identity([FARM, SCHOOL, TAX], without)
    assert (returned.topic_ids, returned.new_ids) == ([3, 2, 1], [3])
    assert returned.labels == {2: "School", 1: "Revenue"}


def test_the_closer_part_of_a_divided_topic_keeps_its_id():
    divided = identity([0.5 * WAR + 0.5 * SPACE, WAR], FIRST, origins=[0, 0])
    assert (divided.topic_ids, divided.new_ids) == ([3, 0], [3])


def test_descent_keeps_an_id_through_drift_but_not_through_a_takeover():
    drifted = 0.36 * WAR + 0.32 * SPACE + 0.32 * RIVER
    assert identity([drifted], FIRST).topic_ids == [3]
    assert identity([drifted], FIRST, origins=[0]).topic_ids == [0]
    taken_over = identity([0.03 * WAR + 0.97 * SPACE], FIRST, origins=[0])
    assert (taken_over.topic_ids, taken_over.labels) == ([3], {})
