"""Who may use the API. The read-only token may ask for what is listed here and nothing else, so a new route or a new
filter is closed to it until someone has decided that it shows no visitor and changes nothing."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import parse_qsl

from liverank.errors import InputError
from liverank.loopback import is_loopback

DASHBOARD_FILES = {file.name: file for file in Path(__file__).with_name("dashboard").iterdir()}
# A browser brings no token for a page or its parts. Each is named in full, so that no `..` can lead from one to data.
OPEN_PATHS = frozenset(("/healthz", "/readyz", "/", *(f"/dashboard/{name}" for name in DASHBOARD_FILES)))

_ANY = None
_Parameters = Mapping[str, Collection[str] | None]  # the values that each may have
_PERIOD: _Parameters = dict.fromkeys(("window", "until", "date", "limit"), _ANY)
_READABLE: Mapping[tuple[str, str], _Parameters | None] = {
    ("GET", "/v1/rank"): _ANY,
    ("POST", "/v1/rank"): _ANY,
    ("GET", "/v1/top"): _ANY,
    ("GET", "/v1/export"): _ANY,
    ("GET", "/v1/page"): _ANY,
    ("GET", "/v1/why"): _ANY,
    ("GET", "/v1/history"): _ANY,
    ("GET", "/v1/movers"): _ANY,
    ("POST", "/v1/what-if"): _ANY,
    ("GET", "/v1/seeds"): {},
    ("GET", "/v1/status"): {},
    ("GET", "/v1/crawl"): {},
    ("GET", "/metrics"): {},
    ("GET", "/openapi.json"): {},
    ("GET", "/opensearch.xml"): dict.fromkeys(("kind", "results"), _ANY),
    ("GET", "/v1/suggest"): {"kind": ("queries", "pages"), **dict.fromkeys(("q", "limit", "format"), _ANY)},
    ("GET", "/v1/seen"): {"page": _ANY},
    ("GET", "/v1/distinct"): {"of": ("pages", "linking-hosts"), "host": _ANY},
    ("GET", "/v1/trending"): {**_PERIOD, "by": ("visits", "links", "searches")},
    # Not `ip`: a count above 0 would confirm that an address has been here.
    ("GET", "/v1/visitors"): {
        **_PERIOD,
        **dict.fromkeys(("page", "host", "segment"), _ANY),
        "by": ("date", "hour", "segment", "host"),
    },
}


@dataclass(frozen=True)
class Access:
    token: str | None = field(default=None, repr=False)
    read_token: str | None = field(default=None, repr=False)
    allowed_hosts: Collection[str] = ()

    def __post_init__(self) -> None:
        for name, token in (("LIVERANK_TOKEN", self.token), ("LIVERANK_READ_TOKEN", self.read_token)):
            if token and not re.fullmatch(r"[!-~]{1,1000}", token):
                raise InputError(f"{name} takes up to 1,000 ASCII characters, with no spaces or line breaks")
        if self.read_token and not self.token:
            raise InputError("LIVERANK_READ_TOKEN needs LIVERANK_TOKEN too, or anyone could write")
        if self.read_token and self.read_token == self.token:
            raise InputError("LIVERANK_READ_TOKEN must differ from LIVERANK_TOKEN")

    def check_reachable_at(self, address: str) -> None:
        if not self.token and not is_loopback(address):
            raise InputError(
                f"other machines could reach the API at {address}, so it needs a token: "
                "set LIVERANK_TOKEN, for example to what `openssl rand -hex 32` prints"
            )


def closed_to_readers(method: str, path: str, query: bytes) -> str | None:
    """What the read-only token may not ask for in this request, if anything."""
    if (method, path) not in _READABLE:
        return f"{method} {path[:100]}"
    if (allowed := _READABLE[method, path]) is not None:
        for name, value in parse_qsl(query.decode("latin-1"), keep_blank_values=True):
            values = allowed.get(name, _ANY if name.startswith("_") else ())
            if values is not None and value not in values:
                return f"{name[:50]}={value[:50]}"
    return None
