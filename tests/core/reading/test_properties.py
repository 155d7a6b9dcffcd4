"""What a standard writer writes is read back whole, and damaged bytes are read or refused."""

import csv
import json
import os
import random
from datetime import date, timedelta

import orjson
import pytest

from nptot_core.errors import InputError
from tests.support.files import FILES, MESSAGES, as_bytes

# More seeds make a longer search: PROPERTY_SEEDS=200.
SEEDS = range(int(os.environ.get("PROPERTY_SEEDS", "1")))
PIECES = [
    *("word", "other", "more", "é", "語", "😀", " ", " ", " ", "\n", "\n", "\n\n", "\u2028", "\x0c", "\x85"),
    *',;\t|"\\\'{}[]#', '""', '\\"', '", "',
    "2020-01-01", "\n2020-01-01\t", "\n2020-01-01 10:00 - Ann: ", "7", "//",
]  # fmt: skip


def records(draw):
    def words(most):
        return f"some words {''.join(draw.choices(pieces, k=draw.randrange(most)))} end"

    pieces = draw.sample(PIECES, draw.choice([3, 6, len(PIECES)]))
    names = draw.sample(["id", "date", "text", "likes", "flair"], 5)[: draw.choice([3, 4, 5])]
    names = list(dict.fromkeys([*names, "text", "date"]))
    for n in range(draw.choice([1, 2, 5, 30])):
        day = date(2020, 1, 1) + timedelta(draw.randrange(999))
        cells = {"id": f"r{n}", "date": str(day), "text": words(25), "likes": n, "flair": words(4)}
        yield {name: cells[name] for name in names}


def assert_read_back(result, written, content):
    read = [
        (d.text, time[:10], d.metadata.get("flair"))
        for d, time in zip(result.documents, result.times, strict=True)
    ]
    assert read == [(record["text"], record["date"], record.get("flair")) for record in written], content


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("delimiter", ",;\t|")
def test_delimited_text_is_read_back(read, as_csv, delimiter, seed):
    draw = random.Random(f"{seed}{delimiter}")
    for _ in range(25):
        written = list(records(draw))
        quoting = draw.choice([csv.QUOTE_MINIMAL, csv.QUOTE_MINIMAL, csv.QUOTE_ALL, csv.QUOTE_NONNUMERIC])
        content = as_csv(
            written, delimiter=delimiter, quoting=quoting, lineterminator=draw.choice(["\n", "\r\n"])
        )
        assert_read_back(
            read(content.encode(draw.choice(["utf-8", "utf-8-sig", "utf-16"]))), written, content
        )


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("shape", ["array", "lines", "wrapped", "documents", "columns"])
def test_json_is_read_back(read, monkeypatch, shape, seed):
    # A small buffer cuts every kind of value somewhere.
    monkeypatch.setattr("nptot_core.reading.json_cursor.MIB", 7)
    draw = random.Random(f"{seed}{shape}")
    for _ in range(15):
        written = list(records(draw))
        style = {"ensure_ascii": draw.random() < 0.5, "separators": draw.choice([(",", ":"), (", ", ": ")])}
        if shape == "lines":
            content = "".join(json.dumps(record, **style) + "\n" for record in written)
        else:
            value = {
                "array": written,
                "wrapped": {"count": 1.5e10, "result": {"articles": written}, "next": None},
                "documents": {"documents": written},
                "columns": {name: [record[name] for record in written] for name in written[0]},
            }[shape]
            content = json.dumps(value, indent=draw.choice([None, 0, 2]), **style)
        assert_read_back(read(content), written, content)


SAMPLES = {name: as_bytes(name) for name in FILES} | {name: text.encode() for name, text in MESSAGES.items()}
SAMPLES["chat"] = b"[14/01/21, 09:05:00] Ann: rain all day\nand night\n[15/01/21, 10:00:00] Bo: fog at last\n"
INSERTS = [
    b"",
    *(bytes([byte]) for byte in b'"\n\r\t,;|[]{}<>&:\\\0\xff\xc3-9'),
    b"\\ud800",
    b"1e999",
    b"null",
    b"&#x110000;",
]


def damaged(sample, draw):
    content = bytearray(sample)
    for _ in range(draw.choice([1, 1, 3, 10])):
        at, other = draw.randrange(len(content) + 1), draw.randrange(len(content) + 1)
        insert = draw.choice([draw.choice(INSERTS), draw.randbytes(1), content[other : other + 20]])
        content[at : at + draw.choice([0, len(insert), len(insert), 9, 10**6])] = insert
    return bytes(content)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("name", SAMPLES)
def test_damaged_bytes_are_read_or_refused(read, name, seed):
    draw = random.Random(f"{seed}{name}")
    whole = len(read(SAMPLES[name]).documents)
    tried, refused_or_shorter = 0, False
    # A mutation may be harmless, so the search goes on until one is not.
    while tried < 8 or not refused_or_shorter:
        assert tried < 200, "no mutation lost a row or was refused"
        tried += 1
        try:
            result = read(damaged(SAMPLES[name], draw))
        except InputError as error:
            assert str(error).encode()
            refused_or_shorter = True
        else:
            refused_or_shorter |= len(result.documents) < whole
            # What is read can be stored: no half character, and no NUL.
            kept = [[d.id, d.text, d.metadata] for d in result.documents], result.reasons, result.details
            assert b"\\u0000" not in orjson.dumps([kept, result.layout.model_dump()]).replace(b"\\\\", b"")
