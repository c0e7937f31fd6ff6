"""What one record of a WARC file, or of the WAT file that summarises one, shows of a URL."""

import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from multidict import MultiDict
from warcio.bufferedreaders import ChunkedDataReader
from warcio.statusandheaders import StatusAndHeadersParser

from liverank.events import parse_time_ms
from liverank.files.wat import parse_summary
from liverank.web.bounded_extraction import extract_bounded
from liverank.web.encodings import EncodingError, decoded
from liverank.web.extraction import MAX_BODY_BYTES, Extracted, header, interpret, is_html
from liverank.web.urls import absolute
from liverank.web.versions import Version, has_content, version_of

MAX_SUMMARY_BYTES = 64 * 2**20
_STARTS_AS_MARKUP = re.compile(rb"(?:\xef\xbb\xbf)?\s*<[!?a-zA-Z]")


class Capture(NamedTuple):
    url: str
    time_ms: int
    status: int
    shown: Version | None
    copy_of: str | None = None  # another URL that had the same body, which the archive holds only there


class Skip(Exception):
    """Gives the reason, as the account words it, why a record says nothing of a page."""


def capture_in(record: Any) -> Capture:
    envelope, stream = MultiDict[str](record.rec_headers.headers), record.raw_stream
    if record.rec_type == "revisit":
        return _revisit(envelope, stream)
    if record.rec_type == "response":
        return _response(envelope, *_head(stream), stream)
    if record.rec_type == "resource" and is_html(record.content_type or ""):
        return _response(envelope, "200", {"content-type": record.content_type}, stream)
    is_json = record.rec_type == "metadata" and record.content_type == "application/json"
    if is_json and (summary := parse_summary(stream.read(MAX_SUMMARY_BYTES))):
        envelope, status, headers, markup = summary
        return _captured(envelope, status, headers, lambda url: interpret(url, headers, markup))
    raise Skip("record that is not a response|records that are not responses")


def _head(stream: Any) -> tuple[str, Mapping[str, str]]:
    """The status and the headers, after any interim answers such as 103 Early Hints. Empty if there are none."""
    try:
        while (head := StatusAndHeadersParser([], verify=False).parse(stream)).get_statuscode().startswith("1"):
            pass
    except EOFError:
        return "", {}
    return head.get_statuscode(), MultiDict[str](head.headers)


def _response(envelope: Mapping[str, str], status: str, headers: Mapping[str, str], stream: Any) -> Capture:
    is_truncated = bool(header(envelope, "warc-truncated"))
    return _captured(
        envelope, status, headers, lambda url: _extract(url, headers, _body(stream, headers, is_truncated))
    )


def _revisit(envelope: Mapping[str, str], stream: Any) -> Capture:
    """Only the body is known to be an old one. All redirects have the same, so their headers count."""
    (url, time_ms), (status, headers) = _place(envelope), _head(stream)
    is_copy = header(envelope, "warc-profile").rstrip(">").endswith("/identical-payload-digest")
    if is_copy and _is_status(status) and not has_content(int(status)):
        return Capture(url, time_ms, int(status), version_of(url, int(status), headers, None))
    return Capture(url, time_ms, 304, None, _url(envelope, "warc-refers-to-target-uri") if is_copy else None)


def _extract(url: str, headers: Mapping[str, str], body: bytes) -> Extracted:
    if page := extract_bounded([(url, headers, body)])[0]:
        return page
    raise Skip("page that is too costly to parse|pages that are too costly to parse")


def _body(stream: Any, headers: Mapping[str, str], is_truncated: bool) -> bytes:
    if (content_type := header(headers, "content-type")) and not is_html(content_type):
        return b""
    if "chunked" in header(headers, "transfer-encoding").lower():
        stream = ChunkedDataReader(stream)
    stored = bytes(stream.read(MAX_BODY_BYTES))
    if _STARTS_AS_MARKUP.match(stored):  # some crawlers store the body decoded, and leave the header
        return stored
    with suppress(EncodingError):
        body, is_whole = decoded(stored, headers, MAX_BODY_BYTES)
        if is_whole or is_truncated or max(len(stored), len(body)) >= MAX_BODY_BYTES:
            return body[:MAX_BODY_BYTES]
    raise Skip("page that cannot be decompressed|pages that cannot be decompressed")


def _captured(
    envelope: Mapping[str, str], status: str, headers: Mapping[str, str], extracted: Callable[[str], Extracted]
) -> Capture:
    url, time_ms = _place(envelope)
    if not _is_status(status) or header(envelope, "warc-truncated") not in ("", "length"):
        return Capture(url, time_ms, 0, None)
    code = int(status)
    return Capture(url, time_ms, code, version_of(url, code, headers, extracted(url) if has_content(code) else None))


def _place(envelope: Mapping[str, str]) -> tuple[str, int]:
    url = _url(envelope, "warc-target-uri")
    if url is None:
        raise Skip("record without an http URL|records without an http URL")
    try:
        return url, parse_time_ms(header(envelope, "warc-date"))
    except ValueError:
        raise Skip("record with an impossible date|records with impossible dates") from None


def _url(envelope: Mapping[str, str], field: str) -> str | None:
    return absolute("about:blank", header(envelope, field).removeprefix("<").removesuffix(">"))


def _is_status(text: str) -> bool:
    return text.isdecimal() and len(text) == 3
