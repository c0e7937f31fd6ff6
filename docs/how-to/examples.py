"""Writes the invented files that the how-tos use into the working folder: all_inlinks.csv and crawl.warc.gz."""

import csv
from collections.abc import Iterator
from io import BytesIO
from pathlib import Path

from warcio import StatusAndHeaders, WARCWriter

SHOP = "https://shop.example"
TEAS = ["/tea/assam", "/tea/sencha", "/tea/oolong"]
CONTENT = {
    "/": ["/tea/", "/guide", "/sale"],
    "/tea/": TEAS,
    "/guide": ["/tea/sencha", "/tea/oolong"],
    "/tea/assam": ["/guide"],
    "/tea/sencha": ["/guide", "/tea/oolong"],
    "/tea/oolong": ["/guide"],
    "/privacy": [],
}


def export_rows() -> Iterator[tuple[str, str, str, int, str]]:
    """A shop with a menu, a footer, a logo on every page, and one redirect."""
    for page, targets in CONTENT.items():
        yield "Image", page, "/logo.png", 200, "Header"
        yield from (("Hyperlink", page, target, 200, "Navigation") for target in ("/", "/tea/"))
        yield from (("Hyperlink", page, target, 301 if target == "/sale" else 200, "Content") for target in targets)
        yield "Hyperlink", page, "/privacy", 200, "Footer"
    yield "HTTP Redirect", "/sale", "/tea/sencha", 200, ""


def crawled_pages() -> dict[str, list[str]]:
    """Four sites that cite one another, and a farm of 50 subdomains that only it links to."""
    farm = [f"https://s{number}.farm.example/" for number in range(50)]
    return {
        "https://www.news.example/": ["https://www.news.example/story", "https://wiki.example/"],
        "https://www.news.example/story": ["https://wiki.example/tea", "https://shop.example/"],
        "https://blog.news.example/": ["https://www.news.example/", "https://wiki.example/tea"],
        "https://wiki.example/": ["https://wiki.example/tea"],
        "https://wiki.example/tea": ["https://www.news.example/story", "https://museum.example/"],
        "https://shop.example/": ["https://wiki.example/tea"],
        **{page: ["https://www.farm.example/"] for page in farm},
        "https://www.farm.example/": farm,
    }


with Path("all_inlinks.csv").open("w", encoding="utf-8-sig", newline="") as file:
    table = csv.writer(file, quoting=csv.QUOTE_ALL)
    table.writerow(["Type", "Source", "Destination", "Anchor", "Status Code", "Follow", "Link Position"])
    for kind, source, target, status, position in export_rows():
        table.writerow([kind, SHOP + source, SHOP + target, "", status, "true", position])

with Path("crawl.warc.gz").open("wb") as archive:
    writer, headers = WARCWriter(archive), StatusAndHeaders("200 OK", [("Content-Type", "text/html")], "HTTP/1.1")
    for url, links in crawled_pages().items():
        body = BytesIO("".join(f'<a href="{link}">link</a>' for link in links).encode())
        writer.write_record(writer.create_warc_record(url, "response", body, http_headers=headers))
