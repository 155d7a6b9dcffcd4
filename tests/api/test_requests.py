"""Uploads, limits, idempotency, lists and mistakes, with no worker running."""

import re

import pytest
from sqlalchemy.exc import OperationalError

from app.store import blobs, corpora, models
from tests.api.support import TINY, body, csv_rows, metric, problem
from tests.support.jobs import run_queued
from tests.support.rows import job_row


def stored_upload(db, response):
    with blobs.open_blob(db, job_row(db, body(response, 202)["job_id"]).input_blob) as file:
        return file.read()


def read_corpus(api, db, name="fruit"):
    api.post(f"/v1/corpora?name={name}", content=TINY)
    run_queued(db)


def test_a_file_is_stored_unchanged_however_it_is_sent(api, db):
    content = bytes(range(256)) * 20_000  # more than one chunk
    for kind in ("application/x-www-form-urlencoded", "text/csv", "application/json"):
        assert (
            stored_upload(db, api.post("/v1/corpora", content=content, headers={"Content-Type": kind}))
            == content
        )
    assert stored_upload(db, api.post("/v1/corpora", files={"file": ("a.csv", content)})) == content


def test_a_started_job_answers_with_its_resource_and_location(api):
    response = api.post("/v1/corpora", json={"name": "fruit", "documents": [{"text": "pears"}]})
    corpus = body(response, 202)
    assert (corpus["name"], corpus["status"], corpus["n_documents"]) == ("fruit", "queued", None)
    assert body(api.get(response.headers["location"])) == corpus == body(api.get("/v1/corpora/fruit"))
    assert body(api.get(f"/v1/jobs/{corpus['job_id']}?wait=0.05"))["status"] == "queued"
    assert api.post("/v1/corpora?wait=0.05", content=TINY).status_code == 202


def test_a_location_follows_a_proxys_prefix(open_api):
    api = open_api()

    def location(prefix, path="/v1/corpora"):
        headers = {"X-Forwarded-Prefix": prefix}
        return api.post(path, content=TINY, headers=headers, follow_redirects=False).headers["location"]

    assert location("/tools/topics/").startswith("/tools/topics/v1/corpora/corpus_")
    assert location("/topics", "/v1/corpora/?name=a") == "/topics/v1/corpora?name=a"
    for no_prefix in ("", "/", "//example.invalid", "/\\example.invalid", "https://example.invalid"):
        assert location(no_prefix).startswith("/v1/corpora/corpus_")


def test_a_stream_tells_eventsource_when_to_stop_connecting(open_api):
    api = open_api()
    job = f"/v1/jobs/{body(api.post('/v1/corpora', content=TINY), 202)['job_id']}"
    api.post(f"{job}/cancel")
    last_event = {"Last-Event-ID": re.search(r"^id: (.+)$", api.get(f"{job}/stream").text, re.MULTILINE)[1]}
    assert api.get(f"{job}/stream", headers=last_event).status_code == 204

    api.post(f"{job}/resume")
    api.post(f"{job}/cancel")
    assert '"status":"cancelled"' in api.get(f"{job}/stream", headers=last_event).text


def test_options_come_from_the_query_or_the_form(open_api):
    api = open_api()
    form = {"name": "fruit", "text_column": ["title", "abstract"], "time_column": "overridden"}
    corpus = body(api.post("/v1/corpora?time_column=day&sheet=", data=form, files={"file": ("a", TINY)}), 202)
    assert corpus["name"] == "fruit"
    assert corpus["options"] == {"text_column": ["title", "abstract"], "time_column": "day"}
    assert "did you mean 'text_column'" in problem(api.post("/v1/corpora?text_colum=x", content=TINY), 422)
    assert "'colour'" in problem(
        api.post("/v1/corpora", data={"colour": "x"}, files={"file": ("a", TINY)}), 422
    )
    assert "Mars" in problem(api.post("/v1/corpora?timezone=Mars", content=TINY), 422)
    assert "file=@" in problem(api.post("/v1/corpora", files={"file": (None, "a.csv")}), 422)
    assert "one file" in problem(api.post("/v1/corpora", files=[("file", ("a", TINY))] * 2), 422)
    assert len(body(api.get("/v1/corpora"))["items"]) == 1


def test_a_form_that_was_cut_off_is_refused(open_api):
    api = open_api()
    cut = b'--b\r\nContent-Disposition: form-data; name="file"; filename="a"\r\n\r\n' + TINY * 9
    headers = {"Content-Type": "multipart/form-data; boundary=b"}
    assert "form" in problem(api.post("/v1/corpora", content=cut, headers=headers), 422)


def test_bodies_past_their_limits_are_refused_and_leave_nothing(open_api):
    api = open_api(max_upload_bytes=1000, max_request_bytes=200)
    for content in (b"x" * 1001, iter([b"x" * 600] * 2)):
        assert "NPTOT_MAX_UPLOAD_BYTES" in problem(api.post("/v1/corpora", content=content), 413)
    assert "1,000" in problem(api.post("/v1/models/import", files={"file": ("a", b"x" * 1001)}), 413)
    assert "NPTOT_MAX_REQUEST_BYTES" in problem(api.post("/v1/models", json={"name": "x" * 200}), 413)
    assert body(api.get("/v1/jobs"))["items"] == []
    assert api.post("/v1/corpora", content=b"x" * 1000).status_code == 202


def test_a_full_queue_refuses_new_work_but_not_a_repeat(open_api):
    api = open_api(max_queued_jobs=1)
    key = {"Idempotency-Key": "one"}
    first = body(api.post("/v1/corpora", content=TINY, headers=key), 202)
    refused = api.post("/v1/corpora", content=TINY)
    assert "NPTOT_MAX_QUEUED_JOBS" in problem(refused, 429) and refused.headers["retry-after"]
    assert body(api.post("/v1/corpora", content=TINY, headers=key), 202) == first
    assert metric(api, 'nptot_queue_length{queue="ingest"}') == 1


def test_an_idempotency_key_starts_one_job(api, db):
    read_corpus(api, db)
    requests = {
        "/v1/corpora": ({"content": TINY}, {"files": {"file": ("a", TINY)}}, {"content": TINY * 2}),
        "/v1/corpora/fruit/documents": ({"content": TINY}, {"content": TINY}, {"content": TINY * 2}),
        "/v1/models": [{"json": {"corpus_id": "fruit", **more}} for more in ({}, {"seed": 0}, {"seed": 1})],
        "/v1/comparisons": [{"json": {"corpus_id": "fruit", "settings": [{"seed": s}]}} for s in (1, 1, 2)],
    }
    for path, (first, same, other) in requests.items():
        key = {"Idempotency-Key": path}
        made = body(api.post(path, headers=key, **first), 202)
        repeat = api.post(f"{path}?wait=0.01", headers=key, **same)
        assert body(repeat, 202) == made and repeat.headers["idempotent-replayed"] == "true"
        assert "Idempotency-Key" in problem(api.post(path, headers=key, **other), 422)
    assert len(body(api.get("/v1/jobs?status=queued"))["items"]) == len(requests)


def test_lists_page_filter_and_come_as_csv(api, db):
    read_corpus(api, db)
    names = ["=1+1", "b", "чай", "d"]
    for name in names:
        api.post("/v1/corpora", params={"name": name}, content=TINY)
    seen, cursor = [], ""
    while cursor is not None:
        page = body(api.get("/v1/corpora", params={"limit": 2, "cursor": cursor}))
        seen, cursor = seen + [corpus["name"] for corpus in page["items"]], page["next"]
    assert seen == [*reversed(names), "fruit"]
    assert [each["name"] for each in body(api.get("/v1/corpora?status=succeeded"))["items"]] == ["fruit"]

    response = api.get("/v1/corpora?format=csv&limit=4")
    assert [row["name"] for row in csv_rows(response)] == ["d", "чай", "b", "'=1+1"]
    assert response.content.startswith(b"\xef\xbb\xbf")
    rest = api.get(response.url.join(response.links["next"]["url"]))
    assert [row["name"] for row in csv_rows(rest)] == ["fruit"] and rest.content.startswith(b"id,")
    assert "cursor" in problem(api.get("/v1/corpora?cursor=abc"), 422)


def test_an_unfinished_model_has_no_results_and_can_be_cancelled_resumed_and_deleted(api, db):
    read_corpus(api, db)
    model = body(api.post("/v1/models", content='{"corpus_id": "fruit", "name": "m"}'), 202)
    job = f"/v1/jobs/{model['job_id']}"
    for route in ("topics", "curves", "popularity?at=2020", "export", "documents", "document-topics"):
        assert model["job_id"] in problem(api.get(f"/v1/models/m/{route}"), 409)
    assert body(api.post(f"{job}/cancel"))["status"] == "cancelled" == body(api.get("/v1/models/m"))["status"]
    assert body(api.post(f"{job}/resume"), 202)["status"] == "queued"
    assert [each["id"] for each in body(api.get("/v1/models?corpus_id=fruit"))["items"]] == [model["id"]]
    assert api.delete("/v1/models/m").status_code == 204
    assert "'m'" in problem(api.get("/v1/models/m"), 404)
    assert body(api.get(job))["status"] == "cancelled"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"corpus_id=fruit", "not valid JSON"),
        (b"[1]", "JSON object"),
        (b"{}", "corpus_id"),
        (b'{"corpus_id": "\\ud800"}', "not valid JSON"),
        (b'{"corpus_id": "a\\u0000"}', "corpus_id"),
        (b'{"corpus_id": "a", "holdout": NaN}', "not valid JSON"),
        (b'{"corpus_id": "a", "sweep": 5}', "unknown setting 'sweep': did you mean 'sweeps'"),
        (b'{"corpus_id": "a", "kind": "tot"}', "set n_topics"),
        (b'{"corpus_id": "a", "name": "a/b"}', "'/'"),
        (b"[" * 5000, "not valid JSON"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_mistaken_body_is_named(open_api, content, cause):
    assert cause in problem(open_api().post("/v1/models", content=content), 422)


def test_unknown_ids_routes_and_methods_are_problems(api):
    for collection in ("corpora", "models", "jobs", "comparisons"):
        assert "'nothing'" in problem(api.get(f"/v1/{collection}/nothing"), 404)
        assert "id" in problem(api.get(f"/v1/{collection}/a%00b"), 422)
    assert "'nothing'" in problem(api.post("/v1/models", json={"corpus_id": "nothing"}), 404)
    assert "/docs" in problem(api.get("/v1/topics"), 404)
    assert "PUT" in problem(api.put("/v1/models"), 405)


def test_faults_of_the_service_give_a_request_id_and_no_internals(open_api, monkeypatch, caplog):
    def fail_with(error):
        def fail(*_, **__):
            raise error

        return fail

    api = open_api()
    monkeypatch.setattr(models, "list_models", fail_with(KeyError("internal")))
    monkeypatch.setattr(corpora, "list_corpora", fail_with(OperationalError("", {}, OSError("internal"))))
    detail = problem(api.get("/v1/models", headers={"X-Request-Id": "mine-1"}), 500)
    assert "mine-1" in detail and "internal" not in detail and "KeyError" in caplog.text
    assert "try again" in problem(api.get("/v1/corpora"), 503)
    assert metric(api, 'nptot_http_requests_total{method="GET",route="/v1/models",status="500"}') == 1
