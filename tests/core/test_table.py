import csv
import io
import json

import numpy as np
import pytest

from nptot_core.table import Table


@pytest.fixture
def table():
    columns = {
        "time": ["1500-01-01T00:00:00Z", None],
        "topic_id": [3, None],
        "label": ["حرب, سلام", 'two\n"lines"'],
        "change": np.array([-0.25, np.nan]),
        "partial": np.array([True, False]),
        "words": [[{"word": "war", "weight": 0.5}, {"word": "peace", "weight": 0.25}], []],
    }
    return Table(columns, {"interval": "year"})


def parsed(table):
    return list(csv.reader(io.StringIO("".join(table.csv_chunks()), newline="")))


def test_rows_are_plain_values_without_nan(table):
    assert json.loads(json.dumps(table.rows(), allow_nan=False)) == list(table)
    assert table[-1]["change"] is None and table["change"] == [-0.25, None]
    assert len(table[1:]) == 1 and table[:] == table != table[1:]
    with pytest.raises(IndexError):
        table[2]


def test_csv_holds_the_same_rows(table):
    assert parsed(table) == [
        list(table.columns),
        ["1500-01-01T00:00:00Z", "3", "حرب, سلام", "-0.25", "true", "war 0.5; peace 0.25"],
        ["", "", 'two\n"lines"', "", "false", ""],
    ]


@pytest.mark.parametrize(
    "text", ["=1+1", "+A1", "-1+1", "-", "-1e3*2", "-1\n=1", "@SUM(A1)", "\t=1", "\r=1", "  =1", "\n=1"]
)
def test_text_is_never_a_formula(text):
    assert parsed(Table({text: [text], "tags": [[text]]})) == [[f"'{text}", "tags"], [f"'{text}"] * 2]


@pytest.mark.parametrize("number", ["-0.12", "+3", "-.5", "-1e-05", "-0,12", "-1,234.50", "-12%"])
def test_a_number_that_came_as_text_stays_a_number(number):
    assert parsed(Table({"text": [number], "mixed": [np.str_(number)]}))[1] == [number] * 2


def test_no_nul_reaches_a_csv_or_hides_a_formula():
    assert parsed(Table({"a\0b": ["c\0d", "\0=1"], "tags": [["e\0"], None]})) == [
        ["ab", "tags"],
        ["cd", "e"],
        ["'=1", ""],
    ]


def test_a_long_table_streams_in_pieces():
    table = Table({"n": np.arange(120_000)})
    assert (
        len(list(table.csv_chunks())) > 2
        and parsed(table)[-1] == ["119999"]
        and len(parsed(table)) == 120_001
    )


def test_a_csv_file_tells_excel_its_encoding(table, tmp_path):
    table.to_csv(tmp_path / "rows.csv")
    assert (tmp_path / "rows.csv").read_bytes() == "".join(table.csv_chunks()).encode("utf-8-sig")


def test_a_data_frame_has_dates_and_whole_ids(table):
    pytest.importorskip("pandas")
    frame = table.to_pandas()
    assert frame["time"][0].year == 1500 and frame["time"].isna().tolist() == [False, True]
    assert str(frame["topic_id"].dtype) == "Int64" and frame.attrs == {"interval": "year"}


def test_repr_shows_the_first_rows(table):
    assert repr(table).splitlines()[1].split()[:2] == ["1500-01-01", "3"]
    assert repr(Table({"n": np.arange(5000)})).splitlines()[-2:] == ["9", "[5,000 rows]"]


def test_text_is_never_markup_in_a_notebook():
    page = Table({"<b>": ["<script>alert(1)</script>"]})._repr_html_()
    assert "<script>" not in page and "<b>" not in page and "&lt;script&gt;" in page
