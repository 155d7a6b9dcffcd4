"""Any id that an upload may hold can be asked for."""

from nptot_client import Client
from tests.support.samples import records

IDS = [
    "a\nb",
    "a\n",
    "a\r\nb",
    "a/b",
    "/a",
    "a/",
    "a//b",
    ".",
    "..",
    "../a",
    "a?b#c",
    "100%",
    "%2F",
    "a+b c",
    "新/闻",
]


def test_a_document_is_fetched_whatever_its_id_holds(live):
    rows = [row | {"id": id} for row, id in zip(records(), IDS, strict=False)] + records()[len(IDS) : 60]
    with Client(live.url) as client:
        corpus = client.upload(rows)
        model = corpus.fit(sweeps=2)
        stored = list(corpus.documents(len(IDS)))
        assert [document["id"].strip() for document in stored] == [id.strip() for id in IDS]
        for document in stored:
            assert model.document(document["id"])["text"] == document["text"]
