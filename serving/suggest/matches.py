"""What a layer finds for a prefix."""

from collections.abc import Iterable, Sequence

from msgspec import Struct

from liverank.typeahead.rules import Filter

Match = tuple[float, str]  # minus the weight, and the text, so that the best sorts first


class Matches(Struct, gc=False):
    exact: tuple[Match, ...]
    near: tuple[Match, ...]  # with one typo


def best(ordered: Iterable[Match], limit: int, hidden: Filter, taken: Sequence[Match] = ()) -> list[Match]:
    """The first that are not hidden and not already taken, each once."""
    found: list[Match] = []
    seen, hiding = {text for _, text in taken} if taken else set(), hidden.has_rules
    for match in ordered:
        if (text := match[1]) not in seen and not (hiding and hidden.hides(text)):
            seen.add(text)
            found.append(match)
            if len(found) == limit:
                break
    return found
