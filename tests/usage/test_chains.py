"""Chains as users ask for them: on the command line, and through the client of a service with one worker."""

import io

import pytest

from app.cli import main
from nptot_client import Client, ServiceError
from nptot_core import Corpus, fit
from tests.usage.test_docs import blocks

SETTINGS = {"chains": 3, "sweeps": 30, "seed": 4}


@pytest.fixture(scope="module")
def expected(planted_file):
    return fit(Corpus.from_file(planted_file), **SETTINGS)


def test_the_pages_example_runs(planted_file, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "speeches.csv").symlink_to(planted_file)
    names = {}
    exec(compile("\n".join(blocks("docs/chains.md", "python")), "chains.md", "exec"), names)

    assert len(names["stable"]) >= 4
    assert (tmp_path / "stable.png").stat().st_size > 10_000


def test_the_command_prints_each_topics_stability(expected, planted_file, capsys):
    assert main(["fit", str(planted_file), *(f"--{name}={value}" for name, value in SETTINGS.items())]) == 0

    heading, *lines = capsys.readouterr().out.splitlines()
    assert heading.split()[2] == "Stability"
    assert [line.split()[2] for line in lines] == [f"{each:.2f}" for each in expected.topics()["stability"]]


def test_the_service_gives_the_librarys_stability_and_intervals(expected, planted_file, live):
    with Client(live.url) as client:
        corpus = client.upload(planted_file, "chained posts")
        with pytest.raises(ServiceError, match=r"chains.*10"):
            corpus.fit(chains=11)
        model = corpus.fit(**SETTINGS)

        listed = live.client.get("/v1/jobs", params={"parent_id": model.job_id}).json()["items"]
        assert [(job["kind"], job["status"]) for job in listed] == [("chain", "succeeded")] * 2
        assert model.job().progress.n_chains_done == 3

        local, pair = expected.with_edits(expected.edits), expected.topic_ids[:2]
        assert model.merge(pair)["stability"] == local.merge(pair)["stability"]
        file = io.BytesIO()
        model.download().save(file)
        imported = client.import_model(io.BytesIO(file.getvalue()))
        for each in (model, imported):
            assert list(each.topics()["stability"]) == list(local.topics()["stability"])
            assert list(each.curves()["upper"]) == pytest.approx(list(local.curves()["upper"]), abs=1e-5)

        compared = corpus.compare([SETTINGS, SETTINGS | {"chains": 1}])
        assert compared[0]["perplexity"] == compared[1]["perplexity"]
        assert None not in client.model(compared[0]["model_id"]).topics()["stability"]
