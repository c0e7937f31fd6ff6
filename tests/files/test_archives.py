import gzip
import json
import random

import pytest

from liverank.errors import InputError
from liverank.files.captures import Capture
from liverank.files.crawl import Crawl
from liverank.files.inputs import Inputs, Options
from liverank.graph.changes import LINK, LISTED, REPLACE
from liverank.graph.model import Model
from liverank.limits import MAX_LINKS_PER_EVENT
from liverank.offline import rank_batches
from liverank.web.extraction import RawLink
from liverank.web.versions import Version
from tests.files.archives import SITE, canonical, page, record, redirect, response


def graph_of(inputs):
    """Each declared or linking page with its targets. `!` marks nofollow."""
    graph = {}
    for changes, ids, names in inputs.links():
        name = {id: text.decode().removeprefix(SITE) for id, text in zip(ids, names, strict=True)}
        for action, source, target, weight, _ in zip(*changes, strict=True):
            if action == REPLACE:
                graph[name[source]] = set()
            elif action in (LISTED, LINK):
                graph.setdefault(name[source], set()).add("!" * int(weight < 0) + name[target])
    return graph


@pytest.fixture
def graph(write):
    return lambda *records, profile=None: graph_of(Inputs([write(b"".join(records))], Options(profile=profile)))


CRAWL = [
    page("/", "/old", "/", "/dup", "http://far.test/", "/away", "/missing"),
    redirect("/old", "/older"),
    redirect("/older", "/new/"),
    page("/new/", "k", "/old", head='<a href="/" rel="nofollow">.</a>'),
    page("/dup", "/only-here", head=canonical("/new/")),
    redirect("/away", "http://far.test/x"),
    response("/missing", b'<a href="/">', 404),
    response("/logo", headers="Content-Type: image/png\r\n"),
]
NEW = {"/new/k", "!/", "/only-here"}


def test_profiles(graph):
    assert graph(*CRAWL) == {"/": {"/new/", "/missing"}, "/new/": NEW}
    far = {"http://far.test/", "http://far.test/x"}
    assert graph(*CRAWL, profile="web") == {"/": {"/new/", "/missing", *far}, "/new/": NEW}
    assert graph(*CRAWL, profile="raw") == {
        "/": {"/old", "/", "/dup", "http://far.test/", "/away", "/missing"},
        "/old": {"/older"},
        "/older": {"/new/"},
        "/new/": {"/new/k", "/old", "!/"},
        "/dup": {"/only-here"},
        "/away": {"http://far.test/x"},
    }


def test_a_folder_is_one_crawl_whatever_the_order_of_its_files(graph, tmp_path):
    folder = tmp_path / "crawl"
    (folder / "worker").mkdir(parents=True)
    for number, content in enumerate(random.Random(1).sample(CRAWL, len(CRAWL))):
        (folder / "worker" / f"{number}.warc.gz").write_bytes(gzip.compress(content))
    (folder / "notes.txt").write_text("not an archive")
    assert graph_of(Inputs([folder], Options())) == graph(*CRAWL)


def test_a_folder_without_archives_is_refused(tmp_path):
    with pytest.raises(InputError, match="a folder with no"):
        Inputs([tmp_path], Options())


def test_loops_of_aliases(graph):
    slash = [page("/", "/a/"), redirect("/a", "/a/"), page("/a/", "/b", head=canonical("/a"))]
    assert graph(*slash) == {"/": {"/a"}, "/a": {"/b"}}
    assert graph(page("/", "/y"), redirect("/x", "/y"), redirect("/y", "/x")) == {"/": {"/x"}}


def test_a_page_keeps_more_links_from_its_aliases_than_one_event_may_list():
    crawl, home, half = Crawl("site"), SITE + "/", MAX_LINKS_PER_EVENT // 2 + 1
    for url in (home, home + "copy"):
        links = [RawLink(f"{url}{number}") for number in range(half)]
        crawl.add(Capture(url, 1, 200, Version(True, links, canonical=home)))
    assert [len(event.links) for event in crawl.events() if event.page == home] == [2 * half]


def test_a_canonical_on_another_site_folds_nothing(graph):
    home, other = page("/", "/a", head=canonical("http://far.test/")), page("http://far.test/")
    assert graph(home, other) == {"/": {"/a"}, "http://far.test/": set()}
    www = page("http://www.s.test/", "/b", head=canonical(SITE + "/"))
    assert graph(page("/", "/a"), www) == {"/": {"/a", "http://www.s.test/b"}}


@pytest.mark.parametrize(
    ("later", "expected"),
    [
        ([page("/", "/b", day=3)], {"/": {"/b"}}),
        ([page("/", "/b", day=1)], {"/": {"/a"}}),
        ([response("/", kind="revisit", day=3)], {"/": {"/a"}}),
        ([response("/", status=503, day=3)], {"/": {"/a"}}),
        ([page("/", day=3, more="WARC-Truncated: disconnect\r\n")], {"/": {"/a"}}),
        ([response("/", status=404, day=3)] * 2, {"/": {"/a"}}),
        ([response("/", status=404, day=3), response("/", status=410, day=4)], {}),
        ([response("/", status=status, day=day) for day, status in enumerate((404, 304, 404), 3)], {"/": {"/a"}}),
    ],
)
def test_a_page_fetched_several_times(graph, later, expected):
    first = page("/", "/a", day=2)
    assert graph(first, *later) == graph(*later[::-1], first) == expected


def test_chunked_gzipped_body_and_wgets_brackets(graph):
    packed = gzip.compress(b'<a href="/a">')
    body = b"".join(b"%x\r\n%s\r\n" % (len(part), part) for part in (packed[:15], packed[15:], b""))
    headers = "Content-Type: text/html\r\nTransfer-Encoding: chunked\r\nContent-Encoding: gzip\r\n"
    assert graph(response(f"<{SITE}/>", body, headers=headers)) == {"/": {"/a"}}


def test_wat(graph):
    def summary(path, status, headers, html=None):
        head = {"WARC-Type": "response", "WARC-Target-URI": SITE + path, "WARC-Date": "2023-05-01T00:00:00Z"}
        answer = {"Response-Message": {"Status": status}, "Headers": headers, "HTML-Metadata": html}
        envelope = {"WARC-Header-Metadata": head, "Payload-Metadata": {"HTTP-Response-Metadata": answer}}
        return record("metadata", SITE + path, json.dumps({"Envelope": envelope}).encode(), 9, "application/json")

    links = [
        {"path": "A@/href", "url": "p?a=1&amp;b=2"},
        {"path": "A@/href", "url": "/old", "rel": "nofollow"},
        {"path": "IMG@/src", "url": "/i.png"},
    ]
    home = summary("/", "200", {"Content-Type": "text/html"}, {"Head": {"Base": "/f/"}, "Links": links})
    assert graph(home, summary("/old", "301", {"location": ["/new"]})) == {"/": {"/f/p?a=1&b=2", "!/new"}}
    assert graph(page("/", "/newer"), home) == {"/": {"/newer"}}  # a summary is as old as its fetch


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_file_cut_anywhere_keeps_its_whole_records_and_never_half_a_page(write, pack):
    first, second = pack(page("/", "/a")), pack(page("/a", "/b", "/c"))
    for size in range(len("WARC/1.0"), len(second) - 12):
        inputs = Inputs([write(first + second[:size])], Options())
        assert graph_of(inputs) == {"/": {"/a"}}, size
        assert "cut off" in inputs.accounts[0], size


def test_damage_in_the_middle_is_refused(graph):
    with pytest.raises(InputError, match="input: record 1 does not end where its Content-Length says"):
        graph(page("/"), b"junk\r\n" * 9, page("/a"))


@pytest.mark.parametrize(
    "rewrite",
    [
        lambda content: content.replace(b"\r\n", b"\n"),
        lambda content: content.replace(b"\r\n", b"\r"),
        lambda content: content.replace(b"\n", b"\r\n"),
        lambda content: content.replace(b"\r\n", b"\n").replace(b"\n", b"\r\n"),
        lambda content: content.decode().encode("utf-16"),
    ],
)
@pytest.mark.parametrize("count", [1, 3])
def test_an_archive_that_was_saved_as_text_is_refused(graph, capfd, rewrite, count):
    headers = "Content-Type: text/html\r\n" + "Vary: a\r\n" * 5
    with pytest.raises(InputError, match="as text rewrites its line ends"):
        graph(rewrite(response("/", b'<a href="/a">\n' * 9, headers=headers) * count))
    assert capfd.readouterr().err == ""


def test_a_revisit_of_the_same_body_has_its_own_status_and_url(graph):
    def same_as(path):
        profile = "WARC-Profile: http://netpreserve.org/warc/1.1/revisit/identical-payload-digest\r\n"
        return {
            "kind": "revisit",
            "more": f"{profile}WARC-Refers-To-Target-URI: {SITE}{path}\r\nWARC-Truncated: length\r\n",
        }

    home = [page("/", "/old", "/new", "/twin"), response("/twin", **same_as("/new")), page("/new", "/")]
    expected = {"/": {"/new", "/twin"}, "/new": {"/"}, "/twin": {"/"}}
    assert graph(*home, redirect("/old", "/new", **same_as("/moved"))) == expected
    gone = [response("/", status=404, day=day, **same_as("/missing")) for day in (2, 3)]
    assert graph(page("/", "/a"), *gone) == {}


def test_other_ways_to_store_a_page(graph):
    link, gzipped = b'<a href="/a">', "Content-Type: text/html\r\nContent-Encoding: gzip\r\n"
    hinted = b"HTTP/1.1 103 Early Hints\r\nLink: </s.css>\r\n\r\nHTTP/1.1 200 OK\r\n\r\n" + link
    for stored in (
        record("resource", SITE + "/", link, content_type="text/html"),
        record("response", SITE + "/", hinted),
        response("/", link, headers=gzipped),
        response("/", gzip.compress(link)[:-8], headers=gzipped, more="WARC-Truncated: length\r\n"),
    ):
        assert graph(stored) == {"/": {"/a"}}
    assert graph(page("/", "/b"), response("/", gzip.compress(link)[:-12], headers=gzipped, day=2)) == {"/": {"/b"}}


def test_a_seed_that_was_folded_away_is_refused(write):
    with pytest.raises(InputError, match="/old' is not a page"):
        rank_batches(Inputs([write(b"".join(CRAWL))], Options()).links(), Model(seeds={SITE + "/old": 1.0}))


def test_a_profile_on_an_edge_list_keeps_what_it_keeps_of_a_crawl(graph):
    links = {"/": ["/", "/a", "/a#x", "http://far.test/", "http://b.test/q"], "http://b.test/": [SITE + "/a"]}
    full = lambda name: SITE + name if name.startswith("/") else name  # noqa: E731
    rows = "".join(f"{full(source)}\t{full(target)}\n" for source, targets in links.items() for target in targets)
    for profile in ("raw", "site", "web"):
        crawled = graph(*(page(source, *targets) for source, targets in links.items()), profile=profile)
        assert graph(rows.encode(), profile=profile) == crawled


def test_a_profile_gives_repeats_their_highest_weight(write):
    inputs = Inputs([write("source,target,weight\na,b,3\na,b,2\nc,c,1\n")], Options(profile="site"))
    (batch,) = inputs.links()
    assert (batch.changes.weight.tolist(), sorted(batch.names)) == ([3], [b"a", b"b"])
    assert inputs.accounts[-1] == "profile site: 1 link kept; skipped 1 self-link, 1 repeat"


@pytest.mark.parametrize("name", ["example.warc", "example.warc.gz", "example-wget-bad-target-uri.warc.gz"])
def test_real_archives(public_data, name):
    inputs = Inputs([public_data / "formats/warc" / name], Options(profile="web"))
    assert graph_of(inputs) == {"http://example.com/": {"http://www.iana.org/domains/example"}}
