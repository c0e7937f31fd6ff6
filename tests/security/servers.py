"""Real Kafka and Redis servers behind TLS and passwords, with an authority of their own."""

import shutil
import subprocess
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from urllib.parse import quote, urlencode

import trustme
from cryptography.hazmat.primitives import serialization
from redis import Redis
from redis.crc import key_slot

from liverank_cli.stack.kafka import CONFIG_FILE, JVM_FLAGS, kafka_child
from liverank_cli.stack.ports import LOOPBACK, is_listening, reserve
from liverank_cli.stack.ports import free_port as any_free_port
from liverank_cli.stack.process import Child
from liverank_cli.stack.programs import ensure_programs
from tests.support.cluster import eventually

USER = "ranker"
# All hold "hush", by which tests look for them.
SASL_PASSWORD, KEY_PASSWORD, REDIS_PASSWORD = "hush-kafka", "hush-key", "hush/re#dis@"
SLOTS = [(0, 5460), (5461, 10922), (10923, 16383)]


def free_ports(count):
    with ExitStack() as held:
        return [held.enter_context(reserve(any_free_port(), "a test")).getsockname()[1] for _ in range(count)]


class Certificates:
    """The servers' is for 127.0.0.1 alone, so `localhost` is a wrong name for them."""

    def __init__(self, folder):
        authority = trustme.CA()
        self.ca, self.other_ca = str(folder / "ca.pem"), str(folder / "other-ca.pem")
        authority.cert_pem.write_to_path(self.ca)
        trustme.CA().cert_pem.write_to_path(self.other_ca)
        self.server = self._write(folder / "server.pem", authority.issue_cert(LOOPBACK), serialization.NoEncryption())
        encryption = serialization.BestAvailableEncryption(KEY_PASSWORD.encode())
        self.client = self._write(folder / "client.pem", authority.issue_cert("client.test"), encryption)

    @staticmethod
    def _write(path, issued, encryption):
        key = serialization.load_pem_private_key(issued.private_key_pem.bytes(), None)
        pem = key.private_bytes(serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, encryption)
        path.write_bytes(pem + issued.cert_chain_pems[0].bytes())
        return str(path)


class SecuredKafka:
    """One listener wants a password, and another a client's certificate."""

    def __init__(self, folder, certificates):
        self.certificates, programs = certificates, ensure_programs()
        self.sasl_port, self.ssl_port, controller_port = free_ports(3)
        module = "org.apache.kafka.common.security.{} required {};".format
        listeners = {"SASL_SSL": self.sasl_port, "SSL": self.ssl_port, "CONTROLLER": controller_port}
        settings = {
            "listeners": ",".join(f"{name}://{LOOPBACK}:{port}" for name, port in listeners.items()),
            "listener.security.protocol.map": "SASL_SSL:SASL_SSL,SSL:SSL,CONTROLLER:PLAINTEXT",
            "inter.broker.listener.name": "SSL",
            "ssl.keystore.type": "PEM",
            "ssl.keystore.location": certificates.server,
            "ssl.truststore.type": "PEM",
            "ssl.truststore.location": certificates.ca,
            "ssl.client.auth": "required",
            "sasl.enabled.mechanisms": "PLAIN,SCRAM-SHA-512",
            "listener.name.sasl_ssl.plain.sasl.jaas.config": module(
                "plain.PlainLoginModule", f'user_{USER}="{SASL_PASSWORD}"'
            ),
            "listener.name.sasl_ssl.scram-sha-512.sasl.jaas.config": module("scram.ScramLoginModule", ""),
        }
        child = kafka_child(programs, folder, self.sasl_port, controller_port, settings)
        self.child = replace(child, ready=lambda: is_listening(self.sasl_port) and is_listening(self.ssl_port))
        shutil.rmtree(folder / "records")
        tool = [programs.java, *JVM_FLAGS, "-cp", programs.kafka_classpath, "kafka.tools.StorageTool", "format"]
        user = f"SCRAM-SHA-512=[name={USER},password={SASL_PASSWORD}]"
        subprocess.run(
            [*tool, "-t", "0" * 21 + "A", "-c", CONFIG_FILE, "--add-scram", user],
            cwd=folder,
            check=True,
            stdout=subprocess.DEVNULL,
        )

    def by_password(self, mechanism="SCRAM-SHA-512"):
        return {
            "LIVERANK_KAFKA": f"{LOOPBACK}:{self.sasl_port}",
            "LIVERANK_KAFKA_SECURITY_PROTOCOL": "SASL_SSL",
            "LIVERANK_KAFKA_SSL_CAFILE": self.certificates.ca,
            "LIVERANK_KAFKA_SASL_MECHANISM": mechanism,
            "LIVERANK_KAFKA_SASL_PLAIN_USERNAME": USER,
            "LIVERANK_KAFKA_SASL_PLAIN_PASSWORD": SASL_PASSWORD,
        }

    def by_certificate(self):
        return {
            "LIVERANK_KAFKA": f"{LOOPBACK}:{self.ssl_port}",
            "LIVERANK_KAFKA_SECURITY_PROTOCOL": "SSL",
            "LIVERANK_KAFKA_SSL_CAFILE": self.certificates.ca,
            "LIVERANK_KAFKA_SSL_CERTFILE": self.certificates.client,
            "LIVERANK_KAFKA_SSL_PASSWORD": KEY_PASSWORD,
        }


class SecuredRedis:
    """Wants a password and a client's certificate. It keeps nothing over a restart but what a test has it save."""

    def __init__(self, folder, certificates, port, bus_port=None):
        self.port, self.bus_port, self.certificates = port, bus_port, certificates
        lines = [f"bind {LOOPBACK}", "port 0", f"tls-port {port}", 'save ""', "repl-diskless-sync-delay 0"]
        lines += [f"{name} '{REDIS_PASSWORD}'" for name in ("requirepass", "masterauth")]
        lines += [f"tls-{name}-file {certificates.server}" for name in ("cert", "key")]
        lines += [f"tls-ca-cert-file {certificates.ca}", "tls-replication yes"]
        lines += [f"user {USER} on '>{REDIS_PASSWORD}' ~liverank:* +@all -@dangerous +info"]  # as the docs advise
        if bus_port:
            lines += ["cluster-enabled yes", "tls-cluster yes", f"cluster-port {bus_port}"]
            lines += ["repl-ping-replica-period 1", "cluster-ping-interval 200"]  # so that news spreads soon
        folder.mkdir()
        (folder / "redis.conf").write_text("\n".join(lines))
        command = [str(ensure_programs().redis_server), "./redis.conf"]
        self.child = Child(f"redis-{port}", command, {"LC_ALL": "C"}, partial(is_listening, port), folder)
        self.client = Redis.from_url(self.url(user=""))

    def url(self, host=LOOPBACK, user=USER, password=REDIS_PASSWORD, **options):
        files = {"ssl_ca_certs": self.certificates.ca, "ssl_certfile": self.certificates.client}
        query = urlencode(files | {"ssl_password": KEY_PASSWORD} | options)
        return f"rediss://{user}:{quote(password, safe='')}@{host}:{self.port}?{query}"

    def cluster(self, *words):
        return self.client.execute_command("cluster", *words)

    @property
    def name(self):
        return self.cluster("MYID").decode()

    def is_primary(self):
        return self.client.info("replication")["role"] == "master"


class RedisCluster:
    """Three primaries, and a replica of the first."""

    def __init__(self, folder, certificates):
        ports = free_ports(8)
        self.nodes = [SecuredRedis(folder / f"redis-{n}", certificates, *ports[2 * n : 2 * n + 2]) for n in range(4)]
        self.children = [node.child for node in self.nodes]
        self.url = self.nodes[0].url()

    def form(self):
        first, *_, replica = self.nodes
        for epoch, (node, slots) in enumerate(zip(self.nodes[:3], SLOTS, strict=True), 1):
            node.cluster("ADDSLOTSRANGE", *slots)
            node.cluster("SET-CONFIG-EPOCH", epoch)
        for number, node in enumerate(self.nodes):
            for other in self.nodes[:number]:
                node.cluster("MEET", LOOPBACK, other.port, other.bus_port)
        eventually(lambda: first.name.encode() in replica.cluster("NODES"))
        replica.cluster("REPLICATE", first.name)
        eventually(lambda: all(b"cluster_state:ok" in node.cluster("INFO") for node in self.nodes))
        self.await_replica()

    def pair(self):
        """The primary of the first slots, and its replica."""
        first, *_, last = self.nodes
        return (first, last) if first.is_primary() else (last, first)

    def owner(self, key):
        slot, primaries = key_slot(key.encode()), [self.pair()[0], *self.nodes[1:3]]
        return next(node for node, (_, last) in zip(primaries, SLOTS, strict=True) if slot <= last)

    def await_replica(self):
        eventually(lambda: self.pair()[1].client.info("replication").get("master_link_status") == "up")
        eventually(lambda: all(sum(len(span) == 4 for span in node.cluster("SLOTS")) for node in self.nodes))

    def fail_over(self):
        old, new = self.pair()
        new.cluster("FAILOVER", "TAKEOVER")
        eventually(lambda: new.is_primary() and not old.is_primary())
