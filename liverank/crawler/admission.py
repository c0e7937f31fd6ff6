"""Brings the URLs that pages lead to into the frontier."""

from collections.abc import Iterable
from itertools import compress

from liverank.crawler.frontier import Frontier, Quota
from liverank.crawler.plan import Plan
from liverank.crawler.scope import refusal
from liverank.crawler.tasks import Offer
from liverank.sketches import BloomFilter

_MOST_REMEMBERED = 20_000_000  # URLs, at about two bytes each


class Admission:
    """A URL that the filter has not seen skips the lookup in the table. One that it has seen is looked up, and is
    admitted all the same if it is not there. So the filter decides how much work a URL takes, never its fate.
    """

    def __init__(self, frontier: Frontier, plan: Plan) -> None:
        self._frontier, self._plan = frontier, plan
        self.offered = BloomFilter(error_rate=0.01)

    async def offer(self, offers: Iterable[Offer]) -> None:
        wanted = [(offer, policy) for offer in _merged(offers) if (policy := self._plan.policy(offer.url))]
        urls = [offer.url for offer, _ in wanted]
        known = await self._frontier.depths(compress(urls, ~self.offered.add(urls)))
        await self._frontier.offer(
            (offer, Quota(policy.max_pages, policy.max_hosts))
            for offer, policy in wanted
            if self._is_news(offer, known.get(offer.url))
        )
        if len(self.offered) > _MOST_REMEMBERED:
            self.offered.layers.clear()

    def _is_news(self, offer: Offer, known_depth: int | None) -> bool:
        if known_depth is None:
            return not refusal(self._plan, offer.url, offer.depth, offer.history.redirects if offer.history else 0)
        return offer.credit > 0 or offer.depth < known_depth


def _merged(offers: Iterable[Offer]) -> Iterable[Offer]:
    merged: dict[str, Offer] = {}
    for offer in offers:
        if first := merged.get(offer.url):
            depth, wait_s = min(first.depth, offer.depth), max(first.wait_s, offer.wait_s)
            offer = Offer(offer.url, depth, first.credit + offer.credit, first.history, wait_s)
        merged[offer.url] = offer
    return merged.values()
