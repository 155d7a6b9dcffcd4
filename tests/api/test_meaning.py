"""Meaning through HTTP: the server's encoder, users' own vectors, and doing without."""

import io
from contextlib import closing

import pytest

import nptot_core
from app.settings import Settings
from app.store.database import Database
from nptot_core.vectors import encoding, sentence_encoder
from tests.api.support import body, problem
from tests.support.encoders import WORDS, headlines, write_encoder
from tests.support.jobs import json_lines, run_queued

RECORDS = headlines(300)
UNSEEN = next(word for word in WORDS if all(word not in record["text"] for record in RECORDS))


@pytest.fixture(scope="module")
def encoder(tmp_path_factory):
    return str(write_encoder(tmp_path_factory.mktemp("encoders") / "tiny"))


@pytest.fixture(scope="module")
def model_file(encoder):
    """Fitted elsewhere, with an encoder whose name is that of a folder beside the server."""
    file = io.BytesIO()
    nptot_core.fit(nptot_core.Corpus.from_records(RECORDS), encoder=encoder, meaning=True, sweeps=12).save(
        file
    )
    return file.getvalue()


@pytest.fixture(autouse=True)
def _auto_encodes(monkeypatch):
    monkeypatch.setattr(encoding, "FEWEST_TEXTS", 100)


@pytest.fixture
def work(tmp_path):
    def work(encoder):
        with closing(Database(Settings(data_dir=tmp_path / "data", encoder=encoder))) as db:
            run_queued(db)

    return work


def fitted(api, work, encoder, **settings):
    api.post("/v1/corpora?name=news", content=json_lines(RECORDS)).raise_for_status()
    work(encoder)
    queued = body(api.post("/v1/models", json={"corpus_id": "news", "sweeps": 12, **settings}), 202)
    assert queued["meaning"] is None
    work(encoder)
    return body(api.get(f"/v1/models/{queued['id']}"))


def infer(api, model_id):
    return api.post(f"/v1/models/{model_id}/infer", json={"documents": [UNSEEN]})


def test_a_model_reports_its_meaning_and_infers_with_it(open_api, work, encoder):
    api = open_api(encoder=encoder)
    model = fitted(api, work, encoder)
    expected = {
        "source": "encoder",
        "encoder": "tiny",
        "revision": None,
        "dimensions": 16,
        "n_documents": 300,
    }
    assert model["meaning"] == body(api.get("/v1/models"))["items"][0]["meaning"] == expected

    sentence_encoder._opened.cache_clear()
    for _ in range(3):
        (answer,) = body(infer(api, model["id"]))["items"]
        assert answer["n_tokens"] == 0 and answer["topics"]
    assert sentence_encoder._opened.cache_info().misses == 1
    assert fitted(api, work, encoder, meaning=False)["meaning"] is None


def test_a_caller_cannot_name_an_encoder(open_api, encoder, model_file, monkeypatch):
    api = open_api()
    assert "encoder" in problem(api.post("/v1/models", json={"corpus_id": "news", "encoder": encoder}), 422)

    monkeypatch.chdir(f"{encoder}/..")
    imported = body(api.post("/v1/models/import", content=model_file), 201)
    assert imported["meaning"]["encoder"] == "tiny"
    assert "fitted with the sentence encoder 'tiny'" in problem(infer(api, imported["id"]), 422)
    assert body(infer(open_api(encoder=encoder), imported["id"]))["items"][0]["topics"]


def test_a_fit_that_lacks_its_encoder_says_how_to_get_it_and_can_be_resumed(open_api, work, encoder):
    api = open_api()
    model = fitted(api, work, "none", meaning=True)
    assert model["status"] == "failed"
    assert "NPTOT_ENCODER" in model["error"] and "nptot fetch-encoders" in model["error"]

    api.post(f"/v1/jobs/{model['job_id']}/resume").raise_for_status()
    work(encoder)
    assert body(api.get(f"/v1/models/{model['id']}"))["meaning"]["encoder"] == "tiny"
