"""`ingest` beside `rank`, through the real commands and servers."""

import asyncio

import pytest
from aiokafka import AIOKafkaConsumer, TopicPartition

from liverank.blocks import LogRecord
from liverank.traffic.columns import Searches
from liverank.traffic.reading import TrafficReader
from tests.files.archives import canonical, page, redirect
from tests.support.cluster import liverank, ranks_in_csv

VISIT = '192.0.2.1 - - [01/Mar/2024:13:00:00 +0100] "GET / HTTP/1.1" 200 5\n'


def test_ingest_gives_what_rank_gives_and_an_older_capture_changes_nothing(new_cluster, tmp_path):
    newer, older, log, bad = (tmp_path / name for name in ("crawl/new.warc", "old.warc", "access.log", "bad.csv"))
    newer.parent.mkdir()
    home = page("/", "/old", "/dup", "/b", head='<a href="/c" rel="nofollow">.</a>', day=5)
    aliases = redirect("/old", "/a", day=5) + page("/dup", "/b", head=canonical("/a"), day=5)
    newer.write_bytes(home + aliases + page("/a", "/", day=5) + page("/alone", day=5))
    older.write_bytes(page("/", "/stale") + page("/old", "/stale"))
    log.write_text(VISIT)
    bad.write_text("source,target\na,b\nc\n")
    expected = ranks_in_csv(liverank("rank", newer.parent, "--out", "-").stdout)
    assert sorted(page.rpartition("/")[2] for page in expected) == ["", "a", "alone", "b", "c"]

    cluster = new_cluster("--partitions", 1)
    cluster.start_workers(stream=1)
    cluster.run("ingest", newer.parent)
    refused = cluster.run("ingest", "-", bad, input="source,target\nx,y\n", check=False)
    assert refused.returncode == 2 and "bad.csv: line 3" in refused.stderr
    cluster.run("ingest", log, log, "-", "--site", "http://s.test", input="query,count\npage rank,3\n")
    cluster.run("ingest", older, "--wait")
    ranks, bound = cluster.export()
    assert ranks == pytest.approx(expected, abs=bound + 1e-6)
    visits, searches = sorted(asyncio.run(counted_traffic(cluster)), key=lambda rows: isinstance(rows, Searches))
    assert (visits.page.values, len(visits.time_ms)) == (["http://s.test/"], 1)
    assert (searches.query.values, searches.weight.tolist()) == (["page rank"], [3])


async def counted_traffic(cluster):
    partition, records = TopicPartition(f"liverank.{cluster.graph}.traffic", 0), []
    async with AIOKafkaConsumer(bootstrap_servers=cluster.kafka, auto_offset_reset="earliest") as consumer:
        consumer.assign([partition])
        for _ in range((await consumer.end_offsets([partition]))[partition]):
            record = await consumer.getone()
            records.append(LogRecord(record.offset, record.timestamp, record.value))
    return list(TrafficReader().read(records))
