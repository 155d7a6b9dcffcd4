"""Events and changes through the client and a real service."""

import pytest

from app.api.schemas import events as schemas
from nptot_client import Client, ServiceError
from tests.support.stories import about, chatter, day, story

SETTINGS = {"sweeps": 8, "threads": 1, "meaning": False, "vocabulary": {"phrases": False}}


def records(documents):
    return [
        {"timestamp": day(when), "text": " ".join(words), "outlet": str(source)}
        for when, source, words in documents
    ]


@pytest.fixture(scope="module")
def client(live):
    with Client(live.url) as client:
        yield client


@pytest.fixture(scope="module")
def models(client):
    corpus = client.upload(records(chatter(200, 1500) + story("quake rubble rescuers", 100)), "feed")
    first = corpus.fit(**SETTINGS)
    corpus.append(
        records(chatter(7, 50, 1, first=200) + story("flood dyke sandbags", 204, sources=["gazette", *"AB"]))
    )
    corpus.append(records(story("flood dyke sandbags", 203, 4)))
    return first, first.update()


def test_the_service_gives_the_librarys_events(models):
    remote = models[1]
    local = remote.download()
    for arguments in (
        {},
        {"start": day(200), "top": 1, "min_sources": 2},
        {"where": {"outlet": "gazette"}, "order": "time"},
    ):
        events = remote.events(**arguments)
        schemas.Events.model_validate({**events.meta, "items": events.rows(), "next": None}, extra="forbid")
        assert events["text"] == local.events(**arguments)["text"] and "flood" in events[-1]["words"]
        assert events["strength"] == pytest.approx(local.events(**arguments)["strength"], abs=1e-4)


def test_one_event_has_a_curve_and_texts(models):
    model = models[1]
    event_id = about(model.events(), "quake")["event_id"]
    event = schemas.OneEvent.model_validate(model.event(event_id, "day"), extra="forbid")
    assert event.time <= max(event.curve, key=lambda point: point.share).time < event.timeEnd
    texts = model.documents(event_id=event_id, limit=10)["text"]
    assert len(texts) == 10 and all("quake" in text or "rubble" in text for text in texts)
    with pytest.raises(ServiceError, match="no event 999"):
        model.event(999)


def test_changes_are_since_the_model_before_unless_another_is_named(models):
    first, second = models
    changes = second.changes()
    schemas.Changes.model_validate({**changes.meta, "items": changes.rows(), "next": None}, extra="forbid")
    assert changes == second.changes(first) and changes.meta["since"] == first.id
    assert changes[0]["kind"] == "new_event" and "flood" in changes[0]["text"]
    assert {row["source"] for row in changes if row["kind"] == "new_source"} == {"gazette", "A", "B"}
    assert second.changes("feed")["kind"] == first.changes()["kind"] == []
    with pytest.raises(ServiceError, match="later one"):
        first.changes(second)
