"""One HTTP request, within limits of time and size. It follows no redirect: each hop is a request of its own."""

import asyncio
import time
import zlib
from collections.abc import Mapping
from importlib.metadata import version
from typing import NamedTuple, Self

import aiohttp
from aiohttp.abc import AbstractResolver
from yarl import URL

from liverank.crawler.addresses import PrivateAddressError, public_socket
from liverank.web.extraction import ROBOT_NAME

_ACCEPT = "text/html,application/xhtml+xml,*/*;q=0.8"
_MAX_HEADER_BYTES = 16_384
_ENCODINGS = ("gzip", "x-gzip", "deflate")
_UNASKED_ENCODINGS = ("br", "zstd", "compress")
_GZIP_OR_ZLIB = 47


class Response(NamedTuple):
    status: int
    status_line: str
    headers: Mapping[str, str]
    raw_headers: tuple[tuple[bytes, bytes], ...]
    body: bytes  # decompressed
    time_ns: int


class Failure(NamedTuple):
    reason: str
    may_pass: bool = False  # whether another try soon could end otherwise
    requested: bool = True


class Limits(NamedTuple):
    seconds: float
    body_bytes: int
    cuts: bool = False  # whether a longer body is cut off, instead of being a failure


def user_agent(contact: str | None) -> str:
    return f"{ROBOT_NAME}/{version('liverank')} (PageRank crawler{f'; +{contact}' if contact else ''})"


class Fetcher:
    def __init__(self, agent: str, resolver: AbstractResolver | None = None) -> None:
        # Two pools, so that a connection that was allowed for a seed's host can serve no other.
        self._sessions = {
            trusted: aiohttp.ClientSession(
                connector=aiohttp.TCPConnector(
                    limit=0, resolver=resolver, ttl_dns_cache=300, socket_factory=None if trusted else public_socket
                ),
                headers={"User-Agent": agent, "Accept": _ACCEPT, "Accept-Encoding": "gzip"},
                auto_decompress=False,
                cookie_jar=aiohttp.DummyCookieJar(),
                timeout=aiohttp.ClientTimeout(),
                max_field_size=_MAX_HEADER_BYTES,
                middlewares=[_once],
            )
            for trusted in (False, True)
        }

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        for session in self._sessions.values():
            await session.close()

    async def get(self, url: str, headers: Mapping[str, str], limits: Limits, trusted: bool) -> Response | Failure:
        """Only a `trusted` URL may be at a private address."""
        try:
            request = self._sessions[trusted].get(URL(url, encoded=True), headers=headers, allow_redirects=False)
            async with asyncio.timeout(limits.seconds), request as response:
                return await _read(response, limits)
        except TimeoutError:
            return Failure(f"no whole answer came in {limits.seconds:g} s", may_pass=True)
        except aiohttp.ClientConnectorCertificateError as error:
            return Failure(f"its certificate is not trusted: {getattr(error.certificate_error, 'verify_message', '')}")
        except aiohttp.ClientConnectorError as error:
            if isinstance(error.__cause__, PrivateAddressError):
                return Failure(str(error.__cause__), requested=False)
            return Failure(_reason(error), may_pass=not isinstance(error, aiohttp.ClientSSLError))
        except (aiohttp.ClientError, aiohttp.http.HttpProcessingError, OSError, zlib.error) as error:
            return Failure(_reason(error), may_pass=True)
        except ValueError as error:
            return Failure(_reason(error))


async def _once(request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType) -> aiohttp.ClientResponse:
    """After these errors aiohttp would ask again at once, out of pace."""
    try:
        return await send(request)
    except aiohttp.ClientConnectorError:
        raise
    except (aiohttp.ClientOSError, aiohttp.ServerDisconnectedError) as error:
        raise aiohttp.ClientError(str(error)) from error


async def _read(response: aiohttp.ClientResponse, limits: Limits) -> Response | Failure:
    too_long = Failure(f"the body is longer than {limits.body_bytes:,} bytes")
    if not limits.cuts and response.status != 304 and (response.content_length or 0) > limits.body_bytes:
        return too_long
    body = bytearray()
    while len(body) <= limits.body_bytes and (part := await response.content.readany()):
        body += part
    whole = len(body) <= limits.body_bytes
    encoding = response.headers.get("Content-Encoding", "").lower() if body else ""
    # Not left to aiohttp, which would pass off a gzip stream that stops early as a whole page.
    if encoding in _ENCODINGS:
        stream = zlib.decompressobj(wbits=_GZIP_OR_ZLIB)
        body = bytearray(stream.decompress(body, limits.body_bytes + 1))
        if (whole := whole and len(body) <= limits.body_bytes) and not stream.eof:
            return Failure("the compressed body is cut short", may_pass=True)
    elif encoding in _UNASKED_ENCODINGS:
        return Failure(f"the body's encoding is {encoding}, which was not asked for")
    if not whole and not limits.cuts:
        return too_long
    del body[limits.body_bytes :]
    major, minor = response.version or (1, 1)
    line = f"HTTP/{major}.{minor} {response.status} {response.reason or ''}"
    return Response(response.status, line, response.headers, response.raw_headers, bytes(body), time.time_ns())


def _reason(error: Exception) -> str:
    """It may quote the server, and aiohttp keeps bytes that are not UTF-8 as surrogates, which nothing can store."""
    return (" ".join(str(error).split()) or type(error).__name__)[:200].encode(errors="replace").decode()
