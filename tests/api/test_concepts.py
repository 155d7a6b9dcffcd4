"""Mentions, search and contrasts through HTTP and the client."""

import json

import pytest

from app.store import segments
from nptot_client import Client
from nptot_client.errors import ServiceError
from nptot_core import Corpus
from tests.api.support import body, csv_rows, problem
from tests.support.jobs import run_queued

ROWS = [
    {
        "id": f"d{n}",
        "timestamp": f"{2000 + n // 20}-03-{1 + n % 20:02}",
        "text": ["The civil war and immigrants", "Trade with the south", "A war, civil or not"][n % 3],
        "dc:type": ["a:1", "b", None, "b"][n % 4],
    }
    for n in range(120)
]


@pytest.fixture
def send(api, db):
    def send(path, rows, **options):
        sent = body(api.post(path, params=options, content="\n".join(map(json.dumps, rows))), 202)
        run_queued(db)
        return sent["id"]

    return send


def n_mentions(api, corpus, q):
    return sum(row["n_mentions"] for row in body(api.get(f"/v1/corpora/{corpus}/mentions?q={q}"))["items"])


def test_mentions_and_search_are_the_librarys(api, send):
    url, corpus = f"/v1/corpora/{send('/v1/corpora', ROWS)}", Corpus.from_records(ROWS)
    query = {"q": ["civil war", "trad*"], "interval": "year", "group_by": "dc:type"}
    served = body(api.get(f"{url}/mentions", params=query))
    for row, own in zip(served["items"], corpus.mentions(**query), strict=True):
        assert row == pytest.approx(own, abs=1e-5)
    assert served["terms"] == [{"term": "civil war", "n_documents": 40}, {"term": "trad*", "n_documents": 40}]
    assert len(csv_rows(api.get(f"{url}/mentions", params=query | {"format": "csv"}))) == 18

    for where, remainder in (("dc:type:a:1", 0), ("dc:type:(blank)", 6)):
        query = {"q": "immigra*", "from": "2001", "where": where, "limit": 5}
        first = body(api.get(f"{url}/documents", params=query))
        second = body(api.get(f"{url}/documents", params=query | {"cursor": first["next"]}))
        expected = [ROWS[n] for n in range(20, 120) if n % 12 == remainder]
        found = [(row["id"], row["text"]) for row in first["items"] + second["items"]]
        assert found == [(row["id"], row["text"]) for row in expected]
        assert (first["total"], second["next"]) == (len(expected), None)
    assert body(api.get(f"{url}/documents?limit=1"))["total"] == 120

    assert "q" in problem(api.get(f"{url}/mentions?q="), 422)
    assert "q is empty" in problem(api.get(f"{url}/documents?q=,"), 422)
    assert "'dc:type'" in problem(api.get(f"{url}/mentions?q=war&group_by=party"), 404)


def test_an_append_or_a_delete_by_another_process_shows_at_once(api, open_api, settings, send):
    other, corpus = open_api(settings), send("/v1/corpora", ROWS, name="news")
    # Enough appends for the store to merge some.
    for n in range(18):
        assert n_mentions(other, "news", "tariff") == n
        send(f"/v1/corpora/{corpus}/documents", [ROWS[0] | {"id": f"new{n}", "text": f"A tariff of {n}"}])
    assert other.app.state.service.corpora.usage()[0] == 1 and n_mentions(api, "news", "tariff") == 18

    assert api.delete("/v1/corpora/news").status_code == 204
    assert api.app.state.service.corpora.usage() == (0, 0)
    for route in ("mentions", "documents"):
        assert "no corpus" in problem(other.get(f"/v1/corpora/{corpus}/{route}?q=war"), 404)
    body(api.post("/v1/corpora?name=news", content=json.dumps(ROWS[0])), 202)
    assert "still being read" in problem(other.get("/v1/corpora/news/mentions?q=war"), 409)


def test_after_an_append_only_what_it_added_is_read(api, send, monkeypatch):
    corpus, read, sizes = send("/v1/corpora", ROWS[:100]), segments.read_segment, []
    assert n_mentions(api, corpus, "immigrants") == 34
    for rows in (ROWS[100:110], ROWS[110:]):
        send(f"/v1/corpora/{corpus}/documents", rows)
    monkeypatch.setattr(
        segments, "read_segment", lambda file: (found := read(file), sizes.append(len(found[0])))[0]
    )
    answer = body(api.get(f"/v1/corpora/{corpus}/mentions?q=civil+war&group_by=dc:type"))["items"]
    assert answer == Corpus.from_records(ROWS).mentions("civil war", group_by="dc:type").rows()
    assert sizes == [10, 10]


def test_loaded_corpora_stay_within_their_bound(open_api, settings, send):
    small = open_api(settings, model_cache_bytes=300_000)
    for _ in range(6):
        assert n_mentions(small, send("/v1/corpora", ROWS), "war") == 80
    n_held, size = small.app.state.service.corpora.usage()
    assert 1 <= n_held < 6 and size <= 75_000


def test_a_model_searches_the_texts_that_it_saw(api, db, send):
    rows = [row | {"author": f"u{n % 7}"} for n, row in enumerate(ROWS)]
    corpus = send("/v1/corpora", rows, pool_by="author")
    model = body(api.post("/v1/models", json={"corpus_id": corpus, "sweeps": 3, "meaning": False}), 202)["id"]
    run_queued(db)
    grown, added = rows[0] | {"id": "x", "text": "tariff"}, rows[0] | {"id": "y", "author": "new"}
    send(f"/v1/corpora/{corpus}/documents", [grown, added])

    def total(path, q):
        return body(api.get(f"/v1/{path}/documents", params={"q": q}))["total"]

    assert (total(f"corpora/{corpus}", "tariff"), total(f"models/{model}", "tariff")) == (1, 0)
    assert (total(f"corpora/{corpus}", "immigra*"), total(f"models/{model}", "immigra*")) == (41, 40)
    api.delete(f"/v1/corpora/{corpus}")
    assert "corpus deleted" in problem(api.get(f"/v1/models/{model}/documents?q=war"), 409)


def test_the_client_asks_as_the_library_does(live, fitted):
    with Client(live.url) as client:
        corpus, model = client.corpus(fitted["corpus_id"]), client.model(fitted["id"])
        own, word = model.download(), model.topics()[0]["words"][0]["word"]
        groups = own.metadata_columns()["source"][:2]
        served, expected = model.contrasts("source", groups), own.contrasts("source", groups)
        assert served["topic_id"] == expected["topic_id"] and served.meta["group_b"] == groups[1]
        assert served["lower"] == pytest.approx(expected["lower"], abs=1e-5)
        assert model.contrasts("source", groups[0]).meta["group_b"] == "(rest)"

        found = corpus.search(word, where={"source": groups[0]}, limit=None)
        assert len(found) > 20 and all(word in text.split() for text in found["text"])
        assert model.documents(q=[word], where={"source": groups[0]}, limit=None)["id"] == found["id"]
        assert sum(corpus.mentions(word, where={"source": groups[0]})["n_mentions"]) == len(found)
        for empty in ("", []):
            with pytest.raises(ServiceError, match="q is empty"):
                corpus.search(empty)
