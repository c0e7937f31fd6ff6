"""What a site's robots.txt allows, by RFC 9309. Protego matches the rules, which are rewritten where it departs."""

import re
from string import printable
from urllib.parse import quote

from protego import Protego

from liverank.crawler.policy import DAY_S
from liverank.web.extraction import ROBOT_NAME

MAX_ROBOTS_BYTES = 512 * 1024
MAX_ROBOTS_REDIRECTS = 5

# With the misspellings that Protego takes.
_AGENT_LINE = re.compile(r"\s*user[- ]?agent[\s:]+(\*(?=\s)|[a-z_-]+)", re.IGNORECASE)
_RULE_LINE = re.compile(r"\s*(allow|di[as]+l+[ao]w)[\s:]", re.IGNORECASE)
_GROUP_LINE = re.compile(rf"\s*user[- ]?agent[\s:]|{_RULE_LINE.pattern}", re.IGNORECASE)
_ESCAPE = re.compile(r"%([0-9a-fA-F]{2})")
_FALSE_LINE_END = re.compile(r"[\v\f\x1c-\x1e\x85\u2028\u2029]")  # Python's, beyond CR and LF
_SWAP_X = str.maketrans("xX", "Xx")


class Robots:
    """The RFC has `%62` match `b`, and its authors' test cases do not. A URL must be allowed on both readings."""

    def __init__(self, content: bytes = b"", name: str = ROBOT_NAME) -> None:
        lines = _FALSE_LINE_END.sub(" ", content.decode("utf-8-sig", "ignore")).splitlines()
        if len(content) >= MAX_ROBOTS_BYTES:
            del lines[-1:]  # half of an `Allow` would allow too much
        lines = [_with_whole_name(line, name) for line in lines]
        # Of a rule, this reading needs only that it ends a list of names.
        others = Protego.parse("\n".join("allow:" if _RULE_LINE.match(line) else line for line in lines))
        self.delay_s = float(min(others.crawl_delay(name) or 0, DAY_S))
        self.sitemaps = list(others.sitemaps)
        # Protego would let any other line, such as Crawl-delay, part two names that share their rules.
        rules = "\n".join(filter(_GROUP_LINE.match, lines))
        self._rules, self._name = Protego.parse(rules), name
        self._swap = _SWAP_X if "index.html" in rules else {}
        literal = self._literal(quote(rules, safe=printable))
        self._literal_rules = self._rules if literal == rules else Protego.parse(literal)

    def allows(self, url: str) -> bool:
        readings = {(self._rules, url), (self._literal_rules, self._literal(url))}  # mostly the same
        return all(rules.can_fetch(text, self._name) for rules, text in readings)

    def _literal(self, text: str) -> str:
        """Hides escapes, which Protego would decode, and `index.html`, which it would take to allow its folder too."""
        return _ESCAPE.sub(lambda found: "!" + found[1].upper(), text).translate(self._swap)


def _with_whole_name(line: str, name: str) -> str:
    """Protego would take a group for `live` as ours, and miss one for `liverank/1.0`."""
    if found := _AGENT_LINE.match(line):
        return f"user-agent: {found[1] if found[1].lower() in ('*', name.lower()) else 'another-' + name}"
    return line
