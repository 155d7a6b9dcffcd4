"""What a name means while things under it are queued, refused, resumed or deleted."""

import pytest

from app.store.submissions import Submission
from tests.api.support import body, problem
from tests.support.jobs import json_lines, run_queued
from tests.support.samples import records


class News:
    """A corpus and a finished model, both named news. Jobs stay queued until `run`."""

    def __init__(self, api, db):
        self.api, self.db, self._n_rows = api, db, 100
        self.corpus = self.run(self.upload())
        self.model = self.run(self.fit())

    def run(self, resource):
        run_queued(self.db, Submission(resource["id"], [resource["job_id"]]))
        return resource

    def upload(self, content=None):
        return body(
            self.api.post("/v1/corpora?name=news", content=content or json_lines(records()[:100])), 202
        )

    def append(self):
        self._n_rows += 10
        return body(
            self.api.post("/v1/corpora/news/documents", content=json_lines(records()[: self._n_rows])), 202
        )

    def fit(self, **settings):
        return body(
            self.api.post("/v1/models", json={"corpus_id": "news", "name": "news", "sweeps": 10} | settings),
            202,
        )

    def update(self, **parameters):
        self.run(self.append())
        return body(self.api.post("/v1/models/news/updates", params=parameters), 202)

    def get(self, path):
        return body(self.api.get(f"/v1/{path}"))

    def model_ids(self):
        return [model["id"] for model in self.get("models?name=news")["items"]]

    def rename(self, label):
        topic_id = self.get("models/news/topics")["items"][0]["topic_id"]
        body(self.api.patch(f"/v1/models/news/topics/{topic_id}", json={"label": label}))

    def labels(self):
        return {topic["label"] for topic in self.get("models/news/topics")["items"]}

    def delete(self, path):
        assert self.api.delete(f"/v1/{path}").status_code == 204

    def assert_ambiguous(self, collection, *resources):
        refusal = self.api.delete(f"/v1/{collection}/news")
        detail = problem(refusal, 409)
        assert set(refusal.json()["ids"]) == {resource["id"] for resource in resources}
        for resource in resources:
            assert resource["id"] in detail and self.get(f"{collection}/{resource['id']}")


@pytest.fixture
def news(api, db):
    return News(api, db)


def test_a_delete_that_could_mean_several_things_deletes_nothing(news):
    update = news.update()
    news.assert_ambiguous("models", update, news.model)
    news.api.post(f"/v1/jobs/{update['job_id']}/cancel")
    news.assert_ambiguous("models", update, news.model)

    asked = {"corpus_id": "news", "name": "news", "settings": [{"sweeps": 5}]}
    news.assert_ambiguous(
        "comparisons", *[body(news.api.post("/v1/comparisons", json=asked), 202) for _ in "ab"]
    )

    refused = news.run(news.upload(b"\n"))
    assert news.get("corpora/news")["id"] == news.corpus["id"]
    news.assert_ambiguous("corpora", refused, news.corpus)
    for path in (f"corpora/{refused['id']}", "corpora/news", f"models/{update['id']}", "models/news"):
        news.delete(path)


def test_during_a_new_upload_the_name_means_the_new_corpus(news):
    new = news.upload()
    assert news.append()["id"] == new["id"]
    for path, more in (("models", {}), ("comparisons", {"settings": [{}]})):
        refusal = news.api.post(f"/v1/{path}", json={"corpus_id": "news"} | more)
        assert f"{new['id']} is still being read" in problem(refusal, 409)
    run_queued(news.db)
    assert [corpus["n_documents"] for corpus in news.get("corpora")["items"]] == [110, 100]
    assert "a later upload" in problem(news.api.post("/v1/models/news/updates"), 409)
    assert news.fit()["corpus_id"] == new["id"]
    assert "another corpus" in problem(news.api.post("/v1/models/news/updates"), 409)


def test_an_old_update_that_is_resumed_does_not_take_the_name_back(news):
    old = news.update(keep=1)
    news.api.post(f"/v1/jobs/{old['job_id']}/cancel")
    new = news.run(news.update())
    news.api.post(f"/v1/jobs/{old['job_id']}/resume")
    assert news.get(f"models/{news.run(old)['id']}")["n_documents"] == 110
    assert (news.get("models/news")["id"], len(news.model_ids())) == (new["id"], 3)
    assert body(news.api.post("/v1/models/news/updates"))["id"] == new["id"]


def test_labels_outlive_a_model_that_is_deleted_before_the_next_one_runs(news):
    first, second = news.update(), news.update()
    news.rename("Given first")
    news.delete(f"models/{news.model['id']}")
    news.run(first)
    assert "Given first" in news.labels()

    refit = news.fit()
    news.rename("Given later")
    news.delete(f"models/{first['id']}")
    assert news.get(f"models/{news.run(second)['id']}")["parent_id"] == first["id"]
    assert "Given later" in news.labels()
    news.delete(f"models/{second['id']}")
    assert news.get(f"models/{news.run(refit)['id']}")["parent_id"] == second["id"]


def test_keep_deletes_old_models_only_once_an_update_has_succeeded(news, monkeypatch):
    news.rename("Given")
    second = news.run(news.update())
    third = news.update(keep=2)
    with monkeypatch.context() as patch:
        patch.setattr("nptot_core.fitting.finish", lambda *_: 1 / 0)
        assert news.get(f"models/{news.run(third)['id']}")["status"] == "failed"
    assert len(news.model_ids()) == 3
    news.api.post(f"/v1/jobs/{third['job_id']}/resume")
    news.run(third)
    assert news.model_ids() == [third["id"], second["id"]]

    body(news.api.post("/v1/models/news/updates?keep=1"))
    assert news.model_ids() == [third["id"]] and "Given" in news.labels()
    assert "keep" in problem(news.api.post("/v1/models/news/updates?keep=0"), 422)
    unnamed = news.run(news.fit(name=None))
    assert "has none" in problem(news.api.post(f"/v1/models/{unnamed['id']}/updates?keep=1"), 422)
