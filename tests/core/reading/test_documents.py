import json
from datetime import datetime

import numpy as np
import pandas as pd
import pytest

from nptot_core.errors import InputError
from nptot_core.reading import Document, Layout, ReadOptions, read_records, stored_options
from nptot_core.settings import validated
from nptot_core.times import find_zone, parse_period


def test_every_row_is_accounted_for(read):
    result = read(
        "id,date,text\na,2020-01-01,first words\nb,,no date\nc,soon,bad date\nd,2020-01-02, \n"
        "a,2020-01-01,first words\n,2020-01-04,no id\n"
    )
    assert result.texts == ["first words", "no date", "no id"]
    assert result.times[1] is None
    assert result.skipped == [(4, "unreadable_date"), (5, "empty_text"), (6, "repeated_id")]
    assert "'soon'" in result.reasons[0]
    assert "row 2" in result.reasons[2]
    assert result.warnings == {"unreadable_date", "repeated_id"}


@pytest.mark.parametrize("opening", ["01/02/2020", "2020-02-01"])
def test_a_row_far_beyond_the_sample_settles_the_order(read, monkeypatch, opening):
    monkeypatch.setattr("nptot_core.reading.sample._ROWS_SEEN", 300)
    result = read("date,text\n" + f"{opening},some words\n" * 400 + "01/02/2020,a b\n13/02/2020,last words\n")
    assert set(result.times[:-1]) == {"2020-02-01T00:00:00Z"}
    assert result.layout.axis.date_order == "dmy"


def test_one_slip_in_the_order_is_skipped_not_swapped(read):
    result = read(
        "date,text\n" + "".join(f"{day}/02/2020,some words\n" for day in range(1, 28)) + "02/13/2020,a b"
    )
    assert result.skipped == [(29, "unreadable_date")]
    assert "day-first" in result.reasons[0]


def test_ids_come_from_the_content(read):
    rows = [
        {"date": "2020-01-01", "text": text, "likes": 3}
        for text in ("same words", "same words", "other words")
    ]
    first = read(rows).ids
    assert len(set(first)) == 3
    again = (
        ",likes,text,date\n7,3,other words,1 Jan 2020\n8,3,same words,1 Jan 2020\n9,3,new words,1 Jan 2020\n"
    )
    assert [identifier in first for identifier in read(again).ids] == [True, True, False]


def test_an_append_is_read_as_the_first_upload_was(read):
    options = {"text_column": "title", "timezone": "Asia/Tokyo"}
    first = read("title,body,day\nshort one,a much longer text than that,13/02/2020\n", **options)
    layout = Layout.model_validate(json.loads(first.layout.model_dump_json()))
    more = read("Day;Body;Title\n01/02/2020;the longer text again here;another one\n", layout=layout)
    assert (more.texts, more.times) == (["another one"], ["2020-01-31T15:00:00Z"])
    body = {"documents": [{"id": "x", "timestamp": "2020-02-01", "text": "a b"}]}
    for again in ({}, options):
        posted = read(body, layout=layout, **again)
        assert (posted.ids, posted.texts, posted.times) == (["x"], ["a b"], more.times)
    with pytest.raises(InputError, match="text is in 'title'"):
        read("day,remark\n01/02/2020,some other words\n", layout=layout)


def test_records_keep_their_tokens_and_plain_metadata():
    records = [
        {
            "tokens": np.array(["a", "b"]),
            "timestamp": np.int64(1990),
            3: np.float32(2),
            "by": {"name": "Ada"},
        },
        {"tokens": []},
        {"tokens": ["a", 1]},
    ]
    first, second, third = read_records(records)
    assert (first.tokens, first.metadata, first.start) == (["a", "b"], {"3": 2, "by.name": "Ada"}, 631152000)
    assert (second.tokens, third.code) == ([], "malformed")
    assert isinstance(second, Document)


@pytest.mark.parametrize("gap", ["\n\n", "\r\n \r\n", "\n", "</p><p>"])
def test_split_paragraphs(read, gap):
    record = {
        "id": "s",
        "year": 1990,
        "title": "The title",
        "body": gap.join(f"part {n} here" for n in range(5)),
    }
    result = read([record | {"by": "Ada"}], split_paragraphs=2)
    assert [text.replace("<p>", "") for text in result.texts] == [
        "The title\n\npart 0 here\n\npart 1 here",
        "part 2 here\n\npart 3 here",
        "part 4 here",
    ]
    assert result.ids == ["s-001", "s-002", "s-003"]
    assert {(document.parent, document.metadata["by"]) for document in result.documents} == {("s", "Ada")}


@pytest.mark.parametrize(
    "mistake",
    [
        {"timezone": "Mars"},
        {"encoding": "rot13"},
        {"delimiter": ";;"},
        {"time_format": "YYYY"},
        {"date_order": "x"},
        {"split_paragraphs": 0},
        {"text_columns": "a"},
    ],
)
def test_a_bad_option_is_named(mistake):
    with pytest.raises(InputError, match=next(iter(mistake))):
        validated(ReadOptions, mistake)


def test_placeholder_dates_are_reported(read):
    rows = [{"created": 1_600_000_000 + 999 * n, "text": "some words"} for n in range(40)]
    result = read([*rows, {"created": 0, "text": "a b"}])
    assert (result.times[40:], result.warnings) == ([None], {"placeholder_dates"})
    assert read([*rows, {"created": "1900-01-01", "text": "a b"}]).warnings == {"outlying_dates"}


def test_an_order_that_changes_beyond_the_sample_is_refused(read, monkeypatch):
    monkeypatch.setattr("nptot_core.reading.sample._ROWS_SEEN", 100)
    with pytest.raises(InputError, match="mix day-first"):
        read("date,text\n" + "13/02/2020,some words\n" * 150 + "02/13/2020,other words\n" * 100)


def yearly(year, n_rows=30):
    return [{"id": n, "timestamp": year, "text": f"story {n} of {year}"} for n in range(n_rows)]


def test_different_texts_are_kept_wherever_their_ids_begin_to_repeat(read, as_csv, monkeypatch):
    monkeypatch.setattr("nptot_core.reading.sample._ROWS_SEEN", 20)
    rows = yearly(2020) + yearly(2021)
    result = read(as_csv([*rows, rows[40], rows[3] | {"timestamp": 2022}]))
    assert result.texts == [row["text"] for row in (*rows, rows[3])]
    assert result.ids[:30] == [str(n) for n in range(30)]
    assert result.ids[30] == "0~d518c8aff822"
    assert len(set(result.ids)) == 61
    assert (result.skipped, result.warnings) == ([(62, "repeated_id")], {"repeated_id", "shared_ids"})
    assert "row 42" in result.reasons[0]


@pytest.mark.parametrize("options", [{}, {"split_paragraphs": 1}])
@pytest.mark.parametrize("years", [[2020, 2021], [2021], [2020, 2021, 2022], [2022, 2021, 2020]])
def test_a_file_that_is_sent_again_or_has_grown_names_the_stored_ids(read, years, options):
    first = read({"documents": yearly(2020) + yearly(2021)}, **options)
    stored = dict(zip(first.ids, first.texts, strict=True))
    again = read({"documents": [row for year in years for row in yearly(year)]}, layout=first.layout)
    new = [d for d in again.documents if d.text not in (stored.get(d.id), stored.get(d.alias))]
    assert [d.text for d in new] == [row["text"] for row in yearly(2022) if 2022 in years]
    assert stored.keys().isdisjoint(d.id for d in new)


VECTORS = [
    {"date": "2021-01-01", "text": "some words here", "vector": vector}
    for vector in ([0.5, 1.0], None, [2.0, -3.0])
]


@pytest.mark.parametrize(
    "content",
    [VECTORS, "\n".join(map(json.dumps, VECTORS)), pd.DataFrame(VECTORS).to_parquet()],
    ids=["json", "lines", "parquet"],
)
def test_a_vector_is_neither_text_nor_metadata(read, content):
    result = read(content)
    first, second, third = (document.vector for document in result.documents)
    assert (first.tolist(), first.dtype, second, third.tolist()) == ([0.5, 1], np.float32, None, [2, -3])
    assert [document.metadata for document in result.documents] == [{}] * 3
    assert (result.layout.text_columns, result.layout.vector_column) == (["text"], "vector")


@pytest.mark.parametrize(
    ("vector", "cause"),
    [
        ([1, 2, 3], "3 numbers, but that of row 1 has 2"),
        ([1, float("nan")], "NaN"),
        ([1, 1e300], "past 3e38"),
        ([1, None], "flat list"),
        ([1, "2"], "flat list"),
        ([[1, 2], [3]], "flat list"),
        (np.ones((1, 2)), "flat list"),
    ],
)
def test_a_bad_vector_is_refused_by_row(vector, cause):
    with pytest.raises(InputError, match=f"row 2 .*{cause}"):
        list(read_records([{"text": "a b", "vector": np.ones(2)}, {"text": "c d", "vector": vector}]))


def test_a_vector_that_is_metadata_stays_so():
    (document,) = read_records([{"text": "a b", "vector": ["mosquito"]}])
    assert (document.vector, document.metadata) == (None, {"vector": ["mosquito"]})
    stored = Layout(columns=["text", "vector"], text_columns=["text"])
    (document,) = read_records([{"text": "a b", "vector": [1, 2]}], layout=stored)
    assert (document.vector, document.metadata) == (None, {"vector": [1, 2]})


@pytest.mark.parametrize("zone", ["localtime", "posixrules", "Factory", "posix/Asia/Tokyo", "right/UTC"])
def test_a_systems_own_zone_is_refused_but_opens_where_it_was_stored(read, zone):
    with pytest.raises(InputError, match="unknown timezone"):
        validated(ReadOptions, {"timezone": zone})
    with pytest.raises(InputError, match="unknown timezone"):
        parse_period("1990", Layout().axis, zone)
    layout = Layout(text_columns=["text"], time_columns=["date"], axis={"timezone": zone})
    options = stored_options({"timezone": zone})
    assert options["timezone"] == layout.axis.timezone != zone
    (document,) = read("date,text\n2021-01-01,some words\n", layout=layout, **options).documents
    assert document.start == datetime(2021, 1, 1, tzinfo=find_zone(layout.axis.timezone)).timestamp()
    assert (layout.axis.timezone == "Asia/Tokyo") == ("Tokyo" in zone)
