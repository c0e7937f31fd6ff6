"""The stage between fetching and storing: all the work on a body, which goes no further."""

import logging
from typing import NamedTuple

from multidict import CIMultiDict
from warcio.statusandheaders import StatusAndHeadersParser
from xxhash import xxh3_64_intdigest

from liverank.crawler.fetcher import Failure, Response
from liverank.crawler.policy import Policy
from liverank.crawler.sitemaps import Sitemap, read_sitemap
from liverank.crawler.tasks import Task
from liverank.crawler.timed_extraction import TimedExtraction
from liverank.crawler.warc import response_record
from liverank.web.versions import Version, has_content, version_of

log = logging.getLogger(__name__)

_BYTES_PER_LINK = 200
_extract = TimedExtraction()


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


def parse(fetched: Fetched) -> Parsed:
    """A page that trips a parser fails alone. Otherwise it would come back to end one worker after another."""
    try:
        return _parse(fetched)
    except TimeoutError as error:
        return Parsed(fetched.task, fetched.policy, Failure(str(error)))
    except Exception as error:
        log.exception("%s could not be parsed", fetched.task.url)
        return Parsed(fetched.task, fetched.policy, Failure(f"it could not be parsed: {type(error).__name__}"))


def _parse(fetched: Fetched) -> Parsed:
    task, policy, response, is_seed = fetched
    if isinstance(response, Failure):
        return Parsed(task, policy, response)
    url, status, body = task.url, response.status, response.body
    headers = response.headers
    if not all(value.isascii() for _, value in response.raw_headers):
        decode = StatusAndHeadersParser.decode_header  # as the archive's reader will
        headers = CIMultiDict((decode(name), decode(value)) for name, value in response.raw_headers)
    page = _extract(url, headers, body) if has_content(status) else None
    shown = version_of(url, status, headers, page)
    digest = xxh3_64_intdigest(shown.redirect.encode() if shown.redirect else body) if shown else None
    parsed = Parsed(task, policy, response._replace(body=b""), digest=digest)
    if task.history.is_sitemap:
        moved = shown and shown.redirect
        return parsed._replace(
            sitemap=Sitemap([], [moved]) if moved else read_sitemap(url, body, policy.max_bytes) if page else None
        )
    if page:
        listed = read_sitemap(url, body, policy.max_bytes) if is_seed and not page.is_html else None
        parsed = parsed._replace(title=page.title, noindex=page.noindex, sitemap=listed)
    return parsed._replace(shown=shown, record=response_record(url, response))
