"""What a visit adds to a URL's history, and when the next one is due."""

from msgspec.structs import replace

from liverank.crawler.fetcher import Failure, Response
from liverank.crawler.pace import may_pass
from liverank.crawler.policy import Policy
from liverank.crawler.tasks import History, Outcome
from liverank.web.versions import GONE_AFTER_MISSES, GONE_STATUSES, Version, has_content

MAX_TRIES = 3
_MAX_VALIDATOR_LENGTH = 256


def conditions(history: History) -> dict[str, str]:
    headers = {"If-None-Match": history.etag, "If-Modified-Since": history.last_modified}
    return {name: value for name, value in headers.items() if value}


def next_interval_s(policy: Policy, last_s: float | None, changed: bool) -> float:
    interval_s = policy.recrawl if last_s is None else last_s / 2 if changed else last_s * 2
    return min(max(interval_s, policy.recrawl_min), policy.recrawl_max)


def after_visit(
    policy: Policy, before: History, result: Response | Failure, digest: int | None, version: Version, now_ms: int
) -> tuple[History, float]:
    """The history and the seconds until the next visit, which are 0 for another try at this one.

    `digest` stands for the content, if the visit showed any, and `version` is what is known after it.
    """
    if isinstance(result, Response):
        after = replace(before, status=result.status, reason=None, fetched_ms=now_ms)
    else:
        after = replace(before, status=None, reason=result.reason)
        after.fetched_ms = now_ms if result.requested else before.fetched_ms
    if may_pass(result) and before.tries + 1 < MAX_TRIES:
        return replace(after, tries=before.tries + 1), 0
    after.tries, after.outcome = 0, _outcome(before, result, digest, version)
    if isinstance(result, Response) and digest is not None:
        after.digest = digest
        after.etag, after.last_modified = (_validator(result, name) for name in ("ETag", "Last-Modified"))
    elif version.misses >= GONE_AFTER_MISSES:
        after.digest = after.etag = after.last_modified = None
    if before.digest is not None:
        after.interval_s = next_interval_s(policy, before.interval_s, changed=digest not in (None, before.digest))
    elif digest is not None:
        after.interval_s = next_interval_s(policy, None, changed=True)
    else:  # never read, perhaps for a passing reason, so the doubling starts low
        after.interval_s = next_interval_s(policy, before.interval_s or policy.recrawl_min / 2, changed=False)
    return after, after.interval_s


def _outcome(before: History, result: Response | Failure, digest: int | None, version: Version) -> Outcome:
    if before.is_sitemap:
        return "sitemap"
    if isinstance(result, Failure):
        return "failed" if result.requested or result.may_pass else "refused"
    if digest is not None or (result.status == 304 and before.digest is not None):
        return "redirected" if version.redirect else "fetched"
    return "gone" if result.status in GONE_STATUSES and not version.is_page else "failed"


def _validator(response: Response, name: str) -> str | None:
    """A redirect's are not those of the page that may take its place, which a 304 would then hide."""
    value = response.headers.get(name, "")
    usable = has_content(response.status) and 0 < len(value) <= _MAX_VALIDATOR_LENGTH and value.isprintable()
    return value if usable else None
