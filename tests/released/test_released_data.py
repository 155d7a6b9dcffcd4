"""What a release stored must open whole in every later version. Never regenerate these files.

Folder 1 was made by commit 1260a4c from a planted corpus: a fit with a renamed topic, an append, an update,
a pooled corpus and a cancelled fit with a checkpoint. `answers.json` is what that commit answered.
"""

import io
import json
import lzma
from contextlib import closing
from pathlib import Path

import pytest
from alembic import command
from fastapi.testclient import TestClient
from sqlalchemy import MetaData, create_engine

from app.api import create_app
from app.settings import Settings
from app.store.database import Database
from app.store.migrate import alembic_config, migrate
from nptot_core import load
from tests.support.encoders import write_encoder
from tests.support.jobs import json_lines, run_queued

FOLDER = Path(__file__).with_name("1")
ANSWERS = json.loads((FOLDER / "answers.json").read_text())
MODEL = "/v1/models/news"


def copy_to_postgresql(path, settings):
    source, tables = create_engine(f"sqlite:///{path}"), MetaData()
    with closing(Database(settings)) as db, db.write() as target, source.connect() as rows:
        command.upgrade(alembic_config(target), "0001")
        tables.reflect(target)
        for table in tables.sorted_tables:
            if table.name != "alembic_version" and (found := rows.execute(table.select()).mappings().all()):
                target.execute(table.insert(), found)
            if table.autoincrement_column is not None:
                column = table.autoincrement_column.name
                sequence = f"pg_get_serial_sequence('{table.name}', '{column}')"
                target.exec_driver_sql(f"SELECT setval({sequence}, max({column})) FROM {table.name}")
    source.dispose()


@pytest.fixture(params=["sqlite", "postgresql"])
def upgraded(request, tmp_path):
    """A client and the database, after today's migrations."""
    path = tmp_path / "nptot.sqlite"
    path.write_bytes(lzma.decompress((FOLDER / "nptot.sqlite.xz").read_bytes()))
    settings = Settings(data_dir=tmp_path)
    if request.param == "postgresql":
        url = request.getfixturevalue("postgres").create_database()
        settings = Settings(data_dir=tmp_path, database_url=url)
        copy_to_postgresql(path, settings)
    migrate(settings)
    with (
        TestClient(create_app(settings), base_url="http://localhost:8000") as client,
        closing(Database(settings)) as db,
    ):
        yield client, db


def assert_same_answers(topics, curves, mixtures):
    for topic, released in zip(topics, ANSWERS["topics"], strict=True):
        assert (topic["topic_id"], topic["label"]) == (released["topic_id"], released["label"])
        assert topic["share"] == pytest.approx(released["share"], abs=1e-6)
        assert [entry["word"] for entry in topic["words"]] == [entry["word"] for entry in released["words"]]
    for row, (time, topic_id, observed, n_documents) in zip(curves, ANSWERS["observed"], strict=True):
        assert (row["time"], row["topic_id"], row["n_documents"]) == (time, topic_id, n_documents)
        assert row["observed"] == pytest.approx(observed, abs=1e-6)
        assert row["lower"] < row["share"] < row["upper"]
    assert list(mixtures)[::20] == ANSWERS["mixtures"]


def test_the_model_file_opens_whole_and_survives_saving_again():
    model, saved = load(FOLDER / "model.nptot"), io.BytesIO()
    model.save(saved)
    for opened in (model, load(io.BytesIO(saved.getvalue()))):
        assert_same_answers(opened.topics(words=5), opened.curves(interval="year"), opened.document_topics())
        assert opened.evaluation()["perplexity"] == ANSWERS["perplexity"]
        assert any(event["peak"][:4] in ("2009", "2010") for event in opened.events())
        assert opened.topic(1, start=2009, end=2011)["words"]
        assert opened.infer(ANSWERS["documents"][0]["text"])[0]["estimated_time"]


def test_the_database_opens_whole(upgraded):
    client, _ = upgraded

    def items(address):
        return client.get(address).raise_for_status().json()["items"]

    documents = items("/v1/corpora/news/documents?limit=1000")[::40]
    assert [{"id": row["id"], "text": row["text"]} for row in documents] == ANSWERS["documents"]
    assert_same_answers(
        items(f"{MODEL}/topics?words=5"),
        items(f"{MODEL}/curves?interval=year"),
        items(f"{MODEL}/document-topics?limit=1000"),
    )
    assert items(f"/v1/models/{ANSWERS['first_model_id']}/events")
    assert all(row["text"] for row in items(f"{MODEL}/documents?topic_id=1"))
    assert items("/v1/corpora/pooled/documents")


def test_the_cancelled_fit_finishes_and_the_corpus_still_grows(upgraded):
    client, db = upgraded
    job = f"/v1/jobs/{ANSWERS['cancelled_job_id']}"
    client.post(f"{job}/resume").raise_for_status()
    run_queued(db)
    assert client.get(job).json()["status"] == "succeeded"
    assert client.get("/v1/models/cancelled").json()["sweeps"] == 3000

    later = [{"id": "later", "timestamp": "2020-01-05", "text": ANSWERS["documents"][0]["text"]}]
    client.post("/v1/corpora/news/documents", content=json_lines(later)).raise_for_status()
    run_queued(db)
    client.post(f"{MODEL}/updates").raise_for_status()
    run_queued(db)
    assert client.get(f"{MODEL}/documents/later").json()["topics"]
    assert client.get(f"{MODEL}/topics/1").json()["label"] == "Named by a user"


@pytest.mark.parametrize("upgraded", ["sqlite"], indirect=True)
def test_with_an_encoder_the_cancelled_fit_finishes_and_an_update_stays_on_words(
    upgraded, tmp_path, monkeypatch
):
    client, db = upgraded
    monkeypatch.setattr("nptot_core.vectors.encoding.FEWEST_TEXTS", 100)
    client.post(f"/v1/jobs/{ANSWERS['cancelled_job_id']}/resume").raise_for_status()
    later = [{"id": "later", "timestamp": "2020-01-05", "text": ANSWERS["documents"][0]["text"]}]
    client.post("/v1/corpora/news/documents", content=json_lines(later)).raise_for_status()
    with_encoder = db.settings.model_copy(update={"encoder": str(write_encoder(tmp_path / "tiny"))})
    with closing(Database(with_encoder)) as encoding_db:
        run_queued(encoding_db)
        client.post(f"{MODEL}/updates").raise_for_status()
        run_queued(encoding_db)

    assert client.get("/v1/models/cancelled").json()["status"] == "succeeded"
    with db.read() as connection:
        assert connection.exec_driver_sql("SELECT count(*) FROM pieces WHERE kind != 'appends'").scalar()
    assert client.get(f"{MODEL}/documents/later").is_success
    assert client.get(MODEL).json()["meaning"] is None
