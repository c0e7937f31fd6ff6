import gzip

import pytest

from liverank.crawler.sitemaps import MAX_SITEMAP_URLS, read_sitemap

A, B = "http://site.test/a?x=1&y=2", "http://site.test/b"
URLSET = b"""<?xml version="1.0"?><s:urlset xmlns:s="wrong" xmlns:image="i">
<s:url><s:loc> http://site.test/a?x=1&amp;y=2 </s:loc><image:image><image:loc>/i.png</image:loc></image:image></s:url>
<s:url><s:loc><![CDATA[http://site.test/b]]></s:loc></s:url><s:url><s:loc/></s:url></s:urlset>"""


def read(body, max_bytes=10**7):
    return read_sitemap("http://site.test/sitemap.xml.gz", body, max_bytes)


@pytest.mark.parametrize(
    ("body", "pages", "sitemaps"),
    [
        (URLSET, [A, B], []),
        (gzip.compress(b"\n" + URLSET), [A, B], []),
        (URLSET[: URLSET.index(b"CDATA")], [A], []),
        (f"\ufeff{A}\r\nnot a URL\n{B}".encode(), [A, B], []),
        (b"<sitemapindex><sitemap><loc>/b</loc></sitemap></sitemapindex>", [], [B]),
        (b'<feed><link href="/a"/><entry><link href="/b"/><link rel="edit" href="/e"/></entry></feed>', [B], []),
        (b"<rss><channel><link>/a</link><item><link>/b</link></item></channel></rss>", [B], []),
        (b'<!DOCTYPE u [<!ENTITY e "/b">]><urlset><url><loc>&e;</loc></url></urlset>', [], []),
        (b'<?xml version="1.0" encoding="nonsense"?><urlset/>', [], []),
        (b"\x1f\x8b not gzip", [], []),
    ],
)
def test_forms(body, pages, sitemaps):
    assert read(body) == (pages, sitemaps)


def test_limits():
    body = gzip.compress(f"{B}\n".encode() * (MAX_SITEMAP_URLS + 1))
    assert len(read(body).pages) == MAX_SITEMAP_URLS
    assert len(read(body, max_bytes=3 * (len(B) + 1)).pages) == 3


def test_real_sitemaps(public_data):
    found = {file.name: read(file.read_bytes()) for file in (public_data / "formats" / "sitemaps").iterdir()}
    assert [name for name, sitemap in found.items() if not sitemap.pages] == ["sitemap_index.xml"]
    assert "http://www.example.com/sitemap.xml" in found["sitemap_index.xml"].sitemaps
    assert found["image_sitemap.xml"].pages[:2] == [
        "http://example.com/sample.html",
        "http://example.com/sample_2.html",
    ]
