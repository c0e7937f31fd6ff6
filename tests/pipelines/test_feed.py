"""Whatever happens, the compacted topic comes to equal the served graph."""

import json
import random
import signal

from tests.pipelines.topics import create_topic, has_topic, produce, read_topic, with_admin
from tests.support.cluster import eventually
from tests.support.reference import Replay, distance, link, random_events, unlink

PARTITIONS = 3
THRESHOLD = 0.01


class Follower:
    def __init__(self, cluster, partitions=PARTITIONS):
        self.cluster, self.topic, self.partitions = cluster, f"liverank.{cluster.graph}.ranks", partitions

    def start_feed(self):
        process = self.cluster.start("feed", "--feed-interval", 0.1)
        eventually(lambda: has_topic(self.cluster.kafka, self.topic))
        return process

    def records(self):
        return read_topic(self.cluster.kafka, self.topic, self.partitions)

    def agrees(self):
        """Divided by the total in the last record of any partition, every value is the served rank."""
        records, (served, _) = self.records(), self.cluster.export()
        newest = {record.key.decode(): record.value for record in records}
        if {page for page, value in newest.items() if value} != served.keys():
            return False
        self.values = {page: json.loads(newest[page])["value"] for page in served}
        ratios = [self.values[page] / rank for page, rank in served.items()]
        lasts = {record.partition: record.value for record in records}
        totals = [json.loads(value)["total"] if value else 0 for value in lasts.values()]
        return max(ratios + totals) * (1 - THRESHOLD) <= min(ratios + totals) * (1 + THRESHOLD)

    def assert_converges(self, replay):
        eventually(self.agrees, pause=0.2)
        total = sum(self.values.values())
        assert distance({page: value / total for page, value in self.values.items()}, replay.ranks()) < 2 * THRESHOLD


def test_the_feed_converges_through_kills_rebalances_and_the_loss_of_redis(new_cluster):
    cluster, replay = new_cluster("--partitions", PARTITIONS), Replay()
    follower, events = Follower(cluster), random_events(random.Random(3), 10**6, 400)

    def change(*extra):
        cluster.post(batch := [*(next(events) for _ in range(200)), *extra])
        replay.apply(batch)

    cluster.start("stream", "worker")
    first = follower.start_feed()
    change(link("kept", "café"), link("early", "p1"))
    follower.assert_converges(replay)

    # Two pages on their own move every normalised rank, and no other value.
    before = len(follower.records())
    cluster.post([link("x", "y")])
    replay.apply([link("x", "y")])
    follower.assert_converges(replay)
    assert len(follower.records()) - before < 20 < len(follower.values)

    second = follower.start_feed()
    eventually(lambda: "holding partitions" in (cluster.logs / "3.log").read_text())
    change(unlink("early", "p1"))
    follower.assert_converges(replay)
    assert "early" not in follower.values

    # What goes while no feed runs is found by the next one, which writes little else.
    second.send_signal(signal.SIGTERM)
    assert second.wait() == 0
    cluster.kill(first)
    cluster.post([unlink("x", "y")])
    replay.apply([unlink("x", "y")])
    before = len(follower.records())
    third = follower.start_feed()
    follower.assert_converges(replay)
    assert len(follower.records()) - before < 20

    # A predecessor's late writes, and a Redis that is empty for a while.
    kept = next(record for record in follower.records() if record.key == b"kept")
    late = {"value": 99.0, "total": 1.0, "version": 1}
    produce(cluster.kafka, follower.topic, [(0, b"x", late), (kept.partition, b"kept", late), (1, b"junk", b"\xff")])
    cluster.empty_redis()
    change()
    follower.assert_converges(replay)
    assert all(record.value for record in follower.records() if record.key == b"kept")

    with_admin(cluster.kafka, lambda admin: admin.delete_topics([follower.topic]))
    assert third.wait() == 1
    follower.start_feed()
    follower.assert_converges(replay)


def test_the_batch_layer_alone_feeds_it(new_cluster, tmp_path):
    """With so many pages in the one partition that reading, naming and writing them each take several pieces."""
    cluster = new_cluster("--partitions", 1)
    follower, links = Follower(cluster, 1), [(f"p{n}", f"p{n * n % 97}") for n in range(40_000)]
    (tmp_path / "links.csv").write_text("".join(f"{source},{target}\n" for source, target in links))
    cluster.run("ingest", tmp_path / "links.csv")
    cluster.start("batch", "worker")  # only now, so that no run sees a part of the file
    follower.start_feed()
    cluster.run_batch()
    follower.assert_converges(Replay(link(*ends) for ends in links))
    assert cluster.status()["layer"] == "batch"
    assert len(follower.records()) == len(links)


def test_a_topic_that_would_lose_pages_is_refused(new_cluster):
    cluster = new_cluster("--partitions", PARTITIONS)
    create_topic(cluster.kafka, Follower(cluster).topic, PARTITIONS)
    refusal = cluster.run("feed", check=False)
    assert refusal.returncode == 2
    assert "cleanup.policy=compact" in refusal.stderr
