"""When a host may have its next request."""

import re
from dataclasses import dataclass
from email.utils import mktime_tz, parsedate_tz

from liverank.crawler.fetcher import Failure, Response
from liverank.crawler.policy import DAY_S
from liverank.web.versions import REDIRECT_STATUSES

_SLOW_DOWN_STATUSES = (429, 503)
_MOST_DOUBLINGS = 6


@dataclass
class Pace:
    """The delay runs from the end of an answer, so a server sees the whole of it, and a slow one gets more rest."""

    not_before: float = 0  # by the monotonic clock
    troubles: int = 0  # in a row

    def after(self, result: Response | Failure, delay_s: float, now: float) -> None:
        if isinstance(result, Failure) and not result.requested:
            return
        rest_s = delay_s
        if may_pass(result):
            asked = isinstance(result, Response) and result.status in _SLOW_DOWN_STATUSES
            wish_s = retry_after_s(result) if isinstance(result, Response) else None
            backoff_s = min(max(delay_s, asked) * 2 ** min(self.troubles, _MOST_DOUBLINGS), 2**_MOST_DOUBLINGS)
            rest_s = max(delay_s, backoff_s if wish_s is None else wish_s)
        self.troubles = self.troubles + 1 if may_pass(result) else 0
        self.rest(rest_s, now)

    def rest(self, seconds: float, now: float) -> None:
        self.not_before = max(self.not_before, now + seconds)


def may_pass(result: Response | Failure) -> bool:
    """Whether it is a failure that another try could mend."""
    return result.may_pass if isinstance(result, Failure) else result.status in (408, 429) or result.status >= 500


def redirect_wait_s(result: Response | Failure) -> float:
    """How long a redirect asks to wait before it is followed."""
    return (retry_after_s(result) or 0) if isinstance(result, Response) and result.status in REDIRECT_STATUSES else 0


def retry_after_s(response: Response) -> float | None:
    """A date is read against the server's own clock, if it shows that."""
    value = response.headers.get("Retry-After", "").strip()
    if re.fullmatch(r"[0-9]+(\.[0-9]*)?", value):
        return min(float(value), DAY_S)
    if (then := _seconds(value)) is None:
        return None
    return min(max(then - (_seconds(response.headers.get("Date", "")) or response.time_ns / 1e9), 0), DAY_S)


def _seconds(date: str) -> float | None:
    try:
        parts = parsedate_tz(date)
        return mktime_tz(parts) if parts else None
    except (ValueError, OverflowError):
        return None
