"""Writes WARC records byte by byte, so that tests do not depend on the library that reads them."""

SITE = "http://s.test"


def record(kind, url, block, day=1, content_type="application/http; msgtype=response", more=""):
    head = (
        f"WARC/1.0\r\nWARC-Type: {kind}\r\nWARC-Target-URI: {url}\r\nWARC-Date: 2024-01-{day:02}T00:00:00Z\r\n"
        f"{more}Content-Type: {content_type}\r\nContent-Length: {len(block)}\r\n\r\n"
    )
    return head.encode() + block + b"\r\n\r\n"


def response(path, body=b"", status=200, headers="Content-Type: text/html\r\n", kind="response", **options):
    url = SITE + path if path.startswith("/") else path
    return record(kind, url, f"HTTP/1.1 {status} X\r\n{headers}\r\n".encode() + body, **options)


def page(path, *hrefs, head="", **options):
    return response(path, (head + "".join(f'<a href="{href}">.</a>' for href in hrefs)).encode(), **options)


def redirect(path, to, **options):
    return response(path, status=301, headers=f"Location: {to}\r\n", **options)


def canonical(to):
    return f'<link rel="canonical" href="{to}">'
