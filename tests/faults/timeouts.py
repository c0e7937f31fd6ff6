"""How long the workers wait, which says how long a fault must last to outlast them."""

from typing import NamedTuple

from liverank.kafka.client import DEADLINE_S, SESSION_MS


class Timeouts(NamedTuple):
    session_s: int
    deadline_s: float


SHIPPED = Timeouts(SESSION_MS // 1000, DEADLINE_S)
HURRIED = Timeouts(3, 8.0)
PATIENCE_S = 240  # for anything that must happen in the end, on a busy machine too
