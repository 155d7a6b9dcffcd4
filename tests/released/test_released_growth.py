"""A release's merged pools grow without counting a row again, and its models keep their line."""

from sqlalchemy import select

from app.store import blobs, corpora, tables
from nptot_core.corpus import Corpus
from tests.released.test_released_data import upgraded  # noqa: F401
from tests.support.jobs import json_lines, run_queued

POOLED = "/v1/corpora/pooled"


def test_a_grown_export_adds_only_its_new_rows(upgraded):  # noqa: F811
    client, db = upgraded
    before = client.get(f"{POOLED}/documents").json()["items"]
    with blobs.open_blob(db, corpora.get_corpus(db, "pooled").blob) as file:
        saved = Corpus.open(file)
    rows = [
        {"id": f"{number}-{part}", "timestamp": pool["time"][:10], "text": text}
        | {name: pool["metadata"][name] for name in ("source", "speech")}
        for number, pool in enumerate(before)
        for part, text in enumerate(pool["text"].split("\n\n"))
    ]
    repeat, fresh = rows[0] | {"id": "repeat"}, rows[2] | {"id": "fresh", "text": "late news", "speech": "x"}
    export = [*rows, repeat, fresh, fresh | {"id": "next", "timestamp": "2021-05-05"}]

    for upload, n_added in ((rows[:7], 0), (export, 3), (export, 0)):
        job_id = client.post(f"{POOLED}/documents", content=json_lines(upload)).json()["job_id"]
        run_queued(db)
        assert client.get(f"/v1/jobs/{job_id}").json()["result"]["n_added"] == n_added
        saved = saved.append(upload)

    after = client.get(f"{POOLED}/documents").json()["items"]
    assert after[2:30] == before[2:] and saved.ids == [pool["id"] for pool in after]
    assert after[0]["text"] == f"{before[0]['text']}\n\n{repeat['text']}"
    assert after[1]["text"] == f"{before[1]['text']}\n\nlate news"
    assert after[1]["metadata"] == {"source": fresh["source"], "pooled_rows": 3}
    assert saved.columns["pooled_rows"].values == ["3", "2", "1"]
    summary = client.get(POOLED).json()
    assert (summary["n_documents"], summary["n_tokens"]) == (len(saved), saved.n_tokens) == (31, 1224)


def test_the_migration_numbers_each_model_s_parent(upgraded):  # noqa: F811
    with upgraded[1].read() as connection:
        rows = connection.execute(select(tables.models)).all()
    numbers = {row.id: row.number for row in rows}
    assert any(row.parent_id for row in rows)
    assert [row.parent_number for row in rows] == [numbers.get(row.parent_id) for row in rows]
