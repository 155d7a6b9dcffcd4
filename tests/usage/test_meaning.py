"""Meaning on the command line and through the client."""

import subprocess
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

import nptot_core
from nptot_client import Client
from nptot_core.vectors.catalogue import DEFAULTS, ENGLISH
from nptot_core.vectors.sentence_encoder import open_encoder
from tests.support.encoders import N_SUBJECTS, Hub, headlines, write_encoder
from tests.support.jobs import json_lines
from tests.support.processes import NPTOT, clean_environment
from tests.support.samples import assert_same_model

RECORDS = headlines(300)


@pytest.fixture(scope="module")
def encoder(tmp_path_factory):
    return write_encoder(tmp_path_factory.mktemp("encoders") / "tiny")


@pytest.fixture
def hub(encoder):
    with closing(Hub(encoder)) as hub:
        yield hub


@pytest.fixture
def nptot(hub, tmp_path):
    """Runs the command with a hub on loopback, an empty cache and no encoder chosen."""
    (tmp_path / "news.jsonl").write_bytes(json_lines(RECORDS))
    inherited = {name: value for name, value in clean_environment(encoder="").items() if name[:3] != "HF_"}
    environment = inherited | {
        "HF_ENDPOINT": hub.url,
        "HF_HOME": str(tmp_path / "hub"),
        "no_proxy": "127.0.0.1",
    }

    def run(*arguments):
        command = [*NPTOT, *map(str, arguments)]
        return subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)

    return run


def test_encoders_that_were_fetched_ahead_need_no_hub(nptot, hub, encoder, tmp_path):
    fetched = nptot("fetch-encoders", "--to", "carried")
    assert fetched.returncode == 0, fetched.stderr
    folders = [tmp_path / line for line in fetched.stdout.splitlines()]
    assert [folder.name for folder in folders] == [Path(name).name for name in DEFAULTS]
    assert not any(path.is_symlink() for path in folders[0].iterdir())
    assert open_encoder(folders[0]).fingerprint == open_encoder(encoder).fingerprint

    hub.requests.clear()
    fit = nptot("fit", "news.jsonl", "--language", "en", "--sweeps", 12)
    assert f"The meaning of 300 documents came from {ENGLISH.name}" in fit.stderr
    assert hub.requests == []


def test_fetching_without_the_hub_names_each_encoder(nptot, hub):
    hub.fault = 404
    fetched = nptot("fetch-encoders")
    assert (fetched.returncode, fetched.stdout) == (1, "")
    assert all(name in fetched.stderr for name in DEFAULTS)


@pytest.mark.parametrize("command", ["serve", "api", "worker"])
def test_a_server_does_not_start_with_a_folder_that_is_no_encoder(nptot, tmp_path, command):
    started = nptot(command, "--encoder", tmp_path / "absent")
    assert started.returncode == 1
    assert "NPTOT_ENCODER" in started.stderr and "absent" in started.stderr


def test_own_vectors_go_through_the_client(live):
    random = np.random.default_rng(0)
    centres = random.normal(size=(N_SUBJECTS, 8))
    rows = [row | {"vector": centres[row["subject"]] + random.normal(size=8) / 4} for row in RECORDS]
    with Client(live.url) as client:
        corpus = client.upload(rows, "own-vectors")
        model = corpus.fit(sweeps=12)

        assert (model.meaning["source"], model.meaning["dimensions"]) == ("vectors", 8)
        assert corpus.documents(1)[0]["metadata"].keys() == {"subject"}
        assert_same_model(model.download(), nptot_core.fit(nptot_core.Corpus.from_records(rows), sweeps=12))
        placed, unplaced = model.infer([{"text": "unknown", "vector": centres[0]}, {"text": "unknown"}])
        assert placed["topics"] and not unplaced["topics"]
        assert "no_vector" in [warning["code"] for warning in unplaced["warnings"]]
        assert model.evaluate(rows[:50])["perplexity"] > 1
