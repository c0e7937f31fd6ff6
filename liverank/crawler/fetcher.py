"""One HTTP request, within limits of time and size. It follows no redirect: each hop is a request of its own."""

import asyncio
import os
import resource
import time
from collections.abc import Mapping
from contextlib import suppress
from importlib.metadata import version
from typing import NamedTuple, Self

import aiohttp
from aiohttp.abc import AbstractResolver
from multidict import CIMultiDict
from warcio.statusandheaders import StatusAndHeadersParser
from yarl import URL

from liverank.crawler.addresses import PrivateAddressError, public_socket
from liverank.web.encodings import EncodingError, decoded
from liverank.web.extraction import ROBOT_NAME

_ACCEPT = "text/html,application/xhtml+xml,*/*;q=0.8"
_MAX_HEADER_BYTES = 16_384
_MAX_HEADERS = 512  # sites with many cookies or preloads pass aiohttp's 128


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


def make_room_for_many_hosts() -> None:
    """Lifts two limits of the process. Call it before any name is looked up."""
    # Each host's connection stays open for up to 30 s, and the usual soft limit is 1,024 files.
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    with suppress(ValueError):  # some systems refuse their own hard limit
        resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    # uvloop looks names up in half of libuv's threads. With the usual four, two dead domains would hold up all hosts.
    os.environ.setdefault("UV_THREADPOOL_SIZE", "64")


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
                max_headers=_MAX_HEADERS,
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
        except (aiohttp.ClientError, aiohttp.http.HttpProcessingError, OSError) as error:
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
    body = await _body(response, limits)
    if isinstance(body, Failure):
        if response.status < 300:
            return body
        body = b""  # a redirect or an error says all in its head
    major, minor = response.version or (1, 1)
    line = f"HTTP/{major}.{minor} {response.status} {response.reason or ''}"
    return Response(response.status, line, _headers(response), response.raw_headers, body, time.time_ns())


async def _body(response: aiohttp.ClientResponse, limits: Limits) -> bytes | Failure:
    """Decoding is not left to aiohttp, which would pass off a gzip stream that stops early as a whole page."""
    too_long = Failure(f"the body is longer than {limits.body_bytes:,} bytes")
    if not limits.cuts and (response.content_length or 0) > limits.body_bytes:
        return too_long
    sent = bytearray()
    while len(sent) <= limits.body_bytes and (part := await response.content.readany()):
        sent += part
    try:
        body, is_whole = decoded(bytes(sent), response.headers, limits.body_bytes)
    except EncodingError as error:
        return Failure(str(error), may_pass=True)
    if max(len(sent), len(body)) > limits.body_bytes:
        return body[: limits.body_bytes] if limits.cuts else too_long
    return body if is_whole else Failure("the compressed body is cut short", may_pass=True)


def _headers(response: aiohttp.ClientResponse) -> Mapping[str, str]:
    """As the archive's reader will decode them. aiohttp leaves surrogates in a Location that is Latin-1."""
    if all(value.isascii() for _, value in response.raw_headers):
        return response.headers
    decode = StatusAndHeadersParser.decode_header
    return CIMultiDict((decode(name), decode(value)) for name, value in response.raw_headers)


def _reason(error: Exception) -> str:
    """It may quote the server, and aiohttp keeps bytes that are not UTF-8 as surrogates, which nothing can store."""
    return (" ".join(str(error).split()) or type(error).__name__)[:200].encode(errors="replace").decode()
