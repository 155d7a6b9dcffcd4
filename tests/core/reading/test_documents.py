import json

import numpy as np
import pytest

from nptot_core.errors import InputError
from nptot_core.reading import Document, Layout, ReadOptions, read_records
from nptot_core.settings import validated


def test_every_row_is_accounted_for(read):
    result = read(
        "id,date,text\na,2020-01-01,first words\nb,,no date\nc,soon,bad date\nd,2020-01-02, \n"
        "a,2020-01-03,same id\n,2020-01-04,no id\n"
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


def test_pool_by_joins_one_authors_local_day(read):
    header = "time,author,lang,likes,text\n"
    rows = [
        "2020-01-01T14:00:00Z,ada,en,1,second of hers\n",
        "2020-01-01T10:00:00Z,bo,en,1,only of his\n",
        "2020-01-01T09:00:00Z,ada,en,2,first of hers\n",
        "2020-01-01T16:00:00Z,ada,en,1,next day there\n",
        ",ada,en,1,no date here\n",
    ]
    options = {"pool_by": "author", "timezone": "Asia/Tokyo"}
    result = read(header + "".join(rows), **options)
    assert result.texts == [
        "no date here",
        "first of hers\n\nsecond of hers",
        "only of his",
        "next day there",
    ]
    assert result.times[1:] == ["2019-12-31T15:00:00Z"] * 2 + ["2020-01-01T15:00:00Z"]
    assert result.documents[1].metadata == {"author": "ada", "lang": "en", "pooled_rows": 2}
    assert set(read(header + "".join(reversed(rows)), **options).ids) == set(result.ids)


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
