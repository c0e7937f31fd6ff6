"""Input past a limit is refused, by processes whose memory is capped. Input within the limits works."""

import gzip
import json
import resource
import signal
import subprocess

import psutil
import pytest

from liverank.limits import MAX_BODY_BYTES, MAX_LINKS_PER_EVENT, MAX_LOOKUP_PAGES, MAX_NAME_LENGTH, MAX_NESTING
from tests.support.cluster import LIVERANK, PATIENCE_S, Cluster
from tests.support.layers import check_star
from tests.support.reference import link

MB = 2**20
JSON = {"content-type": "application/json"}


def nested(depth):
    return b'{"type": "page", "page": "nested", "meta": ' + b"[" * depth + b'"]["' + b"]" * depth + b"}"


def filled(start, item, end):
    return start + item * ((MAX_BODY_BYTES - 100) // len(item)) + end


REFUSED = {
    "name": (lambda: json.dumps(link("a", "n" * (MAX_NAME_LENGTH + 1))).encode(), "length <= 32768"),
    "digits": (lambda: b'{"type": "page", "page": %b}' % (b"9" * 40_000), "range"),
    "links": (lambda: b'{"type": "page", "page": 1, "links": [%b1]}' % (b"1," * MAX_LINKS_PER_EVENT), "<= 100000"),
    "nesting": (lambda: nested(MAX_NESTING + 1), "nested more than 64"),
    "endless nesting": (lambda: nested(8_000_000), "nested more than 64"),
    "numbers": (lambda: filled(b"[", b"0,", b"0]"), "not events"),
    "empty objects": (lambda: filled(b"", b"{}\n", b""), "not events"),
    "strings": (lambda: filled(b"[", b'"",', b"0]"), "not events"),
    "wide meta": (lambda: filled(b'{"type": "page", "meta": [', b"[],", b"0]}"), ""),
}


@pytest.fixture(scope="module")
def capped(servers, tmp_path_factory):
    """The API and a stream worker may each take 400 MB more than they have once they are warm."""
    with Cluster(servers, tmp_path_factory.mktemp("logs"), "--partitions", 2) as cluster:
        cluster.start_workers(stream=1)
        cluster.post([link("a", "b", meta="m" * 100_000)])
        for parent in (psutil.Process(process.pid) for process in cluster.processes):
            for process in (parent, *parent.children()):
                process.rlimit(psutil.RLIMIT_DATA, (process.memory_info().data + 400 * MB,) * 2)
        yield cluster
        assert all(process.poll() is None for process in cluster.processes)


def produce(cluster, values, compression="zstd", batch_bytes=1000):
    """Returns the reasons of the dead letters that follow."""
    before = cluster.status()["dead_letters"]
    cluster.produce(values, compression_type=compression, max_request_size=2**30, max_batch_size=batch_bytes)
    new = cluster.settle()["dead_letters"] - before
    return [each["reason"] for each in json.loads(cluster.run("dead-letters", "--json", "--limit", new).stdout)]


@pytest.mark.parametrize("what", REFUSED)
def test_a_post_past_a_limit_is_refused(capped, what):
    body, reason = REFUSED[what]
    answer = capped.http.post("/v1/events", content=body(), headers=JSON)
    assert answer.status_code == 400 and reason in answer.json()["detail"]


def test_bodies_and_lookups_have_limits(capped):
    too_long = capped.http.post("/v1/events", content=b" " * (MAX_BODY_BYTES + 1), headers=JSON)
    assert too_long.status_code == 413 and "16,777,216" in too_long.json()["detail"]
    unannounced = capped.http.post("/v1/rank", content=(b" " * MB for _ in range(17)), headers=JSON)
    assert unannounced.status_code == 413
    most = [f"page {number}" for number in range(MAX_LOOKUP_PAGES)]
    assert len(capped.http.post("/v1/rank", json={"pages": most}).json()["ranks"]) == MAX_LOOKUP_PAGES
    assert "<= 10000" in capped.http.post("/v1/rank", json={"pages": [*most, "a"]}).json()["detail"]
    for path, start in (("/v1/rank", b'{"pages": ['), ("/v1/crawl", b'{"seeds": [')):
        for item in (b'"ab",', b"[],"):
            assert capped.http.post(path, content=filled(start, item, b'"a"]}'), headers=JSON).status_code in (400, 413)


def test_what_is_just_within_the_limits_works(capped):
    name = "n" * MAX_NAME_LENGTH
    capped.post([link("a", name), json.loads(nested(MAX_NESTING)), *[{"type": "page", "page": 1}] * 20_000])
    ranks = capped.http.post("/v1/rank", json={"pages": [name, "nested", 1]}).json()["ranks"]
    assert all(page["rank"] for page in ranks)


def test_records_past_a_limit_are_dead_lettered_once_each(capped):
    values = [*(body() for body, _ in REFUSED.values()), b" " * (MAX_BODY_BYTES + 1), link("a", "after records")]
    reasons = produce(capped, values)
    expected = [*(reason for _, reason in REFUSED.values()), "the limit is 16,777,216"]
    assert [part in reason for part, reason in zip(expected, reasons, strict=True)] == [True] * len(expected), reasons
    assert capped.get("/v1/rank", page="after records")


@pytest.mark.parametrize("compression", ["gzip", "lz4", "zstd"])
def test_a_batch_that_unpacks_to_too_much_is_not_unpacked(capped, compression):
    size = 500 if compression == "zstd" else 70  # what fits the broker's 1 MiB
    (reason,) = produce(capped, [b" " * MB] * size, compression, 2**30)
    assert "unpacks to more than 67,108,864 bytes" in reason
    capped.post([link("a", compression)])


def test_many_batches_that_each_unpack_to_much_are_taken_a_few_at_a_time(capped):
    padding = b" " * (15 * MB)
    capped.processes[1].send_signal(signal.SIGSTOP)  # so that one fetch finds them all
    values = [json.dumps(link("padded", number)).encode() + padding for number in range(30)]
    capped.produce(values, compression_type="zstd", max_request_size=2**30)
    capped.processes[1].send_signal(signal.SIGCONT)
    capped.settle()
    assert all(page["rank"] for page in capped.http.post("/v1/rank", json={"pages": [*range(30)]}).json()["ranks"])


@pytest.mark.parametrize(
    ("start", "unit", "megabytes", "reason"),
    [
        (b"source,target\na,", b"n", 1, "more than 32,768 characters"),
        (b"source,target\na,b\n", b"n", 2000, "line of more than"),
        (b"", b"n,", 2000, "line of more than"),
        (b'source,target\na,b\n"', b"n\n", 2000, "quote"),
    ],
    ids=["name", "line", "columns", "quote"],
)
def test_a_file_past_a_limit_is_refused(tmp_path, start, unit, megabytes, reason):
    (path := tmp_path / "links.csv.gz").write_bytes(
        gzip.compress(start) + gzip.compress(unit * (MB // len(unit))) * megabytes
    )
    done = subprocess.run(
        [*LIVERANK, "rank", path],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (1500 * MB,) * 2),
        env={**psutil.Process().environ(), "POLARS_MAX_THREADS": "2", "OPENBLAS_NUM_THREADS": "1"},
        capture_output=True,
        text=True,
        timeout=PATIENCE_S,
    )
    assert done.returncode == 2 and reason in done.stderr, done.stderr[-1000:]


def test_a_page_with_more_out_links_than_an_event_or_a_record_holds(new_cluster, tmp_path):
    check_star(new_cluster, tmp_path, 150_000)
