"""`nptot watch` against a real service, and the recipe of docs/monitoring.md."""

import json
import re
import signal
import subprocess

import pytest

from app.cli import build_parser, main
from app.commands import alerts, watch
from app.commands.watch_state import Memory, locked_state
from nptot_client import Client, RemoteCorpus, RemoteModel
from tests.support.jobs import json_lines
from tests.support.processes import NPTOT, clean_environment, free_port
from tests.support.stories import OUTLETS, chatter, day, story
from tests.usage.test_docs import DEFAULT_URL, blocks, page, shell

HOSTILE = "\x1b]0;owned\x07\x9b2J\u202eGazette"
FEEDS = {
    "past": chatter(150, 1500),
    "flood": chatter(7, 70, 1, first=150) + story("flood dyke sandbags", 153),
    "quake": chatter(7, 70, 2, first=157) + story("quake rubble rescuers", 160),
    "newcomer": chatter(7, 70, 4, [*OUTLETS, HOSTILE], first=150),
}


def content(feed):
    return json_lines(
        {"timestamp": day(when), "outlet": str(source), "text": " ".join(words)}
        for when, source, words in FEEDS[feed]
    )


class Watch:
    """The command, in this process, under a name of its test's own."""

    def __init__(self, live, name, capsys):
        self.name, self.client, self._capsys = name, Client(live.url), capsys
        self.options = ["--url", live.url, "--state-dir", "state", "--sweeps", "8", "--language", "en"]

    def __call__(self, *arguments):
        status = main(["watch", self.name, *arguments, *self.options])
        return status, *self._capsys.readouterr()

    def stories(self, *arguments):
        status, output, notes = self(*arguments, "--json")
        assert (status, notes) == (0, "")
        return stories_in(output)

    def n_models(self):
        return len(self.client.models(self.name))


def stories_in(output):
    rows = [row for row in map(json.loads, output.splitlines()) if row["kind"] == "new_event"]
    return sorted("flood" if re.search("flood|dyke", row["text"]) else "quake" for row in rows)


@pytest.fixture
def new_watch(live, request, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for feed in FEEDS:
        (tmp_path / feed).write_bytes(content(feed))
    made = Watch(live, request.node.name[5:60], capsys)
    yield made
    made.client.close()


@pytest.fixture
def watching(new_watch):
    status, output, notes = new_watch("past")
    assert (status, output) == (0, "")
    assert f"Watching {new_watch.name}" in notes and "1,500 documents" in notes
    return new_watch


def dying(monkeypatch, owner, name, *, after):
    """The next call of that function ends the run, before or after it has done its work."""
    original = getattr(owner, name)

    def die(*arguments, **options):
        monkeypatch.setattr(owner, name, original)
        if after:
            original(*arguments, **options | {"wait": False})
        raise KeyboardInterrupt

    monkeypatch.setattr(owner, name, die)


def test_a_story_is_printed_once_and_nothing_new_is_silent(watching, tmp_path):
    status, output, notes = watching("past", "flood")
    assert (status, notes) == (0, "")
    assert "after 94 new documents" in output.splitlines()[0]
    assert re.search(
        rf"New event \d+: .*(flood|dyke).* \(from {day(153)}, \d+ documents, \d sources\)", output
    )

    n_jobs = len(watching.client.jobs())
    assert watching("past", "flood") == (0, "", "")
    assert len(watching.client.jobs()) == n_jobs

    (tmp_path / "again").write_bytes(content("flood") + content("past"))
    for name, nothing in {
        "empty": b"",
        "blank": b"\n",
        "list": b"[]\n",
        "header": b"timestamp,outlet,text\n",
    }.items():
        (tmp_path / name).write_bytes(nothing)
    assert watching("again", "empty", "blank", "list", "header") == (0, "", "")
    assert watching.n_models() == 2


def test_runs_that_die_at_any_step_lose_no_alert_and_repeat_none(new_watch, monkeypatch):
    def die(owner, name, *files, after=True):
        dying(monkeypatch, owner, name, after=after)
        assert new_watch(*files, "--keep", "1")[:2] == (130, "")

    die(Client, "upload", "past")
    die(RemoteCorpus, "fit", "past")
    die(RemoteCorpus, "append", "flood")
    assert (len(new_watch.client.corpora(new_watch.name)), new_watch.n_models()) == (1, 1)
    die(RemoteModel, "update", "flood")
    die(RemoteModel, "changes", "quake", after=False)

    assert new_watch.stories("quake", "--keep", "1") == ["flood", "quake"]
    assert new_watch.n_models() == 1
    assert new_watch.stories("quake", "--keep", "1") == []


def test_an_alert_that_could_not_be_written_is_printed_next_time(watching, tmp_path):
    with (tmp_path / "past").open("rb") as unwritable:
        command = [*NPTOT, "watch", watching.name, "flood", *watching.options]
        failed = subprocess.run(command, stdout=unwritable, stderr=subprocess.PIPE, env=clean_environment())
    assert failed.returncode != 0
    assert watching.stories("flood") == ["flood"]


def test_a_signal_cannot_part_printing_from_its_record(tmp_path):
    with locked_state(tmp_path, "url", "name") as state, pytest.raises(KeyboardInterrupt):
        state.save(Memory(corpus_id="printed"), together_with=lambda: signal.raise_signal(signal.SIGINT))
    with locked_state(tmp_path, "url", "name") as state:
        assert state.memory.corpus_id == "printed"


def test_overlapping_runs_print_each_story_once(watching, tmp_path):
    command = [*NPTOT, "watch", watching.name, "-", "--json", *watching.options]
    with (tmp_path / "flood").open("rb") as first, (tmp_path / "flood").open("rb") as second:
        runs = [
            subprocess.Popen(command, stdin=file, stdout=subprocess.PIPE, env=clean_environment())
            for file in (first, second)
        ]
    output = b"".join(run.communicate()[0] for run in runs)
    assert [run.returncode for run in runs] == [0, 0]
    assert stories_in(output) == ["flood"]


def test_changes_survive_an_update_and_a_pruning_by_someone_else(watching, tmp_path):
    watching.client.corpus(watching.name).append(tmp_path / "flood")
    watching.client.model(watching.name).update(keep=1)
    assert watching.stories("quake") == ["flood", "quake"]


def test_a_bad_file_holds_back_no_other_and_users_text_is_inert(watching, tmp_path):
    (tmp_path / "bad").write_bytes(b"\x1f\x8bnot gzip")
    status, output, notes = watching("absent", "bad", "newcomer", "--detail", "fine", "--keep", "1")

    assert status == watch.FAILED
    absent, bad, unused = notes.splitlines()
    assert absent == "nptot: absent: No such file or directory" and bad.startswith("nptot: bad: ")
    assert unused.startswith("Warning: --detail had no effect")
    assert "Gazette" in output and all(line.isprintable() for line in output.splitlines())
    assert watching.n_models() == 1

    model = watching.client.model(watching.name)
    assert alerts.as_json_lines(model, model.changes()).replace("\n", "").isprintable()


def test_a_service_that_is_down_has_a_status_of_its_own(tmp_path, capsys):
    url = f"http://127.0.0.1:{free_port()}"
    assert main(["watch", "news", "-", "--url", url, "--state-dir", str(tmp_path)]) == watch.TRY_LATER
    assert "is nptot running there?" in capsys.readouterr().err


@pytest.mark.parametrize("command", [["watch", "NAME", "FILE"], ["fetch-encoders"]])
def test_every_flag_is_documented(command):
    def flags(*arguments):
        return set(
            re.findall(r"^  (--[\w-]+)", build_parser().parse_args(arguments).parser.format_help(), re.M)
        )

    own = flags(*command) - flags("fit", "FILE")
    assert own and [flag for flag in own if f"`{flag}" not in page("docs/cli.md")] == []


def test_the_recipe_runs(live, tmp_path, monkeypatch):
    def run(script):
        return shell(script.replace(DEFAULT_URL, live.url), tmp_path)

    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    (tmp_path / "feed").mkdir()
    (tmp_path / "archive.jsonl").write_bytes(content("past"))
    connect, begin, *others = (block for block in blocks("docs/monitoring.md", "sh") if "serve" not in block)
    run(connect + begin)

    (tmp_path / "feed/1.jsonl").write_bytes(content("flood"))
    (crontab,) = blocks("docs/monitoring.md", "crontab")
    job = crontab.splitlines()[-1].split(None, 5)[5].replace("/srv/news", str(tmp_path))
    assert "New event" in run(connect + job.replace(".venv/bin/", "").replace("timeout 50m ", ""))

    (tmp_path / "feed/2.jsonl").write_bytes(content("quake"))
    output = run(connect + "".join(others))
    assert stories_in((tmp_path / "alerts.jsonl").read_text()) == ["quake"]
    assert '"Floods"' in output
