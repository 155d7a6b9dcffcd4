"""A wheel, installed with its declared dependencies alone, far from the checkout."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from nptot_client import Client
from tests.support.processes import clean_environment

ROOT = Path(__file__).parents[2]


def run(*command, cwd):
    result = subprocess.run(command, cwd=cwd, env=clean_environment(), capture_output=True, text=True)
    assert result.returncode == 0, result.stderr[-3000:]
    return result.stdout


@pytest.fixture(scope="module")
def nptot(tmp_path_factory):
    folder = tmp_path_factory.mktemp("installed")
    uv = (sys.executable, "-m", "uv", "--quiet")
    # By way of the source archive, so that a file missing from either shows.
    run(*uv, "build", "--python", sys.executable, "--out-dir", folder, ROOT, cwd=folder)
    run(*uv, "venv", "--python", sys.executable, "venv", cwd=folder)
    run(*uv, "pip", "install", "--python", "venv", *folder.glob("*.whl"), cwd=folder)
    return folder / "venv" / "bin" / "nptot"


@pytest.fixture
def elsewhere(tmp_path, monkeypatch):
    """A working folder with a project of its own, whose packages have the names of ours."""
    monkeypatch.delenv("PYTHONPATH", raising=False)
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)  # uv leaves bytecode to the first import
    for name in ("app", "worker"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "__init__.py").write_text("raise RuntimeError('the wrong package')")
    return tmp_path


def test_fit_works_from_the_wheel(nptot, elsewhere, planted, planted_file):
    table = run(nptot, "fit", planted_file, "--out", "model.nptot", "--report", "report.html", cwd=elsewhere)

    assert all(planted.vocabulary[words.argmax()] in table for words in planted.topic_word)
    assert (elsewhere / "model.nptot").stat().st_size > 1000
    assert "plotly" in (elsewhere / "report.html").read_text(encoding="utf-8")


def test_serve_works_from_the_wheel(nptot, elsewhere, launcher, planted_file):
    server = launcher.serve(program=[nptot], cwd=elsewhere)

    with Client(server.url) as client:
        curves = client.upload(planted_file).fit().curves(interval="year", top=2)

    assert len(curves) == 20 * 3
    for path in ("/", "/docs"):
        page = server.client.get(path)
        assets = re.findall(r'(?:src|href)="([^"#]+)"', page.text)
        assert assets
        assert [asset for asset in assets if not server.client.get(page.url.join(asset)).is_success] == []
    assert server.stop() == 0
