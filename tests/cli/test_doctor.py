"""`liverank doctor` on real servers, in good order and with one thing after another gone wrong."""

import json
import shutil
import subprocess
from types import SimpleNamespace
from uuid import uuid4

import pytest
import redis
from aiokafka.admin import NewPartitions
from aiokafka.admin.config_resource import ConfigResource, ConfigResourceType
from typer.testing import CliRunner

from liverank.codec import encode
from liverank.events import now_ms
from liverank.kafka.security import KafkaSecurity
from liverank.settings import Service
from liverank.view.layout import Keys, Registration
from liverank_cli.doctor import work
from liverank_cli.doctor.machine import check_disk, check_passwords
from liverank_cli.doctor.redis import judge_server
from liverank_cli.doctor.topics import check_replicas
from liverank_cli.main import build_app
from liverank_cli.stack.ports import free_port, is_listening
from liverank_cli.stack.programs import ensure_programs
from tests.pipelines.topics import with_admin
from tests.support.cluster import eventually


def run(*arguments):
    return CliRunner().invoke(build_app(arguments[0]), list(map(str, arguments)), catch_exceptions=False)


def troubles(*flags):
    """What is not in order, as `state check: found`."""
    done = run("doctor", "--json", *flags)
    answer = json.loads(done.stdout)
    found = [f"{it['state']} {it['check']}: {it['found']}" for it in answer["findings"] if it["state"] != "ok"]
    has_fault = any(each.startswith("fault") for each in found)
    assert (done.exit_code, answer["healthy"]) == (int(has_fault), not has_fault)
    return "\n".join(found)


def topics_of(servers, graph):
    return {name for name in with_admin(servers.kafka, lambda admin: admin.list_topics()) if f".{graph}." in name}


@pytest.fixture
def graph():
    return f"test-{uuid4().hex[:8]}"


@pytest.fixture
def flags(servers, graph, monkeypatch):
    monkeypatch.setenv("LIVERANK_REDIS", servers.redis)
    return "--kafka", servers.kafka, "--graph", graph


def test_a_deployment_from_its_first_worker_to_good_health(new_cluster, monkeypatch):
    cluster = new_cluster("--partitions", 1)
    for name, value in cluster.environment.items():
        monkeypatch.setenv(name, value)
    eventually(lambda: "fault workers: none computes ranks" in troubles())

    cluster.start_workers(stream=1)
    cluster.post([{"type": "link", "source": "a", "target": "b"}])
    eventually(lambda: troubles().startswith("warning workers: no batch worker"))
    with monkeypatch.context() as later:
        later.setattr(work, "now_ms", lambda: now_ms() + 3_600_000)
        eventually(lambda: "warning batch: no run yet; a change has waited 6" in troubles())

    cluster.start_workers(batch=1)
    cluster.run_batch()
    monkeypatch.setattr(work, "now_ms", lambda: now_ms() + 3_600_000)  # an old run is fine if nothing has changed
    eventually(lambda: troubles() == "")
    assert "2 pages, 1 link from" in run("doctor").stdout

    cluster.produce([b"not JSON"])
    eventually(lambda: "warning dead letters: events were refused" in troubles())
    cluster.stop()
    cluster.produce([b"{}"] * 2)
    monkeypatch.setattr(work, "_HIGH_LAG", 1)
    eventually(lambda: "warning lag" in troubles())


def test_it_creates_nothing(servers, graph, flags):
    assert f"fault topics: Kafka has no graph '{graph}'" in troubles(*flags)
    assert topics_of(servers, graph) == set()

    run("init", "--partitions", 1, *flags)
    shuffle = f"liverank.{graph}.shuffle"
    with_admin(servers.kafka, lambda admin: admin.delete_topics([shuffle]))
    eventually(lambda: shuffle not in topics_of(servers, graph))
    assert f"fault topics: {shuffle} is missing" in troubles(*flags)
    assert shuffle not in topics_of(servers, graph)
    assert redis.Redis.from_url(servers.redis).keys(f"liverank:{graph}:*") == []


def test_topics_that_were_changed(servers, graph, flags):
    run("init", "--partitions", 1, *flags)
    log = f"liverank.{graph}.log"
    harmful = {
        **{"retention.ms": "604800000", "retention.bytes": "1000000000", "cleanup.policy": "compact"},
        **{"unclean.leader.election.enable": "true", "max.message.bytes": "100000"},
    }
    with_admin(
        servers.kafka, lambda admin: admin.alter_configs([ConfigResource(ConfigResourceType.TOPIC, log, harmful)])
    )
    found = eventually(lambda: f"{log} has" in (found := troubles(*flags)) and found)
    assert all(f"fault topics: {log} has {key}={value}," in found for key, value in harmful.items())

    with_admin(servers.kafka, lambda admin: admin.create_partitions({log: NewPartitions(2)}))
    eventually(lambda: f"fault topics: {log} has 2 partitions, and needs 1" in troubles(*flags))
    with_admin(servers.kafka, lambda admin: admin.delete_topics([log]))
    eventually(lambda: f"fault topics: the topic {log} was deleted" in troubles(*flags))


def test_a_redis_that_evicts_is_full_or_refuses(flags, monkeypatch, tmp_path):
    port, options = free_port(), ["--requirepass", "hush", "--maxmemory-policy", "allkeys-lru", "--bind", "127.0.0.1"]
    command = [ensure_programs().redis_server, "--port", str(port), "--save", "", *options]
    with subprocess.Popen(command, cwd=tmp_path, env={"LC_ALL": "C"}, stdout=subprocess.DEVNULL) as server:
        try:
            eventually(lambda: is_listening(port))
            monkeypatch.setenv("LIVERANK_REDIS", url := f"redis://:hush@127.0.0.1:{port}")
            assert "fault redis: maxmemory-policy is allkeys-lru" in troubles(*flags)
            redis.Redis.from_url(url).config_set("maxmemory", 1)
            assert "fault memory" in troubles(*flags)
            monkeypatch.setenv("LIVERANK_REDIS", url.replace("hush", "hush2"))
            assert "fault redis: Redis refused the user name or the password" in troubles(*flags)
        finally:
            server.kill()
    done = run("doctor", "--kafka", f"127.0.0.1:{port}")
    assert [line.split()[1] for line in done.stdout.splitlines() if line.startswith("fault")] == ["kafka", "redis"]
    assert "hush" not in done.output


def test_with_no_stack_and_an_open_address(tmp_path):
    found = troubles("--data", tmp_path / "data", "--host", "0.0.0.0")
    assert "fault access: other machines could reach the API" in found
    assert "fault servers: no liverank is running" in found
    assert not (tmp_path / "data").exists()


@pytest.mark.parametrize(("free", "state"), [(10**8, "fault"), (10**9, "warning"), (10**10, "ok")])
def test_disk_space(free, state, monkeypatch, tmp_path):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=free))
    assert check_disk(tmp_path).state == state


@pytest.mark.parametrize(
    ("leader", "replicas", "in_sync", "state"),
    [(1, 3, 3, "ok"), (1, 3, 2, "warning"), (1, 2, 2, "warning"), (1, 3, 1, "fault"), (-1, 3, 2, "fault")],
)
def test_replicas_on_three_brokers(leader, replicas, in_sync, state):
    partition = {"leader": leader, "replicas": range(replicas), "isr": range(in_sync)}
    assert [each.state for each in check_replicas({"t": [partition]}, {"t": {"min.insync.replicas": "2"}}, 3)] == [
        state
    ]


@pytest.mark.parametrize(("host", "warnings"), [("localhost", 0), ("server.test", 2)])
def test_passwords_in_the_clear(host, warnings):
    login = KafkaSecurity(security_protocol="SASL_PLAINTEXT", sasl_plain_username="me", sasl_plain_password="hush")
    assert len(list(check_passwords(Service(f"{host}:1", f"redis://:hush@{host}", "g", login)))) == warnings


@pytest.mark.parametrize(
    ("changed", "states"),
    [
        ({}, ["ok", "ok"]),
        ({"rdb_last_bgsave_status": "err"}, ["ok", "warning", "ok"]),
        ({"maxmemory": 150}, ["ok", "warning"]),
    ],
)
def test_what_redis_says_of_itself(servers, changed, states):
    info = redis.Redis.from_url(servers.redis).info() | {"used_memory": 100}
    assert [each.state for each in judge_server(info | changed)] == states


def test_a_redis_that_holds_another_kafka_s_graph(servers, graph, flags):
    run("init", "--partitions", 1, *flags)
    redis.Redis.from_url(servers.redis).set(Keys(graph).registration, encode(Registration("other", 1, 0.85)), ex=600)
    assert "came from another Kafka" in troubles(*flags)
