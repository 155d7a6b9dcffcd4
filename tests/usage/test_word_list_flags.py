import argparse

import pytest

from app.commands.flags import add_fit_flags, given_values
from nptot_core.settings import FitSettings


@pytest.fixture
def vocabulary(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    parser = argparse.ArgumentParser(exit_on_error=False)
    add_fit_flags(parser)
    return lambda *flags: given_values(FitSettings, parser.parse_args(["texts.csv", *flags]))["vocabulary"]


def test_a_file_stands_for_its_entries(vocabulary, tmp_path):
    text = '# my list\r\nferry\r\n\r\n "café" , libr*\r\n#travel\r\nharbour master'
    (tmp_path / "list.txt").write_bytes(text.encode("utf-8-sig"))
    entries = ["ferry", "café", "libr*", "#travel", "harbour master"]
    assert vocabulary("--stop-words", "list.txt") == {"stop_words": entries}
    assert vocabulary("--keep-words", "one,list.txt") == {"keep_words": ["one", *entries]}


def test_a_phrase_in_a_file_keeps_its_commas(vocabulary, tmp_path):
    (tmp_path / "phrases").write_text("Thank you, Madam Speaker\n")
    assert vocabulary("--remove-phrases", "./phrases") == {"remove_phrases": ["Thank you, Madam Speaker"]}


def test_a_word_stays_a_word_whatever_files_there_are(vocabulary, tmp_path):
    (tmp_path / "data").write_text("ferry")
    words = ["data", "U.S.", "and/or", "x." * 400]
    assert vocabulary("--stop-words", ",".join(words)) == {"stop_words": words}


@pytest.mark.parametrize(
    ("content", "cause"),
    [(None, "cannot read the file 'list.txt'"), ("é".encode("utf-16"), "not UTF-8"), (b"\n", "is empty")],
)
def test_an_unusable_file_is_refused_by_name(vocabulary, tmp_path, content, cause):
    if content:
        (tmp_path / "list.txt").write_bytes(content)
    with pytest.raises(argparse.ArgumentError, match=cause):
        vocabulary("--stop-words", "list.txt")
