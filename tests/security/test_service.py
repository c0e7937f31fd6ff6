"""The whole service on a Kafka with TLS and SASL and a Redis Cluster with TLS and a password."""

import asyncio
import os
import subprocess
import sys
from random import Random

import psutil
import pytest

from liverank.errors import LiverankError
from liverank.kafka.client import Kafka
from liverank.kafka.security import KafkaSecurity
from liverank.settings import Service
from liverank_cli.stack.ports import free_port
from tests.crawler.checks import caught_up, order, page
from tests.crawler.site import Site, html, redirect
from tests.security.servers import SecuredKafka
from tests.support.cluster import LIVERANK, Client, eventually, frozen, liverank, ranks_in_csv
from tests.support.reference import Replay, assert_ranks, random_events

BOUND = "liverank-error-bound"
TOP = "liverank:default:top"


@pytest.fixture(scope="module")
def kafka(tmp_path_factory, certificates, supervisor):
    server = SecuredKafka(tmp_path_factory.mktemp("kafka") / "broker", certificates)
    supervisor.start(server.child)
    return server


def as_flags(variables):
    flags = {name.replace("LIVERANK_", "--").replace("_", "-").lower(): value for name, value in variables.items()}
    return [word for pair in flags.items() for word in pair]


@pytest.fixture
def start(tmp_path):
    started = []

    def start(name, *command, variables=None):
        with (tmp_path / f"{name}.log").open("w") as log:
            environment = os.environ | (variables or {})
            started.append(subprocess.Popen(list(map(str, command)), env=environment, stdout=log, stderr=log))
        return started[-1]

    yield start
    for process in reversed(started):
        process.terminate()
        process.wait(90)
    for log in tmp_path.rglob("*.log"):
        print(f"--- {log.name}\n{log.read_text()[-3000:]}")


def test_everything_works_through_them_and_a_failover_and_no_secret_shows(kafka, redis_cluster, start, tmp_path):
    port, variables = free_port(), kafka.by_password() | {"LIVERANK_REDIS": redis_cluster.url}
    layout = ["--data", tmp_path / "data", "--port", port, "--partitions", 4, "--batch-workers", 1]
    up = start("up", *LIVERANK, "up", *layout, "--crawl-workers", 1, *as_flags(variables))
    eventually(lambda: up.poll() is not None or "liverank is up" in (tmp_path / "up.log").read_text())
    assert up.poll() is None
    service = Client(variables["LIVERANK_KAFKA"], redis_cluster.url, "default", f"http://127.0.0.1:{port}")
    service.environment |= kafka.by_password("PLAIN")
    by_certificate = kafka.by_certificate() | {"LIVERANK_REDIS": redis_cluster.nodes[2].url()}
    faust = start("faust", sys.executable, "-m", "faust", "-A", "stream.app", "worker", variables=by_certificate)

    events = list(random_events(Random(1), 600, 80))
    traffic = [{"type": "visit", "page": "p1", "visitor": f"v{number}"} for number in range(30)]
    traffic += [{"type": "search", "query": "page rank", "visitor": f"v{number}"} for number in range(30)]
    service.post(events[:300] + traffic)
    eventually(lambda: faust.poll() is not None or list(map(len, service.shares("stream"))) == [2, 2])
    assert faust.poll() is None
    check_answers(service, redis_cluster, Replay(events[:300]).ranks())

    with frozen(int(worker["name"].rpartition("-")[2]) for worker in service.status()["workers"]):
        redis_cluster.fail_over()
        for path in ("/v1/rank?page=p1", "/v1/visitors"):
            assert service.http.get(path).status_code == 503
    check_answers(service, redis_cluster, Replay(events[:300]).ranks())

    redis_cluster.nodes[1].client.flushall()
    service.post(events[300:])
    check_answers(service, redis_cluster, Replay(events).ranks())
    check_crawl(service)

    assert all(node.client.dbsize() for node in redis_cluster.nodes)
    processes = [psutil.Process(up.pid), *psutil.Process(up.pid).children(recursive=True)]
    shown = [" ".join(process.cmdline()) for process in processes]
    shown += [log.read_text() for log in tmp_path.rglob("*.log")]
    shown += [service.http.get(path).text for path in ("/v1/status", "/readyz", "/metrics")]
    shown += [service.run(*command).stdout for command in (["status"], ["up", "--help"])]
    shown.append(eventually(lambda: (done := service.run("doctor", check=False)).returncode == 0 and done.stdout))
    assert shown[-1].count("which evicts nothing") == 3, shown[-1]  # each primary
    assert [text for text in shown if "hush" in text] == []


def check_answers(service, redis_cluster, expected):
    def get(path, **params):
        """Waits through the time in which a view is being confirmed, or is moving to another worker."""

        def answer():
            response = service.http.get(path, params=params)
            assert response.status_code in (200, 503), response.text
            return response.is_success and float(response.headers.get(BOUND, 0)) <= 1e-3 and response

        return eventually(answer)

    service.run_batch()
    for layer, tolerance in (("live", 1e-3), ("batch", 1e-6)):
        export = get("/v1/export", layer=layer)
        assert_ranks(ranks_in_csv(export.text), float(export.headers[BOUND]), expected, tolerance)
    public = redis_cluster.owner(TOP).client.zrange(TOP, 0, -1, withscores=True)
    assert_ranks({name.decode(): rank for name, rank in public}, 1e-6, expected, 1e-6)
    best = max(expected, key=expected.get)
    assert get("/v1/top", limit=1).json()["ranks"][0]["page"] == best
    assert get("/v1/rank", page=best).json()["rank"] == pytest.approx(expected[best], abs=1e-3)
    assert get("/v1/why", page=best).json()["position"] == 1
    assert get("/v1/visitors", page="p1").json()["estimate"] == pytest.approx(30, abs=1)
    assert get("/v1/seen", page=best).json()["seen"]
    assert get("/v1/trending", by="visits").json()["items"][0]["item"] == "p1"
    assert get("/v1/suggest", q="page r").json()["suggestions"][0]["text"] == "page rank"
    assert get("/v1/suggest", q="p", kind="pages").json()["suggestions"][0]["text"] == best


def check_crawl(service):
    with Site({"/": html("/old", "/b"), "/old": redirect("/a"), "/a": html("/"), "/b": html("/a")}) as site:
        order(service, site.url(), delay=0)
        eventually(lambda: caught_up(service)["fetched"] >= 3)
    assert page(service, site.url("/a"))["status"] == 200
    eventually(lambda: service.http.get("/v1/rank", params={"page": site.url("/b")}).status_code == 200)


@pytest.mark.parametrize(
    ("command", "wrong", "cause"),
    [
        ("init", {"SASL_PLAIN_PASSWORD": "hush-wrong"}, "refused the user name or the password, by SCRAM-SHA-512"),
        ("serve", {"SASL_PLAIN_PASSWORD": "hush-wrong", "SASL_MECHANISM": "PLAIN"}, "refused the user name"),
        ("batch worker", {"SASL_MECHANISM": "SCRAM-SHA-256"}, "does not offer SCRAM-SHA-256"),
        ("stream worker", {"SSL_CAFILE": ""}, "certificate that cannot be trusted"),
        ("crawl worker", {"SASL_PLAIN_PASSWORD": "hush-wrong"}, "refused the user name"),
    ],
)
def test_a_command_that_kafka_refuses_ends_with_the_cause(kafka, redis_cluster, tmp_path, command, wrong, cause):
    variables = kafka.by_password() | {f"LIVERANK_KAFKA_{name}": value for name, value in wrong.items()}
    variables |= {
        "LIVERANK_REDIS": redis_cluster.url,
        "LIVERANK_PORT": str(free_port()),
        "LIVERANK_DATA": str(tmp_path),
    }
    done = liverank(*command.split(), environment=variables, check=False)
    assert done.returncode == 1
    assert cause in done.stderr.splitlines()[-1]
    assert "hush" not in done.stderr
    assert "Traceback" not in done.stderr


def test_a_wrong_host_name_protocol_or_key_is_named(kafka):
    def connect(port, host="127.0.0.1", **security):
        async def attempt():
            async with Kafka(Service(f"{host}:{port}", "", kafka_security=KafkaSecurity(**security))):
                pass

        with pytest.raises(LiverankError) as raised:
            asyncio.run(attempt())
        return str(raised.value)

    tls = {"security_protocol": "SSL", "ssl_cafile": kafka.certificates.ca}
    assert "not valid for 'localhost'" in connect(kafka.ssl_port, "localhost", **tls)
    assert "client's certificate" in connect(kafka.ssl_port, **tls)
    assert "speaks SSL" in connect(kafka.sasl_port, **tls)
    assert "speaks PLAINTEXT" in connect(kafka.sasl_port)
    assert "LIVERANK_KAFKA_SSL_PASSWORD" in connect(kafka.ssl_port, **tls, ssl_certfile=kafka.certificates.client)
