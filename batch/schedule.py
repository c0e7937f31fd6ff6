"""When a run starts by itself."""

from typing import NamedTuple

QUIET_MS = 2_000
MIN_REST_MS = 10_000
RETRY_MS = 10_000
REST_PER_RUN = 10  # times the last run's length, so that runs take at most a tenth of the workers' time


class LastRun(NamedTuple):
    cut: list[int]
    started_ms: int
    finished_ms: int


class RestAfterFailure:
    """Counts from the failure, so that the other workers have stopped writing by the end of it."""

    def __init__(self) -> None:
        self._attempt, self._failed_ms = -1, 0

    def is_over(self, attempt: int, now_ms: int) -> bool:
        if attempt != self._attempt:
            self._attempt, self._failed_ms = attempt, now_ms
        return now_ms >= self._failed_ms + RETRY_MS


class Schedule:
    """A run is due once the log has grown and the workers have rested.

    It waits for a pause in the writing, so as not to rank half of a file, but for no longer than one rest.
    """

    def __init__(self) -> None:
        self._log_ends: list[int] = []
        self._changed_ms = 0
        self._behind_since_ms: int | None = None

    def is_due(self, last: LastRun | None, log_ends: list[int], now_ms: int) -> bool:
        if log_ends != self._log_ends:
            self._log_ends, self._changed_ms = log_ends, now_ms
        if log_ends == (last.cut if last else [0] * len(log_ends)):
            self._behind_since_ms = None
            return False
        if self._behind_since_ms is None or (last and self._behind_since_ms < last.started_ms):
            self._behind_since_ms = now_ms
        rest_ms = max(MIN_REST_MS, REST_PER_RUN * (last.finished_ms - last.started_ms) if last else 0)
        rested = last is None or now_ms - last.finished_ms >= rest_ms
        return rested and (now_ms - self._changed_ms >= QUIET_MS or now_ms - self._behind_since_ms >= rest_ms)
