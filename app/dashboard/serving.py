"""Serves the page and its files."""

import os

from fastapi import FastAPI, Request, Response
from fastapi.staticfiles import StaticFiles
from starlette.types import Scope

from app.dashboard.assets import CHART_LIBRARY, STATIC, chart_library

CONTENT_SECURITY_POLICY = "; ".join(
    [
        "default-src 'none'",
        "script-src 'self'",
        # Plotly writes its own style elements. A style cannot run code, and has no other host to load from.
        "style-src 'self' 'unsafe-inline'",
        # Plotly makes a PNG by drawing the chart's SVG from a blob.
        "img-src 'self' data: blob:",
        "connect-src 'self'",
        "base-uri 'none'",
        "form-action 'none'",
        "frame-ancestors 'none'",
    ]
)
HEADERS = {
    "Content-Security-Policy": CONTENT_SECURITY_POLICY,
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    # Revalidated by ETag, so that an upgrade never mixes old modules with new.
    "Cache-Control": "no-cache",
}


class PageFiles(StaticFiles):
    """The static folder, with the chart library standing in it."""

    def lookup_path(self, path: str) -> tuple[str, os.stat_result | None]:
        if path == CHART_LIBRARY:
            library = chart_library()
            return str(library), library.stat()
        return super().lookup_path(path)

    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        response.headers.update(HEADERS)
        return response


def add_routes(app: FastAPI) -> None:
    files = PageFiles(directory=STATIC)

    async def page(request: Request) -> Response:
        return await files.get_response("index.html", request.scope)

    app.add_route("/", page, methods=["GET"], name="dashboard", include_in_schema=False)
    app.mount("/static", files, name="static")
