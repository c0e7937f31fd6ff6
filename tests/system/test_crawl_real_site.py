"""PostgreSQL's manual, crawled from nginx."""

import json

from tests.crawler.checks import page, ranks_equal_to_the_archives, start_crawler
from tests.crawler.nginx import POSTGRES_DOCS, nginx


def test_every_page_is_found_and_the_served_ranks_are_those_of_the_archive(new_cluster, tmp_path):
    cluster = new_cluster()
    cluster.start_workers(stream=1)
    start_crawler(cluster, tmp_path)
    with nginx(POSTGRES_DOCS) as origin:
        done = cluster.run("crawl", f"{origin}/index.html", "--delay", 0, "--wait", "--json")
    assert json.loads(done.stdout)["ranks"][0]["page"] == f"{origin}/index.html"
    assert page(cluster, f"{origin}/sql-select.html")["title"] == "SELECT"
    ranks = ranks_equal_to_the_archives(cluster, tmp_path)
    assert ranks.keys() == {f"{origin}/{file.name}" for file in POSTGRES_DOCS.glob("*.html")}
