"""A planted corpus, and the calls and checks that the HTTP tests share."""

import csv
import io
from functools import cache

from nptot_core.planted import Burst, plant

PLANTED = plant(
    n_topics=4,
    n_documents=900,
    document_length=40,
    n_words=300,
    peaks=(0, 0),
    bursts=[Burst(topics=(0,), at=0.5, width=0.02, height=12)],
    first_year=1830,
    years=40,
    n_sources=3,
    seed=3,
)
TINY = b'{"id": "a", "timestamp": "2020", "text": "apples and pears"}\n'


@cache
def planted_rows():
    rows = enumerate(PLANTED.records())
    return [{**row, "speech": None, "score": number * 0.25} for number, row in rows]


def as_csv(rows, *more_columns):
    text = io.StringIO()
    writer = csv.DictWriter(
        text, ["id", "timestamp", "text", "source", "score", *more_columns], extrasaction="ignore"
    )
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue().encode()


def csv_rows(response):
    assert response.status_code == 200, response.text
    assert response.headers["content-type"] == "text/csv; charset=utf-8"
    return list(csv.DictReader(io.StringIO(response.content.decode("utf-8-sig"), newline="")))


def body(response, status=200):
    assert response.status_code == status, response.text
    return response.json()


def problem(response, status):
    """The detail of a well-formed problem."""
    found = body(response, status)
    assert response.headers["content-type"] == "application/problem+json"
    assert (found["status"], found["request_id"]) == (status, response.headers["x-request-id"])
    assert found["type"] and found["title"]
    return found["detail"]


def upload(client, content, **options):
    return body(client.post("/v1/corpora", params={"wait": 180, **options}, content=content), 201)


def fit(client, corpus_id, **settings):
    return body(client.post("/v1/models?wait=180", json={"corpus_id": corpus_id, **settings}), 201)


def metric(client, name):
    lines = client.get("/metrics").text.splitlines()
    return sum(float(line.rpartition(" ")[2]) for line in lines if line.startswith(name))
