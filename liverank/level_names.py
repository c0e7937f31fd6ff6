"""The levels at which a graph is ranked, and what a name means at each. A site is a host or a registered domain."""

from collections.abc import Mapping
from typing import Literal

from liverank.errors import InputError
from liverank.names import canonical, host_of
from liverank.web.domains import registered_domain

Level = Literal["page", "host", "domain"]


def name_at(level: Level, name: str) -> str:
    """What a user means by `name` at this level. A site can be given by a URL on it, or by a bare host."""
    if not name or name.encode(errors="replace").decode() != name:
        raise InputError(f"a {level} needs a name, in UTF-8")
    if level == "page":
        return canonical(name)
    host = host_of(canonical(name if "://" in name else f"http://{name}"))
    return site_of(level, host) if host else name


def seeds_at(level: Level, seeds: Mapping[str, float]) -> dict[str, float]:
    """From the seeds as `Model` has them. A site has the highest weight among its seeds."""
    if level == "page":
        return dict(seeds)
    by_weight = sorted(seeds.items(), key=lambda seed: seed[1])
    return dict(sorted({name_at(level, name): weight for name, weight in by_weight}.items()))


def site_of(level: Level, host: str) -> str:
    return registered_domain(host) if level == "domain" else host
