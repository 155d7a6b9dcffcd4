"""Columns are found in files shaped like the exports of well-known services."""

import random
from datetime import datetime, timedelta

import pytest

from nptot_core.errors import InputError

WORDS = ["the", "of", "and", "in", "to", "a", "river", "budget", "school", "harvest", "vote", "energy"]
WORDS += ["market", "health", "city", "storm", "court", "trade"]
NAMES = ["Okafor", "Lindqvist", "Tanaka", "Moreau", "Haddad", "Novak", "Silva", "Kumar"]
FIRST = datetime(2019, 3, 25, 14, 5, 9)


class Row:
    """Cell makers for the n-th row."""

    def __init__(self, n):
        self.n, self.draw = n, random.Random(n)
        self.when = FIRST + timedelta(days=23 * n, seconds=977 * n)
        self.other = self.when - timedelta(days=self.draw.randrange(400, 3000))
        self.long_id = 1110181234567890123 + n * 7_654_321_987_654_321
        self.url = f"https://example.org/{'a-long-slug-' * 9}{n}"

    def text(self, length):
        return " ".join(self.draw.choices(WORDS, k=length)).capitalize() + "."

    def people(self, count):
        return "; ".join(f"{self.draw.choice(NAMES)}, {self.draw.choice('ABCDE')}." for _ in range(count))

    def at(self, pattern="%Y-%m-%dT%H:%M:%SZ"):
        return self.when.strftime(pattern)

    @property
    def epoch(self):
        return int((self.when - datetime(1970, 1, 1)).total_seconds())


def scopus(r):
    return {
        "Authors": r.people(25),
        "Author(s) ID": "57190000000; 57190000001",
        "Title": r.text(11),
        "Year": r.when.year,
        "Source title": f"Journal of {r.text(5)}",
        "Page start": 1900 + r.n,
        "Cited by": r.n,
        "DOI": f"10.1000/x{r.n}",
        "Link": r.url,
        "Affiliations": r.text(70),
        "Abstract": r.text(150) if r.n % 7 else "[No abstract available]",
        "Author Keywords": "; ".join(WORDS),
        "Funding Texts": r.text(160),
        "References": r.text(300),
        "Conference date": r.other.strftime("%d %B %Y"),
        "Document Type": "Article",
        "EID": f"2-s2.0-{r.n}",
    }


def web_of_science(r):
    return {
        "PT": "J",
        "AU": r.people(6),
        "TI": r.text(11),
        "SO": r.text(5).upper(),
        "ID": "; ".join(r.draw.sample(WORDS, 5)).upper(),
        "AB": r.text(150),
        "C1": r.text(50),
        "FX": r.text(90),
        "CR": r.text(300),
        "PD": ["MAR 25", "JAN-FEB", "", "SPR", "DEC"][r.n % 5],
        "PY": r.when.year,
        "BP": 1990 + r.n,
        "UT": f"WOS:000{r.n}",
        "DA": "2024-05-01",
    }


def web_of_science_sheet(r):
    return {
        "Article Title": r.text(11),
        "Book Series Title": r.text(6),
        "Abstract": r.text(150),
        "Funding Text": r.text(90),
        "Publication Date": ["MAR 25", "JAN-FEB", "", "15-Jun", "2020 DEC 5"][r.n % 5],
        "Publication Year": r.when.year if r.n % 5 < 4 else 2020,
        "Early Access Date": r.at("%b %Y") if r.n % 4 == 0 else "",
        "Date of Export": "2024-05-01",
        "UT (Unique WOS ID)": f"WOS:000{r.n}",
    }


def pubmed(r):
    return {
        "PMID": 30_000_000 + r.n,
        "Title": r.text(12),
        "Authors": r.people(12),
        "Citation": f"Rivers. {r.at('%Y %b %d')};12(3):45-67. doi: 10.1000/x{r.n}. Epub 2019 Jan 5.",
        "Journal/Book": "Rivers",
        "Publication Year": r.when.year,
        "Create Date": (r.when - timedelta(days=90)).strftime("%Y/%m/%d"),
    }


def twitter(r):
    text, stamp = r.text(40), "%a %b %d %H:%M:%S +0000 %Y"
    return {
        "created_at": r.at(stamp),
        "id": r.long_id,
        "id_str": str(r.long_id),
        "text": text[:100] + "… https://t.co/x",
        "source": '<a href="https://example.org" rel="nofollow">Web App for the phone</a>',
        "user": {"id": r.n, "description": r.text(45), "created_at": r.other.strftime(stamp)},
        "extended_tweet": {"full_text": text},
        "entities": {"hashtags": [{"text": "river"}]},
        "timestamp_ms": str(r.epoch * 1000),
    }


def tweet_table(r):
    return {
        "": r.n,
        "tweet_id": r.long_id,
        "conversation_id": r.long_id,
        "user_description": r.text(30),
        "user_created": r.other.isoformat(),
        "date": r.at("%Y-%m-%d"),
        "time": r.at("%H:%M:%S"),
        "tweet": r.text(15),
        "hashtags": "['river', 'vote']",
    }


def mastodon(r):
    return {
        "id": str(r.long_id),
        "created_at": r.at("%Y-%m-%dT%H:%M:%S.000Z"),
        "edited_at": None,
        "spoiler_text": "",
        "content": f'<p>{r.text(14)} <a href="{r.url}">link</a></p>',
        "account": {
            "id": "7",
            "note": r.text(60),
            "created_at": r.other.isoformat(),
            "last_status_at": "2024-01-01",
        },
        "card": {"title": r.text(9), "description": r.text(40), "published_at": r.other.isoformat()},
    }


def reddit(r):
    post = {"id": f"x{r.n}", "title": r.text(12), "selftext": r.text(90) if r.n % 3 == 0 else ""}
    return {
        "kind": "t3",
        "data": post | {"created": r.epoch + 28_800, "created_utc": r.epoch, "retrieved_on": 17e8},
    }


def hansard(r):
    return {
        "speech_id": f"debate/{r.n}",
        "speaker_id": r.n % 9,
        "speaker": r.people(1),
        "date_of_birth": r.other.strftime("%d/%m/%Y"),
        "title": f"Debate on the budget of the city, part {r.n // 15}",
        "sitting_date": r.at("%d/%m/%Y"),
        "speech": r.text(80),
    }


def bundestag(r):
    return {
        "Nr": r.n,
        "Datum": r.at("%d.%m.%Y"),
        "Uhrzeit": r.at("%H:%M"),
        "Redner": r.people(1),
        "Rede": r.text(60),
    }


def form(r):
    return {
        "Timestamp": r.at("%m/%d/%Y %H:%M:%S"),
        "How satisfied are you?": r.draw.choice(["Very satisfied", "Neither satisfied nor dissatisfied"]),
        "Year of birth": 1950 + r.n,
        "What would you change about the service, and why?": r.text(20),
    }


def crossref(r):
    parts = {"date-parts": [[r.when.year, r.when.month]]}
    return {
        "indexed": {"date-time": "2024-05-01T10:00:00Z", "timestamp": 1714557600000},
        "DOI": f"10.1000/x{r.n}",
        "created": {"date-time": r.other.isoformat()},
        "title": [r.text(10)],
        "container-title": [r.text(5)],
        "abstract": f"<jats:p>{r.text(90)}</jats:p>",
        "author": [{"family": name} for name in NAMES],
        "issued": parts,
        "published": parts,
    }


def openalex(r):
    index = {word: [at] for at, word in enumerate(r.draw.sample(WORDS, 15))}
    title = r.text(9)
    dates = {
        "publication_year": r.when.year,
        "publication_date": r.at("%Y-%m-%d"),
        "created_date": "2016-06-24",
    }
    return {"id": r.url, "title": title, "display_name": title, **dates, "abstract_inverted_index": index}


def wordpress(r):
    texts = {
        name: {"rendered": r.text(size)} for name, size in (("title", 7), ("content", 200), ("excerpt", 40))
    }
    local = (r.when + timedelta(hours=2)).isoformat()
    return {
        "id": r.n,
        "date": local,
        "date_gmt": r.when.isoformat(),
        "modified": r.other.isoformat(),
        **texts,
    }


def outbox(r):
    content = f"<p>{r.text(20)}</p>"
    note = {
        "id": r.url,
        "summary": None,
        "published": r.at(),
        "content": content,
        "contentMap": {"en": content},
    }
    return {"id": f"{r.url}/activity", "published": r.at(), "object": note}


def portuguese(r):
    dates = {"Data da coleta": r.other.isoformat(), "Data da publicação": r.at("%d/%m/%Y")}
    return {"Manchete": r.text(9), "Matéria": r.text(45), **dates}


def reviews(r):
    return {
        "reviewid": f"R{r.n}",
        "reviewerID": f"A{r.n}",
        "reviewText": r.text(30),
        "reviewTime": r.at("%m %d, %Y"),
    }


def coded(r):
    return {
        "text": f"w{r.n} w7 w{r.n * 3}",
        "outlet": f"The {NAMES[r.n % 8]} Evening Post",
        "year": r.when.year,
    }


def telegram(r):
    text = [r.text(5), {"type": "bold", "text": " river "}, r.text(4)] if r.n % 2 else r.text(9)
    return {"id": r.n, "date": r.when.isoformat(), "from": "A channel of news", "text": text}


def in_parts(r):
    return {"Day": r.when.day, "Month": r.at("%B"), "Year": r.when.year, "Headline": r.text(8)}


def unnamed(r):
    return {
        "a": r.long_id,
        "g": 1_467_810_369 + r.n,
        "b": r.url,
        "c": r.people(30),
        "d": r.at(),
        "e": r.text(12),
        "f": r.n * 97,
    }


def chinese(r):
    return {
        "标题": f"会议召开{r.n}",
        "发布时间": r.at("%Y年%m月%d日"),
        "正文": f"国务院常务会议研究部署经济工作{r.n}" * 5,
    }


SECOND, DAY, MONTH, YEAR = (
    "2019-03-25T14:05:09",
    "2019-03-25T00:00:00",
    "2019-03-01T00:00:00",
    "2019-01-01T00:00:00",
)
EXPORTS = [
    (scopus, ["Title", "Abstract"], ["Year"], "EID", YEAR),
    (web_of_science, ["TI", "AB"], ["PY", "PD"], "UT", DAY),
    (
        web_of_science_sheet,
        ["Article Title", "Abstract"],
        ["Publication Year", "Publication Date"],
        "UT (Unique WOS ID)",
        DAY,
    ),
    (pubmed, ["Title"], ["Publication Year"], "PMID", YEAR),
    (twitter, ["text", "extended_tweet.full_text"], ["created_at"], "id_str", SECOND),
    (tweet_table, ["tweet"], ["date", "time"], "tweet_id", SECOND),
    (mastodon, ["content"], ["created_at"], "id", SECOND),
    (reddit, ["data.title", "data.selftext"], ["data.created_utc"], "data.id", SECOND),
    (hansard, ["speech"], ["sitting_date"], "speech_id", DAY),
    (bundestag, ["Rede"], ["Datum", "Uhrzeit"], None, "2019-03-25T14:05:00"),
    (form, ["What would you change about the service, and why?"], ["Timestamp"], None, SECOND),
    (crossref, ["title", "abstract"], ["issued.date-parts"], "DOI", MONTH),
    (openalex, ["title", "abstract_inverted_index"], ["publication_date"], "id", DAY),
    (wordpress, ["title.rendered", "content.rendered"], ["date_gmt"], "id", SECOND),
    (outbox, ["object.content"], ["published"], "id", SECOND),
    (portuguese, ["Manchete", "Matéria"], ["Data da publicação"], None, DAY),
    (reviews, ["reviewText"], ["reviewTime"], "reviewid", DAY),
    (coded, ["text"], ["year"], None, YEAR),
    (telegram, ["text"], ["date"], "id", SECOND),
    (in_parts, ["Headline"], ["Year", "Month", "Day"], None, DAY),
    (unnamed, ["e"], ["d"], None, SECOND),
    (chinese, ["标题", "正文"], ["发布时间"], None, DAY),
]


@pytest.mark.parametrize(
    ("make", "texts", "times", "id_column", "first"), EXPORTS, ids=[e[0].__name__ for e in EXPORTS]
)
def test_exports_read_with_no_options(read, as_csv, make, texts, times, id_column, first):
    records = [make(Row(n)) for n in range(40)]
    nested = any(isinstance(cell, dict | list) for record in records for cell in record.values())
    result = read(records if nested else as_csv(records))
    layout = result.layout
    assert (layout.text_columns, layout.time_columns, layout.id_column) == (texts, times, id_column)
    assert (result.times[0], len(result.documents), result.skipped) == (f"{first}Z", 40, [])
    assert result.warnings <= {"other_text_columns"}
    assert not result.warnings or make in (scopus, twitter, tweet_table, mastodon)


def test_a_text_cut_short_is_read_once(read):
    records = [twitter(Row(n)) for n in range(6)]
    del records[0]["extended_tweet"]
    expected = [records[0]["text"], *(record["extended_tweet"]["full_text"] for record in records[1:])]
    assert read(records).texts == expected


def test_a_summary_that_repeats_the_title_and_a_rare_column_are_left_out(read):
    rows = [Row(n) for n in range(100)]
    records = [
        {"title": (title := r.text(9)), "summary": title, "body": "" if r.n else r.text(50)} for r in rows
    ]
    assert read(records).layout.text_columns == ["title"]


@pytest.mark.parametrize(
    ("make", "message", "options"),
    [
        (
            lambda r: {"q1": r.text(20), "q2": r.text(20)},
            "text_column.*'q.', 'q.'",
            {"text_column": ["Q1", "q2"]},
        ),
        (lambda r: {"n": r.n, "link": r.url}, "text_column.*'n', 'link'", {"text_column": "link"}),
        (
            lambda r: {"text": r.text(9), "x": r.at(), "y": str(r.other)},
            "time_column.*'x', 'y'",
            {"time_column": "y"},
        ),
        (lambda r: {"text": r.text(9), "scraped_at": r.at()}, "scraped_at", {"time_column": "none"}),
        (lambda r: {"text": r.text(9), "sale_date": r.at("%Y~%j")}, "time_format", {"time_format": "%Y~%j"}),
        (
            lambda r: {"text": r.text(9), "date": f"0{r.n % 9 + 1}/11/2020"},
            "date_order",
            {"date_order": "day-first"},
        ),
    ],
)
def test_with_no_fair_choice_the_refusal_names_the_option_that_settles_it(read, make, message, options):
    records = [make(Row(n)) for n in range(20)]
    with pytest.raises(InputError, match=message) as refusal:
        read(records)
    assert refusal.value.detected["columns"] == list(records[0])
    assert len(read(records, **options).documents) == 20


def test_an_unknown_column_lists_the_real_ones(read):
    with pytest.raises(InputError, match=r"no column 'when'.*'text', 'date'"):
        read("text,date\nsome words,1990\n", time_column="when")


def test_a_download_day_with_a_plain_name_loses_to_real_dates(read):
    records = [{"date": "2024-05-01", "text": r.text(9), "aired": r.at()} for r in map(Row, range(9))]
    assert read(records).layout.time_column == "aired"


def test_counts_are_not_dates(read):
    result = read([{"text": r.text(9), "views": 1990 + r.n, "user": r.long_id} for r in map(Row, range(9))])
    assert (set(result.times), result.warnings) == ({None}, {"no_time_column"})


def test_a_plain_numeric_axis(read):
    content = "week,text\n1,some words here\n2.5,other words here\n"
    assert (read(content).times, read(content).warnings) == ([1, 2.5], {"numeric_axis"})
    assert read("year,text\n1990,some words\n", time_format="number").times == [1990]


def test_an_id_that_names_something_else_loses_no_row(read):
    for make in (lambda r: r.n // 5, lambda r: "1.11018E+18"):
        result = read([{"id": make(r), "text": r.text(9), "year": 1990} for r in map(Row, range(30))])
        assert (len(result.documents), result.warnings) == (30, {"id_not_used"})


def test_a_few_days_of_gathering_lose_to_the_dates_they_follow(read):
    rows = map(Row, range(30))
    records = [
        {"timestamp": f"2024-05-0{r.n % 5 + 1} 10:00", "text": r.text(9), "year": r.when.year} for r in rows
    ]
    assert read(records).layout.time_column == "year"


def test_a_year_of_something_else_is_passed_over_with_a_warning(read):
    result = read(
        [{"year": r.other.year, "review_date": r.at(), "review": r.text(9)} for r in map(Row, range(30))]
    )
    assert (result.layout.time_column, result.warnings) == ("review_date", {"doubtful_time_column"})


def test_a_date_column_that_is_nearly_blank_is_still_the_date(read):
    result = read([{"date": "2020-01-01" if n == 1 else "", "text": "some words"} for n in range(700)])
    assert (result.times[1], result.times.count(None)) == ("2020-01-01T00:00:00Z", 699)


def sentence(r, length):
    """Of words that no other cell has."""
    return " ".join("".join(r.draw.choices("abcdefgh", k=6)) for _ in range(length))


def ticket(r):
    return {
        "Summary": sentence(r, 3),
        "Created": r.at(),
        "Description": sentence(r, 20) if r.n % 9 else "",
        "Comment": f"{r.at('%d/%b/%y %I:%M %p')};ann;{sentence(r, 30)}",
    }


def store_review(r):
    return {
        "Review Submit Date": r.at(),
        "Review Text": sentence(r, 6),
        "Developer Reply Date": (r.when + timedelta(days=3)).isoformat(),
        "Developer Reply Text": sentence(r, 40),
    }


@pytest.mark.parametrize(
    ("make", "texts", "unread"),
    [
        (ticket, ["Summary", "Description"], "Comment"),
        (store_review, ["Review Text"], "Developer Reply Text"),
        (
            lambda r: {"pvm": r.at(), "otsikko": sentence(r, 6), "juttu": sentence(r, 40)},
            ["otsikko", "juttu"],
            None,
        ),
        *(
            (
                lambda r, n=names: dict(zip(n, (r.at(), sentence(r, 6), sentence(r, 40)), strict=True)),
                names[1:],
                None,
            )
            for names in (["일자", "제목", "본문"], ["Tarih", "Başlık", "Yorum"], ["受付日", "件名", "内容"])
        ),
        (lambda r: {"pvm": r.at(), "kuka": r.people(1), "juttu": sentence(r, 40)}, ["juttu"], None),
        (lambda r: {"date": r.at(), "text": sentence(r, 40), "remark": sentence(r, 6)}, ["text"], "remark"),
        (
            lambda r: {"date": r.at(), "text": sentence(r, 9), "author_reply": sentence(r, 12)},
            ["text"],
            "author_reply",
        ),
        (
            lambda r: {"date": r.at(), "text": sentence(r, 9), "x": sentence(r, 12) * (r.n == 7)},
            ["text"],
            "x",
        ),
        (
            lambda r: {"date": r.at(), "title": sentence(r, 9), "thread": [{"text": sentence(r, 12)}]},
            ["title"],
            "thread",
        ),
        (
            lambda r: {
                "date": r.at(),
                "abstract": sentence(r, 20),
                "parts": [sentence(r, 20), sentence(r, 20)],
            },
            ["abstract", "parts"],
            None,
        ),
        (lambda r: {"date": r.at(), "text": sentence(r, 5), "mots": sentence(r, 30).split()}, ["text"], None),
    ],
)
def test_running_text_is_read_or_named(read, make, texts, unread):
    result = read([make(Row(n)) for n in range(60)])
    assert (result.layout.text_columns, len(result.documents), result.times[0]) == (texts, 60, f"{SECOND}Z")
    assert result.warnings == ({"other_text_columns"} if unread else set())
    assert not unread or f"to read '{unread}' too" in result.details


def test_running_text_that_begins_beyond_the_sample_is_named(read, monkeypatch):
    monkeypatch.setattr("nptot_core.reading.sample._ROWS_SEEN", 20)
    records = [{"year": 1990, "text": r.text(9)} for r in map(Row, range(30))]
    records[-1]["body"] = sentence(Row(0), 40)
    assert "to read 'body' too" in read(records).details


def test_a_part_of_a_date_that_cannot_be_read_costs_only_precision(read):
    months = ["Mar", "Apr-Jun 2020(2021)", *["May"] * 20]
    result = read([{"year": 2021, "month": month, "text": "some words"} for month in months])
    assert (result.times[:2], result.warnings) == (
        ["2021-03-01T00:00:00Z", "2021-01-01T00:00:00Z"],
        {"coarser_dates"},
    )


@pytest.mark.parametrize(
    ("dates", "option", "first"),
    [
        (["030402", "061220"], {"time_format": "%d%m%y"}, "2002-04-03"),
        (["150321", "250421"], {"time_format": "%d%m%y"}, "2021-03-15"),
        (["1400/01/15", "1400/03/02"], {"calendar": "Jalali"}, "2021-04-04"),
    ],
)
def test_dates_with_two_readings_ask_for_the_option_that_settles_them(read, dates, option, first):
    content = "date,text\n" + "".join(f"{date},some words here\n" for date in dates)
    with pytest.raises(InputError, match=f"column 'date'.*set {next(iter(option))}"):
        read(content)
    result = read(content, **option)
    assert result.times[0] == read(content, layout=result.layout).times[0] == f"{first}T00:00:00Z"
