"""Labels along a line of updates, through HTTP, on both databases."""

import pytest

import nptot_core
from nptot_core import fitting
from tests.api.support import body
from tests.support.jobs import json_lines, run_queued
from tests.support.samples import records

FIRST, *LATER = records()[:300], records()[300:330], records()[330:360], records()[360:]


class Line:
    def __init__(self, api, db, name):
        self.api, self.db = api, db
        self._finish(api.post("/v1/corpora?name=sample", content=json_lines(FIRST)))
        self.ids = [
            self._finish(api.post("/v1/models", json={"corpus_id": "sample", "name": name, "sweeps": 30}))
        ]

    def _finish(self, response):
        run_queued(self.db)
        return body(response, 202)["id"]

    def update(self, query=""):
        self._finish(
            self.api.post("/v1/corpora/sample/documents", content=json_lines(LATER[len(self.ids) - 1]))
        )
        self.ids.append(self._finish(self.api.post(f"/v1/models/{self.ids[-1]}/updates{query}")))

    def labels(self, place=-1):
        return {
            row["topic_id"]: row["label"]
            for row in body(self.api.get(f"/v1/models/{self.ids[place]}/topics"))["items"]
        }

    def rename(self, place, topic_id, label):
        body(self.api.patch(f"/v1/models/{self.ids[place]}/topics/{topic_id}", json={"label": label}))


def test_updates_keep_automatic_labels_as_the_library_does(api, db):
    line, model = Line(api, db, "themes"), nptot_core.fit(nptot_core.Corpus.from_records(FIRST), sweeps=30)
    first = line.labels()
    for rows in LATER:
        line.update("?keep=1")
        model = fitting.update(model, model.corpus.append(rows))
        assert line.labels() == dict(zip(model.topic_ids, model.labels, strict=True))
    assert len(first.items() & line.labels().items()) >= 4


@pytest.mark.parametrize("name", ["themes", None])
def test_a_rename_on_an_earlier_model_reaches_the_later_ones(api, db, name):
    line = Line(api, db, name)
    line.update(), line.update()
    automatic = line.labels()
    line.rename(2, 1, "Its own")
    for topic_id in (0, 1, 2):
        line.rename(0, topic_id, f"Old page {topic_id}")
    line.rename(1, 2, None)
    expected = {0: "Old page 0", 1: "Its own", 2: automatic[2]}

    assert line.labels().items() >= expected.items()
    assert (line.labels(1)[1], line.labels(0)[2]) == ("Old page 1", "Old page 2")
    line.update()
    assert line.labels().items() >= expected.items()


def test_a_rename_waits_for_a_topic_that_the_newest_model_lacks(api, db):
    line = Line(api, db, "themes")

    def refit(**settings):
        body(
            api.post("/v1/models", json={"corpus_id": "sample", "name": "themes", "sweeps": 30, **settings}),
            202,
        )
        run_queued(db)
        line.ids.append(body(api.get("/v1/models/themes"))["id"])

    refit(kind="tot", n_topics=2)
    retired = min(line.labels(0).keys() - line.labels().keys())
    line.rename(0, retired, "Back again")
    refit()
    assert line.labels()[retired] == "Back again"
