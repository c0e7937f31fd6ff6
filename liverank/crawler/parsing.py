"""The stage between fetching and storing: all the work on a body, which goes no further."""

import logging
from collections.abc import Sequence
from typing import NamedTuple

from xxhash import xxh3_64_intdigest

from liverank.crawler.fetcher import Failure, Response
from liverank.crawler.policy import Policy
from liverank.crawler.sitemaps import Sitemap, read_sitemap
from liverank.crawler.tasks import Task
from liverank.crawler.warc import response_record
from liverank.web.bounded_extraction import extract_bounded
from liverank.web.extraction import Extracted
from liverank.web.versions import Version, has_content, version_of

log = logging.getLogger(__name__)

_BYTES_PER_LINK = 200


class Fetched(NamedTuple):
    task: Task
    policy: Policy
    result: Response | Failure
    is_seed: bool = False

    def size(self) -> int:
        return len(self.result.body) if isinstance(self.result, Response) else 0


class Parsed(NamedTuple):
    task: Task
    policy: Policy
    result: Response | Failure  # without its body
    shown: Version | None = None
    digest: int | None = None  # of the content, if it showed any
    title: str = ""
    noindex: bool = False
    sitemap: Sitemap | None = None
    record: bytes = b""  # for the archive

    def size(self) -> int:
        links = len(self.shown.links if self.shown else ()) + sum(map(len, self.sitemap or ()))
        return len(self.record) + links * _BYTES_PER_LINK


def parse(batch: Sequence[Fetched]) -> list[Parsed]:
    documents = {
        place: (task.url, result.headers, result.body)
        for place, (task, _, result, _) in enumerate(batch)
        if isinstance(result, Response) and has_content(result.status)
    }
    pages = dict(zip(documents, extract_bounded(list(documents.values())), strict=True))
    return [_parse_or_fail(fetched, pages.get(place)) for place, fetched in enumerate(batch)]


def _parse_or_fail(fetched: Fetched, page: Extracted | None) -> Parsed:
    """A page that trips a parser fails alone. Otherwise it would come back to end one worker after another."""
    try:
        return _parse(fetched, page)
    except Exception as error:
        log.exception("%s could not be parsed", fetched.task.url)
        return Parsed(fetched.task, fetched.policy, Failure(f"it could not be parsed: {type(error).__name__}"))


def _parse(fetched: Fetched, page: Extracted | None) -> Parsed:
    task, policy, response, is_seed = fetched
    if isinstance(response, Failure):
        return Parsed(task, policy, response)
    url, status, body = task.url, response.status, response.body
    if page is None and has_content(status):
        return Parsed(task, policy, Failure("it could not be parsed within the limits on time and memory"))
    shown = version_of(url, status, response.headers, page)
    digest = xxh3_64_intdigest(shown.redirect.encode() if shown.redirect else body) if shown else None
    parsed = Parsed(task, policy, response._replace(body=b""), digest=digest)
    if task.history.is_sitemap:
        moved = shown and shown.redirect
        return parsed._replace(
            sitemap=Sitemap([], [moved]) if moved else read_sitemap(url, body, policy.max_bytes) if page else None
        )
    if page:
        may_be_sitemap = (is_seed or task.history.redirects) and not page.is_html  # a seed may have moved
        listed = read_sitemap(url, body, policy.max_bytes) if may_be_sitemap else None
        parsed = parsed._replace(title=page.title, noindex=page.noindex, sitemap=listed)
    return parsed._replace(shown=shown, record=response_record(url, response))
