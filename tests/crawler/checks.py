"""What the crawler's service tests share."""

from tests.support.cluster import eventually, liverank, ranks_in_csv


def start_crawler(cluster, archive, *flags):
    return cluster.start("crawl", "worker", "--archive", archive, *flags)


def order(cluster, *seeds, **settings):
    response = cluster.http.post("/v1/crawl", json={"seeds": seeds, **settings})
    assert response.status_code == 202, response.text


def change(cluster, state):
    response = cluster.http.patch("/v1/crawl", json={"state": state})
    assert response.status_code == 200, response.text


def caught_up(cluster):
    return eventually(lambda: (crawl := cluster.get("/v1/crawl"))["caught_up"] and crawl)


def page(cluster, url):
    """None if the frontier does not have it."""
    response = cluster.http.get("/v1/page", params={"url": url})
    assert response.status_code in (200, 404), response.text
    return response.json() if response.status_code == 200 else None


def ranks_equal_to_the_archives(cluster, archive, *flags):
    cluster.settle()
    served, bound = cluster.export()
    offline = ranks_in_csv(liverank("rank", archive, "--out", "-", *flags).stdout)
    assert served.keys() == offline.keys(), served.keys() ^ offline.keys()
    assert sum(abs(served[name] - offline[name]) for name in served) <= bound + 1e-6
    return served
