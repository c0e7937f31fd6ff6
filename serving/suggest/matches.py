"""What a layer finds for a prefix."""

from collections.abc import Iterable
from typing import NamedTuple

from liverank.typeahead.rules import Filter

Match = tuple[float, str]  # minus the weight, and the text, so that the best sorts first

SMALL_KEYS = 4096  # among so few, every typo is looked for


class Matches(NamedTuple):
    exact: list[Match]
    near: list[Match]  # with one typo


def best(ordered: Iterable[Match], limit: int, hidden: Filter, taken: Iterable[Match] = ()) -> list[Match]:
    """The first that are not hidden and not already taken, each once."""
    found: list[Match] = []
    seen, hiding = {text for _, text in taken}, bool(hidden)
    for match in ordered:
        if (text := match[1]) not in seen and not (hiding and hidden.hides(text)):
            seen.add(text)
            found.append(match)
            if len(found) == limit:
                break
    return found
