"""Serving under a path of a reverse proxy, which takes that prefix off each request."""

import re
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

# Only a path: anything more could point a client at another host.
_PREFIX = re.compile(r"((?:/[\w.~%@:+-]+)+)/?", re.ASCII)


class PrefixedLocations:
    """Middleware that puts the proxy's `X-Forwarded-Prefix` in front of each `Location`."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        given = Headers(scope=scope).get("x-forwarded-prefix", "") if scope["type"] == "http" else ""
        if (prefix := _PREFIX.fullmatch(given)) is None:
            await self._app(scope, receive, send)
            return

        async def send_prefixed(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                if "location" in headers:
                    location = urlsplit(headers["location"])
                    path = prefix[1] + location.path
                    headers["location"] = f"{path}?{location.query}" if location.query else path
            await send(message)

        await self._app(scope, receive, send_prefixed)
