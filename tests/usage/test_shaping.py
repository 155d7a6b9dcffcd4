"""The examples of the page on shaping run, and the client edits as the library does."""

from nptot_client import Client
from nptot_core import load
from nptot_core.planted import plant
from nptot_core.table import Table
from tests.usage.test_docs import blocks


def test_the_examples_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Table.from_rows(["timestamp", "text"], list(plant(12, 700, 30).records())).to_csv("speeches.csv")
    names = {}
    exec(compile("\n".join(blocks("docs/shaping.md", "python")), "shaping.md", "exec"), names)

    themes = load("themes.nptot").topics()
    assert len(themes) == 8 and themes[0]["label"] == "Largest theme"
    assert "Two topics" in names["model"].topics()["label"] and names["hidden"] == [names["third"]]


def test_the_client_edits_as_the_library_does(live, planted_file):
    remote = Client(live.url).upload(planted_file).fit(kind="tot", n_topics=6, sweeps=20)
    local = remote.download()
    for model in (remote, local):
        model.unmerge(model.merge([0, 1])["topic_id"])
        model.merge({2, 3}, "Both")
        model.hide(4)
        assert len(model.reduce(3)) == 3 and model.n_topics == 4
    for column in ("topic_id", "label", "members", "hidden"):
        assert remote.topics(include_hidden=True)[column] == local.topics(include_hidden=True)[column]
    remote.unmerge()
    remote.hide(4, hidden=False)
    assert len(remote.topics()) == remote.n_topics == 6
