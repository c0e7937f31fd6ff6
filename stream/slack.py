"""How much residual a worker leaves for later, so that refining does not hold up the events that keep coming."""

import math

_SHARE = 0.25  # of the time, that refining may take meanwhile
_WINDOW_S = 0.05
_QUIET_S = 0.05
_LEAST = 1e-5
_MOST = 0.1  # well below the residual of 1 that gives a new page its first rank


class Slack:
    """The largest residuals matter most to the bound, so those are the ones that a busy worker pushes."""

    def __init__(self) -> None:
        self.value = 0.0
        self._events_at = self._window_at = -math.inf
        self._spent_s = 0.0

    @property
    def ends_at(self) -> float:
        """Unless more events come."""
        return self._events_at + _QUIET_S if self.value else math.inf

    def is_quiet(self, now: float) -> bool:
        return now - self._events_at >= _QUIET_S

    def adjust(self, now: float, had_events: bool) -> bool:
        """Call it before a step. Returns whether the slack was lowered."""
        before = self.value
        if had_events:
            self._events_at = math.inf  # the pause after them starts when the step ends
        if self.is_quiet(now):
            self.value = 0.0
        elif (window_s := now - self._window_at) >= _WINDOW_S:
            factor = min(max(self._spent_s / window_s / _SHARE, 0.5), 2)
            self.value = min(max(before, _LEAST) * factor, _MOST) if before * factor > _LEAST or factor > 1 else 0.0
            self._window_at, self._spent_s = now, 0.0
        return self.value < before

    def spend(self, now: float, refining_s: float) -> None:
        """Call it after the step."""
        self._spent_s += refining_s
        self._events_at = min(self._events_at, now)
