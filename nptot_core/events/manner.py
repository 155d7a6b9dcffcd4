"""Telling a subject from a manner of speaking, which rises and falls with a speaker just as sharply.

A text that has named its subject tends to name it again. Words such as "glad" do not (Church 2000).
"""

import numpy as np

from nptot_core.arrays import Floats
from nptot_core.events.postings import Postings
from nptot_core.events.profiles import Profiles

# A subject's words are repeated this many times as readily as the usual word. Set by reading the events of
# English speeches; Chinese news stories and papers only check it.
_OF_A_SUBJECT = 2.5
# The distinct words of a typical document with which repeats tell nothing, and with which they tell all.
_ROOM_TO_REPEAT = (20, 45)
_PRIOR_DOCUMENTS = 10
_LEAST_USUAL = 0.02  # below this rate, words are repeated only by chance


def substance(postings: Postings, profiles: Profiles) -> tuple[Floats, Floats]:
    """How far each word of each story, and each story, is a subject: 1 for one, or if there is no telling."""
    spread, distinct = np.diff(postings.offsets[: postings.n_words + 1]), postings.exposure[0]
    total = max(distinct.sum(), 1)
    beyond_chance = postings.repeats - spread * np.minimum(spread * (distinct**2).sum() / total**2 / 2, 1)
    usual = beyond_chance.sum() / total
    if usual < _LEAST_USUAL:
        return np.ones_like(profiles.weights), np.ones(len(profiles.weights))
    readiness = (np.maximum(beyond_chance, 0) / usual + _PRIOR_DOCUMENTS) / (spread + _PRIOR_DOCUMENTS)
    of_words = readiness[profiles.words] / _OF_A_SUBJECT
    of_stories = np.average(of_words, axis=1, weights=profiles.weights + 1e-9)
    trust = np.interp(np.median(distinct), _ROOM_TO_REPEAT, (0, 1))
    return np.minimum(of_words, 1) ** trust, np.minimum(of_stories, 1) ** trust
