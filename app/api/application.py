"""Putting the routes and the middleware together."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing

from fastapi import FastAPI
from fastapi_offline import FastAPIOffline
from starlette.middleware.cors import CORSMiddleware
from starlette.middleware.gzip import GZipMiddleware

from app import dashboard
from app.api import problems, reference
from app.api.access import Guard
from app.api.answering import COMPRESSION_LEVEL, SMALLEST_COMPRESSED
from app.api.observation import Observer
from app.api.proxies import PrefixedLocations
from app.api.routes import (
    comparisons,
    contrasts,
    corpora,
    curves,
    events,
    evidence,
    health,
    jobs,
    mentions,
    models,
    scores,
    topics,
)
from app.api.service import Service
from app.settings import Settings
from nptot_core import __version__

_MANUAL_ORDER = (
    corpora,
    mentions,
    models,
    jobs,
    topics,
    curves,
    contrasts,
    events,
    evidence,
    scores,
    comparisons,
    health,
)
# Routes are tried in order, so the busiest come first.
_ROUTES = (curves, *(module for module in _MANUAL_ORDER if module is not curves))
_REQUEST_HEADERS = (
    "Authorization",
    "Content-Type",
    "Idempotency-Key",
    "If-None-Match",
    "Last-Event-ID",
    "X-Request-Id",
)
_ANSWER_HEADERS = ("ETag", "Link", "Location", "Retry-After", "X-Model-Id", "X-Request-Id")


def create_app(settings: Settings) -> FastAPI:
    """The application. Nothing connects until the first request."""
    service = Service(settings)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        with closing(service):
            yield

    app = FastAPIOffline(
        title="nptot",
        version=__version__,
        description=reference.DESCRIPTION,
        docs_url=None,
        redoc_url=None,
        static_url="/docs/assets",
        # Relative to the document, so that it holds under any prefix of a proxy.
        servers=[{"url": "."}],
        openapi_tags=[{"name": module.router.tags[0]} for module in _MANUAL_ORDER],
        telemetry={"tracing": False, "metrics": False, "logs": False, "operation_spans": False},
        lifespan=lifespan,
    )
    app.state.service = service
    # Included routers would be matched twice over at every request, and these need nothing from their parent.
    app.router.routes += [route for module in _ROUTES for route in module.router.routes]
    dashboard.mount(app)
    problems.add_handlers(app)
    reference.complete_reference(app)
    app.add_route("/docs", reference.show_reference, include_in_schema=False)

    # The last one added is the first that a request meets.
    app.add_middleware(GZipMiddleware, minimum_size=SMALLEST_COMPRESSED, compresslevel=COMPRESSION_LEVEL)
    app.add_middleware(PrefixedLocations)
    app.add_middleware(Guard, settings=settings)
    if settings.cors_origins:
        app.add_middleware(
            CORSMiddleware,
            allow_origins=settings.cors_origins,
            allow_methods=("GET", "POST", "PATCH", "DELETE"),
            allow_headers=_REQUEST_HEADERS,
            expose_headers=_ANSWER_HEADERS,
        )
    app.add_middleware(Observer, metrics=service.metrics)
    return app
