"""A user with no privileges, an empty cache, and neither Java nor Redis gets working servers."""

import os
import pwd
import shutil
import subprocess
import tempfile
from pathlib import Path

import psutil
import pytest

SYSTEM_PROGRAMS = Path("/usr/bin")
NETWORK_SETTINGS = ("_PROXY", "_CERT", "_CERT_FILE", "_CERT_DIR", "_CA_BUNDLE", "_INDEX_URL")

USE_THE_SERVERS = """
import asyncio
from pathlib import Path
from aiokafka.admin import AIOKafkaAdminClient, NewTopic
from redis import Redis
from liverank_cli.stack.servers import free_port, local_servers
from liverank_cli.stack.supervisor import Supervisor

async def create_topic(kafka):
    admin = AIOKafkaAdminClient(bootstrap_servers=kafka)
    await admin.start()
    answer = await admin.create_topics([NewTopic("notes", 1, 1)])
    await admin.close()
    return answer.topic_errors[0][1]

data = Path.home() / "data"
with Supervisor(data / "logs") as supervisor, local_servers(data, free_port(), supervisor) as addresses:
    print("kafka error", asyncio.run(create_topic(addresses.kafka)), "redis", Redis.from_url(addresses.redis).ping())
"""


@pytest.fixture
def home(pytestconfig):
    """A home for `nobody`, with a copy of the project. pytest's own folders are private to root."""
    assert os.geteuid() == 0, "This test switches user, so it needs root."
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder)
        shutil.copytree(pytestconfig.rootpath, home / "project", ignore=shutil.ignore_patterns(".*", "__pycache__"))
        subprocess.run(["chown", "-R", "nobody", home], check=True)
        (home / "bin").mkdir(mode=0o755)
        for program in SYSTEM_PROGRAMS.iterdir():
            if program.name not in ("java", "redis-server"):
                (home / "bin" / program.name).symlink_to(program)
        yield home


def run_as_nobody(home, *command):
    nobody = pwd.getpwnam("nobody")
    # Certificates and proxies are the machine's. The rest of the environment points into root's home.
    kept = {name: value for name, value in os.environ.items() if name.upper().endswith(NETWORK_SETTINGS)}
    return subprocess.check_output(
        command,
        cwd=home / "project",
        env=kept | {"HOME": str(home), "PATH": str(home / "bin"), "PIP_COMPILE": "0"},  # bytecode is slow to make
        user=nobody.pw_uid,
        group=nobody.pw_gid,
        extra_groups=[],
        text=True,
    )


def running_in(folder):
    return [process for process in psutil.process_iter(["cwd"]) if (process.info["cwd"] or "").startswith(str(folder))]


@pytest.mark.timeout(900)
def test_the_servers_install_start_answer_and_stop(home):
    run_as_nobody(home, "make", "install")
    assert run_as_nobody(home, ".venv/bin/python", "-c", USE_THE_SERVERS) == "kafka error 0 redis True\n"
    for program in ("java", "redis-server"):
        assert (home / ".cache" / "liverank" / program / "bin" / program).exists()
    assert running_in(home) == []
