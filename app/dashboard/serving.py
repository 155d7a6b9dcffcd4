"""Serves the page and its files, each compressed once: a first visit asks for some sixty."""

import gzip
from dataclasses import dataclass
from pathlib import Path

from fastapi import FastAPI, HTTPException, Request, Response
from starlette.concurrency import run_in_threadpool
from xxhash import xxh3_64_hexdigest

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
# Not the system's table, which on some hosts has no type for a module that browsers will run.
_MEDIA_TYPES = {".html": "text/html", ".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}


@dataclass(frozen=True)
class _Packed:
    modified: int
    content: bytes
    etag: str

    @classmethod
    def of(cls, path: Path) -> "_Packed":
        modified, content = path.stat().st_mtime_ns, path.read_bytes()
        return cls(modified, gzip.compress(content, compresslevel=5), f'W/"{xxh3_64_hexdigest(content)}"')


def add_routes(app: FastAPI) -> None:
    own = (path for path in STATIC.rglob("*") if path.suffix in _MEDIA_TYPES)
    paths = {path.relative_to(STATIC).as_posix(): path for path in own} | {CHART_LIBRARY: chart_library()}
    packed: dict[Path, _Packed] = {}

    async def send(request: Request) -> Response:
        path = paths.get(request.path_params.get("name", "index.html"))
        if path is None:
            raise HTTPException(404)
        if path not in packed or packed[path].modified != path.stat().st_mtime_ns:
            packed[path] = await run_in_threadpool(_Packed.of, path)
        file, media_type = packed[path], _MEDIA_TYPES[path.suffix]
        headers = {**HEADERS, "ETag": file.etag, "Vary": "Accept-Encoding"}
        if request.headers.get("if-none-match") == file.etag:
            return Response(status_code=304, headers=headers)
        if "gzip" not in request.headers.get("accept-encoding", ""):
            return Response(gzip.decompress(file.content), headers=headers, media_type=media_type)
        return Response(file.content, headers=headers | {"Content-Encoding": "gzip"}, media_type=media_type)

    app.add_route("/", send, methods=["GET"], name="dashboard", include_in_schema=False)
    app.add_route("/static/{name:path}", send, methods=["GET"], name="static", include_in_schema=False)
