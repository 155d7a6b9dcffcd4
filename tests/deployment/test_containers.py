"""No image is built here. Compose checks the file, and the containers' commands run on loopback."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from app.settings import Settings
from tests.support.encoders import headlines, write_encoder
from tests.support.jobs import json_lines
from tests.support.processes import clean_environment, missing, wait_until
from tests.support.samples import records
from tests.support.servers import Redis

ROOT = Path(__file__).parents[2]
SECRETS = {"POSTGRES_PASSWORD": "p0stgres", "REDIS_PASSWORD": "r3dis", "NPTOT_API_KEYS": "k3y"}


@pytest.fixture(scope="module")
def compose_config(tmp_path_factory):
    """Runs `config` on a copy of the file, with the given secrets in its .env."""
    for command in (["docker", "compose"], ["docker-compose"]):
        if (
            shutil.which(command[0])
            and not subprocess.run([*command, "version"], capture_output=True).returncode
        ):
            break
    else:
        missing("Docker Compose")
    folder = tmp_path_factory.mktemp("compose")
    shutil.copy(ROOT / "docker-compose.yml", folder)
    environment = {name: value for name, value in clean_environment().items() if name not in SECRETS}

    def run(secrets):
        (folder / ".env").write_text("".join(f"{name}={value}\n" for name, value in secrets.items()))
        return subprocess.run(
            [*command, "config"], cwd=folder, env=environment, capture_output=True, text=True
        )

    return run


@pytest.fixture(scope="module")
def services(compose_config):
    checked = compose_config(SECRETS)
    assert checked.returncode == 0, checked.stderr
    return yaml.safe_load(checked.stdout)["services"]


@pytest.mark.parametrize("secret", SECRETS)
def test_no_secret_has_a_default(compose_config, secret):
    checked = compose_config({name: value for name, value in SECRETS.items() if name != secret})
    assert checked.returncode != 0
    assert secret in checked.stderr


def test_only_the_api_is_published_and_every_service_is_checked(services):
    assert [name for name, service in services.items() if "ports" in service] == ["api"]
    assert [name for name, service in services.items() if "healthcheck" not in service] == ["migrate"]
    assert {name for name, service in services.items() if "volumes" in service} == {"postgres", "redis"}
    assert "NPTOT_API_KEYS" not in services["worker"]["environment"]


def test_every_setting_can_be_passed_in():
    named = set(re.findall(r"^ +NPTOT_(\w+):", (ROOT / "docker-compose.yml").read_text(), re.MULTILINE))
    assert named == {name.upper() for name in Settings.model_fields} - {"DATA_DIR"}


def test_the_image_compiles_its_kernels_and_runs_without_root():
    stage = (ROOT / "Dockerfile").read_text().rpartition("\nFROM ")[2]
    assert re.search(r"^USER [1-9]", stage, re.MULTILINE).start() < stage.index("compiling")
    program, *arguments = json.loads(re.search(r"^RUN (\[.*\])$", stage, re.MULTILINE)[1])
    assert program == "python"
    subprocess.run([sys.executable, *arguments], check=True)


def test_the_images_default_command_writes_only_to_its_volume(launcher, tmp_path, monkeypatch):
    home, encoder = tmp_path / "home", write_encoder(tmp_path / "encoder")
    stage = (ROOT / "Dockerfile").read_text().rpartition("\nFROM ")[2].replace("\\\n", "")
    home_in_image = re.search(r"^WORKDIR (.*)$", stage, re.MULTILINE)[1]
    steps = dict(re.findall(r"^([A-Z]+) (.*)$", stage.replace(home_in_image, str(home)), re.MULTILINE))
    variables = dict(pair.split("=") for pair in steps["ENV"].split())
    (home / "tmp").mkdir(parents=True)
    for name, value in {"HOME": home, "TMPDIR": home / "tmp", "HF_HOME": variables["HF_HOME"]}.items():
        monkeypatch.setenv(name, str(value))
    for name in ("XDG_CACHE_HOME", "ORT_DISABLE_TELEMETRY"):
        monkeypatch.delenv(name, raising=False)
    _, command, *arguments = json.loads(steps["CMD"].replace("0.0.0.0", "127.0.0.1"))
    settings = {"data_dir": variables["NPTOT_DATA_DIR"], "encoder": encoder}
    server = launcher.serve(*arguments, command=command, cwd=steps["WORKDIR"], **settings)

    server.client.post(
        "/v1/corpora?name=kept&wait=120", content=json_lines(headlines(200))
    ).raise_for_status()
    body = {"corpus_id": "kept", "meaning": True, "sweeps": 5}
    assert server.client.post("/v1/models?wait=180", json=body).status_code == 201

    written = [path for path in home.rglob("*") if path.is_file()]
    assert {path.parent for path in written} == {Path(steps["VOLUME"])}
    assert "nptot.sqlite" in [path.name for path in written]


def test_the_commands_do_the_main_job(services, postgres, launcher, tmp_path):
    redis = Redis(tmp_path, password=services["redis"]["command"][-1])
    database_url = postgres.create_database()

    def settings_of(name):
        given = {key: value for key, value in services[name]["environment"].items() if value}
        settings = {
            key.removeprefix("NPTOT_").lower(): value for key, value in given.items() if "NPTOT_" in key
        }
        local = {"database_url": database_url, "worker_health_file": tmp_path / f"{name}-health"}
        local["broker_url"] = settings["broker_url"].replace("@redis:6379", f"@127.0.0.1:{redis.port}")
        return {key: local.get(key, value) for key, value in settings.items()}

    def is_healthy(name, *replacement):
        kind, *words = (word.replace(*replacement) for word in services[name]["healthcheck"]["test"])
        command = ["sh", "-c", *words] if kind == "CMD-SHELL" else [sys.executable, *words[1:]]
        return subprocess.run(command, capture_output=True).returncode == 0

    def start(name):
        return launcher.run(*services[name]["command"][1:], **settings_of(name))

    try:
        assert start("migrate").wait() == 0
        assert not is_healthy("worker", "/tmp/worker", f"{tmp_path}/worker")
        start("worker"), start("ingest")
        assert services["api"]["command"] == ["nptot", "api", "--host", "0.0.0.0", "--port", "8000"]
        api, other = (launcher.api("--host", "127.0.0.1", **settings_of("api")) for _ in range(2))
        assert is_healthy("api", ":8000", f":{api.port}")
        for name in ("worker", "ingest"):
            wait_until(lambda name=name: is_healthy(name, "/tmp/worker", f"{tmp_path}/{name}"), name)

        api.client.post("/v1/corpora?name=sample&wait=120", content=json_lines(records())).raise_for_status()
        body = {"corpus_id": "sample", "name": "sample", "sweeps": 30}
        assert api.client.post("/v1/models?wait=180", json=body).status_code == 201

        largest = other.client.get("/v1/models/sample/topics").json()["items"][0]
        topic = f"/v1/models/sample/topics/{largest['topic_id']}"
        api.client.patch(topic, json={"label": "Renamed"}).raise_for_status()
        assert other.client.get(topic).json()["label"] == "Renamed"
        api.client.delete("/v1/models/sample").raise_for_status()
        assert other.client.get(topic).status_code == 404
        for process in launcher.processes:
            assert not any(secret in process.log for secret in SECRETS.values())
    finally:
        redis.stop()
