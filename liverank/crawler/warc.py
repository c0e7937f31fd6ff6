"""WARC 1.1 records, each a gzip member of its own, so that one can be read at its offset."""

from base64 import b32encode
from datetime import UTC, datetime, timedelta
from hashlib import sha1
from uuid import uuid4

from isal import isal_zlib

from liverank.crawler.fetcher import Response

_NOT_MODIFIED = "http://netpreserve.org/warc/1.1/revisit/server-not-modified"
# The body is stored decoded, so what described its encoding is renamed, as Common Crawl does.
_RENAMED = (b"content-encoding", b"transfer-encoding", b"content-length")
_EPOCH = datetime.fromtimestamp(0, UTC)


def info_record(file_name: str, agent: str, time_ns: int) -> bytes:
    fields = f"software: {agent}\r\nformat: WARC File Format 1.1\r\nrobots: obey\r\n"
    head = {"WARC-Filename": file_name, "Content-Type": "application/warc-fields"}
    return _record("warcinfo", time_ns, head, fields.encode())


def response_record(url: str, response: Response) -> bytes:
    lines = [response.status_line.encode(errors="surrogateescape")]
    for name, value in response.raw_headers:
        lines.append(b"%b%b: %b" % (b"X-Crawler-" * (name.lower() in _RENAMED), name, value))
    lines += [b"Content-Length: %d" % len(response.body), b"", response.body]
    head = {"WARC-Target-URI": url, "Content-Type": "application/http; msgtype=response"}
    if response.status == 304:
        return _record("revisit", response.time_ns, head | {"WARC-Profile": _NOT_MODIFIED}, b"\r\n".join(lines))
    head["WARC-Payload-Digest"] = "sha1:" + b32encode(sha1(response.body).digest()).decode()
    return _record("response", response.time_ns, head, b"\r\n".join(lines))


def _record(kind: str, time_ns: int, fields: dict[str, str], block: bytes) -> bytes:
    date = (_EPOCH + timedelta(microseconds=time_ns // 1000)).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
    head = {"WARC-Type": kind, "WARC-Record-ID": f"<urn:uuid:{uuid4()}>", "WARC-Date": date, **fields}
    lines = "".join(f"{name}: {value}\r\n" for name, value in head.items())
    whole = b"WARC/1.1\r\n%bContent-Length: %d\r\n\r\n%b\r\n\r\n" % (lines.encode(), len(block), block)
    return isal_zlib.compress(whole, level=2, wbits=31)  # five times as fast as zlib at the same size
