import asyncio
import json
import os
import signal
import socket
import stat
from contextlib import contextmanager
from urllib.parse import urlsplit

import psutil
import pytest
from aiokafka import AIOKafkaConsumer, AIOKafkaProducer
from aiokafka.admin import AIOKafkaAdminClient, NewTopic
from redis import AuthenticationError, Redis

from liverank.errors import LiverankError
from liverank_cli.stack.kafka import BROKER_SETTINGS
from liverank_cli.stack.ports import is_listening
from liverank_cli.stack.servers import free_port, local_servers
from liverank_cli.stack.supervisor import Supervisor
from tests.stack.helpers import eventually, is_running, pid_of

SERVERS = ("kafka", "redis")


@contextmanager
def stack(data, port=None, **extra):
    with (
        Supervisor(data / "logs") as supervisor,
        local_servers(data, port or free_port(), supervisor, **extra) as found,
    ):
        yield found


async def write_record(kafka, value):
    admin = AIOKafkaAdminClient(bootstrap_servers=kafka)
    await admin.start()
    await admin.create_topics([NewTopic("notes", 1, 1)])
    await admin.close()
    async with AIOKafkaProducer(bootstrap_servers=kafka, acks="all") as producer:
        await producer.send_and_wait("notes", value)


async def read_record(kafka):
    options = {"group_id": "readers", "session_timeout_ms": 3000, "heartbeat_interval_ms": 500}
    async with AIOKafkaConsumer("notes", bootstrap_servers=kafka, auto_offset_reset="earliest", **options) as consumer:
        return (await consumer.getone()).value


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


class TestWhileRunning:
    @pytest.fixture(scope="class")
    @classmethod
    def data(cls, tmp_path_factory):
        return tmp_path_factory.mktemp("stack") / "data"

    @pytest.fixture(scope="class", autouse=True)
    @classmethod
    def addresses(cls, data):
        with stack(data, graph="web") as found:
            yield found

    def test_the_addresses_are_published_privately(self, data, addresses):
        published = json.loads((data / "stack.json").read_text())
        assert published == {"kafka": addresses.kafka, "redis": addresses.redis, "graph": "web"}
        assert (mode(data), mode(data / "stack.json")) == (0o700, 0o600)
        # These hold even in a folder that the user made, and that others can enter.
        assert {path.name for path in data.iterdir() if mode(path) & 0o077} <= {"stack.lock"}

    @pytest.mark.parametrize("name", SERVERS)
    def test_only_loopback_is_listened_on(self, data, name):
        sockets = psutil.Process(pid_of(data / "logs", name)).net_connections()
        assert {each.laddr.ip for each in sockets if each.status == psutil.CONN_LISTEN} == {"127.0.0.1"}

    def test_redis_wants_a_password_that_is_not_on_show(self, data, addresses):
        url = urlsplit(addresses.redis)
        with pytest.raises(AuthenticationError):
            Redis.from_url(f"redis://{url.hostname}:{url.port}").ping()
        commands = [" ".join(process.cmdline()) for process in psutil.Process().children(recursive=True)]
        logs = [path.read_text() for path in (data / "logs").iterdir()]
        assert not any(url.password in text for text in [*commands, *logs, repr(addresses)])

    def test_a_second_stack_is_refused_and_disturbs_nothing(self, data):
        with pytest.raises(LiverankError, match="Another stack is running"), stack(data):
            pass
        assert (data / "stack.json").exists()
        assert all(is_running(pid_of(data / "logs", name)) for name in SERVERS)

    def test_a_killed_broker_comes_back_with_its_records(self, data, addresses):
        asyncio.run(write_record(addresses.kafka, b"kept"))
        os.kill(killed := pid_of(data / "logs", "kafka"), signal.SIGKILL)
        eventually(lambda: pid_of(data / "logs", "kafka") not in (0, killed))
        eventually(lambda: is_listening(urlsplit(f"//{addresses.kafka}").port))
        assert asyncio.run(read_record(addresses.kafka)) == b"kept"


def test_data_survives_a_move_and_another_port(tmp_path):
    with stack(tmp_path / "data") as addresses:
        asyncio.run(write_record(addresses.kafka, b"kept"))
        Redis.from_url(addresses.redis).set("note", "kept")
    with stack((tmp_path / "data").rename(tmp_path / 'moved, "café"')) as addresses:
        assert asyncio.run(read_record(addresses.kafka)) == b"kept"
        assert Redis.from_url(addresses.redis).get("note") == b"kept"


def test_the_servers_are_gone_before_the_folder_is_free(tmp_path):
    with Supervisor(tmp_path / "logs") as supervisor:
        with local_servers(tmp_path, free_port(), supervisor):
            pids = [pid_of(tmp_path / "logs", name) for name in SERVERS]
        assert not any(map(is_running, pids))
        assert not (tmp_path / "stack.json").exists()


def test_a_port_in_use_is_named(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as holder:
        port = holder.getsockname()[1]
        with (
            pytest.raises(LiverankError, match=f"port {port} for Kafka: Address already in use"),
            stack(tmp_path, port),
        ):
            pass


def test_another_format_is_refused(tmp_path):
    (tmp_path / "format-version").write_text("99\n")
    with pytest.raises(LiverankError, match="format 99"), stack(tmp_path):
        pass


def test_a_file_is_not_a_data_folder(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(LiverankError, match="Cannot keep data"), stack(tmp_path / "file"):
        pass


def test_compose_gives_its_broker_the_same_settings(pytestconfig):
    compose = (pytestconfig.rootpath / "docker-compose.yml").read_text().replace('"', "")
    for name, value in BROKER_SETTINGS.items():
        assert f"KAFKA_{name.upper().replace('.', '_')}: {value}\n" in compose
