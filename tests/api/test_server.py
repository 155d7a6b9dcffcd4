"""A real `nptot api` with no worker, so that its jobs stay queued for as long as a test needs."""

import json
import socket
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.api.support import TINY, body, metric
from tests.support.processes import wait_until

CLIENTS = 200


@pytest.fixture
def server(launcher, open_api):
    open_api()  # migrates the data folder
    return launcher.api(database_connections=2, max_upload_bytes=10**6)


def send(server, request):
    connection = socket.create_connection(("127.0.0.1", server.port), timeout=60)
    connection.sendall(f"{request}\r\nHost: localhost\r\nConnection: close\r\n\r\n".encode())
    return connection


def wait_for_clients(server, count):
    wait_until(lambda: metric(server.client, "nptot_waiting_clients") == count, f"{count} clients", 60)


def test_waiting_clients_hold_no_thread_or_connection(server):
    job = f"/v1/jobs/{body(server.client.post('/v1/corpora', content=TINY), 202)['job_id']}"
    with ExitStack() as stack:
        routes = [f"{job}?wait=600", f"{job}/stream"] * (CLIENTS // 2)
        clients = [stack.enter_context(send(server, f"GET {route} HTTP/1.1")) for route in routes]
        wait_for_clients(server, CLIENTS)
        # There are two connections and forty threads, and these requests need one of each.
        assert body(server.client.get(job))["status"] == "queued"
        if (threads := Path(f"/proc/{server.pid}/task")).exists():
            assert len(list(threads.iterdir())) < CLIENTS / 3

        for leaving in clients[:20]:
            leaving.close()
        wait_for_clients(server, CLIENTS - 20)
        server.client.post(f"{job}/cancel")
        for staying in clients[20:]:
            assert b'"status":"cancelled"' in staying.makefile("rb").read()
    wait_for_clients(server, 0)


def test_stopping_answers_those_who_wait_and_logs_their_ids(server):
    with send(server, f"POST /v1/corpora?wait=600 HTTP/1.1\r\nContent-Length: {len(TINY)}") as waiting:
        waiting.sendall(TINY)
        wait_for_clients(server, 1)
        server.stop()
        head, _, content = waiting.makefile("rb").read().decode().partition("\r\n\r\n")
    assert head.startswith("HTTP/1.1 202")
    (line,) = [json.loads(line) for line in server.log.splitlines() if "/v1/corpora" in line]
    assert line["job_id"] == json.loads(content)["job_id"] and f"x-request-id: {line['request_id']}" in head
    assert "Traceback" not in server.log


def test_requests_that_cannot_succeed_store_nothing(server):
    with send(server, "POST /v1/corpora?name=münchen HTTP/1.1") as unencoded:
        head, _, content = unencoded.makefile("rb").read().partition(b"\r\n\r\n")
        assert b"application/problem+json" in head and "percent-encode" in json.loads(content)["detail"]
    with send(
        server, "POST /v1/corpora HTTP/1.1\r\nContent-Length: 1000001\r\nExpect: 100-continue"
    ) as large:
        assert large.recv(100).startswith(b"HTTP/1.1 413")
    with send(server, "POST /v1/corpora HTTP/1.1\r\nContent-Length: 5000") as broken:
        broken.sendall(TINY)
    server.wait_for_log('"status":400')
    assert body(server.client.get("/v1/corpora"))["items"] == []


def test_start_up_mistakes_are_one_line(launcher, open_api):
    open_api()
    with socket.create_server(("127.0.0.1", 0)) as taken:
        busy = launcher.api(port=taken.getsockname()[1], wait=False)
        assert busy.wait() != 0 and "--port" in busy.log and "Traceback" not in busy.log
