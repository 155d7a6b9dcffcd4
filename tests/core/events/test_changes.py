"""Events and changes through the updates and refits of a lineage."""

import io
from dataclasses import replace

import pytest

from nptot_core import Corpus, Model, fit, load
from nptot_core.errors import InputError
from nptot_core.fitting import update
from tests.support.stories import OUTLETS, about, chatter, columns, day, fitted, story

PAST = chatter() + story("quake rubble rescuers", 100) + story("strike union picket", 297)
WEEK = [
    *chatter(7, 70, 1, OUTLETS[1:], 300),
    *story("strike union picket", 300, 2, 14, OUTLETS[1:]),
    *story("flood dyke sandbags", 304, sources=OUTLETS[1:]),
    *chatter(7, 5, 2, ["gazette"], 300),
]


def reloaded(model):
    file = io.BytesIO()
    model.save(file)
    return load(io.BytesIO(file.getvalue()))


def of_kind(changes, kind):
    return [row for row in changes if row["kind"] == kind]


@pytest.fixture(scope="module")
def lineage():
    first = fitted(PAST)
    second = update(reloaded(first), first.corpus.append_tokens(**columns(WEEK)))
    third = update(second, second.corpus.append_tokens(**columns(chatter(7, 70, 3, OUTLETS[1:], 307))))
    return first, second, third


def test_an_update_keeps_the_past_and_the_id_of_a_story_that_goes_on(lineage):
    first, second, _ = lineage
    assert first.result.events().listed[0] == second.result.events().listed[0]
    before, after = (about(model.events(), "strike") for model in (first, second))
    assert (after["event_id"], after["time"]) == (before["event_id"], before["time"])
    assert after["n_documents"] > before["n_documents"] + 10 and after["timeEnd"] > before["timeEnd"]


def test_an_alert_fires_once(lineage):
    first, second, third = lineage
    (new,) = of_kind(reloaded(second).changes(), "new_event")
    assert "flood" in new["text"] and new["time"][:10] == day(304) and new["event_id"] == 2
    assert second.changes().meta == {"n_new_documents": len(WEEK)}
    assert second.changes(first) == second.changes()
    assert len(first.changes()) == len(second.changes(second)) == 0
    assert not [row for row in third.changes() if not row["kind"].endswith("topic")]
    assert [row["event_id"] for row in of_kind(third.changes(first), "new_event")] == [2]


def test_sources_that_start_or_stop_are_changes(lineage):
    changes = lineage[1].changes()
    assert [(row["source"], row["n_documents"]) for row in of_kind(changes, "new_source")] == [("gazette", 5)]
    (silent,) = of_kind(changes, "silent_source")
    assert silent["source"] == OUTLETS[0] and day(295) < silent["time"] < day(300)


def test_topics_that_come_or_go_are_changes(lineage):
    first = lineage[0]
    other = [(when, source, [word.replace("t0", "new") for word in words]) for when, source, words in PAST]
    refit = fitted(other, previous=first)
    came, went = (
        {row["topic_id"]: row["text"] for row in of_kind(refit.changes(), kind)}
        for kind in ("new_topic", "retired_topic")
    )
    assert set(came) == set(refit.topic_ids) - set(first.topic_ids) and any(
        "new" in text for text in came.values()
    )
    assert set(went) == set(first.topic_ids) - set(refit.topic_ids) and any(
        "t0" in text for text in went.values()
    )


def test_a_refit_keeps_ids_though_the_documents_have_moved(lineage):
    second = lineage[1]
    ids = second.corpus.ids
    moved = Corpus.from_tokens(**columns((PAST + WEEK)[:500:-1]), ids=ids[:500:-1])
    refit = fit(moved, previous=second, sweeps=8, seed=5, threads=1)
    for word in ("quake", "strike", "flood"):
        assert about(refit.events(), word)["event_id"] == about(second.events(), word)["event_id"]
    assert not of_kind(refit.changes(), "new_event")


def test_a_model_without_stored_events_can_be_updated(lineage):
    first, second, _ = lineage
    released = reloaded(Model(replace(first.result, events=None)))
    assert "Fit it again" in released.events().meta["note"] and first.events().meta["note"] is None
    updated = update(released, second.corpus)
    assert about(updated.events(), "quake") and updated.changes(released) == updated.changes()
    assert "flood" in " ".join(row["text"] for row in of_kind(updated.changes(), "new_event"))


def test_reserved_ids_go_to_no_other_story(lineage):
    first = lineage[0]
    branch = update(
        first.reserving_ids(0, 3), first.corpus.append_tokens(**columns(story("blaze smoke crews", 301)))
    )
    assert [row["event_id"] for row in of_kind(branch.changes(), "new_event")] == [3]
    with pytest.raises(InputError, match="did not come from"):
        lineage[2].changes(branch)


def test_only_an_earlier_model_of_the_lineage_can_be_compared(lineage):
    first, second, _ = lineage
    for since, cause in ((second, "later one"), (fitted(PAST, seed=1), "unrelated"), ("old.nptot", "load")):
        with pytest.raises(InputError, match=cause):
            first.changes(since)
