"""Which names and addresses stay on this machine."""

from functools import lru_cache
from ipaddress import ip_address


def host_name(authority: str) -> str:
    """The name in a Host header, without its port."""
    return (authority if authority.endswith("]") else authority.rsplit(":", 1)[0]).lower()


@lru_cache(256)
def is_loopback(name: str) -> bool:
    """Asks no resolver, since a stranger can make a name of their own resolve to loopback."""
    try:
        return ip_address(name.strip("[]")).is_loopback
    except ValueError:
        return name == "localhost" or name.endswith(".localhost")
