"""The responses in a WARC file, or in the WAT file that summarises one."""

import logging
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

from multidict import MultiDict
from warcio.archiveiterator import WARCIterator
from warcio.bufferedreaders import BufferedReader, ChunkedDataReader
from warcio.exceptions import ArchiveLoadFailed
from warcio.statusandheaders import StatusAndHeadersParser

from liverank.events import parse_time_ms
from liverank.files.account import counted, skipped_note
from liverank.files.source import FileError, Source
from liverank.files.wat import parse_summary
from liverank.web.bounded_extraction import extract_bounded
from liverank.web.extraction import Extracted, header, interpret, is_html
from liverank.web.urls import absolute
from liverank.web.versions import Version, has_content, version_of

MAX_BODY_BYTES = 16 * 2**20
MAX_SUMMARY_BYTES = 64 * 2**20
DECOMPRESSORS = {"": None, "identity": None, "none": None, "gzip": "gzip", "x-gzip": "gzip", "deflate": "deflate"}

logging.getLogger("warcio").setLevel(logging.ERROR)  # it would print the archive's text as it stands


class Capture(NamedTuple):
    url: str
    time_ms: int
    status: int
    shown: Version | None


class _Skip(Exception):
    """Gives the reason, as the account words it, why a record says nothing of a page."""


class Archive:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._records = self._pages = self._redirects = self._links = 0
        self._skipped: Counter[str] = Counter()
        self._cut_off = False
        source.may_be_cut_off = True  # as it is while a crawler writes it

    def captures(self) -> Iterator[Capture]:
        try:
            for record in WARCIterator(self._source.stream, no_record_parse=True):
                self._records += 1
                try:
                    yield self._tally(self._capture(record))
                except _Skip as reason:
                    self._skipped[str(reason)] += 1
        except ArchiveLoadFailed as error:
            if self._source.stream.peek(1) or not self._source.cut_off:
                raise FileError(f"record {self._records + 1} is not a valid WARC record") from error

    def account(self) -> str:
        found = f"{counted(self._pages, 'page')} with {counted(self._links, 'link')}"
        totals = f"{counted(self._records, 'record')} read: {found}, {counted(self._redirects, 'redirect')}"
        cut = "the file is cut off" if self._cut_off or self._source.cut_off else None
        return "; ".join(filter(None, [totals, skipped_note(self._skipped), cut]))

    def _capture(self, record: Any) -> Capture:
        try:
            return _read_record(record)
        finally:
            self._check_whole(record)

    def _check_whole(self, record: Any) -> None:
        has_length = bool(record.rec_headers.get_header("Content-Length"))
        while record.raw_stream.read(2**20):
            if not has_length:
                raise FileError(f"record {self._records} has no Content-Length")
        if not has_length or record.raw_stream.tell() < record.length:
            self._cut_off = True
            raise _Skip("unfinished record")

    def _tally(self, capture: Capture) -> Capture:
        if capture.shown is None:
            self._skipped["revisit" if capture.status == 304 else "failed fetch|failed fetches"] += 1
        elif capture.shown.redirect:
            self._redirects += 1
        elif capture.shown.is_page:
            self._pages += 1
            self._links += len(capture.shown.links)
        else:
            self._skipped["response that is not HTML|responses that are not HTML"] += 1
        return capture


def _read_record(record: Any) -> Capture:
    envelope = MultiDict[str](record.rec_headers.headers)
    if record.rec_type == "revisit":
        return Capture(*_place(envelope), 304, None)
    if record.rec_type == "response":
        return _response(envelope, record.raw_stream)
    is_json = record.rec_type == "metadata" and record.content_type == "application/json"
    if is_json and (summary := parse_summary(record.raw_stream.read(MAX_SUMMARY_BYTES))):
        envelope, status, headers, markup = summary
        return _captured(envelope, status, headers, lambda url: interpret(url, headers, markup))
    raise _Skip("record that is not a response|records that are not responses")


def _response(envelope: Mapping[str, str], stream: Any) -> Capture:
    try:
        head = StatusAndHeadersParser([], verify=False).parse(stream)
    except EOFError:
        raise _Skip("empty response") from None
    headers = MultiDict[str](head.headers)
    content_type = header(headers, "content-type")
    body = _body(stream, headers) if is_html(content_type) or not content_type else b""
    return _captured(envelope, head.get_statuscode(), headers, lambda url: _extract(url, headers, body))


def _extract(url: str, headers: Mapping[str, str], body: bytes) -> Extracted:
    if page := extract_bounded([(url, headers, body)])[0]:
        return page
    raise _Skip("page that is too costly to parse|pages that are too costly to parse")


def _body(stream: Any, headers: Mapping[str, str]) -> bytes:
    """Takes two steps, since `content_stream` unpacks a whole chunk at once, however large it grows."""
    encoding = header(headers, "content-encoding").lower()
    if encoding not in DECOMPRESSORS:
        raise _Skip("page in an unknown Content-Encoding|pages in an unknown Content-Encoding")
    if "chunked" in header(headers, "transfer-encoding").lower():
        stream = ChunkedDataReader(stream)
    return bytes(BufferedReader(stream, decomp_type=DECOMPRESSORS[encoding]).read(MAX_BODY_BYTES))


def _captured(
    envelope: Mapping[str, str], status: str, headers: Mapping[str, str], extracted: Callable[[str], Extracted]
) -> Capture:
    url, time_ms = _place(envelope)
    if not (status.isdecimal() and len(status) == 3) or header(envelope, "warc-truncated") not in ("", "length"):
        return Capture(url, time_ms, 0, None)
    code = int(status)
    return Capture(url, time_ms, code, version_of(url, code, headers, extracted(url) if has_content(code) else None))


def _place(envelope: Mapping[str, str]) -> tuple[str, int]:
    url = absolute("about:blank", header(envelope, "warc-target-uri").removeprefix("<").removesuffix(">"))
    if url is None:
        raise _Skip("record without an http URL|records without an http URL")
    try:
        return url, parse_time_ms(header(envelope, "warc-date"))
    except ValueError:
        raise _Skip("record with an impossible date|records with impossible dates") from None
