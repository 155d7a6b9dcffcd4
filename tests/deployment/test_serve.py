"""`nptot serve`: one command, its two workers, and its data folder."""

import io
import os
import signal

from nptot_core import load
from tests.support.jobs import json_lines
from tests.support.processes import is_alive, wait_until
from tests.support.samples import assert_same_model, records, undisturbed

SWEEPS = 100
# Each fit worker that starts with this takes one step and then marks time, so the test can never be too late.
ONE_STEP = """
import sys, time

if "fit" in sys.orig_argv:
    from nptot_core import fitting

    steps = [fitting.step]
    fitting.step = lambda job, state: steps.pop()(job, state) if steps else time.sleep(0.02)
    fitting.warm_up = lambda: None
"""


def fit_worker(server):
    return next(pid for pid, command in server.children().items() if "-m worker fit" in command)


def test_a_fit_survives_every_way_that_serve_can_end(launcher, tmp_path, monkeypatch):
    expected = undisturbed(sweeps=SWEEPS)
    (tmp_path / "sitecustomize.py").write_text(ONE_STEP)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    launcher.settings |= {"checkpoint_seconds": 0.05, "lease_seconds": 3600}
    server = launcher.serve()
    server.client.post("/v1/corpora?name=sample&wait=120", content=json_lines(records())).raise_for_status()
    made = server.client.post("/v1/models", json={"corpus_id": "sample", "sweeps": SWEEPS}).json()
    reached = 0

    def job():
        return server.client.get(f"/v1/jobs/{made['job_id']}").json()

    def run_to_a_new_checkpoint(attempt):
        nonlocal reached
        server.wait_for(lambda: job()["attempts"] == attempt, "the job to be taken up")
        server.wait_for(lambda: (job()["progress"]["checkpoint_sweep"] or 0) > reached, "a checkpoint")
        reached = job()["progress"]["checkpoint_sweep"]

    run_to_a_new_checkpoint(attempt=1)
    os.kill(fit_worker(server), signal.SIGKILL)
    run_to_a_new_checkpoint(attempt=2)

    children = server.children()
    server.signal(signal.SIGKILL)
    wait_until(lambda: not any(map(is_alive, children)), "the workers to die with their parent")
    server = launcher.serve()
    run_to_a_new_checkpoint(attempt=3)

    children = server.children()
    assert len(children) == 2
    assert server.stop() == 0
    assert not any(map(is_alive, children))
    (tmp_path / "sitecustomize.py").unlink()
    server = launcher.serve()
    ended = server.client.get(f"/v1/jobs/{made['job_id']}?wait=180").json()
    assert (ended["status"], ended["attempts"]) == ("succeeded", 4)
    assert "resumed from a checkpoint" in server.log
    assert len(server.client.get("/v1/models").json()["items"]) == 1
    assert_same_model(
        load(io.BytesIO(server.client.get(f"/v1/models/{made['id']}/export").content)), expected
    )


def test_start_up_mistakes_are_refused_and_disturb_nothing(launcher, tmp_path):
    (tmp_path / "app").mkdir()
    (tmp_path / "app" / "__init__.py").write_text("raise SystemExit('a stray package was imported')")
    first = launcher.serve()
    refusals = {
        f"process {first.pid}) is already using": launcher.serve(wait=False),
        "cannot listen": launcher.serve(wait=False, port=first.port, data_dir=tmp_path / "other"),
        "cannot make the data folder": launcher.serve(wait=False, data_dir=tmp_path / "app/__init__.py/data"),
        "run `nptot migrate`": launcher.worker(wait=False, data_dir=tmp_path / "empty"),
    }
    for cause, process in refusals.items():
        assert process.wait() == 1
        assert cause in process.log and "Traceback" not in process.log
    assert first.client.post("/v1/corpora?wait=120", content=json_lines(records())).status_code == 201

    os.killpg(first.pid, signal.SIGINT)  # as Ctrl-C does
    assert first.wait() == 0
    assert "Traceback" not in first.log
