"""Serves the page and its files."""

import gzip
from functools import cache
from importlib.metadata import version

from fastapi import FastAPI, Request, Response
from fastapi.responses import FileResponse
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
    """The static folder, sent with the headers above."""

    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        response.headers.update(HEADERS)
        return response


@cache
def _compressed_library() -> bytes:
    return gzip.compress(chart_library().read_bytes(), compresslevel=5)


def _send_library(request: Request) -> Response:
    """The one large file: a third of the size when compressed, which is done once."""
    headers = {**HEADERS, "ETag": f'W/"plotly-{version("plotly")}"', "Vary": "Accept-Encoding"}
    if request.headers.get("if-none-match") == headers["ETag"]:
        return Response(status_code=304, headers=headers)
    if "gzip" not in request.headers.get("accept-encoding", ""):
        return FileResponse(chart_library(), headers=headers)
    headers["Content-Encoding"] = "gzip"
    return Response(_compressed_library(), headers=headers, media_type="text/javascript")


def add_routes(app: FastAPI) -> None:
    files = PageFiles(directory=STATIC)

    async def page(request: Request) -> Response:
        return await files.get_response("index.html", request.scope)

    app.add_route("/", page, methods=["GET"], name="dashboard", include_in_schema=False)
    app.add_route(f"/static/{CHART_LIBRARY}", _send_library, methods=["GET"], include_in_schema=False)
    app.mount("/static", files, name="static")
