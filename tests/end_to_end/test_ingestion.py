import asyncio
import json
import random

import pytest
from aiokafka import AIOKafkaProducer

from tests.support.cluster import ranks_in_csv
from tests.support.reference import HAND_CASES, Replay, assert_ranks, link, random_events


def test_kafka_rest_and_files_feed_one_graph(service, tmp_path):
    events = list(random_events(random.Random(5), 3000, 300))
    for place, codec in enumerate((None, "gzip", "snappy", "lz4", "zstd")):
        service.produce(events[place * 300 : (place + 1) * 300], compression_type=codec)
    service.produce([events[1500:2000]])
    lines = "\r\n".join(map(json.dumps, events[2000:]))
    answer = service.http.post("/v1/events?wait=true", content=lines, headers={"content-type": "application/x-ndjson"})
    assert (answer.status_code, answer.json()) == (200, {"accepted": 1000, "applied": True})

    (file := tmp_path / "links.csv").write_text("From;To;Weight\np1;from a file;2,5\nfrom a file;p2;1\n")
    assert "2 links kept" in service.run("ingest", "--wait", file).stderr
    expected = Replay([*events, link("p1", "from a file", 2.5), link("from a file", "p2")]).ranks()
    assert_ranks(*service.export(layer="live"), expected, 1e-3)
    assert "finished" in service.run("batch", "run").stdout
    assert_ranks(*service.export(), expected, 1e-6)
    assert ranks_in_csv(service.run("export").stdout) == service.export()[0]


def test_a_bad_event_is_dead_lettered_and_stops_nothing(service):
    bad = {
        b"not json": "JSON is malformed",
        b'{"type": "link", "source": "\xff", "target": "b"}': "UTF-8",
        None: "has no value",
        b'{"type": "link", "source": "a", "target": "b", "wieght": 2}': "unknown field `wieght`",
        b'{"type": "linq"}': "'linq'",
        b'{"type": "link", "source": "a", "target": "b", "weight": -1}': "$.weight",
        b'{"type": "link", "source": "", "target": "b"}': "$.source",
        b'{"type": "remove", "page": "a", "time": "2999-01-01"}': "in the future",
        b'{"type": "remove", "page": "a", "meta": %b}' % (b"[" * 10**5 + b"]" * 10**5): "nested more than 64 deep",
    }
    before = service.status()["dead_letters"]
    service.produce([link("a", "b"), *bad, [{"type": "unlink", "source": "a"}, link("a", "c")]])
    assert service.settle()["dead_letters"] == before + len(bad) + 1
    assert_ranks(*service.export(), HAND_CASES["fork"][2], 1e-3)
    *letters, last = json.loads(service.run("dead-letters", "--json", "--limit", len(bad) + 1).stdout)
    for letter, reason in zip(letters, bad.values(), strict=True):
        assert reason in letter["reason"]
    assert [letter["offset"] for letter in letters] == list(range(last["offset"] - len(bad), last["offset"]))
    assert (last["index"], json.loads(last["value"])) == (0, {"type": "unlink", "source": "a"})


def test_only_committed_transactions_count(service):
    async def send():
        async with AIOKafkaProducer(bootstrap_servers=service.kafka, transactional_id=service.graph) as producer:
            for target, end in (("kept", producer.commit_transaction), ("aborted", producer.abort_transaction)):
                await producer.begin_transaction()
                await producer.send_and_wait(f"liverank.{service.graph}.events", json.dumps(link("a", target)).encode())
                await end()

    asyncio.run(send())
    service.post([])
    service.produce([link("a", "after")])
    service.settle()
    assert set(service.export()[0]) == {"a", "kept", "after"}


@pytest.mark.parametrize(
    ("body", "media_type", "status", "detail"),
    [
        (json.dumps([link("x", "y"), link("x", "y", "heavy")]), "application/json", 400, "event 2 is invalid"),
        ('{"type": "link", "source": "x"', "application/json", 400, "truncated"),
        (json.dumps(link("x", "y", meta="m" * 10**6)), "application/json", 400, "larger than 900,000 bytes"),
        (json.dumps(link("x", "y")) + "\n{oops}\n", "application/x-ndjson", 400, "in line 2"),
        (json.dumps(link("x", "y")), "text/plain", 415, "application/json"),
    ],
    ids=["one bad event", "cut off", "large event", "bad line", "media type"],
)
def test_a_refused_post_changes_nothing(service, body, media_type, status, detail):
    answer = service.http.post("/v1/events", content=body, headers={"content-type": media_type})
    assert (answer.status_code, answer.headers["content-type"]) == (status, "application/problem+json")
    assert detail in answer.json()["detail"]
    assert service.settle()["pages"] == 0


def test_a_post_larger_than_a_record_applies_in_order(service):
    events = [link("a", "b", weight, meta="m" * 1000) for weight in range(3000, 0, -1)]
    service.post([*events, link("a", "c")])
    assert_ranks(*service.export(), HAND_CASES["fork"][2], 1e-3)


def test_a_file_with_a_bad_row_sends_nothing(service, tmp_path):
    (good := tmp_path / "good.csv").write_text("source,target\na,b\n")
    (bad := tmp_path / "bad.csv").write_text("source,target,weight\na,b,1\nb,c,-2\n")
    done = service.run("ingest", good, bad, check=False)
    assert done.returncode == 2
    assert "bad.csv: line 3" in done.stderr
    assert service.settle()["pages"] == 0
