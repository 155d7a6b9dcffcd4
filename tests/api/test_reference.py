"""The OpenAPI document and /docs: true, complete, and usable with no internet."""

import os
import re
import shutil
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from tests.api.support import as_csv, body, fit, metric, planted_rows, upload
from tests.support.processes import missing
from tests.support.service import Launcher

MANUAL = Path(__file__).parents[2] / "docs" / "http.md"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """Of its own, since these tests rename and delete whatever they find."""
    with closing(Launcher(tmp_path_factory.mktemp("reference"), log_level="warning")) as launcher:
        yield launcher.serve()


@pytest.fixture
def shell(server, tmp_path):
    """Runs documented commands, in a folder with the files that they name."""
    if not shutil.which("curl"):
        missing("curl")
    rows = [row | {"party": ("Democratic", "Republican")[n % 2]} for n, row in enumerate(planted_rows())]
    (tmp_path / "speeches.csv").write_bytes(as_csv(rows[:800], "party"))
    (tmp_path / "more.csv").write_bytes(as_csv(rows[800:], "party"))

    def shell(commands, **variables):
        script = 'set -e; curl() { command curl --silent --fail-with-body --noproxy "*" "$@"; }\n'
        script += commands.replace("localhost:8000", f"127.0.0.1:{server.port}")
        done = subprocess.run(
            ["bash", "-c", script], cwd=tmp_path, env=os.environ | variables, capture_output=True, timeout=180
        )
        assert done.returncode == 0, (commands, done.stdout[-500:], done.stderr)

    return shell


def test_docs_load_nothing_from_elsewhere(open_api):
    api = open_api(api_keys="secret")
    addresses = re.findall(r'(?:src|href)="([^"]+)"', api.get("/docs").text)
    assert len(addresses) == 3
    # Relative addresses hold under a proxy's prefix too.
    assert all(address.startswith("docs/") and api.get(address).status_code == 200 for address in addresses)
    assert "url: 'openapi.json'" in api.get("/docs").text
    assert body(api.get("/openapi.json"))["servers"] == [{"url": "."}]


def test_every_route_has_an_example_that_works(server, shell):
    paths = body(server.client.get("/openapi.json"))["paths"]
    examples = {
        operation["operationId"]: re.search(r"```sh\n(.*)```", operation["description"], re.DOTALL)[1]
        for operations in paths.values()
        for operation in operations.values()
    }
    for name in ("upload_corpus", "fit_model", "export_model", "compare_settings", "append_documents"):
        shell(examples.pop(name))
    endless = body(server.client.post("/v1/models", json={"corpus_id": "speeches", "sweeps": 100_000}), 202)
    cancel, resume = examples.pop("cancel_job"), examples.pop("resume_job")
    shell(cancel + resume + cancel, JOB=endless["job_id"])
    for name in sorted(examples, key=lambda name: name.startswith("delete")):
        shell(examples[name], JOB=endless["job_id"], KEY="any")


def test_the_manuals_examples_work(shell):
    blocks = re.findall(r"```sh\n(.*?)```", MANUAL.read_text(), re.DOTALL)
    assert len(blocks) > 3
    shell("".join(blocks))


def test_schemathesis_finds_no_fault_and_no_mismatch(server, tmp_path):
    corpus = upload(server.client, as_csv(planted_rows()[:200]))
    model = fit(server.client, corpus["id"], sweeps=20)
    comparison = {"corpus_id": corpus["id"], "settings": [{"sweeps": 5}]}
    ids = {
        "corpora": corpus["id"],
        "models": model["id"],
        "jobs": model["job_id"],
        "comparisons": body(server.client.post("/v1/comparisons?wait=60", json=comparison), 201)["id"],
    }
    # Generated ids would find only 404s, and a generated `wait` would wait.
    configuration = "[parameters]\nwait = 0\n" + "".join(
        f'[[operations]]\ninclude-path-regex = "^/v1/{kind}/"\nparameters = {{ "path.id" = "{known}" }}\n'
        for kind, known in ids.items()
    )
    answered = 'nptot_http_requests_total{method="GET",route="/v1/models/{id}/curves",status="200"}'
    before = metric(server.client, answered)
    (tmp_path / "schemathesis.toml").write_text(configuration)
    checks = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"
    command = [
        sys.executable,
        "-m",
        "schemathesis.cli",
        "run",
        f"{server.url}/openapi.json",
        "--checks",
        checks,
    ]
    command += ["--seed", "1", "--phases", "examples,fuzzing", "--exclude-method", "DELETE", "--no-color"]
    command += [
        "--max-examples",
        os.environ.get("SCHEMATHESIS_EXAMPLES", "12"),
        "--generation-database",
        "none",
    ]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-6000:] + done.stderr[-2000:]
    assert metric(server.client, answered) > before
