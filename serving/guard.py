"""Keeps web pages from using the API through a visitor's browser, which can reach loopback and private networks."""

from collections.abc import Collection
from contextlib import suppress
from functools import lru_cache
from ipaddress import ip_address

from litestar.exceptions import HTTPException
from litestar.types import ASGIApp, Receive, Scope, Send


@lru_cache(256)
def _is_local_name(name: str) -> bool:
    """Whether no stranger can make this name resolve to the API: an address, or a name that DNS does not sell."""
    with suppress(ValueError):
        return bool(ip_address(name.strip("[]")))
    return "." not in name or name.endswith(".localhost")


def guard(app: ASGIApp, allowed_hosts: Collection[str]) -> ASGIApp:
    allowed = {host.lower() for host in allowed_hosts}

    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        headers = dict(scope["headers"])
        host = headers.get(b"host", b"").decode("latin-1").lower()
        name = host if host.endswith("]") else host.rsplit(":", 1)[0]
        if name not in allowed and not _is_local_name(name):
            raise HTTPException(f"to serve the name {name!r}, start the API with --allow-host", status_code=421)
        origin = headers.get(b"origin")
        if origin is not None and origin.decode("latin-1").lower().partition("://")[2] != host:
            raise HTTPException("requests from pages of another origin are refused", status_code=403)
        await app(scope, receive, send)

    return guarded
