"""Who may ask what: keys, and the guards that keep web pages away from a service that has none."""

import hashlib
import hmac
import ipaddress
import re
from collections.abc import Iterable

from pydantic import SecretStr
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send

from app.api.problems import ProblemError
from app.settings import Settings
from nptot_core.errors import InputError

READING_METHODS = frozenset({"GET", "HEAD", "OPTIONS"})
# Everything else needs a key, so that a new route is guarded without anyone thinking of it.
_OPEN = re.compile(r"/|/healthz|/readyz|/docs|/openapi\.json|/favicon\.ico|/(static|docs/assets)/.*")
_READING_POSTS = re.compile(r"/v1/models/[^/]+/(infer|evaluate)")
_HOST = re.compile(r"(?:\[(?P<address>[^\]]+)\]|(?P<name>[^:]+))(?::\d+)?")


def is_loopback(host: str) -> bool:
    """Whether a name or address can only mean this machine. No name is looked up."""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower().rstrip(".") == "localhost"


def is_open(path: str) -> bool:
    """Whether a path holds no data, and so needs no key."""
    return _OPEN.fullmatch(path) is not None


def check_listening(settings: Settings, host: str) -> None:
    """Refuse to offer an unguarded service to the network."""
    if not (settings.api_keys or settings.read_keys or is_loopback(host)):
        raise InputError(
            f"listening on '{host}' would let anyone on the network read and delete your data: "
            "set NPTOT_API_KEYS to a long random key, or listen on 127.0.0.1"
        )


class Keys:
    """A set of keys, compared in constant time and held only as digests."""

    def __init__(self, keys: Iterable[SecretStr]) -> None:
        self._digests = [hashlib.sha256(key.get_secret_value().encode()).digest() for key in keys]

    def __bool__(self) -> bool:
        return bool(self._digests)

    def __contains__(self, key: bytes) -> bool:
        digest = hashlib.sha256(key).digest()
        return sum(hmac.compare_digest(digest, known) for known in self._digests) > 0


class Guard:
    """Middleware that refuses a request before any of its body is read."""

    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self._app = app
        self._write_keys = Keys(settings.api_keys)
        self._read_keys = Keys(settings.read_keys)
        self._hosts = {host.lower() for host in settings.allowed_hosts}
        self._origins = set(settings.cors_origins)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http":
            try:
                scope["may_write"] = self._admit(scope["method"], scope["path"], Headers(scope=scope))
            except ProblemError as refusal:
                await refusal.response()(scope, receive, send)
                return
        await self._app(scope, receive, send)

    def _admit(self, method: str, path: str, headers: Headers) -> bool:
        """Raise a refusal, or say whether the caller may write."""
        if not (self._write_keys or self._read_keys):
            self._check_host(headers.get("host", ""))
            if method not in READING_METHODS:
                self._check_site(headers)
            return True
        if method in READING_METHODS and is_open(path):
            return False
        may_write = self._check_key(headers.get("authorization", ""))
        reads = method in READING_METHODS or (method == "POST" and _READING_POSTS.fullmatch(path))
        if not (may_write or reads):
            raise ProblemError(403, "this key may only read: send one of the keys in NPTOT_API_KEYS")
        return may_write

    def _check_key(self, authorization: str) -> bool:
        scheme, _, credentials = authorization.partition(" ")
        key = credentials.strip().encode("latin-1")
        if scheme.lower() == "bearer" and key:
            may_write, may_read = key in self._write_keys, key in self._read_keys
            if may_write or may_read:
                return may_write
            detail = "this key is not known: check it against the service's NPTOT_API_KEYS or NPTOT_READ_KEYS"
        else:
            detail = "this service needs a key: send the header 'Authorization: Bearer YOUR_KEY'"
        raise ProblemError(401, detail, headers={"WWW-Authenticate": "Bearer"})

    def _check_host(self, header: str) -> None:
        # A page can point its own domain at 127.0.0.1, but its requests still carry that domain.
        match = _HOST.fullmatch(header)
        host = (match["address"] or match["name"]).lower() if match else ""
        if not (is_loopback(host) or host in self._hosts):
            raise ProblemError(
                403,
                "without a key this service answers only to the Host localhost or 127.0.0.1: "
                "use that address, or set NPTOT_API_KEYS to serve it under another name",
            )

    def _check_site(self, headers: Headers) -> None:
        origin, site = headers.get("origin"), headers.get("sec-fetch-site")
        if origin is not None and (origin in self._origins or "*" in self._origins):
            return
        same_origin = origin is None or origin.partition("://")[2].lower() == headers["host"].lower()
        if not same_origin or site not in (None, "same-origin", "none"):
            raise ProblemError(
                403, "a page of another site may not write here: add its origin to NPTOT_CORS_ORIGINS"
            )
