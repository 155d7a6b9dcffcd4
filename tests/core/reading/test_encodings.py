import json
import random

import pytest

from nptot_core.errors import InputError
from tests.support.files import MESSAGES

SENTENCES = {
    "french": "Le président a répété son discours à la télévision",
    "russian": "Правительство обсудило новый бюджет страны",
    "chinese": "国务院常务会议研究部署经济工作和农业生产",
}
WRITERS = {
    "csv": lambda texts: "date,text\n" + "".join(f"2021-01-01,{text}\n" for text in texts),
    "lines": lambda texts: "\n".join(
        json.dumps({"year": 2021, "text": text}, ensure_ascii=False) for text in texts
    ),
    "array": lambda texts: json.dumps([{"year": 2021, "text": text} for text in texts], ensure_ascii=False),
}


@pytest.mark.parametrize("options", [{}, {"encoding": "utf-8"}])
@pytest.mark.parametrize("writer", WRITERS)
@pytest.mark.parametrize("language", SENTENCES)
def test_a_damaged_byte_changes_only_its_row_which_is_named(read, language, writer, options):
    texts, draw = [f"{SENTENCES[language]} {n}" for n in range(3)], random.Random(1)
    for byte in (0xF5, 0xC3, 0xE9, 0xFF):
        content = bytearray(WRITERS[writer](texts).encode())
        at = content.index(texts[1].encode()) + draw.randrange(40)
        content[at : at + 1] = bytes([byte]) + b"?"
        result = read(bytes(content), **options)
        assert (result.texts[::2], result.warnings) == (texts[::2], {"damaged_bytes"})
        assert "\ufffd" in result.texts[1]
        assert result.details.endswith(f": row {result.documents[1].row}.")


def test_a_damaged_byte_long_before_the_first_accent(read):
    filler = f"2021-01-01,{'plain words ' * 100}\n" * 400
    content = b"date,text\n2021-01-01,a \xff b\n" + f"{filler}2021-01-01,{SENTENCES['french']}\n".encode()
    assert read(content).texts[-1] == SENTENCES["french"]


@pytest.mark.parametrize("name", ["rss", "mbox", "nexis"])
def test_a_damaged_byte_in_an_article(read, name):
    result = read(MESSAGES[name].encode().replace(b"rained", b"r\xffined", 1))
    assert (["café" in text for text in result.texts], result.warnings) == ([True, True], {"damaged_bytes"})


def test_two_encodings_in_one_file_are_refused_unless_one_is_stated(read):
    row = f"2021-01-01,{SENTENCES['french']}\n"
    content = f"date,text\n{row * 200}".encode() + (row * 20).encode("cp1252")
    with pytest.raises(InputError, match="row 202, as if two encodings were mixed"):
        read(content)
    assert len(read(content, encoding="utf-8").documents) == 220


@pytest.mark.parametrize("mistaken_for", ["latin-1", "cp1252"])
@pytest.mark.parametrize("n_plain", [0, 30])
def test_utf8_that_was_encoded_twice_is_repaired(read, monkeypatch, mistaken_for, n_plain):
    monkeypatch.setattr("nptot_core.reading.sample._ROWS_SEEN", 20)
    texts = ["plain words here"] * n_plain + [SENTENCES["french"], "it’s late 😀", "až do noci"]
    messages = [{"sender": "Ann" if text.isascii() else "Zoë", "content": text} for text in texts]
    result = read(json.dumps({"messages": messages}, ensure_ascii=False).encode().decode(mistaken_for))
    assert (result.texts, result.documents[-1].metadata) == (texts, {"sender": "Zoë"})
    assert "encoded_twice" in result.warnings


def test_messenger_escapes_each_byte_of_utf8(read):
    texts = [SENTENCES["french"], "it’s late 😀"]
    messages = [{"timestamp_ms": 1610615100000, "content": t.encode().decode("latin-1")} for t in texts]
    assert read(json.dumps({"participants": [{"name": "Ann"}], "messages": messages})).texts == texts


@pytest.mark.parametrize("texts", [["sold by NESTLÉ® alone"], ["we saw Ã© in print", SENTENCES["french"]]])
def test_sound_text_is_not_repaired(read, texts):
    assert read([{"text": text} for text in texts]).texts == texts


@pytest.mark.parametrize("writer", WRITERS)
def test_no_byte_of_a_row_costs_another_row_or_goes_unreported(read, writer):
    texts = [f"l'été, {n} fois répété" for n in range(6)]
    texts = [text.replace(",", "") for text in texts] if writer == "csv" else texts
    content = WRITERS[writer](texts).encode()
    first, last = (content.index(text.encode()) for text in texts[2:4])
    for at in range(first, last):
        result = read(content[:at] + b"\xff" + content[at + 1 :])
        assert result.texts[:2] + result.texts[-2:] == texts[:2] + texts[-2:]
        assert result.texts == texts or result.warnings or result.skipped
        assert result.warnings or result.skipped or len(set(result.times)) == 1


@pytest.mark.parametrize(
    ("writer", "at", "cause"), [("csv", 4, "cells of the header"), ("array", 0, "invalid at line 1")]
)
def test_damage_to_what_all_rows_depend_on_is_refused(read, writer, at, cause):
    content = WRITERS[writer]([SENTENCES["french"]] * 3).encode()
    with pytest.raises(InputError, match=cause):
        read(content[:at] + b"\xff" + content[at + 1 :])
