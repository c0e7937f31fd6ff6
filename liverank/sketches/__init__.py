"""Small summaries of large streams. docs/sketches.md describes them."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from liverank.sketches.bloom import BloomFilter
    from liverank.sketches.hashing import ids_of
    from liverank.sketches.hyperloglog import HyperLogLog
    from liverank.sketches.sliding import SlidingHyperLogLog
    from liverank.sketches.space_saving import SpaceSaving

__all__ = ["BloomFilter", "HyperLogLog", "SlidingHyperLogLog", "SpaceSaving", "ids_of"]

_MODULES = dict(zip(__all__, ("bloom", "hyperloglog", "sliding", "space_saving", "hashing"), strict=True))


def __getattr__(name: str) -> object:
    """Imports on first use, since the API reads this package's formats and has no need of numba."""
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
