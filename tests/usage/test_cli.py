import contextlib
import json
import os
import pty
import re
import subprocess
import sys

import numpy as np
import pytest

from app.cli import build_parser, main
from app.commands.flags import given_values, spelt_as_flags
from app.commands.terminal import printable
from app.commands.topic_table import print_topics, resample, sparkline
from nptot_core import Corpus, FitSettings, fit, load
from nptot_core.reading import ReadOptions
from tests.support.processes import NPTOT, clean_environment

BLOCKS = "▁▂▃▄▅▆▇█"


@pytest.fixture
def nptot(capsys):
    def run(*arguments):
        try:
            status = main([str(argument) for argument in arguments])
        except SystemExit as stop:
            status = stop.code
        return status, *capsys.readouterr()

    return run


def test_fit_prints_each_planted_topic_with_its_curve(nptot, planted, planted_file, tmp_path):
    status, table, notes = nptot(
        "fit", planted_file, "--out", tmp_path / "m.nptot", "--report", tmp_path / "r.html", "--seed", 3
    )

    assert status == 0
    assert "Read 600 documents: text from 'text', dates from 'timestamp'." in notes
    for words, curve in zip(planted.topic_word, planted.curves.T, strict=True):
        line = next(line for line in table.splitlines() if f"  {planted.vocabulary[words.argmax()]}," in line)
        heights = [BLOCKS.index(block) for block in line if block in BLOCKS]
        truth = [part.mean() for part in np.array_split(curve, len(heights))]
        assert np.corrcoef(heights, truth)[0, 1] > 0.85
    saved = load(tmp_path / "m.nptot")
    assert len(table.splitlines()) == 1 + saved.n_topics
    assert np.array_equal(saved.topic_word, fit(Corpus.from_file(planted_file), seed=3).topic_word)
    assert "<title>posts.csv</title>" in (tmp_path / "r.html").read_text(encoding="utf-8")


def test_fit_reports_skipped_rows(nptot, planted_file, tmp_path):
    path = tmp_path / "damaged.csv"
    path.write_text(planted_file.read_text() + "late,the day after,some words here,outlet-0\n")

    status, table, notes = nptot("fit", path, "--sweeps", 5, "--top", 2)

    assert status == 0
    assert "Skipped 1 of the rows. The first is row 602" in notes
    assert len(table.splitlines()) == 3


def test_fit_without_dates_has_no_sparklines(nptot, planted_file):
    status, table, notes = nptot("fit", planted_file, "--time-column", "none", "--sweeps", 5)

    assert status == 0
    assert table.splitlines()[0].split() == ["Topic", "Share", "Words"]
    assert "no dates" in notes


def test_flags_reach_the_definitions(tmp_path):
    typed = "fit x.csv --stop-words a,b --stop-words c --phrases false --word-smoothing 0.5 --detail fine"
    options = build_parser().parse_args([*typed.split(), "--text-column", "Title, short"])

    stored = {"detail": "coarse", "seed": 4, "vocabulary": {"drop_top": 2}}
    assert FitSettings(**given_values(FitSettings, options, stored)) == FitSettings(
        detail="fine",
        seed=4,
        vocabulary={"stop_words": ["a", "b", "c"], "phrases": False, "drop_top": 2},
        priors={"word_smoothing": 0.5},
    )
    assert given_values(ReadOptions, options) == {"text_column": ["Title, short"]}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("fit absent.csv", "there is no file 'absent.csv'"),
        ("fit .", "is a folder"),
        ("fit empty.csv", "empty"),
        ("fit", "FILE"),
        ("fit posts.csv --sweps 3", "did you mean --sweeps?"),
        ("fit posts.csv --sweeps many", "--sweeps: "),
        ("fit posts.csv --min-documents 0", "--min-documents: "),
        ("fit posts.csv --kind tot", "set --n-topics"),
        ("fit posts.csv --text-column body", "'body'"),
        ("fit posts.csv --out posts.csv", "would overwrite"),
        ("fit posts.csv --out m --report ./m", "would overwrite"),
        ("fit posts.csv --out nowhere/m", "there is no folder 'nowhere'"),
        ("fit posts.csv --settings posts.csv", "is not JSON"),
        ("fit posts.csv --settings typo.json", "unknown setting 'detial'"),
        ("fit posts.csv --settings flat.json --drop-top 1", "vocabulary"),
        ("serve --port eighty", "not a port"),
        ("srve", "invalid choice"),
    ],
)
def test_a_mistake_is_one_line(nptot, planted_file, tmp_path, monkeypatch, arguments, cause):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "posts.csv").write_bytes(planted_file.read_bytes())
    (tmp_path / "empty.csv").touch()
    (tmp_path / "typo.json").write_text(json.dumps({"detial": "fine"}))
    (tmp_path / "flat.json").write_text(json.dumps({"vocabulary": ["word"]}))

    status, output, errors = nptot(*arguments.split())

    assert status in (1, 2)
    assert output == ""
    assert re.fullmatch(r"nptot: .*\n", errors)
    assert cause in errors
    assert (tmp_path / "posts.csv").read_bytes() == planted_file.read_bytes()


def test_a_bad_variable_is_named_without_its_value(nptot, monkeypatch):
    monkeypatch.setenv("NPTOT_DATABASE_URL", "mysql://user:hunter2@127.0.0.1/db")

    status, _, errors = nptot("migrate")

    assert status == 1
    assert errors.startswith("nptot: NPTOT_DATABASE_URL")
    assert "hunter2" not in errors


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [
        (["--help"], {"numpy", "pydantic"}),
        (["serve", "--help"], {"numpy", "pydantic"}),
        (["fit", "--help"], {"numba", "scipy", "pandas", "fastapi", "sqlalchemy"}),
    ],
)
def test_help_loads_nothing_heavy(arguments, unwanted):
    command = [sys.executable, "-X", "importtime", *NPTOT[1:], *arguments]
    result = subprocess.run(command, capture_output=True, text=True, check=True)

    loaded = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "argparse" in loaded
    assert not loaded & unwanted


def test_words_cannot_drive_the_terminal(planted, capsys):
    hostile = ["\x1b]0;title\x07", "[bold]red[/bold]", "two\nlines", "\u202eturned"]
    documents = [[*tokens, *hostile * 8] for tokens in planted.token_lists[:100]]
    model = fit(Corpus.from_tokens(documents, planted.times[:100]), kind="tot", n_topics=1, sweeps=3)

    print_topics(model)

    table = capsys.readouterr().out
    assert len(table.splitlines()) == 2
    assert table.replace("\n", "").isprintable()
    assert "[bold]red[/bold]" in table


def test_a_terminal_shows_progress(planted_file):
    screen, terminal = pty.openpty()
    with subprocess.Popen([*NPTOT, "fit", planted_file], stdout=terminal, stderr=terminal) as process:
        os.close(terminal)
        shown = b""
        with contextlib.suppress(OSError):  # how Linux ends a terminal's output
            while chunk := os.read(screen, 4096):
                shown += chunk
    os.close(screen)

    assert process.returncode == 0
    assert re.search(r"Fitting +\d+% .* sweep \d+, \d+ topics", shown.decode())


def test_a_terminal_without_unicode_gets_ascii(planted_file):
    command = [*NPTOT, "fit", planted_file, "--sweeps", "5"]
    environment = clean_environment() | {"PYTHONIOENCODING": "ascii"}

    table = subprocess.run(command, capture_output=True, check=True, env=environment).stdout.decode("ascii")

    assert re.search(r"%  [-_.:=+*#]{20}", table)


def test_printable_keeps_every_script():
    assert printable("می\u200cخواهم 新闻 é") == "می\u200cخواهم 新闻 é"
    assert printable("a\x1b[2J\x9b\ud800") == r"a\x1b[2J\x9b\ud800"


def test_a_sparkline_shows_gaps_and_keeps_flat_topics_flat():
    shares = np.array([[0.0, 0.3], [0.2, 0.3], [0.9, 0.3], [0.9, 0.3], [0.7, 0.3], [0.7, 0.3]])

    cells = resample(shares, np.array([9.0, 0, 0, 0, 1, 1]), 3)

    assert [sparkline(column) for column in cells.T] == ["▁ █", "▅ ▅"]


def test_messages_name_flags_but_leave_quoted_text_alone():
    message = "the column 'date_order' isn't clear in detail: set date_order"
    assert spelt_as_flags(message) == "the column 'date_order' isn't clear in detail: set --date-order"


@pytest.mark.parametrize("most", [2, 500])
def test_reduce_joins_topics_in_the_table_and_the_file(nptot, planted_file, tmp_path, most):
    status, table, _ = nptot("fit", planted_file, "--sweeps", 20, "--reduce", most, "--out", tmp_path / "m")

    n_topics = load(tmp_path / "m").n_topics
    assert (status, len(table.splitlines())) == (0, 1 + n_topics)
    assert n_topics == 2 if most == 2 else n_topics > 2
