"""A real web server on loopback, which answers as a test tells it to and remembers what it was asked."""

import threading
import time
from contextlib import suppress
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import pairwise
from typing import NamedTuple
from zlib import crc32


class Asked(NamedTuple):
    path: str
    time: float
    headers: Message


def reply(body=b"", status=200, headers=None):
    """Has an ETag, and honours it."""
    body = body.encode() if isinstance(body, str) else body
    fields = {"Content-Type": "text/html", "Content-Length": len(body), "ETag": f'"{crc32(body)}"', **(headers or {})}

    def answer(request):
        unchanged = status == 200 and request.headers["If-None-Match"] == fields["ETag"]
        request.send_response(304 if unchanged else status)
        for name, value in fields.items():
            if value is not None:
                request.send_header(name, value)
        request.end_headers()
        request.wfile.write(b"" if unchanged else body)

    return answer


def html(*links, head="", headers=None):
    return reply(f"<head>{head}</head>" + "".join(f'<a href="{link}">a</a>' for link in links), headers=headers)


def text(body):
    return reply(body, headers={"Content-Type": "text/plain"})


def redirect(target):
    return reply(status=301, headers={"Location": target})


def hang_up(request):
    request.close_connection = True


def then_hang_up(answer):
    return lambda request: (answer(request), hang_up(request))


def in_turn(*answers):
    """The last one stays."""
    left = list(answers)
    return lambda request: (left.pop(0) if len(left) > 1 else left[0])(request)


def drip(request):
    """Never stalls for long, and never ends."""
    reply(headers={"Content-Length": None})(request)
    while True:
        request.wfile.write(b"<p>")
        time.sleep(0.05)


def flood(request):
    reply(headers={"Content-Length": None})(request)
    while True:
        request.wfile.write(b"<p>" * 10_000)


def stall(request):
    request.rfile.read(1)  # returns when the client gives up
    hang_up(request)


class Site:
    """`pages` maps paths to answers. `otherwise` takes any other path, and returns an answer or None for 404."""

    def __init__(self, pages=None, otherwise=lambda path: None, name="127.0.0.1", tls=None):
        self.pages, self.asked = dict(pages or {}), []
        site = self

        class Handler(BaseHTTPRequestHandler):
            protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

            def handle(self):
                with suppress(ConnectionError):
                    super().handle()

            def do_GET(self):
                site.asked.append(Asked(self.path, time.monotonic(), self.headers))
                (site.pages.get(self.path) or otherwise(self.path) or reply(status=404))(self)

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        self._server.socket.listen(64)
        self.port = self._server.server_port
        self.origin = f"{'https' if tls else 'http'}://{name}:{self.port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def url(self, path="/"):
        return self.origin + path

    def paths(self):
        return [asked.path for asked in self.asked]

    def requests(self, path):
        return [asked for asked in self.asked if asked.path == path]

    def shortest_gap(self):
        times = [asked.time for asked in self.asked]
        return min(after - before for before, after in pairwise(times))
