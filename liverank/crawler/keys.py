"""What the crawler keeps in Redis. All of it can be lost: the orders and the list of pages are in Kafka.

The frontier has SHARDS shards, each under a hash tag of its own. `scripts/shard.lua` lists a shard's keys, and
`ledger.py` those that hold the links. `kept_rules.py` has a key for each robots.txt.
"""

from functools import lru_cache

from liverank.codec import FORMAT_VERSION
from liverank.names import page_id
from liverank.web.domains import bare_host, host_and_port, registered_domain

SHARDS = 32


def current_key(graph: str) -> str:
    """Holds the number of the latest crawl, for readers that do not ask Kafka."""
    return f"liverank:{graph}:crawl"


class CrawlKeys:
    """A crawl that starts after a stop has a new number, so nothing that is left of the last can reach it."""

    def __init__(self, graph: str, number: int) -> None:
        self.number, self.of_all_crawls = number, f"{current_key(graph)}:"
        self.prefix = f"{self.of_all_crawls}{number}:v{FORMAT_VERSION}:"
        self.links = self.prefix + "{links}:"
        self.shards = [f"{self.prefix}{{crawl{shard}}}:" for shard in range(SHARDS)]

    def is_of_earlier_crawl(self, key: str) -> bool:
        return int(key.removeprefix(self.of_all_crawls).partition(":")[0]) < self.number


def locate(url: str) -> tuple[int, str, str]:
    """A URL's shard, the host whose pace it keeps whatever its port, and the domain whose quota it counts against."""
    return _locate(host_and_port(url))


@lru_cache(maxsize=2**16)
def _locate(host: str) -> tuple[int, str, str]:
    domain = registered_domain(host)
    # A domain's hosts share a shard, so that one script can hold them all to its quota.
    return page_id(domain) % SHARDS, bare_host(host), domain
