"""The orders given to the crawler, and what they add up to."""

from collections.abc import Iterator

from liverank.codec import Decoder, Record
from liverank.crawler.keys import locate
from liverank.crawler.policy import Policy, Request, State
from liverank.web.domains import host_and_port


class Start(Record, tag="start"):
    request: Request


class Change(Record, tag="change"):
    state: State


Order = Start | Change
decode_order = Decoder[Order](Order)


class Plan:
    def __init__(self) -> None:
        self.position = 0  # of the next order
        self.state: State = "stopped"
        self._begin(-1)

    def _begin(self, number: int) -> None:
        self.number = number  # the offset of this crawl's first order, or -1 before any crawl
        self.revised = number  # the offset of the last order that changed the rules for URLs that may be known
        self.seeds: dict[str, int] = {}  # each with the offset of the last order that named it
        self.pins: dict[str, str] = {}
        self._named: dict[str, Policy] = {}
        self._named_at: dict[str, int] = {}
        self._others: Policy | None = None
        self._blocked_hosts: set[str] = set()
        self._blocked_urls: tuple[str, ...] = ()

    def add(self, offset: int, order: Order) -> None:
        self.position = offset + 1
        if isinstance(order, Start):
            if self.state == "stopped":
                self._begin(offset)
            self.state = "running"
            self._start(offset, order.request)
        elif self.state != "stopped":
            self.state = order.state

    def policy(self, url: str) -> Policy | None:
        """None if the URL is out of scope."""
        return self._named.get(host_and_port(url), self._others)

    def is_named(self, url: str) -> bool:
        """Whether a seed has this host and port."""
        return host_and_port(url) in self._named

    def named_at(self, origin: str) -> int:
        """The offset of the last order with a seed on this host, whatever its port, or else of the first order."""
        return self._named_at.get(locate(origin)[1], self.number)

    def is_blocked(self, url: str) -> bool:
        hosts = self._blocked_hosts
        return url.startswith(self._blocked_urls) or (bool(hosts) and not hosts.isdisjoint(_upwards(locate(url)[1])))

    def region(self, host: str) -> str:
        """Where the host is pinned, or the empty string."""
        return next((self.pins[name] for name in _upwards(host) if name in self.pins), "")

    def _start(self, offset: int, request: Request) -> None:
        policy, hosts = request.policy(), set(map(host_and_port, request.seeds))
        others = policy if policy.scope == "web" else self._others
        changed = any(self._named.get(host, self._others or policy) != policy for host in hosts)
        if changed or others != self._others or not request.pins.items() <= self.pins.items():
            self.revised = offset
        self._named |= dict.fromkeys(hosts, policy)
        self._named_at |= {locate(seed)[1]: offset for seed in request.seeds}
        self._others = others
        self.seeds |= dict.fromkeys(request.seeds, offset)
        self.pins |= request.pins
        self._blocked_hosts |= {entry for entry in request.block if "://" not in entry}
        self._blocked_urls = tuple({*self._blocked_urls, *(entry for entry in request.block if "://" in entry)})


def _upwards(host: str) -> Iterator[str]:
    """`a.b.org`, `b.org`, `org`."""
    while host:
        yield host
        host = host.partition(".")[2]
