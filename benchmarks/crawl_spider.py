"""The Scrapy side of `benchmarks.crawl`: follows links, stores nothing, and prints its pages and seconds as JSON."""

import json
import sys
import time
from urllib.parse import urlsplit

from scrapy import Spider
from scrapy.crawler import CrawlerProcess
from scrapy.http import HtmlResponse
from scrapy.linkextractors import LinkExtractor

SEED = sys.argv[1]
LINKS = LinkExtractor(allow_domains=[urlsplit(SEED).netloc])
times = {}


class Follower(Spider):
    name, start_urls = "follower", (SEED,)

    def parse(self, response):
        if isinstance(response, HtmlResponse):
            times.setdefault(response.url.partition("#")[0], time.perf_counter())
            yield from response.follow_all(LINKS.extract_links(response))


settings = {
    "LOG_LEVEL": "ERROR",
    "DOWNLOAD_DELAY": 0,
    "CONCURRENT_REQUESTS_PER_DOMAIN": 16,
    "COOKIES_ENABLED": False,
    "TELNETCONSOLE_ENABLED": False,
}
process = CrawlerProcess(settings)
process.crawl(Follower)
process.start()
print(json.dumps({"pages": list(times), "seconds": max(times.values()) - min(times.values())}))
