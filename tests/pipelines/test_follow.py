"""A user's own topic, followed on real servers."""

import json
import random
import signal

from aiokafka import AIOKafkaConsumer, TopicPartition
from aiokafka.admin import RecordsToDelete

from tests.pipelines.topics import create_topic, has_topic, produce, read_topic, with_admin
from tests.support.cluster import eventually
from tests.support.reference import Replay, assert_ranks, link, unlink

FLAGS = ("--source", "after.src", "--target", "after.dst", "--weight", "after.w", "--delete-when", "op=d")


def table_changes(choose, rows, count):
    """What Debezium sends for a table with 150 possible rows, of which no two can hold the same link."""
    for _ in range(count):
        key = choose.randrange(150)
        before, after = rows.pop(key, None), {"src": key % 30, "dst": key // 30 * 9 + choose.randrange(9)}
        if before and choose.random() < 0.4:
            yield key % 2, {"id": key}, {"op": "d", "before": before, "after": None}
            yield key % 2, {"id": key}, None
        else:
            rows[key] = after | {"w": choose.choice([1, 2.5])}
            yield key % 2, {"id": key}, {"op": "u" if before else "c", "before": before, "after": rows[key]}


def test_the_graph_comes_to_equal_the_table(new_cluster):
    cluster, choose, rows = new_cluster("--partitions", 2), random.Random(5), {}
    topic, sent = f"{cluster.graph}.db.links", []

    def send(records):
        sent.extend(records := list(records))
        produce(cluster.kafka, topic, records)

    def assert_equal():
        running = [{"topic": topic, "lag": 0, "workers": 1}]
        eventually(lambda: (status := cluster.status())["following"] == running and status["settled"])
        expected = Replay(link(str(row["src"]), str(row["dst"]), row["w"]) for row in rows.values())
        assert_ranks(*cluster.export(), expected.ranks(), 1e-3)

    assert "has no topic" in cluster.run("follow", topic, *FLAGS, check=False).stderr
    assert not has_topic(cluster.kafka, topic)
    create_topic(cluster.kafka, topic, 2)
    send([(1, None, b"{oops"), (1, None, {"op": "c", "after": {"src": "a"}}), *table_changes(choose, rows, 500)])
    cluster.start("stream", "worker")
    first = cluster.start("follow", topic, *FLAGS)
    assert_equal()
    letters = json.loads(cluster.run("dead-letters", "--json").stdout)
    assert [(each["topic"], each["partition"], each["offset"]) for each in letters] == [(topic, 1, 0), (topic, 1, 1)]
    assert "`after.dst`" in letters[1]["reason"]

    # A second follower joins, and the first is killed, while records keep coming.
    second = cluster.start("follow", topic, *FLAGS)
    eventually(lambda: send(table_changes(choose, rows, 20)) or cluster.status()["following"][0]["workers"] == 2)
    send(table_changes(choose, rows, 3000))
    cluster.kill(first)
    send(table_changes(choose, rows, 100))
    assert_equal()
    assert len(read_topic(cluster.kafka, topic, 2)) == len(sent)

    # Its lag shows while it is away, and so does what the topic's own retention takes meanwhile.
    second.send_signal(signal.SIGTERM)
    assert second.wait() == 0
    cut = {TopicPartition(topic, 0): RecordsToDelete(sum(record[0] == 0 for record in sent) + 1)}
    send([(0, None, b"never read"), (0, {"id": 0}, None), (1, {"id": 1}, None)])
    assert cluster.status()["following"] == [{"topic": topic, "lag": 3, "workers": 0}]
    with_admin(cluster.kafka, lambda admin: admin.delete_records(cut))
    third = cluster.start("follow", topic, *FLAGS)
    assert_equal()
    assert "before they were read" in cluster.run("dead-letters").stdout

    # The offsets of a topic that is made anew start again, and its records are still not taken for repeats.
    third.send_signal(signal.SIGTERM)
    third.wait()
    with_admin(cluster.kafka, lambda admin: admin.delete_topics([topic]))
    eventually(lambda: not has_topic(cluster.kafka, topic))
    create_topic(cluster.kafka, topic, 2)
    send(table_changes(choose, rows, 50))
    cluster.start("follow", topic, *FLAGS)
    assert_equal()


def test_records_that_are_read_again_do_not_undo_later_events(new_cluster):
    cluster = new_cluster("--partitions", 2)
    topic, flags = f"{cluster.graph}.links", ("--source", "from", "--target", "to")
    create_topic(cluster.kafka, topic, 1)
    links = [{"from": source, "to": target} for source, target in ("ab", "bc", "ca", "cd")]
    produce(cluster.kafka, topic, [*((0, each, each) for each in links), (0, links[3], None)])
    cluster.start("stream", "worker")
    follower = cluster.start("follow", topic, *flags)
    eventually(lambda: (status := cluster.status())["following"] and status["settled"] and status["links"] == 3)
    follower.send_signal(signal.SIGTERM)
    follower.wait()
    cluster.post([unlink("c", "a")])

    forget_last_commit(cluster.kafka, topic)
    assert cluster.status()["following"][0]["lag"] == 5
    cluster.start("follow", topic, *flags)
    eventually(lambda: (status := cluster.status())["following"][0]["lag"] == 0 and status["settled"])
    assert_ranks(*cluster.export(), Replay([link("a", "b"), link("b", "c")]).ranks(), 1e-3)


def forget_last_commit(kafka, topic):
    """Leaves the group as a kill between writing the log and committing would."""

    async def rewind(admin):
        (group,) = (name for name, _ in await admin.list_consumer_groups() if f".follow.{topic}." in name)
        marks = await admin.list_consumer_group_offsets(group)
        async with AIOKafkaConsumer(bootstrap_servers=kafka, group_id=group, enable_auto_commit=False) as consumer:
            consumer.assign(list(marks))
            await consumer.commit({place: mark._replace(offset=0) for place, mark in marks.items()})

    with_admin(kafka, rewind)
