"""Whole tasks through a real `nptot serve`, with its workers."""

import json

import pytest

from app.api.schemas import resources
from tests.api.support import as_csv, body, csv_rows, fit, planted_rows, problem, upload


@pytest.fixture
def client(live):
    return live.client


def events(client, job_id):
    with client.stream("GET", f"/v1/jobs/{job_id}/stream") as response:
        assert response.headers["content-type"].startswith("text/event-stream")
        yield from (json.loads(line[6:]) for line in response.iter_lines() if line.startswith("data: "))


def test_resources_are_as_documented(client, fitted):
    resources.ModelDetails.model_validate(fitted, extra="forbid")
    assert body(client.get("/v1/models/api-planted")) == fitted
    assert fitted["columns"]["source"] and fitted["settings"]["kind"] == "nptot" and fitted["sweeps"] > 0
    resources.Job.model_validate(body(client.get(f"/v1/jobs/{fitted['job_id']}")), extra="forbid")
    corpus = body(client.get("/v1/corpora/api-planted"))
    assert set(corpus) == set(resources.Corpus.model_validate(corpus).model_dump())
    assert (corpus["detected"]["text_columns"], corpus["detected"]["time_column"]) == (["text"], "timestamp")
    document = body(client.get("/v1/corpora/api-planted/documents?limit=1&cursor=5"))["items"][0]
    resources.Document.model_validate(document, extra="forbid")
    assert document["time"] == f"{planted_rows()[5]['timestamp']}T00:00:00Z"


def test_a_living_corpus_keeps_its_topics_names_and_old_answers(client):
    rows = planted_rows()
    corpus = upload(client, as_csv(rows[:800]), name="api-living")
    old = fit(client, "api-living", name="api-living")
    topic = body(client.get("/v1/models/api-living/topics"))["items"][0]["topic_id"]
    assert (
        body(client.patch(f"/v1/models/api-living/topics/{topic}", json={"label": "Mine"}))["label"] == "Mine"
    )
    before = body(client.get("/v1/models/api-living/curves"))
    assert body(client.post("/v1/models/api-living/updates?wait=60"))["id"] == old["id"]

    more = as_csv([*rows[790:], rows[0] | {"text": "something else"}])
    append = body(client.post("/v1/corpora/api-living/documents?wait=60", content=more), 201)
    assert append["appended"] == {"n_added": 100, "n_unchanged": 10, "n_skipped": 1, "version": 2}
    assert append["job_id"] != corpus["job_id"]
    (skipped,) = body(client.get("/v1/corpora/api-living/skipped"))["items"]
    assert (skipped["id"], skipped["row"]) == ("d0", 112)
    assert client.post("/v1/corpora/api-living/documents", content=as_csv(rows)).status_code == 202
    assert body(client.get("/v1/corpora/api-living?wait=60"))["version"] == 2

    new = body(client.post("/v1/models/api-living/updates?wait=180"), 201)
    assert (new["parent_id"], new["corpus_version"], new["n_documents"]) == (old["id"], 2, 900)
    moved = body(client.get(f"/v1/models/api-living/topics/{topic}"))
    assert (moved["model_id"], moved["label"]) == (new["id"], "Mine")
    assert body(client.get(f"/v1/models/{old['id']}/curves")) == before

    assert client.delete("/v1/corpora/api-living").status_code == 204
    assert body(client.get("/v1/models/api-living/documents/d3"))["text"] is None
    assert len(csv_rows(client.get("/v1/models/api-living/document-topics?format=csv"))) == 900


def test_an_imported_model_answers_as_the_exported_one(client, fitted):
    file = client.get("/v1/models/api-planted/export").content
    copy = body(client.post("/v1/models/import", files={"file": ("m", file)}, data={"name": "api-copy"}), 201)
    assert (copy["status"], copy["job_id"], copy["n_topics"]) == ("succeeded", None, fitted["n_topics"])
    question = {"documents": [planted_rows()[0]["text"]]}
    original, imported = (
        (
            body(client.get(f"{model}/curves"))["items"],
            body(client.post(f"{model}/infer", json=question))["items"],
        )
        for model in ("/v1/models/api-planted", "/v1/models/api-copy")
    )
    assert original == imported
    assert copy["corpus_id"] == fitted["corpus_id"]
    assert body(client.get("/v1/models/api-copy/documents?limit=1"))["items"][0]["text"]
    assert "imported" in problem(client.post("/v1/models/api-copy/updates"), 409)
    for damaged in (file[: len(file) // 2], b"id,text\n1,pears\n"):
        assert "file" in problem(client.post("/v1/models/import", content=damaged), 422)


def test_a_comparison_scores_each_fit_on_one_split(client, fitted):
    settings = [{"sweeps": 30}, {"kind": "tot", "n_topics": 4, "sweeps": 30}]
    request = {"corpus_id": "api-planted", "settings": settings}
    comparison = body(client.post("/v1/comparisons?wait=180", json=request), 201)
    resources.Comparison.model_validate(comparison, extra="forbid")
    rows = csv_rows(client.get(f"/v1/comparisons/{comparison['id']}?format=csv"))
    assert [row["kind"] for row in rows] == ["nptot", "tot"] and rows[0]["n_held_out"] == rows[1][
        "n_held_out"
    ]
    for row in rows:
        assert (
            float(row["perplexity"])
            == body(client.get(f"/v1/models/{row['model_id']}/evaluation"))["perplexity"]
        )
    assert client.delete(f"/v1/comparisons/{comparison['id']}").status_code == 204
    assert client.get(f"/v1/models/{rows[0]['model_id']}").status_code == 404


def test_progress_streams_until_the_job_ends(client, fitted):
    model = body(client.post("/v1/models", json={"corpus_id": "api-planted", "sweeps": 100_000}), 202)
    seen = []
    try:
        for job in events(client, model["job_id"]):
            seen.append(job)
            if len({each["progress"]["sweep"] for each in seen} - {None}) == 2 and job["status"] == "running":
                client.post(f"/v1/jobs/{job['id']}/cancel")
    finally:
        client.delete(f"/v1/models/{model['id']}")
    sweeps = [job["progress"]["sweep"] or 0 for job in seen]
    assert seen[-1]["status"] == "cancelled" and sweeps == sorted(sweeps)
    assert [job["status"] for job in events(client, fitted["job_id"])] == ["succeeded"]


def test_a_refused_file_shows_its_columns_so_that_it_can_be_corrected(client):
    content = "day,note\n" + "".join(f"0{n}/0{n + 1}/2020,apples and pears number {n}\n" for n in range(1, 9))
    response = client.post("/v1/corpora?wait=60", content=content)
    assert "date_order" in problem(response, 422)
    failed = body(client.get(response.headers["location"]))
    assert (failed["id"], failed["status"]) == (response.json()["corpus_id"], "failed")
    assert failed["detected"]["columns"] == response.json()["detected"]["columns"] == ["day", "note"]
    assert "date_order" in problem(client.post("/v1/models", json={"corpus_id": failed["id"]}), 409)
    assert upload(client, content, date_order="dmy")["time_range"]["first"] == "2020-02-01T00:00:00Z"


def test_an_empty_file_and_one_without_words_are_refused_by_name(client):
    assert "empty" in problem(client.post("/v1/corpora", content=b""), 422)
    wordless = {"documents": [{"timestamp": f"200{n}", "text": "the and of 12 ..."} for n in range(9)]}
    response = client.post("/v1/corpora?wait=60", json=wordless)
    if response.is_success:
        response = client.post("/v1/models?wait=60", json={"corpus_id": response.json()["id"]})
    assert "word" in problem(response, 422)
    job = body(client.get(f"/v1/jobs/{response.json()['job_id']}"))
    assert (job["status"], job["error"]) == ("failed", response.json()["detail"])


@pytest.mark.parametrize(
    "documents",
    [
        planted_rows()[:1],
        [row | {"timestamp": "1850-06-01"} for row in planted_rows()[:60]],
        [{"text": row["text"]} for row in planted_rows()[:60]],
    ],
    ids=["one document", "one date", "no dates"],
)
def test_a_degenerate_corpus_gives_sound_answers(client, documents):
    corpus = upload(client, json.dumps({"documents": documents}))
    model = f"/v1/models/{fit(client, corpus['id'], sweeps=30)['id']}"
    for route in ("topics", "popularity?at=1850", "curves?from=1850&to=1850&interval=year"):
        assert sum(row["share"] for row in body(client.get(f"{model}/{route}"))["items"]) == pytest.approx(
            1, abs=1e-4
        )
    for route in (
        "curves",
        "events",
        "trends",
        "time-components",
        "evaluation",
        "documents",
        "document-topics",
    ):
        response = client.get(f"{model}/{route}")
        assert response.status_code == 200 or "date" in problem(response, 422)
    assert body(client.post(f"{model}/infer", json={"documents": [documents[0]["text"]]}))["items"][0][
        "topics"
    ]
