import json
from collections import Counter

from app.api.encoding import MetadataColumns
from tests.api.support import body, csv_rows, fit, planted_rows, upload


def spread(rows, taken=()):
    return MetadataColumns(Counter(name for row in rows for name in row), len(rows), taken).cells(rows)


def test_keys_that_all_differ_share_a_column_and_none_is_lost():
    rows = [{f"key{n}": n, "source": "a"} for n in range(10_000)]
    cells = spread(rows)
    assert len(cells) == 101 and cells["source"] == ["a"] * 10_000
    others = cells.pop("other_metadata")
    for n in (0, 98, 99, 9_999):
        own = {name: column[n] for name, column in cells.items() if column[n] is not None}
        assert own | json.loads(others[n] or "{}") == rows[n]


def test_a_wide_survey_keeps_every_column_in_its_order():
    rows = [{f"q{n}": n for n in range(300)}] * 50
    assert list(spread(rows)) == list(rows[0])


def test_a_key_never_takes_another_heading():
    assert list(spread([{"id": 1, "metadata_id": 2}], ["id"])) == ["metadata_id", "metadata_metadata_id"]


def test_exports_keep_numbers_long_values_and_rare_keys(live):
    rows = [
        {"text": row["text"], "tone": "-0.12", "source": "a" if n else "x" * 301, f"key{n}": "=1"}
        for n, row in enumerate(planted_rows()[:300])
    ]
    corpus = upload(live.client, "\n".join(map(json.dumps, rows)), text_column="text")
    url = f"/v1/models/{fit(live.client, corpus['id'], sweeps=5)['id']}"
    for route, query in (("documents", {"limit": 300}), ("document-topics", {})):
        exported = csv_rows(live.client.get(f"{url}/{route}", params={"format": "csv", **query}))
        assert {row["tone"] for row in exported} == {"-0.12"} and exported[0]["key0"] == "'=1"
        assert len(exported[0]) < 250 and json.loads(exported[-1]["other_metadata"]) == {"key299": "=1"}
    assert body(live.client.get(f"{url}/documents", params={"where": f"source:{'x' * 301}"}))["total"] == 1
