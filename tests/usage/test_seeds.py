"""Seeds from the command line, the client and the manual."""

import pytest

from app.cli import build_parser, main
from app.commands.flags import given_settings
from nptot_client import Client
from nptot_core import load
from nptot_core.planted import plant
from nptot_core.table import Table
from tests.usage.test_docs import blocks

SEEDS = {"Civil war": ["slave*", "union army"], "Tax": ["tax*"]}


def given(*values):
    flags = [part for value in values for part in ("--seeds", str(value))]
    return given_settings(build_parser().parse_args(["fit", "FILE", *flags]))[1].seeds


@pytest.mark.parametrize(
    "values",
    [
        ["Civil war: slave*, union army; Tax: tax*"],
        ["Civil war=slave*; union army", "Tax：tax*"],
        ["Civil war: slave*", "Tax: tax*", " Civil war : union army,"],
        ['{"Civil war": "slave*, union army", "Tax": ["tax*"]}'],
    ],
)
def test_seeds_are_read_as_people_type_them(values):
    assert given(*values) == SEEDS


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("seeds.txt", "\ufeff# Codebook: draft\r\nCivil war: slave*, union army\r\n\r\nTax: tax*"),
        ("seeds.csv", 'topic,words\nCivil war,"slave*, union army"\nTax,tax*\n,\n'),
        ("seeds.CSV", "\ufeffLabel;Word 1;Word 2\r\nCivil war;slave*;union army\r\nTax;tax*;\r\n"),
        ("seeds.tsv", "topic\tword\nCivil war\tslave*\nTax\ttax*\nCivil war\tunion army\n"),
        ("seeds.json", '{"Civil war": ["slave*", "union army"], "Tax": ["tax*"]}'),
        ("seeds", "Civil war: slave*, union army\nTax: tax*"),
    ],
)
def test_seeds_are_read_from_a_file(tmp_path, name, text):
    (tmp_path / name).write_bytes(text.encode())

    assert given(tmp_path / name) == SEEDS


@pytest.mark.parametrize(
    ("value", "text", "cause"),
    [
        ("immigra*, border", None, "neither a file nor a label and words"),
        ("War: army, Tax: tax*", None, "put a semicolon between topics"),
        ("War:", None, "'War' is empty"),
        ("missing.txt", None, "cannot read the file"),
        ("empty.txt", "# nothing\n", "there are no seeds"),
        ("columns.csv", "War,Tax\narmy,tax*\n", "needs the heading 'topic,words'"),
        ("list.json", '["tax"]', "must be an object"),
        ("broken.json", '{"Tax": [', "not JSON"),
    ],
)
def test_bad_seeds_are_refused_before_the_file_is_read(tmp_path, monkeypatch, capsys, value, text, cause):
    monkeypatch.chdir(tmp_path)
    if text is not None:
        (tmp_path / value).write_text(text)

    try:
        status = main(["fit", "absent.csv", "--seeds", value])
    except SystemExit as stop:
        status = stop.code

    assert status in (1, 2) and cause in capsys.readouterr().err


def test_the_command_shows_a_seeded_topics_label(planted, planted_file, capsys):
    word = planted.vocabulary[planted.topic_word[0].argmax()]
    flags = ["--seeds", f"Mine: {word}, nothing", "--sweeps", "30", "--reduce", "2"]

    assert main(["fit", str(planted_file), *flags]) == 0

    table, notes = capsys.readouterr()
    assert f"Mine: {word}," in table and "matches 'nothing' of 'Mine'" in notes


def test_the_service_keeps_seeded_topics_through_an_update_and_an_import(
    live, planted, planted_file, tmp_path
):
    word, client = planted.vocabulary[planted.topic_word[0].argmax()], Client(live.url)
    corpus = client.upload(planted_file)
    model = corpus.fit(seeds={"Mine": f"{word}, nothing"}, sweeps=30)
    assert [warning.code for warning in model.warnings] == ["unmatched_seeds"]
    corpus.append([{"text": text, "timestamp": "2021-01-01"} for text in planted.texts[:20]])
    updated = model.update()
    updated.download().save(tmp_path / "model.nptot")

    seeded = [
        [(topic["topic_id"], topic["label"], topic["seeds"]) for topic in each.topics() if topic["seeds"]]
        for each in (
            model,
            updated,
            client.import_model(tmp_path / "model.nptot"),
            load(tmp_path / "model.nptot"),
        )
    ]
    assert seeded == [[(seeded[0][0][0], "Mine", [word, "nothing"])]] * 4


def test_the_manuals_example_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows, names = list(plant(3, 200, 20, n_words=200).records()), {}
    for row in rows[:30]:
        row["text"] += " immigrants"
    Table.from_rows(["timestamp", "text"], rows).to_csv("speeches.csv")

    exec(*blocks("docs/seeds.md", "python"), names)

    assert set(names["curves"]["label"]) == {"Immigration"}
