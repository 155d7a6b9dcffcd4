"""Chats, mailboxes, Nexis articles and feeds."""

import gzip
import json
import mailbox
from datetime import datetime
from email.message import EmailMessage

import pytest

from tests.support.files import MESSAGES, zipped

SAID = ["Well, the ferry: late again", "Two lines\n\n12.03.2020 was worse", '"Never" she said; twice']
MOMENTS = [datetime(2021, 1, 14, 9, 5), datetime(2021, 2, 3, 13, 30), datetime(2021, 2, 25, 0, 10)]
TIMES = [f"{moment.isoformat()}Z" for moment in MOMENTS]


def chat(opening):
    return "".join(f"{moment.strftime(opening)}{text}\n" for moment, text in zip(MOMENTS, SAID, strict=True))


@pytest.mark.parametrize(
    "opening",
    [
        "%m/%d/%y, %H:%M - Ann Lee: ",
        "%m/%d/%y, %I:%M\u202f%p - Ann Lee: ",
        "\u200e[%d/%m/%Y, %I:%M:%S %p] Ann Lee: ",
        "[%d.%m.%y, %H:%M:%S] ~\u202fAnn Lee: ",
        "%d/%m/%y %H.%M - Ann Lee: ",
        "\x1b[32m%m/%d/%y,\xa0%H:%M\xa0-\xa0Ann\xa0Lee:\x1b[0m\xa0",
        "[%H:%M, %d/%m/%Y] Ann Lee: ",
        "%Y-%m-%d %H:%M:%S <@Ann_Lee> ",
        "%b %d, %Y at %I:%M %p Ann Lee: ",
    ],
)
@pytest.mark.parametrize("pack", [str, lambda text: zipped({"_chat.txt": text, "1.jpg": b"\xff\xd8\xff"})])
def test_a_chat(read, opening, pack):
    result = read(pack(chat(opening)))
    assert (result.texts, result.times, result.skipped) == (SAID, TIMES, [])
    assert {document.metadata["sender"].replace("_", " ") for document in result.documents} == {"Ann Lee"}


def test_a_chats_notices_are_not_documents(read):
    notices = ["Ann added Bo", "Bo: <Media omitted>", "Bo: \u200eimage omitted"]
    content = "".join(f"1/13/21, 09:00 - {notice}\n" for notice in notices)
    result = read(f"Chat with Bo\n{content}" + chat("%m/%d/%y, %H:%M - Ann: "))
    assert (result.texts, result.skipped) == (SAID, [(row, "not_a_document") for row in (1, 2, 3, 4)])


@pytest.mark.parametrize("gap", [" ", ": ", " - ", "\n"])
def test_a_diary(read, gap):
    result = read(f"14 January 2021{gap}Rain fell\nall day\n\n3 March 2021{gap}The river rose\n")
    assert result.texts == ["Rain fell\nall day", "The river rose"]
    assert result.times == ["2021-01-14T00:00:00Z", "2021-03-03T00:00:00Z"]


@pytest.mark.parametrize("gap", [",", ", ", " UTC,", "\t", " | ", ";"])
def test_a_table_whose_rows_begin_with_a_date_is_no_chat(read, gap):
    result = read(f"2021-01-14 09:05:00{gap}Ann{gap.removeprefix(' UTC')}Note: rain fell all day\n" * 5)
    assert (result.layout.text_columns, result.texts[0]) == (["column_3"], "Note: rain fell all day")


def test_a_table_of_chats_is_a_table(read, as_csv):
    text = "Transcript\n" + chat("%m/%d/%y, %H:%M - Ann: ").strip()
    assert read(as_csv([{"year": 2021, "log": text}] * 2)).texts == [text] * 2


def test_a_slack_export(read):
    days = [
        [{"type": "message", "text": "", "attachments": [{"text": SAID[0]}], "ts": "1610615100.000200"}],
        [
            {
                "type": "message",
                "subtype": "channel_join",
                "text": "Bo has joined",
                "ts": "1612359000.000100",
            },
            {
                "type": "message",
                "text": SAID[2],
                "attachments": [{"text": "A link"}],
                "ts": "1612359000.000200",
            },
        ],
    ]
    members = {f"general/{n}.json": json.dumps(day) for n, day in enumerate(days)}
    lists = {
        "users.json": '[{"id": "U1", "name": "Ann"}]',
        "channels.json": '[{"name": "x", "created": 16e8}]',
    }
    result = read(zipped(members | lists))
    assert (result.texts, result.times, result.skipped) == (SAID[::2], TIMES[:2], [(2, "not_a_document")])


@pytest.mark.parametrize(
    "pack", [bytes, gzip.compress, lambda content: zipped({"2021-January.txt": content})]
)
def test_a_mailbox(read, tmp_path, pack):
    box = mailbox.mbox(tmp_path / "box")
    bodies = [
        "Grüße aus Köln\nFrom here on, rain",
        "Ça va\n\nOn 3 May 2020, Bo wrote:\n> old words\n> more",
        "<p>Fog</p>",
    ]
    styles = [
        {"charset": "latin-1", "cte": "quoted-printable"},
        {"cte": "8bit"},
        {"subtype": "html", "cte": "base64"},
    ]
    for number, (moment, body, style) in enumerate(zip(MOMENTS, bodies, styles, strict=True)):
        message = EmailMessage()
        message["Subject"], message["From"], message["Date"] = (
            f"Fähre {number}",
            "Zoë <z@example.org>",
            moment,
        )
        message["Message-ID"] = f"<{number}@example.org>"
        message.set_content(body, **style)
        if number == 0:
            message.add_alternative("<p>the same again</p>", subtype="html")
            message.add_attachment("not to be read")
        box.add(message)
    box.close()
    result = read(pack((tmp_path / "box").read_bytes()), timezone="Asia/Tokyo")
    assert result.texts == [f"Fähre 0\n\n{bodies[0]}", "Fähre 1\n\nÇa va", "Fähre 2\n\n<p>Fog</p>"]
    assert (result.times, result.ids[0], result.warnings) == (TIMES, "0@example.org", {"quoted_replies"})
    assert result.documents[0].metadata == {"sender": "Zoë <z@example.org>"}


@pytest.mark.parametrize("name", ["nexis", "nexis uni", "rss", "rdf", "atom", "mbox"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_articles(read, name, line_end):
    result = read(MESSAGES[name].replace("\n", line_end))
    assert result.texts == [f"Ferry late {n}\n\nLEEDS: The café shut.\n\nIt rained." for n in (1, 2)]
    assert [time[:10] for time in result.times] == ["2021-01-14", "2021-02-03"]
    assert all("Ann" in str(document.metadata) for document in result.documents)


@pytest.mark.parametrize("encoding", ["iso-8859-1", "utf-16", "gb18030"])
def test_a_feed_in_its_declared_encoding_with_loose_markup(read, encoding):
    feed = MESSAGES["rss"].replace("utf-8", encoding).replace("It rained", "Rain & fog")
    result = read(feed.encode(encoding))
    assert (result.texts[1], result.warnings) == (
        "Ferry late 2\n\nLEEDS: The café shut.\n\nRain & fog.",
        set(),
    )


def test_a_feed_defines_no_entity(read, tmp_path):
    (other := tmp_path / "other.txt").write_text("from another file")
    doctype = f'<!DOCTYPE rss [<!ENTITY file SYSTEM "{other.as_uri()}">\n<!ENTITY own "expanded">]>'
    feed = MESSAGES["rss"].replace("<rss", f"{doctype}<rss").replace("It rained", "&file; &own;")
    assert [text.rpartition("\n")[2] for text in read(feed).texts] == ["&file; &own;."] * 2
