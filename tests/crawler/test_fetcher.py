"""Every name here resolves to a server that the test started, so even a broken guard would reach nothing else."""

import asyncio
import gzip
import resource
import socket
from itertools import chain, repeat
from pathlib import Path

import pytest
from aiohttp.abc import AbstractResolver

from liverank.crawler.addresses import is_public
from liverank.crawler.fetcher import Failure, Fetcher, Limits, make_room_for_many_hosts
from liverank.web.urls import absolute
from tests.crawler.site import Site, hang_up, html, reply

LIMITS = Limits(seconds=30, body_bytes=1000)


class ToLoopback(AbstractResolver):
    def __init__(self, *ports):
        self._ports = ports

    async def resolve(self, host, port=0, family=socket.AF_INET):
        common = {"hostname": host, "host": "127.0.0.1", "family": 2, "proto": 0, "flags": 0}
        return [common | {"port": port} for port in self._ports]

    async def close(self):
        pass


def fetch(site, *requests, limits=LIMITS, also=()):
    async def run():
        async with Fetcher("test", ToLoopback(site.port, *also)) as fetcher:
            return [await fetcher.get(url, {}, limits, trusted) for url, trusted in requests]

    return asyncio.run(run())


@pytest.mark.parametrize("host", ["public-looking.test", "127.0.0.1", "[::ffff:7f00:1]"])
def test_the_guard_goes_by_the_address_and_not_by_the_name(host):
    with Site({"/": html()}) as site:
        (result,) = fetch(site, (f"http://{host}:{site.port}/", False))
    assert result == Failure("its address is not public, and no seed names its host", requested=False)
    assert site.asked == []


@pytest.mark.parametrize("host", ["2130706433", "0x7f.1", "0177.0.0.1", "127.1", "127.0.0.1.", "%31%32%37.0.0.1"])
def test_no_spelling_of_an_address_in_a_link_gets_past_the_guard(host):
    with Site({"/": html()}) as site:
        url = absolute("http://seed.test/", f"//{host}:{site.port}/")
        assert url == site.url()
        (result,) = fetch(site, (url, False))
    assert (result.requested, site.asked) == (False, [])


@pytest.mark.parametrize("public", [False, True])
def test_each_address_of_a_name_is_judged(monkeypatch, public):
    verdicts = chain([False], repeat(public))
    monkeypatch.setattr("liverank.crawler.addresses.is_public", lambda _: next(verdicts))
    with Site({"/": html()}) as first, Site({"/": html()}) as second:
        (result,) = fetch(first, ("http://mixed.test/", False), also=[second.port])
    assert (first.paths(), second.paths()) == ([], ["/"] * public)
    assert result.status == 200 if public else not result.requested


def test_no_proxy_is_used_since_the_guard_would_see_only_its_address(monkeypatch):
    with Site() as proxy, Site({"/": html()}, name="seed.test") as site:
        monkeypatch.setenv("http_proxy", proxy.origin)
        monkeypatch.setenv("no_proxy", "")
        fetch(site, (site.url(), True))
    assert (proxy.paths(), site.paths()) == ([], ["/"])


def test_a_seed_s_open_connection_is_not_lent_out():
    with Site({"/": html()}, name="seed.test") as site:
        allowed, refused = fetch(site, (site.url(), True), (site.url(), False))
    assert (allowed.status, refused.requested, len(site.asked)) == (200, False, 1)


def test_which_addresses_are_public():
    """Only judges them: nothing is contacted."""
    private = """0.0.0.0 10.1.2.3 100.64.0.1 127.9.9.9 169.254.7.7 172.16.0.1 192.168.0.1 224.0.0.1 255.255.255.255
        :: ::1 ::ffff:10.0.0.1 ::10.0.0.1 fe80::1 fec0::1 fd00::1 ff02::1 64:ff9b::a00:1 2002:7f00:1:: 2001::1"""
    assert [address for address in private.split() if is_public(address)] == []
    assert all(map(is_public, ["11.0.0.1", "172.32.0.1", "2a00::1", "64:ff9b::b00:1"]))


def test_a_url_is_sent_as_it_is_and_without_cookies():
    path = "/c%23/50%25/%7e/i.php?/t/7&a=%2F+b"
    with Site({path: html(headers={"Set-Cookie": "a=b"})}, name="seed.test") as site:
        fetch(site, (site.url(path), True), (site.url(path), True))
    assert site.paths() == [path, path]
    assert site.asked[1].headers["Cookie"] is None


def test_a_dropped_connection_is_not_asked_again_out_of_pace():
    with Site({"/": html(), "/drops": hang_up}) as site:
        _, dropped = fetch(site, (site.url(), True), (site.url("/drops"), True))
    assert dropped.may_pass
    assert site.paths() == ["/", "/drops"]


def test_the_size_limit_counts_decompressed_bytes():
    pages = {
        f"/{size}": reply(gzip.compress(b"a" * size), headers={"Content-Encoding": "gzip"}) for size in (1000, 1001)
    }
    with Site(pages) as site:
        fits, too_long = fetch(site, (site.url("/1000"), True), (site.url("/1001"), True))
        (cut,) = fetch(site, (site.url("/1001"), True), limits=LIMITS._replace(cuts=True))
    assert fits.body == cut.body == b"a" * 1000
    assert too_long == Failure("the body is longer than 1,000 bytes")


def test_a_gzip_stream_that_stops_early_is_a_failure_though_http_shows_nothing_amiss():
    cut = reply(gzip.compress(b'<a href="/a">' * 20)[:-12], headers={"Content-Encoding": "gzip"})
    with Site({"/": cut}) as site:
        assert fetch(site, (site.url(), True)) == [Failure("the compressed body is cut short", may_pass=True)]


def test_a_redirect_counts_whatever_its_body_and_however_its_location_is_encoded():
    many = {f"X-{number}": "a" for number in range(200)}
    with Site({"/": reply("not gzip", 301, {"Location": "/é", "Content-Encoding": "gzip", **many})}) as site:
        (moved,) = fetch(site, (site.url(), True))
    assert (moved.status, moved.headers["Location"]) == (301, "/é")


@pytest.mark.parametrize("host", [".", "a..test", "x" * 70 + ".test", "a_b!{}.test", "xn--caf-dma.test"])
def test_odd_host_names_raise_nothing(host):
    with Site() as site:
        (result,) = fetch(site, (f"http://{host}:{site.port}/", False))
    assert isinstance(result, Failure)


def test_the_connections_of_many_hosts_do_not_use_up_the_open_files(monkeypatch):
    monkeypatch.setenv("UV_THREADPOOL_SIZE", "4")
    before = resource.getrlimit(resource.RLIMIT_NOFILE)
    few = len(list(Path("/dev/fd").iterdir())) + 20
    with Site({"/": html()}) as site:
        resource.setrlimit(resource.RLIMIT_NOFILE, (few, before[1]))
        try:
            make_room_for_many_hosts()
            results = fetch(site, *((f"http://host{number}.test/", True) for number in range(few)))
        finally:
            resource.setrlimit(resource.RLIMIT_NOFILE, before)
    assert [result for result in results if isinstance(result, Failure)] == []
