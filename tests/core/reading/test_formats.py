import bz2
import csv
import gzip
import io
import json
import lzma
import random
import tracemalloc
import zipfile
from datetime import date, datetime, time

import openpyxl
import pandas as pd
import pytest

from nptot_core.errors import InputError, LimitError
from nptot_core.reading import open_documents

TEXTS = [
    'The café on the harbour reopened, and the mayor said "well done"',
    "Schools ask for more teachers; parents agree",
    "Über die Brücke fahren wieder Züge\nsagt die Bahn",
    "Farmers expect a poor harvest of wheat",
]
DATES = ["2021-02-03", "2021-03-14", "2021-04-25", "2021-05-07"]
RECORDS = [
    {"id": f"a{n}", "date": day, "text": text, "source": "Daily Post"}
    for n, (day, text) in enumerate(zip(DATES, TEXTS, strict=True))
]
LINES = "".join(json.dumps(record) + "\n" for record in RECORDS)
FRAME = pd.DataFrame(RECORDS)
CSV = FRAME.to_csv(index=False, lineterminator="\n")


def assert_whole(result, skipped=()):
    assert result.texts == TEXTS
    assert result.times == [f"{day}T00:00:00Z" for day in DATES]
    assert {document.end - document.start for document in result.documents} == {86_400}
    assert result.ids == ["a0", "a1", "a2", "a3"]
    assert all(document.metadata["source"] == "Daily Post" for document in result.documents)
    assert result.skipped == list(skipped)


def zipped(members):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return out.getvalue()


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    out = io.BytesIO()
    book.save(out)
    return out.getvalue()


SHEET = [
    list(RECORDS[0]),
    *([r["id"], date.fromisoformat(r["date"]), r["text"], r["source"]] for r in RECORDS),
]
FILES = {
    "csv": CSV,
    **{f"separator {sep!r}": FRAME.to_csv(index=False, sep=sep) for sep in ";\t|"},
    **{code: CSV.encode(code) for code in ("utf-8-sig", "utf-16", "utf-16-le", "utf-32", "cp1252")},
    "crlf": CSV.replace("\n", "\r\n"),
    "cr": CSV.replace("\n", "\r"),
    "all quoted": FRAME.to_csv(index=False, quoting=csv.QUOTE_ALL),
    "backslashes": FRAME.to_csv(index=False, quoting=csv.QUOTE_ALL, doublequote=False, escapechar="\\"),
    "declared separator": "sep=;\n" + FRAME.to_csv(index=False, sep=";"),
    "title rows": "Press cuttings, 2021\nExported:,2022-01-01\nTitle,My search,,\n,,,\n\n" + CSV,
    "empty rows": CSV.replace("\na1", "\n\n,,,\n  \na1") + "\n\n\x1a",
    "trailing separators": CSV.replace("Post\n", "Post,,\n"),
    "spaces": CSV.replace("id,date,text", " id , date , text ").replace("-03,", "-03 , "),
    "no-break spaces": CSV.replace("Daily Post", "Daily\u00a0Post"),
    "frame index": FRAME.to_csv(),
    "lines": LINES,
    "lines, joined": "\ufeff" + LINES.replace("}\n", "}\r\n\n\ufeff", 1).replace("}\n", "}", 1),
    "lines, trailing commas": LINES.replace("}", ", }"),
    "lines, pasted": f"```json\n// notes\n{LINES}```",
    "array": json.dumps(RECORDS),
    "array, a record a line": "[\n" + LINES.replace("\n", ",\n") + "]",
    "array, pasted": f"```json\n// notes\n{json.dumps(RECORDS, indent=1)}\n```\n",
    "array, utf-16": json.dumps(RECORDS, ensure_ascii=False).encode("utf-16"),
    "objects, indented": "\n".join(json.dumps(record, indent=2) for record in RECORDS),
    "wrapped": json.dumps({"status": "ok", "tags": [{"a": 1}], "response": {"articles": RECORDS}}, indent=1),
    "wrapped, a record a line": '{"n": 4, "posts": [\n' + LINES.replace("\n", ",\n") + "]}",
    "pages": "".join(json.dumps({"data": part, "meta": {}}) + "\n" for part in (RECORDS[:2], RECORDS[2:])),
    "assigned": f"window.YTD.tweets.part0 = {json.dumps(RECORDS)};",
    "by id": json.dumps({record["id"]: {k: v for k, v in record.items() if k != "id"} for record in RECORDS}),
    "grouped": json.dumps({"count": 4, "north": RECORDS[:1], "south": RECORDS[1:]}),
    "lists": json.dumps(FRAME.to_dict("list")),
    "grid": json.dumps([list(RECORDS[0]), *(list(record.values()) for record in RECORDS)]),
    **{f"frame, {orient}": FRAME.to_json(orient=orient) for orient in ("columns", "index", "split", "table")},
    "xlsx": workbook(Data=SHEET),
    "xlsx, cover": workbook(
        About=[["An export of the press cuttings of the year 2021"]], Empty=[], Data=SHEET
    ),
    "xlsx, title": workbook(Data=[[], [None, "Cuttings"], [], *([None, *row] for row in SHEET)]),
    "xlsx, serials": workbook(
        Data=[SHEET[0], *([r[0], r[1].toordinal() - 693_594, *r[2:]] for r in SHEET[1:])]
    ),
    "parquet": FRAME.assign(date=pd.to_datetime(FRAME.date).astype("datetime64[ns]")).to_parquet(),
    "bzip2": bz2.compress(LINES.encode()),
    "xz": lzma.compress(LINES.encode()),
    "zip": zipped({"data/export.csv": CSV, "README.txt": "About", "__MACOSX/._export.csv": "\0"}),
    "zip of parts": zipped({"1.csv": FRAME[:2].to_csv(index=False), "2.csv": FRAME[2:].to_csv(index=False)}),
    "account archive": zipped(
        {"data/tweets.js": f"window.YTD.tweets.part0 = {json.dumps(RECORDS)}", "a.json": "{}"}
    ),
    "zip of records": zipped({f"{record['id']}.json": json.dumps(record, indent=1) for record in RECORDS}),
}


def as_bytes(name):
    return FILES[name].encode() if isinstance(FILES[name], str) else FILES[name]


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


def test_spare_cells_join_a_last_text_column_and_are_reported_otherwise(read):
    result = read("date,text\n2021-01-01,rain, wind, and snow\n2021-01-02,sun at last\n")
    assert (result.texts[0], result.warnings) == ("rain, wind, and snow", {"unquoted_delimiters"})
    result = read("text,date\nsun at last,2021-01-02\nrain, and snow,2021-01-01\nfog all day,2021-01-03\n")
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


def test_any_valid_csv_comes_back(read, as_csv):
    draw = random.Random(2)
    pieces = ["word", "other", "more", " ", " ", ",", ";", '"', '""', "\n", "|", "\\", "'", "é", "2020-01-01"]
    for delimiter in ",;\t" * 5:
        texts = [
            f"a {''.join(draw.choices(pieces, k=draw.randrange(25)))} z" for _ in range(draw.randrange(1, 30))
        ]
        rows = [{"text": text, "date": "2021-01-05", "n": n} for n, text in enumerate(texts)]
        assert read(as_csv(rows, delimiter=delimiter)).texts == texts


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
        ("<?xml version='1.0'?><rss/>", "XML"),
        (random.Random(1).randbytes(3000), "not text"),
        (zipped({"a.pdf": "x"}), "no text file"),
        (zipped({"a.csv": CSV, "b.csv": "name,born\nAda,1815\n"}), "different columns"),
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
    "name", ["csv", "utf-16", "lines", "wrapped", "frame, columns", "xlsx", "zip", "bzip2"]
)
def test_damaged_files_are_read_or_refused_plainly(read, name):
    draw = random.Random(3)
    outcomes = []
    for _ in range(12):
        content = bytearray(as_bytes(name))
        at = draw.randrange(len(content))
        content[at : at + draw.choice([0, 1, 9, 10**6])] = draw.choice(
            [b"", b'"', b"\n", b"[", b"\xff", b"\0"]
        )
        try:
            outcomes.append(len(read(bytes(content)).documents))
        except InputError:
            outcomes.append(0)
    assert min(outcomes) < len(RECORDS)


@pytest.mark.parametrize(
    ("limit", "content"),
    [
        ("max_upload_bytes", CSV),
        ("max_expanded_bytes", gzip.compress(CSV.encode())),
        ("max_expanded_bytes", FILES["zip"]),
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
