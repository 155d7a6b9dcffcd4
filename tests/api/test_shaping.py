"""Merges and hiding through HTTP, on both databases: where they are kept, and how they pass on."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from app.api.schemas import answers
from app.store import blobs, models
from tests.api.support import body, problem
from tests.api.test_names import News

MODEL = "/v1/models/news"


class Shaped(News):
    def fit(self, **settings):
        return super().fit(**{"kind": "tot", "n_topics": 6} | settings)

    def merge(self, topic_ids, label=None, model="news"):
        asked = {"topic_ids": topic_ids, "label": label}
        return body(self.api.post(f"/v1/models/{model}/merges", json=asked), 201)["topic_id"]

    def change(self, topic_id, model="news", **fields):
        return body(self.api.patch(f"/v1/models/{model}/topics/{topic_id}", json=fields))

    def shape(self, model="news"):
        topics = self.get(f"models/{model}/topics?include_hidden=true")["items"]
        return {topic["topic_id"]: (topic["label"], topic["members"], topic["hidden"]) for topic in topics}


@pytest.fixture
def news(api, db):
    return Shaped(api, db)


def test_edits_show_in_another_process_and_in_an_export_and_can_be_undone(news, open_api, settings):
    other, fitted = open_api(settings), news.shape()
    body(other.get(f"{MODEL}/curves"))
    made = news.api.post(f"{MODEL}/merges", json={"topic_ids": [0, 1], "label": "Both"})
    merged = answers.OneTopic.model_validate(body(made, 201))
    assert merged.example and body(other.get(made.headers["location"])) == made.json()
    news.change(2, label="Noise")
    assert news.change(2, hidden=True)["label"] == "Noise" and news.change(2, label="Din")["hidden"]
    assert {row["topic_id"] for row in body(other.get(f"{MODEL}/curves"))["items"]} == {
        merged.topic_id,
        3,
        4,
        5,
        None,
    }
    answers.Evidences.model_validate(news.get("models/news/documents?topic_id=2"))
    assert news.get("models")["items"][0]["n_topics"] == 5

    reduced = answers.Topics.model_validate(body(other.post(f"{MODEL}/merges", json={"n_topics": 2})))
    assert len(reduced.items) == 2
    body(other.post("/v1/models/import?name=copy", content=other.get(f"{MODEL}/export").content), 201)
    assert news.shape("copy") == news.shape() and len(news.shape()) == 3

    last = next(topic for topic in reduced.items if topic.members)
    news.delete(f"models/news/merges/{last.topic_id}")
    assert last.topic_id not in news.shape()
    news.delete("models/news/merges")
    news.change(2, hidden=False, label=None)
    assert news.shape() == fitted


def test_bad_requests_name_their_cause(news):
    news.merge([0, 1])
    for asked, status, cause in [
        ({"topic_ids": [2, 99]}, 404, "no topic 99"),
        ({"topic_ids": [0, 2]}, 404, "topic 0 is merged into"),
        ({"topic_ids": []}, 422, "two different topics"),
        ({"n_topics": 9}, 422, "5 are listed"),
        ({"n_topics": 2, "topic_ids": [2, 3]}, 422, "either topic_ids"),
        ({"n_topics": 2, "label": "a"}, 422, "not with n_topics"),
    ]:
        assert cause in problem(news.api.post(f"{MODEL}/merges", json=asked), status)
    assert "not a merged topic" in problem(news.api.delete(f"{MODEL}/merges/2"), 404)
    assert "give a label" in problem(news.api.patch(f"{MODEL}/topics/2", json={}), 422)
    assert len(news.shape()) == 5


def test_edits_made_before_during_and_after_an_update_reach_it(news, monkeypatch):
    old, finish = news.model["id"], blobs.BlobWriter.finish
    undone, kept = news.merge([0, 1]), news.merge([2, 3], "Before")
    update = news.update()

    def edit_then_finish(writer):
        monkeypatch.undo()
        news.delete(f"models/{old}/merges/{undone}")
        news.merge([0, 4], "During")
        news.delete(f"models/{old}/merges/{news.merge([1, 5])}")
        return finish(writer)

    monkeypatch.setattr(blobs.BlobWriter, "finish", edit_then_finish)
    news.run(update)
    news.change(5, old, hidden=True)
    assert news.get("models/news")["id"] == update["id"]
    assert news.shape().keys() == news.shape(old).keys() and news.shape()[5][2]
    assert {"Before", "During"} <= news.labels()

    # Where the two disagree, the later model's own edit stands.
    own = news.merge([kept, 1])
    news.merge([1, 5], "Too late", old)
    news.delete(f"models/{old}/merges/{kept}")
    assert sorted(news.shape()[own][1]) == [1, 2, 3] and "Too late" not in str(news.shape())


def test_a_refit_names_the_edits_that_it_cannot_carry(news):
    for topic_id in range(6):
        news.change(topic_id, label=f"Name {topic_id}")
    news.run(news.fit(n_topics=2))
    (notice,) = [each for each in news.get("models/news")["warnings"] if each["code"] == "edits_not_carried"]
    assert all((f"Name {n}" in notice["detail"]) != (f"Name {n}" in news.labels()) for n in range(6))


def test_an_edit_that_loses_a_race_is_made_again(news, db):
    model_id = news.model["id"]
    model, rivals = models.load_model(db, models.get_model(db, model_id)), [[0, 1]]

    def change(model):
        model.merge([2, 3])
        while rivals:
            news.merge(rivals.pop())

    models.edit_model(db, model_id, model, change)
    assert sorted(members for _, members, _ in news.shape().values()) == [[], [], [0, 1], [2, 3]]


def test_concurrent_edits_through_two_processes_lose_nothing(news, launcher, settings):
    rival = launcher.api(**settings.model_dump(include={"data_dir", "database_url"}, exclude_none=True))
    clients = [news.api, rival.client]
    body(rival.client.get(f"{MODEL}/topics"))
    requests = [("POST", "merges", {"topic_ids": pair}) for pair in ([0, 1], [2, 3], [0, 1])]
    requests += [("PATCH", "topics/4", {"hidden": True}), ("PATCH", "topics/4", {"label": "Four"})]

    def send(number):
        method, path, asked = requests[number]
        return clients[number % 2].request(method, f"{MODEL}/{path}", json=asked).status_code

    with ThreadPoolExecutor(len(requests)) as pool:
        assert sorted(pool.map(send, range(len(requests)))) == [200, 200, 201, 201, 404]
    assert news.shape()[4] == ("Four", [], True) and len(news.shape()) == 4
