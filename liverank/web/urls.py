"""A reference on a page as the canonical URL that it leads to."""

from collections.abc import Callable
from functools import lru_cache

from ada_url import join_url

from liverank.limits import MAX_NAME_LENGTH

_ANY_FILE = "liverank-any-file"
_MAX_CACHED_CHARACTERS = 400


def absolute(base: str, reference: str) -> str | None:
    """None unless it leads to an http or https URL that is short enough to name a page."""
    try:
        url = join_url(base, reference).partition("#")[0]
    except ValueError:
        return None
    return url if url.startswith(("http://", "https://")) and len(url) <= MAX_NAME_LENGTH else None


def origin_of(url: str) -> str:
    """All that comes before the path of a canonical http or https URL."""
    return url[: url.index("/", len("https://"))]


_cached_absolute = lru_cache(maxsize=2**15)(absolute)


def resolver(base: str) -> Callable[[str], str | None]:
    """`absolute` for one base. The pages of a folder repeat each other's references, so they share their answers."""
    sibling = absolute(base, _ANY_FILE)

    def resolve(reference: str) -> str | None:
        if sibling is None or len(sibling) + len(reference) > _MAX_CACHED_CHARACTERS:
            return absolute(base, reference)
        url = _cached_absolute(sibling, reference)
        return absolute(base, reference) if url and _ANY_FILE in url else url  # as `?page=2`, which keeps the file

    return resolve
