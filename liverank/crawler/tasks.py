"""A URL's entry in the task table."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from liverank.codec import Decoder, Record

# How the last visit ended. `new` has had none yet, and `refused` was not requested: robots.txt or a rule forbade it.
Outcome = Literal["new", "fetched", "redirected", "failed", "gone", "refused", "sitemap"]


# Closes a sitemap's URL in the table. No request carries a fragment and no link keeps one, so a URL that is named as a
# sitemap, or that one redirects to, can still be a page.
SITEMAP_SUFFIX = "#sitemap"


class Place(Record):
    """Where a record is in the archive."""

    file: str
    offset: int
    length: int


class History(Record):
    outcome: Outcome = "new"
    is_sitemap: bool = False
    redirects: int = 0  # how many led here
    tries: int = 0  # that failed in this visit
    status: int | None = None
    reason: str | None = None
    title: str | None = None
    noindex: bool = False
    fetched_ms: int | None = None
    interval_s: float | None = None
    digest: int | None = None
    etag: str | None = None
    last_modified: str | None = None
    pointer: bytes = b""  # its redirect or canonical, as the ledger has been told of it
    place: Place | None = None


decode_history = Decoder[History](History)


class Offer(NamedTuple):
    """A URL for the frontier, with the rank that it has been given."""

    url: str
    depth: int
    credit: float
    history: History | None = None
    wait_s: float = 0  # until it is due, if it is new


@dataclass(eq=False)
class Lease:
    """The right to request from a host, and a batch of its tasks. It is renewed until the last of them is stored."""

    shard: int
    host: str
    name: str
    good_until: float  # by this process's monotonic clock
    open: int  # tasks that are neither stored nor given back
    delay_s: float = 0  # how long the host rests if the lease runs out


class Task(NamedTuple):
    url: str
    priority: float
    history: History
    lease: Lease
