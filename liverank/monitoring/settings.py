"""How a worker is watched."""

from typing import Literal, Self

import msgspec

from liverank.errors import InputError
from liverank.settings import from_variables

LogFormat = Literal["json", "text"]
LogLevel = Literal["debug", "info", "warning", "error"]

FIRST_PORT = 9464
STALL_S = 300.0


class Monitoring(msgspec.Struct, frozen=True):
    monitor_host: str = "127.0.0.1"
    monitor_port: int | None = None  # None takes the first that is free
    stall_timeout: float = STALL_S
    log_format: LogFormat | None = None  # None is text on a terminal, and otherwise JSON
    log_level: LogLevel = "info"

    def __post_init__(self) -> None:
        if self.monitor_port is not None and not 0 < self.monitor_port < 65536:
            raise InputError(f"--monitor-port must be from 1 to 65535, not {self.monitor_port}")
        if not self.stall_timeout >= 2:  # an idle loop comes round each second
            raise InputError(f"--stall-timeout must be at least 2 seconds, not {self.stall_timeout}")

    @classmethod
    def from_environment(cls) -> Self:
        return from_variables(cls)
