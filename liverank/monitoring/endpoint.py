"""A worker's /healthz, /readyz and /metrics, from a thread of their own, so that a stalled worker can say so."""

import errno
import logging
import socket
import threading
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from typing import Any

import msgspec
from prometheus_client import CollectorRegistry

from liverank import metrics
from liverank.errors import InputError
from liverank.loopback import host_name, is_loopback
from liverank.monitoring import health
from liverank.monitoring.settings import FIRST_PORT, Monitoring

log = logging.getLogger(__name__)

_PORTS_TRIED = 256

Reply = tuple[int, str, bytes]


class _Server(ThreadingTCPServer):
    allow_reuse_address = daemon_threads = True

    def __init__(self, settings: Monitoring, port: int, registry: CollectorRegistry) -> None:
        self.address_family = socket.AF_INET6 if ":" in settings.monitor_host else socket.AF_INET
        self._settings, self._registry = settings, registry
        super().__init__((settings.monitor_host, port), _Handler)

    def reply(self, path: str, host: str) -> Reply:
        if is_loopback(self._settings.monitor_host) and host and not is_loopback(host_name(host)):
            return _problem(421, ["on loopback, only loopback names are served"])
        if path == "/healthz":
            return _verdict("alive", self._stalls())
        if path == "/readyz":
            return _verdict("ready", self._stalls() or health.why_not_ready())
        if path != "/metrics":
            return _problem(404, ["a worker has /healthz, /readyz and /metrics"])
        metrics.READY.set(not (self._stalls() or health.why_not_ready()))
        metrics.LOOP_AGE.clear()
        for loop, age in health.loop_ages().items():
            metrics.LOOP_AGE.labels(loop).set(age)
        return 200, metrics.MEDIA_TYPE, metrics.exposition(self._registry)

    def handle_error(self, *_: Any) -> None:
        log.debug("a monitoring request failed", exc_info=True)  # as when the prober has given up

    def _stalls(self) -> list[str]:
        ages, limit = health.loop_ages().items(), self._settings.stall_timeout
        return [f"the {loop} loop has not come round for {age:.0f} s" for loop, age in ages if age > limit]


class _Handler(BaseHTTPRequestHandler):
    server: _Server
    timeout = 10

    def do_GET(self) -> None:
        status, media_type, body = self.server.reply(self.path.partition("?")[0], self.headers.get("Host", ""))
        self.send_response(status)
        self.send_header("Content-Type", media_type)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    do_HEAD = do_GET

    def log_message(self, *_: Any) -> None:
        pass


def _verdict(word: str, reasons: list[str]) -> Reply:
    return _problem(503, reasons) if reasons else (200, "application/json", msgspec.json.encode({"status": word}))


def _problem(status: int, reasons: list[str]) -> Reply:
    document = {"title": HTTPStatus(status).phrase, "status": status, "detail": "; ".join(reasons)}
    return status, "application/problem+json", msgspec.json.encode(document | {"type": "about:blank"})


def start_endpoint(settings: Monitoring, registry: CollectorRegistry) -> None:
    """It lasts as long as the process, and sleeps until someone connects."""
    server = _listen(settings, registry)
    threading.Thread(target=server.serve_forever, args=(None,), name="monitoring", daemon=True).start()
    host = f"[{settings.monitor_host}]" if ":" in settings.monitor_host else settings.monitor_host
    url = f"http://{host}:{server.server_address[1]}"
    log.info("health and metrics are at %s", url, extra={"url": url})


def _listen(settings: Monitoring, registry: CollectorRegistry) -> _Server:
    ports = [settings.monitor_port] if settings.monitor_port else range(FIRST_PORT, FIRST_PORT + _PORTS_TRIED)
    for port in ports:
        try:
            return _Server(settings, port, registry)
        except OSError as error:
            problem = f"cannot listen on {settings.monitor_host} port {port} for health and metrics: {error.strerror}"
            if error.errno != errno.EADDRINUSE:
                break
    raise InputError(f"{problem}. See --monitor-host and --monitor-port.")
