"""Which URLs may enter the frontier."""

from collections import Counter

from liverank.crawler.plan import Plan
from liverank.crawler.policy import MAX_URL_LENGTH

MAX_SEGMENT_REPEATS = 3


def refusal(plan: Plan, url: str, depth: int = 0, redirects: int = 0) -> str | None:
    """Why the URL is not to be fetched, or None if it may be."""
    policy = plan.policy(url)
    if policy is None:
        return "it is out of scope"
    if plan.is_blocked(url):
        return "it is on the block list"
    if depth > policy.max_depth:
        return f"it is more than {policy.max_depth} links from a seed"
    if redirects > policy.max_redirects:
        return f"more than {policy.max_redirects} redirects lead to it"
    return None if url in plan.seeds else _trap(url)


def _trap(url: str) -> str | None:
    if len(url) > MAX_URL_LENGTH:
        return f"it is longer than {MAX_URL_LENGTH} characters"
    _, _, authority, *segments = url.partition("?")[0].split("/")
    if "@" in authority:
        return "it has a user name or password"
    if len(segments) > MAX_SEGMENT_REPEATS and max(Counter(segments).values()) > MAX_SEGMENT_REPEATS:
        return f"a segment of its path comes more than {MAX_SEGMENT_REPEATS} times"
    return None
