"""Request ids, the access log and Prometheus metrics, and the answer to an unexpected error."""

import logging
import re
import secrets
import time

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app import logs
from app.api.problems import ProblemError

log = logging.getLogger("nptot.api")

_REQUEST_ID = re.compile(r"[A-Za-z0-9._-]{1,64}")
_METHODS = frozenset({"GET", "HEAD", "POST", "PATCH", "DELETE", "OPTIONS"})
_POLLED = frozenset({"/healthz", "/readyz", "/metrics"})
_SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60)


class RequestMetrics:
    """This process's own counts. Each application has a registry to itself."""

    def __init__(self) -> None:
        self.registry = CollectorRegistry()
        ProcessCollector(registry=self.registry)
        self.requests = Counter(
            "nptot_http_requests", "Requests answered.", ["method", "route", "status"], registry=self.registry
        )
        self.seconds = Histogram(
            "nptot_http_request_duration_seconds",
            "Time to answer, waiting for jobs included.",
            ["method", "route"],
            buckets=_SECONDS,
            registry=self.registry,
        )
        self.in_progress = Gauge(
            "nptot_http_requests_in_progress", "Requests being answered.", registry=self.registry
        )


class Observer:
    """The outermost middleware: every request passes here, refused or not."""

    def __init__(self, app: ASGIApp, metrics: RequestMetrics) -> None:
        self._app = app
        self._metrics = metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        given = Headers(scope=scope).get("x-request-id", "")
        request_id = given if _REQUEST_ID.fullmatch(given) else secrets.token_hex(8)
        status = 0

        async def send_marked(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                headers = message["headers"] = [*message.get("headers", ())]
                headers.append((b"x-request-id", request_id.encode()))
                if all(name != b"x-content-type-options" for name, _ in headers):
                    headers.append((b"x-content-type-options", b"nosniff"))
            await send(message)

        started = time.perf_counter()
        with logs.bound(request_id=request_id), self._metrics.in_progress.track_inprogress():
            try:
                await self._app(scope, receive, send_marked)
            except Exception:
                log.exception("request failed")
                # Once an answer has begun, leaving it unfinished is the only way to tell the client.
                if not status:
                    detail = f"the service failed: its log has the cause under request_id {request_id}"
                    await ProblemError(500, detail).response()(scope, receive, send_marked)
            finally:
                self._record(scope, status, time.perf_counter() - started)

    def _record(self, scope: Scope, status: int, seconds: float) -> None:
        # Labels come from fixed sets, so that no client can make the metrics grow.
        method = scope["method"] if scope["method"] in _METHODS else "other"
        route = getattr(scope.get("route"), "path", "other")
        self._metrics.requests.labels(method, route, status).inc()
        self._metrics.seconds.labels(method, route).observe(seconds)
        # Neither the query nor the headers are logged: they are where keys and users' words travel.
        fields = {"method": method, "path": scope["path"], "status": status, "ms": round(seconds * 1000, 1)}
        if "job_id" in scope:
            fields["job_id"] = scope["job_id"]
        routine = status < 400 and (route in _POLLED or not scope["path"].startswith("/v1"))
        log.log(logging.DEBUG if routine else logging.INFO, "request", extra=fields)
