import gzip
import io
import json
import random
import tracemalloc
from datetime import date, datetime, time

import openpyxl
import pyarrow.parquet
import pytest

from nptot_core.errors import InputError, LimitError
from nptot_core.reading import open_documents
from tests.support.files import (
    CSV,
    DATES,
    FILES,
    FRAME,
    LINES,
    RECORDS,
    SHEET,
    TEXTS,
    as_bytes,
    workbook,
    zipped,
)


def assert_whole(result, skipped=()):
    assert result.texts == TEXTS
    assert result.times == [f"{day}T00:00:00Z" for day in DATES]
    assert {document.end - document.start for document in result.documents} == {86_400}
    assert result.ids == ["a0", "a1", "a2", "a3"]
    assert all(document.metadata["source"] == "Daily Post" for document in result.documents)
    assert result.skipped == list(skipped)


@pytest.mark.parametrize("name", FILES)
def test_every_way_of_saving_gives_the_same_documents(read, name):
    assert_whole(read(FILES[name]))


@pytest.mark.parametrize("name", ["csv", "utf-16", "lines", "array", "xlsx", "parquet", "zip"])
def test_gzip_of_each_format(read, name):
    assert_whole(read(gzip.compress(as_bytes(name))))


def test_rows_are_numbered_as_a_spreadsheet_shows_them(read):
    assert [document.row for document in read(FILES["title rows"]).documents] == [7, 8, 9, 10]
    assert [document.row for document in read(FILES["xlsx, title"]).documents] == [5, 6, 7, 8]


def test_totals_fences_and_repeated_headers_are_not_documents(read):
    result = read("```csv\ntext,date,likes\nrain all day,2021-01-01,3\ntext,date,likes\nTotal,,3\n```\n")
    assert result.texts == ["rain all day"]
    assert result.skipped == [(4, "repeated_header"), (5, "not_a_document"), (6, "not_a_document")]


@pytest.mark.parametrize("delimiter", ["\t", "|"])
@pytest.mark.parametrize("text_last", [True, False])
def test_unquoted_files_keep_their_quote_marks(read, delimiter, text_last):
    texts = ['"Never closed by its writer', "plain words here", 'a record of 12"', '"Hi" she said', 'a "b" c']
    rows = [("date", "text"), *((f"2021-01-0{n + 1}", text) for n, text in enumerate(texts))]
    result = read("".join(delimiter.join(row if text_last else row[::-1]) + "\n" for row in rows))
    assert (result.texts, result.skipped) == (texts, [])


def test_a_stray_quote_costs_no_other_row(read):
    result = read(
        'date,text,by\n2021-01-01,"never closed at all,x\n2021-01-02,"well, closed here",y\n'
        '2021-01-03,"He said "no", then left",z\n'
    )
    assert result.texts == ['"never closed at all', "well, closed here", 'He said "no", then left']
    assert "stray_quotes" in result.warnings


def test_spare_cells_join_the_only_column_that_can_have_them(read):
    result = read("date,text\n2021-01-01,rain, wind, and snow\n2021-01-02,sun at last\n")
    assert (result.texts[0], result.warnings) == ("rain, wind, and snow", {"unquoted_delimiters"})
    result = read("text,date\nsun at last,2021-01-02\nrain, and snow,2021-01-01\nfog all day,2021-01-03\n")
    assert result.texts[1] == "rain, and snow"
    result = read("text,by,year\nsun at last,Ann,2021\nrain, and snow,Bo,2021\nfog all day,Cy,2021\n")
    assert result.skipped == [(3, "malformed")]


def test_files_without_a_header_lose_no_row(read):
    result = read(
        "".join(f"58597839136022118{n}|Thu Apr 09 01:31:5{n} +0000 2015|{TEXTS[1]} {n}\n" for n in range(5))
    )
    assert (len(result.texts), result.layout.time_column, result.warnings) == (5, "column_2", {"no_header"})
    lines = [
        "Rain fell, and the river rose",
        "The bridge held, to the relief of all",
        "No one was hurt at all",
    ]
    assert read("\n".join(lines)).texts == read("\n".join(["text", *lines])).texts == lines


def test_megabyte_cells(read, as_csv):
    text = "many words, on many lines\n" * 60_000 + "end"
    records = [{"date": "2021-01-01", "text": text}, {"date": "2021-01-02", "text": text.replace("\n", " ")}]
    for content in (as_csv(records), json.dumps(records), "\n".join(map(json.dumps, records))):
        assert read(content).texts == [record["text"] for record in records]


def test_the_encoding_is_found_beyond_a_long_ascii_opening(read):
    content = "date,text\n" + f"2021-01-01,{'plain words ' * 100}\n" * 300 + f"2021-01-02,{TEXTS[0]}\n"
    assert read(content).texts[-1] == read(content.encode("cp1252")).texts[-1] == TEXTS[0]


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("cp1251", "Правительство обсудило новый бюджет страны"),
        ("gb18030", "国务院常务会议研究部署经济工作和农业生产"),
    ],
)
def test_legacy_encodings_are_read_and_named(read, encoding, text):
    result = read(f"date,text\n2021-01-01,{text}\n".encode(encoding))
    assert (result.texts, result.warnings) == ([text], {"legacy_encoding"})


def test_a_broken_json_line_costs_only_itself(read):
    assert_whole(read('{"id": "a", "te\n' + LINES + "7\n"), [(1, "malformed"), (6, "malformed")])


def test_an_id_of_many_digits_is_not_rounded(read):
    ids = [7, 10**21 + 1, 10**21 + 2]
    assert read("\n".join(json.dumps({"id": n, "text": "a b c"}) for n in ids)).ids == list(map(str, ids))


def test_values_that_a_database_refuses_are_cleaned(read):
    result = read('[{"text": "cut \\ud83d off\\u0000here", "n": NaN, "k\\u0000": [Infinity, "\\udc00"]}]')
    assert result.texts == ["cut \ufffd off here"]
    assert result.documents[0].metadata == {"k ": [None, "\ufffd"]}


def test_the_documented_body(read):
    documents = [{"id": 7, "timestamp": 1990, "text": "a b", "title": "kept apart"}, {"tokens": ["x", "y"]}]
    result = read({"documents": documents, "name": "notes"})
    assert (result.name, result.ids[0], result.times) == ("notes", "7", ["1990-01-01T00:00:00Z", None])
    assert [(d.text, d.tokens, d.metadata) for d in result.documents] == [
        ("a b", None, {"title": "kept apart"}),
        (None, ["x", "y"], {}),
    ]


def test_sheets_and_typed_times(read):
    other = [
        ["Date", "Time", "Comment"],
        [datetime(2020, 1, 2), time(9, 30, 5), "the other sheet has words too"],
    ]
    book = workbook(Data=SHEET, Other=other)
    assert "other_sheets" in read(book).warnings
    assert read(book, sheet="other").times == read(book, sheet=2).times == ["2020-01-02T09:30:05Z"]
    with pytest.raises(InputError, match=r"no sheet 'x'.*'Data', 'Other'"):
        read(book, sheet="x")


@pytest.mark.parametrize(
    ("name", "day"),
    [
        ("speeches/1790-01-08 Washington.txt", "1790-01-08"),
        ("Lincoln_1863.txt", "1863-01-01"),
        ("1790-Washington-1.txt", "1790-01-01"),
        ("2020/03/15/notes.txt", "2020-03-15"),
        ("minutes_20200315.md", "2020-03-15"),
        ("2020_03_15_minutes.txt", "2020-03-15"),
        ("report 2020-03.txt", "2020-03-01"),
        ("Rede vom 25.03.2020.txt", "2020-03-25"),
        ("letter_15_March_1850.txt", "1850-03-15"),
        ("March 15, 1850.txt", "1850-03-15"),
    ],
)
def test_a_zip_of_texts_is_dated_by_name(read, name, day):
    result = read(zipped({name: TEXTS[2], "~.png": b"\x89PNG", ".DS_Store": b"\0"}))
    assert (result.ids, result.texts, result.times) == ([name], [TEXTS[2]], [f"{day}T00:00:00Z"])
    assert result.skipped == [(2, "not_text")]


def test_serial_numbers_in_names_are_not_dates(read):
    assert set(read(zipped({f"1990_{n:02}.txt": TEXTS[1] for n in (3, 14)})).times) == {
        "1990-01-01T00:00:00Z"
    }
    assert set(read(zipped({f"doc{n}.txt": TEXTS[1] for n in (7, 950, 1500)})).times) == {None}


@pytest.mark.parametrize(
    "content",
    [
        "TY  - JOUR\nTI  - Rivers of\n the north\nAU  - Lee, A.\n"
        "PY  - 2019\nDA  - 2019/03//\nAB  - They run.\nER  - \n",
        "PMID- 31\nDP  - 2019 Mar\nTI  - Rivers of\n      the north\n"
        "AB  - They run.\nEDAT- 2018/12/01 06:00\n",
        "FN Web of Science\nVR 1.0\nPT J\nAU Lee, A\nTI Rivers of\n   the north\n"
        "AB They run.\nPD MAR\nPY 2019\nER\nEF",
    ],
    ids=["ris", "medline", "wos"],
)
def test_tagged_citations(read, content):
    result = read(content)
    assert (result.texts, result.times) == (["Rivers of the north\n\nThey run."], ["2019-03-01T00:00:00Z"])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"\xef\xbb\xbf \n", "empty"),
        ("date,text\n", "no documents"),
        ("[]", "no documents"),
        ('{"documents": []}', "no documents"),
        ("[1, 2]", "text"),
        (FILES["array"][:-30], "cut off"),
        ("[{'text': 'a b c'}]", "invalid at line 1"),
        (gzip.compress(CSV.encode())[:-20], "cut off"),
        (FILES["xlsx"][:-40], "cut off"),
        (FILES["parquet"][:-40], "cut off"),
        (b"%PDF-1.7 ...", "PDF"),
        ("<?xml version='1.0'?><table/>", "XML"),
        ("<rss><channel><item><title>Rain fell", "cut off"),
        (random.Random(1).randbytes(3000), "not text"),
        (zipped({"a.pdf": "x"}), "no text file"),
        (
            zipped({"a.csv": CSV, "b.csv": FRAME.set_axis(list("wxyz"), axis=1).to_csv(index=False)}),
            "different columns",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 20 else "",
)
def test_refusals_name_the_cause(read, content, cause):
    with pytest.raises(InputError, match=cause):
        read(content)


def test_a_wrong_encoding_is_refused(read):
    with pytest.raises(InputError, match=r"not valid utf-8 near .*caf"):
        read(FILES["cp1252"], encoding="utf-8")


@pytest.mark.parametrize(
    ("limit", "content"),
    [
        ("max_upload_bytes", CSV),
        ("max_expanded_bytes", gzip.compress(CSV.encode())),
        ("max_expanded_bytes", FILES["zip"]),
        ("max_expanded_bytes", FILES["zstd"]),
        ("max_expanded_bytes", FILES["parquet"]),
        ("max_workbook_bytes", FILES["xlsx"]),
        *(("max_document_bytes", FILES[name]) for name in ("csv", "lines", "array", "xlsx", "parquet")),
        ("max_document_bytes", zipped({"1990.txt": TEXTS[0]})),
        ("max_json_depth", '[{"text": "a b", "x": ' + "[" * 60 + "]" * 60 + "}]"),
        ("max_json_depth", '{"text": "a b"}\n' + '{"x":' * 60 + "1" + "}" * 60),
        ("max_json_depth", "[" * 100_000),
        ("max_columns", "text" + ",x" * 60 + "\na b" + ",1" * 60),
    ],
    ids=lambda value: value if isinstance(value, str) and value.startswith("max_") else "",
)
def test_each_limit_is_named(read, limit, content):
    with pytest.raises(LimitError, match=limit):
        read(content, {limit: 50})


def test_files_that_would_fill_the_memory_are_refused(read):
    with pytest.raises(LimitError, match="expands"):
        read(gzip.compress("é".encode() + b"\n" * (1 << 20)) * 200)
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD1048576"] = "text", "stray"
    book.save(out := io.BytesIO())
    with pytest.raises(LimitError, match="XFD1048576"):
        read(out.getvalue())


@pytest.mark.parametrize("kind", ["csv", "lines", "wrapped"])
def test_text_formats_stream(tmp_path, as_csv, kind):
    records = [{"id": n, "date": "2021-01-01", "text": f"{n} " + "some words " * 40_000} for n in range(50)]
    spellings = {"csv": as_csv, "lines": lambda rows: "\n".join(map(json.dumps, rows))}
    path = tmp_path / "large"
    path.write_text(spellings.get(kind, lambda rows: json.dumps({"items": rows}))(records))
    tracemalloc.start()
    try:
        with open_documents(path) as reading:
            assert sum(1 for _ in reading) == 50
        assert tracemalloc.get_traced_memory()[1] < path.stat().st_size / 2
    finally:
        tracemalloc.stop()


def test_dates_that_a_spreadsheet_half_converted_are_refused(read):
    cells = [*(date(2020, day, 3) for day in range(4, 12)), *(f"{day}/03/2020" for day in range(13, 20))]
    with pytest.raises(InputError, match="swapped day and month"):
        read(workbook(Data=[["date", "text"], *([cell, TEXTS[1]] for cell in cells)]))


def test_short_texts_are_not_taken_for_a_header(read):
    result = read(
        "outlet,text\nDaily,Rain fell all day long\nPost,Great article\nDaily,The river rose again\n"
    )
    assert (result.layout.header_row, len(result.texts)) == (1, 3)


def test_long_texts_of_many_lines_do_not_hide_the_delimiter(read, as_csv):
    texts = [f"paper {n}\n" + "one of its short lines\n" * 1500 + "end" for n in range(40)]
    assert read(as_csv([{"year": 1990, "text": text} for text in texts])).texts == texts


def test_a_preamble_longer_than_the_table(read):
    assert_whole(read("".join(f"Note {n} on how this export was made\n" for n in range(30)) + CSV))


def test_texts_keyed_by_date(read):
    result = read(dict(zip(DATES, TEXTS, strict=True)))
    assert (result.texts, result.times) == (TEXTS, [f"{day}T00:00:00Z" for day in DATES])


def test_a_row_of_a_later_sheet_is_named_by_its_sheet(read):
    result = read(workbook(Y1=SHEET[:3], Y2=[SHEET[0], SHEET[3], ["a9", "soon", TEXTS[0], ""]]))
    assert (result.layout.sheet, result.skipped) == ("Y1, Y2", [(6, "unreadable_date")])
    assert result.reasons[0].startswith("row 3 of 'Y2'")


def test_sheets_without_a_date_column_are_dated_by_their_names(read):
    sheets = {f"Year {2020 + n}": [["text"], [text]] for n, text in enumerate(TEXTS)}
    first = read(workbook(**dict(list(sheets.items())[:2])))
    assert (first.times, first.warnings) == (
        ["2020-01-01T00:00:00Z", "2021-01-01T00:00:00Z"],
        {"dated_by_part"},
    )
    assert read(workbook(**sheets), layout=first.layout).ids[:2] == first.ids
    assert read(workbook(**sheets), layout=first.layout, sheet=4).times == ["2023-01-01T00:00:00Z"]
    assert read(workbook(**sheets), sheet=4).times == [None]


def test_compressed_texts_in_a_zip(read):
    result = read(zipped({"1990.txt.gz": gzip.compress(TEXTS[2].encode()), "1991.txt": TEXTS[0]}))
    assert (result.texts, result.times[0]) == ([TEXTS[2], TEXTS[0]], "1990-01-01T00:00:00Z")


def test_packed_parts_share_one_limit(read):
    parts = {f"{n}.csv.gz": gzip.compress((CSV + "\n" * 2000).encode()) for n in range(5)}
    assert len(read(zipped(parts), {"max_expanded_bytes": 12_000}).documents) == 4
    with pytest.raises(LimitError, match="max_expanded_bytes"):
        read(zipped(parts), {"max_expanded_bytes": 10_000})


@pytest.mark.filterwarnings("ignore:Duplicate name")
def test_zip_members_of_one_name_are_all_read(read):
    assert read(zipped([("1990.txt", text) for text in TEXTS])).texts == TEXTS
    assert_whole(read(zipped([("a.csv", FRAME[n : n + 2].to_csv(index=False)) for n in (0, 2)])))


def test_names_in_a_zip_from_a_mac(read):
    name = "15 fe\u0301vrier 1990.txt".encode()
    result = read(zipped({"x" * len(name): TEXTS[0]}).replace(b"x" * len(name), name))
    assert (result.ids, result.times) == (["15 février 1990.txt"], ["1990-02-15T00:00:00Z"])


def parquet(columns, **options):
    pyarrow.parquet.write_table(pyarrow.table(columns), out := io.BytesIO(), **options)
    return out.getvalue()


def test_parquet_with_nanoseconds_at_any_depth(read):
    tick, ns = 1_600_000_000_123_456_789, pyarrow.timestamp("ns")
    columns = {
        "text": [TEXTS[0]],
        "meta": pyarrow.array([{"date": tick}], pyarrow.struct([("date", ns)])),
        "edits": pyarrow.array([[{"at": tick}]], pyarrow.list_(pyarrow.struct([("at", ns)]))),
        "seen": pyarrow.array([[("a", tick)]], pyarrow.map_(pyarrow.string(), ns)),
        "took": pyarrow.array([1001], pyarrow.duration("ns")),
        "clock": pyarrow.array([1001], pyarrow.time64("ns")),
    }
    result = read(parquet(columns))
    assert result.times == ["2020-09-13T12:26:40Z"]
    metadata = result.documents[0].metadata
    assert metadata["edits"][0]["at"] == metadata["seen"][0][1] == "2020-09-13T12:26:40.123456"


def test_parquet_int96_before_1677(read):
    content = parquet(
        {"text": [TEXTS[0]], "date": [datetime(1600, 1, 2)]}, use_deprecated_int96_timestamps=True
    )
    assert read(content).times == ["1600-01-02T00:00:00Z"]


@pytest.mark.parametrize("delimiter", ["\t", "|"])
@pytest.mark.parametrize("second", ["left", "2021-01-09"])
def test_a_quoted_cell_whose_lines_look_like_rows(read, as_csv, delimiter, second):
    texts = [f"a pasted table\n{second}{delimiter}right of it\nand its end", "plain words here"]
    result = read(as_csv([{"date": "2021-01-01", "text": text} for text in texts], delimiter=delimiter))
    assert (result.texts, result.skipped) == (texts, [])
    assert ("rows_in_quotes" in result.warnings) == (second != "left")


@pytest.mark.parametrize("header", ["date\tby\ttext\tlink\n", ""])
def test_stray_tabs_stay_in_the_text(read, header):
    texts = [f"{TEXTS[3]} {n}" for n in range(9)]
    texts[4] = f"Video\t \t{TEXTS[3]}"
    result = read(header + "".join(f"2021-01-01\tAnn\t{text}\thttps://example.org\n" for text in texts))
    assert result.texts == texts


def test_commas_of_prose_in_a_file_without_a_header(read):
    texts = ["Rain fell all day", "Rain, wind, and snow came", "Well, the sun came out", "Yes, it did so"]
    assert read("".join(f"2021-01-01,{text}\n" for text in texts)).texts == texts


@pytest.mark.parametrize(
    "further",
    [
        [["", "", "Open-Ended Response"]],
        [["Number", "Start Date", "What should we improve?"], ['{"ImportId":"n"}', '{"ImportId":"d"}', "{}"]],
    ],
)
def test_further_rows_of_headings_are_not_documents(read, as_csv, further):
    rows = [[n, day, text] for n, (day, text) in enumerate(zip(DATES, TEXTS, strict=True))]
    result = read(as_csv([["n", "date", "Q2"], *further, *rows]))
    assert (result.texts, result.warnings) == (TEXTS, set())
    assert result.skipped == [(2 + n, "repeated_header") for n in range(len(further))]
    assert len(read(as_csv([["n", "date", "Q2"], ["", "", TEXTS[3]], *rows])).documents) == 5


def test_a_chat_in_json_may_be_longer_than_a_document(read):
    chats = [{"name": name, "messages": RECORDS * 9} for name in ("north", "south")]
    result = read({"list": chats}, {"max_document_bytes": 1000}, id_column="none")
    assert [document.metadata["group.name"] for document in result.documents] == ["north"] * 36 + [
        "south"
    ] * 36
