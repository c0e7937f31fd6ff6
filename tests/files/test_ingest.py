"""`ingest` beside `rank`, through the real commands and servers."""

import asyncio
import json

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


def test_replace_gives_what_rank_gives_whatever_was_there(new_cluster, tmp_path):
    newer, older, export, empty = (tmp_path / name for name in ("new.warc", "old.warc", "export.csv", "empty"))
    newer.write_bytes(page("/", "/a", day=5) + redirect("/old", "/a", day=5) + page("/alone", day=5))
    older.write_bytes(page("/", "/stale", "/old") + page("/old", "/stale"))
    export.write_text(
        "Type,Source,Destination,Follow,Link Position\n"
        "Hyperlink,http://s.test/,http://s.test/a,true,Footer\nHyperlink,http://s.test/,http://t.test/,true,Content\n"
    )
    empty.touch()
    cluster = new_cluster("--partitions", 3)

    def replace(*arguments):
        report = json.loads(cluster.run("ingest", "--replace", "--json", "--wait", *arguments).stdout)
        ranks, bound = cluster.export()
        assert ranks == pytest.approx(ranks_in_csv(liverank("rank", *arguments, "--out", "-").stdout), abs=bound + 1e-6)
        return report

    events = '{"type": "page", "page": "declared"}\n{"type": "visit", "page": "declared", "visitor": "v"}\n'
    cluster.run("ingest", newer, "-", input=events)
    assert [rows.page.values for rows in asyncio.run(counted_traffic(cluster, 3))] == [["declared"]]
    assert "every page" in cluster.run("ingest", "--replace", empty, check=False).stderr
    planned = json.loads(cluster.run("ingest", "--replace", "--dry-run", "--json", older).stdout)
    assert planned["pages"] == {"added": 2, "removed": 3, "unchanged": 1}
    assert planned["examples"]["removed"] == ["declared", "http://s.test/a", "http://s.test/alone"]

    (batch_worker,) = cluster.start_workers(batch=1)
    assert replace(older) == planned
    cluster.run_batch()
    cluster.kill(batch_worker)
    cluster.start_workers(stream=1)
    report = replace(export, "--position-weight", "--profile", "web")
    assert report["links"] == {"added": 2, "removed": 3, "reweighted": 0, "unchanged": 0}


async def counted_traffic(cluster, partitions=1):
    found = []
    async with AIOKafkaConsumer(bootstrap_servers=cluster.kafka, auto_offset_reset="earliest") as consumer:
        for number in range(partitions):
            consumer.assign([partition := TopicPartition(f"liverank.{cluster.graph}.traffic", number)])
            records = [await consumer.getone() for _ in range((await consumer.end_offsets([partition]))[partition])]
            found += TrafficReader().read(LogRecord(each.offset, each.timestamp, each.value) for each in records)
    return found
