"""`nptot serve` on a small disk of its own, which only that process and its children can see."""

import gzip
import random
import shutil
import subprocess
from contextlib import suppress
from pathlib import Path

import pytest

from tests.api.support import TINY, body, problem
from tests.support.jobs import json_lines
from tests.support.processes import NPTOT, wait_until

DISK_BYTES = 64 * 2**20
PRIVATELY = ("unshare", "--map-root-user", "--mount")


@pytest.fixture
def small_disk(tmp_path):
    folder = tmp_path / "disk"
    folder.mkdir()
    mount = f'mount -t tmpfs -o size={DISK_BYTES} tmpfs "$0" && exec "$@"'
    prefix = (*PRIVATELY, "sh", "-c", mount, folder)
    if not shutil.which("unshare") or subprocess.run([*prefix, "true"], capture_output=True).returncode:
        pytest.skip("this system lets no process mount a disk of its own")
    return folder, prefix


def fill(file):
    with file.open("ab", buffering=0) as filler, suppress(OSError):
        while True:
            filler.write(bytes(2**16))


def test_a_full_disk_is_reported_and_cured_by_deleting(launcher, small_disk):
    folder, prefix = small_disk
    server = launcher.serve(program=(*prefix, *NPTOT), data_dir=folder)
    client, disk = server.client, Path(f"/proc/{server.pid}/root{folder}")
    words = [f"{'word' * 5}{letter}" for letter in "abcdefgh"]
    # Its rows take more room than the reserve holds.
    large = json_lines({"text": " ".join(random.Random(n).choices(words, k=400))} for n in range(1500))
    body(client.post("/v1/corpora?name=large&wait=120", content=gzip.compress(large, 1)), 201)

    reserve = disk / "nptot.sqlite-reserve"
    wait_until(lambda: reserve.exists() and reserve.stat().st_size == DISK_BYTES // 4, "the reserve")
    wait_until(lambda: not (disk / "nptot.sqlite-wal").stat().st_size, "the log to be emptied")
    assert client.get("/readyz").status_code == 200

    fill(disk / "another program's file")
    # Uploads take whatever pages are free within the database's file.
    kept = json_lines([{"text": "pears " * 40_000}])
    answers = iter(lambda: client.post("/v1/corpora?wait=120", content=kept), None)
    refusal = next(answer for answer in answers if answer.status_code != 201)
    assert "disk is full" in refusal.json()["detail"]
    assert "disk is full" in problem(client.post("/v1/corpora", content=large), 507)
    unready = wait_until(lambda: (answer := client.get("/readyz")).is_error and answer, "a 503", 60)
    assert "disk is full" in problem(unready, 503)
    assert body(client.get("/v1/jobs?status=queued"))["items"] == []

    assert client.delete("/v1/corpora/large").status_code == 204
    wait_until(
        lambda: words[0].encode() not in (disk / "nptot.sqlite").read_bytes(), "the rows to go", 60, 0.3
    )
    assert client.get("/readyz").status_code == 200
    body(client.post("/v1/corpora?wait=120", content=TINY), 201)
