"""Which id a story has as each day's search draws its bounds anew. Document n is of day n."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from nptot_core.events.lineage import follow
from nptot_core.result.events import Event, Events, Lineage, Milestone


def searched(*stories):
    members, listed = np.zeros((len(stories), 100), np.float32), []
    for row, (words, first, last) in enumerate(stories):
        members[row, first:last] = 1
        dates = {"start": first, "peak": first, "end": last, "shown": (first, last)}
        sizes = {"strength": last - first, "share": 0.5, "baseline_share": 0}
        listed.append(Event(event_id=row, text=words, words=words.split(), recurring=False, **dates, **sizes))
    return Events(listed, sparse.csr_array(members), sparse.csr_array(0 * members), 1.0)


def after(first, *searches):
    """Each event's words and first day by its id, after an update for each search."""
    events, next_id = searched(*first), 0
    for stories in searches:
        next_id = max(next_id, *(event.event_id + 1 for event in events.listed))
        events = replace(events, lineage=Lineage(now=Milestone(next_event_id=next_id)))
        events = follow(events, searched(*stories), keep_unmatched=True)
    return {event.event_id: (event.text, event.start) for event in events.listed}


def test_a_story_that_turns_out_to_have_begun_sooner_keeps_its_id():
    assert after([("ice bucket als", 30, 40)], [("als bucket donors", 15, 40)]) == {
        0: ("als bucket donors", 15)
    }


def test_a_later_stretch_under_the_same_name_is_no_news_and_does_not_move_the_day_it_broke():
    assert after([("measles park cases", 10, 30)], [("measles cases school", 20, 34)]) == {
        0: ("measles park cases", 10)
    }


def test_a_turn_with_a_name_of_its_own_is_news():
    assert after([("ebola liberia cases", 10, 30)], [("ebola dallas nurse", 20, 34)]) == {
        0: ("ebola liberia cases", 10),
        1: ("ebola dallas nurse", 20),
    }


def test_a_piece_that_is_joined_to_a_story_and_then_found_alone_again_keeps_its_id():
    whole, piece = ("ebola liberia cases", 10, 40), ("cruise ship isolated", 12, 20)
    expected = {0: ("ebola liberia cases", 10), 1: ("cruise ship isolated", 12)}
    assert after([whole, piece], [whole]) == after([whole, piece], [whole], [whole, piece]) == expected


def test_a_second_version_of_a_story_does_not_take_the_id_of_a_piece():
    whole, piece = ("measles park cases", 10, 50), ("school pupils banned", 12, 20)
    assert after([whole, piece], [whole, ("measles cases vaccine", 10, 30)])[1] == (piece[0], 12)


def test_of_two_events_with_nearly_the_same_documents_the_weaker_goes():
    assert list(after([("quake rubble", 10, 30), ("tremor dead", 12, 28)], [("quake dead", 10, 30)])) == [0]
