"""Redis on loopback, behind a password, with snapshots in its folder."""

from functools import partial
from pathlib import Path

from redis import Redis, RedisError

from liverank_cli.stack.folder import write_private
from liverank_cli.stack.ports import LOOPBACK
from liverank_cli.stack.process import Child
from liverank_cli.stack.programs import Programs

CONFIG_FILE = "redis.conf"

# With a save point, Redis also saves when it is told to stop. A failed snapshot loses nothing: Kafka has it all.
CONFIG = """\
bind {host}
port {port}
requirepass {password}
save 60 1
stop-writes-on-bgsave-error no
maxmemory-policy noeviction
"""


def redis_url(port: int, password: str) -> str:
    return f"redis://:{password}@{LOOPBACK}:{port}/0"


def redis_child(programs: Programs, folder: Path, port: int, password: str) -> Child:
    """Prepare `folder`, and return the server that runs in it."""
    folder.mkdir(mode=0o700, exist_ok=True)
    # In a file, since every user can read a command line.
    write_private(folder / CONFIG_FILE, CONFIG.format(host=LOOPBACK, port=port, password=password))
    return Child(
        "redis",
        [str(programs.redis_server), f"./{CONFIG_FILE}"],
        {"LC_ALL": "C"},  # Redis refuses to start under a locale that is not installed
        ready=partial(_answers, redis_url(port, password)),
        directory=folder,
    )


def _answers(url: str) -> bool:
    try:
        with Redis.from_url(url, socket_timeout=1) as client:
            return bool(client.ping())
    except RedisError:  # also while it loads its snapshot
        return False
