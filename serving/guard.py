"""Stands before every route, as plain ASGI.

With a token, a request must bring it. Without one the API is on loopback, where the danger is a web page that uses its
visitor's browser to get in.
"""

from collections.abc import Awaitable, Callable
from functools import lru_cache, partial
from hmac import compare_digest
from typing import Any

from liverank.loopback import host_name, is_loopback
from serving.access import OPEN_PATHS, Access, closed_to_readers
from serving.problems import send_problem

App = Callable[[Any, Any, Any], Awaitable[None]]
Headers = dict[bytes, bytes]

_OWN_SITE = (None, b"same-origin", b"none")
_CHALLENGE = {"www-authenticate": 'Bearer realm="liverank"'}


def guarded(app: App, access: Access) -> App:
    return _with_token(app, access) if access.token else _on_loopback(app, access)


def _on_loopback(app: App, access: Access) -> App:
    allowed = {name.lower() for name in access.allowed_hosts}

    @lru_cache(64)
    def is_served(host: bytes) -> bool:
        name = host_name(host.decode("latin-1"))
        return not name or name in allowed or is_loopback(name)

    async def guard(scope: Any, receive: Any, send: Any) -> None:
        if scope["type"] == "http":
            headers: Headers = dict(scope["headers"])
            if not is_served(host := headers.get(b"host", b"")):
                name = host_name(host[:300].decode("latin-1"))
                return await send_problem(
                    send, 421, f"to serve the name {name!r}, give the API a token or --allow-host"
                )
            if (b"origin" in headers or b"sec-fetch-site" in headers) and _is_from_elsewhere(scope["method"], headers):
                return await send_problem(send, 403, "requests from pages of another origin are refused")
        await app(scope, receive, send)

    return guard


def _is_from_elsewhere(method: str, headers: Headers) -> bool:
    """Scripts, images and frames are fetched with no Origin. Following a link is harmless: it leaves the other page."""
    origin = headers.get(b"origin")
    if origin is not None and origin.lower().partition(b"://")[2] != headers.get(b"host", b"").lower():
        return True
    follows_link = method == "GET" and headers.get(b"sec-fetch-dest") == b"document"
    return headers.get(b"sec-fetch-site") not in _OWN_SITE and not follows_link


def _with_token(app: App, access: Access) -> App:
    """A browser adds no bearer token by itself, so here a page from elsewhere is like any other stranger."""
    token, read_token = (access.token or "").encode(), (access.read_token or "").encode()

    async def guard(scope: Any, receive: Any, send: Any) -> None:
        if scope["type"] != "http" or scope["path"] in OPEN_PATHS:
            return await app(scope, receive, send)
        scheme, _, given = dict(scope["headers"]).get(b"authorization", b"").partition(b" ")
        given = given.strip() if scheme.lower() == b"bearer" else b""
        if not compare_digest(given, token):
            if not given or not compare_digest(given, read_token):
                detail = "the token is wrong" if given else "send a token, as `Authorization: Bearer TOKEN`"
                return await send_problem(send, 401, detail, _CHALLENGE)
            if closed := closed_to_readers(scope["method"], scope["path"], scope["query_string"]):
                return await send_problem(send, 403, f"the read-only token cannot ask for {closed}")
        await app(scope, receive, partial(_send_privately, send))

    return guard


def _send_privately(send: Callable[[Any], Awaitable[None]], message: Any) -> Awaitable[None]:
    """No cache may give one client's answer to another."""
    if message["type"] == "http.response.start":
        headers, caching = [(b"vary", b"authorization")], b"no-store"
        for name, value in message.get("headers", ()):
            if name == b"cache-control":
                caching = b"private, " + value
            else:
                headers.append((name, value))
        message = {**message, "headers": [*headers, (b"cache-control", caching)]}
    return send(message)
