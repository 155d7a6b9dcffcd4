import numpy as np

from nptot_core.planted import plant
from nptot_core.prediction.coherence import top_words
from nptot_core.result.identity import SIGNATURE_WORDS, Identity, identify

PLANTED = plant(6, 10, 5, n_words=600)
WAR, TAX, SCHOOL, FARM, SPACE, RIVER = PLANTED.topic_word


def identity(rows, previous=None, origins=None, order=slice(None)):
    topic_word, vocabulary = np.array(rows)[:, order], np.array(PLANTED.vocabulary)[order].tolist()
    origins = np.array(origins or [-1] * len(rows))
    tops = top_words(topic_word, SIGNATURE_WORDS)
    labels = [", ".join(vocabulary[word] for word in top[:3]) for top in tops]
    made = identify(
        topic_word,
        tops,
        vocabulary,
        lambda kept: (dict(enumerate(labels)) | kept).values(),
        origins,
        previous,
    )
    return Identity.model_validate_json(made.model_dump_json())


FIRST = identity([WAR, TAX, SCHOOL])


def test_a_first_model_counts_from_zero_and_has_nothing_new():
    assert (FIRST.topic_ids, FIRST.new_ids) == ([0, 1, 2], [])


def test_a_refit_matches_by_words_whatever_their_order():
    refit = identity([SCHOOL, FARM, 0.8 * WAR + 0.2 * RIVER], FIRST, order=slice(None, None, -1))
    assert (refit.topic_ids, refit.new_ids) == ([2, 3, 0], [3])


def test_the_id_of_a_lost_theme_is_kept_for_its_return():
    without = identity([WAR], identity([WAR, TAX], FIRST))
    returned = identity([FARM, SCHOOL, TAX], without)
    assert (returned.topic_ids, returned.new_ids) == ([3, 2, 1], [3])


def test_the_closer_part_of_a_topic_that_a_refit_divides_keeps_its_id():
    divided = identity([0.5 * WAR + 0.5 * SPACE, WAR], FIRST)
    assert (divided.topic_ids, divided.new_ids) == ([3, 0], [3])
    assert divided.themes[0].parent_id is None


def test_descent_keeps_an_id_through_drift():
    drifted = 0.36 * WAR + 0.32 * SPACE + 0.32 * RIVER
    assert identity([drifted], FIRST).topic_ids == [3]
    assert identity([drifted], FIRST, origins=[0]).topic_ids == [0]


def test_a_topic_that_an_update_adds_names_the_one_that_it_is_like_and_a_refit_remembers():
    rows = [WAR, TAX, 0.5 * TAX + 0.5 * SPACE, RIVER]
    updated = identity(rows, FIRST, origins=[0, 1, -1, -1])
    assert [theme.parent_id for theme in updated.themes] == [None, None, 1, None]
    assert [theme.parent_id for theme in identity(rows[::-1], updated).themes] == [None, 1, None, None]


def test_an_automatic_label_stays_until_it_has_become_wrong():
    first, second = np.argsort(-WAR)[:2]
    reordered, without_its_first_word = WAR.copy(), WAR.copy()
    reordered[[first, second]] = WAR[[second, first]]
    without_its_first_word[first] = 0
    assert identity([reordered]).themes[0].label != FIRST.themes[0].label
    assert identity([reordered], FIRST).themes[0].label == FIRST.themes[0].label
    changed = identity([without_its_first_word], FIRST).themes[0]
    assert changed.topic_id == 0 and PLANTED.vocabulary[first] not in changed.label
