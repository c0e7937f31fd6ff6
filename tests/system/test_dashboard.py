"""The dashboard in Chromium. One graph grows from test to test: no workers, then the speed layer, then both layers."""

import re
import shlex
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from urllib.parse import urlencode, urlsplit

import pytest
from playwright.sync_api import Error, expect

from liverank_cli.stack.ports import free_port, is_listening
from tests.support.cluster import Cluster, eventually, frozen
from tests.support.reference import link
from tests.system.browser import chromium, watched_tab
from tests.system.relay import relay

HOME, OWLS, BLOG = "https://birds.test/", "https://birds.test/owls", "https://blog.test/"
MARKUP, SCRIPT, TURNED = '<img src=x onerror="alert(1)">', "javascript:alert(1)", "photo\u202egnp.exe"
ODD_NAMES = [MARKUP, SCRIPT, "data:text/html,x", "//other.test/", "a&host=b#c %zz+", "`x`", TURNED, "w" * 3000]
QUERY = "<script>alert(1)</script>"
RANK_OF_B = re.compile(r"^0\.6[45]\d$")  # 0.649 with one link from a, give or take the live bound
TOKEN, READ_TOKEN = "writer-5f1c", "reader-9b7e"


@pytest.fixture(scope="module")
def cluster(servers, tmp_path_factory):
    with Cluster(servers, tmp_path_factory.mktemp("logs"), "--partitions", 1) as cluster:
        yield cluster


@pytest.fixture(scope="module")
def streaming(cluster):
    cluster.start_workers(stream=1)
    return cluster


@pytest.fixture(scope="module")
def filled(streaming):
    """Two generations, between which OWLS gains."""
    worker = streaming.start("batch", "worker")
    visits = [{"type": "visit", "page": OWLS, "visitor": who, "segment": MARKUP} for who in "abcab"]
    searches = [{"type": "search", "query": query, "visitor": who} for query in (QUERY, "owls") for who in "abc"]
    links = [link(HOME, OWLS), link(BLOG, HOME), *(link(name, HOME) for name in ODD_NAMES)]
    with ThreadPoolExecutor() as thread:  # Playwright has this one's event loop
        thread.submit(streaming.produce, [b"not an event"]).result()
    streaming.post([*links, *visits, *searches])
    streaming.run_batch()
    with frozen([worker.pid]):  # or a run might start by itself, and leave nothing to move in the one asked for
        streaming.post([link(BLOG, OWLS, weight=9)])
        assert streaming.http.post("/v1/batch/runs").status_code == 202
    eventually(lambda: streaming.get("/v1/why", page=OWLS)["in_count"] == 2)
    return streaming


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def visit(browser, cluster):
    with ExitStack() as tabs:

        def visit(port=cluster.port, options=None, **route):
            tab = tabs.enter_context(watched_tab(browser, port, **(options or {})))
            tab.goto(f"/#{urlencode(route)}")
            return tab

        yield visit


@pytest.fixture
def nowhere():
    """An address of this test's own, at which nothing answers."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{held.getsockname()[1]}"


def second_api(cluster, *flags, **environment):
    port = free_port()
    process = cluster.start("serve", "--port", port, *flags, environment=environment)
    eventually(lambda: process.poll() is not None or is_listening(port))
    return process, port


def tile(tab, label):
    return tab.locator(".tiles > div", has=tab.get_by_text(label, exact=True)).locator(".big")


def shown(name):
    return name.replace("\u202e", r"\u202e")


def test_an_empty_graph_says_how_to_add_data_and_comes_alive(visit, cluster, request):
    tab = visit()
    expect(tab.locator("#welcome")).to_contain_text(f"liverank ingest links.csv --graph {cluster.graph}")
    expect(tab.locator("#notices strong")).to_have_text([re.compile("speed layer"), re.compile("batch layer")])
    _, url, _, header, _, body = shlex.split(tab.locator("pre", has_text="curl").inner_text().replace("\\\n", ""))
    request.getfixturevalue("streaming")
    expect(tile(tab, "Pages")).to_have_text("0")
    expect(tab.locator("#welcome")).to_be_visible()
    assert cluster.http.post(url, content=body, headers=dict([header.split(": ")])).status_code == 202
    expect(tab.locator("#top-pages a")).to_have_text(["b", "a"])
    expect(tab.locator("#top-pages .figure")).to_have_text([RANK_OF_B, re.compile(r"^0\.3[45]\d$")])
    expect(tab.locator("#welcome")).to_be_hidden()


def test_a_layer_that_is_turned_off_is_no_trouble_and_hides_none(visit, new_cluster, tmp_path, monkeypatch):
    monkeypatch.setenv("LIVERANK_LAYER_OFF", "stream")
    cluster, off = new_cluster("--partitions", 1), "The speed layer is turned off."
    (tmp_path / "links.csv").write_text("source,target\na,b\n")
    cluster.run("ingest", tmp_path / "links.csv")
    tab = visit(cluster.port)
    notices = tab.locator("#notices strong")
    expect(notices).to_have_text(["Ranks cannot be read.", off, "The batch layer is not running."])
    expect(tab.locator("#state")).to_have_text("Degraded")
    expect(tab.locator("#welcome")).to_be_hidden()
    cluster.start("batch", "worker")
    expect(notices).to_have_text([off])
    expect(tab.locator("#state")).to_have_text("Batch only")
    expect(tab.locator("#pipeline")).to_contain_text("Speed layerTurned off")


def test_without_the_batch_layer_a_page_is_found_by_name_and_has_its_rank(visit, streaming):
    streaming.post([link("a", "b")])
    tab = visit(search="b")
    expect(tab.locator("#notices strong")).to_have_text(["The batch layer is not running."])
    expect(tab.locator("#state")).to_have_text("Degraded")
    tab.locator("#matches a").click()
    expect(tile(tab, "Rank")).to_have_text(RANK_OF_B)
    expect(tab.locator("#links-in")).to_contain_text("liverank batch run")


def test_the_overview_shows_what_the_api_says(visit, filled, nowhere):
    tab = visit()
    expect(tab.locator("#state")).to_have_text("Live")
    expect(tile(tab, "Pages")).to_have_text(str(filled.status()["pages"]))
    expect(tile(tab, "Dead letters")).to_have_text("1")
    expect(tab.locator("#top-sites a")).to_have_text(["birds.test", "blog.test"])
    expect(tab.locator("#trending-pages li")).to_have_text(["birds.test/owls5"])
    expect(tab.locator("#visitors .big")).to_have_text("3 ± 1")
    expect(tab.locator("#movers li").first).to_contain_text("birds.test/owls+0.0")
    stated = tab.locator("#top-sites .note").inner_text().split()[-1]
    assert 1 <= float(stated) / filled.get("/v1/top", level="host")["error_bound"] <= 1.1
    assert filled.http.post("/v1/crawl", json={"seeds": [f"http://{nowhere}/"]}).status_code == 202
    expect(tab.locator("#notices strong")).to_have_text(["The crawl has no worker."])
    expect(tab.locator("#crawl")).to_contain_text("Running")
    assert filled.http.patch("/v1/crawl", json={"state": "stopped"}).status_code == 200


def test_a_page_shows_its_links_history_and_visitors(visit, filled):
    tab, why = visit(page=OWLS), filled.get("/v1/why", page=OWLS)
    expect(tab.locator("#links-in .name")).to_have_text(["birds.test/", "blog.test/", "The surfer's restarts"])
    carried = [*(each["carries"] for each in why["in_links"]), why["from_restarts"]]
    assert list(map(float, tab.locator("#links-in .figure").all_inner_texts())) == pytest.approx(carried, rel=0.005)
    expect(tab.locator("#links-in path")).to_have_count(3)
    ranked = [past for past in filled.get("/v1/history", page=OWLS)["history"] if past["rank"]]
    expect(tab.locator("#history .dot")).to_have_count(len(ranked))
    expect(tile(tab, "Position")).to_have_text("1")
    expect(tab.locator("#visitors li")).to_have_text([f"{MARKUP}3 ± 1"])
    expect(tab.get_by_role("link", name="Open on birds.test")).to_have_attribute("href", OWLS)


def test_names_and_queries_stay_text_even_on_a_phone(visit, filled):
    tab = visit(options={"viewport": {"width": 340, "height": 700}, "color_scheme": "dark"}, top=25)

    def assert_is_inert():
        assert tab.locator("main :is(img, script, a:not([href^='#']))").count() == 0
        assert tab.evaluate("document.documentElement.scrollWidth <= innerWidth")

    expect(tab.locator("#trending-searches").get_by_text(QUERY)).to_be_visible()
    addresses = {
        name: tab.locator("#top-pages").get_by_role("link", name=shown(name), exact=True).get_attribute("href")
        for name in ODD_NAMES
    }
    assert_is_inert()
    for name, address in addresses.items():
        tab.goto(f"/{address}")
        expect(tab.locator("h1")).to_have_text(shown(name))
        expect(tab.locator("#links-out a")).to_have_text(["birds.test/"])
        assert_is_inert()
    tab.goto(f"/#{urlencode({'page': MARKUP + '`rm`'})}")
    expect(tab.locator("#standing")).to_have_text(f"The graph has no page '{MARKUP}`rm`'.")
    tab.get_by_role("combobox", name="Find a page").fill("<")
    expect(tab.get_by_role("listbox").get_by_role("option")).to_have_text([MARKUP, QUERY])


def test_the_policy_would_stop_markup_and_the_watch_would_see_it(visit):
    tab = visit()
    with pytest.raises(Error, match="TrustedHTML"):
        tab.evaluate("document.body.innerHTML = '<b>'")
    tab.evaluate("document.body.setAttribute('style', 'color: red')")
    eventually(lambda: tab.title() and {"require-trusted-types-for", "style-src-attr"} <= set(tab.faults))
    tab.close()
    tab.faults.clear()


def test_the_keyboard_finds_a_page_and_the_back_button_returns(visit, filled):
    tab = visit(window="7d")
    box, options = tab.get_by_role("combobox", name="Find a page"), tab.get_by_role("listbox").get_by_role("option")
    tab.keyboard.press("/")
    tab.keyboard.insert_text("owl")
    expect(options).to_have_text(["birds.test/owls", "owls"])
    tab.keyboard.press("Escape")
    expect(box).to_have_attribute("aria-expanded", "false")
    tab.keyboard.press("ArrowDown")
    expect(box).to_have_attribute("aria-expanded", "true")
    for key, chosen in (("ArrowUp", options.last), ("ArrowUp", options.first)):
        tab.keyboard.press(key)
        expect(chosen).to_have_attribute("aria-selected", "true")
        expect(box).to_have_attribute("aria-activedescendant", chosen.get_attribute("id"))
    tab.keyboard.press("Enter")
    expect(tab.get_by_role("heading", name="/owls")).to_be_focused()
    assert urlsplit(tab.url).fragment == urlencode({"page": OWLS, "window": "7d"})
    tab.go_back()
    expect(tab.get_by_label("Period of trending pages")).to_have_value("7d")


def test_the_token_is_asked_for_and_stays_out_of_addresses(visit, filled):
    api, port = second_api(filled, "--token", TOKEN, "--read-token", READ_TOKEN)
    tab, asked = visit(port, page=OWLS), []
    tab.on("request", lambda request: asked.append(request.url))
    field = tab.get_by_label("Token")
    for token, outcome in (("wrong", "That token is wrong."), (READ_TOKEN, "The surfer's restarts")):
        expect(field).to_be_focused()
        field.fill(token)
        field.press("Enter")
        expect(tab.locator("main")).to_contain_text(outcome)
    tab.goto("/")  # loads it anew; a 403 for any panel would be a fault
    for panel in ("top-pages", "top-sites", "trending-pages", "trending-searches", "movers", "visitors"):
        expect(tab.locator(f"#{panel} .note")).to_be_visible()
    assert not [url for url in (*asked, tab.url) if READ_TOKEN in url]
    tab.get_by_role("button", name="Sign out").click()
    expect(field).to_be_visible()
    assert tab.evaluate("sessionStorage.length + localStorage.length") == 0
    filled.kill(api)


def test_it_names_what_is_down_and_keeps_what_it_has(visit, filled, nowhere):
    redis = urlsplit(filled.redis_url)
    with relay(redis.hostname, redis.port) as way:
        relayed = filled.redis_url.replace(f"{redis.hostname}:{redis.port}", f"127.0.0.1:{way.port}")
        api, port = second_api(filled, LIVERANK_KAFKA=nowhere, LIVERANK_REDIS=relayed)
        tab = visit(port)
        notices, best = tab.locator("#notices strong"), tab.locator("#top-pages a").first
        expect(notices).to_have_text(["Kafka is unavailable."])
        expect(best).to_have_text("birds.test/owls")
        way.is_cut = True
        expect(notices).to_have_text(["Kafka is unavailable.", "Redis is unavailable."])
        expect(tab.locator("#top-pages .trouble")).to_contain_text("Not updated since")
        expect(best).to_have_text("birds.test/owls")
        way.is_cut = False
        expect(tab.locator("#top-pages .trouble")).to_be_empty()
        filled.kill(api)
        expect(tab.locator("#state")).to_have_text("Offline")
        expect(best).to_have_text("birds.test/owls")


def test_a_hidden_tab_asks_nothing_and_a_moving_row_keeps_the_focus(visit, filled):
    tab = visit()
    tab.clock.install()
    tab.reload()
    home = tab.locator("#top-pages").get_by_role("link", name=HOME, exact=True)
    home.focus()
    # Headless Chromium has no way to hide a tab.
    tab.evaluate("""() => {
        const ask = fetch;
        Object.assign(window, { asked: 0, fetch: (...request) => (asked++, ask(...request)) });
        Object.defineProperty(document, "hidden", { value: true, configurable: true });
    }""")
    filled.post([link(OWLS, HOME)])
    tab.clock.fast_forward(10_000)
    assert tab.evaluate("asked") == 0
    tab.evaluate("() => { delete document.hidden; document.dispatchEvent(new Event('visibilitychange')); }")
    expect(tab.locator("#top-pages a").first).to_have_text("birds.test/")
    expect(home).to_be_focused()
