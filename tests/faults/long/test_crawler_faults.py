import signal

import pytest

from tests.crawler.checks import caught_up, order, start_crawler
from tests.crawler.site import Site, html, in_turn
from tests.support.cluster import eventually

DELAY_S = 0.2


@pytest.mark.timeout(600)
@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGSTOP], ids=["killed", "frozen"])
def test_no_url_is_lost_and_the_pace_holds_when_a_worker_fails_during_a_request(new_cluster, tmp_path, number):
    cluster, paths, struck = new_cluster("--partitions", 2), [f"/{n:02}" for n in range(60)], []
    workers = {name: start_crawler(cluster, tmp_path, "--contact", name) for name in ("first", "second")}
    cluster.start_workers(stream=1)

    def strike(request):
        struck.append(workers[request.headers["User-Agent"].rpartition("+")[2].rstrip(")")])
        struck[0].send_signal(number)
        html("/only-from-here")(request)

    with Site({"/": html(*paths)}, lambda path: html("/") if path[1:].isdigit() or "only" in path else None) as site:
        site.pages[victim := paths[-3]] = in_turn(strike, html("/only-from-here"))
        order(cluster, site.url(), delay=DELAY_S, sitemaps=False)
        eventually(lambda: struck)
        asked = len(site.asked)
        eventually(lambda: len(site.asked) > asked + 3)  # the other worker has taken the host over
        struck[0].send_signal(signal.SIGCONT)  # with URLs of its lost lease still in hand
        crawl = caught_up(cluster)
    assert len(site.requests(victim)) == 2
    assert site.shortest_gap() >= DELAY_S
    assert (crawl["fetched"], crawl["new"], crawl["failed"]) == (len(paths) + 2, 0, 0)
    cluster.settle()
    assert cluster.export()[0].keys() == {site.url(path) for path in ("/", "/only-from-here", *paths)}
