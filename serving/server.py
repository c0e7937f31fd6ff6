"""Runs the API on Granian."""

from functools import partial

from granian import Granian
from granian.constants import HTTPModes, Interfaces, Loops
from granian.log import LogLevels

from liverank.settings import Settings
from serving.access import Access
from serving.api import create_app
from serving.guard import App, guarded
from serving.rank_shortcut import with_rank_shortcut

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


def _app(settings: Settings, access: Access) -> App:
    return guarded(with_rank_shortcut(create_app(settings)), access)
