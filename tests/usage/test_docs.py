"""The examples of the README and the Python page run, and no setting goes undocumented."""

import csv
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from app.cli import build_parser
from app.commands.flags import flag_name, leaf_fields
from app.settings import Settings
from nptot_core import FitSettings, load
from nptot_core.reading import ReadOptions
from tests.support.processes import clean_environment

ROOT = Path(__file__).parents[2]
DEFAULT_URL = "http://127.0.0.1:8000"
PAGES = sorted(path.relative_to(ROOT).as_posix() for path in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])


def page(name):
    return (ROOT / name).read_text(encoding="utf-8")


def blocks(name, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page(name), re.MULTILINE | re.DOTALL)


def shell(script, folder):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = clean_environment() | {"PATH": path, "no_proxy": "127.0.0.1"}
    strict = 'curl() { command curl --silent --show-error --fail-with-body "$@"; }\n'
    result = subprocess.run(
        ["sh", "-ec", strict + script], cwd=folder, env=environment, capture_output=True, text=True
    )
    assert result.returncode == 0, result.stdout[-1000:] + result.stderr[-2000:]
    return result.stdout


@pytest.fixture(scope="module")
def curl_lines(demo):
    (block,) = [block for block in blocks("README.md", "sh") if "curl" in block]
    return block.replace(DEFAULT_URL, demo.url).splitlines(keepends=True)


@pytest.fixture(scope="module")
def folder(curl_lines, tmp_path_factory):
    """Holds the README's speeches.csv, thinned so that the examples' fits are quick."""
    folder = tmp_path_factory.mktemp("examples")
    shell("".join(curl_lines[:3]), folder)
    with (folder / "speeches.csv").open(newline="", encoding="utf-8") as file:
        header, *rows = csv.reader(file)
    assert len(rows) > 8000
    with (folder / "speeches.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([header, *rows[::16]])
    return folder


def test_the_readmes_curl_calls_lead_to_a_curve(curl_lines, folder):
    output = shell("".join([curl_lines[0], *curl_lines[3:]]), folder)

    curves = list(csv.DictReader(output[output.index("time,time_end,") :].splitlines()))
    assert curves[0]["time"] == "1790-01-01T00:00:00Z"
    assert sum(float(row["share"]) for row in curves[:4]) == pytest.approx(1, abs=1e-3)


def test_the_readmes_fit_command_runs(folder):
    (command,) = re.findall(r"^nptot fit .*", "".join(blocks("README.md", "sh")), re.MULTILINE)

    table = shell(command, folder)

    assert len(table.splitlines()) == 1 + load(folder / "speeches.nptot").n_topics
    assert (folder / "speeches.html").is_file()


@pytest.mark.parametrize(
    ("name", "picture"), [("README.md", "speeches.png"), ("docs/python.md", "themes.png")]
)
def test_python_examples_run(demo, folder, monkeypatch, name, picture):
    monkeypatch.chdir(folder)

    exec(compile("\n".join(blocks(name, "python")).replace(DEFAULT_URL, demo.url), name, "exec"), {})

    assert (folder / picture).stat().st_size > 10_000


def test_the_readmes_make_targets_exist():
    targets = re.findall(r"^make (\w+)", page("README.md"), re.MULTILINE)

    assert targets == ["run", "test"]
    assert all(f"\n{target}:" in page("Makefile") for target in targets)


def test_every_fit_setting_has_a_row_with_its_default():
    rows = dict(re.findall(r"^\| `(\w+)` \| (.*?) \|", page("docs/settings.md"), re.MULTILINE))
    fields = {path.rpartition(".")[2]: field for path, field in leaf_fields(FitSettings)}

    assert rows.keys() == fields.keys()
    for name, field in fields.items():
        if field.default not in (None, [], {}):
            assert rows[name] == f"`{field.default}`"


def test_every_upload_option_is_documented():
    assert [name for name in ReadOptions.model_fields if f"`{name}`" not in page("docs/files.md")] == []


def test_every_variable_is_documented_and_every_documented_variable_exists():
    server = {f"NPTOT_{name.upper()}" for name in Settings.model_fields}
    client = set(re.findall(r"NPTOT_\w+", page("nptot_client/client.py")))

    def named_in(*names):
        return {variable for name in names for variable in re.findall(r"\bNPTOT_[A-Z_]*[A-Z]\b", page(name))}

    assert server - named_in("docs/operations.md") == set()
    assert client - named_in("docs/python.md") == set()
    assert named_in(*PAGES) - server - client - named_in("docker-compose.yml") == set()


def test_every_flag_is_documented():
    generated = {flag_name(path) for model in (FitSettings, ReadOptions) for path, _ in leaf_fields(model)}
    for command in (["serve"], ["api"], ["worker"], ["migrate"], ["fit", "FILE"]):
        flags = set(
            re.findall(r"^  (--[\w-]+)", build_parser().parse_args(command).parser.format_help(), re.M)
        )
        assert flags
        assert [flag for flag in flags - generated if f"`{flag}" not in page("docs/cli.md")] == []


@pytest.mark.parametrize("name", PAGES)
def test_links_lead_somewhere(name):
    prose = re.sub(r"```.*?```|`.*?`", "", page(name), flags=re.DOTALL)
    targets = re.findall(r"\]\((?!\w+:|#)([^)#]+)", prose)

    assert [target for target in targets if not ((ROOT / name).parent / target).exists()] == []


def test_the_readme_lists_every_page():
    assert [name for name in PAGES if name.startswith("docs/") and f"({name})" not in page("README.md")] == []
