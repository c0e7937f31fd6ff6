"""What can be told from this machine and its settings, with no server."""

import platform
import shutil
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path
from urllib.parse import urlsplit

from liverank.errors import InputError
from liverank.loopback import host_name, is_loopback
from liverank.settings import Service
from liverank_cli.doctor.findings import Finding, fault, ok, size_text, warning
from serving.access import Access

_FULL_BYTES = 256 * 2**20  # a few segments of Kafka's
_LOW_BYTES = 2 * 2**30
_SHORT_TOKEN = 16


def check_versions() -> Finding:
    return ok("liverank", f"version {version('liverank')} on Python {platform.python_version()}")


def check_disk(folder: Path) -> Finding:
    free = shutil.disk_usage(next(each for each in (folder, *folder.absolute().parents) if each.exists())).free
    found = f"{size_text(free)} free for {folder}"
    if free >= _LOW_BYTES:
        return ok("disk", found)
    mend = "Kafka stops when its disk is full. Make room, run `liverank trim`, or move --data."
    return (fault if free < _FULL_BYTES else warning)("disk", found, mend)


def check_access(host: str, token: str | None, read_token: str | None) -> Finding:
    try:
        Access(token, read_token).check_reachable_at(host)
    except InputError as error:
        return fault("access", str(error))
    if any(0 < len(each or "") < _SHORT_TOKEN for each in (token, read_token)):
        return warning("access", "a token is short enough to guess", "Use what `openssl rand -hex 32` prints.")
    return ok("access", f"with these settings the API listens on {host}, {'with a' if token else 'and needs no'} token")


def check_passwords(service: Service) -> Iterator[Finding]:
    security, redis = service.kafka_security, urlsplit(service.redis)
    is_plain = security.security_protocol == "SASL_PLAINTEXT" and security.sasl_mechanism in (None, "PLAIN")
    if is_plain and not all(is_loopback(host_name(broker)) for broker in service.brokers):
        yield warning("access", "Kafka's password crosses the network in the clear", "Use SASL_SSL.")
    if redis.scheme == "redis" and redis.password and not is_loopback(redis.hostname or ""):
        yield warning("access", "Redis's password crosses the network in the clear", "Use a rediss:// URL.")
