"""The Compose stack's `feed` profile. pytest collects this file only when it is named, as compose.sh does."""

from tests.pipelines.test_feed import Follower
from tests.pipelines.topics import has_topic
from tests.support.cluster import Client, eventually
from tests.support.reference import Replay, link, unlink

PARTITIONS = 8


def test_the_feed_follows_the_graph(servers, given):
    service = Client(servers.kafka, servers.redis, "default", given["LIVERANK_TEST_API"])
    follower, replay = Follower(service, PARTITIONS), Replay()
    eventually(lambda: has_topic(service.kafka, follower.topic))
    tree = [link(f"p{number}", f"p{number // 2}") for number in range(1, 200)]
    for events in (tree, [unlink("p199", "p99")]):
        service.post(events)
        replay.apply(events)
        follower.assert_converges(replay)
    assert "p199" not in follower.values
