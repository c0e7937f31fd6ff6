"""How much residual a worker leaves for later, so that its rounds stay short while events keep coming."""

_LONG_ROUND_S = 0.006
_SHORT_ROUND_S = 0.004
_QUIET_S = 0.1
_LEAST = 1e-5
_MOST = 0.1  # well below the residual of 1 that gives a new page its first rank


class Slack:
    """The largest residuals matter most to the bound, so those are the ones that a busy worker pushes."""

    def __init__(self) -> None:
        self.value = 0.0
        self._events_at = -_QUIET_S

    def adjust(self, now: float, had_events: bool, round_s: float, at_rest: bool) -> bool:
        """Call it after a step, with the time that its last round took. Returns whether the slack was lowered."""
        if had_events:
            self._events_at = now
        before = self.value
        if now - self._events_at >= _QUIET_S:
            self.value = 0.0
        elif round_s > _LONG_ROUND_S and not at_rest:
            self.value = min(max(1.5 * before, _LEAST), _MOST)
        elif at_rest or round_s < _SHORT_ROUND_S:
            self.value = before / 1.25 if before > _LEAST else 0.0
        return self.value < before
