"""Two API processes on one database: neither serves what the other has changed."""

import io

import pytest

from app.api import answering, encoding
from app.api.routes import evidence
from app.store.models import get_model
from tests.api.support import body, metric, problem
from tests.support.processes import wait_until
from tests.support.samples import undisturbed


@pytest.fixture(scope="module")
def model_file():
    file = io.BytesIO()
    undisturbed(sweeps=30).save(file)
    return file.getvalue()


def test_a_rename_and_a_delete_show_in_the_other_process(open_api, settings, model_file):
    one, other = open_api(settings), open_api(settings)
    body(one.post("/v1/models/import?name=m", content=model_file), 201)
    before = other.get("/v1/models/m/curves")
    row = body(before)["items"][0]
    unchanged = {"If-None-Match": before.headers["etag"]}
    assert other.get("/v1/models/m/curves", headers=unchanged).status_code == 304

    body(one.patch(f"/v1/models/m/topics/{row['topic_id']}", json={"label": "Renamed"}))
    assert body(other.get("/v1/models/m/curves", headers=unchanged))["items"][0] == row | {"label": "Renamed"}
    body(one.patch(f"/v1/models/m/topics/{row['topic_id']}", json={"label": None}))
    assert body(other.get("/v1/models/m/curves")) == body(before)

    assert one.delete("/v1/models/m").status_code == 204
    assert "'m'" in problem(other.get("/v1/models/m/curves"), 404)


def test_a_warm_model_gives_the_same_popularity_and_sees_renames(open_api, model_file):
    one, other = open_api(), open_api()
    body(one.post("/v1/models/import?name=m", content=model_file), 201)
    cold = body(other.get("/v1/models/m/popularity?at=2005"))
    service = other.app.state.service
    wait_until(lambda: service.models.is_warm(get_model(service.db, "m")))
    assert body(other.get("/v1/models/m/popularity?at=2005&_=1")) == cold
    body(one.patch(f"/v1/models/m/topics/{cold['items'][0]['topic_id']}", json={"label": "Renamed"}))
    assert body(other.get("/v1/models/m/popularity?at=2005"))["items"][0]["label"] == "Renamed"


def test_cached_models_stay_within_their_bound(open_api, model_file):
    roomy = open_api()
    ids = [body(roomy.post("/v1/models/import", content=model_file), 201)["id"] for _ in range(8)]
    assert metric(roomy, "nptot_cached_models") == len(ids)

    bound = int(metric(roomy, "nptot_cache_bytes") / 2)
    for api, most in ((open_api(model_cache_bytes=bound), len(ids) - 1), (open_api(model_cache_bytes=1), 1)):
        for model_id in ids:
            assert body(api.get(f"/v1/models/{model_id}/topics"))["model_id"] == model_id
        assert 1 <= metric(api, "nptot_cached_models") <= most
        assert metric(api, "nptot_cache_bytes") <= bound


def test_long_answers_are_streamed_with_the_same_content(open_api, model_file, monkeypatch):
    open_api().post("/v1/models/import?name=m", content=model_file)
    routes = [
        f"/v1/models/m/{route}?format={kind}"
        for route in ("curves", "document-topics")
        for kind in ("json", "csv")
    ]
    api = open_api()
    whole = [api.get(route).content for route in routes]
    monkeypatch.setattr(answering, "_MOST_ROWS_HELD", 10)
    monkeypatch.setattr(encoding, "_CELLS_A_PIECE", 100)
    monkeypatch.setattr(evidence, "_CELLS_A_BATCH", 500)
    api = open_api()
    streamed = [api.get(route) for route in routes]
    assert [response.content for response in streamed] == whole
    assert all("content-length" not in response.headers for response in streamed)
