import json
from collections import Counter

from app.api.encoding import MetadataColumns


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
