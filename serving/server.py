"""Runs the API on Granian."""

from collections.abc import Awaitable
from functools import partial
from typing import TYPE_CHECKING, Any

from granian import Granian
from granian.constants import HTTPModes, Interfaces, Loops
from granian.log import LogLevels

from liverank.settings import Settings
from serving.access import Access

if TYPE_CHECKING:
    from serving.guard import App

_STOP_GRACE_S = 15  # longer than Kafka may take to acknowledge a POST


def serve(settings: Settings, host: str, port: int, access: Access) -> None:
    server = Granian(
        "serving.api",
        address=host,
        port=port,
        interface=Interfaces.ASGI,
        http=HTTPModes.http1,
        loop=Loops.uvloop,
        websockets=False,
        workers_kill_timeout=_STOP_GRACE_S,
        log_level=LogLevels.warning,
        log_dictconfig={"handlers": {}, "loggers": {}},  # leaves it to the root logger
    )
    server.serve(target_loader=partial(_app, settings, access), wrap_loader=False)


def _app(settings: Settings, access: Access) -> "App":
    """Runs in Granian's child process, the only one that needs these imports."""
    from serving.api import create_app
    from serving.guard import guarded
    from serving.shortcuts import with_shortcuts

    app = guarded(with_shortcuts(create_app(settings)), access)

    def with_head(scope: Any, receive: Any, send: Any) -> Awaitable[None]:
        """HTTP wants HEAD wherever there is GET, and Litestar adds none. Granian leaves out the body."""
        return app(scope | {"method": "GET"} if scope.get("method") == "HEAD" else scope, receive, send)

    return with_head
