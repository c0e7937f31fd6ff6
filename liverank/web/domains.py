"""The host of a URL, and the domain under which a host was registered."""

from functools import cache, lru_cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from publicsuffixlist import PublicSuffixList


def host_and_port(url: str) -> str:
    """Of a canonical http or https URL, which leaves a default port out. `names.host_of` takes any name."""
    return url.split("/", 3)[2].rpartition("@")[2]


def bare_host(host: str) -> str:
    """Without a port, and without the dot that may close a name."""
    return host.partition("]")[0] + "]" if host.startswith("[") else host.partition(":")[0].lower().rstrip(".")


@lru_cache(maxsize=2**16)
def registered_domain(host: str) -> str:
    """`example.co.uk` for `www.example.co.uk:8080`. An address, a lone label or a public suffix stands for itself."""
    name = bare_host(host)
    if name.startswith("[") or name.rpartition(".")[2].isdecimal():
        return name
    return str(_suffixes().privatesuffix(name) or name)


def is_top_level_domain(label: str) -> bool:
    return bool(_suffixes().publicsuffix(f"a.b.{label}", accept_unknown=False))


@cache
def _suffixes() -> "PublicSuffixList":
    from publicsuffixlist import PublicSuffixList  # slow to import

    return PublicSuffixList()
