"""Four documents, saved in every way that is read."""

import bz2
import csv
import gzip
import io
import json
import lzma
import zipfile
from datetime import date

import openpyxl
import pandas as pd

from nptot_core.reading.unpacking import zstd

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


def zipped(members):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items() if isinstance(members, dict) else members:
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
    "wrapped, one line, pasted": f"```json\n{json.dumps({'export': {'cuttings': RECORDS}})}\n// end\n```\n",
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
    "zstd": zstd.compress(LINES[:99].encode()) + zstd.compress(LINES[99:].encode()),
    "zip": zipped({"data/export.csv": CSV, "README.txt": "About", "__MACOSX/._export.csv": "\0"}),
    "zip of parts": zipped({"1.csv": FRAME[:2].to_csv(index=False), "2.csv": FRAME[2:].to_csv(index=False)}),
    "zip of packed parts": zipped(
        {f"{n}.csv.gz": gzip.compress(FRAME[n : n + 2].to_csv(index=False).encode()) for n in (0, 2)}
    ),
    "zip of parts, one header": zipped(
        {"1.csv": FRAME[:1].to_csv(index=False), "2.csv": FRAME[1:].to_csv(index=False, header=False)}
    ),
    "zip with a list": zipped(
        {"a.csv": "name,born\nAda,1815\n", "b.csv": CSV, "c.csv": "name,born\nBo,1900\n"}
    ),
    "xlsx, a sheet a year": workbook(
        About=[["An export of the press cuttings"]],
        Y1=SHEET[:2],
        Y2=[["Cuttings"], [name.title() for name in SHEET[0]], *SHEET[2:4]],
        Y3=[row[::-1] for row in (SHEET[0], SHEET[4])],
    ),
    "chats in a list": json.dumps(
        {"chats": {"list": [{"id": n, "messages": RECORDS[n:m]} for n, m in ((0, 0), (0, 1), (1, 4))]}}
    ),
    "account archive": zipped(
        {"data/tweets.js": f"window.YTD.tweets.part0 = {json.dumps(RECORDS)}", "a.json": "{}"}
    ),
    "zip of records": zipped({f"{record['id']}.json": json.dumps(record, indent=1) for record in RECORDS}),
}


def as_bytes(name):
    return FILES[name].encode() if isinstance(FILES[name], str) else FILES[name]


def _twice(template, first, second):
    return template.format(n=1, date=first) + template.format(n=2, date=second)


_BODY = "LEEDS: The café shut.\n\nIt rained."
_MAIL_DATES = "Thu, 14 Jan 2021 09:05:00 GMT", "Wed, 03 Feb 2021 13:30:00 +0100"
_NEWS_DATES = "January 14, 2021 Thursday", "Mittwoch 3. Februar 2021"
MESSAGES = {
    "nexis": "\n\nDownload Request: All\n\n"
    + _twice(
        "          {n} of 2 DOCUMENTS\n\n          The Post\n\n          {date}\n          Late Edition\n\n"
        "Ferry\nlate {n}\n\nBYLINE: Ann\n\nLENGTH: 6 words\n\nLEEDS: The café\nshut.\n\nIt rained.\n\n"
        "LOAD-DATE: March 1, 2022\n\nSUBJECT: FERRIES\n\n          Copyright 2021 The Post\n\n",
        *_NEWS_DATES,
    ),
    "nexis uni": _twice(
        "Ferry late {n}\nThe Post\n{date}\n\nCopyright 2021 The Post\nLength: 6 words\nByline: Ann\nBody\n\n"
        "LEEDS: The café shut.\nIt rained.\n\nLoad-Date: March 1, 2022\n\nEnd of Document\n",
        *_NEWS_DATES,
    ),
    "rss": '<?xml version="1.0" encoding="utf-8"?>\n<rss version="2.0"><channel><title>Post</title>'
    + _twice(
        "<item><title>Ferry late {n}</title><author>Ann</author><pubDate>{date}</pubDate>"
        f"<description>{_BODY}</description></item>",
        *_MAIL_DATES,
    )
    + "</channel></rss>",
    "rdf": '<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" '
    'xmlns="http://purl.org/rss/1.0/" xmlns:dc="http://purl.org/dc/elements/1.1/">'
    + _twice(
        "<item><title>Ferry late {n}</title><dc:creator>Ann</dc:creator><dc:date>{date}</dc:date>"
        f"<description><![CDATA[{_BODY}]]></description></item>",
        *("2021-01-14", "2021-02-03"),
    )
    + "</rdf:RDF>",
    "atom": '<feed xmlns="http://www.w3.org/2005/Atom">'
    + _twice(
        "<entry><id>e{n}</id><title>Ferry late {n}</title><author><name>Ann</name></author>"
        "<updated>2022-01-01T00:00:00Z</updated><published>{date}</published><summary>LEEDS</summary>"
        f"<content>{_BODY}</content></entry>",
        *("2021-01-14T09:05:00Z", "2021-02-03T13:30:00+01:00"),
    )
    + "</feed>",
    "mbox": _twice(
        "From ann at example.org  Sat Jan  1 00:00:00 2022\nFrom: ann at example.org (Ann)\nDate: {date}\n"
        f"Subject: Ferry\n late {{n}}\n\n{_BODY}\n\n",
        *_MAIL_DATES,
    ),
}
