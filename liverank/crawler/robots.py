"""What a site's robots.txt allows, by RFC 9309."""

from collections.abc import Iterator

from protego import Protego

from liverank.crawler.policy import DAY_S
from liverank.web.extraction import ROBOT_NAME

MAX_ROBOTS_BYTES = 512 * 1024
MAX_ROBOTS_REDIRECTS = 5


class Robots:
    def __init__(self, text: bytes = b"", name: str = ROBOT_NAME) -> None:
        if len(text) >= MAX_ROBOTS_BYTES:  # half of an `Allow` would allow too much
            text = text[: max(text.rfind(b"\n"), text.rfind(b"\r"), 0)]
        self._rules, self._name = Protego.parse(text.decode("utf-8-sig", "ignore")), name

    def allows(self, url: str) -> bool:
        return bool(self._rules.can_fetch(url, self._name))

    @property
    def delay_s(self) -> float:
        return float(min(self._rules.crawl_delay(self._name) or 0, DAY_S))

    @property
    def sitemaps(self) -> Iterator[str]:
        yield from self._rules.sitemaps
