"""Keys, and the guards of a service that has none."""

import logging
import re

import pytest

from app.api.access import check_listening
from app.settings import Settings
from nptot_core.errors import InputError
from tests.api.support import TINY, body, problem

KEYS = {"api_keys": "first-secret,second-secret", "read_keys": "reader-secret"}


def bearer(key):
    return {"Authorization": f"Bearer {key}"}


def operations(client):
    for path, methods in client.get("/openapi.json").json()["paths"].items():
        for method in methods:
            yield method.upper(), re.sub(r"\{.*?\}", "1", path)


def test_every_data_route_and_the_metrics_need_a_known_key(open_api):
    api = open_api(**KEYS)
    guarded = [(method, path) for method, path in operations(api) if path not in ("/healthz", "/readyz")]
    assert len(guarded) > 30 and ("GET", "/metrics") in guarded
    for method, path in guarded:
        for headers in ({}, bearer("first-secre"), bearer(""), {"Authorization": "Basic first-secret"}):
            response = api.request(method, path, headers=headers)
            assert "key" in problem(response, 401)
            assert response.headers["www-authenticate"] == "Bearer"
        assert api.request(method, path, headers=bearer("second-secret")).status_code not in (401, 403)


def test_a_read_key_reads_and_infers_but_changes_nothing(open_api):
    api = open_api(**KEYS)
    for method, path in operations(api):
        reads = method == "GET" or path.endswith(("/infer", "/evaluate"))
        status = api.request(method, path, headers=bearer("reader-secret")).status_code
        assert status != 401 and (status == 403) != reads, (method, path)
    assert body(api.get("/v1/access", headers=bearer("reader-secret"))) == {"write": False}
    assert body(api.get("/v1/access", headers=bearer("first-secret"))) == {"write": True}


def test_pages_and_probes_need_no_key_under_any_host(open_api):
    api = open_api(**KEYS)
    for path in ("/", "/docs", "/openapi.json", "/healthz", "/readyz"):
        assert api.get(path, headers={"Host": "topics.example"}).status_code == 200


def test_keys_reach_no_log_or_answer(open_api, caplog):
    api = open_api(**KEYS)
    with caplog.at_level(logging.DEBUG, logger="nptot"):
        answers = [
            api.get("/v1/models", headers=bearer("first-secret")),
            api.get("/v1/models?key=first-secret", headers=bearer("wrong-secret")),
            api.get("/metrics", headers=bearer("reader-secret")),
        ]
    records = [record for record in caplog.records if record.name.startswith("nptot")]
    assert len(records) == 3
    assert "secret" not in repr([vars(record) for record in records] + [each.text for each in answers])


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "192.0.2.7", "topics.example"])
def test_listening_beyond_loopback_needs_a_key(host):
    with pytest.raises(InputError, match="NPTOT_API_KEYS"):
        check_listening(Settings(), host)
    check_listening(Settings(api_keys="secret"), host)


def test_without_a_key_only_loopback_hosts_are_answered(open_api):
    api = open_api(allowed_hosts="desk.example")
    for host in ("localhost", "LOCALHOST:8000", "127.0.0.1:81", "[::1]:8000", "desk.example:8000"):
        assert api.get("/v1/models", headers={"Host": host}).status_code == 200
    for host in ("other.example", "localhost.other.example", "127.0.0.1.other.example:8000", ""):
        assert "Host" in problem(api.get("/v1/models", headers={"Host": host}), 403)


def test_without_a_key_other_sites_cannot_write(open_api):
    api = open_api()
    for headers in (
        {"Origin": "https://other.example"},
        {"Origin": "http://localhost:3000"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
    ):
        assert "NPTOT_CORS_ORIGINS" in problem(api.post("/v1/corpora", content=TINY, headers=headers), 403)
    assert body(api.get("/v1/corpora"))["items"] == []
    own = {"Origin": "http://localhost:8000", "Sec-Fetch-Site": "same-origin"}
    assert api.post("/v1/corpora", content=TINY, headers=own).status_code == 202


def test_cors_is_off_until_origins_are_set(open_api):
    friend = {"Origin": "https://friend.example"}
    asking = {"Access-Control-Request-Method": "PATCH", "Access-Control-Request-Headers": "authorization"}
    assert "access-control-allow-origin" not in open_api().get("/v1/models", headers=friend).headers

    api = open_api(cors_origins="https://friend.example", **KEYS)
    assert api.options("/v1/models", headers=friend | asking).status_code == 200
    refused = api.get("/v1/models", headers=friend)
    assert (refused.status_code, refused.headers["access-control-allow-origin"]) == (401, friend["Origin"])
    other = api.get("/v1/models", headers={"Origin": "https://other.example", **bearer("first-secret")})
    assert "access-control-allow-origin" not in other.headers

    keyless = open_api(cors_origins="https://friend.example")
    assert keyless.post("/v1/corpora", content=TINY, headers=friend).status_code == 202
