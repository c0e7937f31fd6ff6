"""Whole crawls of sites on loopback. They share one graph, one archive and one worker, and each ends with a stop."""

import gzip
import io
import json
from itertools import count
from pathlib import Path
from threading import Event

import pytest
from warcio.archiveiterator import ArchiveIterator

from tests.crawler import site as answers
from tests.crawler.checks import caught_up, change, order, page, ranks_equal_to_the_archives, start_crawler
from tests.crawler.site import Site, html, in_turn, redirect, reply, text, then_hang_up
from tests.support.cluster import Cluster, eventually


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    return tmp_path_factory.mktemp("archive")


@pytest.fixture(scope="module")
def service(servers, tmp_path_factory, archive):
    with Cluster(servers, tmp_path_factory.mktemp("logs"), "--partitions", 2) as cluster:
        cluster.await_workers([cluster.start("stream", "worker"), start_crawler(cluster, archive)])
        assert cluster.status()["crawl"] is None
        assert "/v1/page" in cluster.get("/openapi.json")["paths"]
        assert cluster.http.get("/v1/crawl").status_code == 404
        assert cluster.http.patch("/v1/crawl", json={"state": "paused"}).status_code == 400
        yield cluster


@pytest.fixture
def cluster(service):
    yield service
    service.http.patch("/v1/crawl", json={"state": "stopped"})


def in_graph(cluster, site):
    cluster.settle()
    return {name.removeprefix(site.origin) for name in cluster.export()[0] if name.startswith(site.url())}


def test_a_crawl_with_no_options_is_polite_and_ends_with_the_best_pages(cluster):
    with Site() as site, Site({"/": html()}) as other:
        site.pages = {
            "/robots.txt": text(f"User-agent: *\nDisallow: /private\nSitemap: {site.url('/map')}"),
            "/map": text(site.url("/unlinked")),
            "/": html("/private", other.url(), head="<title>Café</title>"),
            "/unlinked": html("/", "/not-followed", headers={"X-Robots-Tag": "noindex, nofollow"}),
        }
        done = cluster.run("crawl", site.url(), "--wait", "--json", "--limit", 100)
    assert sorted(site.paths()) == ["/", "/map", "/robots.txt", "/unlinked"]
    assert other.paths() == []
    assert site.shortest_gap() >= 1
    assert all(asked.headers["User-Agent"].startswith("liverank/") for asked in site.asked)
    assert site.url() in [rank["page"] for rank in json.loads(done.stdout)["ranks"]]
    assert "2 fetched, 0 waiting, 1 refused" in done.stderr
    assert page(cluster, site.url("/private"))["reason"] == "robots.txt forbids it"
    assert page(cluster, site.url("/unlinked"))["noindex"]
    home = page(cluster, site.url("/#top"))
    assert (home["status"], home["title"], home["interval"], home["state"]) == (200, "Café", 86_400, "scheduled")
    assert home["next_fetch"] > home["last_fetch"]
    file, offset, length = home["archive"].values()
    record = next(ArchiveIterator(io.BytesIO(Path(file).read_bytes()[offset : offset + length]), check_digests="raise"))
    assert record.rec_headers["WARC-Target-URI"] == site.url()
    assert "Café" in record.content_stream().read().decode()


def test_a_sitemap_that_leads_to_a_page_hides_nothing(cluster, archive):
    pages = {"/": html("/a"), "/a": html("/en"), "/sitemap.xml": redirect("/en"), "/en": html("/en/b")}
    with Site(pages) as site:
        order(cluster, site.url(), delay=0)
        caught_up(cluster)
    assert in_graph(cluster, site) == {"/", "/a", "/en", "/en/b"}
    assert page(cluster, site.url("/sitemap.xml"))["outcome"] == "sitemap"
    home = page(cluster, site.url("/en#sitemap"))
    assert (home["url"], home["outcome"]) == (site.url("/en"), "fetched")
    assert sorted(site.paths()) == ["/", "/a", "/en", "/en", "/en/b", "/robots.txt", "/sitemap.xml"]
    written = [gzip.decompress(file.read_bytes()) for file in archive.rglob("*.warc.gz")]
    assert written
    assert not any(b"#sitemap" in records for records in written)


def test_a_seed_may_redirect_to_a_sitemap(cluster):
    with Site() as site:
        site.pages = {"/map": redirect("/moved"), "/moved": text(site.url("/a")), "/a": html()}
        order(cluster, site.url("/map"), delay=0)
        caught_up(cluster)
    assert in_graph(cluster, site) == {"/a"}


def test_a_wider_quota_takes_up_what_only_a_sitemap_lists(cluster):
    paths = ["/a", "/b", "/c"]
    with Site(dict.fromkeys(["/", *paths], html())) as site:
        site.pages["/sitemap.xml"] = text("\n".join(map(site.url, paths)))
        order(cluster, site.url(), delay=0, max_pages=3)
        assert caught_up(cluster)["fetched"] == 2
        order(cluster, site.url(), delay=0)
        eventually(lambda: caught_up(cluster)["fetched"] == 4)


def test_a_redirect_is_not_followed_before_its_retry_after(cluster):
    def later(target):
        return reply(status=302, headers={"Location": target, "Retry-After": "0.3"})

    with Site({"/to": html()}, name="localhost") as other, Site() as site:
        site.pages = {"/robots.txt": later("/rules"), "/": later(other.url("/to"))}
        order(cluster, site.url(), other.url(), delay=0, sitemaps=False)
        caught_up(cluster)
    assert site.requests("/rules")[0].time - site.requests("/robots.txt")[0].time >= 0.3
    assert other.requests("/to")[0].time - site.requests("/")[0].time >= 0.3


def test_a_misbehaving_site_breaks_no_limit(cluster, archive):
    def endless(path):
        kind, _, number = path[1:].partition("/")
        following = f"/{kind}/{int(number) + 1}" if number.isdecimal() else None
        return {"calendar": html(following), "hop": redirect(following), "x": html("x/")}.get(kind)

    pages = {
        "/flood": answers.flood,
        "/bomb": reply(gzip.compress(b" " * 20_000_000), headers={"Content-Encoding": "gzip"}),
        "/cut": then_hang_up(reply('<a href="/never">', headers={"Content-Length": 5000})),
        "/not-gzip": reply('<a href="/never">', headers={"Content-Encoding": "gzip"}),
        "/not-http": then_hang_up(lambda request: request.wfile.write(b"\xff\x00 nonsense\r\n\r\n")),
        "/hang-up": answers.hang_up,
        "/nested": reply("<div>" * 190_000),
        "/unclosed": reply("<p>" + "".join(f"<b a={number}>" for number in range(3000)) + "<p>x" * 8000),
    }
    failing = list(pages)
    pages |= {
        "/latin": reply(
            b'<title>caf\xe9</title><a href="/found">', headers={"Content-Type": "text/html; charset=\xe9"}
        ),
        "/large": reply("<p>" * 100_000 + '<a href="/after-large">'),
        "/odd-header": redirect("/caf\xe9"),
        "/loop-a": redirect("/loop-b"),
        "/loop-b": redirect("/loop-a"),
        "/busy": in_turn(reply(status=429, headers={"Retry-After": 1}), html("/found")),
    }
    with Site(pages, endless) as site:
        site.pages["/"] = html(*pages, "/calendar/1", "/hop/0", "/x/", "/" + "long" * 600, "/blocked/a")
        limits = {"max_bytes": 1_000_000, "max_depth": 6, "max_redirects": 3}
        order(cluster, site.url(), delay=0, block=[site.url("/blocked/")], **limits)
        caught_up(cluster)
    paths = set(site.paths())
    assert {path for path in paths if "calendar" in path} == {f"/calendar/{number}" for number in range(1, 7)}
    assert {path for path in paths if "hop" in path} == {f"/hop/{number}" for number in range(4)}
    assert {path for path in paths if "/x/" in path} == {"/x/", "/x/x/", "/x/x/x/"}
    assert {"/found", "/after-large"} <= paths
    assert not [path for path in paths if "never" in path or "long" in path or "blocked" in path]
    assert [page(cluster, site.url(path))["outcome"] for path in failing] == ["failed"] * len(failing)
    assert max(len(site.requests(path)) for path in paths) == 3
    assert len(site.requests("/loop-a")) == len(site.requests("/bomb")) == 1
    assert "longer than 1,000,000" in page(cluster, site.url("/bomb"))["reason"]
    refused, served = site.requests("/busy")
    assert served.time - refused.time >= 1
    ranks_equal_to_the_archives(cluster, archive)


@pytest.mark.parametrize("answer", [answers.stall, answers.drip])
def test_an_answer_that_never_ends_is_given_up(cluster, answer):
    """Nothing else is asked, since on a busy machine any request could miss so short a limit."""
    with Site({"/robots.txt": answer}) as site:
        order(cluster, site.url(), delay=0, fetch_timeout=0.1)
        caught_up(cluster)
    assert "no whole answer came in 0.1 s" in page(cluster, site.url())["reason"]


def test_a_recrawl_follows_changes_and_aliases_and_a_failure_erases_nothing(cluster, archive):
    pages = {
        "/": html("/moves", "/copy", "/breaks", "/goes", "/clock"),
        "/moves": html("/old-link"),
        "/copy": html("/from-copy", head='<link rel="canonical" href="/original">'),
        "/original": html(),
        "/breaks": html("/kept"),
        "/goes": html("/lost"),
        "/moved": html("/"),
    }
    ticks = count()
    with Site(pages, lambda path: html(head=next(ticks)) if path == "/clock" else None) as site:
        order(cluster, site.url(), delay=0, recrawl=2, recrawl_min=1, recrawl_max=3)
        caught_up(cluster)
        assert in_graph(cluster, site) >= {"/moves", "/old-link", "/from-copy", "/original", "/lost"}
        site.pages |= {"/moves": redirect("/moved"), "/breaks": reply(status=500), "/goes": reply(status=410)}
        eventually(lambda: page(cluster, site.url("/goes"))["outcome"] == "gone")
        eventually(lambda: page(cluster, site.url("/breaks"))["outcome"] == "failed")
        eventually(lambda: page(cluster, site.url("/clock"))["interval"] == 1)
        eventually(lambda: (page(cluster, site.url("/moved")) or {}).get("status"))
        change(cluster, "paused")
        eventually(lambda: (crawl := cluster.get("/v1/crawl"))["caught_up"] and not crawl["leased"])
    home = page(cluster, site.url())
    assert (home["status"], home["outcome"], home["interval"]) == (304, "fetched", 3)
    assert in_graph(cluster, site) == {"/", "/moved", "/original", "/from-copy", "/breaks", "/kept", "/goes", "/clock"}
    ranks_equal_to_the_archives(cluster, archive)


def test_the_pace_holds_and_no_url_is_lost_while_workers_come_and_die(cluster, archive):
    """The site is pinned to a region, so that whoever has it is one of the two workers that this test starts."""
    paths = [f"/{number}" for number in range(30)]
    with Site({"/": html(*paths)}, lambda path: html("/") if path in paths else None) as site:
        site.pages["/robots.txt"] = text("User-agent: liverank\nCrawl-delay: 0.15")
        order(cluster, site.url(), delay=0.05, pins={"127.0.0.1": "north"})
        eventually(lambda: cluster.get("/v1/crawl")["waiting"])
        workers = {}

        def die(request):
            cluster.kill(workers.pop(request.headers["User-Agent"].rpartition("+")[2].rstrip(")")))
            answers.hang_up(request)

        victim = paths[0]  # of equals, the least is fetched last
        site.pages[victim] = in_turn(die, html("/"))
        for name in ("first", "second"):
            workers[name] = start_crawler(cluster, archive, "--region", "north", "--contact", name)
        crawl = caught_up(cluster)
        assert "north" in [worker.get("region") for worker in cluster.status()["workers"]]
        (survivor,) = workers.values()
        survivor.terminate()
        assert survivor.wait() == 0
    assert all("+" in asked.headers["User-Agent"] for asked in site.asked)
    assert len({asked.headers["User-Agent"] for asked in site.requests(victim)}) == 2
    assert site.shortest_gap() >= 0.15
    assert (crawl["fetched"], crawl["new"], crawl["failed"]) == (31, 0, 0)
    assert in_graph(cluster, site) == {"/", *paths}


def test_a_crawl_is_widened_paused_resumed_and_stopped(cluster):
    paths = [f"/{number}" for number in range(20)]
    with Site(dict.fromkeys(["/", *paths], html(*paths))) as site:
        order(cluster, site.url(), delay=0, max_pages=5, sitemaps=False)
        crawl = caught_up(cluster)
        assert (crawl["fetched"], crawl["full_domains"]) == (5, ["127.0.0.1"])
        is_paused = Event()
        site.pages = dict.fromkeys(site.pages, lambda request: is_paused.wait(60) and html(*paths)(request))
        order(cluster, site.url("/0"), delay=0.1, sitemaps=False)
        change(cluster, "paused")
        is_paused.set()
        eventually(lambda: not cluster.get("/v1/crawl")["leased"])
        assert cluster.run("crawl", "pause").stdout.startswith("paused: ")
        asked = len(site.asked)
        assert "paused: " in cluster.run("status").stdout
        assert len(site.asked) == asked < len(paths)
        change(cluster, "running")
        assert caught_up(cluster)["fetched"] == 21
        assert len(site.requests("/")) == 1
        assert cluster.run("crawl", "stop").stdout.startswith("stopped: ")
        assert cluster.http.patch("/v1/crawl", json={"state": "running"}).status_code == 400
        assert page(cluster, site.url("/19"))["outcome"] == "fetched"


def test_an_emptied_redis_costs_only_refetching(cluster, archive):
    with Site({"/": html("/orphan"), "/orphan": html("/before")}) as site:
        order(cluster, site.url(), delay=0)
        caught_up(cluster)
        site.pages = {"/": html(), "/orphan": html("/after"), "/sitemap.xml": text(site.url("/new")), "/new": html()}
        cluster.empty_redis()
        assert caught_up(cluster)["fetched"] == 3
    assert in_graph(cluster, site) == {"/", "/orphan", "/after", "/new"}
    ranks_equal_to_the_archives(cluster, archive)


def test_on_the_open_web_no_link_or_redirect_leads_to_a_private_address(cluster):
    with Site({"/": html()}) as private, Site() as site:
        targets = [private.url("/linked"), private.url("/redirected"), f"http://localhost:{private.port}/named"]
        site.pages = {"/": html(targets[0], "/leaves", targets[2]), "/leaves": redirect(targets[1])}
        order(cluster, site.url(), delay=0, scope="web")
        caught_up(cluster)
    assert private.asked == []
    assert all("not public" in page(cluster, url)["reason"] for url in targets)


def test_robots_txt_is_followed_to_another_host_at_that_host_s_pace(cluster):
    rules = text("User-agent: *\nDisallow: /b")
    with Site({"/robots.txt": rules, "/": html("/1", "/2")}, name="localhost") as main, Site() as site:
        site.pages = {"/robots.txt": redirect(main.url("/robots.txt")), "/": html("/a", "/b")}
        order(cluster, main.url(), site.url(), delay=0.2, sitemaps=False)
        caught_up(cluster)
    assert site.paths() == ["/robots.txt", "/", "/a"]
    assert len(main.requests("/robots.txt")) == 2
    assert main.shortest_gap() >= 0.2


def test_nothing_is_fetched_while_robots_txt_cannot_be_read(cluster):
    with Site({"/robots.txt": reply(status=500), "/": html()}) as site:
        done = cluster.run("crawl", site.url(), "--delay", 0, "--wait", check=False)
    assert done.returncode == 1
    assert "robots.txt cannot be read: status 500" in done.stderr
    assert set(site.paths()) == {"/robots.txt"}


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ({"seeds": []}, "seeds"),
        ({"seeds": ["file:///index.html"]}, "not an http or https URL"),
        ({"seeds": ["a"], "dealy": 0}, "dealy"),
        ({"seeds": ["a"], "delay": -1}, "delay"),
    ],
)
def test_bad_settings_are_refused(cluster, body, cause):
    response = cluster.http.post("/v1/crawl", json=body)
    assert response.status_code == 400
    assert cause in response.json()["detail"]


def test_a_form_cannot_start_a_crawl(cluster):
    response = cluster.http.post("/v1/crawl", content='{"seeds": ["x"]}', headers={"content-type": "text/plain"})
    assert response.status_code == 415
