"""What a user asks of a crawl: where it starts, how polite it is, and its limits."""

from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from liverank.web.extraction import MAX_BODY_BYTES
from liverank.web.profiles import Profile

DAY_S = 86_400
MAX_URL_LENGTH = 2048
REGION_PATTERN = r"^[A-Za-z0-9][A-Za-z0-9_-]{0,39}$"

Scope = Literal["seeds", "web"]
State = Literal["running", "paused", "stopped"]
Region = Annotated[str, Meta(pattern=REGION_PATTERN)]
_Count = Annotated[int, Meta(ge=1, le=10**9)]
_Interval = Annotated[float, Meta(ge=1, le=3650 * DAY_S)]


class Policy(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """Holds for the hosts of its seeds, and with the scope `web` for all others too. Times are in seconds."""

    scope: Scope = "seeds"
    profile: Profile = "site"
    delay: Annotated[float, Meta(ge=0, le=DAY_S)] = 1.0
    max_pages: _Count = 100_000  # for each registered domain
    max_hosts: _Count = 100  # likewise
    max_depth: Annotated[int, Meta(ge=0, le=10**9)] = 20
    max_redirects: Annotated[int, Meta(ge=0, le=10)] = 5
    max_bytes: Annotated[int, Meta(ge=1, le=MAX_BODY_BYTES)] = MAX_BODY_BYTES
    fetch_timeout: Annotated[float, Meta(gt=0, le=600)] = 30.0
    recrawl: _Interval = DAY_S
    recrawl_min: _Interval = 3600
    recrawl_max: _Interval = 30 * DAY_S
    sitemaps: bool = True


class Request(Policy, frozen=True, kw_only=True, forbid_unknown_fields=True):
    seeds: Annotated[list[str], Meta(min_length=1)]
    block: list[str] = []
    pins: dict[str, Region] = {}

    def policy(self) -> Policy:
        return Policy(**{name: getattr(self, name) for name in Policy.__struct_fields__})
