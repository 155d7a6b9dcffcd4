import io
from datetime import date

import numpy as np
import pandas as pd
import pytest

from nptot_client import Client, JobFailedError, ServiceError, UnreachableError, transport
from nptot_core import load
from tests.support.processes import free_port


@pytest.fixture(scope="module")
def client(live):
    with Client(live.url) as client:
        yield client


@pytest.fixture(scope="module")
def corpus(client, planted_file):
    return client.upload(planted_file, "client? 100% «posts»")


@pytest.fixture(scope="module")
def model(corpus):
    return corpus.fit(seed=1)


@pytest.fixture(scope="module")
def local(model, corpus):
    texts = corpus.documents(limit=None)["text"]
    return model.download().with_texts(lambda positions: [texts[position] for position in positions])


def test_upload_and_fit_find_the_planted_topics(client, corpus, model, local, planted):
    assert (corpus.n_documents, corpus.detected["time_column"]) == (600, "timestamp")
    assert planted.match(local.topic_word, local.vocabulary)[1].max() < 0.15
    assert client.model(corpus.name).id == model.id
    assert "600 documents, 2000-" in repr(corpus)
    assert f"{model.n_topics} topics" in str(model)


@pytest.mark.parametrize(
    ("question", "arguments"),
    [
        ("topics", {"words": 3}),
        ("popularity", {"at": date(2010, 5, 1), "level": 0.5}),
        ("curves", {"start": 2005, "end": "2007-06", "interval": "quarter", "top": 2}),
        ("curves", {"topic_ids": np.array([1, 2]), "interval": "year", "where": {"source": ["outlet-1"]}}),
        ("curves", {"interval": "decade", "group_by": "source", "timezone": "Asia/Tokyo"}),
        ("events", {}),
        ("trends", {"start": 2015, "end": 2019, "baseline_start": 2000, "baseline_end": 2004}),
        ("trends", {"where": "source:outlet-0", "timezone": "Asia/Tokyo"}),
        ("time_components", {}),
        ("vocabulary_report", {}),
    ],
)
def test_the_client_and_the_library_give_the_same_answers(model, local, question, arguments):
    remote = getattr(model, question)(**arguments)

    expected = getattr(local, question)(**arguments)
    assert len(remote) == len(expected)
    for row, local_row in zip(remote, expected, strict=True):
        assert row == {
            name: pytest.approx(cell, abs=1e-5) if isinstance(cell, float) else cell
            for name, cell in local_row.items()
        }
    assert remote.meta["model_id"] == model.id


def test_lists_are_followed_to_their_end(corpus, model, monkeypatch):
    monkeypatch.setattr(transport, "_PAGE", 250)

    assert corpus.documents()["id"] == [f"d{number}" for number in range(600)]
    assert len(corpus.documents(limit=260)) == 260
    assert len(set(model.documents(limit=None)["id"])) == 600
    assert corpus.skipped()["row"] == model.topics(q="absent")["label"] == []
    assert len(model.document_topics(use_time=False)) == 600


def test_evidence_inference_and_renaming(model, planted):
    topic_id = model.topics()[0]["topic_id"]
    strongest = model.documents(topic_id, limit=1)[0]

    assert model.document(strongest["id"])["text"] == strongest["text"]
    assert model.infer(pd.Series([strongest["text"]]))[0]["topics"][0]["topic_id"] == topic_id
    assert model.evaluate(list(planted.records())[:20])["perplexity"] < 2 * model.evaluation()["perplexity"]
    model.rename(topic_id, "Renamed")
    assert model.topic(topic_id)["label"] == "Renamed"
    model.rename(topic_id, None)


def test_a_data_frame_keeps_its_dates_gaps_and_index(client):
    days = pd.to_datetime(["2020-01-05", None, "2020-03-09"]).rename("day")
    texts = ["wheat harvest prices", "railway strike ends", "wheat exports rise"]
    frame = pd.DataFrame({"text": texts, "likes": [1.0, np.nan, 3.0]}, index=days)

    documents = client.upload(frame).documents()

    assert documents["time"] == ["2020-01-05T00:00:00Z", None, "2020-03-09T00:00:00Z"]
    assert documents["text"] == texts


def test_append_and_update_move_the_name(client, planted_file, planted):
    head = "".join(planted_file.read_text().splitlines(keepends=True)[:501])
    corpus = client.upload(io.StringIO(head), "client growing")
    first = corpus.fit(sweeps=20)

    corpus.append(planted_file)
    second = first.update()

    assert corpus.n_documents == 600
    assert second.parent_id == first.id
    assert client.model("client growing").id == second.id
    assert client.models("client growing")["id"] == [second.id, first.id]
    assert second.update(keep=1).id == second.id
    assert client.models("client growing")["id"] == [second.id]


def test_a_saved_model_can_be_imported_and_deleted(client, model, tmp_path):
    model.save(tmp_path / "model.nptot")

    imported = client.import_model(tmp_path / "model.nptot", "client imported")

    assert load(tmp_path / "model.nptot").n_topics == imported.n_topics
    assert imported.curves(top=2)["share"] == model.curves(top=2)["share"]
    imported.delete()
    with pytest.raises(ServiceError, match="client imported") as refusal:
        client.model("client imported")
    assert refusal.value.status == 404


def test_compare_scores_each_setting(corpus):
    scores = corpus.compare([{"kind": "tot", "n_topics": count, "sweeps": 30} for count in (1, 4)])

    assert scores["n_topics"] == [1, 4]
    assert scores[1]["perplexity"] < scores[0]["perplexity"]


def test_waiting_shows_progress_times_out_and_reports_a_cancel(corpus, capsys):
    model = corpus.fit(name="client endless", sweeps=100_000, wait=False)
    job = model.job()
    try:
        while not job.progress.sweep:
            with pytest.raises(TimeoutError):
                job.wait(timeout=0.1)
        with pytest.raises(TimeoutError):
            job.wait(timeout=1, progress=True)
    finally:
        job.cancel()

    assert "topics" in capsys.readouterr().err
    with pytest.raises(JobFailedError, match="cancelled"):
        model.wait()
    assert model.status == "cancelled"


def test_errors_name_their_cause(client, corpus):
    with pytest.raises(ServiceError, match="detial"):
        corpus.fit(detial="fine")
    with pytest.raises(JobFailedError, match="body"):
        client.upload(b"date,text\n2020,some words\n", text_column="body")
    with (
        pytest.raises(UnreachableError, match="is nptot running"),
        Client(f"127.0.0.1:{free_port()}") as absent,
    ):
        absent.models()


def test_the_key_is_sent_but_never_shown(launcher, monkeypatch):
    key = "client-test-key-0123456789abcdef"
    launcher.run("migrate").wait()
    server = launcher.api(api_keys=key)
    with Client(server.url) as stranger, pytest.raises(ServiceError) as refusal:
        stranger.models()
    monkeypatch.setenv("NPTOT_URL", f"{server.url}/v1/")
    monkeypatch.setenv("NPTOT_API_KEY", key)

    with Client() as client:
        assert len(client.models()) == 0
        assert repr(client) == f"<Client {server.url}>"
    assert refusal.value.status == 401


def test_a_remote_model_plots_as_a_local_one(model, local):
    drawn = [[ax.lines[0].get_ydata() for ax in each.plot(top=2).axes] for each in (model, local)]

    assert np.allclose(*drawn, atol=1e-5, equal_nan=True) and np.isfinite(drawn).mean() > 0.5
