"""Serving the application on a socket."""

import gc
import socket
import threading
from collections.abc import Callable
from contextlib import closing
from importlib import import_module

import uvicorn
from fastapi import FastAPI
from threadpoolctl import threadpool_limits  # type: ignore[import-untyped]
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from app import logs
from app.api.access import check_listening
from app.api.application import create_app
from app.api.problems import MEDIA_TYPE, ProblemError
from app.queue import JobQueue
from app.settings import Settings
from app.store.database import Database
from app.store.errors import StartupError
from app.store.migrate import require_current

_BACKLOG = 2048
_GRACE_SECONDS = 5


class _Protocol(HttpToolsProtocol):
    def send_400_response(self, msg: str) -> None:
        """What the parser refuses never reaches the application. Mostly it is `curl ...?q=münchen`."""
        detail = (
            "the request is not valid HTTP: percent-encode spaces and non-ASCII characters in its address "
            "(curl --url-query 'q=TEXT' does), and keep the address under 64 KiB"
        )
        body = ProblemError(400, detail).response().body
        head = f"Content-Type: {MEDIA_TYPE}\r\nContent-Length: {len(body)}\r\nConnection: close"
        self.transport.write(f"HTTP/1.1 400 Bad Request\r\n{head}\r\n\r\n".encode() + body)
        self.transport.close()


class _Server(uvicorn.Server):
    def __init__(self, app: FastAPI, on_started: Callable[[], None]) -> None:
        super().__init__(
            uvicorn.Config(
                app,
                log_config=None,
                access_log=False,
                server_header=False,
                http=_Protocol,
                ws="none",
                lifespan="on",
                backlog=_BACKLOG,
                # Longer than clients and proxies keep an idle connection, so that they close it first.
                timeout_keep_alive=75,
                timeout_graceful_shutdown=_GRACE_SECONDS,
            )
        )
        self._app = app
        self._on_started = on_started

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        self._on_started()
        threading.Thread(target=import_library, name="warm-up", daemon=True).start()

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        # Waiting clients get their 202 now; otherwise they would hold up the exit and then be cut off.
        self._app.state.service.watcher.release_all()
        await super().shutdown(sockets)


def import_library() -> None:
    """Numba and SciPy are slow to import, and neither start-up nor the first question should wait."""
    import_module("nptot_core.model")
    for module in ("nptot_core.estimation.designs", "app.api.weaving", "nptot_core.answers.window_words"):
        import_module(module).warm_up()
    # Requests run side by side already, and BLAS's idle threads spin: a trend took four times the CPU.
    threadpool_limits(1, "blas")
    # What imports made stays for good, and every full collection would stall a request to walk through it.
    gc.freeze()


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family, backlog=_BACKLOG)
    except (OSError, OverflowError) as error:
        cause = str(getattr(error, "strerror", None) or error).partition(" (while")[0]
        raise StartupError(
            f"cannot listen on {host} port {port} ({cause}): choose another --port or --host"
        ) from None


def run(settings: Settings, host: str, port: int, on_ready: Callable[[str], None] | None = None) -> None:
    """Serve until SIGTERM or SIGINT. `on_ready` is given the address once requests are answered."""
    check_listening(settings, host)
    logs.configure(settings.log_level, settings.log_format)
    with closing(Database(settings)) as db:
        require_current(db)
    with closing(JobQueue(settings)) as queue:
        queue.require_supported()
    with _listen(host, port) as listener:
        url = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
        _Server(create_app(settings), lambda: on_ready(url) if on_ready else None).run([listener])
