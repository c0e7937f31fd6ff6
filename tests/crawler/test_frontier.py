"""The frontier and the storing stage on a real Redis. Nothing is fetched: the tests play the sites."""

import asyncio
import random
from contextlib import asynccontextmanager
from itertools import count, groupby
from types import SimpleNamespace
from uuid import uuid4

import msgspec
import pytest
from multidict import CIMultiDict

from liverank.crawler import announcer as announcer_module
from liverank.crawler import frontier as frontier_module
from liverank.crawler.admission import Admission
from liverank.crawler.archive import Archive
from liverank.crawler.channel import Channel
from liverank.crawler.checking import check_request
from liverank.crawler.fetcher import Response
from liverank.crawler.frontier import Finished, Frontier
from liverank.crawler.keys import SHARDS, CrawlKeys
from liverank.crawler.ledger import Ledger
from liverank.crawler.marks import Marks
from liverank.crawler.parsing import Fetched, parse
from liverank.crawler.plan import Plan, Start
from liverank.crawler.priorities import Promoter
from liverank.crawler.requester import Equipment
from liverank.crawler.sites import Sites
from liverank.crawler.storing import Outlets, Storing
from liverank.crawler.tasks import History, Lease, Offer, Task
from liverank.crawler.turn import Turn
from liverank.event_rows import EventRows
from liverank.events import parse_event
from liverank.graph.admission import Admission as RowAdmission
from liverank.graph.changes import REPLACE
from liverank.names import page_id
from liverank.settings import Service
from liverank.view.store import Store
from liverank.web.domains import host_and_port
from liverank.web.profiles import alias_of, is_declared, page_links, raw_links, resolve_alias
from liverank.web.versions import Version, updated
from serving.crawl.census import read_crawl

EVERY_SHARD = list(range(SHARDS))


@asynccontextmanager
async def open_web(servers, **settings):
    plan = Plan()
    plan.add(0, Start(check_request({"seeds": ["http://a.test/"], "scope": "web", **settings})))
    async with Store(Service(servers.kafka, servers.redis, f"test-{uuid4().hex[:8]}")) as store:
        frontier = Frontier(store, CrawlKeys(store.graph, 0))
        yield frontier, plan, Admission(frontier, plan)
        await store.redis.delete(store.graph, *await store.redis.keys(f"liverank:{store.graph}:*"))


async def lease(frontier, hosts=10):
    answers = await frontier.lease([("", shard) for shard in EVERY_SHARD], hosts)
    return [task for _, batches in answers for tasks in batches for task in tasks]


async def drain(frontier):
    """The URLs, in the order in which they are handed out."""
    urls = []
    while tasks := await lease(frontier, hosts=1):
        urls += [task.url for task in tasks]
        await frontier.finish([Finished(task, History("fetched"), 1, 3600) for task in tasks])
        for held in {task.lease for task in tasks}:
            await frontier.release(held, 0, 1, "", [])
    return urls


def test_the_best_page_comes_first_whatever_its_host_and_live_ranks_count(servers):
    async def run():
        async with open_web(servers) as (frontier, _, admission):
            credits = {"http://a.test/1": 1, "http://www.a.test/2": 2, "http://a.test/3": 3, "http://a.test/4": 0}
            await admission.offer(Offer(url, 1, credit) for url, credit in credits.items())
            await admission.offer([Offer("http://a.test/1", 1, 1.5)])
            rounds = count()

            async def ranks(urls):
                return [9 if url.endswith("4") else 0 for url in urls]

            def one_round():
                if next(rounds):
                    raise asyncio.CancelledError
                return EVERY_SHARD

            await asyncio.wait([asyncio.create_task(Promoter(frontier, ranks).run(one_round))])
            return await drain(frontier)

    assert [url[-1] for url in asyncio.run(run())] == ["4", "3", "1", "2"]


def test_a_false_positive_drops_no_page(servers):
    async def run():
        async with open_web(servers) as (frontier, _, admission):
            admission.offered.add(["http://a.test/new"])
            await admission.offer([Offer("http://a.test/new", 1, 0)])
            return await drain(frontier)

    assert asyncio.run(run()) == ["http://a.test/new"]


def test_a_farm_of_subdomains_and_a_calendar_meet_their_domain_s_quota(servers):
    async def run():
        async with open_web(servers, max_pages=6, max_hosts=3) as (frontier, plan, admission):
            for form in ("http://{}.farm.co.uk/", "http://calendar.co.uk/{}", "http://{}.test/"):
                await admission.offer(Offer(form.format(f"n{number}"), 1, 0) for number in range(10))
            return await drain(frontier), await read_crawl(frontier.store, plan)

    urls, crawl = asyncio.run(run())
    assert [sum(word in url for url in urls) for word in ("farm", "calendar", ".test")] == [3, 6, 10]
    assert (crawl.full_domains, crawl.fetched, crawl.new) == (["calendar.co.uk", "farm.co.uk"], 19, 0)


def test_a_held_host_goes_to_nobody_else_and_a_lost_lease_counts_for_nothing(servers, monkeypatch):
    async def run():
        async with open_web(servers) as (frontier, plan, admission):
            await admission.offer([Offer("http://a.test/best", 1, 5), Offer("http://a.test/next", 1, 0)])
            (first,) = await lease(frontier)
            assert await lease(frontier) == []
            with monkeypatch.context() as patch:
                patch.setattr(frontier_module, "TERM_MS", 1)
                await frontier.renew([first.lease])
            while not (again := await lease(frontier)):
                await asyncio.sleep(0.05)
            assert [(task.url, task.priority) for task in again] == [(first.url, first.priority)]
            await frontier.renew([first.lease])
            await frontier.finish([Finished(first, History("fetched"), 1, 3600)])
            await frontier.release(first.lease, 0, 1, "", [])
            assert (first.lease.good_until, await lease(frontier)) == (0, [])
            return await read_crawl(frontier.store, plan)

    crawl = asyncio.run(run())
    assert (crawl.new, crawl.fetched, crawl.leased, crawl.waiting) == (2, 0, 1, 1)


def test_a_large_offer_does_not_have_to_meet_one_deadline(servers, monkeypatch):
    urls, sizes = [f"http://a.test/{number:01000}" for number in range(5000)], []

    async def run():
        async with open_web(servers) as (frontier, plan, admission):
            call = frontier.store.redis.call
            monkeypatch.setattr(frontier.store.redis, "call", lambda words: sizes.append(len(words)) or call(words))
            await admission.offer(Offer(url, 1, 0) for url in urls)
            return max(sizes), (await read_crawl(frontier.store, plan)).waiting

    assert asyncio.run(run()) == (1, len(urls))


def storing_for(frontier, plan, folder, send=lambda _: asyncio.sleep(0)):
    async def no_ranks(pages):
        return [0] * len(pages)

    journal = SimpleNamespace(note=lambda *_: asyncio.sleep(0))
    return Storing(frontier, plan, Outlets(journal, Archive(str(folder), ""), send, no_ranks, 0.85))


async def visit(frontier, plan, storing, pages):
    """One turn at each host that may be asked, and the storing of it. `pages` has the bodies, which never change."""

    async def get(url, conditions, *_, **__):
        body = pages.get(url.partition("#")[0])
        status = 404 if body is None else 304 if conditions else 200
        return Response(status, "", CIMultiDict(ETag="same"), (), (body or "").encode(), 0)

    fetched, slots = Channel(100, 2**20, Fetched.size), asyncio.Semaphore()
    equipment = Equipment(plan, frontier, storing.admission, SimpleNamespace(get=get), Sites(), slots, fetched.put)
    for _, tasks in groupby(await lease(frontier), lambda task: task.lease):
        tasks = list(tasks)
        await Turn(equipment, tasks[0].lease, "", plan.policy(tasks[0].url)).run(tasks)
    await storing.store(parse(await fetched.take()))
    while await storing.work_off_marks(EVERY_SHARD):
        pass


def test_the_sitemap_of_a_host_that_was_linked_to_is_as_deep_as_the_link(servers, tmp_path):
    pages = {"http://b.test/robots.txt": "Sitemap: http://b.test/map", "http://b.test/map": "http://b.test/listed"}

    async def run():
        async with open_web(servers, delay=0) as (frontier, plan, admission):
            await admission.offer([Offer("http://b.test/", 3, 0)])
            for _ in range(2):
                await visit(frontier, plan, storing_for(frontier, plan, tmp_path), pages)
            return await frontier.depths(["http://b.test/listed"])

    assert asyncio.run(run()) == {"http://b.test/listed": 4}


def test_a_page_that_comes_nearer_while_it_is_due_passes_that_on(servers, tmp_path):
    async def run():
        async with open_web(servers, delay=0, max_depth=2) as (frontier, plan, admission):
            storing, pages = storing_for(frontier, plan, tmp_path), {"http://b.test/": '<a href="/beyond">'}
            for depth in (2, 1):
                await frontier.hasten(["http://b.test/"])
                await admission.offer([Offer("http://b.test/", depth, 0)])
                await visit(frontier, plan, storing, pages)
            return await frontier.depths(["http://b.test/beyond"])

    assert asyncio.run(run()) == {"http://b.test/beyond": 2}


def test_a_page_whose_links_redis_has_lost_is_read_again_though_it_has_not_changed(servers, tmp_path):
    """One server of a cluster can lose the links while another keeps the validators."""
    url = "http://b.test/"

    async def run():
        async with open_web(servers, delay=0, max_depth=1) as (frontier, plan, admission):
            storing, pages = storing_for(frontier, plan, tmp_path), {url: '<a href="/kept">'}
            await admission.offer([Offer(url, 1, 0)])
            await visit(frontier, plan, storing, pages)
            await frontier.store.delete_matching(frontier.keys.links + "*")
            for _ in range(2):
                await frontier.hasten([url])
                await visit(frontier, plan, storing, pages)
            return await Ledger(frontier).versions([url])

    assert [link.target for version in asyncio.run(run()).values() for link in version.links] == [url + "kept"]


def test_a_mark_that_is_made_again_outlives_all_who_read_the_first(servers):
    """During a rebalance two workers can work off one shard's marks."""

    async def run():
        async with open_web(servers) as (frontier, _, _):
            marks = Marks(frontier, "resend")
            await marks.add(["http://a.test/"])
            ((shard, read),) = (await marks.some(EVERY_SHARD)).items()
            await marks.clear(shard, read)
            await marks.add(["http://a.test/"])
            await marks.clear(shard, read)
            return list((await marks.some(EVERY_SHARD)).get(shard, ()))

    assert asyncio.run(run()) == ["http://a.test/"]


def test_a_host_that_changes_its_region_leaves_the_old_one(servers):
    """Its rest is over while its lease is still on the books, as when more run out than one step takes back."""

    async def run():
        async with open_web(servers) as (frontier, _, admission):
            await admission.offer([Offer("http://a.test/best", 1, 5)])
            (task,) = await lease(frontier)
            await frontier.store.redis.zrem(frontier.keys.shards[task.lease.shard] + "resting", "a.test")
            await admission.offer([Offer("http://a.test/next", 1, 0)])
            await frontier.release(task.lease, 3600, 1, "north", [])
            return await lease(frontier)

    assert asyncio.run(run()) == []


async def store_answers(storing, plan, answers):
    """`answers` has, for each URL, its HTML or the URL that it redirects to."""
    batch = []
    for url, answer in answers.items():
        status = 301 if answer.startswith("http") else 200
        headers = CIMultiDict({"Content-Type": "text/html", "Location": answer})
        response = Response(status, f"HTTP/1.1 {status} X", headers, (), answer.encode(), 0)
        batch.append(Fetched(Task(url, 1, History(), Lease(0, "", "", 0, 1)), plan.policy(url), response))
    await storing.store(parse(batch))


def test_the_overflow_of_an_event_that_was_overtaken_leaves_no_links(servers, tmp_path, monkeypatch):
    monkeypatch.setattr(announcer_module, "MAX_RECORD_BYTES", 200)
    url, rows = "http://a.test/", EventRows()

    async def send(events):
        rows.add([parse_event(text) for _, text in events], 0, 0)

    async def run():
        async with open_web(servers) as (frontier, plan, _):
            quick = storing_for(frontier, plan, tmp_path, send)

            async def send_late(events):
                await asyncio.sleep(0.002)  # times are in milliseconds
                await store_answers(quick, plan, {url: '<a href="/new">'})
                await send(events)

            old = "".join(f'<a href="/old-{number}">' for number in range(20))
            await store_answers(storing_for(frontier, plan, tmp_path, send_late), plan, {url: old})
            while await quick.work_off_marks(EVERY_SHARD):
                pass

    asyncio.run(run())
    changes, targets = RowAdmission().current(rows.batch().changes, 0), set()
    for action, target in zip(changes.action, changes.target.tolist(), strict=True):
        targets = set() if action == REPLACE else targets | {target}
    assert targets == {page_id(url + "new")}


@pytest.mark.parametrize("answer", ["http://a.test/", '<link rel="canonical" href="/"><a href="?to">'])
def test_a_growing_family_of_aliases_is_not_read_again_for_each_batch(servers, tmp_path, monkeypatch, answer):
    monkeypatch.setattr(announcer_module, "_LARGE", 10)
    monkeypatch.setattr(announcer_module, "time", clock := SimpleNamespace(now=0, monotonic=lambda: clock.now))
    home, sent = "http://a.test/", []

    async def send(events):
        sent.extend(msgspec.json.decode(text)["links"] for page, text in events if page == home)
        clock.now += 1

    async def run():
        async with open_web(servers) as (frontier, plan, _):
            storing = storing_for(frontier, plan, tmp_path, send)
            await store_answers(storing, plan, {home: "<p>"})
            for batch in range(10):
                await store_answers(storing, plan, {f"{home}{batch}/{number}": answer for number in range(10)})
                await storing.work_off_marks(EVERY_SHARD)
            clock.now = 1000
            await storing.work_off_marks(EVERY_SHARD)
            assert not await Marks(frontier, "resend").some(EVERY_SHARD)

    asyncio.run(run())
    assert len(sent[-1]) == (0 if answer == home else 100)
    assert len(sent) <= (1 if answer == home else 5)


def random_response(chance, urls):
    kind, headers = chance.choice(["page", "page", "canonical", "redirect", "redirect", 404, 404, 500]), CIMultiDict()
    body = "".join(f'<a href="{url}">' for url in chance.sample(urls, 3))
    headers["Content-Type"] = "text/html"
    if kind == "canonical":
        body = f'<link rel="canonical" href="{chance.choice(urls)}">{body}'
    headers["Location"] = chance.choice(urls)
    status = {"page": 200, "canonical": 200, "redirect": 301}.get(kind, kind)
    return Response(status, f"HTTP/1.1 {status} X", headers, (), body.encode(), 0)


def recomputed(profile, versions):
    crawled = set(map(host_and_port, versions)).__contains__

    def resolve(url):
        return resolve_alias(url, lambda each: alias_of(profile, each, versions.get(each, Version()), crawled))

    graph = {}
    for page in {resolve(url) for url, version in versions.items() if is_declared(profile, version)}:
        raw = [link for url in versions if resolve(url) == page for link in raw_links(profile, versions[url])]
        graph[page] = {link.target for link in page_links(profile, page, raw, resolve, crawled)}
    return graph


@pytest.mark.parametrize(("seed", "profile"), [(0, "site"), (1, "site"), (16, "site"), (19, "web"), (4, "raw")])
def test_the_events_sent_add_up_to_the_graph_that_is_recomputed_from_all_responses(servers, tmp_path, seed, profile):
    chance, sent, versions = random.Random(seed), {}, {}
    urls = [f"http://{host}.test/{number}" for host in ("a", "www.a", "b") for number in range(4)]

    async def send(events):
        for event in (msgspec.json.decode(text) for _, text in events):
            sent.pop(event["page"], None)
            sent.update({event["page"]: set(event["links"])} if event["type"] == "page" else {})

    async def run():
        async with open_web(servers, profile=profile) as (frontier, plan, _):
            storing = storing_for(frontier, plan, tmp_path, send)
            for _ in range(30):
                batch = []
                for url in chance.sample(urls, chance.randint(1, 3)):
                    response, task = random_response(chance, urls), Task(url, 1, History(), Lease(0, "", "", 0, 1))
                    batch += parse([Fetched(task, plan.policy(url), response)])
                    versions[url] = updated(versions.get(url, Version()), response.status, batch[-1].shown)
                await storing.store(batch)
                if chance.random() < 0.6:
                    while await storing.work_off_marks(EVERY_SHARD):
                        pass
                    assert sent == recomputed(profile, versions)

    asyncio.run(run())
