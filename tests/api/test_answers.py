"""What a real `nptot serve` answers about a model of planted topics."""

import io

import numpy as np
import pytest

from app.api.schemas import answers
from app.api.schemas import events as events_schemas
from nptot_core import load
from tests.api.support import PLANTED, body, csv_rows, planted_rows, problem

MODEL = "/v1/models/api-planted"


@pytest.fixture
def client(live, fitted):
    return live.client


@pytest.fixture(scope="module")
def library(live, fitted):
    texts = [row["text"] for row in planted_rows()]
    model = load(io.BytesIO(live.client.get(f"{MODEL}/export").content))
    return model.with_texts(lambda positions: [texts[position] for position in positions])


@pytest.fixture(scope="module")
def bursting(library):
    rows, distances = PLANTED.match(library.topic_word, library.vocabulary)
    assert distances.max() < 0.25
    return library.topic_ids[rows[0]]


@pytest.mark.parametrize(
    ("route", "shape", "ask"),
    [
        ("topics?words=3", answers.Topics, lambda model: model.topics(3)),
        ("popularity?at=1850&level=0.5", answers.Popularity, lambda model: model.popularity("1850", 0.5)),
        ("curves", answers.Curves, lambda model: model.curves()),
        (
            "curves?from=1849&to=1850&interval=month&top=2&group_by=source&timezone=Asia/Tokyo",
            answers.Curves,
            lambda model: model.curves("1849", "1850", "month", "Asia/Tokyo", top=2, group_by="source"),
        ),
        (
            "curves?where=source:outlet-0&where=source:outlet-2&from=&_=1",
            answers.Curves,
            lambda model: model.curves(where={"source": ["outlet-0", "outlet-2"]}),
        ),
        ("curves?topic_id=2,1", answers.Curves, lambda model: model.curves(topic_ids=[2, 1])),
        ("topics?interval=year", answers.Topics, lambda model: model.topics(interval="year")),
        (
            "curves?interval=year&adjust_for=source&weight_by=documents",
            answers.Curves,
            lambda model: model.curves(interval="year", adjust_for="source", weight_by="documents"),
        ),
        (
            "popularity?at=1850&weight_by=source",
            answers.Popularity,
            lambda model: model.popularity("1850", weight_by="source"),
        ),
        ("trends?cluster_by=source", answers.Trends, lambda model: model.trends(cluster_by="source")),
        ("time-components", answers.TimeComponents, lambda model: model.time_components()),
        ("events", events_schemas.Events, lambda model: model.events()),
        (
            "trends?from=1849&to=1850&baseline_from=1840&baseline_to=1845",
            answers.Trends,
            lambda model: model.trends("1849", "1850", "1840", "1845"),
        ),
        ("vocabulary", answers.Vocabulary, lambda model: model.vocabulary_report()),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_route_gives_the_librarys_rows_as_documented(client, fitted, library, route, shape, ask):
    response = client.get(f"{MODEL}/{route}")
    found, expected = body(response), ask(library)
    assert found == {"model_id": fitted["id"], **expected.meta, "next": None, "items": expected.rows()}
    assert found["items"]
    shape.model_validate(found, extra="forbid")
    rows = csv_rows(client.get(response.url.copy_add_param("format", "csv")))
    assert len(rows) == len(expected) and list(rows[0]) == list(expected.columns)


def test_other_answers_are_as_documented(client, bursting):
    documents = {"documents": [planted_rows()[0], "unheard of"]}
    for shape, response in (
        (answers.OneTopic, client.get(f"{MODEL}/topics/{bursting}?from=1849&to=1850")),
        (answers.Evaluation, client.get(f"{MODEL}/evaluation")),
        (answers.Evaluated, client.post(f"{MODEL}/evaluate", json=documents)),
        (answers.Inferences, client.post(f"{MODEL}/infer", json=documents)),
        (answers.Evidences, client.get(f"{MODEL}/documents?limit=2")),
        (answers.OneEvidence, client.get(f"{MODEL}/documents/d7")),
        (answers.DocumentTopics, client.get(f"{MODEL}/document-topics")),
    ):
        shape.model_validate(body(response), extra="forbid")


def test_the_planted_burst_is_an_event_with_documents_behind_it(client, bursting):
    events = body(client.get(f"{MODEL}/events"))["items"]
    assert any(bursting in each["topic_ids"] and "1848" < each["peak"] < "1852" for each in events)

    texts = {row["id"]: row for row in planted_rows()}
    point = {"topic_id": bursting, "from": "1849", "to": "1850", "where": "source:outlet-1"}
    whole = body(client.get(f"{MODEL}/documents", params=point))
    assert whole["total"] == len(whole["items"]) > 3 and whole["next"] is None
    for document in whole["items"]:
        row = texts[document["id"]]
        assert document["text"] == row["text"] and document["time"].startswith(("1849", "1850"))
        assert (
            document["metadata"]["source"] == "outlet-1"
            and float(document["metadata"]["score"]) == row["score"]
        )
    first = body(client.get(f"{MODEL}/documents", params=point | {"limit": 3}))
    rest = body(client.get(f"{MODEL}/documents", params=point | {"cursor": first["next"]}))
    assert first["items"] + rest["items"] == whole["items"]
    for route in (f"{MODEL}/documents", "/v1/corpora/api-planted/documents"):
        for row in csv_rows(client.get(f"{route}?format=csv&limit=5")):
            assert (row["source"], row["text"]) == (texts[row["id"]]["source"], texts[row["id"]]["text"])


def test_a_year_means_the_same_however_it_is_asked_for(client):
    def shares(route):
        return {row["topic_id"]: row["share"] for row in body(client.get(f"{MODEL}/{route}"))["items"]}

    assert shares("popularity?at=1850") == pytest.approx(shares("curves?from=1850&to=1850&interval=year"))
    moment = shares("popularity?at=1850-01-01T00:00:00Z")
    assert (
        moment == shares("popularity?at=-3786825600000") == shares("popularity?at=1850-01-01T01:00:00+01:00")
    )


def test_the_regression_table_has_every_document_and_all_its_metadata(client, library):
    rows = csv_rows(client.get(f"{MODEL}/document-topics?format=csv&use_time=false"))
    assert [(row["id"], row["source"], float(row["score"])) for row in rows] == [
        (row["id"], row["source"], row["score"]) for row in planted_rows()
    ]
    weights = np.array([[float(row[f"topic_{topic}"]) for topic in library.topic_ids] for row in rows])
    np.testing.assert_allclose(weights.sum(axis=1), 1, atol=1e-4)
    assert not np.allclose(weights, library.document_topic.toarray(), atol=1e-4)


def test_large_answers_are_compressed_and_need_not_be_sent_twice(client):
    route = f"{MODEL}/curves?interval=month"
    packed, plain = client.get(route), client.get(route, headers={"Accept-Encoding": "identity"})
    assert packed.headers["content-encoding"] == "gzip" and "content-encoding" not in plain.headers
    assert packed.content == plain.content and packed.num_bytes_downloaded < len(plain.content) / 4
    unchanged = {"If-None-Match": packed.headers["etag"]}
    assert client.get(route, headers=unchanged).status_code == 304
    assert client.get(f"{route}&top=1", headers=unchanged).status_code == 200


@pytest.mark.parametrize(
    ("route", "status", "cause"),
    [
        ("popularity", 422, "'at'"),
        ("popularity?at=soon", 422, "soon"),
        ("curves?interval=minute", 422, "interval="),
        ("curves?interval=fortnight", 422, "fortnight"),
        ("curves?topic=1", 422, "did you mean 'topic_id'"),
        ("curves?where=outlet-1", 422, "column:value"),
        ("curves?topic_id=9999", 404, "9999"),
        ("topics/9999", 404, "9999"),
        ("documents/no/such", 404, "no/such"),
    ],
)
def test_a_mistaken_question_is_named(client, route, status, cause):
    assert cause in problem(client.get(f"{MODEL}/{route}"), status)
