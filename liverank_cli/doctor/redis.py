"""Whether Redis can hold the views."""

from collections.abc import Iterator, Mapping
from typing import Any

from liverank.view.store import Store, reaching_redis
from liverank_cli.doctor.findings import Finding, fault, ok, size_text, warning

_NEARLY_FULL = 0.95


async def check_redis(store: Store) -> list[Finding]:
    """Connecting has already refused a replica or an old version."""
    with reaching_redis():
        servers = [await server.redis.info() for server in await store.redis.primaries()]
    return [each for info in servers for each in judge_server(info, len(servers) > 1)]


def judge_server(info: Mapping[str, Any], is_one_of_many: bool = False) -> Iterator[Finding]:
    """Takes the reply to INFO, which needs no right to CONFIG."""
    where = f" on the primary at port {info['tcp_port']}" if is_one_of_many else ""
    version, policy = info["redis_version"], info["maxmemory_policy"]
    if policy != "noeviction":
        found = f"maxmemory-policy is {policy}{where}, so a full Redis drops ranks"
        yield fault("redis", found, "Set `maxmemory-policy noeviction` in its configuration.")
    else:
        yield ok("redis", f"version {version}{where}, which evicts nothing")
    if info.get("rdb_last_bgsave_status") == "err":
        found = f"its last snapshot failed{where}, and by default it then refuses all writes"
        yield warning("redis", found, "Read its log, or set `stop-writes-on-bgsave-error no`: Kafka has the graph.")
    yield _judge_memory(info["used_memory"], info["maxmemory"] or info.get("total_system_memory", 0), where)


def _judge_memory(used: int, limit: int, where: str) -> Finding:
    found = f"Redis uses {size_text(used)}{f' of {size_text(limit)}' if limit else ''}{where}"
    mend = (
        "Raise maxmemory or add memory: a batch run writes its view beside the old one. `liverank keep` can save some."
    )
    if limit and used > limit * _NEARLY_FULL:
        return fault("memory", found, mend)
    return warning("memory", found, mend) if limit and 2 * used > limit else ok("memory", found)
