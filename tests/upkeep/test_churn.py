"""One graph under churn, with two stream workers: what it sheds, its audit, and a trim that overtakes a worker."""

import signal
import sys

import httpx
import pytest
from prometheus_client.parser import text_string_to_metric_families

from liverank_cli.stack.ports import free_port
from tests.support.cluster import Cluster, eventually
from tests.support.reference import assert_ranks, distance
from tests.upkeep.churn import Churn, TopicSizes, growing, redis_sizes

PAGES = 300
WAITING_FOR_A_WORKER = {"Redis names", "Redis memory", "topic exchange"}  # which looks round only every few seconds


@pytest.fixture(scope="module")
def cluster(servers, tmp_path_factory):
    folder = tmp_path_factory.mktemp("logs")
    with Cluster(servers, folder, "--partitions", 2) as cluster:
        cluster.order, cluster.churn = folder / "corruption", Churn(PAGES)
        cluster.monitors = [str(free_port()), str(free_port())]
        corrupting = {"program": [sys.executable, "-m", "tests.upkeep.corrupting"]}
        environment = {"CORRUPTION": str(cluster.order), "LIVERANK_MONITOR_PORT": cluster.monitors[0]}
        cluster.watched = cluster.start("stream", "worker", environment=environment, **corrupting)
        other = cluster.start("stream", "worker", environment={"LIVERANK_MONITOR_PORT": cluster.monitors[1]})
        cluster.await_workers([cluster.watched, other])
        yield cluster


def reloads(cluster, reason=None):
    """Of both workers, since either may be the first to see that the ranks are wrong."""
    texts = [httpx.get(f"http://127.0.0.1:{port}/metrics", timeout=60).text for port in cluster.monitors]
    samples = [sample for text in texts for family in text_string_to_metric_families(text) for sample in family.samples]
    counts = [sample for sample in samples if sample.name == "liverank_shard_reloads_total"]
    return sum(count.value for count in counts if reason in (None, count.labels["reason"]))


def watched_share(cluster):
    workers = cluster.status()["workers"]
    return next((each["partitions"] for each in workers if each["name"].endswith(f"-{cluster.watched.pid}")), [])


def assert_live_ranks(cluster):
    expected = cluster.churn.ranks()
    eventually(lambda: (live := cluster.export(layer="live"))[1] <= 1e-3 and distance(live[0], expected) <= 1e-3)
    assert_ranks(*cluster.export(layer="live"), expected, 1e-3)


def test_without_the_batch_layer_slots_are_shed_and_the_log_stays(cluster):
    cluster.post(cluster.churn.events(4000))
    eventually(lambda: reloads(cluster, "garbage"))
    assert_live_ranks(cluster)
    assert "run `liverank batch run` first" in cluster.run("trim", check=False).stderr


def test_nothing_but_the_log_grows_and_a_healthy_shard_passes_its_audit(cluster):
    cluster.start_workers(batch=1)
    cluster.run("keep", "--history", 2)
    topics, samples, churn = TopicSizes(cluster), [], cluster.churn
    for _ in range(9):
        cluster.post(churn.events(PAGES))
        cluster.run_batch()
        samples.append((churn.removed, redis_sizes(cluster) | topics.read()))
    assert growing(samples[3:]).keys() <= WAITING_FOR_A_WORKER  # the first three drop what the test before has left
    assert samples[-1][1]["topic log"] > samples[0][1]["topic log"]
    eventually(lambda: cluster.post(churn.events(5)) or redis_sizes(cluster)["Redis names"] < 5 * PAGES, pause=1)
    assert_live_ranks(cluster)
    assert PAGES / 2 < len(cluster.get("/v1/trending", by="links", limit=1000)["items"]) <= 1000
    assert reloads(cluster, "audit") == 0


@pytest.mark.parametrize("way", ["rank", "link", "inflow"])
def test_a_corrupted_shard_is_loaded_again(cluster, way):
    audits, expected = reloads(cluster, "audit"), cluster.churn.ranks()

    def is_caught():
        """Shedding dead pages may mend the fault by the way, and then it is made again."""
        before = reloads(cluster)
        cluster.order.with_suffix(".new").write_text(way)
        cluster.order.with_suffix(".new").rename(cluster.order)
        eventually(lambda: not cluster.order.exists())
        eventually(lambda: reloads(cluster) > before or distance(cluster.export(layer="live")[0], expected) > 1e-3)
        cluster.run_batch()
        eventually(lambda: reloads(cluster) > before)
        return reloads(cluster, "audit") > audits

    eventually(is_caught)
    assert_live_ranks(cluster)


def test_a_trim_overtakes_a_frozen_worker_and_a_new_one_starts_behind_it(cluster, tmp_path):
    (file := tmp_path / "links.csv").write_text("source,target\n" + "".join(f"a{n},b{n}\n" for n in range(50)))
    share = watched_share(cluster)
    cluster.watched.send_signal(signal.SIGSTOP)
    try:
        cluster.run("ingest", file)
        cluster.run_batch()
        assert "0 newer ones stay" in cluster.run("trim").stdout
    finally:
        cluster.watched.send_signal(signal.SIGCONT)
    assert TopicSizes(cluster).read()["topic log"] == 0
    expected = cluster.export(layer="batch")[0]
    eventually(lambda: distance(cluster.export(layer="live")[0], expected) <= 1e-3)
    eventually(lambda: reloads(cluster, "trim") or watched_share(cluster) not in (share, []))

    cluster.empty_redis()
    cluster.watched.terminate()
    assert cluster.watched.wait(60) == 0
    cluster.post([{"type": "page", "page": "last"}])
    cluster.settle()
    assert cluster.export(layer="live")[0].keys() == {*expected, "last"}


def test_the_soak_tells_growth_from_a_swing():
    swinging = [(1000 * n, {"topic bases": 10**6 * (1 + n % 2), "topic log": 10**6 * n}) for n in range(9)]
    assert growing(swinging) == {}
    leaking = [(10**5 * n, {"stream memory": 3 * 10**8 + 250 * 10**5 * n, "Redis names": 10**5 * n}) for n in range(9)]
    assert growing(leaking).keys() == {"Redis names", "stream memory"}
