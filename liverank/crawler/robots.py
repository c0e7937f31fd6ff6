"""What a site's robots.txt allows, by RFC 9309."""

import re
from collections.abc import Iterator
from string import printable
from urllib.parse import quote

from protego import Protego

from liverank.crawler.policy import DAY_S
from liverank.web.extraction import ROBOT_NAME

MAX_ROBOTS_BYTES = 512 * 1024
MAX_ROBOTS_REDIRECTS = 5

_AGENT_LINE = re.compile(r"[ \t]*user-agent[ \t]*:[ \t]*([a-z_-]+)", re.IGNORECASE)
_ESCAPE = re.compile(r"%([0-9a-fA-F]{2})")


class Robots:
    """The RFC has `%62` match `b`, and its authors' test cases do not. A URL must be allowed on both readings."""

    def __init__(self, content: bytes = b"", name: str = ROBOT_NAME) -> None:
        lines = content.decode("utf-8-sig", "ignore").splitlines()
        if len(content) >= MAX_ROBOTS_BYTES:
            del lines[-1:]  # half of an `Allow` would allow too much
        text = "\n".join(_with_whole_name(line, name) for line in lines)
        self._rules, self._name = Protego.parse(text), name
        literal = _keep_escapes(quote(text, safe=printable))
        self._literal_rules = Protego.parse(literal) if literal != text else None

    def allows(self, url: str) -> bool:
        if self._literal_rules and not self._literal_rules.can_fetch(_keep_escapes(url), self._name):
            return False
        return bool(self._rules.can_fetch(url, self._name))

    @property
    def delay_s(self) -> float:
        return float(min(self._rules.crawl_delay(self._name) or 0, DAY_S))

    @property
    def sitemaps(self) -> Iterator[str]:
        yield from self._rules.sitemaps


def _with_whole_name(line: str, name: str) -> str:
    """Protego would take a group for `live` as ours, and miss one for `liverank/1.0`."""
    if found := _AGENT_LINE.match(line):
        return f"user-agent: {name if found[1].lower() == name.lower() else 'another-' + name}"
    return line


def _keep_escapes(text: str) -> str:
    """Hides them from Protego, which would decode them."""
    return _ESCAPE.sub(lambda found: "!" + found[1].upper(), text)
