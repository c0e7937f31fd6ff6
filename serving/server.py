"""Runs the API on Granian."""

from functools import partial

from granian import Granian
from granian.constants import HTTPModes, Interfaces, Loops

from liverank.settings import Settings
from serving.api import create_app

_STOP_GRACE_S = 5


def serve(settings: Settings, host: str, port: int, allowed_hosts: list[str]) -> None:
    server = Granian(
        "serving.api",
        address=host,
        port=port,
        interface=Interfaces.ASGI,
        http=HTTPModes.http1,
        loop=Loops.uvloop,
        websockets=False,
        workers_kill_timeout=_STOP_GRACE_S,
        log_dictconfig={"handlers": {name: {"class": "logging.StreamHandler"} for name in ("console", "access")}},
    )
    server.serve(target_loader=partial(create_app, settings, allowed_hosts), wrap_loader=False)
