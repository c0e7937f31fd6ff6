"""What a user asks of a crawl: where it starts, how polite it is, and its limits."""

import re
from typing import Annotated, Any, Literal

import msgspec
from ada_url import check_url
from msgspec import Meta

from liverank.errors import InputError
from liverank.limits import MAX_RECORD_BYTES
from liverank.names import canonical, host_of
from liverank.web.profiles import Profile

DAY_S = 86_400
MAX_URL_LENGTH = 2048
MAX_BODY_BYTES = 16 * 2**20  # what the reader of archives decodes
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


def check_request(given: Any) -> Request:
    """From plain values, as JSON gives them. The result has canonical seeds, hosts and URLs."""
    try:
        request = msgspec.convert(given, Request)
    except msgspec.ValidationError as error:
        raise InputError(f"the crawl's settings are wrong: {error}") from None
    if request.recrawl_min > request.recrawl_max:
        raise InputError(f"recrawl_min ({request.recrawl_min:g} s) is above recrawl_max ({request.recrawl_max:g} s)")
    request = msgspec.structs.replace(
        request,
        seeds=list(dict.fromkeys(map(_url, request.seeds))),
        block=[_url(entry) if "://" in entry else _host(entry) for entry in request.block],
        pins={_host(host): region for host, region in request.pins.items()},
    )
    if len(msgspec.msgpack.encode(request)) > MAX_RECORD_BYTES:
        raise InputError(f"the seeds and the block list take more than {MAX_RECORD_BYTES:,} bytes: send them in parts")
    return request


def _url(text: str) -> str:
    url = canonical(text)
    if not url.startswith(("http://", "https://")) or not check_url(url):
        raise InputError(f"{text[:200]!r} is not an http or https URL")
    if "@" in url.split("/", 3)[2]:
        raise InputError(f"a URL of {host_of(url)} has a user name or password, which would end up in the graph")
    if len(url) > MAX_URL_LENGTH:
        raise InputError(f"{url[:100]}... is longer than {MAX_URL_LENGTH} characters")
    return url


def _host(text: str) -> str:
    if not re.fullmatch(r"[^\s/:@?#*]+|\[[0-9a-fA-F:.]+\]", text) or text.startswith("."):
        raise InputError(f"{text[:200]!r} is not a host name such as example.org, which covers its subdomains too")
    return host_of(_url(f"http://{text}/")).rstrip(".")
